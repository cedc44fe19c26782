//! `status`: counts and catch rates for each target and for the campaign.

use std::io::{self, Write};

use console::style;
use falsum_core::Result;
use falsum_engine::mewt_index::Entry;
use falsum_mutate::Severity;
use serde::Serialize;
use serde_json::{Value, json};

use super::flags::Brief;
use super::results::status;
use super::terms::{self, Status};
use super::{Campaign, brief, print};
use crate::report::{percent, plural, printable};

#[derive(Serialize)]
struct Counts {
    total_mutants: usize,
    tested: usize,
    untested: usize,
    caught: usize,
    uncaught: usize,
    timeout: usize,
    skipped: usize,
    high_catch_rate: Option<f64>,
    medium_catch_rate: Option<f64>,
    low_catch_rate: Option<f64>,
}

fn share(part: usize, rest: usize) -> Option<f64> {
    (part + rest > 0).then(|| 100.0 * part as f64 / (part + rest) as f64)
}

impl Counts {
    fn of<'a>(entries: impl Iterator<Item = &'a Entry> + Clone) -> Self {
        let having = |wanted: Option<Status>| entries.clone().filter(move |entry| status(entry) == wanted);
        let [caught, uncaught, timeout, skipped] =
            [Status::TestFail, Status::Uncaught, Status::Timeout, Status::Skipped]
                .map(|one| having(Some(one)).count());
        let [high_catch_rate, medium_catch_rate, low_catch_rate] = Severity::ALL.map(|severity| {
            let count =
                |one| having(Some(one)).filter(|entry| terms::severity(entry.operator) == severity).count();
            share(count(Status::TestFail), count(Status::Uncaught))
        });
        Self {
            total_mutants: entries.clone().count(),
            tested: caught + uncaught + timeout,
            untested: having(None).count(),
            caught,
            uncaught,
            timeout,
            skipped,
            high_catch_rate,
            medium_catch_rate,
            low_catch_rate,
        }
    }

    fn write(&self, out: &mut dyn Write, title: &str) -> io::Result<()> {
        let Self { total_mutants, untested, caught, uncaught, timeout, skipped, .. } = self;
        let [high, medium, low] =
            [self.high_catch_rate, self.medium_catch_rate, self.low_catch_rate].map(percent);
        writeln!(out, "{}: {}", style(printable(title)).bold(), plural(*total_mutants, "mutant"))?;
        writeln!(
            out,
            "  {caught} caught, {uncaught} uncaught, {timeout} timeout, {skipped} skipped, {untested} untested"
        )?;
        writeln!(out, "  Catch rates: high {high}, medium {medium}, low {low}")
    }
}

impl Campaign<'_> {
    pub fn status(&self, format: Brief) -> Result<()> {
        let versions = self.index.versions()?;
        self.warn_of_old(&versions);
        let each: Vec<_> =
            versions.iter().map(|version| (self.path(version), Counts::of(version.entries.iter()))).collect();
        let all = Counts::of(versions.iter().flat_map(|version| &version.entries));
        let targets = each.iter().map(|(path, counts)| {
            let mut target = json!(counts);
            target["path"] = json!(path);
            target
        });
        let mut campaign = json!(all);
        campaign["total_targets"] = json!(versions.len());
        campaign["progress_percent"] = json!(share(all.tested, all.untested).unwrap_or_default());
        brief(format, &json!({ "targets": Value::from_iter(targets), "campaign": campaign }), |out| {
            each.iter().try_for_each(|(path, counts)| counts.write(out, path))?;
            all.write(out, "Campaign")
        })
    }

    pub fn summary(&self) -> Result<()> {
        let versions = self.index.versions()?;
        self.warn_of_old(&versions);
        print(|out| Counts::of(versions.iter().flat_map(|version| &version.entries)).write(out, "Campaign"))
    }
}
