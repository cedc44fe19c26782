//! Tests `falsum web triage`: the likely cause that it gives each failure, and marking a violation as a bug.

use super::{filters, narrowing, relation, run, shop, site};

#[test]
fn failures_are_grouped_by_their_likely_cause() {
    let shop = shop();
    shop.falsum(&["web", "triage"]).expect(0).prints("No relation was violated");
    relation(
        &shop,
        "moved",
        "A1",
        "projection: products; source: [goto: '/list?color=blue', waitFor: { text: egg }]; narrow: [goto: '/list?size=none']",
    );
    run(&shop, &["validate"], 0);
    filters(&shop, "swapped", "size=s&color=red", "size=s");
    relation(
        &shop,
        "away",
        "B3",
        "projection: products; source: [goto: /list]; route: [goto: 'http://127.0.0.1:9/']",
    );
    relation(
        &shop,
        "misnamed",
        "A1",
        "projection: products; source: [goto: /list]; narrow: [click: { text: 'the browser' }]",
    );
    shop.edit(
        "shop.cjs",
        "query.andWhere({ size })",
        "(size === 'l' ? query.orWhere({ size }) : query.andWhere({ size }))",
    );
    shop.edit("query.cjs", "egg", "eel");
    run(&shop, &["run"], 0);
    let found = run(&shop, &["triage"], 0);
    for (id, cause, words) in [
        ("narrow", "app", "has not changed since it held"),
        ("swapped", "relation", "source and follow-up swapped"),
        ("away", "harness", "not set up"),
        ("moved", "drift", "held before"),
        ("misnamed", "relation", "never come as far"),
    ] {
        assert!(
            found.of(id)["cause"] == cause && found.of(id)["because"].as_str().unwrap().contains(words),
            "{:#}",
            found.of(id)
        );
    }
    shop.falsum(&["web", "triage"])
        .expect(0)
        .prints("Likely the app (1)")
        .prints("extra (1): denim")
        .prints("screenshots and traces");
}

#[test]
fn a_suspect_that_a_person_marks_as_a_bug_fails_the_run() {
    let site = site();
    narrowing(&site, "wrong", "A1", "# Mine.");
    narrowing(&site, "right", "ok", "");
    run(&site, &["run"], 0);
    site.falsum(&["web", "triage", "--bug=right", "--why=no"]).expect(2).says("is no suspect");
    site.falsum(&["web", "triage", "--bug=wrang", "--why=no"]).expect(2).says("did you mean `wrong`?");
    let why = "It joins: with \"OR\" # always\n- yes";
    site.falsum(&["web", "triage", "--bug=wrong", "--why", why]).expect(0);
    assert!(site.read("relations/wrong.yaml").contains("# Mine."));
    run(&site, &["run", "wrong"], 1);
    assert_eq!(run(&site, &["triage"], 0).of("wrong")["bug"], why);
}
