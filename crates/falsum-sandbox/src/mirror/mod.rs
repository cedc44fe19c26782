//! A mirror: the project as its builds and tests see it, with some files replaced.
//!
//! In a view, commands find it at the project's own path, and the mirror's folder holds only what differs from the
//! snapshot. Otherwise the folder holds a whole copy.

mod access;
mod snapshot;
mod surroundings;
mod sync;
mod times;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

pub(crate) use self::snapshot::make_whiteout;
pub use self::snapshot::{Snapshot, copy_with_surroundings};
use self::surroundings::{copy_git, copy_home, copy_users, surround, variables_for};
pub(crate) use self::surroundings::{git_folders, program_folders};
use self::sync::Contents;
use self::times::Times;
use crate::files::{children, link, make_folder, remove};
use crate::installed::GIT;
use crate::{Confinement, Launch, Sandbox};

/// Texts that take the place of the project's own files, or add to them, by relative path.
pub type Overlay = BTreeMap<PathBuf, Arc<str>>;

/// Tells one mirror from another, and a view from itself after a change, which no live mount would see.
pub(crate) type Version = (u64, u64);

#[derive(Clone)]
pub struct Mirror {
    place: Arc<Place>,
    /// As commands see it.
    root: PathBuf,
    /// Where Falsum finds the mirror's own files.
    own_root: PathBuf,
    /// From the project's root.
    inside: PathBuf,
    contents: Arc<Mutex<Contents>>,
    /// What each of its commands starts with, as in [`Launch::env`].
    pub env: BTreeMap<String, Option<String>>,
}

/// What a mirror shares with its parts.
struct Place {
    sandbox: Arc<Sandbox>,
    snapshot: Arc<Snapshot>,
    confinement: Confinement,
    folder: PathBuf,
    /// The outermost folder that the build needs in a copy, and the real one that it stands for.
    top: (PathBuf, PathBuf),
    /// What leads programs to the home folder of a copy.
    home_variables: Vec<(String, PathBuf)>,
    users: Option<PathBuf>,
    /// Each folder that outlives the run: where commands see it, and where it is.
    caches: Mutex<Vec<(PathBuf, PathBuf)>>,
    id: u64,
    changes: AtomicU64,
    is_private: AtomicBool,
}

impl std::fmt::Debug for Mirror {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.own_root.fmt(out)
    }
}

impl Mirror {
    /// Makes an empty mirror of a folder of the project, in place of any other of that `name`. Its path is the same in
    /// every run, since caches go by paths. The build needs the `levels` folders above it too.
    pub fn open(
        sandbox: &Arc<Sandbox>,
        snapshot: &Arc<Snapshot>,
        name: &str,
        inside: &Path,
        levels: usize,
    ) -> io::Result<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let (confinement, folder) = (sandbox.confinement()?, sandbox.folder().join(name));
        let joined = |base: &Path| base.join(inside).components().collect::<PathBuf>();
        let original = joined(&sandbox.access.root);
        let levels = levels.min(original.iter().count() - 1);
        remove(&folder)?;
        [SIDE, HOME].iter().try_for_each(|own| make_folder(&folder.join(own)))?;
        let (mut home_variables, mut users) = (Vec::new(), None);
        let (root, own_root) = if confinement == Confinement::View {
            snapshot.mask(sandbox)?;
            let own_root = joined(&folder.join(FILES).join(sandbox.project_in_repository()));
            make_folder(&own_root)?;
            (original.clone(), own_root)
        } else {
            let tool_homes = &sandbox.access.tool_homes;
            let root = surround(&folder.join(FILES), &joined(&snapshot.content), &original, tool_homes)?;
            for (real, copy) in original.ancestors().zip(root.ancestors()).take(levels + 1).skip(1) {
                copy_git(&real.join(GIT), &copy.join(GIT))?;
            }
            if let Some(home) = sandbox.home().filter(|_| confinement != Confinement::None) {
                copy_home(home, &folder.join(HOME), |real| sandbox.is_written_in_place(real))?;
                home_variables = [variables_for(home, &folder.join(HOME))?, tool_homes.clone()].concat();
                users = copy_users(home, &folder.join(HOME))?;
            }
            (root.clone(), root)
        };
        let above = |path: &Path| path.ancestors().nth(levels).unwrap_or(path).to_owned();
        let place = Place {
            sandbox: Arc::clone(sandbox),
            snapshot: Arc::clone(snapshot),
            confinement,
            folder,
            top: (above(&root), above(&original)),
            home_variables,
            users,
            caches: Mutex::default(),
            id: NEXT_ID.fetch_add(1, Relaxed),
            changes: AtomicU64::new(0),
            is_private: AtomicBool::new(false),
        };
        Ok(Self {
            place: Arc::new(place),
            root,
            own_root,
            inside: inside.to_owned(),
            contents: Arc::default(),
            env: BTreeMap::new(),
        })
    }

    /// One of its folders as a mirror of its own, for a tool that knows only that folder.
    pub fn part(&self, folder: &Path) -> Self {
        let joined = |base: &Path| base.join(folder).components().collect();
        Self {
            place: Arc::clone(&self.place),
            root: joined(&self.root),
            own_root: joined(&self.own_root),
            inside: joined(&self.inside),
            contents: Arc::default(),
            env: self.env.clone(),
        }
    }

    /// The path that commands see. In a view it is the user's own, so Falsum must not read or write files by it.
    pub fn seen_root(&self) -> &Path {
        &self.root
    }

    /// Where Falsum finds a file that a build has written, and may write one for commands to see.
    pub fn own_path(&self, relative: impl AsRef<Path>) -> PathBuf {
        let (seen, caches) = (self.root.join(&relative), self.place.caches.lock());
        let cached = caches.iter().find_map(|(at, real)| Some(real.join(seen.strip_prefix(at).ok()?)));
        cached.unwrap_or_else(|| self.own_root.join(relative)).components().collect()
    }

    /// Where Falsum can read a file as commands see it.
    pub fn path_to_read(&self, relative: impl AsRef<Path>) -> PathBuf {
        let (own, snapshot) = (self.own_path(&relative), &self.place.snapshot);
        if !self.is_view() || own.symlink_metadata().is_ok() {
            return own;
        }
        let relative = self.inside.join(relative);
        if snapshot.is_live(&relative) || relative.starts_with("..") {
            self.place.sandbox.access.root.join(relative)
        } else {
            snapshot.tree.place(&relative)
        }
    }

    /// The names in one of the project's folders, with those that builds have added.
    pub fn names_in(&self, folder: &Path) -> BTreeSet<OsString> {
        let copied = self.place.snapshot.tree.root().join(&self.inside).join(folder);
        children(&self.own_path(folder)).chain(children(&copied)).map(|child| child.file_name()).collect()
    }

    /// A folder outside the project that only builds can write, at the same path for them and for Falsum.
    pub fn side_folder(&self) -> PathBuf {
        self.place.folder.join(SIDE)
    }

    /// As [`Sandbox::cache_folder`].
    pub fn cache_folder(&self) -> PathBuf {
        self.place.sandbox.cache_folder()
    }

    /// The path by which its commands can start the current program.
    pub fn own_program(&self) -> PathBuf {
        self.place.sandbox.own_program()
    }

    /// A command that starts at the root, and is confined to this mirror.
    pub fn launch(&self, program: impl Into<PathBuf>) -> Launch {
        Launch { mirror: Some(self.clone()), env: self.env.clone(), ..Launch::new(program, &self.root) }
    }

    /// As [`Mirror::launch`], for a line of the shell.
    pub fn shell(&self, line: &str) -> Launch {
        self.launch("sh").args(["-c", line])
    }

    /// Puts a folder that outlives the run at a path in the mirror.
    pub fn attach_cache(&self, relative: &Path, real: &Path) -> io::Result<()> {
        let own = self.own_root.join(relative);
        make_folder(real)?;
        remove(&own)?;
        if self.is_view() { make_folder(&own) } else { link(real, &own) }?;
        self.contents.lock().kept.insert(relative.to_owned());
        self.place.caches.lock().push((self.root.join(relative), real.to_owned()));
        self.note_change();
        Ok(())
    }

    /// From now on, a file with the content that it had when these times were saved gets the time that it had then.
    pub fn use_times(&self, file: PathBuf) {
        self.contents.lock().times = Some(Times::take(file));
    }

    pub fn save_times(&self) -> io::Result<()> {
        self.contents.lock().times.as_ref().map_or(Ok(()), Times::save)
    }

    /// Says that only one worker uses it from now on, so that its tests need not take turns with others.
    pub fn make_private(&self) {
        self.place.is_private.store(true, Relaxed);
        self.place.changes.fetch_add(1, Relaxed);
    }

    /// Whether what tests write is undone after each run. If not, only [`Mirror::sync`] does that.
    pub fn undoes_writes(&self) -> bool {
        self.place.confinement.is_monitored()
    }

    pub fn is_view(&self) -> bool {
        self.place.confinement == Confinement::View
    }

    /// Call it after adding, replacing or removing a file by its [`Mirror::own_path`].
    pub fn note_change(&self) {
        self.place.changes.fetch_add(u64::from(self.is_view()), Relaxed);
    }

    pub(crate) fn sandbox(&self) -> &Arc<Sandbox> {
        &self.place.sandbox
    }

    pub(crate) fn version(&self) -> Version {
        (self.place.id, self.place.changes.load(Relaxed))
    }
}

/// The parts of a mirror's folder.
const FILES: &str = "files";
const HOME: &str = "home";
const SIDE: &str = "side";
