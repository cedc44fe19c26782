//! What verdicts rest on besides the snapshot: the files that builds and tests were seen to read, and the environment.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use falsum_core::Result;
use falsum_core::ecosystem::Registry;
use falsum_sandbox::{ONLY_FOUND, Tree, is_hidden, is_left_out, last_change};
use regex::Regex;

use crate::store::{Input, Store};

/// The name of the fact that changes whenever an input has.
const GENERATION: &str = "inputs";
/// The shell changes these by itself.
const SHELL_VARIABLES: &[&str] = &["_", "OLDPWD", "PWD", "SHLVL"];
/// The starts of the names that differ from one terminal to the next.
const TERMINAL_VARIABLES: &[&str] = &[
    "DBUS_SESSION_",
    "GNOME_TERMINAL_",
    "GPG_TTY",
    "ITERM_",
    "KITTY_",
    "SSH_",
    "STY",
    "TERM_SESSION_",
    "TMUX",
    "VSCODE_",
    "WINDOWID",
    "WT_SESSION",
    "XDG_SESSION_",
];
/// Those that the system's libraries obey.
const SYSTEM_VARIABLES: &[&str] = &["LANG", "LC_", "LD_", "TZ"];
/// An input in this folder is the program of that name which is found first.
const ON_PATH: &str = "$PATH";
/// A linked program has the digest of all its parts near its start.
const PROGRAM_MARK: &[u8] = b"\x7fELF";
const PROGRAM_START: u64 = 1 << 20;

/// Changes whenever the file does.
fn stamp(facts: &Metadata) -> String {
    format!("{} {} {:?}", facts.ino(), facts.len(), last_change(facts))
}

fn content_digest(path: &Path, facts: &Metadata, is_installed: bool) -> io::Result<String> {
    let mut hasher = blake3::Hasher::new();
    if facts.is_dir() {
        let names = fs::read_dir(path)?.flatten().map(|child| child.file_name());
        let names: BTreeSet<OsString> = names.filter(|name| !is_left_out(name)).collect();
        hasher.update(format!("{names:?}").as_bytes());
    } else if facts.is_file() {
        let (mut file, mut start) = (File::open(path)?, Vec::new());
        file.by_ref().take(PROGRAM_START).read_to_end(&mut start)?;
        hasher.update(&facts.len().to_le_bytes()).update(&start);
        if !(is_installed && start.starts_with(PROGRAM_MARK)) {
            hasher.update_reader(file)?;
        }
    }
    Ok(hasher.finalize().to_hex()[..32].to_owned())
}

fn search_path() -> Vec<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())
        .filter(|folder| folder.is_absolute())
        .collect()
}

/// An input as it is now. Its content is read only if its stamp differs from that of `known`.
fn examine(repository: &Path, path: PathBuf, known: Option<&Input>) -> Input {
    if let Some(found) = path.parent().filter(|_| path.ends_with(ONLY_FOUND)) {
        let length =
            fs::metadata(repository.join(found)).ok().map(|facts| facts.is_file().then_some(facts.len()));
        return Input { path, digest: format!("{length:?}"), ..Input::default() };
    }
    let real = match path.strip_prefix(ON_PATH) {
        Ok(name) => search_path()
            .iter()
            .map(|folder| folder.join(name))
            .find(|path| path.is_file())
            .unwrap_or_default(),
        Err(_) => repository.join(&path),
    };
    let Ok(facts) = fs::metadata(&real) else { return Input { path, ..Input::default() } };
    let stamp = stamp(&facts);
    let digest = match known.filter(|known| known.stamp == stamp) {
        Some(known) => known.digest.clone(),
        None => content_digest(&real, &facts, !real.starts_with(repository))
            .unwrap_or_else(|error| error.kind().to_string()),
    };
    Input { path, stamp, digest }
}

/// Stores inputs that were just seen. A path in the repository starts from there, so that a checkout can move.
pub fn add(store: &Store, repository: &Path, paths: Vec<PathBuf>) -> Result<()> {
    if paths.is_empty() {
        return Ok(());
    }
    // Another program of the same name may come to be started in its place.
    let folders = search_path();
    let programs = paths.iter().filter(|path| folders.iter().any(|folder| Some(&**folder) == path.parent()));
    let all = programs
        .map(|path| Path::new(ON_PATH).join(path.file_name().unwrap_or_default()))
        .chain(paths.iter().cloned());
    let relative =
        all.map(|path| path.strip_prefix(repository).map_or_else(|_| path.clone(), Path::to_owned));
    let new = store.unknown_inputs(relative.collect())?;
    store.set_inputs(&new.into_iter().map(|path| examine(repository, path, None)).collect::<Vec<_>>(), None)
}

/// Compares each stored input with what is there now. Gives a text that has changed whenever one of them has.
pub fn generation(store: &Store, repository: &Path) -> Result<String> {
    let (mut generation, mut renewed) = (store.fact(GENERATION)?.unwrap_or_default(), Vec::new());
    for known in store.inputs()? {
        let now = examine(repository, known.path.clone(), Some(&known));
        if now.digest != known.digest {
            tracing::debug!(path = %known.path.display(), "an input of earlier runs has changed");
            generation =
                blake3::hash(format!("{generation} {}", now.digest).as_bytes()).to_hex()[..16].to_owned();
        }
        renewed.extend((now != known).then_some(now));
    }
    store.set_inputs(&renewed, Some((GENERATION, &generation))).map(|()| generation)
}

fn digest_of_variables(counts: impl Fn(&str) -> bool) -> String {
    let counts = |name: &str| !SHELL_VARIABLES.contains(&name) && counts(name);
    let all: BTreeSet<_> = std::env::vars_os().filter(|(name, _)| counts(&name.to_string_lossy())).collect();
    blake3::hash(format!("{all:?}").as_bytes()).to_hex()[..16].to_owned()
}

/// No read of a variable can be seen, so after any change the baseline runs again, and must show the same.
pub fn environment() -> String {
    digest_of_variables(|name| !TERMINAL_VARIABLES.iter().any(|start| name.starts_with(start)))
}

/// A test can check more under a variable and still run the same code, which no baseline shows. So the variables that
/// the project names, or that its tools are known to obey, count as if they were among its files.
pub fn named_variables(tree: &Tree, registry: &Registry) -> String {
    let names: Vec<String> =
        std::env::vars_os().map(|(name, _)| regex::escape(&name.to_string_lossy())).collect();
    let Ok(any_name) = Regex::new(&format!(r"(?-u:\b)(?:{})(?-u:\b)", names.join("|"))) else {
        return environment();
    };
    // The workflows of CI name variables that differ in every run.
    let is_in_hidden = |path: &&Path| path.parent().is_some_and(is_hidden);
    let is_prose = |path: &&Path| path.extension().is_some_and(|end| end == "md" || end == "rst");
    let mut named = BTreeSet::new();
    for text in
        tree.files().filter(|path| !is_in_hidden(path) && !is_prose(path)).filter_map(|path| tree.text(path))
    {
        named.extend(any_name.find_iter(&text).map(|found| found.as_str().to_owned()));
    }
    let starts: Vec<_> = registry.conventional(|own| own.obeyed_variables).chain(SYSTEM_VARIABLES).collect();
    digest_of_variables(|name| named.contains(name) || starts.iter().any(|start| name.starts_with(**start)))
}
