"""Runs inside the user's code: answers each switch, records reach and counts steps.

It talks to Falsum through shared memory, as `docs/runtimes.md` describes.
"""

import builtins
import mmap
import os
import struct
import sys
from collections.abc import Iterable, Iterator
from itertools import cycle, repeat
from typing import Any

MAGIC = struct.pack("Q", 0x316D75736C616621)
DESCRIPTOR = 198
HEADER_BYTES = 64
SWITCH, STEP_LIMIT, STEPS, HUNG, TABLE = 2, 3, 4, 5, 7
REFILL = 50
DEFAULTS = "_falsum_defaults_"


def _map(descriptor: int) -> mmap.mmap | None:
    try:
        return mmap.mmap(descriptor, 0) if os.pread(descriptor, len(MAGIC), 0) == MAGIC else None
    except OSError:
        return None


def _attach() -> mmap.mmap:
    """A child process may have lost the descriptor or the variable. With neither, its reach is untracked."""
    if shared := _map(DESCRIPTOR):
        return shared
    given = os.environ.get("FALSUM_MEMORY", "")
    path = given if os.path.exists(given) else os.path.join(os.path.dirname(__file__), "untracked-memory")
    with open(path, "r+b") as file:
        return mmap.mmap(file.fileno(), 0)


_mapped = _attach()
_shared = memoryview(_mapped)
_words = _shared[:HEADER_BYTES].cast("Q")
_reach = _shared[HEADER_BYTES : _words[TABLE]]
_switch = _shared[8 * SWITCH : 8 * STEP_LIMIT].cast("I")
_exit = os._exit
_names = vars(builtins)
_limit = 0
# A subscript costs a tenth of a call. Made once, so that a run does not pay for each site of a large project.
_answers = [0] * len(_reach)
_last_site = 0
# Past the step limit: for each frame, the line and the turns of each loop that is running, the outermost first.
_loops: dict[int, list[list[int]]] = {}
_most_turns = 0
# Unswitched bodies count no calls. Past this many steps they are given up, so that a hang soon reaches the limit.
_unswitched_until = 0
was_used = needs_teardown = False


class _Recorder(dict[int, int]):
    """Answers every site with zero, and marks it in the shared memory the first time."""

    def __init__(self, mark: int) -> None:
        self.mark = mark

    def __missing__(self, site: int) -> int:
        global was_used
        was_used = True
        _reach[site] |= self.mark
        self[site] = 0
        return 0


class _Live:
    """For a server that stays up while mutants come and go: reads the shared memory each time, and always records."""

    def __getitem__(self, site: int) -> int:
        _reach[site] = 1
        return _switch[1] if site == _switch[0] else 0


def begin(*, loading: bool) -> None:
    """Read the switch again. What runs while `loading` is done before the fork, and so marked as stale."""
    global _limit, _last_site, _most_turns, _unswitched_until
    site, mutant = struct.unpack_from("II", _words, 8 * SWITCH)
    _limit = _words[STEP_LIMIT]
    _most_turns, _unswitched_until = _limit // 1000, _limit // 100
    turn_off()
    if mutant and site < len(_answers):
        _answers[site], _last_site = mutant, site
    _names["_falsum_"] = _answers if mutant else _Recorder(2 if loading else 1)
    _names["_falsum_site_"] = site


def turn_off() -> None:
    _answers[_last_site] = 0


def steps_taken() -> int:
    return _words[STEPS]


def take_reach() -> list[int]:
    """Give the sites that are marked, by this process or its children, and start marking anew."""
    sites, end = [], _words[TABLE]
    at = _mapped.find(b"\1", HEADER_BYTES, end)
    while at >= 0:
        sites.append(at - HEADER_BYTES)
        _mapped[at] = 0
        at = _mapped.find(b"\1", at, end)
    if isinstance(_names["_falsum_"], _Recorder):
        _names["_falsum_"].clear()
    return sites


def mark(sites: Iterable[int]) -> None:
    for site in sites:
        _reach[site] |= 1


def allow(steps: int | None) -> None:
    """Hold the next test to a limit of its own, which may be far below that of the run. `None` is the run's."""
    global _most_turns, _unswitched_until
    steps = _limit if steps is None else steps
    _most_turns = steps // 1000
    _words[STEP_LIMIT] = min(_limit, _words[STEPS] + steps)
    _unswitched_until = min(_words[STEP_LIMIT], _words[STEPS] + steps // 100)


def _refill() -> None:
    _words[STEPS] += REFILL
    if _words[STEPS] > _unswitched_until:
        _names["_falsum_site_"] = 0
    if _words[STEPS] > _words[STEP_LIMIT]:
        if __name__ == "falsum_live":
            _stop()
        _names.update(_falsum_step_=_watch_call, _falsum_turn_=_watch_turn)


def _watch_call() -> None:
    _loops.pop(id(sys._getframe(1)), None)


def _watch_turn() -> None:
    """Stop a loop that has more turns in one run than the tests usually take steps. The clock judges all else."""
    frame = sys._getframe(1)
    running, line = _loops.setdefault(id(frame), []), frame.f_lineno
    while running and running[-1][0] > line:
        running.pop()
    if not running or running[-1][0] < line:
        running.append([line, 0])
    running[-1][1] += 1
    if running[-1][1] > _most_turns:
        running.pop()
        _stop()


def _stop() -> None:
    """Tests that hold something outside get one chance to release it, as after Ctrl-C."""
    is_first, _words[HUNG] = not _words[HUNG], 1
    if is_first and needs_teardown:
        raise KeyboardInterrupt
    _exit(86)


def _audit(event: str, args: tuple[Any, ...]) -> None:
    """Reading a function's defaults reaches them, as calling it does."""
    if event == "object.__getattr__" and args[1] in ("__defaults__", "__kwdefaults__"):
        for name in args[0].__code__.co_names:
            if name.startswith(DEFAULTS):
                _names["_falsum_"][int(name.removeprefix(DEFAULTS))]


begin(loading=False)
if __name__ == "falsum_live":
    _names.update(_falsum_=_Live(), _falsum_site_=0)
_names["_falsum_reach_"] = _reach
sys.addaudithook(_audit)
# Only one step in many runs any Python code.
_sources: list[Iterator[None]] = [*[repeat(None)] * (REFILL - 1), iter(_refill, True)]
_names["_falsum_step_"] = _names["_falsum_turn_"] = map(next, cycle(_sources)).__next__
