//! Bringing a mirror into line with a tree by rewriting only what differs, and telling what builds have added to it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::surroundings::copy_git;
use super::times::Times;
use super::{Mirror, Overlay};
use crate::files::{at_path, children, copy_folder, expand_link, last_change, link, make_folder, remove};
use crate::installed::{GIT, PACKAGES, is_hidden, is_tool_cache};
use crate::tree::{Entry, Tree};

#[derive(Default)]
pub(super) struct Contents {
    /// What builds have made, which outlives a sync.
    pub kept: HashSet<PathBuf>,
    pub times: Option<Times>,
    /// The paths in the last overlay.
    overlaid: BTreeSet<PathBuf>,
    /// The files for which the snapshot's time is too old, since a build may have seen another text after it.
    renewed: HashSet<PathBuf>,
    /// The time that each file's own text has here. If no build has seen it replaced, it comes back with that time,
    /// so that a build that goes by times does all that it must and no more.
    own_times: HashMap<PathBuf, SystemTime>,
    /// The last build had a mutant in it, and may have run that. What it has destroyed is no product.
    was_mutated: bool,
}

impl Contents {
    /// Call it after a command whose writes stay.
    pub fn note_build(&mut self, is_mutated: bool) {
        self.was_mutated = is_mutated;
        for path in &self.overlaid {
            self.own_times.remove(path);
            self.renewed.insert(path.clone());
        }
    }

    fn is_kept(&self, relative: &Path) -> bool {
        is_tool_cache(relative) || self.kept.contains(relative)
    }
}

impl Mirror {
    /// Removes all but the caches. The next sync writes every file anew, so every build step runs again.
    pub fn empty(&self, tree: &Tree) -> io::Result<()> {
        let caches: Vec<PathBuf> = self.place.caches.lock().iter().map(|(at, _)| at.clone()).collect();
        let mut contents = self.contents.lock();
        contents.kept.retain(|relative| caches.contains(&self.root.join(relative)));
        contents.renewed.extend(tree.files().map(Path::to_owned));
        contents.own_times.clear();
        for child in children(&self.own_root).filter(|child| !contents.is_kept(child.file_name().as_ref())) {
            remove(&child.path())?;
        }
        self.note_change();
        Ok(())
    }

    /// Takes whatever has appeared beside the project's files for a build's products, which outlive a sync.
    pub fn keep_products(&self, tree: &Tree) {
        let (mut products, mut contents) = (self.untracked_files(tree), self.contents.lock());
        products.retain(|path| !(contents.was_mutated && tree.entries.contains_key(path)));
        contents.kept.extend(products);
    }

    /// Makes a path outlive every sync.
    pub fn keep(&self, relative: impl Into<PathBuf>) {
        self.contents.lock().kept.insert(relative.into());
    }

    /// For a build that writes over files of the project, such as an old `dist`: those outlive a sync too.
    pub fn keep_changes(&self, tree: &Tree) {
        let (mut changed, mut contents) = (self.changed(tree), self.contents.lock());
        changed.retain(|path| !contents.was_mutated || self.own_root.join(path).is_file());
        contents.kept.extend(changed);
    }

    pub fn overlaid(&self) -> Vec<PathBuf> {
        self.contents.lock().overlaid.iter().cloned().collect()
    }

    /// Whether anything has been added, changed or removed since the last [`Mirror::sync`].
    pub fn is_polluted(&self, tree: &Tree) -> bool {
        let (untracked, changed, contents) =
            (self.untracked_files(tree), self.changed(tree), self.contents.lock());
        untracked
            .iter()
            .chain(&changed)
            .any(|path| !contents.is_kept(path) && !contents.overlaid.contains(path))
    }

    /// Whether a build has added or changed files since then. What is hidden, as the notes of most tools are, counts only
    /// if it holds `mark`, a text from the sources.
    pub fn has_output_since(&self, tree: &Tree, time: SystemTime, mark: &str) -> bool {
        // The clock of files may be a tick behind.
        let time = time - Duration::from_millis(10);
        let (overlaid, written) =
            (self.overlaid(), [self.untracked_files(tree), self.changed(tree)].concat());
        let own = written
            .iter()
            .filter(|path| !path.iter().any(|part| part == PACKAGES) && !overlaid.contains(path));
        let mut waiting: Vec<(PathBuf, bool)> =
            own.map(|path| (self.own_root.join(path), is_hidden(path))).collect();
        while let Some((path, needs_mark)) = waiting.pop() {
            let has_mark =
                || fs::read(&path).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(mark));
            match path.symlink_metadata() {
                Err(_) if needs_mark => {}
                Ok(facts)
                    if last_change(&facts) < time || (needs_mark && !(facts.is_file() && has_mark())) =>
                {
                    let inside = facts.is_dir().then(|| children(&path)).into_iter().flatten();
                    waiting.extend(inside.map(|child| (child.path(), needs_mark)));
                }
                _ => return true,
            }
        }
        false
    }

    fn changed(&self, tree: &Tree) -> Vec<PathBuf> {
        let overlaid: HashSet<PathBuf> = self.overlaid().into_iter().collect();
        let differs = |relative: &Path| {
            let own = self.own_root.join(relative);
            match self.is_view()
                && own.symlink_metadata().is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
            {
                true => false,
                false => !is_same(&tree.place(relative), &own),
            }
        };
        let files = tree.layout().filter(|(path, entry)| *entry == Entry::File && !overlaid.contains(*path));
        files.filter(|(path, _)| differs(path)).map(|(path, _)| path.to_owned()).collect()
    }

    /// What is in the mirror and not in the tree, and the links that a write has turned into folders or files.
    fn untracked_files(&self, tree: &Tree) -> Vec<PathBuf> {
        let (mut untracked, mut folders) = (Vec::new(), vec![PathBuf::new()]);
        while let Some(folder) = folders.pop() {
            for child in children(&self.own_root.join(&folder)) {
                let (relative, kind) = (folder.join(child.file_name()), child.file_type().ok());
                match tree.laid_out(&relative) {
                    Some(Entry::Folder) if kind.is_some_and(|kind| kind.is_dir()) => folders.push(relative),
                    Some(Entry::File) => {}
                    Some(Entry::Unlisted(_)) if relative.ends_with(GIT) => {}
                    Some(Entry::Link(_) | Entry::Unlisted(_))
                        if kind.is_some_and(|kind| kind.is_symlink()) => {}
                    _ => untracked.push(relative),
                }
            }
        }
        untracked
    }

    /// Makes the mirror equal to `tree` with `overlay` on top, but for what is kept.
    pub fn sync(&self, tree: &Tree, overlay: &Overlay) -> io::Result<()> {
        let contents = &mut *self.contents.lock();
        let mut has_changed = self.remove_strays(Path::new(""), tree, overlay, contents)?;
        for (relative, entry) in tree.layout().filter(|(path, _)| !overlay.contains_key(*path)) {
            let path = self.own_root.join(relative);
            let is_missing = || path.symlink_metadata().is_err();
            match entry {
                _ if contents.kept.contains(relative) => {}
                Entry::File if self.holds_copy_of(relative, contents) => {
                    has_changed |= self.update(tree, relative, contents).map_err(at_path(&path))?;
                }
                _ if self.is_view() || !is_missing() => {}
                Entry::Unlisted(real) if relative.ends_with(GIT) => copy_git(&real, &path)?,
                Entry::Link(target) | Entry::Unlisted(target) => link(&target, &path)?,
                _ => make_folder(&path)?,
            }
        }
        contents.overlaid = overlay.keys().cloned().collect();
        for (relative, text) in overlay {
            let path = self.own_root.join(relative);
            if !fs::read(&path).is_ok_and(|old| old == text.as_bytes()) {
                self.clear_way_to(&path)?;
                fs::write(&path, text.as_bytes()).map_err(at_path(&path))?;
                // A script that could no longer be started would seem to be killed.
                if let Ok(facts) = fs::metadata(tree.place(relative)) {
                    fs::set_permissions(&path, facts.permissions()).map_err(at_path(&path))?;
                }
                match &mut contents.times {
                    Some(times) => times.apply(relative, &path)?,
                    None => File::open(&path)?.set_modified(SystemTime::now())?,
                }
                has_changed = true;
            }
        }
        has_changed.then(|| self.note_change());
        Ok(())
    }

    /// Puts a copy of a `real` folder at a path, unless the mirror has a folder of its own there.
    pub fn add_folder(&self, relative: &Path, real: &Path) -> io::Result<()> {
        let (whole, mut path) = (self.own_root.join(relative), self.own_root.clone());
        for part in relative {
            path.push(part);
            if path.is_symlink() && !path.canonicalize().is_ok_and(|to| to.starts_with(&self.place.folder)) {
                if path != whole && path.is_dir() { expand_link(&path) } else { remove(&path) }?;
            }
        }
        if whole.exists() {
            Ok(())
        } else {
            self.clear_way_to(&whole).and_then(|()| copy_folder(real, &whole))
        }
    }

    /// A view shows the snapshot's own file, unless that would have the wrong time.
    fn holds_copy_of(&self, relative: &Path, contents: &Contents) -> bool {
        !self.is_view() || contents.times.is_some() || contents.renewed.contains(relative)
    }

    /// Falsum is not confined, so it must follow no link that a build has put in the way.
    fn clear_way_to(&self, path: &Path) -> io::Result<()> {
        let folder = path.parent().unwrap_or(path);
        let nearest = folder.ancestors().find_map(|above| above.canonicalize().ok());
        if !nearest.is_some_and(|real| real.starts_with(&self.place.folder)) {
            return Err(at_path(path)(io::Error::other("a link leads out of the mirror")));
        }
        make_folder(folder).and_then(|()| remove(path))
    }

    /// Gives whether the file had to be written.
    fn update(&self, tree: &Tree, relative: &Path, contents: &mut Contents) -> io::Result<bool> {
        let (source, path) = (tree.place(relative), self.own_root.join(relative));
        let (time, own_time) = (
            fs::metadata(&path).and_then(|facts| facts.modified()).ok(),
            contents.own_times.get(relative).copied(),
        );
        if time.is_some() && (time == own_time || is_same(&source, &path)) {
            return Ok(false);
        }
        self.clear_way_to(&path)?;
        fs::copy(&source, &path)?;
        let was_overlaid = contents.overlaid.contains(relative);
        match (&mut contents.times, own_time) {
            (Some(times), _) => times.apply(relative, &path)?,
            (None, Some(time)) if was_overlaid => File::open(&path)?.set_modified(time)?,
            (None, None) if !contents.renewed.contains(relative) => {
                File::open(&path)?.set_modified(fs::metadata(source)?.modified()?)?;
            }
            (None, _) => File::open(&path)?.set_modified(SystemTime::now())?,
        }
        contents.own_times.insert(relative.to_owned(), fs::metadata(&path)?.modified()?);
        Ok(true)
    }

    /// Removes whatever is not of the kind listed, so that no later write can pass through a link. Gives whether
    /// there was anything.
    fn remove_strays(
        &self,
        relative: &Path,
        tree: &Tree,
        overlay: &Overlay,
        contents: &Contents,
    ) -> io::Result<bool> {
        let (folder, mut has_changed) = (self.own_root.join(relative), false);
        for child in fs::read_dir(&folder).map_err(at_path(&folder))? {
            let child = child?;
            let (relative, kind) = (relative.join(child.file_name()), child.file_type()?);
            let is_right = match tree.laid_out(&relative) {
                _ if overlay.contains_key(&relative) => kind.is_file(),
                Some(Entry::Folder) if kind.is_dir() => {
                    has_changed |= self.remove_strays(&relative, tree, overlay, contents)?;
                    // In a view, a folder that a build has removed and made again hides the snapshot's.
                    !self.is_view() || children(&child.path()).next().is_some()
                }
                _ if contents.is_kept(&relative) => true,
                Some(Entry::File) => kind.is_file() && self.holds_copy_of(&relative, contents),
                Some(Entry::Unlisted(_)) if relative.ends_with(GIT) => !self.is_view() && kind.is_dir(),
                Some(Entry::Link(target) | Entry::Unlisted(target)) => {
                    fs::read_link(child.path()).is_ok_and(|old| old == target)
                }
                _ => false,
            };
            if !is_right {
                remove(&child.path())?;
                has_changed = true;
            }
        }
        Ok(has_changed)
    }
}

fn is_same(source: &Path, copy: &Path) -> bool {
    let compare = || {
        let (facts, old) = (fs::metadata(source)?, fs::metadata(copy)?);
        let is_alike = old.is_file() && old.len() == facts.len() && old.permissions() == facts.permissions();
        Ok::<_, io::Error>(is_alike && fs::read(copy)? == fs::read(source)?)
    };
    compare().unwrap_or(false)
}
