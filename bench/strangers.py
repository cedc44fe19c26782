#!/usr/bin/env python3
"""Run Falsum with no configuration on projects as a newcomer would bring them, and replay a sample of each."""

import json
import math
import shutil
import sys

import checks
import measure
import projects
import setting

REPLAYED = 30


def main() -> int:
    known = projects.corpus(projects.STRANGERS)
    parser = setting.parser(__doc__, list(known))
    parser.add_argument("--whole", action="store_true", help="judge all mutants of the long ones, and not a shard")
    args = parser.parse_args()
    program, rows, problems = setting.program(args), [], []
    for project, folder in setting.chosen(args, known):
        projects.install(project, folder)
        output, flags = folder.parent / "falsum.json", [] if args.whole else project.flags
        output.unlink(missing_ok=True)
        usage = measure.timed([program, "run", *flags, "--format", "json", "--output", output], folder, math.inf)
        row = [project.name, project.kind, str(usage.exit_code), " ".join(flags[1:]), f"{usage.seconds:.0f} s"]
        if output.exists():
            report = json.loads(output.read_text())
            shutil.rmtree(folder / ".falsum")
            replayed, wrong = checks.replay(report, project, folder, REPLAYED)
            problems += [f"{project.name}: {verdict}" for verdict in wrong]
            judged = sum(mutant["status"] != "Pending" for _, mutant in checks.mutants(report))
            row += [str(judged), str(replayed), str(len(wrong))]
        else:
            problems.append(f"{project.name}: no report; see {usage.log}")
        rows.append(row)
        setting.progress(" | ".join(row))
    setting.print_table(["Project", "Kind", "Exit", "Shard", "Time", "Judged", "Replayed", "Wrong"], rows)
    print(*problems, sep="\n")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
