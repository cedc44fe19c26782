"""Starts a project's tests under Falsum: `falsum_driver.py FRAMEWORK ORIGINAL PACKAGES_FILE [ARGUMENT...]`."""

import json
import sys
from pathlib import Path

import falsum_switch
import falsum_unittest
from falsum_cache import use_cache
from falsum_imports import Imports
from falsum_server import Server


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

        use_cache(writes=True)
        falsum_pytest.main(server, imports, args)
    use_cache(writes=True)
    kind = {"django": falsum_unittest.DjangoSuite, "unittest": falsum_unittest.Suite}[framework]
    falsum_unittest.main(server, kind(imports, args))


if __name__ == "__main__":
    main()
