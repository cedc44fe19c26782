//! Writes the switches for Solidity. Each reads a constant in the bytecode, which the runner overwrites to
//! select a mutant.
//!
//! No cheatcode, fork or change of block can affect that constant, and `pure` code may read it.

use std::collections::{HashMap, HashSet};

use super::{Solidity, TABLES};
use crate::parser::{function_of, name_of};
use crate::switching::{Target, insert_switches, join_numbered};
use crate::syntax::Node;
use crate::{Language, Mutant, Site, Span, SwitchedFile};

/// The constant. It has no shorter encoding, so the optimiser keeps it whole. Its last six bytes select the mutant.
pub const PLACEHOLDER: &str = "9c1f7a3be4d2586097b3a1c8e5f2046d7b9e13c5a8f6024d1e7c3b95d86a47e1";
/// The value of the constant that makes each site log to the console when it is reached.
pub const RECORD_REACH: u64 = (1 << 48) - 1;
pub const NO_MUTANT: u64 = 0;
/// Distinguishes the logged sites from the project's own logs.
const LOG_TAG: u128 = 0xfa15_7a3b_e4d2_5860 << 32;
const ARM_END: &str = "/*falsum*/";

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum SwitchKind {
    Body,
    Statement,
    Value,
    /// A statement of inline assembly. For a `let`, the string holds its names, and only its value is switched.
    Yul(String),
}

/// The mutants that a compile error in switched text is traced to, by their indexes.
#[derive(Debug, PartialEq, Eq)]
pub enum ErrorCause {
    /// The error is inside this mutant's code.
    Mutant(usize),
    /// The error is probably caused by the switches of these mutants.
    Switches(Vec<usize>),
}

/// The value of the constant that turns on one mutant.
pub fn switch_value(site: Site, number: u32) -> u64 {
    u64::from(site) << 16 | u64::from(number)
}

pub fn site_in_log(line: &str) -> Option<Site> {
    (line.parse::<u128>().ok()? ^ LOG_TAG).try_into().ok()
}

fn read_value() -> String {
    format!("mod(0x{PLACEHOLDER}, add(0x1000000000000, iszero(codesize())))")
}

/// The library that switches call. Logging changes `returndatasize`, so `peek` is a `pick` that does not log.
fn library(name: &str) -> String {
    let value = read_value();
    format!(
        "
library {name} {{
    function peek(uint256 site) internal pure returns (uint256 chosen) {{
        assembly {{ chosen := {value} chosen := mul(eq(div(chosen, 0x10000), site), and(chosen, 0xffff)) }}
    }}
    function pick(uint256 site) internal pure returns (uint256) {{
        if (peek(0xffffffff) != 0) {{
            function(uint256) internal view viewing = tell;
            function(uint256) internal pure telling;
            assembly {{ telling := viewing }}
            telling(site);
        }}
        return peek(site);
    }}
    function tell(uint256 site) private view {{
        /// @solidity memory-safe-assembly
        assembly {{
            let first := mload(0)
            let second := mload(32)
            mstore(0, 0xf82c50f1)
            mstore(32, or({LOG_TAG}, site))
            pop(staticcall(gas(), 0x636F6e736F6c652e6c6f67, 28, 36, 0, 0))
            mstore(0, first)
            mstore(32, second)
        }}
    }}
}}
"
    )
}

/// Older compilers let an immutable be set only outside any branch.
fn sets_immutable(assignment: Node) -> bool {
    let Some(target) = assignment.field("left") else { return false };
    let contract =
        function_of(assignment).filter(|function| name_of(*function) == "constructor").and_then(Node::parent);
    let immutables = |contract: Node| {
        let members =
            contract.children().filter(|member| member.children().any(|word| word.text() == "immutable"));
        members.map(|member| name_of(member).to_owned()).collect::<HashSet<_>>()
    };
    contract.is_some_and(|contract| contract.cached(immutables).contains(target.text()))
}

fn target(covering: Node, span: Span) -> Option<Target<SwitchKind>> {
    for node in covering.ancestors() {
        let (parent, here) = (node.parent()?, |kind| Some(Target { span: node.span(), kind }));
        let is_value = match (node.field_name(), parent.kind()) {
            ("condition" | "update", kind) => kind.ends_with("_statement"),
            ("value", "variable_statement") => true,
            ("value", "constant") => parent.children().all(|word| word.text() != "constant"),
            ("right", _) => sets_immutable(parent),
            (_, "argument_list") => parent.parent().is_some_and(|call| {
                call.kind() == "modifier_invocation" || call.parent_is(&["try_statement"])
            }),
            _ => parent.field_name() == "initializer",
        };
        if is_value {
            return here(SwitchKind::Value);
        } else if node.is(TABLES.statement)
            || node.span() == span && (node.field_name() == "body" || node.kind() == "unchecked_statement")
        {
            let gives_pointer = || {
                parent.field("results").is_some_and(|results| {
                    results.subtree().any(|word| ["storage", "calldata"].contains(&word.text()))
                })
            };
            let kind = if node.field_name() == "body" { SwitchKind::Body } else { SwitchKind::Statement };
            let is_fixed = *node.cached(|node| node.subtree().any(sets_immutable));
            return here(kind).filter(|_| !is_fixed && !gives_pointer());
        } else if node.is(&["yul_effect", "yul_assignment", "yul_jump", "yul_if", "yul_for", "yul_switch"]) {
            return here(SwitchKind::Yul(String::new()));
        } else if node.kind() == "yul_let" {
            let names = node.named_children().next()?;
            return Some(Target {
                span: (names.next_sibling()?.span().start..node.span().end).into(),
                kind: SwitchKind::Yul(names.text().to_owned()),
            });
        } else if node.kind().ends_with("_statement") {
            break;
        }
    }
    None
}

fn reads_return_data(function: Node) -> bool {
    *function.cached(|function| {
        ["returndatasize", "returndatacopy"].iter().any(|word| function.text().contains(word))
    })
}

/// Switches the mutants whose index `is_wanted` accepts. `name` names the file's library, and must be unique
/// in the build.
pub fn switch(
    text: &str,
    mutants: &[&Mutant],
    is_wanted: impl Fn(usize) -> bool,
    name: &str,
    last_site: &mut Site,
) -> SwitchedFile {
    let syntax = Solidity.parse(text);
    let (mut targets, mut extra_code, mut probes, mut probed) =
        (Vec::new(), Vec::new(), Vec::new(), HashMap::new());
    let must_not_log = |span: Span| function_of(syntax.covering(span)).is_some_and(reads_return_data);
    for (index, mutant) in mutants.iter().enumerate() {
        let covering = syntax.covering(mutant.span);
        let target = target(covering, mutant.span).filter(|_| is_wanted(index));
        let body = covering.ancestors().find(|outer| outer.field_name() == "body");
        let assembly = covering.ancestors().find(|outer| outer.kind() == "assembly_statement");
        // Inline assembly cannot call the library, so its coverage is recorded before the `assembly` statement.
        let before = match assembly {
            _ if target.as_ref().is_none_or(|target| target.kind == SwitchKind::Body) => None,
            Some(assembly) if assembly.parent_is(&["block"]) && !must_not_log(mutant.span) => {
                assembly.previous_siblings().next()
            }
            _ => body
                .filter(|_| assembly.is_some() || must_not_log(mutant.span))
                .and_then(|body| body.children().next()),
        };
        if let Some(offset) = before.map(|before| before.span().end) {
            let site = probed.entry(offset).or_insert_with(|| {
                *last_site += 1;
                extra_code.push((offset, format!(" {name}.pick({last_site});")));
                *last_site
            });
            probes.push((index, *site));
        }
        targets.push(target);
    }
    extra_code.push((text.len(), library(name)));
    let switched = insert_switches(
        text,
        mutants,
        targets,
        |_| extra_code,
        last_site,
        |site, target, variants| {
            let is_in_body =
                || syntax.covering(target.span).ancestors().skip(1).any(|outer| outer.field_name() == "body");
            let on = format!(
                "{name}.{}({site})",
                if must_not_log(target.span) && is_in_body() { "peek" } else { "pick" }
            );
            let names = if let SwitchKind::Yul(names) = &target.kind { names } else { "" };
            let arms: Vec<String> = (1..)
                .zip(&variants)
                .map(|(number, variant)| format!("/*falsum {site}:{number}*/{names} {variant} {ARM_END}"))
                .collect();
            let [open, close] = match &target.kind {
                SwitchKind::Body | SwitchKind::Statement => {
                    let others = join_numbered(&arms, |number, arm| {
                        number.map_or(format!("{{ {arm} }}"), |number| {
                            format!("if ({on} == {number}) {{ {arm} }} else ")
                        })
                    });
                    [format!("{{ if ({on} == 0) {{ "), format!(" }} else {others} }}")]
                }
                SwitchKind::Value => {
                    let others = join_numbered(&arms, |number, arm| {
                        number.map_or(format!("({arm})"), |number| format!("{on} == {number} ? ({arm}) : "))
                    });
                    [format!("({on} == 0 ? ("), format!(") : {others})")]
                }
                SwitchKind::Yul(_) => {
                    let cases: String = (1..)
                        .zip(&arms)
                        .map(|(number, arm)| format!("case {} {{ {arm} }} ", switch_value(site, number)))
                        .collect();
                    [format!(" switch {} {cases}default {{ {names} ", read_value()), " }".to_owned()]
                }
            };
            [format!(" /*falsum {site}<*/{open}"), format!("{close}/*falsum {site}>*/ ")]
        },
    );
    // Line ends are normalised before compiling in any case. Doing it here keeps the offsets of errors right.
    SwitchedFile {
        text: switched.text.replace("\r\n", "\n"),
        probes: probes.into_iter().collect(),
        ..switched
    }
}

/// Traces a compile error to the mutants that may have caused it. `error` is a span of the switched text.
pub fn locate_error(switched: &SwitchedFile, error: Span) -> ErrorCause {
    let (text, switches) = (&switched.text, switched.switches.iter().enumerate());
    let switches = switches.filter_map(|(index, switch)| Some((index, (*switch)?)));
    let before = text.get(..error.start).unwrap_or_default();
    if let Some((_, rest)) = before.rsplit_once("/*falsum ")
        && let Some((mark, _)) = rest.split_once("*/")
        && text.get(error.start - rest.len()..error.end).is_some_and(|arm| !arm.contains(ARM_END))
        && let Some((index, _)) =
            switches.clone().find(|(_, (site, number))| mark == format!("{site}:{number}"))
    {
        return ErrorCause::Mutant(index);
    }
    let mut marks = HashMap::new();
    for (offset, opening) in text.match_indices("/*falsum ") {
        marks.entry(text[offset + opening.len()..].split("*/").next().unwrap_or_default()).or_insert(offset);
    }
    let extent = |site: Site| {
        let find = |sign: char| marks.get(format!("{site}{sign}").as_str()).copied().unwrap_or_default();
        Span::from(find('<')..find('>'))
    };
    let targets: Vec<(usize, Span)> = switches.map(|(index, (site, _))| (index, extent(site))).collect();
    let among = |holds: &dyn Fn(Span) -> bool| {
        targets.iter().filter(|(_, target)| holds(*target)).map(|(index, _)| *index).collect::<Vec<_>>()
    };
    let innermost = targets.iter().map(|(_, target)| *target).filter(|target| target.contains(error)).max();
    let syntax = Solidity.parse(text);
    let function = function_of(syntax.covering(error)).map(Node::span);
    let candidates = [
        among(&|target| error.contains(target)),
        among(&|target| Some(target) == innermost),
        among(&|target| function.is_some_and(|function| function.overlaps(target))),
    ];
    ErrorCause::Switches(
        candidates.into_iter().find(|indexes| !indexes.is_empty()).unwrap_or_else(|| among(&|_| true)),
    )
}
