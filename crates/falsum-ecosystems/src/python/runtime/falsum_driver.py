"""Starts a project's tests under Falsum: `falsum_driver.py FRAMEWORK ORIGINAL PACKAGES_FILE [ARGUMENT...]`."""

import json
import os
import sys
import time
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any

import falsum_switch
import falsum_unittest
from falsum_imports import Imports
from falsum_server import Server


def cache_bytecode() -> None:
    """Python has used the compiled code that was there. What it compiles from now on goes to Falsum's folder."""
    name, began = "_cache_bytecode", time.time()
    store, folder = getattr(SourceFileLoader, name), os.environ.pop("FALSUM_BYTECODE", "")
    loading = vars(sys.modules[SourceFileLoader.__module__])
    locate = loading["cache_from_source"]
    installed = (os.path.dirname(os.__file__), *(entry for entry in sys.path if entry.endswith("-packages")))

    def store_if_old(loader: SourceFileLoader, source: str, cached: str, code: bytes) -> None:
        """What a test has written may differ under the next mutant, and still have the same size and second."""
        if cached.startswith(folder) and os.stat(source).st_mtime < began:
            store(loader, source, cached, code)

    def locate_installed(source: str, *args: Any, **keywords: Any) -> str:
        """An installed module keeps the compiled code that came with it."""
        ours: str = locate(source, *args, **keywords)
        usual = os.path.join(os.path.dirname(source), "__pycache__", os.path.basename(ours))
        return usual if os.fspath(source).startswith(installed) and os.path.exists(usual) else ours

    if folder:
        sys.pycache_prefix, sys.dont_write_bytecode = folder, False
        setattr(SourceFileLoader, name, store_if_old)
        loading["cache_from_source"] = locate_installed


def main() -> None:
    framework, original, packages, *args = sys.argv[1:]
    server, imports = Server(), Imports(Path(original), Path.cwd())
    falsum_switch.begin(loading=server.is_warm and not server.first.fresh)
    own = sys.path.pop(0)
    imports.redirect(json.loads(Path(packages).read_bytes()))
    sys.path.append(own)
    sys.argv = [framework, *args]
    if framework == "pytest":
        # pytest may not be installed, so this import must wait.
        import falsum_pytest

        cache_bytecode()
        falsum_pytest.main(server, imports, args)
    cache_bytecode()
    kind = {"django": falsum_unittest.DjangoSuite, "unittest": falsum_unittest.Suite}[framework]
    falsum_unittest.main(server, kind(imports, args))


if __name__ == "__main__":
    main()
