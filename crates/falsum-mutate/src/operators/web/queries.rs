//! Faults in what a query selects: AND for OR, and a filter that is left out.

use super::{Call, DROPS, Edit, Place, is_function, key_of, member, mentions, opposite, unquoted};
use crate::Operator::{self, DropFilter, QueryLogic};

const METHODS: &[[&str; 2]] = &[
    ["andWhere", "orWhere"],
    ["andHaving", "orHaving"],
    ["andOn", "orOn"],
    ["and_where", "or_where"],
    ["and_", "or_"],
    ["filter_and", "filter_or"],
];
/// These mean logic only among the arguments of a filter.
const INNER: &[[&str; 2]] = &[["and", "or"], ["And", "Or"]];
const KEYS: &[[&str; 2]] = &[["AND", "OR"], ["$and", "$or"]];
const WORDS: &[[&str; 2]] = &[["AND", "OR"], ["and", "or"]];
const FILTERS: &[&str] = &["exclude", "filter", "filterby", "having", "andhaving", "narrow"];
/// Parts of the names of lists in which a query's conditions are collected.
const CLAUSES: &[&str] = &["where", "clause", "cond", "filter", "predicate"];

fn is_filter(call: &Call) -> bool {
    FILTERS.contains(&call.word.as_str()) || call.word.trim_start_matches("and").starts_with("where")
}

pub fn in_call(place: &mut Place, call: &Call) {
    place.rename(QueryLogic, call, METHODS);
    let mut outer = call.node.lineage().skip(1).take_while(|outer| !is_function(*outer));
    if opposite(call.name.text(), INNER).is_some()
        && outer.any(|outer| {
            outer.role() == "arguments"
                && outer.parent().and_then(|outer| place.call(outer)).is_some_and(|outer| is_filter(&outer))
        })
    {
        place.rename(QueryLogic, call, INNER);
    }
    let Some(receiver) = call.receiver.filter(|_| !call.arguments().is_empty()) else { return };
    // GORM joins each `Where` to the last with AND.
    if place.call(receiver).is_some_and(|earlier| earlier.name.text() == "Where") {
        place.rename(QueryLogic, call, &[["Where", "Or"]]);
    }
    let changes_type =
        place.tables.is_typed && call.arguments().iter().any(|argument| is_function(*argument));
    if is_filter(call) && !changes_type && !call.node.parent_is(&["expression_statement"]) {
        // Django's manager is no list yet.
        let all = if receiver.text().ends_with(".objects") { ".all()" } else { "" };
        place.push(Edit::new(DropFilter, call.node, [receiver.text(), all].concat()));
    }
}

pub fn at(place: &mut Place) {
    let node = place.node;
    let collects = |call: &Call| {
        ["append", "push", "extend"].contains(&call.word.as_str())
            && call.receiver.is_some_and(|list| mentions(list, CLAUSES))
    };
    if place.droppable.first().is_some_and(|call| is_filter(call) || collects(call)) {
        place.claim(DropFilter, &DROPS[..1]);
    } else if node.parent().and_then(key_of).is_some_and(|key| unquoted(key) == "where") {
        place.claim(DropFilter, &[Operator::EmptyCollection]);
    } else if node.is(place.tables.text) {
        in_text(place);
    } else if node
        .field("right")
        .is_some_and(|right| right.text().trim_start_matches(['~', '(']).starts_with("Q("))
    {
        let is_logic = |edit: &&mut Edit| {
            [Operator::Bitwise, Operator::BitwiseAssign].contains(&edit.operator)
                && !edit.replacement.contains('^')
        };
        place.edits.iter_mut().filter(is_logic).for_each(|edit| edit.also = Some(QueryLogic));
    }
    for key in node.named_children().filter(|entry| entry.kind() == "pair").filter_map(key_of) {
        // Sequelize has `[Op.and]`.
        let symbol = key.named_children().next().filter(|_| key.text().starts_with("[Op.")).and_then(member);
        if let Some((name, other)) = symbol.and_then(|name| Some((name, opposite(name.text(), INNER)?))) {
            place.change(QueryLogic, name, other);
        } else if let Some(other) = opposite(unquoted(key), KEYS) {
            place.change(QueryLogic, key, &key.text().replace(unquoted(key), other));
        }
    }
}

fn in_text(place: &mut Place) {
    let (node, text) = (place.node, unquoted(place.node));
    let is_joint = opposite(text.trim(), WORDS).is_some() && text.len() > text.trim().len();
    let joins_clauses = || {
        let mut calls = node.lineage().take(3).filter_map(|outer| place.call(outer));
        calls.any(|call| call.word == "join" && mentions(call.node, CLAUSES))
    };
    let is_sql = text.contains("WHERE ") || place.call_around().is_some_and(|call| is_filter(&call));
    if (is_joint && (joins_clauses() || text.contains(char::is_uppercase))) || (is_sql && text.contains(' '))
    {
        place.reword(QueryLogic, |word, before| {
            let ends_range = || before.rsplit("AND").next().is_some_and(|rest| rest.contains("BETWEEN"));
            opposite(word, if is_joint { WORDS } else { &WORDS[..1] }).filter(|_| !ends_range())
        });
    }
}
