//! Records the names that Rust code binds, and their declared types, for type inference.

use super::type_rules::{iterated, receiver};
use super::{attributes, callee, type_name};
use crate::literals::without_parentheses;
use crate::syntax::Node;
use crate::types::{NameTable, TypeSource};

const NAMES: &[&str] = &["identifier", "self", "shorthand_field_identifier"];
const LIBRARIES: &[&str] = &["alloc::", "core::", "std::"];
/// Macros that are known to declare no names, besides those whose arguments are parsed.
const NON_DECLARING_MACROS: &[&str] = &["debug", "error", "info", "panic", "trace", "unreachable", "warn"];

pub fn declare<'a>(node: Node<'a>, names: &mut NameTable<'a>) -> Option<()> {
    let (parent, end) = (node.parent()?, node.span().end);
    let typed = || TypeSource::of(TypeSource::Typed, node.field("type"));
    match node.kind() {
        "let_declaration" => {
            let source = match node.field("type") {
                // A `#[cfg]` attribute may remove the declaration.
                _ if !attributes::on(node).is_empty() => TypeSource::Unknown,
                Some(_) => typed(),
                None => TypeSource::of(TypeSource::Value, node.field("value")),
            };
            pattern(names, (end, parent), node.field("pattern")?, &source);
        }
        _ if parent.is(&["parameters", "closure_parameters"]) && node.kind() != "self_parameter" => {
            let inner = node.field("pattern").filter(|_| node.kind() == "parameter");
            let source = inner.map_or(TypeSource::Unknown, |_| typed());
            pattern(names, (parent.span().end, parent.parent()?), inner.unwrap_or(node), &source);
        }
        "for_expression" => bind_loop_variable(
            names,
            (node.field("body")?.span().start, node),
            node.field("pattern")?,
            without_parentheses(node.field("value")?),
        ),
        "let_condition" => {
            let owners = ["if_expression", "while_expression", "match_arm"];
            let scope = node.ancestors().find(|outer| outer.is(&owners))?;
            pattern(names, (end, scope), node.field("pattern")?, &TypeSource::Unknown);
        }
        "match_pattern" => pattern(names, (0, parent), node.children().next()?, &TypeSource::Unknown),
        "macro_invocation" if !NON_DECLARING_MACROS.contains(&callee(node)?) => {
            let scope = if parent.kind() == "expression_statement" { parent.parent()? } else { parent };
            if scope.kind() == "block" {
                pattern(names, (end, scope), node, &TypeSource::Unknown);
            }
        }
        "type_parameter" | "const_parameter" => names.bind(parent.parent()?, node.field("name")?, typed()),
        "use_declaration" => import(names, parent, node.field("argument")?),
        "impl_item" | "trait_item" => {
            names.bind_implicit(node, "self", typed());
            names.bind_implicit(node, "Self", TypeSource::of(TypeSource::Alias, node.field("type")));
            names.bind(parent, node.field("name")?, TypeSource::Unknown);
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

fn pattern<'a>(
    names: &mut NameTable<'a>,
    scope_from: (usize, Node<'a>),
    pattern: Node<'a>,
    source: &TypeSource<'a>,
) {
    names.bind_pattern(scope_from, pattern, NAMES, source);
}

fn bind_loop_variable<'a>(
    names: &mut NameTable<'a>,
    scope_from: (usize, Node<'a>),
    bound: Node<'a>,
    value: Node<'a>,
) {
    let counted = receiver(value, &["enumerate"]).and_then(iterated);

    if let Some(collection) = counted.filter(|_| bound.kind() == "tuple_pattern") {
        for (index, part) in bound.children().skip(1).enumerate() {
            pattern(
                names,
                scope_from,
                part,
                &if index == 0 { TypeSource::IndexOf(collection) } else { TypeSource::Unknown },
            );
        }
        return;
    }
    let mut ends = value.named_children();
    let source = match (value.kind(), ends.next(), ends.next()) {
        ("range_expression", Some(start), end) => TypeSource::Between(start, end.unwrap_or(start)),
        _ => TypeSource::ElementOf(receiver(value, &["iter"]).unwrap_or(value)),
    };
    pattern(names, scope_from, bound, &source);
}

fn import<'a>(names: &mut NameTable<'a>, scope: Node<'a>, tree: Node<'a>) {
    let is_standard = LIBRARIES.iter().any(|library| tree.text().starts_with(library));
    for part in tree.subtree() {
        if part.kind() == "use_wildcard" {
            names.mark_incomplete(scope);
        } else if part.kind() == "identifier" && part.field_name() != "path" {
            let keeps_name = is_standard && part.field_name() != "alias";
            names.bind(scope, part, if keeps_name { TypeSource::Library } else { TypeSource::Unknown });
        }
    }
}

fn item<'a>(node: Node<'a>, parent: Node<'a>, names: &mut NameTable<'a>) -> Option<()> {
    let (name, result) = (node.field("name")?, node.field("return_type"));
    let is_async =
        node.children().any(|part| part.kind() == "function_modifiers" && part.text().contains("async"));
    let source = match node.kind() {
        "const_item" | "static_item" => TypeSource::of(TypeSource::Typed, node.field("type")),
        "type_item" => TypeSource::of(TypeSource::Alias, node.field("type")),
        _ => TypeSource::of(TypeSource::Function, result.filter(|_| !is_async)),
    };
    if node.kind() == "mod_item" {
        // A module does not see the names of the module around it.
        node.field("body").into_iter().for_each(|body| names.mark_incomplete(body));
    }
    match parent.parent().filter(|_| parent.kind() == "declaration_list") {
        Some(owner) if owner.kind() == "trait_item" || owner.field("trait").is_some() => {
            // A trait can give a standard collection another `len`.
            if name.text() == "len" && result.is_none_or(|result| result.text() != "usize") {
                names.mark_unresolvable("len");
            }
        }
        Some(owner) if owner.kind() == "impl_item" => {
            let inner = owner.field("type").filter(|inner| !inner.text().contains("::"))?;
            if matches!(source, TypeSource::Function(_)) {
                names.member(type_name(inner), name, source);
            }
        }
        Some(owner) if owner.kind() == "foreign_mod_item" => names.bind(owner.parent()?, name, source),
        _ => names.bind(parent, name, source),
    }
    Some(())
}
