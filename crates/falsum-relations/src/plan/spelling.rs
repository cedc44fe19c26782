//! Produces other spellings of a search query or a URL, which the app should treat like the original or survive.

use serde::Serialize;

use crate::files::relation::Spelling;

/// This is long, but within the 8 KiB that servers usually allow for a URL.
const LONG_TAIL: usize = 3000;

#[derive(Clone, Debug, Serialize)]
pub enum Respelling {
    Spelling(Spelling),
    /// Gives this parameter of the query a second time.
    Repeat(String),
}

impl Respelling {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Spelling(Spelling::TrailingSlash) => "trailing slash",
            Self::Spelling(Spelling::PercentEncoding) => "percent-encoding",
            Self::Spelling(Spelling::Case) => "other case",
            Self::Repeat(_) => "repeated parameter",
        }
    }

    pub fn apply(&self, url: &str) -> String {
        let [origin, path, given, fragment] = split_verbatim(url);
        let (mut path, mut query) = (path.to_owned(), given.to_owned());
        match self {
            Self::Spelling(Spelling::TrailingSlash) if path.len() <= 1 => {}
            Self::Spelling(Spelling::TrailingSlash) if path.ends_with('/') => drop(path.pop()),
            Self::Spelling(Spelling::TrailingSlash) => path.push('/'),
            Self::Spelling(Spelling::PercentEncoding) => {
                if let Some((at, letter)) = letters(&path).filter(|(_, c)| c.is_ascii_alphanumeric()).last() {
                    path.replace_range(at..=at, &format!("%{:02X}", letter as u8));
                }
            }
            Self::Spelling(Spelling::Case) => {
                for (at, letter) in letters(&path.clone()).filter(|(_, c)| c.is_ascii_alphabetic()) {
                    path.replace_range(at..=at, &swap_case(&letter.to_string()));
                }
            }
            Self::Repeat(name) => {
                let pairs =
                    given.split(['?', '&']).skip(1).filter(|pair| pair.split('=').next() == Some(name));
                query.extend(pairs.map(|pair| format!("&{pair}")));
            }
        }
        [origin, &path, &query, fragment].concat()
    }
}

/// Splits a URL or a path into origin, path, query and fragment, which add up to the text as it was written.
///
/// The `url` crate cannot do this: it needs a base for a path, and it normalises the spelling that is under test.
fn split_verbatim(url: &str) -> [&str; 4] {
    fn split_before(text: &str, delimiter: char) -> (&str, &str) {
        text.split_at(text.find(delimiter).unwrap_or(text.len()))
    }
    let (rest, fragment) = split_before(url, '#');
    let (rest, query) = split_before(rest, '?');
    let after_scheme = rest.strip_prefix("http://").or(rest.strip_prefix("https://"));
    let absolute = after_scheme.map(|rest| split_before(rest, '/'));
    let path =
        absolute.filter(|(host, _)| !host.is_empty() && !host.contains(' ')).map_or(rest, |(_, path)| path);
    [&rest[..rest.len() - path.len()], path, query, fragment]
}

/// The characters of a path that are no part of an escape, with their offsets.
fn letters(path: &str) -> impl Iterator<Item = (usize, char)> {
    path.char_indices().filter(|(at, _)| !path.as_bytes()[at.saturating_sub(2)..*at].contains(&b'%'))
}

/// Leaves alone a letter such as `ß`, whose other case does not lead back to it.
pub fn swap_case(text: &str) -> String {
    let swap = |c: char| {
        let (upper, lower) = (c.to_uppercase().to_string(), c.to_lowercase().to_string());
        let other = if c.is_lowercase() { upper } else { lower.clone() };
        if other.to_lowercase() == lower && other.chars().count() == 1 { other } else { c.to_string() }
    };
    text.chars().map(swap).collect()
}

pub fn respaced(text: &str) -> String {
    format!(" {} ", text.replace(' ', "  "))
}

/// If the page fails to escape the markup, it opens a dialog, which the browser reports as a fault.
pub fn odd_inputs(text: &str) -> [(&'static str, String); 3] {
    [
        ("quotes", format!("{text}'\"\\")),
        ("markup", format!("{text}\"><img src=\"data:,\" onerror=\"alert(1)\">")),
        ("a long value", format!("{text}{}", "x".repeat(LONG_TAIL))),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fuzz::fuzz;

    #[test]
    fn a_respelling_changes_only_its_own_part_of_the_url() {
        let url = "http://Shop.test/Caf%C3%A9s/a%20?tag=x&b=1&tag=y#Top";
        let respelled = |spelling| Respelling::Spelling(spelling).apply(url);
        assert_eq!(
            respelled(Spelling::TrailingSlash),
            "http://Shop.test/Caf%C3%A9s/a%20/?tag=x&b=1&tag=y#Top"
        );
        assert_eq!(
            respelled(Spelling::PercentEncoding),
            "http://Shop.test/Caf%C3%A9s/%61%20?tag=x&b=1&tag=y#Top"
        );
        assert_eq!(respelled(Spelling::Case), "http://Shop.test/cAF%C3%A9S/A%20?tag=x&b=1&tag=y#Top");
        assert_eq!(Respelling::Repeat("tag".to_owned()).apply("/s?tag=x&b=1#top"), "/s?tag=x&b=1&tag=x#top");
        assert_eq!(Respelling::Spelling(Spelling::TrailingSlash).apply("/?a"), "/?a");
        assert_eq!(swap_case("Straße ı É"), "sTRAßE ı é");
    }

    #[test]
    fn a_damaged_url_keeps_its_host_however_it_is_spelled() {
        fuzz(&["http://t:80/Caf%C3%A9s/é?tag=x&b=1#Top", "https://a.test", "/a/b/?tag"], 2000, |url| {
            let parts @ [origin, ..] = split_verbatim(url);
            assert_eq!(parts.concat(), url);
            let spellings = [Spelling::TrailingSlash, Spelling::PercentEncoding, Spelling::Case]
                .map(Respelling::Spelling);
            for respelling in spellings.into_iter().chain([Respelling::Repeat("tag".to_owned())]) {
                let respelled = respelling.apply(url);
                assert!(origin.is_empty() || split_verbatim(&respelled)[0] == origin, "{respelled}");
            }
        });
    }
}
