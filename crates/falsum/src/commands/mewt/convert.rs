//! Turning a `mewt.toml` or `muton.toml` into a `falsum.toml`.

use std::path::{Path, PathBuf};

use falsum_core::Result;
use falsum_engine::Project;
use serde::Serialize;

use super::config::{Config, Rule, Run};
use super::terms::{self, Program};
use super::{Judging, Place};

pub struct Conversion {
    pub origin: PathBuf,
    pub text: String,
    /// What was not carried over, each with the reason.
    pub left: Vec<String>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "kebab-case")]
struct File {
    version: u32,
    paths: Option<Vec<String>>,
    exclude: Option<Vec<String>>,
    operators: Option<Vec<&'static str>>,
    comprehensive: Option<bool>,
    test_cmd: Option<String>,
    args: Option<Vec<String>>,
    timeout: Option<u32>,
    target: Option<Vec<Target>>,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
struct Target {
    glob: String,
    test_cmd: String,
    timeout: Option<u32>,
}

fn unless_empty<T>(list: Vec<T>) -> Option<Vec<T>> {
    (!list.is_empty()).then_some(list)
}

/// Converts the nearest such file of the project, if it has one.
pub fn convert(project: &Project, folder: &Path) -> Result<Option<Conversion>> {
    let found = Program::ALL.into_iter().filter_map(|program| Config::nearest(program, folder));
    let mut found = found.filter(|file| file.starts_with(project.root()));
    let Some(origin) = found.next() else { return Ok(None) };
    let (config, unknown) = Config::load(&origin)?;
    let place = Place::of(origin.parent().unwrap_or(folder), project)?;
    let mut left: Vec<String> =
        found.map(|other| format!("{}: only one file is converted", other.display())).collect();
    left.extend(unknown.iter().map(|key| format!("`{key}`: it is not a key of that file")));
    left.extend(config.db.is_some().then(|| "`db`: verdicts are kept in .falsum".to_owned()));
    let sets_log = config.log.color.is_some() || config.log.level != Default::default();
    left.extend(
        sets_log.then(|| "[log]: progress goes to standard error, and NO_COLOR is honoured".to_owned()),
    );
    let sets_dialect = config.languages.iter().flat_map(toml::Value::as_table).flatten();
    let sets_dialect = sets_dialect.filter(|(_, family)| family.get("dialect").is_some());
    left.extend(
        sets_dialect.map(|(name, _)| format!("[languages.{name}]: a file's ending tells its language")),
    );

    let patterns: Vec<String> = config.include().iter().map(|given| place.rooted(project, given)).collect();
    let everything = [place.rooted(project, ".")];
    let sources = falsum_engine::sources_named(
        project,
        if patterns.is_empty() { &everything } else { &patterns },
        |_| true,
    )?;
    let mut paths = Vec::new();
    for (pattern, sources) in patterns.into_iter().zip(&sources) {
        if sources.is_empty() {
            left.push(format!("the target `{pattern}`: it holds no source that Falsum mutates"));
        } else {
            paths.push(pattern);
        }
    }
    let ignored = config.ignore().iter().filter(|text| !text.is_empty());
    let Run { mutations, comprehensive } =
        config.run.clone().unwrap_or(Run { mutations: None, comprehensive: None });
    let (operators, unknown) = terms::operators(mutations.as_deref().unwrap_or_default());
    left.extend(unknown.iter().map(|slug| format!("the slug `{slug}`: Falsum has no such operator")));
    if paths.is_empty() && !config.include().is_empty() {
        left.push("`include`: nothing is left of it, so every source is mutated".to_owned());
    }
    if operators.is_empty() && mutations.is_some() {
        left.push("`mutations`: nothing is left of it, so the usual operators apply".to_owned());
    }
    let sources: Vec<&str> = sources.iter().flatten().map(String::as_str).collect();
    let here = globset::escape(everything[0].trim_end_matches('/'));
    let mut file = File {
        version: 1,
        paths: unless_empty(paths),
        exclude: unless_empty(ignored.map(|text| format!("{here}/**/*{}*", globset::escape(text))).collect()),
        operators: unless_empty(operators.iter().map(|operator| operator.name()).collect()),
        comprehensive,
        timeout: config.test.timeout.map(u32::from),
        target: unless_empty(
            config.rules().filter_map(|rule| target(rule, &config, &place, &sources, &mut left)).collect(),
        ),
        ..File::default()
    };
    match config.test.cmd.as_ref().map(|line| (line, place.judging(project, line, &sources))) {
        Some((_, Judging::Command(line))) => file.test_cmd = Some(line),
        Some((line, Judging::Runner(args))) => {
            left.push(format!("the command `{line}`: Falsum runs the same tests unaided, and faster"));
            file.args = unless_empty(args);
        }
        None => {}
    }
    let keys = toml::to_string(&file).map_err(std::io::Error::other)?;
    let text = format!("# Settings for Falsum. Each key is a flag's name, and the flag wins.\n{keys}");
    Ok(Some(Conversion { origin, text, left }))
}

fn target(
    rule: Rule,
    config: &Config,
    place: &Place,
    sources: &[&str],
    left: &mut Vec<String>,
) -> Option<Target> {
    let glob = rule.glob.glob();
    let mut leave = |what: &str, why: &str| left.push(format!("{what} for `{glob}`: {why}"));
    rule.run.as_ref().inspect(|_| leave("`run`", "operators and `comprehensive` hold for all files"));
    rule.languages.as_ref().inspect(|_| leave("`languages`", "a file's ending tells its language"));
    let test = rule.test.as_ref()?;
    let Some(line) = test.cmd.as_ref().or(config.test.cmd.as_ref()) else {
        leave("the timeout", "a [[target]] needs a command");
        return None;
    };
    // There a star also stands for slashes.
    let (folder, name) = glob.rsplit_once('/').unwrap_or((".", glob));
    let depth = if name.starts_with('*') && name != "**" && !folder.ends_with("**") { "**" } else { "" };
    let glob = Path::new(".").join(falsum_core::normalize(&place.0.join(folder).join(depth).join(name)));
    let glob = glob.to_string_lossy().into_owned();
    let converted = falsum_engine::glob_set(std::slice::from_ref(&glob)).unwrap_or_default();
    let mut lost =
        sources.iter().filter(|path| rule.matches(&place.shown(path)) && !converted.is_match(path));
    if let Some(first) = lost.next() {
        let matches = format!("{} of the matches, such as {first},", 1 + lost.count());
        leave(&matches, "only `**` crosses folders now");
    }
    Some(Target { glob, test_cmd: place.command(line), timeout: test.timeout.map(u32::from) })
}
