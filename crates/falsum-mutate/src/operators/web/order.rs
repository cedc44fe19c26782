//! The operators for sorting and paging. They reverse a sort, or move an offset or a limit by one.

use super::{Call, NodeContext, folded, is_function, key_of, member, mentions, opposite, unquoted};
use crate::Operator::{self, PageBound, SortDirection};
use crate::edit::Edit;
use crate::operators::with_comma;
use crate::syntax::Node;

const DIRECTIONS: &[[&str; 2]] = &[["ASC", "DESC"], ["asc", "desc"]];
const METHODS: &[[&str; 2]] = &[["asc", "desc"], ["Asc", "Desc"], ["order_by_asc", "order_by_desc"]];
const ORDERINGS: &[&str] = &["addorderby", "orderby"];
const SORTS: &[&str] = &["sort", "sortby", "sortunstableby", "tosorted"];
/// Each is an offset and its limit. Iterators have the second pair too.
const BOUNDS: &[[&str; 2]] = &[["offset", "limit"], ["skip", "take"]];
const PAGING: &[&str] = &["page", "offset", "limit"];

pub fn at_call(context: &mut NodeContext, call: &Call) {
    context.rename(SortDirection, call, METHODS);
    let (word, is_typed) = (call.folded_name.as_str(), context.tables.is_typed);
    match call.arguments()[..] {
        [_, direction] if ORDERINGS.contains(&word) && !is_typed && member(direction).is_some() => {
            context.push(Edit::within(SortDirection, call.node, with_comma(direction), ""));
        }
        [comparator] if SORTS.contains(&word) => {
            let parameters = comparator.field("parameters").into_iter().flat_map(Node::named_children);
            if let [a, b] = parameters.collect::<Vec<_>>()[..] {
                let both = (a.span().start..b.span().end).into();
                context.push(Edit::within(
                    SortDirection,
                    call.node,
                    both,
                    &format!("{}, {}", b.text(), a.text()),
                ));
            }
        }
        _ => {}
    }
}

pub fn at_node(context: &mut NodeContext) {
    let node = context.node;
    if node.is(context.tables.text) {
        in_text(context);
    } else if let Some(name) = member(node)
        && let Some(other) = opposite(name.text(), &DIRECTIONS[..1])
        && is_read(node)
    {
        context.replace_part(SortDirection, name, other);
    } else if node.parent().and_then(key_of).is_some_and(|key| key.text() == "reverse") {
        context.tag_existing(SortDirection, &[Operator::Boolean]);
    }
    if !is_bound(context) {
        return;
    } else if node.is(context.tables.number) {
        return context.tag_existing(PageBound, &[Operator::Number]);
    }
    let is_simple =
        node.children().next().is_none() || member(node).is_some() || node.is(context.tables.call);
    let value = if is_simple { node.text().to_owned() } else { format!("({})", node.text()) };
    for symbol in ["+", "-"] {
        context.push(Edit::new(PageBound, node, format!("{value} {symbol} 1")));
    }
}

/// Whether a member is a value, and not called, assigned to or deleted.
fn is_read(member: Node) -> bool {
    let is_target = |outer: Node| {
        ["pattern", "update_expression", "delete_statement", "inc_statement", "dec_statement"]
            .iter()
            .any(|kind| outer.kind().contains(kind))
            || (outer.kind() == "expression_list" && outer.field_name() == "left")
    };
    let is_compared = member.parent().is_some_and(|outer| outer.kind().starts_with("binary"));
    (is_compared || !["left", "function"].contains(&member.field_name()))
        && !member.ancestors().take(3).any(is_target)
}

fn in_text(context: &mut NodeContext) {
    let (node, text) = (context.node, unquoted(context.node));
    let is_field = !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    if is_field
        && context.call_around().is_some_and(|call| call.name.text() == "order_by")
        && !context.tables.is_typed
    {
        let other = text.strip_prefix('-').map_or(format!("-{text}"), str::to_owned);
        return context.push(Edit::new(SortDirection, node, node.text().replacen(text, &other, 1)));
    }
    // A key or a label may be called "desc" too.
    let is_alone = opposite(text, DIRECTIONS).is_some()
        && !["key", "subscript", "index"].contains(&node.field_name())
        && (text.contains(char::is_uppercase)
            || node.ancestors().take(5).any(|outer| mentions(outer, &["order", "sort"])));
    if is_alone || folded(text).contains("order by") || text.ends_with("} desc") || text.ends_with(" DESC") {
        context.replace_words(SortDirection, |word, _| opposite(word, DIRECTIONS));
    }
}

/// Whether the node says where a page starts or ends.
fn is_bound(context: &NodeContext) -> bool {
    let (node, tables, Some(parent)) = (context.node, context.tables, context.node.parent()) else {
        return false;
    };
    let has_counterpart = |other: &str| {
        let entries = parent.parent().into_iter().flat_map(Node::named_children);
        entries.map(|entry| key_of(entry).unwrap_or(entry)).any(|key| unquoted(key) == other)
    };
    let is_bound_position = match (parent.kind(), key_of(parent)) {
        ("slice" | "slice_expression", _) => node.field_name() != "operand" && cuts_page(parent),
        (_, Some(key)) => node != key && opposite(unquoted(key), BOUNDS).is_some_and(has_counterpart),
        _ => context.call_around().is_some_and(|call| takes_bounds(&call, tables.is_typed)),
    };
    let is_no_number = || {
        [tables.text, tables.boolean, tables.unswappable_arguments].iter().any(|kinds| node.is(kinds))
            || is_function(node)
            || ["None", "null", "undefined"].contains(&node.text())
            || node.text().starts_with(['.', '*', '[', '{'])
    };
    is_bound_position && !is_no_number()
}

fn cuts_page(slice: Node) -> bool {
    let function =
        slice.ancestors().filter(|outer| is_function(*outer)).find_map(|outer| outer.field("name"));
    mentions(slice, PAGING) || function.is_some_and(|name| mentions(name, &["page", "pagin"]))
}

fn takes_bounds(call: &Call, is_typed: bool) -> bool {
    // A raw pointer has `offset` too.
    let is_unsafe = |outer: Node| {
        outer
            .children()
            .take(2)
            .any(|word| word.is(&["unsafe", "function_modifiers"]) && word.text().contains("unsafe"))
    };
    let names_bound = opposite(&call.folded_name, if is_typed { &BOUNDS[..1] } else { BOUNDS }).is_some();
    call.receiver.is_some()
        && ((names_bound && call.arguments().len() == 1 && !call.node.ancestors().any(is_unsafe))
            || (call.folded_name == "slice" && call.arguments().iter().any(|bound| mentions(*bound, PAGING))))
}
