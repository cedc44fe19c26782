"""Answering Falsum's questions, each in a copy of this process that is thrown away afterwards."""

import atexit
import contextlib
import ctypes
import gc
import json
import os
import random
import signal
import socket
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NoReturn

import falsum_clock
import falsum_switch
from falsum_scratch import Scratch

PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS, SECCOMP_MODE_FILTER = 22, 38, 2
FROM_OUTSIDE = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
KEPT_OUTPUT = 4000
STANDARD_LIBRARY = os.path.dirname(os.__file__)
FIELDS = (
    "only", "except", "files", "stop", "seal", "fresh", "repeat", "longest_wait", "step_limits", "direct", "advance",
    "ends_session", "resumes", "imported", "records",
)  # fmt: skip
_exit = os._exit


@dataclass
class Request:
    only: list[str] | None
    left_out: list[str] | None
    files: list[str]
    stop: bool
    seal: list[list[int]] | None
    fresh: bool
    repeat: bool
    longest_wait: float | None
    step_limits: dict[str, int]
    direct: bool
    advance: bool
    ends_session: bool
    resumes: bool
    imported: list[str]
    records: str | None

    def confine(self) -> None:
        """Call it between loading the tests and running them."""
        if self.seal:
            seal(self.seal)
        falsum_switch.needs_teardown = self.ends_session
        if self.longest_wait:
            falsum_clock.install(self.longest_wait)

    @property
    def is_listing(self) -> bool:
        return self.only is None and self.left_out is None

    def choose(self, known: dict[str, list[int]], answer: "Answer") -> list[int]:
        """The places of the tests to run."""
        names = known.keys() - self.left_out if self.left_out is not None else set(self.only or ())
        answer.missing = not names <= known.keys()
        return sorted(place for name in names for place in known.get(name, ()))


def places(names: Iterable[str]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for place, name in enumerate(names):
        found.setdefault(name, []).append(place)
    return found


@dataclass
class Answer:
    passed: bool = True
    failed: list[str] = field(default_factory=list)
    tests: list[tuple[str, str]] = field(default_factory=list)
    output: str = ""
    missing: bool = False
    repeats: int = 0
    passes_unmutated: bool = False
    direct: bool = False
    outward: bool = False
    broken: str | None = None

    def fail(self, name: str | None, text: str) -> None:
        self.passed = False
        if name and sum(map(len, self.failed)) + len(name) < KEPT_OUTPUT / 4:
            self.failed.append(name)
        self.output = f"{self.output}{name or ''}\n{text}\n"[-KEPT_OUTPUT:]

    def line(self) -> bytes:
        return json.dumps({**vars(self), "passesUnmutated": self.passes_unmutated}).encode() + b"\n"


def seal(filters: list[list[int]]) -> None:
    """Have the kernel end this process at its first effect on the outside."""
    sys.dont_write_bytecode = True
    prctl, word = ctypes.CDLL(None).prctl, ctypes.c_ulong
    prctl(PR_SET_NO_NEW_PRIVS, word(1), word(0), word(0), word(0))
    for program in filters:
        code = ctypes.create_string_buffer(bytes(program))
        if prctl(PR_SET_SECCOMP, word(SECCOMP_MODE_FILTER), (word * 2)(len(program) // 8, ctypes.addressof(code))):
            os.kill(os.getpid(), signal.SIGSYS)


class Server:
    def __init__(self) -> None:
        self.link = socket.socket(socket.AF_UNIX)
        self.link.connect(os.environ.pop("FALSUM_CONTROL"))
        self.lines = self.link.makefile("rb")
        self.is_warm = bool(os.environ.pop("FALSUM_WARM", ""))
        self.first = self.read()
        self.is_seeded = self.is_fork = False
        self.notice_seeding()

    def notice_seeding(self) -> None:
        seed = random.seed

        def noticed(*args: Any, **keywords: Any) -> None:
            self.is_seeded = True
            seed(*args, **keywords)

        vars(random)["seed"] = noticed

    def read(self) -> Request:
        line = self.lines.readline()
        if not line:
            # Falsum has hung up. The runner and the interpreter now end as they usually do.
            sys.exit(0)
        asked: dict[str, Any] = json.loads(line)
        values: list[Any] = [asked.get(name) for name in FIELDS]
        return Request(*values)

    def requests(self) -> Iterator[Request]:
        yield self.first
        while True:
            yield self.read()

    def finish(self, answer: Answer) -> NoReturn:
        """Give a last answer, and end in the usual way."""
        with contextlib.suppress(OSError):
            self.link.sendall(answer.line())
        sys.exit(0)

    def serve(self, listing: Answer, run: Callable[[Request], Answer]) -> NoReturn:
        if not self.is_warm:
            self.finish(attempt(run, self.first))
        # Otherwise the collector touches every object, and each copy pays for the pages.
        gc.freeze()
        scratch = Scratch()
        for request in self.requests():
            if request.is_listing:
                answer = listing.line()
            elif request.advance:
                scratch.restore()
                answer, scratch = advance(run, request).line(), Scratch()
            elif threading.active_count() > 1:
                answer = Answer(passed=False, output="a thread was started on import, and a fork would lose it").line()
            else:
                scratch.restore()
                answer = self.in_fork(run, request)
            self.link.sendall(answer)
        sys.exit(0)

    def in_fork(self, run: Callable[[Request], Answer], request: Request) -> bytes:
        # `random` seeds itself again in a copy, which would undo a seed that was set on import.
        state = random.getstate() if self.is_seeded else None
        reader, writer = os.pipe()
        child = os.fork()
        if not child:
            try:
                if state:
                    random.setstate(state)
                self.is_fork = True
                # What the server has registered may release what later forks need.
                if not request.ends_session:
                    atexit._clear()
                falsum_switch.begin(loading=False)
                own, count, line = os.getpid(), len(sys.modules), attempt(run, request).line()
                if os.getpid() == own:
                    os.write(writer, line + " ".join(standard_modules_after(count)).encode()[:KEPT_OUTPUT])
                    if not request.seal:
                        atexit._run_exitfuncs()
            finally:
                _exit(0)
        os.close(writer)
        self.link.sendall(b"%d\n" % child)
        # An answer fits in the pipe, so there is no need to read it before the end.
        try:
            code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        except KeyboardInterrupt:
            # The copy has had the same signal, and needs time for its teardown.
            os.waitpid(child, 0)
            raise
        os.set_blocking(reader, False)
        with open(reader, "rb") as pipe:
            line, *imported = (pipe.read() or b"").splitlines(keepends=True) or [b""]
        if imported:
            preload(imported[0].decode().split())
        broken = f"the tests were ended by signal {-code}" if -code in FROM_OUTSIDE else None
        return line or Answer(passed=code == 0, outward=code == -signal.SIGSYS, broken=broken).line()


def advance(run: Callable[[Request], Answer], request: Request) -> Answer:
    """Run tests in the server itself. That fails if they leave a thread or a process, which a fork would not have."""
    falsum_switch.begin(loading=False)
    answer = run(request)
    with contextlib.suppress(ChildProcessError):
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        answer.passed = False
    answer.passed &= threading.active_count() == 1
    gc.freeze()
    return answer


def standard_modules_after(count: int) -> Iterator[str]:
    for name in list(sys.modules)[count:] if len(sys.modules) > count else ():
        is_named = name.partition(".")[0] in sys.stdlib_module_names
        if is_named and str(getattr(sys.modules[name], "__file__", "")).startswith(STANDARD_LIBRARY):
            yield name


def preload(names: list[str]) -> None:
    """Import once what every copy would import again."""
    for name in names:
        with contextlib.suppress(Exception):
            __import__(name)
    gc.freeze()


def attempt(run: Callable[[Request], Answer], request: Request) -> Answer:
    try:
        answer = run(request)
    except BaseException:
        answer = Answer(passed=False, output=traceback.format_exc()[-KEPT_OUTPUT:])
    if answer.passed:
        # A thread that never ends would keep the real test run from ending.
        with contextlib.suppress(Exception):
            vars(threading)["_shutdown"]()
    return answer
