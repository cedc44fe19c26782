//! Splitting a URL or a path into its parts, each just as it was written.

/// `origin`, `path`, `query` and `fragment` add up to the whole, and each has the sign that opens it.
#[derive(Debug, PartialEq, Eq)]
pub struct Url<'a> {
    /// Empty unless it has a host.
    pub origin: &'a str,
    /// With its port, if the URL is absolute and of HTTP.
    pub host: Option<&'a str>,
    pub path: &'a str,
    pub query: &'a str,
    pub fragment: &'a str,
}

impl<'a> Url<'a> {
    pub fn split(url: &'a str) -> Self {
        let up_to = |text: &'a str, sign: char| text.split_at(text.find(sign).unwrap_or(text.len()));
        let (rest, fragment) = up_to(url, '#');
        let (rest, query) = up_to(rest, '?');
        let after_scheme = rest.strip_prefix("http://").or(rest.strip_prefix("https://"));
        let absolute = after_scheme.map(|rest| up_to(rest, '/'));
        let absolute = absolute.filter(|(host, _)| !host.is_empty() && !host.contains(' '));
        let path = absolute.map_or(rest, |(_, path)| path);
        Self {
            origin: &rest[..rest.len() - path.len()],
            host: absolute.map(|(host, _)| host),
            path,
            query,
            fragment,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Url;

    #[test]
    fn a_url_falls_into_its_parts() {
        for (url, host, parts) in [
            (
                "https://a.test:80/b/c?d=/#e?f",
                Some("a.test:80"),
                ["https://a.test:80", "/b/c", "?d=/", "#e?f"],
            ),
            ("http://t/a", Some("t"), ["http://t", "/a", "", ""]),
            ("http://a?b", Some("a"), ["http://a", "", "?b", ""]),
            ("/a?to=http://b/", None, ["", "/a", "?to=http://b/", ""]),
            ("http:///a", None, ["", "http:///a", "", ""]),
            ("http://a b/", None, ["", "http://a b/", "", ""]),
        ] {
            let [origin, path, query, fragment] = parts;
            assert_eq!(Url::split(url), Url { origin, host, path, query, fragment });
        }
    }
}
