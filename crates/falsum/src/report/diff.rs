//! A mutant as a small coloured diff.

use std::io::{self, Write};

use console::{Style, style};
use falsum_mutate::{Lines, Mutant};

use super::printable;

pub struct Diff(falsum_mutate::Diff);

impl Diff {
    pub fn new(source: &str, lines: &Lines, mutant: &Mutant) -> Self {
        Self(falsum_mutate::Diff::new(source, lines, mutant, printable))
    }

    pub fn plain(&self) -> String {
        self.0.to_text()
    }

    /// Shows at most `limit` lines of each side.
    pub fn write(&self, out: &mut dyn Write, limit: usize) -> io::Result<()> {
        let falsum_mutate::Diff { first_line, old, new } = &self.0;
        let sides = [('-', old, new, Style::new().red()), ('+', new, old, Style::new().green())];
        for (sign, side, other, colour) in sides {
            let shown = if side.len() > limit { limit - 1 } else { side.len() };
            for (index, line) in side[..shown].iter().enumerate() {
                let number = if sign == '-' { (first_line + index).to_string() } else { String::new() };
                let counterpart = other.get(index).filter(|_| other.len() == side.len());
                let [before, changed, after] =
                    counterpart.map_or([line, "", ""], |other| split_at_change(line, other));
                let (before, after) = (colour.apply_to(format!("{sign} {before}")), colour.apply_to(after));
                writeln!(
                    out,
                    "  {:>5} {before}{}{after}",
                    style(number).dim(),
                    colour.apply_to(changed).bold().underlined()
                )?;
            }
            if shown < side.len() {
                writeln!(
                    out,
                    "        {}",
                    colour.apply_to(format!("{sign} … {} more lines", side.len() - shown))
                )?;
            }
        }
        Ok(())
    }
}

/// A line's start and end that `other` shares, and what lies between.
fn split_at_change<'a>(line: &'a str, other: &str) -> [&'a str; 3] {
    let shared = |pairs: &mut dyn Iterator<Item = (char, char)>| {
        pairs.take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum::<usize>()
    };
    let start = shared(&mut line.chars().zip(other.chars()));
    let end = line.len() - shared(&mut line[start..].chars().rev().zip(other[start..].chars().rev()));
    [&line[..start], &line[start..end], &line[end..]]
}
