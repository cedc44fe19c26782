//! The operators specific to Go, and corrections to the shared operators where Go would not accept their edits.

use super::TABLES;
use crate::edit::Edit;
use crate::limits::max_parts;
use crate::operators::{c_like, force_condition, regex_edits, replace_text, swap_method, with_comma};
use crate::syntax::Node;
use crate::{Operator, Span};

const FUNCTIONS: &[&str] = &["function_declaration", "method_declaration", "func_literal"];
const OPPOSITES: &[[&str; 2]] = &[
    ["After", "Before"],
    ["Ceil", "Floor"],
    ["HasPrefix", "HasSuffix"],
    ["Index", "LastIndex"],
    ["Max", "Min"],
    ["max", "min"],
    ["ToLower", "ToUpper"],
    ["TrimLeft", "TrimRight"],
    ["TrimPrefix", "TrimSuffix"],
];
const NUMBERS: &[&str] = &["byte", "rune", "int", "uint", "uintptr", "float", "complex"];

pub fn edits(node: Node, edits: &mut Vec<Edit>) {
    let only = node.named_children().next();
    let switch =
        node.ancestors().nth(3).filter(|_| node.parent().is_some_and(|list| list.field_name() == "value"));
    if switch.is_some_and(|switch| {
        switch.kind() == "expression_switch_statement" && switch.field("value").is_none()
    }) {
        edits.extend(force_condition(&TABLES, node));
    } else if node.parent_is(&["for_statement"]) && !node.is(&["block", "for_clause", "range_clause"]) {
        edits.push(Edit::new(Operator::LoopFalse, node, "false"));
    }
    match (node.kind(), only) {
        ("block", Some(_)) if node.parent_is(FUNCTIONS) => edits.extend(function_body(node)),
        ("return_statement", Some(values)) => edits.extend(empty_returns(values).into_iter().flatten()),
        ("defer_statement", Some(call)) => edits.push(Edit::new(Operator::DropDefer, node, call.text())),
        ("for_statement", Some(clause))
            if clause.kind() == "range_clause" && node.parent_is(&["statement_list"]) =>
        {
            // The body stays, so that the names in it are still used.
            edits.push(Edit::new(Operator::LoopFalse, node, format!("if false {{ {} }}", node.text())));
        }
        ("inc_statement" | "dec_statement", _) => edits.extend(c_like::swap_increment(node)),
        ("interpreted_string_literal" | "raw_string_literal", _) => text(node, edits),
        ("call_expression", Some(callee)) => {
            edits.extend(swap_method(node, callee.field("field").unwrap_or(callee), OPPOSITES))
        }
        ("composite_literal", Some(type_node)) => composite(node, type_node, edits),
        _ => {}
    }
}

/// The zero value of each result.
fn zero_results(function: Node) -> Vec<String> {
    let Some(result) = function.field("result") else { return Vec::new() };
    if result.kind() != "parameter_list" {
        return vec![zero(result)];
    }
    let each = result.named_children().flat_map(|declaration| {
        let count = declaration.children().filter(|part| part.field_name() == "name").count().max(1);
        declaration.field("type").into_iter().flat_map(move |type_node| vec![zero(type_node); count])
    });
    each.collect()
}

fn zero(type_node: Node) -> String {
    match type_node.text() {
        "bool" => "false",
        "string" => "\"\"",
        "any" | "error" => "nil",
        name if NUMBERS.contains(&name.trim_end_matches(|c: char| c.is_ascii_digit())) => "0",
        _ if type_node.is(&[
            "pointer_type",
            "slice_type",
            "map_type",
            "channel_type",
            "function_type",
            "interface_type",
        ]) =>
        {
            "nil"
        }
        name => return format!("*new({name})"),
    }
    .to_owned()
}

fn function_body(body: Node) -> Vec<Edit> {
    let bodies = match &body.parent().map(zero_results).unwrap_or_default()[..] {
        [] => vec!["{}".to_owned()],
        [only] if only == "false" => vec!["{ return false }".to_owned(), "{ return true }".to_owned()],
        values => vec![format!("{{ return {} }}", values.join(", "))],
    };
    bodies.into_iter().map(|text| Edit::new(Operator::FunctionBody, body, text)).collect()
}

fn empty_returns(values: Node) -> Option<Vec<Edit>> {
    let function = values.ancestors().find(|outer| outer.is(FUNCTIONS))?;
    let (zeros, statement) = (zero_results(function), values.parent()?);
    let is_whole_body = zeros.len() == 1
        && statement.previous_siblings().next().is_none()
        && statement.ancestors().nth(3) == Some(function);
    let pairs = values.named_children().zip(&zeros).filter(|(value, _)| !value.text().ends_with("{}"));
    let edits = pairs.map(|(value, zero)| Edit::new(Operator::EmptyReturn, value, zero));
    (!is_whole_body && values.named_children().count() == zeros.len()).then(|| edits.collect())
}

fn text(literal: Node, edits: &mut Vec<Edit>) {
    let costs_build = literal.ancestors().any(|outer| outer.kind() == "const_declaration");
    edits.push(replace_text(literal, literal.text().len() == 2, "", "\"").redundant_if(costs_build));
    let callee = literal.ancestors().nth(2).and_then(|call| call.field("function")).map_or("", Node::text);
    if literal.kind() == "raw_string_literal" && callee.starts_with("regexp.") && callee.contains("Compile") {
        edits.extend(regex_edits(literal, Span::from(literal.span().start + 1..literal.span().end - 1)));
    }
}

fn composite(literal: Node, type_node: Node, edits: &mut Vec<Edit>) {
    let Some(body) = literal.field("body").filter(|body| body.named_children().next().is_some()) else {
        return;
    };
    if type_node.is(&["slice_type", "map_type"]) {
        edits.push(Edit::within(Operator::EmptyCollection, literal, body.span(), "{}"));
    } else if !type_node.is(&["array_type", "implicit_length_array_type"]) {
        let fields = body.named_children().filter(|element| element.kind() == "keyed_element");
        let fields = fields.take(max_parts(literal.span()));
        edits.extend(fields.map(|field| Edit::within(Operator::StructField, literal, with_comma(field), "")));
    }
}

pub fn adjust_edit(node: Node, edit: Edit) -> Option<Edit> {
    let is_last_return = || {
        node.kind() == "return_statement" && node.ancestors().nth(3).is_some_and(|outer| outer.is(FUNCTIONS))
    };
    let is_joined_text = || {
        let assigned = node.field("right").filter(|values| values.kind() == "expression_list");
        assigned.unwrap_or(node).children().any(|operand| operand.kind().ends_with("string_literal"))
    };
    let is_dropped = match edit.operator {
        Operator::StatementError | Operator::DeleteStatement if !node.parent_is(&["statement_list"]) => true,
        Operator::StatementError => node.is(&TABLES.break_continue),
        Operator::DeleteStatement => is_last_return() || node.text().starts_with("_ ="),
        Operator::Arithmetic | Operator::ArithmeticAssign => is_joined_text(),
        _ => false,
    };
    (!is_dropped).then_some(edit)
}
