//! The folders that are in a project but are no part of it: installed packages, caches and what tools leave behind.
//!
//! A mirror must know how these are laid out, to link them and not to copy them, whichever tool has made them.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

pub(crate) const GIT: &str = ".git";
/// A folder with one entry for each package, and with the caches of tools.
pub(crate) const PACKAGES: &str = "node_modules";
/// Tests start without these.
const LEFT_OUT: &[&str] = &[
    ".falsum",
    "mutants.out",
    "mutants.out.old",
    ".stryker-tmp",
    "__pycache__",
    ".coverage",
    ".hypothesis",
    ".nyc_output",
    ".DS_Store",
];
/// Tests may need these, but they are neither read nor copied.
const UNLISTED: &[&str] = &[GIT, ".hg", ".jj", ".svn", ".nox", ".tox"];

/// Tools keep their locks, counters and logs in these, and write them in each of the user's own runs.
const TOOL_NOTES: &[&str] = &[
    GIT,
    ".bun",
    ".cache",
    ".cargo",
    ".config/go",
    ".foundry",
    ".gradle",
    ".local/share/pnpm",
    ".local/state/pnpm",
    ".m2",
    ".npm",
    ".pytest_cache",
    ".yarn",
];

/// Whether a file that is not simply read is a tool's own. The project itself may lie in such a folder.
pub(crate) fn is_tool_note(root: &Path, path: &Path) -> bool {
    path.ancestors()
        .take_while(|above| !root.starts_with(above))
        .any(|above| TOOL_NOTES.iter().any(|folder| above.ends_with(folder)))
}

/// Whether a folder holds installed packages.
pub fn is_installed(folder: &Path) -> bool {
    folder.ends_with(PACKAGES) || is_environment(folder)
}

/// Whether a folder is a virtual environment, which works only at its own path.
pub(crate) fn is_environment(folder: &Path) -> bool {
    folder.ends_with(".venv") || folder.join("pyvenv.cfg").exists()
}

/// Python opens only the compiled code of a module whose source has not changed.
pub(crate) fn source_of_bytecode(path: &Path) -> Option<PathBuf> {
    let folder = path.parent().filter(|folder| folder.ends_with("__pycache__"))?.parent()?;
    Some(folder.join(path.file_name()?.to_str()?.split('.').next()?).with_extension("py"))
}

/// Whether a name is that of something which tools leave behind.
pub fn is_left_out(name: &OsStr) -> bool {
    LEFT_OUT.iter().any(|left| name == *left)
}

/// Whether a path leads through a name that starts with a dot, as the notes and caches of most tools do.
pub fn is_hidden(relative: &Path) -> bool {
    relative.iter().any(|part| part.as_encoded_bytes().starts_with(b"."))
}

/// The one kind of file in a tool's cache that can change under its name, when a snapshot is installed again.
pub(crate) fn is_library_archive(path: &Path) -> bool {
    path.extension().is_some_and(|end| end == "jar")
}

pub(crate) fn is_unlisted(name: &OsStr) -> bool {
    UNLISTED.iter().any(|unlisted| name == *unlisted)
}

pub(crate) fn is_tool_cache(path: &Path) -> bool {
    is_among_packages(path, &[".cache", ".tmp", ".vite"])
}

/// These caches go by content, so they hold nothing of a mutant, and a warm runner relies on them.
#[cfg(target_os = "linux")]
pub(crate) fn is_runner_cache(path: &Path) -> bool {
    let own = Path::new(PACKAGES).join(".cache/falsum");
    path.ancestors().any(|above| is_among_packages(above, &[".vite"]) || above.ends_with(&own))
}

fn is_among_packages(path: &Path, starts: &[&str]) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    starts.iter().any(|start| name.starts_with(start.as_bytes()))
        && path.parent().is_some_and(|folder| folder.ends_with(PACKAGES))
}
