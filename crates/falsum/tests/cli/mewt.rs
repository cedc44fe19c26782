//! The interface of mewt and MuTON.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::support::{Done, Fixture, finish, repository, wait_until};

const SUM: &str = "exports.sum = (a, b) => {\n  return a + b;\n};\nexports.isOn = () => true;\n";

/// Scripts with no manifest, which only a command can test.
fn loose(settings: &str) -> Fixture {
    let fixture = Fixture::empty("project");
    fixture.write("src/sum.js", SUM);
    fixture.write("src/mocks/flag.js", "exports.flag = () => false;\n");
    fixture.write("test/check.js", "require('assert').equal(require('../src/sum.js').sum(2, 3), 5);\n");
    fixture.write("mewt.toml", settings);
    fixture
}

fn json(fixture: &Fixture, args: &[&str]) -> Value {
    serde_json::from_str(&fixture.falsum(&[&["mewt"], args, &["--format", "json"]].concat()).expect(0).stdout)
        .unwrap()
}

/// The id and the outcome of the first mutant with this new text.
fn outcome(fixture: &Fixture, new: &str) -> (String, Value) {
    let results = json(fixture, &["results", "--all"]);
    let found = results["results"].as_array().unwrap().iter().find(|each| each["mutant"]["new_text"] == new);
    found
        .map(|each| (each["mutant"]["id"].to_string(), each["outcome"].clone()))
        .unwrap_or_else(|| panic!("{results:#}"))
}

fn link(fixture: &mut Fixture, program: &Path, name: &str) {
    let folder = fixture.base.path().join("bin");
    std::fs::create_dir_all(&folder).unwrap();
    std::os::unix::fs::symlink(program, folder.join(name)).unwrap();
    fixture.env.push(("PATH", format!("{}:{}", folder.display(), std::env::var("PATH").unwrap())));
}

#[test]
fn a_plain_cargo_test_is_switched_and_what_does_not_compile_is_skipped() {
    let mut fixture = Fixture::new("basic");
    link(&mut fixture, Path::new(env!("CARGO_BIN_EXE_falsum")), "mewt");
    fixture.shell("mewt run src --test.cmd 'cargo test'");
    fixture.report(&["results"]).assert_all_switched();
    assert_eq!(outcome(&fixture, "").1["status"], "Uncaught");
    let results = json(&fixture, &["results", "--status", "skipped"]);
    assert!(
        results["results"][0]["outcome"]["output"].as_str().unwrap().starts_with("unviable: "),
        "{results:#}"
    );
    let uncovered = &json(&fixture, &["results", "--line", "10", "--mutation-types", "LOS"])["results"][0];
    assert_eq!(
        (&uncovered["outcome"]["status"], &uncovered["mutant"]["line_offset"]),
        (&"Uncaught".into(), &9.into())
    );
    let hash = fixture.shell("sha256sum src/lib.rs");
    assert_eq!(uncovered["target"]["file_hash"], hash[..64]);
    let mutated = fixture.shell(&format!("mewt print mutant --id {}", uncovered["mutant"]["id"]));
    assert_eq!(mutated, fixture.read("src/lib.rs").replace("&&", "||"));
}

#[test]
fn outcomes_stay_until_a_run_sees_an_edit_and_no_number_is_used_twice() {
    let fixture = loose(
        "[targets]\ninclude = ['src']\nignore = ['mocks']\n[run]\nmutations = ['BL', 'ER']\n[test]\ncmd = 'node test/check.js'",
    );
    fixture.falsum(&["mewt", "run"]).expect(0).prints("1 caught, 1 uncaught");
    let (id, first) = outcome(&fixture, "false");
    fixture.falsum(&["mewt", "run"]).expect(0);
    assert_eq!(outcome(&fixture, "false").1, first);

    fixture.write("test/all.js", "require('assert')(require('../src/sum.js').isOn());\n");
    fixture
        .falsum(&["mewt", "test", "--ids", &id, "--test.cmd", "node test/all.js"])
        .expect(0)
        .prints("TestFail");
    assert_eq!(json(&fixture, &["status"])["campaign"]["caught"], 2);
    fixture.write(
        "test/check.js",
        "const sum = require('../src/sum.js'); require('./calls.json') && sum.sum(2, 3);",
    );
    fixture.write("test/calls.json", "true");
    fixture.falsum(&["mewt", "run"]).expect(0).prints("1 caught, 1 uncaught");
    fixture.write("test/calls.json", "false");
    fixture.falsum(&["mewt", "run"]).expect(0).prints("0 caught, 2 uncaught");

    fixture.append("src/sum.js", "\n");
    fixture.falsum(&["mewt", "test", "--ids", &id]).expect(0).says("src/sum.js has changed");
    fixture.falsum(&["mewt", "clean"]).expect(0).says("Dropped 1 target");
    fixture.falsum(&["mewt", "mutate"]).expect(0);
    assert_eq!(fixture.falsum(&["mewt", "print", "mutants", "--format", "ids"]).stdout, "3\n4\n");
    fixture.falsum(&["mewt", "purge", "--all"]).expect(0).says("Dropped 0 targets");
    assert_eq!(json(&fixture, &["--db", "other", "status"])["campaign"]["total_mutants"], 0);
}

#[test]
fn a_rule_holds_for_its_targets_from_any_folder_and_a_flag_for_all() {
    let mut fixture = loose(
        "\u{feff}jobs = 2\r\n[run]\r\nmutations = ['BL', 'XYZ']\r\n[test]\r\ncmd = 'node test/check.js'\r\n\
         [[test.per_target]]\r\nglob = './src/*g.js'\r\ncmd = 'node test/flag.js'\r\n",
    );
    fixture.write("test/flag.js", "require('assert')(!require('../src/mocks/flag.js').flag());\n");
    fixture.write("../package.json", r#"{ "name": "around" }"#);
    fixture.root.push("test");
    fixture
        .falsum(&["mewt", "run", "src"])
        .expect(0)
        .says("`jobs` means nothing")
        .says("`XYZ` is not a slug");
    let (id, caught) = outcome(&fixture, "true");
    assert_eq!(caught["status"], "TestFail");
    assert_eq!(json(&fixture, &["results"])["results"][0]["target"]["path"], "src/sum.js");
    let test = ["mewt", "test", "--ids", &id, "--test.cmd", "node src/mocks/flag.js"];
    fixture.falsum(&test).expect(0).prints("Uncaught");
}

#[test]
fn code_that_no_manifest_is_for_is_judged_by_a_command_and_a_refused_mutant_is_no_kill() {
    let fixture = loose("");
    fixture.write("package.json", r#"{ "name": "beside" }"#);
    fixture
        .write("tool/a.go", "package main\n\nfunc main() {\n\ta, b := \"x\", \"y\"\n\tprintln(a + b)\n}\n");
    fixture.falsum(&["run", "tool"]).expect(3).says("--test-cmd");
    assert!(!fixture.falsum(&["list"]).expect(0).stdout.contains("a.go"));
    for command in ["go run tool/a.go", "go test tool/a.go tool/a_test.go"] {
        fixture.write("tool/a_test.go", format!("package main // {command}\n"));
        fixture.falsum(&["mewt", "run", "tool", "--mutations=AOS", "--test.cmd", command]).expect(0);
        assert_eq!(outcome(&fixture, "a - b").1["status"], "Skipped", "{command}");
    }
}

#[test]
#[ignore = "full tier"]
fn a_link_named_muton_judges_the_contracts_of_blueprint() {
    let mut fixture = Fixture::new("blueprint").with_packages("contracts");
    link(&mut fixture, Path::new(env!("CARGO_BIN_EXE_falsum")), "muton");
    fixture.write("muton.toml", "run.mutations = ['COS', 'AS']\ntest.cmd = 'npx blueprint test'\n");
    fixture.shell("muton run contracts/fare.fc && muton results --all --format json > ../results.json");
    let results = std::fs::read(fixture.base.path().join("results.json")).unwrap();
    let results: Value = serde_json::from_slice(&results).unwrap();
    let status = |new: &str| {
        let mut all = results["results"].as_array().unwrap().iter();
        let found = all.find(|each| each["mutant"]["new_text"].as_str().unwrap().contains(new));
        &found.unwrap_or_else(|| panic!("{results:#}"))["outcome"]["status"]
    };
    assert_eq!(["<=", ">=", "name, age"].map(status), ["Uncaught", "TestFail", "Skipped"]);
}

#[test]
fn an_error_exits_with_1_and_bad_usage_or_an_interrupt_with_2() {
    let fixture = loose("[test]\ntimeout = 'soon'\n");
    fixture.falsum(&["mewt", "status"]).expect(1).says("mewt.toml:2: ");
    fixture.falsum(&["muton", "mutate", "src"]).expect(1).says("`src` holds no source");
    fixture.write("mewt.toml", "");
    fixture.falsum(&["mewt", "results", "--status", "lost"]).expect(2).says("Uncaught");
    fixture.falsum(&["mewt", "run", "src", "--test.cmd", " "]).expect(1).says("is empty");
    fixture.falsum(&["mewt", "run", "src", "--test.cmd", "exit 1"]).expect(1);
    let slow = "node test/check.js && if grep -q '=> false' src/sum.js; then sleep 100; fi";
    let running = fixture.start(&["mewt", "run", "src/sum.js", "--test.timeout=100", "--test.cmd", slow]);
    wait_until("another process sees an outcome", || json(&fixture, &["status"])["campaign"]["tested"] != 0);
    fixture.shell(&format!("kill -INT {}", running.id()));
    finish(running).expect(2);
    assert_ne!(json(&fixture, &["status"])["campaign"]["untested"], 0);
}

#[test]
fn init_converts_a_configuration_and_says_what_it_leaves() {
    let fixture = loose(
        "db = 'a.db'\n[targets]\ninclude = ['src', 'move']\nignore = ['ocks/']\n[run]\nmutations = ['BL', 'XYZ']\n\
         [test]\ncmd = 'exit 1'\ntimeout = 30\n[languages.move]\ndialect = 'sui'\n\
         [[per_target]]\nglob = '*m.js'\ntest.cmd = 'node test/check.js'\nrun.comprehensive = true\n",
    );
    let mut done = fixture.falsum(&["init"]).expect(0).says("mewt.toml");
    for left in ["`db`", "[languages.move]", "`./move`", "`XYZ`", "`run` for `*m.js`"] {
        done = done.says(left);
    }
    let report = fixture.report(&["run"]);
    assert_eq!((report.mutants.len(), report.count("survived")), (1, 1));

    let mut nested = loose("");
    nested.shell("mkdir app && mv src app && rm mewt.toml");
    nested.write("package.json", r#"{ "name": "around" }"#);
    let rule = "[[per_target]]\nglob = '*/sum.js'\ntest.cmd = 'true'\n[[per_target]]\nglob = 's*.js'\ntest.cmd = 'true'";
    nested.write("app/mewt.toml", format!("targets.ignore = ['app']\nrun.mutations = ['XYZ']\n{rule}"));
    nested.root.push("app");
    nested
        .falsum(&["init"])
        .expect(0)
        .says("the usual operators")
        .says("such as app/src/mocks/flag.js, for `s*.js`");
    nested.falsum(&["list"]).expect(0).prints("app/src/sum.js");

    let vault = Fixture::new("foundry-vault");
    vault.write("muton.toml", "[test]\ncmd = 'forge test -vv --mc Vault'\n");
    vault.falsum(&["init"]).expect(0).says("unaided");
    assert!(vault.read("falsum.toml").ends_with("args = [\"--mc\", \"Vault\"]\n"));
}

/// Every path of keys in a document.
fn keys(value: &Value, place: &str) -> BTreeSet<String> {
    match value {
        Value::Object(map) => {
            map.iter().flat_map(|(key, inner)| keys(inner, &format!("{place}.{key}"))).collect()
        }
        Value::Array(list) => {
            list.iter().flat_map(|inner| keys(inner, place)).chain([place.to_owned()]).collect()
        }
        _ => [place.to_owned()].into(),
    }
}

/// The status of each mutant that compiles, by what it makes of the file. Errors and removals are spelled differently.
fn statuses(results: &Value, source: &str) -> BTreeMap<String, String> {
    let mut statuses = BTreeMap::new();
    for each in results["results"].as_array().unwrap() {
        let text = |part: &str, key: &str| each[part][key].as_str().unwrap();
        let start = each["mutant"]["byte_offset"].as_u64().unwrap() as usize;
        let (slug, rest) =
            (text("mutant", "mutation_slug"), &source[start + text("mutant", "old_text").len()..]);
        let new = if ["ER", "CR"].contains(&slug) { slug } else { text("mutant", "new_text") };
        let is_refused = ["could not compile", "Compiler run failed", "Compilation failed", "unviable: "]
            .iter()
            .any(|words| text("outcome", "output").contains(words));
        if !is_refused {
            let file = [&source[..start], new, rest].concat().replace([' ', '\n', '(', ')'], "");
            statuses.insert(file, text("outcome", "status").to_owned());
        }
    }
    statuses
}

fn agrees_with_real_mewt(fixture: impl Fn() -> Fixture, path: &str, command: &str, least_shared: usize) {
    let script = include_str!("../mewt-script.txt");
    let programs = [repository().join(".tools/mewt/bin/mewt"), env!("CARGO_BIN_EXE_falsum").into()];
    let [theirs, ours] = programs.map(|program| {
        let mut fixture = fixture();
        assert!(program.exists(), "run scripts/test-full, which installs mewt");
        link(&mut fixture, &program, "mewt");
        fixture.write(
            "mewt.toml",
            format!("[targets]\ninclude = ['src/*']\n[test]\ncmd = '{command}'\ntimeout = 120\n"),
        );
        let run = |line| {
            let mut shell = Command::new("sh");
            shell.args(["-c", line]).current_dir(&fixture.root).envs(fixture.env.iter().cloned());
            finish(shell.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap())
        };
        script.lines().map(run).collect::<Vec<Done>>()
    });
    let source = fixture().read(path);
    for (line, (theirs, ours)) in script.lines().zip(theirs.iter().zip(&ours)) {
        assert_eq!(theirs.code, ours.code, "{line}\n{theirs:#?}\n{ours:#?}");
        if !line.contains("--format json") && !line.contains("--format sarif") {
            continue;
        }
        let [theirs, ours] = [theirs, ours].map(|done| serde_json::from_str::<Value>(&done.stdout).unwrap());
        assert_eq!(keys(&theirs, ""), keys(&ours, ""), "{line}");
        if line == "mewt results --all --format json" {
            let [theirs, ours] = [theirs, ours].map(|results| statuses(&results, &source));
            let shared: Vec<_> = theirs.iter().filter(|(file, _)| ours.contains_key(*file)).collect();
            println!("{} of mewt's {} mutants that compile are also Falsum's", shared.len(), theirs.len());
            assert!(shared.len() >= least_shared, "{theirs:#?}\n{ours:#?}");
            assert_eq!(BTreeSet::from_iter(shared.iter().map(|(_, status)| status)).len(), 2);
            shared.iter().for_each(|(file, status)| assert_eq!(**status, ours[*file], "{file}"));
        }
    }
}

#[test]
#[ignore = "full tier"]
fn one_script_gives_the_same_with_real_mewt_on_rust() {
    agrees_with_real_mewt(|| Fixture::new("basic"), "src/lib.rs", "cargo test", 8);
}

#[test]
#[ignore = "full tier"]
fn one_script_gives_the_same_with_real_mewt_on_solidity() {
    let vault = || {
        let vault = Fixture::new("foundry-vault").with_packages("foundry");
        vault.edit("foundry.toml", "deny = \"warnings\"\n", "");
        vault
    };
    agrees_with_real_mewt(vault, "src/Vault.sol", "node_modules/.bin/forge test", 30);
}
