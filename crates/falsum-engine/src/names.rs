//! Finding names in text that is not parsed.

use std::path::Path;

const DOC_EXTENSIONS: &[&str] = &["adoc", "markdown", "md", "mdx", "rst"];

pub fn is_doc(path: &Path) -> bool {
    path.extension().is_some_and(|end| DOC_EXTENSIONS.iter().any(|known| end == *known))
}

fn is_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_name(c)).filter(|word| !word.is_empty())
}

/// Whether a text holds some words, and not as part of a longer name.
pub fn mentions(text: &str, words: &str) -> bool {
    let is_whole = |(start, _): (usize, &str)| {
        !text[..start].ends_with(is_name) && !text[start + words.len()..].starts_with(is_name)
    };
    !words.is_empty() && text.match_indices(words).any(is_whole)
}

/// `total` of `Cart::total` or `Cart.total`.
pub fn last_name(item: &str) -> &str {
    item.rsplit([':', '.']).next().unwrap_or(item)
}
