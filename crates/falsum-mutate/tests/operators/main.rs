//! Tests which mutants the operators make in each language, and which code they leave alone.

mod c;
mod go;
mod java;
mod javascript;
mod python;
mod rust;
mod solidity;
mod suppression;
mod ton;
mod web;

use falsum_mutate::{Mutant, language_of, mutate};

/// A file's name, and its text with `§` where a case's code goes.
struct Template(&'static str, &'static str);

impl Template {
    fn mutants(&self, code: &str) -> (String, Vec<Mutant>) {
        let text = self.1.replace('§', code);
        let mutation = mutate(language_of(self.0.as_ref()).unwrap(), self.0, &text).unwrap();
        assert!(mutation.unparsed.is_empty(), "{text}");
        (text, mutation.mutants)
    }

    #[track_caller]
    fn assert(&self, found: impl Iterator<Item = (String, String, String)>) {
        let wrong = found.filter(|(_, found, expected)| found != expected);
        let wrong: String =
            wrong.map(|(code, found, expected)| format!("\n{code:?}: {found:?}, not {expected:?}")).collect();
        assert!(wrong.is_empty(), "in {}:{wrong}", self.0);
    }

    /// Each case is an operator, code, and its replacements in the default set with `¦` between them.
    #[track_caller]
    fn makes(&self, cases: &[(&str, &str, &str)]) {
        self.assert(cases.iter().map(|(operator, code, expected)| {
            let (operator, (_, all)) = (operator.parse().unwrap(), self.mutants(code));
            let found = all.into_iter().filter(|mutant| mutant.has_operator(operator) && !mutant.extra);
            let found = found
                .map(|mutant| if mutant.replacement.is_empty() { "∅".into() } else { mutant.replacement });
            (format!("{operator} {code}"), found.collect::<Vec<_>>().join(" ¦ "), (*expected).to_owned())
        }));
    }

    /// What `tell` says of the first mutant of the `7` in each code, or "never".
    #[track_caller]
    fn sevens(&self, tell: impl Fn(&Mutant) -> String, cases: &[(&str, &[&str])]) {
        let each = cases.iter().flat_map(|(expected, codes)| codes.iter().map(move |code| (expected, code)));
        self.assert(each.map(|(expected, code)| {
            let (text, all) = self.mutants(code);
            let seven = all.iter().find(|mutant| &text[mutant.span.range()] == "7");
            ((*code).to_owned(), seven.map_or("never".to_owned(), &tell), (*expected).to_owned())
        }));
    }

    #[track_caller]
    fn has_eligibility(&self, cases: &[(&str, &[&str])]) {
        self.sevens(|mutant| if mutant.extra { "on request" } else { "usual" }.to_owned(), cases);
    }

    #[track_caller]
    fn names(&self, cases: &[(&str, &[&str])]) {
        self.sevens(|mutant| mutant.item.clone(), cases);
    }
}

/// Each list has names with spaces between them.
#[track_caller]
fn assert_auxiliary(auxiliary: &str, sources: &str) {
    for (names, expected) in [(auxiliary, true), (sources, false)] {
        for name in names.split(' ') {
            assert_eq!(language_of(name.as_ref()).unwrap().is_auxiliary(name), expected, "{name}");
        }
    }
}
