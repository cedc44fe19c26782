//! Chooses where the switches go in JavaScript and TypeScript, and writes them.

use super::eligibility::is_directive;
use super::flatten::flatten;
use super::{LINKS, optional_mark, receiver, starts_statement};
use crate::outline::bodies_in;
use crate::switching::{Target, add_entry_probes, insert_switches, join_numbered};
use crate::syntax::{Node, SyntaxTree};
use crate::{Language, Mutant, Operator, Probes, Site, SwitchedFile};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum SwitchKind {
    /// The statements of a function, after its directives.
    Body,
    Statement,
    Expression {
        /// A switch that starts with `(` would then be read as a call of the line before.
        starts_statement: bool,
    },
}

/// Switches a file's mutants. `loader` is an expression for a function that takes a site and returns the
/// number of the active mutant there. A negative site reports that a function was entered. Site 0 comes with the
/// number of a loop: negative as the loop starts, and positive at each turn.
pub fn switch(
    language: &dyn Language,
    text: &str,
    mutants: &[&Mutant],
    loader: &str,
    probes: Probes,
    last_site: &mut Site,
) -> SwitchedFile {
    let syntax = language.parse(text);
    let targets: Vec<_> = mutants.iter().map(|mutant| target(&syntax, mutant)).collect();
    // Both are hoisted, so they work in a module that an import cycle enters early.
    let helper = format!(
        "\n;var __falsumAt;function __falsum(site,turn){{return(__falsumAt||(__falsumAt={loader}))(site,turn)}}\n"
    );
    let mut extra_code = vec![(text.len(), helper)];
    let bodies = bodies_in(language, &syntax);
    let mut entries = add_entry_probes(&bodies, &targets, &mut extra_code, last_site, |site, _| {
        format!("__falsum(-{site});")
    });
    extra_code.extend(loop_probes(&syntax));
    probes.thin_out(&bodies, &targets, &mut extra_code, &mut entries);
    let switched = insert_switches(
        text,
        mutants,
        targets,
        |_| extra_code,
        last_site,
        |site, target, variants| {
            let on = format!("__falsum({site})");
            let flat = |variant: &str, is_statement| {
                flatten(language, variant, is_statement).unwrap_or_else(|| variant.to_owned())
            };
            match target.kind {
                SwitchKind::Body => [format!("if({on})return;"), String::new()],
                SwitchKind::Statement => {
                    let others = join_numbered(&variants, |number, variant| match number {
                        Some(number) => format!("if({on}==={number}){{{}}}else ", flat(variant, true)),
                        None => format!("{{{}}}", flat(variant, true)),
                    });
                    [format!("if(!{on}){{"), format!("}}else {others}")]
                }
                SwitchKind::Expression { starts_statement } => {
                    let others = join_numbered(&variants, |number, variant| match number {
                        Some(number) => format!("{on}==={number}?({}):", flat(variant, false)),
                        None => format!("({})", flat(variant, false)),
                    });
                    [format!("{}(!{on}?(", if starts_statement { "0," } else { "" }), format!("):{others})")]
                }
            }
        },
    );
    SwitchedFile { entries, ..switched }
}

/// Each probe only precedes a statement, so it fits wherever that does, and inside any switch around it.
fn loop_probes<'a>(syntax: &'a SyntaxTree) -> impl Iterator<Item = (usize, String)> + 'a {
    let loops = syntax
        .root()
        .subtree()
        .filter(|node| node.is(&["do_statement", "for_in_statement", "for_statement", "while_statement"]));
    (1..).zip(loops).flat_map(|(number, node)| {
        let labelled =
            node.ancestors().skip(1).take_while(|outer| outer.kind() == "labeled_statement").last();
        let probe = |at: Node, turn: i32| (at.span().start, format!("if(__falsum(0,{turn}));else "));
        node.field("body")
            .map(|body| [probe(labelled.unwrap_or(node), -number), probe(body, number)])
            .into_iter()
            .flatten()
    })
}

fn target(syntax: &SyntaxTree, mutant: &Mutant) -> Option<Target<SwitchKind>> {
    let mut node = syntax.covering(mutant.span);
    if node.kind() == "statement_block" {
        let first = node.named_children().find(|statement| !is_directive(*statement))?;
        return Some(Target {
            span: (first.span().start..node.span().end - 1).into(),
            kind: SwitchKind::Body,
        });
    }
    if matches!(mutant.operator, Operator::StatementError | Operator::DeleteStatement | Operator::LoopControl)
    {
        return Some(Target { span: mutant.span, kind: SwitchKind::Statement });
    }
    while is_inseparable(node) {
        node = node.parent()?;
    }
    let kind = SwitchKind::Expression { starts_statement: starts_statement(node) };
    (node.kind() != "decorator" && !node.parent_is(&["decorator"]))
        .then_some(Target { span: node.span(), kind })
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
    // `typeof a` allows `a` to be undeclared, and `delete` needs a reference.
    parent.kind() == "unary_expression"
        && (parent.text().starts_with("delete") || parent.text().starts_with("typeof"))
}
