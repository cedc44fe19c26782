//! The type rules of Go. No proof is enforced, because another file of the package may redefine any built-in name.

use super::Go;
use crate::syntax::Node;
use crate::types::{
    ExpressionKind, NameTable, Semantics, Type, TypeKind, TypeResolver, TypeRules, TypeSource,
};

const SCOPES: &[&str] = &[
    "communication_case",
    "expression_switch_statement",
    "for_statement",
    "if_statement",
    "source_file",
    "statement_list",
    "type_switch_statement",
];

impl TypeRules for Go {
    fn semantics(&self) -> Semantics {
        Semantics {
            integer_operators: Semantics::BITS,
            has_null: true,
            calls_convert: true,
            length_functions: &["cap", "len"],
            ..Semantics::USUAL
        }
    }

    fn declare<'a>(&self, node: Node<'a>, names: &mut NameTable<'a>) {
        if node.kind() == "identifier" && is_reassigned(node) {
            names.mark_reassigned(node);
        }
        declare(node, names);
    }

    fn builtin(&self, name: &str) -> Option<TypeKind<'static>> {
        Some(match name {
            "byte" | "uint" | "uint8" | "uint16" | "uint32" | "uint64" | "uintptr" => TypeKind::Unsigned,
            "rune" | "int" | "int8" | "int16" | "int32" | "int64" => TypeKind::Signed,
            "float32" | "float64" | "complex64" | "complex128" => TypeKind::Other,
            "string" => TypeKind::Text,
            _ => return None,
        })
    }

    fn resolve_type<'a>(&self, type_node: Node<'a>, resolver: &TypeResolver<'a>) -> Option<Type<'a>> {
        Some(match type_node.kind() {
            "type_identifier" => resolver.named(type_node, type_node.text()),
            "pointer_type" | "generic_type" => resolver.resolve_type(type_node.named_children().next()?),
            "slice_type" | "array_type" => resolver.sequence_of(type_node.field("element")?),
            "map_type" => TypeKind::Map(Box::new(resolver.resolve_type(type_node.field("value")?))).into(),
            "qualified_type" => TypeKind::Other.into(),
            _ => return None,
        })
    }

    fn expression_kind<'a>(&self, node: Node<'a>) -> Option<ExpressionKind<'a>> {
        let selected = |node: Node<'a>| Some((node.field("operand")?, node.field("field")?.text()));
        Some(match node.kind() {
            "identifier" => ExpressionKind::Name,
            "selector_expression" => {
                selected(node).map(|(owner, name)| ExpressionKind::Member(owner, name))?
            }
            "index_expression" => ExpressionKind::Index(node.field("operand")?, node.field("index")?),
            "composite_literal" | "type_conversion_expression" => ExpressionKind::Typed(node.field("type")?),
            "unary_expression" => match node.field("operator")?.text() {
                "&" => ExpressionKind::Reference(node.field("operand")?),
                "*" => ExpressionKind::Dereference(node.field("operand")?),
                _ => ExpressionKind::Known(TypeKind::Other),
            },
            "call_expression" => match node.field("function")? {
                name if name.kind() == "identifier" => ExpressionKind::Call(name),
                method => selected(method).map(|(owner, name)| ExpressionKind::Method(owner, name))?,
            },
            _ => return None,
        })
    }
}

/// Whether a variable is assigned here, or could be assigned through its address or from another file.
fn is_reassigned(name: Node) -> bool {
    let is_wrapping = |outer: &Node| outer.parent_is(&["parenthesized_expression", "expression_list"]);
    let Some(whole) = name.ancestors().find(|outer| !is_wrapping(outer)) else { return false };
    whole.parent().is_some_and(|outer| match outer.kind() {
        "inc_statement" | "dec_statement" => true,
        "unary_expression" => outer.text().starts_with('&'),
        "assignment_statement" | "receive_statement" => whole.field_name() == "left",
        "range_clause" => whole.field_name() == "left" && !declares(outer),
        "short_var_declaration" => whole.field_name() == "left" && is_several(whole),
        "var_spec" => whole.field_name() == "name" && !outer.ancestors().any(|above| above.kind() == "block"),
        _ => false,
    })
}

fn declares(clause: Node) -> bool {
    clause.children().any(|part| part.text() == ":=")
}

fn is_several(list: Node) -> bool {
    list.named_children().nth(1).is_some()
}

fn declare<'a>(node: Node<'a>, names: &mut NameTable<'a>) -> Option<()> {
    let declared_names = || node.children().filter(|part| part.field_name() == "name" && part.is_named());
    let typed = || TypeSource::of(TypeSource::Typed, node.field("type"));
    let result = || TypeSource::of(TypeSource::Function, node.field("result"));
    let value = |field| {
        let only =
            node.field(field).filter(|list| !is_several(*list)).and_then(|list| list.children().next());
        TypeSource::of(TypeSource::Value, only)
    };
    let mut bind = |from, name, source| {
        let scope = node.ancestors().find(|outer| outer.is(SCOPES))?;
        names.bind_from(if scope.parent().is_some() { from } else { 0 }, scope, name, source);
        Some(())
    };
    let end = node.span().end;
    match node.kind() {
        "var_spec" | "const_spec" => {
            let source = match node.field("type") {
                None if declared_names().count() == 1 => value("value"),
                _ => typed(),
            };
            declared_names().try_for_each(|name| bind(end, name, source.clone()))?;
        }
        // In `a, b := …`, one name may be an earlier variable, which keeps its type.
        "short_var_declaration" | "receive_statement" if declares(node) => {
            let left = node.field("left")?;
            let source = if is_several(left) { TypeSource::Unknown } else { value("right") };
            let source = if node.kind() == "receive_statement" { TypeSource::Unknown } else { source };
            left.named_children().try_for_each(|name| bind(end, name, source.clone()))?;
        }
        "range_clause" if declares(node) => {
            let whole = node.field("right")?;
            let mut pairs =
                node.field("left")?.named_children().zip([TypeSource::IndexOf, TypeSource::ElementOf]);
            pairs.try_for_each(|(name, source)| bind(end, name, source(whole)))?;
        }
        "type_switch_statement" => {
            let alias = node.field("alias")?;
            bind(alias.span().end, alias, TypeSource::Unknown)?;
        }
        // A defined type has the operators of its underlying type, but not its methods.
        "type_spec" | "type_alias" => {
            let is_builtin = |other: &Node| {
                other.is(&["slice_type", "array_type", "map_type"]) || Go.builtin(other.text()).is_some()
            };
            let source = TypeSource::of(TypeSource::Alias, node.field("type").filter(is_builtin));
            bind(node.span().start, node.field("name")?, source)?;
        }
        "function_declaration" => bind(0, node.field("name")?, result())?,
        "method_declaration" => {
            let mut types = node.field("receiver")?.subtree().filter(|part| part.kind() == "type_identifier");
            names.member(types.next()?.text(), node.field("name")?, result());
            types.for_each(|parameter| names.bind(node, parameter, TypeSource::Unknown));
        }
        "type_parameter_declaration" => {
            let owner = node.ancestors().nth(2)?;
            declared_names().for_each(|name| names.bind(owner, name, TypeSource::Unknown));
        }
        "parameter_declaration" | "variadic_parameter_declaration" => {
            let body = node.ancestors().nth(2)?.field("body")?;
            let source = if node.kind() == "parameter_declaration" {
                typed()
            } else {
                TypeSource::Known(TypeKind::sequence())
            };
            declared_names().for_each(|name| names.bind(body, name, source.clone()));
        }
        "field_declaration" => {
            let owner = node.ancestors().nth(3).filter(|owner| owner.kind() == "type_spec")?.field("name")?;
            declared_names().for_each(|name| names.member(owner.text(), name, typed()));
        }
        _ => {}
    }
    Some(())
}
