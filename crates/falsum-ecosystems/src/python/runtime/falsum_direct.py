"""Calling the tests that need nothing of pytest without its hooks, which cost more than most tests do."""

import contextlib
import inspect
import linecache
import os
import re
import sys
import traceback
import unittest
import warnings
from typing import Any

import _pytest.logging
import _pytest.unittest
import _pytest.warnings
import pytest

# Those whose private parts are known to be as this file expects.
VERSIONS = (8, 9)
HOOKS = (
    *(f"runtest_{phase}" for phase in ("protocol", "setup", "call", "teardown", "makereport", "logreport")),
    "pyfunc_call",
    "fixture_setup",
)
# pytest-cov is switched off.
HARMLESS_PLUGINS = ("_pytest.", "falsum_", "pytest_cov.")
MARKS = {"skip", "skipif", "xfail", "filterwarnings"}
NO_FAILURE = (pytest.skip.Exception, pytest.xfail.Exception, unittest.SkipTest)


def is_ordinary(config: pytest.Config) -> bool:
    """Whether no plugin has a say in a test's result, and no warning is an error."""
    hooks = [each for name in HOOKS for each in getattr(config.hook, f"pytest_{name}").get_hookimpls()]
    filters = [*config.getini("filterwarnings"), *(config.getoption("pythonwarnings") or []), *sys.warnoptions]
    return (
        all(str(each.function.__module__).startswith(HARMLESS_PLUGINS) for each in hooks)
        and all(map(config.pluginmanager.hasplugin, ("warnings", "logging-plugin", "capturemanager")))
        and not any(each.strip().startswith("e") for each in filters)
    )


def has_own_setup(node: Any) -> bool:
    if isinstance(node, pytest.Package):
        return bool(re.search(rb"(?i)(setup|teardown)_?module", (node.path / "__init__.py").read_bytes()))
    if isinstance(node, pytest.Class) and issubclass(node.obj, unittest.TestCase):
        owners = [owner for owner in node.obj.__mro__ if owner is not unittest.TestCase]
        return any(name in vars(owner) for owner in owners for name in ("setUpClass", "tearDownClass"))
    return not type(node).__module__.startswith("_pytest.")


def needs_nothing(item: Any) -> bool:
    kinds = (pytest.Function, _pytest.unittest.TestCaseFunction)
    if type(item) not in kinds or "request" in item._fixtureinfo.argnames:
        return False
    fixtures = [each[-1].func.__name__ for each in item._fixtureinfo.name2fixturedefs.values()]
    return (
        set(fixtures) <= {"get_direct_param_fixture_func", "unittest_setup_class_fixture"}
        and set(item.fixturenames) <= {"request", *item._fixtureinfo.name2fixturedefs}
        and not any(mark.name in MARKS for mark in item.iter_markers())
        and not (inspect.iscoroutinefunction(item.obj) or inspect.isasyncgenfunction(item.obj))
    )


class Result(unittest.TestResult):
    """Keeps a test's first failure."""

    error: BaseException | None = None

    def addError(self, test: unittest.TestCase, err: Any) -> None:
        # Where pytest knows no subtests, a skip in one ends the whole test.
        has_ended = self.skipped and not hasattr(_pytest.unittest.TestCaseFunction, "addSubTest")
        if self.error is None and not has_ended and not isinstance(err[1], NO_FAILURE):
            self.error, self.failfast = err[1], True

    addFailure = addError

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: Any) -> None:
        if err:
            self.addError(test, err)

    def addUnexpectedSuccess(self, test: unittest.TestCase) -> None:
        self.error = AssertionError("it was expected to fail")


class Direct:
    def __init__(self, session: pytest.Session) -> None:
        """Make it before forking, since a copy pays for each page of memory that it touches."""
        config, plugins = session.config, session.config.pluginmanager
        self.items: set[pytest.Item] = set()
        if pytest.version_tuple[0] not in VERSIONS or not is_ordinary(config):
            return
        parents = {item.parent for item in session.items if item.parent}
        plain = {parent for parent in parents if not any(map(has_own_setup, parent.listchain()))}
        self.items = {item for item in session.items if item.parent in plain and needs_nothing(item)}
        self.capture: Any = plugins.get_plugin("capturemanager")
        self.logs: Any = plugins.get_plugin("logging-plugin")
        with _pytest.warnings.catch_warnings_for_item(config=config, ihook=config.hook, when="runtest", item=None):
            self.filters = list(warnings.filters)
        # pytest turns errors in threads and finalizers into warnings, which would then fail the test.
        if any(action == "error" for action, *_ in self.filters):
            self.items.clear()
        for path in {str(item.path) for item in self.items}:
            linecache.getlines(path)

    def run(self, item: Any) -> str | None:
        """Give the failure, if there is one."""
        os.environ["PYTEST_CURRENT_TEST"] = f"{item.nodeid} (call)".replace("\0", "(null)")
        self.capture.resume_global_capture()
        logs = _pytest.logging.catching_logs(self.logs.report_handler, self.logs.log_level)
        try:
            with warnings.catch_warnings(record=True), logs:
                vars(warnings)["filters"][:] = self.filters
                error = call(item)
        finally:
            self.capture.suspend_global_capture()
            self.capture.read_global_capture()
        return None if error is None else describe(error)


def call(item: Any) -> BaseException | None:
    result = Result()
    try:
        with contextlib.suppress(*NO_FAILURE):
            if isinstance(item, _pytest.unittest.TestCaseFunction):
                item.parent.obj(item.name)(result=result)  # type: ignore[union-attr]
                # With no mutant on, this failure hands all tests back to pytest.
                if item.parent.obj._class_cleanups:  # type: ignore[union-attr]
                    return RuntimeError("the test leaves cleanups to its class")
            else:
                item.obj(**{name: item.callspec.params[name] for name in item._fixtureinfo.argnames})
    except BaseException as error:
        return error
    return result.error


def describe(error: BaseException) -> str:
    """A traceback that reads no file."""
    text = ""
    for frame, number in list(traceback.walk_tb(error.__traceback__))[-30:]:
        file = frame.f_code.co_filename
        if "__unittest" not in frame.f_globals and file != __file__:
            text += f'  File "{file}", line {number}, in {frame.f_code.co_name}\n'
            text += f"    {linecache.getline(file, number).strip()}\n" if file in linecache.cache else ""
    try:
        return f"{text}{type(error).__name__}: {error}"
    except Exception:
        return text + type(error).__name__
