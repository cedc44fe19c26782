//! Tests pass and fail as under the project's own runner.

use super::{returning_true, without_plugins};
use crate::support::{BOOLEANS, Fixture};

#[test]
#[ignore = "full tier"]
fn plugins_keep_working_but_coverage_and_snapshot_updates_do_not() {
    let report = Fixture::new("python-plugins").with_runners().judged(BOOLEANS);
    report.assert_items(&["Item", "awaited", "explored", "snapped", "wakes"].map(|item| (item, "killed")));
    report.assert_items(&[("unchecked", "survived"), ("unused", "uncovered")]);
    report.assert_all_switched();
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
