//! The operators under which the app must withhold, refuse or withstand something.

use std::collections::BTreeSet;

use super::{
    Case, FaultKind, Finding, Objection, PageKind, Reading, Request, Ruling, Sight, vacuous, violated,
};
use crate::catalogue::Template;

fn state(sight: &Sight) -> &Reading {
    sight.state.as_ref().unwrap_or(&sight.page)
}

fn as_extra(reading: &Reading) -> Finding {
    let values = reading.values.iter().map(|(name, value)| format!("{name} = {value}"));
    Finding {
        extra: reading.items().iter().map(|item| item.key.clone()).chain(values).collect(),
        ..Finding::default()
    }
}

impl Case<'_> {
    /// A refusal that is laid over the same data withholds nothing.
    fn differs(&self, sight: &Sight) -> Ruling {
        let (source, page) = (&self.source.page, &sight.page);
        // Under a refusal, only the first page of a list is read.
        let is_part =
            !page.items().is_empty() && page.items().iter().all(|item| source.items().contains(item));
        if (page.has_data() && Finding::between(source, page).is_empty()) || (is_part && !page.is_content()) {
            return violated(
                as_extra(&sight.page),
                format!("{} shows what the source does: {}", sight.title(), sight.page),
            );
        }
        Ok(())
    }

    pub(super) fn withholds(&self) -> Ruling<String> {
        let (sight, page) = (self.follow_ups[0], &self.follow_ups[0].page);
        self.differs(sight)?;
        let is_allowed = match self.relation.template {
            _ if !page.is_content() || page.has("maySee") => true,
            Template::B6 => true,
            _ => !page.has_data(),
        };
        if !is_allowed {
            let summary = format!(
                "{} is not refused, and shows {page}; if that may be seen, say so with `maySee`",
                sight.title()
            );
            return violated(as_extra(page), summary);
        }
        Ok(format!(
            "{}; then {}",
            self.source.page,
            if page.has("maySee") { "a page that may be seen".to_owned() } else { page.to_string() }
        ))
    }

    fn stores(&self) -> Ruling {
        if Finding::between(state(self.control), state(self.source)).is_empty() {
            return vacuous(format!("the action left the state as it was: {}", state(self.source)));
        }
        Ok(())
    }

    fn keeps(&self, expected: &Sight, sight: &Sight) -> Ruling {
        let change = Finding::between(state(expected), state(sight));
        if change.is_empty() {
            return Ok(());
        }
        violated(
            change,
            format!("{} has changed the state from {} to {}", sight.title(), state(expected), state(sight)),
        )
    }

    fn is_refused(&self, sight: &Sight) -> Ruling {
        match &sight.page {
            page if page.is_blank() => Err(Objection::unread(format!(
                "{} shows neither a refusal nor what the projection reads",
                sight.title()
            ))),
            page if page.is_content() => {
                violated(Finding::default(), format!("{} is not refused, and shows {page}", sight.title()))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn refuses(&self) -> Ruling<String> {
        let expected = if self.relation.template == Template::C3 { self.control } else { self.source };
        self.stores()?;
        self.keeps(expected, self.follow_ups[0])?;
        self.is_refused(self.follow_ups[0])?;
        Ok(format!("refused, and the state stays: {}", state(expected)))
    }

    pub(super) fn expires(&self) -> Ruling<String> {
        self.equals(self.control)?;
        self.differs(self.follow_ups[0])?;
        self.is_refused(self.follow_ups[0])?;
        Ok(format!("{} before the limit, and refused past it", self.source.page))
    }

    pub(super) fn reads_alike(&self) -> Ruling<String> {
        // Where a script passes the parameter on, the page's own URL says nothing of what the server heeds.
        let carries = |request: &&Request| {
            let names =
                |name: &String| request.text.split(['?', '&', '=', ' ', '"']).any(|word| word == name);
            request.is_call && self.relation.parameter.as_ref().is_some_and(names)
        };
        let usual = &self.source.glance.requests;
        let is_heard = |asked: &BTreeSet<Request>| match usual.iter().find(carries) {
            Some(_) => usual.iter().filter(carries).ne(asked.iter().filter(carries)),
            None => usual != asked,
        };
        let heard: Vec<_> = self.follow_ups.iter().filter(|sight| is_heard(&sight.glance.requests)).collect();
        let may_be_unknown = self.relation.template == Template::C10;
        let is_unknown = |sight: &Sight| {
            may_be_unknown
                && sight.page.kind == PageKind::Error
                && (sight.page.status < 400 || [404, 410].contains(&sight.page.status))
        };
        self.follow_ups.iter().filter(|sight| !is_unknown(sight)).try_for_each(|sight| self.equals(sight))?;
        if heard.is_empty() {
            return vacuous("the server got the same requests as in the source");
        }
        let answers = heard.iter().map(|sight| {
            format!("{}: {}", sight.glance.name, if is_unknown(sight) { "not found" } else { "the same" })
        });
        Ok(format!("{}; {}", self.source.page, answers.collect::<Vec<_>>().join(", ")))
    }

    pub(super) fn rejects_fields(&self) -> Ruling<String> {
        self.stores()?;
        for sight in &self.follow_ups {
            self.keeps(self.control, sight)?;
            if !sight.page.has("invalid") {
                return violated(
                    Finding::default(),
                    format!("{} shows no error at that field", sight.title()),
                );
            }
        }
        Ok(format!("each is refused at its field, and the state stays: {}", state(self.control)))
    }

    pub(super) fn withstands(&self) -> Ruling<String> {
        let usual = &self.source.glance.faults;
        if let Some(fault) = usual.iter().find(|fault| fault.kind == FaultKind::Trace) {
            return vacuous(format!("the source itself has {fault}"));
        }
        for sight in &self.follow_ups {
            if let Some(fault) = sight.glance.faults.iter().find(|fault| !usual.contains(fault)) {
                return violated(Finding::default(), format!("{} has caused {fault}", sight.title()));
            } else if sight.page.is_blank() {
                sight.check(false)?;
            } else if sight.page.is_content() && !sight.page.shows_empty_state {
                self.equals(sight)?;
            }
        }
        if self.follow_ups.iter().all(|sight| self.is_idle(sight)) {
            return vacuous("the odd input is never sent, and changes nothing; add the step that submits it");
        }
        Ok("quotes, markup and a long value cause no fault".to_owned())
    }
}
