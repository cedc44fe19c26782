//! What TypeScript's annotations, and the constants of JavaScript, tell the prover.

use super::{FUNCTIONS, Script, optional_mark, receiver};
use crate::equivalence::{Arithmetic, Form, Names, Reader, Semantics, Shape, Source, Type, Typing};
use crate::syntax::Node;

const NAMES: &[&str] = &["identifier", "shorthand_property_identifier_pattern", "this", "type_identifier"];
const BLOCKS: &[&str] = &["for_in_statement", "for_statement", "program", "statement_block", "switch_body"];
const DECLARATIONS: &[&str] = &[
    "abstract_class_declaration",
    "class_declaration",
    "enum_declaration",
    "interface_declaration",
    "internal_module",
    "module",
];

impl Typing for Script {
    /// The operators on bits turn anything into an integer. `>>>` turns it into another one.
    fn semantics(&self) -> Semantics {
        Semantics {
            arithmetic: Arithmetic::Floating,
            integer_operators: Semantics::BITS,
            length_member: "length",
            ..Semantics::USUAL
        }
    }

    fn declare<'a>(&self, node: Node<'a>, names: &mut Names<'a>) {
        declare(node, names);
        declare_member(node, names);
    }

    fn builtin(&self, name: &str) -> Option<Shape<'static>> {
        ["Array", "ReadonlyArray", "Uint8Array"].contains(&name).then(Shape::sequence)
    }

    fn denoted<'a>(&self, spelling: Node<'a>, reader: &Reader<'a>) -> Option<Type<'a>> {
        let mut parts = spelling.named_children();
        Some(match (spelling.kind(), spelling.text()) {
            ("type_annotation" | "parenthesized_type" | "readonly_type", _) => reader.denoted(parts.next()?),
            ("predefined_type", "string") => Shape::Text.into(),
            ("predefined_type", "any" | "unknown") => return None,
            ("type_identifier", name) => reader.named(spelling, name),
            ("array_type", _) => reader.sequence_of(parts.next()?),
            ("generic_type", _) => {
                reader.generic(parts.next()?, &parts.next()?.named_children().collect::<Vec<_>>())
            }
            _ => Shape::Other.into(),
        })
    }

    fn form<'a>(&self, node: Node<'a>) -> Option<Form<'a>> {
        let property = |node: Node<'a>| Some((node.field("object")?, node.field("property")?.text()));
        let mut chain = std::iter::successors(Some(node), |link| receiver(*link));
        Some(match node.kind() {
            // It may be undefined, which is neither zero nor above.
            _ if chain.any(|link| optional_mark(link).is_some()) => Form::Is(Shape::Other),
            "identifier" | "this" => Form::Name,
            "member_expression" => property(node).map(|(owner, name)| Form::Member(owner, name))?,
            "subscript_expression" => Form::Index(node.field("object")?, node.field("index")?),
            "string" | "template_string" => Form::Is(Shape::Text),
            "array" => Form::Is(Shape::sequence()),
            "unary_expression" => Form::Is(Shape::Other),
            "call_expression" => match node.field("function")? {
                name if name.kind() == "identifier" => Form::Call(name),
                method => property(method).map(|(owner, name)| Form::Method(owner, name))?,
            },
            _ => return None,
        })
    }
}

fn has_word(node: Node, words: &[&str]) -> bool {
    node.children().any(|part| !part.is_named() && words.contains(&part.text()))
}

fn block_around(node: Node<'_>) -> Option<Node<'_>> {
    node.lineage().skip(1).find(|outer| outer.is(BLOCKS))
}

/// Where a `var` at this node holds.
fn body_around(node: Node<'_>) -> Option<Node<'_>> {
    let is_body = |block: &Node| {
        block.role() == "body"
            && (block.parent_is(FUNCTIONS)
                || block.parent_is(&["class_static_block", "internal_module", "module"]))
    };
    node.lineage().skip(1).find(|outer| outer.parent().is_none() || is_body(outer))
}

/// What may be left out may be undefined.
fn annotation(node: Node<'_>) -> Source<'_> {
    Source::of(Source::Typed, node.field("type").filter(|_| !has_word(node, &["?"])))
}

fn declare<'a>(node: Node<'a>, names: &mut Names<'a>) -> Option<()> {
    let parent = node.parent()?;
    if node.kind() == "class_body" || (node.is(FUNCTIONS) && node.kind() != "arrow_function") {
        let class = owner_of(node).filter(|_| !has_word(node, &["static"]));
        names.imply(node, "this", Source::of(Source::Instance, class));
    }
    let mut bind = |scope, pattern, source| names.bind_pattern((0, scope), pattern, NAMES, &source);
    match node.kind() {
        "variable_declarator" => {
            let keyword = parent.children().next()?.text();
            let source = match node.field("type") {
                None if keyword == "const" => Source::of(Source::Value, node.field("value")),
                _ => annotation(node),
            };
            let scope = if keyword == "var" { body_around(node) } else { block_around(node) };
            bind(scope?, node.field("name")?, source);
        }
        "for_in_statement" => {
            let is_each = has_word(node, &["of"]) && has_word(node, &["const"]);
            let source = Source::of(Source::Each, node.field("right").filter(|_| is_each));
            let scope = if node.field("kind")?.text() == "var" { body_around(node)? } else { node };
            bind(scope, node.field("left")?, source);
        }
        "catch_clause" | "arrow_function" => bind(node, node.field("parameter")?, Source::Unknown),
        "function_expression" | "generator_function" | "class" => {
            bind(node, node.field("name")?, Source::Unknown)
        }
        "function_declaration" | "generator_function_declaration" | "function_signature" => {
            let (name, block, body) = (node.field("name")?, block_around(node)?, body_around(node)?);
            bind(block, name, Source::of(Source::Function, node.field("return_type")));
            // Outside strict mode, it also leaves its block.
            if block != body {
                bind(body, name, Source::Unknown);
            }
        }
        "type_alias_declaration" => {
            let other = node.field("value").filter(|value| value.kind() != "object_type");
            bind(block_around(node)?, node.field("name")?, Source::of(Source::Alias, other));
        }
        "type_parameter" => bind(parent.parent()?, node.field("name")?, Source::Unknown),
        "import_statement" | "import_alias" => bind(block_around(node)?, node, Source::Unknown),
        "with_statement" => names.open(node),
        _ if node.is(DECLARATIONS) => bind(block_around(node)?, node.field("name")?, Source::Unknown),
        _ if parent.kind() == "formal_parameters" => {
            bind(parent.parent()?, node.field("pattern").unwrap_or(node), annotation(node));
        }
        _ => {}
    }
    Some(())
}

/// The name of the class, interface or type of which a node is a member.
fn owner_of(member: Node<'_>) -> Option<Node<'_>> {
    let body = member.parent().filter(|body| body.is(&["class_body", "interface_body", "object_type"]))?;
    body.parent().filter(|owner| owner.kind().ends_with("_declaration"))?.field("name")
}

fn declare_member<'a>(node: Node<'a>, names: &mut Names<'a>) -> Option<()> {
    let (member, name, source) = match node.kind() {
        "public_field_definition" | "property_signature" => (node, node.field("name")?, annotation(node)),
        "method_definition" | "method_signature" => {
            let result = node.field("return_type").filter(|_| !has_word(node, &["get", "set", "?"]));
            (node, node.field("name")?, Source::of(Source::Function, result))
        }
        // A parameter of a constructor with a modifier is also a field.
        "required_parameter"
            if node.children().next()?.role() != "pattern" && node.field("decorator").is_none() =>
        {
            (node.lineage().nth(2)?, node.field("pattern")?, annotation(node))
        }
        _ => return None,
    };
    let owner = owner_of(member).filter(|_| !has_word(member, &["static"]))?;
    names.member(owner.text(), name, source);
    Some(())
}
