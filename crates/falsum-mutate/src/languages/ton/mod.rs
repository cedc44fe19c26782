//! FunC, Tact and Tolk, the languages of TON contracts: their tables, type rules, and which code is mutated.

mod func;
mod operators;
mod statements;
mod tact;
mod tolk;

use crate::edit::Edit;
use crate::language::{Eligibility, Grammar, Language};
use crate::parser::{self, callee};
use crate::syntax::Node;
use crate::tables::Tables;
use crate::types::{ExpressionKind, Semantics, TypeKind, TypeRules};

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
    ..parser::TABLES
};
const TACT: Tables = Tables {
    precedence: tact::DIALECT.precedence,
    branch: &["if_statement"],
    error_statement: "require(false, \"mutant\");",
    ..parser::TABLES
};
const TOLK: Tables = Tables {
    precedence: tolk::DIALECT.precedence,
    unmixable_operators: &[&["&&", "||"], &["&", "|", "^"]],
    error_statement: "throw 65535;",
    ..parser::TABLES
};

const DEBUGGING: &[&str] = &["dump", "dumpStack", "dump_stack", "strdump"];

/// All their arithmetic is on signed integers. No proof is enforced, since a test may count gas.
impl TypeRules for Ton {
    fn semantics(&self) -> Semantics {
        Semantics { integer_operators: Semantics::ALL, ..Semantics::USUAL }
    }

    fn expression_kind<'a>(&self, _: Node<'a>) -> Option<ExpressionKind<'a>> {
        Some(ExpressionKind::Known(TypeKind::Signed))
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
        Grammar::Handwritten([&func::DIALECT, &tact::DIALECT, &tolk::DIALECT][*self as usize])
    }

    fn tables(&self) -> &'static Tables {
        [&FUNC, &TACT, &TOLK][*self as usize]
    }

    fn is_auxiliary(&self, file_name: &str) -> bool {
        file_name == "stdlib.fc" || file_name.split(['_', '-', '.']).any(|word| word == "test")
    }

    fn type_rules(&self) -> &'static dyn TypeRules {
        &Self::Tact
    }

    fn eligibility(&self, node: Node) -> Eligibility {
        let name = callee(node).trim_start_matches(['~', '.']);
        let is_debugging =
            DEBUGGING.contains(&name) || (!name.is_empty() && node.text().starts_with("debug."));
        if is_debugging { Eligibility::Arid } else { Eligibility::Ordinary }
    }

    fn item(&self, node: Node) -> Option<(String, bool)> {
        parser::item(node)
    }

    fn add_edits(&self, node: Node, edits: &mut Vec<Edit>) {
        operators::edits(*self, node, edits);
    }

    fn adjust_edit(&self, node: Node, edit: Edit) -> Option<Edit> {
        operators::adjust_edit(*self, node, edit)
    }
}
