//! Kills at random moments, a store that is cut short, and the samples of what a release has stored.

use std::time::Instant;

use crate::support::{Fixture, finish, repository, wait_until};

const STORE: &str = ".falsum/store.sqlite";

impl Fixture {
    /// Kills a command `count` times, at seeded moments within the time of a cold run. After each, `check` is told
    /// whether the state was dropped before it. Each third try runs to its end, and must print what the cold one did.
    pub fn kill_often(
        &self,
        args: &[&str],
        count: usize,
        result: impl Fn(&str) -> String,
        mut check: impl FnMut(bool),
    ) {
        let (began, mut random) = (Instant::now(), fastrand::Rng::with_seed(1));
        let cold = self.falsum(args);
        let (whole, expected, mut kills) = (began.elapsed(), result(&cold.stdout), 0);
        while kills < count {
            self.falsum(&["clean"]).expect(0);
            self.git(&["checkout", "--quiet", "."]);
            for round in 0..2 {
                let mut child = self.start(args);
                std::thread::sleep(whole.mul_f64(random.f64() / f64::from(1 + round)));
                child.kill().unwrap();
                kills += usize::from(finish(child).code == -1);
                wait_until("no process is left", || self.processes().is_empty());
                check(round == 0);
            }
            let resumed = self.falsum(args).expect(cold.code);
            assert_eq!(result(&resumed.stdout), expected, "after {kills} kills: {}", resumed.stderr);
        }
    }
}

fn no_kill_loses_or_bends_a_verdict(project: &Fixture, command: &str, count: usize) {
    let (args, status) = ([command, "--format=json", "--jobs=2"], project.git(&["status", "--porcelain"]));
    let parse = |text: &str| crate::support::Report::parse(text, String::new());
    let (cold, mut stored) = (parse(&project.falsum(&args).stdout), 0);
    project.falsum(&["clean"]).expect(0);
    project.kill_often(
        &args,
        count,
        |text| format!("{:#?}", parse(text).verdicts()),
        |is_new| {
            assert_eq!(project.git(&["status", "--porcelain"]), status);
            let report = project.report(&["results", "--status=all"]);
            let mut verdicts = report.verdicts();
            verdicts.retain(|_, verdict| *verdict != "pending");
            assert!(
                verdicts.iter().all(|(mutant, verdict)| cold.verdicts()[mutant] == *verdict),
                "{verdicts:#?}"
            );
            assert!(is_new || verdicts.len() >= stored);
            stored = verdicts.len();
        },
    );
}

#[test]
#[ignore = "full tier"]
fn a_run_outlives_100_kills() {
    let project = crate::decisions::shipping();
    no_kill_loses_or_bends_a_verdict(&project, "run", 100);
}

#[test]
#[ignore = "full tier"]
fn the_gate_outlives_60_kills() {
    let project = crate::decisions::shipping();
    project.edit("src/lib.rs", "490 + 150", "400 + 90 + 150");
    project.git(&["add", "-A"]);
    no_kill_loses_or_bends_a_verdict(&project, "gate", 60);
}

fn released() -> Fixture {
    let (project, samples) =
        (Fixture::at("examples/shipping", "shipping"), repository().join("fixtures/run-stored"));
    for (sample, place) in [("store.sqlite", STORE), ("falsum.toml", "falsum.toml")] {
        project.write(place, std::fs::read(samples.join(sample)).unwrap());
    }
    project
}

#[test]
fn a_first_run_that_fails_leaves_the_result_of_a_release_to_be_read() {
    let project = released();
    let results = || project.falsum(&["results", "--status=all", "--format=json"]).expect(0).stdout;
    let before = results();
    project.falsum(&["run", "--test-cmd", "false"]).expect(3);
    assert_eq!(results(), before);
}

#[test]
fn the_store_and_the_settings_of_a_release_open_whole() {
    let project = released();
    let report = project.report(&["results", "--status=all"]);
    let lines: String =
        report.verdicts().iter().map(|(mutant, verdict)| format!("{} {verdict}\n", &mutant[..12])).collect();
    assert_eq!(lines, include_str!("../../../../fixtures/run-stored/verdicts.txt"));
    let killed = report.find("price", "490", "489");
    assert_eq!(report.killer(killed), "src/lib.rs - price (line 5)");
    project.falsum(&["show", &killed.id]).expect(0).prints("left: 489");
    project.falsum(&["triage"]).expect(0).prints("--offset 2");
    assert!(
        project
            .report(&["list"])
            .mutants
            .iter()
            .all(|mutant| mutant.json["mutatorName"] != "statement-error")
    );
}

#[test]
fn a_store_that_is_cut_short_gives_no_wrong_verdict_and_says_what_to_do() {
    let whole = std::fs::read(released().root.join(STORE)).unwrap();
    let sound = released().report(&["results", "--status=all"]);
    for length in [1, 99, 4096, whole.len() / 2, whole.len() - 4096, whole.len() - 100] {
        let project = released();
        project.write(STORE, &whole[..length]);
        let done = project.falsum(&["results", "--status=all", "--format=json"]);
        if done.code == 0 {
            let left = crate::support::Report::parse(&done.stdout, String::new());
            assert!(left.mutants.is_empty() || left.verdicts() == sound.verdicts(), "{length}");
        } else {
            done.expect(3).says("falsum clean");
        }
        project.falsum(&["clean"]).expect(0);
    }
}
