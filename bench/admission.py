#!/usr/bin/env python3
"""Time the admission of Vendure's relations against a restart for each mutant, and see what they then detect."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from web import built, installed

TIMED_MUTANTS = 3
LEAST_ADMITTED = 10


def falsum(program: Path, folder: Path, *args: str) -> Any:
    done = subprocess.run([program, "web", *args, "--format", "json"], cwd=folder, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def admit(program: Path, folder: Path) -> float:
    """The baseline ends at a falsifier, so it is defined only for the relations that are known to have one."""
    known = [each["id"] for each in falsum(program, folder, "check")["relations"] if each["state"] == "admitted"]
    if len(known) < LEAST_ADMITTED:
        sys.exit(f"only {len(known)} relations are admitted")
    began = time.monotonic()
    found = falsum(program, folder, "falsify", "--fresh", "--budget", "1h", *known)["relations"]
    seconds = time.monotonic() - began
    if any(each["conclusion"] != "admitted" for each in found):
        sys.exit("a relation is no longer admitted")
    tried = sum(sum(each["effects"].values()) for each in found)
    print(f"Falsum admits {len(known)} relations in {seconds:.0f} s, after {tried} trials", flush=True)
    return seconds


def restarted(program: Path, folder: Path, row: Any) -> Any:
    """Try some of the mutants that run only at the start, each with a splice and a start of its own."""
    mutants = ",".join(row["drawnAtStart"][:TIMED_MUTANTS])
    return falsum(program, folder, "falsify", "--fresh", "--plain", "--mutant", mutants, row["id"])["relations"][0]


def share(effects: list[str | None], what: str) -> float:
    tried = [effect for effect in effects if effect]
    print(f"{tried.count('falsified')} of {len(tried)} trials of mutants {what} falsify")
    return tried.count("falsified") / len(tried)


def baseline(rows: list[Any], plain: list[Any]) -> list[float]:
    """In a random order of N mutants with K falsifiers, the first comes after (N + 1) / (K + 1) on average.

    K is what the sample's rate over all relations gives, and one more for the known falsifier, which is never drawn.
    The second estimate takes the mutants that run only at the start to falsify as often as the reached ones.
    """
    reached = share([effect for row in rows for effect in row["effects"]], "that are reached")
    loaded = share([trial.get("effect") for each in plain for trial in each["trials"]], "that run only at the start")
    totals = [0.0, 0.0]
    for row, each in zip(rows, plain, strict=True):
        in_files, at_start = (sum(column) for column in zip(*row["files"].values(), strict=True))
        # The time has one run with no mutant in it, which is counted as a whole try.
        seconds = each["seconds"] / (len(each["trials"]) + 1)
        tries = [(in_files + 1) / (reached * row["reached"] + rate * at_start + 2) for rate in [loaded, reached]]
        print(f"  {row['id']}: {in_files} mutants in its files, {tries[0]:.0f} tries of {seconds:.1f} s")
        totals = [total + count * seconds for total, count in zip(totals, tries, strict=True)]
    return totals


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
        seconds = admit(program, folder)
        drawing = ["--fresh", "--sample", args.sample, "--seed", args.seed, "--clean-runs", args.clean_runs]
        report = falsum(program, folder, "report", *drawing)
        drawn = [each["mutant"] for each in report["mutants"]]
        print(
            f"Of {len(drawn)} of {report['reached']} reached mutants, the relations detect {report['detected']}, and "
            f"{report['onlyBroke']} more only break a step. Clean runs: {report['clean']['verdicts']}",
            flush=True,
        )
        by_template = sum(
            "falsified" in each for each in zip(*(row["effects"] for row in report["relations"]), strict=True)
        )
        print(f"{by_template} of those detected fail a template's own comparison", flush=True)
        plain = [restarted(program, folder, row) for row in report["relations"]]
    for name, estimate in zip(
        ["as sampled", "if all falsify alike"], baseline(report["relations"], plain), strict=True
    ):
        print(f"A restart for each mutant takes {estimate:.0f} s ({name}): {estimate / seconds:.1f} times as long")


if __name__ == "__main__":
    main()
