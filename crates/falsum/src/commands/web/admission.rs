//! The `web` commands that weigh relations: `falsify`, `report` and `triage`.

use std::time::Duration;

use falsum_engine::admission::{self, AppCode, Conclusion, Draw, Search};
use falsum_engine::{Error, Result};
use falsum_relations::{Budget, Dossier, Request, Session, State, Verdict};
use falsum_sandbox::Stop;

use super::{Site, destination};
use crate::exit::Exit;
use crate::flags::web::{Appraising, Browsing, Choice, Consulting, Mutating, Repeating, Searching};
use crate::flags::{Format, Out};
use crate::progress::{note, tell, warn};
use crate::report::plural;
use crate::report::web::{admission as report, appraisal, funnel, triage};

const USUAL_BUDGET: Budget = Budget::Time(Duration::from_secs(600));

impl Site<'_> {
    pub fn search(&self, searching: Searching, mutating: Mutating) -> (AppCode, Search) {
        let web = &self.config.web;
        let (searching, mutating) = (searching.or(&web.searching), mutating.or(&web.mutating));
        let (all, fresh) = (searching.all.unwrap_or_default(), mutating.fresh.unwrap_or_default());
        let budget = searching.budget.map(|budget| budget.0).or((!all).then_some(USUAL_BUDGET));
        (web.app_code(&mutating, self.config.access()), Search { all, fresh, budget, ..Search::default() })
    }

    pub fn falsify(
        &self,
        choice: Choice,
        app: &AppCode,
        search: &Search,
        browsing: Browsing,
        out: Out,
    ) -> Result<Exit> {
        let (destination, library) = (destination(out, &[Format::Ids])?, self.library()?);
        let request = self.validation(choice, Repeating::default())?;
        falsum_engine::make_state_folder(self.root)?;
        let findings = self.in_session(browsing, &library, |session, observe| {
            admission::falsify(session, &request, app, search, observe)
        })?;
        destination.write(|out| report::findings(out, &findings, destination.format))?;
        if destination.format != Format::Table || destination.file.is_some() {
            tell(&report::summary(&findings));
        }
        let is_untried = findings.iter().all(|finding| finding.conclusion == Conclusion::Untried);
        Ok(if is_untried { Exit::CannotJudge } else { Exit::Done })
    }

    pub fn appraise(
        &self,
        choice: Choice,
        appraising: &Appraising,
        mutating: Mutating,
        browsing: Browsing,
        out: Out,
    ) -> Result<Exit> {
        let (destination, library) = (destination(out, &[Format::Html])?, self.library()?);
        let (request, (app, search)) = (self.request(choice), self.search(Searching::default(), mutating));
        let draw = appraising.sample.map(|size| Draw { size: size.into(), seed: appraising.seed });
        falsum_engine::make_state_folder(self.root)?;
        let (clean, appraisal) = self.in_session(browsing, &library, |session, observe| {
            let clean = clean_runs(session, &request, appraising.clean_runs.map_or(0, usize::from))?;
            Ok((clean, admission::appraise(session, &request, &app, draw, search.fresh, observe)?))
        })?;
        destination
            .write(|out| appraisal::write(out, &appraisal, clean.as_ref(), destination.format))
            .map(|()| Exit::Done)
    }

    pub fn triage(&self, consulting: Consulting, out: Out) -> Result<Exit> {
        let (destination, library) = (destination(out, &[Format::Ids])?, self.library()?);
        let mut diagnoses =
            falsum_relations::diagnose(&self.config.web.settings(self.root, Browsing::default())?, &library)?;
        if let Some(mut model) = self.model(consulting)? {
            let stop = Stop::on_signals()?;
            for diagnosis in &mut diagnoses {
                // The diagnoses stand without it.
                match model.comment(diagnosis, &stop) {
                    Ok(Ok(())) => {}
                    Ok(Err(cause)) => warn(&format!("{}: {cause}", diagnosis.id)),
                    Err(falsum_relations::Error::CannotJudge(cause)) => {
                        warn(&cause);
                        break;
                    }
                    Err(error) => return Err(error.into()),
                }
            }
            tell(&funnel::tokens(model.tokens));
        }
        destination.write(|out| triage::write(out, &diagnoses, destination.format)).map(|()| Exit::Done)
    }

    pub fn mark_bug(&self, id: &str, why: &str) -> Result<Exit> {
        let (library, settings) =
            (self.library()?, self.config.web.settings(self.root, Browsing::default())?);
        let diagnoses = falsum_relations::diagnose(&settings, &library)?;
        let dossier =
            falsum_relations::dossiers(&settings, &library)?.into_iter().find(|dossier| dossier.id == id);
        let is_violated = diagnoses.iter().any(|found| found.id == id && found.verdict == Verdict::Violation);
        if why.trim().is_empty() {
            return Err(Error::Usage("--why must say what the bug is".to_owned()));
        } else if dossier.is_some_and(|dossier| dossier.state != State::Suspect && !is_violated) {
            return Err(Error::Usage(format!("`{id}` is no suspect, and was not violated when it last ran")));
        }
        library.record_bug(self.root, id, why.trim())?;
        tell(&format!(
            "Marked `{id}` as a bug. Its violation now fails `falsum web run`; take `bug:` out of its file to undo that."
        ));
        Ok(Exit::Done)
    }

    /// Says which admitted relations rest on code that has changed, and gives their ids.
    pub fn stale<'a>(&self, dossiers: &[Dossier<'a>]) -> Vec<&'a str> {
        let web = &self.config.web;
        let stale = admission::stale_relations(
            self.root,
            &web.app_code(&web.mutating, self.config.access()),
            dossiers,
        );
        if !stale.is_empty() {
            let (count, names) = (plural(stale.len(), "admitted relation"), stale.join(", "));
            note(&format!(
                "the code has changed since the evidence of {count} was found: {names}. `falsum web falsify` tries it again."
            ));
        }
        stale
    }
}

/// Runs the admitted relations on the unchanged app, which is started anew each time.
fn clean_runs(session: &Session, request: &Request, runs: usize) -> Result<Option<appraisal::Clean>> {
    let admitted = session.dossiers(request)?.into_iter().filter(|dossier| dossier.state == State::Admitted);
    let request =
        Request { names: admitted.map(|dossier| dossier.id.to_owned()).collect(), ..Request::default() };
    let mut clean = appraisal::Clean { runs, ..Default::default() };
    for _ in (0..runs).filter(|_| !request.names.is_empty()) {
        session
            .run(&request)?
            .iter()
            .for_each(|outcome| *clean.verdicts.entry(outcome.verdict).or_default() += 1);
    }
    Ok((runs > 0).then_some(clean))
}
