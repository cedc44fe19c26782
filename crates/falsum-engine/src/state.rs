//! The `.falsum` folder: its lock, its store, the snapshot of the project and the mirrors made from that.

use std::fs::{self, File, TryLockError};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use falsum_mutate::MutantId;
use falsum_sandbox::{Keeper, Mirror, Overlay, Stop, Tree, at_path, copy_folder};

use crate::project::{Kind, Surroundings};
use crate::store::Store;
use crate::{Error, Project, Report, Result, Settings};

const FOLDER: &str = ".falsum";
const STORE: &str = "store.sqlite";
const SETTINGS: &str = "settings";
/// Stands near the start of every JSON report that Falsum writes.
const REPORT_MARK: &str = r#""framework":{"name":"Falsum""#;
const LOCK: &str = "lock";
/// The folder of a mirror that Cargo builds in.
pub const BUILD_FOLDER: &str = "target";

/// The state of a project, held by one run at a time.
pub struct State {
    pub folder: PathBuf,
    pub store: Arc<Store>,
    /// The project as it was when the run began. Later edits do not reach it.
    pub snapshot: Tree,
    /// Changes with the snapshot, the packages outside it, and Falsum's version.
    pub digest: String,
    pub original: PathBuf,
    /// What makes a path in a unit relative to the project's root: nothing, or a folder and a slash.
    pub prefix: String,
    levels: usize,
    hold: Arc<Hold>,
}

struct Hold {
    /// Vitest and Jest would find the tests in a copy under `.falsum`. So with a Node unit, copies go to a
    /// keeper's folder, which is removed however Falsum ends.
    keeper: Option<Keeper>,
    _lock: File,
}

impl Hold {
    /// Where the copies go for a state that is kept in `folder`.
    fn home(&self, folder: &Path) -> Result<PathBuf> {
        let Some(keeper) = &self.keeper else { return Ok(folder.to_owned()) };
        Ok(keeper
            .scratch()
            .canonicalize()?
            .join(folder.file_name().unwrap_or_default().to_string_lossy().trim_start_matches('.')))
    }
}

impl State {
    /// `output` is the file that this command's report goes to.
    pub fn open(project: &Project, output: Option<&Path>) -> Result<Self> {
        let folder = project.root().join(FOLDER);
        fs::create_dir_all(&folder).map_err(at_path(&folder))?;
        let ignore = folder.join(".gitignore");
        if !fs::read(&ignore).is_ok_and(|text| text == b"*\n") {
            fs::write(&ignore, "*\n").map_err(at_path(&ignore))?;
        }
        let lock = lock(&folder)?;
        let store = Arc::new(Store::open(&folder.join(STORE))?);
        let has_node = project.units.iter().any(|unit| matches!(unit.kind, Kind::Node { .. }));
        let hold =
            Hold { keeper: has_node.then(|| Keeper::start(Stop::default())).transpose()?, _lock: lock };
        let tree = project.scan(output)?;
        let surroundings = Surroundings::of(&tree);
        let copy = Mirror::open(&hold.home(&folder)?.join("snapshot"), project.root(), 0, &[])?;
        copy.sync(&tree, &Overlay::new())?;
        let snapshot = Tree::scan(copy.root(), &[])?;
        let digest = [
            env!("CARGO_PKG_VERSION"),
            &snapshot.digest(|path| !is_report(path))?,
            &surroundings.digest(project.root())?,
        ]
        .join(" ");
        Ok(Self {
            folder,
            store,
            snapshot,
            digest,
            original: project.root().to_owned(),
            levels: surroundings.levels,
            prefix: String::new(),
            hold: Arc::new(hold),
        })
    }

    /// The state as a unit in a folder of the project sees it: with that folder for its root.
    pub fn of_unit(&self, inside: &Path) -> Result<Self> {
        let folder = self
            .folder
            .join(format!("unit-{:.12}", blake3::hash(inside.as_os_str().as_encoded_bytes()).to_hex()));
        fs::create_dir_all(&folder).map_err(at_path(&folder))?;
        Ok(Self {
            folder,
            store: Arc::clone(&self.store),
            snapshot: Tree::scan(&self.snapshot.root().join(inside), &[])?,
            digest: self.digest.clone(),
            original: self.original.join(inside),
            prefix: format!("{}/", inside.display()),
            levels: self.levels + inside.iter().count(),
            hold: Arc::clone(&self.hold),
        })
    }

    /// Writes the files that run inside the user's tests, and gives their folder.
    pub fn install(&self, name: &str, files: &[(&str, &str)]) -> Result<PathBuf> {
        let folder = self.folder.join(name);
        fs::create_dir_all(&folder).map_err(at_path(&folder))?;
        for (path, text) in files.iter().map(|(name, text)| (folder.join(name), text)) {
            if !fs::read(&path).is_ok_and(|old| old == text.as_bytes()) {
                fs::write(&path, text).map_err(at_path(&path))?;
            }
        }
        Ok(folder)
    }

    /// Keeps a campaign's settings, for an audit and for reports.
    pub fn remember(&self, settings: &Settings) -> Result<()> {
        self.store.set_fact(SETTINGS, &serde_json::to_string(settings).map_err(std::io::Error::from)?)
    }

    /// A long-lived mirror, emptied of all but its build. A new one starts with the first one's build, so dependencies are compiled once.
    pub fn mirror(&self, index: usize) -> Result<Mirror> {
        // Cargo's build is worth keeping between runs, unless the copy around it has tests for Node.
        let has_only_rust = self.original.join("Cargo.toml").exists()
            && !self.snapshot.files().any(|path| path.ends_with("package.json"));
        let home = if has_only_rust { self.folder.clone() } else { self.hold.home(&self.folder)? };
        let open = |index: usize| {
            Mirror::open(&home.join(format!("mirror-{index}")), &self.original, self.levels, &[BUILD_FOLDER])
        };
        let (first, mirror) = (open(0)?.root().join(BUILD_FOLDER), open(index)?);
        if first.exists() && !mirror.root().join(BUILD_FOLDER).exists() {
            copy_folder(&first, &mirror.root().join(BUILD_FOLDER))?;
        }
        mirror.empty()?;
        Ok(mirror)
    }
}

/// Writing a report beside the sources must not void the verdicts in it.
fn is_report(path: &Path) -> bool {
    let mut start = Vec::new();
    path.extension().is_some_and(|end| end == "json")
        && File::open(path).and_then(|file| file.take(128).read_to_end(&mut start)).is_ok()
        && String::from_utf8_lossy(&start).contains(REPORT_MARK)
}

/// The system lets go of the lock however the process ends.
fn lock(folder: &Path) -> Result<File> {
    let path = folder.join(LOCK);
    let mut file =
        File::options().create(true).truncate(false).write(true).open(&path).map_err(at_path(&path))?;
    // `falsum status` holds the lock for an instant.
    for _ in 0..10 {
        match file.try_lock() {
            Ok(()) => {
                file.set_len(0)
                    .and_then(|()| write!(file, "{}", std::process::id()))
                    .map_err(at_path(&path))?;
                return Ok(file);
            }
            Err(TryLockError::WouldBlock) => std::thread::sleep(std::time::Duration::from_millis(20)),
            Err(TryLockError::Error(error)) => return Err(at_path(&path)(error).into()),
        }
    }
    Err(Error::CannotJudge(format!(
        "another Falsum is already running in this project (process {}); wait for it, or watch it with `falsum status`",
        fs::read_to_string(&path).unwrap_or_default()
    )))
}

pub fn is_running(project: &Project) -> bool {
    File::open(project.root().join(FOLDER).join(LOCK))
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

fn stored(project: &Project) -> Result<Option<Store>> {
    let path = project.root().join(FOLDER).join(STORE);
    path.exists().then(|| Store::open(&path)).transpose()
}

/// Every stored verdict. This works while a run is going on.
pub fn stored_report(project: &Project) -> Result<Report> {
    stored(project)?.map_or_else(|| Ok(Report::default()), |store| store.report())
}

/// The settings of the last run.
pub fn stored_settings(project: &Project) -> Result<Option<Settings>> {
    let text = stored(project)?.map(|store| store.fact(SETTINGS)).transpose()?.flatten();
    Ok(text.map(|text| serde_json::from_str(&text)).transpose().map_err(std::io::Error::from)?)
}

/// What the killer or the compiler printed for a mutant.
pub fn stored_output(project: &Project, id: MutantId) -> Result<String> {
    stored(project)?.map_or_else(|| Ok(String::new()), |store| store.output(id))
}

/// Drops all state. Gives whether there was any.
pub fn clean(project: &Project) -> Result<bool> {
    let folder = project.root().join(FOLDER);
    if !folder.exists() {
        return Ok(false);
    }
    let _lock = lock(&folder)?;
    fs::remove_dir_all(&folder).map_err(at_path(&folder))?;
    Ok(true)
}
