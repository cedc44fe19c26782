//! The operators of FunC, Tact and Tolk, and the cases where a shared one does not suit them.

use super::Ton;
use crate::descent::{callee, function_of};
use crate::operators::{Edit, braces, other_text};
use crate::syntax::Node;
use crate::{Language, Operator};

/// Each rounds down, to the nearest, and up.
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
    let is_bracket = |node: Node| node.kind() == "parenthesized_expression" && node.role() == "condition";
    let whole = node.parent().filter(|parent| is_bracket(*parent)).unwrap_or(node);
    if whole.role() == "condition" && !is_bracket(node) {
        let forms: &[(Operator, &str)] = match whole.parent().map_or("", Node::kind) {
            "ifnot_statement" => &[(Operator::IfnotFalse, "false"), (Operator::IfnotTrue, "true")],
            "ternary_expression" if language == Ton::Tact => {
                &[(Operator::TernaryFalse, "false"), (Operator::TernaryTrue, "true")]
            }
            "repeat_statement" => &[(Operator::RepeatZero, "0")],
            "until_statement" => &[(Operator::UntilFalse, "false")],
            _ => &[],
        };
        edits.extend(forms.iter().map(|(operator, text)| Edit::new(*operator, node, *text)));
    } else if node.role() == "value" && node.parent_is(&["return_statement"]) {
        edits.extend(braces::emptied(node, values()));
    }
    match node.kind() {
        "block" if node.role() == "body" => edits.extend(braces::bodies(node, values())),
        "string" if node.text().ends_with('"') => {
            edits.push(other_text(node, node.text() == "\"\"", "", "\""))
        }
        "call_expression" => edits.extend(stored_zero(node)),
        "binary_expression" | "assignment_expression" if language == Ton::FunC => {
            edits.extend(roundings(node).into_iter().flatten())
        }
        _ => {}
    }
}

/// The empty values of what a function returns. Tolk infers a type that is not given.
fn empty_values(language: Ton, function: Node) -> &'static [&'static str] {
    let gives_value = |function: Node| {
        function.subtree().any(|part| part.role() == "value" && part.parent_is(&["return_statement"]))
    };
    match function.field("type").map_or("", Node::text).trim_end_matches(|c: char| c.is_ascii_digit()) {
        "Int" | "int" | "uint" | "coins" => &["0"],
        "Bool" | "bool" => &["false", "true"],
        "()" | "void" => &[""],
        "" if language == Ton::Tact || !*function.once(gives_value) => &[""],
        optional if optional.ends_with('?') => &["null"],
        _ => &[],
    }
}

fn stored_zero(call: Node) -> Option<Edit> {
    let name = callee(call).trim_start_matches(['.', '~']);
    let (_, operator) = STORES.iter().find(|(names, _)| names.contains(&name))?;
    // Where it is no method, the builder comes first.
    let place = usize::from(call.field("function")?.kind() != "member_expression");
    Some(Edit::new(*operator, call.field("arguments")?.named_children().nth(place)?, "0"))
}

fn roundings(node: Node) -> Option<Vec<Edit>> {
    let (sign, assigns) = (node.field("operator")?, node.kind() == "assignment_expression");
    let (signs, operators) =
        ROUNDINGS.iter().find(|(signs, _)| signs.contains(&sign.text().trim_end_matches('=')))?;
    let others = signs.iter().map(|other| format!("{other}{}", if assigns { "=" } else { "" }));
    Some(
        others
            .map(|other| Edit::within(operators[usize::from(assigns)], node, sign.span(), &other))
            .collect(),
    )
}

pub fn refine(language: Ton, node: Node, mut edit: Edit) -> Option<Edit> {
    let is_check = node.kind() == "assert_statement" || CHECKS.contains(&callee(node));
    let declares = || {
        let target = node.children().next().and_then(|assignment| assignment.field("left"));
        target
            .or(node.children().next())
            .is_some_and(|target| target.subtree().any(|part| part.kind() == "local"))
    };
    let is_fixed_text =
        || node.lineage().nth(2).is_some_and(|call| ["ton", "address", "cell"].contains(&callee(call)));
    let own = match edit.operator {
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
    // Only Tolk knows that nothing comes after the error.
    if edit.operator == Operator::StatementError && language != Ton::Tolk && node.field("value").is_some() {
        edit.replacement = format!("{} {}", edit.replacement, node.text());
    }
    // FunC would read `false{` as one name.
    if language == Ton::FunC && node.source()[edit.span.end..].starts_with('{') {
        edit.replacement.push(' ');
    }
    braces::fit(language.tables(), &["block"], node, edit)
        .map(|edit| Edit { operator: own.unwrap_or(edit.operator), ..edit })
}
