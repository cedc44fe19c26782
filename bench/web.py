#!/usr/bin/env python3
"""Time five of Vendure's relations against a plain Playwright script, and count how often verdicts repeat."""

import argparse
import contextlib
import json
import math
import os
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
import urllib.request
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import measure

REPOSITORY = Path(__file__).resolve().parent.parent
ROUNDS = 15
# The relations that plain.cjs has too.
SCRIPTED = ["collection-routes", "collection-widen", "facets-narrow", "search-case", "sort-by-name"]


def built(program: Path | None) -> Path:
    if not program:
        subprocess.run(
            ["cargo", "build", "--release", "--locked", "--target-dir", "target"], cwd=REPOSITORY, check=True
        )
    return (program or REPOSITORY / "target/release/falsum").resolve()


def installed(example: str) -> Path:
    source = REPOSITORY / "examples" / example
    if not any((source / name).exists() for name in ["node_modules", ".venv"]):
        subprocess.run([source / "setup"], check=True)
    return source


@contextlib.contextmanager
def serving(example: str) -> Iterator[tuple[str, Path]]:
    """Start an example's app once. Yield its URL, and a folder in which Falsum finds it running."""
    source = installed(example)
    web = tomllib.loads((source / "falsum.toml").read_text())["web"]
    web.pop("falsify")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    web["url"] = web["url"].format(port=port)
    if "env-file" in web:
        web["env-file"] = str(source / web["env-file"])
    command, environment = ["sh", "-c", f"exec {web.pop('start')}"], {**os.environ, "PORT": port}
    quiet = subprocess.DEVNULL
    with (
        tempfile.TemporaryDirectory() as folder,
        ending(subprocess.Popen(command, cwd=source, env=environment, stdout=quiet, stderr=quiet)) as app,
    ):
        shutil.copytree(source / "relations", Path(folder) / "relations")
        keys = "".join(f"{key} = {json.dumps(value)}\n" for key, value in web.items())
        (Path(folder) / "falsum.toml").write_text(f"[web]\n{keys}")
        while not answers(web["url"] + web.get("ready", "")):
            if app.poll() is not None:
                raise SystemExit(f"{example} does not start")
            time.sleep(0.2)
        yield web["url"], Path(folder)


@contextlib.contextmanager
def ending(process: subprocess.Popen[bytes]) -> Iterator[subprocess.Popen[bytes]]:
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def answers(url: str) -> bool:
    try:
        urllib.request.urlopen(url).close()
    except OSError:
        return False
    return True


def verdicts(program: Path, folder: Path, *args: str) -> dict[str, str]:
    done = subprocess.run([program, "web", "run", "--format", "json", *args], cwd=folder, capture_output=True)
    relations = json.loads(done.stdout or sys.exit(done.stderr.decode()))["relations"]
    for relation in relations:
        if relation["verdict"] != "pass":
            print(relation["id"], relation["verdict"], relation["reason"], file=sys.stderr)
    return {relation["id"]: relation["verdict"] for relation in relations}


def speed(program: Path) -> None:
    """The two take turns, after a round that warms the app. Each starts its own browser."""
    with serving("vendure") as (url, folder):
        if set(verdicts(program, folder, *SCRIPTED).values()) != {"pass"}:
            raise SystemExit("a relation does not pass")
        cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
        library = max(cache.glob("falsum/playwright-core@*/node_modules/playwright-core"))
        browser = shutil.which("chromium-headless-shell") or shutil.which("chromium") or sys.exit("no Chromium")
        commands = [
            [str(program), "web", "run", *SCRIPTED, "--jobs", "1"],
            ["node", str(Path(__file__).with_name("plain.cjs")), str(library), browser, url],
        ]
        subprocess.run(commands[1], check=True)
        times = [[measure.timed(command, folder, math.inf).seconds for command in commands] for _ in range(ROUNDS)]
    ours, plain = (statistics.median(column) for column in zip(*times, strict=True))
    print(f"Falsum {ours:.2f} s, a plain script {plain:.2f} s: {ours / plain:.2f} times as long", flush=True)


def stability(program: Path, example: str, runs: int) -> None:
    """Every second run has a busy core beside it."""
    found = []
    with serving(example) as (_, folder):
        for run in range(runs):
            with ending(subprocess.Popen(["sh", "-c", "while :; do :; done" if run % 2 else ":"])):
                found.append(verdicts(program, folder))
    counts = [Counter(run[relation] for run in found) for relation in found[0]]
    same, violations = sum(max(count.values()) for count in counts), sum(count["violation"] for count in counts)
    print(f"{example}: {same} of {runs * len(counts)} verdicts identical, {violations} violations", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20, metavar="N", help="for stability; 0 leaves that out")
    parser.add_argument("--no-speed", action="store_true", help="do not time anything")
    parser.add_argument("--program", type=Path, help="a built falsum (default: make a release build)")
    args = parser.parse_args()
    program = built(args.program)
    if not args.no_speed:
        speed(program)
    for example in ["vendure", "datasette"] if args.runs else []:
        stability(program, example, args.runs)


if __name__ == "__main__":
    main()
