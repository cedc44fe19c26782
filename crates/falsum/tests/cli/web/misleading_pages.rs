//! Tests pages that could make a relation pass, or be violated, for a wrong reason.

use std::fs;

use super::{relation, run, site};

const DEFINITIONS: &str = "projections:
  rows: { items: { css: tr }, key: { css: td, nth: 0 }, fields: { price: { css: td, nth: -1, type: money } } }
  scrolled: { items: { testId: card }, scroll: true }
  code: { values: { code: { testId: code } }, empty: { text: No codes } }
  misspelt: { items: { testId: line }, values: { sum: { testId: sun } }, empty: { text: is empty } }
users:
  stale: { login: [goto: /ok/login, fill: { label: Password, value: last-years }, click: { text: Sign in }] }
  expired: { storageState: expired.json }";

/// The id, the template, its keys, the verdict and words of the reason.
#[rustfmt::skip]
const CASES: &[[&str; 5]] = &[
    ["column", "A7", "projection: rows; source: [goto: /ok/table]; sort: [goto: '/ok/table?back']", "pass", "6 items"],
    ["later-row", "A1", "projection: rows; source: [goto: /ok/table]; narrow: [goto: '/ok/table?denim']", "violation", "6 items"],
    ["unapplied", "A1", "projection: products; source: [goto: /ok/unapplied]; narrow: [check: { label: Large }]", "inconclusive", "nothing new"],
    ["unsent", "C9", "projection: products; costClass: K0; query: a; source: [goto: /ok/unapplied, fill: { label: Query, value: '${query}' }]", "inconclusive", "never sent"],
    ["limited", "A1", "projection: products; source: [goto: /ok/limited]; narrow: [click: { text: Large }]", "inconclusive", "limits its rate"],
    ["denied", "B3", "projection: scrolled; source: [goto: /ok/denied]; route: [goto: '/ok/denied?again']", "inconclusive", "page 2 of the list"],
    ["contradicting", "A1", "projection: products; source: [goto: /ok/unapplied]; narrow: [goto: /ok/contradicting]", "inconclusive", "states 2 items, and 0"],
    ["dropping", "C7", "projection: products; parameter: color; source: [goto: '/C7/dropping?color=red']", "inconclusive", "the same requests"],
    ["two-codes", "B2", "projection: code; declares: { idempotent: a set }; source: [goto: /B2/cart]; action: [click: { text: Apply }]", "inconclusive", "several elements match `code`"],
    ["tracked", "B2", "projection: cart; declares: { idempotent: a set }; repeat: at-once; source: [goto: /ok/tracked]; action: [click: { text: Add }]; then: [goto: /ok/cart]", "violation", "twice at once"],
    ["misspelt", "B1", "projection: misspelt; source: [goto: /ok/cart]; add: [click: { text: Add apple }]; remove: [click: { text: Remove }]", "inconclusive", "`sum` is nowhere"],
    ["silent", "C8", "projection: page; declares: { ruleRequired: it is }; source: [goto: /ok/silent, fill: { label: Email, value: a@b }]; submit: [click: { text: Save }]; invalid: [{ label: Email, value: '' }, { label: Email, value: a }]; state: { projection: page }", "violation", "Email = \"a\"” shows no error"],
    ["stale", "B6", "projection: page; declares: { noRight: none }; user: ann; other: stale; source: [goto: /ok/admin]", "inconclusive", "`stale` is not logged in"],
    ["expired", "B6", "projection: page; declares: { noRight: none }; user: ann; other: expired; source: [goto: /ok/account]", "inconclusive", "may have expired"],
    ["veiled", "B6", "projection: products; declares: { noRight: none }; user: ann; other: anonymous; refusal: { role: alert }; source: [goto: /ok/veiled]", "violation", "shows what the source does"],
    ["guarded", "B6", "projection: page; declares: { noRight: none }; user: ann; other: anonymous; source: [goto: /ok/guarded]", "violation", "Salaries"],
    ["pin", "B3", "projection: page; source: [goto: /ok/pin]; route: [goto: /ok/pin, fill: { css: '#code', value: hunter22 }, click: { text: Go }]", "violation", "Code [secret]"],
    ["session", "B3", "projection: page; source: [goto: /ok/pin]; route: [goto: '/ok/pin?again']", "pass", "Code"],
];

#[test]
fn a_misleading_page_gives_no_wrong_verdict_and_no_secret() {
    let site = site();
    site.write("relations/more.yaml", DEFINITIONS);
    site.write("expired.json", r#"{ "cookies": [], "origins": [] }"#);
    CASES.iter().for_each(|[id, template, keys, ..]| relation(&site, id, template, keys));
    let outcomes = run(&site, &["run"], 0);
    outcomes
        .assert(&CASES.iter().map(|[id, .., verdict, words]| (*id, *verdict, *words)).collect::<Vec<_>>());
    assert_eq!(outcomes.of("later-row")["changed"], serde_json::json!(["denim price: 4000.00 $ → 1.00 $"]));
    let sessions = fs::read_to_string(site.base.path().join("notes/sessions")).unwrap();
    assert_eq!(sessions.lines().find(|id| outcomes.0.to_string().contains(id)), None);
}
