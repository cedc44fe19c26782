//! What a supervisor's commands may write, and what they were seen to do, as plain data.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Confinement;
use crate::Refusal;

pub(crate) const USERS: &str = "/etc/passwd";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Policy {
    pub confinement: Confinement,
    /// The folder of the whole run, and the supervisor's own in it.
    pub run_folder: PathBuf,
    pub own_folder: PathBuf,
    /// Only a view has any.
    pub overlays: Vec<OverlayMount>,
    /// What the kernel lets commands write besides the overlays: each real path, and where it is seen.
    pub writable: Vec<(PathBuf, PathBuf)>,
    /// Likewise, what they may only read.
    pub shown: Vec<(PathBuf, PathBuf)>,
    /// How the monitor treats a write. The longest path that matches decides, and with none it is refused.
    pub areas: Vec<(PathBuf, Area)>,
    /// The mirror's own folder, if it is a copy. A link there is replaced by a copy before a write passes through it.
    pub copy: Option<PathBuf>,
    /// Whether any area is shared with workers that run at the same time.
    pub takes_turns: bool,
    /// A server's commands come and go, and leave each other files and sockets.
    pub is_server: bool,
    /// Whether the monitor also sees the calls that only ask about a file.
    pub sees_lookups: bool,
    /// The repository, and the outside packages that it is built with.
    pub project_folders: Vec<PathBuf>,
    pub env: Vec<(String, PathBuf)>,
    /// What commands get when they open the system's list of users.
    pub users: Option<PathBuf>,
    /// A file of the user's that the supervisor tries to write, to prove the confinement.
    pub canary: Option<PathBuf>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct OverlayMount {
    pub at: PathBuf,
    /// The first one wins.
    pub lower: Vec<PathBuf>,
    /// Takes the writes. With none, they go when the supervisor does.
    pub upper: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Area {
    /// What is written stays.
    Kept,
    /// What is written is undone after the run, and no other worker can see it.
    Private,
    /// As that, but other workers use the same folder, so none of them runs until it is undone.
    Shared,
    /// The system's temporary folder. It is shared too, and may hold files of the user's.
    Temporary,
    /// The files there may be written, but not added or removed.
    SharedFiles,
    /// Nothing may be written, though it lies within another area.
    Closed,
}

impl Policy {
    #[cfg(target_os = "linux")]
    pub fn area_of(&self, path: &Path) -> Option<Area> {
        let around = self.areas.iter().filter(|(folder, _)| path.starts_with(folder));
        around.max_by_key(|(folder, _)| folder.as_os_str().len()).map(|(_, area)| *area)
    }

    #[cfg(target_os = "linux")]
    pub fn is_in_copy(&self, path: &Path) -> bool {
        self.copy.as_ref().is_some_and(|copy| path.starts_with(copy))
    }

    #[cfg(target_os = "linux")]
    pub fn is_overlaid(&self, path: &Path) -> bool {
        let depth = |folder: &PathBuf| path.starts_with(folder).then(|| folder.as_os_str().len());
        self.overlays.iter().map(|overlay| depth(&overlay.at)).max().flatten()
            > self.writable.iter().map(|(_, at)| depth(at)).max().flatten()
    }

    /// Lets commands write at a real path.
    pub fn allow(&mut self, path: &Path, area: Area) {
        self.writable.push((path.to_owned(), path.to_owned()));
        self.areas.push((path.to_owned(), area));
    }
}

/// What code has used that lies outside its mirror.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Usage {
    pub network: bool,
    /// Local sockets of other programs. An empty path stands for all that have no path.
    pub sockets: BTreeSet<PathBuf>,
    /// Files that were in the system's temporary folder before, and that it has changed.
    pub temporary_files: BTreeSet<PathBuf>,
}

impl Usage {
    pub fn has_connection(&self) -> bool {
        self.network || !self.sockets.is_empty()
    }

    pub fn add(&mut self, more: Self) {
        self.network |= more.network;
        self.sockets.extend(more.sockets);
        self.temporary_files.extend(more.temporary_files);
    }
}

/// What the monitor has seen of one run.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Effects {
    pub usage: Usage,
    pub refusals: Vec<Refusal>,
    pub written: Vec<PathBuf>,
    /// The files, folders and programs that were read, and that this supervisor has not reported before.
    pub opened: Vec<PathBuf>,
    /// Likewise, those that were opened for writing too, and those that were looked for and not found.
    pub consulted: Vec<PathBuf>,
    /// Likewise, those that were looked for and found.
    pub found: Vec<PathBuf>,
    /// Why a view will not do for this project, if the run has shown that.
    pub against_view: Option<String>,
    /// Too much was written in a view to undo it, so the view must be replaced.
    pub is_spoiled: bool,
    /// It has asked for a port or a server that other runs could use too. An offline command is ended there.
    pub may_meet_others: bool,
}
