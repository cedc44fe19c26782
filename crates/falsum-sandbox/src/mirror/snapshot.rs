//! The project's files as they were when a run began, so that the user can go on editing.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{fs, io};

use super::surroundings::surround;
use crate::files::{at_path, children, link, make_folder};
use crate::installed::GIT;
use crate::tree::{Entry, LARGE_FILE};
use crate::{Sandbox, Tree};

/// A folder with no code in it stays in place if it is heavier than this.
const HEAVY_FOLDER: u64 = 16 << 20;
/// What a file weighs besides its bytes.
const FILE_BYTES: u64 = 4 << 10;

pub struct Snapshot {
    /// Its root is in the run's folder. Installed packages and large data are not copied there.
    pub tree: Arc<Tree>,
    /// Holds the root at its path from the top of the repository.
    pub(super) files: PathBuf,
    /// Where the files were taken from: the project's root, or a checkout of another version.
    pub(super) content: PathBuf,
    mask: OnceLock<Result<Mask, String>>,
}

/// The layer of a view that lies between the snapshot and the real repository, and hides all that has been copied or
/// left out.
pub(super) struct Mask {
    pub folder: PathBuf,
    /// The folders that still show the real ones, for the sake of something in them that was not copied.
    open: HashSet<PathBuf>,
    hidden: HashSet<PathBuf>,
}

impl Snapshot {
    pub fn take(sandbox: &Sandbox, tree: Tree, is_code: impl Fn(&Path) -> bool) -> io::Result<Self> {
        let (files, content) = (sandbox.new_folder("s")?.join("files"), tree.root().to_owned());
        let root: PathBuf = files.join(sandbox.project_in_repository()).components().collect();
        let tree = copy(tree, &root, is_code, |relative, entry| !is_shown_through(sandbox, relative, entry))?;
        Ok(Self { tree: Arc::new(tree), files, content, mask: OnceLock::new() })
    }

    pub(super) fn mask(&self, sandbox: &Sandbox) -> io::Result<&Mask> {
        let made = self.mask.get_or_init(|| self.make_mask(sandbox).map_err(|error| error.to_string()));
        made.as_ref().map_err(|cause| io::Error::other(cause.clone()))
    }

    fn make_mask(&self, sandbox: &Sandbox) -> io::Result<Mask> {
        let shown = self.tree.layout().filter(|(relative, entry)| is_shown_through(sandbox, relative, entry));
        let shown: HashSet<&Path> = shown.map(|(relative, _)| relative).collect();
        let above = shown.iter().flat_map(|relative| relative.ancestors().skip(1));
        let open: HashSet<PathBuf> = above.chain([Path::new("")]).map(Path::to_owned).collect();
        let (folder, mut hidden) = (self.files.with_file_name("mask"), HashSet::new());
        let root = folder.join(sandbox.project_in_repository());
        for inside in &open {
            make_folder(&root.join(inside))?;
            for child in children(&sandbox.access.root.join(inside)) {
                let relative = inside.join(child.file_name());
                if !shown.contains(relative.as_path()) && !open.contains(&relative) {
                    // The snapshot's own files hide the real ones already.
                    if matches!(self.tree.entries.get(&relative), None | Some(Entry::Folder)) {
                        make_whiteout(&root.join(&relative))?;
                    }
                    hidden.insert(relative);
                }
            }
        }
        Ok(Mask { folder, open, hidden })
    }

    /// Whether a path in the project leads to a file of the user's, and not to the snapshot.
    pub(super) fn is_live(&self, relative: &Path) -> bool {
        let mut upward = relative.ancestors();
        let is_new = |mask: &Mask, above: &Path| {
            above.parent().is_some_and(|folder| mask.open.contains(folder))
                && !(mask.hidden.contains(above) || self.tree.entries.contains_key(above))
        };
        upward.any(|above| match self.tree.laid_out(above) {
            Some(Entry::Link(target)) => target.is_absolute(),
            Some(Entry::Unlisted(_)) => true,
            _ => self.mask.get().is_some_and(|mask| mask.as_ref().is_ok_and(|mask| is_new(mask, above))),
        })
    }
}

/// Whether an entry stands for the very thing that is at its place in the user's tree.
fn is_shown_through(sandbox: &Sandbox, relative: &Path, entry: &Entry) -> bool {
    matches!(entry, Entry::Link(real) | Entry::Unlisted(real) if *real == sandbox.access.root.join(relative))
}

/// An overlay takes a device with no number for a file that is not there.
pub(crate) fn make_whiteout(path: &Path) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    let made = {
        use rustix::fs::{CWD, FileType, Mode, mknodat};
        mknodat(CWD, path, FileType::CharacterDevice, Mode::empty(), 0).map_err(io::Error::from)
    };
    #[cfg(not(target_os = "linux"))]
    let made = Err(io::ErrorKind::Unsupported.into());
    made.map_err(at_path(path))
}

/// Copies a tree into `home`, with links to what is too large and to what lies in the folders above it. Gives
/// the copy's root.
pub fn copy_with_surroundings(
    tree: Tree,
    home: &Path,
    is_code: impl Fn(&Path) -> bool,
) -> io::Result<PathBuf> {
    let root = surround(home, tree.root(), tree.root(), &[])?;
    copy(tree, &root, is_code, |_, _| true).map(|_| root)
}

/// Gives the tree as it is in the copy. Only the links that are `wanted` are made.
fn copy(
    mut tree: Tree,
    root: &Path,
    is_code: impl Fn(&Path) -> bool,
    wanted: impl Fn(&Path, &Entry) -> bool,
) -> io::Result<Tree> {
    tree.uncopied = heavy_parts(&tree, is_code);
    make_folder(root)?;
    let (mut unreadable, mut vanished) = (Vec::new(), Vec::new());
    for (relative, entry) in tree.layout() {
        let (source, path) = (tree.root().join(relative), root.join(relative));
        match &entry {
            Entry::Folder => make_folder(&path)?,
            Entry::Link(target) | Entry::Unlisted(target) => {
                wanted(relative, &entry).then(|| link(target, &path)).transpose()?;
            }
            Entry::File => match fs::copy(&source, &path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => vanished.push(relative.to_owned()),
                Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                    let real = source.canonicalize().map_err(at_path(&source))?;
                    wanted(relative, &Entry::Link(real.clone())).then(|| link(&real, &path)).transpose()?;
                    unreadable.push((relative.to_owned(), real));
                }
                copied => copied.map(drop).map_err(at_path(&path))?,
            },
        }
    }
    vanished.iter().for_each(|relative| drop(tree.entries.remove(relative)));
    tree.uncopied.extend(unreadable);
    Ok(Tree { root: root.to_owned(), ..tree })
}

/// The large files and the heavy folders that hold no code, each with its real path.
fn heavy_parts(tree: &Tree, is_code: impl Fn(&Path) -> bool) -> BTreeMap<PathBuf, PathBuf> {
    let mut weights: BTreeMap<&Path, u64> = BTreeMap::new();
    // A link to a folder would show what was left out of it, and a repository needs a `.git` of its own.
    let special = tree.entries.keys().filter(|path| path.ends_with(GIT)).chain(&tree.left_out);
    let mut needed: HashSet<&Path> = special.flat_map(|path| path.ancestors()).collect();
    for path in tree.files() {
        if is_code(path) {
            needed.extend(path.ancestors());
            continue;
        }
        match fs::metadata(tree.root().join(path)).map_or(0, |facts| facts.len()) {
            size if size > LARGE_FILE => drop(weights.insert(path, u64::MAX)),
            size => path
                .ancestors()
                .skip(1)
                .for_each(|above| *weights.entry(above).or_default() += size + FILE_BYTES),
        }
    }
    // Inner folders come first, and one that stays in place no longer weighs on those above it.
    let mut heavy: BTreeMap<PathBuf, PathBuf> = BTreeMap::new();
    while let Some((path, weight)) = weights.pop_last() {
        if weight > HEAVY_FOLDER && !needed.contains(path) && !path.as_os_str().is_empty() {
            for above in path.ancestors().skip(1).filter(|_| weight != u64::MAX) {
                weights.entry(above).and_modify(|total| *total -= weight);
            }
            heavy.retain(|inner, _| !inner.starts_with(path));
            heavy.extend(tree.root().join(path).canonicalize().map(|real| (path.to_owned(), real)));
        }
    }
    heavy
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_data_is_linked_and_all_else_is_copied() {
        let base = tempfile::tempdir().unwrap();
        let project = base.path().canonicalize().unwrap().join("project");
        let sizes = [("src/a.rs", 20), ("src/dump.bin", 5), ("data/small/b", 1)];
        let many = (0..6).map(|number| (format!("data/many/{number}"), 3));
        for (path, mebibytes) in sizes.map(|(path, size)| (path.to_owned(), size)).into_iter().chain(many) {
            fs::create_dir_all(project.join(&path).parent().unwrap()).unwrap();
            fs::File::create(project.join(path)).unwrap().set_len(mebibytes << 20).unwrap();
        }
        let tree = Tree::scan(&project, &[]).unwrap();
        let is_code = |path: &Path| path.ends_with("a.rs");
        let copy = copy_with_surroundings(tree, &base.path().join("copy"), is_code).unwrap();
        let linked = ["src/a.rs", "src/dump.bin", "data", "data/small/b", "data/many"]
            .map(|path| copy.join(path).is_symlink());
        assert_eq!(linked, [false, true, false, false, true]);
    }
}
