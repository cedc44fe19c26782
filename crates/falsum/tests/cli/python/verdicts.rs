//! The shared hazards under each runner, and what only Python has.

use super::{returning_true, with_bare_environment, without_plugins};
use crate::hazards::{self, ODD_FOLDER};
use crate::support::{BOOLEANS, Fixture};

#[test]
fn pytest_gives_true_verdicts() {
    let fixture = Fixture::new("python-verdicts").with_runners();
    hazards::verdicts_are_true(&fixture);
    fixture.falsum(&["run", "--", "-k", "no_such_test"]).expect(3).says("no test ran");
}

#[test]
#[ignore = "full tier"]
fn unittest_gives_true_verdicts_through_an_editable_install_and_installs_nothing() {
    let fixture = with_bare_environment(Fixture::new("python-verdicts"));
    let files = || fixture.shell("find .venv src tests | sort");
    let before = files();
    hazards::verdicts_are_true(&fixture);
    assert_eq!(files(), before);
}

#[test]
#[ignore = "full tier"]
fn the_machine_misleads_no_verdict() {
    hazards::the_machine_misleads_no_verdict(Fixture::new("python-machine").with_runners());
}

#[test]
fn a_killed_run_in_an_odd_folder_leaves_nothing_and_resumes() {
    hazards::a_killed_run_leaves_nothing_and_resumes(
        Fixture::at("fixtures/python-verdicts", ODD_FOLDER).with_runners(),
    );
}

#[test]
#[ignore = "full tier"]
fn odd_python_gets_the_verdicts_of_the_plain_splice() {
    let report = Fixture::new("python-syntax").with_runners().judged(&[]);
    report.assert(&[
        ("Box", "\"box\"", "\"\"", "killed"),
        ("Box", "True", "False", "survived"),
        ("Box.label", "self.size + 1", "self.size - 1", "killed"),
        ("evens", "4", "3", "survived"),
        ("evens", "continue", "break", "killed"),
        ("later", "await source", "source", "killed"),
        ("kind", "rest", "True", "killed"),
    ]);
    report.assert_all_switched();
}

#[test]
fn a_default_is_reached_by_calling_its_function_or_reading_its_signature() {
    let fixture = without_plugins(
        "def called(on=True): return on
def read(*, on: bool = True): return on
def early(on=True): return on
def unused(on=True): return on
def ignored(on=True): return on
SEEN = early.__defaults__
",
        "def test_called(): assert odd.called() and odd.ignored() is not None
def test_read(): assert inspect.signature(odd.read).parameters['on'].default
def test_early(): assert odd.SEEN[0]
",
    );
    let report = fixture.judged(BOOLEANS);
    report.assert_items(&["called", "read", "early"].map(|item| (item, "killed")));
    report.assert_items(&[("unused", "uncovered"), ("ignored", "survived")]);
}

#[test]
fn a_wait_that_only_its_deadline_can_end_is_cut_short_and_gets_the_real_verdict() {
    let fixture = Fixture::new("python-syntax").with_runners();
    fixture.write(
        "odd.py",
        "def needed(event):\n    True and event.set()\ndef optional(event):\n    True and event.set()\n",
    );
    let test = |name: &str, wait: &str| {
        format!("def test_{name}():\n    odd.{name}(event := Event())\n    {wait}\n")
    };
    fixture.write(
        "test_odd.py",
        [
            "import odd\nfrom threading import Event\n",
            &test("needed", "assert event.wait(600)"),
            &test("optional", "event.wait(2)"),
        ]
        .concat(),
    );
    fixture
        .report(&[&["run"], BOOLEANS].concat())
        .assert_items(&[("needed", "killed"), ("optional", "survived")]);
}

#[test]
fn a_script_that_tests_start_by_its_path_is_not_killed_for_being_changed() {
    let fixture = Fixture::empty("project");
    fixture.write("tool.py", "#!/usr/bin/env python3\ndef unused():\n    return True\n");
    fixture.shell("chmod +x tool.py");
    let report = fixture.report(&[&["run", "--test-cmd", "./tool.py"], BOOLEANS].concat());
    report.assert_items(&[("unused", "survived")]);
}

#[test]
fn stored_mutants_are_found_by_each_operator_that_chooses_them() {
    let fixture = Fixture::empty("project");
    fixture.write("find.py", "def find(Q):\n    return Q(a=1) & Q(b=2)\n");
    fixture.falsum(&["run", "--operators", "query-logic", "--test-cmd", "python3 find.py"]).expect(0);
    let ids = |args: &[&str]| fixture.falsum(&[args, &["query-logic", "--format", "ids"]].concat()).stdout;
    assert_eq!(ids(&["results", "--operator"]).lines().count(), 1);
    assert_eq!(ids(&["results", "--operator"]), ids(&["list", "--operators"]));
}

#[test]
fn a_child_with_its_own_environment_runs_the_mutant_and_temporary_files_from_import_start_clean() {
    let fixture = with_bare_environment(Fixture::new("python-verdicts"));
    fixture.write(
        "tests/test_subject.py",
        "import os, subprocess, sys, tempfile, unittest
from verdicts import subject
LOCK = os.path.join(tempfile.mkdtemp(), 'lock')
class All(unittest.TestCase):
    def test_child(self):
        code = 'from verdicts import subject; assert subject.unused()'
        subprocess.run([sys.executable, '-c', code], env={'NO_COLOR': '1'}, check=True)
    def test_lock(self):
        open(LOCK, 'x').close()
        subject.unchecked()
        assert subject.checked()
",
    );
    let report = fixture.report(&[&["run"], BOOLEANS].concat());
    report.assert_items(&[("unused", "killed"), ("checked", "killed"), ("unchecked", "survived")]);
    report.assert_all_switched();
}

#[test]
#[cfg(target_os = "linux")]
fn a_failure_is_heard_though_its_process_has_ended_before_a_starved_falsum_looks() {
    let tests = "import time\ndef test_it():\n    time.sleep(0.1)\n    assert odd.one() and odd.other()\n";
    let mut fixture = without_plugins(&returning_true(&["one", "other"]), tests);
    let late = "#include <sys/syscall.h>
#include <unistd.h>
int wait4(int id, int *status, int options, void *usage) {
    usleep(800000);
    return syscall(SYS_wait4, id, status, options, usage);
}";
    fixture.write("../late.c", late);
    fixture.shell("cc -shared -fPIC -o ../late.so ../late.c");
    fixture.env.push(("LD_PRELOAD", fixture.root.with_file_name("late.so").display().to_string()));
    let report = fixture.report(&[&["run", "--plain", "--jobs", "2"], BOOLEANS].concat());
    report.assert_items(&[("one", "killed"), ("other", "killed")]);
}

#[test]
fn under_unittest_a_hang_is_known_by_the_steps_of_its_own_test_and_a_long_class_set_up_is_none() {
    let fixture = with_bare_environment(Fixture::empty("project"));
    let source = "def ends():\n    return True\ndef unchecked():\n    return True\n\
        def count(turns):\n    unchecked()\n    while turns or not ends():\n        turns = max(0, turns - 1)\n";
    let tests = "import unittest\nfrom counting import count\n\
        class A(unittest.TestCase):\n    def test(self):\n        count(1)\n\
        class B(unittest.TestCase):\n    @classmethod\n    def setUpClass(cls):\n        count(1_000_000)\n    \
        def test(self):\n        pass\n";
    fixture.write("setup.cfg", "");
    fixture.write("counting.py", source);
    fixture.write("test_counting.py", tests);
    let report = fixture.report(&[&["run"], BOOLEANS].concat());
    report.assert_all_switched();
    report.assert_items(&[("ends", "timeout"), ("unchecked", "survived")]);
}

#[test]
fn functions_act_the_same_while_the_mutant_is_in_another() {
    let source = "def checked():\n\treturn True\n\
        def tabs(rows):\n\tfor row in rows:\n\t\tif row: return (row,\nTrue)\n\
        def one_line(): done = True; return done\n\
        def lines():\n    return ('''a\n    b''', True)\n\
        def declares():\n    global seen\n    seen = True\n    return seen\n\
        def gives():\n    yield True\n\
        def appends(to):\n    to.append(True)  # once\n\
        def unchecked():\n    return True\n";
    let tests = "def test_all():\n    odd.unchecked()\n    odd.appends(added := [])\n    \
        assert odd.checked() and odd.one_line() and odd.declares() and odd.tabs([0, 2]) == (2, True)\n    \
        assert odd.lines() == ('a\\n    b', True) and list(odd.gives()) == added == [True]\n";
    let killed =
        ["checked", "tabs", "one_line", "lines", "declares", "gives", "appends"].map(|name| (name, "killed"));
    for line_end in ["\n", "\r\n"] {
        let report = without_plugins(&source.replace('\n', line_end), tests).judged(BOOLEANS);
        report.assert_all_switched();
        report.assert_items(&[&killed[..], &[("unchecked", "survived")]].concat());
    }
}
