//! The report as one web page that needs nothing else: the JSON report, and a viewer for it.

use std::io::{self, Write};

use falsum_engine::Report;

use super::MARK;
use super::json::{self, About};

const STYLE: &str = include_str!("viewer.css");
const SCRIPT: &str = include_str!("viewer.js");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

pub fn write(out: &mut dyn Write, report: &Report, about: &About) -> io::Result<()> {
    let mut data = Vec::new();
    json::write(&mut data, report, about)?;
    // With no `<` in it, nothing in the data can end its element.
    let data = String::from_utf8_lossy(&data).replace('<', "\\u003c");
    writeln!(
        out,
        r#"<!doctype html>
{MARK}
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<title>Falsum report</title>
<style>{STYLE}</style>
<body>
<noscript>This report needs JavaScript.</noscript>
<script id="report" type="application/json">{data}</script>
<script>{SCRIPT}</script>
</body>
</html>"#
    )
}
