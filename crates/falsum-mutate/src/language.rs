//! The [`Language`] trait, which is everything that the rest of the crate knows about a language.
//!
//! The implementations, and the list of them, are in `languages`.

use crate::Span;
use crate::edit::Edit;
use crate::parser::{self, Dialect};
use crate::syntax::{Node, SyntaxTree};
use crate::tables::Tables;
use crate::types::{TypeRules, Untyped};

/// Whether the code in a node, and in all its descendants, is mutated.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Eligibility {
    Ordinary,
    /// Code that tests seldom check, such as logging and capacity hints. It is mutated only on request.
    Arid,
    /// The mutants are listed as ignored, with this reason.
    Suppressed(String),
    /// Tests, type declarations and the like, which get no mutants.
    Never,
}

/// The parser for a language: a tree-sitter grammar, or a dialect of the parser in this crate.
pub enum Grammar {
    TreeSitter(tree_sitter::Language),
    Handwritten(&'static Dialect),
}

impl Grammar {
    /// Tree-sitter parses `patched`, a copy of `text` in which bytes may be replaced but none may move.
    pub(crate) fn parse<'a>(&self, text: &'a str, patched: &[u8]) -> SyntaxTree<'a> {
        match self {
            Self::TreeSitter(grammar) => SyntaxTree::parse(grammar, text, patched),
            Self::Handwritten(dialect) => parser::parse(dialect, text),
        }
    }
}

impl From<tree_sitter_language::LanguageFn> for Grammar {
    fn from(language: tree_sitter_language::LanguageFn) -> Self {
        Self::TreeSitter(language.into())
    }
}

/// A language that can be mutated. Only the methods without a default are needed to get mutants.
pub trait Language: Sync {
    /// The language's name in reports.
    fn name(&self) -> &'static str;
    /// The file extensions, without the dot.
    fn extensions(&self) -> &'static [&'static str];
    fn grammar(&self) -> Grammar;
    fn tables(&self) -> &'static Tables;

    /// The rules for type inference. Without them, few mutants can be proved equivalent.
    fn type_rules(&self) -> &'static dyn TypeRules {
        &Untyped
    }

    /// Parses a file. A language overrides this to work around bugs in its grammar.
    fn parse<'a>(&self, text: &'a str) -> SyntaxTree<'a> {
        self.grammar().parse(text, text.as_bytes())
    }

    /// Where a file names its own encoding, if it does.
    fn declared_encoding(&self, _bytes: &[u8]) -> Option<Span> {
        None
    }

    /// Whether the file's name marks it as a test, a configuration file or the like. Such a file is never mutated.
    fn is_auxiliary(&self, _file_name: &str) -> bool {
        false
    }

    /// Whether the code in this node is mutated.
    fn eligibility(&self, node: Node) -> Eligibility;

    /// If the node declares an item, such as a class or a function, returns its name and whether its code is
    /// mutated. The names of nested items are joined, as in `Version::parse`, and are hashed into mutant ids.
    fn item(&self, node: Node) -> Option<(String, bool)>;

    /// If this node is the body of a function and has no effect until the function is called, returns its
    /// first statement.
    fn first_statement<'a>(&self, _body: Node<'a>) -> Option<Node<'a>> {
        None
    }

    /// The code that takes effect when the file is loaded even if it is inside a function, such as a hoisted call.
    fn load_time_code<'a>(&self, _syntax: &'a SyntaxTree<'a>) -> Vec<&'a str> {
        Vec::new()
    }

    /// If this node declares a single test, returns the test's title.
    fn test_title(&self, _node: Node) -> Option<String> {
        None
    }

    /// The parts of a test's declaration that may have an effect as its file is loaded, such as a call in an argument.
    fn load_time_parts_of_test<'a>(&self, _test: Node<'a>) -> Vec<&'a str> {
        Vec::new()
    }

    /// Whether this node is documentation that the grammar parses as code.
    fn is_docstring(&self, _node: Node) -> bool {
        false
    }

    /// Whether this node is test code, even inside a source file.
    fn holds_tests(&self, _node: Node) -> bool {
        false
    }

    /// Adds the edits that the operators specific to this language make at this node.
    fn add_edits(&self, node: Node, edits: &mut Vec<Edit>);

    /// Corrects an edit that does not suit the language, or drops it by returning `None`.
    fn adjust_edit(&self, _node: Node, edit: Edit) -> Option<Edit> {
        Some(edit)
    }
}
