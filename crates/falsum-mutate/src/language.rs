//! The language seam: a grammar, tables of node kinds for the shared operators, and what is its own.

use std::path::Path;

use crate::c::C;
use crate::descent::{self, Dialect};
use crate::equivalence::{Typing, Untyped};
use crate::go::Go;
use crate::java::Java;
use crate::operators::Edit;
use crate::python::Python;
use crate::rust::Rust;
use crate::script::Script;
use crate::solidity::Solidity;
use crate::syntax::{Node, Syntax};
use crate::ton::Ton;

/// The node kinds and words that the shared operators work from.
pub struct Tables {
    /// Nodes with the fields `left`, `operator` and `right`.
    pub binary: &'static [&'static str],
    pub compound_assignment: &'static str,
    /// Binary operators, from the loosest binding to the tightest.
    pub precedence: &'static [&'static [&'static str]],
    /// Families whose operators may not meet without brackets.
    pub unranked: &'static [&'static [&'static str]],
    pub and_or: [&'static str; 2],
    /// The usual way to write `==` and `!=`.
    pub equality: [&'static str; 2],
    /// Nodes of a prefix operator and its operand.
    pub unary: &'static [&'static str],
    pub not: &'static str,
    pub boolean: &'static [&'static str],
    pub false_true: [&'static str; 2],
    pub number: &'static [&'static str],
    pub text: &'static [&'static str],
    /// Nodes with the field `condition`.
    pub branch: &'static [&'static str],
    pub conditional_loop: &'static [&'static str],
    /// Conditions that bind names or are left empty, and so cannot be forced.
    pub fixed_conditions: &'static [&'static str],
    /// Nodes with the field `arguments`.
    pub call: &'static [&'static str],
    /// Arguments that cannot trade places with a neighbour, or plainly should not.
    pub fixed_arguments: &'static [&'static str],
    pub break_continue: [&'static str; 2],
    pub statement: &'static [&'static str],
    pub error_statement: &'static str,
    /// Joins the names of nested items.
    pub separator: &'static str,
    /// Whether code outside any item runs.
    pub runs_top_level: bool,
    /// Whether a compiler holds each replacement to the type of what it replaces.
    pub is_typed: bool,
    pub quirks: Quirks,
}

/// The node kinds and words that only some languages have.
pub struct Quirks {
    /// Nodes that belong to the item after them.
    pub attributes: &'static [&'static str],
    /// Nodes that a comment about the next statement or item reaches past.
    pub passed_over: &'static [&'static str],
    /// Bodies whose children stand by themselves, as those of a file do.
    pub member_lists: &'static [&'static str],
    /// Runs of statements with no brackets of their own.
    pub bare_blocks: &'static [&'static str],
    /// Lists in which a comma after the only entry means something.
    pub tuples: &'static [&'static str],
    /// Comparisons that can be chained, and so are not among the binary nodes.
    pub comparison_chains: &'static [&'static str],
    /// What holds each side of an assignment, even if that is one operand.
    pub operand_lists: &'static [&'static str],
    /// Words in comments that tell a test runner whether and how to run a file.
    pub pragmas: &'static [&'static str],
}

impl Quirks {
    pub const NONE: Self = Self {
        attributes: &[],
        passed_over: &[],
        member_lists: &[],
        bare_blocks: &[],
        tuples: &[],
        comparison_chains: &[],
        operand_lists: &[],
        pragmas: &[],
    };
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

pub enum Grammar {
    TreeSitter(tree_sitter::Language),
    Own(&'static Dialect),
}

impl Grammar {
    /// Tree-sitter reads `stand_in`, which has every byte of `text` in the same place.
    pub(crate) fn parse<'a>(&self, text: &'a str, stand_in: &[u8]) -> Syntax<'a> {
        match self {
            Self::TreeSitter(grammar) => Syntax::parse(grammar, text, stand_in),
            Self::Own(dialect) => descent::parse(dialect, text),
        }
    }
}

impl From<tree_sitter_language::LanguageFn> for Grammar {
    fn from(language: tree_sitter_language::LanguageFn) -> Self {
        Self::TreeSitter(language.into())
    }
}

pub trait Language: Sync {
    /// As the report schema spells it.
    fn name(&self) -> &'static str;
    fn extensions(&self) -> &'static [&'static str];
    fn grammar(&self) -> Grammar;
    fn tables(&self) -> &'static Tables;

    /// What the prover of equivalence needs to know.
    fn typing(&self) -> &'static dyn Typing {
        &Untyped
    }

    fn parse<'a>(&self, text: &'a str) -> Syntax<'a> {
        self.grammar().parse(text, text.as_bytes())
    }

    /// Whether the name of a file marks it as a test, a setting or the like, which is never mutated.
    fn is_auxiliary(&self, _file_name: &str) -> bool {
        false
    }

    fn standing(&self, node: Node) -> Standing;

    /// The name that this node adds to the path of items, and whether code in it is mutated.
    fn item(&self, node: Node) -> Option<(String, bool)>;

    /// The first statement of this body, if it is a function's and has no effect before the function is entered.
    fn first_statement<'a>(&self, _body: Node<'a>) -> Option<Node<'a>> {
        None
    }

    /// What a compiler takes from the bodies of a file, and acts on whether or not they are entered.
    fn lifted<'a>(&self, _syntax: &'a Syntax<'a>) -> Vec<&'a str> {
        Vec::new()
    }

    /// The title of the one test that this node would be in a file of tests.
    fn case(&self, _node: Node) -> Option<String> {
        None
    }

    /// Whether this node is prose that the grammar takes for code.
    fn is_docstring(&self, _node: Node) -> bool {
        false
    }

    /// Whether this node is test code, even in a file of source.
    fn holds_tests(&self, _node: Node) -> bool {
        false
    }

    /// Adds the edits of the language's own operators at this node.
    fn own_edits(&self, node: Node, edits: &mut Vec<Edit>);

    /// Corrects or drops an edit at this node that does not suit the language.
    fn refine(&self, _node: Node, edit: Edit) -> Option<Edit> {
        Some(edit)
    }
}

pub const LANGUAGES: &[&dyn Language] = &[
    &Rust,
    &Script::JavaScript,
    &Script::TypeScript,
    &Script::Tsx,
    &Python,
    &Go,
    &Solidity,
    &Ton::FunC,
    &Ton::Tact,
    &Ton::Tolk,
    &C::Plain,
    &C::Header,
    &C::PlusPlus,
    &Java,
];

pub fn language_of(path: &Path) -> Option<&'static dyn Language> {
    let extension = path.extension()?.to_str()?;
    LANGUAGES.iter().copied().find(|language| language.extensions().contains(&extension))
}

#[cfg(test)]
mod tests {
    use super::*;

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
                t.fixed_conditions,
                t.call,
                t.fixed_arguments,
                t.statement,
                &single,
                t.quirks.attributes,
                t.quirks.passed_over,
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
