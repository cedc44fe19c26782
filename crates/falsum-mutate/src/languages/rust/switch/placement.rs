//! Chooses each mutant's first placement from the syntax alone, so that few builds are needed to correct it.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use super::compile_time::{Callee, is_evaluated_by_compiler};
use super::constants::Constant;
use super::flatten::flatten;
use super::inference::{InferredLocals, gives_result};
use super::{CopyBlock, Function, IN_CONSTANT, Placement, Site, Switch, SwitchKind, SwitchPlan, drops};
use crate::languages::rust::{
    Rust, attributes, callee, const_keyword, enclosing_function, is_macro, return_values,
};
use crate::outline::bodies_in;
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

impl SwitchPlan {
    /// `mutants` come with their numbers. `last_site` counts sites across the whole build.
    pub fn new(source: Arc<str>, mutants: &[(u32, &Mutant)], last_site: &mut Site) -> Self {
        let syntax = Rust.parse(&source);
        let functions: Vec<Node> =
            syntax.root().subtree().filter(|node| node.kind() == "function_item").collect();
        let mut plan = Self {
            source: Arc::clone(&source),
            switches: Vec::new(),
            cfgs: Vec::new(),
            is_expression: syntax
                .root()
                .children()
                .any(|top| top.kind() == "expression_statement" && !top.text().ends_with(';')),
            copy_blocks: Vec::new(),
            constants: Vec::new(),
            functions: functions.iter().map(|function| describe(*function)).collect(),
        };
        let unquoted =
            functions.iter().enumerate().rev().filter(|(_, function)| !is_inside_assert(**function));
        let ends: HashMap<usize, usize> = unquoted.map(|(at, function)| (function.span().end, at)).collect();
        for (index, body) in bodies_in(&Rust, &syntax).into_iter().enumerate().filter(|_| !mutants.is_empty())
        {
            if let Some(&at) = ends.get(&body.end) {
                *last_site += 1;
                plan.functions[at].entry = Some((index, body.start, *last_site));
            }
        }
        let (mut sites, mut probes, mut copy_blocks, mut locals) =
            (HashMap::new(), HashMap::new(), HashMap::new(), HashMap::new());
        let mut cfgs = HashMap::new();
        for (number, mutant) in mutants {
            let (target, mut kind) = target_of(syntax.covering(mutant.span), mutant);
            let function = enclosing_function(target);
            let item = function
                .or_else(|| target.ancestors().find(|outer| outer.is(&["const_item", "static_item"])))
                .unwrap_or(target);
            if plan.constants.last().is_none_or(|last| last.item != item.span()) {
                plan.constants.extend(Constant::of(item, &syntax));
            }
            let found = plan.constants.last().filter(|last| {
                last.value.contains(mutant.span) && is_evaluated_by_compiler(target) && function.is_none()
            });
            let constant = found.map(|_| plan.constants.len() - 1);
            if found.is_some_and(|constant| constant.reads.is_some()) {
                kind = SwitchKind::Constant;
            }
            let site = site_for(
                &mut sites,
                (if kind == SwitchKind::Constant { item } else { target }.span(), kind),
                last_site,
            );
            let locals = locals.entry(item.span()).or_insert_with(|| InferredLocals::of(item));
            // A closure captures its values when it is created, whether or not it ever runs.
            let anchor = function.and_then(|function| drops::changes_captures(function, target, mutant));
            let copy_block = copy_block_of(anchor.unwrap_or(target)).map(|copy_block| {
                *copy_blocks.entry(copy_block.span).or_insert_with(|| {
                    *last_site += 1;
                    plan.copy_blocks.push(CopyBlock { site: *last_site, ..copy_block });
                    plan.copy_blocks.len() - 1
                })
            });
            let probe = copy_block.map_or(0, |copy_block| {
                probe_offset(anchor.unwrap_or(target), &plan.copy_blocks[copy_block])
            });
            let cfg =
                cfg_of(syntax.covering(Span { end: mutant.span.start + 1, ..mutant.span }), target, mutant);
            let mut switch = Switch {
                number: *number,
                placement: Placement::Inline,
                cfg: *cfgs.entry(cfg).or_insert_with_key(|cfg| {
                    plan.cfgs.push(cfg.clone());
                    plan.cfgs.len() - 1
                }),
                span: mutant.span,
                replacement: mutant.replacement.clone(),
                target: target.span(),
                kind,
                site,
                probe: (probe, site_for(&mut probes, probe, last_site)),
                copy_block,
                function: function.map(|function| {
                    functions.partition_point(|other| other.span().start < function.span().start)
                }),
                constant,
                touches_constant: is_evaluated_by_compiler(target)
                    || target.subtree().any(|part| part.is(&["const_block", "const_item"])),
                depends_on_inference: locals.named_in(mutant.span),
                assigns: target
                    .children()
                    .next()
                    .is_some_and(|inner| inner.kind() == "assignment_expression"),
            };
            switch.demote(first_placement(target, kind, mutant, locals));
            switch.demote(anchor.map_or(Placement::Inline, |_| Placement::Copied));
            plan.switches.push(switch);
        }
        plan.keep_within_limits();
        plan
    }
}

fn describe(function: Node) -> Function {
    let own_loops =
        function.subtree().filter(|node| node.is(LOOPS) && enclosing_function(*node) == Some(function));
    let counted = own_loops.filter(|node| !is_evaluated_by_compiler(*node) && !is_inside_assert(*node));
    Function {
        span: function.span(),
        name: Callee::of_function(function),
        entry: None,
        const_keyword: const_keyword(function).map(Node::span),
        is_left_unchanged: function.has_error(),
        loops: counted.filter_map(|node| node.field("body")).map(entry_of).collect(),
    }
}

/// The node that an inline switch for this mutant wraps.
fn target_of<'a>(node: Node<'a>, mutant: &Mutant) -> (Node<'a>, SwitchKind) {
    let nearest = |kind: &str| node.ancestors().find(|outer| outer.kind() == kind).unwrap_or(node);
    match mutant.operator {
        Operator::StatementError | Operator::DeleteStatement => {
            (nearest("expression_statement"), SwitchKind::Statement)
        }
        Operator::StructField => (nearest("struct_expression"), SwitchKind::Expression),
        Operator::MatchArm => {
            let arm = nearest("match_arm");
            (arm, SwitchKind::Arm { pattern_end: arm.field("pattern").unwrap_or(arm).span().end })
        }
        // `-128` fits in an `i8`, but `128` alone does not.
        Operator::Number => match node.parent().filter(|parent| parent.kind() == "unary_expression") {
            Some(signed) => (signed, SwitchKind::Expression),
            None => (node, SwitchKind::Expression),
        },
        _ => (node, SwitchKind::Expression),
    }
}

fn first_placement(target: Node, kind: SwitchKind, mutant: &Mutant, locals: &InferredLocals) -> Placement {
    let function = enclosing_function(target);
    if function.is_none() && is_evaluated_by_compiler(target) {
        return if kind == SwitchKind::Constant { Placement::Inline } else { Placement::Plain(IN_CONSTANT) };
    }
    if function.is_some_and(|function| drops::may_drop_in_constant(function, target, mutant)) {
        return Placement::Plain("it may leave a value for a `const fn` to drop");
    }
    let needs_copy = match mutant.operator {
        // `..` and `..=` have different types, so they cannot be arms of one `match`.
        Operator::FunctionBody | Operator::RangeBound => true,
        Operator::DeleteStatement => diverges(target) || may_declare(target),
        Operator::StatementError => may_declare(target),
        Operator::LoopControl => target.ancestors().any(|outer| outer.kind() == "loop_expression"),
        Operator::MatchArm => {
            locals.declared_in(target.span()) || !has_known_type(target.ancestors().nth(2).unwrap_or(target))
        }
        _ => false,
    };
    let cannot_wrap = is_evaluated_by_compiler(target)
        || is_inside_assert(target)
        || depends_on_cast_or_borrow(target)
        || (kind == SwitchKind::Expression && drops::ends_temporaries_early(target));
    let may_unsettle = locals.unsettled_by(mutant.span, &mutant.replacement)
        || ((kind != SwitchKind::Expression || mutant.operator == Operator::UnwrapError)
            && gives_result(target, mutant.span));
    if needs_copy || cannot_wrap || may_unsettle { Placement::Copied } else { Placement::Inline }
}

/// Whether later code may rely on this statement never finishing.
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

/// Whether an expression's position gives it a type, because it is a statement or a function's result.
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
    let mut outer = expression
        .ancestors()
        .skip(1)
        .skip_while(|outer| outer.is(&passes_on) && !outer.text().ends_with(';'));
    outer.next().is_some_and(|outer| {
        outer.is(&["function_item", "expression_statement", "return_expression"]) || outer.is(LOOPS)
    })
}

/// `assert!` puts its argument's text in the message, which a test may expect.
fn is_inside_assert(node: Node) -> bool {
    node.ancestors()
        .skip(1)
        .any(|outer| is_macro(outer) && matches!(callee(outer), Some("assert!" | "debug_assert!")))
}

/// A cast gives a literal its type, and `&` promotes a constant to `'static`. Neither works through a `match`.
fn depends_on_cast_or_borrow(target: Node) -> bool {
    let outward =
        |through: &'static [&'static str]| target.ancestors().skip(1).find(|outer| !outer.is(through));
    let cast = outward(&["parenthesized_expression", "unary_expression", "block"]);
    let borrowed = outward(&[
        "parenthesized_expression",
        "unary_expression",
        "binary_expression",
        "array_expression",
        "tuple_expression",
    ]);
    let is_literal = || target.subtree().all(|part| !part.is(&["identifier", "self"]));
    (cast.is_some_and(|outer| outer.kind() == "type_cast_expression")
        || borrowed.is_some_and(|outer| outer.kind() == "reference_expression"))
        && is_literal()
}

/// The block to repeat for a copied mutant. Its site is not chosen yet.
fn copy_block_of(target: Node) -> Option<CopyBlock> {
    let copy_block = |block: Node, exact, joins_iterators| CopyBlock {
        span: block.span(),
        entry: entry_of(block),
        site: 0,
        exact,
        joins_iterators,
    };
    let within = target.ancestors().take_while(|outer| outer.kind() != "function_item");
    let inner = within
        .filter(|outer| outer.kind() == "block")
        .find(|block| block.parent_is(&["closure_expression", "async_block"]));
    let Some(function) = enclosing_function(target) else {
        return inner.map(|block| copy_block(block, false, false));
    };
    let body = function.field("body")?;
    // A copy is written on one line, which would change what `line!` and `column!` return.
    let uses_line_number = |body: Node| {
        body.subtree().any(|node| is_macro(node) && matches!(callee(node), Some("line" | "column")))
    };
    if target != body && *body.cached(uses_line_number) {
        return None;
    }
    let count_opaque =
        |returned: Node| returned.subtree().filter(|part| part.kind() == "abstract_type").count();
    let opaque = function.field("return_type").map_or(0, |returned| *returned.cached(count_opaque));
    let exact = !*body.cached(|body| body.subtree().any(is_global));
    // Each copy of a closure is a new type, and `impl Trait` stands for only one.
    match opaque {
        0 => Some(copy_block(body, exact, false)),
        1 if *function.cached(returns_iterator_at_end) => Some(copy_block(body, exact, true)),
        _ if target == body => None,
        _ => Some(copy_block(inner.unwrap_or(body), false, false)),
    }
}

fn is_global(node: Node) -> bool {
    node.kind() == "impl_item"
        || (node.kind() == "attribute"
            && ["export", "no_mangle"].iter().any(|word| node.text().contains(word)))
}

fn returns_iterator_at_end(function: Node) -> bool {
    let owner = |node: Node<'_>| {
        node.ancestors().find(|outer| outer.is(&["function_item", "closure_expression"])).map(Node::span)
    };
    let returns_early = function
        .subtree()
        .any(|node| node.kind() == "return_expression" && owner(node) == Some(function.span()));
    !returns_early
        && function
            .field("return_type")
            .is_some_and(|returned| return_values::of(returned) == [return_values::EMPTY_ITERATOR])
}

fn entry_of(block: Node) -> usize {
    let opening = block.children().take_while(|part| part.is(&["label", ":", "{", "inner_attribute_item"]));
    opening.last().unwrap_or(block).span().end
}

fn probe_offset(target: Node, copy_block: &CopyBlock) -> usize {
    let mut within =
        target.ancestors().take_while(|outer| outer.span() != copy_block.span || outer.kind() != "block");
    let statement = within.find(|outer| {
        outer.parent_is(&["block"])
            && !is_inside_assert(*outer)
            && (outer.kind().ends_with("_item") || !is_evaluated_by_compiler(*outer))
    });
    // An item is visible in its whole block, so its probe goes at the block's start.
    statement.filter(|statement| !statement.kind().ends_with("_item")).map_or(copy_block.entry, |statement| {
        statement
            .previous_siblings()
            .take_while(|sibling| sibling.kind() == "attribute_item")
            .last()
            .unwrap_or(statement)
            .span()
            .start
    })
}

/// The `#[cfg]` attributes that apply to a mutant. Those of a deleted field are inside the switch's target.
fn cfg_of(first_token: Node, target: Node, mutant: &Mutant) -> String {
    let field = first_token.ancestors().find(|outer| outer.parent_is(&["field_initializer_list"]));
    let innermost = field.filter(|_| mutant.operator == Operator::StructField).unwrap_or(target);
    let conditions = innermost
        .ancestors()
        .flat_map(attributes::on)
        .filter(|attribute| attributes::name(*attribute) == "cfg");
    conditions.map(|attribute| format!("#[{}] ", flatten(attribute.text()))).collect()
}
