"""Suites of `unittest`, found as `python -m unittest` finds them, or by Django's runner."""

import contextlib
import importlib
import os
import runpy
import sys
import unittest
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

import falsum_switch
from falsum_imports import Imports
from falsum_records import Records
from falsum_server import Answer, Request, Server, places


def flatten(suite: unittest.TestSuite | unittest.TestCase) -> Iterator[unittest.TestCase]:
    if isinstance(suite, unittest.TestSuite):
        for member in suite:
            yield from flatten(member)
    else:
        yield suite


class Result(unittest.TestResult):
    """Holds each test to its own step limit, and records it. The set-up of the next class is no part of it."""

    step_limits: dict[str, int]
    records: Records | None = None
    # The class of the last test, and the number of its set-up.
    set_up: tuple[type | None, int] = (None, 0)

    def startTestRun(self) -> None:
        """Every test needs what has run so far, such as the migrations of a database."""
        if self.records:
            self.records.add_set_up(self.records.take())

    def startTest(self, test: unittest.TestCase) -> None:
        if self.records and type(test) is not self.set_up[0]:
            self.set_up = type(test), self.records.add_set_up(self.records.take())
        falsum_switch.allow(self.step_limits.get(test.id()))
        super().startTest(test)

    def stopTest(self, test: unittest.TestCase) -> None:
        super().stopTest(test)
        falsum_switch.allow(None)
        if self.records:
            self.records.add_test(test.id(), self.records.take(), [0, self.set_up[1]])


def run_suite(suite: unittest.TestSuite, result: unittest.TestResult) -> None:
    result.startTestRun()
    suite.run(result)


class Suite:
    def __init__(self, imports: Imports, args: list[str]) -> None:
        self.imports, self.args = imports, args
        self.tests: list[unittest.TestCase] = []
        self.places: dict[str, list[int]] = {}
        self.result = Result()

    def find(self) -> unittest.TestSuite:
        loader = unittest.TestLoader()
        if self.args:
            return loader.loadTestsFromNames(self.args)
        # Discovery enters only packages, so a plain folder of tests must be named.
        plain = [name for name in ("tests", "test") if Path(name).is_dir() and not Path(name, "__init__.py").exists()]
        return unittest.TestSuite([loader.discover("."), *(unittest.TestLoader().discover(name) for name in plain)])

    def execute(self, suite: unittest.TestSuite, result: unittest.TestResult) -> None:
        if not sys.warnoptions:
            warnings.simplefilter("default")
        run_suite(suite, result)

    def load(self, _: Request) -> Answer:
        self.tests = list(flatten(self.find()))
        self.places = places(test.id() for test in self.tests)
        self.imports.report_originals()
        answer = Answer()
        for test in self.tests:
            file = getattr(sys.modules.get(type(test).__module__), "__file__", None) or "."
            answer.tests.append((test.id(), os.path.relpath(file, self.imports.mirror)))
        return answer

    def run(self, request: Request) -> Answer:
        answer, result, modules = Answer(), self.result, frozenset(sys.modules)
        chosen = [self.tests[place] for place in request.choose(self.places, answer)]
        result.failfast, result.step_limits = request.stop, request.step_limits
        result.records = Records(request.records) if request.records else None
        request.confine()
        # A suite leaves its last class and module set up if it takes itself for a part of another.
        vars(result)["_testRunEntered"] = request.advance
        self.execute(unittest.TestSuite(chosen), result)
        if result.records:
            result.records.close()
        for test, trace in [*result.errors, *result.failures]:
            answer.fail(getattr(test, "test_case", test).id(), trace)
        for test in result.unexpectedSuccesses:
            answer.fail(test.id(), "it was expected to fail")
        self.imports.report_originals(modules)
        return answer

    def warm_up(self) -> None:
        """Do once what every fork would do before its tests."""

    def load_and_run(self, request: Request) -> Answer:
        listing = self.load(request)
        return listing if request.is_listing else self.run(request)


def prepare_django(script: Path, args: list[str]) -> None:
    """Run a script such as `manage.py` up to the command, since it may choose the settings and extend the path."""
    sys.argv = [str(script), *(["test", *args] if script.name == "manage.py" else [])]
    sys.path.insert(0, str(script.parent.absolute()))
    management, django = (vars(importlib.import_module(name)) for name in ("django.core.management", "django"))
    command, setup = management["execute_from_command_line"], django["setup"]
    management["execute_from_command_line"] = lambda *_: None
    if script.name != "manage.py":
        django["setup"] = lambda *_, **__: sys.exit()
    with contextlib.suppress(SystemExit):
        runpy.run_path(str(script), run_name="__main__")
    management["execute_from_command_line"], django["setup"] = command, setup


def set_up_django(args: list[str]) -> Any:
    """Give the settings, in which each database on a server has a name for this worker."""
    if script := os.environ.get("FALSUM_DJANGO"):
        prepare_django(Path(script), args)
    importlib.import_module("django").setup()
    for connection in importlib.import_module("django.db").connections.all():
        if connection.vendor not in ("sqlite", "unknown"):
            database = connection.settings_dict
            database["TEST"]["NAME"] = f"test_{database['NAME']}_falsum{os.environ['FALSUM_WORKER']}"
    return importlib.import_module("django.conf").settings


class DjangoSuite(Suite):
    runner: Any
    has_databases = False

    def find(self) -> unittest.TestSuite:
        settings = set_up_django(self.args)
        self.runner = importlib.import_module("django.test.utils").get_runner(settings)(verbosity=0, interactive=False)
        self.runner.setup_test_environment()
        suite: unittest.TestSuite = self.runner.build_suite(self.args)
        return suite

    def warm_up(self) -> None:
        """A fork has its own copy of a database in memory, so those are migrated once."""
        aliases = self.runner.get_databases(unittest.TestSuite(self.tests))
        used = [importlib.import_module("django.db").connections[alias] for alias in aliases]
        if all(one.vendor == "sqlite" and one.settings_dict["TEST"]["NAME"] in (None, ":memory:") for one in used):
            self.runner.setup_databases(aliases=aliases)
            self.runner.run_checks(aliases)
            self.has_databases = True

    def run(self, request: Request) -> Answer:
        # Any other database is gone after each run, and with it the state that a fork would start from.
        return Answer(passed=False) if request.advance and not self.has_databases else super().run(request)

    def execute(self, suite: unittest.TestSuite, result: unittest.TestResult) -> None:
        if self.has_databases:
            run_suite(suite, result)
            return
        aliases = self.runner.get_databases(suite)
        databases = self.runner.setup_databases(aliases=aliases)
        try:
            self.runner.run_checks(aliases)
            run_suite(suite, result)
        finally:
            self.runner.teardown_databases(databases)


def main(server: Server, suite: Suite) -> NoReturn:
    if server.first.fresh:
        server.serve(Answer(), suite.load_and_run)
    listing = suite.load(server.first)
    suite.warm_up()
    server.serve(listing, suite.run)
