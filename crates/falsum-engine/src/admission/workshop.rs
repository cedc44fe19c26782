//! The mirror that the app runs from: with every mutant behind a switch, or with one spliced in.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use falsum_sandbox::{Launch, Mirror, Overlay, Stop, Tree};

use super::AppCode;
use super::code::Code;
use super::packages::{NODE, PYTHON};
use super::switchboard::Switchboard;
use crate::inventory::{Inventory, SourceFile, Subject};
use crate::page::{self, Page};
use crate::runner::cargo::Toolchain;
use crate::runner::{Build, Depth, Fate, Preparation, Prepared, Runner, excerpt, live, shell};
use crate::state::{BUILD_FOLDER, State};
use crate::worker::Pool;
use crate::{Event, Observer, Result, Settings};

/// Gives the reason if the app cannot be built.
type Built<T = ()> = Result<std::result::Result<T, String>>;

#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub code: &'a Code,
    pub app: &'a AppCode,
    pub state: &'a State,
    pub inventory: &'a Inventory,
    pub subjects: &'a [Subject<'a>],
    pub switching: bool,
    /// Those of `env-file`.
    pub variables: &'a HashMap<String, String>,
}

pub struct Workshop<'a> {
    job: Job<'a>,
    pool: Pool,
    mirror: Mirror,
    /// What the mirror must hold, apart from the packages that it has copies of.
    tree: Tree,
    /// The code as it was written, where the tree has none or another.
    base: Overlay,
    switched: Overlay,
    /// One for each subject.
    pub fates: Vec<Fate>,
    compilers: Vec<(Box<dyn Runner + 'a>, Mirror)>,
    /// What the app's commands get besides their own.
    variables: Launch,
    /// The subject that is spliced in.
    spliced: Option<usize>,
}

impl<'a> Workshop<'a> {
    pub fn build(job: Job<'a>, stop: &Stop, observe: Observer) -> Built<(Self, Switchboard)> {
        let (Job { code, state, .. }, toolchain) = (job, Toolchain::find(job.state)?);
        let mirror = state.mirror("web")?;
        // Node follows links, so a package that stayed behind would load the original of a mutated one. The bundler
        // of Next.js refuses links.
        let copies_packages = code.packages.iter().any(|package| package.is_node()) || code.uses_next();
        let in_packages = job.inventory.0.iter().filter(|file| is_installed(file));
        let mut workshop = Self {
            job,
            pool: Pool::start(state, &Settings { jobs: Some(1), ..Settings::default() }, stop)?,
            tree: if copies_packages {
                state.snapshot.without(Path::new(NODE))
            } else {
                Tree::clone(&state.snapshot)
            },
            base: in_packages.map(|file| (file.path.clone().into(), file.text.clone())).collect(),
            switched: Overlay::new(),
            fates: vec![Fate::Plain(None); job.subjects.len()],
            compilers: Vec::new(),
            variables: job
                .variables
                .iter()
                .fold(mirror.launch(""), |launch, (name, value)| launch.env(name, value)),
            spliced: None,
            mirror,
        };
        workshop.mirror.sync(&state.snapshot, &Overlay::new())?;
        let mut is_script = vec![true; code.project.units.len()];
        let mut last_site = 0;
        for (unit, is_script) in is_script.iter_mut().enumerate() {
            *is_script = !workshop.compile(unit, &toolchain, &mut last_site, observe)?;
        }
        observe(Event::building(job.switching));
        let (indexes, subjects) = workshop.share(|unit| is_script[unit]);
        let (worker, mirror, switching) = (workshop.pool.first(), &workshop.mirror, job.switching);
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
        workshop.take(prepared, &indexes, Path::new(""));
        workshop.set_variables(&page);
        workshop.mirror.keep_products(&state.snapshot);
        workshop.mirror.sync(&workshop.tree, &Overlay::new())?;
        if copies_packages {
            workshop.mirror.add_folder(Path::new(NODE), &code.project.root().join(NODE).canonicalize()?)?;
        }
        code.packages
            .iter()
            .try_for_each(|package| workshop.mirror.add_folder(&package.path, &package.place))?;
        workshop.mirror.keep_products(&workshop.tree);
        workshop.sync()?;
        let switchboard = Switchboard::new(page, workshop.variables.clone());
        Ok(workshop.run_builds()?.map(|()| (workshop, switchboard)))
    }

    pub fn is_switching(&self) -> bool {
        self.job.switching
    }

    /// The subjects of some units, and the index of each among all.
    fn share(&self, has: impl Fn(usize) -> bool) -> (Vec<usize>, Vec<Subject<'a>>) {
        self.job.subjects.iter().copied().enumerate().filter(|(_, subject)| has(subject.file.unit)).unzip()
    }

    /// Has the runner of a unit build it, if it has mutants and needs a compiler. Gives whether it did.
    fn compile(
        &mut self,
        index: usize,
        toolchain: &Toolchain,
        last_site: &mut u32,
        observe: Observer,
    ) -> Result<bool> {
        let Job { code, state, inventory, switching, .. } = self.job;
        let (unit, (indexes, subjects)) = (&code.project.units[index], self.share(|unit| unit == index));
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
        self.take(prepared, &indexes, &unit.folder);
        if unit.kind.has_language("rust") {
            // `cargo run` then finds this build up to date.
            self.variables =
                toolchain.in_mirror(self.variables.clone(), &mirror).env("CARGO_INCREMENTAL", "0");
        }
        self.compilers.push((runner, mirror));
        Ok(true)
    }

    fn take(&mut self, prepared: Prepared, indexes: &[usize], folder: &Path) {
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
        let packages = self.job.code.packages.iter().any(|package| !package.is_node());
        let packages = packages.then(|| self.mirror.seen_root().join(PYTHON).to_string_lossy().into_owned());
        let usual = self.mirror.env.get("PYTHONPATH").cloned().flatten().or(std::env::var("PYTHONPATH").ok());
        let folders = [packages, self.job.variables.get("PYTHONPATH").cloned(), usual].into_iter().flatten();
        let folders: Vec<String> = folders.filter(|folder| !folder.is_empty()).collect();
        if !folders.is_empty() {
            set("PYTHONPATH", folders.join(":").as_ref());
        }
    }

    /// Puts the files back as they were, and builds the app if it is to have another mutant spliced in, or none.
    pub fn show(&mut self, spliced: Option<usize>) -> Built {
        let before = std::mem::replace(&mut self.spliced, spliced);
        self.sync()?;
        if before == spliced {
            return Ok(Ok(()));
        }
        // Python would take an edit within the same second for none.
        for file in before.iter().chain(&spliced).map(|index| self.job.subjects[*index].file) {
            let _ = fs::remove_dir_all(self.mirror.own_path(&file.path).with_file_name("__pycache__"));
        }
        self.run_builds()
    }

    fn sync(&self) -> Result<()> {
        let mut overlay = self.base.clone();
        match self.spliced.map(|index| self.job.subjects[index]) {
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
        if let Some(line) = &self.job.app.build {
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
