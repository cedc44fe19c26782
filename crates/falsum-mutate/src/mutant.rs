//! A mutant is one replacement in one file. This module defines it and its stable id.

use std::fmt;
use std::str::FromStr;

use crate::{Operator, Span};

/// Twelve hexadecimal digits that stay the same across edits elsewhere, and on every machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MutantId(u64);

impl MutantId {
    /// White space is left out of the hash, so that line endings and indentation do not matter.
    pub(crate) fn new(parts: &[&str], occurrence: usize) -> Self {
        let mut hasher = blake3::Hasher::new();
        for part in parts {
            hasher.update(part.split_whitespace().collect::<Vec<_>>().join(" ").as_bytes()).update(&[0]);
        }
        hasher.update(&(occurrence as u64).to_le_bytes());
        Self(hasher.finalize().as_bytes()[..6].iter().fold(0, |id, byte| id << 8 | u64::from(*byte)))
    }
}

impl fmt::Display for MutantId {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:012x}", self.0)
    }
}

impl FromStr for MutantId {
    type Err = std::num::ParseIntError;

    fn from_str(digits: &str) -> Result<Self, Self::Err> {
        u64::from_str_radix(digits, 16).map(Self)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mutant {
    pub id: MutantId,
    pub operator: Operator,
    /// A web operator that makes the same change, if there is one.
    pub web_operator: Option<Operator>,
    pub span: Span,
    pub replacement: String,
    /// The enclosing function or constant, such as `Version::parse`.
    pub item: String,
    /// The mutant is redundant or in arid code, so it is left out unless the user asks for all operators.
    pub extra: bool,
    /// The reason, if a comment or an attribute asks to ignore this mutant.
    pub suppressed: Option<String>,
    /// Set if the mutant is proved or guessed to behave like the original.
    pub equivalence: Option<Equivalence>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Equivalence {
    pub certainty: Certainty,
    /// The text that follows "equivalent: " in a report.
    pub reason: &'static str,
}

/// How certain a proof of equivalence is, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// The code looks equivalent, but the types are not known.
    Guess,
    /// The declared types prove it. A caller can break them, or the mutant may not compile, so it is still run.
    Declared,
    /// The compiler enforces the types, and the mutant compiles.
    Enforced,
}

impl Mutant {
    /// Whether the mutant belongs to an operator: its own, the general form of its own, or its web operator.
    pub fn has_operator(&self, operator: Operator) -> bool {
        self.operator == operator
            || self.operator.general() == operator
            || self.web_operator == Some(operator)
    }

    /// The reason to ignore the mutant as equivalent, if the proof has at least this certainty.
    pub fn equivalence_reason(&self, certainty: Certainty) -> Option<&'static str> {
        self.equivalence.filter(|equivalence| equivalence.certainty >= certainty).map(|proof| proof.reason)
    }

    /// The whole source with this mutant in it.
    pub fn splice(&self, source: &str) -> String {
        Span::from(0..source.len()).splice(source, self.span, &self.replacement)
    }
}
