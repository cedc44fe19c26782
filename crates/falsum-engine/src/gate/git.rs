//! Asking git about a repository, without ever writing to it.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use falsum_core::{Error, Result};
use falsum_sandbox::output_of;

pub const INDEX_VARIABLE: &str = "GIT_INDEX_FILE";
const SUBMODULE_MODE: &str = "160000";

#[derive(Clone)]
pub struct Git {
    /// The top of the working tree.
    pub top: PathBuf,
    /// In place of the one that git would use.
    pub index: Option<PathBuf>,
}

/// A path that differs between two versions, relative to the top.
pub struct Difference {
    pub path: PathBuf,
    /// The object that it was, if it was a file or a link.
    pub old: Option<String>,
    pub is_submodule: bool,
}

impl Git {
    pub fn open(folder: &Path) -> Result<Self> {
        let here = Self { top: folder.to_owned(), index: None };
        let top = here.path(&["rev-parse", "--show-toplevel"]).map_err(|error| {
            Error::CannotJudge(format!("{} is not in a working tree of git: {error}", folder.display()))
        })?;
        Ok(Self { top: top.canonicalize()?, index: None })
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut git = Command::new("git");
        git.args(["-c", "core.splitIndex=false", "-c", "diff.autoRefreshIndex=true", "--literal-pathspecs"]);
        git.args(args).current_dir(&self.top).envs(self.index.iter().map(|index| (INDEX_VARIABLE, index)));
        // A hook in a linked worktree gets GIT_DIR alone, which would make any folder the top.
        if std::env::var_os("GIT_WORK_TREE").is_none() {
            git.env_remove("GIT_DIR");
        }
        git
    }

    /// What git prints, with `input` for its standard input.
    pub fn feed(&self, args: &[&str], input: impl Into<Stdio>) -> Result<Vec<u8>> {
        let done = output_of(self.command(args).stdin(input)).map_err(|error| Error::ToolMissing {
            tool: "git".to_owned(),
            cause: error.to_string(),
            advice: "install it, or put it on PATH",
        })?;
        let problem = || format!("`git {}` fails: {}", args[0], String::from_utf8_lossy(&done.stderr).trim());
        if done.status.success() { Ok(done.stdout) } else { Err(Error::CannotJudge(problem())) }
    }

    pub fn ask(&self, args: &[&str]) -> Result<Vec<u8>> {
        self.feed(args, Stdio::null())
    }

    pub fn line(&self, args: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.ask(args)?).trim().to_owned())
    }

    pub fn path(&self, args: &[&str]) -> Result<PathBuf> {
        let line = self.ask(args)?;
        Ok(self.top.join(OsStr::from_bytes(line.strip_suffix(b"\n").unwrap_or(&line))))
    }

    /// For a command that ends each thing it prints with a zero byte.
    pub fn fields(&self, args: &[&str]) -> Result<Vec<OsString>> {
        let listing = self.ask(args)?;
        let fields = listing.split(|byte| *byte == 0).filter(|field| !field.is_empty());
        Ok(fields.map(|field| OsStr::from_bytes(field).to_owned()).collect())
    }

    pub fn commit(&self, name: &str) -> Option<String> {
        self.line(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")])
            .ok()
    }

    /// Where the history of HEAD parts from that of `name`.
    pub fn merge_base(&self, name: &str) -> Result<String> {
        let commit = self.commit(name);
        if let Some(base) = commit.as_ref().and_then(|commit| self.line(&["merge-base", "HEAD", commit]).ok())
        {
            return Ok(base);
        }
        let is_shallow = self.line(&["rev-parse", "--is-shallow-repository"])? == "true";
        let branch = name.trim_start_matches("refs/remotes/").trim_start_matches("origin/");
        let is_branch = !branch.contains(['~', '^', '@']) && !branch.chars().all(|c| c.is_ascii_hexdigit());
        let wanted =
            if is_branch { format!(" origin {branch}:refs/remotes/origin/{branch}") } else { String::new() };
        Err(Error::CannotJudge(match (is_shallow, commit) {
            (true, _) => format!(
                "this clone is shallow, and lacks the commit where HEAD parts from `{name}`. Fetch it with:\n    git fetch --unshallow{wanted}"
            ),
            (false, None) => format!(
                "git knows no commit `{name}`. Check the name, or fetch it with:\n    git fetch{wanted}"
            ),
            (false, Some(_)) => format!("HEAD and `{name}` have no commit in common; name another base"),
        }))
    }

    /// `sides` say what to compare, as for `git diff`.
    pub fn differences(&self, sides: &[&str]) -> Result<Vec<Difference>> {
        let flags = ["diff", "--raw", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules=dirty"];
        let fields = self.fields(&[&flags, sides, &["--"]].concat())?;
        let mut differences = Vec::new();
        for [facts, path] in fields.as_chunks().0 {
            let facts = facts.to_string_lossy();
            let [old_mode, new_mode, old, _, status] = facts[1..].split(' ').collect::<Vec<_>>()[..] else {
                continue;
            };
            if status == "U" {
                return Err(Error::CannotJudge(format!(
                    "{} has a conflict; resolve it first",
                    path.display()
                )));
            }
            let is_submodule = [old_mode, new_mode].contains(&SUBMODULE_MODE);
            let old = (status != "A" && !is_submodule).then(|| old.to_owned());
            differences.push(Difference { path: path.into(), old, is_submodule });
        }
        Ok(differences)
    }
}
