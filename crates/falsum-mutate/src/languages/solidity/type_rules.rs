//! The type rules of Solidity. No proof is enforced, because a test may count gas.

use super::Solidity;
use crate::syntax::Node;
use crate::types::{
    Arithmetic, ExpressionKind, NameTable, Semantics, Type, TypeKind, TypeResolver, TypeRules, TypeSource,
};

const UNSIGNED_GLOBALS: &[&str] = &["block.number", "block.timestamp", "msg.value"];
/// Longer types are not parsed, which limits the depth of recursion.
const MAX_TYPE_BYTES: usize = 400;

impl TypeRules for Solidity {
    /// A user-defined operator takes two values of its type, so it never applies to a literal.
    fn semantics(&self) -> Semantics {
        Semantics {
            arithmetic: Arithmetic::Unsigned,
            integer_operators: Semantics::ALL,
            calls_convert: true,
            length_member: "length",
            ..Semantics::USUAL
        }
    }

    fn declare<'a>(&self, node: Node<'a>, names: &mut NameTable<'a>) {
        declare(node, names);
    }

    fn builtin(&self, name: &str) -> Option<TypeKind<'static>> {
        let is_integer = |start| {
            name.strip_prefix(start).is_some_and(|bits: &str| {
                bits.is_empty() || bits.parse::<u16>().is_ok_and(|bits| bits <= 256 && bits.is_multiple_of(8))
            })
        };
        Some(match name {
            _ if is_integer("uint") => TypeKind::Unsigned,
            _ if is_integer("int") => TypeKind::Signed,
            "bytes" | "string" => TypeKind::Text,
            _ => return None,
        })
    }

    /// A struct's fields are parsed only as tokens, so for a field `type_node` is the first token of its type.
    fn resolve_type<'a>(&self, type_node: Node<'a>, resolver: &TypeResolver<'a>) -> Option<Type<'a>> {
        let last = if type_node.is_named() {
            type_node
        } else {
            struct_field_name(type_node)?.previous_siblings().next()?
        };
        let text = &type_node.source()[type_node.span().start..last.span().end];
        (text.len() <= MAX_TYPE_BYTES && !text.contains('/'))
            .then(|| parse_type(text, type_node, resolver))?
    }

    fn expression_kind<'a>(&self, node: Node<'a>) -> Option<ExpressionKind<'a>> {
        if UNSIGNED_GLOBALS.contains(&node.text()) {
            return Some(ExpressionKind::Standard(node.field("object")?.text(), TypeKind::Unsigned));
        }
        let mut parts = node.named_children();
        Some(match node.kind() {
            "index_expression" => {
                let (collection, index) = (parts.next()?, parts.next()?);
                let is_slice = index.children().any(|part| part.text() == ":");
                ExpressionKind::Index(collection, index.named_children().next().filter(|_| !is_slice)?)
            }
            "call_expression" => {
                ExpressionKind::Call(node.field("function").filter(|name| name.kind() == "identifier")?)
            }
            "unary_expression" => ExpressionKind::Known(TypeKind::Other),
            "identifier" => ExpressionKind::Name,
            "member_expression" => {
                ExpressionKind::Member(node.field("object")?, node.field("property")?.text())
            }
            _ => return None,
        })
    }
}

fn parse_type<'a>(text: &'a str, at: Node<'a>, resolver: &TypeResolver<'a>) -> Option<Type<'a>> {
    let text = text.trim();
    Some(if text.ends_with(']') {
        TypeKind::Sequence(Box::new(parse_type(text.rsplit_once('[')?.0, at, resolver)?)).into()
    } else if let Some((_, value)) = text.split_once("=>").filter(|_| text.starts_with("mapping")) {
        // The value may have a name.
        let value = value.strip_suffix(')')?.trim();
        let named = value.rsplit_once(' ').filter(|_| !value.ends_with([')', ']']));
        TypeKind::Map(Box::new(parse_type(named.map_or(value, |(kind, _)| kind), at, resolver)?)).into()
    } else {
        resolver.named(at, text)
    })
}

/// The name of the field of a struct that starts with this token.
fn struct_field_name(first: Node<'_>) -> Option<Node<'_>> {
    std::iter::successors(Some(first), |token| token.next_sibling())
        .take_while(|token| token.text() != ";")
        .last()
}

fn inherits(container: Node) -> bool {
    container.children().take_while(|part| part.text() != "{").any(|part| part.text() == "is")
}

fn declare<'a>(node: Node<'a>, names: &mut NameTable<'a>) -> Option<()> {
    let parent = node.parent()?;
    match node.kind() {
        "variable_statement" | "constant" => {
            let from = if node.kind() == "constant" { 0 } else { node.span().end };
            for name in node.children().filter(|part| part.field_name() == "name") {
                let type_node = name.previous_siblings().find(|part| part.kind() == "type");
                names.bind_from(from, parent, name, TypeSource::of(TypeSource::Typed, type_node));
            }
        }
        "parameter" => {
            let (owner, name) = (parent.parent()?, node.children().skip(1).last()?);
            // The results of a `try` are not in scope in its `catch`.
            let type_node = node.field("type").filter(|_| owner.kind() == "function");
            names.bind(owner, name, TypeSource::of(TypeSource::Typed, type_node));
        }
        "try_statement" => {
            let caught = node.children().filter(|part| !part.is_named());
            caught.for_each(|token| names.bind(node, token, TypeSource::Unknown));
        }
        "container" if inherits(node) => names.mark_incomplete(node),
        "function" => {
            // A base or an import may add an overload.
            let is_alone = parent.kind() == "container" && !inherits(parent);
            let mut results = node.field("results").into_iter().flat_map(Node::named_children);
            let only = results.next().filter(|_| is_alone && results.next().is_none());
            names.bind(
                parent,
                node.field("name")?,
                TypeSource::of(TypeSource::Function, only.and_then(|only| only.field("type"))),
            );
        }
        "declaration" if node.children().next()?.text() == "struct" => {
            let name = node.children().nth(1)?;
            names.bind(parent, name, TypeSource::Unknown);
            let starts = node
                .children()
                .filter(|token| ["{", ";"].contains(&token.text()))
                .filter_map(Node::next_sibling);
            for first in starts.filter(|first| first.text() != "}") {
                names.member(name.text(), struct_field_name(first)?, TypeSource::Typed(first));
            }
        }
        _ => {}
    }
    Some(())
}
