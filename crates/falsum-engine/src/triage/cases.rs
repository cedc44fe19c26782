//! What the text of the tests shows: which assert nothing, and which functions each calls by name.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;

use falsum_mutate::outline::{Piece, Role, pieces};
use falsum_mutate::{Lines, language_of};

use crate::assertions::has_check;
use crate::names::last_name;
use crate::names::{mentions, words};
use crate::project::places::{is_kit, is_test_side};
use crate::verdict::TestId;
use crate::{Project, Report, Result, TestName};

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
    for path in tree
        .files()
        .filter(|path| is_test_side(path) || is_kit(path) || path.extension().is_some_and(|end| end == "rs"))
    {
        let text = || tree.text(path);
        if let Some((language, text)) = language_of(path).and_then(|language| Some((language, text()?))) {
            let mut own = pieces(language, &text);
            own.retain(|piece| {
                is_test_side(path) || is_kit(path) || piece.is_for_tests || piece.role == Role::Examples
            });
            files.push((path.to_string_lossy().into_owned(), text, own));
        }
    }
    let helpers = asserting_helpers(
        files.iter().flat_map(|(path, _, own)| own.iter().map(move |piece| (path.as_str(), piece))),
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
fn asserting_helpers<'a>(all: impl Iterator<Item = (&'a str, &'a Piece)>) -> HashSet<&'a str> {
    let name = |piece: &'a Piece| match piece.role {
        Role::Item => Some(last_name(&piece.name)),
        _ => words(piece.code.strip_prefix("macro_rules!")?).next(),
    };
    let (asserting, mut others): (Vec<_>, Vec<_>) = all
        .filter_map(|(path, piece)| Some((name(piece)?, path, piece)))
        .partition(|(_, path, piece)| has_check(path, &piece.code));
    let mut names: HashSet<&str> = asserting.into_iter().map(|(name, ..)| name).collect();
    loop {
        let found: Vec<_> = others
            .extract_if(.., |(.., piece)| words(&piece.code).any(|word| names.contains(word)))
            .collect();
        if found.is_empty() {
            return names;
        }
        names.extend(found.into_iter().map(|(name, ..)| name));
    }
}

fn titled(path: &str, text: &str, pieces: &[Piece], helpers: &HashSet<&str>) -> Titled {
    let (lines, mut cases) = (Lines::new(text), Titled::new());
    for piece in pieces {
        let (titles, code) = match &piece.role {
            // Its name, or its title, says what it should do, and not what it does.
            Role::Case(title) => (vec![title.clone()], text[piece.span.range()].replacen(title, "", 1)),
            Role::Examples if Path::new(path).extension().is_some_and(|end| end == "rs") => {
                let own = lines.line(piece.span.start)..=lines.line(piece.span.end);
                (
                    own.map(|line| format!("(line {line})")).collect(),
                    piece.code.replace("///", "").replace("//!", ""),
                )
            }
            _ => continue,
        };
        let case = Case::of(path, &code, helpers);
        cases.extend(titles.into_iter().map(|title| (title, Rc::clone(&case))));
    }
    // A test that is made from a table has no title of its own, and goes by all that is in no case.
    let rest =
        pieces.iter().filter(|piece| !matches!(piece.role, Role::Case(_))).map(|piece| piece.code.as_str());
    let rest: String = rest.collect();
    cases.extend(rest.contains(".each").then(|| (String::new(), Case::of(path, &rest, helpers))));
    cases
}
