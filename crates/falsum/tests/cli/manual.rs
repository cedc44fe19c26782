//! The manual's links and commands.

use std::path::PathBuf;

use crate::support::{Fixture, repository};

fn pages() -> Vec<(PathBuf, String)> {
    let docs = std::fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = docs.chain([repository().join("README.md")]);
    paths.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

/// Those in blocks for the shell and in backticks, unless they have a placeholder.
fn commands(page: &str) -> Vec<&str> {
    let (mut found, mut block) = (Vec::new(), None);
    for line in page.lines() {
        match (line.trim().strip_prefix("```"), block) {
            (Some(kind), None) => block = Some(kind),
            (Some(_), Some(_)) => block = None,
            (None, Some("sh")) => found.extend(line.trim().split(" #").next()),
            (None, None) => found.extend(line.split('`').skip(1).step_by(2)),
            _ => {}
        }
    }
    let is_placeholder = |word: &str| word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_uppercase());
    found.retain(|line| {
        line.starts_with("falsum ")
            && !line.contains(['…', '[', '\\', '$'])
            && !line.split(' ').any(is_placeholder)
    });
    found
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    for (path, text) in pages() {
        let prose: String = text.split('`').step_by(2).collect();
        let links = prose.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.starts_with("http")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.parent().unwrap().join(file) };
            let is_anchor = |line: &str| {
                let words = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
                line.starts_with('#')
                    && words.replace(|c: char| !c.is_alphanumeric() && c != '-', "") == anchor
            };
            let has_anchor = || std::fs::read_to_string(&target).unwrap().lines().any(is_anchor);
            assert!(target.exists() && (anchor.is_empty() || has_anchor()), "{}: {link}", path.display());
        }
    }
}

#[test]
fn every_command_has_only_flags_and_values_that_falsum_takes() {
    let (mut folder, mut count) = (Fixture::empty("anywhere"), 0);
    folder.put_falsum_on_path();
    for (_, text) in pages() {
        for command in commands(&text) {
            let own = [" -- ", " | ", " > ", " && "]
                .iter()
                .fold(command, |line, end| line.split(end).next().unwrap());
            folder.shell(&format!("{own} --help"));
            count += 1;
        }
    }
    assert!(count > 100, "{count}");
}

/// Runs each page's commands in order, on the example with the files and branches that the pages name.
#[test]
#[ignore = "full tier"]
fn the_commands_run_on_the_example() {
    let whole = ["moving", "install"];
    for page in [
        &whole[..],
        &["../README", "agents", "ci", "commands", "equivalents", "gate", "rust", "triage", "verify"],
    ]
    .concat()
    {
        let mut project = crate::decisions::shipping();
        project.put_falsum_on_path();
        project.write("src/parser/mod.rs", "pub fn is_empty(text: &str) -> bool { text.is_empty() }\n");
        project.append("src/lib.rs", "pub mod parser;\n");
        project.write("SPEC.md", "# Prices\n\nAn order of 50.00 or more ships free.\n");
        project.commit();
        project.shell("git update-ref refs/remotes/origin/main HEAD && falsum run");
        project.shell("mkdir -p ../home/.local/share/bash-completion/completions");
        let test = "#[test]\nfn from_fifty() { assert_eq!(shipping::price(400, 5_000), 0); }\n";
        (page == "verify").then(|| project.write("tests/fifty.rs", test));
        let text = std::fs::read_to_string(repository().join(format!("docs/{page}.md"))).unwrap();
        let blocks = text.split("```sh").skip(1).filter_map(|rest| rest.split("```").next());
        let blocks: String = blocks.map(|block| format!("```sh{block}```\n")).collect();
        let commands = commands(if whole.contains(&page) { &text } else { &blocks });
        assert!(!commands.is_empty(), "{page}");
        // Slurm writes that report, and has a test of its own.
        for command in commands.into_iter().filter(|command| !command.contains(".falsum/shards")) {
            let is_missed = if command.contains("--min-score 85") { " || [ $? = 1 ]" } else { "" };
            project.shell(&(command.replace('~', "../home") + is_missed));
        }
    }
}

#[test]
fn the_readme_shows_what_the_example_prints() {
    let readme = std::fs::read_to_string(repository().join("README.md")).unwrap();
    let shown = readme.split("```text\n").nth(1).unwrap().split("```").next().unwrap();
    let printed = crate::decisions::shipping().falsum(&["run"]).expect(0).stdout;
    assert!(shown.lines().all(|line| printed.lines().any(|other| other == line)), "{printed}");
}
