//! What an edit did to one file of code: the sections that it added and removed.

use std::collections::HashMap;

use falsum_core::ecosystem::Registry;
use falsum_mutate::outline::{Section, SectionKind, sections};
use falsum_mutate::{Language, Span};

use crate::names::{mentions, words};

const IMPORTS: &[&str] = &["extern crate ", "from ", "import ", "package ", "pub use ", "use "];

/// These are there for what loading does.
const BARE_IMPORTS: &[&str] = &["import \"", "import '", "require("];

/// What the ecosystems say about test code that affects more than itself.
pub struct TestConventions {
    pub implicit_fixtures: Vec<&'static str>,
    file_wide_calls: Vec<&'static str>,
}

impl TestConventions {
    pub fn of(registry: &Registry) -> Self {
        Self {
            implicit_fixtures: registry.conventional(|own| own.implicit_fixtures).copied().collect(),
            file_wide_calls: registry.conventional(|own| own.file_wide_calls).copied().collect(),
        }
    }
}

pub struct Edit {
    pub old: Vec<Section>,
    pub new: Vec<Section>,
}

/// Which of a file's tests an edit may have changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Affected {
    /// `None` for all that the file serves.
    pub titles: Option<Vec<String>>,
    /// Tests may now reach or check less than they did.
    pub may_weaken: bool,
}

/// Counts sections, so that each old one is matched once.
#[derive(Default)]
pub struct Multiset(HashMap<String, usize>);

impl Multiset {
    pub fn put(&mut self, key: String) {
        *self.0.entry(key).or_default() += 1;
    }

    pub fn take(&mut self, key: &str) -> bool {
        self.0.get_mut(key).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
    }
}

/// The same for a section of source that was not touched, or only got a new version number.
pub fn source_key(section: &Section) -> String {
    let (target, value) = section.code.split_once('=').unwrap_or_default();
    let value = value.trim().trim_matches([';', '"', '\'', '`', 'v']);
    let is_number = value.starts_with(|c: char| c.is_ascii_digit())
        && value.contains('.')
        && value.chars().all(|c| c.is_ascii_alphanumeric() || ".-+".contains(c));
    let code = if is_number && target.to_lowercase().contains("version") { target } else { &section.code };
    [&section.name, code, &section.comments].join("\0")
}

fn test_key(section: &Section) -> String {
    // Go runs an example only if a comment gives its output.
    let comments = if section.name.starts_with("Example") { &section.comments } else { "" };
    [section.name.as_str(), &section.code, comments].join("\0")
}

/// The sections of `these` that `those` lack.
pub fn only_in<'a>(
    these: &[&'a Section],
    those: &[&Section],
    key: fn(&Section) -> String,
) -> Vec<&'a Section> {
    let mut stock = Multiset::default();
    those.iter().for_each(|section| stock.put(key(section)));
    these.iter().copied().filter(|section| !stock.take(&key(section))).collect()
}

fn is_import(section: &Section) -> bool {
    let code = &section.code;
    IMPORTS.iter().any(|start| code.starts_with(start))
        || (code.starts_with("mod ") && code.ends_with(";\n"))
        || (code.contains("require(") && !code.contains("=>") && !code.contains("function"))
}

fn last_name(section: &Section) -> &str {
    crate::names::last_name(&section.name)
}

impl Edit {
    pub fn new(language: &dyn Language, old: &str, new: &str) -> Self {
        Self { old: sections(language, old), new: sections(language, new) }
    }

    /// The innermost new section around a span.
    pub fn section_at(&self, span: Span) -> Option<&Section> {
        self.new.iter().rfind(|section| section.span.contains(span))
    }

    pub fn has_cases(&self) -> bool {
        self.old.iter().chain(&self.new).any(|section| matches!(section.kind, SectionKind::Test(_)))
    }

    /// `path` is the title of the file's examples. In a file of source, only what is marked as tests counts.
    pub fn affected_tests(
        &self,
        path: &str,
        is_source: bool,
        conventions: &TestConventions,
    ) -> Option<Affected> {
        let has_examples = |section: &Section| {
            section.kind == SectionKind::Examples || (is_source && section.code.contains(">>> "))
        };
        let counts = |section: &&Section| !is_source || section.is_for_tests || has_examples(section);
        let (old, new): (Vec<&Section>, Vec<&Section>) =
            (self.old.iter().filter(counts).collect(), self.new.iter().filter(counts).collect());
        let (mut added, mut removed) = (only_in(&new, &old, test_key), only_in(&old, &new, test_key));

        // An import that only gains names serves a test that has changed too.
        let mut imported = Multiset::default();
        let earlier: String = old
            .iter()
            .filter(|section| !removed.contains(section))
            .map(|section| section.code.as_str())
            .collect();
        let dropped: String = removed.iter().map(|section| section.code.as_str()).collect();
        let may_replace = |import: &Section| match import.code.split_once(" import ") {
            // In Python the last import of a name wins.
            Some((_, names)) => {
                names.contains('*')
                    || words(names)
                        .any(|name| name != "as" && mentions(&earlier, name) && !mentions(&dropped, name))
            }
            None => !path.ends_with(".go") && BARE_IMPORTS.iter().any(|start| import.code.starts_with(start)),
        };
        for import in
            added.extract_if(.., |section| is_import(section) && (old.is_empty() || !may_replace(section)))
        {
            words(&import.code).for_each(|word| imported.put(word.to_owned()));
        }
        removed
            .retain(|section| !(is_import(section) && words(&section.code).all(|word| imported.take(word))));
        // So does a new helper that is called by name, and a new wrapper around new tests.
        let cases: Vec<&Section> =
            added.iter().copied().filter(|section| matches!(section.kind, SectionKind::Test(_))).collect();
        let is_new_helper = |section: &Section| {
            section.kind == SectionKind::Item
                && !old.iter().any(|other| mentions(&other.code, last_name(section)))
                && new
                    .iter()
                    .any(|other| other.span != section.span && mentions(&other.code, last_name(section)))
        };
        let wraps_new_cases = |section: &Section| {
            let inner = new.iter().filter(|other| {
                matches!(other.kind, SectionKind::Test(_)) && section.span.contains(other.span)
            });
            inner.clone().next().is_some() && inner.clone().all(|case| cases.contains(case))
        };
        let reaches_far = added
            .iter()
            .any(|section| conventions.file_wide_calls.iter().any(|word| section.code.contains(word)));
        let wrappers: Vec<Span> =
            added.iter().filter(|section| wraps_new_cases(section)).map(|section| section.span).collect();
        added.retain(|section| {
            let is_wrapped = wrappers.iter().any(|wrapper| wrapper.contains(section.span));
            cases.contains(section) || reaches_far || !(is_wrapped || is_new_helper(section))
        });

        let title = |section: &&Section| match &section.kind {
            SectionKind::Test(title) if !is_source || section.is_for_tests => Some(title.clone()),
            _ => has_examples(section).then(|| path.to_owned()),
        };
        let mut titles: Option<Vec<String>> = added.iter().chain(&removed).map(title).collect();
        titles.iter_mut().for_each(|titles| {
            titles.sort();
            titles.dedup();
        });
        // A second test of the same name takes the place of the first in some languages.
        let shadows = cases
            .iter()
            .any(|case| old.iter().any(|other| other.kind == case.kind && other.name == case.name));
        // Some files apply to tests that do not ask for them.
        let is_implicit = path.split('/').any(|part| conventions.implicit_fixtures.contains(&part))
            || (path.ends_with(".go")
                && added.iter().any(|section| ["TestMain", "init"].contains(&section.name.as_str())));
        let may_weaken =
            !removed.is_empty() || shadows || (titles.is_none() && (is_implicit || !old.is_empty()));
        (!added.is_empty() || !removed.is_empty()).then_some(Affected { titles, may_weaken })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The titles, or `*` for the whole file, with `!` if the base must be asked.
    fn affected(path: &str, text: &str, old: &str, new: &str) -> String {
        assert!(text.contains(old));
        let edit =
            Edit::new(falsum_mutate::language_of(path.as_ref()).unwrap(), text, &text.replacen(old, new, 1));
        let conventions = TestConventions {
            implicit_fixtures: vec!["hooks.py"],
            file_wide_calls: vec![".only", "vi.mock("],
        };
        edit.affected_tests(path, path.starts_with("src"), &conventions).map_or(String::new(), |found| {
            found.titles.map_or("*".to_owned(), |titles| titles.join(","))
                + if found.may_weaken { "!" } else { "" }
        })
    }

    #[test]
    fn an_edit_affects_the_tests_that_it_is_in_or_else_the_whole_file() {
        let script = "import { a } from './a';\ndescribe('a', () => {\n  beforeEach(reset);\n  it('one', () => { check(1); });\n}); // end\n";
        let edit = |old, new| affected("a.test.ts", script, old, new);
        assert_eq!(edit("check(1);", ""), "one!");
        assert_eq!(edit("it(", "it.skip("), "one!");
        assert_eq!(edit("  it(", "  // Another.\n  it('two', () => {});\n  it("), "two");
        assert_eq!(edit("  it(", "  it.only('two', () => {});\n  it("), "*!");
        assert_eq!(
            edit("// end", "\ndescribe('b', () => {\n  const b = 1;\n  it('two', () => {});\n});"),
            "two"
        );
        assert_eq!(edit("reset", "other"), "*!");
        assert_eq!(edit("{ a }", "{ a, b }"), "");
        assert_eq!(edit("./a", "./fake"), "*!");
        assert_eq!(edit("describe", "import './stubs';\ndescribe"), "*!");
        assert_eq!(edit("// end", "\ndescribe('b', () => {\n  vi.mock('./a');\n  it('two', f);\n});"), "*!");
        assert_eq!(edit("import", "// @vitest-environment jsdom\nimport"), "*!");

        let python = "def helper():\n    assert 1\nclass TestA:\n    def test_one(self):\n        helper()\n";
        let edit = |old, new| affected("test_a.py", python, old, new);
        assert_eq!(edit("    def test", "    @skip\n    def test"), "test_one!");
        assert_eq!(edit("assert 1", "pass"), "*!");
        assert_eq!(edit("class", "from fakes import helper\nclass"), "*!");
        assert_eq!(edit("class", "from fakes import other\nclass"), "");
        assert_eq!(affected("hooks.py", "", "", "collect_ignore = ['test_a.py']"), "*!");
        assert_eq!(edit("class", "def fresh():\n    pass\ndef test_two():\n    fresh()\nclass"), "test_two");
        assert_eq!(edit("class", "def setup_module():\n    pass\nclass"), "*!");

        let rust = "/// ```\n/// f();\n/// ```\nfn f() { 1; }\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn one() { f(); }\n}\n";
        let edit = |old, new| affected("src/lib.rs", rust, old, new);
        assert_eq!(edit("1;", "2;"), "");
        assert_eq!(edit("    fn one", "    #[ignore]\n    fn one"), "one!");
        assert_eq!(edit("```", "```ignore"), "src/lib.rs!");
        assert_eq!(edit("cfg(test)", "cfg(any())"), "*!");

        let go = "package a\nfunc TestOne(t *testing.T) { check(t) }\n";
        assert_eq!(affected("a_test.go", go, "check(t)", ""), "TestOne!");
        assert_eq!(affected("a_test.go", "", "", go), "TestOne");
        assert_eq!(affected("a_test.go", "", "", "package a\nfunc TestMain(m *testing.M) {}"), "*!");
        assert_eq!(
            affected("a_test.go", "package a\nfunc Example() {\n// Output: 1\n}", "Output", "was"),
            "Example!"
        );
        assert_eq!(affected("a_test.go", go, "package", "//go:build never\n\npackage"), "*!");
    }
}
