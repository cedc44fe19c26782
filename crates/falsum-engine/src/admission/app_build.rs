//! Builds the copy of the project (the mirror) that the app runs from.
//!
//! The copy has either every mutant behind a switch or, on the plain path, one mutant spliced into the source.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use falsum_sandbox::{Launch, Mirror, Overlay, Stop, Tree};

use super::MutationSettings;
use super::code::AppCode;
use super::packages::{NODE, PYTHON};
use super::switch::MutantSwitch;
use crate::inventory::{Inventory, SourceFile, Subject};
use crate::page::{self, Page};
use crate::runner::cargo::Toolchain;
use crate::runner::{Build, Depth, Fate, Preparation, Prepared, Runner, excerpt, live, shell};
use crate::state::{BUILD_FOLDER, State};
use crate::worker::Pool;
use crate::{Event, Observer, Result, Settings};

/// The inner error says why the app cannot be built.
type Built<T = ()> = Result<std::result::Result<T, String>>;

#[derive(Clone, Copy)]
pub struct BuildInputs<'a> {
    pub code: &'a AppCode,
    pub mutation: &'a MutationSettings,
    pub state: &'a State,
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
    pub fates: Vec<Fate>,
    compilers: Vec<(Box<dyn Runner + 'a>, Mirror)>,
    /// Holds the environment that is added to the app's commands.
    variables: Launch,
    /// The subject that is spliced in.
    spliced: Option<usize>,
}

impl<'a> AppBuild<'a> {
    pub fn build(inputs: BuildInputs<'a>, stop: &Stop, observe: Observer) -> Built<(Self, MutantSwitch)> {
        let (BuildInputs { code, state, .. }, toolchain) = (inputs, Toolchain::find(inputs.state)?);
        let mirror = state.mirror("web")?;
        // Node follows links, so a package that is not copied would load the original of a mutated one. The bundler of
        // Next.js refuses links altogether.
        let copies_packages = code.packages.iter().any(|package| package.is_node()) || code.uses_next();
        let in_packages = inputs.inventory.0.iter().filter(|file| is_installed(file));
        let mut app_build = Self {
            inputs,
            pool: Pool::start(state, &Settings { jobs: Some(1), ..Settings::default() }, stop)?,
            tree: if copies_packages {
                state.snapshot.without(Path::new(NODE))
            } else {
                Tree::clone(&state.snapshot)
            },
            base: in_packages.map(|file| (file.path.clone().into(), file.text.clone())).collect(),
            switched: Overlay::new(),
            fates: vec![Fate::Plain(None); inputs.subjects.len()],
            compilers: Vec::new(),
            variables: inputs
                .variables
                .iter()
                .fold(mirror.launch(""), |launch, (name, value)| launch.env(name, value)),
            spliced: None,
            mirror,
        };
        app_build.mirror.sync(&state.snapshot, &Overlay::new())?;
        let mut is_script = vec![true; code.project.units.len()];
        let mut last_site = 0;
        for (unit, is_script) in is_script.iter_mut().enumerate() {
            *is_script = !app_build.compile(unit, &toolchain, &mut last_site, observe)?;
        }
        observe(Event::building(inputs.switching));
        let (indexes, subjects) = app_build.subjects_of(|unit| is_script[unit]);
        let (worker, mirror, switching) = (app_build.pool.first(), &app_build.mirror, inputs.switching);
        let (prepared, path) = live::weave_scripts(&Preparation {
            worker,
            state,
            mirror,
            files: &[],
            subjects: &subjects,
            switching,
            last_site,
            observe,
        })?;
        let page = Page::create(path, prepared.last_site)?;
        app_build.take_prepared(prepared, &indexes, Path::new(""));
        app_build.set_variables(&page);
        app_build.mirror.keep_products(&state.snapshot);
        app_build.mirror.sync(&app_build.tree, &Overlay::new())?;
        if copies_packages {
            app_build.mirror.add_folder(Path::new(NODE), &code.project.root().join(NODE).canonicalize()?)?;
        }
        code.packages
            .iter()
            .try_for_each(|package| app_build.mirror.add_folder(&package.path, &package.location))?;
        app_build.mirror.keep_products(&app_build.tree);
        app_build.sync()?;
        let switch = MutantSwitch::new(page, app_build.variables.clone());
        Ok(app_build.run_builds()?.map(|()| (app_build, switch)))
    }

    pub fn is_switching(&self) -> bool {
        self.inputs.switching
    }

    /// The subjects of some units, and the index of each among all.
    fn subjects_of(&self, has: impl Fn(usize) -> bool) -> (Vec<usize>, Vec<Subject<'a>>) {
        self.inputs.subjects.iter().copied().enumerate().filter(|(_, subject)| has(subject.file.unit)).unzip()
    }

    /// Builds a unit with its runner, if it has mutants and needs a compiler. Returns whether it did.
    fn compile(
        &mut self,
        index: usize,
        toolchain: &Toolchain,
        last_site: &mut u32,
        observe: Observer,
    ) -> Result<bool> {
        let BuildInputs { code, state, inventory, switching, .. } = self.inputs;
        let (unit, (indexes, subjects)) =
            (&code.project.units[index], self.subjects_of(|unit| unit == index));
        if subjects.is_empty() || !["rust", "go"].iter().any(|name| unit.kind.has_language(name)) {
            return Ok(false);
        }
        let state =
            if unit.folder.as_os_str().is_empty() { state.clone() } else { state.of_unit(&unit.folder)? };
        let Some(runner) = live::compiler(unit, &state, toolchain)? else { return Ok(false) };
        let mirror = self.mirror.part(&unit.folder);
        mirror.keep(BUILD_FOLDER);
        let files = inventory.0.iter().filter(|file| file.unit == index);
        let files: Vec<SourceFile> = files.map(|file| file.below(&state.prefix)).collect();
        let prepared = runner.prepare(Preparation {
            worker: self.pool.first(),
            state: &state,
            mirror: &mirror,
            files: &files.iter().collect::<Vec<_>>(),
            subjects: &Subject::among(&subjects, &files, &state.prefix),
            switching,
            last_site: *last_site,
            observe,
        })?;
        *last_site = prepared.last_site;
        self.take_prepared(prepared, &indexes, &unit.folder);
        if unit.kind.has_language("rust") {
            // `cargo run` then finds this build up to date.
            self.variables =
                toolchain.in_mirror(self.variables.clone(), &mirror).env("CARGO_INCREMENTAL", "0");
        }
        self.compilers.push((runner, mirror));
        Ok(true)
    }

    fn take_prepared(&mut self, prepared: Prepared, indexes: &[usize], folder: &Path) {
        let placed = |overlay: Overlay| overlay.into_iter().map(|(path, text)| (folder.join(path), text));
        self.base.extend(placed(prepared.base));
        self.switched.extend(placed(prepared.overlay));
        indexes.iter().zip(prepared.fates).for_each(|(index, fate)| self.fates[*index] = fate);
    }

    fn set_variables(&mut self, page: &Page) {
        self.variables.shared_file = Some(page.path().to_owned());
        let mut set = |name: &str, value: &Path| {
            self.variables.env.insert(name.to_owned(), Some(value.to_string_lossy().into_owned()))
        };
        set(page::VARIABLE, page.path());
        let packages = self.inputs.code.packages.iter().any(|package| !package.is_node());
        let packages = packages.then(|| self.mirror.seen_root().join(PYTHON).to_string_lossy().into_owned());
        let usual = self.mirror.env.get("PYTHONPATH").cloned().flatten().or(std::env::var("PYTHONPATH").ok());
        let folders =
            [packages, self.inputs.variables.get("PYTHONPATH").cloned(), usual].into_iter().flatten();
        let folders: Vec<String> = folders.filter(|folder| !folder.is_empty()).collect();
        if !folders.is_empty() {
            set("PYTHONPATH", folders.join(":").as_ref());
        }
    }

    /// Restores the files with this mutant spliced in, or none. The app is built again if the mutant has changed.
    pub fn splice(&mut self, spliced: Option<usize>) -> Built {
        let before = std::mem::replace(&mut self.spliced, spliced);
        self.sync()?;
        if before == spliced {
            return Ok(Ok(()));
        }
        // Python's bytecode cache would miss an edit that is made within the same second.
        for file in before.iter().chain(&spliced).map(|index| self.inputs.subjects[*index].file) {
            let _ = fs::remove_dir_all(self.mirror.own_path(&file.path).with_file_name("__pycache__"));
        }
        self.run_builds()
    }

    fn sync(&self) -> Result<()> {
        let mut overlay = self.base.clone();
        match self.spliced.map(|index| self.inputs.subjects[index]) {
            Some(Subject { file, mutant }) => {
                overlay.extend([(file.path.clone().into(), mutant.splice(&file.text).into())])
            }
            None => overlay.extend(self.switched.clone()),
        }
        Ok(self.mirror.sync(&self.tree, &overlay)?)
    }

    fn run_builds(&mut self) -> Built {
        let (worker, is_mutated) = (self.pool.first(), self.spliced.is_some());
        for (runner, mirror) in &self.compilers {
            let build =
                worker.with_mutant(is_mutated, |worker| runner.build(worker, mirror, Depth::Quick, None))?;
            if let Build::Failed { complaint, finished } = build {
                return Ok(Err(format!(
                    "it does not build: {}",
                    complaint.unwrap_or(excerpt(&finished.output))
                )));
            }
        }
        if let Some(line) = &self.inputs.mutation.build {
            let launch = Launch { env: self.variables.env.clone(), ..shell(line, &self.mirror) };
            let finished = worker.with_mutant(is_mutated, |worker| worker.run(launch))?;
            if !finished.succeeded() {
                return Ok(Err(format!("`build` {}:\n{}", finished.ending, excerpt(&finished.output))));
            }
            self.mirror.keep_changes(&self.tree);
        }
        self.mirror.keep_products(&self.tree);
        Ok(Ok(()))
    }
}

fn is_installed(file: &SourceFile) -> bool {
    [NODE, PYTHON].iter().any(|folder| Path::new(&file.path).starts_with(folder))
}
