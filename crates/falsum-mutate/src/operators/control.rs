//! Operators on the flow of control: statements, conditions, break and continue.

use super::Edit;
use crate::Operator;
use crate::language::Tables;
use crate::syntax::Node;

pub fn statement(tables: &Tables, node: Node, edits: &mut Vec<Edit>) {
    if node.kind() == tables.statement {
        edits.push(Edit::new(Operator::StatementError, node, tables.error_statement));
        edits.push(Edit::new(Operator::DeleteStatement, node, ""));
    }
}

pub fn condition(tables: &Tables, node: Node, edits: &mut Vec<Edit>) {
    if node.role() != "condition" || node.is(tables.binding_conditions) {
        return;
    }
    let [no, yes] = tables.false_true;
    if node.parent_is(&[tables.branch]) {
        edits.push(Edit::new(Operator::ConditionFalse, node, no));
        edits.push(Edit::new(Operator::ConditionTrue, node, yes));
    } else if node.parent_is(&[tables.conditional_loop]) {
        edits.push(Edit::new(Operator::LoopFalse, node, no));
    }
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
