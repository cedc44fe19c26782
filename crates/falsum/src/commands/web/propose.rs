//! Implements `falsum web propose`. It validates each proposed relation, deletes those that cannot be judged, and tries
//! to admit those that pass.

use falsum_relations::{
    InconclusiveKind, Model, Outcome, Proposal, ProposeOptions, RunRequest, State, Verdict,
};
use falsum_web::{Conclusion, Error, Result, SearchOptions, SearchResult};
use url::{Position, Url};

use super::{WebProject, destination};
use crate::exit::Exit;
use crate::flags::web::{
    BrowserFlags, ModelFlags, MutationFlags, SearchFlags, SelectionFlags, ValidationFlags,
};
use crate::flags::{Format, Out};
use crate::progress::{note, tell};
use crate::report::web::funnel::{self, Funnel, FunnelEntry, Stage};

impl WebProject<'_> {
    /// With no `[web]` yet, the app is taken to run at the URL's origin.
    pub fn set_up_for(&self, url: &str) -> Result<()> {
        let has_relations = self.root.join(self.config.web.relations()).is_dir();
        match Url::parse(url).ok().filter(Url::has_host) {
            _ if self.config.web.has_url() && has_relations => Ok(()),
            _ if self.config.web.has_url() => self.init(url, None).map(drop),
            Some(url) => self.init(&url[..Position::BeforePath], None).map(drop),
            None => Err(Error::Usage(
                "give a whole URL, such as http://127.0.0.1:3000/, or run `falsum web init` first".to_owned(),
            )),
        }
    }

    pub fn model(&self, model_flags: ModelFlags) -> Result<Option<Model>> {
        let ModelFlags { model, model_api, model_url } = model_flags.or(&self.config.web.model_flags);
        let Some(name) = model else {
            let is_half = model_api.is_some() || model_url.is_some();
            return if is_half {
                Err(Error::Usage("say which model to ask, with --model".to_owned()))
            } else {
                Ok(None)
            };
        };
        let settings = self.settings(BrowserFlags::default())?;
        let variable = |name: &str| settings.variable(name);
        Ok(Some(Model::new(&name, model_api.map(|api| api.0), model_url.as_deref(), variable)?))
    }

    pub fn propose(
        &self,
        options: ProposeOptions,
        model_flags: ModelFlags,
        search_flags: SearchFlags,
        browser_flags: BrowserFlags,
        out: Out,
    ) -> Result<Exit> {
        let (destination, mut model) = (destination(out, &[Format::Ids])?, self.model(model_flags)?);
        let validation_runs =
            self.validation(SelectionFlags::default(), ValidationFlags::default())?.validation_runs;
        falsum_engine::make_state_folder(self.root)?;
        let options = ProposeOptions { model: model.as_mut(), ..options };
        let proposals = self
            .with_runner(browser_flags.clone(), &self.suite()?, |runner, _| Ok(runner.propose(options)?))?;
        proposals.notes.iter().for_each(|text| note(text));
        let written = proposals.all.iter().filter(|proposal| proposal.problem.is_none());
        let request = RunRequest {
            names: written.map(|proposal| proposal.id.clone()).collect(),
            validation_runs,
            ..RunRequest::default()
        };
        let (mut outcomes, mut results) = (Vec::new(), Vec::new());
        if !request.names.is_empty() {
            outcomes = self.with_runner(browser_flags.clone(), &self.suite()?, |runner, _| {
                let outcomes = runner.run(&request)?;
                let dropped = outcomes
                    .iter()
                    .filter(|outcome| proposals.all.iter().any(|proposal| is_dropped(proposal, outcome)));
                runner.discard(&dropped.map(|outcome| outcome.id.as_str()).collect::<Vec<_>>())?;
                Ok(outcomes)
            })?;
            results = self.admit(&outcomes, search_flags, browser_flags)?;
        }
        let entries = proposals.all.iter().map(|proposal| entry(proposal, &outcomes, &results)).collect();
        let funnel = Funnel {
            entries,
            lists: proposals.lists,
            page_loads: proposals.page_loads,
            tokens: model.map(|model| model.tokens),
        };
        destination.write(|out| funnel::write(out, &funnel, destination.format))?;
        if destination.format != Format::Table || destination.file.is_some() {
            tell(&funnel::summary(&funnel));
        }
        Ok(if outcomes.iter().any(is_kept) { Exit::Done } else { Exit::CannotJudge })
    }

    /// The relations stay validated if the app cannot be mutated.
    fn admit(
        &self,
        outcomes: &[Outcome],
        search_flags: SearchFlags,
        browser_flags: BrowserFlags,
    ) -> Result<Vec<SearchResult>> {
        let passed = outcomes.iter().filter(|outcome| outcome.verdict == Verdict::Pass);
        let request =
            RunRequest { names: passed.map(|outcome| outcome.id.clone()).collect(), ..RunRequest::default() };
        if request.names.is_empty() {
            return Ok(Vec::new());
        }
        let (mutation, search): (_, SearchOptions) = self.search(search_flags, MutationFlags::default());
        match self.with_runner(browser_flags, &self.suite()?, |runner, observe| {
            falsum_web::falsify(runner, &request, &mutation, &search, observe)
        }) {
            Err(Error::CannotJudge(cause) | Error::Usage(cause)) => {
                note(&format!("none can be admitted, because {cause}"));
                Ok(Vec::new())
            }
            results => results,
        }
    }
}

fn is_kept(outcome: &Outcome) -> bool {
    matches!(outcome.verdict, Verdict::Pass | Verdict::Violation)
}

/// Whether a proposal's file is deleted. One that was validated or edited before is kept, even if it fails now.
fn is_dropped(proposal: &Proposal, outcome: &Outcome) -> bool {
    proposal.id == outcome.id
        && proposal.is_untouched
        && outcome.state_before == State::Proposed
        && !is_kept(outcome)
}

fn entry(proposal: &Proposal, outcomes: &[Outcome], results: &[SearchResult]) -> FunnelEntry {
    let outcome = outcomes.iter().find(|outcome| outcome.id == proposal.id);
    let result = results.iter().find(|result| result.id == proposal.id);
    let has_run = |outcome: &Outcome| {
        matches!(outcome.inconclusive_kind, Some(InconclusiveKind::Vacuous | InconclusiveKind::Unstable))
    };
    let (stage, reason) = match (outcome, result) {
        (None, _) => (Stage::Proposed, proposal.problem.clone().unwrap_or_default()),
        (Some(outcome), _) if outcome.verdict == Verdict::Violation => {
            (Stage::Suspect, outcome.reason.clone())
        }
        (Some(outcome), _) if outcome.verdict != Verdict::Pass => {
            (if has_run(outcome) { Stage::Runnable } else { Stage::Proposed }, outcome.reason.clone())
        }
        (_, Some(SearchResult { conclusion: Conclusion::Admitted, falsified_by, .. })) => {
            let found = falsified_by
                .first()
                .map(|found| format!("{} at {}: {}", found.operator, found.at, found.shows));
            (Stage::Admitted, found.unwrap_or_default())
        }
        (_, Some(result)) => {
            let cause = result.cause.as_ref().map_or(String::new(), |cause| format!("; {cause}"));
            (
                Stage::Validated,
                format!(
                    "{} of the {} mutants that can bear on it were tried{cause}",
                    result.tried(),
                    result.reached + result.at_start
                ),
            )
        }
        (Some(outcome), None) => (Stage::Validated, outcome.reason.clone()),
    };
    let file = outcome.filter(|outcome| !is_dropped(proposal, outcome)).map(|outcome| outcome.file.clone());
    FunnelEntry { id: proposal.id.clone(), template: proposal.template, stage, reason, file }
}
