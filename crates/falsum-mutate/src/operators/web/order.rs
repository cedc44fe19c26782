//! Faults in the order of a list and in its pages: the direction of a sort, and an offset or a limit off by one.

use super::{Call, Edit, Place, is_function, key_of, member, mentions, opposite, plain, unquoted};
use crate::Operator::{self, PageBound, SortDirection};
use crate::operators::with_comma;
use crate::syntax::Node;

const DIRECTIONS: &[[&str; 2]] = &[["ASC", "DESC"], ["asc", "desc"]];
const METHODS: &[[&str; 2]] = &[["asc", "desc"], ["Asc", "Desc"], ["order_by_asc", "order_by_desc"]];
const ORDERINGS: &[&str] = &["addorderby", "orderby"];
const SORTS: &[&str] = &["sort", "sortby", "sortunstableby", "tosorted"];
/// Each is an offset and its limit. Iterators have the second pair too.
const BOUNDS: &[[&str; 2]] = &[["offset", "limit"], ["skip", "take"]];
const PAGING: &[&str] = &["page", "offset", "limit"];

pub fn in_call(place: &mut Place, call: &Call) {
    place.rename(SortDirection, call, METHODS);
    let (word, is_typed) = (call.word.as_str(), place.tables.is_typed);
    match call.arguments()[..] {
        [_, direction] if ORDERINGS.contains(&word) && !is_typed && member(direction).is_some() => {
            place.push(Edit::within(SortDirection, call.node, with_comma(direction), ""));
        }
        [comparator] if SORTS.contains(&word) => {
            let parameters = comparator.field("parameters").into_iter().flat_map(Node::named_children);
            if let [a, b] = parameters.collect::<Vec<_>>()[..] {
                let both = (a.span().start..b.span().end).into();
                place.push(Edit::within(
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

pub fn at(place: &mut Place) {
    let node = place.node;
    if node.is(place.tables.text) {
        in_text(place);
    } else if let Some(name) = member(node)
        && let Some(other) = opposite(name.text(), &DIRECTIONS[..1])
        && is_read(node)
    {
        place.change(SortDirection, name, other);
    } else if node.parent().and_then(key_of).is_some_and(|key| key.text() == "reverse") {
        place.claim(SortDirection, &[Operator::Boolean]);
    }
    if !is_bound(place) {
        return;
    } else if node.is(place.tables.number) {
        return place.claim(PageBound, &[Operator::Number]);
    }
    let is_simple = node.children().next().is_none() || member(node).is_some() || node.is(place.tables.call);
    let value = if is_simple { node.text().to_owned() } else { format!("({})", node.text()) };
    for sign in ["+", "-"] {
        place.push(Edit::new(PageBound, node, format!("{value} {sign} 1")));
    }
}

/// Whether a member is a value, and not called, assigned to or deleted.
fn is_read(member: Node) -> bool {
    let is_target = |outer: Node| {
        ["pattern", "update_expression", "delete_statement", "inc_statement", "dec_statement"]
            .iter()
            .any(|kind| outer.kind().contains(kind))
            || (outer.kind() == "expression_list" && outer.role() == "left")
    };
    let is_compared = member.parent().is_some_and(|outer| outer.kind().starts_with("binary"));
    (is_compared || !["left", "function"].contains(&member.role()))
        && !member.lineage().take(3).any(is_target)
}

fn in_text(place: &mut Place) {
    let (node, text) = (place.node, unquoted(place.node));
    let is_field = !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    if is_field
        && place.call_around().is_some_and(|call| call.name.text() == "order_by")
        && !place.tables.is_typed
    {
        let other = text.strip_prefix('-').map_or(format!("-{text}"), str::to_owned);
        return place.push(Edit::new(SortDirection, node, node.text().replacen(text, &other, 1)));
    }
    // A key or a label may be called "desc" too.
    let is_alone = opposite(text, DIRECTIONS).is_some()
        && !["key", "subscript", "index"].contains(&node.role())
        && (text.contains(char::is_uppercase)
            || node.lineage().take(5).any(|outer| mentions(outer, &["order", "sort"])));
    if is_alone || plain(text).contains("order by") || text.ends_with("} desc") || text.ends_with(" DESC") {
        place.reword(SortDirection, |word, _| opposite(word, DIRECTIONS));
    }
}

/// Whether the node says where a page starts or ends.
fn is_bound(place: &Place) -> bool {
    let (node, tables, Some(parent)) = (place.node, place.tables, place.node.parent()) else { return false };
    let has_counterpart = |other: &str| {
        let entries = parent.parent().into_iter().flat_map(Node::named_children);
        entries.map(|entry| key_of(entry).unwrap_or(entry)).any(|key| unquoted(key) == other)
    };
    let is_placed = match (parent.kind(), key_of(parent)) {
        ("slice" | "slice_expression", _) => node.role() != "operand" && cuts_page(parent),
        (_, Some(key)) => node != key && opposite(unquoted(key), BOUNDS).is_some_and(has_counterpart),
        _ => place.call_around().is_some_and(|call| takes_bounds(&call, tables.is_typed)),
    };
    let is_no_number = || {
        [tables.text, tables.boolean, tables.fixed_arguments].iter().any(|kinds| node.is(kinds))
            || is_function(node)
            || ["None", "null", "undefined"].contains(&node.text())
            || node.text().starts_with(['.', '*', '[', '{'])
    };
    is_placed && !is_no_number()
}

fn cuts_page(slice: Node) -> bool {
    let function = slice.lineage().filter(|outer| is_function(*outer)).find_map(|outer| outer.field("name"));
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
    let names_bound = opposite(&call.word, if is_typed { &BOUNDS[..1] } else { BOUNDS }).is_some();
    call.receiver.is_some()
        && ((names_bound && call.arguments().len() == 1 && !call.node.lineage().any(is_unsafe))
            || (call.word == "slice" && call.arguments().iter().any(|bound| mentions(*bound, PAGING))))
}
