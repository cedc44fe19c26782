"""The pytest plugin that takes over the session: collect once, then run what Falsum asks for."""

import contextlib
import os
import re
import sys
import tempfile
import warnings
from time import monotonic
from typing import Any, NoReturn

import falsum_switch
import pytest
from falsum_direct import Direct
from falsum_fixtures import Recorder
from falsum_imports import Imports
from falsum_options import Options
from falsum_server import Answer, Request, Server, places

# With one of these options, pytest calls no test.
DRY_RUNS = ("collectonly", "setuponly", "setupplan")
LOADED_TOO_EARLY = 87
MOST_REPEATS, REPEAT_TIME, SLOW_TEST = 3, 0.01, 0.1
FRAME = re.compile(r'File ".*", line \d+')


class Plugin:
    def __init__(self, server: Server, imports: Imports, request: Request | None) -> None:
        """With a request, the session serves that alone."""
        self.server, self.imports, self.request = server, imports, request
        self.answer = Answer()
        self.is_done = False
        self.items: list[pytest.Item] = []
        self.places: dict[str, list[int]] = {}
        self.direct: Direct | None = None
        self.modules: frozenset[str] = frozenset()

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> bool:
        if self.request is None and self.server.first.fresh and self.server.is_warm:
            if falsum_switch.was_used:
                os._exit(LOADED_TOO_EARLY)
            self.server.serve(Answer(), lambda request: self.collect_and_run(session, request))
        if request := self.request or (None if self.server.is_warm else self.server.first):
            self.collect_and_run(session, request)
            self.is_done = True
            raise Done
        self.collect_and_run(session, self.server.first)
        if not self.answer.passed:
            self.server.finish(self.answer)
        for item in session.items:
            _ = item.location  # Cached, so no copy has to work it out.
        listing, self.answer = self.answer, Answer()
        self.server.serve(listing, lambda request: self.run(session, request))

    def collect_and_run(self, session: pytest.Session, request: Request) -> Answer:
        # Under pytest itself, the filters that a test file sets as it loads end with the collection.
        has_plugin = session.config.pluginmanager.hasplugin("warnings")
        with warnings.catch_warnings() if has_plugin else contextlib.nullcontext():
            session.perform_collect([str(self.imports.mirror / file) for file in request.files] or None)
            if request.imported:
                self.import_files(session, request.imported)
        self.imports.report_originals()
        if any(map(vars(session.config.option).get, DRY_RUNS)):
            session.items = []
        self.items, self.places = session.items, places(item.nodeid for item in session.items)
        self.direct = Direct(session) if request.direct else None
        self.modules = frozenset(sys.modules)
        if request.is_listing:
            self.answer.tests = [
                (item.nodeid, os.path.relpath(item.path, self.imports.mirror)) for item in session.items
            ]
        return self.run(session, request) if self.answer.passed and not request.is_listing else self.answer

    def import_files(self, session: pytest.Session, files: list[str]) -> None:
        """Most of the time of a collection goes to making items, which change nothing that a test could see."""
        items, session.items = session.items, []
        for node in session.perform_collect([str(self.imports.mirror / file) for file in files], genitems=False):
            getattr(node, "obj", None)
        session.items = items

    def run(self, session: pytest.Session, request: Request) -> Answer:
        places = request.choose(self.places, self.answer)
        items = session.items = [self.items[place] for place in places]
        # A server that advances keeps the fixtures that the next test shares.
        last = self.items[places[-1] + 1] if request.advance and places[-1] + 1 < len(self.items) else None
        if recorder := Recorder(request.records) if request.records else None:
            session.config.pluginmanager.register(recorder)
        request.confine()
        count = len(sys.modules)
        try:
            if items:
                # The fixtures that were kept may be those of a test that this run leaves out.
                vars(session)["_setupstate"].teardown_exact(items[0])
            for item, following in zip(items, [*items[1:], last], strict=False):
                falsum_switch.allow(request.step_limits.get(item.nodeid))
                began = monotonic()
                self.run_one(item, following, request)
                if recorder:
                    recorder.end_test(item)
                if request.stop and not self.answer.passed:
                    # The fixtures that the next test would have shared are still set up.
                    vars(session)["_setupstate"].teardown_exact(None)
                    if request.repeat and monotonic() - began < SLOW_TEST:
                        self.repeat(item, request)
                    break
        finally:
            if recorder:
                recorder.records.close()
            if not request.advance:
                vars(session)["_setupstate"].teardown_exact(None)
            if request.ends_session and self.server.is_fork and self.request is None:
                end_session(session)
        if len(sys.modules) != count:
            self.imports.report_originals(self.modules)
        answer, self.answer = self.answer, Answer() if request.advance else self.answer
        return answer

    def run_one(self, item: pytest.Item, following: pytest.Item | None, request: Request) -> None:
        if not (request.direct and self.direct and item in self.direct.items):
            item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
            return
        self.answer.direct = True
        if (failure := self.direct.run(item)) is not None:
            self.answer.fail(item.nodeid, failure)
        if (fixtures := vars(item.session)["_setupstate"]).stack:
            fixtures.teardown_exact(following)

    def repeat(self, item: pytest.Item, request: Request) -> None:
        """Count how often in a row a failure recurs. That is much quicker here than in new copies."""
        first, began = self.answer, monotonic()
        while first.repeats < MOST_REPEATS and (not first.repeats or monotonic() - began < REPEAT_TIME):
            self.answer = Answer()
            with contextlib.suppress(Exception):
                self.run_one(item, None, request)
            # An error in another place may only show that the test cannot run twice.
            if self.answer.passed or raised(self.answer.output) != raised(first.output):
                first.repeats = 0
                break
            first.repeats += 1
        # That shows that the failure does not come from what this fork shares with others.
        if first.repeats:
            self.answer = Answer()
            falsum_switch.turn_off()
            with contextlib.suppress(Exception):
                self.run_one(item, None, request)
                first.passes_unmutated = self.answer.passed
        self.answer = first

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            self.answer.fail(report.nodeid, without_pytest(report.longreprtext))

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.answer.fail(report.nodeid, f"It does not load:\n{without_pytest(report.longreprtext)}")

    def pytest_keyboard_interrupt(self, excinfo: Any) -> None:
        if not isinstance(excinfo.value, Done):
            self.answer.fail(None, repr(excinfo.value))


class Done(KeyboardInterrupt):
    """Ends the session without running the tests a second time."""


def end_session(session: pytest.Session) -> None:
    """Let the project release what the tests of this fork have set up. Only a whole run can fail here."""
    plugins = session.config.pluginmanager
    others = [plugin for name, plugin in plugins.list_name_plugin() if plugin and not name.endswith("conftest.py")]
    with contextlib.suppress(Exception):
        plugins.subset_hook_caller("pytest_sessionfinish", others)(session=session, exitstatus=0)
    with contextlib.suppress(Exception):
        plugins.subset_hook_caller("pytest_unconfigure", others)(config=session.config)


def without_pytest(trace: str) -> str:
    frames = trace.split('\n  File "')
    own = [frame for frame in frames[:-1] if "/_pytest/" not in frame and "/pluggy/" not in frame]
    return '\n  File "'.join([*own, frames[-1]])


def raised(trace: str) -> list[str]:
    return FRAME.findall(trace)[-1:]


def session(server: Server, imports: Imports, args: list[str], request: Request | None) -> Answer:
    plugin = Plugin(server, imports, request)
    flags = ["-q", "--tb=native", "--color=no", "--maxfail=0", "-o", f"cache_dir={tempfile.gettempdir()}/pytest"]
    try:
        code = pytest.main([*args, *flags], [Options(), plugin])
    except Done:
        code = pytest.ExitCode.INTERRUPTED
    # A plugin may object to a partial run, as syrupy does to unused snapshots.
    if not plugin.is_done:
        plugin.answer.fail(None, f"pytest ended with {code!r}")
    return plugin.answer


def main(server: Server, imports: Imports, args: list[str]) -> NoReturn:
    # pytest-django gives the test database this suffix.
    os.environ.setdefault("TOX_PARALLEL_ENV", f"falsum{os.environ['FALSUM_WORKER']}")
    if server.is_warm and server.first.fresh:
        # Forking a configured session saves most of the start, unless configuring it already ran the project's code.
        child = os.fork()
        if not child:
            server.finish(session(server, imports, args, None))
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if code != LOADED_TOO_EARLY:
            os._exit(code and 1)
        server.serve(Answer(), lambda request: session(server, imports, args, request))
    server.finish(session(server, imports, args, None))
