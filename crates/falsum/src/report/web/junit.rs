//! Relations as JUnit XML: a violation is a failure, and an inconclusive run an error.

use std::io::{self, Write};

use falsum_relations::{Outcome, Verdict};

use super::{count, details, facts};
use crate::report::{MARK, markup};

pub fn write(out: &mut dyn Write, outcomes: &[Outcome]) -> io::Result<()> {
    let [passed, failures, errors] =
        [Verdict::Pass, Verdict::Violation, Verdict::Inconclusive].map(|verdict| count(outcomes, verdict));
    let (tests, skipped) = (outcomes.len(), outcomes.len() - passed - failures - errors);
    let counts = format!(r#"tests="{tests}" failures="{failures}" errors="{errors}" skipped="{skipped}""#);
    writeln!(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{MARK}")?;
    writeln!(out, "<testsuites name=\"Falsum\" {counts}>\n  <testsuite name=\"relations\" {counts}>")?;
    for outcome in outcomes {
        let Outcome { id, template, seconds, .. } = outcome;
        let (file, reason) = (markup(&outcome.file), markup(&outcome.reason));
        writeln!(
            out,
            r#"    <testcase name="{id}" classname="{template}" file="{file}" time="{seconds:.3}">"#
        )?;
        let element = match outcome.verdict {
            Verdict::Pass => None,
            Verdict::Violation => Some("failure"),
            Verdict::Inconclusive => Some("error"),
            Verdict::Skip | Verdict::OutOfDomain => Some("skipped"),
        };
        let text = markup(&[vec![outcome.reason.clone()], details(outcome, usize::MAX)].concat().join("\n"));
        let files = outcome.runs.iter().filter_map(|run| run.screenshot.as_ref()).chain(&outcome.traces);
        let mut said: String =
            files.map(|path| format!("\n[[ATTACHMENT|{}]]", markup(&path.to_string_lossy()))).collect();
        match element {
            Some(element) => writeln!(out, r#"      <{element} message="{reason}">{text}</{element}>"#)?,
            None => said = format!("\n{text}"),
        }
        writeln!(out, "      <system-out>{}{said}</system-out>\n    </testcase>", facts(outcome))?;
    }
    writeln!(out, "  </testsuite>\n</testsuites>")
}
