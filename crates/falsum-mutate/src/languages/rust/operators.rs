//! The operators specific to Rust, and corrections to the shared operators where Rust would not accept their edits.

use super::{attributes, callee, enclosing_function, is_const_function, is_macro, return_values};
use crate::Operator;
use crate::edit::Edit;
use crate::limits::max_parts;
use crate::operators::{FILLER, swap_method};
use crate::syntax::Node;

const OPPOSITES: &[[&str; 2]] = &[
    ["all", "any"],
    ["first", "last"],
    ["is_err", "is_ok"],
    ["is_none", "is_some"],
    ["max", "min"],
    ["starts_with", "ends_with"],
    ["trim_start", "trim_end"],
];

pub fn edits(node: Node, edits: &mut Vec<Edit>) {
    match node.kind() {
        "block" if node.parent_is(&["function_item"]) => function_body(node, edits),
        "return_expression" => edits.extend(empty_return(node)),
        "range_expression" => edits.extend(range_bound(node)),
        "try_expression" => edits.push(Edit::new(
            Operator::UnwrapError,
            node,
            format!("{}.unwrap()", &node.text()[..node.text().len() - 1]),
        )),
        "string_literal" | "raw_string_literal" | "char_literal" => edits.extend(text(node)),
        "call_expression" => {
            let name = node.field("function").and_then(|callee| callee.field("field"));
            edits.extend(name.and_then(|name| swap_method(node, name, OPPOSITES)));
        }
        "match_block" => match_arms(node, edits),
        "field_initializer_list" => struct_fields(node, edits),
        _ => {}
    }
    if node.field_name() == "condition"
        && node.parent_is(&["match_pattern"])
        && !node.is(&["let_condition", "let_chain"])
    {
        edits.extend(["false", "true"].map(|forced| Edit::new(Operator::MatchGuard, node, forced)));
    }
}

fn values_to_return(function: Node) -> Vec<String> {
    let mut values = function.field("return_type").map_or_else(|| vec!["()".to_owned()], return_values::of);
    values.retain(|value| !is_const_function(function) || return_values::is_constant(value));
    // A `default` that calls `Default::default` recurses for ever, which says nothing about the tests.
    if function.field("name").is_some_and(|name| name.text() == "default") {
        values.retain(|value| value != return_values::DEFAULT);
    }
    values
}

fn function_body(body: Node, edits: &mut Vec<Edit>) {
    let Some(function) = body.parent().filter(|_| body.named_children().next().is_some()) else { return };
    for value in values_to_return(function) {
        let replacement = if value == "()" { "{}".to_owned() } else { format!("{{ {value} }}") };
        edits.push(Edit::new(Operator::FunctionBody, body, replacement));
    }
}

fn empty_return(node: Node) -> Option<Edit> {
    let returned = node.named_children().next()?;
    let owner =
        node.ancestors().find(|outer| outer.is(&["function_item", "closure_expression", "async_block"]))?;
    let value = values_to_return(enclosing_function(node).filter(|function| *function == owner)?)
        .into_iter()
        .next()?;
    let is_guess =
        value.contains(return_values::DEFAULT) || value == return_values::EMPTY_ITERATOR || value == "()";
    (!is_guess).then(|| Edit::new(Operator::EmptyReturn, returned, value))
}

fn range_bound(range: Node) -> Option<Edit> {
    let dots = range.children().find(|part| !part.is_named()).filter(|dots| dots.next_sibling().is_some())?;
    let other = if dots.text() == ".." { "..=" } else { ".." };
    Some(Edit::within(Operator::RangeBound, range, dots.span(), other))
}

fn text(literal: Node) -> Option<Edit> {
    let call = call_around(literal);
    let replacement = match (literal.kind(), literal.text()) {
        ("char_literal", old) => format!(
            "{}'{}'",
            if old.starts_with('b') { "b" } else { "" },
            if old.ends_with("'\\0'") { "x" } else { "\\0" }
        ),
        // The length of a byte string is part of its type.
        (_, old) if old.starts_with(['b', 'c']) || literal.parent_is(&["extern_modifier"]) => {
            return None;
        }
        (_, "\"\"") => format!("{FILLER:?}"),
        _ => "\"\"".to_owned(),
    };
    let is_message = call.and_then(callee).is_some_and(|name| name.starts_with("expect"));
    let costs_build = literal.ancestors().any(|outer| outer.is(&["const_item", "static_item"]));
    Some(Edit::new(Operator::Text, literal, replacement).redundant_if(is_message || costs_build))
}

fn call_around(argument: Node<'_>) -> Option<Node<'_>> {
    argument.ancestors().nth(2).filter(|_| argument.parent_is(&["arguments"]))
}

/// An arm can only be deleted if a wildcard arm takes its values.
fn match_arms(arms: Node, edits: &mut Vec<Edit>) {
    let pattern = |arm: &Node<'_>| arm.field("pattern").map_or("", Node::text).to_owned();
    if arms.named_children().any(|arm| pattern(&arm) == "_") {
        let unguarded =
            |arm: &Node| arm.field("pattern").is_some_and(|pattern| pattern.field("condition").is_none());
        let specific = arms.named_children().take_while(|arm| pattern(arm) != "_").filter(unguarded);
        let code = specific.filter(|arm| !attributes::on(*arm).into_iter().any(attributes::marks_test));
        edits.extend(code.map(|arm| Edit::new(Operator::MatchArm, arm, "")));
    }
}

/// A field can only be deleted if `..base` fills it.
fn struct_fields(list: Node, edits: &mut Vec<Edit>) {
    if list.children().any(|part| part.kind() == "base_field_initializer") {
        let fields =
            list.children().filter(|part| part.is(&["field_initializer", "shorthand_field_initializer"]));
        for field in fields.take(max_parts(list.span())) {
            let mut edit = Edit::new(Operator::StructField, field, "");
            edit.span.end = field.next_sibling().map_or(edit.span.end, |comma| comma.span().end);
            edits.push(edit);
        }
    }
}

pub fn adjust_edit(node: Node, mut edit: Edit) -> Option<Edit> {
    match edit.operator {
        Operator::StatementError | Operator::DeleteStatement if gives_value(node) => return None,
        // With nothing in its place, the statement's attributes would pass to the next one.
        Operator::DeleteStatement if !attributes::on(node).is_empty() => edit.replacement = "{}".to_owned(),
        Operator::SwapArguments if is_macro(node) || !has_alike_arguments(node, &edit) => return None,
        // A format string must stay a literal.
        _ if node.kind().ends_with("string_literal") && call_around(node).is_some_and(is_macro) => {
            return None;
        }
        Operator::LoopControl if node.named_children().any(|part| part.kind() != "label") => return None,
        Operator::Number => return Some(edit.redundant_if(is_in_constant_table(node))),
        Operator::Logical if node.parent_is(&["let_chain"]) => {
            edit.replacement = format!("({})", edit.replacement)
        }
        Operator::Comparison | Operator::Shift => bracket_cast(node, &mut edit),
        _ => {}
    }
    Some(edit)
}

/// Whether a statement is its block's value. The grammar calls a final `if` or `match` a statement even then.
fn gives_value(statement: Node) -> bool {
    let is_last = statement.next_sibling().is_none_or(|next| next.text() == "}");
    let has_no_value = statement.children().next().is_some_and(|inner| {
        let mut branches =
            std::iter::successors(Some(inner), |branch| branch.field("alternative")?.named_children().next());
        inner.is(&["for_expression", "while_expression"])
            || branches.all(|branch| branch.kind() == "if_expression")
    });
    is_last && !statement.text().ends_with(';') && !has_no_value
}

/// Returns false for swaps that clearly cannot compile, such as a closure with a number.
fn has_alike_arguments(call: Node, edit: &Edit) -> bool {
    let same = call.text().bytes().zip(edit.replacement.bytes()).take_while(|(old, new)| old == new).count();
    let mut arguments = call.field("arguments").into_iter().flat_map(Node::named_children);
    let first = arguments.find(|argument| argument.span().end >= call.span().start + same);
    let (Some(first), Some(second)) = (first, arguments.next()) else { return false };
    let is_literal_or_reference =
        |node: Node| node.kind().ends_with("_literal") || node.kind() == "reference_expression";
    let is_unswappable = |node: Node| node.is(&["closure_expression", "attribute_item", "async_block"]);
    !(is_unswappable(first)
        || is_unswappable(second)
        || (is_literal_or_reference(first)
            && is_literal_or_reference(second)
            && first.kind() != second.kind()))
}

/// A constant array may have thousands of numbers, and each of their mutants needs a separate build.
fn is_in_constant_table(number: Node) -> bool {
    let mut outer = number.ancestors().skip_while(|outer| outer.kind() != "array_expression");
    outer.any(|outer| outer.is(&["const_item", "static_item"]))
}

/// In `a as usize < b`, the compiler reads `<` as the start of type arguments.
fn bracket_cast(node: Node, edit: &mut Edit) {
    let Some(left) = node.field("left") else { return };
    let mut rightmost = std::iter::successors(Some(left), |operand| operand.field("right"));
    if rightmost.any(|operand| operand.kind() == "type_cast_expression")
        && let Some(rest) = edit.replacement.strip_prefix(left.text())
        && rest.trim_start().starts_with('<')
    {
        edit.replacement = format!("({}){rest}", left.text());
    }
}
