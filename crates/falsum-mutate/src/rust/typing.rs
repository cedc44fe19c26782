//! What Rust's types and expressions tell the prover.

use super::{bindings, callee, is_macro};
use crate::Ground;
use crate::equivalence::{Arithmetic, Form, Names, Reader, Semantics, Shape, Type, Typing};
use crate::syntax::Node;

const WIDTHS: &[&str] = &["8", "16", "32", "64", "128", "size"];
/// Methods of the standard collections that give an iterator.
const ITERATORS: &[&str] = &["bytes", "chars", "into_iter", "iter", "iter_mut"];

impl Typing for super::Rust {
    fn semantics(&self) -> Semantics {
        Semantics { arithmetic: Arithmetic::Unsigned, length_method: "len", ..Semantics::USUAL }
    }

    fn ceiling(&self, node: Node) -> Ground {
        let macros = node
            .lineage()
            .filter(|outer| outer.kind() == "call_expression" && is_macro(*outer))
            .map(|call| {
                // An assertion with no message quotes its condition, and a test may expect those words.
                let is_alone = call.field("arguments").is_some_and(|list| list.named_children().count() == 1);
                let is_quoted = is_alone && callee(call).is_some_and(|name| name.ends_with("assert!"));
                if is_quoted { Ground::Guess } else { Ground::Declared }
            });
        macros.min().unwrap_or(Ground::Enforced)
    }

    fn declare<'a>(&self, node: Node<'a>, names: &mut Names<'a>) {
        bindings::declare(node, names);
    }

    fn builtin(&self, name: &str) -> Option<Shape<'static>> {
        let is_integer = |sign| name.strip_prefix(sign).is_some_and(|width| WIDTHS.contains(&width));
        Some(match name {
            _ if is_integer('u') => Shape::Unsigned,
            _ if is_integer('i') => Shape::Signed,
            "f32" | "f64" => Shape::Other,
            "str" | "String" => Shape::Text,
            "Vec" | "VecDeque" | "LinkedList" | "BinaryHeap" | "HashSet" | "BTreeSet" => Shape::sequence(),
            "HashMap" | "BTreeMap" => Shape::map(),
            _ => return None,
        })
    }

    /// A reference counts as what it refers to. It has the same members, and the operators that it has agree.
    fn denoted<'a>(&self, spelling: Node<'a>, reader: &Reader<'a>) -> Option<Type<'a>> {
        Some(match spelling.kind() {
            "primitive_type" | "type_identifier" if spelling.text() != "_" => {
                reader.named(spelling, spelling.text())
            }
            "reference_type" => reader.denoted(spelling.field("type")?),
            "array_type" => reader.sequence_of(spelling.field("element")?),
            "generic_type" => {
                let arguments: Vec<Node> = spelling.field("type_arguments")?.named_children().collect();
                match spelling.field("type")? {
                    name if name.kind() == "type_identifier" => reader.generic(name, &arguments),
                    path => reader.denoted(path),
                }
            }
            "scoped_type_identifier" if spelling.text().starts_with("std::") => {
                let shape = self.builtin(spelling.field("name")?.text()).unwrap_or(Shape::Other);
                Type::from(shape).at_most(Ground::Declared)
            }
            "scoped_type_identifier" => Shape::Other.into(),
            _ => return None,
        })
    }

    fn form<'a>(&self, node: Node<'a>) -> Option<Form<'a>> {
        let mut parts = node.named_children();
        Some(match node.kind() {
            "identifier" | "self" => Form::Name,
            "field_expression" => Form::Member(node.field("value")?, node.field("field")?.text()),
            "index_expression" => Form::Index(parts.next()?, parts.next()?),
            "type_cast_expression" => Form::Typed(node.field("type")?),
            "reference_expression" => Form::Reference(node.field("value")?),
            "unary_expression" if node.text().starts_with('*') => Form::Target(parts.next()?),
            "unary_expression" | "float_literal" => Form::Is(Shape::Other),
            "string_literal" if node.text().starts_with('"') => Form::Is(Shape::Text),
            "array_expression" => Form::Is(Shape::sequence()),
            "call_expression" => return call(node, node.field("function")?),
            _ => return None,
        })
    }
}

fn call<'a>(node: Node<'a>, function: Node<'a>) -> Option<Form<'a>> {
    if let Some(whole) = receiver(node, &["count"]).and_then(iterated) {
        return Some(Form::Length(whole));
    }
    Some(match (function.kind(), function.text()) {
        (_, "vec!") => Form::Standard("vec", Shape::sequence()),
        (_, "Vec::new" | "Vec::with_capacity") => Form::Standard("Vec", Shape::sequence()),
        (_, "String::new" | "String::from") => Form::Standard("String", Shape::Text),
        ("identifier", _) => Form::Call(function),
        ("field_expression", _) => Form::Method(function.field("value")?, function.field("field")?.text()),
        _ => return None,
    })
}

/// What a call of one of these methods is made on.
pub fn receiver<'a>(call: Node<'a>, methods: &[&str]) -> Option<Node<'a>> {
    let function = call.field("function")?;
    methods.contains(&function.field("field")?.text()).then(|| function.field("value"))?
}

/// The collection that an expression such as `a.iter()` goes through.
pub fn iterated(iterator: Node<'_>) -> Option<Node<'_>> {
    receiver(iterator, ITERATORS)
}
