//! Where the switches go in Python, and how they are spelled. A statement's switch needs lines of its own.

use std::collections::BTreeMap;

use super::{Python, is_inert};
use crate::outline::bodies_in;
use crate::syntax::{Node, Syntax};
use crate::weave::{Host, numbered, watch_entries, weave};
use crate::{Language, Mutant, Operator, Site, Woven};

/// Each with the indentation of its block.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Shape {
    /// The statements of a function, after its docstring.
    Body(String),
    Statement(String),
    Expression,
}

/// Switches a file's mutants. `loader` is a statement that makes three built-in names: `_falsum_`, which gives the
/// mutant that is on at a site, `_falsum_step_`, which counts a step, and `_falsum_reach_`, a byte for each site.
pub fn switch(text: &str, mutants: &[&Mutant], loader: &str, last_site: &mut Site) -> Woven {
    let syntax = Python.parse(text);
    let hosts: Vec<_> = mutants.iter().map(|mutant| host(&syntax, mutant)).collect();
    let statements =
        syntax.root().subtree().filter(|node| node.is_named() && node.parent_is(&["block", "module"]));
    let crowded = statements.filter(|statement| own_indentation(*statement).is_none());
    let mut extras: Vec<_> =
        crowded.map(|statement| (statement.span().start, format!("\n{}", indentation(statement)))).collect();
    let is_header = |statement: &Node| is_inert(*statement) || statement.kind() == "future_import_statement";
    if let Some(first) = syntax.root().named_children().find(|statement| !is_header(statement)) {
        extras.push((first.span().start, format!("{loader}\n")));
    }
    let is_counted = |node: &Node| {
        node.role() == "body" && node.parent_is(&["for_statement", "function_definition", "while_statement"])
    };
    let firsts = syntax.root().subtree().filter(is_counted).filter_map(first_statement);
    extras
        .extend(firsts.map(|first| (first.span().start, format!("_falsum_step_()\n{}", indentation(first)))));
    let (mut probes, mut sites) = (BTreeMap::new(), BTreeMap::new());
    for (index, mutant) in mutants.iter().enumerate() {
        let Some(first) = body_with_default(&syntax, mutant).and_then(first_statement) else { continue };
        let site = sites.entry(first.span().start).or_insert_with(|| {
            *last_site += 1;
            // The name is never looked up. It tells the site to the runtime when a signature is read.
            let probe = format!("_falsum_[{last_site}] and _falsum_defaults_{last_site}");
            extras.push((first.span().start, format!("{probe}\n{}", indentation(first))));
            *last_site
        });
        probes.insert(index, *site);
    }
    let entries =
        watch_entries(&bodies_in(&Python, &syntax), &hosts, &mut extras, last_site, |site, start| {
            format!(
                "_falsum_reach_[{site}] = 1\n{}",
                statement_at(&syntax, start).map(indentation).unwrap_or_default()
            )
        });
    let woven = weave(text, mutants, hosts, extras, last_site, |site, host, forms| {
        let on = format!("_falsum_[{site}]");
        match &host.shape {
            Shape::Body(indent) => [format!("if {on}: return\n{indent}"), String::new()],
            Shape::Statement(indent) => {
                let others = numbered(&forms, |number, form| match number {
                    Some(number) => format!("\n{indent}elif {on} == {number}: {form}"),
                    None => format!("\n{indent}else: {form}"),
                });
                [format!("if not {on}: "), others]
            }
            Shape::Expression => {
                let others = numbered(&forms, |number, form| match number {
                    Some(number) => format!("({form}) if {on} == {number} else "),
                    None => format!("({form})"),
                });
                ["((".to_owned(), format!(") if not {on} else {others})")]
            }
        }
    });
    Woven { probes, entries, ..woven }
}

fn first_statement(body: Node<'_>) -> Option<Node<'_>> {
    body.named_children()
        .find(|statement| !(body.parent_is(&["function_definition"]) && is_inert(*statement)))
}

/// The body of the function whose default a mutant changes, if that is a literal and so does nothing by itself.
fn body_with_default<'a>(syntax: &'a Syntax, mutant: &Mutant) -> Option<Node<'a>> {
    let is_value = |node: &Node| {
        node.role() == "value" && node.parent_is(&["default_parameter", "typed_default_parameter"])
    };
    let value = syntax.covering(mutant.span).lineage().find(is_value)?;
    let acts = |value: Node| {
        value.subtree().any(|part| part.is(&["identifier", "binary_operator", "lambda", "subscript"]))
    };
    let function = value.lineage().nth(3).filter(|node| node.kind() == "function_definition")?;
    function.field("body").filter(|_| !*value.once(acts))
}

fn statement_at<'a>(syntax: &'a Syntax, offset: usize) -> Option<Node<'a>> {
    syntax.covering((offset..offset + 1).into()).lineage().find(|outer| outer.parent_is(&["block", "module"]))
}

fn host(syntax: &Syntax, mutant: &Mutant) -> Option<Host<Shape>> {
    let node = syntax.covering(mutant.span);
    let statement = statement_at(syntax, mutant.span.start)?;
    let indent = indentation(statement);
    Some(match mutant.operator {
        Operator::FunctionBody if !is_lambda_body(node) => {
            Host { span: mutant.span, shape: Shape::Body(indent) }
        }
        Operator::StatementError
        | Operator::DeleteStatement
        | Operator::LoopControl
        | Operator::ArithmeticAssign
        | Operator::BitwiseAssign
        | Operator::ShiftAssign => Host { span: statement.span(), shape: Shape::Statement(indent) },
        _ => {
            // An f-string may print the text of its parts, and before Python 3.12 it restricts them.
            let string = node.lineage().filter(|outer| outer.is(&["string", "concatenated_string"])).last();
            Host { span: string.map_or(mutant.span, Node::span), shape: Shape::Expression }
        }
    })
}

fn is_lambda_body(node: Node) -> bool {
    let mut same = node.lineage().take_while(|outer| outer.span() == node.span());
    same.any(|outer| outer.role() == "body" && outer.parent_is(&["lambda"]))
}

/// What stands before a statement, if it is the first on its line.
fn own_indentation(statement: Node<'_>) -> Option<&str> {
    let before = &statement.source()[..statement.span().start];
    let earlier = before.trim_end_matches(|c: char| c != '\n' && c.is_whitespace());
    let is_first = earlier.trim_end_matches('\u{feff}').chars().next_back().is_none_or(|last| last == '\n');
    is_first.then_some(&before[earlier.len()..])
}

/// The indentation of a statement once each has a line to itself.
fn indentation(statement: Node) -> String {
    let first = statement.parent().and_then(|block| block.named_children().next()).unwrap_or(statement);
    match own_indentation(first) {
        Some(own) => own.to_owned(),
        None => statement.lineage().nth(2).and_then(own_indentation).unwrap_or_default().to_owned() + " ",
    }
}
