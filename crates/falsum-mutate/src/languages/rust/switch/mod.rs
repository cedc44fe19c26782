//! Mutant schemata for Rust: puts every mutant of a file behind a run-time switch, and corrects that from
//! compile errors.
//!
//! A mutant starts *inline*, as one arm of a `match` around its expression or statement. Where that could
//! mislead the type checker, it is *copied*: the function's body or a block in it is repeated with the mutant in
//! it, so that the compiler checks the same code as in a plain build. If neither works, the mutant gets a plain build.
//!
//! The caller makes a [`SwitchPlan`], builds the text from [`SwitchPlan::render`], passes any errors to
//! [`SwitchPlan::handle_errors`], and repeats until the build succeeds.

mod caller_lines;
mod compile_errors;
mod compile_time;
mod constants;
mod copy_blocks;
mod drops;
mod flatten;
mod inference;
mod locals;
mod placement;
mod render;

pub use compile_errors::CompileError;
pub use compile_time::CompileTimeUse;
pub use render::Rendering;

use std::collections::{HashMap, HashSet};

use self::copy_blocks::CopyBlock;
use self::inference::Assumptions;
use crate::limits::switches_that_fit;
use crate::{EntrySites, Site, Span};

/// The module that switched code calls. The build adds it to each crate's root.
pub const RUNTIME_MODULE: &str = "__falsum";

const CANNOT_COPY: &str = "its function cannot be repeated with the mutant in it";
const TOO_LARGE: &str = "its switch would repeat too much code";
const IN_CONSTANT: &str = "it is in a constant";

/// How a mutant is built. A compile error moves it down this list, unless that refutes what its placement rests on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Placement {
    Inline,
    Copied,
    /// The mutant needs a separate build, for this reason.
    Plain(&'static str),
    /// The mutant is in a constant, and does not change its value.
    Equivalent,
    /// The mutant does not compile. This is the compiler's message.
    Unviable(String),
}

/// The sites that turn a mutant on and record its coverage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SwitchSites {
    /// The site that must return the mutant's number to turn it on.
    pub switch: Site,
    /// The site that runs whenever the mutant would.
    pub probe: Site,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum SwitchKind {
    Statement,
    Expression,
    /// A match arm, switched off by a guard after its pattern.
    Arm {
        pattern_end: usize,
    },
    /// A constant, switched wherever it is read.
    Constant,
}

pub struct Switch {
    /// The mutant's number, which is above zero and unique in the build.
    pub number: u32,
    pub placement: Placement,
    /// The index in [`SwitchPlan::cfgs`] of the conditions under which this code is compiled.
    pub cfg: usize,
    span: Span,
    replacement: String,
    /// The node that an inline switch wraps.
    target: Span,
    kind: SwitchKind,
    site: Site,
    /// The offset and the site that record a copied mutant's coverage, just before its statement.
    probe: (usize, Site),
    copy_block: Option<usize>,
    function: Option<usize>,
    /// What it takes for the mutated code to settle no type around it. If it may, an inline error proves nothing.
    types: Option<Assumptions>,
    /// What its placement rests on.
    assumptions: Assumptions,
    assigns: bool,
    /// The mutant changes a compile-time value, which a `compile_fail` test can see.
    touches_constant: bool,
    /// The index of the constant that the mutant changes, if a mutated copy of it is written.
    constant: Option<usize>,
}

struct Function {
    span: Span,
    name: compile_time::Callee,
    /// A switch cannot run at compile time, so `const` is dropped unless something needs it.
    const_keyword: Option<Span>,
    /// The function stays exactly as it was written, with no switch or probe.
    is_left_unchanged: bool,
    /// The last build has had an error in it.
    had_error: bool,
    /// The inside of its body, if other code compiles the same without that.
    private_code: Option<Span>,
    /// Where each loop's body starts.
    loops: Vec<usize>,
    /// The probe that reports a call of the function: the index of its body, the offset and the site.
    entry: Option<(usize, usize, Site)>,
}

/// The switches of one Rust file, and the current placement of each.
pub struct SwitchPlan {
    source: std::sync::Arc<str>,
    pub switches: Vec<Switch>,
    /// The distinct lists of `#[cfg]` attributes around the mutants. Code without any has the empty string.
    pub cfgs: Vec<String>,
    /// The file is an expression for `include!`, so no item can be added to it.
    pub is_expression: bool,
    copy_blocks: Vec<CopyBlock>,
    functions: Vec<Function>,
    constants: Vec<constants::Constant>,
    /// Where the `let` starts, for each value that may be among the assumptions.
    declarations: HashMap<Span, usize>,
}

impl SwitchPlan {
    /// `None` unless the mutant is in the switched build.
    pub fn sites_of(&self, switch: &Switch) -> Option<SwitchSites> {
        match switch.placement {
            Placement::Inline => Some(SwitchSites { switch: switch.site, probe: switch.site }),
            Placement::Copied => {
                let copy_block = &self.copy_blocks[switch.copy_block?];
                let probe = if switch.probe.0 == copy_block.entry { copy_block.site } else { switch.probe.1 };
                Some(SwitchSites { switch: copy_block.site, probe })
            }
            Placement::Plain(_) | Placement::Equivalent | Placement::Unviable(_) => None,
        }
    }

    pub fn has_switches(&self) -> bool {
        self.switches.iter().any(|switch| self.sites_of(switch).is_some())
    }

    pub fn entries(&self) -> EntrySites {
        let has_switches = self.has_switches();
        let reporting = self.functions.iter().filter(|function| has_switches && !function.is_left_unchanged);
        reporting.filter_map(|function| function.entry).map(|(body, _, site)| (body, site)).collect()
    }

    /// Sends all of the file's mutants to plain builds. Returns whether anything changed.
    pub fn withdraw_switches(&mut self, reason: &'static str) -> bool {
        let touched = self.functions.iter().any(|function| !function.is_left_unchanged);
        self.functions.iter_mut().for_each(|function| function.is_left_unchanged = true);
        self.switches
            .iter_mut()
            .fold(touched, |moved, switch| switch.demote(Placement::Plain(reason)) | moved)
    }

    /// Like [`SwitchPlan::withdraw_switches`], but also removes the mutated constants, so that the file is unchanged.
    pub fn withdraw_all(&mut self, reason: &'static str) -> bool {
        let had_constants = self.switches.iter_mut().filter_map(|switch| switch.constant.take()).count() > 0;
        self.withdraw_switches(reason) || had_constants
    }

    /// Leaves some functions as they were written. `indexes` must be sorted.
    fn withdraw_functions(&mut self, indexes: &[usize], reason: &'static str) -> bool {
        let spans: HashSet<Span> = indexes.iter().map(|index| self.functions[*index].span).collect();
        let is_read_there = |constant: &constants::Constant| {
            constant.reads.iter().flatten().any(|read| spans.contains(&read.function))
        };
        let read_there: Vec<bool> = self.constants.iter().map(is_read_there).collect();
        for switch in &mut self.switches {
            if switch.function.is_some_and(|function| indexes.binary_search(&function).is_ok()) {
                switch.demote(Placement::Plain(reason));
            } else if switch.constant.is_some_and(|constant| read_there[constant]) {
                switch.demote(Placement::Plain(IN_CONSTANT));
            }
        }
        indexes
            .iter()
            .filter(|index| !std::mem::replace(&mut self.functions[**index].is_left_unchanged, true))
            .count()
            > 0
    }

    /// Sends the largest mutants to plain builds, until the switched file is within the size limit.
    fn keep_within_limits(&mut self) {
        let sizes: Vec<usize> = self.switches.iter().map(|switch| self.size_of(switch)).collect();
        for (switch, fits) in self.switches.iter_mut().zip(switches_that_fit(&self.source, &sizes)) {
            if !fits {
                switch.constant = None;
                switch.demote(Placement::Plain(TOO_LARGE));
            }
        }
    }

    /// About how many bytes of code a switch repeats.
    fn size_of(&self, switch: &Switch) -> usize {
        const ARM_BYTES: usize = 24;
        let spliced = |whole: Span| whole.spliced_length(switch.span, &switch.replacement);
        let constant = switch.constant.map(|constant| &self.constants[constant]);
        let switch_bytes = match (&switch.placement, switch.kind) {
            (Placement::Inline, SwitchKind::Constant) => {
                ARM_BYTES * constant.and_then(|constant| constant.reads.as_ref()).map_or(0, Vec::len)
            }
            (Placement::Inline, _) => spliced(switch.target),
            (Placement::Copied, _) => {
                switch.copy_block.map_or(0, |copy_block| spliced(self.copy_blocks[copy_block].span))
            }
            _ => 0,
        };
        switch_bytes + constant.map_or(0, |constant| spliced(constant.value))
    }
}

impl Switch {
    /// Moves the mutant to `placement`, unless it is already that far down the list. Returns whether it moved.
    fn demote(&mut self, mut placement: Placement) -> bool {
        if placement == Placement::Copied && self.copy_block.is_none() {
            placement = Placement::Plain(if self.function.is_none() { IN_CONSTANT } else { CANNOT_COPY });
        }
        let rank = |placement: &Placement| match placement {
            Placement::Inline => 0,
            Placement::Copied => 1,
            Placement::Plain(_) => 2,
            Placement::Equivalent => 3,
            Placement::Unviable(_) => 4,
        };
        // No assumption is checked in a function without switches.
        let is_unproven =
            matches!(placement, Placement::Plain(_)) && !std::mem::take(&mut self.assumptions).is_empty();
        let moves = rank(&placement) > rank(&self.placement) || is_unproven;
        if moves {
            self.placement = placement;
        }
        moves
    }
}
