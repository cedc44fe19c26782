//! What a file says, for checking a new test: its product apart from its tests, its prose, and what a mutant questions.

use crate::syntax::{Node, Syntax};
use crate::{Language, Mutant, Operator, Span};

const QUOTED_LENGTH: usize = 80;

/// Code on one line, in backticks, and cut if it is long.
pub fn quoted(code: &str) -> String {
    let line = code.split_whitespace().collect::<Vec<_>>().join(" ");
    let cut = if line.chars().count() > QUOTED_LENGTH { "…" } else { "" };
    format!("`{line:.QUOTED_LENGTH$}{cut}`")
}

/// The mutant in words: "`a < b` becomes `a <= b`".
pub fn change(text: &str, mutant: &Mutant) -> String {
    match (quoted(&text[mutant.span.range()]), mutant.replacement.trim()) {
        (old, "") => format!("{old} is removed"),
        (old, new) => format!("{old} becomes {}", quoted(new)),
    }
}

/// A string that stands alone at the start of a body, as in Python.
fn is_docstring(node: Node) -> bool {
    node.kind() == "expression_statement"
        && node.parent_is(&["module", "block"])
        && node.before().next().is_none()
        && node.children().all(|child| child.kind() == "string")
}

/// A formatter adds or drops such a comma. It is all that makes a tuple of one.
fn is_trailing_comma(node: Node) -> bool {
    let is_tuple = |list: Node| list.kind().contains("tuple") || list.kind() == "subscript";
    node.text() == ","
        && node.next().is_some_and(|next| [")", "]", "}", ">"].contains(&next.text()))
        && (node.before().any(|earlier| earlier.text() == ",") || !node.parent().is_some_and(is_tuple))
}

/// The tokens of the code that ships, each with its depth and its offset. Layout, prose and tests are left out.
pub fn product(language: &dyn Language, text: &str) -> Vec<((usize, String), usize)> {
    let syntax = language.parse(text);
    let is_for_tests = |node: Node| {
        let mut siblings = std::iter::successors(Some(node), |node| node.next());
        // Inside a function of the product, it would change what the tests see of that function.
        siblings.find(|node| node.kind() != "attribute_item").is_some_and(|item| language.holds_tests(item))
            && !node
                .lineage()
                .skip(1)
                .any(|outer| language.item(outer).is_some_and(|(_, is_mutated)| is_mutated))
    };
    let (mut tokens, mut skip_until) = (Vec::new(), 0);
    for node in syntax.root().subtree().skip(1) {
        if node.span().start < skip_until || is_trailing_comma(node) {
            continue;
        } else if node.is_named() && (is_docstring(node) || is_for_tests(node)) {
            skip_until = node.span().end;
        } else if node.children().next().is_none() || node.is(language.tables().text) {
            // A grammar may give only the escapes in a string as its children.
            skip_until = node.span().end;
            tokens.push(((node.lineage().count(), node.text().replace("\r\n", "\n")), node.span().start));
        }
    }
    let comments = syntax.comments.iter().map(|span| (text[span.range()].trim_end(), span.start));
    let directives = comments.filter(|(comment, _)| comment.starts_with("//go:"));
    tokens.extend(directives.map(|(comment, offset)| ((0, comment.to_owned()), offset)));
    tokens
}

/// A short hash of the function that holds a span, without its layout and prose. It is stored, and must not change.
pub fn fingerprint(language: &dyn Language, text: &str, span: Span) -> String {
    let syntax = language.parse(text);
    let is_whole = |node: &Node| language.item(*node).is_some() || node.parent() == Some(syntax.root());
    let whole = syntax.covering(span).lineage().find(is_whole).map_or(span, Node::span);
    let tokens = product(language, text).into_iter().filter(|(_, offset)| whole.range().contains(offset));
    let code: String = tokens.map(|((_, token), _)| token).collect();
    blake3::hash(code.as_bytes()).to_hex()[..12].to_owned()
}

/// The comments and docstrings, in order. Comments that follow each other count as one.
pub fn prose(language: &dyn Language, text: &str) -> Vec<Span> {
    prose_in(&language.parse(text))
}

fn prose_in(syntax: &Syntax) -> Vec<Span> {
    // A comment may or may not take in the end of its line.
    let follows = |a: &Span, b: &Span| {
        let (comment, between) = (&syntax.text()[a.range()], &syntax.text()[a.end..b.start]);
        between.trim().is_empty() && between.matches('\n').count() + usize::from(comment.ends_with('\n')) < 2
    };
    let runs = syntax.comments.chunk_by(follows);
    let mut spans: Vec<Span> =
        runs.map(|run| Span { start: run[0].start, end: run[run.len() - 1].end }).collect();
    spans.extend(syntax.root().subtree().filter(|node| is_docstring(*node)).map(Node::span));
    spans.sort_unstable();
    spans
}

/// The prose in the function that holds a span, and that just above it.
pub fn remarks(language: &dyn Language, text: &str, span: Span) -> Vec<Span> {
    let syntax = language.parse(text);
    let Some(item) = syntax.covering(span).lineage().find(|node| language.item(*node).is_some()) else {
        return Vec::new();
    };
    let is_above = |prose: &Span| {
        let between = text.get(prose.end..item.span().start).unwrap_or("{");
        let mut whole_lines =
            between.lines().rev().skip(usize::from(!between.ends_with('\n'))).map(str::trim);
        !between.contains(['{', '}', ';'])
            && whole_lines.all(|line| line.is_empty() || line.starts_with(['#', '@']))
    };
    prose_in(&syntax).into_iter().filter(|prose| item.span().contains(*prose) || is_above(prose)).collect()
}

/// What the code does today and the mutant would not, as a sentence without its full stop.
pub fn behaviour(language: &dyn Language, text: &str, mutant: &Mutant) -> String {
    let (syntax, tables) = (language.parse(text), language.tables());
    let (node, item) = (syntax.covering(mutant.span), quoted(&mutant.item));
    let (old, new) = (quoted(&text[mutant.span.range()]), quoted(&mutant.replacement));
    // What follows if a condition holds.
    let deed = |condition: Node| {
        let whole = condition.lineage().find(|outer| outer.span() != condition.span());
        let branch =
            whole.into_iter().flat_map(Node::lineage).take(2).find(|outer| outer.is(tables.branch))?;
        let is_whole = branch.field("condition")?.text().trim_matches(['(', ')', ' '])
            == condition.text().trim_matches(['(', ')', ' ']);
        let then = branch.field("consequence").or_else(|| branch.field("body")).filter(|_| is_whole)?;
        Some(quoted(
            then.text().trim_start_matches('{').trim_end_matches(['}', ';']).trim_end().trim_end_matches(';'),
        ))
    };
    match (mutant.operator, boundary(node, mutant), deed(node)) {
        (_, Some((case, true)), Some(deed)) => format!("{case}, {item} does {deed} today"),
        (_, Some((case, false)), Some(deed)) => format!("{case}, {item} does not do {deed} today"),
        (_, Some((case, holds)), None) => format!("{case}, {old} is {holds} in {item} today"),
        (Operator::ConditionTrue, _, Some(deed)) => format!("Today {item} does {deed} only when {old}"),
        (_, _, Some(deed)) => format!("Today {item} does {deed} when {old}"),
        (Operator::FunctionBody, ..) => format!("Today {item} does {old}"),
        (operator, ..) if operator == Operator::StatementError || mutant.replacement.trim().is_empty() => {
            format!("Today {item} does {old}")
        }
        _ => {
            let literal = [tables.number, tables.text, tables.boolean].concat();
            let around = node
                .parent()
                .filter(|_| node.is(&literal))
                .map(|outer| format!(" in {}", quoted(outer.text())));
            format!("Today {item} has {old}{}, and not {new}", around.unwrap_or_default())
        }
    }
}

/// For a mutant that differs only where two values are equal: that case in words, and whether the original holds there.
fn boundary(node: Node, mutant: &Mutant) -> Option<(String, bool)> {
    let [left, sign, right] = node.children().collect::<Vec<_>>()[..] else { return None };
    let other = [("<", "<="), ("<=", "<"), (">", ">="), (">=", ">")]
        .into_iter()
        .find(|(old, _)| *old == sign.text())?
        .1;
    let is_nudged = node.span().splice(node.source(), sign.span(), other) == mutant.replacement;
    let case = format!("When {} is exactly {}", quoted(left.text()), quoted(right.text()));
    is_nudged.then(|| (case, sign.text().ends_with('=')))
}
