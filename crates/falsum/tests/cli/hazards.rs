//! What must hold in Node, Python and Go alike. Their fixtures name their functions the same.

use crate::support::{BOOLEANS, Fixture, finish, wait_until};

/// For the `*-verdicts` fixtures.
pub fn verdicts_are_true(fixture: &Fixture) {
    // Only the plain path needs the clock. On a busy machine, it would stop a switched loop before its steps do.
    let within = |seconds| [BOOLEANS, &["--timeout", seconds]].concat();
    let report = fixture.judged_with(&within("120"), &within("3"));
    let killed = ["checked", "connect", "loads", "TABLE", "memoised", "open_door", "in_child", "in_thread"];
    let survived = ["unchecked", "UNCHECKED", "wreck", "after_wreck", "spin", "swallowed", "top_up"];
    report.assert_items(&killed.map(|item| (item, "killed")));
    report.assert_items(&survived.map(|item| (item, "survived")));
    report.assert_items(&[("unused", "uncovered"), ("hang", "timeout")]);
    assert!(report.mutants.iter().any(|mutant| mutant.json["statusReason"].to_string().contains("steps")));
    report.assert_all_switched();
}

/// For the `*-machine` fixtures.
pub fn the_machine_misleads_no_verdict(mut fixture: Fixture) {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    fixture.env.push(("PORT", port.to_string()));
    for path in [&[][..], &["--plain", "--comprehensive"]] {
        let report = fixture.report(&[&["run", "--jobs", "2"], BOOLEANS, path].concat());
        report.assert_items(&[
            ("shared", "killed"),
            ("spawns", "killed"),
            ("unchecked", "survived"),
            ("stalls", "survived"),
            ("hoards", "timeout"),
            ("chatters", "timeout"),
        ]);
        assert!(report.stderr.contains("fickle` is flaky"), "{}", report.stderr);
        assert!(report.mutants.iter().all(|mutant| mutant.item != "fickle" || mutant.verdict != "killed"));
        assert_eq!(fixture.processes(), [""; 0]);
    }
}

/// Kills a run of a `*-verdicts` fixture, and goes on from a subfolder.
pub fn a_killed_run_leaves_nothing_and_resumes(mut fixture: Fixture) {
    let temporary = fixture.base.path().join("tmp");
    std::fs::create_dir(&temporary).unwrap();
    fixture.env.push(("TMPDIR", temporary.display().to_string()));
    fixture.commit();
    std::fs::create_dir(fixture.root.join("empty folder")).unwrap();
    let mut child = fixture.start(&[&["run", "--jobs", "1"], BOOLEANS].concat());
    let has_kill =
        || !fixture.falsum(&["results", "--status", "killed", "--format", "ids"]).stdout.is_empty();
    wait_until("a verdict is stored", || child.try_wait().unwrap().is_some() || has_kill());
    child.kill().unwrap();
    let said = finish(child).stderr;
    assert!(has_kill() && !said.contains("error:"), "{said}");
    wait_until("no process is left", || fixture.processes().is_empty());
    assert_eq!(fixture.git(&["status", "--porcelain"]), "");
    assert_eq!(std::fs::read_dir(temporary).unwrap().count(), 0);

    fixture.root.push("empty folder");
    let resumed = fixture.report(&[&["run"], BOOLEANS].concat());
    assert!(resumed.stderr.contains("stored from an earlier run"), "{}", resumed.stderr);
    resumed.assert_items(&[("checked", "killed"), ("in_child", "killed"), ("unchecked", "survived")]);
}

pub const ODD_FOLDER: &str = "it's a \"größe\" $x";

/// A slow test notes each of its runs. Later tests kill the twelve mutants of `many`, and that of `hidden` only without it.
pub fn a_slow_test_runs_for_few_kills(fixture: &Fixture) {
    let report = fixture.report(&[&["run"], BOOLEANS].concat());
    report.assert_items(&[("many", "killed"), ("hidden", "survived")]);
    assert_eq!(report.count("killed"), 12);
    assert!(report.stderr.contains("Trying 13 kills in suite order"), "{}", report.stderr);
    let runs = std::fs::read(fixture.base.path().join("notes/slow")).unwrap().len();
    assert!(runs <= 10, "it has run {runs} times");
}
