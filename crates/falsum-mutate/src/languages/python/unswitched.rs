//! Switches make Python two to three times slower, and only those of one function matter in a run. So a function starts
//! with a copy of its body that has none, and takes it when `_falsum_site_` is neither 0 nor one of its own sites.

use super::switch::{first_statement, indentation};
use crate::switching::with_insertions;
use crate::syntax::{Node, SyntaxTree};
use crate::{Site, Span};

/// Gives each copy with its offset. `sites` has the offset of each switched mutant, and `shared` what a copy needs too.
pub(super) fn copies(
    syntax: &SyntaxTree,
    mut sites: Vec<(usize, Site)>,
    mut shared: Vec<(usize, String)>,
) -> Vec<(usize, String)> {
    sites.sort_unstable();
    shared.sort_by_key(|(offset, _)| *offset);
    let copy = |body: Node| {
        let own = || within(&sites, body.span()).iter().map(|(_, site)| *site);
        let (lowest, highest, first) = (own().min()?, own().max()?, first_statement(body)?);
        let (Span { start, end }, indent) =
            (Span { start: first.span().start, ..body.span() }, indentation(first));
        let inserted = within(&shared, Span { start: start + 1, end }).iter();
        let inserted = inserted.map(|(offset, code)| (*offset, code.as_str()));
        let statements = with_insertions(body.source(), Span { start, end }, inserted);
        // A space before a tab would not count as deeper.
        let statements = statements.replace(&format!("\n{indent}"), &format!("\n{indent} "));
        let is_elsewhere = format!("_falsum_site_ > {highest} or 0 < _falsum_site_ < {lowest}");
        Some((start, format!("if {is_elsewhere}:\n{indent} {statements}\n{indent} return\n{indent}")))
    };
    let is_function = |node: &Node| node.field_name() == "body" && node.parent_is(&["function_definition"]);
    syntax.root().subtree().filter(is_function).filter(|body| can_copy(*body)).filter_map(copy).collect()
}

fn within<T>(sorted: &[(usize, T)], span: Span) -> &[(usize, T)] {
    let first_from = |start: usize| sorted.partition_point(|(offset, _)| *offset < start);
    &sorted[first_from(span.start)..first_from(span.end)]
}

/// An inner function has a copy of its own, a declaration must come before its name is used, and the lines of a string
/// cannot be indented.
fn can_copy(body: Node) -> bool {
    let start = first_statement(body).map_or(usize::MAX, |first| first.span().start);
    !body.subtree().any(|node| {
        node.is(&["function_definition", "class_definition", "global_statement", "nonlocal_statement"])
            || node.has_error()
            || (node.kind() == "string" && node.span().start >= start && node.text().contains('\n'))
    })
}
