//! Reading a package's scripts: their steps, and the test runners among them. `probe` finds out what the others do.

use std::collections::BTreeMap;

use regex::Regex;

use super::dispatch::Dispatch;
use super::words::{
    Framework, OTHER_RUNNERS, framework, is_variable, node_takes_value, program, strip_wrappers,
};
use crate::common::shell::{self, is_operator};

const DEEPEST_SCRIPT: usize = 8;
/// The commands that change the shell itself. `nvm` is a function.
const STATEFUL: &[&str] = &[
    ".", "alias", "cd", "eval", "export", "nvm", "popd", "pushd", "readonly", "set", "source", "trap",
    "ulimit", "umask", "unset",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    /// Until it is probed, it may also lint or test.
    Build,
    /// With the flags for Node itself, and the framework's own arguments.
    Known(Framework, Vec<String>, Vec<String>),
    OtherTests,
    Dispatch(Dispatch),
}

/// One simple command. Its words keep their quotes, for the shell to read.
#[derive(Clone, Debug)]
pub struct Step {
    pub variables: Vec<String>,
    pub words: Vec<String>,
    pub role: Role,
}

/// The steps of a script, with the scripts that it calls written out.
pub fn steps(scripts: &BTreeMap<String, String>, name: &str, args: &[String]) -> Vec<Step> {
    let mut steps = Vec::new();
    expand(scripts, name, &[], args, 0, &mut steps);
    steps
}

fn expand(
    scripts: &BTreeMap<String, String>,
    name: &str,
    variables: &[String],
    args: &[String],
    depth: usize,
    steps: &mut Vec<Step>,
) {
    if depth > DEEPEST_SCRIPT {
        return;
    }
    if scripts.contains_key(&format!("pre{name}")) {
        expand(scripts, &format!("pre{name}"), variables, &[], depth + 1, steps);
    }
    let mut commands = shell::commands(scripts.get(name).map_or("", String::as_str));
    commands.last_mut().into_iter().for_each(|last| last.extend_from_slice(args));
    // What follows a change of the shell's state needs that change before it.
    let last_two = commands.len().saturating_sub(2);
    let stateful = commands.iter().enumerate().position(|(at, words)| match words[0].as_str() {
        "export" => happens_once(words) && at < last_two,
        _ => is_stateful(words),
    });
    let in_one_shell = commands.split_off(stateful.unwrap_or(commands.len()));
    let mut exported = variables.to_vec();
    for words in commands {
        if words[0] == "export" {
            exported.extend(words.into_iter().filter(|word| word.contains('=')));
            continue;
        }
        let (own, words) = strip_wrappers(scripts, words);
        let variables = [&exported[..], &own].concat();
        let called = called_scripts(scripts, &words);
        for (script, args) in &called {
            expand(scripts, script, &variables, args, depth + 1, steps);
        }
        if called.is_empty() && !words.is_empty() {
            steps.push(Step { variables, role: role(&words), words });
        }
    }
    let mut before: Vec<String> =
        exported.into_iter().flat_map(|variable| ["export".to_owned(), variable, "&&".to_owned()]).collect();
    let mut is_one_step = false;
    for (at, words) in in_one_shell.iter().enumerate() {
        is_one_step |= is_stateful(words) && happens_once(words);
        let goes_before = if is_one_step { at + 1 < in_one_shell.len() } else { is_stateful(words) };
        if goes_before {
            before.extend(words.iter().cloned().chain(["&&".to_owned()]));
        } else {
            steps.push(Step {
                variables: Vec::new(),
                words: [&before[..], words].concat(),
                role: Role::Build,
            });
        }
    }
    if scripts.contains_key(&format!("post{name}")) {
        expand(scripts, &format!("post{name}"), variables, &[], depth + 1, steps);
    }
}

fn is_stateful(words: &[String]) -> bool {
    STATEFUL.contains(&words[0].as_str()) || words.iter().all(|word| is_variable(word))
}

/// Whether a change of the shell's state may come out differently if each step makes it again.
fn happens_once(words: &[String]) -> bool {
    words[0] == "trap" || words.iter().any(|word| word.contains("$(") || word.contains('`'))
}

/// The scripts that a command only calls, each with its arguments.
fn called_scripts(scripts: &BTreeMap<String, String>, words: &[String]) -> Vec<(String, Vec<String>)> {
    let Some((first, rest)) = words.split_first().filter(|_| !Dispatch::is_one(words)) else {
        return Vec::new();
    };
    let mut names = rest
        .iter()
        .map(|word| word.trim_matches(['"', '\'']))
        .filter(|word| !word.starts_with('-') && *word != "run" && *word != "run-script");
    match first.as_str() {
        "npm" | "pnpm" | "yarn" | "bun" | "node"
            if first != "node" || rest.first().is_some_and(|flag| flag == "--run") =>
        {
            let Some(name) = names.next().filter(|name| scripts.contains_key(*name)) else {
                return Vec::new();
            };
            let after =
                rest.iter().skip_while(|word| *word != if first == "npm" { "--" } else { name }).skip(1);
            vec![(name.to_owned(), after.filter(|word| *word != "--").cloned().collect())]
        }
        "run-s" | "run-p" | "npm-run-all" | "concurrently" => listed_scripts(scripts, first, rest)
            .into_iter()
            .flatten()
            .map(|name| (name.clone(), Vec::new()))
            .collect(),
        _ => Vec::new(),
    }
}

/// What a tool that runs several scripts would run, if it is sure that they can run one after the other.
fn listed_scripts<'a>(
    scripts: &'a BTreeMap<String, String>,
    tool: &str,
    args: &[String],
) -> Option<Vec<&'a String>> {
    let (starts, harmless_flags, star): (&[&str], _, _) = match tool {
        "concurrently" => (
            &["npm:", "npm run ", "pnpm:", "yarn:"],
            "-g --group -r --raw --kill-others-on-fail --no-color --timings",
            ".*",
        ),
        _ => (
            &[""],
            "-c --continue-on-error -l --print-label -n --print-name -p --parallel -s --sequential --serial --silent --aggregate-output",
            "[^:]*",
        ),
    };
    let mut listed = Vec::new();
    for word in args.iter().map(|word| shell::unquoted(word)) {
        if !harmless_flags.split(' ').any(|flag| flag == word) {
            let pattern = regex::escape(starts.iter().find_map(|start| word.strip_prefix(start))?);
            let pattern =
                Regex::new(&format!("^{}$", pattern.replace(r"\*\*", ".*").replace(r"\*", star))).ok()?;
            let named: Vec<_> = scripts.keys().filter(|name| pattern.is_match(name)).collect();
            named.first()?;
            listed.extend(named);
        }
    }
    Some(listed)
}

fn role(words: &[String]) -> Role {
    let (name, args) = (program(&words[0]), &words[1..]);
    let is_simple = !words.iter().any(|word| is_operator(word));
    let inner = args.iter().position(|word| word.contains("node_modules") && framework(word).is_some());
    let known = match (name, inner) {
        _ if Dispatch::is_one(words) => {
            return Dispatch::read(words).map_or(Role::Build, Role::Dispatch);
        }
        ("node", Some(at)) => {
            framework(&args[at]).map(|found| Role::Known(found, args[..at].to_vec(), args[at + 1..].to_vec()))
        }
        ("node" | "tsx", _) if args.iter().any(|flag| flag == "--test") => {
            let (flags, files) = node_flags(args);
            let loader = (name == "tsx").then(|| "--import=tsx".to_owned());
            Some(Role::Known(Framework::NodeTest, loader.into_iter().chain(flags).collect(), files))
        }
        _ => framework(name).map(|found| Role::Known(found, Vec::new(), args.to_vec())),
    };
    match known {
        Some(known) if is_simple => known,
        None if !OTHER_RUNNERS.contains(&name) => Role::Build,
        _ => Role::OtherTests,
    }
}

/// Parts the arguments of `node --test` into the flags that still apply, and the files.
fn node_flags(args: &[String]) -> (Vec<String>, Vec<String>) {
    let dropped =
        ["--test-reporter", "--test-concurrency", "--test-coverage", "--test-shard", "--test-isolation"];
    let (mut flags, mut files, mut words) = (Vec::new(), Vec::new(), args.iter());
    while let Some(word) = words.next() {
        let values = usize::from(
            word.starts_with('-') && word != "--test" && !word.contains('=') && node_takes_value(word),
        );
        if dropped.iter().any(|start| word.starts_with(start)) {
            words.by_ref().take(values).count();
        } else if !word.starts_with('-') {
            files.push(word.clone());
        } else if !["--test", "--watch", "--experimental-test-coverage", "--test-update-snapshots"]
            .contains(&word.as_str())
        {
            flags.push(word.clone());
            flags.extend(words.by_ref().take(values).cloned());
        }
    }
    (flags, files)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(scripts: &[(&str, &str)]) -> Vec<String> {
        let scripts = scripts.iter().map(|(name, line)| (name.to_string(), line.to_string())).collect();
        let describe = |step: Step| match step.role {
            Role::Known(framework, flags, args) => {
                format!("{} {framework:?} {} | {}", step.variables.join(" "), flags.join(" "), args.join(" "))
            }
            Role::Dispatch(_) => format!("Dispatch {}", step.words.join(" ")),
            role => format!("{role:?} {}", step.words.join(" ")),
        };
        steps(&scripts, "test", &[]).into_iter().map(|step| describe(step).trim().to_owned()).collect()
    }

    #[test]
    fn called_scripts_are_written_out_in_their_order() {
        let scripts = [
            ("pretest", "yarn build"),
            ("build", "rimraf dist && tsc -p ."),
            ("lint", "node tools/check.js"),
            ("unit", "cross-env TZ=UTC c8 --reporter text mocha 'dist/**/*.test.js'"),
            ("test", "npm run lint && tsc --noEmit; standard && npm run unit -- --exit"),
            ("posttest", "codecov"),
        ];
        assert_eq!(
            read(&scripts),
            [
                "Build rimraf dist",
                "Build tsc -p .",
                "Build node tools/check.js",
                "Build tsc --noEmit",
                "Build standard",
                "TZ=UTC Mocha  | 'dist/**/*.test.js' --exit",
                "Build codecov"
            ]
        );
    }

    #[test]
    fn flags_for_node_are_told_from_test_files() {
        let line = "c8 node --import ./a.js --test --test-reporter spec --experimental-test-coverage \"test/a b.js\"";
        assert_eq!(read(&[("test", line)]), ["NodeTest --import ./a.js | \"test/a b.js\""]);
        assert_eq!(
            read(&[("test", "node --experimental-vm-modules node_modules/jest/bin/jest.js -i")]),
            ["Jest --experimental-vm-modules | -i"]
        );
        assert_eq!(
            read(&[("test", "node --disable-warning ExperimentalWarning --test a.js")]),
            ["NodeTest --disable-warning ExperimentalWarning | a.js"]
        );
    }

    #[test]
    fn a_runner_is_found_behind_a_package_manager_and_in_a_script_named_like_a_check() {
        let scripts = [
            (
                "test",
                "npx --no-install jest && yarn vitest && npm run test:types && npm run test:format && codecov",
            ),
            ("test:types", "tsc -p test/types"),
            ("test:format", "mocha format.js"),
        ];
        assert_eq!(
            read(&scripts),
            ["Jest  |", "Vitest  |", "Build tsc -p test/types", "Mocha  | format.js", "Build codecov"]
        );
    }

    #[test]
    fn the_state_of_the_shell_reaches_later_commands() {
        assert_eq!(
            read(&[("test", "export A=1 && jest && cd test && eslint . && mocha a.js")]),
            [
                "A=1 Jest  |",
                "Build export A=1 && cd test && eslint .",
                "Build export A=1 && cd test && mocha a.js"
            ]
        );
    }

    #[test]
    fn scripts_that_run_side_by_side_are_steps_of_their_own() {
        let with = |line| read(&[("test", line), ("lint", "eslint ."), ("unit", "jest")]);
        assert_eq!(with("concurrently npm:lint 'npm run unit'"), ["Build eslint .", "Jest  |"]);
        assert_eq!(with("concurrently npm:lint jest"), ["Build concurrently npm:lint jest"]);
        for line in [
            "concurrently npm:lint 'npm:u*(!watch)'",
            "concurrently -k npm:lint npm:unit",
            "run-p --race lint unit",
        ] {
            assert_eq!(with(line), [format!("Build {line}")]);
        }
    }

    #[test]
    fn a_star_means_what_it_does_to_the_tool() {
        let with = |line| read(&[("test", line), ("t:a", "mocha"), ("t:a:watch", "jest")]);
        assert_eq!(with("run-s -l t:*"), ["Mocha  |"]);
        assert_eq!(with("run-s t:**"), ["Mocha  |", "Jest  |"]);
        assert_eq!(with("concurrently npm:t*watch"), ["Jest  |"]);
    }

    #[test]
    fn state_that_cannot_be_made_twice_keeps_its_commands_in_one_step() {
        for line in ["export D=$(mktemp -d) && tsc && jest", "trap stop EXIT && start && jest"] {
            assert_eq!(read(&[("test", line)]), [format!("Build {line}")]);
        }
        assert_eq!(read(&[("test", "export D=$(pwd) && jest")]), ["D=$(pwd) Jest  |"]);
        assert_eq!(read(&[("test", "D=a && unset E && jest $D")]), ["Build D=a && unset E && jest $D"]);
    }

    #[test]
    fn a_task_runner_with_flags_that_falsum_does_not_know_may_do_anything() {
        assert_eq!(read(&[("test", "turbo run lint --filter=x")]), ["Build turbo run lint --filter=x"]);
    }

    #[test]
    fn other_runners_pipes_and_workspaces_are_not_taken_for_builds() {
        assert_eq!(
            read(&[("test", "uvu && jest | tee log && pnpm -r test")]),
            ["OtherTests uvu", "OtherTests jest | tee log", "Dispatch pnpm -r test"]
        );
    }
}
