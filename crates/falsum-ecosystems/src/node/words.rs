//! The words of a script's command: what only wraps it, and the runners that it names.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use crate::common::shell;
use crate::common::tools::ask_tool;

pub const OTHER_RUNNERS: &[&str] =
    &["borp", "cucumber-js", "cypress", "jasmine", "karma", "lab", "playwright", "qunit", "tap", "uvu"];
const COVERAGE_TOOLS: &[&str] = &["c8", "nyc"];
/// The variable that holds Node's flags for the `require` list of nyc's configuration.
pub const NYC_PRELOADS: &str = "FALSUM_NYC";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framework {
    Vitest,
    Jest,
    Mocha,
    NodeTest,
    Tape,
    Ava,
}

/// Takes off what only wraps a command. Gives its variables and its own words.
pub fn strip_wrappers(
    scripts: &BTreeMap<String, String>,
    mut words: Vec<String>,
) -> (Vec<String>, Vec<String>) {
    let mut variables = Vec::new();
    while words.len() > 1 {
        match (words[0].as_str(), words[1].as_str()) {
            _ if is_variable(&words[0]) => variables.push(words.remove(0)),
            ("cross-env" | "env" | "npx", next) if !next.starts_with('-') => drop(words.remove(0)),
            ("npx", "--no-install" | "--no" | "--yes" | "-y" | "--") => drop(words.remove(1)),
            ("npm" | "pnpm" | "yarn", "exec") => drop(words.drain(..2)),
            ("pnpm" | "yarn", next) if framework(next).is_some() && !scripts.contains_key(next) => {
                drop(words.remove(0))
            }
            (tool, _) if COVERAGE_TOOLS.contains(&tool) => {
                let programs = [
                    "ava",
                    "jest",
                    "mocha",
                    "_mocha",
                    "node",
                    "npm",
                    "pnpm",
                    "tape",
                    "ts-mocha",
                    "tsx",
                    "vitest",
                    "yarn",
                    "cross-env",
                ];
                let start = words.iter().position(|word| {
                    programs.contains(&program(word)) || OTHER_RUNNERS.contains(&program(word))
                });
                let own: Vec<String> = words.drain(..start.unwrap_or(words.len())).collect();
                variables.extend((own[0] == "nyc").then(|| preloading(&own)));
            }
            _ => break,
        }
    }
    (variables, words)
}

pub fn is_variable(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| name.chars().all(|c| c.is_alphanumeric() || c == '_'))
}

/// Keeps the modules that nyc would load first, by its flags or its configuration.
fn preloading(nyc: &[String]) -> String {
    let words: Vec<&str> = nyc.iter().flat_map(|word| word.splitn(2, '=')).collect();
    let named = words.windows(2).filter(|pair| ["--require", "-i"].contains(&pair[0]));
    let flags: String = named.map(|pair| format!(" -r {}", pair[1].trim_matches(['"', '\'']))).collect();
    format!("NODE_OPTIONS=\"$NODE_OPTIONS ${NYC_PRELOADS}{flags}\"")
}

/// Asks Node, whose help shows each flag that takes a value as `--name=...`, after its other names.
pub fn node_takes_value(flag: &str) -> bool {
    static HELP: LazyLock<String> =
        LazyLock::new(|| ask_tool("node", &["--help"], Path::new(".")).unwrap_or_default());
    let mut entries =
        HELP.lines().filter_map(|line| line.trim_start().split("  ").next()?.split_once("=..."));
    entries.any(|(names, _)| names.split(", ").any(|name| name == flag))
}

pub fn framework(word: &str) -> Option<Framework> {
    match program(word) {
        "vitest" => Some(Framework::Vitest),
        "jest" => Some(Framework::Jest),
        "mocha" | "_mocha" => Some(Framework::Mocha),
        "tape" => Some(Framework::Tape),
        "ava" => Some(Framework::Ava),
        _ => None,
    }
}

pub fn program(word: &str) -> &str {
    shell::program(word).trim_end_matches(".js").trim_end_matches(".mjs")
}
