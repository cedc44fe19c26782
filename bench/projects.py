"""Installing the corpus projects and the peers."""

import os
import shutil
import subprocess
import tarfile
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

CORPUS = tomllib.loads(Path(__file__).with_name("corpus.toml").read_text())


@dataclass
class Project:
    name: str
    kind: str
    crates: list[str]
    replay: int
    peers: list[str] = field(default_factory=list)
    # Programs that the manifest names but the package leaves out. Cargo needs something there.
    left_out: list[str] = field(default_factory=list)
    # A peer's survivors that change nothing, as "path:line", each with the reason.
    equivalent: dict[str, str] = field(default_factory=dict)


def corpus() -> dict[str, Project]:
    return {name: Project(name, **entry) for name, entry in CORPUS["projects"].items()}


def install_peer(name: str, home: Path) -> Path:
    """Return the peer's program."""
    release = f"{name}@{CORPUS['peers'][name]}"
    subprocess.run(["cargo", "install", "--quiet", "--locked", "--root", home, release], check=True)
    return home / "bin" / name


def unpack(crate: str, folder: Path) -> None:
    subprocess.run(["cargo", "info", "--quiet", crate], cwd=folder.anchor, check=True, stdout=subprocess.DEVNULL)
    cargo_home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
    stem = crate.replace("@", "-")
    with tarfile.open(next(cargo_home.glob(f"registry/cache/*/{stem}.crate"))) as archive:
        archive.extractall(folder.parent, filter="data")
    (folder.parent / stem).rename(folder)


def install(project: Project, folder: Path) -> None:
    """Unpack a fresh copy with its dependencies downloaded and nothing built.

    Publishing takes a workspace apart, so one of several crates is put together again.
    """
    shutil.rmtree(folder, ignore_errors=True)
    folder.parent.mkdir(parents=True, exist_ok=True)
    if len(project.crates) == 1:
        unpack(project.crates[0], folder)
    else:
        folder.mkdir()
        names = [crate.split("@")[0] for crate in project.crates]
        for crate, name in zip(project.crates, names, strict=True):
            unpack(crate, folder / name)
        patches = "".join(f'{name} = {{ path = "{name}" }}\n' for name in names)
        manifest = f'[workspace]\nresolver = "2"\nmembers = {names}\n\n[patch.crates-io]\n{patches}'
        (folder / "Cargo.toml").write_text(manifest)
    for path in project.left_out:
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text("fn main() {}\n")
    subprocess.run(["cargo", "fetch", "--quiet"], cwd=folder, check=True)
