//! Python under pytest and unittest.

use crate::hazards::{self, ODD_FOLDER};
use crate::support::{BOOLEANS, Fixture};

/// An environment with no pytest, into which the project is installed as an editable install does it.
fn with_bare_environment(fixture: Fixture) -> Fixture {
    fixture.shell(r#"python3 -m venv --without-pip .venv && echo "$PWD/src" > "$(echo .venv/lib/*/site-packages)/own.pth""#);
    fixture
}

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
fn plugins_keep_working_but_coverage_and_snapshot_updates_do_not() {
    let report = Fixture::new("python-plugins").with_runners().judged(BOOLEANS);
    report.assert_items(&["Item", "awaited", "explored", "snapped", "wakes"].map(|item| (item, "killed")));
    report.assert_items(&[("unchecked", "survived"), ("unused", "uncovered")]);
    report.assert_all_switched();
}

/// A project of two files, under pytest with no plugin.
fn without_plugins(source: &str, tests: &str) -> Fixture {
    let mut fixture = Fixture::new("python-syntax").with_runners();
    fixture.env.push(("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1".to_owned()));
    fixture.write("odd.py", source);
    fixture
        .write("test_odd.py", format!("import inspect, logging, sys, unittest\nimport odd, pytest\n{tests}"));
    fixture
}

fn returning_true(names: &[&str]) -> String {
    names.iter().map(|name| format!("def {name}():\n    return True\n")).collect()
}

#[test]
fn tests_that_are_called_directly_pass_and_fail_as_under_pytest() {
    let (killed, survived) = (["row", "logs", "reads", "sub", "fixed", "late"], ["skips", "known", "shares"]);
    let fixture = without_plugins(
        &returning_true(&[&killed[..], &survived].concat()),
        "@pytest.mark.parametrize('wanted', [True])
def test_row(wanted): assert odd.row() == wanted
def test_logs(): odd.logs() or logging.warning('%d', 'text')
def test_reads(): odd.reads() or sys.stdin.read()
def test_skips(): odd.skips() or pytest.skip()
@pytest.mark.xfail
def test_known(): assert odd.known()
class Plain(unittest.TestCase):
    def test_sub(self):
        with self.subTest(): assert odd.sub()
    @unittest.expectedFailure
    def test_fixed(self): assert not odd.fixed()
class Shared(unittest.TestCase):
    @classmethod
    def setUpClass(cls): cls.given = True
    @classmethod
    def tearDownClass(cls): assert odd.late()
    def test_shares(self): assert odd.shares() or self.given
",
    );
    let report = fixture.judged(BOOLEANS);
    report.assert_items(&killed.map(|item| (item, "killed")));
    report.assert_items(&survived.map(|item| (item, "survived")));
}

#[test]
fn a_hook_or_a_test_that_needs_pytest_brings_it_back() {
    let fixture = without_plugins(
        &returning_true(&["looks", "pardoned"]),
        "def test_looks():
    odd.looks()
    assert any(frame.function == 'pytest_runtest_call' for frame in inspect.stack())
def test_pardoned(): assert odd.pardoned()
",
    );
    let run = || fixture.report(&[&["run"], BOOLEANS].concat());
    run().assert_items(&[("looks", "survived"), ("pardoned", "killed")]);
    fixture.edit("test_odd.py", "assert any", "any");
    fixture.write(
        "conftest.py",
        "import pytest
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = 'passed'
",
    );
    run().assert_items(&[("pardoned", "survived")]);
}

#[test]
fn generated_modules_warning_filters_and_class_cleanups_act_as_under_pytest() {
    let fixture = without_plugins(
        &returning_true(&["generated", "warned", "cleaned"]),
        "import importlib, warnings
warnings.simplefilter('error')
def test_generates(tmp_path, monkeypatch):
    (tmp_path / 'made.py').write_text(f'VALUE = {odd.generated():d}')
    __import__('os').utime(tmp_path / 'made.py', (4e9, 4e9))
    monkeypatch.syspath_prepend(tmp_path)
    assert importlib.import_module('made').VALUE
def test_warns(): odd.warned() or warnings.warn('no')
class TestClass(unittest.TestCase):
    def test_cleans(self): self.addClassCleanup(self.assertTrue, odd.cleaned())
",
    );
    let report = fixture.report(&[&["run", "--jobs", "1"], BOOLEANS].concat());
    report.assert_items(&[("generated", "killed"), ("warned", "survived"), ("cleaned", "killed")]);

    fixture.write("conftest.py", "def pytest_configure(): __import__('warnings').simplefilter('error')");
    fixture.write(
        "test_odd.py",
        "import odd\nclass Last:\n    def __del__(self): assert odd.warned()\ndef test_drops(): Last()",
    );
    fixture.report(&[&["run"], BOOLEANS].concat()).assert_items(&[("warned", "killed")]);
}

#[test]
fn quick_tests_that_need_a_slow_one_between_them_kill_nothing() {
    let fixture = without_plugins(
        &returning_true(&["unchecked"]),
        "import time
mess = []
def test_litters(): mess.append(1)
def test_tidies(): time.sleep(0.3), mess.clear()
def test_looks(): assert (odd.unchecked(), mess)[1] == []
",
    );
    let report = fixture.report(&[&["run"], BOOLEANS].concat());
    report.assert_items(&[("unchecked", "survived")]);
    assert!(!report.stderr.contains("flaky"), "{}", report.stderr);
}

#[test]
fn a_failure_that_an_earlier_test_hides_leaves_the_later_tests_their_say() {
    let fixture = without_plugins(
        &returning_true(&["checked"]),
        "import time
known = []
def test_slow(): time.sleep(0.3)
def test_fills(): known.append(True)
def test_first(): known or odd.checked()
def test_second(): known or odd.checked()
def test_third(): known or odd.checked()
def test_hidden(): assert known or all([odd.checked(), odd.checked()])
def test_checks(): assert all(odd.checked() for _ in range(9))
",
    );
    fixture.report(&[&["run"], BOOLEANS].concat()).assert_items(&[("checked", "killed")]);
}

#[test]
fn a_mutant_is_not_hidden_by_what_a_slow_test_would_tidy_away() {
    let fixture = without_plugins(
        &returning_true(&["checked"]),
        "import time
known = []
def test_fills(): known.append(True)
def test_tidies(): time.sleep(0.3), known.clear()
def test_checks(): assert known or odd.checked()
",
    );
    fixture.report(&[&["run"], BOOLEANS].concat()).assert_items(&[("checked", "killed")]);
}

#[test]
fn tests_that_fail_only_in_a_choice_of_falsums_are_not_flaky_and_kill_nothing() {
    let looks: String = (0..5).map(|count| format!("def test_{count}(): odd.unchecked()\n")).collect();
    let fixture = without_plugins(
        &returning_true(&["unchecked"]),
        &format!(
            "import os, time
mess = []
def test_slow(): time.sleep(0.3)
{looks}
def test_litters(): mess.append([odd.unchecked() for _ in range(50)])
def test_tidies(): mess.clear()
def test_looks():
    [odd.unchecked() for _ in range(50)]
    open(os.environ['NOTES'] + '/looked', 'w').close()
    assert not mess
"
        ),
    );
    let report = fixture.report(&[&["run"], BOOLEANS].concat());
    report.assert_items(&[("unchecked", "survived")]);
    assert!(!report.stderr.contains("flaky"), "{}", report.stderr);
}

#[test]
fn code_that_only_a_flaky_test_runs_is_no_survivor() {
    let fixture = without_plugins(
        &returning_true(&["checked", "other"]),
        "import os
def test_steady(): assert odd.other()
def test_fickle():
    with open(os.environ['NOTES'] + '/runs', 'a') as runs:
        runs.write('.')
        assert odd.checked() and runs.tell() % 2
",
    );
    fixture.report(&[&["run"], BOOLEANS].concat()).assert_items(&[("checked", "flaky")]);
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
    let test = |name: &str, check: &str| {
        format!("def test_{name}():\n    odd.{name}(event := Event())\n    {check}event.wait(600)\n")
    };
    fixture.write(
        "test_odd.py",
        ["import odd\nfrom threading import Event\n", &test("needed", "assert "), &test("optional", "")]
            .concat(),
    );
    fixture
        .report(&[&["run"], BOOLEANS].concat())
        .assert_items(&[("needed", "killed"), ("optional", "survived")]);
}

#[test]
fn djangos_own_runner_is_used_where_pytest_is_not_set_up() {
    let fixture = Fixture::new("python-plugins").with_runners();
    fixture.shell("rm -r tests shop/rules.py pyproject.toml");
    fixture.write(
        "manage.py",
        "import os, sys
os.environ['DJANGO_SETTINGS_MODULE'] = 'shop.settings' if 'test' in sys.argv else 'absent'
from django.core.management import execute_from_command_line
execute_from_command_line(sys.argv)
",
    );
    let checked = "class Tag(models.Model):\n    id = models.AutoField(primary_key=True)\n";
    fixture.write("shop/models.py", fixture.read("shop/models.py") + checked);
    let test = "class Stock(TestCase):\n    def test(self):\n        assert Item.objects.create().stocked\n";
    fixture.write(
        "shop/tests.py",
        format!("from django.test import TestCase\nfrom .models import Item\n{test}"),
    );
    fixture.judged(BOOLEANS).assert_items(&[("Item", "killed"), ("Tag", "killed")]);
}

#[test]
fn a_django_app_with_no_manage_script_finds_its_settings() {
    let fixture = Fixture::new("python-plugins").with_runners();
    fixture.shell("rm -r tests/* shop/rules.py && : > pyproject.toml && : > tests/__init__.py");
    let (settings, test) = (fixture.read("shop/settings.py"), "assert Item.objects.create().stocked");
    fixture.write(
        "tests/test_stock.py",
        format!("from django.test import TestCase\nfrom shop.models import Item\nclass Stock(TestCase):\n    def test(self): {test}"),
    );
    let script = "import django, django.conf
from shop.settings import *
django.conf.settings.configure(INSTALLED_APPS=INSTALLED_APPS, DATABASES=DATABASES)
django.setup()
open('/absent/it-ran-on')";
    let stated = "[testenv]\nsetenv = DJANGO_SETTINGS_MODULE = shop.settings";
    for (path, text) in [("tox.ini", stated), ("runtests.py", script), ("tests/conf.py", &settings)] {
        fixture.write(path, text);
        fixture.report(&[&["run", "shop"], BOOLEANS].concat()).assert_items(&[("Item", "killed")]);
        fixture.shell(&format!("rm {path}"));
    }
    // Only pytest finds this test.
    fixture.write(
        "pyproject.toml",
        "[tool.pytest.ini_options]\naddopts = '--ds=shop.settings'\npython_files = 'check_*.py'",
    );
    fixture.write("tests/conf.py", &settings);
    fixture.shell("mv tests/test_stock.py tests/check_stock.py");
    fixture.report(&[&["run", "shop"], BOOLEANS].concat()).assert_items(&[("Item", "killed")]);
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
fn each_kill_of_a_slow_test_stands_in_a_file_with_quick_ones() {
    let fixture = Fixture::empty("project");
    fixture.write("pyproject.toml", "");
    fixture.write("own.py", "def flags():\n    return [True, True, True]\n");
    fixture.write(
        "test_own.py",
        "import own, time
def test_quick(): pass
def test_quick_too(): pass
def test_slow():
    time.sleep(0.4)
    assert all(own.flags())",
    );
    let report = fixture.with_runners().report(&[&["run"], BOOLEANS].concat());
    assert_eq!((report.count("killed"), report.mutants.len()), (3, 3));
}

#[test]
fn tests_that_only_unittest_finds_run_as_it_runs_them_though_pytest_is_installed() {
    let fixture = Fixture::new("python-syntax").with_runners();
    fixture.shell("rm test_odd.py && : > pyproject.toml");
    fixture.write(
        "odd.py",
        "import warnings\ndef old():\n    True and warnings.warn('old', DeprecationWarning)\n",
    );
    fixture.write(
        "tests.py",
        "import odd, unittest, warnings
class Old(unittest.TestCase):
    def test(self):
        with warnings.catch_warnings(record=True) as seen:
            odd.old()
        assert seen
",
    );
    fixture.judged(BOOLEANS).assert_items(&[("old", "killed")]);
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
fn tests_that_load_the_original_tree_are_refused() {
    let fixture = Fixture::new("python-verdicts").with_runners();
    fixture
        .write("conftest.py", format!("import sys\nsys.path.insert(0, '{}/src')\n", fixture.root.display()));
    fixture.falsum(&["run"]).expect(3).says("original tree");
}

#[test]
fn missing_dependencies_exit_with_3_and_the_install_command() {
    let mistyped = Fixture::new("python-verdicts").with_runners();
    mistyped.falsum(&["run", "--", "--nope"]).expect(3).says("The runner does not know --nope");
    let fixture = with_bare_environment(Fixture::new("python-verdicts"));
    fixture.edit("tests/test_subject.py", "import math", "import not_installed");
    fixture.falsum(&["run"]).expect(3).says("not_installed").says("pip install");
    fixture.edit("tests/test_subject.py", "import not_installed", "import pytest");
    fixture.write("uv.lock", "");
    fixture.falsum(&["run"]).expect(3).says("uv sync");
}
