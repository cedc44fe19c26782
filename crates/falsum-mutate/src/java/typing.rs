//! What Java's declarations tell the prover.

use super::{Java, TYPES};
use crate::Ground;
use crate::equivalence::{Arithmetic, Form, Names, Reader, Semantics, Shape, Source, Type, Typing};
use crate::syntax::Node;

const BODIES: &[&str] = &["annotation_type_body", "class_body", "enum_body", "interface_body"];
const BLOCKS: &[&str] = &["block", "constructor_body", "for_statement", "switch_block"];
/// Nodes that bind the names directly in them.
const PATTERNS: &[&str] = &["inferred_parameters", "record_pattern_component", "type_pattern"];

impl Typing for Java {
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

    fn ceiling(&self, _: Node) -> Ground {
        Ground::Enforced
    }

    fn declare<'a>(&self, node: Node<'a>, names: &mut Names<'a>) {
        declare(node, names);
    }

    fn denoted<'a>(&self, spelling: Node<'a>, reader: &Reader<'a>) -> Option<Type<'a>> {
        Some(match (spelling.kind(), spelling.text()) {
            ("integral_type", "char") => Shape::Unsigned.into(),
            ("integral_type", _) => Shape::Signed.into(),
            ("array_type", _) if spelling.field("dimensions")?.text() == "[]" => {
                reader.sequence_of(spelling.field("element")?)
            }
            ("array_type", _) => Shape::sequence().into(),
            // The package may have a class of that name.
            ("type_identifier", "String") if reader.names().count("String") == 0 => {
                Type::from(Shape::Text).at_most(Ground::Declared)
            }
            _ => Shape::Other.into(),
        })
    }

    fn form<'a>(&self, node: Node<'a>) -> Option<Form<'a>> {
        Some(match node.kind() {
            "identifier" | "this" => Form::Name,
            "field_access" => Form::Member(node.field("object")?, node.field("field")?.text()),
            "method_invocation" => Form::Method(node.field("object")?, node.field("name")?.text()),
            "array_access" => Form::Index(node.field("array")?, node.field("index")?),
            "cast_expression" => Form::Typed(node.field("type")?),
            "decimal_floating_point_literal" | "string_literal" | "unary_expression" => {
                Form::Is(Shape::Other)
            }
            _ => return None,
        })
    }
}

/// `holder` has the name, and any brackets after it.
fn declared<'a>(holder: Node<'a>, spelling: Option<Node<'a>>) -> Source<'a> {
    match holder.field("dimensions") {
        Some(_) => Source::Is(Shape::sequence()),
        None => Source::of(Source::Typed, spelling.filter(|spelling| spelling.text() != "var")),
    }
}

fn declare<'a>(node: Node<'a>, names: &mut Names<'a>) -> Option<()> {
    let parent = node.parent()?;
    let around = || node.lineage().skip(1).find(|outer| outer.is(BLOCKS) || outer.is(BODIES));
    match node.kind() {
        // Any class may inherit fields.
        _ if node.is(BODIES) => {
            names.open(node);
            let class = parent.field("name").filter(|_| parent.is(TYPES));
            names.imply(node, "this", Source::of(Source::Instance, class));
        }
        "variable_declarator" if parent.kind() == "spread_parameter" => {
            names.bind(parent.lineage().nth(2)?, node.field("name")?, Source::Is(Shape::sequence()));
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
        "type_parameter" => names.bind_pattern((0, parent), node, &["type_identifier"], &Source::Unknown),
        "import_declaration" => {
            names.bind(parent, node.subtree().filter(|part| part.is_named()).last()?, Source::Unknown)
        }
        _ if node.is(TYPES) => names.bind(parent, node.field("name")?, Source::Unknown),
        // How far the name of a pattern reaches depends on the flow, so these are given up.
        "identifier" => {
            let binds = match parent.kind() {
                "catch_formal_parameter" | "enum_constant" | "instanceof_expression" | "resource" => {
                    node.role() == "name"
                }
                "lambda_expression" => node.role() == "parameters",
                _ => parent.is(PATTERNS),
            };
            if binds {
                names.spoil(node.text());
            }
        }
        _ => {}
    }
    Some(())
}
