//! Go under `go test`.

use crate::hazards::{self, ODD_FOLDER};
use crate::support::{BOOLEANS, Fixture};

#[test]
fn go_test_gives_true_verdicts() {
    let fixture = Fixture::new("go-verdicts");
    hazards::verdicts_are_true(&fixture);
    fixture.report(&[&["run"], BOOLEANS].concat()).assert_items(&[("in_example", "killed")]);
    fixture.falsum(&["run", "--", "-run", "NoSuchTest"]).expect(3).says("no test ran");
}

#[test]
#[ignore = "full tier"]
fn the_machine_misleads_no_verdict() {
    hazards::the_machine_misleads_no_verdict(Fixture::new("go-machine"));
}

#[test]
fn a_killed_run_in_an_odd_folder_leaves_nothing_and_resumes() {
    hazards::a_killed_run_leaves_nothing_and_resumes(Fixture::at("fixtures/go-verdicts", ODD_FOLDER));
}

#[test]
fn a_deadlock_is_seen_though_the_runtime_waits_for_a_far_timer() {
    let fixture = Fixture::empty("project");
    fixture.write("go.mod", "module own\ngo 1.21\n");
    fixture.write(
        "own.go",
        "package own\nfunc Frees() bool { return true }\nfunc Races() bool { return false }\n",
    );
    fixture.write(
        "own_test.go",
        r#"package own
import ("os"; "sync"; "testing"; "time")
func TestFrees(t *testing.T) {
	time.AfterFunc(time.Minute, func() {})
	var lock sync.Mutex
	lock.Lock()
	if Frees() { lock.Unlock() }
	lock.Lock()
}
func TestRaces(t *testing.T) {
	if Races() && os.Mkdir(os.Getenv("NOTES")+"/raced", 0o700) == nil {
		<-time.After(time.Minute)
		t.Fail()
	}
}"#,
    );
    let report = fixture.report(&[&["run"], BOOLEANS].concat());
    report.assert_items(&[("Frees", "timeout"), ("Races", "flaky")]);
    assert_eq!(report.mutants[0].json["statusReason"], "every thread waits for another");
}

#[test]
#[ignore = "full tier"]
fn odd_go_gets_the_verdicts_of_the_plain_splice() {
    let fixture = Fixture::new("go-syntax");
    let report = fixture.judged(&[]);
    report.assert(&[
        ("scale", "1 << 2", "1 >> 2", "unviable"),
        ("scale", "2", "3", "killed"),
        ("init", "true", "false", "killed"),
        ("Stack.Push", "append", "", "killed"),
        ("Sum", "+=", "total -= each", "killed"),
        ("Pause", "2", "3", "killed"),
        ("Sign", "value < 0", "value <= 0", "survived"),
        ("Shout", "ToUpper", "", "unviable"),
        ("Extra", "true", "false", "ignored"),
    ]);
    assert!(report.mutants.iter().all(|mutant| mutant.item == "scale" || mutant.json["judgedOn"] != "plain"));
    fixture
        .report(&[&["run"], BOOLEANS, &["--", "-tags", "extra"]].concat())
        .assert_items(&[("Extra", "killed")]);
}

#[test]
fn a_workspace_is_judged_across_modules_with_golden_files_left_alone() {
    let report = Fixture::new("go-workspace").judged(&[BOOLEANS, &["--", "-update"]].concat());
    report.assert_items(&[("Checked", "killed"), ("Golden", "killed")]);
    report.assert_all_switched();
}

#[test]
fn a_broken_build_and_missing_modules_exit_with_3_and_the_next_step() {
    let mut fixture = Fixture::new("go-syntax");
    fixture.env.push(("GOPROXY", "off".to_owned()));
    fixture.edit("odd.go", "ready = true", "ready = missing");
    fixture.falsum(&["run"]).expect(3).says("undefined: missing");
    fixture.edit("odd.go", "\"strings\"", "\"example.test/strings\"");
    fixture.falsum(&["run"]).expect(3).says("go mod tidy");
}

#[test]
fn shadowed_names_a_talkative_test_main_and_parallel_tests_mislead_nothing() {
    let mut fixture = Fixture::new("go-verdicts");
    fixture.write(
        "subject.go",
        "package subject
import \"path\"
type Set[T any] []T
func (Set[_]) blank() bool { return true }
func (set Set[_]) named() bool { return true }
func shadows() bool { path := path.Clean(\"\"); return path == \".\" && true }
func generic[T any]() bool { path := path.Clean(\"\"); return path == \".\" && true }\n",
    );
    fixture.write("dot.go", "package subject\nimport . \"math\"\nfunc dotted() bool { return Pi > 3 }\n");
    fixture.write(
        "subject_test.go",
        "package subject
import (\"fmt\"; \"testing\")
func TestMain(m *testing.M) { fmt.Print(\"setting up... \"); m.Run() }
func TestFirst(t *testing.T) { if !(shadows() && generic[int]() && Set[int]{}.named()) { t.Fail() } }
func TestTogether(t *testing.T) {
	pipe := make(chan bool)
	t.Run(\"sends\", func(t *testing.T) { t.Parallel(); pipe <- Set[int]{}.blank() })
	t.Run(\"takes\", func(t *testing.T) { t.Parallel(); if !<-pipe { t.Fail() } })
}\n",
    );
    fixture.write("tools/go.mod", "module tools\n");
    fixture.write("tools/tools.go", "package tools\nfunc untested() bool { return true }\n");
    fixture.env.push(("GOMAXPROCS", "2".to_owned()));
    let report = fixture.report(&["run", "--operators", "boolean,function-body"]);
    report.assert(
        &["Set.blank", "Set.named", "shadows", "generic"].map(|item| (item, "true", "false", "killed")),
    );
    report.assert_items(&[("dotted", "unviable"), ("untested", "uncovered")]);
    assert!(report.stderr.contains("./tools has no tests"), "{}", report.stderr);
    let untested = report.mutants.iter().find(|mutant| mutant.item == "untested").unwrap();
    fixture
        .report(&["test", untested.json["id"].as_str().unwrap()])
        .assert_items(&[("untested", "uncovered")]);
}

#[test]
fn repeating_a_failure_in_its_own_process_changes_no_verdict() {
    let fixture = Fixture::new("go-verdicts");
    let names = ["panics", "once", "deep", "early"];
    let functions = names.map(|name| format!("func {name}() bool {{ return true }}\n")).concat();
    fixture.write("subject.go", format!("package subject\nvar saved = early()\n{functions}"));
    fixture.write(
        "subject_test.go",
        "package subject
import (\"runtime\"; \"testing\")
var runs int
func TestDeep(t *testing.T) { deep(); if _, _, _, found := runtime.Caller(3); found { t.Fail() } }
func TestPanics(t *testing.T) { if !panics() { panic(nil) } }
func TestOnce(t *testing.T) { if runs++; runs > 1 || !once() { t.Fail() } }
func TestEarly(t *testing.T) { if !saved { t.Fail() } }\n",
    );
    let report = fixture.judged(BOOLEANS);
    report.assert_items(&["panics", "once", "early"].map(|item| (item, "killed")));
    report.assert_items(&[("deep", "survived")]);
}

#[test]
fn a_slow_test_does_not_run_for_each_kill_after_it_and_still_hides_what_it_hides() {
    let fixture = Fixture::empty("project");
    fixture.write("go.mod", "module example.test/one\n\ngo 1.22\n");
    let source = "package one
func many() []bool { return []bool{true, true, true, true, true, true, true, true, true, true, true, true} }
func hidden() bool { return true }";
    let tests = r#"package one
import ("os"; "slices"; "testing"; "time")
var extra int
func TestSlow(t *testing.T) {
	notes, _ := os.OpenFile(os.Getenv("NOTES")+"/slow", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	notes.WriteString(".")
	extra = 1
	time.Sleep(500 * time.Millisecond)
}
func TestMany(t *testing.T) {
	if slices.Contains(many()[:2], false) { t.Fatal() }
	if !many()[2] { os.Exit(3) }
	t.Run("panics", func(*testing.T) { if slices.Contains(many(), false) { panic("no") } })
}
func TestHidden(t *testing.T) { if !hidden() && extra == 0 { t.Fatal() } }"#;
    fixture.write("one.go", source);
    fixture.write("one_test.go", tests);
    hazards::a_slow_test_runs_for_few_kills(&fixture);
}
