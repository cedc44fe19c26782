//! The type rules of TypeScript and JavaScript, which cover annotations and constants.

use super::{EcmaScript, FUNCTIONS, optional_mark, receiver};
use crate::syntax::Node;
use crate::types::{
    Arithmetic, ExpressionKind, NameTable, Semantics, Type, TypeKind, TypeResolver, TypeRules, TypeSource,
};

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

impl TypeRules for EcmaScript {
    /// Bitwise operators convert any operand to an integer. `>>>` is left out, because it makes that integer unsigned.
    fn semantics(&self) -> Semantics {
        Semantics {
            arithmetic: Arithmetic::Floating,
            integer_operators: Semantics::BITS,
            length_member: "length",
            ..Semantics::USUAL
        }
    }

    fn declare<'a>(&self, node: Node<'a>, names: &mut NameTable<'a>) {
        declare(node, names);
        declare_member(node, names);
    }

    fn builtin(&self, name: &str) -> Option<TypeKind<'static>> {
        ["Array", "ReadonlyArray", "Uint8Array"].contains(&name).then(TypeKind::sequence)
    }

    fn resolve_type<'a>(&self, type_node: Node<'a>, resolver: &TypeResolver<'a>) -> Option<Type<'a>> {
        let mut parts = type_node.named_children();
        Some(match (type_node.kind(), type_node.text()) {
            ("type_annotation" | "parenthesized_type" | "readonly_type", _) => {
                resolver.resolve_type(parts.next()?)
            }
            ("predefined_type", "string") => TypeKind::Text.into(),
            ("predefined_type", "any" | "unknown") => return None,
            ("type_identifier", name) => resolver.named(type_node, name),
            ("array_type", _) => resolver.sequence_of(parts.next()?),
            ("generic_type", _) => {
                resolver.generic(parts.next()?, &parts.next()?.named_children().collect::<Vec<_>>())
            }
            _ => TypeKind::Other.into(),
        })
    }

    fn expression_kind<'a>(&self, node: Node<'a>) -> Option<ExpressionKind<'a>> {
        let property = |node: Node<'a>| Some((node.field("object")?, node.field("property")?.text()));
        let mut chain = std::iter::successors(Some(node), |link| receiver(*link));
        Some(match node.kind() {
            // An optional chain may be `undefined`, which is neither zero nor positive.
            _ if chain.any(|link| optional_mark(link).is_some()) => ExpressionKind::Known(TypeKind::Other),
            "identifier" | "this" => ExpressionKind::Name,
            "member_expression" => property(node).map(|(owner, name)| ExpressionKind::Member(owner, name))?,
            "subscript_expression" => ExpressionKind::Index(node.field("object")?, node.field("index")?),
            "string" | "template_string" => ExpressionKind::Known(TypeKind::Text),
            "array" => ExpressionKind::Known(TypeKind::sequence()),
            "unary_expression" => ExpressionKind::Known(TypeKind::Other),
            "call_expression" => match node.field("function")? {
                name if name.kind() == "identifier" => ExpressionKind::Call(name),
                method => property(method).map(|(owner, name)| ExpressionKind::Method(owner, name))?,
            },
            _ => return None,
        })
    }
}

fn has_word(node: Node, words: &[&str]) -> bool {
    node.children().any(|part| !part.is_named() && words.contains(&part.text()))
}

fn block_around(node: Node<'_>) -> Option<Node<'_>> {
    node.ancestors().skip(1).find(|outer| outer.is(BLOCKS))
}

/// The scope of a `var` that is declared at this node.
fn body_around(node: Node<'_>) -> Option<Node<'_>> {
    let is_body = |block: &Node| {
        block.field_name() == "body"
            && (block.parent_is(FUNCTIONS)
                || block.parent_is(&["class_static_block", "internal_module", "module"]))
    };
    node.ancestors().skip(1).find(|outer| outer.parent().is_none() || is_body(outer))
}

/// An optional parameter or field may be `undefined`, so its annotation is ignored.
fn annotation(node: Node<'_>) -> TypeSource<'_> {
    TypeSource::of(TypeSource::Typed, node.field("type").filter(|_| !has_word(node, &["?"])))
}

fn declare<'a>(node: Node<'a>, names: &mut NameTable<'a>) -> Option<()> {
    let parent = node.parent()?;
    if node.kind() == "class_body" || (node.is(FUNCTIONS) && node.kind() != "arrow_function") {
        let class = owner_of(node).filter(|_| !has_word(node, &["static"]));
        names.bind_implicit(node, "this", TypeSource::of(TypeSource::Instance, class));
    }
    let mut bind = |scope, pattern, source| names.bind_pattern((0, scope), pattern, NAMES, &source);
    match node.kind() {
        "variable_declarator" => {
            let keyword = parent.children().next()?.text();
            let source = match node.field("type") {
                None if keyword == "const" => TypeSource::of(TypeSource::Value, node.field("value")),
                _ => annotation(node),
            };
            let scope = if keyword == "var" { body_around(node) } else { block_around(node) };
            bind(scope?, node.field("name")?, source);
        }
        "for_in_statement" => {
            let is_each = has_word(node, &["of"]) && has_word(node, &["const"]);
            let source = TypeSource::of(TypeSource::ElementOf, node.field("right").filter(|_| is_each));
            let scope = if node.field("kind")?.text() == "var" { body_around(node)? } else { node };
            bind(scope, node.field("left")?, source);
        }
        "catch_clause" | "arrow_function" => bind(node, node.field("parameter")?, TypeSource::Unknown),
        "function_expression" | "generator_function" | "class" => {
            bind(node, node.field("name")?, TypeSource::Unknown)
        }
        "function_declaration" | "generator_function_declaration" | "function_signature" => {
            let (name, block, body) = (node.field("name")?, block_around(node)?, body_around(node)?);
            bind(block, name, TypeSource::of(TypeSource::Function, node.field("return_type")));
            // Outside strict mode, a function is also visible outside its block.
            if block != body {
                bind(body, name, TypeSource::Unknown);
            }
        }
        "type_alias_declaration" => {
            let other = node.field("value").filter(|value| value.kind() != "object_type");
            bind(block_around(node)?, node.field("name")?, TypeSource::of(TypeSource::Alias, other));
        }
        "type_parameter" => bind(parent.parent()?, node.field("name")?, TypeSource::Unknown),
        "import_statement" | "import_alias" => bind(block_around(node)?, node, TypeSource::Unknown),
        "with_statement" => names.mark_incomplete(node),
        _ if node.is(DECLARATIONS) => bind(block_around(node)?, node.field("name")?, TypeSource::Unknown),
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

fn declare_member<'a>(node: Node<'a>, names: &mut NameTable<'a>) -> Option<()> {
    let (member, name, source) = match node.kind() {
        "public_field_definition" | "property_signature" => (node, node.field("name")?, annotation(node)),
        "method_definition" | "method_signature" => {
            let result = node.field("return_type").filter(|_| !has_word(node, &["get", "set", "?"]));
            (node, node.field("name")?, TypeSource::of(TypeSource::Function, result))
        }
        // A parameter of a constructor with a modifier is also a field.
        "required_parameter"
            if node.children().next()?.field_name() != "pattern" && node.field("decorator").is_none() =>
        {
            (node.ancestors().nth(2)?, node.field("pattern")?, annotation(node))
        }
        _ => return None,
    };
    let owner = owner_of(member).filter(|_| !has_word(member, &["static"]))?;
    names.member(owner.text(), name, source);
    Some(())
}
