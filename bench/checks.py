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
from projects import Project

Mutant = dict[str, Any]
SETTINGS = {
    "CI": "true",
    "PYTHONDONTWRITEBYTECODE": "1",
    "RUST_BACKTRACE": "0",
    "RUSTDOCFLAGS": "--cap-lints=allow",
    "RUSTFLAGS": "--cap-lints=allow",
}
CLAIMS = {
    "Killed": "fails",
    "Timeout": "fails",
    "Survived": "passes",
    "NoCoverage": "passes",
    "Ignored": "passes",
    "CompileError": "does not compile",
}


def passes(command: str, folder: Path, limit: float) -> bool:
    """Whether a command passes in time. This shares no code with Falsum."""
    with subprocess.Popen(
        command,
        shell=True,
        cwd=folder,
        env={**os.environ, **SETTINGS},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        process_group=0,
    ) as child:
        resource.prlimit(child.pid, resource.RLIMIT_DATA, (MEMORY_LIMIT, MEMORY_LIMIT))
        try:
            return child.wait(limit) == 0
        except subprocess.TimeoutExpired:
            return False
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)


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


def replay(report: Report, project: Project, folder: Path, size: int) -> tuple[int, list[str]]:
    """Splice a sample into a copy of the project, one at a time. Return the count and the wrong verdicts."""
    passes(project.build, folder, 3600)
    began = time.monotonic()
    if not passes(project.test, folder, 3600):
        raise SystemExit(f"the tests in {folder} fail with no mutant")
    limit = 10 + 5 * (time.monotonic() - began)
    chosen, wrong = sample(report, size), []
    for path, mutant in chosen:
        source = report["files"][path]["source"]
        (folder / path).write_bytes(spliced(source, mutant).encode())
        found = "does not compile"
        if passes(project.build, folder, 300):
            found = "passes" if passes(project.test, folder, limit) else "fails"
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
        for (path, item), own in functions.items():
            if survivor.item:
                if survivor.path in path and f"{item}.".startswith(f"{survivor.item}.") and any(map(shows_gap, own)):
                    return True
                continue
            # Overloads share a name, so each body is taken by itself.
            bodies = [mutant["location"] for mutant in own if mutant["mutatorName"] == "function-body"]
            extents = [(body["start"]["line"], body["end"]["line"]) for body in bodies]
            places = [(mutant["location"]["start"]["line"], mutant["location"]["end"]["line"]) for mutant in own]
            if rest := [place for place in places if not any(first <= place[0] <= last for first, last in extents)]:
                extents.append((rest[0][0], max(last for _, last in rest)))
            for first, last in extents:
                if f"/{path}".endswith(f"/{survivor.path}") and first <= survivor.line <= last:
                    inside = [mutant for mutant in own if first <= mutant["location"]["start"]["line"] <= last]
                    if any(map(shows_gap, inside)):
                        return True
        return False

    return [survivor for survivor in survivors if not is_reported(survivor)]


def shows_gap(mutant: Mutant) -> bool:
    # Any mutant of code that is not compiled changes nothing, the peer's too.
    return mutant["status"] in ("Survived", "NoCoverage") or mutant.get("statusReason") == "not in this build"
