//! The one parser of shell lines, for test commands and for the scripts of packages.

use std::ops::Range;
use std::path::Path;

use falsum_core::quote;
use tree_sitter::{Node, Parser};

/// The nodes that are taken apart. Any other, such as a subshell or a loop, stays one word.
const CONTAINERS: &[&str] = &[
    "program",
    "list",
    "pipeline",
    "redirected_statement",
    "command",
    "declaration_command",
    "unset_command",
    "variable_assignments",
];

/// Splits a line at `&&`, `;` and line ends, and each command into its words. The words keep their quotes, so that
/// they can be joined again. A line that cannot be parsed is one word.
pub fn commands(line: &str) -> Vec<Vec<String>> {
    let mut parser = Parser::new();
    parser
        .set_language(&tree_sitter_bash::LANGUAGE.into())
        .expect("the grammar fits this version of tree-sitter");
    // The grammar takes `==` for an operator even among a command's arguments. No offset changes.
    let plain = line.replace(" ==", " !=");
    let Some(tree) = parser.parse(plain, None).filter(|tree| !tree.root_node().has_error()) else {
        return vec![vec![line.to_owned()]];
    };
    let mut commands = vec![Vec::new()];
    collect(tree.root_node(), line, &mut commands);
    commands.retain(|words| !words.is_empty());
    commands.into_iter().map(|words| words.into_iter().map(|word| line[word].to_owned()).collect()).collect()
}

fn collect(node: Node, line: &str, commands: &mut Vec<Vec<Range<usize>>>) {
    let (kind, range) = (node.kind(), node.byte_range());
    if CONTAINERS.contains(&kind) {
        for child in node.children(&mut node.walk()) {
            let last = commands.last().and_then(|words| words.last());
            if kind == "program" && last.is_some_and(|last| line[last.end..child.start_byte()].contains('\n'))
            {
                commands.push(Vec::new());
            }
            collect(child, line, commands);
        }
    } else if ["&&", ";"].contains(&kind) {
        commands.push(Vec::new());
    } else if let Some(words) = commands.last_mut().filter(|_| kind != "comment") {
        let is_word = |range: &Range<usize>| !is_operator(&line[range.clone()]);
        match words.last_mut() {
            Some(last) if last.end == range.start && is_word(last) && is_word(&range) => last.end = range.end,
            _ => words.push(range),
        }
    }
}

/// Whether a word from [`commands`] is a pipe, a redirection or the like, which ends a command's arguments.
pub fn is_operator(word: &str) -> bool {
    word.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(['|', '>', '<', '&'])
}

/// The words of a line that is one command, to whose end arguments can be added.
pub fn single_command(line: &str) -> Option<Vec<String>> {
    let [words] = <[_; 1]>::try_from(commands(line)).ok()?;
    (!words.iter().any(|word| is_operator(word))).then_some(words)
}

/// As [`single_command`], if the shell passes each word on just as it is.
pub fn literal_command(line: &str) -> Option<Vec<String>> {
    let is_literal = |word: &String| word.split(',').all(|part| quote(part) == part);
    single_command(line).filter(|words| words.iter().all(is_literal))
}

/// The name of the program that a word starts, without its folder.
pub fn program(word: &str) -> &str {
    unquoted(word).rsplit('/').next().unwrap_or_default()
}

pub fn unquoted(word: &str) -> &str {
    word.trim_matches(['"', '\''])
}

/// The index after the place where a command runs a tool, such as `["go", "test"]`.
pub fn after(words: &[String], tool: &[&str]) -> Option<usize> {
    let is_tool = |window: &[String]| window.iter().map(|word| program(word)).eq(tool.iter().copied());
    Some(words.windows(tool.len()).position(is_tool)? + tool.len())
}

/// For runners that take test files as their last arguments: the command with only the `own` tests out of `all`.
pub fn with_test_files(command: &str, runners: &[&[&str]], own: &[&Path], all: &[&Path]) -> Option<String> {
    let mut words = single_command(command).filter(|_| !own.is_empty())?;
    let args = words.split_off(runners.iter().find_map(|runner| after(&words, runner))?);
    // A folder of tests in the command would bring the others back.
    let is_folder = |word: &String| all.iter().any(|test| test.starts_with(word.trim_start_matches("./")));
    words.extend(
        args.into_iter().filter(|word| !is_folder(word)).chain(own.iter().map(|path| quote_path(path))),
    );
    Some(words.join(" "))
}

pub fn quote_path(path: &Path) -> String {
    quote(&path.to_string_lossy())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_split_where_the_shell_splits_it() {
        let cases = [
            ("A=1 a 'b c' && d \"e && f\"; g", "A=1,a,'b c' / d,\"e && f\" / g"),
            ("a&&b\nc # d", "a / b / c"),
            ("a|b >log 2>&1 || c", "a,|,b,>log,2>&1,||,c"),
            ("a && b > log", "a / b,> log"),
            ("(cd a && b) && export C=$(d; e)", "(cd a && b) / export,C=$(d; e)"),
            ("if a; then b; fi; c", "if a; then b; fi / c"),
            ("a --b={c,d} test/**/*.{js,ts} e\\ f", "a,--b={c,d},test/**/*.{js,ts},e\\ f"),
            ("echo == a == && b && [ c == d ]", "echo,==,a,== / b / [ c == d ]"),
            ("a 'b", "a 'b"),
        ];
        for (line, expected) in cases {
            let found: Vec<String> = commands(line).iter().map(|words| words.join(",")).collect();
            assert_eq!(found.join(" / "), expected);
        }
    }

    #[test]
    fn only_one_command_without_operators_is_single() {
        assert_eq!(literal_command("a -b c,d").unwrap(), ["a", "-b", "c,d"]);
        assert_eq!((single_command("a 'b|c'").unwrap().len(), literal_command("a 'b|c'")), (2, None));
        for line in ["a && b", "a\nb", "a | b", "a > b", "a &", ""] {
            assert_eq!(single_command(line), None, "{line}");
        }
    }
}
