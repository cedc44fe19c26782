//! Chooses each mutant's first placement from the syntax alone, so that few builds are needed to correct it.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use super::compile_time::{Callee, is_evaluated_by_compiler};
use super::constants::Constant;
use super::copy_blocks::{self, CopyBlock, LONG_FUNCTION, LOOPS, entry_of, has_known_type, is_global};
use super::flatten::flatten;
use super::inference::{Assumptions, gives_result};
use super::locals::InferredLocals;
use super::{Function, IN_CONSTANT, Placement, Site, Switch, SwitchKind, SwitchPlan, drops};
use crate::languages::rust::{
    Rust, attributes, callee, const_keyword, enclosing_function, is_const_function, is_macro,
};
use crate::outline::bodies_in;
use crate::syntax::Node;
use crate::{Language, Mutant, Operator, Span};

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
            declarations: HashMap::new(),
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
            let locals = locals.entry(item.span()).or_insert_with(|| {
                let is_long = function.is_some() && item.span().range().len() >= LONG_FUNCTION;
                let lets = item.subtree().filter(|node| is_long && node.kind() == "let_declaration");
                plan.declarations
                    .extend(lets.filter_map(|node| Some((node.field("value")?.span(), node.span().start))));
                InferredLocals::of(item, is_long)
            });
            // A closure captures its values when it is created, whether or not it ever runs.
            let anchor = function.and_then(|function| drops::changes_captures(function, target, mutant));
            let held = anchor.unwrap_or(target);
            let mut add_block = |plan: &mut Self, span: Span, make: &mut dyn FnMut() -> CopyBlock| {
                *copy_blocks.entry(span).or_insert_with(|| {
                    *last_site += 1;
                    plan.copy_blocks.push(CopyBlock { site: *last_site, ..make() });
                    plan.copy_blocks.len() - 1
                })
            };
            let mut widest = copy_blocks::widest_around(held);
            let probe = widest.as_ref().map_or(0, |widest| probe_offset(held, widest));
            let inner = widest.as_ref().map(|widest| (widest.span, copy_blocks::inner_around(held, widest)));
            let copy_block = inner.map(|(span, inner)| {
                let outer = add_block(&mut plan, span, &mut || widest.take().expect("it is made once"));
                inner.into_iter().fold(outer, |outer, block| {
                    add_block(&mut plan, block.span(), &mut || copy_blocks::inner_block(block, outer, locals))
                })
            });
            let types = assumptions_of(target, kind, mutant, locals.used_in(mutant.span), locals);
            let kept = assumptions_of(
                target,
                kind,
                mutant,
                locals.dropped_by(mutant.span, &mutant.replacement),
                locals,
            );
            let cfg =
                cfg_of(syntax.covering(Span { end: mutant.span.start + 1, ..mutant.span }), target, mutant);
            let switch = Switch {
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
                types,
                assumptions: Assumptions::new(),
                assigns: target
                    .children()
                    .next()
                    .is_some_and(|inner| inner.kind() == "assignment_expression"),
            };
            let index = plan.switches.len();
            plan.switches.push(switch);
            match (first_placement(target, kind, mutant), kept) {
                (Placement::Inline, _) if kind == SwitchKind::Constant => {}
                (Placement::Inline, Some(kept)) if anchor.is_none() => {
                    plan.switches[index].assumptions = kept
                }
                (Placement::Inline | Placement::Copied, _) => drop(plan.copy_nearby(index, true)),
                (placement, _) => drop(plan.switches[index].demote(placement)),
            }
        }
        plan.keep_within_limits();
        plan
    }
}

fn describe(function: Node) -> Function {
    let own_loops =
        function.subtree().filter(|node| node.is(LOOPS) && enclosing_function(*node) == Some(function));
    let counted = own_loops.filter(|node| !is_evaluated_by_compiler(*node) && !is_inside_assert(*node));
    let is_opaque =
        |returned: Node| returned.subtree().any(|part| part.is(&["abstract_type", "macro_invocation"]));
    let is_private = !(function.field("return_type").is_some_and(is_opaque)
        || is_const_function(function)
        || function.has_error()
        || function.ancestors().any(is_macro)
        || function.subtree().any(is_global));
    Function {
        span: function.span(),
        name: Callee::of_function(function),
        entry: None,
        had_error: false,
        private_code: function
            .field("body")
            .filter(|_| is_private)
            .map(|body| Span { start: entry_of(body), end: body.span().end - 1 }),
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

/// Adds to what the locals of the mutated code need, if the mutant may unsettle a type in some other way.
fn assumptions_of(
    target: Node,
    kind: SwitchKind,
    mutant: &Mutant,
    of_locals: Option<Assumptions>,
    locals: &InferredLocals,
) -> Option<Assumptions> {
    let may_drop_result = kind != SwitchKind::Expression || mutant.operator == Operator::UnwrapError;
    let mut assumptions = of_locals.filter(|_| !(may_drop_result && gives_result(target, mutant.span)))?;
    if let SwitchKind::Arm { pattern_end } = kind {
        assumptions.extend(locals.declared_in(Span { end: pattern_end, ..target.span() })?);
    }
    Some(assumptions)
}

fn first_placement(target: Node, kind: SwitchKind, mutant: &Mutant) -> Placement {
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
        Operator::MatchArm => !has_known_type(target.ancestors().nth(2).unwrap_or(target)),
        _ => false,
    };
    let cannot_wrap = is_evaluated_by_compiler(target)
        || is_inside_assert(target)
        || depends_on_cast_or_borrow(target)
        || (kind == SwitchKind::Expression && drops::ends_temporaries_early(target));
    if needs_copy || cannot_wrap { Placement::Copied } else { Placement::Inline }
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
