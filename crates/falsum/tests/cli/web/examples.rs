//! The relations in `examples/` on real apps, in the full tier.

use super::{Outcomes, run, with_browser};
use crate::support::Fixture;

fn example(name: &str) -> Fixture {
    let app = with_browser(Fixture::empty("app"));
    // Only what git has, since a copy of an installed app would not work.
    let source = crate::support::repository().join("examples").join(name);
    app.shell(&format!(
        "(cd '{}' && git ls-files -z | xargs -0 tar -c) | tar -x && rm -f relations/falsum.lock && ./setup",
        source.display()
    ));
    app
}

fn assert_validated(outcomes: &Outcomes, templates: &str) {
    for template in templates.split(' ') {
        let is_validated =
            |outcome: &&serde_json::Value| outcome["template"] == template && outcome["state"] == "validated";
        assert!(outcomes.all().iter().any(|outcome| is_validated(&outcome)), "{template}: {:#}", outcomes.0);
    }
}

#[test]
#[ignore = "full tier"]
fn oscar_lists_54_rows_of_which_42_are_distinct() {
    run(&example("oscar"), &["run"], 1).assert(&[(
        "catalogue-partition",
        "violation",
        "54 rows, 42 distinct",
    )]);
}

#[test]
#[ignore = "full tier"]
fn datasettes_relations_validate() {
    let outcomes = run(&example("datasette"), &["validate"], 0);
    assert_validated(&outcomes, "A2 A6 A8");
}

#[test]
#[ignore = "full tier"]
fn vendures_relations_validate() {
    let outcomes = run(&example("vendure"), &["validate"], 0);
    assert_validated(&outcomes, "A1 A2 A4 A5 A7 B1 B2 B3 B4 B5 B6 C2 C3 C6");
    outcomes.assert(&[("categories-partition", "pass", "54 = 20 + 20 + 14")]);
}
