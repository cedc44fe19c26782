//! Falsum with the tools around it: a browser, hook managers, CI files and Slurm. These are of the full tier.

use std::net::TcpListener;
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use crate::gate::NODE;
use crate::reports::{HOSTILE, converted, hostile};
use crate::support::{Fixture, Report, finish, repository, wait_until};

#[test]
#[ignore = "needs Chromium"]
fn the_html_report_works_offline_in_a_browser() {
    let fixture = hostile();
    converted(&fixture, "html", "gate.html");
    let mut node = Command::new("node");
    node.arg(repository().join("crates/falsum/tests/click-through.cjs")).arg(fixture.root.join("gate.html"));
    node.arg(HOSTILE.replace('\u{1b}', "\\u{1b}").trim_end_matches('\u{ffff}').trim_end());
    node.env("NODE_PATH", repository().join(".tools/managers/node_modules"));
    finish(node.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()).expect(0);
}

fn only_a_tested_function_lands(fixture: &Fixture) {
    NODE.add_function(fixture, "fresh");
    fixture.try_commit(&["-a"]).expect(1).says("fresh  1 uncovered");
    NODE.add_test(fixture, "fresh");
    fixture.try_commit(&["-a"]).expect(0).says("Passed: the score");
}

#[test]
#[ignore = "needs husky"]
fn under_husky_the_gate_follows_the_projects_own_hook_and_outlasts_an_install() {
    let mut fixture = NODE.committed("");
    fixture.put_falsum_on_path();
    fixture.write(".husky/pre-commit", "echo its own\n");
    fixture.shell("husky");
    fixture.falsum(&["hook", "install"]).expect(0).says(".husky/pre-commit");
    fixture.shell("husky");
    fixture.try_commit(&["--allow-empty"]).expect(0).says("its own\nRunning");
    only_a_tested_function_lands(&fixture);
    fixture.falsum(&["hook", "uninstall"]).expect(0);
    assert_eq!(fixture.read(".husky/pre-commit"), "echo its own\n");
}

#[test]
#[ignore = "needs pre-commit"]
fn the_pre_commit_framework_runs_the_gate() {
    let (hooks, mut fixture) = (Fixture::empty("hooks"), NODE.committed(""));
    hooks
        .write(".pre-commit-hooks.yaml", std::fs::read(repository().join(".pre-commit-hooks.yaml")).unwrap());
    hooks.commit();
    let (address, commit) = (hooks.root.display(), hooks.git(&["rev-parse", "HEAD"]));
    let config = format!("repos:\n- repo: {address}\n  rev: '{}'\n  hooks:\n  - id: falsum\n", commit.trim());
    fixture.write(".pre-commit-config.yaml", config);
    fixture.put_falsum_on_path();
    fixture.env.push(("PRE_COMMIT_HOME", hooks.base.path().join("cache").display().to_string()));
    fixture.shell("git add -A && pre-commit install");
    only_a_tested_function_lands(&fixture);
}

#[test]
#[ignore = "needs actionlint, shellcheck and jq"]
fn the_ci_examples_are_valid_and_gitlabs_steps_write_its_reports() {
    let (mut fixture, examples) = (hostile(), repository().join("integrations").display().to_string());
    fixture.shell(&format!("actionlint '{examples}'/github-*.yml && shellcheck '{examples}/slurm.sh'"));
    let python = repository().join(".tools/managers/.venv/bin/python");
    let steps = format!(
        "import yaml; print(*yaml.safe_load(open('{examples}/gitlab-gate.yml'))['falsum']['after_script'], sep='\\n')"
    );
    let steps = fixture.shell(&format!("'{}' -c \"{steps}\"", python.display()));
    fixture.put_falsum_on_path();
    fixture.shell(&format!("set -e; cp gate.json falsum.json\n{}", steps.replace(".falsum/bin/", "")));
    let quality: Value = serde_json::from_str(&fixture.read("falsum-quality.json")).unwrap();
    assert!(quality[0]["location"]["lines"]["begin"].is_u64() && quality[0]["fingerprint"].is_string());
    assert_eq!(quality.as_array().unwrap().len(), fixture.read("falsum.xml").matches("<failure").count());
}

struct Daemon(Child);

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// A cluster of this one machine, on its loopback address and without authentication.
fn start_slurm(fixture: &mut Fixture) -> [Daemon; 2] {
    let home = fixture.base.path().join("slurm").display().to_string();
    let listeners = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let [controller, node] = listeners.map(|listener| listener.local_addr().unwrap().port());
    let (host, user) = (fixture.shell("hostname -s"), fixture.shell("id -un"));
    let (host, user) = (host.trim(), user.trim());
    let settings = format!(
        "ClusterName=test\nSlurmctldHost={host}(127.0.0.1)\nSlurmctldPort={controller}\nSlurmdPort={node}
SlurmUser={user}\nSlurmdUser={user}\nAuthType=auth/none\nCredType=cred/none\nMpiDefault=none
ProctrackType=proctrack/pgid\nTaskPlugin=task/none\nCommunicationParameters=NoInAddrAny,NoCtldInAddrAny
StateSaveLocation={home}\nSlurmdSpoolDir={home}/spool\nSlurmctldPidFile={home}/ctld.pid\nSlurmdPidFile={home}/d.pid
SelectType=select/cons_tres\nSelectTypeParameters=CR_CPU\nSlurmdParameters=config_overrides
NodeName=node NodeHostname={host} NodeAddr=127.0.0.1 CPUs=3\nPartitionName=all Nodes=node Default=YES\n"
    );
    fixture.write(&format!("{home}/slurm.conf"), settings);
    fixture.env.push(("SLURM_CONF", format!("{home}/slurm.conf")));
    let daemons = [&["slurmctld", "-D"][..], &["slurmd", "-D", "-N", "node"]].map(|words| {
        Daemon(Command::new(words[0]).args(&words[1..]).envs(fixture.env.iter().cloned()).spawn().unwrap())
    });
    wait_until("the node is idle", || fixture.shell("sinfo -ho %t 2> /dev/null || true").trim() == "idle");
    daemons
}

#[test]
#[ignore = "needs Slurm"]
fn a_job_array_of_three_merges_to_the_verdicts_of_a_single_run() {
    let mut fixture = Fixture::at("examples/shipping", "project");
    fixture.commit();
    fixture.put_falsum_on_path();
    let _cluster = start_slurm(&mut fixture);
    fixture.shell(&format!("'{}' 3", repository().join("integrations/slurm.sh").display()));
    let read =
        |name: &str| Report::parse(&fixture.read(&format!(".falsum/shards/{name}.json")), String::new());
    assert!(["1", "2", "3"].iter().all(|shard| !read(shard).mutants.is_empty()));
    assert_eq!(read("report").verdicts(), fixture.report(&["run"]).verdicts());
    assert_eq!(fixture.git(&["status", "--porcelain"]), "");
}
