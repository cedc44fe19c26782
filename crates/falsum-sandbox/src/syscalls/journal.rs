//! What each path held before a run changed it, so that the run can be undone.

use std::collections::HashSet;
use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::{MetadataExt, lchown};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::at_path;
use crate::files::{children, copy_with_times, make_folder, remove};

/// What a file or a folder costs to copy besides its bytes.
const ENTRY_BYTES: u64 = 32 << 10;

/// How much of what is at a path must be saved.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    /// It loses its name and is otherwise untouched, so another name for it will do.
    Name,
    /// A file's bytes and rights, or a folder's rights.
    Itself,
    /// A folder with all that is in it.
    Whole,
}

enum Before {
    Nothing,
    Folder(Metadata),
    Saved(PathBuf, Metadata),
}

pub(super) struct Journal {
    folder: PathBuf,
    /// In order of time.
    entries: Vec<(PathBuf, Before)>,
    /// The paths that are saved with all below them.
    whole: HashSet<PathBuf>,
    /// What a view may spend on saving in one run. Past it, a new view is cheaper.
    budget: Option<u64>,
    spent: u64,
    has_accepted: bool,
    /// Files that a warm process holds open, so that no write to them is seen: each with its copy and its time.
    held: Vec<(PathBuf, PathBuf, SystemTime)>,
}

impl Journal {
    pub fn new(folder: PathBuf, budget: Option<u64>) -> io::Result<Self> {
        make_folder(&folder)?;
        Ok(Self {
            folder,
            entries: Vec::new(),
            whole: HashSet::new(),
            budget,
            spent: 0,
            has_accepted: false,
            held: Vec::new(),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty() && self.spent == 0
    }

    pub fn has_overflowed(&self) -> bool {
        self.budget.is_some_and(|budget| self.spent > budget)
    }

    pub fn has_accepted(&self) -> bool {
        self.has_accepted
    }

    pub fn covers(&self, path: &Path) -> bool {
        path.ancestors().any(|above| self.whole.contains(above))
    }

    pub fn holds_open(&self, path: &Path) -> bool {
        self.held.iter().any(|(held, ..)| held == path)
    }

    /// Call it before the path is changed.
    pub fn save(&mut self, path: &Path, extent: Extent) -> io::Result<()> {
        if self.has_overflowed() || self.covers(path) {
            return Ok(());
        }
        let before = match fs::symlink_metadata(path) {
            Err(_) => Before::Nothing,
            Ok(facts) if facts.is_dir() && extent != Extent::Whole => Before::Folder(facts),
            // A socket or a pipe cannot be saved, so a view that has lost one is replaced.
            Ok(facts) if !(facts.is_file() || facts.is_dir() || facts.is_symlink()) => {
                self.spent = self.spent.max(if extent == Extent::Itself { 0 } else { u64::MAX });
                return Ok(());
            }
            Ok(facts) => {
                self.weigh(path);
                let copy = self.folder.join(self.entries.len().to_string());
                if self.has_overflowed() {
                    return Ok(());
                } else if (extent != Extent::Name || facts.nlink() > 1 || fs::hard_link(path, &copy).is_err())
                    && let Err(error) = copy_with_times(path, &copy)
                {
                    let _ = remove(&copy);
                    self.spent = u64::MAX;
                    return self.budget.map(drop).ok_or(error);
                }
                Before::Saved(copy, facts)
            }
        };
        if !matches!(before, Before::Folder(_)) {
            self.whole.insert(path.to_owned());
        }
        self.entries.push((path.to_owned(), before));
        Ok(())
    }

    fn weigh(&mut self, path: &Path) {
        if let Some(facts) =
            self.budget.filter(|_| !self.has_overflowed()).and_then(|_| path.symlink_metadata().ok())
        {
            self.spent += ENTRY_BYTES + facts.len();
            if facts.is_dir() {
                children(path).for_each(|child| self.weigh(&child.path()));
            }
        }
    }

    /// Puts all back as it was. A failure does not keep the other paths from that.
    pub fn undo(&mut self) -> io::Result<()> {
        let mut undone = Ok(());
        for (path, before) in self.entries.iter().rev() {
            undone = undone.and(restore(path, before).map_err(at_path(path)));
        }
        for (path, copy, time) in &self.held {
            if fs::metadata(path).and_then(|facts| facts.modified()).ok() != Some(*time) {
                undone = undone.and(fs::copy(copy, path).and_then(|_| File::open(path)?.set_modified(*time)));
            }
        }
        self.clear();
        undone
    }

    /// Lets the changes stand. From now on, those of the files that are `open` are put back in place after each run.
    pub fn accept(&mut self, open: impl Iterator<Item = PathBuf>) -> io::Result<()> {
        for path in open.filter(|path| path.is_file()) {
            if self.covers(&path) && !self.holds_open(&path) {
                // The clock of files is coarse, and a write right after this must change the time.
                let (copy, time) = (
                    self.folder.join(format!("held{}", self.held.len())),
                    SystemTime::now() - Duration::from_secs(1),
                );
                fs::copy(&path, &copy)?;
                File::open(&path)?.set_modified(time)?;
                self.held.push((path, copy, time));
            }
        }
        self.has_accepted = true;
        self.clear();
        Ok(())
    }

    fn clear(&mut self) {
        for (_, before) in self.entries.drain(..) {
            if let Before::Saved(copy, _) = before {
                let _ = remove(&copy);
            }
        }
        self.whole.clear();
        self.spent = 0;
    }
}

fn restore(path: &Path, before: &Before) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    // The supervisor is not confined, so it must follow no link that a run has put in the way.
    if folder.canonicalize().ok().as_deref() != Some(folder) {
        return if matches!(before, Before::Nothing) { Ok(()) } else { Err(io::ErrorKind::NotFound.into()) };
    }
    let (facts, restored) = match before {
        Before::Nothing => return remove(path),
        Before::Folder(facts) if path.is_dir() && !path.is_symlink() => (facts, Ok(())),
        Before::Folder(facts) => (facts, remove(path).and_then(|()| fs::create_dir(path))),
        Before::Saved(copy, facts) => {
            let put_back = |()| fs::rename(copy, path).or_else(|_| copy_with_times(copy, path));
            (facts, remove(path).and_then(put_back))
        }
    };
    match (restored, fs::symlink_metadata(path)) {
        (Ok(()), Ok(now)) if !now.is_symlink() => {
            if (now.uid(), now.gid()) != (facts.uid(), facts.gid()) {
                let _ = lchown(path, Some(facts.uid()), Some(facts.gid()));
            }
            if now.mode() == facts.mode() { Ok(()) } else { fs::set_permissions(path, facts.permissions()) }
        }
        // What the supervisor cannot change, the run could not either.
        (Err(_), Ok(now))
            if (now.ino(), now.len(), now.modified()?) == (facts.ino(), facts.len(), facts.modified()?) =>
        {
            Ok(())
        }
        (restored, _) => restored,
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    fn setting(budget: Option<u64>) -> (tempfile::TempDir, PathBuf, Journal) {
        let base = tempfile::tempdir().unwrap();
        let root = base.path().canonicalize().unwrap().join("root");
        fs::create_dir_all(root.join("data/inner")).unwrap();
        fs::write(root.join("data/inner/a"), "a").unwrap();
        fs::write(root.join("b"), "b").unwrap();
        let journal = Journal::new(base.path().join("journal"), budget).unwrap();
        (base, root, journal)
    }

    #[test]
    fn an_edit_a_move_and_a_removal_are_undone_in_reverse() {
        let (_base, root, mut journal) = setting(None);
        let rights = fs::metadata(root.join("data")).unwrap().permissions();
        journal.save(&root.join("data/inner/a"), Extent::Itself).unwrap();
        fs::write(root.join("data/inner/a"), "changed").unwrap();
        journal.save(&root.join("data"), Extent::Itself).unwrap();
        fs::set_permissions(root.join("data"), fs::Permissions::from_mode(0o701)).unwrap();
        journal.save(&root.join("data"), Extent::Whole).unwrap();
        journal.save(&root.join("moved"), Extent::Name).unwrap();
        fs::rename(root.join("data"), root.join("moved")).unwrap();
        journal.save(&root.join("b"), Extent::Name).unwrap();
        fs::remove_file(root.join("b")).unwrap();
        fs::create_dir(root.join("b")).unwrap();
        journal.undo().unwrap();
        assert_eq!(fs::read_to_string(root.join("data/inner/a")).unwrap(), "a");
        assert_eq!(fs::read_to_string(root.join("b")).unwrap(), "b");
        assert_eq!(fs::metadata(root.join("data")).unwrap().permissions(), rights);
        assert!(!root.join("moved").exists() && journal.is_empty());
    }

    #[test]
    fn undoing_follows_no_link() {
        let (base, root, mut journal) = setting(None);
        journal.save(&root.join("data/new"), Extent::Itself).unwrap();
        fs::write(base.path().join("new"), "the user's").unwrap();
        fs::remove_dir_all(root.join("data")).unwrap();
        symlink(base.path(), root.join("data")).unwrap();
        journal.undo().unwrap();
        assert!(base.path().join("new").exists());
    }

    #[test]
    fn a_file_that_is_held_open_is_put_back_in_place() {
        let (_base, root, mut journal) = setting(Some(1 << 20));
        journal.save(&root.join("log"), Extent::Itself).unwrap();
        let mut log = File::options().create(true).append(true).open(root.join("log")).unwrap();
        journal.accept([root.join("log")].into_iter()).unwrap();
        for _ in 0..2 {
            io::Write::write_all(&mut log, b"line").unwrap();
            assert_eq!(fs::read_to_string(root.join("log")).unwrap(), "line");
            journal.undo().unwrap();
        }
    }

    #[test]
    fn past_its_budget_it_saves_nothing_and_says_so() {
        let (_base, root, mut journal) = setting(Some(2 * ENTRY_BYTES));
        journal.save(&root.join("b"), Extent::Itself).unwrap();
        assert!(!journal.has_overflowed());
        journal.save(&root.join("data"), Extent::Whole).unwrap();
        assert!(journal.has_overflowed() && !journal.covers(&root.join("data")));
    }
}
