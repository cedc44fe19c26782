//! Tests the states, seals, exit codes, budgets and evidence of `falsum web run` and `validate`.

use std::fs;

use serde_json::json;

use super::{PASSWORD, narrowing, relation, requests, run, site};
use crate::support::repository;

#[test]
fn a_relation_is_sealed_when_compared_and_binds_once_admitted_or_marked() {
    let site = site();
    narrowing(&site, "good", "ok", "revisionNotes: []");
    let check = || site.falsum(&["web", "check"]);
    site.falsum(&["web", "peek", "/ok/list", "-p", "products"])
        .expect(0)
        .prints("/p/fern  price = 6000.00 €")
        .prints("6 distinct, on 2 pages");
    site.edit("relations/shared.yaml", "No results", "No result");
    check().expect(0).prints("proposed  good");

    let validated = run(&site, &["validate"], 0);
    assert_eq!(
        (&validated.of("good")["state"], &validated.of("good")["stability"]),
        (&json!("validated"), &json!({ "same": 3, "attempts": 3 }))
    );
    site.falsum(&["clean"]).expect(0);
    site.append("relations/good.yaml", "# Layout is no change.\nowner: search\n");
    check().expect(0).prints("validated good");
    site.append("relations/good.yaml", "excludes: [{ field: price, why: it fails }]\n");
    check().expect(2).says("relations/good.yaml:7: the seal of `good` is broken");
    site.falsum(&["web", "run"]).expect(2).says("revisionNotes");
    site.edit("relations/good.yaml", "revisionNotes: []", "revisionNotes: [prices rotate]");
    check().expect(0).prints("proposed  good");

    site.edit("relations/good.yaml", "/ok/list?color=red&", "/A1/list?color=red&");
    let first = run(&site, &["run"], 0);
    assert_eq!(first.of("good")["state"], "suspect");
    site.edit("relations/good.yaml", "field: price", "field: cost");
    check().expect(2).says("is broken");
    site.edit("relations/good.yaml", "field: cost", "field: price");
    run(&site, &["run", "--fail-on", "suspect"], 1);
    site.append(
        "relations/good.yaml",
        &format!("falsifiedBy: [{{ relation: {} }}]\n", first.of("good")["digest"]),
    );
    assert_eq!(run(&site, &["run"], 1).of("good")["state"], "admitted");
    site.edit("relations/good.yaml", "size=l", "size=s");
    check().expect(0).prints("proposed  good");

    narrowing(
        &site,
        "good",
        "bare",
        "excludes: [{ field: price, why: it fails }]; revisionNotes: [prices rotate]; bug: known",
    );
    narrowing(&site, "other", "ok", "");
    run(&site, &["run"], 3).assert(&[("good", "inconclusive", "vacuous"), ("other", "pass", "")]);
}

#[test]
fn a_budget_shares_sources_prefers_finders_and_rotates_the_parts() {
    let site = site();
    let parts = "declares: { partition: colours }; source: [goto: '/ok/list?per=9']; parts: [red, blue, green]; part: [goto: '/ok/list?color=${part}']";
    relation(&site, "parts", "A4", &format!("projection: products; {parts}"));
    for part in ["red", "blue", "green"] {
        run(&site, &["run", "--budget", "3"], 0).assert(&[(
            "parts",
            "pass",
            &format!("in a sample of the parts: {part}"),
        )]);
    }
    run(&site, &["run", "--budget", "100"], 0).assert(&[("parts", "pass", "6 = 3 + 2 + 1")]);
    site.append("relations/parts.yaml", "sample: 1\n");
    site.falsum(&["web", "check"]).expect(2).says("is broken");

    fs::remove_file(site.root.join("relations/parts.yaml")).unwrap();
    let narrow = |id: &str, mode: &str| {
        relation(
            &site,
            id,
            "A1",
            &format!(
                "projection: products; source: [goto: '/ok/list?size=s']; narrow: [goto: '/{mode}/list?size=s&color=red']"
            ),
        );
    };
    [("a", "ok"), ("b", "ok"), ("finder", "A1")].into_iter().for_each(|(id, mode)| narrow(id, mode));
    let shared = run(&site, &["run", "--budget", "1h"], 0);
    assert_eq!(["a", "b", "finder"].map(|id| shared.of(id)["pageLoads"].clone()), [3, 2, 5]);
    run(&site, &["run", "a", "b"], 0);
    run(&site, &["run", "--budget", "2"], 0).assert(&[
        ("finder", "violation", ""),
        ("a", "skip", "budget"),
        ("b", "skip", "budget"),
    ]);
    assert_eq!(requests(&site).iter().filter(|request| request.contains("/reset")).count(), 0);
}

#[test]
fn evidence_is_whole_in_every_format_and_holds_no_secret() {
    let mut site = site();
    let token = "t0ken/+ä \"q\" <&>";
    site.env.push(("API_TOKEN", token.to_owned()));
    let route = "route: [goto: /ok/echo, fill: { label: Token, env: API_TOKEN }, click: { text: Send }]";
    relation(&site, "echo", "B3", &format!("projection: page; user: ann; source: [goto: /ok/echo]; {route}"));
    relation(
        &site,
        "again",
        "B5",
        "projection: cart; declares: { noGuestCart: none }; user: ann; source: [goto: /B5/cart, click: { text: Add apple }]; then: [goto: /B5/cart]",
    );
    let mut texts = Vec::new();
    for (format, only) in [("table", "echo"), ("junit", "echo"), ("html", "echo"), ("json", "relations")] {
        let done = site.falsum(&["web", "run", only, "--format", format]).expect(0);
        site.write(&format!("report.{format}"), &done.stdout);
        assert!(
            done.stdout.contains("[secret] [secret]") && !done.stdout.contains('\x1b'),
            "{}",
            done.stdout
        );
        texts.extend([done.stdout, done.stderr]);
    }
    assert!(
        texts[0].contains("changed: title: </script><b>]]> \\u{1b}[31m → [secret] [secret]"),
        "{}",
        texts[0]
    );
    assert!(!texts[4].contains("</script>"));
    assert_eq!(
        (texts[4].matches("data:image/png").count(), texts[4].matches("data:application/zip").count()),
        (2, 2)
    );
    site.shell("python3 -c \"import xml.dom.minidom as m; assert '</script>' in m.parse('report.junit').getElementsByTagName('failure')[0].firstChild.data\"");

    let traces = site.shell("for trace in .falsum/web/evidence/*/*.zip; do python3 -m zipfile -e $trace unpacked/$trace; done; find unpacked -type f -exec cat {} + | tr -cd '\\12\\40-\\176'");
    assert!(
        traces.contains("Sign in")
            && traces.contains("frame-snapshot")
            && traces.contains("password=[secret]")
    );
    texts.extend([traces, site.read(".falsum/web/history.json")]);
    let sessions = fs::read_to_string(site.base.path().join("notes/sessions")).unwrap();
    for secret in sessions.lines().chain([&PASSWORD[..7], "battery", &token[..5]]) {
        let found = texts
            .iter()
            .find_map(|text| text.find(secret).map(|at| &text[at.saturating_sub(200)..at + secret.len()]));
        assert_eq!(found, None);
    }
}

#[test]
fn the_manuals_first_relation_validates() {
    let site = site();
    site.shell("rm -r falsum.toml relations");
    site.falsum(&["web", "check"]).expect(2).says("falsum web init");
    site.falsum(&["web", "init", "--url", "http://127.0.0.1:{port}/ok/list", "--start", "node server.cjs"])
        .expect(0);
    let manual = fs::read_to_string(repository().join("docs/web.md")).unwrap();
    let mut blocks = manual.split("```yaml\n").skip(1).map(|block| block.split("```").next().unwrap());
    site.append("relations/shared.yaml", blocks.next().unwrap());
    site.write("recorded.js", "await page.goto('http://localhost:3000/ok/list');\nawait page.getByRole('checkbox', { name: 'red' }).check();\n");
    site.falsum(&["web", "new", "narrow", "facets", "--from", "recorded.js"]).expect(0);
    site.falsum(&["web", "new", "A1", "facets"]).expect(2).says("exists already");
    site.falsum(&["web", "validate"]).expect(2).says("relations/facets.yaml:10: replace FILL-IN");
    site.edit("relations/facets.yaml", "requirement: FILL-IN", "requirement: filters are joined with AND");
    site.edit("relations/facets.yaml", "name: FILL-IN", "name: l, exact: true");
    site.write(
        "relations/manual.yaml",
        blocks
            .next()
            .unwrap()
            .replace("/search", "/ok/list")
            .replace("Red", "red")
            .replace("Large", "l, exact: true"),
    );
    let outcomes = run(&site, &["validate", "--runs", "2"], 0);
    outcomes.assert(&[("facets", "pass", "3 items, then 1"), ("filters-narrow", "pass", "3 items, then 1")]);
    assert_eq!(outcomes.of("facets")["state"], "validated");
}
