//! Solidity under Foundry.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};

use crate::support::{Fixture, Report, tools, wait_until};

const BOOLEANS: &[&str] = &["--operators", "boolean,empty-return"];

fn foundry(name: &str) -> Fixture {
    Fixture::new(name).with_packages("foundry")
}

fn fallback<'a>(report: &'a Report, item: &str) -> &'a str {
    let mutant = report.mutants.iter().find(|mutant| mutant.item == item).unwrap();
    mutant.json["fallbackReason"].as_str().unwrap_or_default()
}

#[test]
#[ignore = "full tier"]
fn a_vault_that_never_checks_who_withdraws_or_how_much_shows_that_first() {
    let vault = foundry("foundry-vault");
    let report = vault.judged(&[]);
    report.assert(&[
        ("Vault.withdraw", "msg.sender == owner", "", "survived"),
        ("Vault.withdraw", "amount <= limit", "", "survived"),
        ("Vault.withdraw", "msg.sender", "tx.origin", "killed"),
        ("Vault.withdraw", "held -= amount", "unchecked { held -= amount; }", "survived"),
        ("Vault.deposit", "emit", "", "survived"),
        ("Vault.constructor", "msg.sender", "tx.origin", "killed"),
        ("Vault.limit", "10 ether", "10 gwei", "killed"),
        ("Vault.fee", "mul(due, 2)", "div(due, 2)", "killed"),
        ("Vault.fee", "doubled := 1000", "", "killed"),
        ("Vault.quote", "fee(amount, true)", "fee(true, amount)", "unviable"),
    ]);
    assert_eq!(report.count("uncovered"), 0);
    assert_eq!(
        report.covering(report.find("Vault.withdraw", "amount <= limit", "")),
        ["VaultTest::test_withdraw()"]
    );
    let table = vault.falsum(&["results"]).expect(0).stdout;
    let removed: Vec<&str> = table.lines().filter(|line| line.contains(" - ")).take(2).collect();
    assert!(removed[0].contains("msg.sender == owner") && removed[1].contains("amount <= limit"), "{table}");
}

#[test]
#[ignore = "full tier"]
fn tests_that_could_tell_a_switch_judge_on_the_plain_path() {
    let fixture = foundry("foundry-hazards");
    fixture.write(
        "src/Coinbase.sol",
        fixture.read("src/Coinbase.sol").replace("{\n", "{ // größe\n").replace('\n', "\r\n"),
    );
    let report = fixture.judged(BOOLEANS);
    for (item, verdict, reason) in [
        ("Invariant.isSound", "killed", ""),
        ("Invariant.touch", "killed", "an invariant test draws its calls from the bytecode"),
        ("Gas.cheap", "killed", "a test measures or limits gas"),
        ("Gas.free", "survived", "a test measures or limits gas"),
        ("Fuzzed.drawn", "killed", "a fuzz test draws its inputs from the bytecode"),
        ("Fuzzed.spared", "survived", "a fuzz test draws its inputs from the bytecode"),
        ("Coinbase.mined", "killed", ""),
        ("Coinbase.unchecked_", "survived", ""),
        ("Coinbase.unused", "uncovered", ""),
        ("Coinbase.afterCall", "killed", ""),
        ("Coinbase.endless", "killed", "a test runs out of gas"),
        ("Lonely.UNSEEN", "uncovered", "no switch fits there"),
    ] {
        let mutant = report.mutants.iter().find(|mutant| mutant.item == item).unwrap();
        assert_eq!(
            (&*mutant.verdict, fallback(&report, item)),
            (verdict, reason),
            "{item}\n{}",
            report.stderr
        );
    }
    assert!(report.stderr.contains("a test measures or limits gas"), "{}", report.stderr);
    assert!(!fixture.root.join("cache").exists() && !fixture.root.join("out").exists());
}

#[test]
#[ignore = "full tier"]
fn a_build_that_is_set_to_go_beside_the_project_leaves_that_folder_alone() {
    let mut vault = Fixture::at("fixtures/foundry-vault", "contracts").with_packages("foundry");
    vault.append("foundry.toml", "out = \"../site/abi\"\n");
    vault.root.pop();
    vault.write("site/abi/kept", "");
    vault.report(&["run", "--operators=drop-emit"]).assert(&[("Vault.deposit", "emit", "", "survived")]);
    assert_eq!(vault.shell("ls site/abi"), "kept\n");
}

struct Node(Child);

impl Drop for Node {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

#[test]
#[ignore = "full tier"]
fn a_test_on_a_fork_sees_the_mutant() {
    let mut fixture = foundry("foundry-hazards");
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut anvil = Command::new(tools("foundry").join("node_modules/.bin/anvil"));
    let _node =
        Node(anvil.args(["--port", &address.port().to_string()]).stdout(Stdio::null()).spawn().unwrap());
    wait_until("anvil listens", || TcpStream::connect(address).is_ok());
    fixture.env.push(("NODE_URL", format!("http://{address}")));
    fixture.write("test/Fork.t.sol", fixture.read("fork/Fork.t.sol"));
    let report = fixture.judged(&[BOOLEANS, &["src/Coinbase.sol"]].concat());
    report.assert(&[
        ("Coinbase.unused", "true", "false", "killed"),
        ("Coinbase.unchecked_", "true", "false", "survived"),
    ]);
    assert_eq!(report.killer(report.find("Coinbase.unused", "true", "false")), "ForkTest::test_on_a_fork()");
}

#[test]
fn a_missing_forge_or_compiler_exits_with_3_and_how_to_get_it() {
    let mut bare = Fixture::new("foundry-vault");
    bare.env.extend([("PATH", "/usr/bin:/bin".to_owned()), ("HOME", bare.root.display().to_string())]);
    bare.falsum(&["run"]).expect(3).says("foundryup");
    let vault = foundry("foundry-vault");
    vault.edit("foundry.toml", "./solc.cjs", "0.8.1");
    vault.falsum(&["run"]).expect(3).says("has no Solidity compiler");
}

#[test]
#[ignore = "full tier"]
fn a_broken_project_or_filter_exits_with_3() {
    let vault = foundry("foundry-vault");
    vault
        .falsum(&["run", "--operators=caller", "--", "--match-test", "nothing"])
        .expect(3)
        .says("no test ran");
    vault.edit("test/Vault.t.sol", "== 40", "== 41");
    vault.falsum(&["run", "--operators=caller"]).expect(3).says("--skip-test 'VaultTest::test_fee()'");
    vault.edit("src/Vault.sol", "held += msg.value", "held += missing");
    vault.falsum(&["run", "--operators=caller"]).expect(3).says("Undeclared identifier");
}
