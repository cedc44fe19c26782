//! The `.falsum` folder: its lock, its store, the snapshot of the project and the mirrors made from that.

mod mirrors;

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use falsum_mutate::language_of;
use falsum_sandbox::{Digests, Keeper, Mirror, Overlay, Stop, Tree, at_path};
use parking_lot::Mutex;

use crate::project::{Kind, Surroundings, is_aside};
use crate::store::{Store, json};
use crate::{Error, Project, Result, Settings};

const FOLDER: &str = ".falsum";
pub const STORE: &str = "store.sqlite";
pub const SETTINGS: &str = "settings";
/// Names a folder that holds `.falsum` in place of the project's root.
const HOME: &str = "FALSUM_HOME";
/// One of these stands near the start of every report that Falsum writes, but for tables and ids.
const REPORT_MARKS: &[&str] = &[r#"{"name":"Falsum""#, REPORT_MARK];
pub const REPORT_MARK: &str = "<!-- A report by Falsum -->";
const LOCK: &str = "lock";
/// The folder of a mirror that Cargo builds in, and where Go's test binaries are kept.
pub const BUILD_FOLDER: &str = "target";

/// The state of a project, held by one run at a time.
#[derive(Clone)]
pub struct State {
    pub folder: PathBuf,
    pub store: Arc<Store>,
    /// The project as it was when the run began. Later edits do not reach it.
    pub snapshot: Arc<Tree>,
    /// Changes with the snapshot, the packages outside it, and Falsum's version.
    pub digest: String,
    files: Arc<Digests>,
    outside: String,
    /// The user's own tree.
    pub original: PathBuf,
    /// Where the snapshot was taken.
    pub content: PathBuf,
    has_own_surroundings: bool,
    /// What makes a path in a unit relative to the project's root: nothing, or a folder and a slash.
    pub prefix: String,
    levels: usize,
    hold: Arc<Hold>,
}

struct Hold {
    /// Vitest, Jest or CMake would find the files in a copy under `.falsum`, and tools there look upward for settings that
    /// a checkout may not have. In those cases copies go to a keeper's folder, which is removed however Falsum ends.
    keeper: Option<Keeper>,
    /// As `keeper`, for the normal suite. Its folder has the same path in every run, since caches go by that.
    steady_keeper: OnceLock<io::Result<Keeper>>,
    /// The normal suite and the switched build may look at each other's mirror at once.
    opening: Mutex<()>,
    _lock: File,
}

impl Hold {
    /// Where the copies go for a state that is kept in `folder`.
    fn home(&self, folder: &Path, is_steady: bool) -> Result<PathBuf> {
        let Some(usual) = &self.keeper else { return Ok(folder.to_owned()) };
        let start = || Keeper::start_named(&digest_of_path(folder), Stop::default());
        let keeper =
            is_steady.then(|| self.steady_keeper.get_or_init(start).as_ref().ok()).flatten().unwrap_or(usual);
        Ok(keeper
            .scratch()
            .canonicalize()?
            .join(folder.file_name().unwrap_or_default().to_string_lossy().trim_start_matches('.')))
    }
}

impl State {
    /// `output` is the file that this command's report goes to.
    pub fn open(project: &Project, output: Option<&Path>) -> Result<Self> {
        let folder = make_state_folder(project.root())?;
        let lock = lock(&folder)?;
        let store = Arc::new(Store::open(&folder.join(STORE))?);
        let looks_below =
            |kind: &Kind| !matches!(kind, Kind::Cargo(_) | Kind::Go | Kind::Python | Kind::Loose);
        let needs_keeper =
            project.units.iter().any(|unit| looks_below(&unit.kind)) || project.content() != project.root();
        let keeper = needs_keeper.then(|| Keeper::start(Stop::default())).transpose()?;
        let hold = Hold { keeper, steady_keeper: OnceLock::new(), opening: Mutex::default(), _lock: lock };
        let tree = project.scan(output)?;
        let surroundings = Surroundings::of(&tree);
        let copy = Mirror::open(&hold.home(&folder, false)?.join("snapshot"), project.root(), 0, &[])?;
        copy.sync(&tree, &Overlay::new())?;
        let snapshot = Tree::scan(copy.root(), &[])?;
        let mut state = Self {
            folder,
            store,
            digest: String::new(),
            files: Arc::new(snapshot.digests(|path| !is_report(path))?),
            outside: surroundings.digest(project.content())?,
            snapshot: Arc::new(snapshot),
            original: project.root().to_owned(),
            content: project.content().to_owned(),
            has_own_surroundings: project.has_own_surroundings,
            levels: surroundings.levels,
            prefix: String::new(),
            hold: Arc::new(hold),
        };
        state.digest = state.digest_of_all(|_| true);
        Ok(state)
    }

    /// As `digest`, for the files that count.
    pub fn digest_of_all(&self, counts: impl Fn(&Path) -> bool) -> String {
        [env!("CARGO_PKG_VERSION"), &self.files.joined(counts), &self.outside].join(" ")
    }

    /// Leaves out what differs from one checkout of a commit to the next, such as logs, links and built code.
    pub fn digest_of_code(&self) -> String {
        let files: HashSet<&Path> = self.snapshot.files().collect();
        let is_own = |path: &Path| {
            !is_aside(path) && !path.iter().any(|part| part.as_encoded_bytes().starts_with(b"."))
        };
        self.files.joined(|path| files.contains(path) && language_of(path).is_some() && is_own(path))
    }

    pub fn digest_of(&self, path: &str) -> Option<String> {
        self.files.of(Path::new(path))
    }

    /// The state with the files of another version of the project. It is only good for running tests.
    pub fn with_files_of(&self, project: &Project) -> Result<Self> {
        Ok(Self {
            snapshot: Arc::new(project.scan(None)?),
            content: project.content().to_owned(),
            ..self.clone()
        })
    }

    /// The state as a unit in a folder of the project sees it: with that folder for its root.
    pub fn of_unit(&self, inside: &Path) -> Result<Self> {
        let folder = self.folder.join(format!("unit-{}", digest_of_path(inside)));
        fs::create_dir_all(&folder).map_err(at_path(&folder))?;
        Ok(Self {
            folder,
            snapshot: Arc::new(Tree::scan(&self.snapshot.root().join(inside), &[])?),
            original: self.original.join(inside),
            content: self.content.join(inside),
            prefix: format!("{}/", inside.display()),
            levels: self.levels + inside.iter().count(),
            ..self.clone()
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
        self.store.set_fact(SETTINGS, &json(settings)?)
    }
}

fn digest_of_path(path: &Path) -> String {
    blake3::hash(path.as_os_str().as_encoded_bytes()).to_hex()[..12].to_owned()
}

pub fn state_folder(root: &Path) -> PathBuf {
    let home = std::env::var_os(HOME).filter(|home| !home.is_empty());
    home.and_then(|home| std::path::absolute(home).ok()).unwrap_or(root.to_owned()).join(FOLDER)
}

/// Makes the folder, which has git ignore it, and gives its real path.
pub fn make_state_folder(root: &Path) -> Result<PathBuf> {
    let folder = state_folder(root);
    fs::create_dir_all(&folder).map_err(at_path(&folder))?;
    let ignore = folder.join(".gitignore");
    if !fs::read(&ignore).is_ok_and(|text| text == b"*\n") {
        fs::write(&ignore, "*\n").map_err(at_path(&ignore))?;
    }
    Ok(folder.canonicalize().map_err(at_path(&folder))?)
}

/// Writing a report beside the sources must not void the verdicts in it.
pub fn is_report(path: &Path) -> bool {
    let mut start = Vec::new();
    path.extension()
        .is_some_and(|end| ["html", "json", "md", "sarif", "xml"].iter().any(|known| end == *known))
        && File::open(path).and_then(|file| file.take(256).read_to_end(&mut start)).is_ok()
        && REPORT_MARKS.iter().any(|mark| String::from_utf8_lossy(&start).contains(mark))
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
    File::open(state_folder(project.root()).join(LOCK))
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// Drops all state. Gives whether there was any.
pub fn clean(project: &Project) -> Result<bool> {
    let folder = state_folder(project.root());
    if !folder.exists() {
        return Ok(false);
    }
    let _lock = lock(&folder)?;
    fs::remove_dir_all(&folder).map_err(at_path(&folder))?;
    Ok(true)
}
