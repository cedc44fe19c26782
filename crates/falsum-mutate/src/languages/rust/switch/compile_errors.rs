//! Traces each compile error in a switched file back to its switch, and moves that mutant to a placement that can work.

use std::collections::HashSet;

use super::copy_blocks::InnerBlock;
use super::inference::Assumptions;
use super::render::{Arm, Part};
use super::{Placement, Rendering, SwitchKind, SwitchPlan};
use crate::Span;

/// Errors about a missing operator, method or trait. Only the mutant can cause these, and not the switch around it.
const MUTANT_ERRORS: &[&str] = &["E0067", "E0277", "E0368", "E0369", "E0599", "E0600", "E0614"];
/// Errors that a plain build would also report, even when the copy is not exact.
const LOCAL_ERRORS: &[&str] = &["E0368", "E0369", "E0381", "E0384", "E0599", "E0600"];
/// Errors that can come from a missing expected type.
const INFERENCE_ERRORS: &[&str] = &["E0271", "E0277", "E0282", "E0283", "E0284", "E0308"];
/// Further errors that the other copies of an inner block cannot cause, as they can those of moves and borrows.
const TYPE_ERRORS: &[&str] = &["E0004", "E0271", "E0282", "E0283", "E0284", "E0308", "E0317", "E0605"];
const MISMATCH: &str = "E0308";
const REFUSED: &str = "the compiler refuses a switch there";

/// One error, with its spans in one file's switched text.
pub struct CompileError<'a> {
    pub code: &'a str,
    pub message: &'a str,
    /// `None` if the error is reported in another file and only has a note in this one.
    pub primary: Option<Span>,
    pub others: Vec<Span>,
}

impl SwitchPlan {
    /// Handles the errors that one build reported in this file. Returns whether the plan changed.
    pub fn handle_errors(&mut self, rendering: &Rendering, errors: &[CompileError]) -> bool {
        let (mut changed, mut refuted) = (false, Assumptions::new());
        let (mut explained, mut elsewhere, mut moved) = (HashSet::new(), Vec::new(), HashSet::new());
        for error in errors {
            let is_in = |check: Span| error.primary.is_some_and(|span| check.contains(span));
            if let Some((_, value)) = rendering.checks.iter().find(|(check, _)| is_in(*check)) {
                explained.insert(self.function_at(*value));
                refuted.insert(*value);
                continue;
            }
            let arm_at = |span: &Span| rendering.arms.iter().find(|arm| arm.span.contains(*span));
            let (arm, is_primary) = match error.primary.as_ref().and_then(arm_at) {
                Some(arm) => (Some(arm), true),
                None => (error.others.iter().find_map(arm_at), false),
            };
            let Some(Arm { span: arm, switch: index, placement, copy_block, part }) = arm else {
                elsewhere.push(error);
                continue;
            };
            let switch = &mut self.switches[*index];
            if *part != Part::Mutant {
                changed |= switch.constant.take().is_some();
                switch.demote(match part {
                    Part::MutatedConstant if is_primary => Placement::Unviable(error.message.to_owned()),
                    Part::Comparison if is_primary && error.code == MISMATCH => Placement::Equivalent,
                    _ => Placement::Plain(REFUSED),
                });
                continue;
            }
            explained.insert(switch.function);
            let block =
                copy_block.map(|block| &self.copy_blocks[block]).filter(|_| *placement == Placement::Copied);
            let is_about_mutant = MUTANT_ERRORS.contains(&error.code)
                || (error.code == MISMATCH && error.primary != Some(*arm));
            // What it takes for the error to prove that the mutant does not compile.
            let proof = match block.map(|block| (block, &block.inner)) {
                _ if !is_primary => None,
                Some((_, Some(inner))) => {
                    let is_between_copies = error.message.contains("arms have incompatible")
                        && error.others.iter().any(|span| span.contains(*arm));
                    let is_own = is_about_mutant || TYPE_ERRORS.contains(&error.code);
                    inner.assumptions.clone().filter(|_| is_own && !is_between_copies)
                }
                Some((block, None)) => {
                    // Inside `Either`, the compiler no longer knows which type the copy should have.
                    let is_exact =
                        block.exact && !(block.joins_iterators && INFERENCE_ERRORS.contains(&error.code));
                    (is_exact || LOCAL_ERRORS.contains(&error.code)).then(Assumptions::new)
                }
                None => {
                    switch.types.clone().filter(|_| switch.kind == SwitchKind::Expression && is_about_mutant)
                }
            };
            let is_open = |inner: &InnerBlock| inner.assumptions.is_none();
            changed |= match (proof, block.map(|block| block.inner.as_ref().map(is_open))) {
                (Some(assumptions), _) => {
                    switch.assumptions = assumptions;
                    switch.demote(Placement::Unviable(error.message.to_owned()))
                }
                // It moves once for each build, however many errors it has.
                _ if matches!(switch.placement, Placement::Unviable(_)) || !moved.insert(*index) => false,
                (_, None | Some(Some(true))) => self.copy_nearby(*index, false),
                (_, Some(Some(false))) => self.copy_widely(*index),
                (_, Some(None)) => switch.demote(Placement::Plain(REFUSED)),
            };
        }
        changed |= self.refute(&refuted);
        // An error outside every mutant may be caused by one inside. If the function has such an error, wait
        // for the next build.
        let mut suspected = HashSet::new();
        for error in elsewhere {
            let spans: Vec<Span> =
                error.primary.iter().chain(&error.others).map(|span| rendering.to_original(*span)).collect();
            let function = spans.iter().find_map(|span| self.function_at(*span));
            if !explained.contains(&function)
                && (self.copy_suspects(function, &spans, error.code)
                    || (!suspected.contains(&function) && self.escalate(function, &spans)))
            {
                suspected.insert(function);
                changed = true;
            }
        }
        explained
            .into_iter()
            .chain(suspected)
            .flatten()
            .for_each(|index| self.functions[index].had_error = true);
        self.keep_within_limits();
        changed
    }

    /// Call it before the errors of a build are handled.
    pub fn forget_errors(&mut self) {
        self.functions.iter_mut().for_each(|function| function.had_error = false);
    }

    fn function_at(&self, span: Span) -> Option<usize> {
        self.functions.iter().rposition(|function| function.span.contains(span))
    }

    /// Moves all that rests on values which leave their types open. Returns whether there are any.
    fn refute(&mut self, values: &Assumptions) -> bool {
        if values.is_empty() {
            return false;
        }
        let inner = self.copy_blocks.iter_mut().filter_map(|block| block.inner.as_mut());
        let all = inner
            .map(|inner| &mut inner.assumptions)
            .chain(self.switches.iter_mut().map(|switch| &mut switch.types));
        all.for_each(|assumptions| drop(assumptions.take_if(|assumed| !assumed.is_disjoint(values))));
        for index in 0..self.switches.len() {
            if !self.switches[index].assumptions.is_disjoint(values) {
                self.switches[index].placement = Placement::Inline;
                self.copy_nearby(index, false);
            }
        }
        true
    }

    /// Copies the inline switches that overlap the error, or wrap an assignment that it may be about. If there are none,
    /// the copies of inner blocks that do so become copies of the function.
    fn copy_suspects(&mut self, function: Option<usize>, spans: &[Span], code: &str) -> bool {
        let misses_value = ["E0381", "E0382"].contains(&code);
        let suspects = |plan: &Self, placement: Placement| {
            let is_suspect = |index: &usize| {
                let switch = &plan.switches[*index];
                let block = switch.copy_block.filter(|_| placement == Placement::Copied);
                let place = block.map_or(switch.target, |block| plan.copy_blocks[block].span);
                (switch.function, &switch.placement) == (function, &placement)
                    && ((misses_value && switch.assigns)
                        || spans.iter().any(|span| span.overlaps(place) || place.contains(*span)))
            };
            (0..plan.switches.len()).filter(is_suspect).collect::<Vec<_>>()
        };
        let copied = suspects(self, Placement::Copied);
        suspects(self, Placement::Inline)
            .into_iter()
            .fold(false, |any, index| self.copy_nearby(index, false) | any)
            || copied.into_iter().fold(false, |any, index| self.copy_widely(index) | any)
    }

    /// Used when no switch is near the error. It first copies all switches of the function, and next time
    /// withdraws them.
    fn escalate(&mut self, function: Option<usize>, spans: &[Span]) -> bool {
        let Some(index) = function.filter(|_| !spans.is_empty()) else { return false };
        self.copy_suspects(function, &[self.functions[index].span], "")
            || self.withdraw_functions(&[index], REFUSED)
    }
}
