//! What Solidity's declarations tell the prover. No proof is enforced, since a test may count gas.

use super::Solidity;
use crate::equivalence::{Arithmetic, Form, Names, Reader, Semantics, Shape, Source, Type, Typing};
use crate::syntax::Node;

const UNSIGNED_GLOBALS: &[&str] = &["block.number", "block.timestamp", "msg.value"];
/// A longer type is not read, which bounds how deeply one nests.
const LONGEST_TYPE: usize = 400;

impl Typing for Solidity {
    /// An operator of the user's takes two values of its own type, and so never a literal.
    fn semantics(&self) -> Semantics {
        Semantics {
            arithmetic: Arithmetic::Unsigned,
            integer_operators: Semantics::ALL,
            calls_convert: true,
            length_member: "length",
            ..Semantics::USUAL
        }
    }

    fn declare<'a>(&self, node: Node<'a>, names: &mut Names<'a>) {
        declare(node, names);
    }

    fn builtin(&self, name: &str) -> Option<Shape<'static>> {
        let is_integer = |start| {
            name.strip_prefix(start).is_some_and(|bits: &str| {
                bits.is_empty() || bits.parse::<u16>().is_ok_and(|bits| bits <= 256 && bits.is_multiple_of(8))
            })
        };
        Some(match name {
            _ if is_integer("uint") => Shape::Unsigned,
            _ if is_integer("int") => Shape::Signed,
            "bytes" | "string" => Shape::Text,
            _ => return None,
        })
    }

    /// The fields of a struct are mere tokens, so there the type is given by its first.
    fn denoted<'a>(&self, spelling: Node<'a>, reader: &Reader<'a>) -> Option<Type<'a>> {
        let last = if spelling.is_named() { spelling } else { field_name(spelling)?.before().next()? };
        let text = &spelling.source()[spelling.span().start..last.span().end];
        (text.len() <= LONGEST_TYPE && !text.contains('/')).then(|| spelled(text, spelling, reader))?
    }

    fn form<'a>(&self, node: Node<'a>) -> Option<Form<'a>> {
        if UNSIGNED_GLOBALS.contains(&node.text()) {
            return Some(Form::Standard(node.field("object")?.text(), Shape::Unsigned));
        }
        let mut parts = node.named_children();
        Some(match node.kind() {
            "index_expression" => {
                let (whole, index) = (parts.next()?, parts.next()?);
                let is_slice = index.children().any(|part| part.text() == ":");
                Form::Index(whole, index.named_children().next().filter(|_| !is_slice)?)
            }
            "call_expression" => {
                Form::Call(node.field("function").filter(|name| name.kind() == "identifier")?)
            }
            "unary_expression" => Form::Is(Shape::Other),
            "identifier" => Form::Name,
            "member_expression" => Form::Member(node.field("object")?, node.field("property")?.text()),
            _ => return None,
        })
    }
}

fn spelled<'a>(text: &'a str, at: Node<'a>, reader: &Reader<'a>) -> Option<Type<'a>> {
    let text = text.trim();
    Some(if text.ends_with(']') {
        Shape::Sequence(Box::new(spelled(text.rsplit_once('[')?.0, at, reader)?)).into()
    } else if let Some((_, value)) = text.split_once("=>").filter(|_| text.starts_with("mapping")) {
        // The value may have a name.
        let value = value.strip_suffix(')')?.trim();
        let named = value.rsplit_once(' ').filter(|_| !value.ends_with([')', ']']));
        Shape::Map(Box::new(spelled(named.map_or(value, |(kind, _)| kind), at, reader)?)).into()
    } else {
        reader.named(at, text)
    })
}

/// The name of the field of a struct that starts with this token.
fn field_name(first: Node<'_>) -> Option<Node<'_>> {
    std::iter::successors(Some(first), |token| token.next()).take_while(|token| token.text() != ";").last()
}

fn inherits(container: Node) -> bool {
    container.children().take_while(|part| part.text() != "{").any(|part| part.text() == "is")
}

fn declare<'a>(node: Node<'a>, names: &mut Names<'a>) -> Option<()> {
    let parent = node.parent()?;
    match node.kind() {
        "variable_statement" | "constant" => {
            let from = if node.kind() == "constant" { 0 } else { node.span().end };
            for name in node.children().filter(|part| part.role() == "name") {
                let spelling = name.before().find(|part| part.kind() == "type");
                names.bind_from(from, parent, name, Source::of(Source::Typed, spelling));
            }
        }
        "parameter" => {
            let (owner, name) = (parent.parent()?, node.children().skip(1).last()?);
            // What a `try` returns is not seen in its `catch`.
            let spelling = node.field("type").filter(|_| owner.kind() == "function");
            names.bind(owner, name, Source::of(Source::Typed, spelling));
        }
        "try_statement" => {
            let caught = node.children().filter(|part| !part.is_named());
            caught.for_each(|token| names.bind(node, token, Source::Unknown));
        }
        "container" if inherits(node) => names.open(node),
        "function" => {
            // A base or an import may add an overload.
            let is_alone = parent.kind() == "container" && !inherits(parent);
            let mut results = node.field("results").into_iter().flat_map(Node::named_children);
            let only = results.next().filter(|_| is_alone && results.next().is_none());
            names.bind(
                parent,
                node.field("name")?,
                Source::of(Source::Function, only.and_then(|only| only.field("type"))),
            );
        }
        "declaration" if node.children().next()?.text() == "struct" => {
            let name = node.children().nth(1)?;
            names.bind(parent, name, Source::Unknown);
            let starts =
                node.children().filter(|token| ["{", ";"].contains(&token.text())).filter_map(Node::next);
            for first in starts.filter(|first| first.text() != "}") {
                names.member(name.text(), field_name(first)?, Source::Typed(first));
            }
        }
        _ => {}
    }
    Some(())
}
