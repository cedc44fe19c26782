//! Writes the switches for Go. Where a switch can go depends on types, so the caller runs Go's type checker
//! and passes in the targets.

use serde::Deserialize;

use super::Go;
use crate::outline::bodies;
use crate::switching::{Target, add_entry_probes, insert_switches, join_numbered};
use crate::{Lines, Mutant, Site, Span, SwitchedFile};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase", tag = "shape", content = "type")]
pub enum SwitchKind {
    /// The statements of a function.
    Body,
    Statement,
    /// A statement in the head of an `if`, a `for` or a `switch`.
    Clause,
    Condition,
    /// An expression of this type, or list of types.
    Value(String),
}

/// Switches each mutant that has a placement. The file's package must define `falsumAt` and `falsumEnter`.
pub fn switch(
    text: &str,
    mutants: &[&Mutant],
    placements: Vec<Option<(Span, SwitchKind)>>,
    last_site: &mut Site,
) -> SwitchedFile {
    let targets: Vec<_> =
        placements.into_iter().map(|placement| placement.map(|(span, kind)| Target { span, kind })).collect();
    let lines = Lines::new(text);
    let mut extra_code = Vec::new();
    let enter = |site, _| format!("falsumEnter({site}); ");
    let entries = add_entry_probes(&bodies(&Go, text), &targets, &mut extra_code, last_site, enter);
    let switched = insert_switches(
        text,
        mutants,
        targets,
        |_| extra_code,
        last_site,
        |site, target, variants| {
            let on = format!("falsumAt({site})");
            // Line directives keep the original line numbers after each variant.
            let [start, end] = [target.span.start, target.span.end]
                .map(|offset| format!("/*line :{}:1*/", lines.line(offset)));
            let branches = |word: &str| {
                join_numbered(&variants, |number, variant| match number {
                    Some(number) => format!("if {on} == {number} {{ {word}{start}{variant} }} else "),
                    None => format!("{{ {word}{start}{variant} }}"),
                })
            };
            match &target.kind {
                SwitchKind::Body => {
                    let returns = (1..).zip(&variants).map(|(number, body)| {
                        format!("if {on} == {number} {}; ", if body == "{}" { "{ return }" } else { body })
                    });
                    [returns.collect::<String>() + &start, String::new()]
                }
                SwitchKind::Statement => {
                    [format!("if {on} == 0 {{ "), format!(" }} else {}{end}", branches(""))]
                }
                SwitchKind::Clause => {
                    [format!("func() {{ if {on} == 0 {{ "), format!(" }} else {} }}(){end}", branches(""))]
                }
                SwitchKind::Condition => {
                    let others = (1..)
                        .zip(&variants)
                        .map(|(number, variant)| format!(" || {on} == {number} && ({start}{variant})"));
                    [format!("({on} == 0 && ("), format!("){}){end}", others.collect::<String>())]
                }
                SwitchKind::Value(result_type) => [
                    format!("func() ({result_type}) {{ if {on} == 0 {{ return "),
                    format!(" }} else {} }}(){end}", branches("return ")),
                ],
            }
        },
    );
    SwitchedFile { entries, ..switched }
}
