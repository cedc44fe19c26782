"""Timing one cold campaign of each tool, and reading what it found."""

import json
import math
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


@dataclass(frozen=True)
class Survivor:
    path: str
    line: int
    description: str


@dataclass
class Campaign:
    tool: str
    usage: Usage
    # Killed, timeout or survived: the mutants that count toward a ratio.
    tested: int
    survivors: list[Survivor]


def timed(command: Sequence[str | Path], folder: Path, limit: float) -> Usage:
    """Run a tool with its output in a log beside the project, and interrupt it at the limit."""
    with (folder.parent / f"{Path(command[0]).name}.log").open("w") as log:
        began, peak, stopped = time.monotonic(), 0, False
        tool = subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        resource.prlimit(tool.pid, resource.RLIMIT_DATA, (MEMORY_LIMIT, MEMORY_LIMIT))
        while tool.poll() is None:
            found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{tool.pid}/status").read_text())
            peak = int(found[1]) if found else peak
            if not stopped and time.monotonic() - began > limit:
                tool.send_signal(signal.SIGINT)
                stopped = True
            time.sleep(0.02)
    return Usage(time.monotonic() - began, peak / 1024, stopped)


def falsum(program: Path, folder: Path) -> tuple[Campaign, Report]:
    output = folder.parent / "falsum.json"
    output.unlink(missing_ok=True)
    usage = timed([program, "run", "--jobs", WORKERS, "--format", "json", "--output", output], folder, math.inf)
    if not output.exists():
        raise SystemExit(f"Falsum wrote no report; see {folder.parent / 'falsum.log'}")
    report: Report = json.loads(output.read_text())
    statuses = [mutant["status"] for file in report["files"].values() for mutant in file["mutants"]]
    return Campaign("Falsum", usage, sum(map(statuses.count, ["Killed", "Timeout", "Survived"])), []), report


def cargo_mutants(program: Path, folder: Path, limit: float) -> Campaign:
    usage = timed([program, "mutants", "--jobs", WORKERS], folder, limit)
    results = folder / "mutants.out"
    outcomes = {name: (results / f"{name}.txt").read_text().splitlines() for name in ["caught", "missed", "timeout"]}
    return Campaign("cargo-mutants", usage, sum(map(len, outcomes.values())), list(map(survivor, outcomes["missed"])))


def cargo_gamma(program: Path, folder: Path, limit: float) -> Campaign:
    # Its memory control needs systemd. Its log is read, since a stopped campaign leaves no report.
    usage = timed([program, "gamma", "run", "--jobs", WORKERS, "--no-relaunch", "--memory", "off"], folder, limit)
    log = next(folder.glob("target/cargo-gamma/cache/*/gamma-progress.log")).read_text()
    verdicts = re.findall(r"^\s*(killed|survived|timeout|outofmem) (.*)", log, re.MULTILINE | re.IGNORECASE)
    survivors = [survivor(line) for verdict, line in verdicts if verdict.lower() == "survived"]
    return Campaign("cargo-gamma", usage, len(verdicts), survivors)


def survivor(line: str) -> Survivor:
    path, number, _column, description = line.split(":", 3)
    return Survivor(path, int(number), description.strip())


PEERS = {"cargo-mutants": cargo_mutants, "cargo-gamma": cargo_gamma}
