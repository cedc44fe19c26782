//! The operators specific to JavaScript and TypeScript, and corrections to the shared operators.

use super::eligibility::is_directive;
use super::{FUNCTIONS, LINKS, TABLES, optional_mark, receiver, starts_statement};
use crate::Operator;
use crate::edit::Edit;
use crate::operators::{FILLER, c_like, is_guard, regex_edits, replace_text, rewrite, swap_method};
use crate::syntax::Node;

const OPPOSITES: &[[&str; 2]] = &[
    ["ceil", "floor"],
    ["every", "some"],
    ["indexOf", "lastIndexOf"],
    ["max", "min"],
    ["padEnd", "padStart"],
    ["pop", "shift"],
    ["startsWith", "endsWith"],
    ["toLocaleLowerCase", "toLocaleUpperCase"],
    ["toLowerCase", "toUpperCase"],
    ["trimEnd", "trimStart"],
    ["trimLeft", "trimRight"],
];
/// Methods that return the same type as their receiver, so that the call can be dropped.
const DROPPABLE: &[&str] = &[
    "charAt",
    "filter",
    "reverse",
    "slice",
    "sort",
    "substr",
    "substring",
    "toReversed",
    "toSorted",
    "trim",
];
const LOOPS: &[&str] = &["do_statement", "for_in_statement", "for_statement", "while_statement"];

pub fn edits(node: Node, edits: &mut Vec<Edit>) {
    let only = node.named_children().next();
    if node.field_name() == "body" && node.parent_is(FUNCTIONS) {
        edits.extend(function_body(node));
    } else if node.field_name() == "right" && node.parent_is(&["for_in_statement"]) {
        edits.push(Edit::new(Operator::LoopFalse, node, "[]"));
    }
    if let Some(mark) = optional_mark(node).filter(|_| node.is(LINKS)) {
        let replacement = if node.kind() == "member_expression" { "." } else { "" };
        edits.push(Edit::within(Operator::OptionalChain, node, mark.span(), replacement));
    }
    match (node.kind(), only) {
        ("return_statement", Some(value)) if !is_whole_body(node) => {
            edits.push(Edit::new(Operator::EmptyReturn, value, "undefined"));
        }
        ("await_expression" | "unary_expression", Some(promise)) if node.text().starts_with("await") => {
            edits.push(Edit::new(Operator::DropAwait, node, promise.text()))
        }
        ("unary_expression", Some(operand)) if node.text().starts_with(['+', '~']) => {
            edits.push(Edit::new(Operator::DropSign, node, operand.text()));
        }
        ("update_expression", _) => edits.extend(c_like::swap_increment(node)),
        ("string" | "template_string", _) if node.field_name() != "arguments" => {
            edits.push(replace_text(node, node.text().len() == 2, "", &node.text()[..1]));
        }
        ("regex", Some(pattern)) => edits.extend(regex_edits(node, pattern.span())),
        ("array", None) => edits.push(Edit::new(Operator::EmptyCollection, node, format!("[\"{FILLER}\"]"))),
        ("array", _) => edits.push(Edit::new(Operator::EmptyCollection, node, "[]")),
        ("object", Some(_)) if !node.parent().is_some_and(is_export) => {
            edits.push(Edit::new(Operator::EmptyCollection, node, "{}"));
        }
        ("binary_expression" | "augmented_assignment_expression", _) => {
            edits.extend(nullish(node).into_iter().flatten())
        }
        ("call_expression", _) => edits.extend(method(node)),
        ("decorator", Some(inner)) if is_guard(inner) => edits.push(Edit::new(Operator::DropGuard, node, "")),
        _ => {}
    }
}

fn function_body(body: Node) -> Option<Edit> {
    if body.kind() != "statement_block" {
        return Some(Edit::new(Operator::FunctionBody, body, "undefined"));
    }
    let has_work = body.named_children().any(|statement| !is_directive(statement));
    (has_work && !body.named_children().any(calls_super))
        .then(|| Edit::new(Operator::FunctionBody, body, "{}"))
}

/// Changes `a ?? b` to `a || b` and to `a && b`, and changes `a || b` to `a ?? b`.
fn nullish(node: Node) -> Option<Vec<Edit>> {
    let symbol = node.field("operator")?;
    if symbol.text().starts_with("||") {
        // Between two conditions, a `??` mutant asks nothing of the tests that the `&&` mutant does not.
        let is_value = node.field("left")?.is(&["identifier", "member_expression", "subscript_expression"]);
        let is_apart =
            !node.parent_is(&["binary_expression"]) && node.field("right")?.kind() != "binary_expression";
        let edit = Edit::within(Operator::Nullish, node, symbol.span(), &symbol.text().replace("||", "??"));
        return (is_apart && node.field("left")?.kind() != "binary_expression")
            .then(|| vec![edit.redundant_if(!is_value)]);
    }
    symbol.text().strip_prefix("??")?;
    let swaps =
        [(Operator::Nullish, "||"), (Operator::Logical, "&&")].into_iter().filter_map(|(operator, other)| {
            if symbol.text() == "??=" {
                return Some(Edit::within(operator, node, symbol.span(), &format!("{other}=")));
            }
            // `??` may not stand beside `||` or `&&` without brackets.
            let text = rewrite(&TABLES, node, symbol, other)?;
            Some(Edit::new(
                operator,
                node,
                if node.parent_is(&["binary_expression"]) { format!("({text})") } else { text },
            ))
        });
    Some(swaps.collect())
}

fn method(call: Node) -> Option<Edit> {
    let callee = call.field("function").filter(|callee| callee.kind() == "member_expression")?;
    let name = callee.field("property")?;
    if DROPPABLE.contains(&name.text()) {
        let value = receiver(callee).filter(|value| value.kind() != "super")?;
        Some(Edit::new(Operator::DropMethod, call, value.text()))
    } else {
        swap_method(call, name, OPPOSITES)
    }
}

pub fn adjust_edit(node: Node, mut edit: Edit) -> Option<Edit> {
    let is_statement = matches!(edit.operator, Operator::StatementError | Operator::DeleteStatement);
    let inner = if is_statement { node.children().next()? } else { node };
    // TypeScript needs `super()` at the top of its constructor, and Node finds exports by reading the text.
    if calls_super(inner)
        || (is_statement
            && (is_export(inner)
                || inner.kind() == "internal_module"
                || node.field_name() == "initializer"
                || node.field_name() == "condition"))
        || node.parent_is(&["decorator"])
        || (node.kind() == "template_string" && node.field_name() == "arguments")
        || (node.kind() == "expression_statement" && !is_statement)
    {
        return None;
    }
    match edit.operator {
        Operator::StatementError
            if node.kind() != "expression_statement" && node.kind() != "return_statement" =>
        {
            return None;
        }
        Operator::DeleteStatement if node.kind() == "return_statement" && is_last_in_function(node) => {
            return None;
        }
        Operator::DeleteStatement if !follows_semicolon(node) => edit.replacement = ";".to_owned(),
        Operator::LoopControl if !can_break_and_continue(node) => return None,
        // A replacement that starts with a digit may not parse, as in `1.toString()`.
        Operator::DropMethod | Operator::DropAwait
            if edit.replacement.starts_with(|c: char| c.is_ascii_digit()) =>
        {
            return None;
        }
        _ => {}
    }
    let changes_start = edit.span == node.span()
        && !is_statement
        && edit.replacement.chars().next() != node.text().chars().next();
    let opens_block =
        ["{", "function", "class", "async function"].iter().any(|start| edit.replacement.starts_with(start));
    let statement = node
        .ancestors()
        .find(|outer| outer.kind() == "expression_statement")
        .filter(|_| starts_statement(node));
    let joins_previous = edit.replacement.starts_with(['(', '[', '`', '+', '-', '/'])
        && statement.is_some_and(|found| !follows_semicolon(found));
    let starts_body = node
        .ancestors()
        .take_while(|outer| outer.span().start == node.span().start)
        .any(|outer| outer.field_name() == "body");
    let is_misread = joins_previous
        || (opens_block && node.kind() != "statement_block" && (statement.is_some() || starts_body));
    (!(changes_start && is_misread)).then_some(edit)
}

fn calls_super(node: Node) -> bool {
    node.expression().and_then(|call| call.field("function")).is_some_and(|callee| callee.kind() == "super")
}

fn is_export(node: Node) -> bool {
    let target = node.field("left").filter(|_| node.kind() == "assignment_expression").map_or("", Node::text);
    target.starts_with("module.exports") || target.starts_with("exports.")
}

fn is_last_in_function(statement: Node) -> bool {
    statement.next_sibling().is_some_and(|next| next.text() == "}")
        && statement.parent().is_some_and(|block| block.parent_is(FUNCTIONS))
}

fn is_whole_body(statement: Node) -> bool {
    is_last_in_function(statement) && !statement.previous_siblings().any(Node::is_named)
}

/// Whether the previous statement has certainly ended, so that it cannot join the code that follows it.
fn follows_semicolon(statement: Node) -> bool {
    let is_closed =
        |before: Node| !before.is_named() || before.field_name() == "value" || before.text().ends_with(';');
    statement.parent_is(&["program", "statement_block", "switch_case", "switch_default"])
        && statement.previous_siblings().next().is_none_or(is_closed)
}

fn can_break_and_continue(jump: Node) -> bool {
    let mut outer = jump.ancestors().take_while(|outer| !outer.is(FUNCTIONS));
    match jump.field("label") {
        Some(label) => outer.any(|outer| {
            outer.field("label").is_some_and(|found| found.text() == label.text())
                && outer.field("body").is_some_and(|body| body.is(LOOPS))
        }),
        None => outer
            .find(|outer| outer.is(LOOPS) || outer.kind() == "switch_statement")
            .is_some_and(|target| target.is(LOOPS)),
    }
}
