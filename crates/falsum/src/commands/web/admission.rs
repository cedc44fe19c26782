//! Implements the commands that assess the relations themselves: `falsum web falsify`, `report` and `triage`.

use std::time::Duration;

use falsum_relations::{Budget, RelationRunner, RelationStatus, RunRequest, State, Verdict};
use falsum_sandbox::Stop;
use falsum_web::{Conclusion, Error, MutationSettings, Result, Sample, SearchOptions};

use super::{WebProject, destination};
use crate::exit::Exit;
use crate::flags::web::{
    BrowserFlags, MatrixFlags, ModelFlags, MutationFlags, SearchFlags, SelectionFlags, ValidationFlags,
};
use crate::flags::{Format, Out};
use crate::progress::{note, tell, warn};
use crate::report::plural;
use crate::report::web::{admission as report, funnel, matrix, triage};

const DEFAULT_BUDGET: Budget = Budget::Time(Duration::from_secs(600));

impl WebProject<'_> {
    pub fn search(
        &self,
        search_flags: SearchFlags,
        mutation_flags: MutationFlags,
    ) -> (MutationSettings, SearchOptions) {
        let web = &self.config.web;
        let (search_flags, mutation_flags) =
            (search_flags.or(&web.search_flags), mutation_flags.or(&web.mutation_flags));
        let (all, fresh) = (search_flags.all.unwrap_or_default(), mutation_flags.fresh.unwrap_or_default());
        let budget = search_flags.budget.map(|budget| budget.0).or((!all).then_some(DEFAULT_BUDGET));
        (
            web.mutation_settings(&mutation_flags, self.config.access()),
            SearchOptions { all, fresh, budget, ..SearchOptions::default() },
        )
    }

    pub fn falsify(
        &self,
        selection: SelectionFlags,
        mutation: &MutationSettings,
        search: &SearchOptions,
        browser_flags: BrowserFlags,
        out: Out,
    ) -> Result<Exit> {
        let (destination, suite) = (destination(out, &[Format::Ids])?, self.suite()?);
        let request = self.validation(selection, ValidationFlags::default())?;
        falsum_engine::make_state_folder(self.root)?;
        let results = self.with_runner(browser_flags, &suite, |runner, observe| {
            falsum_web::falsify(runner, &request, mutation, search, observe)
        })?;
        destination.write(|out| report::results(out, &results, destination.format))?;
        if destination.format != Format::Table || destination.file.is_some() {
            tell(&report::summary(&results));
        }
        let is_untried = results.iter().all(|result| result.conclusion == Conclusion::Untried);
        Ok(if is_untried { Exit::CannotJudge } else { Exit::Done })
    }

    pub fn kill_matrix(
        &self,
        selection: SelectionFlags,
        matrix_flags: &MatrixFlags,
        mutation_flags: MutationFlags,
        browser_flags: BrowserFlags,
        out: Out,
    ) -> Result<Exit> {
        let (destination, suite) = (destination(out, &[Format::Html])?, self.suite()?);
        let (request, (mutation, search)) =
            (self.request(selection), self.search(SearchFlags::default(), mutation_flags));
        let sample = matrix_flags.sample.map(|size| Sample { size: size.into(), seed: matrix_flags.seed });
        falsum_engine::make_state_folder(self.root)?;
        let (clean, matrix) = self.with_runner(browser_flags, &suite, |runner, observe| {
            let clean = clean_runs(runner, &request, matrix_flags.clean_runs.map_or(0, usize::from))?;
            Ok((clean, falsum_web::kill_matrix(runner, &request, &mutation, sample, search.fresh, observe)?))
        })?;
        Ok(destination
            .write(|out| matrix::write(out, &matrix, clean.as_ref(), destination.format))
            .map(|()| Exit::Done)?)
    }

    pub fn triage(&self, model_flags: ModelFlags, out: Out) -> Result<Exit> {
        let (destination, suite) = (destination(out, &[Format::Ids])?, self.suite()?);
        let mut diagnoses = falsum_relations::diagnose(
            &self.config.web.settings(self.root, BrowserFlags::default())?,
            &suite,
        )?;
        if let Some(mut model) = self.model(model_flags)? {
            let stop = Stop::on_signals()?;
            for diagnosis in &mut diagnoses {
                // The diagnoses are useful without comments, so a model that fails is only a warning.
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
        Ok(destination
            .write(|out| triage::write(out, &diagnoses, destination.format))
            .map(|()| Exit::Done)?)
    }

    pub fn mark_bug(&self, id: &str, why: &str) -> Result<Exit> {
        let (suite, settings) =
            (self.suite()?, self.config.web.settings(self.root, BrowserFlags::default())?);
        let diagnoses = falsum_relations::diagnose(&settings, &suite)?;
        let status =
            falsum_relations::statuses(&settings, &suite)?.into_iter().find(|status| status.id == id);
        let is_violated = diagnoses.iter().any(|found| found.id == id && found.verdict == Verdict::Violation);
        if why.trim().is_empty() {
            return Err(Error::Usage("--why must say what the bug is".to_owned()));
        } else if status.is_some_and(|status| status.state != State::Suspect && !is_violated) {
            return Err(Error::Usage(format!("`{id}` is no suspect, and was not violated when it last ran")));
        }
        suite.record_bug(self.root, id, why.trim())?;
        tell(&format!(
            "Marked `{id}` as a bug. Its violation now fails `falsum web run`; take `bug:` out of its file to undo that."
        ));
        Ok(Exit::Done)
    }

    /// Tells the user which admitted relations have stale evidence, and returns their ids.
    pub fn stale<'a>(&self, statuses: &[RelationStatus<'a>]) -> Vec<&'a str> {
        let web = &self.config.web;
        let stale = falsum_web::stale_relations(
            self.root,
            &web.mutation_settings(&web.mutation_flags, self.config.access()),
            statuses,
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
fn clean_runs(
    runner: &RelationRunner,
    request: &RunRequest,
    runs: usize,
) -> Result<Option<matrix::CleanRuns>> {
    let admitted = runner.statuses(request)?.into_iter().filter(|status| status.state == State::Admitted);
    let request =
        RunRequest { names: admitted.map(|status| status.id.to_owned()).collect(), ..RunRequest::default() };
    let mut clean = matrix::CleanRuns { runs, ..Default::default() };
    for _ in (0..runs).filter(|_| !request.names.is_empty()) {
        runner
            .run(&request)?
            .iter()
            .for_each(|outcome| *clean.verdicts.entry(outcome.verdict).or_default() += 1);
    }
    Ok((runs > 0).then_some(clean))
}
