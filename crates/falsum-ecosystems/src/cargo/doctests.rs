//! Doctests, kept as programs so that each is compiled once and then run like any other test.

use std::collections::HashMap;

use falsum_core::runner::{BuildDepth, Conditions, Outcome, Run, TestGroup, TestGroups, Worker};
use falsum_core::{Result, excerpt};
use falsum_sandbox::{Finished, Launch};

use super::capture::Capture;
use super::harness::under;
use super::libtest;

/// Since edition 2024 one program holds many doctests, and starts itself through these variables for each.
const MERGED_PROGRAM: &str = "RUSTDOC_DOCTEST_BIN_PATH";
const MERGED_INDEX: &str = "RUSTDOC_DOCTEST_RUN_NB_TEST";

struct Doctest {
    key: String,
    name: String,
    program: Program,
}

enum Program {
    Runs {
        launch: Box<Launch>,
        must_panic: bool,
    },
    /// A `no_run` or `compile_fail` test, which has passed already.
    OnlyCompiled,
    /// With what rustdoc said when it did not compile as it should.
    Refused(String),
}

/// `report` is what rustdoc printed, with each captured program taken to have panicked.
pub fn groups(
    worker: &mut dyn Worker,
    mut captures: Vec<Capture>,
    report: &str,
    cargo: &Finished,
) -> Result<TestGroups> {
    let mut doctests = Vec::new();
    let mut add =
        |name: &str, program| doctests.push(Doctest { key: String::new(), name: name.to_owned(), program });
    let mut must_panic = Vec::new();
    for line in libtest::lines(report) {
        if line.result == "FAILED" {
            let said = libtest::failure_of(report, line.name).unwrap_or_default();
            let found = captures
                .iter()
                .position(|capture| capture.token.as_ref().is_some_and(|token| said.contains(token)));
            add(
                line.name,
                match found {
                    Some(index) => {
                        Program::Runs { launch: captures.remove(index).launch.into(), must_panic: false }
                    }
                    None => Program::Refused(said.to_owned()),
                },
            );
        } else if line.suffix.starts_with(" - compile") {
            add(line.name, Program::OnlyCompiled);
        } else if line.result == "ok" {
            must_panic.push(line.name);
        }
    }
    for Capture { launch, program, token, .. } in captures {
        // A merged program's output goes straight through, and that of one that must panic is dropped.
        if token.is_some_and(|token| report.contains(&token)) {
            // With `true` to start in its own place, it lists its tests in order and runs none.
            let listing = worker.scratch().join("listing");
            worker.test(Launch {
                stdout_file: Some(listing.clone()),
                ..launch.clone().env(MERGED_PROGRAM, "true")
            })?;
            let listing = std::fs::read_to_string(listing)?;
            for (index, line) in libtest::lines(&listing).enumerate() {
                if line.suffix.starts_with(" - compile") {
                    add(line.name, Program::OnlyCompiled);
                } else if !line.result.starts_with("ignored") {
                    let own = launch.clone().env(MERGED_INDEX, index.to_string());
                    add(
                        line.name,
                        Program::Runs { launch: own.into(), must_panic: line.suffix == " - should panic" },
                    );
                }
            }
        } else {
            let bytes = std::fs::read(&program)?;
            let is_named = |name: &&str| {
                let symbol = format!("_{}_", line_number(name));
                let mains = bytes.windows(14).enumerate().filter(|(_, start)| *start == b"_doctest_main_");
                mains.take(1).any(|(at, _)| {
                    String::from_utf8_lossy(&bytes[at..bytes.len().min(at + 200)]).contains(&symbol)
                })
            };
            let index = must_panic.iter().position(is_named).unwrap_or(0);
            add(
                if must_panic.is_empty() { "a doctest that must panic" } else { must_panic.remove(index) },
                Program::Runs { launch: launch.into(), must_panic: true },
            );
        }
    }
    if doctests.is_empty() && !cargo.succeeded() {
        doctests.push(Doctest {
            key: String::new(),
            name: "doctests".to_owned(),
            program: Program::Refused(excerpt(&cargo.output)),
        });
    }

    // A splice can move a doctest's line, but not its place among those of its item.
    doctests
        .sort_by_cached_key(|doctest| (without_line(&doctest.name).to_owned(), line_number(&doctest.name)));
    let mut counts = HashMap::new();
    let keyed = doctests.into_iter().map(|mut doctest| {
        let item = without_line(&doctest.name).to_owned();
        doctest.key =
            format!("{item} {}", counts.entry(item.clone()).and_modify(|count| *count += 1).or_insert(0));
        Box::new(doctest) as Box<dyn TestGroup>
    });
    Ok(keyed.collect())
}

fn without_line(name: &str) -> &str {
    name.rsplit_once("(line ").map_or(name, |(item, _)| item)
}

fn line_number(name: &str) -> usize {
    name.rsplit_once("(line ").and_then(|(_, line)| line.trim_end_matches(')').parse().ok()).unwrap_or(0)
}

impl TestGroup for Doctest {
    fn key(&self) -> &str {
        &self.key
    }

    fn file(&self) -> &str {
        self.name.split(" - ").next().unwrap_or_default()
    }

    fn depth(&self) -> BuildDepth {
        BuildDepth::Full
    }

    fn list(&self, _: &mut dyn Worker) -> Result<Vec<String>> {
        Ok(vec![self.name.clone()])
    }

    fn run(&self, worker: &mut dyn Worker, _: &[&str], conditions: Conditions) -> Result<Run> {
        let (launch, must_panic) = match &self.program {
            Program::Runs { launch, must_panic } => (launch, must_panic),
            Program::OnlyCompiled => return Ok(Run::unstarted(Outcome::Passed, String::new())),
            Program::Refused(said) => return Ok(Run::unstarted(Outcome::Failed, said.clone())),
        };
        let mut run = Run::of(worker.test(under(Launch::clone(launch), conditions))?);
        match run.outcome {
            Outcome::Passed if *must_panic => {
                run.outcome = Outcome::Failed;
                run.finished.output.push_str("the doctest did not panic, as it should");
            }
            Outcome::Failed if *must_panic => run.outcome = Outcome::Passed,
            _ => {}
        }
        Ok(run)
    }
}
