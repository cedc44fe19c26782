#!/usr/bin/env python3
"""Compare what `falsum plan` predicts with a cold campaign, each on a fresh copy of a project."""

import json
import math
import sys

import measure
import projects
import setting

USUAL = ["strsim", "semver", "go-semver", "uuid", "inflection", "cachetools", "pg-protocol", "zod"]
HEADS = ["Project", "Predicted", "Range", "Real", "Error", "Plan took", "Allowed"]


def main() -> int:
    args = setting.parser(__doc__, USUAL).parse_args()
    program, rows, misses = setting.program(args), [], []
    for project, folder in setting.chosen(args):
        output, words = folder.parent / "plan.json", [*project.source, *project.flags]
        projects.install(project, folder)
        flags = ["--jobs", measure.WORKERS, "--format", "json", "--output", str(output)]
        took = measure.timed([program, "plan", *words, *flags], folder, math.inf).seconds
        plan = json.loads(output.read_text())
        projects.install(project, folder)
        real = measure.falsum(program, folder, words)[0].usage.seconds
        error, allowed = plan["seconds"] - real, max(real / 5, plan["buildSeconds"] + plan["baselineSeconds"] + 10)
        times = [f"{plan['seconds']:.1f} s", f"{plan['low']:.0f} to {plan['high']:.0f} s", f"{real:.1f} s"]
        rows.append([project.name, *times, f"{error / real:+.0%}", f"{took:.1f} s", f"{allowed:.1f} s"])
        setting.progress(" | ".join(rows[-1]))
        if abs(error) > max(0.3 * real, 5) or took > allowed:
            misses.append(project.name)
    setting.print_table(HEADS, rows)
    for name in misses:
        print(f"{name}: the plan is off by over 30% and 5 s, or took too long")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
