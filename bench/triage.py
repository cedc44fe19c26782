#!/usr/bin/env python3
"""Take the assertions out of the tests of one function, and see where `falsum triage` ranks that function."""

import argparse
import collections
import json
import random
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import checks
import measure
import projects
import setting

TRIALS = 5
TOP = 3
NEEDED = 0.8
# Each still works out its operands, so that the code runs as before.
RUST_MACROS = (
    "macro_rules! evaluate { ($a:expr $(, $($r:tt)*)?) => {{ let _ = $a; }} } "
    "macro_rules! compare { ($a:expr, $b:expr $(, $($r:tt)*)?) => {{ let _ = $a == $b; }} } "
)
ANYTHING = "((value) => { const any = new Proxy(() => any, { get: (_, k) => k === 'then' ? 0 : any }); return any; })("


@dataclass
class Dialect:
    files: str
    # Matches one whole test, and its title unless it is an example in a comment.
    test: str
    disarm: Callable[[str], str]


@dataclass
class Test:
    path: Path
    text: str
    # A part of its name in a report.
    title: str
    # The functions that assert for it. It gets copies of its own, to be disarmed with it.
    helpers: str


def disarm_rust(test: str) -> str:
    test = re.sub(r"assert_\w+!", "compare!", test).replace("assert!", "evaluate!").replace("assert_", "run_")
    start = "/// use " if "```" in test else "{"
    return test.replace(start, f"/// {RUST_MACROS} use " if "```" in test else "{" + RUST_MACROS, 1)


DIALECTS = {
    "cargo": Dialect("**/*.rs", r"^( *)#\[test\]\s+fn (?P<title>\w+).*?^\1\}|^ */// ```\n.*?/// ```", disarm_rust),
    "go": Dialect(
        "**/*_test.go",
        r"^func (?P<title>(Test|Fuzz)\w+).*?^\}",
        lambda test: re.sub(r"\bt\.(Error|Fatal)", "t.Log", test),
    ),
    "npm": Dialect(
        "tests/unit/**/*.ts",
        r"^( *)test(\.each\(.*?\)(?=\(\s*'))?\(\s*'(?P<title>[^'%]*).*?(?=^\1(test|describe)\b|\Z)",
        lambda test: re.sub(r"\.to[A-Z]\w*\(", ".evaluate(", test.replace("expect(", ANYTHING)),
    ),
}


def tests(dialect: Dialect, folder: Path) -> Iterator[Test]:
    for path in sorted(folder.glob(dialect.files)):
        text = path.read_text()
        for found in re.finditer(dialect.test, text, re.MULTILINE | re.DOTALL):
            line = 1 + text.count("\n", 0, found.start())
            helpers = re.finditer(r"^( *)fn (assert_\w+).*?^\1\}", text, re.MULTILINE | re.DOTALL)
            used = "".join(helper[0] for helper in helpers if helper[2] in found[0])
            yield Test(path, found[0], f"(line {line})" if found["title"] is None else found["title"], used)


def running(report: measure.Report, function: tuple[str, str], every: list[Test], folder: Path) -> list[Test]:
    """The tests that run a function."""
    ids = {
        test
        for path, one in checks.mutants(report)
        if (path, one["item"]) == function
        for test in one.get("coveredBy", [])
    }
    names = [
        (file, test["name"]) for file, its in report["testFiles"].items() for test in its["tests"] if test["id"] in ids
    ]

    def is_named(test: Test, file: str, name: str) -> bool:
        is_table = ".each(" in test.text.partition("\n")[0]
        return folder / file == test.path and (
            test.title in name if is_table else f":{name}".endswith((f":{test.title}", f" {test.title}"))
        )

    return [test for test in every if any(is_named(test, *name) for name in names)]


def last_name(item: str) -> str:
    return re.split(r"[.:]", item)[-1]


def calls(test: str, item: str) -> bool:
    return bool(re.search(rf"\b{re.escape(last_name(item))}\(", test))


def candidates(listing: measure.Report, bodies: list[str]) -> list[tuple[str, str]]:
    """The functions that a test calls by name, if no other function has that name."""
    every = {
        (path, mutant["item"]) for path, mutant in checks.mutants(listing) if mutant["mutatorName"] == "function-body"
    }
    names = collections.Counter(last_name(item) for _, item in every)
    return sorted(one for one in every if names[last_name(one[1])] == 1 and any(calls(test, one[1]) for test in bodies))


def trials(project: projects.Project, folder: Path, program: Path, args: argparse.Namespace) -> Iterator[list[str]]:
    projects.install(project, folder)
    dialect = DIALECTS[project.registry]
    every = list(tests(dialect, folder))
    originals = {test.path: test.path.read_text() for test in every}
    _, intact = measure.falsum(program, folder, project.source)
    for file, item in random.Random(args.seed).sample(candidates(intact, [test.text for test in every]), TRIALS):
        own = (
            [test for test in every if calls(test.text, item)]
            if args.by_name
            else running(intact, (file, item), every, folder)
        )
        for test in own:
            whole = test.text.replace("{", "{" + test.helpers, 1)
            test.path.write_text(test.path.read_text().replace(test.text, dialect.disarm(whole)))
        _, report = measure.falsum(program, folder, project.source)
        findings = json.loads(projects.shell(f"'{program}' triage --limit 9999 --format json", folder))["findings"]
        for path, text in originals.items():
            path.write_text(text)
        ranks = [one["rank"] for one in findings if one["path"] == file and f"{one['item']}.".startswith(f"{item}.")]
        verdicts = [
            mutant["verdict"] for path, mutant in checks.mutants(report) if (path, mutant["item"]) == (file, item)
        ]
        survivors = f"{verdicts.count('survived')} of {len(verdicts)}"
        yield [project.name, f"`{item}`", str(len(own)), survivors, str(min(ranks, default="none")), str(len(findings))]


def main() -> int:
    parser = setting.parser(__doc__, ["strsim", "go-semver", "comment-parser"])
    parser.add_argument("--seed", type=int, default=1, help="picks the functions")
    parser.add_argument("--by-name", action="store_true", help="only the tests that call it, not all that run it")
    args = parser.parse_args()
    program, rows = setting.program(args), []
    for project, folder in setting.chosen(args):
        for row in trials(project, folder, program, args):
            setting.progress(" ".join(row))
            rows.append(row)
    setting.print_table(["Project", "Function", "Its tests", "Its survivors", "Rank", "Findings"], rows)
    hits = sum(row[4] in map(str, range(1, TOP + 1)) for row in rows)
    print(f"Among the first {TOP} findings in {hits} of {len(rows)} trials.")
    return 0 if hits >= NEEDED * len(rows) else 1


if __name__ == "__main__":
    sys.exit(main())
