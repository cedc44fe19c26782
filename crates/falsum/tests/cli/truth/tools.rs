//! Tools as people run them: old versions, wrappers and filters. `scripts/test-full` installs them.

use super::{adult_in_python, at_boundary, comparisons, project};
use crate::support::{Fixture, repository};

/// Puts one set of programs first on the path, and checks that this is the version meant.
fn using(mut fixture: Fixture, set: &str, question: &str, answer: &str) -> Fixture {
    let path = format!(
        "{}:{}",
        repository().join(format!(".tools/programs-{set}/bin")).display(),
        std::env::var("PATH").unwrap()
    );
    assert!(fixture.shell(&format!("PATH='{path}' {question}")).contains(answer));
    fixture.env.push(("PATH", path));
    fixture
}

/// Only its doctest checks the boundary.
fn documented_crate() -> Fixture {
    let source = "/// ```\n/// assert!(age::adult(18));\n/// ```\npub fn adult(age: u8) -> bool { age >= 18 }\n\
        #[test]\nfn old() { assert!(adult(40)); }\n";
    project(&[
        ("Cargo.toml", "[package]\nname = \"age\"\nedition = \"2021\"\nversion = \"1.0.0\"\n"),
        ("src/lib.rs", source),
    ])
}

#[test]
#[ignore = "needs Rust 1.80"]
fn rust_1_80_runs_its_doctests_on_the_switched_path() {
    let report = comparisons(&using(documented_crate(), "old-rust", "rustc --version", "1.80"));
    report.assert_all_switched();
    assert_eq!(at_boundary(&report), "killed");
}

#[test]
#[ignore = "needs git 2.34"]
fn git_2_34_checks_out_what_is_staged() {
    let fixture = using(adult_in_python("assert adult(40)"), "old-git", "git --version", "2.34");
    fixture.commit();
    fixture.edit("age.py", "18", "21");
    fixture.git(&["add", "age.py"]);
    fixture.edit("tests.py", "40", "21");
    assert_eq!(
        at_boundary(&fixture.report(&["gate", "--staged", "--operators=comparison", "--min-score=0"])),
        "survived"
    );
}

#[test]
#[ignore = "needs sccache"]
fn sccache_as_the_wrapper_hides_no_mutant() {
    let mut fixture = using(documented_crate(), "extra", "sccache --version", "sccache");
    fixture.env.push(("RUSTC_WRAPPER", "sccache".to_owned()));
    fixture.commit();
    fixture.edit("src/lib.rs", "{ age >= 18 }", "{ (age >= 18) }");
    assert_eq!(at_boundary(&fixture.report(&["gate", "--operators=comparison", "--min-score=0"])), "killed");
    assert_eq!(at_boundary(&fixture.judged(&["--operators=comparison"])), "killed");
}

#[test]
#[ignore = "needs pnpm"]
fn a_filter_of_pnpm_chooses_the_packages_that_test() {
    for (filter, verdict) in [("--filter age", "killed"), ("--filter=./other", "uncovered")] {
        let member = |name: &str| format!(r#"{{"name": "{name}", "scripts": {{"test": "node --test"}}}}"#);
        let fixture = project(&[
            ("package.json", &format!(r#"{{"scripts": {{"test": "pnpm {filter} test"}}}}"#)),
            ("pnpm-workspace.yaml", "packages: [age, other]\n"),
            ("age/package.json", &member("age")),
            ("age/age.js", "module.exports = (age) => age >= 18;\n"),
            (
                "age/age.test.js",
                "require('node:test')('age', () => require('assert')(require('./age.js')(18)));\n",
            ),
            ("other/package.json", &member("other")),
            ("other/other.test.js", "require('node:test')('other', () => {});\n"),
        ]);
        assert_eq!(at_boundary(&comparisons(&fixture)), verdict, "{filter}");
    }
}

#[test]
#[ignore = "needs SpatiaLite"]
fn django_tests_in_memory_with_spatialite() {
    let libraries = repository().join(".tools/programs-spatial/lib");
    let settings = format!(
        "INSTALLED_APPS = []\nDATABASES = {{'default': {{'ENGINE': 'django.contrib.gis.db.backends.spatialite', 'NAME': 'db.sqlite3'}}}}\n\
        GDAL_LIBRARY_PATH, GEOS_LIBRARY_PATH, SPATIALITE_LIBRARY_PATH = {:?}\n",
        ["libgdal.so", "libgeos_c.so", "mod_spatialite.so"].map(|name| libraries.join(name))
    );
    let manage = "import os, sys\nos.environ['DJANGO_SETTINGS_MODULE'] = 'settings'\n\
        from django.core.management import execute_from_command_line\nexecute_from_command_line(sys.argv)\n";
    let test = "from django.db import connection\nfrom django.test import TestCase\nfrom age import adult\n\
        class Age(TestCase):\n    def test(self):\n        assert connection.is_in_memory_db()\n        \
        assert adult(connection.cursor().execute('SELECT X(MakePoint(18, 0))').fetchone()[0])\n";
    let fixture = project(&[
        ("setup.cfg", ""),
        ("manage.py", manage),
        ("settings.py", &settings),
        ("age.py", "def adult(age):\n    return age >= 18\n"),
        ("tests.py", test),
    ]);
    let report = using(fixture, "spatial", "python3 -c 'import django; print(django)'", "programs-spatial")
        .report(&["run", "age.py", "--operators=comparison"]);
    report.assert_all_switched();
    assert_eq!(at_boundary(&report), "killed");
}
