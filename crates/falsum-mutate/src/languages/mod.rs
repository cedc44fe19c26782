//! The languages that Falsum can mutate, one folder each, and the list of them.
//!
//! A folder's `mod.rs` holds the tables and implements [`Language`], which is all that a language needs. The larger
//! ones add files with the same names: `operators.rs` for operators of their own, `type_rules.rs` for proofs of
//! equivalence, and `switch` for mutant schemata. `docs/languages.md` explains how to add a language.

mod c;
pub mod go;
mod java;
pub mod javascript;
pub mod python;
pub mod rust;
pub mod solidity;
mod ton;

use std::path::Path;

use crate::Language;

/// Every language. If two had the same extension, the first would get it.
pub const LANGUAGES: &[&dyn Language] = &[
    &rust::Rust,
    &javascript::EcmaScript::JavaScript,
    &javascript::EcmaScript::TypeScript,
    &javascript::EcmaScript::Tsx,
    &python::Python,
    &go::Go,
    &solidity::Solidity,
    &ton::Ton::FunC,
    &ton::Ton::Tact,
    &ton::Ton::Tolk,
    &c::CFamily::C,
    &c::CFamily::Header,
    &c::CFamily::Cpp,
    &java::Java,
];

/// The language of a file, judged by its extension.
pub fn language_of(path: &Path) -> Option<&'static dyn Language> {
    let extension = path.extension()?.to_str()?;
    LANGUAGES.iter().copied().find(|language| language.extensions().contains(&extension))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::Grammar;

    #[test]
    fn every_kind_in_a_table_is_in_its_grammar() {
        for language in LANGUAGES {
            let (Grammar::TreeSitter(grammar), t) = (language.grammar(), language.tables()) else { continue };
            let single = [t.compound_assignment, t.break_continue[0], t.break_continue[1]];
            let lists = [
                t.binary,
                t.unary,
                t.boolean,
                t.number,
                t.text,
                t.branch,
                t.conditional_loop,
                t.unforceable_conditions,
                t.call,
                t.unswappable_arguments,
                t.statement,
                &single,
                t.quirks.attributes,
                t.quirks.skipped_by_suppressions,
                t.quirks.member_lists,
                t.quirks.bare_blocks,
                t.quirks.tuples,
                t.quirks.comparison_chains,
                t.quirks.operand_lists,
            ];
            for kind in lists.concat() {
                assert_ne!(grammar.id_for_node_kind(kind, true), 0, "{}: {kind}", language.name());
            }
        }
    }
}
