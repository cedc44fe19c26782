//! Reading Gradle's scripts. They are programs, so any change counts, except to lines that are known to be harmless.

use std::path::Path;
use std::sync::LazyLock;

use falsum_core::ecosystem::{ConfigFile, Reference, TestConfig};
use regex::Regex;

use crate::common::tools::pattern;
use crate::common::{manifest, shell};

/// The first words of statements that do not bear on how the tests run.
const HARMLESS: &[&str] =
    &["api", "compileOnly", "description", "group", "implementation", "runtimeOnly", "version"];
const TEST_FRAMEWORKS: &[&str] = &["junit", "spock", "testng"];

pub fn is_script(path: &Path) -> bool {
    [".gradle", ".gradle.kts"].iter().any(|end| manifest::file_name(path).ends_with(end))
}

/// The tokens of each line, in Groovy or Kotlin, without comments.
fn lines(text: &str) -> Vec<Vec<&str>> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"/\*(?s:.*?)\*/|//.*|"""(?s:.*?)"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\w+|\n|\S"#)
    });
    let tokens = TOKEN.find_iter(text).map(|found| found.as_str());
    let tokens: Vec<&str> =
        tokens.filter(|token| !token.starts_with("//") && !token.starts_with("/*")).collect();
    tokens.split(|token| *token == "\n").filter(|line| !line.is_empty()).map(<[_]>::to_vec).collect()
}

fn string<'a>(token: &&'a str) -> Option<&'a str> {
    token.starts_with(['"', '\'']).then(|| shell::unquoted(token))
}

fn is_framework(text: &str) -> bool {
    TEST_FRAMEWORKS.iter().any(|framework| text.contains(framework))
}

pub fn config_file(path: &Path) -> Option<ConfigFile> {
    match manifest::file_name(path) {
        name if super::SETTINGS.contains(&name) => Some(manifest::manifest_file(of_settings)),
        _ if is_script(path) => Some(manifest::manifest_file(of_script)),
        "gradle.properties" => Some(manifest::manifest_file(of_script)),
        "gradle-wrapper.properties" | "junit-platform.properties" => Some(manifest::SETTINGS_FILE),
        name if name.ends_with(".versions.toml") => Some(manifest::manifest_file(of_catalogue)),
        _ => None,
    }
}

/// Whether a line is one statement, with no block.
fn is_simple(line: &[&str]) -> bool {
    !line.iter().any(|token| ["{", "}", ";"].contains(token))
}

fn counted(lines: Vec<Vec<&str>>) -> String {
    let is_harmless = |line: &Vec<&str>| {
        is_simple(line) && HARMLESS.contains(&line[0]) && !line.iter().any(|token| is_framework(token))
    };
    lines.iter().filter(|line| !is_harmless(line)).map(|line| line.join(" ") + "\n").collect()
}

fn of_script(text: &str) -> TestConfig {
    counted(lines(text)).into()
}

/// Here `include` names a subproject. In a build script it may choose tests.
fn of_settings(text: &str) -> TestConfig {
    let (includes, rest): (Vec<_>, _) =
        lines(text).into_iter().partition(|line| line[0] == "include" && is_simple(line));
    let members = includes.iter().flatten().filter_map(string).map(str::to_owned).collect();
    TestConfig { settings: counted(rest), members }
}

/// The versions of the test frameworks and of the plugins.
fn of_catalogue(text: &str) -> TestConfig {
    manifest::extract(text, manifest::toml(text), |catalogue| {
        let entries = manifest::children(catalogue).filter_map(|table| table.as_object()).flatten();
        let of_tests = entries.filter(|(name, _)| is_framework(name));
        manifest::settings(of_tests.map(|(_, value)| value).chain([&catalogue["plugins"]])).into()
    })
}

/// Any string that leads out of the folder, as in `includeBuild` or `files`.
pub fn references(file: &Path) -> Vec<Reference> {
    if !is_script(file) {
        return Vec::new();
    }
    let text = manifest::text_of(file);
    let strings = lines(&text).into_iter().flatten().filter_map(|token| string(&token));
    let paths = strings.map(|path| {
        path.split_once('/').filter(|(first, _)| first.starts_with('$')).map_or(path, |(_, rest)| rest)
    });
    manifest::references(file.parent().unwrap_or(file), paths, false)
}
