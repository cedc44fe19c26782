"""The pytest plugin that turns off lints, coverage, snapshot updates and chance, for every way in which tests run."""

from collections.abc import Generator

import pytest

# Options of plugins that lint, or that rewrite what a test expects.
SWITCHED_OFF = (
    "black", "flake8", "flakes", "force_regen", "isort", "mypy", "pycodestyle", "pydocstyle", "pylint", "regen_all",
    "ruff", "ruff_format", "snapshot_update", "update_goldens", "update_snapshots", "usepdb",
)  # fmt: skip
ADDED_FLAGS = {
    "xdist": ["-n0", "--dist=no"],
    "pytest_cov": ["--no-cov"],
    "randomly": ["--randomly-dont-reorganize", "--randomly-seed=0"],
    "hypothesispytest": ["--hypothesis-seed=0"],
}


class Options:
    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(
        self, early_config: pytest.Config, args: list[str]
    ) -> Generator[None, None, None]:
        for plugin, flags in ADDED_FLAGS.items():
            args.extend(flags if early_config.pluginmanager.hasplugin(plugin) else [])
        early_config.known_args_namespace.cov_source = []
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> None:
        for name in filter(vars(config.option).get, SWITCHED_OFF):
            setattr(config.option, name, False)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> Generator[None, None, None]:
        if session.config.pluginmanager.hasplugin("hypothesispytest"):
            calm_hypothesis()
        yield


def calm_hypothesis() -> None:
    """Switched code is slower, a smaller example changes no verdict, and a saved one would reach the next mutant."""
    hypothesis = __import__("hypothesis")
    phases = [phase for phase in hypothesis.settings().phases if phase.name not in ("shrink", "explain")]
    checks = [hypothesis.HealthCheck.too_slow, *hypothesis.settings().suppress_health_check]
    hypothesis.settings.register_profile(
        "falsum", hypothesis.settings(), deadline=None, database=None, phases=phases, suppress_health_check=checks
    )
    hypothesis.settings.load_profile("falsum")
