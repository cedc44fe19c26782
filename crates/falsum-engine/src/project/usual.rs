//! Recognising a test command that says no more than what a runner does unaided.

use std::path::Path;

use falsum_mutate::language_of;

use super::{Kind, Project, Unit};

const TEST_SCRIPTS: &[&str] = &["npm test", "npm run test", "yarn test", "pnpm test", "pnpm run test"];

impl Project {
    /// The arguments with which the project's own runner, which is faster, judges these files as `command` would.
    pub fn usual_arguments(&self, command: &str, paths: &[&str]) -> Option<Vec<String>> {
        let languages: Vec<_> = paths.iter().filter_map(|path| language_of(Path::new(path))).collect();
        let has_any = |unit: &&Unit| languages.iter().any(|language| unit.kind.has_language(language.name()));
        let [Unit { folder, kind }] = self.units.iter().filter(has_any).collect::<Vec<_>>()[..] else {
            return None;
        };
        if !folder.as_os_str().is_empty()
            || !languages.iter().all(|language| kind.has_language(language.name()))
        {
            return None;
        }
        arguments(kind, command, &super::test_script(&self.root))
    }
}

fn arguments(kind: &Kind, command: &str, test_script: &str) -> Option<Vec<String>> {
    let line = command.trim();
    let line = match kind {
        Kind::Blueprint => line.strip_prefix("npx blueprint build --all && ").unwrap_or(line),
        _ => line,
    };
    if !line.chars().all(|c| c.is_ascii_alphanumeric() || " _-:./=,".contains(c)) {
        return None;
    }
    let bare = ["npx ", "node_modules/.bin/", "./node_modules/.bin/"]
        .iter()
        .find_map(|start| line.strip_prefix(start));
    let bare = bare.unwrap_or(line);
    let words: Vec<&str> = bare.split_whitespace().collect();
    let is_script = TEST_SCRIPTS.contains(&line) || bare == test_script;
    let rest = match (kind, &words[..]) {
        // Verbosity and the like are the runner's to set.
        (Kind::Foundry, ["forge", "test", rest @ ..]) => {
            let is_about_output =
                |word: &&str| word.starts_with("-v") || ["--fail-fast", "--quiet", "-q"].contains(word);
            rest.iter().copied().filter(|word| !is_about_output(word)).collect()
        }
        // Unless it is told otherwise, the runner tests a whole workspace.
        (Kind::Cargo(workspace), ["cargo", "test", rest @ ..])
            if workspace.packages.len() == 1
                || rest.iter().any(|word| ["--workspace", "--all", "-p", "--package"].contains(word)) =>
        {
            let own = rest.iter().take_while(|word| **word != "--").count();
            let is_about_output = |word: &&str| ["--no-fail-fast", "--quiet", "-q"].contains(word);
            rest[..own]
                .iter()
                .copied()
                .filter(|word| !is_about_output(word))
                .chain(rest[own..].to_vec())
                .collect()
        }
        (Kind::Go, ["go", "test", "./..."]) | (Kind::Blueprint, ["blueprint", "test"]) => Vec::new(),
        (Kind::Blueprint | Kind::Node { .. }, [_, ..]) if is_script => Vec::new(),
        _ => return None,
    };
    Some(rest.into_iter().map(str::to_owned).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_that_does_more_than_the_runner_is_not_taken_for_it() {
        let read = |kind, command| arguments(&kind, command, "jest").map(|words| words.join(" "));
        assert_eq!(read(Kind::Foundry, "forge test -vv --mc Vault").unwrap(), "--mc Vault");
        assert_eq!(read(Kind::Blueprint, "npx blueprint build --all && npx blueprint test").unwrap(), "");
        assert_eq!(read(Kind::Blueprint, "npx jest").unwrap(), "");
        for command in
            ["forge test && echo", "A=1 forge test", "forge test --mt 'a|b'", "forge test\nls", "npm test"]
        {
            assert_eq!(read(Kind::Foundry, command), None, "{command}");
        }
        assert_eq!(read(Kind::Blueprint, "npx jest one.spec.ts"), None);
        assert_eq!(read(Kind::Go, "go test"), None);
    }
}
