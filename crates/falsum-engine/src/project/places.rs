//! What a file is for, going by its name and its place.

use std::path::Path;
use std::sync::LazyLock;

use falsum_mutate::language_of;
use regex::Regex;

use super::is_for_tests;
use crate::assertions::pattern;

const DOC_ENDINGS: &[&str] = &["adoc", "markdown", "md", "mdx", "rst"];
/// Folders of code that no unit test runs.
const BESIDE_TESTS: &[&str] =
    &["bench", "benches", "benchmark", "benchmarks", "cypress", "e2e", "example", "examples"];

/// How many levels a folder lies below the top of its git repository, if it is in one.
pub fn depth_in_repository(folder: &Path) -> Option<usize> {
    folder.ancestors().position(|above| above.join(".git").exists())
}

pub fn is_doc(path: &Path) -> bool {
    path.extension().is_some_and(|end| DOC_ENDINGS.iter().any(|known| end == *known))
}

pub fn is_beside_tests(path: &Path) -> bool {
    path.iter().any(|part| BESIDE_TESTS.iter().any(|name| part == *name))
}

/// Whether source is there to help tests, going by its name.
pub fn is_kit(path: &Path) -> bool {
    let names = path.iter().map(|part| part.to_string_lossy().to_lowercase().replace(['-', '_'], ""));
    names.into_iter().any(|name| {
        ["testhelp", "testing", "testkit", "testsupport", "testutil"]
            .iter()
            .any(|start| name.starts_with(start))
    })
}

/// Source that is mutated needs more than the start of a name to count as a help to tests.
pub fn is_surely_kit(path: &Path) -> bool {
    static KIT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)(^|/)test(ing|(ing)?[-_]?(help(ers?)?|kit|support|util(s|ities)?))(/|\.\w+$)")
    });
    KIT.is_match(&path.to_string_lossy())
}

/// Whether the place or the name of a file marks it as belonging to tests.
pub fn is_test_side(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    is_for_tests(path)
        || [".snap", ".ambr", ".snapshot", ".golden"].iter().any(|end| name.ends_with(end))
        || language_of(path).is_some_and(|language| language.is_auxiliary(&name))
}
