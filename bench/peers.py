"""Installing and running each of the other tools, and reading what it found."""

import json
import math
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import checks
from measure import WORKERS, Campaign, Report, Survivor, Usage, from_schema, timed
from projects import CORPUS, Project, shell


@dataclass
class Race:
    tool: str
    # A fresh copy of the project.
    folder: Path
    paths: list[str]
    # Where tools are installed.
    home: Path
    # Seconds after which to stop cargo-gamma.
    limit: float
    project: Project
    # Falsum's, for the loop that has no mutants of its own.
    report: Report

    @property
    def version(self) -> str:
        return str(CORPUS["peers"][self.tool])

    def cargo_install(self) -> Path:
        shell(f"cargo install --locked --root '{self.home}' {self.tool}@{self.version}", self.folder.parent)
        return self.home / "bin" / self.tool

    def pip_install(self, program: str) -> Path:
        shell(f".venv/bin/pip install {self.tool}=={self.version}", self.folder)
        return self.folder / ".venv/bin" / program


def located(line: str) -> Survivor:
    path, number, _column, description = line.split(":", 3)
    return Survivor(path, int(number), description.strip())


def cargo_mutants(race: Race) -> Campaign:
    files = [f"--file={path if path.endswith('.rs') else f'{path}/**'}" for path in race.paths]
    usage = timed([race.cargo_install(), "mutants", "--jobs", WORKERS, *files], race.folder, math.inf)
    results = race.folder / "mutants.out"
    outcomes = {name: usage.read(results / f"{name}.txt").splitlines() for name in ["caught", "missed", "timeout"]}
    return Campaign(race.tool, usage, sum(map(len, outcomes.values())), list(map(located, outcomes["missed"])))


def cargo_gamma(race: Race) -> Campaign:
    # Its memory control needs systemd. Its log is read, since a stopped campaign leaves no report.
    flags = ["--jobs", WORKERS, "--no-relaunch", "--memory", "off"]
    usage = timed([race.cargo_install(), "gamma", "run", *flags], race.folder, race.limit)
    pattern = "target/cargo-gamma/cache/*/gamma-progress.log"
    log = usage.read(next(race.folder.glob(pattern), race.folder / pattern))
    verdicts = re.findall(r"^\s*(killed|survived|timeout|outofmem) (.*)", log, re.MULTILINE | re.IGNORECASE)
    survivors = [located(line) for verdict, line in verdicts if verdict.lower() == "survived"]
    return Campaign(race.tool, usage, len(verdicts), survivors)


def stryker(race: Race) -> Campaign:
    runner = "vitest" if (race.folder / "node_modules/vitest").exists() else "jest"
    packages = " ".join(f"@stryker-mutator/{name}@{race.version}" for name in ["core", f"{runner}-runner"])
    shell(f"npm install -D --ignore-scripts {packages}", race.folder)
    patterns = [path if Path(path).suffix else f"{path}/**/*.ts?(x)" for path in race.paths]
    globs = ",".join([*patterns, "!**/*.spec.*"])
    flags = ["--testRunner", runner, "--coverageAnalysis", "perTest", "--reporters", "json", "--concurrency", WORKERS]
    usage = timed([race.folder / "node_modules/.bin/stryker", "run", "--mutate", globs, *flags], race.folder, math.inf)
    return from_schema(race.tool, usage, json.loads(usage.read(race.folder / "reports/mutation/mutation.json")))


def mutmut(race: Race) -> Campaign:
    program = race.pip_install("mutmut")
    with (race.folder / "pyproject.toml").open("a") as settings:
        # It copies only its source paths, and a file cannot be imported without its package.
        folders = sorted({Path(path).parts[0] for path in race.paths})
        chosen = [path if path.endswith(".py") else f"{path}/*" for path in race.paths]
        settings.write(f"\n[tool.mutmut]\nsource_paths = {folders}\nonly_mutate = {chosen}\n")
    usage = timed([program, "run", "--max-children", WORKERS], race.folder, math.inf)
    listing = shell(".venv/bin/mutmut results --all true", race.folder)
    verdicts = re.findall(r"(\S+)\.x[_ǁ](\S+)__mutmut_(\d+): (killed|survived|timeout)", listing)
    survivors = [
        Survivor(module.replace(".", "/"), 0, f"{name} {number}", item=name.replace("ǁ", "."))
        for module, name, number, verdict in verdicts
        if verdict == "survived"
    ]
    return Campaign(race.tool, usage, len(verdicts), survivors)


def irradiate(race: Race) -> Campaign:
    output = race.folder.parent / "irradiate.json"
    output.unlink(missing_ok=True)
    flags = ["--workers", WORKERS, "--python", ".venv/bin/python", "--report", "json", "--output", str(output)]
    usage = timed([race.pip_install("irradiate"), "run", *race.paths, *flags], race.folder, math.inf)
    return from_schema(race.tool, usage, json.loads(usage.read(output)))


def pytest_gremlins(race: Race) -> Campaign:
    flags = [f"--gremlin-targets={','.join(race.paths)}", f"--gremlin-workers={WORKERS}", "--gremlin-report=json"]
    usage = timed([race.pip_install("pytest"), "--gremlins", *flags], race.folder, math.inf)
    results = json.loads(usage.read(race.folder / "coverage/gremlins/gremlins.json"))["results"]
    survivors = [
        Survivor(each["file_path"].removeprefix(f"{race.folder}/"), each["line_number"], each["description"])
        for each in results
        if each["status"] == "survived"
    ]
    tested = sum(each["status"] in ("zapped", "survived", "timeout") for each in results)
    return Campaign(race.tool, usage, tested, survivors)


def gremlins(race: Race) -> Campaign:
    package = f"github.com/go-gremlins/gremlins/cmd/gremlins@v{race.version}"
    shell(f"GOBIN='{race.home}/bin' go install {package}", race.folder.parent)
    # By default it allows three times a cached `go test`, which is too little to compile a mutant in.
    flags = ["--workers", WORKERS, "--timeout-coefficient", "30", "--output", "gremlins.json"]
    usage = timed([race.home / "bin/gremlins", "unleash", *flags], race.folder, math.inf)
    files = json.loads(usage.read(race.folder / "gremlins.json"))["files"]
    mutants = [(file["file_name"], mutant) for file in files for mutant in file["mutations"]]
    survivors = [Survivor(path, each["line"], each["type"]) for path, each in mutants if each["status"] == "LIVED"]
    tested = sum(each["status"] in ("KILLED", "LIVED", "TIMED OUT") for _, each in mutants)
    return Campaign(race.tool, usage, tested, survivors)


def mewt(race: Race) -> Campaign:
    program = race.cargo_install()
    flags = ["--comprehensive", "--test.cmd", race.project.test]
    usage = timed([program, "run", *race.paths, *flags], race.folder, math.inf)
    results = json.loads(shell(f"'{program}' results --all --format json", race.folder))["results"]
    # It counts a mutant that does not compile as caught.
    tested = [each for each in results if "Compiler run failed" not in each["outcome"]["output"]]
    survivors = [
        Survivor(each["target"]["path"], each["mutant"]["line_offset"] + 1, each["mutant"]["mutation_slug"])
        for each in tested
        if each["outcome"]["status"] == "Uncaught"
    ]
    return Campaign(race.tool, usage, len(tested), survivors)


def serial_loop(race: Race) -> Campaign:
    """MuTON's method on Falsum's mutants: time the tests, then splice each in and test, with twice that time."""
    began = time.monotonic()
    if not checks.passes(race.project.test, race.folder, 3600):
        raise SystemExit(f"the tests in {race.folder} fail with no mutant")
    limit, tested, survivors = 2 * (time.monotonic() - began), 0, []
    for path, mutant in checks.mutants(race.report):
        source = race.report["files"][path]["source"]
        (race.folder / path).write_bytes(checks.spliced(source, mutant).encode())
        if checks.passes(race.project.test, race.folder, limit) and mutant["status"] != "Ignored":
            survivors.append(Survivor(path, mutant["location"]["start"]["line"], mutant["mutatorName"]))
        (race.folder / path).write_bytes(source.encode())
        tested += mutant["status"] != "CompileError"
    return Campaign(race.tool, Usage(time.monotonic() - began, 0, False, []), tested, survivors)


PEERS: dict[str, Callable[[Race], Campaign]] = {
    "cargo-mutants": cargo_mutants,
    "cargo-gamma": cargo_gamma,
    "StrykerJS": stryker,
    "mutmut": mutmut,
    "irradiate": irradiate,
    "pytest-gremlins": pytest_gremlins,
    "gremlins": gremlins,
    "mewt": mewt,
    "serial loop": serial_loop,
}
