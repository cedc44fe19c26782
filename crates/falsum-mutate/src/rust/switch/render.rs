//! Writing the switched text: insertions around the original, each remembered so that errors can be traced.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::flatten::flatten;
use super::{Board, Placement, RUNTIME_MODULE, Shape, Site, Switch};
use crate::Span;

/// A switched file, with the way back to the original.
pub struct Rendering {
    pub text: String,
    pub(super) arms: Vec<Arm>,
    /// Each insertion's place in the text, and the offset in the original that it stands at.
    inserted: Vec<(Span, usize)>,
}

/// Where a mutant's own text went.
pub(super) struct Arm {
    pub span: Span,
    /// The switch's index on the board, and its placement at the time.
    pub switch: usize,
    pub placement: Placement,
    pub part: Part,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Mutant,
    Twin,
    /// Of a constant with its twin.
    Comparison,
}

impl Rendering {
    pub(super) fn to_original(&self, span: Span) -> Span {
        let back = |offset: usize| match self.inserted
            [..self.inserted.partition_point(|(span, _)| span.start <= offset)]
            .last()
        {
            Some((inserted, original)) => original + offset.saturating_sub(inserted.end),
            None => offset,
        };
        Span { start: back(span.start), end: back(span.end) }
    }
}

/// Among insertions at one offset: what closes goes first, inner to outer; then what opens, outer to inner.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Order {
    Close(Reverse<usize>, Reverse<u8>),
    Guard,
    Entry,
    Probe,
    Open(Reverse<usize>, u8),
}

/// Text to insert, and the switch whose own text it is.
type Piece = (String, Option<(usize, Part)>);
type Insertions = BTreeMap<(usize, Order), Vec<Piece>>;

fn at(site: Site) -> String {
    format!("crate::{RUNTIME_MODULE}::at({site})")
}

fn within(site: Site) -> String {
    format!("crate::{RUNTIME_MODULE}::within({site})")
}

/// Of two wrappings of the same span, the one with the lower `depth` is the outer.
fn wrap(insertions: &mut Insertions, host: Span, depth: u8, open: String, close: Vec<Piece>) {
    insertions.insert((host.start, Order::Open(Reverse(host.end), depth)), vec![(open, None)]);
    insertions.insert((host.end, Order::Close(Reverse(host.start), Reverse(depth))), close);
}

/// The text around one of `count` values that gives them all one type: a path through a tree of `Either`.
fn either(mut index: usize, mut count: usize) -> (String, String) {
    let (mut before, mut after) = (String::new(), String::new());
    while count > 1 {
        before += &format!("crate::{RUNTIME_MODULE}::Either::{}(", ["Left", "Right"][index % 2]);
        after.push(')');
        (index, count) = (index / 2, (count + 1 - index % 2) / 2);
    }
    (before, after)
}

fn twin_name(switch: &Switch) -> String {
    format!("__FALSUM_{}", switch.number)
}

impl Board {
    pub fn render(&self) -> Rendering {
        let mut insertions = Insertions::new();
        self.inline_switches(&mut insertions);
        self.copies(&mut insertions);
        self.twins(&mut insertions);
        let mut source = self.source.to_string();
        let counts_steps = self.has_switches();
        for function in self.functions.iter().filter(|function| !function.pinned) {
            if let Some(keyword) = function.const_keyword {
                source.replace_range(keyword.range(), "     ");
            }
            if let Some((_, start, site)) = function.entry.filter(|_| counts_steps) {
                let report = format!("crate::{RUNTIME_MODULE}::enter({site});");
                insertions.entry((start, Order::Entry)).or_default().push((report, None));
            }
            // Loops count steps even where they hold no mutant, so that a hang in one is seen.
            for entry in function.loops.iter().filter(|_| counts_steps) {
                insertions.entry((*entry, Order::Entry)).or_default().push((format!("{};", at(0)), None));
            }
        }

        let mut rendering = Rendering { text: String::new(), arms: Vec::new(), inserted: Vec::new() };
        let mut copied = 0;
        for ((offset, _), pieces) in insertions {
            let text = &mut rendering.text;
            text.push_str(&source[copied..offset]);
            copied = offset;
            let start = text.len();
            for (piece, owner) in pieces {
                let span = Span::from(text.len()..text.len() + piece.len());
                rendering.arms.extend(owner.map(|(switch, part)| Arm {
                    span,
                    switch,
                    placement: self.switches[switch].placement.clone(),
                    part,
                }));
                text.push_str(&piece);
            }
            rendering.inserted.push((Span::from(start..text.len()), offset));
        }
        rendering.text.push_str(&source[copied..]);
        rendering
    }

    fn inline_switches(&self, insertions: &mut Insertions) {
        let mut sites: BTreeMap<Site, Vec<usize>> = BTreeMap::new();
        for (index, switch) in
            self.switches.iter().enumerate().filter(|(_, switch)| switch.placement == Placement::Inline)
        {
            sites.entry(switch.site).or_default().push(index);
        }
        for (site, members) in sites {
            let first = &self.switches[members[0]];
            let host = first.host;
            let spliced =
                |switch: &Switch| flatten(&host.splice(&self.source, switch.span, &switch.replacement));
            match first.shape {
                Shape::Expression => self.wrap_expression(insertions, host, &members, spliced),
                Shape::Statement => {
                    let mut close = vec![(" }".to_owned(), None)];
                    close.extend(self.arms(&members, ["{ ", " }"], spliced));
                    close.push((" }".to_owned(), None));
                    wrap(insertions, host, 1, format!("match {} {{ 0 => {{ ", at(site)), close);
                }
                Shape::Arm { pattern_end } => {
                    insertions.insert(
                        (pattern_end, Order::Guard),
                        vec![(format!(" if {} == 0", within(site)), Some((members[0], Part::Mutant)))],
                    );
                }
                Shape::Constant => {
                    for read in
                        first.twin.iter().flat_map(|twin| self.constants[*twin].reads.iter().flatten())
                    {
                        let twin = |switch: &Switch| {
                            flatten(&read.path.splice(&self.source, read.name, &twin_name(switch)))
                        };
                        self.wrap_expression(insertions, read.path, &members, twin);
                    }
                }
            }
        }
    }

    /// The original comes first, so that a clash of types is reported in the mutant's arm.
    fn wrap_expression(
        &self,
        insertions: &mut Insertions,
        host: Span,
        members: &[usize],
        text: impl Fn(&Switch) -> String,
    ) {
        let first = &self.switches[members[0]];
        let mut close = self.arms(members, ["", ""], text);
        close.push((" })".to_owned(), None));
        let depth = 2 + u8::from(first.shape == Shape::Constant);
        wrap(insertions, host, depth, format!("(match {} {{ 0 => ", within(first.site)), close);
    }

    fn arms(
        &self,
        members: &[usize],
        [before, after]: [&str; 2],
        text: impl Fn(&Switch) -> String,
    ) -> Vec<Piece> {
        let arm = |index: &usize| {
            let switch = &self.switches[*index];
            let pattern =
                if members.last() == Some(index) { "_".to_owned() } else { switch.number.to_string() };
            [
                (format!(", {pattern} => {before}"), None),
                (text(switch), Some((*index, Part::Mutant))),
                (after.to_owned(), None),
            ]
        };
        members.iter().flat_map(arm).collect()
    }

    /// The array's length is wrong exactly when the twin equals the original.
    fn twins(&self, insertions: &mut Insertions) {
        for (index, switch) in self.switches.iter().enumerate() {
            let (Placement::Inline | Placement::Plain(_), Some(twin)) = (&switch.placement, switch.twin)
            else {
                continue;
            };
            let twin = &self.constants[twin];
            let (gate, name) = (&self.gates[switch.gate], twin_name(switch));
            insertions.entry((twin.item.end, Order::Guard)).or_default().extend([
                (
                    format!(
                        " {gate}pub(crate) const {name}: {} = ",
                        &self.source[twin.declared_type.range()]
                    ),
                    None,
                ),
                (
                    flatten(&twin.value.splice(&self.source, switch.span, &switch.replacement)),
                    Some((index, Part::Twin)),
                ),
                (format!("; {gate}const _: [(); 1] = "), None),
                (
                    format!("[(); ({name} != {}) as usize]", &self.source[twin.name.range()]),
                    Some((index, Part::Comparison)),
                ),
                (";".to_owned(), None),
            ]);
        }
    }

    /// A block with the plain splice in it, on one line. Its loops count steps as the original's do.
    fn copy(&self, switch: &Switch, block: Span) -> String {
        let loops = switch.function.iter().flat_map(|function| &self.functions[*function].loops);
        let entries = loops.map(|entry| Span::from(*entry..*entry));
        let count = format!("{};", at(0));
        let mut edits: Vec<(Span, &str)> = entries
            .filter(|entry| block.overlaps(*entry) && !switch.span.overlaps(*entry))
            .map(|entry| (entry, count.as_str()))
            .collect();
        edits.push((switch.span, &switch.replacement));
        edits.sort();
        let (mut text, mut copied) = (String::new(), block.start);
        for (span, replacement) in edits {
            text.extend([&self.source[copied..span.start], replacement]);
            copied = span.end;
        }
        flatten(&(text + &self.source[copied..block.end]))
    }

    fn copies(&self, insertions: &mut Insertions) {
        let mut scopes: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (index, switch) in self.switches.iter().enumerate() {
            let (Placement::Copied, Some(scope)) = (&switch.placement, switch.scope) else { continue };
            scopes.entry(scope).or_default().push(index);
            if switch.probe.0 != self.scopes[scope].entry {
                insertions.insert(
                    (switch.probe.0, Order::Probe),
                    vec![(format!("{}; ", at(switch.probe.1)), None)],
                );
            }
        }
        for (scope, members) in scopes {
            let scope = &self.scopes[scope];
            let joined = |index: usize| {
                if scope.joins_iterators { either(index, members.len() + 1) } else { Default::default() }
            };
            let mut open = vec![(format!("match {} {{ ", at(scope.site)), None)];
            for (place, index) in members.iter().enumerate() {
                let (switch, (before, after)) = (&self.switches[*index], joined(place));
                open.push((format!("{} => ", switch.number), None));
                open.push((
                    format!("return {before}{}{after}", self.copy(switch, scope.block)),
                    Some((*index, Part::Mutant)),
                ));
                open.push((", ".to_owned(), None));
            }
            // The original gets braces of its own, so that the copies do not see what it imports.
            let (before, after) = joined(members.len());
            open.push((format!("_ => {{}} }}; {before}{{"), None));
            insertions.insert((scope.entry, Order::Entry), open);
            let last = (scope.block.end - 1, Order::Close(Reverse(scope.block.start), Reverse(0)));
            insertions.insert(last, vec![(format!("}}{after}"), None)]);
        }
    }
}
