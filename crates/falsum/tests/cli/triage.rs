//! `triage`: the order of findings, what each says, and the room that they take.

use serde_json::Value;

use crate::support::Fixture;

const SOURCE: &str = "\
exports.hasPermission = (user, level) => { if (user.blocked) return false; return user.level >= level; };
exports.formatLog = (entry, level) => { if (entry.hidden) return false; return entry.level >= level; };
exports.isWide = (box, level) => { if (box.flat) return false; return box.level >= level; };
exports.unused = (a) => { if (a) return a + 1; return 2; };
exports.double = (a) => { return a * 2; };
exports.sign = (a) => { if (a === null) { return NaN; } return Math.sign(a); };
";
const TESTS: &str = "\
const { equal } = require('node:assert');
const { test } = require('node:test');
const shop = require('../src/shop');
test('runs all', () => { shop.hasPermission({}, 1); shop.formatLog({}, 1); shop.isWide({}, 1); });
test('has permission', () => { shop.hasPermission({ blocked: true }, 1); });
test('the others', () => { shop.formatLog({ hidden: true }, 1); shop.isWide({ flat: true }, 1); });
test('doubles', () => { equal(shop.double(2), 4); equal(shop.sign(3), 1); });
";

fn page(project: &Fixture, args: &[&str]) -> Value {
    serde_json::from_str(&project.falsum(&[&["triage", "--format=json"], args].concat()).expect(0).stdout)
        .unwrap()
}

#[test]
fn findings_are_ranked_by_cause_and_topic_and_fit_in_the_room_that_is_given() {
    let project = Fixture::empty("shop");
    project.write("package.json", r#"{ "name": "shop", "scripts": { "test": "node --test" } }"#);
    project.write("src/shop.js", SOURCE);
    project.write("test/shop.test.js", TESTS);
    project.falsum(&["triage"]).expect(0).says("No verdict is stored").prints("0 findings");
    project.falsum(&["run"]).expect(0);

    let all = page(&project, &["--limit=99"]);
    let findings = all["findings"].as_array().unwrap();
    let place = |name: &str, cause: &str| {
        let found = findings
            .iter()
            .position(|one| one["item"].as_str().unwrap().ends_with(name) && one["cause"] == cause);
        found.unwrap_or_else(|| panic!("no {cause} in {name}: {all:#}"))
    };
    // These three differ only in their names.
    assert_eq!(["hasPermission", "isWide", "formatLog"].map(|name| place(name, "never-checked")), [0, 1, 2]);
    assert!(place("unused", "never-run") < place("double", "detail"));
    assert!(place("sign", "part-never-run") > 2);
    assert_eq!((&findings[0]["topic"], &findings[2]["topic"]), (&"authorisation".into(), &"utility".into()));
    assert_eq!(findings[0]["closestTest"], "has permission");
    assert_eq!(
        findings[place("double", "detail")]["diff"].as_str().unwrap().lines().last().unwrap(),
        "+ exports.double = (a) => { return a + 2; };"
    );
    assert_eq!(findings.iter().map(|one| one["count"].as_u64().unwrap()).sum::<u64>(), all["undetected"]);
    project
        .falsum(&["triage"])
        .expect(0)
        .prints("run but never checked")
        .prints("let the wrong person in")
        .prints("Closest test: has permission");

    let (mut offset, mut paged) = (Some(0), Vec::new());
    while let Some(from) = offset {
        let done = project
            .falsum(&["triage", "--format=json", "--max-tokens=400", &format!("--offset={from}")])
            .expect(0);
        assert!(done.stdout.len() <= 1600);
        let page: Value = serde_json::from_str(&done.stdout).unwrap();
        paged.extend(page["findings"].as_array().unwrap().clone());
        offset = page["nextOffset"].as_u64();
    }
    assert_eq!(&paged, findings);
    assert!(
        project.falsum(&["triage", "--max-tokens=200"]).expect(0).prints("add --offset 1.").stdout.len()
            <= 800
    );
    project.falsum(&["triage", "--max-tokens=20"]).expect(2).says("too few for the first finding");
    project.falsum(&["triage", "src/other.js"]).expect(2).says("no stored verdict is in");

    // The plain path sees no reach, and still tells code that does not run.
    project.falsum(&["run", "--plain", "--operators=statement-error"]).expect(0);
    let plain = page(&project, &["--limit=99"]);
    assert!(plain["findings"].as_array().unwrap().iter().any(|one| one["cause"] == "never-run"), "{plain:#}");
}
