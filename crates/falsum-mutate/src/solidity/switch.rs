//! Switches in Solidity. They read a constant in the bytecode, which is written over to pick a mutant.
//!
//! No cheatcode, fork or change of block can reach that constant, and `pure` code may read it.

use std::collections::{HashMap, HashSet};

use super::{Solidity, TABLES};
use crate::descent::{function_of, name_of};
use crate::syntax::Node;
use crate::weave::{Host, numbered, weave};
use crate::{Language, Mutant, Site, Span, Woven};

/// A word with no shorter spelling, so that an optimiser leaves it whole. Its last six bytes are the switch.
pub const PLACEHOLDER: &str = "9c1f7a3be4d2586097b3a1c8e5f2046d7b9e13c5a8f6024d1e7c3b95d86a47e1";
/// The value under which each site tells the console that it is reached.
pub const RECORD: u64 = (1 << 48) - 1;
pub const NOTHING: u64 = 0;
/// Sets the numbers of sites apart from what the project logs.
const LOG_TAG: u128 = 0xfa15_7a3b_e4d2_5860 << 32;
const ARM_END: &str = "/*falsum*/";

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Shape {
    Body,
    Statement,
    Value,
    /// A statement of inline assembly, or what follows these names in a `let` there.
    Yul(String),
}

/// Whom an error in switched text falls on, by their indexes.
#[derive(Debug, PartialEq, Eq)]
pub enum Blame {
    /// It lies within this mutant's own text.
    Own(usize),
    /// It comes of the switches of these.
    Near(Vec<usize>),
}

pub fn value_of(site: Site, number: u32) -> u64 {
    u64::from(site) << 16 | u64::from(number)
}

pub fn site_in_log(line: &str) -> Option<Site> {
    (line.parse::<u128>().ok()? ^ LOG_TAG).try_into().ok()
}

fn read_value() -> String {
    format!("mod(0x{PLACEHOLDER}, add(0x1000000000000, iszero(codesize())))")
}

/// A call to the console changes what `returndatasize` gives, so `peek` makes none.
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
    contract.is_some_and(|contract| contract.once(immutables).contains(target.text()))
}

fn host(covering: Node, span: Span) -> Option<Host<Shape>> {
    for node in covering.lineage() {
        let (parent, own) = (node.parent()?, |shape| Some(Host { span: node.span(), shape }));
        let is_value = match (node.role(), parent.kind()) {
            ("condition" | "update", kind) => kind.ends_with("_statement"),
            ("value", "variable_statement") => true,
            ("value", "constant") => parent.children().all(|word| word.text() != "constant"),
            ("right", _) => sets_immutable(parent),
            (_, "argument_list") => parent.parent().is_some_and(|call| {
                call.kind() == "modifier_invocation" || call.parent_is(&["try_statement"])
            }),
            _ => parent.role() == "initializer",
        };
        if is_value {
            return own(Shape::Value);
        } else if node.is(TABLES.statement)
            || node.span() == span && (node.role() == "body" || node.kind() == "unchecked_statement")
        {
            let gives_pointer = || {
                parent.field("results").is_some_and(|results| {
                    results.subtree().any(|word| ["storage", "calldata"].contains(&word.text()))
                })
            };
            let shape = if node.role() == "body" { Shape::Body } else { Shape::Statement };
            let is_fixed = *node.once(|node| node.subtree().any(sets_immutable));
            return own(shape).filter(|_| !is_fixed && !gives_pointer());
        } else if node.is(&["yul_effect", "yul_assignment", "yul_jump", "yul_if", "yul_for", "yul_switch"]) {
            return own(Shape::Yul(String::new()));
        } else if node.kind() == "yul_let" {
            let names = node.named_children().next()?;
            return Some(Host {
                span: (names.next()?.span().start..node.span().end).into(),
                shape: Shape::Yul(names.text().to_owned()),
            });
        } else if node.kind().ends_with("_statement") {
            break;
        }
    }
    None
}

fn reads_return_data(function: Node) -> bool {
    *function.once(|function| {
        ["returndatasize", "returndatacopy"].iter().any(|word| function.text().contains(word))
    })
}

/// Switches the mutants that `is_wanted` picks by their index. `name` is one that no other file has.
pub fn switch(
    text: &str,
    mutants: &[&Mutant],
    is_wanted: impl Fn(usize) -> bool,
    name: &str,
    last_site: &mut Site,
) -> Woven {
    let syntax = Solidity.parse(text);
    let (mut hosts, mut extras, mut probes, mut probed) =
        (Vec::new(), Vec::new(), Vec::new(), HashMap::new());
    let is_quiet = |span: Span| function_of(syntax.covering(span)).is_some_and(reads_return_data);
    for (index, mutant) in mutants.iter().enumerate() {
        let covering = syntax.covering(mutant.span);
        let host = host(covering, mutant.span).filter(|_| is_wanted(index));
        let body = covering.lineage().find(|outer| outer.role() == "body");
        let assembly = covering.lineage().find(|outer| outer.kind() == "assembly_statement");
        // Inline assembly cannot call the library, so it counts as reached with the statement that it is.
        let before = match assembly {
            _ if host.as_ref().is_none_or(|host| host.shape == Shape::Body) => None,
            Some(assembly) if assembly.parent_is(&["block"]) && !is_quiet(mutant.span) => {
                assembly.before().next()
            }
            _ => body
                .filter(|_| assembly.is_some() || is_quiet(mutant.span))
                .and_then(|body| body.children().next()),
        };
        if let Some(offset) = before.map(|before| before.span().end) {
            let site = probed.entry(offset).or_insert_with(|| {
                *last_site += 1;
                extras.push((offset, format!(" {name}.pick({last_site});")));
                *last_site
            });
            probes.push((index, *site));
        }
        hosts.push(host);
    }
    extras.push((text.len(), library(name)));
    let woven = weave(text, mutants, hosts, extras, last_site, |site, host, forms| {
        let is_in_body = || syntax.covering(host.span).lineage().skip(1).any(|outer| outer.role() == "body");
        let on =
            format!("{name}.{}({site})", if is_quiet(host.span) && is_in_body() { "peek" } else { "pick" });
        let names = if let Shape::Yul(names) = &host.shape { names } else { "" };
        let arms: Vec<String> = (1..)
            .zip(&forms)
            .map(|(number, form)| format!("/*falsum {site}:{number}*/{names} {form} {ARM_END}"))
            .collect();
        let [open, close] = match &host.shape {
            Shape::Body | Shape::Statement => {
                let others = numbered(&arms, |number, arm| {
                    number.map_or(format!("{{ {arm} }}"), |number| {
                        format!("if ({on} == {number}) {{ {arm} }} else ")
                    })
                });
                [format!("{{ if ({on} == 0) {{ "), format!(" }} else {others} }}")]
            }
            Shape::Value => {
                let others = numbered(&arms, |number, arm| {
                    number.map_or(format!("({arm})"), |number| format!("{on} == {number} ? ({arm}) : "))
                });
                [format!("({on} == 0 ? ("), format!(") : {others})")]
            }
            Shape::Yul(_) => {
                let cases: String = (1..)
                    .zip(&arms)
                    .map(|(number, arm)| format!("case {} {{ {arm} }} ", value_of(site, number)))
                    .collect();
                [format!(" switch {} {cases}default {{ {names} ", read_value()), " }".to_owned()]
            }
        };
        [format!(" /*falsum {site}<*/{open}"), format!("{close}/*falsum {site}>*/ ")]
    });
    // Foundry does the same before the compiler counts bytes.
    Woven { text: woven.text.replace("\r\n", "\n"), probes: probes.into_iter().collect(), ..woven }
}

/// `error` is a span of the switched text.
pub fn blame(woven: &Woven, error: Span) -> Blame {
    let (text, switches) = (&woven.text, woven.switches.iter().enumerate());
    let switches = switches.filter_map(|(index, switch)| Some((index, (*switch)?)));
    let before = text.get(..error.start).unwrap_or_default();
    if let Some((_, rest)) = before.rsplit_once("/*falsum ")
        && let Some((mark, _)) = rest.split_once("*/")
        && text.get(error.start - rest.len()..error.end).is_some_and(|arm| !arm.contains(ARM_END))
        && let Some((index, _)) =
            switches.clone().find(|(_, (site, number))| mark == format!("{site}:{number}"))
    {
        return Blame::Own(index);
    }
    let mut marks = HashMap::new();
    for (offset, opening) in text.match_indices("/*falsum ") {
        marks.entry(text[offset + opening.len()..].split("*/").next().unwrap_or_default()).or_insert(offset);
    }
    let extent = |site: Site| {
        let find = |sign: char| marks.get(format!("{site}{sign}").as_str()).copied().unwrap_or_default();
        Span::from(find('<')..find('>'))
    };
    let hosts: Vec<(usize, Span)> = switches.map(|(index, (site, _))| (index, extent(site))).collect();
    let among = |holds: &dyn Fn(Span) -> bool| {
        hosts.iter().filter(|(_, host)| holds(*host)).map(|(index, _)| *index).collect::<Vec<_>>()
    };
    let innermost = hosts.iter().map(|(_, host)| *host).filter(|host| host.contains(error)).max();
    let syntax = Solidity.parse(text);
    let function = function_of(syntax.covering(error)).map(Node::span);
    let circles = [
        among(&|host| error.contains(host)),
        among(&|host| Some(host) == innermost),
        among(&|host| function.is_some_and(|function| function.overlaps(host))),
    ];
    Blame::Near(circles.into_iter().find(|circle| !circle.is_empty()).unwrap_or_else(|| among(&|_| true)))
}
