//! The sandbox of one run: its folder, its confinement, and what the unmutated code was seen to need.

mod edits;
mod folder;
mod policies;
mod probe;
mod reading;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;

use self::edits::Edits;
pub(crate) use self::folder::private_folder;
pub use self::reading::ONLY_FOUND;
use self::reading::Reading;
use crate::confine::{Confinement, Usage, mount_points};
use crate::files::{link, make_folder, remove};
use crate::supervisor::Process;
use crate::{Launch, Refusal, Role};

/// The parts of the run's folder that every command can see.
const CACHES: &str = "caches";
const SHARED_FILES: &str = "shared";
const PROGRAM: &str = "falsum";

/// What a sandbox is for. All paths are real ones.
#[derive(Clone, Debug, Default)]
pub struct Access {
    /// The project's root, and the top of its repository, which is the root again if it has none.
    pub root: PathBuf,
    pub repository: PathBuf,
    /// Outside packages that the project is built with.
    pub packages: Vec<PathBuf>,
    /// A folder of Falsum's own that outlives the run.
    pub state_folder: PathBuf,
    /// What the user lets every command write.
    pub writable: Vec<PathBuf>,
    /// What builds may write.
    pub tool_caches: Vec<PathBuf>,
    /// Variables that keep tools at their real folders when the home folder is a copy.
    pub tool_homes: Vec<(String, PathBuf)>,
    /// Processes that stay up must see each other's writes or Falsum's, which the mounts of a view do not allow.
    pub needs_copy: bool,
    pub is_unconfined: bool,
}

/// A confinement, and why each better one is not in use.
type Choice = (Confinement, Vec<String>);

pub struct Sandbox {
    pub(crate) access: Access,
    folder: PathBuf,
    home: Option<PathBuf>,
    temporary: Vec<PathBuf>,
    mounts: Vec<PathBuf>,
    confinement: Mutex<Option<Result<Choice, String>>>,
    against_view: OnceLock<String>,
    next_name: AtomicUsize,
    /// Of tests, and of builds.
    usage: Mutex<[Usage; 2]>,
    /// What the unmutated code was kept from.
    refusals: Mutex<Vec<Refusal>>,
    edits: Mutex<Edits>,
    reading: Mutex<Reading>,
    /// Removes the folder, however Falsum ends.
    _supervisor: Process,
}

impl Sandbox {
    pub fn open(access: Access) -> io::Result<Self> {
        let folder = folder::make(&folder::choose_parent(&access.repository)?, &access.state_folder)?;
        let (_supervisor, edits) = (Process::start(&folder, None)?, Edits::begin(&folder)?);
        [CACHES, SHARED_FILES].iter().try_for_each(|name| make_folder(&folder.join(name)))?;
        Ok(Self {
            access,
            folder,
            home: std::env::home_dir().and_then(|home| home.canonicalize().ok()).filter(|home| home.is_dir()),
            temporary: folder::temporary_folders(),
            mounts: mount_points(),
            confinement: Mutex::default(),
            against_view: OnceLock::new(),
            next_name: AtomicUsize::new(0),
            usage: Mutex::default(),
            refusals: Mutex::default(),
            edits: Mutex::new(edits),
            reading: Mutex::default(),
            _supervisor,
        })
    }

    /// Commands can read it at this path, and cannot write it.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn repository(&self) -> &Path {
        &self.access.repository
    }

    /// For caches that tests fill for each other, and that hold nothing of a mutant. It lasts for this run.
    pub fn cache_folder(&self) -> PathBuf {
        self.folder.join(CACHES)
    }

    /// The path for a new file that every command may write to, and none may remove.
    pub fn new_shared_file(&self) -> PathBuf {
        self.folder.join(SHARED_FILES).join(self.next_name.fetch_add(1, Relaxed).to_string())
    }

    pub(crate) fn own_program(&self) -> PathBuf {
        self.folder.join(PROGRAM)
    }

    /// The first call tries each confinement. An error says why none will do.
    pub fn confinement(&self) -> io::Result<Confinement> {
        self.chosen().map(|(confinement, _)| confinement)
    }

    /// Why each better confinement is not in use.
    pub fn passed_over(&self) -> Vec<String> {
        self.chosen().map_or(Vec::new(), |(_, faults)| faults)
    }

    fn chosen(&self) -> io::Result<Choice> {
        let choose = || {
            let program = self.own_program();
            remove(&program).and_then(|()| File::create(&program)).map_err(|error| error.to_string())?;
            let chosen = self.choose()?;
            tracing::debug!(confinement = ?chosen.0, passed_over = ?chosen.1, "chose the confinement");
            if chosen.0 != Confinement::View {
                let linked = remove(&program).and_then(|()| link(&std::env::current_exe()?, &program));
                linked.map_err(|error| error.to_string())?;
            }
            Ok(chosen)
        };
        self.confinement.lock().get_or_insert_with(choose).clone().map_err(io::Error::other)
    }

    /// Why the work in views must start again in copies, once a command has shown that.
    pub fn reason_to_use_copies(&self) -> Option<&str> {
        self.against_view.get().map(String::as_str)
    }

    /// The mirrors that are opened from now on are copies.
    pub(crate) fn leave_view(&self, cause: String) {
        let mut confinement = self.confinement.lock();
        if self.against_view.set(cause).is_ok() {
            *confinement = None;
        }
    }

    /// What the unmutated code has tried and was kept from.
    pub fn refusals(&self) -> Vec<Refusal> {
        let known = self.refusals.lock();
        known.iter().filter(|refusal| self.tool_folder(refusal).is_none()).cloned().collect()
    }

    /// The home or cache of a tool that a refused write was in. Tools do without their locks and notes there.
    fn tool_folder(&self, refusal: &Refusal) -> Option<&PathBuf> {
        let Refusal::Write(path) = refusal else { return None };
        let homes = self.access.tool_homes.iter().map(|(_, home)| home);
        homes.chain(&self.access.tool_caches).find(|folder| path.starts_with(folder))
    }

    /// A file of the user's that was read from its real place and has changed since the sandbox was opened.
    pub fn edited_file(&self, must_look: bool) -> Option<PathBuf> {
        self.edits.lock().edited(must_look)
    }

    pub(crate) fn usage(&self, role: Role) -> Usage {
        self.usage.lock()[usize::from(role == Role::Build)].clone()
    }

    /// Gives what a mutant was kept from, unless the unmutated code was kept from the like and did without.
    pub(crate) fn learn(&self, launch: &Launch, usage: Usage, mut refusals: Vec<Refusal>) -> Option<Refusal> {
        if launch.may_build || launch.role != Role::Test {
            refusals.retain(|refusal| self.tool_folder(refusal).is_none());
        }
        let mut known = self.refusals.lock();
        // The names of temporary files differ from run to run.
        let is_like = |one: &Refusal, other: &Refusal| match (one, other, self.tool_folder(one)) {
            (.., Some(folder)) => self.tool_folder(other) == Some(folder),
            (Refusal::Write(one), Refusal::Write(other), _) => one.parent() == other.parent(),
            _ => one == other,
        };
        for refusal in refusals {
            if known.iter().any(|other| is_like(other, &refusal)) {
                continue;
            } else if launch.is_mutated && launch.role != Role::Server {
                return Some(refusal);
            }
            known.push(refusal);
        }
        if !launch.is_mutated {
            self.usage.lock()[usize::from(launch.role == Role::Build)].add(usage);
        }
        None
    }

    pub(crate) fn new_folder(&self, prefix: &str) -> io::Result<PathBuf> {
        let folder = self.folder.join(format!("{prefix}{}", self.next_name.fetch_add(1, Relaxed)));
        make_folder(&folder).map(|()| folder)
    }

    pub(crate) fn home(&self) -> Option<&Path> {
        self.home.as_deref()
    }

    pub(crate) fn project_in_repository(&self) -> &Path {
        self.access.root.strip_prefix(&self.access.repository).unwrap_or(Path::new(""))
    }

    /// Whether some commands may write this real path.
    pub(crate) fn is_written_in_place(&self, path: &Path) -> bool {
        self.access.writable.iter().chain(&self.access.tool_caches).any(|folder| path.starts_with(folder))
    }
}
