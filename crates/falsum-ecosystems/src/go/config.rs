//! Reading `go.mod` and `go.work` as lists of directives.

use std::path::Path;

use falsum_core::ecosystem::{Reference, TestConfig};

use crate::common::manifest;

/// Each directive as its words, with those of a block written out one by one.
fn directives(text: &str) -> Vec<Vec<&str>> {
    let (mut directives, mut block) = (Vec::new(), None);
    for line in text.lines().filter_map(|line| line.split("//").next()) {
        let words: Vec<&str> = line
            .split([' ', '\t', '(', ')'])
            .map(|word| word.trim_matches(['"', '`']))
            .filter(|word| !word.is_empty())
            .collect();
        match line.trim_end().chars().last() {
            Some('(') => block = words.first().copied(),
            last => {
                directives.extend((!words.is_empty()).then(|| block.into_iter().chain(words).collect()));
                block.take_if(|_| last == Some(')'));
            }
        }
    }
    directives
}

/// The folders of the modules that a workspace uses.
pub fn used_modules(text: &str) -> Vec<&str> {
    directives(text)
        .into_iter()
        .filter(|words| words[0] == "use")
        .filter_map(|words| words.get(1).copied())
        .collect()
}

pub fn test_config(text: &str) -> TestConfig {
    let versions = directives(text).into_iter().filter(|words| ["go", "toolchain"].contains(&words[0]));
    TestConfig {
        settings: versions.map(|words| words.join(" ") + "\n").collect(),
        members: used_modules(text).into_iter().map(str::to_owned).collect(),
    }
}

pub fn references(file: &Path) -> Vec<Reference> {
    let text = manifest::text_of(file);
    let local = directives(&text).into_iter().filter(|words| ["replace", "use"].contains(&words[0]));
    manifest::references(file.parent().unwrap_or(file), local.filter_map(|words| words.last().copied()), true)
}
