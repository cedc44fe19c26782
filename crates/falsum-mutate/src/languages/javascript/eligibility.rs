//! Decides which JavaScript and TypeScript code is never mutated, and which is mutated only on request.

use super::receiver;
use crate::language::Eligibility;
use crate::syntax::Node;

const NOT_CODE: &[&str] = &[
    "ambient_declaration",
    "enum_declaration",
    "export_clause",
    "function_signature",
    "implements_clause",
    "import_alias",
    "import_attribute",
    "import_statement",
    "index_signature",
    "interface_declaration",
    "method_signature",
    "abstract_method_signature",
    "namespace_export",
    "type_alias_declaration",
    "type_annotation",
    "type_arguments",
    "type_parameters",
    "type_predicate_annotation",
    "asserts_annotation",
];
/// Tools analyse or hoist these calls without running them, so their arguments must stay as they are written.
const STATIC_CALLS: &[&str] = &[
    "import",
    "import.meta.glob",
    "import.meta.resolve",
    "jest.mock",
    "jest.unmock",
    "require",
    "require.context",
    "require.resolve",
    "vi.hoisted",
    "vi.mock",
    "vi.unmock",
];
const LOGGERS: &[&str] = &["console", "debug", "log", "logger", "this.log", "this.logger"];
const LEVELS: &[&str] = &["debug", "error", "info", "log", "trace", "verbose", "warn"];

pub fn of(node: Node) -> Eligibility {
    if is_not_code(node) {
        return Eligibility::Never;
    }
    let callee = node.expression().and_then(|call| call.field("function")).map_or("", Node::text);
    let (owner, method) = callee.rsplit_once('.').unwrap_or(("", callee));
    let is_loading = |call: Node| {
        std::iter::successors(Some(call), |link| receiver(*link))
            .any(|link| link.field("function").is_some_and(|callee| callee.text() == "require"))
    };
    if STATIC_CALLS.contains(&callee) || (node.kind() == "member_expression" && is_loading(node)) {
        Eligibility::Never
    } else if callee == "debug" || (LOGGERS.contains(&owner) && LEVELS.contains(&method)) {
        Eligibility::Arid
    } else {
        Eligibility::Ordinary
    }
}

fn is_not_code(node: Node) -> bool {
    let is_name = ["key", "name", "property", "source"].contains(&node.field_name())
        && node.kind() != "computed_property_name";
    let is_type = node.parent_is(&["as_expression", "satisfies_expression"])
        && node.previous_siblings().next().is_some();
    node.is(NOT_CODE)
        || is_name
        || is_type
        || match node.kind() {
            "expression_statement" => is_directive(node) || declares_exports(node),
            // A helper that the TypeScript compiler has added.
            "variable_declarator" => {
                node.field("value").is_some_and(|value| value.text().starts_with("(this && this.__"))
            }
            "string" => node.parent_is(&["jsx_attribute"]),
            "if_statement" => is_in_source_test(node),
            "new_expression" => {
                node.field("arguments").is_some_and(|list| list.text().contains("import.meta.url"))
            }
            "public_field_definition" => node.children().any(|word| word.text() == "declare"),
            _ => false,
        }
}

/// Node finds the exports of compiled CommonJS by reading these statements as text.
fn declares_exports(statement: Node) -> bool {
    let call = statement.children().next().and_then(|call| call.field("function"));
    let (callee, text) = (call.map_or("", Node::text).trim_end_matches(')'), statement.text());
    text.starts_with("Object.defineProperty(exports")
        || ["__export", "__exportStar"].iter().any(|name| callee.ends_with(name))
        || (callee.starts_with("Object.keys(_")
            && statement.parent_is(&["program"])
            && text.contains("exports"))
}

pub fn is_in_source_test(node: Node) -> bool {
    node.kind() == "if_statement"
        && node.field("condition").is_some_and(|test| test.text().contains("import.meta.vitest"))
}

pub fn is_directive(statement: Node) -> bool {
    statement.kind() == "expression_statement"
        && statement.children().next().is_some_and(|only| only.kind() == "string")
}
