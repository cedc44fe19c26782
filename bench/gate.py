"""Timing the gate on a one-line change, and a rerun with nothing changed."""

import math
import statistics
from pathlib import Path

import measure
from projects import Project, shell

ROUNDS = 3
HEADS = ["Project", "Own edit, build and test", "Allowed", "First gate", "Later gates", "Mutants", "Cold run", "Rerun"]
COMMIT = "git add -A && git -c user.name=bench -c user.email=bench@example.test commit -qm change"


def toggle(project: Project, folder: Path) -> None:
    """Make the project's edit, or take it back."""
    path, old, new = project.edit
    text = (folder / path).read_text()
    (folder / path).write_text(text.replace(new, old, 1) if new in text else text.replace(old, new, 1))


def row(program: Path, project: Project, folder: Path) -> list[str]:
    """`folder` is a fresh copy. Each gate follows the project's own tests on the same edit."""
    (folder / ".gitignore").write_text("node_modules\ntarget\n")
    shell(f"{project.test} && git init -q && {COMMIT}", folder)
    cold, rerun = (measure.falsum(program, folder, project.source)[0].usage.seconds for _ in range(2))
    own, gates = [], []
    for _ in range(1 + ROUNDS):
        toggle(project, folder)
        own.append(measure.timed(["sh", "-c", project.test], folder, math.inf).seconds)
        shell("git add -A", folder)
        campaign, report = measure.falsum(program, folder, [*project.source, "--staged"], "gate")
        gates.append(campaign.usage.seconds)
        shell(COMMIT, folder)
    count = sum(len(file["mutants"]) for file in report["files"].values())
    usual = statistics.median(own)
    times = [f"{seconds:.1f} s" for seconds in [usual, 2 * usual + 2, gates[0], statistics.median(gates[1:])]]
    return [project.name, *times, str(count), f"{cold:.1f} s", f"{rerun:.2f} s ({rerun / cold:.1%})"]
