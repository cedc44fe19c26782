"""Moves imports from the user's tree to its copy. An editable install names that tree by its absolute path.

Every Python that is started in the copy loads this module, since its folder comes first in `PYTHONPATH`.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType

FOLDER = os.path.dirname(__file__)
with open(os.path.join(FOLDER, "falsum-paths"), "rb") as paths:
    ORIGINAL, COPY = (path + os.sep for path in os.fsdecode(paths.read()).split("\0"))


def moved(place: str) -> str:
    real = os.path.realpath(place) + os.sep
    twin = (COPY + real[len(ORIGINAL) :]).rstrip(os.sep)
    # An environment in the project is only linked into the copy.
    is_copied = (
        real.startswith(ORIGINAL) and os.path.exists(twin) and (os.path.realpath(twin) + os.sep).startswith(COPY)
    )
    return twin if place and is_copied else place


class Mover:
    """Asks the finders that installed packages have added, and moves what they find."""

    def __init__(self) -> None:
        self.finders = [finder for finder in sys.meta_path if not finder.__module__.startswith("_frozen_importlib")]

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        for finder in self.finders:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None and spec.origin and moved(spec.origin) != spec.origin:
                from importlib.util import spec_from_file_location

                folders = spec.submodule_search_locations and list(map(moved, spec.submodule_search_locations))
                return spec_from_file_location(name, moved(spec.origin), submodule_search_locations=folders)
        return None


def import_hidden_module() -> None:
    """This module stands in front of any that the interpreter has under the same name."""
    own = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ModuleNotFoundError:
        pass
    finally:
        sys.modules.setdefault(__name__, own)


sys.path[:] = [moved(entry) for entry in sys.path if entry != FOLDER]
if (mover := Mover()).finders:
    sys.meta_path.insert(0, mover)
import_hidden_module()
