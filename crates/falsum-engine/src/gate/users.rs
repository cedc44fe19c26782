//! Which tests use a file, as far as the text of the test code tells.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use falsum_core::ecosystem::Registry;
use falsum_core::{TestName, is_test_folder, is_test_side, normalize};
use falsum_mutate::language_of;
use falsum_sandbox::Tree;

use super::edit::{Affected, TestConventions};
use crate::Project;
use crate::names::mentions;
use crate::project::Source;

const IMPORTING: &[&str] =
    &["from ", "import", "include", "mock(", "mod ", "path", "plugins", "require", "\""];
/// A file of one of these names goes by the name of its folder.
const FOLDER_FILES: &[&str] = &["__init__", "index", "mod"];

/// A changed test, helper or fixture.
#[derive(Clone, Debug)]
pub struct TestChange {
    pub path: String,
    pub affected: Affected,
    /// It holds tests itself, so it needs no other file to use it.
    pub has_cases: bool,
}

/// The test code of one version of a project.
pub struct TestCode {
    texts: BTreeMap<PathBuf, String>,
    pub conventions: TestConventions,
}

impl TestCode {
    pub fn read(project: &Project, tree: &Tree) -> Self {
        Self::among(tree, &project.sources(tree), project.registry)
    }

    pub fn among(tree: &Tree, sources: &BTreeMap<PathBuf, Source>, registry: &Registry) -> Self {
        let read = |path: &Path| {
            let text = || tree.text(path);
            let text = match (language_of(path)?.name(), sources.contains_key(path)) {
                (_, false) => text()?,
                // Rust keeps its tests after the code, and may take its examples from a file.
                ("rust", true) => {
                    let text = text()?;
                    let (code, tests) = text.split_once("cfg(test)").unwrap_or((&text, ""));
                    let included =
                        code.lines().filter(|line| line.contains("doc") && line.contains("include_str"));
                    included.chain([tests]).collect::<Vec<_>>().join("\n")
                }
                _ => return None,
            };
            Some((path.to_owned(), text))
        };
        Self { texts: tree.files().filter_map(read).collect(), conventions: TestConventions::of(registry) }
    }

    pub fn text(&self, path: &str) -> &str {
        self.texts.get(Path::new(path)).map_or("", String::as_str)
    }

    /// The files of test code that use a file, directly or through others.
    pub fn users(&self, path: &Path) -> BTreeSet<&Path> {
        let (mut users, mut waiting) = (BTreeSet::new(), vec![path]);
        // A user is not read again, so a helper that all tests use costs one pass.
        let mut others: Vec<_> = self.texts.iter().filter(|(file, _)| *file != path).collect();
        while let Some(used) = waiting.pop() {
            for (file, _) in others.extract_if(.., |(file, text)| uses(file, text, used, &self.conventions)) {
                users.insert(file.as_path());
                waiting.push(file);
            }
        }
        users
    }

    /// The indexes of the tests that a change bears on.
    pub fn choose(&self, change: &TestChange, tests: &[TestName]) -> HashSet<usize> {
        let path = Path::new(&change.path);
        let mut files = self.users(path);
        files.insert(path);
        let is_example = |test: &TestName| test.name.contains(" - ") && test.name.contains("(line ");
        // Rust's unit tests go by the root of their crate.
        let is_in_crate = |test: &TestName| {
            let folder = test.file.as_path().parent().filter(|folder| folder.ends_with("src"));
            test.file.ends_with(".rs")
                && !is_example(test)
                && folder.is_some_and(|folder| files.iter().any(|file| file.starts_with(folder)))
        };
        let is_served = |test: &TestName| {
            let file = normalize(test.file.as_path());
            files.contains(file.as_path()) || is_in_crate(test)
        };
        let served: Vec<usize> = (0..tests.len()).filter(|index| is_served(&tests[*index])).collect();
        let named = |is_meant: &dyn Fn(&str) -> bool| -> Vec<usize> {
            served.iter().copied().filter(|index| is_meant(&tests[*index].name)).collect()
        };
        let or = |first: Vec<usize>, second: Vec<usize>| if first.is_empty() { second } else { first };
        match &change.affected.titles {
            // A runner may add to a name, for each set of parameters.
            Some(titles) => titles
                .iter()
                .flat_map(|title| {
                    or(named(&|name| mentions(name, title)), named(&|name| name.contains(title)))
                })
                .collect(),
            None if change.has_cases && change.path.ends_with(".rs") => {
                let module = format!("{}::", stem(path));
                or(named(&|name| name.contains(&module)), served.clone()).into_iter().collect()
            }
            // Tests can find a file in ways that no text shows.
            None if served.is_empty() && !change.has_cases && change.affected.may_weaken => {
                (0..tests.len()).collect()
            }
            None => served.into_iter().collect(),
        }
    }
}

fn stem(path: &Path) -> &str {
    let own = path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default();
    let folder = path.parent().and_then(|folder| folder.file_name()?.to_str());
    folder.filter(|_| FOLDER_FILES.contains(&own)).unwrap_or(own)
}

/// Whether the test code in `file` uses the file `used`.
fn uses(file: &Path, text: &str, used: &Path, conventions: &TestConventions) -> bool {
    let (name, folder) =
        (used.file_name().unwrap_or_default().to_string_lossy(), used.parent().unwrap_or(used));
    // Code in another language is data to a test, as to that of a parser. JS and TypeScript throw alike.
    let kin = |path: &Path| language_of(path).map(|language| language.tables().error_statement);
    let Some(language) = language_of(used).filter(|_| !is_test_folder(used) || kin(used) == kin(file)) else {
        // A folder that is named without a file in it is read by a computed path.
        let is_walked = |folder: &str| {
            ["\"", "'", "`", "/\"", "/'", "/*", "/{", "/$", "/%"]
                .iter()
                .any(|end| text.contains(&format!("{folder}{end}")))
        };
        let mut folders = folder
            .ancestors()
            .filter(|above| is_test_folder(above) && !above.ends_with("tests") && !above.ends_with("test"));
        let owner = file.file_name().unwrap_or_default().to_string_lossy();
        return mentions(text, &name)
            || (is_test_side(used) && (name.starts_with(&*owner) || stem(used) == stem(file)))
            || folders.any(|above| is_walked(&above.file_name().unwrap_or_default().to_string_lossy()));
    };
    let family = |path: &Path| language_of(path).map(|language| language.tables().separator == "::");
    let imports = || {
        let is_import = |line: &&str| {
            let signs = &IMPORTING[..IMPORTING.len() - usize::from(language.name() != "go")];
            signs.iter().any(|sign| line.contains(sign))
        };
        let target = if language.name() == "go" {
            folder.file_name().and_then(|name| name.to_str())
        } else {
            Some(stem(used))
        };
        target.is_some_and(|target| text.lines().filter(is_import).any(|line| mentions(line, target)))
    };
    match &*name {
        name if (name == "__init__.py" || conventions.implicit_fixtures.contains(&name))
            && file.starts_with(folder) =>
        {
            true
        }
        name if name.ends_with("_test.go") => file.parent() == Some(folder),
        _ => family(file) == family(used) && imports(),
    }
}
