//! A mutant: one splice into one file, and its stable id.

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
    /// An operator for web faults that asks for the same change.
    pub also: Option<Operator>,
    pub span: Span,
    pub replacement: String,
    /// The enclosing function or constant, such as `Version::parse`.
    pub item: String,
    /// Redundant or in arid code, and so left out unless all operators are asked for.
    pub extra: bool,
    /// Why the source asks that this mutant be ignored.
    pub suppressed: Option<String>,
    /// Why it changes nothing, or may not.
    pub equivalence: Option<Equivalence>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Equivalence {
    pub ground: Ground,
    /// Reads on from "equivalent: ".
    pub reason: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ground {
    /// The types are not known.
    Guess,
    /// The declared types prove it, but a caller can break them or the mutant may not compile, so it is tried first.
    Declared,
    /// The language itself sees to it, and the mutant compiles.
    Enforced,
}

impl Mutant {
    pub fn is_of(&self, operator: Operator) -> bool {
        self.operator == operator || self.operator.general() == operator || self.also == Some(operator)
    }

    /// The reason to ignore it as equivalent, if that rests on this ground or a firmer one.
    pub fn proof(&self, ground: Ground) -> Option<String> {
        let proof = self.equivalence.filter(|equivalence| equivalence.ground >= ground)?;
        Some(format!("equivalent: {}", proof.reason))
    }

    /// The whole source with this mutant in it.
    pub fn splice(&self, source: &str) -> String {
        Span::from(0..source.len()).splice(source, self.span, &self.replacement)
    }
}
