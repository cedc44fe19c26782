"""Runs a project's tests as its own command does, to the normal exit: `falsum_own.py` and the driver's arguments.

It shares with the driver only how imports are led to the mirror, and how the tests are found and lints turned off.
"""

import importlib
import json
import os
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

import falsum_unittest
from falsum_cache import use_cache
from falsum_imports import Imports


class Results:
    """Tells Falsum which tests pytest has run, in the format of `jest --json`."""

    def __init__(self) -> None:
        self.path = Path(os.environ.pop("FALSUM_RESULTS"), "pytest.json")
        self.files: dict[str, str] = {}
        self.statuses: dict[str, str] = {}

    def pytest_collection_finish(self, session: Any) -> None:
        self.files = {item.nodeid: str(item.path) for item in session.items}

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed or (report.when == "call" and not report.skipped) or hasattr(report, "wasxfail"):
            has_failed = report.failed or self.statuses.get(report.nodeid) == "failed"
            self.statuses[report.nodeid] = "failed" if has_failed else "passed"

    def pytest_unconfigure(self) -> None:
        results = [
            {"name": self.files.get(name, ""), "assertionResults": [{"title": name, "status": status}]}
            for name, status in self.statuses.items()
        ]
        self.path.write_text(json.dumps({"testResults": results}))


def run_pytest(args: list[str]) -> int:
    # pytest may not be installed, so these imports must wait.
    import pytest
    from falsum_options import Options

    use_cache(writes=False)
    # pytest-django gives the test database this suffix.
    os.environ.setdefault("TOX_PARALLEL_ENV", f"falsum{os.environ['FALSUM_WORKER']}")
    flags = ["-x", "--tb=native", "--color=no", "-o", f"cache_dir={tempfile.gettempdir()}/pytest"]
    return int(pytest.main([*args, *flags], [Options(), Results()]))


def main() -> int:
    framework, original, packages, *args = sys.argv[1:]
    imports, own = Imports(Path(original), Path.cwd()), sys.path.pop(0)
    imports.redirect(json.loads(Path(packages).read_bytes()))
    sys.path.append(own)
    sys.argv = [framework, *args]
    if framework == "pytest":
        return run_pytest(args)
    use_cache(writes=False)
    if framework == "django":
        falsum_unittest.set_up_django(args)
        management = importlib.import_module("django.core.management")
        management.execute_from_command_line(["manage.py", "test", "--noinput", *args])
        return 0
    runner = unittest.TextTestRunner(failfast=True, warnings=None if sys.warnoptions else "default")
    return int(not runner.run(falsum_unittest.Suite(imports, args).find()).wasSuccessful())


if __name__ == "__main__":
    sys.exit(main())
