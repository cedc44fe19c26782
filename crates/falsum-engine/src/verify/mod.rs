//! Checking a new test: that it is sound, and where the behaviour that it expects comes from.

mod change;
mod failure;
mod requirement;
mod rulings;

use std::collections::HashSet;

use falsum_mutate::Lines;
use falsum_mutate::evidence::{behaviour, change, fingerprint, quoted, remarks};
use falsum_sandbox::Stop;
use schemars::JsonSchema;
use serde::Serialize;

use self::change::Survey;
use self::failure::Code;
pub use self::requirement::Requirement;
use self::rulings::Examiner;
use crate::decisions::{Decisions, Question};
use crate::gate::{Change, Range, TestCode};
use crate::inventory::{Inventory, Subject};
use crate::judge::{Court, Ledger};
use crate::names::mentions;
use crate::precedent::Outlines;
use crate::runner::{Methods, names_test};
use crate::state::State;
use crate::stored::stored_settings;
use crate::worker::Pool;
use crate::{Observer, Project, Result, Settings, TestName};

/// Nothing is recorded under it.
const METHOD: &str = "verify";
const MOST_REMARKS: usize = 3;

pub struct Request {
    pub ids: Vec<String>,
    /// The change is all since HEAD parted from this commit, and not since HEAD.
    pub base: Option<String>,
    /// Names or globs of tests, in place of those that the change adds or edits.
    pub tests: Vec<String>,
    pub runs: Option<usize>,
    pub requirement: Option<Requirement>,
}

/// From the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Conclusion {
    Verified,
    /// The test is sound, but only the code says that this is the right behaviour.
    PinsCurrentBehaviour,
    Refused,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Fault {
    ProductChanged,
    NoNewTest,
    FailsOnOriginal,
    Flaky,
    BreaksOtherTests,
    AssertsNothing,
    PassesOnMutant,
    NotAnAssertion,
    /// The mutant does not compile, or is equivalent.
    Unkillable,
    /// The owner has answered that the behaviour is not intended.
    NotIntended,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Refusal {
    pub fault: Fault,
    pub text: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Verification {
    /// The worst of the mutants'.
    pub result: Conclusion,
    /// What is wrong with the change as a whole.
    pub refusals: Vec<Refusal>,
    /// The tests that were checked.
    pub tests: Vec<String>,
    /// How often they have passed on the code as it is.
    pub passes: usize,
    pub mutants: Vec<Checked>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Checked {
    pub id: String,
    pub path: String,
    pub line: usize,
    pub change: String,
    pub result: Conclusion,
    pub refusal: Option<Refusal>,
    /// The test that fails on the mutant, and its assertion.
    pub killed_by: Option<String>,
    pub assertion: Option<String>,
    /// Where the expected behaviour comes from.
    pub source: Option<String>,
    /// What to ask the owner, if it comes from nowhere.
    pub question: Option<String>,
    /// The lines of comments near the code, which may be a requirement or contradict it.
    pub comments_at: Vec<usize>,
}

impl Verification {
    fn refused(fault: Fault, text: String) -> Self {
        let refusals = vec![Refusal { fault, text }];
        Self { result: Conclusion::Refused, refusals, tests: Vec::new(), passes: 0, mutants: Vec::new() }
    }
}

pub fn verify(
    project: &Project,
    request: &Request,
    settings: &Settings,
    stop: &Stop,
    observe: Observer,
) -> Result<Verification> {
    let change = Change::open(project.root(), &Range { staged: false, base: request.base.clone() })?;
    request.requirement.iter().try_for_each(|requirement| requirement.check(&change))?;
    let (state, decisions) =
        (State::open(project, settings.output.as_deref(), &settings.access)?, Decisions::load(project)?);
    let sources = project.all_sources(&state.snapshot);
    let survey = Survey::of(&change, &state.snapshot, &sources)?;
    // This comes first, since such an edit may have taken the mutant with it.
    if !survey.product.is_empty() {
        let text = format!(
            "The change touches production code: {}. Undo that, or commit it apart from the test.",
            survey.product[..survey.product.len().min(10)].join(", ")
        );
        return Ok(Verification::refused(Fault::ProductChanged, text));
    }
    let inventory = Inventory::whole(project, &state.snapshot)?;
    let subjects = inventory.find(&request.ids)?;
    let settings = &Settings {
        plain: true,
        jobs: Some(1),
        ..settings.clone().continuing(stored_settings(project)?.unwrap_or_default())
    };
    let (methods, test_code) =
        (Methods::new(project, settings, &state)?, TestCode::read(project, &state.snapshot));
    let court =
        Court { state: &state, files: inventory.0.iter().collect(), outlines: &Outlines::default(), observe };
    let code = Code {
        root: state.snapshot.root(),
        files: state.snapshot.files().collect(),
        sources: sources.into_keys().collect(),
    };
    let examiner = Examiner { code, survey: &survey, request };
    let choose = |tests: &[TestName]| -> HashSet<usize> {
        if request.tests.is_empty() {
            return survey.tests.iter().flat_map(|change| test_code.choose(change, tests)).collect();
        }
        let is_named =
            |name: &str| request.tests.iter().any(|given| names_test(given, name) || mentions(name, given));
        (0..tests.len()).filter(|index| is_named(&tests[*index].name)).collect()
    };
    let (mut pool, ledger) =
        (Pool::start(&state, settings, stop)?, Ledger::open(&state.store, METHOD, &[], true, observe)?);
    let mut found = Verification {
        result: Conclusion::Verified,
        refusals: Vec::new(),
        tests: Vec::new(),
        passes: 0,
        mutants: Vec::new(),
    };
    for (share, subjects) in methods.shares(subjects.into_iter()) {
        let method = methods.retest(share.unit).or_else(|_| methods.first(share))?;
        let hearing = court.hear(&mut pool, &method, (&subjects, &ledger), request.runs, choose)?;
        found.refusals.extend(examiner.of_original(&hearing));
        found.passes = if found.tests.is_empty() { hearing.passes } else { found.passes.min(hearing.passes) };
        found.tests.extend(hearing.tests.iter().map(|test| test.name.clone()));
        for (subject, reaction) in subjects.iter().zip(&hearing.mutants) {
            found.mutants.push(checked(
                subject,
                examiner.of_mutant(subject, reaction, &hearing),
                request,
                &decisions,
            ));
        }
    }
    let refused = (!found.refusals.is_empty()).then_some(Conclusion::Refused);
    found.result =
        found.mutants.iter().map(|mutant| mutant.result).chain(refused).max().unwrap_or(Conclusion::Refused);
    Ok(found)
}

/// `kill` is the test that fails and its assertion, or why none counts.
fn checked(
    &Subject { file, mutant }: &Subject,
    kill: std::result::Result<(String, Option<String>), Refusal>,
    request: &Request,
    decisions: &Decisions,
) -> Checked {
    let code = fingerprint(file.language, &file.text, mutant.span);
    let (lines, asked) = (Lines::new(&file.text), decisions.question(mutant.id, &code));
    let comments = remarks(file.language, &file.text, mutant.span).into_iter().take(MOST_REMARKS);
    let mut checked = Checked {
        id: mutant.id.to_string(),
        path: file.path.clone(),
        line: lines.line(mutant.span.start),
        change: change(&file.text, mutant),
        result: Conclusion::Refused,
        refusal: kill.as_ref().err().cloned(),
        killed_by: None,
        assertion: None,
        source: None,
        question: None,
        comments_at: comments.map(|span| lines.line(span.start)).collect(),
    };
    let Ok((test, assertion)) = kill else { return checked };
    let added = |why: &Option<String>| why.as_ref().map_or(String::new(), |why| format!(" ({why})"));
    match (asked, &request.requirement) {
        (Some(Question { intended: Some(false), text, why, .. }), _) => {
            let text =
                format!("This test would freeze a bug. The owner has answered no{} to: {text}", added(why));
            checked.refusal = Some(Refusal { fault: Fault::NotIntended, text });
        }
        (_, Some(Requirement { path, line, quotation })) => {
            checked.source = Some(format!("{path}:{line}: \"{quotation}\""))
        }
        (Some(Question { intended: Some(true), text, why, .. }), _) => {
            checked.source = Some(format!("the owner has answered yes{} to: {text}", added(why)))
        }
        (Some(open), _) => checked.question = Some(open.text.clone()),
        (None, None) => {
            let expected = assertion
                .as_ref()
                .map_or(String::new(), |line| format!(", as in {}", quoted(line.trim_end_matches(';'))));
            checked.question = Some(format!(
                "{}{expected}; is that intended?",
                behaviour(file.language, &file.text, mutant)
            ));
        }
    }
    checked.result = match (&checked.refusal, &checked.source) {
        (Some(_), _) => Conclusion::Refused,
        (_, Some(_)) => Conclusion::Verified,
        _ => Conclusion::PinsCurrentBehaviour,
    };
    Checked { killed_by: Some(test), assertion, ..checked }
}
