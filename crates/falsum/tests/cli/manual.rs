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

#[test]
#[ignore = "full tier"]
fn the_commands_for_those_who_move_or_install_run_on_the_example() {
    let mut project = crate::decisions::shipping();
    project.put_falsum_on_path();
    project.shell("mkdir -p ../home/.local/share/bash-completion/completions");
    for page in ["docs/moving.md", "docs/install.md"] {
        for command in commands(&std::fs::read_to_string(repository().join(page)).unwrap()) {
            project.shell(&command.replace('~', "../home"));
        }
    }
}
