#!/usr/bin/env python3
"""Time the admission of Vendure's relations against a restart for each mutant, and see what they then detect."""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from web import built, installed

TIMED_MUTANTS = 3


def falsum(program: Path, folder: Path, *args: str) -> Any:
    done = subprocess.run([program, "web", *args, "--format", "json"], cwd=folder, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def admit(program: Path, folder: Path) -> tuple[list[str], float]:
    """The baseline ends at a falsifier, so it is defined only for the relations that are known to have one."""
    known = [each["id"] for each in falsum(program, folder, "check")["relations"] if each["state"] == "admitted"]
    began = time.monotonic()
    found = falsum(program, folder, "falsify", "--fresh", "--budget", "1h", *known)["relations"]
    seconds = time.monotonic() - began
    if any(each["conclusion"] != "admitted" for each in found):
        sys.exit("a relation is no longer admitted")
    tried = sum(sum(each["effects"].values()) for each in found)
    print(f"Falsum admits {len(known)} relations in {seconds:.0f} s, after {tried} trials", flush=True)
    return known, seconds


def restart_times(program: Path, folder: Path, known: list[str], mutants: list[str]) -> dict[str, float]:
    """Seconds for each mutant on the plain path. A relation's time has its run with no mutant in it too."""
    found = falsum(program, folder, "falsify", "--fresh", "--plain", "--mutant", ",".join(mutants), *known)
    return {each["id"]: each["seconds"] / (len(mutants) + 1) for each in found["relations"]}


def baseline(rows: list[Any], costs: dict[str, float]) -> float:
    """In a random order of N mutants with K falsifiers, the first comes after (N + 1) / (K + 1) on average."""
    effects = [effect for row in rows for effect in row["effects"] if effect]
    rate = effects.count("falsified") / len(effects)
    print(f"{effects.count('falsified')} of {len(effects)} trials in the sample falsify", flush=True)
    total = 0.0
    for row in rows:
        in_files, at_start = (sum(column) for column in zip(*row["files"].values(), strict=True))
        tries = (in_files + 1) / (rate * (row["reached"] + at_start) + 1)
        print(f"  {row['id']}: {in_files} mutants in its files, {tries:.0f} tries of {costs[row['id']]:.1f} s")
        total += tries * costs[row["id"]]
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", default="100", metavar="N")
    parser.add_argument("--seed", default="1", metavar="N")
    parser.add_argument("--clean-runs", default="20", metavar="N")
    parser.add_argument("--program", type=Path, help="a built falsum (default: make a release build)")
    args = parser.parse_args()
    program = built(args.program)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary) / "vendure"
        subprocess.run(["cp", "-a", installed("vendure"), folder], check=True)
        known, seconds = admit(program, folder)
        drawing = ["--fresh", "--sample", args.sample, "--seed", args.seed, "--clean-runs", args.clean_runs]
        report = falsum(program, folder, "report", *drawing)
        drawn = [each["mutant"] for each in report["mutants"]]
        print(
            f"Of {len(drawn)} of {report['reached']} reached mutants, the relations detect {report['detected']}, and "
            f"{report['onlyBroke']} more only break a step. Clean runs: {report['clean']['verdicts']}",
            flush=True,
        )
        costs = restart_times(program, folder, known, random.Random(args.seed).sample(drawn, TIMED_MUTANTS))
    estimate = baseline(report["relations"], costs)
    print(f"A restart for each mutant would take an estimated {estimate:.0f} s: {estimate / seconds:.1f} times as long")


if __name__ == "__main__":
    main()
