//! Finds the code that affects how a module loads, even when it is written inside a function.

use std::collections::HashSet;

use crate::syntax::{Node, SyntaxTree};

/// These calls are moved to the top of the file before it runs.
const HOISTED: &[&str] =
    &["import.meta.glob", "vi.mock", "vi.unmock", "vi.hoisted", "jest.mock", "jest.unmock"];

/// Returns the hoisted calls, and the imports that TypeScript drops because none of their values is used.
pub fn load_time_code<'a>(syntax: &'a SyntaxTree<'a>) -> Vec<&'a str> {
    let names = |node: Node<'a>| {
        node.subtree()
            .filter(|node| node.is(&["identifier", "shorthand_property_identifier"]))
            .map(Node::text)
    };
    let (imports, code): (Vec<Node>, Vec<Node>) =
        syntax.root().children().partition(|node| node.kind() == "import_statement");
    let used: HashSet<&str> = code.into_iter().flat_map(names).collect();
    let dropped = imports.into_iter().filter(|import| !names(*import).any(|name| used.contains(name)));
    let is_hoisted =
        |call: &Node| call.field("function").is_some_and(|callee| HOISTED.contains(&callee.text()));
    dropped.chain(syntax.root().subtree().filter(is_hoisted)).map(Node::text).collect()
}
