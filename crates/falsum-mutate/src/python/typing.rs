//! What Python's annotations and assignments tell the prover.

use super::Python;
use crate::Ground;
use crate::equivalence::{Form, Names, Reader, Semantics, Shape, Source, Type, Typing};
use crate::syntax::Node;

const NAMES: &[&str] = &["identifier"];
const OWNERS: &[&str] = &["class_definition", "function_definition", "lambda"];

impl Typing for Python {
    fn semantics(&self) -> Semantics {
        Semantics { division: "//", calls_convert: true, length_functions: &["len"], ..Semantics::USUAL }
    }

    /// `f"{x > 0 = }"` quotes its expression.
    fn ceiling(&self, node: Node) -> Ground {
        let quotes =
            |outer: Node| outer.kind() == "interpolation" && outer.children().any(|part| part.text() == "=");
        if node.lineage().any(quotes) { Ground::Guess } else { Ground::Declared }
    }

    fn declare<'a>(&self, node: Node<'a>, names: &mut Names<'a>) {
        declare(node, names);
    }

    fn builtin(&self, name: &str) -> Option<Shape<'static>> {
        Some(match name {
            "int" => Shape::Signed,
            "float" | "complex" => Shape::Other,
            "str" | "bytes" => Shape::Text,
            "list" | "set" | "frozenset" | "tuple" | "List" => Shape::sequence(),
            "dict" | "Dict" => Shape::map(),
            _ => return None,
        })
    }

    fn denoted<'a>(&self, spelling: Node<'a>, reader: &Reader<'a>) -> Option<Type<'a>> {
        let mut parts = spelling.named_children();
        Some(match spelling.kind() {
            "type" => reader.denoted(parts.next()?),
            "identifier" if spelling.text() != "Any" => reader.named(spelling, spelling.text()),
            "generic_type" => {
                reader.generic(parts.next()?, &parts.next()?.named_children().collect::<Vec<_>>())
            }
            "identifier" => return None,
            _ => Shape::Other.into(),
        })
    }

    fn form<'a>(&self, node: Node<'a>) -> Option<Form<'a>> {
        let attribute = |node: Node<'a>| Some((node.field("object")?, node.field("attribute")?.text()));
        Some(match node.kind() {
            "identifier" => Form::Name,
            "attribute" => attribute(node).map(|(owner, name)| Form::Member(owner, name))?,
            "subscript" => Form::Index(node.field("value")?, node.field("subscript")?),
            "string" => Form::Is(Shape::Text),
            "list" | "list_comprehension" => Form::Is(Shape::sequence()),
            "unary_operator" => Form::Is(Shape::Other),
            "call" => match node.field("function")? {
                name if name.kind() == "identifier" => Form::Call(name),
                method => attribute(method).map(|(owner, name)| Form::Method(owner, name))?,
            },
            _ => return None,
        })
    }
}

/// The body or the module whose names an assignment at this node binds.
fn scope_of(node: Node<'_>) -> Option<Node<'_>> {
    node.lineage()
        .find(|outer| outer.parent().is_none() || (outer.role() == "body" && outer.parent_is(OWNERS)))
}

/// The name of the class whose body this is.
fn class_of(scope: Node<'_>) -> Option<Node<'_>> {
    scope.parent().filter(|owner| owner.kind() == "class_definition")?.field("name")
}

/// Every binding of a name holds in its whole scope, so they must all agree.
fn bind<'a>(names: &mut Names<'a>, target: Node<'a>, source: &Source<'a>) -> Option<()> {
    let scope = scope_of(target)?;
    let is_declared = matches!(source, Source::Typed(_) | Source::Function(_));
    let class = class_of(scope);
    if let Some(class) = class.filter(|_| is_declared) {
        names.member(class.text(), target, source.clone());
    }
    // Methods do not see the names of their class, and any module can assign those of another.
    let holds = class.is_none() && (is_declared || scope.parent().is_some());
    let is_part = |name: &Node| name.parent_is(&["attribute", "subscript"]);
    for name in target.subtree().filter(|name| name.is(NAMES) && !is_part(name)) {
        names.bind(scope, name, if holds && name == target { source.clone() } else { Source::Unknown });
    }
    Some(())
}

fn declare<'a>(node: Node<'a>, names: &mut Names<'a>) -> Option<()> {
    let parent = node.parent()?;
    match node.kind() {
        "assignment" => {
            let (target, spelling) = (node.field("left")?, node.field("type"));
            if let Some(spelling) =
                spelling.filter(|_| target.field("object").is_some_and(|owner| owner.text() == "self"))
            {
                let class = class_of(scope_of(scope_of(node)?.parent()?)?)?;
                names.member(class.text(), target.field("attribute")?, Source::Typed(spelling));
            }
            bind(
                names,
                target,
                &spelling.map_or(Source::of(Source::Value, node.field("right")), Source::Typed),
            )?;
        }
        "augmented_assignment" | "type_alias_statement" => {
            let target = node.named_children().next()?;
            bind(names, target, &Source::Unknown)?;
        }
        "named_expression" => bind(names, node.field("name")?, &Source::Unknown)?,
        "as_pattern_target" | "delete_statement" => bind(names, node, &Source::Unknown)?,
        "case_pattern" if parent.kind() == "case_clause" => bind(names, node, &Source::Unknown)?,
        "for_statement" => bind(names, node.field("left")?, &each(node.field("right")?))?,
        "for_in_clause" => names.bind_pattern((0, parent), node.field("left")?, NAMES, &Source::Unknown),
        "global_statement" | "nonlocal_statement" => {
            node.named_children().for_each(|name| names.spoil(name.text()))
        }
        "type_parameter" if parent.is(OWNERS) => {
            names.bind_pattern((0, parent), node, NAMES, &Source::Unknown)
        }
        "function_definition" | "class_definition" => {
            let is_plain = parent.kind() != "decorated_definition" && !node.text().starts_with("async");
            let result = node.field("return_type").filter(|_| is_plain);
            bind(names, node.field("name")?, &Source::of(Source::Function, result))?;
        }
        "wildcard_import" => names.open(scope_of(node)?),
        _ if node.role() == "name" && parent.is(&["import_statement", "import_from_statement"]) => {
            let is_typing = parent.field("module_name").is_some_and(|module| module.text() == "typing");
            let source =
                if is_typing && node.kind() == "dotted_name" { Source::Library } else { Source::Unknown };
            names.bind(scope_of(node)?, node.field("alias").or(node.children().next())?, source);
        }
        _ if parent.is(&["parameters", "lambda_parameters"]) => parameter(node, parent.parent()?, names)?,
        _ => {}
    }
    Some(())
}

fn each(whole: Node<'_>) -> Source<'_> {
    match whole.field("function").filter(|name| name.text() == "range") {
        Some(range) => {
            let mut arguments = whole.field("arguments").into_iter().flat_map(Node::named_children);
            let is_from_zero =
                arguments.next().is_some_and(|end| end.kind() != "list_splat") && arguments.next().is_none();
            Source::Standard(range, if is_from_zero { Shape::Count } else { Shape::Signed })
        }
        None => Source::Each(whole),
    }
}

fn parameter<'a>(node: Node<'a>, function: Node<'a>, names: &mut Names<'a>) -> Option<()> {
    let target = if node.is(NAMES) { node } else { node.named_children().next()? };
    let is_self = node.text() == "self" && node.before().nth(1).is_none();
    let source = if is_self {
        Source::of(Source::Instance, scope_of(function).and_then(class_of))
    } else {
        // A default of `None` widens the type.
        let is_optional = node.field("value").is_some_and(|value| value.kind() == "none");
        Source::of(Source::Typed, node.field("type").filter(|_| !is_optional))
    };
    names.bind_pattern((0, function.field("body")?), target, NAMES, &source);
    Some(())
}
