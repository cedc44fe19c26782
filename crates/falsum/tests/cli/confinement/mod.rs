//! What a mutant can and cannot touch, under each confinement, as root and not.

mod choice;
mod harm;
mod leftovers;
mod machine;
mod outward;
mod place;
mod secrets;

use self::machine::{Machine, Site};

const MANIFEST: (&str, &str) =
    ("package.json", r#"{ "name": "shop", "scripts": { "test": "node --test" } }"#);

/// A Node project with a function that gives true for each test. A test's body finds it as `subject`.
fn node_site(machine: Machine, tests: &[(&str, &str)]) -> Site {
    let functions = tests
        .iter()
        .map(|(name, _)| format!("function {name}() {{\n  return true;\n}}\nexports.{name} = {name};\n"));
    let cases = tests.iter().map(|(name, body)| {
        format!("test('{name}', async () => {{\n  const subject = shop.{name};\n  {body}\n}});\n")
    });
    let start = "const { ok, equal } = require('node:assert');\nconst { execSync } = require('node:child_process');\n\
                 const fs = require('node:fs');\nconst { test } = require('node:test');\nconst shop = require('../shop.js');\n\
                 const { env } = process;\nconst sh = (line) => execSync(line).toString().trim();\n";
    let tests = format!("{start}{}", cases.collect::<String>());
    Site::of(machine, &[MANIFEST, ("shop.js", &functions.collect::<String>()), ("test/shop.test.js", &tests)])
}

/// A Python project, with the tests' own pytest.
fn python_site(machine: Machine, source: &str, tests: &str) -> Site {
    let manifest =
        "[project]\nname = \"shop\"\nversion = \"1\"\n[tool.pytest.ini_options]\npythonpath = [\".\"]\n";
    let mut site =
        Site::of(machine, &[("pyproject.toml", manifest), ("shop.py", source), ("test_shop.py", tests)]);
    site.project.env.push(("VIRTUAL_ENV", crate::support::runners().join(".venv").display().to_string()));
    site
}
