"""Timing one cold campaign of a tool."""

import contextlib
import json
import math
import os
import re
import resource
import signal
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

WORKERS = "2"
# Not every peer stops a mutant that allocates without end.
MEMORY_LIMIT = 8 << 30
Report = dict[str, Any]


@dataclass
class Usage:
    seconds: float
    # Of the tool's own process, without the compilers and tests that it starts.
    peak_megabytes: float
    stopped: bool
    # The largest of the tool's descendants, in megabytes, once a second.
    largest_child: list[float]
    exit_code: int = 0
    # The peak of all its processes together. Memory that they share counts once.
    total_megabytes: float = 0
    log: Path | None = None

    def read(self, report: Path) -> str:
        """What the tool wrote there. One that could not start says why in its log."""
        if not report.exists():
            raise SystemExit(f"{report} was not written; see {self.log}")
        return report.read_text()


@dataclass(frozen=True)
class Survivor:
    path: str
    line: int
    description: str
    # For a tool that names the function and not the line.
    item: str = ""


@dataclass
class Campaign:
    tool: str
    usage: Usage
    # Killed, timeout or survived: the mutants that count toward a ratio.
    tested: int
    survivors: list[Survivor]


def sizes_from(process: int | str) -> list[float]:
    """The megabytes of a process and of each descendant. A page that several share is divided among them."""
    sizes = []
    with contextlib.suppress(OSError):
        found = re.search(r"Pss:\s*(\d+)", Path(f"/proc/{process}/smaps_rollup").read_text())
        sizes.append(int(found[1]) / 1024 if found else 0)
        for listing in Path(f"/proc/{process}/task").glob("*/children"):
            sizes += [size for child in listing.read_text().split() for size in sizes_from(child)]
    return sizes


def timed(command: Sequence[str | Path], folder: Path, limit: float) -> Usage:
    """Run a tool with its output in a log beside the project, and interrupt it at the limit."""
    # Or the disk would still be busy with the installation.
    os.sync()
    with (folder.parent / f"{Path(command[0]).name}.log").open("w") as log:
        began, peak, total, stopped = time.monotonic(), 0, 0.0, False
        children: list[float] = []
        tool = subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        resource.prlimit(tool.pid, resource.RLIMIT_DATA, (MEMORY_LIMIT, MEMORY_LIMIT))
        while tool.poll() is None:
            found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{tool.pid}/status").read_text())
            peak = int(found[1]) if found else peak
            if len(children) < time.monotonic() - began:
                sizes = sizes_from(tool.pid)
                children.append(max(sizes[1:], default=0))
                total = max(total, sum(sizes))
            if not stopped and time.monotonic() - began > limit:
                tool.send_signal(signal.SIGINT)
                stopped = True
            time.sleep(0.02)
    return Usage(time.monotonic() - began, peak / 1024, stopped, children, tool.returncode, total, Path(log.name))


def falsum(program: Path, folder: Path, paths: list[str], command: str = "run") -> tuple[Campaign, Report]:
    output = folder.parent / "falsum.json"
    output.unlink(missing_ok=True)
    flags = ["--jobs", WORKERS, "--format", "json", "--output", str(output)]
    usage = timed([program, command, *paths, *flags], folder, math.inf)
    report: Report = json.loads(usage.read(output))
    return from_schema("Falsum", usage, report), report


def from_schema(tool: str, usage: Usage, report: Report) -> Campaign:
    """Read a report in the mutation-testing-report-schema."""
    mutants = [(path, mutant) for path, file in report["files"].items() for mutant in file["mutants"]]
    survivors = [
        Survivor(path, mutant["location"]["start"]["line"], f"{mutant['mutatorName']} {mutant.get('replacement')!r}")
        for path, mutant in mutants
        if mutant["status"] == "Survived"
    ]
    tested = sum(mutant["status"] in ("Killed", "Timeout", "Survived") for _, mutant in mutants)
    return Campaign(tool, usage, tested, survivors)
