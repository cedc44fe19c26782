#!/usr/bin/env python3
"""Time each step on a real project of over 100,000 lines, on a generated one, and on one of ten times its size."""

import argparse
import json
import math
import shutil
import sys
from pathlib import Path

import measure
import projects
import setting

MOST_GROWTH = 12
MOST_FOR_LIST = 1024
FUNCTIONS_IN_FILE = 40
FUNCTION = '''def fee_{number}(order, rates, log):
    """The fee of one order."""
    total = sum_of(order)
    if total > rates.limit:
        log.append(order)
        return None
    for item in order:
        total += rates.of(item) * {number}
    return total

'''
TEST = """import unittest

from shop.part{part}.fees{index} import sum_of


class Sums(unittest.TestCase):
    def test_sum(self):
        self.assertTrue(sum_of([1, 2]))
"""
# One quick test file, and none of the tables that it loads, as with the generated projects.
REAL_SETTINGS = """paths = ['pygments']
exclude = ['_mapping.py']
args = ['--noconftest', 'tests/test_modeline.py']
"""
REAL = projects.Project(
    "pygments",
    "",
    ["pygments@2.19.2"],
    registry="pypi",
    setup=["python3 -m venv .venv", ".venv/bin/pip install -q -e . pytest"],
    files={"falsum.toml": REAL_SETTINGS},
)
FORMATS = ["table", "json", "html", "sarif", "markdown", "junit"]
STEPS = {
    "`list`": ["list"],
    "`run`: switching and the store": ["run", "--jobs", measure.WORKERS],
    "`triage`": ["triage"],
    **{f"`results` as {name}": ["results", "--format", name] for name in FORMATS},
}


def generate(folder: Path, lines: int) -> None:
    """Each package has one quick test, so that the time is Falsum's own and nearly every mutant is in each report."""
    shutil.rmtree(folder, ignore_errors=True)
    text = "def sum_of(order):\n    return sum(order)\n" + "".join(
        FUNCTION.format(number=n) for n in range(FUNCTIONS_IN_FILE)
    )
    files = {"pyproject.toml": "[project]\nname = 'shop'\nversion = '1'\n"}
    for index in range(math.ceil(lines / text.count("\n"))):
        files |= {f"shop/part{index // 50}/fees{index}.py": text, f"shop/part{index // 50}/__init__.py": ""}
        files.setdefault(f"tests/test_part{index // 50}.py", TEST.format(part=index // 50, index=index))
    for path, content in {**files, "shop/__init__.py": "", "tests/__init__.py": ""}.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(content)


def steps(program: Path, folder: Path, lines: int | None) -> list[measure.Usage]:
    """With no `lines`, of the real project."""
    if lines:
        generate(folder, lines)
    else:
        projects.install(REAL, folder)
    usages, output = [], folder.parent / "output"
    for name, words in STEPS.items():
        output.unlink(missing_ok=True)
        usages.append(measure.timed([program, *words, "--output", output], folder, math.inf))
        if not output.exists():
            raise SystemExit(f"{name} wrote nothing; see the log in {folder.parent}")
        setting.progress(
            f"{lines or REAL.name}, {name}: {usages[-1].seconds:.1f} s, {usages[-1].peak_megabytes:.0f} MB"
        )
    measure.timed([program, "status", "--format", "json", "--output", output], folder, math.inf)
    setting.progress(f"{lines or REAL.name}: {json.loads(output.read_text())['judged']} mutants")
    return usages


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, parents=[setting.PLACES])
    parser.add_argument("--lines", type=int, default=100_000, help="of the smaller project")
    args = parser.parse_args()
    program, folder = setting.program(args), args.home.resolve() / "scale/scale"
    real, small, large = (steps(program, folder, lines) for lines in (None, args.lines, 10 * args.lines))
    rows, worst = [], 0.0
    for name, own, one, ten in zip(STEPS, real, small, large, strict=True):
        growth = [ten.seconds / one.seconds, ten.peak_megabytes / one.peak_megabytes]
        sizes = [f"{usage.seconds:.1f} s, {usage.peak_megabytes:.0f} MB" for usage in (own, one, ten)]
        rows.append([name, *sizes, *(f"{times:.1f}" for times in growth)])
        worst = max(worst, *growth)
    setting.print_table(
        ["Step", REAL.name, f"{args.lines:,} lines", f"{10 * args.lines:,} lines", "Time grows", "Memory grows"], rows
    )
    return 0 if worst <= MOST_GROWTH and large[0].peak_megabytes < MOST_FOR_LIST else 1


if __name__ == "__main__":
    sys.exit(main())
