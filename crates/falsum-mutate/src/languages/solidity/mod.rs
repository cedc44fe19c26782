//! Solidity: its tables, which code is mutated, and how tests are named.

mod effects;
mod grammar;
mod operators;
mod switch;
mod type_rules;

pub use effects::{FileEffects, TestEffect};
pub use switch::{
    ErrorCause, NO_MUTANT, PLACEHOLDER, RECORD_REACH, locate_error, site_in_log, switch, switch_value,
};

use crate::edit::Edit;
use crate::language::{Eligibility, Grammar, Language};
use crate::parser::{self, callee, name_of};
use crate::syntax::Node;
use crate::tables::Tables;
use crate::types::TypeRules;

pub struct Solidity;

const TABLES: Tables =
    Tables { precedence: grammar::PRECEDENCE, error_statement: "require(false);", ..parser::TABLES };

impl Language for Solidity {
    fn name(&self) -> &'static str {
        "solidity"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["sol"]
    }

    fn grammar(&self) -> Grammar {
        Grammar::Handwritten(&grammar::DIALECT)
    }

    fn tables(&self) -> &'static Tables {
        &TABLES
    }

    fn is_auxiliary(&self, file_name: &str) -> bool {
        [".t.sol", ".s.sol", "Mock.sol"].iter().any(|end| file_name.ends_with(end))
            || file_name.starts_with("Mock")
    }

    fn type_rules(&self) -> &'static dyn TypeRules {
        &Solidity
    }

    fn eligibility(&self, node: Node) -> Eligibility {
        let logs = callee(node).starts_with("log") && node.text().starts_with("console");
        if logs { Eligibility::Arid } else { Eligibility::Ordinary }
    }

    fn item(&self, node: Node) -> Option<(String, bool)> {
        parser::item(node)
    }

    fn test_title(&self, node: Node) -> Option<String> {
        let is_test = node.kind() == "function"
            && ["test", "invariant"].iter().any(|start| name_of(node).starts_with(start));
        is_test.then(|| name_of(node).to_owned())
    }

    fn add_edits(&self, node: Node, edits: &mut Vec<Edit>) {
        operators::edits(node, edits);
    }

    fn adjust_edit(&self, node: Node, edit: Edit) -> Option<Edit> {
        operators::adjust_edit(node, edit)
    }
}
