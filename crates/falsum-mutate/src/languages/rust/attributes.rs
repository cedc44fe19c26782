//! Finds the attributes on a Rust node, and recognises those that mark test code.

use crate::syntax::Node;

/// The limit on nested `all(…)` and `any(…)` conditions, which keeps the stack from overflowing.
const MAX_NESTING: usize = 32;

/// Every attribute that applies to a node: those before it, and those that the grammar puts inside it.
pub fn on(node: Node<'_>) -> Vec<Node<'_>> {
    let mut items: Vec<Node> =
        node.previous_siblings().take_while(|sibling| sibling.kind() == "attribute_item").collect();
    if node.is(&["match_arm", "field_initializer", "shorthand_field_initializer"]) {
        items.extend(node.children().take_while(|child| child.kind() == "attribute_item"));
    } else if node.is(&["source_file", "declaration_list"]) {
        let head =
            node.children().take_while(|child| child.is(&["{", "shebang", "inner_attribute_item", "ERROR"]));
        items.extend(head.filter(|child| child.kind() == "inner_attribute_item"));
    }
    items.into_iter().filter_map(|item| item.named_children().next()).collect()
}

pub fn name(attribute: Node<'_>) -> &str {
    attribute.children().next().map_or("", Node::text)
}

/// Whether the attribute makes its item a test, or limits it to test builds.
pub fn marks_test(attribute: Node) -> bool {
    let last = name(attribute).rsplit("::").next().unwrap_or_default();
    match last {
        "cfg" => attribute
            .field("arguments")
            .is_some_and(|list| conditions(list).any(|condition| needs_test(condition, 0))),
        "bench" | "test" | "rstest" | "fixture" | "quickcheck" | "proptest" | "test_case" => true,
        _ => last.ends_with("_test"),
    }
}

fn conditions(list: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    list.children().filter(|token| token.kind() == "identifier")
}

fn needs_test(condition: Node, depth: usize) -> bool {
    let inner = |condition: Node| depth < MAX_NESTING && needs_test(condition, depth + 1);
    match (condition.text(), condition.next_sibling().filter(|next| next.kind() == "token_tree")) {
        ("test" | "doctest", None) => true,
        ("all", Some(list)) => conditions(list).any(inner),
        ("any", Some(list)) => conditions(list).next().is_some() && conditions(list).all(inner),
        _ => false,
    }
}
