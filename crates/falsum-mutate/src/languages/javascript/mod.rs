//! JavaScript and TypeScript, with or without JSX: their tables, and how items and tests are named.

mod eligibility;
mod flatten;
mod hoisting;
mod operators;
mod parse;
mod switch;
mod type_rules;

pub use switch::switch;

use crate::edit::Edit;
use crate::language::{Eligibility, Grammar, Language};
use crate::syntax::{Node, SyntaxTree};
use crate::tables::{Quirks, Tables};
use crate::types::TypeRules;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EcmaScript {
    JavaScript,
    TypeScript,
    Tsx,
}

const TABLES: Tables = Tables {
    binary: &["binary_expression"],
    compound_assignment: "augmented_assignment_expression",
    precedence: &[
        &["??"],
        &["||"],
        &["&&"],
        &["|"],
        &["^"],
        &["&"],
        &["==", "!=", "===", "!=="],
        &["<", "<=", ">", ">=", "in", "instanceof"],
        &["<<", ">>", ">>>"],
        &["+", "-"],
        &["*", "/", "%"],
        &["**"],
    ],
    unmixable_operators: &[],
    and_or: ["&&", "||"],
    equality: ["===", "!=="],
    unary: &["unary_expression"],
    not: "!",
    boolean: &["false", "true"],
    false_true: ["false", "true"],
    number: &["number"],
    text: &["string", "template_string"],
    branch: &["if_statement", "ternary_expression"],
    conditional_loop: &["while_statement", "do_statement", "for_statement"],
    unforceable_conditions: &["empty_statement"],
    call: &["call_expression", "new_expression"],
    unswappable_arguments: &[
        "arrow_function",
        "function_expression",
        "object",
        "regex",
        "string_fragment",
        "template_substitution",
        "escape_sequence",
    ],
    break_continue: ["break_statement", "continue_statement"],
    statement: &[
        "expression_statement",
        "return_statement",
        "throw_statement",
        "break_statement",
        "continue_statement",
    ],
    error_statement: "throw new Error(\"mutant\");",
    separator: ".",
    runs_top_level: true,
    is_typed: false,
    quirks: Quirks {
        attributes: &["decorator"],
        pragmas: &["@jest-environment", "@vitest-environment"],
        ..Quirks::NONE
    },
};
const TYPED: Tables = Tables { quirks: Quirks { tuples: &["tuple_type"], ..TABLES.quirks }, ..TABLES };

/// The expressions that run code or change a variable.
const EFFECTS: &[&str] = &[
    "assignment_expression",
    "augmented_assignment_expression",
    "call_expression",
    "new_expression",
    "update_expression",
];
const FUNCTIONS: &[&str] = &[
    "arrow_function",
    "function_declaration",
    "function_expression",
    "generator_function",
    "generator_function_declaration",
    "method_definition",
];
/// Links of a chain such as `a?.b[0](c)`.
const LINKS: &[&str] = &["call_expression", "member_expression", "subscript_expression"];
/// Words that mark an auxiliary file when they come before the extension, as in `parser.test.ts`.
const AUXILIARY: &[&str] = &[
    "bench",
    "conf",
    "config",
    "cy",
    "d",
    "e2e",
    "min",
    "mock",
    "setup",
    "spec",
    "stories",
    "test",
    "test-d",
    "tst",
    "workspace",
];

impl Language for EcmaScript {
    fn name(&self) -> &'static str {
        if *self == Self::JavaScript { "javascript" } else { "typescript" }
    }

    fn extensions(&self) -> &'static [&'static str] {
        match self {
            Self::JavaScript => &["js", "jsx", "mjs", "cjs"],
            Self::TypeScript => &["ts", "mts", "cts"],
            Self::Tsx => &["tsx"],
        }
    }

    fn grammar(&self) -> Grammar {
        match self {
            Self::JavaScript => tree_sitter_javascript::LANGUAGE.into(),
            Self::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
            Self::Tsx => tree_sitter_typescript::LANGUAGE_TSX.into(),
        }
    }

    fn tables(&self) -> &'static Tables {
        if *self == Self::JavaScript { &TABLES } else { &TYPED }
    }

    fn parse<'a>(&self, text: &'a str) -> SyntaxTree<'a> {
        match self {
            Self::JavaScript => parse::parse_javascript(&self.grammar(), text),
            Self::TypeScript | Self::Tsx => parse::parse_typescript(&self.grammar(), text),
        }
    }

    fn is_auxiliary(&self, file_name: &str) -> bool {
        let stem = file_name.rsplit_once('.').map_or(file_name, |(stem, _)| stem);
        file_name.starts_with('.')
            || stem.rsplit_once('.').is_some_and(|(_, mark)| AUXILIARY.contains(&mark))
            || ["test", "tests", "spec", "setupTests"].contains(&stem)
            || ["test-", "vitest.", "jest."].iter().any(|start| stem.starts_with(start))
            || ["-test", "_test", "-spec", "_spec"].iter().any(|end| stem.ends_with(end))
    }

    fn type_rules(&self) -> &'static dyn TypeRules {
        &Self::TypeScript
    }

    fn eligibility(&self, node: Node) -> Eligibility {
        eligibility::of(node)
    }

    fn item(&self, node: Node) -> Option<(String, bool)> {
        let name = |node: Node| {
            let name = ["name", "property", "key", "left"].into_iter().find_map(|field| node.field(field))?;
            Some(name.text().trim_matches(['"', '\'']).lines().next()?.to_owned())
        };
        let holds_function = || {
            ["value", "right"]
                .into_iter()
                .filter_map(|field| node.field(field))
                .any(|value| value.is(FUNCTIONS))
        };
        match node.kind() {
            "function_declaration"
            | "generator_function_declaration"
            | "method_definition"
            | "field_definition"
            | "public_field_definition" => Some((name(node)?, true)),
            "class_declaration" | "abstract_class_declaration" => Some((name(node)?, !node.has_error())),
            "variable_declarator"
                if holds_function() || !node.ancestors().any(|outer| outer.is(FUNCTIONS)) =>
            {
                Some((name(node).filter(|name| !name.starts_with(['{', '[']))?, true))
            }
            "pair" | "assignment_expression" if holds_function() => Some((name(node)?, true)),
            _ => None,
        }
    }

    fn first_statement<'a>(&self, body: Node<'a>) -> Option<Node<'a>> {
        let is_function = body.kind() == "statement_block" && body.parent_is(FUNCTIONS);
        let first = body.named_children().find(|statement| !eligibility::is_directive(*statement));
        // Some compilers allow no statement before the call of `super`.
        first.filter(|first| is_function && !first.text().starts_with("super("))
    }

    fn load_time_code<'a>(&self, syntax: &'a SyntaxTree<'a>) -> Vec<&'a str> {
        hoisting::load_time_code(syntax)
    }

    fn test_title(&self, node: Node) -> Option<String> {
        let call = node.children().next().filter(|_| node.kind() == "expression_statement")?;
        let callee = call.field("function")?.text();
        let title =
            call.field("arguments")?.named_children().next().filter(|title| title.kind() == "string")?;
        let title = title.text().get(1..title.text().len() - 1)?;
        let is_test = ["it", "specify", "test"].contains(&callee.split('.').next()?);
        let is_single_test =
            !callee.contains('(') && !callee.ends_with(".only") && !callee.contains(".describe");
        (is_test && is_single_test && !title.contains('\\')).then(|| title.to_owned())
    }

    fn load_time_parts_of_test<'a>(&self, test: Node<'a>) -> Vec<&'a str> {
        let arguments = test.children().next().and_then(|call| call.field("arguments"));
        let is_inert =
            |argument: Node| argument.is(FUNCTIONS) || !argument.subtree().any(|part| part.is(EFFECTS));
        arguments
            .into_iter()
            .flat_map(Node::named_children)
            .filter(|argument| !is_inert(*argument))
            .map(Node::text)
            .collect()
    }

    fn holds_tests(&self, node: Node) -> bool {
        eligibility::is_in_source_test(node)
    }

    fn add_edits(&self, node: Node, edits: &mut Vec<Edit>) {
        operators::edits(node, edits);
    }

    fn adjust_edit(&self, node: Node, edit: Edit) -> Option<Edit> {
        operators::adjust_edit(node, edit)
    }
}

/// The expression to the left of a link in a chain, such as `a` in `a.b`.
fn receiver(link: Node<'_>) -> Option<Node<'_>> {
    link.field("object").or_else(|| link.field("function")).filter(|_| link.is(LINKS))
}

fn optional_mark(link: Node<'_>) -> Option<Node<'_>> {
    link.children().find(|part| part.text() == "?.")
}

fn starts_statement(node: Node) -> bool {
    let mut starting_here = node.ancestors().take_while(|outer| outer.span().start == node.span().start);
    starting_here.any(|outer| outer.kind() == "expression_statement")
}
