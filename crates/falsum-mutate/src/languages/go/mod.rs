//! Go: its tables, which code is mutated, and how items and tests are named.

mod operators;
mod switch;
mod type_rules;

pub use switch::{SwitchKind, switch};

use crate::edit::Edit;
use crate::language::{Eligibility, Grammar, Language};
use crate::syntax::Node;
use crate::tables::{Quirks, Tables};
use crate::types::TypeRules;

pub struct Go;

const TABLES: Tables = Tables {
    binary: &["binary_expression"],
    compound_assignment: "assignment_statement",
    precedence: &[
        &["||"],
        &["&&"],
        &["==", "!=", "<", "<=", ">", ">="],
        &["+", "-", "|", "^"],
        &["*", "/", "%", "<<", ">>", "&", "&^"],
    ],
    unmixable_operators: &[],
    and_or: ["&&", "||"],
    equality: ["==", "!="],
    unary: &["unary_expression"],
    not: "!",
    boolean: &["false", "true"],
    false_true: ["false", "true"],
    number: &["int_literal", "float_literal"],
    text: &["interpreted_string_literal", "raw_string_literal"],
    branch: &["if_statement"],
    conditional_loop: &["for_clause"],
    unforceable_conditions: &[],
    call: &["call_expression"],
    unswappable_arguments: &["func_literal", "variadic_argument", "slice_type", "map_type", "channel_type"],
    break_continue: ["break_statement", "continue_statement"],
    statement: &[
        "expression_statement",
        "assignment_statement",
        "inc_statement",
        "dec_statement",
        "send_statement",
        "go_statement",
        "defer_statement",
        "return_statement",
        "break_statement",
        "continue_statement",
    ],
    error_statement: "panic(\"mutant\")",
    separator: ".",
    runs_top_level: false,
    is_typed: true,
    quirks: Quirks {
        bare_blocks: &["statement_list"],
        operand_lists: &["expression_list"],
        pragmas: &["go:build", "+build"],
        ..Quirks::NONE
    },
};

const NOT_CODE: &[&str] =
    &["array_type", "import_declaration", "parameter_list", "struct_type", "type_declaration"];
const LOGGERS: &[&str] = &["log", "logger", "slog", "klog", "logrus"];

impl Language for Go {
    fn name(&self) -> &'static str {
        "go"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["go"]
    }

    fn grammar(&self) -> Grammar {
        tree_sitter_go::LANGUAGE.into()
    }

    fn tables(&self) -> &'static Tables {
        &TABLES
    }

    fn is_auxiliary(&self, file_name: &str) -> bool {
        file_name.ends_with("_test.go") || file_name.starts_with(['_', '.'])
    }

    fn type_rules(&self) -> &'static dyn TypeRules {
        &Go
    }

    fn eligibility(&self, node: Node) -> Eligibility {
        let callee = node.expression().and_then(|call| call.field("function")).map_or("", Node::text);
        let mut names = callee.rsplit('.');
        let logs =
            names.next().is_some_and(|method| !method.starts_with("Fatal") && !method.starts_with("Panic"))
                && names.next().is_some_and(|owner| LOGGERS.contains(&owner));
        let is_capacity = || {
            let earlier = node.previous_siblings().filter(|argument| argument.is_named()).take(3).count();
            let made = node.parent().and_then(|list| list.named_children().next()).filter(|_| earlier > 0);
            node.ancestors()
                .nth(2)
                .and_then(|call| call.field("function"))
                .is_some_and(|name| name.text() == "make")
                && (earlier == 2 || made.is_some_and(|made| made.kind() == "map_type"))
        };
        if node.is(NOT_CODE) {
            Eligibility::Never
        } else if logs || (node.parent_is(&["argument_list"]) && is_capacity()) {
            Eligibility::Arid
        } else {
            Eligibility::Ordinary
        }
    }

    fn item(&self, node: Node) -> Option<(String, bool)> {
        let name = node.field("name")?.text();
        let name = match node.kind() {
            "function_declaration" => name.to_owned(),
            "method_declaration" => {
                let owner =
                    node.field("receiver")?.subtree().find(|part| part.kind() == "type_identifier")?;
                format!("{}.{name}", owner.text())
            }
            "var_spec" | "const_spec" if !node.ancestors().any(|outer| outer.kind() == "block") => {
                name.to_owned()
            }
            _ => return None,
        };
        Some((name, true))
    }

    fn first_statement<'a>(&self, body: Node<'a>) -> Option<Node<'a>> {
        body.named_children()
            .next()
            .filter(|_| body.parent_is(&["function_declaration", "method_declaration"]))
    }

    fn test_title(&self, node: Node) -> Option<String> {
        let name = node.field("name").filter(|_| node.kind() == "function_declaration")?.text();
        let is_test = ["Benchmark", "Example", "Fuzz", "Test"].iter().any(|start| name.starts_with(start));
        (is_test && name != "TestMain").then(|| name.to_owned())
    }

    fn add_edits(&self, node: Node, edits: &mut Vec<Edit>) {
        operators::edits(node, edits);
    }

    fn adjust_edit(&self, node: Node, edit: Edit) -> Option<Edit> {
        operators::adjust_edit(node, edit)
    }
}
