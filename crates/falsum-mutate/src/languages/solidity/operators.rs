//! The operators specific to Solidity, and corrections to the shared operators.

use std::collections::HashSet;

use super::TABLES;
use crate::Operator;
use crate::edit::Edit;
use crate::operators::{c_like, opposite, replace_text};
use crate::parser::{callee, function_of, name_of};
use crate::syntax::Node;

const CALLERS: &[[&str; 2]] = &[["msg.sender", "tx.origin"], ["caller()", "origin()"]];
/// A unit is replaced with its partner in the first pair that contains it.
const UNITS: &[[&str; 2]] = &[
    ["wei", "gwei"],
    ["gwei", "ether"],
    ["seconds", "minutes"],
    ["minutes", "hours"],
    ["hours", "days"],
    ["days", "weeks"],
];
const OPCODES: &[[&str; 2]] = &[
    ["add", "sub"],
    ["mul", "div"],
    ["div", "mod"],
    ["div", "sdiv"],
    ["mod", "smod"],
    ["addmod", "mulmod"],
    ["mul", "exp"],
    ["lt", "gt"],
    ["slt", "sgt"],
    ["lt", "eq"],
    ["and", "or"],
    ["or", "xor"],
    ["shl", "shr"],
    ["shr", "sar"],
    ["return", "revert"],
    ["delegatecall", "staticcall"],
];
/// Calls that report failure through their return value.
const FALLIBLE: &[&str] =
    &["approve", "call", "delegatecall", "send", "staticcall", "transfer", "transferFrom"];

pub fn edits(node: Node, edits: &mut Vec<Edit>) {
    if node.field_name() == "value" && node.parent_is(&["return_statement"]) {
        edits.extend(empty_returns(node));
    } else if node.field_name() == "condition" && node.parent_is(&["yul_if"]) {
        edits.extend([
            Edit::new(Operator::ConditionFalse, node, "0"),
            Edit::new(Operator::ConditionTrue, node, "1"),
        ]);
    } else if node.field_name() == "condition" && node.parent_is(&["yul_for"]) {
        edits.push(Edit::new(Operator::LoopFalse, node, "0"));
    }
    if node.is(&["member_expression", "yul_call"]) {
        edits.extend(opposite(node.text(), CALLERS).map(|other| Edit::new(Operator::Caller, node, other)));
    }
    match (node.kind(), node.named_children().next()) {
        ("block", Some(_)) if node.field_name() == "body" => {
            let is_modifier = node.parent().is_some_and(|function| function.text().starts_with("modifier"));
            edits.push(Edit::new(Operator::FunctionBody, node, if is_modifier { "{ _; }" } else { "{ }" }));
        }
        // On a constructor, a capitalised name is a base contract and not a modifier.
        ("modifier_invocation", _) if !name_of(node).starts_with(char::is_uppercase) => {
            edits.push(Edit::new(Operator::DropModifier, node, ""))
        }
        ("expression_statement", Some(expression)) => {
            edits.extend(checked(node).into_iter().flat_map(|condition| checks(node, condition)).flatten());
            edits.extend(unchecked(node, expression));
        }
        ("return_statement", Some(value)) => edits.extend(unchecked(node, value)),
        ("unchecked_statement", Some(block)) => {
            edits.push(Edit::new(Operator::Unchecked, node, block.text()))
        }
        ("update_expression", _) => edits.extend(c_like::swap_increment(node)),
        ("string", _) if node.text().starts_with(['"', '\'', 'u']) => {
            edits.push(replace_text(node, node.text().len() == 2, "", "\""))
        }
        ("amount", _) => edits.extend(node.field("unit").and_then(|unit| {
            Some(Edit::within(Operator::Unit, node, unit.span(), opposite(unit.text(), UNITS)?))
        })),
        ("yul_effect" | "yul_assignment" | "yul_jump", _) => {
            edits.push(Edit::new(Operator::DeleteStatement, node, ""))
        }
        ("yul_call", Some(name)) if ["iszero", "not"].contains(&name.text()) => edits.extend(
            node.named_children().nth(1).map(|operand| Edit::new(Operator::Opcode, node, operand.text())),
        ),
        ("yul_call", Some(name)) => edits.extend(
            opposite(name.text(), OPCODES)
                .map(|other| Edit::within(Operator::Opcode, node, name.span(), other)),
        ),
        _ => {}
    }
}

/// The condition of a `require` or an `assert`.
fn checked(statement: Node<'_>) -> Option<Node<'_>> {
    let call = statement.children().next()?;
    ["require", "assert"].contains(&call.field("function")?.text()).then_some(())?;
    call.field("arguments")?.named_children().next()
}

fn checks(statement: Node, condition: Node) -> [Option<Edit>; 2] {
    let call = || Edit::new(Operator::IgnoreResult, statement, format!("{};", condition.text()));
    [
        Some(Edit::new(Operator::NegateCheck, condition, format!("!({})", condition.text()))),
        is_fallible(condition).then(call),
    ]
}

fn is_fallible(call: Node) -> bool {
    let function = call.field("function").and_then(|function| match function.kind() {
        "options_expression" => function.children().next(),
        _ => Some(function),
    });
    function
        .and_then(|function| function.field("property"))
        .is_some_and(|name| FALLIBLE.contains(&name.text()))
}

/// Whether a condition is a variable that holds the result of a [`FALLIBLE`] call.
fn is_result(condition: Node) -> bool {
    let results = |function: Node| {
        let binding =
            function.subtree().filter(|statement| statement.field("value").is_some_and(is_fallible));
        binding.map(|statement| name_of(statement).to_owned()).collect::<HashSet<_>>()
    };
    function_of(condition).is_some_and(|function| function.cached(results).contains(condition.text()))
}

/// Lets the arithmetic of a statement wrap around, as it did before Solidity 0.8.
fn unchecked(statement: Node, expression: Node) -> Option<Edit> {
    let can_overflow = |part: Node| {
        part.field("operator")
            .is_some_and(|symbol| ["+", "-", "*", "+=", "-=", "*="].contains(&symbol.text()))
    };
    let checks = |file: Node| {
        file.children().any(|item| item.text().starts_with("pragma solidity") && item.text().contains("0.8"))
    };
    let is_checked = || {
        *statement.root().cached(checks)
            && !statement.ancestors().any(|outer| outer.kind() == "unchecked_statement")
    };
    (statement.parent_is(&["block"]) && expression.subtree().any(can_overflow) && is_checked())
        .then(|| Edit::new(Operator::Unchecked, statement, format!("unchecked {{ {} }}", statement.text())))
}

fn empty_returns(value: Node) -> Vec<Edit> {
    let results = function_of(value).and_then(|function| function.field("results"));
    let types: Vec<Node> = results
        .into_iter()
        .flat_map(Node::named_children)
        .filter_map(|result| result.field("type"))
        .collect();
    let values: Vec<Node> = if value.kind() == "tuple_expression" && types.len() > 1 {
        value.named_children().collect()
    } else {
        vec![value]
    };
    let empty = |(value, type_node): (&Node, &Node)| {
        let zero = match type_node.text().trim_end_matches(|c: char| c.is_ascii_digit()) {
            "bool" => "false",
            "address" => "address(0)",
            "address payable" => "payable(0)",
            _ if ["string", "bytes"].contains(&type_node.text()) => "\"\"",
            "int" | "uint" | "bytes" => "0",
            _ => return None,
        };
        Some(Edit::new(Operator::EmptyReturn, *value, zero))
    };
    values.iter().zip(&types).filter(|_| values.len() == types.len()).filter_map(empty).collect()
}

pub fn adjust_edit(node: Node, edit: Edit) -> Option<Edit> {
    let reverts = |statement: Node| statement.kind() == "throw_statement" || callee(statement) == "revert";
    let specific_operator = match edit.operator {
        Operator::StatementError | Operator::DeleteStatement if node.field_name() == "initializer" => {
            return None;
        }
        Operator::DeleteStatement if node.kind().starts_with("yul") => return Some(edit),
        Operator::SwapArguments if ["require", "decode"].contains(&callee(node)) => return None,
        // A literal of this length is an address, with a checksum.
        Operator::Number if node.text().starts_with("0x") && node.text().len() == 42 => return None,
        Operator::DeleteStatement => match checked(node) {
            Some(condition) if is_result(condition) => Some(Operator::IgnoreResult),
            Some(_) => Some(Operator::DropCheck),
            None if reverts(node) => Some(Operator::DropCheck),
            None if node.kind() == "emit_statement" => Some(Operator::DropEmit),
            None => {
                node.children().any(|part| part.kind() == "delete_expression").then_some(Operator::DropDelete)
            }
        },
        _ => None,
    };
    c_like::adjust_edit(&TABLES, &["block"], node, edit)
        .map(|edit| Edit { operator: specific_operator.unwrap_or(edit.operator), ..edit })
}
