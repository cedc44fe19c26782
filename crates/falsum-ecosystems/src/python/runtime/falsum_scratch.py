"""Temporary files made on import, which every fork shares and each must find as they were."""

import contextlib
import os
from pathlib import Path

FOLDER = Path(os.environ["TMPDIR"])


class Scratch:
    def __init__(self) -> None:
        paths = sorted(FOLDER.rglob("*"))
        self.known = set(paths)
        self.folders = [path for path in paths if path.is_dir()]
        self.files = {path: path.read_bytes() for path in paths if path.is_file()}

    def restore(self) -> None:
        added = {path for folder in self.folders for path in folder.rglob("*")} - self.known
        for path in sorted(added, reverse=True):
            with contextlib.suppress(OSError):
                path.rmdir() if path.is_dir() and not path.is_symlink() else path.unlink()
        for folder in self.folders:
            folder.mkdir(exist_ok=True)
        for path, content in self.files.items():
            if not path.is_file() or path.read_bytes() != content:
                path.write_bytes(content)
