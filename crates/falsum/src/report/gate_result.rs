//! What the gate has decided about a change, and why each part of it is in scope.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use console::style;
use falsum_engine::gate::{Extent, Part};
use serde::{Deserialize, Serialize};

use super::{plural, printable};

const MOST_NAMES: usize = 8;
/// Past this many, the paths that need only the suite for one reason share a line.
const MOST_QUIET_PATHS: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Decision {
    Passed,
    Rejected,
    /// The time limit was reached in a hook.
    LeftToCi,
    OutOfTime,
    NotJudged,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct GateResult {
    pub decision: Decision,
    pub summary: String,
    pub threshold: f64,
    pub base: Option<String>,
    /// Tests that would have widened the scope were not run.
    pub is_partial: bool,
    pub scope: Vec<ScopeEntry>,
    /// What the change does to weaken the gate itself.
    pub loosened: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ScopeEntry {
    pub path: String,
    pub reason: String,
    pub extent: Kind,
    /// Of functions, tests or paths, as the extent has it.
    pub names: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Functions,
    Reach,
    ReachAndBase,
    Paths,
    Everything,
    Deferred,
    Suite,
}

impl From<Part> for ScopeEntry {
    fn from(Part { path, reason, extent }: Part) -> Self {
        let (extent, names) = match extent {
            Extent::Functions(names) => (Kind::Functions, names),
            Extent::Reach { titles, at_base_too } => {
                (if at_base_too { Kind::ReachAndBase } else { Kind::Reach }, titles.unwrap_or_default())
            }
            Extent::Paths(paths) => (Kind::Paths, paths),
            Extent::Everything => (Kind::Everything, Vec::new()),
            Extent::Deferred => (Kind::Deferred, Vec::new()),
            Extent::SuiteAlone => (Kind::Suite, Vec::new()),
        };
        Self { path, reason, extent, names }
    }
}

impl ScopeEntry {
    /// The extent in words. `quote` sets off each name.
    pub fn describe(&self, quote: impl Fn(&str) -> String) -> String {
        let mut names: Vec<String> = self.names.iter().take(MOST_NAMES).map(|name| quote(name)).collect();
        names.extend(
            (self.names.len() > MOST_NAMES).then(|| format!("{} more", self.names.len() - MOST_NAMES)),
        );
        let names = names.join(", ");
        let tests = if names.is_empty() { "its tests" } else { &names };
        match self.extent {
            Kind::Functions | Kind::Paths => names,
            Kind::Reach => format!("the code reached by {tests}"),
            Kind::ReachAndBase => format!("the code reached by {tests}, now or at the base"),
            Kind::Everything => "everything".to_owned(),
            Kind::Deferred => "everything, which is left to CI".to_owned(),
            Kind::Suite => "the normal suite alone".to_owned(),
        }
    }
}

impl GateResult {
    /// The scope, with a long list of paths that add nothing to it cut short.
    pub fn brief_scope(&self) -> Vec<ScopeEntry> {
        let (mut brief, mut counts, mut told) = (Vec::new(), BTreeMap::new(), BTreeSet::new());
        let quiet = self.scope.iter().filter(|entry| entry.extent == Kind::Suite);
        quiet.for_each(|entry| *counts.entry(&entry.reason).or_insert(0) += 1);
        for entry in &self.scope {
            let count = if entry.extent == Kind::Suite { counts[&entry.reason] } else { 0 };
            if count <= MOST_QUIET_PATHS {
                brief.push(entry.clone());
            } else if told.insert(&entry.reason) {
                let path = format!("{} and {}", entry.path, plural(count - 1, "other"));
                brief.push(ScopeEntry { path, ..entry.clone() });
            }
        }
        brief
    }

    pub fn write_scope(&self, out: &mut dyn Write) -> io::Result<()> {
        for (index, entry) in self.brief_scope().iter().enumerate() {
            if index == 0 {
                writeln!(out, "{}", style("Scope").bold())?;
            }
            let line =
                format!("{} ({}): {}", entry.path, entry.reason, entry.describe(|name| format!("`{name}`")));
            writeln!(out, "  {}", printable(&line))?;
        }
        Ok(())
    }

    pub fn write_decision(&self, out: &mut dyn Write) -> io::Result<()> {
        if !self.loosened.is_empty() {
            writeln!(out, "{}", style("This change loosens the gate:").yellow().bold())?;
            self.loosened.iter().try_for_each(|line| writeln!(out, "  {}", printable(line)))?;
        }
        let summary = style(printable(&self.summary)).bold();
        match self.decision {
            Decision::Passed => writeln!(out, "{}", summary.green()),
            Decision::Rejected => writeln!(out, "{}", summary.red()),
            _ => writeln!(out, "{}", summary.yellow()),
        }
    }
}
