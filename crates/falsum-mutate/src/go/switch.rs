//! How switches are spelled in Go. Where they go depends on types, so the caller finds that out.

use serde::Deserialize;

use super::Go;
use crate::outline::bodies;
use crate::weave::{Host, numbered, watch_entries, weave};
use crate::{Lines, Mutant, Site, Span, Woven};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase", tag = "shape", content = "type")]
pub enum Shape {
    /// The statements of a function.
    Body,
    Statement,
    /// A statement in the head of an `if`, a `for` or a `switch`.
    Clause,
    Condition,
    /// An expression of this type, or list of types.
    Value(String),
}

/// Switches the mutants that have a place. The file's package must have the functions `falsumAt` and `falsumEnter`.
pub fn switch(
    text: &str,
    mutants: &[&Mutant],
    places: Vec<Option<(Span, Shape)>>,
    last_site: &mut Site,
) -> Woven {
    let hosts: Vec<_> =
        places.into_iter().map(|place| place.map(|(span, shape)| Host { span, shape })).collect();
    let lines = Lines::new(text);
    let mut extras = Vec::new();
    let enter = |site, _| format!("falsumEnter({site}); ");
    let entries = watch_entries(&bodies(&Go, text), &hosts, &mut extras, last_site, enter);
    let woven = weave(text, mutants, hosts, extras, last_site, |site, host, forms| {
        let on = format!("falsumAt({site})");
        // The compiler is told which line it is on again after each form.
        let [start, end] =
            [host.span.start, host.span.end].map(|offset| format!("/*line :{}:1*/", lines.line(offset)));
        let branches = |word: &str| {
            numbered(&forms, |number, form| match number {
                Some(number) => format!("if {on} == {number} {{ {word}{start}{form} }} else "),
                None => format!("{{ {word}{start}{form} }}"),
            })
        };
        match &host.shape {
            Shape::Body => {
                let returns = (1..).zip(&forms).map(|(number, body)| {
                    format!("if {on} == {number} {}; ", if body == "{}" { "{ return }" } else { body })
                });
                [returns.collect::<String>() + &start, String::new()]
            }
            Shape::Statement => [format!("if {on} == 0 {{ "), format!(" }} else {}{end}", branches(""))],
            Shape::Clause => {
                [format!("func() {{ if {on} == 0 {{ "), format!(" }} else {} }}(){end}", branches(""))]
            }
            Shape::Condition => {
                let others = (1..)
                    .zip(&forms)
                    .map(|(number, form)| format!(" || {on} == {number} && ({start}{form})"));
                [format!("({on} == 0 && ("), format!("){}){end}", others.collect::<String>())]
            }
            Shape::Value(kind) => [
                format!("func() ({kind}) {{ if {on} == 0 {{ return "),
                format!(" }} else {} }}(){end}", branches("return ")),
            ],
        }
    });
    Woven { entries, ..woven }
}
