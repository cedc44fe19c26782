"""What a ratio must stand beside: a replay with no wrong verdict, and no gap that only the peer found."""

import contextlib
import itertools
import os
import random
import resource
import signal
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from measure import MEMORY_LIMIT, Report, Survivor

Mutant = dict[str, Any]
CLAIMS = {
    "Killed": "fails",
    "Timeout": "fails",
    "Survived": "passes",
    "NoCoverage": "passes",
    "Ignored": "passes",
    "CompileError": "does not compile",
}


def cargo_test(folder: Path, flags: list[str], limit: float) -> bool:
    """Whether `cargo test` passes in time, with lints off. This shares no code with Falsum."""
    environment = {**os.environ, "RUSTFLAGS": "--cap-lints=allow", "RUSTDOCFLAGS": "--cap-lints=allow"}
    with subprocess.Popen(
        ["cargo", "test", "--workspace", *flags],
        cwd=folder,
        env={**environment, "RUST_BACKTRACE": "0"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        process_group=0,
    ) as cargo:
        resource.prlimit(cargo.pid, resource.RLIMIT_DATA, (MEMORY_LIMIT, MEMORY_LIMIT))
        try:
            return cargo.wait(limit) == 0
        except subprocess.TimeoutExpired:
            return False
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(cargo.pid, signal.SIGKILL)


def spliced(source: str, mutant: Mutant) -> str:
    rows = [line.encode("utf-16-le") for line in source.split("\n")]
    start, end = (
        sum(len(row) + 2 for row in rows[: place["line"] - 1]) + 2 * (place["column"] - 1)
        for place in (mutant["location"]["start"], mutant["location"]["end"])
    )
    units = source.encode("utf-16-le")
    return units[:start].decode("utf-16-le") + str(mutant["replacement"]) + units[end:].decode("utf-16-le")


def mutants(report: Report) -> Iterator[tuple[str, Mutant]]:
    return ((path, mutant) for path, file in report["files"].items() for mutant in file["mutants"])


def sample(report: Report, size: int) -> list[tuple[str, Mutant]]:
    """One of each status in turn, so that the rare ones are checked too."""
    claims = [entry for entry in mutants(report) if not entry[1].get("statusReason", "").startswith("suppressed")]
    random.Random(1).shuffle(claims)
    by_status = [[entry for entry in claims if entry[1]["status"] == status] for status in CLAIMS]
    return [entry for turn in itertools.zip_longest(*by_status) for entry in turn if entry][:size]


def replay(report: Report, folder: Path, size: int) -> tuple[int, list[str]]:
    """Splice a sample into a copy of the project, one at a time. Return the count and the wrong verdicts."""
    cargo_test(folder, ["--no-run"], 3600)
    began = time.monotonic()
    if not cargo_test(folder, [], 3600):
        raise SystemExit(f"the tests in {folder} fail with no mutant")
    limit = 10 + 5 * (time.monotonic() - began)
    chosen, wrong = sample(report, size), []
    for path, mutant in chosen:
        source = report["files"][path]["source"]
        (folder / path).write_bytes(spliced(source, mutant).encode())
        found = "does not compile"
        if cargo_test(folder, ["--no-run"], 300):
            found = "passes" if cargo_test(folder, [], limit) else "fails"
        (folder / path).write_bytes(source.encode())
        if found != CLAIMS[mutant["status"]]:
            line = mutant["location"]["start"]["line"]
            wrong.append(f"{path}:{line} {mutant['id']} is {mutant['status']} but {found}")
    return len(chosen), wrong


def missed_gaps(report: Report, survivors: list[Survivor]) -> list[Survivor]:
    """The peer's survivors in functions where Falsum reports nothing undetected."""
    functions: dict[tuple[str, str], list[Mutant]] = {}
    for path, mutant in mutants(report):
        functions.setdefault((path, mutant["item"]), []).append(mutant)

    def is_reported(survivor: Survivor) -> bool:
        for (path, _), own in functions.items():
            # Overloads share a name, so each body is taken by itself.
            bodies = [mutant["location"] for mutant in own if mutant["mutatorName"] == "function-body"]
            extents = [(body["start"]["line"], body["end"]["line"]) for body in bodies] or [
                (own[0]["location"]["start"]["line"], max(mutant["location"]["end"]["line"] for mutant in own))
            ]
            for first, last in extents:
                if path == survivor.path and first <= survivor.line <= last:
                    inside = [mutant for mutant in own if first <= mutant["location"]["start"]["line"] <= last]
                    if any(map(shows_gap, inside)):
                        return True
        return False

    return [survivor for survivor in survivors if not is_reported(survivor)]


def shows_gap(mutant: Mutant) -> bool:
    # Any mutant of code that is not compiled changes nothing, the peer's too.
    return mutant["status"] in ("Survived", "NoCoverage") or mutant.get("statusReason") == "not in this build"
