"""Making imports lead to the mirror, though the project is installed from its original tree."""

import os
import subprocess
import sys
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

# The place of `env` among the arguments of `Popen._execute_child`, after the command.
ENVIRONMENT = 5


def search_path(first: list[str], environment: Mapping[str, str]) -> str:
    rest = environment.get("PYTHONPATH", "").split(os.pathsep)
    return os.pathsep.join([*(folder for folder in first if folder not in rest), *filter(None, rest)])


def starts_python(command: Any) -> bool:
    words = command if isinstance(command, (list, tuple)) else os.fsdecode(command).split()
    names = [os.path.basename(os.fsdecode(word)) for word in words]
    is_script = sys.prefix != sys.base_prefix and names and os.path.isfile(os.path.join(sys.prefix, "bin", names[0]))
    return bool(is_script) or any(name.startswith("python") for name in names)


def redirect_children(moved: list[str]) -> None:
    """A Python that a test starts with an environment of its own would import the original tree."""
    name, shared = "_execute_child", os.environ["FALSUM_MEMORY"]
    execute = getattr(subprocess.Popen, name)

    def redirected(child: object, command: Any, *rest: Any) -> None:
        args = list(rest)
        if args[ENVIRONMENT] is not None and starts_python(command):
            own = args[ENVIRONMENT]
            path = {"PYTHONPATH": search_path(moved, own)} if moved else {}
            args[ENVIRONMENT] = {**own, **path, "FALSUM_MEMORY": shared}
        execute(child, command, *args)

    setattr(subprocess.Popen, name, redirected)


class Imports:
    def __init__(self, original: Path, mirror: Path) -> None:
        self.original, self.mirror = original, mirror

    def is_original(self, place: str) -> bool:
        path = Path(os.path.realpath(place))
        if not path.is_relative_to(self.original) or path.is_relative_to(self.mirror):
            return False
        # An environment in the project is only linked into the mirror.
        twin = self.mirror / path.relative_to(self.original)
        return twin.exists() and twin.resolve().is_relative_to(self.mirror)

    def redirect(self, packages: list[list[str]]) -> None:
        """Put the mirror's folders first, for this process and for those that the tests start."""
        moved: list[str] = []
        for name, folder in packages:
            root = self.mirror / folder
            if str(root) in moved or not name.isidentifier() or name in sys.stdlib_module_names or name in sys.modules:
                continue
            spec = find_spec(name)
            is_package = (root / name).is_dir() and (root.name == "src" or (root / name / "__init__.py").exists())
            is_installed = spec is not None and (is_package or self.is_original(spec.origin or "/"))
            if is_installed or root.name == "src":
                moved.append(str(root))
        # `python -m pytest` starts from the working folder too.
        sys.path[:] = [str(self.mirror), *moved, *(entry for entry in sys.path if not self.is_original(entry))]
        if moved:
            os.environ["PYTHONPATH"] = search_path(moved, os.environ)
        given = os.environ.get("PYTHONPATH", "").split(os.pathsep)
        redirect_children([*moved, *(folder for folder in given if Path(folder, "falsum-paths").exists())])

    def report_originals(self, known: frozenset[str] = frozenset()) -> None:
        for name in sys.modules.keys() - known:
            file = getattr(sys.modules[name], "__dict__", {}).get("__file__")
            is_near = isinstance(file, str) and file.startswith(str(self.original)) and "-packages" not in file
            if is_near and self.is_original(str(file)):
                os.write(2, f"falsum-original: {file}\n".encode())
                return
