//! Reading `CMakeLists.txt` as a list of commands.

use std::path::Path;
use std::sync::LazyLock;

use falsum_core::ecosystem::{Reference, TestConfig};
use falsum_core::{is_test_side, quote};
use falsum_mutate::language_of;
use regex::Regex;

use crate::common::manifest;
use crate::common::tools::pattern;

/// Variables that stand for the folder of the file, as long as that is the top one.
const FOLDER_VARIABLES: &[&str] = &[
    "${CMAKE_CURRENT_LIST_DIR}/",
    "${CMAKE_CURRENT_SOURCE_DIR}/",
    "${CMAKE_SOURCE_DIR}/",
    "${PROJECT_SOURCE_DIR}/",
];
/// These do not bear on how the tests run.
const HARMLESS: &[&str] = &["install", "project"];

pub struct Command {
    /// In lower case.
    pub name: String,
    /// Without their quotes.
    pub args: Vec<String>,
}

pub fn commands_in(folder: &Path) -> Vec<Command> {
    parse(&manifest::text_of(&folder.join(super::MANIFEST)))
}

fn parse(text: &str) -> Vec<Command> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"#?\[=*\[(?s:.*?)\]=*\]|#.*|"(?s:\\.|[^"\\])*"|[()]|(?:\\.|[^\s()#"\\])+"#)
    });
    let (mut commands, mut depth) = (Vec::<Command>::new(), 0);
    for token in TOKEN.find_iter(text).map(|found| found.as_str()).filter(|token| !token.starts_with('#')) {
        let was_inside = depth > 0;
        depth += i32::from(token == "(") - i32::from(token == ")");
        match (was_inside, depth > 0, commands.last_mut()) {
            (true, true, Some(command)) => command.args.push(token.trim_matches('"').to_owned()),
            (false, false, _) => commands.push(Command { name: token.to_lowercase(), args: Vec::new() }),
            _ => {}
        }
    }
    commands
}

/// Any command may turn tests off, so nearly all count. A list of sources may grow or shrink by product code.
pub fn test_config(text: &str) -> TestConfig {
    let lines =
        parse(text).into_iter().filter(|command| !HARMLESS.contains(&command.name.as_str())).map(|command| {
            let is_product = |arg: &&String| {
                ["add_library", "target_sources"].contains(&command.name.as_str())
                    && language_of(arg.as_ref()).is_some()
                    && !is_test_side(arg.as_ref())
            };
            let args: Vec<&str> =
                command.args.iter().filter(|arg| !is_product(arg)).map(String::as_str).collect();
            format!("{}({})\n", command.name, args.join(" "))
        });
    lines.collect::<String>().into()
}

pub fn references(file: &Path) -> Vec<Reference> {
    let commands = parse(&manifest::text_of(file));
    let paths = commands
        .iter()
        .flat_map(|command| &command.args)
        .map(|arg| FOLDER_VARIABLES.iter().find_map(|variable| arg.strip_prefix(variable)).unwrap_or(arg));
    manifest::references(file.parent().unwrap_or(file), paths, false)
}

/// The flags that turn on the options by which a project builds its tests.
pub fn test_options(folder: &Path) -> String {
    let builds_tests = |name: &String| {
        let words: Vec<String> = name.split('_').map(str::to_uppercase).collect();
        let is_about_tests = |word: &String| word.trim_start_matches("BUILD").starts_with("TEST");
        words.last().is_some_and(is_about_tests)
            && (words.len() <= 2
                || ["BUILD", "ENABLE", "UNIT", "WITH"].contains(&words[words.len() - 2].as_str()))
            && !["DISABLE", "NO", "SKIP"].contains(&words[0].as_str())
    };
    let options = commands_in(folder).into_iter().filter(|command| command.name == "option");
    let names = options.filter_map(|command| command.args.into_iter().next());
    names.filter(builds_tests).map(|name| format!(" {}", quote(&format!("-D{name}=ON")))).collect()
}
