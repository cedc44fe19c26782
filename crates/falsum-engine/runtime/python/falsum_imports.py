"""Making imports lead to the mirror, though the project is installed from its original tree."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path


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
        moved = [
            str(self.mirror / Path(os.path.realpath(entry)).relative_to(self.original))
            for entry in sys.path
            if entry and self.is_original(entry)
        ]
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
            os.environ["PYTHONPATH"] = os.pathsep.join([*moved, *filter(None, [os.environ.get("PYTHONPATH")])])

    def report_originals(self, known: frozenset[str] = frozenset()) -> None:
        for name in sys.modules.keys() - known:
            file = getattr(sys.modules[name], "__dict__", {}).get("__file__")
            is_near = isinstance(file, str) and file.startswith(str(self.original)) and "-packages" not in file
            if is_near and self.is_original(str(file)):
                os.write(2, f"falsum-original: {file}\n".encode())
                return
