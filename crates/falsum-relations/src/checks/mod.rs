//! Loads a folder of relations, and rejects it if a relation is incomplete or contradicts another.
//!
//! These checks need no browser. They run before every command, and are what `falsum web check` reports.

mod conflicts;
mod structure;

use std::path::Path;

pub use structure::problem_in_id;

use crate::Result;
use crate::files::{RelationSuite, fail_on_problems};

impl RelationSuite {
    /// Reads and checks every `.yaml` and `.yml` file below `folder`, which is relative to `root`.
    pub fn load(root: &Path, folder: &Path) -> Result<Self> {
        Self::read_folder(root, folder, true)?.checked()
    }

    /// Loads only the shared definitions, so that a half-written relation causes no error.
    pub fn load_definitions(root: &Path, folder: &Path) -> Result<Self> {
        Self::read_folder(root, folder, false)?.checked()
    }

    fn checked(mut self) -> Result<Self> {
        fail_on_problems(structure::problems(&self))?;
        self.warnings = structure::warnings(&self);
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fuzz::{example_files, fuzz};

    fn load(files: &[&str]) -> Result<RelationSuite> {
        let root = tempfile::tempdir().unwrap();
        for (number, text) in files.iter().enumerate() {
            std::fs::write(root.path().join(format!("{number}.yaml")), text).unwrap();
        }
        RelationSuite::load(root.path(), "".as_ref())
    }

    #[test]
    fn a_damaged_file_is_read_or_refused() {
        let files = example_files();
        let check = |files: &[&str]| match load(files) {
            Ok(suite) => suite.relations.iter().for_each(|loaded| drop(suite.digest(loaded))),
            Err(error) => assert!(error.to_string().contains(".yaml:"), "{error}"),
        };
        fuzz(&files[1..], 80, |relation| check(&[&files[0], relation]));
        fuzz(&files[..1], 40, |shared| check(&[shared, &files[1 + shared.len() % (files.len() - 1)]]));
    }

    #[test]
    fn a_file_that_would_fill_the_memory_or_the_stack_is_refused() {
        let laughs = |first: &str| {
            let level =
                |level: usize| format!("  - &a{level} [{}]\n", format!("*a{}, ", level - 1).repeat(9));
            format!("id: a\nrevisionNotes:\n  - &a0 {first}\n{}", (1..10).map(level).collect::<String>())
        };
        for (text, cause) in [
            (laughs("lol"), "it holds too much"),
            (laughs(&"lol".repeat(100_000)), "it holds too much"),
            (format!("id: {}", "[".repeat(100_000)), "it nests more than 64 deep"),
            (format!("id:\n{}a", "- ".repeat(100_000)), "it nests more than 64 deep"),
            ("#".repeat(2 << 20), "it is larger than 1 MiB"),
        ] {
            let error = load(&[&text]).err().unwrap().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
