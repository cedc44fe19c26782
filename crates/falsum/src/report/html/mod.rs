//! The report as one web page that needs nothing else: the JSON report, and a viewer for it.

use std::io::{self, Write};

use falsum_core::Report;

use super::html_head;
use super::json::{self, About};

const STYLE: &str = include_str!("viewer.css");
const SCRIPT: &str = include_str!("viewer.js");

pub fn write(out: &mut dyn Write, report: &Report, about: &About) -> io::Result<()> {
    let head = html_head("Falsum report", STYLE, "script-src 'unsafe-inline'");
    writeln!(out, "{head}\n<body>\n<noscript>This report needs JavaScript.</noscript>")?;
    write!(out, r#"<script id="report" type="application/json">"#)?;
    json::write(&mut InElement(out), report, about)?;
    writeln!(out, "</script>\n<script>{SCRIPT}</script>\n</body>\n</html>")
}

/// Passes JSON on with no `<` in it, so that nothing in the data can end its element.
struct InElement<'a>(&'a mut dyn Write);

impl Write for InElement<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match bytes.iter().position(|byte| *byte == b'<') {
            Some(0) => self.0.write_all(b"\\u003c").map(|()| 1),
            end => self.0.write(&bytes[..end.unwrap_or(bytes.len())]),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
