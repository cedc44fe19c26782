//! Collects passwords, cookies and tokens, and replaces them in any text, however a page or a request has encoded them.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use parking_lot::{Mutex, MutexGuard};
use regex::bytes::{Regex, RegexBuilder};
use serde_json::Value;

pub const HIDDEN: &str = "[secret]";
/// A shorter cookie or stored text is probably a preference, and would match ordinary words.
const SHORTEST_TOKEN: usize = 12;

#[derive(Default)]
pub struct Secrets {
    known: Mutex<BTreeSet<String>>,
    /// Caches the regular expression of each secret, because every run adds cookies.
    finders: Mutex<HashMap<String, Option<Arc<Regex>>>>,
}

/// Replaces secrets in a text. It holds `None` if a secret is too large to search for, and then hides the whole text.
pub struct Scrubber(Option<Vec<Arc<Regex>>>);

impl Secrets {
    fn known(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.known.lock()
    }

    pub fn add(&self, secret: &str) {
        self.known().extend(Some(secret.trim().to_owned()).filter(|secret| !secret.is_empty()));
    }

    /// Adds the tokens in a cookie, a header or a stored text. Paths and plain lower-case words are not tokens.
    pub fn add_tokens(&self, text: &str) {
        let pieces = text.split(|c: char| c.is_whitespace() || "\"',;:&={}[]".contains(c));
        let is_token = |piece: &&str| {
            piece.len() >= SHORTEST_TOKEN
                && !piece.starts_with('/')
                && piece.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase())
        };
        pieces.filter(is_token).for_each(|token| self.add(token));
    }

    /// Adds the secrets in what Playwright's `storageState` returns.
    pub fn add_stored(&self, stored: &Value) {
        let each = |list: &Value| list.as_array().cloned().unwrap_or_default();
        let texts = each(&stored["origins"]).into_iter().flat_map(|origin| each(&origin["localStorage"]));
        texts.for_each(|entry| self.add_tokens(entry["value"].as_str().unwrap_or_default()));
        each(&stored["cookies"]).iter().for_each(|cookie| self.add_cookie(cookie));
    }

    pub fn add_cookie(&self, cookie: &Value) {
        let value = cookie["value"].as_str().unwrap_or_default();
        self.add_tokens(value);
        if value.len() >= SHORTEST_TOKEN && !value.starts_with('/') {
            self.add(value);
        }
    }

    pub fn all(&self) -> Vec<String> {
        self.known().iter().cloned().collect()
    }

    pub fn scrubber(&self) -> Scrubber {
        let mut secrets = self.all();
        let encoded = |secret: &String| [STANDARD_NO_PAD.encode(secret), URL_SAFE_NO_PAD.encode(secret)];
        secrets
            .extend(secrets.iter().filter(|secret| secret.len() >= 6).flat_map(encoded).collect::<Vec<_>>());
        // The longest comes first, because one secret may be a part of another.
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        secrets.dedup();
        // Case is ignored, because CSS can show a text in capitals, and hexadecimal escapes come in either case.
        let finder = |secret: &String| {
            RegexBuilder::new(&pattern(secret))
                .unicode(false)
                .case_insensitive(true)
                .size_limit(usize::MAX)
                .build()
                .ok()
                .map(Arc::new)
        };
        let mut finders = self.finders.lock();
        Scrubber(
            secrets
                .into_iter()
                .map(|secret| finders.entry(secret).or_insert_with_key(finder).clone())
                .collect(),
        )
    }
}

impl Scrubber {
    pub fn bytes(&self, bytes: &[u8]) -> Vec<u8> {
        let Some(finders) = &self.0 else { return HIDDEN.into() };
        finders.iter().fold(bytes.to_vec(), |bytes, finder| match finder.is_match(&bytes) {
            true => finder.replace_all(&bytes, HIDDEN.as_bytes()).into_owned(),
            false => bytes,
        })
    }

    pub fn text(&self, text: &mut String) {
        *text = String::from_utf8_lossy(&self.bytes(text.as_bytes())).into_owned();
    }
}

/// Libraries differ in what they escape and how, so each special character may match any escape.
fn pattern(secret: &str) -> String {
    const ESCAPES: &str =
        r"&(?:amp;)*#?\w+;|(?:%(?:25)*[0-9a-f]{2}){1,4}|(?:\\+u[0-9a-f]{4}){1,2}|\\+x[0-9a-f]{2}";
    let any_form = |c: char| match c {
        _ if c.is_ascii_alphanumeric() => c.to_string(),
        _ if c.is_whitespace() => format!(r"(?:{ESCAPES}|\\+[nrt]|\+|\s*|(?u:\s))"),
        _ => format!(r"(?:{ESCAPES}|\\*(?u:{}))", regex::escape(&c.to_string())),
    };
    secret.chars().map(any_form).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_found_however_it_is_escaped() {
        let secrets = Secrets::default();
        secrets.add("pä55 \"w\"&<d");
        for form in [
            "PÄ55 \"W\"&<D",
            "p%C3%A455+%22w%22%26%3cd",
            "p%25C3%25A455%2520%2522w%2522%2526%253Cd",
            "p&auml;55 &#34;w&#x22;&amp;&lt;d",
            r#"p\u00e455 \\\"w\\\"\u0026\x3cd"#,
            "cMOkNTUgInciJjxk",
        ] {
            let mut text = format!("a={form}&b=p55");
            secrets.scrubber().text(&mut text);
            assert_eq!(text, "a=[secret]&b=p55", "{form}");
        }
    }
}
