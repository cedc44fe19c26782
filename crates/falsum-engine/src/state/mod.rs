//! The state of a run: the store in `.falsum`, the sandbox, the snapshot of the project and the mirrors made from that.

mod folder;
mod host;
pub(crate) mod inputs;
mod mirrors;
mod permissions;
mod whole_result;

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use falsum_core::ecosystem::Registry;
use falsum_core::{Error, Event, Note, Observer, RelativePath, Result, is_secondary_folder};
use falsum_mutate::language_of;
use falsum_sandbox::{
    Confinement, Digests, Refusal, Sandbox, Snapshot, Tree, at_path, is_hidden, keep_to_owner, parse_time,
};
use parking_lot::Mutex;

pub use self::folder::{clean, is_running, make_state_folder, state_folder};
pub use self::whole_result::LAST_WHOLE;
use crate::project::{Surroundings, is_code};
use crate::secrets::{Secrets, is_env_file};
use crate::store::{Store, json};
use crate::{Access, Project, Settings, log};

pub const STORE: &str = "store.sqlite";
/// The variable that bounds each command whose usual time is not known, such as a first build.
pub const LONGEST_STEP: &str = "FALSUM_LONGEST_STEP";
const USUAL_LONGEST_STEP: Duration = Duration::from_secs(3600);
pub const SETTINGS: &str = "settings";
/// One of these stands near the start of every report that Falsum writes, but for tables and ids.
const REPORT_MARKS: &[&str] = &[r#"{"name":"Falsum""#, REPORT_MARK];
pub const REPORT_MARK: &str = "<!-- A report by Falsum -->";

/// The state of a project, held by one run at a time.
#[derive(Clone)]
pub struct State {
    /// For the files that builds and tests need of Falsum's. It goes when the run ends.
    pub folder: PathBuf,
    /// For build caches, which stay in `.falsum`.
    pub cache: PathBuf,
    pub store: Arc<Store>,
    pub sandbox: Arc<Sandbox>,
    /// The project as it was when the run began. Later edits do not reach it.
    pub snapshot: Arc<Tree>,
    /// That of the whole project, even for a unit.
    frozen: Arc<Snapshot>,
    /// Changes with the snapshot, the inputs outside it, and Falsum's version.
    pub digest: String,
    pub longest_step: Duration,
    /// Nothing that earlier runs have found out is to be used.
    pub is_fresh: bool,
    files: Arc<Digests>,
    outside: String,
    /// The user's own tree.
    pub original: PathBuf,
    /// Where the snapshot was taken.
    pub content: PathBuf,
    has_own_surroundings: bool,
    registry: &'static Registry,
    /// Leads from the project's root to the unit.
    unit_folder: RelativePath,
    levels: usize,
    guard: Arc<Guard>,
}

/// What is done when the last use of a state ends.
struct Guard {
    folder: PathBuf,
    store: Arc<Store>,
    sandbox: Arc<Sandbox>,
    /// The normal suite and the switched build may copy each other's build at once.
    seeding: Mutex<()>,
    _lock: File,
}

impl Drop for Guard {
    fn drop(&mut self) {
        if self.sandbox.edited_file(true).is_some() {
            let _ = self.store.forget_all();
        }
        let _ = inputs::add(&self.store, self.sandbox.repository(), self.sandbox.take_inputs());
        log::close();
        keep_to_owner(&self.folder);
    }
}

impl State {
    /// `output` is the file that this command's report goes to.
    pub(crate) fn open(project: &Project, output: Option<&Path>, access: &Access) -> Result<Self> {
        let folder = make_state_folder(project.root())?;
        let lock = folder::lock(&folder)?;
        let has_leaked = folder::remove_leaked(&folder)?;
        let store = Arc::new(Store::open(&folder.join(STORE))?);
        let tree = project.scan(output)?;
        let surroundings = Surroundings::of(&tree, project.registry);
        let allowed = permissions::for_sandbox(project, &tree, &surroundings, &folder, access)?;
        let secrets = Arc::new(secrets_of(&tree, &allowed.root, &allowed.repository));
        log::open(&folder, &secrets);
        store.mask_from_now(secrets);
        has_leaked.then(|| store.mask_stored()).transpose()?;
        let generation = inputs::generation(&store, &allowed.repository)?;
        let sandbox =
            Arc::new(Sandbox::open(allowed).map_err(|error| Error::CannotJudge(error.to_string()))?);
        let frozen =
            Arc::new(Snapshot::take(&sandbox, tree, is_code).map_err(|error| no_room(&sandbox, error))?);
        let mut state = Self {
            folder: sandbox.folder().join("own"),
            cache: folder.join("cache"),
            digest: String::new(),
            is_fresh: false,
            longest_step: longest_step()?,
            files: Arc::new(frozen.tree.digests(|path| !is_report(path))?),
            outside: [
                surroundings.digest(project.content(), project.registry)?,
                generation,
                inputs::named_variables(&frozen.tree, project.registry),
            ]
            .join(" "),
            snapshot: Arc::clone(&frozen.tree),
            original: project.root().to_owned(),
            content: project.content().to_owned(),
            has_own_surroundings: project.has_own_surroundings,
            levels: surroundings.levels,
            registry: project.registry,
            unit_folder: RelativePath::default(),
            guard: Arc::new(Guard {
                folder,
                store: Arc::clone(&store),
                sandbox: Arc::clone(&sandbox),
                seeding: Mutex::default(),
                _lock: lock,
            }),
            store,
            sandbox,
            frozen,
        };
        fs::create_dir_all(&state.folder).map_err(at_path(&state.folder))?;
        state.digest = state.digest_of_files(|_| true);
        Ok(state)
    }

    /// Call it after each command, so that no verdict is stored before what it rests on.
    pub fn store_inputs(&self) -> Result<()> {
        inputs::add(&self.store, self.sandbox.repository(), self.sandbox.take_inputs())
    }

    /// The first call tries each confinement, and an error says why none will do.
    pub fn confinement(&self) -> Result<Confinement> {
        self.sandbox.confinement().map_err(|error| Error::CannotJudge(error.to_string()))
    }

    /// Does work that opens mirrors and runs commands in them: a second time, in copies, if views will not do.
    pub fn confined<T>(&self, observe: Observer, mut work: impl FnMut() -> Result<T>) -> Result<T> {
        let mut done = work();
        if let Err(Error::NeedsCopy(cause)) = &done {
            observe(Event::Note(Note::TestedInCopy { cause: cause.clone() }));
            done = work();
        }
        self.with_sandbox_findings(done)
    }

    /// Turns a result into an error if a file was edited meanwhile, and adds what the sandbox refused to an error.
    pub fn with_sandbox_findings<T>(&self, done: Result<T>) -> Result<T> {
        match (self.sandbox.edited_file(true), done) {
            (Some(path), done) if !matches!(done, Err(Error::Stopped)) => Err(Error::Edited(path)),
            (_, Err(error)) if error.is_about_project() => {
                let advice = self
                    .sandbox
                    .refusals()
                    .iter()
                    .take(3)
                    .map(|refusal| format!("\n\n{}", self.advice_on(refusal)))
                    .collect::<String>();
                Err(Error::CannotJudge(self.store.mask(&error.to_string()) + &advice))
            }
            (_, done) => done,
        }
    }

    /// A paragraph on something that the unmutated code was kept from.
    pub fn advice_on(&self, refusal: &Refusal) -> String {
        let way_out = match refusal {
            Refusal::Write(path) => {
                let home = std::env::home_dir().unwrap_or_default();
                let is_small =
                    |folder: &&Path| !self.original.starts_with(folder) && !home.starts_with(folder);
                let folder = path.parent().filter(is_small).filter(|_| !path.exists());
                let key =
                    format!("writable = [{}]", serde_json::json!(folder.unwrap_or(path).to_string_lossy()));
                let first = if folder.is_some() || path.exists() { "" } else { "create it and " };
                format!(
                    "If that is needed, and mutants may damage what is there, {first}put `{key}` in falsum.toml."
                )
            }
            _ => "Only --unconfined allows that.".to_owned(),
        };
        format!("A build or a test tried to {refusal}, which confinement does not allow. {way_out}")
    }

    /// As `digest`, for the files that count.
    pub fn digest_of_files(&self, counts: impl Fn(&Path) -> bool) -> String {
        [env!("CARGO_PKG_VERSION"), &self.files.joined(counts), &self.outside].join(" ")
    }

    /// Leaves out what differs from one checkout of a commit to the next, such as logs, links and built code.
    pub fn digest_of_code(&self) -> String {
        let files: HashSet<&Path> = self.snapshot.files().collect();
        let is_own = |path: &Path| !is_secondary_folder(path) && !is_hidden(path);
        self.files.joined(|path| files.contains(path) && language_of(path).is_some() && is_own(path))
    }

    /// The state with the files of another version of the project. It is only good for running tests.
    pub fn with_files_of(&self, project: &Project) -> Result<Self> {
        let frozen = Arc::new(Snapshot::take(&self.sandbox, project.scan(None)?, is_code)?);
        Ok(Self {
            snapshot: Arc::clone(&frozen.tree),
            frozen,
            content: project.content().to_owned(),
            ..self.clone()
        })
    }

    /// The state as a unit in a folder of the project sees it: with that folder for its root.
    pub fn of_unit(self: &Arc<Self>, inside: &RelativePath) -> Result<Arc<Self>> {
        if inside.is_empty() {
            return Ok(Arc::clone(self));
        }
        let name = format!("unit{}", suffix_of(inside));
        let folder = self.folder.join(&name);
        fs::create_dir_all(&folder).map_err(at_path(&folder))?;
        Ok(Arc::new(Self {
            folder,
            cache: self.cache.join(name),
            snapshot: Arc::new(self.snapshot.below(inside.as_path())),
            original: self.original.join(inside),
            content: self.content.join(inside),
            unit_folder: inside.clone(),
            levels: self.levels + inside.as_path().iter().count(),
            ..Self::clone(self)
        }))
    }

    /// Keeps a campaign's settings, for an audit and for reports.
    pub fn remember(&self, settings: &Settings) -> Result<()> {
        self.store.set_fact(SETTINGS, &json(settings)?)
    }
}

fn longest_step() -> Result<Duration> {
    let Ok(text) = std::env::var(LONGEST_STEP) else { return Ok(USUAL_LONGEST_STEP) };
    parse_time(&text)
        .ok_or_else(|| Error::Usage(format!("{LONGEST_STEP} must be a time such as 90m, and is `{text}`")))
}

/// Tells the folders of one unit from those of another. It is empty for the root.
fn suffix_of(inside: &str) -> String {
    let digest = blake3::hash(inside.as_bytes()).to_hex();
    if inside.is_empty() { String::new() } else { format!("-{digest:.12}") }
}

fn secrets_of(tree: &Tree, root: &Path, repository: &Path) -> Secrets {
    let mut secrets = Secrets::of_environment();
    let above = root.ancestors().skip(1).take_while(|above| above.starts_with(repository));
    let outer =
        above.flat_map(|above| fs::read_dir(above).into_iter().flatten().flatten()).map(|child| child.path());
    let own = tree.files().filter(|path| is_env_file(path)).map(|path| tree.place(path));
    for file in outer.filter(|path| is_env_file(path) && path.is_file()).chain(own) {
        secrets.add_env_file(&String::from_utf8_lossy(&fs::read(file).unwrap_or_default()));
    }
    secrets
}

fn no_room(sandbox: &Sandbox, error: std::io::Error) -> Error {
    match error.kind() {
        std::io::ErrorKind::StorageFull | std::io::ErrorKind::QuotaExceeded => Error::CannotJudge(format!(
            "{} has no room for a copy of the project's files ({error}). Name a larger folder in TMPDIR.",
            sandbox.folder().display()
        )),
        _ => error.into(),
    }
}

/// Writing a report beside the sources must not invalidate the verdicts in it.
pub fn is_report(path: &Path) -> bool {
    let mut start = Vec::new();
    path.extension()
        .is_some_and(|end| ["html", "json", "md", "sarif", "xml"].iter().any(|known| end == *known))
        && File::open(path).and_then(|file| file.take(256).read_to_end(&mut start)).is_ok()
        && REPORT_MARKS.iter().any(|mark| String::from_utf8_lossy(&start).contains(mark))
}
