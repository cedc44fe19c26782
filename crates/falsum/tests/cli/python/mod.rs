//! Python under pytest and unittest.

mod order;
mod runners;
mod setup;
mod size;
mod verdicts;

use crate::support::Fixture;

/// An environment with no pytest, into which the project is installed as an editable install does it.
fn with_bare_environment(fixture: Fixture) -> Fixture {
    fixture.shell(r#"python3 -m venv --without-pip .venv && echo "$PWD/src" > "$(echo .venv/lib/*/site-packages)/own.pth""#);
    fixture
}

/// A project of two files, under pytest with no plugin.
fn without_plugins(source: &str, tests: &str) -> Fixture {
    let mut fixture = Fixture::new("python-syntax").with_runners();
    fixture.env.push(("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1".to_owned()));
    fixture.write("odd.py", source);
    fixture
        .write("test_odd.py", format!("import inspect, logging, sys, unittest\nimport odd, pytest\n{tests}"));
    fixture
}

fn returning_true(names: &[&str]) -> String {
    names.iter().map(|name| format!("def {name}():\n    return True\n")).collect()
}
