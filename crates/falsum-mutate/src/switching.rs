//! The shared part of mutant schemata, in which all mutants of a file are compiled at once, each behind a
//! run-time switch.
//!
//! A language chooses a [`Target`] for each mutant and writes the text around it. A *variant* is the target's
//! code with one mutant applied. Rust needs several rounds with the compiler, so it has a separate
//! implementation.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::limits::switches_that_fit;
use crate::{Mutant, Span};

/// The number of a switch or a probe, which records its coverage when it runs. Site 0 only counts steps.
pub type Site = u32;

/// A file with its mutants behind switches.
#[derive(Clone)]
pub struct SwitchedFile {
    pub text: String,
    /// For each mutant, its site and its number at that site, from 1. `None` if the mutant could not be switched.
    pub switches: Vec<Option<(Site, u32)>>,
    /// Maps a mutant's index to the site that records its coverage, if that is not the site of its switch.
    pub probes: BTreeMap<usize, Site>,
    pub entries: EntrySites,
}

/// The index and the site of each of the [bodies](crate::outline::bodies) that reports when it is entered.
pub type EntrySites = Vec<(usize, Site)>;

/// Gives each body a site, and adds its probe to `extra_code`. `write` makes the probe from the site and the offset.
pub(crate) fn add_entry_probes<K>(
    bodies: &[Span],
    targets: &[Option<Target<K>>],
    extra_code: &mut Vec<(usize, String)>,
    last_site: &mut Site,
    write: impl Fn(Site, usize) -> String,
) -> EntrySites {
    let mut spans: Vec<Span> = targets.iter().flatten().map(|target| target.span).collect();
    spans.sort_unstable();
    let (mut entries, mut spans, mut covered_until) = (Vec::new(), spans.into_iter().peekable(), 0);
    for (index, body) in bodies.iter().enumerate() {
        while let Some(earlier) = spans.next_if(|target| target.start < body.start) {
            covered_until = earlier.end.max(covered_until);
        }
        // If a switch surrounds the function, its variants hold copies of the body that have no probe.
        if covered_until < body.end {
            *last_site += 1;
            extra_code.push((body.start, write(*last_site, body.start)));
            entries.push((index, *last_site));
        }
    }
    entries
}

/// Which functions of a file get probes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Probes {
    Everywhere,
    /// Only those with a switch. A tool that compiles or rewrites a function may accept neither in it.
    WithSwitches,
}

impl Probes {
    /// Takes the probes out of the bodies that are to have none. The entries of those bodies are then not reported.
    pub(crate) fn thin_out<K>(
        self,
        bodies: &[Span],
        targets: &[Option<Target<K>>],
        probes: &mut Vec<(usize, String)>,
        entries: &mut EntrySites,
    ) {
        if self == Self::WithSwitches {
            let is_spared = |body: &Span| !targets.iter().flatten().any(|target| target.span.overlaps(*body));
            let spared: Vec<&Span> = bodies.iter().filter(|body| is_spared(body)).collect();
            probes.retain(|(offset, _)| !spared.iter().any(|body| body.range().contains(offset)));
            entries.retain(|(index, _)| !spared.contains(&&bodies[*index]));
        }
    }
}

/// The code that a switch wraps, and the kind of switch. For equal spans, the lesser kind goes outside.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Target<K> {
    pub span: Span,
    pub kind: K,
}

/// Wraps each target in the opening and closing text that `wrap` returns for its site and variants.
///
/// Only the original code contains nested switches. `extra_code` is told each mutant's switch. What it gives is
/// inserted before any switch that opens at its offset.
pub(crate) fn insert_switches<K: Ord>(
    text: &str,
    mutants: &[&Mutant],
    targets: Vec<Option<Target<K>>>,
    extra_code: impl FnOnce(&[Option<(Site, u32)>]) -> Vec<(usize, String)>,
    last_site: &mut Site,
    wrap: impl Fn(Site, &Target<K>, Vec<String>) -> [String; 2],
) -> SwitchedFile {
    let mut by_target: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    let size = |(target, mutant): (&Option<Target<K>>, &&Mutant)| {
        target.as_ref().map_or(0, |target| target.span.spliced_length(mutant.span, &mutant.replacement))
    };
    let fits = switches_that_fit(text, &targets.iter().zip(mutants).map(size).collect::<Vec<_>>());
    for (index, target) in targets.into_iter().enumerate() {
        if let Some(target) = target.filter(|_| fits[index]) {
            by_target.entry((target.span.start, Reverse(target.span.end), target)).or_default().push(index);
        }
    }
    let (mut switches, mut insertions) = (vec![None; mutants.len()], Vec::new());
    for (rank, ((.., target), members)) in (1i64..).zip(by_target) {
        *last_site += 1;
        (1..).zip(&members).for_each(|(number, index)| switches[*index] = Some((*last_site, number)));
        // For a function body the target is smaller than the mutant, and the variant is the replacement itself.
        let variants =
            members.iter().map(|index| mutants[*index]).map(|Mutant { span, replacement, .. }| {
                if target.span.contains(*span) {
                    target.span.splice(text, *span, replacement)
                } else {
                    replacement.clone()
                }
            });
        let [open, close] = wrap(*last_site, &target, variants.collect());
        insertions.extend([(target.span.start, rank, open), (target.span.end, -rank, close)]);
    }
    insertions.extend(extra_code(&switches).into_iter().map(|(offset, text)| (offset, 0, text)));
    // At one offset, closing text comes first (innermost first), then extra code, then opening text (outermost first).
    insertions.sort_by_key(|(offset, rank, _)| (*offset, *rank));
    let insertions = insertions.iter().map(|(offset, _, inserted)| (*offset, inserted.as_str()));
    let text = with_insertions(text, (0..text.len()).into(), insertions);
    SwitchedFile { text, switches, probes: BTreeMap::new(), entries: Vec::new() }
}

/// A part of a text, with more text at offsets in it. Those must be in order.
pub(crate) fn with_insertions<'a>(
    text: &str,
    part: Span,
    insertions: impl Iterator<Item = (usize, &'a str)>,
) -> String {
    let (mut joined, mut copied) = (String::new(), part.start);
    for (offset, inserted) in insertions {
        joined.extend([&text[copied..offset], inserted]);
        copied = offset;
    }
    joined + &text[copied..part.end]
}

/// Joins the variants as `write` formats them. The last one is the `else` branch, so it gets no number.
pub(crate) fn join_numbered(variants: &[String], write: impl Fn(Option<usize>, &str) -> String) -> String {
    (1..)
        .zip(variants)
        .map(|(number, variant)| write((number < variants.len()).then_some(number), variant))
        .collect()
}
