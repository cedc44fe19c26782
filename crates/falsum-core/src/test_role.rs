//! The one answer to "is this file a test?", which goes by the file's name and its folders.

use std::path::Path;

use falsum_mutate::language_of;

/// Folders whose files directly inside are tests, whatever their names.
const TEST_FOLDERS: &[&str] = &["__tests__", "tests"];
const SUPPORT_FOLDERS: &[&str] = &["spec", "test"];
const FIXTURE_FOLDERS: &[&str] = &["__fixtures__", "__mocks__", "fixtures", "testdata"];
const EXAMPLE_FOLDERS: &[&str] =
    &["bench", "benches", "benchmark", "benchmarks", "cypress", "e2e", "example", "examples"];
const SECONDARY_FOLDERS: &[&str] =
    &["build", "dist", "doc", "docs", "migrations", "out", "scripts", "third_party", "vendor"];
const SOURCE_SET_FOLDERS: &[&str] = &["groovy", "java", "kotlin", "resources", "scala"];
const SNAPSHOT_EXTENSIONS: &[&str] = &["ambr", "golden", "snap", "snapshot"];
/// What may follow `test` or `testing` in the name of a kit.
const KIT_WORDS: &[&str] = &["help", "helper", "helpers", "kit", "support", "util", "utilities", "utils"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TestRole {
    /// Code that a test runner collects, such as `cart.test.js`.
    Test,
    /// An example, a benchmark or an end-to-end test, which no unit test runs.
    Example,
    /// A helper, fixture or snapshot of the tests.
    Support,
    /// Code that its language marks as no part of the product, such as a declaration file.
    Tooling,
    /// Product code that exists to help tests, such as `testutil/`. It is mutated.
    Kit,
}

impl TestRole {
    /// Gives `None` for a file that has nothing to do with tests.
    pub fn of(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy();
        // Below a Java source set, the folders are packages, such as `com/example`.
        let source_set = path.ancestors().find(|above| is_test_source_set(above));
        let language = language_of(path);
        let is_auxiliary = language.is_some_and(|language| language.is_auxiliary(&name));
        let is_named_test = is_auxiliary && ["spec", "test"].iter().any(|word| name.contains(word));
        let is_among_tests = TEST_FOLDERS.iter().any(|folder| path.with_file_name("").ends_with(folder));
        let is_snapshot =
            SNAPSHOT_EXTENSIONS.iter().any(|end| path.extension().is_some_and(|own| own == *end));
        if is_named_test || (is_among_tests && language.is_some()) {
            Some(Self::Test)
        } else if has_part(source_set.unwrap_or(path), EXAMPLE_FOLDERS) {
            Some(Self::Example)
        } else if source_set.is_some() || is_test_folder(path) || is_snapshot {
            Some(Self::Support)
        } else if is_auxiliary {
            Some(Self::Tooling)
        } else {
            path.with_extension("").iter().any(|part| is_kit(&part.to_string_lossy())).then_some(Self::Kit)
        }
    }
}

/// Whether a file belongs to the tests or the tooling, and not to the product.
pub fn is_test_side(path: &Path) -> bool {
    TestRole::of(path).is_some_and(|role| role != TestRole::Kit)
}

/// Whether a file is code that defines or serves tests, and no sample that they may read as data.
pub fn is_test_code(path: &Path) -> bool {
    matches!(TestRole::of(path), Some(TestRole::Test | TestRole::Support))
        && language_of(path).is_some()
        && !has_part(path, FIXTURE_FOLDERS)
}

/// Whether a file may serve the unit tests, for callers that must miss none. In doubt, it does.
pub fn may_serve_tests(path: &Path) -> bool {
    let text = path.to_string_lossy().to_lowercase();
    match TestRole::of(path) {
        Some(TestRole::Example) => false,
        Some(TestRole::Test | TestRole::Support | TestRole::Kit) => true,
        Some(TestRole::Tooling) | None => ["mock", "spec", "test"].iter().any(|word| text.contains(word)),
    }
}

/// Whether product code may be a kit, for callers that must miss none. `testing_tools.py` may be one.
pub fn may_be_kit(path: &Path) -> bool {
    path.iter().any(|part| {
        let name = folded(&part.to_string_lossy());
        let starts_like_kit =
            |rest: &str| KIT_WORDS.iter().chain(&["ing"]).any(|word| rest.starts_with(word));
        name.strip_prefix("test").is_some_and(starts_like_kit)
    })
}

/// Whether a path is, or lies in, a folder of tests, fixtures or examples.
pub fn is_test_folder(path: &Path) -> bool {
    [TEST_FOLDERS, SUPPORT_FOLDERS, FIXTURE_FOLDERS, EXAMPLE_FOLDERS]
        .iter()
        .any(|names| has_part(path, names))
}

/// Whether a folder's code looks built, copied or like a tool. Below the top, such names are often a product's modules.
pub fn is_secondary_folder(folder: &Path) -> bool {
    SECONDARY_FOLDERS.iter().any(|name| folder.starts_with(name)) || folder.ends_with("migrations")
}

fn has_part(path: &Path, names: &[&str]) -> bool {
    path.iter().any(|part| names.iter().any(|name| part == *name))
}

/// Such as `src/test/java` or `src/integrationTest/groovy`.
fn is_test_source_set(folder: &Path) -> bool {
    let names: Vec<_> = folder.iter().rev().take(3).map(|part| part.to_string_lossy()).collect();
    matches!(&names[..], [language, set, top] if top == "src"
        && (set.starts_with("test") || set.ends_with("Test"))
        && SOURCE_SET_FOLDERS.contains(&language.as_ref()))
}

fn folded(name: &str) -> String {
    name.to_lowercase().replace(['-', '_'], "")
}

fn is_kit(name: &str) -> bool {
    let name = folded(name);
    let rest = name.strip_prefix("testing").or(name.strip_prefix("test"));
    name == "testing" || rest.is_some_and(|rest| KIT_WORDS.contains(&rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_has_its_role_by_its_name_and_its_folders() {
        use TestRole::*;
        let roles: [(_, &[&str]); 6] = [
            (
                Some(Test),
                &[
                    "src/cart.test.js",
                    "cart.spec.ts",
                    "a/test_cart.py",
                    "tests/cart.rs",
                    "examples/a_test.go",
                ],
            ),
            (Some(Example), &["examples/cart.rs", "tests/e2e/cart.js"]),
            (
                Some(Support),
                &["tests/data.json", "tests/common/mod.rs", "src/fixtures/a.py", "src/cart.snap"],
            ),
            (Some(Tooling), &["src/cart.d.ts", "manage.py"]),
            (Some(Kit), &["testutil/a.go", "src/Test-Helpers.js", "src/testing.py", "testing_utils/a.py"]),
            (
                None,
                &["src/cart.js", "src/latest.py", "contests/a.py", "src/testimony.rs", "src/utils.py", ""],
            ),
        ];
        for (role, paths) in roles {
            paths.iter().for_each(|path| assert_eq!(TestRole::of(path.as_ref()), role, "{path}"));
        }
    }

    #[test]
    fn a_kit_belongs_to_the_product() {
        let sides =
            ["tests/a.py", "manage.py", "testutil/a.go", "a.py"].map(|path| is_test_side(path.as_ref()));
        assert_eq!(sides, [true, true, false, false]);
    }

    #[test]
    fn the_folders_of_a_java_source_set_are_packages() {
        let roles = [
            ("src/test/java/com/example/Checks.java", Some(TestRole::Support)),
            ("app/src/integrationTest/groovy/A.groovy", Some(TestRole::Support)),
            ("examples/src/test/java/Checks.java", Some(TestRole::Example)),
            ("src/main/java/Checks.java", None),
            ("src/testimony/a/Checks.java", None),
            ("lib/unitTest/java/Checks.java", None),
        ];
        roles.iter().for_each(|(path, role)| assert_eq!(TestRole::of(path.as_ref()), *role, "{path}"));
    }

    #[test]
    fn a_doubtful_name_counts_for_callers_that_must_miss_nothing() {
        let serving =
            ["fixtures/a.py", "sum.Mock.js", "specs/a.js", "unit-tests/a.js", "examples/mock.js", "a.js"];
        assert_eq!(
            serving.map(|path| may_serve_tests(path.as_ref())),
            [true, true, true, true, false, false]
        );
        let kits = ["pkg/testing_tools.py", "Test-Utility/a.js", "testimony.rs", "helpers.py"];
        assert_eq!(kits.map(|path| may_be_kit(path.as_ref())), [true, true, false, false]);
    }

    #[test]
    fn only_migrations_are_secondary_below_the_top() {
        let found = ["docs/api", "app/migrations", "app/docs", "documents"]
            .map(|path| is_secondary_folder(path.as_ref()));
        assert_eq!(found, [true, true, false, false]);
    }
}
