//! Writes a report as JUnit XML, with a suite for each file and a case for each mutant. An undetected mutant fails.
//!
//! The JUnit report of relations shares [`xml_text`] and [`write_suites`] with this one.

use std::io::{self, Write};

use falsum_core::{Report, Verdict};
use falsum_mutate::Lines;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite, XmlString};

use super::diff::Diff;
use super::{MARK, findings, printable};

/// quick-junit drops tabs, which would flatten a diff of Go. This stands in for them, since `printable` escapes it.
const TAB_PLACEHOLDER: &str = "\u{ffff}";

pub fn write(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let suites = report.files.iter().map(|file| {
        let (path, lines) = (xml_text(&file.path), Lines::new(&file.source));
        let mut suite = TestSuite::new(path.clone());
        for judged in &file.mutants {
            let (mutant, judgement) = (&judged.mutant, &judged.judgement);
            let mut status = status(judgement.verdict);
            if !matches!(status, TestCaseStatus::Success { .. }) {
                let place = findings::place(file, &lines, judged);
                let diff = Diff::new(&file.source, &lines, mutant).plain();
                let hint = findings::hint(report, file, judged, false).unwrap_or_default();
                status.set_message(judgement.verdict.name());
                status.set_description(xml_text(&format!("{place}\n{diff}{hint}")));
            }
            let name = format!("{}: {} {}", mutant.item, mutant.operator, mutant.id);
            let mut case = TestCase::new(xml_text(&name), status);
            case.set_classname(path.clone()).set_time(judgement.duration);
            case.extra.insert("file".into(), path.clone());
            case.extra.insert("line".into(), lines.line(mutant.span.start).to_string().into());
            suite.add_test_case(case);
        }
        suite
    });
    let unjudged = report.unjudged.iter().map(|source| {
        let (mut suite, mut status) = (TestSuite::new(xml_text(&source.path)), status(Verdict::Error));
        status.set_message(xml_text(&source.problem));
        suite.add_test_case(TestCase::new("not judged", status));
        suite
    });
    write_suites(out, suites.chain(unjudged))
}

fn status(verdict: Verdict) -> TestCaseStatus {
    match verdict {
        Verdict::Killed | Verdict::Timeout => TestCaseStatus::success(),
        Verdict::Survived | Verdict::Uncovered => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Verdict::Error | Verdict::Flaky => TestCaseStatus::non_success(NonSuccessKind::Error),
        _ => TestCaseStatus::skipped(),
    }
}

/// Prepares a user's text for [`write_suites`]. Control characters are shown as escapes, and not dropped.
pub(super) fn xml_text(text: &str) -> XmlString {
    printable(text).replace('\t', TAB_PLACEHOLDER).into()
}

/// Writes a whole document. The comment by which Falsum knows its own reports follows the XML declaration.
pub(super) fn write_suites(
    out: &mut dyn Write,
    suites: impl IntoIterator<Item = TestSuite>,
) -> io::Result<()> {
    let xml =
        quick_junit::Report::new("Falsum").add_test_suites(suites).to_string().map_err(io::Error::other)?;
    let mut lines = xml.lines();
    writeln!(out, "{}\n{MARK}", lines.next().unwrap_or_default())?;
    lines.try_for_each(|line| writeln!(out, "{}", line.replace(TAB_PLACEHOLDER, "\t")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_has_its_mark_and_keeps_tabs() {
        let (mut suite, mut out) = (TestSuite::new("a"), Vec::new());
        suite.set_system_out(xml_text("\tif a < b\n\u{1b}[31m\u{ffff}"));
        write_suites(&mut out, [suite]).unwrap();
        let xml = String::from_utf8(out).unwrap();
        assert!(xml.starts_with("<?xml ") && xml.lines().nth(1) == Some(MARK), "{xml}");
        assert!(xml.contains(">\tif a &lt; b\n\\u{1b}[31m\\u{ffff}<"), "{xml}");
    }
}
