//! The list of a project's files, as a mirror must hold them, and their digest.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use crate::at_path;
use crate::installed::{PACKAGES, is_environment, is_left_out, is_tool_cache, is_unlisted};

/// Past this size a file is compared by length and time, so that large data costs little.
pub(crate) const LARGE_FILE: u64 = 4 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Entry {
    Folder,
    File,
    Link(PathBuf),
    /// Stays at this real path, and is neither read nor copied: version control, a cache, a socket.
    Unlisted(PathBuf),
}

#[derive(Clone, Debug)]
pub struct Tree {
    pub(crate) root: PathBuf,
    pub(crate) entries: BTreeMap<PathBuf, Entry>,
    /// The files and folders that a copy of the tree has left in place, each with its real path.
    pub(crate) uncopied: BTreeMap<PathBuf, PathBuf>,
    /// What the caller has left out, as it was found.
    pub(crate) left_out: Vec<PathBuf>,
}

struct Scan<'a> {
    tree: Tree,
    leave_out: HashSet<&'a PathBuf>,
    /// Files that this process's own output is redirected to.
    own_output: Vec<(u64, u64)>,
    /// The real paths of the folders being read, to stop at a link that loops.
    open: Vec<PathBuf>,
}

impl Tree {
    /// Lists everything under `root`, git-ignored files too, except version control, caches and `leave_out`.
    ///
    /// What a link to the outside leads to is listed as the project's own, so nothing is written through it.
    pub fn scan(root: &Path, leave_out: &[PathBuf]) -> io::Result<Self> {
        let root = root.canonicalize().map_err(at_path(root))?;
        let streams = ["/dev/stdout", "/dev/stderr"].iter().filter_map(|stream| fs::metadata(stream).ok());
        let mut scan = Scan {
            open: vec![root.clone()],
            tree: Self { root, entries: BTreeMap::new(), uncopied: BTreeMap::new(), left_out: Vec::new() },
            leave_out: leave_out.iter().collect(),
            own_output: streams.map(|stream| (stream.dev(), stream.ino())).collect(),
        };
        scan.folder(Path::new(""))?;
        Ok(scan.tree)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Where a listed file can be read.
    pub fn place(&self, relative: &Path) -> PathBuf {
        let uncopied = self.uncopied_above(relative);
        uncopied.unwrap_or_else(|| self.root.join(relative))
    }

    /// The real path of an entry that a copy has left in place, by itself or with a folder around it.
    pub(crate) fn uncopied_above(&self, relative: &Path) -> Option<PathBuf> {
        let (top, real) = relative.ancestors().find_map(|above| self.uncopied.get_key_value(above))?;
        Some(real.iter().chain(relative.strip_prefix(top).ok()?).collect())
    }

    /// The part of the tree in one of its folders.
    pub fn below(&self, folder: &Path) -> Self {
        fn inside<T: Clone>(all: &BTreeMap<PathBuf, T>, folder: &Path) -> BTreeMap<PathBuf, T> {
            let below = all.iter().filter_map(|(path, value)| Some((path.strip_prefix(folder).ok()?, value)));
            below
                .filter(|(path, _)| !path.as_os_str().is_empty())
                .map(|(path, value)| (path.to_owned(), value.clone()))
                .collect()
        }
        Self {
            root: self.root.join(folder).components().collect(),
            entries: inside(&self.entries, folder),
            uncopied: inside(&self.uncopied, folder),
            left_out: Vec::new(),
        }
    }

    pub fn without(&self, folder: &Path) -> Self {
        let mut rest = self.clone();
        rest.entries.retain(|path, _| !path.starts_with(folder));
        rest
    }

    /// What a copy holds, in order of path. What was left in place is a link.
    pub(crate) fn layout(&self) -> impl Iterator<Item = (&Path, Entry)> {
        let is_inner = |path: &Path| path.parent().is_some_and(|above| self.uncopied_above(above).is_some());
        let outer = self.entries.keys().filter(move |path| self.uncopied.is_empty() || !is_inner(path));
        outer.filter_map(|path| Some((path.as_path(), self.laid_out(path)?)))
    }

    pub(crate) fn laid_out(&self, relative: &Path) -> Option<Entry> {
        let entry = self.entries.get(relative)?;
        Some(self.uncopied.get(relative).map_or_else(|| entry.clone(), |real| Entry::Link(real.clone())))
    }

    /// Paths of the regular files, relative to the root and in order.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.entries.iter().filter(|(_, entry)| **entry == Entry::File).map(|(path, _)| path.as_path())
    }

    /// A file's text, unless it is none or is large, as no code that people write is.
    pub fn text(&self, relative: &Path) -> Option<String> {
        let path = self.place(relative);
        fs::metadata(&path).ok().filter(|facts| facts.len() <= LARGE_FILE)?;
        fs::read_to_string(path).ok()
    }

    /// A digest of each entry that `counts`, which changes when it is edited.
    pub fn digests(&self, counts: impl Fn(&Path) -> bool) -> io::Result<Digests> {
        let mut digests = BTreeMap::new();
        let listed = self.entries.iter().filter(|(_, entry)| !matches!(entry, Entry::Unlisted(_)));
        for (relative, entry) in listed.filter(|(path, _)| counts(&self.place(path))) {
            let mut hasher = blake3::Hasher::new();
            hasher.update(format!("{entry:?}\n").as_bytes());
            if *entry == Entry::File {
                let path = self.place(relative);
                let facts = match fs::metadata(&path) {
                    Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                    facts => facts.map_err(at_path(&path))?,
                };
                hasher.update(format!("{} {}\n", facts.len(), facts.mode() & 0o100).as_bytes());
                let is_read = facts.len() <= LARGE_FILE && self.uncopied_above(relative).is_none();
                match is_read.then(|| fs::read(&path).ok()).flatten() {
                    Some(bytes) => hasher.update(&bytes),
                    None => hasher.update(format!("{:?}", facts.modified()?).as_bytes()),
                };
            }
            digests.insert(relative.clone(), hasher.finalize());
        }
        Ok(Digests(digests))
    }

    /// Each file with its time and size, which is a quick way to notice an edit.
    pub fn stamps(&self) -> BTreeMap<PathBuf, (SystemTime, u64)> {
        let stamp = |path: &Path| {
            let facts = fs::metadata(self.place(path)).ok()?;
            Some((path.to_owned(), (facts.modified().ok()?, facts.len())))
        };
        self.files().filter_map(stamp).collect()
    }
}

/// By relative path.
#[derive(Debug, Default)]
pub struct Digests(BTreeMap<PathBuf, blake3::Hash>);

impl Digests {
    pub fn of(&self, path: &Path) -> Option<String> {
        self.0.get(path).map(blake3::Hash::to_string)
    }

    /// Changes whenever an entry that `counts` is added, removed, renamed or edited.
    pub fn joined(&self, counts: impl Fn(&Path) -> bool) -> String {
        let mut hasher = blake3::Hasher::new();
        for (path, digest) in self.0.iter().filter(|(path, _)| counts(path)) {
            hasher.update(path.as_os_str().as_encoded_bytes()).update(&[0]).update(digest.as_bytes());
        }
        hasher.finalize().to_string()
    }
}

/// Whether a link's own text is the shortest relative path to `real`, and so holds in a copy too.
fn leads_straight_to(link: &Path, real: &Path) -> bool {
    let folder = link.parent().unwrap_or(link);
    let common = folder.iter().zip(real).take_while(|(ours, theirs)| ours == theirs).count();
    let up = folder.iter().skip(common).map(|_| OsStr::new(".."));
    fs::read_link(link).is_ok_and(|text| text.iter().eq(up.chain(real.iter().skip(common))))
}

impl Scan<'_> {
    fn folder(&mut self, relative: &Path) -> io::Result<()> {
        let folder = self.tree.root.join(relative);
        let listing = match fs::read_dir(&folder) {
            // What the user cannot read, such as a container's data folder, the tests cannot need.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => return Ok(()),
            listing => listing.map_err(at_path(&folder))?,
        };
        for child in listing {
            let child = child.map_err(at_path(&folder))?;
            let (name, path) = (child.file_name(), child.path());
            if is_left_out(&name) {
                continue;
            } else if self.leave_out.contains(&path) {
                self.tree.left_out.push(relative.join(&name));
                continue;
            }
            // An editor's temporary file may be gone already.
            let Ok(facts) = child.metadata() else { continue };
            let relative = relative.join(&name);
            if is_unlisted(&name) {
                self.unlist(relative, &path);
            } else if name == PACKAGES && path.is_dir() {
                // Installed packages are needed by tests, never mutated, and too large to copy.
                self.packages(relative)?;
            } else if !facts.is_file() && is_environment(&path) {
                self.tree.entries.insert(relative, Entry::Link(path.canonicalize().unwrap_or(path)));
            } else if facts.is_symlink() {
                self.link(relative, &path)?;
            } else {
                self.add(relative, &path, &facts)?;
            }
        }
        Ok(())
    }

    /// A folder of links, so that tools keep their caches in the mirror and a workspace's links lead there.
    fn packages(&mut self, relative: PathBuf) -> io::Result<()> {
        let folder = self.tree.root.join(&relative);
        for child in fs::read_dir(&folder).map_err(at_path(&folder))?.flatten() {
            let (name, path) = (child.file_name(), child.path());
            let (Ok(real), name) = (path.canonicalize(), name.to_string_lossy()) else { continue };
            let is_own = real
                .strip_prefix(&self.tree.root)
                .is_ok_and(|inside| !inside.iter().any(|part| part == PACKAGES));
            let inner = relative.join(&*name);
            if (name.starts_with('@') || name == ".bin") && real.is_dir() {
                self.packages(inner)?;
            } else if is_own {
                self.link(inner, &path)?;
            } else if !is_tool_cache(&inner) {
                self.tree.entries.insert(inner, Entry::Link(real));
            }
        }
        self.tree.entries.insert(relative, Entry::Folder);
        Ok(())
    }

    fn add(&mut self, relative: PathBuf, path: &Path, facts: &Metadata) -> io::Result<()> {
        if facts.is_dir() && !path.join("CACHEDIR.TAG").exists() {
            self.tree.entries.insert(relative.clone(), Entry::Folder);
            self.folder(&relative)?;
        } else if !facts.is_file() {
            self.unlist(relative, path);
        } else if !self.own_output.contains(&(facts.dev(), facts.ino())) {
            self.tree.entries.insert(relative, Entry::File);
        }
        Ok(())
    }

    fn unlist(&mut self, relative: PathBuf, path: &Path) {
        self.tree.entries.extend(path.canonicalize().map(|real| (relative, Entry::Unlisted(real))));
    }

    fn link(&mut self, relative: PathBuf, path: &Path) -> io::Result<()> {
        let target = match path.canonicalize() {
            Err(_) => fs::read_link(path).map_err(at_path(path))?,
            Ok(real) => match real.strip_prefix(&self.tree.root) {
                Ok(_) if leads_straight_to(path, &real) => fs::read_link(path).map_err(at_path(path))?,
                Ok(inside) => {
                    let up = relative.components().skip(1).map(|_| Component::ParentDir);
                    up.chain([Component::CurDir]).chain(inside.components()).collect()
                }
                Err(_) => {
                    let facts = fs::metadata(&real).map_err(at_path(path))?;
                    let loops = self.open.iter().any(|open| open.starts_with(&real));
                    if !loops && (facts.is_dir() || facts.is_file()) {
                        self.open.push(real);
                        self.add(relative, path, &facts)?;
                        self.open.pop();
                        return Ok(());
                    }
                    real
                }
            },
        };
        self.tree.entries.insert(relative, Entry::Link(target));
        Ok(())
    }
}
