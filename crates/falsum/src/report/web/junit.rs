//! Writes the outcomes of relations as JUnit XML. A violation is a failure, and an inconclusive run is an error.

use std::io::{self, Write};
use std::time::Duration;

use falsum_relations::{Outcome, Verdict};
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{details, facts};
use crate::report::junit::{write_suites, xml_text};

pub fn write(out: &mut dyn Write, outcomes: &[Outcome]) -> io::Result<()> {
    let mut suite = TestSuite::new("relations");
    suite.add_test_cases(outcomes.iter().map(test_case));
    write_suites(out, [suite])
}

fn test_case(outcome: &Outcome) -> TestCase {
    let mut status = match outcome.verdict {
        Verdict::Pass => TestCaseStatus::success(),
        Verdict::Violation => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Verdict::Inconclusive => TestCaseStatus::non_success(NonSuccessKind::Error),
        Verdict::Skip | Verdict::OutOfDomain => TestCaseStatus::skipped(),
    };
    let description = [vec![outcome.reason.clone()], details(outcome, usize::MAX)].concat().join("\n");
    let mut output = vec![facts(outcome)];
    if outcome.verdict == Verdict::Pass {
        output.push(description);
    } else {
        status.set_message(xml_text(&outcome.reason)).set_description(xml_text(&description));
        let files = outcome.runs.iter().filter_map(|run| run.screenshot.as_ref()).chain(&outcome.traces);
        output.extend(files.map(|path| format!("[[ATTACHMENT|{}]]", path.display())));
    }
    let mut case = TestCase::new(&outcome.id, status);
    case.set_classname(outcome.template.to_string())
        .set_time(Duration::from_secs_f64(outcome.seconds))
        .set_system_out(xml_text(&output.join("\n")));
    case.extra.insert("file".into(), xml_text(&outcome.file));
    case
}
