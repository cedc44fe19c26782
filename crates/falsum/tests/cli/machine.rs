//! Processes, resources and interruptions.

use std::os::unix::fs::PermissionsExt;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Fixture, Report, finish, wait_until};

fn judged_so_far(fixture: &Fixture) -> u64 {
    let status: serde_json::Value =
        serde_json::from_str(&fixture.falsum(&["status", "--format", "json"]).expect(0).stdout).unwrap();
    status["judged"].as_u64().unwrap()
}

/// A project whose tests wait at the door for as long as `notes/closed` exists and a mutant lets children in.
fn gated() -> Fixture {
    let fixture = Fixture::new("basic");
    let gate = "#[test]\nfn a_gate() {
        let notes = std::path::PathBuf::from(std::env::var(\"NOTES\").unwrap());
        while is_adult(5) && notes.join(\"closed\").exists() {
            std::fs::write(notes.join(\"waiting\"), \"\").unwrap();
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        assert!(!is_adult(5));
    }";
    fixture.edit("src/lib.rs", "    assert!(!is_adult(5));\n", "");
    fixture.write("src/lib.rs", fixture.read("src/lib.rs") + gate);
    fixture.write("../notes/closed", "");
    fixture
}

fn start_and_wait_at_gate(fixture: &Fixture) -> std::process::Child {
    let child = fixture.start(&["run", "--format", "json", "--jobs", "1", "--timeout", "300"]);
    wait_until("a test is at the gate", || fixture.root.join("../notes/waiting").exists());
    child
}

fn open_gate(fixture: &Fixture) {
    std::fs::remove_file(fixture.root.join("../notes/closed")).unwrap();
}

#[test]
fn children_that_ignore_term_or_detach_are_ended() {
    let fixture = Fixture::new("children");
    fixture.judged(&["--operators", "boolean"]).assert(&[("yes", "true", "false", "killed")]);
    assert_eq!(fixture.processes(), [""; 0]);
}

#[test]
#[ignore = "full tier"]
fn endless_allocation_and_endless_output_are_stopped() {
    let report = Fixture::new("runaway").judged(&["--timeout", "120"]);
    assert_eq!(
        report.find("hoards", "", "{ true }").json["statusReason"],
        "it used more memory than the limit, and was stopped"
    );
    assert_eq!(
        report.find("chatters", "", "{ true }").json["statusReason"],
        "it printed more than the limit, and was stopped"
    );
    assert_eq!(report.count("timeout"), 2);
}

#[test]
fn workers_that_share_a_file_and_a_port_do_not_kill_each_others_mutants() {
    let mut fixture = Fixture::new("shared-resources");
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    fixture.env.push(("PORT", port.to_string()));
    let report = fixture.judged(&[]);
    report.assert(&[("word", "loud", "true", "killed"), ("word", "loud", "false", "survived")]);
    assert!(
        report
            .mutants
            .iter()
            .filter(|mutant| mutant.item == "unchecked")
            .all(|mutant| mutant.verdict == "survived")
    );
    let by_command = fixture.report(&["run", "--jobs", "2", "--comprehensive", "--test-cmd", "cargo test"]);
    assert_eq!(by_command.outcomes(), report.outcomes(), "{}", by_command.stderr);
}

#[test]
fn sigkill_at_five_moments_leaves_no_trace_and_resumes_to_the_cold_verdicts() {
    let cold = Fixture::new("constants").report(&["run"]);
    let fixture = Fixture::new("constants");
    fixture.commit();
    let is_running = |name: &str| {
        fixture
            .processes()
            .iter()
            .any(|line| line.split_whitespace().nth(1).is_some_and(|program| program.ends_with(name)))
    };
    let total = cold.mutants.len() as u64;
    let moments: [(&str, &dyn Fn() -> bool); 5] = [
        ("the state folder is made", &|| fixture.root.join(".falsum/lock").exists()),
        ("the compiler runs", &|| is_running("rustc")),
        ("a first verdict is stored", &|| judged_so_far(&fixture) > 0),
        ("the plain path begins", &|| fixture.root.join(".falsum/cache/cargo-1").exists()),
        ("few mutants are left", &|| judged_so_far(&fixture) + 6 >= total),
    ];
    let mut stored = 0;
    for (moment, has_come) in moments {
        let mut child = fixture.start(&["run", "--jobs", "2"]);
        wait_until(moment, has_come);
        child.kill().unwrap();
        assert_eq!(finish(child).code, -1, "the run ended before {moment}");
        wait_until("no process is left", || fixture.processes().is_empty());
        assert_eq!(fixture.git(&["status", "--porcelain"]), "");
        assert!(judged_so_far(&fixture) >= std::mem::replace(&mut stored, judged_so_far(&fixture)));
    }
    let resumed = fixture.report(&["run"]);
    assert!(resumed.stderr.contains("stored from an earlier run"), "{}", resumed.stderr);
    assert_eq!(resumed.verdicts(), cold.verdicts());
}

#[test]
fn a_second_run_is_told_of_the_first_and_an_interrupt_exits_with_130() {
    let fixture = gated();
    let first = start_and_wait_at_gate(&fixture);
    fixture.falsum(&["run"]).expect(3).says("already running").says(&first.id().to_string());
    fixture.falsum(&["clean"]).expect(3).says("already running");
    fixture.falsum(&["status"]).expect(0).prints("A run is going on");
    kill_process(Pid::from_child(&first), Signal::INT).unwrap();
    finish(first).expect(130).says("Interrupted");
    assert_eq!(fixture.processes(), [""; 0]);
    open_gate(&fixture);
    assert_eq!(fixture.report(&["run", "--timeout", "300"]).count("pending"), 0);
}

#[test]
fn an_edit_during_a_run_is_kept_and_gets_none_of_its_verdicts() {
    let fixture = gated();
    let (before, run) = (fixture.read("src/lib.rs"), start_and_wait_at_gate(&fixture));
    fixture.edit("src/lib.rs", "is_adult(40)", "is_adult(18)");
    open_gate(&fixture);
    let report = Report::parse(&finish(run).expect(0).stdout, String::new());
    assert_eq!(report.json["files"]["src/lib.rs"]["source"], before);
    report.assert(&[("is_adult", "", "age > 18", "survived")]);
    fixture.falsum(&["results"]).expect(0).says("src/lib.rs has changed");
    fixture.report(&["run", "--timeout", "300"]).assert(&[("is_adult", "", "age > 18", "killed")]);
}

#[test]
fn the_time_limit_exits_with_4_and_keeps_what_is_done() {
    let fixture = gated();
    let done = fixture
        .falsum(&["run", "--format", "json", "--time-limit", "2", "--timeout", "300"])
        .expect(4)
        .says("time limit");
    assert!(Report::parse(&done.stdout, String::new()).count("pending") > 0);
    assert_eq!(fixture.processes(), [""; 0]);

    // With a survivor on record, a perfect score is out of reach whatever the rest does.
    fixture.report(&["run", "--operators", "number", "--timeout", "300"]);
    fixture
        .falsum(&["run", "--time-limit", "2", "--timeout", "300", "--min-score", "100"])
        .expect(1)
        .says("even if");
}

#[test]
fn a_broken_toolchain_exits_with_3_and_the_compilers_message() {
    let mut fixture = Fixture::new("basic");
    fixture.write("../linker", "#!/bin/sh\necho the linker is broken >&2\nexit 1\n");
    let linker = fixture.root.join("../linker").canonicalize().unwrap();
    std::fs::set_permissions(&linker, std::fs::Permissions::from_mode(0o755)).unwrap();
    fixture.env.push(("RUSTFLAGS", format!("-Clinker={}", linker.display())));
    for args in [&["run"][..], &["run", "--plain"], &["run", "--test-cmd", "cargo test"]] {
        fixture.falsum(args).expect(3).says("the linker is broken");
    }
    assert_eq!(judged_so_far(&fixture), 0);

    fixture.env.pop();
    fixture.edit("src/lib.rs", "age >= 18", "age >= missing");
    fixture.falsum(&["run"]).expect(3).says("cannot find value `missing`").says("    age >= missing\n");
    fixture.env.push(("PATH", String::new()));
    fixture.env.push(("CARGO", "cargo".to_owned()));
    fixture.falsum(&["run"]).expect(3).says("cannot start cargo");
}

#[test]
fn tests_that_fail_for_want_of_disk_space_kill_nothing() {
    let fixture = Fixture::new("basic");
    let full = "if is_adult(5) { std::fs::write(\"/dev/full\", \"x\").unwrap(); }";
    fixture.edit("src/lib.rs", "assert!(!is_adult(5));", full);
    let report = fixture.report(&["run"]);
    assert_eq!(report.find("is_adult", "", "true").json["statusReason"], "the disk is full");
    report.assert(&[("is_adult", "", "true", "error")]);
}

#[test]
fn a_damaged_or_newer_store_is_refused_with_the_way_out() {
    let fixture = Fixture::new("basic");
    fixture.report(&["run", "--operators", "number"]);
    let mut store = std::fs::read(fixture.root.join(".falsum/store.sqlite")).unwrap();
    // The header holds the format's version in these four bytes.
    store[60..64].copy_from_slice(&99u32.to_be_bytes());
    fixture.write(".falsum/store.sqlite", &store);
    fixture.falsum(&["run"]).expect(3).says("newer Falsum");
    fixture.write(".falsum/store.sqlite", [b'x'; 4096]);
    fixture.falsum(&["results"]).expect(3).says("falsum clean");
    fixture.falsum(&["clean"]).expect(0);
    assert_eq!(fixture.report(&["run", "--operators", "number"]).count("survived"), 2);
}
