//! Putting switches into a file by insertions alone, for languages that need no second try at a placement.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::bounds::affordable;
use crate::{Mutant, Span};

/// A place in the code that reports when it runs. Site 0 only counts steps.
pub type Site = u32;

/// A file with its mutants behind switches.
#[derive(Clone)]
pub struct Woven {
    pub text: String,
    /// For each mutant, its site and its number there, from 1. `None` if it could not be switched.
    pub switches: Vec<Option<(Site, u32)>>,
    /// For the mutants that matter only where another site is reached: their index, and that site.
    pub probes: BTreeMap<usize, Site>,
    pub entries: Entries,
}

/// For the [bodies](crate::outline::bodies) that report being entered, with or without a mutant on: their index and site.
pub type Entries = Vec<(usize, Site)>;

/// Gives each body a site, and adds to `extras` what `spell` makes of it and its offset.
pub(crate) fn watch_entries<S>(
    bodies: &[Span],
    hosts: &[Option<Host<S>>],
    extras: &mut Vec<(usize, String)>,
    last_site: &mut Site,
    spell: impl Fn(Site, usize) -> String,
) -> Entries {
    let mut spans: Vec<Span> = hosts.iter().flatten().map(|host| host.span).collect();
    spans.sort_unstable();
    let (mut entries, mut spans, mut reach) = (Vec::new(), spans.into_iter().peekable(), 0);
    for (index, body) in bodies.iter().enumerate() {
        while let Some(earlier) = spans.next_if(|host| host.start < body.start) {
            reach = earlier.end.max(reach);
        }
        // The mutated forms of a host around the function would hold copies that report nothing.
        if reach < body.end {
            *last_site += 1;
            extras.push((body.start, spell(*last_site, body.start)));
            entries.push((index, *last_site));
        }
    }
    entries
}

/// The code that a switch chooses a form of, and the kind of switch. Of two shapes, the lesser goes outside.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Host<S> {
    pub span: Span,
    pub shape: S,
}

/// Wraps each host in the two texts that `wrap` gives for its site and its mutated forms.
///
/// Only the original form stays in place, so only it holds nested switches. `extras` go before all else at their offsets.
pub(crate) fn weave<S: Ord>(
    text: &str,
    mutants: &[&Mutant],
    hosts: Vec<Option<Host<S>>>,
    extras: Vec<(usize, String)>,
    last_site: &mut Site,
    wrap: impl Fn(Site, &Host<S>, Vec<String>) -> [String; 2],
) -> Woven {
    let mut sharing: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    let size = |(host, mutant): (&Option<Host<S>>, &&Mutant)| {
        host.as_ref().map_or(0, |host| host.span.spliced_length(mutant.span, &mutant.replacement))
    };
    let fits = affordable(text, &hosts.iter().zip(mutants).map(size).collect::<Vec<_>>());
    for (index, host) in hosts.into_iter().enumerate() {
        if let Some(host) = host.filter(|_| fits[index]) {
            sharing.entry((host.span.start, Reverse(host.span.end), host)).or_default().push(index);
        }
    }
    let mut switches = vec![None; mutants.len()];
    // At one offset: what closes, from the inside; then the extras; then what opens, from the outside.
    let mut insertions: Vec<_> = extras.into_iter().map(|(offset, text)| (offset, 0, text)).collect();
    for (rank, ((.., host), members)) in (1i64..).zip(sharing) {
        *last_site += 1;
        (1..).zip(&members).for_each(|(number, index)| switches[*index] = Some((*last_site, number)));
        // A host within its mutant is a function's statements, and gets the replacement as it is.
        let forms =
            members.iter().map(|index| mutants[*index]).map(|Mutant { span, replacement, .. }| {
                if host.span.contains(*span) {
                    host.span.splice(text, *span, replacement)
                } else {
                    replacement.clone()
                }
            });
        let [open, close] = wrap(*last_site, &host, forms.collect());
        insertions.extend([(host.span.start, rank, open), (host.span.end, -rank, close)]);
    }
    insertions.sort_by_key(|(offset, rank, _)| (*offset, *rank));
    let (mut woven, mut copied) = (String::new(), 0);
    for (offset, _, inserted) in insertions {
        woven.extend([&text[copied..offset], &inserted]);
        copied = offset;
    }
    Woven { text: woven + &text[copied..], switches, probes: BTreeMap::new(), entries: Vec::new() }
}

/// Spells each form with its number, except that the last needs none.
pub(crate) fn numbered(forms: &[String], spell: impl Fn(Option<usize>, &str) -> String) -> String {
    (1..).zip(forms).map(|(number, form)| spell((number < forms.len()).then_some(number), form)).collect()
}
