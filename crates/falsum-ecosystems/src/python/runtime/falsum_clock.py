"""Putting the clock forward when a mutant leaves every thread waiting, so that a test's time limit costs nothing."""

import _thread
import contextlib
import os
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

SLICE = 0.002
# The number of the futex call on each kind of machine.
FUTEX = {"x86_64": "202", "aarch64": "98"}.get(os.uname().machine)
_monotonic = time.monotonic


class Clock:
    def __init__(self, longest_wait: float) -> None:
        self.longest_wait, self.overdue = longest_wait, _monotonic() + longest_wait
        self.offset = 0.0
        self.deadlines: dict[str, float] = {}
        # The threads that have waited in vain since all were first seen idle.
        self.unwoken: set[str] | None = None

    def wait(self, has_ended: Callable[[float], bool], timeout: float) -> bool:
        """Wait in slices. `has_ended` waits at most the time that it is given."""
        own, deadline = str(_thread.get_native_id()), _monotonic() + self.offset + timeout
        self.deadlines[own], self.unwoken = deadline, None
        try:
            while True:
                unwoken = self.unwoken
                if has_ended(max(0, min(deadline - self.offset - _monotonic(), SLICE))):
                    return True
                left = deadline - self.offset - _monotonic()
                if left <= 0:
                    return False
                if unwoken is not None:
                    unwoken.add(own)
                # A short wait may be one that runs out with no mutant too.
                is_odd = timeout > self.longest_wait or _monotonic() > self.overdue
                if is_odd and deadline == min(self.deadlines.values()):
                    self.consider(own, left)
        finally:
            del self.deadlines[own]
            self.unwoken = None

    def consider(self, own: str, left: float) -> None:
        if not self.is_idle(own):
            self.unwoken = None
        elif (unwoken := self.unwoken) is None:
            self.unwoken = set()
        elif unwoken.issuperset(list(self.deadlines)):
            self.advance(left)

    def is_idle(self, own: str) -> bool:
        """Whether each other thread sleeps, either here or with no deadline."""
        with contextlib.suppress(OSError):
            for thread in set(os.listdir("/proc/self/task")) - {own}:
                with open(f"/proc/self/task/{thread}/syscall") as file:
                    call = file.read().split()
                if call[0] != FUTEX or (call[4] != "0x0" and thread not in self.deadlines):
                    return False
            return True
        return False

    def advance(self, seconds: float) -> None:
        if not self.offset:
            clocks: list[tuple[Any, str]] = [(time, name) for name in ("monotonic", "perf_counter", "time")]
            clocks += [(threading, "_time"), *((sys.modules[name], "time") for name in {"queue"} & sys.modules.keys())]
            for owner, name in clocks:
                setattr(owner, name, self.shifted(getattr(owner, name)))
        self.offset += seconds

    def shifted(self, real: Callable[[], float]) -> Callable[[], float]:
        return lambda: real() + self.offset


class Waiter:
    """The lock that a condition sleeps on."""

    def __init__(self, clock: Clock) -> None:
        self.clock, self.lock = clock, _thread.allocate_lock()
        self.release = self.lock.release

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        if not blocking or timeout <= 0:
            return self.lock.acquire(blocking, timeout)
        return self.clock.wait(lambda seconds: self.lock.acquire(True, seconds), timeout)


def install(longest_wait: float) -> None:
    """Takes over the waits of `threading`. Call it only for tests that nothing outside the process can wake."""
    clock, join = Clock(longest_wait), threading.Thread.join

    def allocate() -> object:
        return Waiter(clock) if sys._getframe(1).f_code.co_name == "wait" else _thread.allocate_lock()

    def join_in_slices(self: threading.Thread, timeout: float | None = None) -> None:
        def has_ended(seconds: float) -> bool:
            join(self, seconds)
            return not self.is_alive()

        if timeout is None:
            join(self)
        else:
            clock.wait(has_ended, timeout)

    # A library such as gevent may have put its own locks there.
    if vars(threading).get("_allocate_lock") is _thread.allocate_lock:
        vars(threading)["_allocate_lock"] = allocate
        threading.Thread.join = join_in_slices  # type: ignore[method-assign]
