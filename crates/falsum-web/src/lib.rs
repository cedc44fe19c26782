//! Admits relations: a relation is trusted once a mutant of the app has made it fail. Such a mutant is a falsifier.
//!
//! - `code` and `packages` find the files to mutate, and `app_build` builds a copy of the app with the mutants.
//! - `switch` turns one mutant on in the running app, and records coverage.
//! - `candidate` holds the baseline and the coverage of one relation, and `ranking` orders the mutants that it reaches.
//! - `tester` runs a relation against one mutant, and `effects` stores what happened.
//!
//! `search` uses these for `falsum web falsify`, and `matrix` for `falsum web report`. Throughout, a `subject: usize`
//! is the index of a mutant in `MutantTester::subjects`.

mod app_build;
mod candidate;
mod code;
mod effects;
mod error;
mod matrix;
mod packages;
mod ranking;
mod results;
mod search;
mod switch;
mod tester;

use std::path::Path;

pub use code::stale_relations;
pub use effects::Effect;
pub use error::{Error, Result};
use falsum_core::ecosystem::Registry;
use falsum_core::{Event, Observer};
use falsum_engine::run::RunContext;
use falsum_engine::{Access, Settings};
use falsum_mutate::{Certainty, Operator};
use falsum_relations::RelationRunner;
pub use matrix::{KillMatrix, MatrixRow, Sample, kill_matrix};
pub use results::{Conclusion, MutantResult, SearchResult};
pub use search::{SearchOptions, falsify};

use self::app_build::AppBuild;
use self::code::AppCode;
use self::effects::EffectStore;
use self::tester::MutantTester;

/// Says which of the app's code to mutate, how to build it, and which mutants to try.
#[derive(Clone)]
pub struct MutationSettings {
    /// Paths, globs and installed packages. An empty list means the project's own sources.
    pub mutate: Vec<String>,
    pub exclude: Vec<String>,
    /// A shell command that runs in the mirror before the app starts.
    pub build: Option<String>,
    /// Narrows this one run to some of that code.
    pub paths: Vec<String>,
    pub operators: Vec<Operator>,
    pub extras: bool,
    pub plain: bool,
    pub access: Access,
    pub registry: &'static Registry,
}

fn check_startable(runner: &RelationRunner) -> Result<()> {
    let advice = "set `start` in [web], so that Falsum can run the app from a copy with mutants in it";
    match runner.settings.start {
        Some(_) => Ok(()),
        None => Err(Error::CannotJudge(format!("there is no app to mutate; {advice}"))),
    }
}

/// Builds the app, and calls `work` with a tester for these relations. If the app does not work with switches, this
/// says so and starts again on the plain path.
fn with_tester<T>(
    runner: &RelationRunner,
    code: &AppCode,
    mutation: &MutationSettings,
    ids: &[&str],
    observe: Observer,
    mut work: impl FnMut(&mut MutantTester) -> Result<T>,
) -> Result<T> {
    let access = Access { serves: true, ..mutation.access.clone() };
    let engine_settings = Settings { jobs: Some(1), access, ..Settings::default() };
    let run = RunContext::open(&code.project, &engine_settings, observe)?;
    let state = &*run.state;
    observe(Event::Step("Finding the mutants".to_owned()));
    let inventory = code.inventory(mutation, state, observe)?;
    let subjects: Vec<_> = inventory
        .subjects()
        .filter(|subject| {
            subject.mutant.suppressed.is_none()
                && subject.mutant.equivalence_reason(Certainty::Enforced).is_none()
        })
        .collect();
    let settings = runner.settings;
    let counts = |path: &Path| {
        !path.starts_with(&settings.relations) && path.extension().is_none_or(|end| end != "log")
    };
    let cache_key = format!(
        "{:?}",
        (
            &code.digest,
            state.digest_of_files(counts),
            &settings.start,
            &settings.reset,
            &mutation.build,
            mutation.plain
        )
    );
    let effect_store = EffectStore::open(&state.store, &blake3::hash(cache_key.as_bytes()).to_hex()[..24])?;
    let mut attempt = |switching: bool| -> Result<std::result::Result<T, String>> {
        let inputs = app_build::BuildInputs {
            code,
            mutation,
            run: &run,
            inventory: &inventory,
            subjects: &subjects,
            switching,
            variables: &settings.variables,
        };
        let (mut app_build, switch) = match AppBuild::build(inputs, runner.stop)? {
            Ok(built) => built,
            Err(cause) => return Ok(Err(runner.scrubbed(cause)?)),
        };
        runner.with_hooks(ids, &switch, |attempts| {
            let mut tester =
                MutantTester::new(attempts, &mut app_build, &switch, &effect_store, &subjects, observe);
            match tester.open(ids)? {
                Ok(()) => work(&mut tester).map(Ok),
                Err(cause) => Ok(Err(cause)),
            }
        })?
    };
    let mut attempt = |switching: bool| state.with_sandbox_findings(attempt(switching).map_err(Into::into));
    let done = match attempt(!mutation.plain)? {
        Err(cause) if !mutation.plain => {
            let cause = cause.lines().take(6).collect::<Vec<_>>().join("\n");
            observe(Event::note(format!(
                "Each mutant takes a start of its own, because with switches {cause}"
            )));
            attempt(false)?
        }
        done => done,
    };
    let fails =
        |cause| Error::CannotJudge(format!("in a copy of the project with no mutant, {cause}")).into();
    Ok(state.with_sandbox_findings(done.map_err(fails))?)
}
