//! What people have decided about mutants: those that they accept, and questions with their answers.
//!
//! The file is meant for git. A key keeps its meaning; a file that needs a new one gets a new `version`.

mod record;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::Path;

use falsum_core::{Error, Judgement, Reason, Report, Result, Verdict};
use falsum_mutate::tokens::fingerprint;
use falsum_mutate::{Language, Mutant, MutantId, language_of, mutate};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};

pub use self::record::{accept, answer, ask, withdraw};
use crate::{Project, reading};

const VERSION: u32 = 1;

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Decisions {
    #[serde(rename = "version")]
    _version: Option<u32>,
    pub accepted: Vec<Acceptance>,
    #[serde(rename = "question")]
    pub questions: Vec<Question>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Acceptance {
    #[serde(deserialize_with = "whole_id")]
    pub id: String,
    pub path: String,
    /// The function, for readers.
    #[serde(default)]
    pub item: String,
    /// The mutant in words, for readers.
    #[serde(default)]
    pub change: String,
    pub why: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Question {
    /// The mutant that it is about.
    #[serde(deserialize_with = "whole_id")]
    pub id: String,
    pub path: String,
    #[serde(default)]
    pub item: String,
    /// A hash of the function as it was when the question was asked. With another, the question is stale.
    pub code: Option<String>,
    pub text: String,
    /// Whether today's behaviour is intended. Missing while the question is open.
    pub intended: Option<bool>,
    /// What the owner has added to the answer.
    pub why: Option<String>,
}

#[derive(Deserialize)]
struct Version {
    version: Option<u32>,
}

fn whole_id<'de, D: Deserializer<'de>>(source: D) -> std::result::Result<String, D::Error> {
    let id = String::deserialize(source)?.trim().to_lowercase();
    let is_whole = id.parse::<MutantId>().is_ok_and(|parsed| parsed.to_string() == id);
    is_whole.then_some(id).ok_or_else(|| de::Error::custom("an id is twelve hexadecimal digits"))
}

fn unusable(problem: impl std::fmt::Display) -> Error {
    Error::Usage(format!("{}: {}", Project::DECISIONS, problem.to_string().trim_end()))
}

fn misread(problem: String) -> Error {
    Error::Usage(format!("{}{problem}", Project::DECISIONS))
}

/// Empty if there is no such file.
fn text_in(folder: &Path) -> Result<String> {
    match File::open(folder.join(Project::DECISIONS)) {
        Ok(file) => reading::text_of(file, 16).map_err(misread),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        Err(error) => Err(unusable(error)),
    }
}

impl Decisions {
    pub fn load(project: &Project) -> Result<Self> {
        Self::parse(&text_in(project.content())?)
    }

    pub(crate) fn parse(text: &str) -> Result<Self> {
        if text.lines().any(|line| line.starts_with("<<<<<<< ")) && text.parse::<toml::Table>().is_err() {
            return Err(unusable("it has a conflict from a merge; keep the entries of both sides"));
        }
        let describe = |error| misread(reading::describe(text, &error));
        reading::check_version(toml::from_str::<Version>(text).map_err(describe)?.version, VERSION)
            .map_err(misread)?;
        toml::from_str(text).map_err(describe)
    }

    /// The reason to ignore each accepted mutant.
    pub(crate) fn reasons(&self) -> HashMap<MutantId, Reason> {
        self.accepted
            .iter()
            .filter_map(|one| Some((one.id.parse().ok()?, Reason::Accepted(one.why.clone()))))
            .collect()
    }

    /// Brings verdicts in line with the file as it is now.
    pub(crate) fn apply(&self, mut report: Report) -> Report {
        let mut reasons = self.reasons();
        for judged in report.files.iter_mut().flat_map(|file| &mut file.mutants) {
            if let Some(reason) = reasons.remove(&judged.mutant.id) {
                judged.judgement = Judgement::new(Verdict::Ignored, reason);
            } else if judged.judgement.is_accepted() {
                judged.judgement = Judgement::pending();
            }
        }
        report
    }

    /// The question about a mutant, if its function still has the fingerprint `code`.
    pub fn question(&self, id: MutantId, code: &str) -> Option<&Question> {
        let asked = self.questions.iter().rfind(|question| question.id == id.to_string());
        asked.filter(|question| question.code.as_ref().is_none_or(|then| then == code))
    }

    /// The acceptances whose mutants are gone.
    pub fn stale(&self, project: &Project) -> Vec<&Acceptance> {
        let present = ids_in(project, self.accepted.iter().map(|one| &*one.path), |_, _, _| true);
        self.accepted.iter().filter(|one| !present.contains(&one.id)).collect()
    }

    /// The questions whose mutants are gone, or whose functions have changed.
    pub fn stale_questions(&self, project: &Project) -> Vec<&Question> {
        let current =
            ids_in(project, self.questions.iter().map(|one| &*one.path), |language, text, mutant| {
                self.questions.iter().any(|one| one.id == mutant.id.to_string())
                    && self.question(mutant.id, &fingerprint(language, text, mutant.span)).is_some()
            });
        self.questions.iter().filter(|one| !current.contains(&one.id)).collect()
    }
}

/// The ids of the wanted mutants in these files.
fn ids_in<'a>(
    project: &Project,
    paths: impl Iterator<Item = &'a str>,
    is_wanted: impl Fn(&dyn Language, &str, &Mutant) -> bool,
) -> HashSet<String> {
    let of_file = |path: &str| {
        let language = language_of(Path::new(path))?;
        let text = falsum_mutate::decode(language, fs::read(project.content().join(path)).ok()?)?;
        let mut mutants = mutate(language, path, &text).ok()?.mutants;
        mutants.retain(|mutant| is_wanted(language, &text, mutant));
        Some(mutants.into_iter().map(|mutant| mutant.id.to_string()))
    };
    paths.collect::<BTreeSet<_>>().into_iter().filter_map(of_file).flatten().collect()
}
