//! Checking a new test: that it is sound, and where the behaviour that it expects comes from.

mod change;
mod failure;
mod refusals;
mod requirement;
mod runs;

use std::collections::HashSet;

use falsum_core::{Observer, Result, Subject, TestName, names_test};
use falsum_mutate::Lines;
use falsum_mutate::comments::comments_near;
use falsum_mutate::describe::{describe_behaviour, describe_change, quote_code};
use falsum_mutate::tokens::fingerprint;
use falsum_sandbox::Stop;
use schemars::JsonSchema;
use serde::Serialize;

use self::change::ChangeSummary;
use self::failure::Code;
use self::refusals::Checker;
pub use self::requirement::Requirement;
use self::runs::run_tests;
use crate::decisions::{Decisions, Question};
use crate::gate::{Change, Range, TestCode};
use crate::names::mentions;
use crate::run::RunContext;
use crate::stored::{Stored, stored_settings};
use crate::{Project, Settings};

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
    let change =
        Change::open(project.root(), &Range { staged: false, base: request.base.clone() }, project.registry)?;
    request.requirement.iter().try_for_each(|requirement| requirement.check(&change))?;
    let settings = settings
        .clone()
        .continuing(stored_settings(project, Stored::Latest)?.unwrap_or_default(), project.registry);
    let settings = Settings { plain: true, jobs: Some(1), ..settings };
    let run = RunContext::open(project, &settings, observe)?;
    let (state, decisions) = (&run.state, Decisions::load(project)?);
    let sources = project.all_sources(&state.snapshot);
    let summary = ChangeSummary::of(&change, &state.snapshot, &sources)?;
    // This comes first, since such an edit may have taken the mutant with it.
    if !summary.product.is_empty() {
        let text = format!(
            "The change touches production code: {}. Undo that, or commit it apart from the test.",
            summary.product[..summary.product.len().min(10)].join(", ")
        );
        return Ok(Verification::refused(Fault::ProductChanged, text));
    }
    let inventory = run.whole_inventory()?;
    let subjects = inventory.find(&request.ids)?;
    let test_code = TestCode::read(project, &state.snapshot);
    let code = Code {
        registry: project.registry,
        root: state.snapshot.root(),
        files: state.snapshot.files().collect(),
        sources: sources.into_keys().collect(),
    };
    let checker = Checker { code, summary: &summary, request };
    let choose = |tests: &[TestName]| -> HashSet<usize> {
        if request.tests.is_empty() {
            return summary.tests.iter().flat_map(|change| test_code.choose(change, tests)).collect();
        }
        let is_named =
            |name: &str| request.tests.iter().any(|given| names_test(given, name) || mentions(name, given));
        (0..tests.len()).filter(|index| is_named(&tests[*index].name)).collect()
    };
    let mut pool = run.start_workers(stop)?;
    let mut found = Verification {
        result: Conclusion::Verified,
        refusals: Vec::new(),
        tests: Vec::new(),
        passes: 0,
        mutants: Vec::new(),
    };
    for (partition, subjects) in run.partition(subjects) {
        let method = run.suite_method(partition)?;
        let tried = run.in_unit(&method, &inventory, &subjects, |unit, subjects| {
            run_tests(unit, &mut pool, subjects, request.runs, choose)
        })?;
        found.refusals.extend(checker.of_original(&tried));
        found.passes = if found.tests.is_empty() { tried.passes } else { found.passes.min(tried.passes) };
        found.tests.extend(tried.tests.iter().map(|test| test.name.clone()));
        for (subject, on_mutant) in subjects.iter().zip(&tried.mutants) {
            found.mutants.push(checked(
                subject,
                checker.of_mutant(subject, on_mutant, &tried),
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
    let comments = comments_near(file.language, &file.text, mutant.span).into_iter().take(MOST_REMARKS);
    let mut checked = Checked {
        id: mutant.id.to_string(),
        path: file.path.to_string(),
        line: lines.line(mutant.span.start),
        change: describe_change(&file.text, mutant),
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
                .map_or(String::new(), |line| format!(", as in {}", quote_code(line.trim_end_matches(';'))));
            checked.question = Some(format!(
                "{}{expected}; is that intended?",
                describe_behaviour(file.language, &file.text, mutant)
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
