"""What the benchmarks on the corpus share: their arguments, the program, and their output."""

import argparse
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import projects

REPOSITORY = Path(__file__).resolve().parent.parent
PLACES = argparse.ArgumentParser(add_help=False)
PLACES.add_argument("--home", type=Path, default=Path.home() / ".cache/falsum-bench", help="where to install")
PLACES.add_argument("--program", type=Path, help="default: a release build of this checkout")


def parser(description: str | None, usual: list[str]) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(description=description, parents=[PLACES])
    made.add_argument("projects", nargs="*", default=usual, metavar="PROJECT", help=f"default: {' '.join(usual)}")
    return made


def program(args: argparse.Namespace) -> Path:
    if args.program:
        return Path(args.program).resolve()
    subprocess.run(["cargo", "build", "--release", "--locked", "--target-dir", "target"], cwd=REPOSITORY, check=True)
    return REPOSITORY / "target/release/falsum"


def chosen(
    args: argparse.Namespace, known: dict[str, projects.Project] | None = None
) -> Iterator[tuple[projects.Project, Path]]:
    """Each project with the folder to install it in."""
    known = known or projects.corpus()
    if unknown := set(args.projects) - set(known):
        raise SystemExit(f"no such project: {' '.join(unknown)}")
    return ((known[name], args.home.resolve() / name / name) for name in args.projects)


def print_table(heads: list[str], rows: list[list[str]]) -> None:
    if rows:
        print("\n".join(f"| {' | '.join(row)} |" for row in [heads, ["---"] * len(heads), *rows]), end="\n\n")


def progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
