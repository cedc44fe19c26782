//! Tracing the compiler's errors to switches, and moving each to a placement that can work.

use std::collections::HashSet;

use super::render::{Arm, Part};
use super::{Board, Placement, Rendering, Scope, Shape};
use crate::Span;

/// A missing operator, method or trait, which no other arm of a switch can have caused.
const OWN_FAULTS: &[&str] = &["E0067", "E0277", "E0368", "E0369", "E0599", "E0600", "E0614"];
/// Errors that hold for the plain splice even where a copy is not an exact stand-in.
const LOCAL_FAULTS: &[&str] = &["E0368", "E0369", "E0381", "E0384", "E0599", "E0600"];
const UNTOLD: &[&str] = &["E0271", "E0277", "E0282", "E0283", "E0284", "E0308"];
const MISMATCH: &str = "E0308";
const REFUSED: &str = "the compiler refuses a switch there";

/// One error, with its spans in one file's switched text.
pub struct CompileError<'a> {
    pub code: &'a str,
    pub message: &'a str,
    /// Absent if the error is reported in another file and only points here.
    pub primary: Option<Span>,
    pub others: Vec<Span>,
}

impl Board {
    /// Acts on one round's errors in this file. Gives whether anything changed.
    pub fn blame(&mut self, rendering: &Rendering, errors: &[CompileError]) -> bool {
        let mut changed = false;
        let mut explained = HashSet::new();
        let mut elsewhere = Vec::new();
        for error in errors {
            let arm_at = |span: &Span| rendering.arms.iter().find(|arm| arm.span.contains(*span));
            let (arm, is_primary) = match error.primary.as_ref().and_then(arm_at) {
                Some(arm) => (Some(arm), true),
                None => (error.others.iter().find_map(arm_at), false),
            };
            let Some(Arm { span: arm, switch: index, placement, part }) = arm else {
                elsewhere.push(error);
                continue;
            };
            let switch = &mut self.switches[*index];
            if *part != Part::Mutant {
                changed |= switch.twin.take().is_some();
                switch.demote(match part {
                    Part::Twin if is_primary => Placement::Unviable(error.message.to_owned()),
                    Part::Comparison if is_primary && error.code == MISMATCH => Placement::Equivalent,
                    _ => Placement::Plain(REFUSED),
                });
                continue;
            }
            let is_proof = is_primary
                && match (placement, switch.shape) {
                    (Placement::Copied, _) => {
                        // Behind `Either`, a copy is not told what type it should have.
                        let is_exact = |scope: &Scope| {
                            scope.exact && !(scope.joins_iterators && UNTOLD.contains(&error.code))
                        };
                        switch.scope.is_some_and(|scope| is_exact(&self.scopes[scope]))
                            || LOCAL_FAULTS.contains(&error.code)
                    }
                    (_, Shape::Expression) if !switch.leans_on_inference => {
                        OWN_FAULTS.contains(&error.code)
                            || (error.code == MISMATCH && error.primary != Some(*arm))
                    }
                    _ => false,
                };
            changed |= switch.demote(match placement {
                _ if is_proof => Placement::Unviable(error.message.to_owned()),
                Placement::Inline => Placement::Copied,
                _ => Placement::Plain(REFUSED),
            });
            explained.insert(switch.function);
        }
        // An error outside any mutant may follow from one inside, so it waits for the next round.
        let mut suspected = HashSet::new();
        for error in elsewhere {
            let spans: Vec<Span> =
                error.primary.iter().chain(&error.others).map(|span| rendering.to_original(*span)).collect();
            let function = spans
                .iter()
                .find_map(|span| self.functions.iter().rposition(|function| function.span.contains(*span)));
            if !explained.contains(&function) {
                let moved = self.copy_suspects(function, &spans, error.code);
                if moved || (!suspected.contains(&function) && self.widen(function, &spans)) {
                    suspected.insert(function);
                    changed = true;
                }
            }
        }
        self.keep_within_bounds();
        changed
    }

    /// Copies the inline switches that touch an error, or that make an assignment it misses optional.
    fn copy_suspects(&mut self, function: Option<usize>, spans: &[Span], code: &str) -> bool {
        let misses_value = ["E0381", "E0382"].contains(&code);
        let mut moved = false;
        for switch in self
            .switches
            .iter_mut()
            .filter(|switch| switch.function == function && switch.placement == Placement::Inline)
        {
            if (misses_value && switch.assigns)
                || spans.iter().any(|span| span.overlaps(switch.host) || switch.host.contains(*span))
            {
                moved |= switch.demote(Placement::Copied);
            }
        }
        moved
    }

    /// With no suspect left: copies all of the function's switches, and after that gives the function up.
    fn widen(&mut self, function: Option<usize>, spans: &[Span]) -> bool {
        let Some(index) = function.filter(|_| !spans.is_empty()) else { return false };
        self.copy_suspects(function, &[self.functions[index].span], "")
            || self.withdraw_functions(&[index], REFUSED)
    }
}
