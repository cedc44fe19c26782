//! Compares runs for the templates in which the app must deny access, refuse an action or survive odd input.

use std::collections::BTreeSet;

use super::{
    AppRequest, CheckResult, Comparison, Difference, FaultKind, NotPassed, Observation, PageKind, Reading,
    vacuous, violated,
};
use crate::catalogue::Template;

fn state(observation: &Observation) -> &Reading {
    observation.state.as_ref().unwrap_or(&observation.page)
}

fn as_extra(reading: &Reading) -> Difference {
    let values = reading.values.iter().map(|(name, value)| format!("{name} = {value}"));
    Difference {
        extra: reading.items().iter().map(|item| item.key.clone()).chain(values).collect(),
        ..Difference::default()
    }
}

impl Comparison<'_> {
    /// Checks that the source's data is not shown. A refusal that is only laid over the data does not hide it.
    fn differs(&self, observation: &Observation) -> CheckResult {
        let (source, page) = (&self.source.page, &observation.page);
        // Only the first page of a list is read if it shows a refusal, so a part of the data counts too.
        let is_part =
            !page.items().is_empty() && page.items().iter().all(|item| source.items().contains(item));
        if (page.has_data() && Difference::between(source, page).is_empty())
            || (is_part && !page.is_content())
        {
            return violated(
                as_extra(&observation.page),
                format!("{} shows what the source does: {}", observation.title(), observation.page),
            );
        }
        Ok(())
    }

    pub(super) fn denies_access(&self) -> CheckResult<String> {
        let (observation, page) = (self.follow_ups[0], &self.follow_ups[0].page);
        self.differs(observation)?;
        let is_allowed = match self.relation.template {
            _ if !page.is_content() || page.has("maySee") => true,
            Template::B6 => true,
            _ => !page.has_data(),
        };
        if !is_allowed {
            let summary = format!(
                "{} is not refused, and shows {page}; if that may be seen, say so with `maySee`",
                observation.title()
            );
            return violated(as_extra(page), summary);
        }
        Ok(format!(
            "{}; then {}",
            self.source.page,
            if page.has("maySee") { "a page that may be seen".to_owned() } else { page.to_string() }
        ))
    }

    fn action_changes_state(&self) -> CheckResult {
        if Difference::between(state(self.control), state(self.source)).is_empty() {
            return vacuous(format!("the action left the state as it was: {}", state(self.source)));
        }
        Ok(())
    }

    fn keeps_state(&self, expected: &Observation, observation: &Observation) -> CheckResult {
        let change = Difference::between(state(expected), state(observation));
        if change.is_empty() {
            return Ok(());
        }
        violated(
            change,
            format!(
                "{} has changed the state from {} to {}",
                observation.title(),
                state(expected),
                state(observation)
            ),
        )
    }

    fn is_refused(&self, observation: &Observation) -> CheckResult {
        match &observation.page {
            page if page.is_blank() => Err(NotPassed::unreadable(format!(
                "{} shows neither a refusal nor what the projection reads",
                observation.title()
            ))),
            page if page.is_content() => violated(
                Difference::default(),
                format!("{} is not refused, and shows {page}", observation.title()),
            ),
            _ => Ok(()),
        }
    }

    pub(super) fn refuses(&self) -> CheckResult<String> {
        let expected = if self.relation.template == Template::C3 { self.control } else { self.source };
        self.action_changes_state()?;
        self.keeps_state(expected, self.follow_ups[0])?;
        self.is_refused(self.follow_ups[0])?;
        Ok(format!("refused, and the state stays: {}", state(expected)))
    }

    pub(super) fn expires(&self) -> CheckResult<String> {
        self.equals(self.control)?;
        self.differs(self.follow_ups[0])?;
        self.is_refused(self.follow_ups[0])?;
        Ok(format!("{} before the limit, and refused past it", self.source.page))
    }

    pub(super) fn ignores_respelling(&self) -> CheckResult<String> {
        // If a script passes the parameter on, only the script's requests show whether the server has received it.
        let carries = |request: &&AppRequest| {
            let names =
                |name: &String| request.text.split(['?', '&', '=', ' ', '"']).any(|word| word == name);
            request.is_from_script && self.relation.parameter.as_ref().is_some_and(names)
        };
        let in_source = &self.source.raw.requests;
        let reached_server = |asked: &BTreeSet<AppRequest>| match in_source.iter().find(carries) {
            Some(_) => in_source.iter().filter(carries).ne(asked.iter().filter(carries)),
            None => in_source != asked,
        };
        let effective: Vec<_> =
            self.follow_ups.iter().filter(|observation| reached_server(&observation.raw.requests)).collect();
        let may_be_unknown = self.relation.template == Template::C10;
        let is_unknown = |observation: &Observation| {
            may_be_unknown
                && observation.page.kind == PageKind::Error
                && (observation.page.status < 400 || [404, 410].contains(&observation.page.status))
        };
        self.follow_ups
            .iter()
            .filter(|observation| !is_unknown(observation))
            .try_for_each(|observation| self.equals(observation))?;
        if effective.is_empty() {
            return vacuous("the server got the same requests as in the source");
        }
        let answers = effective.iter().map(|observation| {
            format!(
                "{}: {}",
                observation.raw.name,
                if is_unknown(observation) { "not found" } else { "the same" }
            )
        });
        Ok(format!("{}; {}", self.source.page, answers.collect::<Vec<_>>().join(", ")))
    }

    pub(super) fn rejects_fields(&self) -> CheckResult<String> {
        self.action_changes_state()?;
        for observation in &self.follow_ups {
            self.keeps_state(self.control, observation)?;
            if !observation.page.has("invalid") {
                return violated(
                    Difference::default(),
                    format!("{} shows no error at that field", observation.title()),
                );
            }
        }
        Ok(format!("each is refused at its field, and the state stays: {}", state(self.control)))
    }

    pub(super) fn survives_odd_input(&self) -> CheckResult<String> {
        let in_source = &self.source.raw.faults;
        if let Some(fault) = in_source.iter().find(|fault| fault.kind == FaultKind::Trace) {
            return vacuous(format!("the source itself has {fault}"));
        }
        for observation in &self.follow_ups {
            if let Some(fault) = observation.raw.faults.iter().find(|fault| !in_source.contains(fault)) {
                return violated(
                    Difference::default(),
                    format!("{} has caused {fault}", observation.title()),
                );
            } else if observation.page.is_blank() {
                observation.check(false)?;
            } else if observation.page.is_content() && !observation.page.shows_empty_state {
                self.equals(observation)?;
            }
        }
        if self.follow_ups.iter().all(|observation| self.has_no_effect(observation)) {
            return vacuous("the odd input is never sent, and changes nothing; add the step that submits it");
        }
        Ok("quotes, markup and a long value cause no fault".to_owned())
    }
}
