//! Rust: its tables, how items and tests are named, and helpers that its submodules share.

mod attributes;
mod bindings;
mod eligibility;
mod macros;
mod modules;
mod operators;
mod return_values;
pub mod switch;
mod type_rules;

pub use modules::{ModuleFile, module_files};

use crate::edit::Edit;
use crate::language::{Eligibility, Grammar, Language};
use crate::syntax::{Node, SyntaxTree};
use crate::tables::{Quirks, Tables};
use crate::types::TypeRules;

pub struct Rust;

const TABLES: Tables = Tables {
    binary: &["binary_expression"],
    compound_assignment: "compound_assignment_expr",
    precedence: &[
        &["||"],
        &["&&"],
        &["==", "!=", "<", "<=", ">", ">="],
        &["|"],
        &["^"],
        &["&"],
        &["<<", ">>"],
        &["+", "-"],
        &["*", "/", "%"],
    ],
    unmixable_operators: &[],
    and_or: ["&&", "||"],
    equality: ["==", "!="],
    unary: &["unary_expression"],
    not: "!",
    boolean: &["boolean_literal"],
    false_true: ["false", "true"],
    number: &["integer_literal"],
    text: &["string_literal", "raw_string_literal"],
    branch: &["if_expression"],
    conditional_loop: &["while_expression"],
    unforceable_conditions: &["let_condition", "let_chain"],
    call: &["call_expression"],
    unswappable_arguments: &[],
    break_continue: ["break_expression", "continue_expression"],
    statement: &["expression_statement"],
    error_statement: "panic!(\"mutant\");",
    separator: "::",
    runs_top_level: false,
    is_typed: true,
    quirks: Quirks {
        attributes: &["attribute_item"],
        skipped_by_suppressions: &["attribute_item", "inner_attribute_item"],
        member_lists: &["declaration_list"],
        tuples: &["tuple_expression", "tuple_pattern", "tuple_struct_pattern", "tuple_type"],
        ..Quirks::NONE
    },
};

impl Language for Rust {
    fn name(&self) -> &'static str {
        "rust"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["rs"]
    }

    fn grammar(&self) -> Grammar {
        tree_sitter_rust::LANGUAGE.into()
    }

    fn tables(&self) -> &'static Tables {
        &TABLES
    }

    fn parse<'a>(&self, text: &'a str) -> SyntaxTree<'a> {
        macros::parse_with_arguments(&self.grammar(), text)
    }

    fn type_rules(&self) -> &'static dyn TypeRules {
        &Rust
    }

    fn eligibility(&self, node: Node) -> Eligibility {
        eligibility::of(node)
    }

    fn item(&self, node: Node) -> Option<(String, bool)> {
        let name = |field| node.field(field).map(type_name);
        match node.kind() {
            "function_item" | "const_item" | "static_item" => Some((name("name")?.to_owned(), true)),
            "mod_item" | "trait_item" => Some((name("name")?.to_owned(), false)),
            "impl_item" => Some(match name("trait") {
                Some(implemented) => (format!("<{} as {implemented}>", name("type")?), false),
                None => (name("type")?.to_owned(), false),
            }),
            _ => None,
        }
    }

    fn first_statement<'a>(&self, body: Node<'a>) -> Option<Node<'a>> {
        // These have an effect outside the function that contains them.
        let leaks = |node: Node| node.is(&["impl_item", "macro_definition", "inner_attribute_item"]);
        body.named_children()
            .next()
            .filter(|_| body.parent_is(&["function_item"]) && !body.subtree().any(leaks))
    }

    fn test_title(&self, node: Node) -> Option<String> {
        let name = node.field("name").filter(|_| node.kind() == "function_item")?;
        let makes_test = |attribute: Node| {
            attributes::marks_test(attribute) && !["cfg", "fixture"].contains(&attributes::name(attribute))
        };
        attributes::on(node).into_iter().any(makes_test).then(|| name.text().to_owned())
    }

    fn holds_tests(&self, node: Node) -> bool {
        attributes::on(node).into_iter().any(attributes::marks_test)
    }

    fn add_edits(&self, node: Node, edits: &mut Vec<Edit>) {
        operators::edits(node, edits);
    }

    fn adjust_edit(&self, node: Node, edit: Edit) -> Option<Edit> {
        operators::adjust_edit(node, edit)
    }
}

/// A type's last name, without its path and arguments.
fn type_name(mut node: Node<'_>) -> &str {
    while let Some(inner) = match node.kind() {
        "generic_type" | "generic_type_with_turbofish" | "reference_type" => node.field("type"),
        "scoped_type_identifier" | "scoped_identifier" => node.field("name"),
        _ => None,
    } {
        node = inner;
    }
    node.text().lines().next().unwrap_or_default()
}

/// The name of the function, method or macro that a node calls.
fn callee(node: Node<'_>) -> Option<&str> {
    let mut callee = node.field("function").or_else(|| node.field("macro"))?;
    while let Some(inner) = match callee.kind() {
        "generic_function" => callee.field("function"),
        "field_expression" => callee.field("field"),
        "scoped_identifier" => callee.field("name"),
        _ => None,
    } {
        callee = inner;
    }
    Some(callee.text())
}

/// Whether a node invokes a macro. A macro whose arguments were parsed is a call whose name ends in `!`.
fn is_macro(node: Node) -> bool {
    node.kind() == "macro_invocation" || callee(node).is_some_and(|name| name.ends_with('!'))
}

fn enclosing_function(node: Node<'_>) -> Option<Node<'_>> {
    node.ancestors().find(|outer| outer.kind() == "function_item")
}

fn is_const_function(node: Node) -> bool {
    const_keyword(node).is_some()
}

fn const_keyword(function: Node<'_>) -> Option<Node<'_>> {
    let modifiers = function.children().find(|child| child.kind() == "function_modifiers")?;
    modifiers.children().find(|word| word.text() == "const")
}
