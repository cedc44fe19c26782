//! The rules by which mutants are judged. This crate knows no build tool, no language and no database.
//!
//! Judging one build goes through the modules in this order:
//!
//! 1. [`baseline`] lists the tests and runs them with no mutant, which gives the [`suite`].
//! 2. [`reuse`] finds the verdicts that still hold after an edit.
//! 3. [`schedule`] hands each other mutant to a worker, with the tests to try.
//! 4. [`confirm`] decides whether a failure is a kill.
//! 5. [`settle`] has the whole suite check the mutants that were not detected.
//!
//! Build tools come in through [`ecosystem::Ecosystem`] and [`runner::Runner`]. Processes, folders and the store come in
//! through traits that the engine implements, so that all of this is tested with fakes.

pub mod baseline;
pub mod confirm;
mod context;
pub mod ecosystem;
mod error;
mod event;
#[cfg(test)]
mod fake;
mod path;
mod pool;
mod reason;
mod report;
pub mod reuse;
pub mod runner;
pub mod schedule;
pub mod settle;
mod source;
pub mod suite;
mod test_role;
mod text;
mod verdict;

pub use context::{BuildDir, BuildDirs, Options, PreparedRun, UnitContext, VerdictStore};
pub use error::{Error, Result};
pub use event::{Event, Note, Observer, Warning};
pub use path::{RelativePath, depth_in_repository, normalize, resolve};
pub use pool::Pool;
pub use reason::{Overrun, PlainReason, Reason};
pub use report::{FileReport, Judged, Report, Tally, TestName, Unjudged};
pub use source::{SourceFile, Subject, by_file, spliced};
pub use test_role::{
    TestRole, is_secondary_folder, is_test_code, is_test_folder, is_test_side, may_be_kit, may_serve_tests,
};
pub use text::{error_line, excerpt, names_test, quote};
pub use verdict::{JudgedOn, Judgement, Route, TestId, Verdict};
