"""Runs inside the user's code: answers each switch, records reach and counts steps.

It talks to Falsum through one shared page, laid out as `page.rs` in the engine says.
"""

import builtins
import mmap
import os
import struct

MAGIC = struct.pack("Q", 0x316D75736C616621)
DESCRIPTOR = 198
HEADER_BYTES = 64
SWITCH, STEP_LIMIT, STEPS, HUNG = 2, 3, 4, 5
REFILL = 200


def _map(descriptor: int) -> mmap.mmap | None:
    try:
        return mmap.mmap(descriptor, 0) if os.pread(descriptor, len(MAGIC), 0) == MAGIC else None
    except OSError:
        return None


def _attach() -> mmap.mmap:
    """A child process may have lost the descriptor or the variable. With neither, its reach goes to the stray page."""
    if page := _map(DESCRIPTOR):
        return page
    given = os.environ.get("FALSUM_PAGE", "")
    path = given if os.path.exists(given) else os.path.join(os.path.dirname(__file__), "stray-page")
    with open(path, "r+b") as file:
        return mmap.mmap(file.fileno(), 0)


_page = memoryview(_attach())
_words, _reach = _page[:HEADER_BYTES].cast("Q"), _page[HEADER_BYTES:]
_exit = os._exit
_fuel = _site = _mutant = 0
_mark = 1
was_used = False


def begin(*, loading: bool) -> None:
    """Read the switch again. What runs while `loading` is done before the fork, and so marked as stale."""
    global _fuel, _site, _mutant, _mark
    _site, _mutant = struct.unpack_from("II", _words, 8 * SWITCH)
    _fuel, _mark = 0, 2 if loading else 1


def at(site: int) -> int:
    """The number of the mutant that is on at this site, or zero."""
    global _fuel, was_used
    if _fuel > 0:
        _fuel -= 1
    elif _mutant:
        _fuel = REFILL
        _words[STEPS] += REFILL
        if _words[STEPS] > _words[STEP_LIMIT]:
            _words[HUNG] = 1
            _exit(86)
    else:
        was_used = True
        _reach[site] |= _mark
        _words[STEPS] += 1
    return _mutant if site == _site else 0


begin(loading=False)
vars(builtins)["_falsum_"] = at
