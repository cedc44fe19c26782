#!/usr/bin/env python3
"""Splice every mutant that Falsum calls equivalent into the corpus projects, and fail if their tests kill any."""

import json
import shlex
import sys
from pathlib import Path

import checks
import projects
import setting
from measure import Report


def report_of(program: Path, command: str, project: projects.Project, folder: Path) -> Report:
    output = folder.parent / "equivalents.json"
    flags = ["--operators", "all", "--format", "json", "--output", str(output)]
    projects.shell(shlex.join([str(program), command, *project.source, *flags]), folder)
    report: Report = json.loads(output.read_text())
    return report


def proved(report: Report) -> set[str]:
    every = (mutant for _, mutant in checks.mutants(report))
    return {mutant["id"] for mutant in every if mutant.get("statusReason", "").startswith("equivalent")}


def check(program: Path, project: projects.Project, folder: Path) -> tuple[list[str], list[str]]:
    """Return the project's row, and the proved mutants that its tests kill."""
    projects.install(project, folder)
    # A listing asks the prover about every mutant, whatever its verdict would be. Only a run compares bytecode.
    report = report_of(program, "list", project, folder)
    ids, count = proved(report), len(list(checks.mutants(report)))
    if project.registry == "pypi":
        ids |= proved(report_of(program, "run", project, folder))
    for file in report["files"].values():
        file["mutants"] = [
            {**mutant, "status": "Ignored", "statusReason": ""} for mutant in file["mutants"] if mutant["id"] in ids
        ]
    replayed, wrong = checks.replay(report, project, folder, len(ids)) if ids else (0, [])
    # One that does not compile is out of the score either way, and a run reports it as such.
    killed = [verdict for verdict in wrong if verdict.endswith("fails")]
    for verdict in wrong:
        setting.progress(f"{project.name}: {verdict}")
    return [project.name, *map(str, [count, len(ids), replayed - len(wrong) + len(killed), len(killed)])], killed


def main() -> int:
    args = setting.parser(__doc__, list(projects.corpus())).parse_args()
    program, rows, is_sound = setting.program(args), [], True
    for project, folder in setting.chosen(args):
        row, killed = check(program, project, folder)
        rows.append(row)
        is_sound &= not killed
        setting.progress(" ".join(row))
    setting.print_table(["Project", "Mutants", "Proved", "Replayed", "Killed"], rows)
    return 0 if is_sound else 1


if __name__ == "__main__":
    sys.exit(main())
