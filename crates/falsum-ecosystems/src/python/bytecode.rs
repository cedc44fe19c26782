//! Asking the project's interpreter which mutants compile to the bytecode of the original.

use std::fs;
use std::path::Path;

use falsum_core::runner::{Placement, Preparation};
use falsum_core::{Result, Subject};
use falsum_mutate::Operator;
use falsum_sandbox::Launch;
use serde_json::json;

/// Words that the compiler may fold away, beside numbers.
const FOLDED: &[&str] =
    &["False", "None", "True", "and", "assert", "continue", "not", "or", "pass", "return"];

/// Whether the same code could come of a mutant. Nearly all fail this, and so cost nothing.
fn is_candidate(Subject { file, mutant }: &Subject) -> bool {
    let old = &file.text[mutant.span.range()];
    let mut words = old.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    let is_constant =
        words.all(|word| word.starts_with(|c: char| c.is_ascii_digit()) || FOLDED.contains(&word));
    is_constant
        && match mutant.operator {
            Operator::DeleteStatement | Operator::FunctionBody => {
                ["assert True", "continue", "pass", "return", "return None"].contains(&old)
            }
            Operator::Number => file.text[..mutant.span.start].ends_with("while "),
            Operator::DropSign => old == "-0",
            Operator::Arithmetic
            | Operator::Bitwise
            | Operator::Shift
            | Operator::Logical
            | Operator::ConditionFalse
            | Operator::ConditionTrue
            | Operator::LoopFalse => true,
            _ => false,
        }
}

/// Settles the placements of the mutants that it proves. If the interpreter gives no answer, that is none.
pub fn prove(
    job: &mut Preparation,
    python: Launch,
    runtime: &Path,
    placements: &mut [Placement],
) -> Result<()> {
    let candidates: Vec<_> =
        job.subjects.iter().enumerate().filter(|(_, subject)| is_candidate(subject)).collect();
    if candidates.is_empty() {
        return Ok(());
    }
    let files = candidates.chunk_by(|(_, a), (_, b)| a.file.path == b.file.path).map(|in_file| {
        let splices = in_file.iter().map(|(index, Subject { mutant, .. })| {
            json!([index, mutant.span.start, mutant.span.end, mutant.replacement])
        });
        json!([in_file[0].1.file.text, splices.collect::<Vec<_>>()])
    });
    let [question, answer] = ["splices.json", "same.json"].map(|name| job.worker.scratch().join(name));
    fs::write(&question, json!(files.collect::<Vec<_>>()).to_string())?;
    let paths =
        [runtime.join("falsum_bytecode.py"), question].map(|path| path.to_string_lossy().into_owned());
    let launch =
        Launch { stdout_file: Some(answer.clone()), ..python.args(["-ISB", "-Wignore"]).args(paths) };
    if job.worker.build(launch)?.succeeded() {
        for index in serde_json::from_slice::<Vec<usize>>(&fs::read(answer)?).unwrap_or_default() {
            placements[index] = Placement::Equivalent("it compiles to the same bytecode");
        }
    }
    Ok(())
}
