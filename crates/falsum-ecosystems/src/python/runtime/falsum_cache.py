"""Keeping compiled code in Falsum's folder, since a mirror starts with none and keeps none."""

import os
import sys
import time
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any


def use_cache(*, writes: bool) -> None:
    """Python has used the compiled code that was there. From now on it looks in Falsum's folder."""
    name, began = "_cache_bytecode", time.time()
    store, folder = getattr(SourceFileLoader, name), os.environ.pop("FALSUM_BYTECODE", "")
    loading = vars(sys.modules[SourceFileLoader.__module__])
    locate = loading["cache_from_source"]
    installed = (os.path.dirname(os.__file__), *(entry for entry in sys.path if entry.endswith("-packages")))

    def folder_of(source: str | Path) -> str:
        return folder + os.path.dirname(os.path.abspath(source))

    def store_if_old(loader: SourceFileLoader, source: str, cached: str, code: bytes) -> None:
        """What a test has written may differ under the next mutant, and still have the same size and second."""
        if cached.startswith(folder) and os.stat(source).st_mtime < began:
            store(loader, source, cached, code)

    def locate_in_folder(source: str, *args: Any, **keywords: Any) -> str:
        """An installed module keeps the compiled code that came with it."""
        usual: str = locate(source, *args, **keywords)
        is_compiled = os.fspath(source).startswith(installed) and os.path.exists(usual)
        return usual if is_compiled else os.path.join(folder_of(source), os.path.basename(usual))

    if folder:
        sys.dont_write_bytecode = not writes
        setattr(SourceFileLoader, name, store_if_old)
        loading["cache_from_source"] = locate_in_folder
        if rewriter := sys.modules.get("_pytest.assertion.rewrite"):
            vars(rewriter)["get_cache_dir"] = lambda source: Path(folder_of(source))
