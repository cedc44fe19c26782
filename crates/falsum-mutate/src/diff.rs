//! Shows a mutant as a diff of the whole lines that it changes.

use crate::{Lines, Mutant};

/// The lines before and after, without the indentation that they share. A very long line is cut short.
pub struct Diff {
    pub first_line: usize,
    pub old: Vec<String>,
    pub new: Vec<String>,
}

impl Diff {
    /// `escape` is applied to each line to make it safe to print.
    pub fn new(source: &str, lines: &Lines, mutant: &Mutant, escape: fn(&str) -> String) -> Self {
        let (around, whole) = (lines.excerpt(mutant.span), lines.whole_lines(mutant.span));
        let [head, tail] =
            [around.start > whole.start, around.end < whole.end].map(|is_cut| if is_cut { "…" } else { "" });
        let split = |text: &str| {
            [head, text, tail]
                .concat()
                .lines()
                .map(|line| escape(line).replace('\t', "    "))
                .collect::<Vec<_>>()
        };
        let (mut old, mut new) =
            (split(&source[around.range()]), split(&around.splice(source, mutant.span, &mutant.replacement)));
        new.retain(|line| !line.trim().is_empty() || !mutant.replacement.is_empty());
        let same_start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
        let same_end = old[same_start..]
            .iter()
            .rev()
            .zip(new[same_start..].iter().rev())
            .take_while(|(a, b)| a == b)
            .count();
        let written = old.iter().chain(&new).filter(|line| !line.trim().is_empty());
        let indent = written.map(|line| line.len() - line.trim_start_matches(' ').len()).min().unwrap_or(0);
        for side in [&mut old, &mut new] {
            *side = side[same_start..side.len() - same_end]
                .iter()
                .map(|line| line.get(indent..).unwrap_or_default().to_owned())
                .collect();
        }
        Self { first_line: lines.line(mutant.span.start) + same_start, old, new }
    }

    pub fn to_text(&self) -> String {
        let signed = |sign: char, side: &[String]| {
            side.iter().map(|line| format!("{sign}{line}\n")).collect::<String>()
        };
        signed('-', &self.old) + &signed('+', &self.new)
    }
}
