//! `web propose`: each proposal through validation and admission, with those that fail taken away again.

use falsum_engine::admission::{self, Conclusion, Finding, Search};
use falsum_engine::{Error, Result};
use falsum_relations::{Exploring, HindranceKind, Model, Outcome, Proposal, Request, State, Verdict};
use url::{Position, Url};

use super::{Site, destination};
use crate::exit::Exit;
use crate::flags::web::{Browsing, Choice, Consulting, Mutating, Repeating, Searching};
use crate::flags::{Format, Out};
use crate::progress::{note, tell};
use crate::report::web::funnel::{self, Entry, Funnel, Stage};

impl Site<'_> {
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

    pub fn model(&self, consulting: Consulting) -> Result<Option<Model>> {
        let Consulting { model, model_api, model_url } = consulting.or(&self.config.web.consulting);
        let Some(name) = model else {
            let is_half = model_api.is_some() || model_url.is_some();
            return if is_half {
                Err(Error::Usage("say which model to ask, with --model".to_owned()))
            } else {
                Ok(None)
            };
        };
        let settings = self.settings(Browsing::default())?;
        let variable = |name: &str| settings.variable(name);
        Ok(Some(Model::new(&name, model_api.map(|api| api.0), model_url.as_deref(), variable)?))
    }

    pub fn propose(
        &self,
        exploring: Exploring,
        consulting: Consulting,
        searching: Searching,
        browsing: Browsing,
        out: Out,
    ) -> Result<Exit> {
        let (destination, mut model) = (destination(out, &[Format::Ids])?, self.model(consulting)?);
        let validates = self.validation(Choice::default(), Repeating::default())?.validates;
        falsum_engine::make_state_folder(self.root)?;
        let exploring = Exploring { model: model.as_mut(), ..exploring };
        let proposals = self
            .in_session(browsing.clone(), &self.library()?, |session, _| Ok(session.propose(exploring)?))?;
        proposals.notes.iter().for_each(|text| note(text));
        let written = proposals.all.iter().filter(|proposal| proposal.flaw.is_none());
        let request = Request {
            names: written.map(|proposal| proposal.id.clone()).collect(),
            validates,
            ..Request::default()
        };
        let (mut outcomes, mut findings) = (Vec::new(), Vec::new());
        if !request.names.is_empty() {
            outcomes = self.in_session(browsing.clone(), &self.library()?, |session, _| {
                let outcomes = session.run(&request)?;
                let dropped = outcomes
                    .iter()
                    .filter(|outcome| proposals.all.iter().any(|proposal| is_dropped(proposal, outcome)));
                session.discard(&dropped.map(|outcome| outcome.id.as_str()).collect::<Vec<_>>())?;
                Ok(outcomes)
            })?;
            findings = self.admit(&outcomes, searching, browsing)?;
        }
        let entries = proposals.all.iter().map(|proposal| entry(proposal, &outcomes, &findings)).collect();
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
    fn admit(&self, outcomes: &[Outcome], searching: Searching, browsing: Browsing) -> Result<Vec<Finding>> {
        let passed = outcomes.iter().filter(|outcome| outcome.verdict == Verdict::Pass);
        let request =
            Request { names: passed.map(|outcome| outcome.id.clone()).collect(), ..Request::default() };
        if request.names.is_empty() {
            return Ok(Vec::new());
        }
        let (app, search): (_, Search) = self.search(searching, Mutating::default());
        match self.in_session(browsing, &self.library()?, |session, observe| {
            admission::falsify(session, &request, &app, &search, observe)
        }) {
            Err(Error::CannotJudge(cause) | Error::Usage(cause)) => {
                note(&format!("none can be admitted, because {cause}"));
                Ok(Vec::new())
            }
            findings => findings,
        }
    }
}

fn is_kept(outcome: &Outcome) -> bool {
    matches!(outcome.verdict, Verdict::Pass | Verdict::Violation)
}

/// One that has been validated or edited stays, even if it fails now.
fn is_dropped(proposal: &Proposal, outcome: &Outcome) -> bool {
    proposal.id == outcome.id
        && proposal.is_untouched
        && outcome.state_before == State::Proposed
        && !is_kept(outcome)
}

fn entry(proposal: &Proposal, outcomes: &[Outcome], findings: &[Finding]) -> Entry {
    let outcome = outcomes.iter().find(|outcome| outcome.id == proposal.id);
    let finding = findings.iter().find(|finding| finding.id == proposal.id);
    let has_run = |outcome: &Outcome| {
        matches!(outcome.hindrance, Some(HindranceKind::Vacuous | HindranceKind::Unstable))
    };
    let (stage, reason) = match (outcome, finding) {
        (None, _) => (Stage::Proposed, proposal.flaw.clone().unwrap_or_default()),
        (Some(outcome), _) if outcome.verdict == Verdict::Violation => {
            (Stage::Suspect, outcome.reason.clone())
        }
        (Some(outcome), _) if outcome.verdict != Verdict::Pass => {
            (if has_run(outcome) { Stage::Runnable } else { Stage::Proposed }, outcome.reason.clone())
        }
        (_, Some(Finding { conclusion: Conclusion::Admitted, falsified_by, .. })) => {
            let found = falsified_by
                .first()
                .map(|found| format!("{} at {}: {}", found.operator, found.at, found.shows));
            (Stage::Admitted, found.unwrap_or_default())
        }
        (_, Some(finding)) => {
            let cause = finding.cause.as_ref().map_or(String::new(), |cause| format!("; {cause}"));
            (
                Stage::Validated,
                format!(
                    "{} of the {} mutants that can bear on it were tried{cause}",
                    finding.tried(),
                    finding.reached + finding.at_start
                ),
            )
        }
        (Some(outcome), None) => (Stage::Validated, outcome.reason.clone()),
    };
    let file = outcome.filter(|outcome| !is_dropped(proposal, outcome)).map(|outcome| outcome.file.clone());
    Entry { id: proposal.id.clone(), template: proposal.template, stage, reason, file }
}
