#!/usr/bin/env python3
"""Time what a user waits for: the first verdict of a cold run, and a rerun after adding a test."""

import math
import re
import statistics
import sys
from pathlib import Path

import measure
import projects
import setting

ROUNDS = 3
HEADS = ["Project", "Suite", "First verdict", "Allowed", "Cold run", "Rerun after adding a test", "Allowed"]
# A line of the debug log, for a verdict that tests have given.
VERDICT = re.compile(r'^\s*([\d.]+)s .* judged mutant=\w+ verdict="(killed|timeout|survived)"', re.MULTILINE)


def suite_seconds(project: projects.Project, folder: Path) -> float:
    """The median time of the project's own build and tests, after an edit to the file that gets the new test."""
    path = folder / project.new_test[0]
    text, times = path.read_text(), []
    projects.shell(project.test, folder)
    for count in range(ROUNDS):
        path.write_text(text + "\n" * (count + 1))
        times.append(measure.timed(["sh", "-c", project.test], folder, math.inf).seconds)
    return statistics.median(times)


def times(program: Path, project: projects.Project, folder: Path) -> list[float]:
    projects.install(project, folder)
    suite, paths = suite_seconds(project, folder), project.raced or project.source
    projects.install(project, folder)
    cold = measure.falsum(program, folder, paths)[0].usage.seconds
    first = VERDICT.search((folder / ".falsum/debug.log").read_text())
    path, test = project.new_test
    with (folder / path).open("a") as file:
        file.write(f"\n{test}\n")
    rerun = measure.falsum(program, folder, paths)[0].usage.seconds
    return [suite, float(first[1]) if first else math.inf, 2 * suite + 3, cold, rerun, 2 * suite + cold / 10]


def main() -> int:
    usual = [name for name, project in projects.corpus().items() if project.new_test]
    args = setting.parser(__doc__, usual).parse_args()
    program, rows, is_within = setting.program(args), [], True
    for project, folder in setting.chosen(args):
        found = times(program, project, folder)
        is_within &= found[1] <= found[2] and found[4] <= found[5]
        rows.append([project.name, *(f"{seconds:.1f} s" for seconds in found)])
        setting.progress(" ".join(rows[-1]))
    setting.print_table(HEADS, rows)
    return 0 if is_within else 1


if __name__ == "__main__":
    sys.exit(main())
