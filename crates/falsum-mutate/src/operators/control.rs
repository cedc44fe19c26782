//! The operators that change control flow: statements, conditions, `break` and `continue`.

use crate::Operator;
use crate::edit::Edit;
use crate::syntax::Node;
use crate::tables::Tables;

pub fn statement(tables: &Tables, node: Node, edits: &mut Vec<Edit>) {
    if node.is(tables.statement) {
        edits.push(Edit::new(Operator::StatementError, node, tables.error_statement));
        edits.push(Edit::new(Operator::DeleteStatement, node, ""));
    }
}

pub fn condition(tables: &Tables, node: Node, edits: &mut Vec<Edit>) {
    // The brackets may belong to the statement, so what is in them is replaced.
    let is_bracket = |node: Node| {
        node.is(&["parenthesized_expression", "condition_clause"]) && node.field_name() == "condition"
    };
    let whole = node.parent().filter(|parent| is_bracket(*parent)).unwrap_or(node);
    if whole.field_name() != "condition" || is_bracket(node) || node.is(tables.unforceable_conditions) {
        return;
    }
    if whole.parent_is(tables.branch) {
        edits.extend(force_condition(tables, node));
    } else if whole.parent_is(tables.conditional_loop) {
        edits.push(Edit::new(Operator::LoopFalse, node, tables.false_true[0]));
    }
}

pub fn force_condition(tables: &Tables, condition: Node) -> [Edit; 2] {
    let [no, yes] = tables.false_true;
    [Edit::new(Operator::ConditionFalse, condition, no), Edit::new(Operator::ConditionTrue, condition, yes)]
}

pub fn loop_control(tables: &Tables, node: Node, edits: &mut Vec<Edit>) {
    let Some(index) = tables.break_continue.iter().position(|kind| *kind == node.kind()) else { return };
    let words = ["break", "continue"];
    edits.push(Edit::new(
        Operator::LoopControl,
        node,
        node.text().replacen(words[index], words[1 - index], 1),
    ));
}
