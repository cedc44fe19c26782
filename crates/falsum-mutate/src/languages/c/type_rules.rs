//! The type rules of C and C++, which cover parameters and locals. No proof is enforced, because a header may
//! define any name as a macro.

use super::CFamily;
use crate::Certainty;
use crate::syntax::Node;
use crate::types::{
    Arithmetic, ExpressionKind, NameTable, Semantics, Type, TypeKind, TypeResolver, TypeRules, TypeSource,
};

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

impl TypeRules for CFamily {
    fn semantics(&self) -> Semantics {
        Semantics {
            arithmetic: Arithmetic::Promoting,
            shifts_signed: false,
            has_null: true,
            ..Semantics::USUAL
        }
    }

    /// A macro may turn its arguments into strings, or expand them where precedence differs.
    fn max_certainty(&self, node: Node) -> Certainty {
        // In a header, `1` stands in for `true` and could choose another overload.
        let is_passed = *self == Self::Header && node.parent_is(&["argument_list"]);
        if is_passed || node.ancestors().any(calls_macro) { Certainty::Guess } else { Certainty::Declared }
    }

    fn declare<'a>(&self, node: Node<'a>, names: &mut NameTable<'a>) {
        declare(node, names);
    }

    fn resolve_type<'a>(&self, type_node: Node<'a>, resolver: &TypeResolver<'a>) -> Option<Type<'a>> {
        if type_node.kind() == "type_descriptor" && type_node.field("declarator").is_none() {
            return Some(resolver.resolve_type(type_node.field("type")?));
        }
        let kinds = type_node.text().trim_start_matches("std::").split_whitespace().map(|word| match word {
            _ if resolver.names().is_unresolvable(word) => TypeKind::Other,
            "unsigned" | "size_t" | "uintptr_t" | "uint8_t" | "uint16_t" | "uint32_t" | "uint64_t" => {
                TypeKind::Unsigned
            }
            "signed" | "char" | "short" | "int" | "long" => TypeKind::Signed,
            "ptrdiff_t" | "ssize_t" | "int8_t" | "int16_t" | "int32_t" | "int64_t" => TypeKind::Signed,
            _ => TypeKind::Other,
        });
        // A type may have several words, as in `long double` or `long unsigned`.
        kinds.max_by_key(|kind| (*kind == TypeKind::Other, *kind == TypeKind::Unsigned)).map(Type::from)
    }

    fn expression_kind<'a>(&self, node: Node<'a>) -> Option<ExpressionKind<'a>> {
        let member = |node: Node<'a>| Some((node.field("argument")?, node.field("field")?.text()));
        Some(match node.kind() {
            "identifier" => ExpressionKind::Name,
            "field_expression" => member(node).map(|(owner, name)| ExpressionKind::Member(owner, name))?,
            "call_expression" => {
                member(node.field("function")?).map(|(owner, name)| ExpressionKind::Method(owner, name))?
            }
            "cast_expression" => ExpressionKind::Typed(node.field("type")?),
            "sizeof_expression" => ExpressionKind::Known(TypeKind::Unsigned),
            "unary_expression" => ExpressionKind::Known(TypeKind::Other),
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

fn declare<'a>(node: Node<'a>, names: &mut NameTable<'a>) -> Option<()> {
    let mut mark_unresolvable = |part: Node<'a>| {
        part.subtree().filter(|word| word.is_named()).for_each(|word| names.mark_unresolvable(word.text()))
    };
    match node.kind() {
        "preproc_def" | "preproc_function_def" | "alias_declaration" | "enumerator" => {
            mark_unresolvable(node.field("name")?)
        }
        "type_definition" => {
            node.children().filter(|part| part.field_name() == "declarator").for_each(mark_unresolvable)
        }
        "lambda_capture_initializer" => mark_unresolvable(node.field("left")?),
        "type_parameter_declaration" | "using_declaration" if !node.text().contains("std::") => {
            mark_unresolvable(node)
        }
        // A name that is not declared here may belong to a class or a namespace.
        "function_definition" | "field_declaration_list" => names.mark_incomplete(node),
        // A macro may declare the names that are passed to it.
        "expression_statement" if node.children().next().is_some_and(calls_macro) => {
            let scope = node.ancestors().find(|outer| outer.is(SCOPES))?;
            names.bind_pattern((node.span().end, scope), node, &["identifier"], &TypeSource::Unknown);
        }
        "declaration" | "for_range_loop" | "variadic_parameter_declaration" => variables(node, names)?,
        _ if node.is(PARAMETERS) => variables(node, names)?,
        _ => {}
    }
    Some(())
}

fn variables<'a>(node: Node<'a>, names: &mut NameTable<'a>) -> Option<()> {
    let scope = node.ancestors().find(|outer| outer.is(SCOPES))?;
    let is_typed_here = match node.kind() {
        // This excludes the parameters of a prototype or of a function pointer.
        _ if node.is(PARAMETERS) => {
            let inner = super::declared(scope).filter_map(|part| part.field("parameters")).last();
            scope.kind() == "function_definition" && inner == node.parent()
        }
        "declaration" => node.parent() == Some(scope),
        _ => false,
    };
    let is_volatile = node.children().any(|part| part.text() == "volatile");
    let source =
        TypeSource::of(TypeSource::Typed, node.field("type").filter(|_| is_typed_here && !is_volatile));
    for declarator in node.children().filter(|part| part.field_name() == "declarator") {
        let inner = declarator
            .field("declarator")
            .filter(|_| declarator.kind() == "init_declarator")
            .unwrap_or(declarator);
        // A pointer or an array is not a number.
        let source =
            if inner.kind() == "identifier" { source.clone() } else { TypeSource::Known(TypeKind::Other) };
        for name in inner.subtree().filter(|part| part.kind() == "identifier") {
            names.bind_from(inner.span().start, scope, name, source.clone());
        }
    }
    Some(())
}
