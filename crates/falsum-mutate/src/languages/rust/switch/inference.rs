//! Tells from the syntax whether a value may leave its type to later code.

use std::collections::BTreeSet;

use crate::Span;
use crate::languages::rust::callee;
use crate::syntax::Node;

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

/// The values of `let`s that are taken to settle their own types. The compiler is asked about each.
pub type Assumptions = BTreeSet<Span>;

#[derive(Clone, PartialEq)]
pub enum Inference {
    /// The type is settled where the value stands, if these assumptions hold.
    Settled(Assumptions),
    /// A number without a suffix. Any one use in a typed position settles its type.
    Number,
    Open,
}

/// Knows the locals that are in scope.
pub trait Scope {
    fn inference_of(&self, name: Node) -> Option<&Inference>;

    /// If it `may_assume`, a value that is only in doubt is taken to be settled.
    fn infer(&self, value: Node, may_assume: bool) -> Inference {
        if self.is_number(value) {
            Inference::Number
        } else if value.kind() == "closure_expression" {
            Inference::Open
        } else if value.kind() == "type_cast_expression"
            || callee(value).is_some_and(|name| FIXED_RESULT.contains(&name))
        {
            Inference::Settled(Assumptions::new())
        } else {
            self.infer_from(value.subtree(), Some(value).filter(|_| may_assume && !is_surely_open(value)))
        }
    }

    /// A closure's parameters get their types from the chain of calls that it is passed to.
    fn infer_parameters(&self, closure: Node) -> Inference {
        let call = closure.ancestors().nth(2).filter(|_| closure.parent_is(&["arguments"]));
        let Some(call) = call else { return Inference::Open };
        let around = || call.subtree().filter(|part| *part != call && !closure.span().contains(part.span()));
        let is_source = |part: &Node| {
            part.kind() == "range_expression" || (part.parent() == closure.parent() && part.is_named())
        };
        if around().filter(is_source).any(|part| self.is_number(part)) {
            Inference::Open
        } else {
            self.infer_from(around(), None)
        }
    }

    fn infer_from<'a>(&self, parts: impl Iterator<Item = Node<'a>>, assumable: Option<Node>) -> Inference {
        let mut assumptions = Assumptions::new();
        for part in parts {
            match (self.inference_of(part), assumable) {
                (Some(Inference::Open), _) => return Inference::Open,
                (Some(Inference::Settled(theirs)), _) => assumptions.extend(theirs),
                // A number falls back to `i32` or `f64`, so the compiler would not object to it.
                _ if self.passes_number_on(part) => return Inference::Open,
                (_, Some(value)) if may_be_open(part) => drop(assumptions.insert(value.span())),
                _ if may_be_open(part) => return Inference::Open,
                _ => {}
            }
        }
        Inference::Settled(assumptions)
    }

    /// Whether a number without a type may become a part of this node's type.
    fn passes_number_on(&self, node: Node) -> bool {
        let holds_number = |list: Node| list.named_children().any(|part| self.is_number(part));
        match node.kind() {
            "array_expression" | "tuple_expression" | "reference_expression" => holds_number(node),
            "macro_invocation" => {
                node.subtree().any(|part| part.children().next().is_none() && self.is_number(part))
            }
            "call_expression" if !states_type(node) => {
                match node.field("function").and_then(|function| function.field("value")) {
                    Some(receiver) => self.is_number(receiver),
                    None => node.field("arguments").is_some_and(holds_number),
                }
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
            "identifier" => self.inference_of(value) == Some(&Inference::Number),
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
}

fn states_type(call: Node) -> bool {
    call.field("function").is_some_and(|function| {
        function.text().starts_with("String::")
            || (function.kind() == "generic_function" && !function.subtree().any(|part| part.text() == "_"))
    })
}

fn is_chosen_by_caller(call: Node) -> bool {
    !states_type(call) && callee(call).is_some_and(|name| CHOSEN_BY_CALLER.contains(&name))
}

fn may_be_open(node: Node) -> bool {
    let is_empty = |list: Node| list.named_children().next().is_none();
    match node.kind() {
        "identifier" => node.text() == "None",
        "array_expression" | "tuple_expression" => is_empty(node),
        "macro_invocation" => true,
        "call_expression" => {
            let has_receiver =
                node.field("function").is_some_and(|function| function.field("value").is_some());
            is_chosen_by_caller(node)
                || (!states_type(node) && !has_receiver && node.field("arguments").is_some_and(is_empty))
        }
        _ => false,
    }
}

/// It would take a round of the compiler to learn this.
fn is_surely_open(value: Node) -> bool {
    ["None", "vec![]", "Vec::new()", "Default::default()"].contains(&value.text())
        || is_chosen_by_caller(value)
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
