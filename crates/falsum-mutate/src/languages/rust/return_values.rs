//! Makes simple values of a Rust type, for mutants that replace what a function returns.

use super::type_name;
use crate::operators::FILLER;
use crate::syntax::Node;

pub const DEFAULT: &str = "Default::default()";
pub const EMPTY_ITERATOR: &str = "core::iter::empty()";
const MAX_NESTING: usize = 4;

/// Values of a type, the emptiest first. Some are guesses, and the compiler rejects those that are wrong.
pub fn of(node: Node) -> Vec<String> {
    nested(node, 0)
}

fn nested(node: Node, depth: usize) -> Vec<String> {
    let words = |words: &[&str]| words.iter().map(|word| (*word).to_owned()).collect::<Vec<_>>();
    let inner = |node: Option<Node>| node.filter(|_| depth < MAX_NESTING).map(|node| nested(node, depth + 1));
    match node.kind() {
        "unit_type" => return words(&["()"]),
        "never_type" | "function_type" | "dynamic_type" | "pointer_type" => return Vec::new(),
        "abstract_type" | "bounded_type" => {
            let iterates = node.subtree().find(|part| part.kind() == "type_identifier");
            let iterates = node.text().starts_with("impl")
                && iterates.is_some_and(|name| name.text().ends_with("Iterator"));
            return if iterates && depth == 0 { words(&[EMPTY_ITERATOR]) } else { Vec::new() };
        }
        "reference_type" => return referenced(node, depth),
        "tuple_type" => {
            let parts: Vec<Vec<String>> =
                node.named_children().map(|part| inner(Some(part)).unwrap_or_default()).collect();
            let pick = |index: usize| {
                let values: Option<Vec<&str>> = parts
                    .iter()
                    .map(|values| values.get(index).or(values.last()).map(String::as_str))
                    .collect();
                values.map(|values| {
                    format!("({}{})", values.join(", "), if values.len() == 1 { "," } else { "" })
                })
            };
            return [0, 1].into_iter().filter_map(pick).collect();
        }
        _ => {}
    }
    let argument =
        node.field("type_arguments").and_then(|list| list.named_children().find(|a| a.kind() != "lifetime"));
    let wrapped = |before: &str, after: &str| -> Vec<String> {
        inner(argument).unwrap_or_default().iter().map(|value| format!("{before}{value}{after}")).collect()
    };
    // A type written with its path may not be in scope by its name.
    let path = node.field("type").unwrap_or(node).text();
    match type_name(node) {
        "bool" => words(&["false", "true"]),
        "u8" | "u16" | "u32" | "u64" | "u128" | "usize" => words(&["0", "1"]),
        "i8" | "i16" | "i32" | "i64" | "i128" | "isize" => words(&["0", "1", "-1"]),
        "f32" | "f64" => words(&["0.0", "1.0", "-1.0"]),
        "char" => words(&["' '", "'x'"]),
        "String" => vec![format!("{path}::new()"), format!("{FILLER:?}.into()")],
        "Ordering" => ["Equal", "Less", "Greater"].map(|order| format!("{path}::{order}")).to_vec(),
        "Option" => [words(&["None"]), wrapped("Some(", ")")].concat(),
        "Vec" => [vec![format!("{path}::new()")], wrapped("vec![", "]")].concat(),
        "Box" | "Rc" | "Arc" if argument.is_some() => wrapped(&format!("{path}::new("), ")"),
        "Poll" => wrapped(&format!("{path}::Ready("), ")"),
        "Cow" if argument.is_some_and(|borrowed| borrowed.text() == "str") => {
            vec!["\"\".into()".to_owned(), format!("{FILLER:?}.into()")]
        }
        "Result" if argument.is_some() => wrapped("Ok(", ")"),
        name if name.ends_with("Result") => {
            vec![format!("Ok({})", if path.ends_with("fmt::Result") { "()" } else { DEFAULT })]
        }
        _ => words(&[DEFAULT]),
    }
}

fn referenced(reference: Node, depth: usize) -> Vec<String> {
    let Some(target) = reference.field("type") else { return Vec::new() };
    let is_mutable = reference.children().any(|part| part.kind() == "mutable_specifier");
    if target.text() == "str" && !is_mutable {
        vec!["\"\"".to_owned(), format!("{FILLER:?}")]
    } else if target.kind() == "array_type" && target.field("length").is_none() {
        vec![if is_mutable { "&mut []" } else { "&[]" }.to_owned()]
    } else if depth < MAX_NESTING {
        nested(target, depth + 1)
            .iter()
            .take(2)
            .map(|value| format!("Box::leak(Box::new({value}))"))
            .collect()
    } else {
        Vec::new()
    }
}

/// Whether a `const fn` may hold this value.
pub fn is_constant(value: &str) -> bool {
    !["default()", "into()", "vec!", "Box::", "Rc::", "Arc::"].iter().any(|call| value.contains(call))
}
