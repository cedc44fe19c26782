//! What Next.js reads as text at build time, where it refuses anything but a literal.

use crate::Mutant;

const EXPORTS: &[&str] =
    &["config", "dynamic", "dynamicParams", "fetchCache", "maxDuration", "revalidate", "runtime"];

/// Drops the mutants of a file whose switches would stop that build: in those exports, and in the options of a font.
pub fn spare_for_next(text: &str, mutants: &mut Vec<Mutant>) {
    let has_fonts = text.contains("next/font/");
    mutants.retain(|mutant| !has_fonts && !EXPORTS.contains(&mutant.item.as_str()));
}
