//! Where the switches go in JavaScript and TypeScript, and how they are spelled.

use super::flatten::flatten;
use super::standing::is_directive;
use super::{LINKS, optional_mark, receiver, starts_statement};
use crate::outline::bodies_in;
use crate::syntax::{Node, Syntax};
use crate::weave::{Host, numbered, watch_entries, weave};
use crate::{Language, Mutant, Operator, Site, Woven};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Shape {
    /// The statements of a function, after its directives.
    Body,
    Statement,
    Expression {
        /// A bracket here could call the line before.
        starts_statement: bool,
    },
}

/// Switches a file's mutants. `loader` is an expression that gives the function which answers a site.
/// A negative site stands for the entry of a function.
pub fn switch(
    language: &dyn Language,
    text: &str,
    mutants: &[&Mutant],
    loader: &str,
    last_site: &mut Site,
) -> Woven {
    let syntax = language.parse(text);
    let hosts: Vec<_> = mutants.iter().map(|mutant| host(&syntax, mutant)).collect();
    // Both are hoisted, so they work in a module that an import cycle enters early.
    let helper = format!(
        "\n;var __falsumAt;function __falsum(site){{return(__falsumAt||(__falsumAt={loader}))(site)}}\n"
    );
    let mut extras = vec![(text.len(), helper)];
    let bodies = bodies_in(language, &syntax);
    let entries =
        watch_entries(&bodies, &hosts, &mut extras, last_site, |site, _| format!("__falsum(-{site});"));
    let woven = weave(text, mutants, hosts, extras, last_site, |site, host, forms| {
        let on = format!("__falsum({site})");
        let flat = |form: &str, is_statement| {
            flatten(language, form, is_statement).unwrap_or_else(|| form.to_owned())
        };
        match host.shape {
            Shape::Body => [format!("if({on})return;"), String::new()],
            Shape::Statement => {
                let others = numbered(&forms, |number, form| match number {
                    Some(number) => format!("if({on}==={number}){{{}}}else ", flat(form, true)),
                    None => format!("{{{}}}", flat(form, true)),
                });
                [format!("if(!{on}){{"), format!("}}else {others}")]
            }
            Shape::Expression { starts_statement } => {
                let others = numbered(&forms, |number, form| match number {
                    Some(number) => format!("{on}==={number}?({}):", flat(form, false)),
                    None => format!("({})", flat(form, false)),
                });
                [format!("{}(!{on}?(", if starts_statement { "0," } else { "" }), format!("):{others})")]
            }
        }
    });
    Woven { entries, ..woven }
}

fn host(syntax: &Syntax, mutant: &Mutant) -> Option<Host<Shape>> {
    let mut node = syntax.covering(mutant.span);
    if node.kind() == "statement_block" {
        let first = node.named_children().find(|statement| !is_directive(*statement))?;
        return Some(Host { span: (first.span().start..node.span().end - 1).into(), shape: Shape::Body });
    }
    if matches!(mutant.operator, Operator::StatementError | Operator::DeleteStatement | Operator::LoopControl)
    {
        return Some(Host { span: mutant.span, shape: Shape::Statement });
    }
    while is_inseparable(node) {
        node = node.parent()?;
    }
    let shape = Shape::Expression { starts_statement: starts_statement(node) };
    (node.kind() != "decorator" && !node.parent_is(&["decorator"]))
        .then_some(Host { span: node.span(), shape })
}

/// Whether a switch around this node alone would change what its parent does with it.
fn is_inseparable(node: Node) -> bool {
    let is_member = node.is(&["member_expression", "subscript_expression"]);
    let Some(parent) = node.parent() else { return false };
    if receiver(parent) == Some(node) {
        let mut chain = std::iter::successors(Some(node), |link| receiver(*link));
        let can_stop_short = chain.any(|link| link.is(LINKS) && optional_mark(link).is_some());
        // An operator here without brackets shows that the grammar has misread the text.
        let is_misread = node.is(&["await_expression", "binary_expression", "unary_expression"]);
        return can_stop_short || is_misread || (is_member && parent.kind() == "call_expression");
    }
    // `typeof a` does not mind that `a` is undeclared, and `delete` needs a reference.
    parent.kind() == "unary_expression"
        && (parent.text().starts_with("delete") || parent.text().starts_with("typeof"))
}
