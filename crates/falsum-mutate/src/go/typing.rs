//! What Go's declarations tell the prover. Another file of the package may redefine any built-in name.

use super::Go;
use crate::equivalence::{Form, Names, Reader, Semantics, Shape, Source, Type, Typing};
use crate::syntax::Node;

const SCOPES: &[&str] = &[
    "communication_case",
    "expression_switch_statement",
    "for_statement",
    "if_statement",
    "source_file",
    "statement_list",
    "type_switch_statement",
];

impl Typing for Go {
    fn semantics(&self) -> Semantics {
        Semantics {
            integer_operators: Semantics::BITS,
            has_null: true,
            calls_convert: true,
            length_functions: &["cap", "len"],
            ..Semantics::USUAL
        }
    }

    fn declare<'a>(&self, node: Node<'a>, names: &mut Names<'a>) {
        if node.kind() == "identifier" && is_written(node) {
            names.write(node);
        }
        declare(node, names);
    }

    fn builtin(&self, name: &str) -> Option<Shape<'static>> {
        Some(match name {
            "byte" | "uint" | "uint8" | "uint16" | "uint32" | "uint64" | "uintptr" => Shape::Unsigned,
            "rune" | "int" | "int8" | "int16" | "int32" | "int64" => Shape::Signed,
            "float32" | "float64" | "complex64" | "complex128" => Shape::Other,
            "string" => Shape::Text,
            _ => return None,
        })
    }

    fn denoted<'a>(&self, spelling: Node<'a>, reader: &Reader<'a>) -> Option<Type<'a>> {
        Some(match spelling.kind() {
            "type_identifier" => reader.named(spelling, spelling.text()),
            "pointer_type" | "generic_type" => reader.denoted(spelling.named_children().next()?),
            "slice_type" | "array_type" => reader.sequence_of(spelling.field("element")?),
            "map_type" => Shape::Map(Box::new(reader.denoted(spelling.field("value")?))).into(),
            "qualified_type" => Shape::Other.into(),
            _ => return None,
        })
    }

    fn form<'a>(&self, node: Node<'a>) -> Option<Form<'a>> {
        let selected = |node: Node<'a>| Some((node.field("operand")?, node.field("field")?.text()));
        Some(match node.kind() {
            "identifier" => Form::Name,
            "selector_expression" => selected(node).map(|(owner, name)| Form::Member(owner, name))?,
            "index_expression" => Form::Index(node.field("operand")?, node.field("index")?),
            "composite_literal" | "type_conversion_expression" => Form::Typed(node.field("type")?),
            "unary_expression" => match node.field("operator")?.text() {
                "&" => Form::Reference(node.field("operand")?),
                "*" => Form::Target(node.field("operand")?),
                _ => Form::Is(Shape::Other),
            },
            "call_expression" => match node.field("function")? {
                name if name.kind() == "identifier" => Form::Call(name),
                method => selected(method).map(|(owner, name)| Form::Method(owner, name))?,
            },
            _ => return None,
        })
    }
}

/// Whether a name is assigned here, or may be through its address or from another file.
fn is_written(name: Node) -> bool {
    let is_wrapping = |outer: &Node| outer.parent_is(&["parenthesized_expression", "expression_list"]);
    let Some(whole) = name.lineage().find(|outer| !is_wrapping(outer)) else { return false };
    whole.parent().is_some_and(|outer| match outer.kind() {
        "inc_statement" | "dec_statement" => true,
        "unary_expression" => outer.text().starts_with('&'),
        "assignment_statement" | "receive_statement" => whole.role() == "left",
        "range_clause" => whole.role() == "left" && !declares(outer),
        "short_var_declaration" => whole.role() == "left" && is_several(whole),
        "var_spec" => whole.role() == "name" && !outer.lineage().any(|above| above.kind() == "block"),
        _ => false,
    })
}

fn declares(clause: Node) -> bool {
    clause.children().any(|part| part.text() == ":=")
}

fn is_several(list: Node) -> bool {
    list.named_children().nth(1).is_some()
}

fn declare<'a>(node: Node<'a>, names: &mut Names<'a>) -> Option<()> {
    let own = || node.children().filter(|part| part.role() == "name" && part.is_named());
    let typed = || Source::of(Source::Typed, node.field("type"));
    let result = || Source::of(Source::Function, node.field("result"));
    let value = |role| {
        let only = node.field(role).filter(|list| !is_several(*list)).and_then(|list| list.children().next());
        Source::of(Source::Value, only)
    };
    let mut bind = |from, name, source| {
        let scope = node.lineage().find(|outer| outer.is(SCOPES))?;
        names.bind_from(if scope.parent().is_some() { from } else { 0 }, scope, name, source);
        Some(())
    };
    let end = node.span().end;
    match node.kind() {
        "var_spec" | "const_spec" => {
            let source = match node.field("type") {
                None if own().count() == 1 => value("value"),
                _ => typed(),
            };
            own().try_for_each(|name| bind(end, name, source.clone()))?;
        }
        // One of several may be an earlier variable, which keeps its type.
        "short_var_declaration" | "receive_statement" if declares(node) => {
            let left = node.field("left")?;
            let source = if is_several(left) { Source::Unknown } else { value("right") };
            let source = if node.kind() == "receive_statement" { Source::Unknown } else { source };
            left.named_children().try_for_each(|name| bind(end, name, source.clone()))?;
        }
        "range_clause" if declares(node) => {
            let whole = node.field("right")?;
            let mut pairs = node.field("left")?.named_children().zip([Source::Place, Source::Each]);
            pairs.try_for_each(|(name, source)| bind(end, name, source(whole)))?;
        }
        "type_switch_statement" => {
            let alias = node.field("alias")?;
            bind(alias.span().end, alias, Source::Unknown)?;
        }
        // A type that is defined by another has its operators, but not its methods.
        "type_spec" | "type_alias" => {
            let is_plain = |other: &Node| {
                other.is(&["slice_type", "array_type", "map_type"]) || Go.builtin(other.text()).is_some()
            };
            let source = Source::of(Source::Alias, node.field("type").filter(is_plain));
            bind(node.span().start, node.field("name")?, source)?;
        }
        "function_declaration" => bind(0, node.field("name")?, result())?,
        "method_declaration" => {
            let mut types = node.field("receiver")?.subtree().filter(|part| part.kind() == "type_identifier");
            names.member(types.next()?.text(), node.field("name")?, result());
            types.for_each(|parameter| names.bind(node, parameter, Source::Unknown));
        }
        "type_parameter_declaration" => {
            let owner = node.lineage().nth(2)?;
            own().for_each(|name| names.bind(owner, name, Source::Unknown));
        }
        "parameter_declaration" | "variadic_parameter_declaration" => {
            let body = node.lineage().nth(2)?.field("body")?;
            let source =
                if node.kind() == "parameter_declaration" { typed() } else { Source::Is(Shape::sequence()) };
            own().for_each(|name| names.bind(body, name, source.clone()));
        }
        "field_declaration" => {
            let owner = node.lineage().nth(3).filter(|owner| owner.kind() == "type_spec")?.field("name")?;
            own().for_each(|name| names.member(owner.text(), name, typed()));
        }
        _ => {}
    }
    Some(())
}
