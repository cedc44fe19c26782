//! `init --skills`: installing the skills for coding agents.

use std::path::{Path, PathBuf};

use falsum_core::Result;
use falsum_sandbox::create_file;

use crate::exit::Exit;
use crate::progress::tell;

macro_rules! skills {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!("../../skills/", $name, "/SKILL.md")))),*]
    };
}

const SKILLS: &[(&str, &str)] =
    skills!("falsum-plan", "falsum-triage", "falsum-write-tests", "falsum-write-relations");
/// The folder that most agents read.
const SHARED: &str = ".agents/skills";

/// A skill that is there is never written over, since people edit them.
pub fn install(root: &Path, folder: Option<PathBuf>) -> Result<Exit> {
    // Claude Code reads only a folder of its own.
    let own = Some(root.join(".claude")).filter(|own| own.is_dir()).map(|own| own.join("skills"));
    for folder in
        folder.map_or_else(|| [root.join(SHARED)].into_iter().chain(own).collect(), |folder| vec![folder])
    {
        for (name, text) in SKILLS {
            let path = folder.join(name).join("SKILL.md");
            let state = match std::fs::read_to_string(&path) {
                Ok(old) if old.lines().eq(text.lines()) => "is up to date",
                Ok(_) => "differs, and is left as it is; delete it to get this version",
                Err(_) => create_file(&path, text).map(|()| "is written")?,
            };
            tell(&format!("{} {state}.", path.display()));
        }
    }
    Ok(Exit::Done)
}
