//! The operators specific to Python, and corrections to the shared operators where Python would not accept their edits.

use super::bindings::{binds_first, is_only_binding};
use super::{TABLES, function_of, is_first_entry, is_no_op, last_name};
use crate::edit::{Change, Edit};
use crate::limits::max_parts;
use crate::operators::{
    FILLER, alternatives, force_condition, is_guard, regex_edits, replace_text, swap_method, with_comma,
};
use crate::syntax::Node;
use crate::{Operator, Span};

const OPPOSITES: &[[&str; 2]] = &[
    ["all", "any"],
    ["ceil", "floor"],
    ["find", "rfind"],
    ["ljust", "rjust"],
    ["lower", "upper"],
    ["lstrip", "rstrip"],
    ["max", "min"],
    ["partition", "rpartition"],
    ["removeprefix", "removesuffix"],
    ["startswith", "endswith"],
];
const DROPPABLE: &[&str] = &["copy", "strip"];
const REGEX_CALLS: &[&str] =
    &["compile", "findall", "finditer", "fullmatch", "match", "search", "split", "sub", "subn"];

pub fn edits(node: Node, edits: &mut Vec<Edit>) {
    let only = node.named_children().next();
    let follows = |word: &str| node.previous_siblings().next().is_some_and(|before| before.text() == word);
    if follows("if") && node.parent_is(&["conditional_expression", "if_clause"]) {
        let is_guard = node.parent().is_some_and(|clause| clause.field_name() == "guard");
        edits.extend(
            force_condition(&TABLES, node)
                .map(|edit| if is_guard { Edit { operator: Operator::MatchGuard, ..edit } } else { edit }),
        );
    } else if node.field_name() == "right"
        && node.parent().is_some_and(|outer| outer.text().starts_with("for"))
        && node.parent_is(&["for_statement"])
    {
        edits.push(Edit::new(Operator::LoopFalse, node, "()"));
    } else if node.field_name() == "right"
        && node.parent().is_some_and(binds_first)
        && node.kind() != "assignment"
    {
        edits.push(Edit::new(Operator::EmptyValue, node, "None"));
    } else if node.field_name() == "body" && node.parent_is(&["lambda"]) {
        edits.push(Edit::new(Operator::FunctionBody, node, "None"));
    }
    match (node.kind(), only) {
        ("block", _) if node.parent_is(&["function_definition"]) => edits.extend(function_body(node)),
        ("return_statement", Some(value)) if !is_whole_body(node) => {
            edits.push(Edit::new(Operator::EmptyReturn, value, "None"))
        }
        ("await", Some(value)) => edits.push(Edit::new(Operator::DropAwait, node, value.text())),
        ("unary_operator", Some(value)) if node.text().starts_with('~') => {
            edits.push(Edit::new(Operator::DropSign, node, value.text()));
        }
        ("comparison_operator", _) => comparisons(node, edits),
        ("augmented_assignment", _) => edits.extend(
            node.field("operator")
                .map(|symbol| Edit::within(Operator::ArithmeticAssign, node, symbol.span(), "=")),
        ),
        ("decorator", Some(inner)) if is_guard(inner) => {
            edits.push(Edit::new(Operator::DropGuard, inner, "(lambda f: f)"))
        }
        ("string", _) => text(node, edits),
        ("list", None) => edits.push(Edit::new(Operator::EmptyCollection, node, format!("[\"{FILLER}\"]"))),
        ("list" | "tuple" | "dictionary" | "set", Some(_))
            if !node.ancestors().any(|outer| outer.kind() == "delete_statement") =>
        {
            let empty = match node.kind() {
                "list" => "[]",
                "tuple" => "()",
                "set" => "set()",
                _ => "{}",
            };
            edits.push(Edit::new(Operator::EmptyCollection, node, empty));
        }
        ("call", Some(callee)) => call(node, callee, edits),
        _ => {}
    }
}

fn function_body(block: Node) -> Option<Edit> {
    let first = block.named_children().find(|statement| !is_no_op(*statement))?;
    let is_stub = first.next_sibling().is_none() && first.text().starts_with("raise NotImplementedError");
    let function = block.parent().filter(|_| !is_stub)?;
    let replacement = match (yields_in(block, function) > 0, function.text().starts_with("async")) {
        (false, _) => "pass",
        (true, false) => "yield from ()",
        (true, true) => "return; yield",
    };
    let span = Span::from(first.span().start..block.named_children().last()?.span().end);
    Some(Edit { span, ..Edit::new(Operator::FunctionBody, block, replacement) })
}

fn comparisons(node: Node, edits: &mut Vec<Edit>) {
    for symbol in node.children().filter(|part| part.field_name() == "operators").take(max_parts(node.span()))
    {
        let negated = match symbol.kind() {
            "is" => Some("is not"),
            "is not" => Some("is"),
            "in" => Some("not in"),
            "not in" => Some("in"),
            _ => None,
        };
        let others = match negated {
            Some(negated) => vec![(negated, false), ("False", false), ("True", false)],
            None => alternatives(&TABLES, symbol.text()).map_or_else(Vec::new, |(_, others)| others),
        };
        edits.extend(others.into_iter().map(|(other, redundant)| {
            match TABLES.false_true.contains(&other) {
                true => Edit::new(Operator::Comparison, node, other),
                false => Edit::within(Operator::Comparison, node, symbol.span(), other)
                    .with_change(Change::Symbol(other)),
            }
            .redundant_if(redundant)
        }));
    }
}

fn text(node: Node, edits: &mut Vec<Edit>) {
    let Some(open) = node.subtree().find(|part| part.kind() == "string_start") else { return };
    let prefix = open.text().trim_end_matches(['"', '\'']).to_lowercase();
    let is_empty = !node.subtree().any(|part| part.is(&["string_content", "interpolation"]));
    let quote = &open.text()[open.text().len() - 1..];
    edits.push(replace_text(node, is_empty, if prefix.contains('b') { "b" } else { "" }, quote));

    let callee =
        node.ancestors().nth(2).filter(|_| is_first_entry(node)).and_then(|call| call.field("function"));
    let is_pattern = callee
        .is_some_and(|callee| callee.text().starts_with("re.") && REGEX_CALLS.contains(&last_name(callee)));
    let content = node.children().find(|part| part.kind() == "string_content");
    // A pattern of several lines may have comments in it.
    if let Some(content) =
        content.filter(|content| is_pattern && prefix == "r" && !content.text().contains('\n'))
    {
        edits.extend(regex_edits(node, content.span()));
    }
}

fn call(node: Node, callee: Node, edits: &mut Vec<Edit>) {
    let name = callee.field("attribute").unwrap_or(callee);
    edits.extend(swap_method(node, name, OPPOSITES));
    if let Some(value) =
        callee.field("object").filter(|value| DROPPABLE.contains(&name.text()) && value.text() != "copy")
    {
        edits.push(Edit::new(Operator::DropMethod, node, value.text()));
    }
    let list = node.field("arguments").filter(|list| list.kind() == "argument_list");
    let arguments = || list.into_iter().flat_map(Node::named_children);
    let optional =
        arguments().filter(|argument| argument.is(&["keyword_argument", "dictionary_splat", "list_splat"]));
    for argument in optional.take(max_parts(node.span())) {
        edits.push(Edit::within(Operator::DropArgument, node, with_comma(argument), ""));
    }
    for argument in arguments() {
        if argument.is(&["identifier", "attribute", "call", "subscript"]) {
            let is_informative =
                argument.kind() == "identifier" && !["self", "cls"].contains(&argument.text());
            edits.push(Edit::new(Operator::EmptyValue, argument, "None").redundant_if(!is_informative));
        }
    }
}

pub fn adjust_edit(node: Node, mut edit: Edit) -> Option<Edit> {
    let inner = node.children().next();
    match edit.operator {
        Operator::StatementError
            if !node.is(&["expression_statement", "return_statement"]) || function_of(node).is_none() =>
        {
            return None;
        }
        Operator::StatementError | Operator::DeleteStatement
            if inner.is_some_and(|inner| inner.kind() == "assignment" && is_only_binding(inner)) =>
        {
            return None;
        }
        Operator::DeleteStatement
            if inner.is_some_and(binds_first)
                || (node.kind() == "return_statement" && is_last_in_function(node)) =>
        {
            return None;
        }
        Operator::DeleteStatement => edit.replacement = "pass".to_owned(),
        Operator::FunctionBody if node.kind() == "block" => return Some(edit),
        _ => {}
    }
    // A switch keeps the original code. A removed `yield` or `:=` would still make a generator or a local name there.
    let old = &node.source()[edit.span.range()];
    let loses = |word: &str| old.matches(word).count() > edit.replacement.matches(word).count();
    let is_only_yield = || {
        function_of(node).is_some_and(|function| {
            let all = *function.cached(|function| yields_in(function, function));
            all > 0 && all == yields_in(node, function)
        })
    };
    // Before Python 3.12, the quotes in an f-string must differ from its own.
    let in_format = node.ancestors().any(|outer| outer.kind() == "interpolation");
    // The grammar reads `*a.b()` as `(*a).b()`, and `a or b as c` as `a or (b as c)`.
    let is_misread = old.starts_with('*')
        || (node.is(&["boolean_operator", "conditional_expression", "not_operator"])
            && node.subtree().any(|part| part.kind() == "as_pattern"));
    (!(loses(":=")
        || (loses("yield") && is_only_yield())
        || (in_format && edit.replacement.contains(FILLER))
        || is_misread))
        .then_some(edit)
}

fn yields_in(node: Node, function: Node) -> usize {
    node.subtree()
        .filter(|part| part.kind() == "yield" && part.is_named() && function_of(*part) == Some(function))
        .count()
}

fn is_last_in_function(statement: Node) -> bool {
    statement.next_sibling().is_none()
        && statement.parent().is_some_and(|block| block.parent_is(&["function_definition"]))
}

fn is_whole_body(statement: Node) -> bool {
    is_last_in_function(statement) && statement.previous_siblings().all(is_no_op)
}
