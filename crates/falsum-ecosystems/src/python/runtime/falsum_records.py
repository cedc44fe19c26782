"""Recording what each test of a run reaches and costs, as a line of JSON for each test and each shared set-up."""

import os
from json import dumps
from time import monotonic, process_time

import falsum_switch

_write = os.write


class Span:
    def __init__(self, reach: list[int], seconds: float, steps: int, idle: float = 0) -> None:
        self.reach, self.seconds, self.steps, self.idle = reach, seconds, steps, idle

    def __add__(self, other: "Span") -> "Span":
        return Span(
            self.reach + other.reach, self.seconds + other.seconds, self.steps + other.steps, self.idle + other.idle
        )


class Records:
    def __init__(self, path: str) -> None:
        """Make it before the run is sealed."""
        self.file = os.open(path, os.O_WRONLY | os.O_APPEND)
        self.set_ups = 0
        self.all: set[int] = set()
        self.begin()

    def begin(self) -> None:
        self.began, self.busy, self.steps = monotonic(), process_time(), falsum_switch.steps_taken()

    def take(self) -> Span:
        """What has happened since the last call."""
        seconds, steps = monotonic() - self.began, falsum_switch.steps_taken() - self.steps
        idle = max(0, seconds - (process_time() - self.busy))
        span = Span(falsum_switch.take_reach(), seconds, steps, idle)
        self.all.update(span.reach)
        self.begin()
        return span

    def add_set_up(self, span: Span) -> int:
        """Give the number by which tests name it."""
        self.write(span, {})
        self.set_ups += 1
        return self.set_ups - 1

    def add_test(self, name: str, span: Span, needs: list[int]) -> None:
        self.write(span, {"test": name, "needs": needs})

    def write(self, span: Span, more: dict[str, object]) -> None:
        _write(self.file, dumps({**vars(span), **more}).encode() + b"\n")

    def close(self) -> None:
        """Leave the marks of the whole run."""
        falsum_switch.mark(self.all)
        os.close(self.file)
