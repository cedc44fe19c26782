//! The language seam: a grammar, tables of node kinds for the shared operators, and what is its own.

use std::path::Path;

use crate::operators::Edit;
use crate::rust::Rust;
use crate::syntax::{Node, Syntax};

/// The node kinds and words that the shared operators work from.
pub struct Tables {
    /// Nodes with the fields `left`, `operator` and `right`.
    pub binary: &'static str,
    pub compound_assignment: &'static str,
    /// Binary operators, from the loosest binding to the tightest.
    pub precedence: &'static [&'static [&'static str]],
    pub and_or: [&'static str; 2],
    /// Nodes of a prefix operator and its operand.
    pub unary: &'static str,
    pub not: &'static str,
    pub boolean: &'static str,
    pub false_true: [&'static str; 2],
    pub integer: &'static str,
    /// Nodes with the field `condition`.
    pub branch: &'static str,
    pub conditional_loop: &'static str,
    /// Conditions that also bind names, and so cannot be forced.
    pub binding_conditions: &'static [&'static str],
    /// Nodes with the fields `function` and `arguments`.
    pub call: &'static str,
    pub break_continue: [&'static str; 2],
    pub statement: &'static str,
    pub error_statement: &'static str,
}

/// What becomes of the mutants in a node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    Ordinary,
    /// Logging, debug output, capacity hints: mutated only on request.
    Arid,
    /// Listed as ignored, for this reason.
    Suppressed(String),
    /// Tests, types and the like.
    Never,
}

pub trait Language: Sync {
    /// As the report schema spells it.
    fn name(&self) -> &'static str;
    fn extensions(&self) -> &'static [&'static str];
    fn grammar(&self) -> tree_sitter::Language;
    fn tables(&self) -> &'static Tables;

    fn parse<'a>(&self, text: &'a str) -> Syntax<'a> {
        Syntax::parse(&self.grammar(), text, text.as_bytes())
    }

    fn standing(&self, node: Node) -> Standing;

    /// The name that this node adds to the path of items, and whether code in it is mutated.
    fn item(&self, node: Node) -> Option<(String, bool)>;

    /// Adds the edits of the language's own operators at this node.
    fn own_edits(&self, node: Node, edits: &mut Vec<Edit>);

    /// Corrects or drops an edit at this node that does not suit the language.
    fn refine(&self, _node: Node, edit: Edit) -> Option<Edit> {
        Some(edit)
    }
}

const LANGUAGES: &[&dyn Language] = &[&Rust];

pub fn language_of(path: &Path) -> Option<&'static dyn Language> {
    let extension = path.extension()?.to_str()?;
    LANGUAGES.iter().copied().find(|language| language.extensions().contains(&extension))
}

pub fn language_named(name: &str) -> Option<&'static dyn Language> {
    LANGUAGES.iter().copied().find(|language| language.name() == name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_in_a_table_is_in_its_grammar() {
        for language in LANGUAGES {
            let t = language.tables();
            let single = [
                t.binary,
                t.compound_assignment,
                t.unary,
                t.boolean,
                t.integer,
                t.branch,
                t.conditional_loop,
                t.call,
                t.statement,
            ];
            for kind in single.iter().chain(t.binding_conditions).chain(&t.break_continue) {
                assert_ne!(language.grammar().id_for_node_kind(kind, true), 0, "{}: {kind}", language.name());
            }
        }
    }
}
