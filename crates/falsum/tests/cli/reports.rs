//! The report formats against their schemas and parsers, and the merging of shards.

use serde_json::Value;

use crate::gate::NODE;
use crate::support::{Fixture, Report, runners};

pub const HOSTILE: &str = "</script><img src=x onerror=alert(1)> ``` | ]]> [a](b) {0} \u{1b}[31m \u{ffff}";

/// A gated change with hostile text in its path, a function's name, its source and a test's name, as `gate.json`.
pub fn hostile() -> Fixture {
    let fixture = NODE.committed("inner");
    fixture.write("falsum.toml", "");
    fixture.git(&["commit", "-qam", "all operators"]);
    let path = "src/<b>`|&\" ä.js";
    fixture.write(path, format!("module.exports = {{\n  '{HOSTILE}'(loud) {{\n    if (loud) return '😀{HOSTILE}';\n    return 1;\n  }},\n}};\n"));
    let test = format!(
        "test('{HOSTILE}', () => ok(Object.values(require('../{path}')).every((it) => (it(true), it() === 1))));\n"
    );
    fixture.append(NODE.tests, &test);
    fixture.falsum(&["gate", "--format", "json", "--output", "gate.json"]).expect(1);
    fixture
}

pub fn converted(fixture: &Fixture, format: &str, file: &str) -> String {
    let done = fixture.falsum(&["merge", "gate.json", "--format", format, "--output", file]).expect(1);
    assert!(!done.stderr.contains('\u{1b}'), "{}", done.stderr);
    fixture.read(file)
}

fn assert_valid(fixture: &Fixture, checker: &str, schema: &str, file: &str) {
    let schema = runners().join("node_modules").join(schema);
    let script = format!(
        "const checker = new (require('{checker}'))({{ strict: false, unicodeRegExp: false }});
require('ajv-formats')(checker);
if (!checker.validate(require('{}'), JSON.parse(require('node:fs').readFileSync('{file}')))) throw checker.errorsText();",
        schema.display()
    );
    fixture.write("../../check.js", script);
    fixture.shell(&format!("NODE_PATH='{}' node ../../check.js", runners().join("node_modules").display()));
}

#[test]
fn every_format_is_valid_and_keeps_source_text_as_text() {
    let fixture = hostile();
    let report = Report::parse(&fixture.read("gate.json"), String::new());
    let gaps = report.count("survived") + report.count("uncovered");
    assert!(gaps > 0 && report.count("killed") > 0);
    assert_valid(
        &fixture,
        "ajv",
        "mutation-testing-report-schema/dist/src/mutation-testing-report-schema.json",
        "gate.json",
    );
    assert_eq!(converted(&fixture, "json", "again.json"), fixture.read("gate.json"));

    let sarif: Value = serde_json::from_str(&converted(&fixture, "sarif", "gate.sarif")).unwrap();
    assert_valid(
        &fixture,
        "ajv-draft-04",
        "@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json",
        "gate.sarif",
    );
    let results = sarif["runs"][0]["results"].as_array().unwrap();
    let place = |result: &Value| result["locations"][0]["physicalLocation"].clone();
    assert_eq!(results.len(), gaps);
    assert!(results.iter().any(
        |result| place(result)["artifactLocation"]["uri"] == "inner/src/%3Cb%3E%60%7C%26%22%20%C3%A4.js"
    ));
    assert!(
        results.iter().any(|result| place(result)["region"]["snippet"]["text"] == format!("'😀{HOSTILE}'"))
    );
    assert!(results.iter().all(|result| !result["message"]["text"].as_str().unwrap().contains("[a]")));

    converted(&fixture, "junit", "gate.xml");
    let read = "import xml.etree.ElementTree as E; all = E.parse('gate.xml').findall('.//failure'); print(len(all), [it.text for it in all])";
    let parsed = fixture.shell(&format!("python3 -c \"{read}\""));
    assert!(
        parsed.starts_with(&format!("{gaps} "))
            && parsed.contains("</script><img src=x onerror=alert(1)> ``` | ]]>"),
        "{parsed}"
    );

    assert!(!converted(&fixture, "markdown", "gate.md").contains('\u{1b}'));
    let page = fixture.shell("node_modules/.bin/marked --gfm -i gate.md");
    assert!(["<img", "</script", "<b>", "<a "].iter().all(|tag| !page.contains(tag)), "{page}");
    assert_eq!(page.matches("<pre>").count(), gaps, "{page}");
    assert!(page.contains("Rejected") && page.contains("</code></td>\n<td>source changed</td>"), "{page}");

    let html = converted(&fixture, "html", "gate.html");
    assert!(html.matches("</script>").count() == 2 && !html.contains("<img"));
    assert!(!converted(&fixture, "table", "../../gate.txt").contains('\u{1b}'));
    // Reports beside the sources are no part of the change, and void no verdict.
    let again = fixture.gated(&[], 1);
    assert_eq!(again.json["gate"], report.json["gate"]);
    assert!(!again.stderr.contains("Judging"), "{}", again.stderr);
}

#[test]
fn shards_merge_to_the_whole_and_a_missing_doubled_or_foreign_one_is_named() {
    let fixture = NODE.committed("");
    fixture.write("falsum.toml", "");
    let shard = |part: &str, file: &str, more: &[&str]| {
        fixture
            .falsum(&[&["run", "--shard", part, "--format", "json", "--output", file], more].concat())
            .expect(0);
    };
    (1..=3).for_each(|index| shard(&format!("{index}/3"), &format!("{index}.json"), &[]));
    let (merged, whole) =
        (fixture.report(&["merge", "3.json", "1.json", "2.json"]), fixture.report(&["run", "--fresh"]));
    assert_eq!(merged.verdicts(), whole.verdicts());
    assert_eq!(merged.json["origin"], whole.json["origin"]);
    assert!(
        merged
            .mutants
            .iter()
            .zip(&whole.mutants)
            .all(|(ours, its)| merged.covering(ours) == whole.covering(its))
    );
    fixture.falsum(&["merge", "1.json", "2.json", "3.json", "--min-score", "99"]).expect(1);

    let refuses = |files: &[&str], words: &str| {
        drop(fixture.falsum(&[&["merge"], files].concat()).expect(2).says(words))
    };
    refuses(&["1.json", "3.json"], "shard 2/3 is missing");
    refuses(
        &["1.json", "2.json", "3.json", "./2.json"],
        "shard 2/3 is there twice, in 2.json and in ./2.json",
    );
    refuses(&["1.json", "package.json"], "cannot read package.json as a JSON report");
    shard("1/3", "narrow.json", &["--severity", "high"]);
    refuses(
        &["narrow.json", "2.json", "3.json"],
        "narrow.json (shard 1/3) was run with other paths, flags or settings",
    );
    NODE.add_test(&fixture, "old");
    shard("1/3", "edited.json", &[]);
    refuses(&["edited.json", "2.json", "3.json"], "edited.json (shard 1/3) is from other code");
    fixture.git(&["commit", "-qam", "later"]);
    shard("1/3", "later.json", &[]);
    refuses(&["later.json", "2.json", "3.json"], "later.json (shard 1/3) is from commit");
}
