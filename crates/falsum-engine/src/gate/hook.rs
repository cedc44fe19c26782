//! Putting the gate into git's pre-commit hook and taking it out again, around whatever hook is there.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use falsum_core::{Error, Result, normalize, quote};
use falsum_sandbox::{at_path, write_script};

use super::git::Git;

const NAME: &str = "pre-commit";
/// The ending for a hook that cannot take the gate in, and is called from beside it.
const KEPT: &str = "before-falsum";
const SHELLS: &[&str] = &["bash", "dash", "ksh", "sh", "zsh"];
const SHEBANG: &str = "#!/bin/sh\n";
const CALLS_KEPT: &str = "[ ! -x \"$0.before-falsum\" ] || exec \"$0.before-falsum\" \"$@\"\n";
const END: &str = "# falsum: end\n";

pub struct Hook {
    pub file: PathBuf,
    /// The project's root, from the top of the working tree.
    folder: String,
    is_husky: bool,
    /// Only this clone has the file, so it may name this very program.
    is_private: bool,
    /// The real path of this repository's history, if other repositories may run the same file.
    only_for: Option<String>,
}

impl Hook {
    pub fn find(root: &Path) -> Result<Self> {
        let git = Git::open(root)?;
        let mut hooks = git.path(&["rev-parse", "--git-path", "hooks"])?;
        // Husky writes that folder anew on each install, and calls the hooks beside it.
        let is_husky = hooks.ends_with("_") && (hooks.join("h").exists() || hooks.ends_with(".husky/_"));
        if is_husky {
            hooks.pop();
        }
        let history = git.path(&["rev-parse", "--git-common-dir"])?.canonicalize()?;
        let real = hooks.canonicalize().unwrap_or_else(|_| normalize(&hooks));
        let is_private = real.starts_with(&history);
        let setting = git.line(&["config", "--type=path", "core.hooksPath"]).unwrap_or_default();
        let is_own = Path::new(&setting).is_relative() && (is_private || real.starts_with(&git.top));
        let only_for = (!is_own).then(|| history.to_string_lossy().into_owned());
        let folder = format!("./{}", root.strip_prefix(&git.top).unwrap_or(Path::new("")).display());
        Ok(Self { file: hooks.join(NAME), folder, is_husky, is_private, only_for })
    }

    fn begin(&self) -> String {
        let repository = self.only_for.as_ref().map(|history| format!(" of {history:?}")).unwrap_or_default();
        format!("# falsum: begin {:?}{repository}\n", self.folder)
    }

    /// The script calls itself for all that follows, which may change the index, `exit` or `exec`. Then comes the gate.
    fn block(&self) -> Result<String> {
        let guard = format!("FALSUM_HOOK_{:.8}", blake3::hash(self.folder.as_bytes()).to_hex());
        let (folder, again) = (quote(&self.folder), if self.is_husky { "sh -e " } else { "" });
        let program = match self.is_private {
            true => format!(
                "\"$(command -v {} || echo falsum)\"",
                quote(&std::env::current_exe()?.to_string_lossy())
            ),
            false => "falsum".to_owned(),
        };
        let is_here = self.only_for.as_ref().map_or_else(String::new, |history| {
            format!(
                " && [ \"$(CDPATH='' cd -P \"$(git rev-parse --git-common-dir)\" && pwd)\" = {} ]",
                quote(history)
            )
        });
        Ok(format!(
            "{}if [ -z \"${{{guard}-}}\" ]{is_here}; then\n    {guard}=1 {again}\"$0\" \"$@\" || exit\n    [ -d {folder} ] || exit 0\n    cd {folder} && exec {program} gate --staged --hook\nfi\n{END}",
            self.begin()
        ))
    }

    /// The hook without this project's block, if it has one.
    fn without_block(&self, text: &str) -> Option<String> {
        // A block that names no repository gates them all.
        let for_all = format!("# falsum: begin {:?}\n", self.folder);
        let (before, rest) = text.split_once(&self.begin()).or_else(|| text.split_once(&for_all))?;
        Some([before, rest.split_once(END)?.1].concat())
    }

    /// Gives whether there was a hook before.
    pub fn install(&self) -> Result<bool> {
        let folder = self.file.parent().unwrap_or(&self.file);
        fs::create_dir_all(folder).map_err(at_path(folder))?;
        let facts = fs::symlink_metadata(&self.file).ok();
        let text = fs::read_to_string(&self.file).ok().filter(|text| {
            let words = text
                .lines()
                .next()
                .and_then(|line| line.strip_prefix("#!"))
                .map(|line| line.split([' ', '/']));
            let runs = |facts: &fs::Metadata| {
                facts.is_file() && (self.is_husky || facts.permissions().mode() & 0o100 != 0)
            };
            facts.as_ref().is_some_and(runs)
                && words.is_none_or(|mut words| words.any(|word| SHELLS.contains(&word)))
        });
        let text = match (text, &facts) {
            (Some(text), _) => self.without_block(&text).unwrap_or(text),
            (None, None) => SHEBANG.to_owned(),
            (None, Some(_)) => {
                let kept = self.file.with_extension(KEPT);
                if kept.is_symlink() || kept.exists() {
                    return Err(Error::Usage(format!("{} is in the way; move or remove it", kept.display())));
                }
                fs::rename(&self.file, &kept).map_err(at_path(&kept))?;
                [SHEBANG, CALLS_KEPT].concat()
            }
        };
        let first = if text.starts_with("#!") { text.lines().next().unwrap_or_default() } else { "" };
        let (rest, break_after) =
            (text[first.len()..].strip_prefix('\n').filter(|_| !first.is_empty()), !first.is_empty());
        let rest = rest.unwrap_or(&text[first.len()..]);
        let whole = [first, if break_after { "\n" } else { "" }, &self.block()?, rest].concat();
        match facts.as_ref().filter(|_| self.file.exists()) {
            Some(_) => fs::write(&self.file, whole).map_err(at_path(&self.file))?,
            None => write_script(&self.file, &whole)?,
        }
        Ok(facts.is_some() && text != SHEBANG)
    }

    /// Gives whether the gate was in the hook.
    pub fn uninstall(&self) -> Result<bool> {
        let Some(rest) = fs::read_to_string(&self.file).ok().and_then(|text| self.without_block(&text))
        else {
            return Ok(false);
        };
        let kept = self.file.with_extension(KEPT);
        match rest.strip_prefix(SHEBANG) {
            Some(CALLS_KEPT) if fs::symlink_metadata(&kept).is_ok() => fs::rename(kept, &self.file),
            Some("" | CALLS_KEPT) => fs::remove_file(&self.file),
            _ => fs::write(&self.file, rest),
        }
        .map_err(at_path(&self.file))?;
        Ok(true)
    }
}
