//! Tests how pages are read: late or hidden content as real shops have it, and lists that span several pages.

use serde_json::json;

use super::{narrowing, relation, run, site};

#[test]
fn the_traps_of_real_shops_mislead_no_verdict() {
    let site = site();
    let routes = |id: &str, source: &str, route: &str| {
        relation(
            &site,
            id,
            "B3",
            &format!("projection: products; source: [goto: '{source}']; route: [goto: '{route}']"),
        );
    };
    relation(
        &site,
        "late",
        "A1",
        "projection: products; source: [goto: '/ok/memory?delay=300']; narrow: [click: { text: Red }]",
    );
    routes("chunked", "/ok/chunked", "/ok/ticking");
    routes("hidden-cards", "/ok/kept", "/ok/kept?again");
    routes("icon-link", "/ok/list?per=2", "/ok/list?per=9");
    routes("counts-agree", "/paging/list", "/paging/list?per=9");
    routes("miscount", "/miscount/list", "/ok/list");
    routes("drift", "/ok/drifting", "/ok/drifting?again");
    narrowing(&site, "facet-by-url", "facets", "");
    site.write("relations/lists.yaml", "projections: { applied: { items: { testId: code }, repeats: true, empty: { text: No codes }, values: { total: { testId: subtotal } } } }");
    relation(
        &site,
        "coupon",
        "B2",
        "projection: applied; declares: { idempotent: a set }; source: [goto: /B2/cart, click: { text: Add apple }]; action: [click: { text: Apply }]",
    );
    let outcomes = run(&site, &["run"], 0);
    outcomes.assert(&[
        ("late", "pass", "6 items, then 3"),
        ("chunked", "pass", "6 items"),
        ("hidden-cards", "pass", "30 items"),
        ("icon-link", "pass", "6 items"),
        ("counts-agree", "violation", "6 rows, 5 distinct"),
        ("miscount", "inconclusive", "states 7 items, and 6 were read"),
        ("drift", "inconclusive", "unstable: the source"),
        ("facet-by-url", "pass", "3 items, then 1"),
        ("coupon", "violation", "2 items"),
    ]);
    assert_eq!(
        (&outcomes.of("coupon")["extra"], &outcomes.of("coupon")["changed"]),
        (&json!(["SAVE"]), &json!([]))
    );
    assert_eq!(
        (&outcomes.of("icon-link")["pageLoads"], &outcomes.of("counts-agree")["repeated"]),
        (&json!(4), &json!(["/p/denim"]))
    );
}

#[test]
fn a_reset_drops_the_cache_that_hides_a_fault() {
    let site = site();
    // The first reset comes after the K0 relation has filled the cache.
    site.edit("falsum.toml", "reset = \"", "reset = \"touch broken && ");
    narrowing(&site, "warm", "cached", "");
    narrowing(&site, "reset", "cached", "costClass: K1");
    run(&site, &["run", "--jobs", "1"], 0)
        .assert(&[("warm", "pass", "then 1"), ("reset", "violation", "then 5")]);
}

#[test]
fn a_list_is_read_to_its_end_or_not_at_all() {
    let site = site();
    site.append("falsum.toml", "timeout = '2s'\n");
    let projections = "projections:
      loading: { items: { testId: card }, key: { role: link }, more: { text: Load more } }
      scrolling: { items: { testId: card }, key: { role: link }, scroll: true, maxPages: 4 }
      misspelt: { items: { testId: card }, fields: { price: { testId: prize } } }";
    site.write("relations/lists.yaml", projections);
    let routes = |id: &str, projection: &str, source: &str, route: &str, more: &str| {
        relation(
            &site,
            id,
            "B3",
            &format!(
                "projection: {projection}; source: [goto: '/ok/{source}']; route: [goto: '/ok/{route}']; {more}"
            ),
        );
    };
    routes("more", "loading", "more", "more?again", "");
    routes("scroll", "scrolling", "scroll", "scroll?recycle", "");
    routes("endless", "scrolling", "scroll?endless", "scroll", "");
    routes("counted", "products", "list?per=1", "list?per=2", "countsOnly: true");
    routes("misspelt", "misspelt", "list", "list?again", "");
    routes("blank", "products", "list?size=s", "blank", "");
    routes("widened", "products", "list?size=s", "similar", "guards: [visible: { text: showing similar }]");
    routes(
        "rebuilding",
        "products",
        "rebuilding",
        "list",
        "setupErrors: [visible: { text: Index is rebuilding }]",
    );
    routes("unmet", "products", "list?size=s", "list", "requires: [visible: { text: fern }]");
    let outcomes = run(&site, &["run"], 0);
    outcomes.assert(&[
        ("more", "pass", "30 items"),
        ("scroll", "pass", "30 items"),
        ("endless", "inconclusive", "goes on after 4 pages"),
        ("counted", "pass", "a count of 6"),
        ("misspelt", "inconclusive", "`price` is nowhere"),
        ("blank", "inconclusive", "nor its `empty` state"),
        ("widened", "out-of-domain", "guard on line 7"),
        ("rebuilding", "inconclusive", "setup error"),
        ("unmet", "skip", "requirement"),
    ]);
    assert_eq!(
        (&outcomes.of("counted")["pageLoads"], &outcomes.of("counted")["notes"]),
        (&json!(2), &json!(["it compares counts only"]))
    );
}
