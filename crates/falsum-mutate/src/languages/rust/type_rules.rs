//! The type rules of Rust, which cover its types and expressions. Declarations are in `bindings`.

use super::{bindings, callee, is_macro};
use crate::Certainty;
use crate::syntax::Node;
use crate::types::{
    Arithmetic, ExpressionKind, NameTable, Semantics, Type, TypeKind, TypeResolver, TypeRules,
};

const WIDTHS: &[&str] = &["8", "16", "32", "64", "128", "size"];
/// Methods of the standard collections that give an iterator.
const ITERATORS: &[&str] = &["bytes", "chars", "into_iter", "iter", "iter_mut"];

impl TypeRules for super::Rust {
    fn semantics(&self) -> Semantics {
        Semantics { arithmetic: Arithmetic::Unsigned, length_method: "len", ..Semantics::USUAL }
    }

    fn max_certainty(&self, node: Node) -> Certainty {
        let macros = node
            .ancestors()
            .filter(|outer| outer.kind() == "call_expression" && is_macro(*outer))
            .map(|call| {
                // An assertion without a message prints its condition, and a test may expect that text.
                let is_alone = call.field("arguments").is_some_and(|list| list.named_children().count() == 1);
                let is_quoted = is_alone && callee(call).is_some_and(|name| name.ends_with("assert!"));
                if is_quoted { Certainty::Guess } else { Certainty::Declared }
            });
        macros.min().unwrap_or(Certainty::Enforced)
    }

    fn declare<'a>(&self, node: Node<'a>, names: &mut NameTable<'a>) {
        bindings::declare(node, names);
    }

    fn builtin(&self, name: &str) -> Option<TypeKind<'static>> {
        let is_integer = |sign| name.strip_prefix(sign).is_some_and(|width| WIDTHS.contains(&width));
        Some(match name {
            _ if is_integer('u') => TypeKind::Unsigned,
            _ if is_integer('i') => TypeKind::Signed,
            "f32" | "f64" => TypeKind::Other,
            "str" | "String" => TypeKind::Text,
            "Vec" | "VecDeque" | "LinkedList" | "BinaryHeap" | "HashSet" | "BTreeSet" => TypeKind::sequence(),
            "HashMap" | "BTreeMap" => TypeKind::map(),
            _ => return None,
        })
    }

    /// A reference is treated as the type that it refers to, because its members and operators behave the same.
    fn resolve_type<'a>(&self, type_node: Node<'a>, resolver: &TypeResolver<'a>) -> Option<Type<'a>> {
        Some(match type_node.kind() {
            "primitive_type" | "type_identifier" if type_node.text() != "_" => {
                resolver.named(type_node, type_node.text())
            }
            "reference_type" => resolver.resolve_type(type_node.field("type")?),
            "array_type" => resolver.sequence_of(type_node.field("element")?),
            "generic_type" => {
                let arguments: Vec<Node> = type_node.field("type_arguments")?.named_children().collect();
                match type_node.field("type")? {
                    name if name.kind() == "type_identifier" => resolver.generic(name, &arguments),
                    path => resolver.resolve_type(path),
                }
            }
            "scoped_type_identifier" if type_node.text().starts_with("std::") => {
                let kind = self.builtin(type_node.field("name")?.text()).unwrap_or(TypeKind::Other);
                Type::from(kind).at_most(Certainty::Declared)
            }
            "scoped_type_identifier" => TypeKind::Other.into(),
            _ => return None,
        })
    }

    fn expression_kind<'a>(&self, node: Node<'a>) -> Option<ExpressionKind<'a>> {
        let mut parts = node.named_children();
        Some(match node.kind() {
            "identifier" | "self" => ExpressionKind::Name,
            "field_expression" => ExpressionKind::Member(node.field("value")?, node.field("field")?.text()),
            "index_expression" => ExpressionKind::Index(parts.next()?, parts.next()?),
            "type_cast_expression" => ExpressionKind::Typed(node.field("type")?),
            "reference_expression" => ExpressionKind::Reference(node.field("value")?),
            "unary_expression" if node.text().starts_with('*') => ExpressionKind::Dereference(parts.next()?),
            "unary_expression" | "float_literal" => ExpressionKind::Known(TypeKind::Other),
            "string_literal" if node.text().starts_with('"') => ExpressionKind::Known(TypeKind::Text),
            "array_expression" => ExpressionKind::Known(TypeKind::sequence()),
            "call_expression" => return call(node, node.field("function")?),
            _ => return None,
        })
    }
}

fn call<'a>(node: Node<'a>, function: Node<'a>) -> Option<ExpressionKind<'a>> {
    if let Some(collection) = receiver(node, &["count"]).and_then(iterated) {
        return Some(ExpressionKind::Length(collection));
    }
    Some(match (function.kind(), function.text()) {
        (_, "vec!") => ExpressionKind::Standard("vec", TypeKind::sequence()),
        (_, "Vec::new" | "Vec::with_capacity") => ExpressionKind::Standard("Vec", TypeKind::sequence()),
        (_, "String::new" | "String::from") => ExpressionKind::Standard("String", TypeKind::Text),
        ("identifier", _) => ExpressionKind::Call(function),
        ("field_expression", _) => {
            ExpressionKind::Method(function.field("value")?, function.field("field")?.text())
        }
        _ => return None,
    })
}

/// The receiver of a call, if it calls one of these methods.
pub fn receiver<'a>(call: Node<'a>, methods: &[&str]) -> Option<Node<'a>> {
    let function = call.field("function")?;
    methods.contains(&function.field("field")?.text()).then(|| function.field("value"))?
}

/// The collection that an expression such as `a.iter()` goes through.
pub fn iterated(iterator: Node<'_>) -> Option<Node<'_>> {
    receiver(iterator, ITERATORS)
}
