//! The debug log, and `--verbose`.

use crate::support::Fixture;

const LOG: &str = ".falsum/debug.log";

#[test]
fn the_log_has_each_command_with_its_time_and_the_reason_for_each_path_and_verdict() {
    let fixture = Fixture::new("constants");
    let report = fixture.report(&["run"]);
    let log = fixture.read(LOG);
    let has_line = |parts: &[&str]| log.lines().any(|line| parts.iter().all(|part| line.contains(part)));
    assert!(has_line(&["ran `cargo test", "role=Build", "time="]), "{log}");
    assert!(!report.stderr.contains("ran `"), "{}", report.stderr);
    assert!(report.mutants.iter().any(|mutant| mutant.json["judgedOn"] == "plain"));
    for mutant in &report.mutants {
        let id = format!("mutant={}", mutant.id);
        assert!(has_line(&[&id, &format!("verdict=\"{}\"", mutant.verdict)]), "{mutant:?}\n{log}");
        if let Some(reason) = mutant.json["fallbackReason"].as_str() {
            assert!(has_line(&[&id, "takes the plain path", reason]), "{mutant:?}\n{log}");
        }
        if mutant.verdict == "killed" {
            assert!(has_line(&[&id, "outcome=Failed", report.killer(mutant)]), "{mutant:?}\n{log}");
        }
    }
}

#[test]
fn verbose_prints_the_log_and_neither_holds_a_secret() {
    let mut fixture = crate::ecosystems::project("command");
    fixture.write(".env", "DATABASE=canary-file\n");
    fixture.env.push(("DEPLOY_TOKEN", "a\"b\\c\"d\\e".to_owned()));
    let command = "sh check.sh canary-file 'a\"b\\c\"d\\e'";
    let done =
        fixture.falsum(&["run", "--verbose", "--operators=comparison", "--test-cmd", command]).expect(0);
    let printed: Vec<&str> =
        done.stderr.lines().filter(|line| line.contains("ran `sh -c sh check.sh")).collect();
    assert!(printed[0].contains("check.sh [masked] '[masked]'`"), "{}", done.stderr);
    let log = fixture.read(LOG);
    assert!(
        printed.iter().all(|line| log.contains(line)) && !log.contains("canary") && !log.contains("b\\"),
        "{log}"
    );
}
