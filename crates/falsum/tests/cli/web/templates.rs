//! Tests that each template passes on a correct site, is violated by its own fault, and is inconclusive on an empty
//! site.

use serde_json::json;

use super::{Outcomes, relation, run, site};

/// The template, its keys with `@` for the site's behaviour, and words of the pass and of the violation.
type Case = (&'static str, &'static str, &'static str, &'static str);

#[rustfmt::skip]
const CASES: &[Case] = &[
    ("A1", "source: [goto: /@/list, check: { label: red }]; narrow: [check: { label: l, exact: true }]", "3 items, then 1", "3 items, then 5"),
    ("A2", "widens: filter; source: [goto: '/@/list?color=red']; widen: [check: { label: blue }]", "3 items, then 5", "3 items, then 2"),
    ("A3", "declares: { independent: two facets }; source: [goto: /@/memory]; actions: [[click: { text: Red }], [click: { text: Small }]]", "2 items", "differs"),
    ("A4", "declares: { partition: one colour each }; source: [goto: /@/list]; parts: [red, blue, green]; part: [goto: '/@/list?color=${part}']", "6 = 3 + 2 + 1", "6 ≠ 3 + 1 + 1"),
    ("A5", "query: err; normalises: [case, spacing]; source: [goto: '/@/list?q=${query}']", "1 item", "other case"),
    ("A6", "presentation: page-size; source: [goto: /@/list]; present: [goto: '/@/list?per=3']", "6 items", "6 rows, 5 distinct"),
    ("A7", "reversed: true; source: [goto: /@/list]; sort: [goto: '/@/list?sort=dear']", "6 items", "5 items"),
    ("A8", "declares: { partition: never null }; source: [goto: /@/list]; filter: [goto: '/@/list?color=red']; negated: [goto: '/@/list?not=red']", "6 = 3 + 3", "“negated filter” leaks"),
    ("B1", "projection: cart; source: [goto: /@/cart, click: { text: Add apple }]; add: [click: { text: Add brick }]; remove: [goto: /ok/cart, click: { text: Add brick }, goto: /@/cart, click: { text: Remove brick }]", "then as before", "0 items"),
    ("B2", "projection: codes; declares: { idempotent: it is a set }; source: [goto: /@/cart]; action: [click: { text: Apply SAVE }]", "1 item", "2 rows, 1 distinct"),
    ("B3", "source: [goto: '/@/list?color=red']; route: [goto: '/@/list?color=red&from=menu']", "3 items", "2 items"),
    ("B4", "projection: cart; declares: { noPromotion: none exist }; source: [goto: /@/cart, click: { text: Add apple }]; add: [click: { text: Add brick }]", "subtotal = 3000.00 $", "the subtotal fell"),
    ("B5", "projection: cart; declares: { noGuestCart: a new context }; user: ann; source: [goto: /@/cart, click: { text: Add apple }]; then: [goto: /@/cart]", "1 item", "0 items"),
    ("B6", "projection: page; declares: { noRight: no admin }; user: ann; other: ben; source: [goto: /@/admin]", "status 403", "Salaries"),
    ("C1", "projection: page; declares: { peers: one team }; user: ann; other: ben; source: [goto: /@/plan]", "Team plan", "Free plan"),
    ("C2", "projection: page; user: ann; other: ben; source: [goto: /@/terms, click: { text: Accept }, click: { text: Pay }, capture: { as: id, testId: id }]; open: [goto: '/@/order?id=${id}']", "status 404", "shows what the source does"),
    ("C3", "projection: page; declares: { orderRequired: by law }; source: [goto: /@/terms]; required: [click: { text: Accept }]; action: [goto: /@/checkout, click: { text: Pay }]; refusal: { role: alert }; state: { projection: orders, steps: [goto: /@/orders] }", "refused", "from 0 items to 1 item"),
    ("C4", "projection: page; declares: { singleUse: a gift }; source: [goto: /@/gift]; action: [click: { text: Redeem }]; refusal: { role: alert }; state: { projection: balance }", "10.00 $", "20.00 $"),
    ("C5", "projection: page; limit: 30m; source: [goto: /@/offer, click: { text: Reserve }]; then: [reload]; refusal: { text: Expired }", "refused past it", "past the limit"),
    ("C6", "projection: page; user: ann; source: [goto: /@/account]", "a login page", "Account of ann"),
    ("C7", "parameter: color; source: [goto: '/@/list?color=red']", "repeated parameter: the same", "0 items"),
    ("C8", "projection: profile; declares: { ruleRequired: the schema }; source: [goto: /@/profile, fill: { label: Email, value: new@example.test }]; submit: [click: { text: Save }]; invalid: [{ label: Email, value: nobody }, { label: Age, value: -1 }]; state: { projection: profile, steps: [goto: /@/profile] }", "each is refused", "Age = \"-1\""),
    ("C9", "costClass: K0; query: err; source: [goto: '/@/list?q=${query}']", "no fault", "status 500"),
    ("C10", "declares: { policy: one page }; spellings: [trailing-slash, percent-encoding, case]; source: [goto: '/@/list?color=red']", "trailing slash: the same, percent-encoding: the same, other case: not found", "other case"),
];

fn judge(group: &str) -> Outcomes {
    let (site, mut expected) = (site(), Vec::new());
    for (template, keys, passes, fails) in CASES.iter().filter(|case| case.0.starts_with(group)) {
        let projection = if keys.contains("projection: ") { "" } else { "projection: products; " };
        for (mode, verdict, words) in
            [("ok", "pass", *passes), (template, "violation", fails), ("bare", "inconclusive", "vacuous: ")]
        {
            let id = format!("{template}-{verdict}");
            relation(
                &site,
                &id,
                template,
                &format!("{projection}{}", keys.replace("/@/", &format!("/{mode}/"))),
            );
            expected.push((id, verdict, words));
        }
    }
    let outcomes = run(&site, &["run"], 0);
    outcomes.assert(
        &expected.iter().map(|(id, verdict, words)| (id.as_str(), *verdict, *words)).collect::<Vec<_>>(),
    );
    assert_eq!(site.processes(), [""; 0]);
    outcomes
}

#[test]
fn every_template_has_a_case() {
    let listed = run(&site(), &["templates"], 0).0;
    let listed: Vec<_> =
        listed.as_array().unwrap().iter().map(|entry| entry["template"].as_str().unwrap()).collect();
    assert_eq!(listed, CASES.iter().map(|case| case.0).collect::<Vec<_>>());
    assert_eq!(listed.len(), 24);
}

#[test]
fn group_a_passes_fails_and_sees_through_an_empty_site() {
    let outcomes = judge("A");
    assert_eq!(outcomes.of("A1-violation")["extra"], json!(["/p/denim", "/p/fern"]));
    assert_eq!(outcomes.of("A4-violation")["missing"], json!(["/p/egg"]));
    assert_eq!(outcomes.of("A8-violation")["repeated"], json!(["/p/apple"]));
}

#[test]
fn group_b_passes_fails_and_sees_through_an_empty_site() {
    let outcomes = judge("B");
    assert_eq!(outcomes.of("B1-violation")["missing"], json!(["apple"]));
    assert_eq!(outcomes.of("B4-violation")["changed"], json!(["subtotal: 1000.00 $ → 1.00 $"]));
}

#[test]
#[ignore = "full tier"]
fn group_c_passes_fails_and_sees_through_an_empty_site() {
    let outcomes = judge("C");
    assert_eq!(
        outcomes.of("C8-violation")["changed"],
        json!(["age: 30 → -1", "email: old@example.test → new@example.test"])
    );
}

#[test]
#[ignore = "full tier"]
fn each_other_way_to_derive_a_follow_up_works() {
    let site = site();
    site.edit("falsum.toml", "clock = ", "#clock = ");
    let coupon = |mode: &str, how: &str| {
        format!(
            "projection: codes; declares: {{ idempotent: a set }}; repeat: {how}; source: [goto: /{mode}/cart]; action: [click: {{ text: Apply }}]; then: [goto: /{mode}/cart]"
        )
    };
    relation(&site, "at-once", "B2", &coupon("ok", "at-once"));
    relation(&site, "race", "B2", &coupon("race", "at-once"));
    relation(&site, "reload", "B2", &coupon("B2", "reload"));
    relation(
        &site,
        "markup",
        "C9",
        "projection: products; costClass: K0; query: err; source: [goto: '/markup/list?q=${query}']",
    );
    relation(
        &site,
        "timer",
        "C5",
        "projection: page; limit: 30m; source: [goto: /ok/timer]; then: [waitFor: { css: body }]; refusal: { role: alert }",
    );
    relation(
        &site,
        "german",
        "A6",
        "projection: products; presentation: locale; source: [goto: '/ok/list?size=s']; present: [goto: '/ok/list?size=s&lang=de']; viewport: { width: 300, height: 500 }",
    );
    relation(
        &site,
        "dropped",
        "C7",
        "projection: products; source: [goto: '/ok/list?color=red']; again: [check: { label: red }]",
    );
    relation(
        &site,
        "by-url",
        "A3",
        "projection: products; declares: { independent: facets }; source: [goto: '/ok/list?color=red']; actions: [[check: { label: blue }], [check: { label: s, exact: true }]]",
    );
    relation(
        &site,
        "there",
        "B1",
        "projection: cart; source: [goto: /ok/cart, click: { text: Add apple }]; add: [click: { text: Add apple }]; remove: [click: { text: Remove apple }]",
    );
    let outcomes = run(&site, &["run", "--jobs", "2"], 0);
    outcomes.assert(&[
        ("at-once", "pass", "1 item"),
        ("race", "violation", "twice at once"),
        ("reload", "violation", "reloaded"),
        ("markup", "violation", "a dialog"),
        ("timer", "pass", "refused past it"),
        ("german", "pass", "3 items"),
        ("dropped", "inconclusive", "the same requests"),
        ("by-url", "inconclusive", "the state is in the URL"),
        ("there", "skip", "was there before"),
    ]);
    assert!(outcomes.of("timer")["notes"][0].as_str().unwrap().starts_with("client only"));
    for worker in [" 1 GET", " 2 GET"] {
        assert!(
            super::requests(&site).iter().any(|request| request.contains(worker)),
            "no instance for{worker}"
        );
    }
}
