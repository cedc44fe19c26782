//! Builds the copy of the project (the mirror) that the app runs from.
//!
//! The copy has either every mutant behind a switch or, on the plain path, one mutant spliced into the source.

use std::collections::HashMap;
use std::path::Path;

use falsum_core::ecosystem::{AppSupport, Ecosystem};
use falsum_core::runner::{Build, BuildDepth, Host, Placement, Preparation, Prepared, Runner, SharedMemory};
use falsum_core::{Event, Pool, SourceFile, Subject, excerpt};
use falsum_engine::inventory::Inventory;
use falsum_engine::run::{RunContext, with_paths_below};
use falsum_mutate::Site;
use falsum_sandbox::{Launch, Mirror, Overlay, Stop, Tree};

use crate::code::AppCode;
use crate::packages::app_tools;
use crate::switch::MutantSwitch;
use crate::{MutationSettings, Result};

/// The host's folder for the runtimes of interpreted languages, and the shared memory that they find in it.
const RUNTIME_FOLDER: &str = "live";
const MEMORY: &str = "memory";

/// The inner error says why the app cannot be built.
type Built<T = ()> = Result<std::result::Result<T, String>>;

#[derive(Clone, Copy)]
pub struct BuildInputs<'a> {
    pub code: &'a AppCode,
    pub mutation: &'a MutationSettings,
    pub run: &'a RunContext<'a>,
    pub inventory: &'a Inventory,
    pub subjects: &'a [Subject<'a>],
    pub switching: bool,
    /// The variables from `env-file`.
    pub variables: &'a HashMap<String, String>,
}

pub struct AppBuild<'a> {
    inputs: BuildInputs<'a>,
    pool: Pool,
    mirror: Mirror,
    /// What the mirror must hold, apart from the packages that it has copies of.
    tree: Tree,
    /// The unmutated text of the files that `tree` lacks, or has in another form.
    base: Overlay,
    switched: Overlay,
    /// For each subject, whether it is behind a switch or must be spliced in.
    pub placements: Vec<Placement>,
    compilers: Vec<(Box<dyn Runner + 'a>, Mirror)>,
    /// Holds the environment that is added to the app's commands.
    variables: Launch,
    last_site: Site,
    /// The subject that is spliced in.
    spliced: Option<usize>,
}

impl<'a> AppBuild<'a> {
    pub fn build(inputs: BuildInputs<'a>, stop: &Stop) -> Built<(Self, MutantSwitch)> {
        let BuildInputs { code, run, .. } = inputs;
        let (state, root, registry) = (&run.state, code.project.root(), code.project.registry);
        let mirror = state.mirror("web")?;
        let whole = app_tools(registry)
            .filter(|(tool, app)| app.needs_all_packages(root, code.has_package_of(*tool)));
        let copied: Vec<&Path> = whole.filter_map(|(_, app)| app.packages_folder()).map(Path::new).collect();
        let is_installed = |file: &&SourceFile| {
            code.packages.iter().any(|package| file.path.as_path().starts_with(&package.path))
        };
        let in_packages = inputs.inventory.files.iter().filter(is_installed);
        let mut build = Self {
            inputs,
            pool: run.start_workers(stop)?,
            tree: copied.iter().fold(Tree::clone(&state.snapshot), |tree, folder| tree.without(folder)),
            base: in_packages.map(|file| (file.path.clone().into(), file.text.clone())).collect(),
            switched: Overlay::new(),
            placements: vec![Placement::Plain(None); inputs.subjects.len()],
            compilers: Vec::new(),
            variables: inputs
                .variables
                .iter()
                .fold(mirror.launch(""), |launch, (name, value)| launch.env(name, value)),
            last_site: 0,
            spliced: None,
            mirror,
        };
        build.mirror.sync(&state.snapshot, &Overlay::new())?;
        (0..code.project.units.len()).try_for_each(|unit| build.compile(unit))?;
        (run.observe)(Event::building(inputs.switching));
        for (tool, app) in app_tools(registry).filter(|(_, app)| !app.is_compiled()) {
            build.switch_sources(tool, app)?;
        }
        let path = state.writable_file_at(&state.install(RUNTIME_FOLDER, &[])?.join(MEMORY))?;
        let memory = SharedMemory::create(path.clone(), build.last_site)?;
        build.variables.env.insert(SharedMemory::VARIABLE.to_owned(), Some(path.display().to_string()));
        build.variables.shared_file = Some(path);
        build.mirror.keep_products(&state.snapshot);
        build.mirror.sync(&build.tree, &Overlay::new())?;
        for folder in copied {
            build.mirror.add_folder(folder, &root.join(folder).canonicalize()?)?;
        }
        code.packages
            .iter()
            .try_for_each(|package| build.mirror.add_folder(&package.path, &package.location))?;
        build.mirror.keep_products(&build.tree);
        build.sync()?;
        let switch = MutantSwitch::new(registry, memory, build.variables.clone());
        Ok(build.run_builds()?.map(|()| (build, switch)))
    }

    pub fn is_switching(&self) -> bool {
        self.inputs.switching
    }

    /// The subjects of some files, and the index of each among all.
    fn subjects_of(&self, is_meant: impl Fn(&SourceFile) -> bool) -> (Vec<usize>, Vec<Subject<'a>>) {
        self.inputs.subjects.iter().copied().enumerate().filter(|(_, subject)| is_meant(subject.file)).unzip()
    }

    /// Builds a unit with its runner, if it has mutants and needs a compiler.
    fn compile(&mut self, index: usize) -> Result<()> {
        let BuildInputs { code, run, inventory, switching, .. } = self.inputs;
        let (unit, (indexes, subjects)) =
            (&code.project.units[index], self.subjects_of(|file| file.unit == index));
        let Some(app) = unit.ecosystem.app_support().filter(|app| app.is_compiled() && !subjects.is_empty())
        else {
            return Ok(());
        };
        let (runner, mirror) =
            (unit.ecosystem.runner(unit, run.setup(unit))?, self.mirror.part(unit.folder.as_path()));
        self.variables = app.adapt(self.variables.clone(), &*run.state, &mirror, false)?;
        let (host, last_site) = (&(run.state.of_unit(&unit.folder)? as _), self.last_site);
        let prepared =
            with_paths_below(&unit.folder, inventory.files_of(index), &subjects, |files, subjects| {
                let (worker, mirror, observe) = (self.pool.first(), &mirror, run.observe);
                runner.prepare(Preparation {
                    worker,
                    host,
                    mirror,
                    files,
                    subjects,
                    switching,
                    probes: falsum_mutate::Probes::Everywhere,
                    may_leave_unbuilt: false,
                    last_site,
                    observe,
                })
            })?;
        self.take_prepared(prepared, &indexes, unit.folder.as_path());
        self.compilers.push((runner, mirror));
        Ok(())
    }

    fn switch_sources(&mut self, tool: &dyn Ecosystem, app: &dyn AppSupport) -> Result<()> {
        let BuildInputs { code, run, switching, .. } = self.inputs;
        let (indexes, subjects) = self.subjects_of(|file| tool.has_language(file.language.name()));
        let job = Preparation {
            worker: self.pool.first(),
            host: &(std::sync::Arc::clone(&run.state) as _),
            mirror: &self.mirror,
            files: &[],
            subjects: &subjects,
            switching,
            probes: falsum_mutate::Probes::Everywhere,
            may_leave_unbuilt: false,
            last_site: self.last_site,
            observe: run.observe,
        };
        let prepared = app.switch_sources(&job, RUNTIME_FOLDER)?;
        self.take_prepared(prepared, &indexes, Path::new(""));
        self.variables =
            app.adapt(self.variables.clone(), &*run.state, &self.mirror, code.has_package_of(tool))?;
        Ok(())
    }

    fn take_prepared(&mut self, prepared: Prepared, indexes: &[usize], folder: &Path) {
        let placed = |overlay: Overlay| overlay.into_iter().map(|(path, text)| (folder.join(path), text));
        self.base.extend(placed(prepared.base));
        self.switched.extend(placed(prepared.overlay));
        self.last_site = prepared.last_site;
        indexes
            .iter()
            .zip(prepared.placements)
            .for_each(|(index, placement)| self.placements[*index] = placement);
    }

    /// Restores the files with this mutant spliced in, or none. The app is built again if the mutant has changed.
    pub fn splice(&mut self, spliced: Option<usize>) -> Built {
        let before = std::mem::replace(&mut self.spliced, spliced);
        self.sync()?;
        if before == spliced {
            return Ok(Ok(()));
        }
        for file in before.iter().chain(&spliced).map(|index| self.inputs.subjects[*index].file) {
            let path = self.mirror.own_path(&file.path);
            app_tools(self.inputs.code.project.registry).for_each(|(_, app)| app.forget_compiled(&path));
        }
        self.run_builds()
    }

    fn sync(&self) -> Result<()> {
        let mut overlay = self.base.clone();
        match self.spliced.map(|index| self.inputs.subjects[index]) {
            Some(subject) => overlay.extend(falsum_core::spliced(&[subject])),
            None => overlay.extend(self.switched.clone()),
        }
        Ok(self.mirror.sync(&self.tree, &overlay)?)
    }

    fn run_builds(&mut self) -> Built {
        let (worker, is_mutated) = (self.pool.first(), self.spliced.is_some());
        for (runner, mirror) in &self.compilers {
            let build = worker
                .with_mutant(is_mutated, |worker| runner.build(worker, mirror, BuildDepth::Quick, None))?;
            if let Build::Failed { compile_error, finished } = build {
                return Ok(Err(format!(
                    "it does not build: {}",
                    compile_error.unwrap_or(excerpt(&finished.output))
                )));
            }
        }
        if let Some(line) = &self.inputs.mutation.build {
            let launch = Launch { env: self.variables.env.clone(), ..self.mirror.shell(line) };
            let finished = worker.with_mutant(is_mutated, |worker| worker.build(launch))?;
            if !finished.succeeded() {
                return Ok(Err(format!("`build` {}:\n{}", finished.ending, excerpt(&finished.output))));
            }
            self.mirror.keep_changes(&self.tree);
        }
        self.mirror.keep_products(&self.tree);
        Ok(Ok(()))
    }
}
