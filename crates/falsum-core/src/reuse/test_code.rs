//! The test code of a file, seen as the definitions of its tests and the frame around them.

use std::collections::{BTreeSet, HashMap};

use falsum_mutate::Language;
use falsum_mutate::outline::{SectionKind, sections};
use serde::{Deserialize, Serialize};

use super::short_digest;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct TestCode {
    pub whole: String,
    /// The digest of all that runs on load. That leaves out most of each definition, and the blank lines around it.
    pub frame: String,
    /// The title and the digest of each, in order.
    pub definitions: Vec<(String, String)>,
    /// The words by which this code may call a test, here or in another file.
    pub calls: BTreeSet<String>,
}

impl TestCode {
    pub fn new(language: &dyn Language, text: &str) -> Self {
        let (mut frame, mut definitions, mut end) = (Vec::new(), Vec::new(), 0);
        let (sections, mut words) = (sections(language, text), HashMap::<&str, usize>::new());
        for section in &sections {
            let in_code = section.code.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
            in_code.for_each(|word| *words.entry(word).or_default() += 1);
            if let SectionKind::Test(title) = &section.kind
                && section.span.start >= end
            {
                let start = end + without_last_comments(&text[end..section.span.start]).len();
                frame.extend(without_blank_ends(&text[end..start]));
                frame.extend(without_blank_ends(&section.load_time_code));
                end = section.span.end;
                definitions.push((title.clone(), short_digest(text[start..end].trim())));
            }
        }
        frame.extend(without_blank_ends(&text[end..]));
        for (title, _) in &definitions {
            words.entry(title).and_modify(|count| *count = count.saturating_sub(1));
        }
        let titles: BTreeSet<&str> = definitions.iter().map(|(title, _)| title.as_str()).collect();
        let may_be_test = |word: &str| titles.contains(word) || word.to_lowercase().starts_with("test");
        let calls = words.iter().filter(|(word, count)| **count > 0 && may_be_test(word));
        let calls = calls.map(|(word, _)| (*word).to_owned()).collect();
        Self { whole: short_digest(text), frame: short_digest(&frame.join("\n")), calls, definitions }
    }
}

/// Gives `None` for blank text. The first line keeps its indentation.
fn without_blank_ends(text: &str) -> Option<&str> {
    let first = text.find(|letter: char| !letter.is_whitespace())?;
    Some(text[text[..first].rfind('\n').map_or(0, |end| end + 1)..].trim_end())
}

/// The comments just above a test belong to it.
fn without_last_comments(text: &str) -> &str {
    let mut kept = text.trim_end_matches([' ', '\t']);
    while let Some((before, line)) = kept.strip_suffix('\n').and_then(|lines| lines.rsplit_once('\n'))
        && ["//", "# "].iter().any(|mark| line.trim_start().starts_with(mark))
    {
        kept = &kept[..=before.len()];
    }
    kept
}

/// Splits a source file into its product code and the tests at its end, such as Rust's `mod tests`.
pub(super) fn split<'a>(language: &dyn Language, text: &'a str) -> (&'a str, &'a str) {
    let mut all = if text.contains("test") { sections(language, text) } else { Vec::new() };
    all.retain(|section| section.kind != SectionKind::Examples);
    let product_end =
        all.iter().filter(|section| !section.is_for_tests).map(|section| section.span.end).max();
    let tests = all.iter().find(|section| section.is_for_tests && Some(section.span.start) >= product_end);
    text.split_at(tests.map_or(text.len(), |section| section.span.start))
}
