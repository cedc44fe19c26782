//! Python: its tables, which code is mutated, and how items and tests are named.

mod bindings;
mod operators;
mod parse;
mod switch;
mod type_rules;
mod unswitched;

pub use switch::switch;

use crate::edit::Edit;
use crate::language::{Eligibility, Grammar, Language};
use crate::syntax::{Node, SyntaxTree};
use crate::tables::{Quirks, Tables};
use crate::types::TypeRules;

pub struct Python;

const TABLES: Tables = Tables {
    binary: &["binary_operator", "boolean_operator"],
    compound_assignment: "augmented_assignment",
    precedence: &[
        &["or"],
        &["and"],
        &["|"],
        &["^"],
        &["&"],
        &["<<", ">>"],
        &["+", "-"],
        &["*", "/", "//", "%", "@"],
        &["**"],
    ],
    unmixable_operators: &[],
    and_or: ["and", "or"],
    equality: ["==", "!="],
    unary: &["not_operator", "unary_operator"],
    not: "not",
    boolean: &["false", "true"],
    false_true: ["False", "True"],
    number: &["integer", "float"],
    text: &["string"],
    branch: &["if_statement", "elif_clause"],
    conditional_loop: &["while_statement"],
    unforceable_conditions: &[],
    call: &["call"],
    unswappable_arguments: &[
        "keyword_argument",
        "dictionary_splat",
        "list_splat",
        "lambda",
        "for_in_clause",
        "if_clause",
    ],
    break_continue: ["break_statement", "continue_statement"],
    statement: &[
        "expression_statement",
        "return_statement",
        "raise_statement",
        "assert_statement",
        "delete_statement",
        "break_statement",
        "continue_statement",
    ],
    error_statement: "raise RuntimeError(\"mutant\")",
    separator: ".",
    runs_top_level: true,
    is_typed: false,
    quirks: Quirks {
        attributes: &["decorator"],
        bare_blocks: &["block"],
        tuples: &["subscript", "tuple", "tuple_pattern"],
        comparison_chains: &["comparison_operator"],
        ..Quirks::NONE
    },
};

const NOT_CODE: &[&str] = &[
    "as_pattern_target",
    "case_pattern",
    "exec_statement",
    "format_specifier",
    "future_import_statement",
    "import_from_statement",
    "import_statement",
    "print_statement",
    "type",
    "type_alias_statement",
    "type_parameter",
];
const TYPE_MAKERS: &[&str] = &["NewType", "ParamSpec", "TypeVar", "TypeVarTuple", "TypedDict", "NamedTuple"];
const TYPE_FORMS: &[&str] =
    &["Annotated", "Callable", "Dict", "Generic", "List", "Literal", "Optional", "Tuple", "Type", "Union"];
const LOGGERS: &[&str] = &["log", "logger", "logging"];

impl Language for Python {
    fn name(&self) -> &'static str {
        "python"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["py"]
    }

    fn grammar(&self) -> Grammar {
        tree_sitter_python::LANGUAGE.into()
    }

    fn tables(&self) -> &'static Tables {
        &TABLES
    }

    fn is_auxiliary(&self, file_name: &str) -> bool {
        let stem = file_name.trim_end_matches(".py");
        ["conftest", "manage", "test", "tests"].contains(&stem)
            || stem.starts_with("test_")
            || ["_test", "_tests", "_pb2", "_pb2_grpc"].iter().any(|end| stem.ends_with(end))
    }

    fn type_rules(&self) -> &'static dyn TypeRules {
        &Python
    }

    fn parse<'a>(&self, text: &'a str) -> SyntaxTree<'a> {
        parse::parse(&self.grammar(), text)
    }

    fn declared_encoding(&self, bytes: &[u8]) -> Option<crate::Span> {
        parse::declared_encoding(bytes)
    }

    fn eligibility(&self, node: Node) -> Eligibility {
        let logger =
            node.expression().and_then(|call| call.field("function")?.field("object")).map(last_name);
        if is_not_code(node) {
            Eligibility::Never
        } else if logger
            .is_some_and(|name| LOGGERS.contains(&name.trim_start_matches('_').to_lowercase().as_str()))
        {
            Eligibility::Arid
        } else {
            Eligibility::Ordinary
        }
    }

    fn item(&self, node: Node) -> Option<(String, bool)> {
        // Decorators belong to the item that they decorate.
        let definition =
            node.field("definition").or(Some(node).filter(|_| !node.parent_is(&["decorated_definition"])))?;
        let name = match definition.kind() {
            "function_definition" | "class_definition" => definition.field("name")?,
            "expression_statement" if function_of(node).is_none() => {
                node.children().next()?.field("left").filter(|target| target.kind() == "identifier")?
            }
            _ => return None,
        };
        Some((name.text().to_owned(), definition.kind() != "class_definition" || !node.has_error()))
    }

    fn first_statement<'a>(&self, body: Node<'a>) -> Option<Node<'a>> {
        // A `yield` changes what a call does before any statement runs.
        let is_ordinary_function =
            body.parent_is(&["function_definition"]) && body.subtree().all(|node| node.kind() != "yield");
        body.named_children().find(|statement| !is_no_op(*statement)).filter(|_| is_ordinary_function)
    }

    fn test_title(&self, node: Node) -> Option<String> {
        let (name, _) = self.item(node)?;
        let is_function = node.field("definition").unwrap_or(node).kind() == "function_definition";
        (is_function && name.starts_with("test") && !node.text().starts_with("@pytest.fixture"))
            .then_some(name)
    }

    fn load_time_parts_of_test<'a>(&self, test: Node<'a>) -> Vec<&'a str> {
        let body = test.field("definition").unwrap_or(test).field("body");
        let head = test.subtree().take_while(|node| Some(*node) != body);
        let only_marks = |node: Node| {
            let text = node.text().trim_start_matches('@');
            MARKS_OF_TESTS.iter().any(|start| text.starts_with(start))
        };
        let may_have_effect =
            |node: &Node| node.is(&["call", "decorator", "named_expression"]) && !only_marks(*node);
        head.filter(may_have_effect).map(Node::text).collect()
    }

    fn is_docstring(&self, node: Node) -> bool {
        node.kind() == "expression_statement"
            && node.parent_is(&["module", "block"])
            && node.previous_siblings().next().is_none()
            && node.children().all(|child| child.kind() == "string")
    }

    fn add_edits(&self, node: Node, edits: &mut Vec<Edit>) {
        operators::edits(node, edits);
    }

    fn adjust_edit(&self, node: Node, edit: Edit) -> Option<Edit> {
        operators::adjust_edit(node, edit)
    }
}

/// How the decorators and their helpers start that change nothing but the test which has them.
const MARKS_OF_TESTS: &[&str] =
    &["pytest.mark.", "pytest.param(", "unittest.", "mock.patch", "patch(", "patch."];

fn is_not_code(node: Node) -> bool {
    let names =
        |field: &str, names: &[&str]| node.field(field).is_some_and(|part| names.contains(&last_name(part)));
    let is_cast_type = is_first_entry(node)
        && node
            .ancestors()
            .nth(2)
            .and_then(|call| call.field("function"))
            .is_some_and(|callee| last_name(callee) == "cast")
        && node.parent_is(&["argument_list"]);
    node.is(NOT_CODE)
        || is_cast_type
        || (node.field_name() == "consequence"
            && node.parent().and_then(|branch| branch.field("condition")).is_some_and(is_type_checking))
        || match node.kind() {
            "expression_statement" => {
                let inner = node.children().next();
                let declares = |inner: Node| {
                    inner.field("left").is_some_and(|left| ["__all__", "__slots__"].contains(&left.text()))
                        || inner.field("type").is_some_and(|kind| {
                            last_name(kind) == "TypeAlias" || inner.field("right").is_none()
                        })
                };
                is_no_op(node) || inner.is_some_and(declares)
            }
            "call" => names("function", TYPE_MAKERS),
            "subscript" => names("value", TYPE_FORMS),
            "decorated_definition" => {
                node.children().any(|part| part.kind() == "decorator" && last_name(part) == "overload")
            }
            _ => node.field_name() == "condition" && is_type_checking(node),
        }
}

/// Whether a node is the first entry after an opening bracket.
fn is_first_entry(node: Node) -> bool {
    node.previous_siblings().take(2).count() == 1
}

fn is_type_checking(condition: Node) -> bool {
    condition.text().ends_with("TYPE_CHECKING") && !condition.text().starts_with("not ")
}

/// A docstring, `pass` or `...`.
fn is_no_op(statement: Node) -> bool {
    let is_constant =
        |only: Node| only.is(&["string", "concatenated_string", "ellipsis"]) && only.next_sibling().is_none();
    statement.kind() == "pass_statement"
        || (statement.kind() == "expression_statement"
            && statement.children().next().is_some_and(is_constant))
}

fn last_name(node: Node<'_>) -> &str {
    node.text().rsplit(['.', '@']).next().unwrap_or_default()
}

/// The function whose scope a node is in. A class's body is a scope of its own.
fn function_of(node: Node<'_>) -> Option<Node<'_>> {
    let scope = node
        .ancestors()
        .skip(1)
        .find(|outer| outer.is(&["function_definition", "class_definition", "lambda"]));
    scope.filter(|scope| scope.kind() != "class_definition")
}
