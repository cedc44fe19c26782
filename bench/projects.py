"""Installing the corpus projects."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

CORPUS = tomllib.loads(Path(__file__).with_name("corpus.toml").read_text())
STRANGERS = tomllib.loads(Path(__file__).with_name("strangers.toml").read_text())


@dataclass
class Project:
    name: str
    kind: str
    packages: list[str]
    registry: str = "cargo"
    source: list[str] = field(default_factory=list)
    # The files that Falsum and its peers are timed on, if not all of the source.
    raced: list[str] = field(default_factory=list)
    # For `falsum run`.
    flags: list[str] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    setup: list[str] = field(default_factory=list)
    build: str = "cargo test --workspace --no-run"
    test: str = "cargo test --workspace"
    replay: int = 60
    # A change of one line to time the gate on: the file, the old text and the new.
    edit: list[str] = field(default_factory=list)
    # A test to time a rerun with: the file, and the text to add at its end.
    new_test: list[str] = field(default_factory=list)
    peers: list[str] = field(default_factory=list)
    # Programs that the manifest names but the package leaves out. Cargo needs something there.
    left_out: list[str] = field(default_factory=list)
    # A peer's survivors that change nothing, as "path:line", each with the reason.
    equivalent: dict[str, str] = field(default_factory=dict)


def corpus(listing: dict[str, Any] = CORPUS) -> dict[str, Project]:
    return {name: Project(name, **entry) for name, entry in listing["projects"].items()}


def shell(command: str, folder: Path) -> str:
    done = subprocess.run(command, shell=True, cwd=folder, text=True, capture_output=True, check=False)
    if done.returncode:
        raise SystemExit(f"`{command}` failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def download(registry: str, package: str, scratch: Path) -> Path:
    """Return a folder with the package's files."""
    name, version = package.rsplit("@", 1)
    if registry == "debian":
        shell(f"apt-get download {name}={version} && dpkg-deb -x *.deb files", scratch)
        return min(scratch.glob("files/**/go.mod"), key=lambda manifest: len(manifest.parts)).parent
    if registry == "go":
        return Path(json.loads(shell(f"go mod download -json {package}", scratch))["Dir"])
    if registry == "cargo":
        shell(f"cargo info {package}", scratch)
        cargo_home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
        packed = next(cargo_home.glob(f"registry/cache/*/{name}-{version}.crate"))
    else:
        from_pypi = f"{sys.executable} -m pip download --no-deps --no-binary {name} {name}=={version}"
        shell(f"npm pack {package}" if registry == "npm" else from_pypi, scratch)
        packed = next(scratch.glob("*gz"))
    with tarfile.open(packed) as archive:
        archive.extractall(scratch / "files", filter="data")
    return next((scratch / "files").iterdir())


def unpack(registry: str, package: str, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(download(registry, package, Path(scratch)), folder)
    shell("chmod -R u+w .", folder)


def renew_go_cache(home: Path) -> None:
    """Leave the standard library compiled, as Rust's is, and nothing that an earlier tool has built."""
    standard, own = home / "go-standard", home / "go-cache"
    shell(f"GOCACHE='{standard}' go build std", home)
    shutil.rmtree(own, ignore_errors=True)
    os.environ["GOCACHE"] = str(shutil.copytree(standard, own))


def install(project: Project, folder: Path) -> None:
    """Unpack a fresh copy with its dependencies installed and nothing built.

    Publishing takes a workspace apart, so one of several crates is put together again.
    """
    shutil.rmtree(folder, ignore_errors=True)
    if len(project.packages) == 1:
        unpack(project.registry, project.packages[0], folder)
    else:
        names = [crate.split("@")[0] for crate in project.packages]
        for crate, name in zip(project.packages, names, strict=True):
            unpack(project.registry, crate, folder / name)
        patches = "".join(f'{name} = {{ path = "{name}" }}\n' for name in names)
        manifest = f'[workspace]\nresolver = "2"\nmembers = {names}\n\n[patch.crates-io]\n{patches}'
        (folder / "Cargo.toml").write_text(manifest)
    for path, text in {**dict.fromkeys(project.left_out, "fn main() {}\n"), **project.files}.items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(text)
    for command in ["cargo fetch"] if project.registry == "cargo" else project.setup:
        shell(command, folder)
    if project.registry in ("debian", "go"):
        renew_go_cache(folder.parent.parent)
