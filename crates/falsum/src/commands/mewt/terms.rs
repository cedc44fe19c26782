//! Falsum's verdicts, operators and languages in the words of mewt and MuTON.

use std::path::Path;

use clap::ValueEnum;
use falsum_core::Verdict;
use falsum_mutate::{Operator, Severity, language_of};
use serde::Serialize;

const SHARED: &str = "ER CR IF IT NR WF AS LC BL AOS AAOS BOS BAOS SOS SAOS LOS COS RDV";
/// Each with its program and the slugs that it has besides the shared ones.
const LANGUAGES: &[(Program, &str, &str)] = &[
    (Program::Mewt, "cpp", "DAS VR MR"),
    (Program::Mewt, "go", "DR"),
    (Program::Mewt, "javascript/js", "NCR AWR"),
    (Program::Mewt, "javascript/jsx", "NCR AWR"),
    (Program::Mewt, "javascript/ts", "NCR AWR"),
    (Program::Mewt, "javascript/tsx", "NCR AWR"),
    (Program::Mewt, "rust", "RBR"),
    (Program::Mewt, "solidity", "RCI"),
    (Program::Muton, "func", "INF INT RZ UF SU SI SC DOS DAOS MOS MAOS"),
    (Program::Muton, "tact", "RZ UF TT TF SU SI SC"),
    (Program::Muton, "tolk", "RZ SU SI SC"),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Program {
    Mewt,
    Muton,
}

impl Program {
    pub const ALL: [Self; 2] = [Self::Mewt, Self::Muton];

    pub fn name(self) -> &'static str {
        ["mewt", "muton"][self as usize]
    }

    pub fn configuration(self) -> String {
        format!("{}.toml", self.name())
    }

    pub fn languages(self) -> impl Iterator<Item = (&'static str, Vec<Operator>)> {
        let operators = |own: &str| SHARED.split(' ').chain(own.split(' ')).flat_map(str::parse).collect();
        let own = LANGUAGES.iter().filter(move |(program, ..)| *program == self);
        own.map(move |(_, label, slugs)| (*label, operators(slugs)))
    }

    /// A folder or a glob stands for the files in the program's own languages.
    pub fn takes(self, path: &str, patterns: &[String]) -> bool {
        LANGUAGES.iter().any(|(program, label, _)| *program == self && *label == language(path))
            || patterns.iter().any(|pattern| pattern.strip_prefix("./") == Some(path))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, ValueEnum)]
#[value(rename_all = "verbatim")]
pub enum Status {
    Uncaught,
    TestFail,
    Timeout,
    Skipped,
}

impl From<Verdict> for Status {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Killed => Self::TestFail,
            Verdict::Timeout => Self::Timeout,
            Verdict::Survived | Verdict::Uncovered => Self::Uncaught,
            _ => Self::Skipped,
        }
    }
}

/// An operator that has no slug goes by its name.
pub fn slug(operator: Operator) -> &'static str {
    operator.general().slug().unwrap_or(operator.name())
}

pub fn severity(operator: Operator) -> Severity {
    operator.general().severity()
}

/// The operators that these words name, and the words that name none.
pub fn operators(words: &[String]) -> (Vec<Operator>, Vec<&str>) {
    let words = words.iter().map(|word| word.trim()).filter(|word| !word.is_empty());
    (
        words.clone().flat_map(str::parse).collect(),
        words.filter(|word| word.parse::<Operator>().is_err()).collect(),
    )
}

/// With no choice, those that have a slug.
pub fn is_chosen(choice: Option<&[Operator]>, operator: Operator) -> bool {
    let general = operator.general();
    choice.map_or(general.slug().is_some(), |choice| choice.contains(&operator) || choice.contains(&general))
}

pub fn language(path: &str) -> &'static str {
    match language_of(Path::new(path)).map_or("", |language| language.name()) {
        "javascript" if path.ends_with('x') => "javascript/jsx",
        "javascript" => "javascript/js",
        "typescript" if path.ends_with('x') => "javascript/tsx",
        "typescript" => "javascript/ts",
        name => name,
    }
}

/// Whether a word names a label such as `javascript/ts`, its family or its dialect.
pub fn is_language(word: &str, label: &str) -> bool {
    label.split('/').chain([label]).any(|name| name.eq_ignore_ascii_case(word))
}
