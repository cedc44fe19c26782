//! Runs the relations in `examples/` against real apps. These tests belong to the full tier.

use super::{Outcomes, run, with_browser};
use crate::support::Fixture;

fn example(name: &str) -> Fixture {
    let app = with_browser(Fixture::empty("app"));
    // Copy only the files in git, since a copy of an installed app would not work.
    let source = crate::support::repository().join("examples").join(name);
    app.shell(&format!(
        "(cd '{}' && git ls-files -z | xargs -0 tar -c) | tar -x && rm -f relations/falsum.lock && ./setup",
        source.display()
    ));
    app
}

fn proposed(app: &Fixture, budget: &str) -> serde_json::Value {
    let report = run(app, &["propose", "/", "--budget", budget], 0).0;
    println!("{report:#}");
    report
}

fn assert_validated(outcomes: &Outcomes, templates: &str) {
    for template in templates.split(' ') {
        let is_validated =
            |outcome: &&serde_json::Value| outcome["template"] == template && outcome["verdict"] == "pass";
        assert!(outcomes.all().iter().any(|outcome| is_validated(&outcome)), "{template}: {:#}", outcomes.0);
    }
}

#[test]
#[ignore = "full tier"]
fn oscar_lists_54_rows_of_which_42_are_distinct_and_rules_find_that() {
    let app = example("oscar");
    run(&app, &["run"], 1).assert(&[("catalogue-partition", "violation", "54 rows, 42 distinct")]);
    app.shell("rm relations/*.yaml");
    let report = proposed(&app, "1");
    let is_bug = |proposal: &serde_json::Value| {
        proposal["stage"] == "suspect"
            && proposal["reason"].as_str().unwrap().contains("54 rows, 42 distinct")
    };
    assert!(
        report["funnel"]["validated"].as_u64() >= Some(3)
            && report["proposals"].as_array().unwrap().iter().any(is_bug)
    );
}

#[test]
#[ignore = "full tier"]
fn datasettes_relations_validate_and_are_admitted_and_rules_propose_more() {
    let app = example("datasette");
    let outcomes = run(&app, &["validate"], 0);
    assert_validated(&outcomes, "A2 A6 A8");
    assert!(proposed(&app, "1")["funnel"]["validated"].as_u64() >= Some(3));
    let found = run(&app, &["falsify", "--fresh", "season-negated", "seasons-partition", "sort-reversed"], 0);
    assert!(found.all().iter().all(|result| result["conclusion"] == "admitted"), "{:#}", found.0);
}

#[test]
#[ignore = "full tier"]
fn vendures_relations_validate_or_for_and_admits_one_and_rules_propose_more() {
    let app = example("vendure");
    let outcomes = run(&app, &["validate"], 0);
    assert_validated(&outcomes, "A1 A2 A4 A5 A7 B1 B2 B3 B4 B5 B6 C2 C3 C6");
    outcomes.assert(&[("categories-partition", "pass", "54 = 20 + 20 + 14")]);
    let found = run(&app, &["falsify", "--fresh", "facets-narrow"], 0);
    let evidence = found.admits("facets-narrow", "+qb1.orWhere(");
    assert!(evidence["shows"].as_str().unwrap().ends_with("11 items, then 20"));
    let nested =
        run(&app, &["falsify", "facets-nested", "--mutant", evidence["mutant"].as_str().unwrap()], 0);
    assert_eq!(nested.of("facets-nested")["trials"][0]["effect"], "changed-one");
    assert!(proposed(&app, "4m")["funnel"]["admitted"].as_u64() >= Some(5));
}
