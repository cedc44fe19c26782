//! Where Rust binds names, and what each is declared to be.

use super::typing::{iterated, receiver};
use super::{attributes, callee, type_name};
use crate::equivalence::{Names, Source, bare};
use crate::syntax::Node;

const NAMES: &[&str] = &["identifier", "self", "shorthand_field_identifier"];
const LIBRARIES: &[&str] = &["alloc::", "core::", "std::"];
/// Macros that are known to declare nothing, beside those whose arguments are parsed.
const HARMLESS: &[&str] = &["debug", "error", "info", "panic", "trace", "unreachable", "warn"];

pub fn declare<'a>(node: Node<'a>, names: &mut Names<'a>) -> Option<()> {
    let (parent, end) = (node.parent()?, node.span().end);
    let typed = || Source::of(Source::Typed, node.field("type"));
    match node.kind() {
        "let_declaration" => {
            let source = match node.field("type") {
                // It may be configured away.
                _ if !attributes::on(node).is_empty() => Source::Unknown,
                Some(_) => typed(),
                None => Source::of(Source::Value, node.field("value")),
            };
            pattern(names, (end, parent), node.field("pattern")?, &source);
        }
        _ if parent.is(&["parameters", "closure_parameters"]) && node.kind() != "self_parameter" => {
            let own = node.field("pattern").filter(|_| node.kind() == "parameter");
            let source = own.map_or(Source::Unknown, |_| typed());
            pattern(names, (parent.span().end, parent.parent()?), own.unwrap_or(node), &source);
        }
        "for_expression" => each(
            names,
            (node.field("body")?.span().start, node),
            node.field("pattern")?,
            bare(node.field("value")?),
        ),
        "let_condition" => {
            let owners = ["if_expression", "while_expression", "match_arm"];
            let scope = node.lineage().find(|outer| outer.is(&owners))?;
            pattern(names, (end, scope), node.field("pattern")?, &Source::Unknown);
        }
        "match_pattern" => pattern(names, (0, parent), node.children().next()?, &Source::Unknown),
        "macro_invocation" if !HARMLESS.contains(&callee(node)?) => {
            let scope = if parent.kind() == "expression_statement" { parent.parent()? } else { parent };
            if scope.kind() == "block" {
                pattern(names, (end, scope), node, &Source::Unknown);
            }
        }
        "type_parameter" | "const_parameter" => names.bind(parent.parent()?, node.field("name")?, typed()),
        "use_declaration" => import(names, parent, node.field("argument")?),
        "impl_item" | "trait_item" => {
            names.imply(node, "self", typed());
            names.imply(node, "Self", Source::of(Source::Alias, node.field("type")));
            names.bind(parent, node.field("name")?, Source::Unknown);
        }
        "field_declaration" => {
            let owner = parent.parent().filter(|owner| owner.kind() == "struct_item")?;
            names.member(owner.field("name")?.text(), node.field("name")?, typed());
        }
        kind if kind.ends_with("_item") || kind == "macro_definition" => item(node, parent, names)?,
        _ => {}
    }
    Some(())
}

fn pattern<'a>(names: &mut Names<'a>, place: (usize, Node<'a>), pattern: Node<'a>, source: &Source<'a>) {
    names.bind_pattern(place, pattern, NAMES, source);
}

fn each<'a>(names: &mut Names<'a>, place: (usize, Node<'a>), bound: Node<'a>, value: Node<'a>) {
    let counted = receiver(value, &["enumerate"]).and_then(iterated);

    if let Some(whole) = counted.filter(|_| bound.kind() == "tuple_pattern") {
        for (index, part) in bound.children().skip(1).enumerate() {
            pattern(names, place, part, &if index == 0 { Source::Place(whole) } else { Source::Unknown });
        }
        return;
    }
    let mut ends = value.named_children();
    let source = match (value.kind(), ends.next(), ends.next()) {
        ("range_expression", Some(start), end) => Source::Between(start, end.unwrap_or(start)),
        _ => Source::Each(receiver(value, &["iter"]).unwrap_or(value)),
    };
    pattern(names, place, bound, &source);
}

fn import<'a>(names: &mut Names<'a>, scope: Node<'a>, tree: Node<'a>) {
    let is_standard = LIBRARIES.iter().any(|library| tree.text().starts_with(library));
    for part in tree.subtree() {
        if part.kind() == "use_wildcard" {
            names.open(scope);
        } else if part.kind() == "identifier" && part.role() != "path" {
            let keeps_name = is_standard && part.role() != "alias";
            names.bind(scope, part, if keeps_name { Source::Library } else { Source::Unknown });
        }
    }
}

fn item<'a>(node: Node<'a>, parent: Node<'a>, names: &mut Names<'a>) -> Option<()> {
    let (name, result) = (node.field("name")?, node.field("return_type"));
    let is_async =
        node.children().any(|part| part.kind() == "function_modifiers" && part.text().contains("async"));
    let source = match node.kind() {
        "const_item" | "static_item" => Source::of(Source::Typed, node.field("type")),
        "type_item" => Source::of(Source::Alias, node.field("type")),
        _ => Source::of(Source::Function, result.filter(|_| !is_async)),
    };
    if node.kind() == "mod_item" {
        // The names around a module do not reach into it.
        node.field("body").into_iter().for_each(|body| names.open(body));
    }
    match parent.parent().filter(|_| parent.kind() == "declaration_list") {
        Some(owner) if owner.kind() == "trait_item" || owner.field("trait").is_some() => {
            // A trait can give a standard collection another `len`.
            if name.text() == "len" && result.is_none_or(|result| result.text() != "usize") {
                names.spoil("len");
            }
        }
        Some(owner) if owner.kind() == "impl_item" => {
            let own = owner.field("type").filter(|own| !own.text().contains("::"))?;
            if matches!(source, Source::Function(_)) {
                names.member(type_name(own), name, source);
            }
        }
        Some(owner) if owner.kind() == "foreign_mod_item" => names.bind(owner.parent()?, name, source),
        _ => names.bind(parent, name, source),
    }
    Some(())
}
