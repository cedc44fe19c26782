//! A mutant as a small coloured diff.

use std::io::{self, Write};

use console::{Style, style};
use falsum_mutate::{Lines, Mutant};

use super::printable;

/// The whole lines that a mutant changes, before and after, and the first one's number.
pub struct Diff {
    first_line: usize,
    old: Vec<String>,
    new: Vec<String>,
}

impl Diff {
    pub fn new(source: &str, lines: &Lines, mutant: &Mutant) -> Self {
        let around = lines.around(mutant.span);
        let split =
            |text: &str| text.lines().map(|line| printable(line).replace('\t', "    ")).collect::<Vec<_>>();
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

    pub fn plain(&self) -> String {
        let signed = |sign: char, side: &[String]| {
            side.iter().map(|line| format!("{sign}{line}\n")).collect::<String>()
        };
        signed('-', &self.old) + &signed('+', &self.new)
    }

    /// Shows at most `limit` lines of each side.
    pub fn write(&self, out: &mut dyn Write, limit: usize) -> io::Result<()> {
        let sides = [
            ('-', &self.old, &self.new, Style::new().red()),
            ('+', &self.new, &self.old, Style::new().green()),
        ];
        for (sign, side, other, colour) in sides {
            let shown = if side.len() > limit { limit - 1 } else { side.len() };
            for (index, line) in side[..shown].iter().enumerate() {
                let number = if sign == '-' { (self.first_line + index).to_string() } else { String::new() };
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
