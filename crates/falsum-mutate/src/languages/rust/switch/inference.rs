//! Finds the locals whose type is inferred from later code. Removing that code can change the type or break the build.
//!
//! An inline switch keeps the original code next to the mutant, and would hide this. Such mutants are copied instead.

use std::collections::{HashMap, HashSet};

use crate::Span;
use crate::languages::rust::callee;
use crate::syntax::Node;
use crate::text::words;

/// Functions whose return type is chosen by the caller.
const CHOSEN_BY_CALLER: &[&str] = &[
    "as_mut",
    "as_ref",
    "borrow",
    "bounded",
    "cast",
    "channel",
    "collect",
    "decode",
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
/// Methods that return the same type whatever their receiver is.
const FIXED_RESULT: &[&str] =
    &["contains", "contains_key", "count", "format!", "is_empty", "len", "to_string"];

#[derive(Clone, Copy, PartialEq)]
enum Inference {
    /// A number without a suffix. Any one use in a typed position settles its type.
    Number,
    Other,
}

struct Local {
    /// From this offset on, its name counts as a use of it, even where a later local shadows it.
    from: usize,
    declared: Span,
}

/// The inferred locals that share one name, and their uses, in source order.
#[derive(Default)]
struct SameNameLocals {
    numbers: Vec<Local>,
    others: Vec<Local>,
    /// The offset of the last use as the receiver of a field or a method.
    last_receiver: Option<usize>,
    settling: Vec<Span>,
}

#[derive(Default)]
pub struct InferredLocals<'a> {
    names: HashMap<&'a str, SameNameLocals>,
    uses: Vec<Node<'a>>,
    declared: Vec<Span>,
}

impl SameNameLocals {
    /// Whether the use at offset `used` may refer to a local from outside `span` whose type no other code settles.
    fn is_unsettled_without(&self, span: Span, used: usize) -> bool {
        let [mut numbers, mut others] = [&self.numbers, &self.others].map(|locals| {
            let begun = &locals[..locals.partition_point(|local| local.from <= used)];
            begun.iter().filter(|local| !span.contains(local.declared))
        });
        let last_settling = self.settling.iter().rfind(|used| !span.contains(**used));
        let is_unsettled = |number: &Local| {
            self.last_receiver.is_some_and(|receiver| receiver >= number.from)
                || last_settling.is_none_or(|settling| settling.start < number.from)
        };
        // Two numbers are enough to check: the first has the most receivers after it, and the last the fewest
        // settling uses.
        others.next().is_some()
            || [numbers.next(), numbers.next_back()].into_iter().flatten().any(is_unsettled)
    }
}

impl<'a> InferredLocals<'a> {
    pub fn of(item: Node<'a>) -> Self {
        let mut locals = Self::default();
        for node in item.subtree() {
            if node.kind() == "identifier" {
                let Some(named) = locals.names.get_mut(node.text()) else { continue };
                named.last_receiver = node
                    .parent_is(&["field_expression"])
                    .then_some(node.span().start)
                    .or(named.last_receiver);
                named.settling.extend(settles(node).then_some(node.span()));
                locals.uses.push(node);
            } else if let Some((pattern, inference)) = locals.binding(node) {
                let names = pattern
                    .subtree()
                    .filter(|part| part.kind() == "identifier" && !part.parent_is(&["parameter"]));
                let bound_names = names.filter(|name| {
                    !name.text().starts_with(char::is_uppercase)
                        && !name.ancestors().any(|outer| {
                            outer.field_name() == "condition" && pattern.span().contains(outer.span())
                        })
                });
                for name in bound_names {
                    let named = locals.names.entry(name.text()).or_default();
                    let list =
                        if inference == Inference::Number { &mut named.numbers } else { &mut named.others };
                    list.push(Local { from: node.span().start, declared: name.span() });
                    locals.declared.push(name.span());
                }
            }
        }
        locals.declared.sort_unstable();
        locals
    }

    /// The pattern that a node binds, if the types in it are inferred.
    fn binding(&self, node: Node<'a>) -> Option<(Node<'a>, Inference)> {
        let inference = match node.kind() {
            "let_declaration" => match (node.field("value"), node.field("type")) {
                // Without an initial value, the local depends on its later assignments.
                (None, _) => Some(Inference::Other),
                (_, Some(stated)) => {
                    stated.subtree().any(|part| part.text() == "_").then_some(Inference::Other)
                }
                (Some(value), None) => self.inference(value),
            },
            "let_condition" | "for_expression" => self.inference(node.field("value")?),
            "match_arm" => self.inference(node.ancestors().nth(2)?.field("value")?),
            "closure_expression" => {
                return Some((node.field("parameters")?, self.inference_of_closure_parameters(node)?));
            }
            _ => None,
        };
        Some((node.field("pattern")?, inference?))
    }

    fn inference(&self, value: Node) -> Option<Inference> {
        let is_fixed = value.kind() == "type_cast_expression"
            || callee(value).is_some_and(|name| FIXED_RESULT.contains(&name));
        if self.is_number(value) {
            Some(Inference::Number)
        } else {
            (value.kind() == "closure_expression"
                || (!is_fixed && value.subtree().any(|part| self.is_inferred(part))))
            .then_some(Inference::Other)
        }
    }

    /// A closure's parameters get their types from the chain of calls that it is passed to.
    fn inference_of_closure_parameters(&self, closure: Node) -> Option<Inference> {
        let call = closure.ancestors().nth(2).filter(|_| closure.parent_is(&["arguments"]));
        let Some(call) = call else { return Some(Inference::Other) };
        let mut around = call.subtree().filter(|part| *part != call && !closure.span().contains(part.span()));
        around
            .any(|part| {
                self.is_inferred(part)
                    || (part.kind() == "range_expression" && self.is_number(part))
                    || (part.parent() == closure.parent() && part.is_named() && self.is_number(part))
            })
            .then_some(Inference::Other)
    }

    fn is_known_as(&self, name: Node, inference: Inference) -> bool {
        self.names.get(name.text()).is_some_and(|named| match inference {
            Inference::Number => !named.numbers.is_empty(),
            Inference::Other => !named.others.is_empty(),
        })
    }

    fn is_inferred(&self, node: Node) -> bool {
        let holds_number = |list: Node| list.named_children().any(|part| self.is_number(part));
        match node.kind() {
            "identifier" => node.text() == "None" || self.is_known_as(node, Inference::Other),
            "array_expression" | "tuple_expression" => {
                node.named_children().next().is_none() || holds_number(node)
            }
            "reference_expression" => holds_number(node),
            "macro_invocation" => true,
            "call_expression" => {
                let (Some(function), Some(arguments)) = (node.field("function"), node.field("arguments"))
                else {
                    return false;
                };
                let is_stated = function.text().starts_with("String::")
                    || (function.kind() == "generic_function"
                        && !function.subtree().any(|part| part.text() == "_"));
                let gives_no_type = match function.field("value") {
                    Some(receiver) => self.is_number(receiver),
                    None => arguments.named_children().next().is_none() || holds_number(arguments),
                };
                !is_stated && (CHOSEN_BY_CALLER.contains(&callee(node).unwrap_or_default()) || gives_no_type)
            }
            _ => false,
        }
    }

    /// Whether a value is made of nothing but numbers that have no type yet.
    fn is_number(&self, value: Node) -> bool {
        let holds = |part: Option<Node>| part.is_some_and(|part| self.is_number(part));
        match value.kind() {
            "integer_literal" | "float_literal" => {
                !["u", "i", "f32", "f64"].iter().any(|suffix| value.text().contains(suffix))
            }
            "identifier" => self.is_known_as(value, Inference::Number),
            "binary_expression"
                if value.field("operator").is_some_and(|symbol| ["<<", ">>"].contains(&symbol.text())) =>
            {
                holds(value.field("left"))
            }
            "unary_expression" | "binary_expression" | "parenthesized_expression" | "range_expression" => {
                value.named_children().all(|part| self.is_number(part))
            }
            "block" | "expression_statement" | "else_clause" => holds(value.named_children().last()),
            "if_expression" => holds(value.field("consequence")) && holds(value.field("alternative")),
            "match_expression" => value
                .field("body")
                .is_some_and(|arms| arms.named_children().any(|arm| holds(arm.field("value")))),
            _ => false,
        }
    }

    /// Whether code in `span` uses an inferred local that is declared outside it.
    pub fn named_in(&self, span: Span) -> bool {
        self.names_at_risk(span).next().is_some()
    }

    pub fn declared_in(&self, span: Span) -> bool {
        let first = self.declared.partition_point(|declared| declared.start < span.start);
        self.declared.get(first).is_some_and(|declared| span.contains(*declared))
    }

    /// Whether putting `replacement` in the place of `span` may leave a local's type unsettled.
    pub fn unsettled_by(&self, span: Span, replacement: &str) -> bool {
        let mut names: HashSet<&str> = self.names_at_risk(span).collect();
        !names.is_empty() && !words(replacement).any(|word| names.remove(word) && names.is_empty())
    }

    fn names_at_risk(&self, span: Span) -> impl Iterator<Item = &'a str> {
        let [first, end] =
            [span.start, span.end].map(|offset| self.uses.partition_point(|used| used.span().start < offset));
        let mut seen = HashSet::new();
        let last_uses = self.uses[first..end].iter().rev().filter(move |used| seen.insert(used.text()));
        last_uses
            .filter(move |used| self.names[used.text()].is_unsettled_without(span, used.span().start))
            .map(|used| used.text())
    }
}

/// Whether code in `span` gives a result to the closure, async block or loop around it, and so may decide its type.
pub fn gives_result(target: Node, span: Span) -> bool {
    let is_inferred = |outer: &Node| {
        outer.is(&["closure_expression", "async_block"]) && outer.field("return_type").is_none()
    };
    let in_inferred = target
        .ancestors()
        .skip(1)
        .take_while(|outer| outer.kind() != "function_item")
        .any(|outer| is_inferred(&outer));
    target.subtree().filter(|part| span.contains(part.span())).any(|part| match part.kind() {
        "return_expression" | "try_expression" => in_inferred,
        "break_expression" => part.named_children().any(|value| value.kind() != "label"),
        _ => false,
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
                .is_some_and(|symbol| symbol.text().starts_with("<<") || symbol.text().starts_with(">>"));
            let is_typed = |other: Node| {
                other != used && other.is(&["call_expression", "field_expression", "type_cast_expression"])
            };
            !is_shift && parent.named_children().any(is_typed)
        }
        _ => false,
    }
}
