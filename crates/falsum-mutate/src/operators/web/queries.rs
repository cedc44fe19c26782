//! The operators for queries. They swap AND and OR, or remove a filter.

use super::{CALL_DROPPING, Call, NodeContext, is_function, key_of, member, mentions, opposite, unquoted};
use crate::Operator::{self, DropFilter, QueryLogic};
use crate::edit::Edit;

const METHODS: &[[&str; 2]] = &[
    ["andWhere", "orWhere"],
    ["andHaving", "orHaving"],
    ["andOn", "orOn"],
    ["and_where", "or_where"],
    ["and_", "or_"],
    ["filter_and", "filter_or"],
];
/// These are logical operators only inside the arguments of a filter.
const INNER: &[[&str; 2]] = &[["and", "or"], ["And", "Or"]];
const KEYS: &[[&str; 2]] = &[["AND", "OR"], ["$and", "$or"]];
const WORDS: &[[&str; 2]] = &[["AND", "OR"], ["and", "or"]];
const FILTERS: &[&str] = &["exclude", "filter", "filterby", "having", "andhaving", "narrow"];
/// Parts of the names of lists in which a query's conditions are collected.
const CLAUSES: &[&str] = &["where", "clause", "cond", "filter", "predicate"];

fn is_filter(call: &Call) -> bool {
    FILTERS.contains(&call.folded_name.as_str())
        || call.folded_name.trim_start_matches("and").starts_with("where")
}

pub fn at_call(context: &mut NodeContext, call: &Call) {
    context.rename(QueryLogic, call, METHODS);
    let mut outer = call.node.ancestors().skip(1).take_while(|outer| !is_function(*outer));
    if opposite(call.name.text(), INNER).is_some()
        && outer.any(|outer| {
            outer.field_name() == "arguments"
                && outer.parent().and_then(|outer| context.call(outer)).is_some_and(|outer| is_filter(&outer))
        })
    {
        context.rename(QueryLogic, call, INNER);
    }
    let Some(receiver) = call.receiver.filter(|_| !call.arguments().is_empty()) else { return };
    // GORM joins each `Where` to the last with AND.
    if context.call(receiver).is_some_and(|earlier| earlier.name.text() == "Where") {
        context.rename(QueryLogic, call, &[["Where", "Or"]]);
    }
    let changes_type =
        context.tables.is_typed && call.arguments().iter().any(|argument| is_function(*argument));
    if is_filter(call) && !changes_type && !call.node.parent_is(&["expression_statement"]) {
        // A Django manager is not a query set until `.all()` is called.
        let all = if receiver.text().ends_with(".objects") { ".all()" } else { "" };
        context.push(Edit::new(DropFilter, call.node, [receiver.text(), all].concat()));
    }
}

pub fn at_node(context: &mut NodeContext) {
    let node = context.node;
    let collects = |call: &Call| {
        ["append", "push", "extend"].contains(&call.folded_name.as_str())
            && call.receiver.is_some_and(|list| mentions(list, CLAUSES))
    };
    if context.droppable.first().is_some_and(|call| is_filter(call) || collects(call)) {
        context.tag_existing(DropFilter, &CALL_DROPPING[..1]);
    } else if node.parent().and_then(key_of).is_some_and(|key| unquoted(key) == "where") {
        context.tag_existing(DropFilter, &[Operator::EmptyCollection]);
    } else if node.is(context.tables.text) {
        in_text(context);
    } else if node
        .field("right")
        .is_some_and(|right| right.text().trim_start_matches(['~', '(']).starts_with("Q("))
    {
        let is_logic = |edit: &&mut Edit| {
            [Operator::Bitwise, Operator::BitwiseAssign].contains(&edit.operator)
                && !edit.replacement.contains('^')
        };
        context.edits.iter_mut().filter(is_logic).for_each(|edit| edit.web_operator = Some(QueryLogic));
    }
    for key in node.named_children().filter(|entry| entry.kind() == "pair").filter_map(key_of) {
        // Sequelize has `[Op.and]`.
        let symbol = key.named_children().next().filter(|_| key.text().starts_with("[Op.")).and_then(member);
        if let Some((name, other)) = symbol.and_then(|name| Some((name, opposite(name.text(), INNER)?))) {
            context.replace_part(QueryLogic, name, other);
        } else if let Some(other) = opposite(unquoted(key), KEYS) {
            context.replace_part(QueryLogic, key, &key.text().replace(unquoted(key), other));
        }
    }
}

fn in_text(context: &mut NodeContext) {
    let (node, text) = (context.node, unquoted(context.node));
    let is_separator = opposite(text.trim(), WORDS).is_some() && text.len() > text.trim().len();
    let joins_clauses = || {
        let mut calls = node.ancestors().take(3).filter_map(|outer| context.call(outer));
        calls.any(|call| call.folded_name == "join" && mentions(call.node, CLAUSES))
    };
    let is_sql = text.contains("WHERE ") || context.call_around().is_some_and(|call| is_filter(&call));
    if (is_separator && (joins_clauses() || text.contains(char::is_uppercase)))
        || (is_sql && text.contains(' '))
    {
        context.replace_words(QueryLogic, |word, before| {
            let ends_range = || before.rsplit("AND").next().is_some_and(|rest| rest.contains("BETWEEN"));
            opposite(word, if is_separator { WORDS } else { &WORDS[..1] }).filter(|_| !ends_range())
        });
    }
}
