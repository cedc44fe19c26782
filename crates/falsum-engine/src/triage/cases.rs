//! What the text of the tests shows: which assert nothing, and which functions each calls by name.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;

use falsum_core::{Report, Result, TestId, TestName, is_test_side, may_be_kit};
use falsum_mutate::outline::{Section, SectionKind, sections};
use falsum_mutate::{Lines, language_of};

use crate::Project;
use crate::assertions::has_check;
use crate::names::{last_name, mentions, words};

pub struct Case {
    pub asserts: bool,
    pub calls: HashSet<String>,
}

impl Case {
    fn of(path: &str, code: &str, helpers: &HashSet<&str>) -> Rc<Self> {
        let asserts = has_check(path, code) || words(code).any(|word| helpers.contains(word));
        let calls = code
            .split('(')
            .rev()
            .skip(1)
            .filter_map(|before| words(before).last().filter(|name| before.ends_with(name)));
        Rc::new(Self { asserts, calls: calls.map(str::to_owned).collect() })
    }
}

/// Only the tests whose text was found.
pub type Cases = HashMap<TestId, Rc<Case>>;

/// The cases of one file, each under its title, or for an example under each line that may stand for it.
type Titled = Vec<(String, Rc<Case>)>;

pub fn read(project: &Project, report: &Report) -> Result<Cases> {
    if report.tests.is_empty() {
        return Ok(Cases::new());
    }
    let tree = project.scan(None)?;
    let mut files = Vec::new();
    // Rust keeps tests among the code.
    for path in tree.files().filter(|path| {
        is_test_side(path) || may_be_kit(path) || path.extension().is_some_and(|end| end == "rs")
    }) {
        let text = || tree.text(path);
        if let Some((language, text)) = language_of(path).and_then(|language| Some((language, text()?))) {
            let mut own = sections(language, &text);
            own.retain(|section| {
                is_test_side(path)
                    || may_be_kit(path)
                    || section.is_for_tests
                    || section.kind == SectionKind::Examples
            });
            files.push((path.to_string_lossy().into_owned(), text, own));
        }
    }
    let helpers = asserting_helpers(
        files.iter().flat_map(|(path, _, own)| own.iter().map(move |section| (path.as_str(), section))),
    );
    let titled: HashMap<&str, Titled> =
        files.iter().map(|(path, text, own)| (path.as_str(), titled(path, text, own, &helpers))).collect();
    let in_rust = titled.iter().filter(|(path, _)| path.ends_with(".rs")).flat_map(|(_, cases)| cases);
    let mut by_name: HashMap<&str, Vec<&Rc<Case>>> = HashMap::new();
    in_rust.for_each(|(title, case)| by_name.entry(title).or_default().push(case));
    let find = |TestName { file, name }: &TestName| {
        // Rust's unit tests go by the root of their crate. Of two with one title, the one that asserts counts.
        if file.ends_with(".rs") && !name.contains("(line ") {
            return by_name
                .get(name.rsplit("::").next()?)?
                .iter()
                .copied()
                .max_by_key(|case| case.asserts)
                .cloned();
        }
        let named =
            titled.get(file.as_str())?.iter().filter(|(title, _)| title.is_empty() || mentions(name, title));
        named.max_by_key(|(title, case)| (title.len(), case.asserts)).map(|(_, case)| Rc::clone(case))
    };
    Ok(report.tests.iter().filter_map(|(id, test)| Some((*id, find(test)?))).collect())
}

/// The names of the functions and macros in test code that assert, by themselves or through another.
fn asserting_helpers<'a>(all: impl Iterator<Item = (&'a str, &'a Section)>) -> HashSet<&'a str> {
    let name = |section: &'a Section| match section.kind {
        SectionKind::Item => Some(last_name(&section.name)),
        _ => words(section.code.strip_prefix("macro_rules!")?).next(),
    };
    let (asserting, mut others): (Vec<_>, Vec<_>) = all
        .filter_map(|(path, section)| Some((name(section)?, path, section)))
        .partition(|(_, path, section)| has_check(path, &section.code));
    let mut names: HashSet<&str> = asserting.into_iter().map(|(name, ..)| name).collect();
    loop {
        let found: Vec<_> = others
            .extract_if(.., |(.., section)| words(&section.code).any(|word| names.contains(word)))
            .collect();
        if found.is_empty() {
            return names;
        }
        names.extend(found.into_iter().map(|(name, ..)| name));
    }
}

fn titled(path: &str, text: &str, sections: &[Section], helpers: &HashSet<&str>) -> Titled {
    let (lines, mut cases) = (Lines::new(text), Titled::new());
    for section in sections {
        let (titles, code) = match &section.kind {
            // Its name, or its title, says what it should do, and not what it does.
            SectionKind::Test(title) => {
                (vec![title.clone()], text[section.span.range()].replacen(title, "", 1))
            }
            SectionKind::Examples if Path::new(path).extension().is_some_and(|end| end == "rs") => {
                let own = lines.line(section.span.start)..=lines.line(section.span.end);
                (
                    own.map(|line| format!("(line {line})")).collect(),
                    section.code.replace("///", "").replace("//!", ""),
                )
            }
            _ => continue,
        };
        let case = Case::of(path, &code, helpers);
        cases.extend(titles.into_iter().map(|title| (title, Rc::clone(&case))));
    }
    // A test that is made from a table has no title of its own, and goes by all that is in no case.
    let rest = sections
        .iter()
        .filter(|section| !matches!(section.kind, SectionKind::Test(_)))
        .map(|section| section.code.as_str());
    let rest: String = rest.collect();
    cases.extend(rest.contains(".each").then(|| (String::new(), Case::of(path, &rest, helpers))));
    cases
}
