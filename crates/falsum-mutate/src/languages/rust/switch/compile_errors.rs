//! Traces each compile error in a switched file back to its switch, and moves that mutant to a placement that can work.

use std::collections::HashSet;

use super::render::{Arm, Part};
use super::{CopyBlock, Placement, Rendering, SwitchKind, SwitchPlan};
use crate::Span;

/// Errors about a missing operator, method or trait. Only the mutant can cause these, and not the switch around it.
const MUTANT_ERRORS: &[&str] = &["E0067", "E0277", "E0368", "E0369", "E0599", "E0600", "E0614"];
/// Errors that a plain build would also report, even when the copy is not exact.
const LOCAL_ERRORS: &[&str] = &["E0368", "E0369", "E0381", "E0384", "E0599", "E0600"];
/// Errors that can come from a missing expected type.
const INFERENCE_ERRORS: &[&str] = &["E0271", "E0277", "E0282", "E0283", "E0284", "E0308"];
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
                changed |= switch.constant.take().is_some();
                switch.demote(match part {
                    Part::MutatedConstant if is_primary => Placement::Unviable(error.message.to_owned()),
                    Part::Comparison if is_primary && error.code == MISMATCH => Placement::Equivalent,
                    _ => Placement::Plain(REFUSED),
                });
                continue;
            }
            let is_proof = is_primary
                && match (placement, switch.kind) {
                    (Placement::Copied, _) => {
                        // Inside `Either`, the compiler no longer knows which type the copy should have.
                        let is_exact = |copy_block: &CopyBlock| {
                            copy_block.exact
                                && !(copy_block.joins_iterators && INFERENCE_ERRORS.contains(&error.code))
                        };
                        switch.copy_block.is_some_and(|copy_block| is_exact(&self.copy_blocks[copy_block]))
                            || LOCAL_ERRORS.contains(&error.code)
                    }
                    (_, SwitchKind::Expression) if !switch.depends_on_inference => {
                        MUTANT_ERRORS.contains(&error.code)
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
        // An error outside every mutant may be caused by one inside. If the function has such an error, wait
        // for the next build.
        let mut suspected = HashSet::new();
        for error in elsewhere {
            let spans: Vec<Span> =
                error.primary.iter().chain(&error.others).map(|span| rendering.to_original(*span)).collect();
            let function = spans
                .iter()
                .find_map(|span| self.functions.iter().rposition(|function| function.span.contains(*span)));
            if !explained.contains(&function) {
                let moved = self.copy_suspects(function, &spans, error.code);
                if moved || (!suspected.contains(&function) && self.escalate(function, &spans)) {
                    suspected.insert(function);
                    changed = true;
                }
            }
        }
        self.keep_within_limits();
        changed
    }

    /// Changes inline switches to copies if they overlap the error, or wrap an assignment that the error may be about.
    fn copy_suspects(&mut self, function: Option<usize>, spans: &[Span], code: &str) -> bool {
        let misses_value = ["E0381", "E0382"].contains(&code);
        let mut moved = false;
        for switch in self
            .switches
            .iter_mut()
            .filter(|switch| switch.function == function && switch.placement == Placement::Inline)
        {
            if (misses_value && switch.assigns)
                || spans.iter().any(|span| span.overlaps(switch.target) || switch.target.contains(*span))
            {
                moved |= switch.demote(Placement::Copied);
            }
        }
        moved
    }

    /// Used when no switch is near the error. It first copies all switches of the function, and next time
    /// withdraws them.
    fn escalate(&mut self, function: Option<usize>, spans: &[Span]) -> bool {
        let Some(index) = function.filter(|_| !spans.is_empty()) else { return false };
        self.copy_suspects(function, &[self.functions[index].span], "")
            || self.withdraw_functions(&[index], REFUSED)
    }
}
