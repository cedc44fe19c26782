//! The operators specific to FunC, Tact and Tolk, and corrections to the shared operators.

use super::Ton;
use crate::edit::Edit;
use crate::operators::{c_like, replace_text};
use crate::parser::{callee, function_of};
use crate::syntax::Node;
use crate::{Language, Operator};

/// Each group has the symbols that round down, to the nearest integer, and up.
const ROUNDINGS: [([&str; 3], [Operator; 2]); 2] = [
    (["/", "~/", "^/"], [Operator::Division, Operator::DivisionAssign]),
    (["%", "~%", "^%"], [Operator::Modulo, Operator::ModuloAssign]),
];
const STORES: &[([&str; 2], Operator)] = &[
    (["store_uint", "storeUint"], Operator::StoreUint),
    (["store_int", "storeInt"], Operator::StoreInt),
    (["store_coins", "storeCoins"], Operator::StoreCoins),
];
const CHECKS: &[&str] = &[
    "require",
    "throw_if",
    "throw_unless",
    "throwIf",
    "throwUnless",
    "nativeThrowIf",
    "nativeThrowUnless",
    "requireOwner",
];

pub fn edits(language: Ton, node: Node, edits: &mut Vec<Edit>) {
    let values = || function_of(node).map_or(&[][..], |function| empty_values(language, function));
    let is_bracket =
        |node: Node| node.kind() == "parenthesized_expression" && node.field_name() == "condition";
    let whole = node.parent().filter(|parent| is_bracket(*parent)).unwrap_or(node);
    if whole.field_name() == "condition" && !is_bracket(node) {
        let replacements: &[(Operator, &str)] = match whole.parent().map_or("", Node::kind) {
            "ifnot_statement" => &[(Operator::IfnotFalse, "false"), (Operator::IfnotTrue, "true")],
            "ternary_expression" if language == Ton::Tact => {
                &[(Operator::TernaryFalse, "false"), (Operator::TernaryTrue, "true")]
            }
            "repeat_statement" => &[(Operator::RepeatZero, "0")],
            "until_statement" => &[(Operator::UntilFalse, "false")],
            _ => &[],
        };
        edits.extend(replacements.iter().map(|(operator, text)| Edit::new(*operator, node, *text)));
    } else if node.field_name() == "value" && node.parent_is(&["return_statement"]) {
        edits.extend(c_like::empty_return(node, values()));
    }
    match node.kind() {
        "block" if node.field_name() == "body" => edits.extend(c_like::replace_body(node, values())),
        "string" if node.text().ends_with('"') => {
            edits.push(replace_text(node, node.text() == "\"\"", "", "\""))
        }
        "call_expression" => edits.extend(stored_zero(node)),
        "binary_expression" | "assignment_expression" if language == Ton::FunC => {
            edits.extend(roundings(node).into_iter().flatten())
        }
        _ => {}
    }
}

/// The empty values of a function's return type. Tolk infers that type if it is left out.
fn empty_values(language: Ton, function: Node) -> &'static [&'static str] {
    let gives_value = |function: Node| {
        function.subtree().any(|part| part.field_name() == "value" && part.parent_is(&["return_statement"]))
    };
    match function.field("type").map_or("", Node::text).trim_end_matches(|c: char| c.is_ascii_digit()) {
        "Int" | "int" | "uint" | "coins" => &["0"],
        "Bool" | "bool" => &["false", "true"],
        "()" | "void" => &[""],
        "" if language == Ton::Tact || !*function.cached(gives_value) => &[""],
        optional if optional.ends_with('?') => &["null"],
        _ => &[],
    }
}

fn stored_zero(call: Node) -> Option<Edit> {
    let name = callee(call).trim_start_matches(['.', '~']);
    let (_, operator) = STORES.iter().find(|(names, _)| names.contains(&name))?;
    // When it is called as a function and not as a method, the first argument is the builder.
    let index = usize::from(call.field("function")?.kind() != "member_expression");
    Some(Edit::new(*operator, call.field("arguments")?.named_children().nth(index)?, "0"))
}

fn roundings(node: Node) -> Option<Vec<Edit>> {
    let (symbol, assigns) = (node.field("operator")?, node.kind() == "assignment_expression");
    let (symbols, operators) =
        ROUNDINGS.iter().find(|(symbols, _)| symbols.contains(&symbol.text().trim_end_matches('=')))?;
    let others = symbols.iter().map(|other| format!("{other}{}", if assigns { "=" } else { "" }));
    Some(
        others
            .map(|other| Edit::within(operators[usize::from(assigns)], node, symbol.span(), &other))
            .collect(),
    )
}

pub fn adjust_edit(language: Ton, node: Node, mut edit: Edit) -> Option<Edit> {
    let is_check = node.kind() == "assert_statement" || CHECKS.contains(&callee(node));
    let declares = || {
        let target = node.children().next().and_then(|assignment| assignment.field("left"));
        target
            .or(node.children().next())
            .is_some_and(|target| target.subtree().any(|part| part.kind() == "local"))
    };
    let is_fixed_text =
        || node.ancestors().nth(2).is_some_and(|call| ["ton", "address", "cell"].contains(&callee(call)));
    let specific_operator = match edit.operator {
        Operator::StatementError | Operator::DeleteStatement
            if declares() || node.parent_is(&["match_arm"]) =>
        {
            return None;
        }
        Operator::SwapArguments if callee(node) == "require" => return None,
        Operator::Text if is_fixed_text() => return None,
        Operator::DeleteStatement if is_check => Some(Operator::DropCheck),
        _ => None,
    };
    // Only Tolk knows that the error never returns. The other compilers still need the `return` after it.
    if edit.operator == Operator::StatementError && language != Ton::Tolk && node.field("value").is_some() {
        edit.replacement = format!("{} {}", edit.replacement, node.text());
    }
    // FunC would read `false{` as one name.
    if language == Ton::FunC && node.source()[edit.span.end..].starts_with('{') {
        edit.replacement.push(' ');
    }
    c_like::adjust_edit(language.tables(), &["block"], node, edit)
        .map(|edit| Edit { operator: specific_operator.unwrap_or(edit.operator), ..edit })
}
