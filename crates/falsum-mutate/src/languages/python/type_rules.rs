//! The type rules of Python, which cover annotations and assignments.

use super::Python;
use crate::Certainty;
use crate::syntax::Node;
use crate::types::{
    ExpressionKind, NameTable, Semantics, Type, TypeKind, TypeResolver, TypeRules, TypeSource,
};

const NAMES: &[&str] = &["identifier"];
const OWNERS: &[&str] = &["class_definition", "function_definition", "lambda"];

impl TypeRules for Python {
    fn semantics(&self) -> Semantics {
        Semantics { division: "//", calls_convert: true, length_functions: &["len"], ..Semantics::USUAL }
    }

    /// `f"{x > 0 = }"` prints the text of its expression, so any change to that text is visible.
    fn max_certainty(&self, node: Node) -> Certainty {
        let quotes =
            |outer: Node| outer.kind() == "interpolation" && outer.children().any(|part| part.text() == "=");
        if node.ancestors().any(quotes) { Certainty::Guess } else { Certainty::Declared }
    }

    fn declare<'a>(&self, node: Node<'a>, names: &mut NameTable<'a>) {
        declare(node, names);
    }

    fn builtin(&self, name: &str) -> Option<TypeKind<'static>> {
        Some(match name {
            "int" => TypeKind::Signed,
            "float" | "complex" => TypeKind::Other,
            "str" | "bytes" => TypeKind::Text,
            "list" | "set" | "frozenset" | "tuple" | "List" => TypeKind::sequence(),
            "dict" | "Dict" => TypeKind::map(),
            _ => return None,
        })
    }

    fn resolve_type<'a>(&self, type_node: Node<'a>, resolver: &TypeResolver<'a>) -> Option<Type<'a>> {
        let mut parts = type_node.named_children();
        Some(match type_node.kind() {
            "type" => resolver.resolve_type(parts.next()?),
            "identifier" if type_node.text() != "Any" => resolver.named(type_node, type_node.text()),
            "generic_type" => {
                resolver.generic(parts.next()?, &parts.next()?.named_children().collect::<Vec<_>>())
            }
            "identifier" => return None,
            _ => TypeKind::Other.into(),
        })
    }

    fn expression_kind<'a>(&self, node: Node<'a>) -> Option<ExpressionKind<'a>> {
        let attribute = |node: Node<'a>| Some((node.field("object")?, node.field("attribute")?.text()));
        Some(match node.kind() {
            "identifier" => ExpressionKind::Name,
            "attribute" => attribute(node).map(|(owner, name)| ExpressionKind::Member(owner, name))?,
            "subscript" => ExpressionKind::Index(node.field("value")?, node.field("subscript")?),
            "string" => ExpressionKind::Known(TypeKind::Text),
            "list" | "list_comprehension" => ExpressionKind::Known(TypeKind::sequence()),
            "unary_operator" => ExpressionKind::Known(TypeKind::Other),
            "call" => match node.field("function")? {
                name if name.kind() == "identifier" => ExpressionKind::Call(name),
                method => attribute(method).map(|(owner, name)| ExpressionKind::Method(owner, name))?,
            },
            _ => return None,
        })
    }
}

/// The function body, class body or module in which an assignment at this node binds its name.
fn scope_of(node: Node<'_>) -> Option<Node<'_>> {
    node.ancestors()
        .find(|outer| outer.parent().is_none() || (outer.field_name() == "body" && outer.parent_is(OWNERS)))
}

/// The name of the class whose body this is.
fn class_of(scope: Node<'_>) -> Option<Node<'_>> {
    scope.parent().filter(|owner| owner.kind() == "class_definition")?.field("name")
}

/// Every binding of a name applies to the whole scope, so a type is only known if all bindings agree.
fn bind<'a>(names: &mut NameTable<'a>, target: Node<'a>, source: &TypeSource<'a>) -> Option<()> {
    let scope = scope_of(target)?;
    let is_declared = matches!(source, TypeSource::Typed(_) | TypeSource::Function(_));
    let class = class_of(scope);
    if let Some(class) = class.filter(|_| is_declared) {
        names.member(class.text(), target, source.clone());
    }
    // Methods do not see the names in their class's body, and any module can assign the globals of another.
    let holds = class.is_none() && (is_declared || scope.parent().is_some());
    let is_part = |name: &Node| name.parent_is(&["attribute", "subscript"]);
    for name in target.subtree().filter(|name| name.is(NAMES) && !is_part(name)) {
        names.bind(scope, name, if holds && name == target { source.clone() } else { TypeSource::Unknown });
    }
    Some(())
}

fn declare<'a>(node: Node<'a>, names: &mut NameTable<'a>) -> Option<()> {
    let parent = node.parent()?;
    match node.kind() {
        "assignment" => {
            let (target, type_node) = (node.field("left")?, node.field("type"));
            if let Some(type_node) =
                type_node.filter(|_| target.field("object").is_some_and(|owner| owner.text() == "self"))
            {
                let class = class_of(scope_of(scope_of(node)?.parent()?)?)?;
                names.member(class.text(), target.field("attribute")?, TypeSource::Typed(type_node));
            }
            bind(
                names,
                target,
                &type_node.map_or(TypeSource::of(TypeSource::Value, node.field("right")), TypeSource::Typed),
            )?;
        }
        "augmented_assignment" | "type_alias_statement" => {
            let target = node.named_children().next()?;
            bind(names, target, &TypeSource::Unknown)?;
        }
        "named_expression" => bind(names, node.field("name")?, &TypeSource::Unknown)?,
        "as_pattern_target" | "delete_statement" => bind(names, node, &TypeSource::Unknown)?,
        "case_pattern" if parent.kind() == "case_clause" => bind(names, node, &TypeSource::Unknown)?,
        "for_statement" => bind(names, node.field("left")?, &loop_variable(node.field("right")?))?,
        "for_in_clause" => names.bind_pattern((0, parent), node.field("left")?, NAMES, &TypeSource::Unknown),
        "global_statement" | "nonlocal_statement" => {
            node.named_children().for_each(|name| names.mark_unresolvable(name.text()))
        }
        "type_parameter" if parent.is(OWNERS) => {
            names.bind_pattern((0, parent), node, NAMES, &TypeSource::Unknown)
        }
        "function_definition" | "class_definition" => {
            let returns_its_annotation =
                parent.kind() != "decorated_definition" && !node.text().starts_with("async");
            let result = node.field("return_type").filter(|_| returns_its_annotation);
            bind(names, node.field("name")?, &TypeSource::of(TypeSource::Function, result))?;
        }
        "wildcard_import" => names.mark_incomplete(scope_of(node)?),
        _ if node.field_name() == "name" && parent.is(&["import_statement", "import_from_statement"]) => {
            let is_typing = parent.field("module_name").is_some_and(|module| module.text() == "typing");
            let source = if is_typing && node.kind() == "dotted_name" {
                TypeSource::Library
            } else {
                TypeSource::Unknown
            };
            names.bind(scope_of(node)?, node.field("alias").or(node.children().next())?, source);
        }
        _ if parent.is(&["parameters", "lambda_parameters"]) => parameter(node, parent.parent()?, names)?,
        _ => {}
    }
    Some(())
}

fn loop_variable(collection: Node<'_>) -> TypeSource<'_> {
    match collection.field("function").filter(|name| name.text() == "range") {
        Some(range) => {
            let mut arguments = collection.field("arguments").into_iter().flat_map(Node::named_children);
            let is_from_zero =
                arguments.next().is_some_and(|end| end.kind() != "list_splat") && arguments.next().is_none();
            TypeSource::Standard(range, if is_from_zero { TypeKind::NonNegative } else { TypeKind::Signed })
        }
        None => TypeSource::ElementOf(collection),
    }
}

fn parameter<'a>(node: Node<'a>, function: Node<'a>, names: &mut NameTable<'a>) -> Option<()> {
    let target = if node.is(NAMES) { node } else { node.named_children().next()? };
    let is_self = node.text() == "self" && node.previous_siblings().nth(1).is_none();
    let source = if is_self {
        TypeSource::of(TypeSource::Instance, scope_of(function).and_then(class_of))
    } else {
        // A default of `None` widens the type.
        let is_optional = node.field("value").is_some_and(|value| value.kind() == "none");
        TypeSource::of(TypeSource::Typed, node.field("type").filter(|_| !is_optional))
    };
    names.bind_pattern((0, function.field("body")?), target, NAMES, &source);
    Some(())
}
