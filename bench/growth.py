#!/usr/bin/env python3
"""Time a cold run on generated projects, and on the same with ten times the tests or the files."""

import argparse
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import measure
import projects
import setting

MOST_GROWTH = 12
PYTHON = "def fee(total):\n    if total > 100:\n        return 0\n    return total + {number}\n"
PYTHON_TEST = """from shop.fees{number} import fee


def test_small():
    assert fee(100) == 100 + {number}


def test_large():
    assert fee(500) == 0
"""
FUNCTION = "function f{number}(a) {{\n  return a >= 0 ? a + 1 : 0;\n}}\nexports.f{number} = f{number};\n"
TEST = "it('t{number}', () => assert.equal(m.f{function}({number} + 5), {number} + 6));\n"


def python_files(count: int) -> tuple[dict[str, str], list[str]]:
    files = {"pyproject.toml": "[project]\nname = 'shop'\nversion = '1'\n", "shop/__init__.py": ""}
    for number in range(count):
        files[f"shop/fees{number}.py"] = PYTHON.format(number=number)
        files[f"tests/test_fees{number}.py"] = PYTHON_TEST.format(number=number)
    return files, ["python3 -m venv .venv", ".venv/bin/pip install -q pytest"]


def node_tests(script: str, package: str) -> Callable[[int], tuple[dict[str, str], list[str]]]:
    def generate(count: int) -> tuple[dict[str, str], list[str]]:
        tests = "".join(TEST.format(number=number, function=number % 5) for number in range(count))
        files = {
            "package.json": f'{{ "scripts": {{ "test": "{script}" }} }}',
            "m.js": "".join(FUNCTION.format(number=number) for number in range(5)),
            "test/m.test.js": "const assert = require('node:assert');\nconst m = require('../m.js');\n" + tests,
        }
        return files, [f"npm install -D --ignore-scripts {package}"]

    return generate


SHAPES = {
    "Python files": (python_files, 50),
    "tests in one vitest file": (node_tests("vitest run --globals", "vitest@5"), 500),
    "tests in one jest file": (node_tests("jest", "jest@30"), 500),
}


def cold_run(program: Path, folder: Path, files: dict[str, str], setup: list[str]) -> measure.Usage:
    shutil.rmtree(folder, ignore_errors=True)
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    for command in setup:
        projects.shell(command, folder)
    return measure.falsum(program, folder, [])[0].usage


def main() -> int:
    args = argparse.ArgumentParser(description=__doc__, parents=[setting.PLACES]).parse_args()
    program, folder, rows, worst = setting.program(args), args.home.resolve() / "growth/growth", [], 0.0
    for name, (generate, count) in SHAPES.items():
        one, ten = (cold_run(program, folder, *generate(size)) for size in (count, 10 * count))
        growth = [ten.seconds / one.seconds, ten.total_megabytes / one.total_megabytes]
        sizes = [f"{usage.seconds:.1f} s, {usage.total_megabytes:.0f} MB" for usage in (one, ten)]
        rows.append([f"{count} {name}", *sizes, *(f"{times:.1f}" for times in growth)])
        setting.progress(" ".join(rows[-1]))
        worst = max(worst, *growth)
    setting.print_table(["Project", "Once", "Ten times", "Time grows", "Memory grows"], rows)
    return 0 if worst <= MOST_GROWTH else 1


if __name__ == "__main__":
    sys.exit(main())
