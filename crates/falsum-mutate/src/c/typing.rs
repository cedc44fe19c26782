//! What the parameters and locals of C and C++ tell the prover. A header may make a macro of any name.

use super::C;
use crate::Ground;
use crate::equivalence::{Arithmetic, Form, Names, Reader, Semantics, Shape, Source, Type, Typing};
use crate::syntax::Node;

const SCOPES: &[&str] = &[
    "catch_clause",
    "compound_statement",
    "for_range_loop",
    "for_statement",
    "function_definition",
    "if_statement",
    "lambda_expression",
    "switch_statement",
    "while_statement",
];
const PARAMETERS: &[&str] = &["optional_parameter_declaration", "parameter_declaration"];

impl Typing for C {
    fn semantics(&self) -> Semantics {
        Semantics {
            arithmetic: Arithmetic::Promoting,
            shifts_signed: false,
            has_null: true,
            ..Semantics::USUAL
        }
    }

    /// A macro may quote its arguments, or put them where they bind otherwise.
    fn ceiling(&self, node: Node) -> Ground {
        // In a header, `1` stands in for `true` and could choose another overload.
        let is_passed = *self == Self::Header && node.parent_is(&["argument_list"]);
        if is_passed || node.lineage().any(calls_macro) { Ground::Guess } else { Ground::Declared }
    }

    fn declare<'a>(&self, node: Node<'a>, names: &mut Names<'a>) {
        declare(node, names);
    }

    fn denoted<'a>(&self, spelling: Node<'a>, reader: &Reader<'a>) -> Option<Type<'a>> {
        if spelling.kind() == "type_descriptor" && spelling.field("declarator").is_none() {
            return Some(reader.denoted(spelling.field("type")?));
        }
        let shapes = spelling.text().trim_start_matches("std::").split_whitespace().map(|word| match word {
            _ if reader.names().is_spoiled(word) => Shape::Other,
            "unsigned" | "size_t" | "uintptr_t" | "uint8_t" | "uint16_t" | "uint32_t" | "uint64_t" => {
                Shape::Unsigned
            }
            "signed" | "char" | "short" | "int" | "long" => Shape::Signed,
            "ptrdiff_t" | "ssize_t" | "int8_t" | "int16_t" | "int32_t" | "int64_t" => Shape::Signed,
            _ => Shape::Other,
        });
        // The words of one type, as in `long double` or `long unsigned`.
        shapes.max_by_key(|shape| (*shape == Shape::Other, *shape == Shape::Unsigned)).map(Type::from)
    }

    fn form<'a>(&self, node: Node<'a>) -> Option<Form<'a>> {
        let member = |node: Node<'a>| Some((node.field("argument")?, node.field("field")?.text()));
        Some(match node.kind() {
            "identifier" => Form::Name,
            "field_expression" => member(node).map(|(owner, name)| Form::Member(owner, name))?,
            "call_expression" => {
                member(node.field("function")?).map(|(owner, name)| Form::Method(owner, name))?
            }
            "cast_expression" => Form::Typed(node.field("type")?),
            "sizeof_expression" => Form::Is(Shape::Unsigned),
            "unary_expression" => Form::Is(Shape::Other),
            _ => return None,
        })
    }
}

fn calls_macro(node: Node) -> bool {
    node.kind() == "call_expression"
        && node
            .field("function")
            .map(Node::text)
            .is_some_and(|name| name == "assert" || !name.contains(char::is_lowercase))
}

fn declare<'a>(node: Node<'a>, names: &mut Names<'a>) -> Option<()> {
    let mut spoil = |part: Node<'a>| {
        part.subtree().filter(|word| word.is_named()).for_each(|word| names.spoil(word.text()))
    };
    match node.kind() {
        "preproc_def" | "preproc_function_def" | "alias_declaration" | "enumerator" => {
            spoil(node.field("name")?)
        }
        "type_definition" => node.children().filter(|part| part.role() == "declarator").for_each(spoil),
        "lambda_capture_initializer" => spoil(node.field("left")?),
        "type_parameter_declaration" | "using_declaration" if !node.text().contains("std::") => spoil(node),
        // Names from outside may be those of a class or a namespace.
        "function_definition" | "field_declaration_list" => names.open(node),
        // A macro may declare what it is given.
        "expression_statement" if node.children().next().is_some_and(calls_macro) => {
            let scope = node.lineage().find(|outer| outer.is(SCOPES))?;
            names.bind_pattern((node.span().end, scope), node, &["identifier"], &Source::Unknown);
        }
        "declaration" | "for_range_loop" | "variadic_parameter_declaration" => variables(node, names)?,
        _ if node.is(PARAMETERS) => variables(node, names)?,
        _ => {}
    }
    Some(())
}

fn variables<'a>(node: Node<'a>, names: &mut Names<'a>) -> Option<()> {
    let scope = node.lineage().find(|outer| outer.is(SCOPES))?;
    let is_placed = match node.kind() {
        // Not a parameter of a function that is only declared or pointed to.
        _ if node.is(PARAMETERS) => {
            let own = super::declared(scope).filter_map(|part| part.field("parameters")).last();
            scope.kind() == "function_definition" && own == node.parent()
        }
        "declaration" => node.parent() == Some(scope),
        _ => false,
    };
    let is_volatile = node.children().any(|part| part.text() == "volatile");
    let source = Source::of(Source::Typed, node.field("type").filter(|_| is_placed && !is_volatile));
    for declarator in node.children().filter(|part| part.role() == "declarator") {
        let own = declarator
            .field("declarator")
            .filter(|_| declarator.kind() == "init_declarator")
            .unwrap_or(declarator);
        // A pointer or an array is no number.
        let source = if own.kind() == "identifier" { source.clone() } else { Source::Is(Shape::Other) };
        for name in own.subtree().filter(|part| part.kind() == "identifier") {
            names.bind_from(own.span().start, scope, name, source.clone());
        }
    }
    Some(())
}
