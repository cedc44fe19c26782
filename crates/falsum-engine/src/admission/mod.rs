//! Admission: a relation is trusted once a mutant of the app has made it fail.
//!
//! `code` finds what to mutate, the `workshop` builds it, and the `switchboard` turns mutants on under the running
//! app. A `case` has what one relation reaches, `ranking` orders that, the `examiner` tries it, and the `ledger`
//! keeps each effect. `search` puts these in order to admit relations, and `appraisal` to report on them.

mod appraisal;
mod case;
mod code;
mod examiner;
mod finding;
mod ledger;
mod packages;
mod ranking;
mod search;
mod switchboard;
mod workshop;

use std::path::Path;

use falsum_mutate::{Ground, Operator};
use falsum_relations::Session;

pub use appraisal::{Appraisal, Draw, Row, appraise};
pub use code::stale_relations;
pub use finding::{Conclusion, Finding, Trial};
pub use ledger::Effect;
pub use search::{Search, falsify};

use self::code::Code;
use self::examiner::Examiner;
use self::ledger::Ledger;
use self::workshop::Workshop;
use crate::state::State;
use crate::{Access, Error, Event, Observer, Result};

/// The app's code, and which of its mutants to try.
#[derive(Clone, Default)]
pub struct AppCode {
    /// Paths, globs and installed packages. None means the project's own sources.
    pub mutate: Vec<String>,
    pub exclude: Vec<String>,
    /// Runs in the mirror before the app starts.
    pub build: Option<String>,
    /// Narrows this one run to some of that code.
    pub paths: Vec<String>,
    pub operators: Vec<Operator>,
    pub extras: bool,
    pub plain: bool,
    pub access: Access,
}

fn check_startable(session: &Session) -> Result<()> {
    let advice = "set `start` in [web], so that Falsum can run the app from a copy with mutants in it";
    match session.settings.start {
        Some(_) => Ok(()),
        None => Err(Error::CannotJudge(format!("there is no app to mutate; {advice}"))),
    }
}

/// Builds the app and has `work` try its mutants against these relations. If the switches are of no use, it
/// says so and starts again on the plain path.
fn examine<T>(
    session: &Session,
    code: &Code,
    app: &AppCode,
    ids: &[&str],
    observe: Observer,
    mut work: impl FnMut(&mut Examiner) -> Result<T>,
) -> Result<T> {
    let state = State::open(&code.project, None, &Access { serves: true, ..app.access.clone() })?;
    observe(Event::Step("Finding the mutants".to_owned()));
    let inventory = code.inventory(app, &state, observe)?;
    let subjects: Vec<_> = inventory
        .subjects()
        .filter(|subject| {
            subject.mutant.suppressed.is_none() && subject.mutant.proof(Ground::Enforced).is_none()
        })
        .collect();
    let settings = session.settings;
    let counts = |path: &Path| {
        !path.starts_with(&settings.relations) && path.extension().is_none_or(|end| end != "log")
    };
    let basis = format!(
        "{:?}",
        (&code.digest, state.digest_of_all(counts), &settings.start, &settings.reset, &app.build, app.plain)
    );
    let ledger = Ledger::open(&state.store, &blake3::hash(basis.as_bytes()).to_hex()[..24])?;
    let mut attempt = |switching: bool| -> Result<std::result::Result<T, String>> {
        let job = workshop::Job {
            code,
            app,
            state: &state,
            inventory: &inventory,
            subjects: &subjects,
            switching,
            variables: &settings.variables,
        };
        let (mut workshop, switchboard) = match Workshop::build(job, session.stop, observe)? {
            Ok(built) => built,
            Err(cause) => return Ok(Err(session.scrubbed(cause)?)),
        };
        session.in_lab(ids, &switchboard, |lab| {
            let mut examiner = Examiner::new(lab, &mut workshop, &switchboard, &ledger, &subjects, observe);
            match examiner.open(ids)? {
                Ok(()) => work(&mut examiner).map(Ok),
                Err(cause) => Ok(Err(cause)),
            }
        })?
    };
    let mut attempt = |switching: bool| state.review(attempt(switching));
    let done = match attempt(!app.plain)? {
        Err(cause) if !app.plain => {
            let cause = cause.lines().take(6).collect::<Vec<_>>().join("\n");
            observe(Event::Note(format!(
                "Each mutant takes a start of its own, because with switches {cause}"
            )));
            attempt(false)?
        }
        done => done,
    };
    state.review(
        done.map_err(|cause| Error::CannotJudge(format!("in a copy of the project with no mutant, {cause}"))),
    )
}
