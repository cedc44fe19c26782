//! What the gate takes from `falsum.toml` at the base, and how a change to that file differs from it.

use std::time::Duration;

use falsum_core::Result;
use falsum_engine::Settings;
use falsum_engine::gate::Change;

use crate::config::Config;
use crate::flags::What;
use crate::progress::warn;
use crate::report::duration;

/// The configuration at the base, if that is not the change's own. A first commit has only its own.
pub fn at_base(change: &Change) -> Result<Option<Config>> {
    let Some(bytes) = change.old_configuration()?.filter(|_| change.base.is_some()) else { return Ok(None) };
    // A change must be able to fix a broken file.
    Ok(Some(Config::read(&bytes[..]).unwrap_or_else(|error| {
        warn(&format!("the defaults hold, since at the base {error}"));
        Config::default()
    })))
}

pub fn threshold(config: &Config) -> Option<f64> {
    config.gate.min_score.or(config.how.min_score).map(|score| score.0.0)
}

pub fn time_limit(config: &Config) -> Option<Duration> {
    config.gate.time_limit.or(config.how.time_limit).map(|time| time.0.0)
}

/// What the base mutates. New `paths` count too, so that code cannot leave the gate by moving.
pub fn mutated(base: &Config, new: &Config) -> What {
    let both = base
        .what
        .paths
        .clone()
        .zip(new.what.paths.clone())
        .filter(|(old, new)| !old.is_empty() && !new.is_empty());
    What { paths: both.map(|(old, new)| [old, new].concat()), shard: None, ..base.what.clone() }
}

pub fn changes_tests(base: &Config, new: &Config) -> bool {
    let facts = |Config { how, gate, targets, .. }: &Config| {
        let commands = [&how.test_cmd, &how.build_cmd, &how.confirm_cmd, &gate.flags.suite_cmd];
        format!(
            "{commands:?} {:?} {:?} {:?} {:?} {targets:?}",
            how.args, how.skip_test, how.isolate, how.timeout
        )
    };
    facts(base) != facts(new)
}

pub fn commands(settings: &Settings, suite: Option<&String>) -> Vec<String> {
    let targets =
        settings.targets.iter().flat_map(|target| [Some(&target.test_cmd), target.build_cmd.as_ref()]);
    let general =
        [settings.test_cmd.as_ref(), settings.build_cmd.as_ref(), settings.confirm_cmd.as_ref(), suite];
    general.into_iter().chain(targets).flatten().cloned().collect()
}

/// Each way in which the new configuration lets more through than the base's.
pub fn loosened(base: &Config, new: &Config, usual_threshold: f64) -> Vec<String> {
    let mut found = Vec::new();
    let [was, is] = [base, new].map(|config| threshold(config).unwrap_or(usual_threshold));
    found.extend((is < was).then(|| format!("lowers min-score from {was} to {is}")));
    let shorter = time_limit(new).filter(|is| time_limit(base).is_none_or(|was| *is < was));
    found.extend(shorter.map(|is| format!("limits the time to {}", duration(is))));
    let lists = |config: &Config| {
        let What { paths, exclude, operators, severity, .. } = config.what.clone();
        let operators =
            operators.into_iter().flatten().filter_map(|choice| Some(choice.0.0?.name().to_owned()));
        let severities = severity.into_iter().flatten().map(|level| level.0.name().to_owned());
        let skipped = config.how.skip_test.clone();
        [
            exclude.unwrap_or_default(),
            skipped.unwrap_or_default(),
            paths.unwrap_or_default(),
            operators.collect(),
            severities.collect(),
        ]
    };
    let keys =
        [("exclude", true), ("skip-test", true), ("paths", false), ("operators", false), ("severity", false)];
    for ((key, leaves_out), (was, is)) in keys.into_iter().zip(lists(base).into_iter().zip(lists(new))) {
        if leaves_out {
            found.extend(
                is.iter()
                    .filter(|entry| !was.contains(entry))
                    .map(|entry| format!("adds `{entry}` to {key}")),
            );
        } else if !is.is_empty() && (was.is_empty() || was.iter().any(|entry| !is.contains(entry))) {
            found.push(format!("narrows {key} to {}", is.join(", ")));
        }
    }
    let (was, is) = (&base.gate, &new.gate);
    let only_in = |these: &'_ Config, those: &Config| -> Vec<_> {
        these.gate.rules.iter().filter(|rule| !those.gate.rules.contains(rule)).cloned().collect()
    };
    let is_lax = |rule: &falsum_engine::gate::Rule| rule.effect != falsum_engine::gate::Effect::Everything;
    found.extend(
        only_in(new, base).into_iter().filter(is_lax).map(|rule| format!("adds a rule for `{}`", rule.glob)),
    );
    let is_strict = |rule: &falsum_engine::gate::Rule| rule.effect != falsum_engine::gate::Effect::Suite;
    found.extend(
        only_in(base, new)
            .into_iter()
            .filter(is_strict)
            .map(|rule| format!("drops the rule for `{}`", rule.glob)),
    );
    let switches = [
        ("defer-full", was.flags.defer_full, is.flags.defer_full),
        ("dry-run", was.flags.dry_run, is.flags.dry_run),
        ("hook", was.flags.hook, is.flags.hook),
    ];
    found.extend(
        switches
            .iter()
            .filter(|(_, was, is)| *is == Some(true) && was != is)
            .map(|(key, ..)| format!("turns on {key}")),
    );
    found.extend(
        is.flags
            .suite_cmd
            .iter()
            .filter(|_| was.flags.suite_cmd != is.flags.suite_cmd)
            .map(|line| format!("sets suite-cmd to `{line}`")),
    );
    found.into_iter().map(|deed| format!("falsum.toml {deed}")).collect()
}
