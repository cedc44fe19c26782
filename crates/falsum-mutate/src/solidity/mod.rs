//! Solidity: its tables, what is never mutated, and the modules that hold what is its own.

mod own;
mod parse;
mod switch;
mod traits;
mod typing;

pub use switch::{Blame, NOTHING, PLACEHOLDER, RECORD, blame, site_in_log, switch, value_of};
pub use traits::{Trait, Traits};

use crate::descent::{self, callee, name_of};
use crate::equivalence::Typing;
use crate::language::{Grammar, Language, Standing, Tables};
use crate::operators::Edit;
use crate::syntax::Node;

pub struct Solidity;

const TABLES: Tables =
    Tables { precedence: parse::PRECEDENCE, error_statement: "require(false);", ..descent::TABLES };

impl Language for Solidity {
    fn name(&self) -> &'static str {
        "solidity"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["sol"]
    }

    fn grammar(&self) -> Grammar {
        Grammar::Own(&parse::DIALECT)
    }

    fn tables(&self) -> &'static Tables {
        &TABLES
    }

    fn is_auxiliary(&self, file_name: &str) -> bool {
        [".t.sol", ".s.sol", "Mock.sol"].iter().any(|end| file_name.ends_with(end))
            || file_name.starts_with("Mock")
    }

    fn typing(&self) -> &'static dyn Typing {
        &Solidity
    }

    fn standing(&self, node: Node) -> Standing {
        let logs = callee(node).starts_with("log") && node.text().starts_with("console");
        if logs { Standing::Arid } else { Standing::Ordinary }
    }

    fn item(&self, node: Node) -> Option<(String, bool)> {
        descent::item(node)
    }

    fn case(&self, node: Node) -> Option<String> {
        let is_test = node.kind() == "function"
            && ["test", "invariant"].iter().any(|start| name_of(node).starts_with(start));
        is_test.then(|| name_of(node).to_owned())
    }

    fn own_edits(&self, node: Node, edits: &mut Vec<Edit>) {
        own::edits(node, edits);
    }

    fn refine(&self, node: Node, edit: Edit) -> Option<Edit> {
        own::refine(node, edit)
    }
}
