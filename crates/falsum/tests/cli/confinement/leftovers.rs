//! What one mutant's tests write, the next one's never see. What the user edits meanwhile misleads no verdict.

use super::machine::{LANDLOCK, MACHINES, Site, VIEW};
use super::{node_site, python_site};
use crate::support::Report;

/// Each mutant leaves a mark somewhere, and every test fails if it finds that of a mutant which is not on.
#[test]
fn no_mark_of_a_mutant_reaches_another() {
    let places = "['mark', 'test/kept.txt', '.git/mark', 'node_modules/dep/mark', env.HOME + '/mark', \
                  env.HOME + '/.cache/tool/mark', env.TMPDIR + '/mark', env.BASE + '/tmp/mark']";
    let look = format!(
        "const places = {places}; const read = (path) => fs.existsSync(path) && fs.readFileSync(path, 'utf8');
         places.forEach((path, at) => ok(read(path) !== 'marked' || !require('../shop.js')['at' + at](), path));"
    );
    let marks = (0..8).map(|index| {
        format!("{look} if (!subject()) {{ fs.writeFileSync(places[{index}], 'marked'); equal(read(places[{index}]), 'marked'); }}")
    });
    let marks: Vec<(String, String)> =
        marks.enumerate().map(|(index, body)| (format!("at{index}"), body)).collect();
    for machine in MACHINES {
        let site = node_site(machine, &[]);
        for (name, body) in &marks {
            site.project.append(
                "shop.js",
                &format!("function {name}() {{\n  return true;\n}}\nexports.{name} = {name};\n"),
            );
            let start = "const { ok, equal } = require('node:assert');\nconst fs = require('node:fs');\nconst { env } = process;";
            let test = format!(
                "{start}\nconst subject = require('../shop.js').{name};\nrequire('node:test')('{name}', () => {{ {body} }});"
            );
            site.project.write(&format!("test/{name}.test.js"), test);
        }
        site.run("mkdir -p node_modules/dep ~/.cache/tool; echo kept > test/kept.txt").expect(0);
        let before = site.belongings();
        let report = site.judged("");
        assert_eq!(report.count("survived"), marks.len(), "{:#?}\n{}", report.verdicts(), report.stderr);
        site.assert_unchanged(&before);
    }
}

const FUNCTIONS: &str =
    "def first():\n    return True\n\n\ndef second():\n    return True\n\n\ndef third():\n    return True\n";

#[test]
#[ignore = "full tier"]
fn a_test_that_always_writes_finds_its_place_clean_on_every_path() {
    let tests = "import os, shop\nfrom pathlib import Path\n\ndef test_all():
    for folder in (Path(), Path.home()):
        (folder / 'made').mkdir()
    assert Path('data/seed.txt').read_text() == 'seed'
    os.rename('data', 'moved')
    Path(os.environ['TMPDIR'], 'new').write_text('new')
    os.replace(Path(os.environ['TMPDIR'], 'new'), 'moved/seed.txt')
    os.chmod('moved', 0o500)
    shop.second(), shop.third()
    assert shop.first()\n";
    for machine in MACHINES {
        let site = python_site(machine, FUNCTIONS, tests);
        site.project.write("data/seed.txt", "seed");
        for flags in ["", "--plain", "--test-cmd '$VIRTUAL_ENV/bin/python -m pytest -q'"] {
            let report = site.judged(flags);
            report.assert_items(&[("first", "killed"), ("second", "survived"), ("third", "survived")]);
            assert!(!report.stderr.contains("warning"), "{}", report.stderr);
        }
    }
}

#[test]
fn a_database_that_is_opened_on_import_starts_each_mutant_as_it_was() {
    let tests = "import sqlite3, shop\ndb = sqlite3.connect('shop.db')\ndb.execute('create table orders (id)')\n\ndef test_all():
    db.execute('insert into orders values (1)')
    db.commit()
    assert db.execute('select count(*) from orders').fetchone() == (1,)
    shop.second(), shop.third()
    assert shop.first()\n";
    for machine in [VIEW, LANDLOCK] {
        let report = python_site(machine, FUNCTIONS, tests).judged("");
        report.assert_items(&[("first", "killed"), ("second", "survived"), ("third", "survived")]);
    }
}

#[test]
fn a_build_may_write_to_its_tools_cache_and_a_test_may_not() {
    let manifest =
        "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2024\"\n[lib]\ndoctest = false\n";
    let write = |name: &str| {
        format!("std::fs::write(std::env::var(\"CARGO_HOME\").unwrap() + \"/registry/{name}\", \"\")")
    };
    let build = format!("fn main() {{ {}.unwrap(); }}", write("built"));
    let source = format!(
        "pub fn f() -> bool {{ true }}\n#[test]\nfn t() {{ let _ = {}; assert!(f()); }}",
        write("tested")
    );
    for machine in MACHINES {
        let site =
            Site::of(machine, &[("Cargo.toml", manifest), ("build.rs", &build), ("src/lib.rs", &source)]);
        site.judged("").assert_items(&[("f", "killed")]);
        let registry = site.base.join("home/.cargo/registry");
        assert!(registry.join("built").exists() && !registry.join("tested").exists());
    }
}

/// A test that goes by what a file says, and under a mutant waits for the user to edit that.
fn reading(path: &str) -> String {
    format!(
        "const isStrict = () => fs.readFileSync('{path}', 'utf8').startsWith('strict'); const wasStrict = isStrict();
         if (!subject()) {{ fs.writeFileSync(env.NOTES + '/waiting', ''); sh('until [ -e $NOTES/edited ]; do sleep 0.05; done'); }}
         ok(subject() || !wasStrict);"
    )
}

fn judged_while(site: &Site, edit: &str) -> Report {
    site.report(&format!(
        r#"(until [ -e "$NOTES/waiting" ]; do sleep 0.05; done; {edit}; touch "$NOTES/edited") &
           falsum run --operators boolean --timeout 60"#
    ))
}

#[test]
fn an_edit_to_a_file_in_the_snapshot_does_not_reach_the_run() {
    for machine in [VIEW, LANDLOCK] {
        let site = node_site(machine, &[("checked", &reading("test/mode.txt"))]);
        site.project.write("test/mode.txt", "strict");
        let report = judged_while(&site, "echo lax > test/mode.txt; echo new > notes.txt");
        report.assert_items(&[("checked", "killed")]);
        assert!(!report.stderr.contains("warning"), "{}", report.stderr);
        site.judged("--timeout 60").assert_items(&[("checked", "survived")]);
    }
}

#[test]
fn an_edit_to_a_file_that_is_read_in_place_leaves_no_verdict_from_before_it() {
    for machine in [VIEW, LANDLOCK] {
        let site = node_site(machine, &[("checked", &reading("node_modules/dep/mode.txt"))]);
        site.project.write("node_modules/dep/mode.txt", "lax");
        let report = judged_while(&site, "echo strict > node_modules/dep/mode.txt");
        report.assert_items(&[("checked", "killed")]);
        assert!(report.stderr.contains("node_modules/dep/mode.txt changed while"), "{}", report.stderr);
    }
}
