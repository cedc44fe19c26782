//! Chooses where the switches go in Python, and writes them.
//!
//! The switch around a statement needs extra lines, so line numbers change.

use std::collections::BTreeMap;

use super::{Python, is_no_op, unswitched};
use crate::outline::bodies_in;
use crate::switching::{Target, add_entry_probes, insert_switches, join_numbered};
use crate::syntax::{Node, SyntaxTree};
use crate::{Language, Mutant, Operator, Probes, Site, SwitchedFile};

/// The strings are the indentation of the enclosing block.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum SwitchKind {
    /// The statements of a function, after its docstring.
    Body(String),
    Statement(String),
    Expression,
}

/// Switches a file's mutants. `loader` is a statement that defines five built-in names: `_falsum_` maps a
/// site to its active mutant, `_falsum_step_` counts a call, `_falsum_turn_` counts a turn of a loop,
/// `_falsum_reach_` has a coverage byte for each site, and `_falsum_site_` chooses the [unswitched](unswitched) bodies.
pub fn switch(
    text: &str,
    mutants: &[&Mutant],
    loader: &str,
    wanted: Probes,
    last_site: &mut Site,
) -> SwitchedFile {
    let syntax = Python.parse(text);
    let targets: Vec<_> = mutants.iter().map(|mutant| target(&syntax, mutant)).collect();
    let statements =
        syntax.root().subtree().filter(|node| node.is_named() && node.parent_is(&["block", "module"]));
    let sharing_a_line = statements.filter(|statement| written_indentation(*statement).is_none());
    let line_breaks: Vec<_> = sharing_a_line
        .map(|statement| (statement.span().start, format!("\n{}", indentation(statement))))
        .collect();
    let mut extra_code = line_breaks.clone();
    let is_header = |statement: &Node| is_no_op(*statement) || statement.kind() == "future_import_statement";
    if let Some(first) = syntax.root().named_children().find(|statement| !is_header(statement)) {
        extra_code.push((first.span().start, format!("{loader}\n")));
    }
    let is_counted = |node: &Node| {
        node.field_name() == "body"
            && node.parent_is(&["for_statement", "function_definition", "while_statement"])
    };
    let mut counts = Vec::new();
    for body in syntax.root().subtree().filter(is_counted) {
        let count = if body.parent_is(&["function_definition"]) { "_falsum_step_" } else { "_falsum_turn_" };
        counts.extend(
            first_statement(body)
                .map(|first| (first.span().start, format!("{count}()\n{}", indentation(first)))),
        );
    }
    let (mut probes, mut sites) = (BTreeMap::new(), BTreeMap::new());
    for (index, mutant) in mutants.iter().enumerate() {
        let Some(first) = body_with_default(&syntax, mutant).and_then(first_statement) else { continue };
        let site = sites.entry(first.span().start).or_insert_with(|| {
            *last_site += 1;
            // The name is never evaluated. The runtime finds the site in it when a test inspects the
            // function's signature.
            let probe = format!("_falsum_[{last_site}] and _falsum_defaults_{last_site}");
            extra_code.push((first.span().start, format!("{probe}\n{}", indentation(first))));
            *last_site
        });
        probes.insert(index, *site);
    }
    let bodies = bodies_in(&Python, &syntax);
    let mut entry_probes = Vec::new();
    let mut entries = add_entry_probes(&bodies, &targets, &mut entry_probes, last_site, |site, start| {
        format!(
            "_falsum_reach_[{site}] = 1\n{}",
            statement_at(&syntax, start).map(indentation).unwrap_or_default()
        )
    });
    for code in [&mut entry_probes, &mut counts] {
        wanted.thin_out(&bodies, &targets, code, &mut entries);
    }
    let extra_code = |switches: &[Option<(Site, u32)>]| {
        let sites =
            mutants.iter().zip(switches).filter_map(|(mutant, on)| Some((mutant.span.start, (*on)?.0)));
        let copies = match wanted {
            Probes::Everywhere => {
                unswitched::copies(&syntax, sites.collect(), [&line_breaks[..], &counts].concat())
            }
            Probes::WithSwitches => Vec::new(),
        };
        [extra_code, entry_probes, copies, counts].concat()
    };
    let switched =
        insert_switches(text, mutants, targets, extra_code, last_site, |site, target, variants| {
            let on = format!("_falsum_[{site}]");
            match &target.kind {
                SwitchKind::Body(indent) => [format!("if {on}: return\n{indent}"), String::new()],
                SwitchKind::Statement(indent) => {
                    let others = join_numbered(&variants, |number, variant| match number {
                        Some(number) => format!("\n{indent}elif {on} == {number}: {variant}"),
                        None => format!("\n{indent}else: {variant}"),
                    });
                    [format!("if not {on}: "), others]
                }
                SwitchKind::Expression => {
                    let others = join_numbered(&variants, |number, variant| match number {
                        Some(number) => format!("({variant}) if {on} == {number} else "),
                        None => format!("({variant})"),
                    });
                    ["((".to_owned(), format!(") if not {on} else {others})")]
                }
            }
        });
    SwitchedFile { probes, entries, ..switched }
}

pub(super) fn first_statement(body: Node<'_>) -> Option<Node<'_>> {
    body.named_children()
        .find(|statement| !(body.parent_is(&["function_definition"]) && is_no_op(*statement)))
}

/// If a mutant changes a literal default value, returns the function's body. The mutant only matters once that runs.
fn body_with_default<'a>(syntax: &'a SyntaxTree, mutant: &Mutant) -> Option<Node<'a>> {
    let is_value = |node: &Node| {
        node.field_name() == "value" && node.parent_is(&["default_parameter", "typed_default_parameter"])
    };
    let value = syntax.covering(mutant.span).ancestors().find(is_value)?;
    let may_have_effect = |value: Node| {
        value.subtree().any(|part| part.is(&["identifier", "binary_operator", "lambda", "subscript"]))
    };
    let function = value.ancestors().nth(3).filter(|node| node.kind() == "function_definition")?;
    function.field("body").filter(|_| !*value.cached(may_have_effect))
}

fn statement_at<'a>(syntax: &'a SyntaxTree, offset: usize) -> Option<Node<'a>> {
    syntax
        .covering((offset..offset + 1).into())
        .ancestors()
        .find(|outer| outer.parent_is(&["block", "module"]))
}

fn target(syntax: &SyntaxTree, mutant: &Mutant) -> Option<Target<SwitchKind>> {
    let node = syntax.covering(mutant.span);
    let statement = statement_at(syntax, mutant.span.start)?;
    let indent = indentation(statement);
    Some(match mutant.operator {
        Operator::FunctionBody if !is_lambda_body(node) => {
            Target { span: mutant.span, kind: SwitchKind::Body(indent) }
        }
        Operator::StatementError
        | Operator::DeleteStatement
        | Operator::LoopControl
        | Operator::ArithmeticAssign
        | Operator::BitwiseAssign
        | Operator::ShiftAssign => Target { span: statement.span(), kind: SwitchKind::Statement(indent) },
        _ => {
            // An f-string may print the text of its parts, and before Python 3.12 it restricts them.
            let string = node.ancestors().filter(|outer| outer.is(&["string", "concatenated_string"])).last();
            Target { span: string.map_or(mutant.span, Node::span), kind: SwitchKind::Expression }
        }
    })
}

fn is_lambda_body(node: Node) -> bool {
    let mut same = node.ancestors().take_while(|outer| outer.span() == node.span());
    same.any(|outer| outer.field_name() == "body" && outer.parent_is(&["lambda"]))
}

/// The indentation of a statement as it is written, or `None` if the statement is not the first on its line.
fn written_indentation(statement: Node<'_>) -> Option<&str> {
    let before = &statement.source()[..statement.span().start];
    let earlier = before.trim_end_matches(|c: char| c != '\n' && c.is_whitespace());
    let is_first = earlier.trim_end_matches('\u{feff}').chars().next_back().is_none_or(|last| last == '\n');
    is_first.then_some(&before[earlier.len()..])
}

/// The indentation that a statement will have once every statement is on a line of its own.
pub(super) fn indentation(statement: Node) -> String {
    let first = statement.parent().and_then(|block| block.named_children().next()).unwrap_or(statement);
    match written_indentation(first) {
        Some(written) => written.to_owned(),
        None => {
            statement.ancestors().nth(2).and_then(written_indentation).unwrap_or_default().to_owned() + " "
        }
    }
}
