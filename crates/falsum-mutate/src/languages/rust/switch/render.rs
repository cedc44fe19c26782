//! Writes the switched text of a Rust file by inserting code around the original.
//!
//! It records each insertion, so that a compile error can be traced back to its mutant.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::flatten::flatten;
use super::{Function, Placement, RUNTIME_MODULE, Site, Switch, SwitchKind, SwitchPlan};
use crate::Span;

/// A switched file, and the map from its offsets back to the original.
pub struct Rendering {
    pub text: String,
    pub(super) arms: Vec<Arm>,
    /// Each insertion's span in the switched text, and its offset in the original.
    inserted: Vec<(Span, usize)>,
    /// The span of each check of an assumption, with the value that it checks.
    pub(super) checks: Vec<(Span, Span)>,
}

/// The span of the switched text that holds a mutant's code.
pub(super) struct Arm {
    pub span: Span,
    /// The switch's index in the plan.
    pub switch: usize,
    pub placement: Placement,
    pub copy_block: Option<usize>,
    pub part: Part,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Mutant,
    MutatedConstant,
    /// The comparison of a constant with its mutated copy.
    Comparison,
}

impl Rendering {
    pub fn added_bytes(&self) -> usize {
        self.inserted.iter().map(|(span, _)| span.range().len()).sum()
    }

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

/// The order of insertions at one offset. Closing text comes first, innermost first. Opening text is last,
/// outermost first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Order {
    Close(Reverse<usize>, Reverse<u8>),
    Guard,
    Entry,
    Probe,
    /// The check of this value.
    Check(Span),
    Open(Reverse<usize>, u8),
}

/// Text to insert and, if it is a mutant's code, the index of its switch.
type Chunk = (String, Option<(usize, Part)>);
type Insertions = BTreeMap<(usize, Order), Vec<Chunk>>;

fn at(site: Site) -> String {
    format!("crate::{RUNTIME_MODULE}::at({site})")
}

fn within(site: Site) -> String {
    format!("crate::{RUNTIME_MODULE}::within({site})")
}

/// If two switches wrap the same span, the one with the lower `depth` goes outside.
fn wrap(insertions: &mut Insertions, target: Span, depth: u8, open: String, close: Vec<Chunk>) {
    insertions.insert((target.start, Order::Open(Reverse(target.end), depth)), vec![(open, None)]);
    insertions.insert((target.end, Order::Close(Reverse(target.start), Reverse(depth))), close);
}

/// The nested `Either` constructors to write before and after one of `count` values, so that all have the same type.
fn either(mut index: usize, mut count: usize) -> (String, String) {
    let (mut before, mut after) = (String::new(), String::new());
    while count > 1 {
        before += &format!("crate::{RUNTIME_MODULE}::Either::{}(", ["Left", "Right"][index % 2]);
        after.push(')');
        (index, count) = (index / 2, (count + 1 - index % 2) / 2);
    }
    (before, after)
}

fn mutated_constant_name(switch: &Switch) -> String {
    format!("__FALSUM_{}", switch.number)
}

impl SwitchPlan {
    pub fn render(&self) -> Rendering {
        self.rendering(self.insertions())
    }

    /// For a quick check of the functions that had errors in the last build. The others lose their switches, and their
    /// code too if nothing else needs it.
    pub fn render_suspects(&self) -> Rendering {
        let mut outermost: Vec<(&Function, bool)> = Vec::new();
        for function in &self.functions {
            match outermost.last_mut().filter(|(outer, _)| outer.span.contains(function.span)) {
                Some((_, has_any)) => *has_any |= function.had_error,
                None => outermost.push((function, function.had_error)),
            }
        }
        outermost.retain(|(_, had_error)| !had_error);
        let mut insertions = self.insertions();
        insertions.retain(|(offset, _), _| {
            let next = outermost.get(outermost.partition_point(|(function, _)| function.span.end <= *offset));
            next.is_none_or(|(function, _)| *offset <= function.span.start)
        });
        for Span { start, end } in outermost.iter().filter_map(|(function, _)| function.private_code) {
            insertions.insert((start, Order::Entry), vec![("#[cfg(any())] {".to_owned(), None)]);
            insertions.insert((end, Order::Probe), vec![("} loop {}".to_owned(), None)]);
        }
        self.rendering(insertions)
    }

    fn insertions(&self) -> Insertions {
        let mut insertions = Insertions::new();
        self.inline_switches(&mut insertions);
        self.copies(&mut insertions);
        self.mutated_constants(&mut insertions);
        self.checks(&mut insertions);
        let counts_steps = self.has_switches();
        for function in self.functions.iter().filter(|function| !function.is_left_unchanged) {
            if let Some((_, start, site)) = function.entry.filter(|_| counts_steps) {
                let report = format!("crate::{RUNTIME_MODULE}::enter({site});");
                insertions.entry((start, Order::Entry)).or_default().push((report, None));
            }
            // Loops count steps even where they hold no mutant, so that a hang in one is seen.
            for entry in function.loops.iter().filter(|_| counts_steps) {
                insertions.entry((*entry, Order::Entry)).or_default().push((format!("{};", at(0)), None));
            }
        }

        insertions
    }

    fn rendering(&self, insertions: Insertions) -> Rendering {
        let mut source = self.source.to_string();
        let switched = self.functions.iter().filter(|function| !function.is_left_unchanged);
        for keyword in switched.filter_map(|function| function.const_keyword) {
            source.replace_range(keyword.range(), "     ");
        }
        let mut rendering =
            Rendering { text: String::new(), arms: Vec::new(), inserted: Vec::new(), checks: Vec::new() };
        let mut copied = 0;
        for ((offset, order), chunks) in insertions {
            let text = &mut rendering.text;
            text.push_str(&source[copied..offset]);
            copied = offset;
            let start = text.len();
            for (chunk, owner) in chunks {
                let span = Span::from(text.len()..text.len() + chunk.len());
                rendering.arms.extend(owner.map(|(switch, part)| Arm {
                    span,
                    switch,
                    placement: self.switches[switch].placement.clone(),
                    copy_block: self.switches[switch].copy_block,
                    part,
                }));
                text.push_str(&chunk);
            }
            rendering.inserted.push((Span::from(start..text.len()), offset));
            if let Order::Check(value) = order {
                rendering.checks.push((Span::from(start..text.len()), value));
            }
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
            let target = first.target;
            let spliced =
                |switch: &Switch| flatten(&target.splice(&self.source, switch.span, &switch.replacement));
            match first.kind {
                SwitchKind::Expression => self.wrap_expression(insertions, target, &members, spliced),
                SwitchKind::Statement => {
                    let mut close = vec![(" }".to_owned(), None)];
                    close.extend(self.arms(&members, ["{ ", " }"], spliced));
                    close.push((" }".to_owned(), None));
                    wrap(insertions, target, 1, format!("match {} {{ 0 => {{ ", at(site)), close);
                }
                SwitchKind::Arm { pattern_end } => {
                    insertions.insert(
                        (pattern_end, Order::Guard),
                        vec![(format!(" if {} == 0", within(site)), Some((members[0], Part::Mutant)))],
                    );
                }
                SwitchKind::Constant => {
                    for read in first
                        .constant
                        .iter()
                        .flat_map(|constant| self.constants[*constant].reads.iter().flatten())
                    {
                        let mutated_read = |switch: &Switch| {
                            flatten(&read.path.splice(
                                &self.source,
                                read.name,
                                &mutated_constant_name(switch),
                            ))
                        };
                        self.wrap_expression(insertions, read.path, &members, mutated_read);
                    }
                }
            }
        }
    }

    /// The original comes first, so that a clash of types is reported in the mutant's arm.
    fn wrap_expression(
        &self,
        insertions: &mut Insertions,
        target: Span,
        members: &[usize],
        text: impl Fn(&Switch) -> String,
    ) {
        let first = &self.switches[members[0]];
        let mut close = self.arms(members, ["", ""], text);
        close.push((" })".to_owned(), None));
        let depth = 2 + u8::from(first.kind == SwitchKind::Constant);
        wrap(insertions, target, depth, format!("(match {} {{ 0 => ", within(first.site)), close);
    }

    fn arms(
        &self,
        members: &[usize],
        [before, after]: [&str; 2],
        text: impl Fn(&Switch) -> String,
    ) -> Vec<Chunk> {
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

    /// Writes each mutated constant, and an array whose length is a type error if it equals the original.
    fn mutated_constants(&self, insertions: &mut Insertions) {
        for (index, switch) in self.switches.iter().enumerate() {
            let (Placement::Inline | Placement::Plain(_), Some(constant)) =
                (&switch.placement, switch.constant)
            else {
                continue;
            };
            let constant = &self.constants[constant];
            let (cfg, name) = (&self.cfgs[switch.cfg], mutated_constant_name(switch));
            insertions.entry((constant.item.end, Order::Guard)).or_default().extend([
                (
                    format!(
                        " {cfg}pub(crate) const {name}: {} = ",
                        &self.source[constant.declared_type.range()]
                    ),
                    None,
                ),
                (
                    flatten(&constant.value.splice(&self.source, switch.span, &switch.replacement)),
                    Some((index, Part::MutatedConstant)),
                ),
                (format!("; {cfg}const _: [(); 1] = "), None),
                (
                    format!("[(); ({name} != {}) as usize]", &self.source[constant.name.range()]),
                    Some((index, Part::Comparison)),
                ),
                (";".to_owned(), None),
            ]);
        }
    }

    /// Repeats each assumed value where nothing uses it. That compiles only if the value settles its own type.
    fn checks(&self, insertions: &mut Insertions) {
        for value in self.switches.iter().flat_map(|switch| &switch.assumptions) {
            insertions.entry((self.declarations[value], Order::Check(*value))).or_insert_with(|| {
                vec![(
                    format!("if false {{ let _ = {}; loop {{}} }} ", flatten(&self.source[value.range()])),
                    None,
                )]
            });
        }
    }

    /// The text of a block with the mutant in it, on one line. Its loops count steps as the original's do.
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
        let mut copy_blocks: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (index, switch) in self.switches.iter().enumerate() {
            let (Placement::Copied, Some(copy_block)) = (&switch.placement, switch.copy_block) else {
                continue;
            };
            copy_blocks.entry(copy_block).or_default().push(index);
            if switch.probe.0 != self.copy_blocks[copy_block].entry {
                insertions.insert(
                    (switch.probe.0, Order::Probe),
                    vec![(format!("{}; ", at(switch.probe.1)), None)],
                );
            }
        }
        for (copy_block, members) in copy_blocks {
            let copy_block = &self.copy_blocks[copy_block];
            let last = (copy_block.span.end - 1, Order::Close(Reverse(copy_block.span.start), Reverse(0)));
            if copy_block.inner.is_some() {
                let open = format!("match {} {{ 0 => {{", at(copy_block.site));
                let mut close = vec![("}".to_owned(), None)];
                close.extend(self.arms(&members, ["", ""], |switch| self.copy(switch, copy_block.span)));
                close.push((" }".to_owned(), None));
                insertions.extend([((copy_block.entry, Order::Entry), vec![(open, None)]), (last, close)]);
                continue;
            }
            let joined = |index: usize| {
                if copy_block.joins_iterators { either(index, members.len() + 1) } else { Default::default() }
            };
            let mut open = vec![(format!("match {} {{ ", at(copy_block.site)), None)];
            for (position, index) in members.iter().enumerate() {
                let (switch, (before, after)) = (&self.switches[*index], joined(position));
                open.push((format!("{} => ", switch.number), None));
                open.push((
                    format!("return {before}{}{after}", self.copy(switch, copy_block.span)),
                    Some((*index, Part::Mutant)),
                ));
                open.push((", ".to_owned(), None));
            }
            // The original gets braces of its own, so that the copies do not see what it imports.
            let (before, after) = joined(members.len());
            open.push((format!("_ => {{}} }}; {before}{{"), None));
            insertions.insert((copy_block.entry, Order::Entry), open);
            insertions.insert(last, vec![(format!("}}{after}"), None)]);
        }
    }
}
