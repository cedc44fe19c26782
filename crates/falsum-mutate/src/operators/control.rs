//! Operators on the flow of control: statements, conditions, break and continue.

use super::Edit;
use crate::Operator;
use crate::language::Tables;
use crate::syntax::Node;

pub fn statement(tables: &Tables, node: Node, edits: &mut Vec<Edit>) {
    if node.is(tables.statement) {
        edits.push(Edit::new(Operator::StatementError, node, tables.error_statement));
        edits.push(Edit::new(Operator::DeleteStatement, node, ""));
    }
}

pub fn condition(tables: &Tables, node: Node, edits: &mut Vec<Edit>) {
    // The brackets may belong to the statement, so what is in them is replaced.
    let is_bracket =
        |node: Node| node.is(&["parenthesized_expression", "condition_clause"]) && node.role() == "condition";
    let whole = node.parent().filter(|parent| is_bracket(*parent)).unwrap_or(node);
    if whole.role() != "condition" || is_bracket(node) || node.is(tables.fixed_conditions) {
        return;
    }
    if whole.parent_is(tables.branch) {
        edits.extend(forced(tables, node));
    } else if whole.parent_is(tables.conditional_loop) {
        edits.push(Edit::new(Operator::LoopFalse, node, tables.false_true[0]));
    }
}

pub fn forced(tables: &Tables, condition: Node) -> [Edit; 2] {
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
