//! What a change that should only add tests does: to the product, and to the tests.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use falsum_core::{Result, TestRole, is_test_side, may_be_kit};
use falsum_mutate::tokens::production_tokens;
use falsum_mutate::{Lines, MAX_SOURCE_BYTES, language_of};
use falsum_sandbox::Tree;

use crate::Project;
use crate::gate::{Change, Edit, TestChange, TestConventions};
use crate::inventory::text_of;
use crate::names::is_doc;
use crate::project::Source;
use crate::state::is_report;

#[derive(Default)]
pub struct ChangeSummary {
    /// Where the product has changed, as `path` or `path:line`.
    pub product: Vec<String>,
    pub tests: Vec<TestChange>,
    /// The lines that are new in the files of `tests`.
    pub new_code: String,
}

impl ChangeSummary {
    pub fn of(change: &Change, tree: &Tree, sources: &BTreeMap<PathBuf, Source>) -> Result<Self> {
        let (mut summary, registry) = (Self::default(), change.project.registry);
        let conventions = TestConventions::of(registry);
        for difference in &change.differences {
            let (path, name) = (difference.path.as_path(), difference.path.to_string_lossy());
            let (old, new) = (change.before(difference)?, std::fs::read(tree.root().join(path)).ok());
            let is_beside = is_test_side(path)
                || may_be_kit(path)
                || registry.config_file(path).is_some()
                || is_tooling(path);
            let Some(language) = language_of(path) else {
                // A new file of data does nothing until some code reads it.
                let is_harmless = is_beside
                    || is_doc(path)
                    || (old.is_none() && !difference.is_submodule)
                    || is_report(&tree.root().join(path));
                summary.product.extend((!is_harmless).then(|| name.into_owned()));
                continue;
            };
            let [old, new] = [old, new].map(|bytes| text_of(path, bytes.unwrap_or_default()));
            if old.len().max(new.len()) > MAX_SOURCE_BYTES {
                summary.product.extend((!is_beside).then(|| name.into_owned()));
                continue;
            }
            let edit = Edit::new(language, &old, &new);
            // A file that is no source holds tests if it has cases, as one that `#[cfg(test)] mod` brings in does.
            let is_source = if sources.contains_key(path) {
                TestRole::of(path) != Some(TestRole::Kit)
            } else {
                !is_beside && (new.is_empty() || !edit.has_cases())
            };
            if is_source {
                let (was, is) = (production_tokens(language, &old), production_tokens(language, &new));
                let same = was.iter().zip(&is).take_while(|(a, b)| a.0 == b.0).count();
                if same < was.len().max(is.len()) {
                    let line = is
                        .get(same)
                        .or(is.last())
                        .map(|(_, offset)| format!(":{}", Lines::new(&new).line(*offset)));
                    summary.product.push(format!("{name}{}", line.unwrap_or_default()));
                }
            }
            if let Some(affected) = edit.affected_tests(&name, is_source, &conventions) {
                summary.tests.push(TestChange {
                    path: name.into_owned(),
                    affected,
                    has_cases: edit.has_cases(),
                });
                let known: std::collections::HashSet<&str> = old.lines().collect();
                summary
                    .new_code
                    .extend(new.lines().filter(|line| !known.contains(line)).flat_map(|line| [line, "\n"]));
            }
        }
        Ok(summary)
    }
}

fn is_tooling(path: &Path) -> bool {
    [Project::CONFIGURATION, Project::DECISIONS].iter().any(|name| path == Path::new(name))
        || (path.iter().any(|part| part.as_encoded_bytes().starts_with(b".")) && !is_environment(path))
}

/// The product may read such a file.
fn is_environment(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(".env") && !name.contains("test")
}
