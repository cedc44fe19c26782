//! The type rules of Java, which cover parameters, locals, fields and casts.

use super::{Java, TYPES};
use crate::Certainty;
use crate::syntax::Node;
use crate::types::{
    Arithmetic, ExpressionKind, NameTable, Semantics, Type, TypeKind, TypeResolver, TypeRules, TypeSource,
};

const BODIES: &[&str] = &["annotation_type_body", "class_body", "enum_body", "interface_body"];
const BLOCKS: &[&str] = &["block", "constructor_body", "for_statement", "switch_block"];
/// Nodes whose identifier children are new variables.
const PATTERNS: &[&str] = &["inferred_parameters", "record_pattern_component", "type_pattern"];

impl TypeRules for Java {
    fn semantics(&self) -> Semantics {
        Semantics {
            arithmetic: Arithmetic::Promoting,
            integer_operators: Semantics::BITS,
            has_null: true,
            length_member: "length",
            length_method: "length",
            ..Semantics::USUAL
        }
    }

    fn max_certainty(&self, _: Node) -> Certainty {
        Certainty::Enforced
    }

    fn declare<'a>(&self, node: Node<'a>, names: &mut NameTable<'a>) {
        declare(node, names);
    }

    fn resolve_type<'a>(&self, type_node: Node<'a>, resolver: &TypeResolver<'a>) -> Option<Type<'a>> {
        Some(match (type_node.kind(), type_node.text()) {
            ("integral_type", "char") => TypeKind::Unsigned.into(),
            ("integral_type", _) => TypeKind::Signed.into(),
            ("array_type", _) if type_node.field("dimensions")?.text() == "[]" => {
                resolver.sequence_of(type_node.field("element")?)
            }
            ("array_type", _) => TypeKind::sequence().into(),
            // The package may have a class of that name.
            ("type_identifier", "String") if resolver.names().count("String") == 0 => {
                Type::from(TypeKind::Text).at_most(Certainty::Declared)
            }
            _ => TypeKind::Other.into(),
        })
    }

    fn expression_kind<'a>(&self, node: Node<'a>) -> Option<ExpressionKind<'a>> {
        Some(match node.kind() {
            "identifier" | "this" => ExpressionKind::Name,
            "field_access" => ExpressionKind::Member(node.field("object")?, node.field("field")?.text()),
            "method_invocation" => ExpressionKind::Method(node.field("object")?, node.field("name")?.text()),
            "array_access" => ExpressionKind::Index(node.field("array")?, node.field("index")?),
            "cast_expression" => ExpressionKind::Typed(node.field("type")?),
            "decimal_floating_point_literal" | "string_literal" | "unary_expression" => {
                ExpressionKind::Known(TypeKind::Other)
            }
            _ => return None,
        })
    }
}

/// `holder` is the node with the variable's name, which may be followed by brackets as in `int a[]`.
fn declared<'a>(holder: Node<'a>, type_node: Option<Node<'a>>) -> TypeSource<'a> {
    match holder.field("dimensions") {
        Some(_) => TypeSource::Known(TypeKind::sequence()),
        None => TypeSource::of(TypeSource::Typed, type_node.filter(|type_node| type_node.text() != "var")),
    }
}

fn declare<'a>(node: Node<'a>, names: &mut NameTable<'a>) -> Option<()> {
    let parent = node.parent()?;
    let around = || node.ancestors().skip(1).find(|outer| outer.is(BLOCKS) || outer.is(BODIES));
    match node.kind() {
        // Any class may inherit fields.
        _ if node.is(BODIES) => {
            names.mark_incomplete(node);
            let class = parent.field("name").filter(|_| parent.is(TYPES));
            names.bind_implicit(node, "this", TypeSource::of(TypeSource::Instance, class));
        }
        "variable_declarator" if parent.kind() == "spread_parameter" => {
            names.bind(
                parent.ancestors().nth(2)?,
                node.field("name")?,
                TypeSource::Known(TypeKind::sequence()),
            );
        }
        "variable_declarator" => {
            let (scope, name, source) =
                (around()?, node.field("name")?, declared(node, parent.field("type")));
            let from = if scope.is(BODIES) { 0 } else { node.span().start };
            names.bind_from(from, scope, name, source.clone());
            let class = scope.parent().filter(|class| class.is(TYPES) && scope.is(BODIES))?;
            names.member(class.field("name")?.text(), name, source);
        }
        "formal_parameter" | "enhanced_for_statement" => {
            let owner = if node.kind() == "formal_parameter" { parent.parent()? } else { node };
            names.bind(owner.field("body")?, node.field("name")?, declared(node, node.field("type")));
        }
        "type_parameter" => names.bind_pattern((0, parent), node, &["type_identifier"], &TypeSource::Unknown),
        "import_declaration" => {
            names.bind(parent, node.subtree().filter(|part| part.is_named()).last()?, TypeSource::Unknown)
        }
        _ if node.is(TYPES) => names.bind(parent, node.field("name")?, TypeSource::Unknown),
        // The scope of a pattern variable depends on control flow, so these names are not resolved at all.
        "identifier" => {
            let binds = match parent.kind() {
                "catch_formal_parameter" | "enum_constant" | "instanceof_expression" | "resource" => {
                    node.field_name() == "name"
                }
                "lambda_expression" => node.field_name() == "parameters",
                _ => parent.is(PATTERNS),
            };
            if binds {
                names.mark_unresolvable(node.text());
            }
        }
        _ => {}
    }
    Some(())
}
