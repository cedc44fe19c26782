//! Defines the result of the search for one relation, and explains why no mutant may have falsified it.
//!
//! These types are serialised as the JSON report of `falsum web falsify`.

use std::collections::BTreeMap;

use falsum_core::Subject;
use falsum_mutate::{Diff, Lines};
use falsum_relations::catalogue::Template;
use falsum_relations::{Falsifier, RelationStatus};
use serde::Serialize;

use crate::effects::Effect;

const DIFF_LINES: usize = 8;
const DIFF_COLUMNS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Conclusion {
    Admitted,
    /// Every mutant that it reaches was tried.
    Unfalsified,
    /// The budget ran out first.
    Unfinished,
    /// It does not pass on the app as it is.
    Untried,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SearchResult {
    pub id: String,
    pub file: String,
    pub template: Template,
    pub conclusion: Conclusion,
    /// Why it was not tried, or why nothing may have falsified it.
    pub cause: Option<String>,
    pub falsified_by: Vec<Falsifier>,
    /// The evidence comes from the relation's file, and the code has not changed since.
    pub is_stored: bool,
    /// How many mutants its runs reach. On the plain path, all count as reached.
    pub reached: usize,
    /// How many more can affect it, because they run while the app starts or have no switch.
    pub at_start: usize,
    pub effects: BTreeMap<Effect, usize>,
    /// The mutants that were asked for by their ids.
    #[serde(rename = "trials")]
    pub named_mutants: Vec<MutantResult>,
    pub page_loads: u32,
    pub seconds: f64,
}

/// A mutant as reports show it.
#[derive(Clone, Serialize)]
pub struct MutantResult {
    pub mutant: String,
    pub operator: &'static str,
    pub at: String,
    pub diff: String,
    /// `None` if the relation does not reach it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effect: Option<Effect>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub shows: String,
}

impl MutantResult {
    pub(super) fn new(
        Subject { file, mutant }: Subject,
        found: Option<&(Effect, String)>,
        scrubbed: impl Fn(String) -> String,
    ) -> Self {
        let shown = |line: &str| {
            let is_odd = |c: char| {
                (c.is_control() && c != '\t') || "\u{2028}\u{2029}\u{feff}\u{fffe}\u{ffff}".contains(c)
            };
            line.chars().filter(|c| !is_odd(*c)).collect()
        };
        let mut diff = Diff::new(&file.text, &Lines::new(&file.text), mutant, shown);
        for side in [&mut diff.old, &mut diff.new].into_iter().filter(|side| side.len() > DIFF_LINES) {
            let more = format!("… {} more lines", side.len() + 1 - DIFF_LINES);
            side.splice(DIFF_LINES - 1.., [more]);
        }
        Self {
            mutant: mutant.id.to_string(),
            operator: mutant.web_operator.unwrap_or(mutant.operator).name(),
            at: format!("{}:{}", file.path, diff.first_line),
            diff: scrubbed(diff.to_text())
                .lines()
                .flat_map(|line| line.chars().take(DIFF_COLUMNS).chain(['\n']))
                .collect(),
            effect: found.map(|(effect, _)| *effect),
            shows: found.map(|(_, shows)| shows.clone()).unwrap_or_default(),
        }
    }

    pub(super) fn into_evidence(self, relation: &str, code: &str) -> Falsifier {
        let (Self { mutant, operator, at, diff, shows, .. }, stale) = (self, false);
        Falsifier {
            mutant,
            operator: operator.to_owned(),
            at,
            diff,
            shows,
            relation: relation.to_owned(),
            code: code.to_owned(),
            stale,
        }
    }
}

impl SearchResult {
    pub(super) fn new(status: &RelationStatus, conclusion: Conclusion, cause: Option<String>) -> Self {
        Self {
            id: status.id.to_owned(),
            file: status.file.to_owned(),
            template: status.template,
            conclusion,
            cause,
            falsified_by: Vec::new(),
            is_stored: false,
            reached: 0,
            at_start: 0,
            effects: BTreeMap::new(),
            named_mutants: Vec::new(),
            page_loads: 0,
            seconds: 0.0,
        }
    }

    pub fn tried(&self) -> usize {
        self.effects.values().sum()
    }

    pub(super) fn likely_cause(&self) -> Option<String> {
        let count = |effect| self.effects.get(&effect).copied().unwrap_or(0);
        let (one, both, broke) =
            (count(Effect::ChangedOne), count(Effect::ChangedBoth), count(Effect::Broke));
        let is_inequality =
            matches!(self.template, Template::A1 | Template::A2 | Template::B4 | Template::B6);
        Some(match self.tried() {
            _ if self.reached == 0 && one + both == 0 => {
                "its flows run none of the code that is mutated; check `mutate` and `build` in [web.falsify]".to_owned()
            }
            0 => return None,
            tried if count(Effect::Unstable) * 4 > tried => {
                "its violations do not come again, so what it reads is unstable".to_owned()
            }
            _ if is_inequality && one + both > 0 => format!(
                "the inequality is too loose: it held though {} of them changed what it reads; choose a source and a \
                 follow-up that differ less, or filters that only overlap",
                one + both
            ),
            _ if one + both > 0 => format!(
                "its runs go wrong alike: {} of them changed what it reads, and it held each time; what it checks may be \
                 done outside the mutated code, as by the database",
                one + both
            ),
            tried if broke * 2 > tried => {
                "most of them break a step before anything is compared; shorten its flows".to_owned()
            }
            _ => "none of them changes what it reads; the projection may read too little, or what it checks is done \
                  outside the mutated code"
                .to_owned(),
        })
    }
}
