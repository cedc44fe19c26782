//! The report as one web page that needs nothing else: the JSON report, and a viewer for it.

use std::io::{self, Write};

use falsum_engine::Report;

use super::html_head;
use super::json::{self, About};

const STYLE: &str = include_str!("viewer.css");
const SCRIPT: &str = include_str!("viewer.js");

pub fn write(out: &mut dyn Write, report: &Report, about: &About) -> io::Result<()> {
    let mut data = Vec::new();
    json::write(&mut data, report, about)?;
    // With no `<` in it, nothing in the data can end its element.
    let data = String::from_utf8_lossy(&data).replace('<', "\\u003c");
    let head = html_head("Falsum report", STYLE, "script-src 'unsafe-inline'");
    writeln!(
        out,
        r#"{head}
<body>
<noscript>This report needs JavaScript.</noscript>
<script id="report" type="application/json">{data}</script>
<script>{SCRIPT}</script>
</body>
</html>"#
    )
}
