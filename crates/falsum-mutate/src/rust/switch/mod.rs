//! Placing every mutant of a Rust file behind a run-time switch, and learning from the compiler's errors.
//!
//! A mutant starts *inline*, as one arm of a `match` around its own expression or statement. Where that
//! could mislead the type checker it is *copied*: the function's body is repeated with the plain splice in
//! it, so the compiler judges exactly what a plain build would hold. What neither suits is left for a
//! plain build of its own.

mod blame;
mod constants;
mod drops;
mod flatten;
mod inference;
mod locators;
mod place;
mod render;
mod twins;

pub use blame::CompileError;
pub use constants::ConstantUse;
pub use render::Rendering;

use std::collections::HashSet;

use crate::bounds::affordable;
use crate::{Entries, Site, Span};

/// The module that switched code calls. The build adds it to each crate's root.
pub const RUNTIME_MODULE: &str = "__falsum";

const ON_ONE_LINE: &str = "its function cannot be repeated with the mutant in it";
const TOO_LARGE: &str = "its switch would repeat too much code";
const IN_CONSTANT: &str = "it is in a constant";

/// How a mutant is built. A compile error only ever moves it down this list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Placement {
    Inline,
    Copied,
    /// Needs a build of its own, for this reason.
    Plain(&'static str),
    /// In a constant, and leaves its value as it was.
    Equivalent,
    /// Does not compile, with the compiler's message.
    Unviable(String),
}

/// How a mutant is turned on and how its reach is seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wiring {
    /// The site that must answer with the mutant's number.
    pub switch: Site,
    /// The site that runs whenever the mutant would.
    pub probe: Site,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Shape {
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
    /// Above zero, and unique in the build.
    pub number: u32,
    pub placement: Placement,
    /// The index in [`Board::gates`] of the conditions under which this code is compiled.
    pub gate: usize,
    span: Span,
    replacement: String,
    /// The node that an inline switch wraps.
    host: Span,
    shape: Shape,
    site: Site,
    /// Where a copied mutant's reach is recorded: before the nearest statement.
    probe: (usize, Site),
    scope: Option<usize>,
    function: Option<usize>,
    /// It names a local whose type the other arm may have fixed, so an error in it proves nothing.
    leans_on_inference: bool,
    assigns: bool,
    /// It changes what the compiler works out, which a `compile_fail` test can see.
    touches_constant: bool,
    /// The index of the constant that it has a twin of.
    twin: Option<usize>,
}

/// A block that can be repeated with a mutant in it.
struct Scope {
    block: Span,
    /// After the brace and any inner attributes.
    entry: usize,
    site: Site,
    /// A copy compiles exactly when the plain splice does.
    exact: bool,
    /// Its function returns `impl Iterator`, so the copies' types are joined into one.
    joins_iterators: bool,
}

struct Function {
    span: Span,
    name: constants::Callee,
    /// A switch cannot run at compile time, so `const` is dropped unless something needs it.
    const_keyword: Option<Span>,
    pinned: bool,
    /// Where each loop's body starts.
    loops: Vec<usize>,
    /// Where it reports being entered: the index of its body, the offset and the site.
    entry: Option<(usize, usize, Site)>,
}

/// One file and the switches in it.
pub struct Board {
    source: std::sync::Arc<str>,
    pub switches: Vec<Switch>,
    /// Each is a run of `#[cfg]` attributes, which is empty for code that has none.
    pub gates: Vec<String>,
    /// The file is an expression for `include!`, so no item can be added to it.
    pub is_fragment: bool,
    scopes: Vec<Scope>,
    functions: Vec<Function>,
    constants: Vec<twins::Constant>,
}

impl Board {
    /// `None` unless the mutant is in the switched build.
    pub fn wiring(&self, switch: &Switch) -> Option<Wiring> {
        match switch.placement {
            Placement::Inline => Some(Wiring { switch: switch.site, probe: switch.site }),
            Placement::Copied => {
                let scope = &self.scopes[switch.scope?];
                let probe = if switch.probe.0 == scope.entry { scope.site } else { switch.probe.1 };
                Some(Wiring { switch: scope.site, probe })
            }
            Placement::Plain(_) | Placement::Equivalent | Placement::Unviable(_) => None,
        }
    }

    pub fn has_switches(&self) -> bool {
        self.switches.iter().any(|switch| self.wiring(switch).is_some())
    }

    pub fn entries(&self) -> Entries {
        let has_switches = self.has_switches();
        let reporting = self.functions.iter().filter(|function| has_switches && !function.pinned);
        reporting.filter_map(|function| function.entry).map(|(body, _, site)| (body, site)).collect()
    }

    /// Sends all of the file's mutants to plain builds. Gives whether anything changed.
    pub fn withdraw_switches(&mut self, reason: &'static str) -> bool {
        let touched = self.functions.iter().any(|function| !function.pinned);
        self.functions.iter_mut().for_each(|function| function.pinned = true);
        self.switches
            .iter_mut()
            .fold(touched, |moved, switch| switch.demote(Placement::Plain(reason)) | moved)
    }

    /// As [`Board::withdraw_switches`], and leaves the file just as it was written.
    pub fn withdraw_all(&mut self, reason: &'static str) -> bool {
        let had_twins = self.switches.iter_mut().filter_map(|switch| switch.twin.take()).count() > 0;
        self.withdraw_switches(reason) || had_twins
    }

    /// Leaves some functions as they were written. Their indexes are in order.
    fn withdraw_functions(&mut self, indexes: &[usize], reason: &'static str) -> bool {
        let spans: HashSet<Span> = indexes.iter().map(|index| self.functions[*index].span).collect();
        let is_read_there = |constant: &twins::Constant| {
            constant.reads.iter().flatten().any(|read| spans.contains(&read.function))
        };
        let read_there: Vec<bool> = self.constants.iter().map(is_read_there).collect();
        for switch in &mut self.switches {
            if switch.function.is_some_and(|function| indexes.binary_search(&function).is_ok()) {
                switch.demote(Placement::Plain(reason));
            } else if switch.twin.is_some_and(|twin| read_there[twin]) {
                switch.demote(Placement::Plain(IN_CONSTANT));
            }
        }
        indexes.iter().filter(|index| !std::mem::replace(&mut self.functions[**index].pinned, true)).count()
            > 0
    }

    /// Sends the mutants with the most text to plain builds, until the switched file is of a size with the original.
    fn keep_within_bounds(&mut self) {
        let sizes: Vec<usize> = self.switches.iter().map(|switch| self.size_of(switch)).collect();
        for (switch, fits) in self.switches.iter_mut().zip(affordable(&self.source, &sizes)) {
            if !fits {
                switch.twin = None;
                switch.demote(Placement::Plain(TOO_LARGE));
            }
        }
    }

    /// About how many bytes of code a switch repeats.
    fn size_of(&self, switch: &Switch) -> usize {
        const ARM_BYTES: usize = 24;
        let spliced = |whole: Span| whole.spliced_length(switch.span, &switch.replacement);
        let twin = switch.twin.map(|twin| &self.constants[twin]);
        let own = match (&switch.placement, switch.shape) {
            (Placement::Inline, Shape::Constant) => {
                ARM_BYTES * twin.and_then(|twin| twin.reads.as_ref()).map_or(0, Vec::len)
            }
            (Placement::Inline, _) => spliced(switch.host),
            (Placement::Copied, _) => switch.scope.map_or(0, |scope| spliced(self.scopes[scope].block)),
            _ => 0,
        };
        own + twin.map_or(0, |twin| spliced(twin.value))
    }
}

impl Switch {
    fn demote(&mut self, mut placement: Placement) -> bool {
        if placement == Placement::Copied && self.scope.is_none() {
            placement = Placement::Plain(if self.function.is_none() { IN_CONSTANT } else { ON_ONE_LINE });
        }
        let rank = |placement: &Placement| match placement {
            Placement::Inline => 0,
            Placement::Copied => 1,
            Placement::Plain(_) => 2,
            Placement::Equivalent => 3,
            Placement::Unviable(_) => 4,
        };
        let moves = rank(&placement) > rank(&self.placement);
        if moves {
            self.placement = placement;
        }
        moves
    }
}
