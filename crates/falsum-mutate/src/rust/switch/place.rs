//! Choosing each mutant's first placement from the syntax alone, so that few compile rounds are needed.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use super::constants::{Callee, is_evaluated_by_compiler};
use super::flatten::flatten;
use super::inference::{OpenLocals, gives_result};
use super::twins::Constant;
use super::{Board, Function, IN_CONSTANT, Placement, Scope, Shape, Site, Switch, drops};
use crate::outline::bodies_in;
use crate::rust::{Rust, attributes, callee, const_keyword, enclosing_function, is_macro, values};
use crate::syntax::Node;
use crate::{Language, Mutant, Operator, Span};

const LOOPS: &[&str] = &["loop_expression", "while_expression", "for_expression"];
const DIVERGING_CALLS: &[&str] = &["abort", "bail", "exit", "panic", "todo", "unimplemented", "unreachable"];

/// Gives equal keys the same site, and new keys the next one.
fn site_for<K: Hash + Eq>(sites: &mut HashMap<K, Site>, key: K, last_site: &mut Site) -> Site {
    *sites.entry(key).or_insert_with(|| {
        *last_site += 1;
        *last_site
    })
}

impl Board {
    /// `mutants` come with their numbers. `last_site` counts sites across the whole build.
    pub fn new(source: Arc<str>, mutants: &[(u32, &Mutant)], last_site: &mut Site) -> Self {
        let syntax = Rust.parse(&source);
        let functions: Vec<Node> =
            syntax.root().subtree().filter(|node| node.kind() == "function_item").collect();
        let mut board = Self {
            source: Arc::clone(&source),
            switches: Vec::new(),
            gates: Vec::new(),
            is_fragment: syntax
                .root()
                .children()
                .any(|top| top.kind() == "expression_statement" && !top.text().ends_with(';')),
            scopes: Vec::new(),
            constants: Vec::new(),
            functions: functions.iter().map(|function| describe(*function)).collect(),
        };
        let unquoted = functions.iter().enumerate().rev().filter(|(_, function)| !is_quoted(**function));
        let ends: HashMap<usize, usize> = unquoted.map(|(at, function)| (function.span().end, at)).collect();
        for (index, body) in bodies_in(&Rust, &syntax).into_iter().enumerate().filter(|_| !mutants.is_empty())
        {
            if let Some(&at) = ends.get(&body.end) {
                *last_site += 1;
                board.functions[at].entry = Some((index, body.start, *last_site));
            }
        }
        let (mut sites, mut probes, mut scopes, mut locals) =
            (HashMap::new(), HashMap::new(), HashMap::new(), HashMap::new());
        let mut gates = HashMap::new();
        for (number, mutant) in mutants {
            let (host, mut shape) = host_of(syntax.covering(mutant.span), mutant);
            let function = enclosing_function(host);
            let item = function
                .or_else(|| host.lineage().find(|outer| outer.is(&["const_item", "static_item"])))
                .unwrap_or(host);
            if board.constants.last().is_none_or(|last| last.item != item.span()) {
                board.constants.extend(Constant::of(item, &syntax));
            }
            let constant = board.constants.last().filter(|last| {
                last.value.contains(mutant.span) && is_evaluated_by_compiler(host) && function.is_none()
            });
            let twin = constant.map(|_| board.constants.len() - 1);
            if constant.is_some_and(|constant| constant.reads.is_some()) {
                shape = Shape::Constant;
            }
            let site = site_for(
                &mut sites,
                (if shape == Shape::Constant { item } else { host }.span(), shape),
                last_site,
            );
            let locals = locals.entry(item.span()).or_insert_with(|| OpenLocals::of(item));
            // What a closure owns is decided where it is made, whether or not it ever runs.
            let anchor = function.and_then(|function| drops::changes_captures(function, host, mutant));
            let scope = scope_of(anchor.unwrap_or(host)).map(|scope| {
                *scopes.entry(scope.block).or_insert_with(|| {
                    *last_site += 1;
                    board.scopes.push(Scope { site: *last_site, ..scope });
                    board.scopes.len() - 1
                })
            });
            let probe = scope.map_or(0, |scope| probe_offset(anchor.unwrap_or(host), &board.scopes[scope]));
            let gate =
                gate_of(syntax.covering(Span { end: mutant.span.start + 1, ..mutant.span }), host, mutant);
            let mut switch = Switch {
                number: *number,
                placement: Placement::Inline,
                gate: *gates.entry(gate).or_insert_with_key(|gate| {
                    board.gates.push(gate.clone());
                    board.gates.len() - 1
                }),
                span: mutant.span,
                replacement: mutant.replacement.clone(),
                host: host.span(),
                shape,
                site,
                probe: (probe, site_for(&mut probes, probe, last_site)),
                scope,
                function: function.map(|function| {
                    functions.partition_point(|other| other.span().start < function.span().start)
                }),
                twin,
                touches_constant: is_evaluated_by_compiler(host)
                    || host.subtree().any(|part| part.is(&["const_block", "const_item"])),
                leans_on_inference: locals.named_in(mutant.span),
                assigns: host.children().next().is_some_and(|inner| inner.kind() == "assignment_expression"),
            };
            switch.demote(first_placement(host, shape, mutant, locals));
            switch.demote(anchor.map_or(Placement::Inline, |_| Placement::Copied));
            board.switches.push(switch);
        }
        board.keep_within_bounds();
        board
    }
}

fn describe(function: Node) -> Function {
    let own_loops =
        function.subtree().filter(|node| node.is(LOOPS) && enclosing_function(*node) == Some(function));
    let counted = own_loops.filter(|node| !is_evaluated_by_compiler(*node) && !is_quoted(*node));
    Function {
        span: function.span(),
        name: Callee::of_function(function),
        entry: None,
        const_keyword: const_keyword(function).map(Node::span),
        pinned: function.has_error(),
        loops: counted.filter_map(|node| node.field("body")).map(entry_of).collect(),
    }
}

/// The node that an inline switch for this mutant wraps.
fn host_of<'a>(node: Node<'a>, mutant: &Mutant) -> (Node<'a>, Shape) {
    let nearest = |kind: &str| node.lineage().find(|outer| outer.kind() == kind).unwrap_or(node);
    match mutant.operator {
        Operator::StatementError | Operator::DeleteStatement => {
            (nearest("expression_statement"), Shape::Statement)
        }
        Operator::StructField => (nearest("struct_expression"), Shape::Expression),
        Operator::MatchArm => {
            let arm = nearest("match_arm");
            (arm, Shape::Arm { pattern_end: arm.field("pattern").unwrap_or(arm).span().end })
        }
        // `-128` fits in an `i8`, but `128` alone does not.
        Operator::Number => match node.parent().filter(|parent| parent.kind() == "unary_expression") {
            Some(signed) => (signed, Shape::Expression),
            None => (node, Shape::Expression),
        },
        _ => (node, Shape::Expression),
    }
}

fn first_placement(host: Node, shape: Shape, mutant: &Mutant, locals: &OpenLocals) -> Placement {
    let function = enclosing_function(host);
    if function.is_none() && is_evaluated_by_compiler(host) {
        return if shape == Shape::Constant { Placement::Inline } else { Placement::Plain(IN_CONSTANT) };
    }
    if function.is_some_and(|function| drops::may_drop_in_constant(function, host, mutant)) {
        return Placement::Plain("it may leave a value for a `const fn` to drop");
    }
    let needs_copy = match mutant.operator {
        // The two kinds of range are two types.
        Operator::FunctionBody | Operator::RangeBound => true,
        Operator::DeleteStatement => diverges(host) || may_declare(host),
        Operator::StatementError => may_declare(host),
        Operator::LoopControl => host.lineage().any(|outer| outer.kind() == "loop_expression"),
        Operator::MatchArm => {
            locals.declared_in(host.span()) || !has_known_type(host.lineage().nth(2).unwrap_or(host))
        }
        _ => false,
    };
    let cannot_wrap = is_evaluated_by_compiler(host)
        || is_quoted(host)
        || takes_type_or_life_from_outside(host)
        || (shape == Shape::Expression && drops::ends_temporaries_early(host));
    let may_unsettle = locals.unsettled_by(mutant.span, &mutant.replacement)
        || ((shape != Shape::Expression || mutant.operator == Operator::UnwrapError)
            && gives_result(host, mutant.span));
    if needs_copy || cannot_wrap || may_unsettle { Placement::Copied } else { Placement::Inline }
}

/// Whether later code may count on this statement never ending.
fn diverges(statement: Node) -> bool {
    let may_be_skipped = statement.children().next().is_some_and(|inner| {
        inner.is(&["for_expression", "while_expression"])
            || (inner.kind() == "if_expression" && inner.field("alternative").is_none())
    });
    let leaves = |node: Node| {
        node.is(&["return_expression", "break_expression", "continue_expression", "loop_expression"])
            || callee(node).is_some_and(|name| DIVERGING_CALLS.contains(&name))
    };
    !may_be_skipped && statement.subtree().any(leaves)
}

/// An unknown macro can declare names, which a switch's braces would hide.
fn may_declare(statement: Node) -> bool {
    statement.children().next().is_some_and(|inner| {
        inner.kind() == "macro_invocation"
            && !callee(inner).is_some_and(|name| DIVERGING_CALLS.contains(&name))
    })
}

/// Whether an expression's type is given by where it stands: as a statement, or as a function's result.
fn has_known_type(expression: Node) -> bool {
    let passes_on = [
        "block",
        "expression_statement",
        "match_arm",
        "match_block",
        "match_expression",
        "if_expression",
        "else_clause",
    ];
    let mut outer =
        expression.lineage().skip(1).skip_while(|outer| outer.is(&passes_on) && !outer.text().ends_with(';'));
    outer.next().is_some_and(|outer| {
        outer.is(&["function_item", "expression_statement", "return_expression"]) || outer.is(LOOPS)
    })
}

/// `assert!` puts its argument's text in the message, which a test may expect.
fn is_quoted(node: Node) -> bool {
    node.lineage()
        .skip(1)
        .any(|outer| is_macro(outer) && matches!(callee(outer), Some("assert!" | "debug_assert!")))
}

/// A cast gives a bare number its type, and `&` gives a constant a long life. Neither sees through a `match`.
fn takes_type_or_life_from_outside(host: Node) -> bool {
    let outward = |through: &'static [&'static str]| host.lineage().skip(1).find(|outer| !outer.is(through));
    let cast = outward(&["parenthesized_expression", "unary_expression", "block"]);
    let borrowed = outward(&[
        "parenthesized_expression",
        "unary_expression",
        "binary_expression",
        "array_expression",
        "tuple_expression",
    ]);
    let is_literal = || host.subtree().all(|part| !part.is(&["identifier", "self"]));
    (cast.is_some_and(|outer| outer.kind() == "type_cast_expression")
        || borrowed.is_some_and(|outer| outer.kind() == "reference_expression"))
        && is_literal()
}

/// The block to repeat for a copied mutant. Its site is not chosen yet.
fn scope_of(host: Node) -> Option<Scope> {
    let scope = |block: Node, exact, joins_iterators| Scope {
        block: block.span(),
        entry: entry_of(block),
        site: 0,
        exact,
        joins_iterators,
    };
    let within = host.lineage().take_while(|outer| outer.kind() != "function_item");
    let inner = within
        .filter(|outer| outer.kind() == "block")
        .find(|block| block.parent_is(&["closure_expression", "async_block"]));
    let Some(function) = enclosing_function(host) else {
        return inner.map(|block| scope(block, false, false));
    };
    let body = function.field("body")?;
    // A copy sits on one line.
    let tells_line = |body: Node| {
        body.subtree().any(|node| is_macro(node) && matches!(callee(node), Some("line" | "column")))
    };
    if host != body && *body.once(tells_line) {
        return None;
    }
    let count_opaque =
        |returned: Node| returned.subtree().filter(|part| part.kind() == "abstract_type").count();
    let opaque = function.field("return_type").map_or(0, |returned| *returned.once(count_opaque));
    let exact = !*body.once(|body| body.subtree().any(is_global));
    // Each copy of a closure is a new type, and `impl Trait` stands for only one.
    match opaque {
        0 => Some(scope(body, exact, false)),
        1 if *function.once(returns_iterator_at_end) => Some(scope(body, exact, true)),
        _ if host == body => None,
        _ => Some(scope(inner.unwrap_or(body), false, false)),
    }
}

fn is_global(node: Node) -> bool {
    node.kind() == "impl_item"
        || (node.kind() == "attribute"
            && ["export", "no_mangle"].iter().any(|word| node.text().contains(word)))
}

fn returns_iterator_at_end(function: Node) -> bool {
    let owner = |node: Node<'_>| {
        node.lineage().find(|outer| outer.is(&["function_item", "closure_expression"])).map(Node::span)
    };
    let returns_early = function
        .subtree()
        .any(|node| node.kind() == "return_expression" && owner(node) == Some(function.span()));
    !returns_early
        && function
            .field("return_type")
            .is_some_and(|returned| values::of(returned) == [values::EMPTY_ITERATOR])
}

fn entry_of(block: Node) -> usize {
    let opening = block.children().take_while(|part| part.is(&["label", ":", "{", "inner_attribute_item"]));
    opening.last().unwrap_or(block).span().end
}

fn probe_offset(host: Node, scope: &Scope) -> usize {
    let mut within =
        host.lineage().take_while(|outer| outer.span() != scope.block || outer.kind() != "block");
    let statement = within.find(|outer| {
        outer.parent_is(&["block"])
            && !is_quoted(*outer)
            && (outer.kind().ends_with("_item") || !is_evaluated_by_compiler(*outer))
    });
    // An item is seen from the whole of its block, also from before it.
    statement.filter(|statement| !statement.kind().ends_with("_item")).map_or(scope.entry, |statement| {
        statement
            .before()
            .take_while(|sibling| sibling.kind() == "attribute_item")
            .last()
            .unwrap_or(statement)
            .span()
            .start
    })
}

/// The `#[cfg]` attributes around a mutant. A deleted field brings its own, from inside its host.
fn gate_of(first_token: Node, host: Node, mutant: &Mutant) -> String {
    let field = first_token.lineage().find(|outer| outer.parent_is(&["field_initializer_list"]));
    let innermost = field.filter(|_| mutant.operator == Operator::StructField).unwrap_or(host);
    let conditions = innermost
        .lineage()
        .flat_map(attributes::on)
        .filter(|attribute| attributes::name(*attribute) == "cfg");
    conditions.map(|attribute| format!("#[{}] ", flatten(attribute.text()))).collect()
}
