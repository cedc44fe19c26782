//! Locals whose type is settled by later code, so that removing that code can change or break the function.
//!
//! An inline switch keeps the original beside the mutant, and would hide such a break.

use crate::Span;
use crate::rust::callee;
use crate::syntax::Node;

/// Calls whose result's type the caller picks.
const CHOSEN_BY_CALLER: &[&str] = &[
    "as_mut",
    "as_ref",
    "borrow",
    "bounded",
    "cast",
    "channel",
    "collect",
    "deserialize",
    "Err",
    "from_iter",
    "from_slice",
    "from_str",
    "from_value",
    "gen",
    "into",
    "Ok",
    "parse",
    "partition",
    "product",
    "random",
    "sum",
    "sync_channel",
    "transmute",
    "try_into",
    "unzip",
    "with_capacity",
    "with_capacity_and_hasher",
    "with_hasher",
];

struct Local<'a> {
    name: &'a str,
    declared: Span,
    /// A bare number, which any one use in a typed place settles.
    numeric: bool,
    uses: Vec<Node<'a>>,
}

pub struct OpenLocals<'a>(Vec<Local<'a>>);

impl<'a> OpenLocals<'a> {
    pub fn of(item: Node<'a>) -> Self {
        let mut locals: Vec<Local> = Vec::new();
        for node in item.subtree() {
            let value = node.field("value");
            let (pattern, numeric) = match node.kind() {
                "let_declaration" if is_open(node) => {
                    (node.field("pattern"), value.is_some_and(is_bare_number))
                }
                "for_expression" if value.is_some_and(is_bare_number) => (node.field("pattern"), true),
                "closure_expression" if node.parent_is(&["let_declaration"]) => {
                    (node.field("parameters"), false)
                }
                "identifier" => {
                    let named = locals.iter_mut().filter(|local| local.name == node.text());
                    named
                        .filter(|local| local.declared != node.span())
                        .for_each(|local| local.uses.push(node));
                    continue;
                }
                _ => continue,
            };
            let names =
                pattern.into_iter().flat_map(Node::subtree).filter(|part| part.kind() == "identifier");
            let untyped = names.filter(|name| !name.parent_is(&["parameter"]));
            locals.extend(untyped.map(|name| Local {
                name: name.text(),
                declared: name.span(),
                numeric,
                uses: Vec::new(),
            }));
        }
        Self(locals)
    }

    /// Whether code in `span` names an open local that was declared outside it.
    pub fn named_in(&self, span: Span) -> bool {
        self.at_stake(span).next().is_some()
    }

    /// Whether putting `replacement` in the place of `span` may leave a local's type unsettled.
    pub fn unsettled_by(&self, span: Span, replacement: &str) -> bool {
        let is_kept = |name: &str| {
            replacement.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name)
        };
        self.at_stake(span).any(|local| !is_kept(local.name))
    }

    fn at_stake(&self, span: Span) -> impl Iterator<Item = &Local<'a>> {
        self.0.iter().filter(move |local| {
            let mut others = local.uses.iter().filter(|used| !span.contains(used.span()));
            let is_receiver = |used: &Node| used.parent_is(&["field_expression"]);
            let mut is_settled =
                || local.numeric && !local.uses.iter().any(is_receiver) && others.any(|used| settles(*used));
            !span.contains(local.declared)
                && local.uses.iter().any(|used| span.contains(used.span()))
                && !is_settled()
        })
    }
}

fn is_open(declaration: Node) -> bool {
    // With no value, it is the later assignments that make the local usable at all.
    let Some(value) = declaration.field("value") else { return true };
    if let Some(stated) = declaration.field("type") {
        return stated.subtree().any(|part| part.text() == "_");
    }
    is_bare_number(value) || value.kind() == "closure_expression" || value.subtree().any(leaves_type_open)
}

fn leaves_type_open(node: Node) -> bool {
    match node.kind() {
        "identifier" => node.text() == "None",
        "array_expression" | "tuple_expression" => {
            node.named_children().next().is_none() || holds_number(node)
        }
        "macro_invocation" => true,
        "call_expression" => {
            let (Some(function), Some(arguments)) = (node.field("function"), node.field("arguments")) else {
                return false;
            };
            let name = callee(node).unwrap_or_default();
            let is_method = function.kind() == "field_expression";
            let is_stated = function.text().starts_with("String::")
                || (function.kind() == "generic_function"
                    && !function.subtree().any(|part| part.text() == "_"));
            let says_nothing = arguments.named_children().next().is_none() || holds_number(arguments);
            !is_stated && (CHOSEN_BY_CALLER.contains(&name) || (!is_method && says_nothing))
        }
        _ => false,
    }
}

fn holds_number(list: Node) -> bool {
    list.named_children().any(is_bare_number)
}

/// An expression of numbers alone, none with a suffix.
fn is_bare_number(node: Node) -> bool {
    node.subtree().filter(|part| part.is_named()).all(|part| match part.kind() {
        "integer_literal" | "float_literal" => {
            !["u", "i", "f32", "f64"].iter().any(|suffix| part.text().contains(suffix))
        }
        _ => part.is(&[
            "unary_expression",
            "binary_expression",
            "parenthesized_expression",
            "range_expression",
        ]),
    })
}

/// Whether this use of a number gives it a type.
fn settles(used: Node) -> bool {
    let Some(parent) = used.parent() else { return false };
    match parent.kind() {
        "index_expression" | "return_expression" | "field_initializer" | "shorthand_field_initializer" => {
            true
        }
        "block" => parent.parent_is(&["function_item"]),
        "binary_expression" | "compound_assignment_expr" | "assignment_expression" => {
            let is_shift = parent
                .field("operator")
                .is_some_and(|sign| sign.text().starts_with("<<") || sign.text().starts_with(">>"));
            let is_typed = |other: Node| {
                other != used && other.is(&["call_expression", "field_expression", "type_cast_expression"])
            };
            !is_shift && parent.named_children().any(is_typed)
        }
        _ => false,
    }
}
