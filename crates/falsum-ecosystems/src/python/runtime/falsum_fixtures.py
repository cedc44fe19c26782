"""The pytest plugin that records each test together with the fixtures that it shares with others."""

from collections.abc import Generator
from typing import Any

import pytest
from falsum_records import Records, Span


class Recorder:
    def __init__(self, path: str) -> None:
        self.records = Records(path)
        # The code that ran as the tests were collected, if that was in this run.
        self.loading = self.records.add_set_up(self.records.take())
        self.fixtures: dict[object, int] = {}
        # For the test, and then for each shared fixture that is being set up.
        self.running = [Span([], 0, 0)]

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        if fixturedef.scope == "function":
            yield
            return
        self.running[-1] += self.records.take()
        self.running.append(Span([], 0, 0))
        yield
        self.fixtures[fixturedef] = self.records.add_set_up(self.running.pop() + self.records.take())

    def end_test(self, item: pytest.Item) -> None:
        named = getattr(getattr(item, "_fixtureinfo", None), "name2fixturedefs", {})
        needs = [self.fixtures[each] for defined in named.values() for each in defined if each in self.fixtures]
        self.records.add_test(item.nodeid, self.running[0] + self.records.take(), [self.loading, *needs])
        self.running = [Span([], 0, 0)]
