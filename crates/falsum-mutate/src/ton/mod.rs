//! The three languages of TON contracts: their tables, and the modules that hold their grammars and operators.

mod func;
mod own;
mod statements;
mod tact;
mod tolk;

use crate::descent::{self, callee};
use crate::equivalence::{Form, Semantics, Shape, Typing};
use crate::language::{Grammar, Language, Standing, Tables};
use crate::operators::Edit;
use crate::syntax::Node;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ton {
    FunC,
    Tact,
    Tolk,
}

const FUNC: Tables = Tables {
    precedence: func::DIALECT.precedence,
    not: "~",
    error_statement: "throw(65535);",
    ..descent::TABLES
};
const TACT: Tables = Tables {
    precedence: tact::DIALECT.precedence,
    branch: &["if_statement"],
    error_statement: "require(false, \"mutant\");",
    ..descent::TABLES
};
const TOLK: Tables = Tables {
    precedence: tolk::DIALECT.precedence,
    unranked: &[&["&&", "||"], &["&", "|", "^"]],
    error_statement: "throw 65535;",
    ..descent::TABLES
};

const DEBUGGING: &[&str] = &["dump", "dumpStack", "dump_stack", "strdump"];

/// All their arithmetic is on signed integers. No proof is enforced, since a test may count gas.
impl Typing for Ton {
    fn semantics(&self) -> Semantics {
        Semantics { integer_operators: Semantics::ALL, ..Semantics::USUAL }
    }

    fn form<'a>(&self, _: Node<'a>) -> Option<Form<'a>> {
        Some(Form::Is(Shape::Signed))
    }
}

impl Language for Ton {
    fn name(&self) -> &'static str {
        ["func", "tact", "tolk"][*self as usize]
    }

    fn extensions(&self) -> &'static [&'static str] {
        [&["fc", "func"][..], &["tact"], &["tolk"]][*self as usize]
    }

    fn grammar(&self) -> Grammar {
        Grammar::Own([&func::DIALECT, &tact::DIALECT, &tolk::DIALECT][*self as usize])
    }

    fn tables(&self) -> &'static Tables {
        [&FUNC, &TACT, &TOLK][*self as usize]
    }

    fn is_auxiliary(&self, file_name: &str) -> bool {
        file_name == "stdlib.fc" || file_name.split(['_', '-', '.']).any(|word| word == "test")
    }

    fn typing(&self) -> &'static dyn Typing {
        &Self::Tact
    }

    fn standing(&self, node: Node) -> Standing {
        let name = callee(node).trim_start_matches(['~', '.']);
        let is_debugging =
            DEBUGGING.contains(&name) || (!name.is_empty() && node.text().starts_with("debug."));
        if is_debugging { Standing::Arid } else { Standing::Ordinary }
    }

    fn item(&self, node: Node) -> Option<(String, bool)> {
        descent::item(node)
    }

    fn own_edits(&self, node: Node, edits: &mut Vec<Edit>) {
        own::edits(*self, node, edits);
    }

    fn refine(&self, node: Node, edit: Edit) -> Option<Edit> {
        own::refine(*self, node, edit)
    }
}
