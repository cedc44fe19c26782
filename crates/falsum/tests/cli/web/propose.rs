//! Tests the relations that `falsum web propose` finds by rules, without a model.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{requests, run, shop, site};

fn with_stage<'a>(report: &'a Value, stage: &str) -> Vec<&'a Value> {
    report["proposals"].as_array().unwrap().iter().filter(|proposal| proposal["stage"] == stage).collect()
}

#[test]
#[ignore = "full tier"]
fn rules_find_a_list_and_its_facets_and_a_mutant_admits_what_they_propose() {
    let site = site();
    site.append(
        "falsum.toml",
        "runs = 2\n[web.falsify]\nmutate = ['catalogue.cjs']\noperators = ['swap-method']\n",
    );
    let report = run(&site, &["propose", "/ok/list?per=9"], 0).0;
    let admitted = with_stage(&report, "admitted");
    assert!(
        !admitted.is_empty() && report["funnel"]["proposed"] == report["funnel"]["validated"],
        "{report:#}"
    );
    assert!(site.read(admitted[0]["file"].as_str().unwrap()).contains("falsifiedBy"));
    let files = site.shell("ls relations/proposed");
    let again = run(&site, &["propose", "/ok/list?per=9", "--budget=1"], 0).0;
    assert_eq!((site.shell("ls relations/proposed"), &again["funnel"]), (files, &report["funnel"]));
}

#[test]
fn a_pager_that_repeats_items_makes_a_suspect_within_the_page_limit() {
    let site = site();
    site.append("falsum.toml", "runs = 2\n[web.falsify]\nmutate = ['catalogue.cjs']\n");
    let report = run(&site, &["propose", "/paging/list", "--pages=6", "--budget=1"], 0).0;
    let suspects = with_stage(&report, "suspect");
    assert!(suspects[0]["reason"].as_str().unwrap().contains("6 rows, 5 distinct"), "{report:#}");
    assert!(report["pageLoads"].as_u64() <= Some(8), "{report:#}");
}

#[test]
fn exploring_changes_nothing_unless_the_app_can_be_reset() {
    let shop = shop();
    let report = run(&shop, &["propose", "/traps.html"], 3).0;
    assert_eq!((&report["lists"], &report["funnel"]["proposed"]), (&1.into(), &0.into()));
    let is_harmless =
        |line: &String| ["GET /", "GET /traps.html", "GET /favicon.ico"].contains(&line.as_str());
    assert!(requests(&shop).iter().all(is_harmless), "{:?}", requests(&shop));
    shop.edit("falsum.toml", "runs = 2", "reset = 'echo reset >> $NOTES/requests'");
    let report = run(&shop, &["propose", "/traps.html", "--budget=1"], 0).0;
    assert!(shop.read(report["proposals"][0]["file"].as_str().unwrap()).contains("costClass: K1"));
    let others: BTreeSet<String> = requests(&shop).into_iter().filter(|line| !is_harmless(line)).collect();
    assert_eq!(Vec::from_iter(others), ["POST /done", "reset"]);
}
