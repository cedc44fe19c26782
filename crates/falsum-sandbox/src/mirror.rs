//! A working copy of a project, which is brought into line by rewriting only the files that differ.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;

use crate::files::{at_path, remove};
use crate::tree::{Entry, LARGE_FILE, Tree, is_tool_cache};

/// Texts that take the place of the project's own files, or add to them, by relative path.
pub type Overlay = BTreeMap<PathBuf, Arc<str>>;

#[derive(Debug)]
pub struct Mirror {
    root: PathBuf,
    kept: Mutex<HashSet<PathBuf>>,
    /// The paths in the last overlay.
    overlaid: Mutex<Vec<PathBuf>>,
}

impl Mirror {
    /// Opens the mirror of `original` under `home`.
    ///
    /// The `levels` folders above the project are rebuilt around it from links, so that paths such as
    /// `../library` lead where they did. Build products named in `kept` outlive [`Mirror::sync`].
    pub fn open(home: &Path, original: &Path, levels: usize, kept: &[&str]) -> io::Result<Self> {
        let mut root = home.to_owned();
        let steps: Vec<&Path> = original.ancestors().take(levels + 1).collect();
        for (depth, step) in steps.iter().rev().enumerate() {
            let name = step.file_name().unwrap_or("root".as_ref());
            if let Some(above) = step.parent().filter(|_| depth > 0) {
                for sibling in fs::read_dir(above).into_iter().flatten().flatten() {
                    let link = root.join(sibling.file_name());
                    let is_linked = fs::read_link(&link).is_ok_and(|target| target == sibling.path());
                    if sibling.file_name() != name && sibling.file_name() != ".git" && !is_linked {
                        remove(&link)?;
                        symlink(sibling.path(), &link).map_err(at_path(&link))?;
                    }
                }
            }
            root.push(name);
            if root.is_symlink() {
                remove(&root)?;
            }
            fs::create_dir_all(&root).map_err(at_path(&root))?;
        }
        Ok(Self {
            root,
            overlaid: Mutex::default(),
            kept: Mutex::new(kept.iter().map(PathBuf::from).collect()),
        })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Removes all but the kept folders. The next sync writes every file anew, so every build step runs again.
    pub fn empty(&self) -> io::Result<()> {
        for child in fs::read_dir(&self.root).map_err(at_path(&self.root))? {
            let child = child?;
            if !self.is_kept(child.file_name().as_ref()) {
                remove(&child.path())?;
            }
        }
        Ok(())
    }

    /// Takes whatever has appeared beside the project's files for a build's products, which outlive a sync.
    pub fn keep_products(&self, tree: &Tree) {
        let products = self.strays(tree);
        self.kept.lock().extend(products);
    }

    /// For a build that writes over files of the project, such as an old `dist`: those outlive a sync too.
    pub fn keep_changes(&self, tree: &Tree) {
        let overlaid: HashSet<PathBuf> = self.overlaid().into_iter().collect();
        let changed = tree.files().filter(|path| !overlaid.contains(*path) && self.differs(tree, path));
        let changed: Vec<PathBuf> = changed.map(Path::to_owned).collect();
        self.kept.lock().extend(changed);
    }

    pub fn overlaid(&self) -> Vec<PathBuf> {
        self.overlaid.lock().clone()
    }

    fn differs(&self, tree: &Tree, relative: &Path) -> bool {
        !is_current(&tree.root().join(relative), &self.root.join(relative)).unwrap_or(false)
    }

    fn strays(&self, tree: &Tree) -> Vec<PathBuf> {
        let folders =
            tree.entries.iter().filter(|(_, entry)| **entry == Entry::Folder).map(|(path, _)| path.as_path());
        let children = folders.chain([Path::new("")]).flat_map(|folder| {
            let listing = fs::read_dir(self.root.join(folder)).into_iter().flatten().flatten();
            listing.map(move |child| folder.join(child.file_name()))
        });
        children.filter(|path| !tree.entries.contains_key(path)).collect()
    }

    fn is_kept(&self, relative: &Path) -> bool {
        is_tool_cache(relative) || self.kept.lock().contains(relative)
    }

    /// Whether anything but the kept folders and a lock file lies beside the project's files.
    pub fn has_strays(&self, tree: &Tree) -> bool {
        let is_lock = |path: &Path| path.extension().is_some_and(|end| end == "lock");
        self.strays(tree).iter().any(|stray| !self.is_kept(stray) && !is_lock(stray))
    }

    /// Whether tests have added, changed or removed anything since the last [`Mirror::sync`].
    pub fn is_littered(&self, tree: &Tree, overlay: &Overlay) -> bool {
        let is_altered = |relative: &&Path| {
            !overlay.contains_key(*relative) && !self.is_kept(relative) && self.differs(tree, relative)
        };
        self.strays(tree).iter().any(|stray| !self.is_kept(stray) && !overlay.contains_key(stray))
            || tree.files().any(|path| is_altered(&path))
    }

    /// Makes the mirror equal to `tree` with `overlay` on top, whatever tests or an earlier run left in it.
    pub fn sync(&self, tree: &Tree, overlay: &Overlay) -> io::Result<()> {
        self.remove_strays(Path::new(""), tree, overlay)?;
        for (relative, entry) in tree.entries.iter().filter(|(path, _)| !overlay.contains_key(*path)) {
            let path = self.root.join(relative);
            match entry {
                Entry::Folder => fs::create_dir_all(&path).map_err(at_path(&path))?,
                Entry::Link(_) if path.is_symlink() => {}
                Entry::Link(target) => symlink(target, &path).map_err(at_path(&path))?,
                Entry::File if self.is_kept(relative) => {}
                Entry::File => update(&tree.root().join(relative), &path).map_err(at_path(&path))?,
            }
        }
        *self.overlaid.lock() = overlay.keys().cloned().collect();
        for (relative, text) in overlay {
            let path = self.root.join(relative);
            if !fs::read(&path).is_ok_and(|old| old == text.as_bytes()) {
                let folder = path.parent().unwrap_or(&path).canonicalize().map_err(at_path(&path))?;
                if !folder.starts_with(self.root.canonicalize()?) {
                    return Err(at_path(&path)(io::Error::other("a link leads out of the mirror")));
                }
                remove(&path)?;
                fs::write(&path, text.as_bytes()).map_err(at_path(&path))?;
                // A script that could no longer be started would seem to be killed.
                if let Ok(facts) = fs::metadata(tree.root().join(relative)) {
                    fs::set_permissions(&path, facts.permissions()).map_err(at_path(&path))?;
                }
            }
        }
        Ok(())
    }

    /// Removes whatever is not of the kind listed, so that no later write can pass through a link.
    fn remove_strays(&self, relative: &Path, tree: &Tree, overlay: &Overlay) -> io::Result<()> {
        let folder = self.root.join(relative);
        for child in fs::read_dir(&folder).map_err(at_path(&folder))? {
            let child = child?;
            let (relative, kind) = (relative.join(child.file_name()), child.file_type()?);
            let listed = if overlay.contains_key(&relative) {
                Some(&Entry::File)
            } else {
                tree.entries.get(&relative)
            };
            match listed {
                Some(Entry::Folder) if kind.is_dir() => self.remove_strays(&relative, tree, overlay)?,
                Some(Entry::File) if kind.is_file() => {}
                Some(Entry::Link(target)) if fs::read_link(child.path()).is_ok_and(|old| old == *target) => {}
                None if self.is_kept(&relative) => {}
                _ => remove(&child.path())?,
            }
        }
        Ok(())
    }
}

fn is_current(source: &Path, copy: &Path) -> io::Result<bool> {
    let (facts, old) = (fs::metadata(source)?, fs::metadata(copy)?);
    Ok(old.len() == facts.len()
        && old.permissions() == facts.permissions()
        && if facts.len() > LARGE_FILE {
            old.modified()? == facts.modified()?
        } else {
            fs::read(copy)? == fs::read(source)?
        })
}

/// A small file that differs gets the present time, which is how build tools see the change.
fn update(source: &Path, copy: &Path) -> io::Result<()> {
    if is_current(source, copy).unwrap_or(false) {
        return Ok(());
    }
    remove(copy)?;
    let facts = match fs::metadata(source) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        facts => facts?,
    };
    fs::copy(source, copy)?;
    // On macOS a copy has the time of its source.
    File::open(copy)?.set_modified(if facts.len() > LARGE_FILE {
        facts.modified()?
    } else {
        SystemTime::now()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn project_and_mirror() -> (tempfile::TempDir, PathBuf, Mirror) {
        let base = tempfile::tempdir().unwrap();
        let project = base.path().canonicalize().unwrap().join("project");
        fs::create_dir_all(project.join("src")).unwrap();
        fs::write(project.join("src/a.rs"), "a").unwrap();
        fs::write(base.path().join("beside"), "beside").unwrap();
        let mirror = Mirror::open(&project.join(".falsum/m"), &project, 1, &["target"]).unwrap();
        (base, project, mirror)
    }

    #[test]
    fn sync_undoes_what_tests_did_and_keeps_build_products() {
        let (_base, project, mirror) = project_and_mirror();
        let tree = Tree::scan(&project, &[]).unwrap();
        mirror.sync(&tree, &Overlay::new()).unwrap();
        for (name, text) in [("src/a.rs", "b"), ("stray", ""), ("target", "")] {
            fs::write(mirror.root().join(name), text).unwrap();
        }
        mirror.sync(&tree, &Overlay::new()).unwrap();
        assert_eq!(fs::read_to_string(mirror.root().join("src/a.rs")).unwrap(), "a");
        assert!(!mirror.root().join("stray").exists() && mirror.root().join("target").exists());
        assert_eq!(fs::read_to_string(mirror.root().join("../beside")).unwrap(), "beside");
    }

    #[test]
    fn a_changed_script_may_still_be_started() {
        let (_base, project, mirror) = project_and_mirror();
        crate::write_script(&project.join("tool"), "#!/bin/sh\nexit 1").unwrap();
        let overlay = Overlay::from([("tool".into(), "#!/bin/sh\nexit 0".into())]);
        mirror.sync(&Tree::scan(&project, &[]).unwrap(), &overlay).unwrap();
        let rights = |folder: &Path| fs::metadata(folder.join("tool")).unwrap().permissions();
        assert_eq!(rights(mirror.root()), rights(&project));
    }

    #[test]
    fn nothing_is_written_through_a_link() {
        let (base, project, mirror) = project_and_mirror();
        symlink(base.path().join("beside"), project.join("linked.rs")).unwrap();
        symlink(project.join("src"), mirror.root().join("src")).unwrap();
        let overlay = Overlay::from([("linked.rs".into(), "new".into()), ("src/a.rs".into(), "new".into())]);
        mirror.sync(&Tree::scan(&project, &[]).unwrap(), &overlay).unwrap();
        assert_eq!(fs::read_to_string(mirror.root().join("linked.rs")).unwrap(), "new");
        assert_eq!(fs::read_to_string(base.path().join("beside")).unwrap(), "beside");
        assert_eq!(fs::read_to_string(project.join("src/a.rs")).unwrap(), "a");
    }

    #[test]
    fn the_digest_follows_content_and_a_looping_link_ends() {
        let (base, project, _mirror) = project_and_mirror();
        symlink(base.path(), project.join("up")).unwrap();
        let digest = || Tree::scan(&project, &[]).unwrap().digests(|_| true).unwrap().joined(|_| true);
        let before = digest();
        fs::write(project.join("src/a.rs"), "b").unwrap();
        assert_ne!(digest(), before);
        fs::write(project.join("src/a.rs"), "a").unwrap();
        assert_eq!(digest(), before);
    }
}
