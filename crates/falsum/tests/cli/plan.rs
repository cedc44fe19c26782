//! `plan`: what it names and proposes. How close it comes is for the benchmark.

use serde_json::Value;

use crate::support::Fixture;

fn plan(project: &Fixture, args: &[&str], code: i32) -> Value {
    let done = project.falsum(&[&["plan", "--jobs=2", "--format=json"], args].concat()).expect(code);
    serde_json::from_str(&done.stdout).unwrap()
}

#[track_caller]
fn entry<'a>(list: &'a Value, key: &str, name: &str) -> &'a Value {
    list.as_array()
        .unwrap()
        .iter()
        .find(|one| one[key] == name)
        .unwrap_or_else(|| panic!("no {name} in {list:#}"))
}

fn python() -> Fixture {
    let project = Fixture::empty("project");
    project.write("pyproject.toml", "[project]\nname = 'shop'\nversion = '1'\n");
    project.write("cart.py", "LIMIT = 5\n\ndef total(a, b):\n    return a + b\n");
    project.write("names.py", "def greet(name):\n    return name + '!'\n");
    project.write(
        "tests/test_names.py",
        "import names\n\ndef test_greet():\n    assert names.greet('a') == 'a!'\n",
    );
    project.write(
        "tests/test_cart.py",
        "import time\nimport cart\n\ndef test_sum():\n    cart.total(1, 2)\n\ndef test_waits():\n    time.sleep(0.5)\n    cart.total(1, 2)\n",
    );
    project.write("conftest.py", "");
    project.with_runners()
}

#[test]
fn a_plan_names_a_sleep_and_load_time_mutants_and_saves_a_choice_beside_what_the_file_has() {
    let project = python();
    project.write("falsum.toml", "# Ours.\njobs = 1 # few\n\n[gate]\nmin-score = 50\n");
    project.falsum(&["plan", "--write"]).expect(2).says("--budget");
    let found = plan(&project, &["--budget=1ms", "--write=skip-tests"], 1);
    let number = |key: &str| found[key].as_f64().unwrap();
    assert!(number("low") < number("seconds") && number("seconds") < number("high"), "{found:#}");
    assert!(entry(&found["costs"], "kind", "sleeps")["details"][0].as_str().unwrap().contains("test_waits"));
    assert!(entry(&found["costs"], "kind", "load-time")["text"].as_str().unwrap().starts_with("3 mutants"));
    assert!(
        entry(&found["proposals"], "choice", "severities")["givesUp"].as_str().unwrap().contains("mutants")
    );
    let saved = project.read("falsum.toml");
    assert!(saved.starts_with("# Ours.\njobs = ") && saved.contains(" # few\n"), "{saved}");
    assert!(
        saved.ends_with("skip-test = [\"tests/test_cart.py::test_waits\"]\n\n[gate]\nmin-score = 50\n"),
        "{saved}"
    );
    project.falsum(&["status"]).expect(0).says("No verdict is stored");

    project
        .falsum(&["plan", "names.py", "--budget=1h", "--write"])
        .expect(0)
        .prints("It fits in")
        .says("nothing is written");
    assert_eq!(project.read("falsum.toml"), saved);
}

#[test]
#[ignore = "full tier"]
fn for_a_whole_command_a_plan_proposes_one_for_each_file_and_two_phases_lose_no_verdict() {
    let project = python();
    project.edit("tests/test_cart.py", "0.5", "2");
    project.append(
        "names.py",
        &(1..6).map(|n| format!("\ndef add{n}(a):\n    return a + {n}\n")).collect::<String>(),
    );
    project.append(
        "tests/test_names.py",
        &(1..6).map(|n| format!("    assert names.add{n}(7) == {}\n", 7 + n)).collect::<String>(),
    );
    project.append(
        "tests/test_cart.py",
        "\ndef test_far():\n    import names\n    assert names.greet('') == '!'\n",
    );
    project.write("falsum.toml", "test-cmd = 'python -m pytest -q tests'\n");
    let mut project = project;
    project
        .env
        .push(("PATH", format!("{}/.venv/bin:{}", project.root.display(), std::env::var("PATH").unwrap())));
    let found = plan(&project, &["--budget=1s", "--write=two-phases"], 1);
    assert!(
        entry(&found["costs"], "kind", "plain-path")["details"][0]
            .as_str()
            .unwrap()
            .contains("cannot look into")
    );
    let own = &entry(&found["proposals"], "choice", "per-path")["settings"]["target"];
    assert_eq!(
        own,
        &serde_json::json!([{ "glob": "./names.py", "test-cmd": "python -m pytest -q tests/test_names.py" }])
    );
    assert!(project.read("falsum.toml").contains("confirm = true"));
    let report = project.report(&["run", "names.py"]);
    assert!(report.count("killed") > 20 && report.count("survived") == 0, "{:#?}", report.verdicts());
}
