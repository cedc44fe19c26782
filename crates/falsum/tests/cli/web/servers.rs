//! Tests `falsum web falsify` on servers in each language, on page scripts, on installed packages and on the plain
//! path.

use super::{app_log, relation, run, shop};
use crate::support::{Fixture, repository};

/// The shop's relation, with the files of another server in `folder`.
fn server(name: &str, folder: &str, start: &str, mutate: &str) -> Fixture {
    let shop = shop();
    shop.shell(&format!(
        "mkdir -p {folder} && cp -R '{}'/fixtures/web-servers/{name}/. {folder}",
        repository().display()
    ));
    shop.edit("falsum.toml", "exec node server.cjs", start);
    shop.edit("falsum.toml", "shop.cjs", mutate);
    shop
}

/// Returns how many mutants the relation reaches.
#[track_caller]
fn assert_switched(shop: &Fixture, operators: &str, words: &str, at: &str) -> u64 {
    let done = shop.falsum(&["web", "falsify", "--format=json", "--operators", operators]).expect(0);
    assert!(!done.stderr.contains("note:"), "{}", done.stderr);
    let found = super::Outcomes(serde_json::from_str(&done.stdout).unwrap());
    assert_eq!(found.admits("narrow", words)["at"], at);
    found.of("narrow")["reached"].as_u64().unwrap()
}

#[test]
#[ignore = "full tier"]
fn a_python_server_is_switched_and_so_is_a_package_in_its_environment() {
    let shop = server("python", ".", "exec .venv/bin/python server.py", "shop.py");
    shop.shell("python3 -m venv --without-pip .venv");
    assert_switched(&shop, "logical", " or size", "shop.py:6");
    // As an editable install leaves it.
    shop.shell("mkdir backend && mv shop.py backend && root=$PWD && cd .venv/lib/*/site-packages && echo $root/backend > own.pth");
    shop.edit("falsum.toml", "shop.py", "backend");
    assert_switched(&shop, "logical", " or size", "backend/shop.py:6");
    shop.shell(
        "cd .venv/lib/*/site-packages && mkdir shop && mv ../../../../backend/shop.py shop/__init__.py",
    );
    shop.edit("falsum.toml", "backend", "shop");
    assert_switched(&shop, "logical", " or size", "site-packages/shop/__init__.py:6");
    assert!(!shop.shell("cat .venv/lib/*/site-packages/shop/__init__.py").contains("falsum"));
}

#[test]
#[ignore = "full tier"]
fn a_go_server_in_a_folder_is_switched() {
    let shop = server("go", "api", "cd api && exec go run .", "api");
    assert_switched(&shop, "logical", "||", "api/main.go:15");
}

#[test]
fn a_rust_server_is_switched() {
    let shop = server("rust", ".", "exec cargo run --quiet", "src");
    assert_switched(&shop, "logical", "||", "src/main.rs:8");
}

#[test]
fn a_script_in_the_page_is_switched() {
    let shop = shop();
    shop.edit("falsum.toml", "shop.cjs", "in-page.js");
    let flows = "source: [goto: '/in-page.html?color=red']; narrow: [goto: '/in-page.html?size=l&color=red']";
    relation(&shop, "narrow", "A1", &format!("projection: products; {flows}"));
    assert_eq!(assert_switched(&shop, "logical", "||", "in-page.js:5"), 1);
}

#[test]
#[ignore = "full tier"]
fn an_installed_node_package_is_mutated_in_a_copy_that_other_packages_load_too() {
    let shop = shop();
    shop.shell("mkdir -p node_modules/@a/core node_modules/plugin && cp query.cjs node_modules/@a/core && mv shop.cjs node_modules/@a/core/index.js");
    shop.write("node_modules/plugin/index.js", "module.exports = require('@a/core');");
    shop.write("shop.cjs", "module.exports = require('plugin');");
    shop.edit("falsum.toml", "shop.cjs", "@a/core");
    let before = shop.read("node_modules/@a/core/index.js");
    assert_switched(&shop, "query-logic", "orWhere", "node_modules/@a/core/index.js:6");
    run(&shop, &["falsify", "--fresh", "--plain"], 0).admits("narrow", "orWhere");
    assert_eq!(shop.read("node_modules/@a/core/index.js"), before);
    // As `npm link` leaves it.
    shop.shell("mv node_modules/@a ../linked && ln -s \"$PWD/../linked\" node_modules/@a");
    run(&shop, &["falsify", "--fresh"], 0).admits("narrow", "orWhere");
    assert_eq!(shop.read("../linked/core/index.js"), before);
}

#[test]
fn mutants_are_switched_without_a_start_and_the_plain_path_agrees() {
    let shop = shop();
    run(&shop, &["validate"], 0);
    let effects = |more: &[&str]| {
        let before = app_log(&shop, "starts").len();
        let found = run(
            &shop,
            &[&["falsify", "--all", "--fresh", "--operators=query-logic,drop-filter,IF"], more].concat(),
            0,
        );
        (found.of("narrow")["effects"].clone(), app_log(&shop, "starts").len() - before)
    };
    let ((switched, few), (plain, many)) = (effects(&[]), effects(&["--plain"]));
    assert_eq!(switched, plain);
    // The app starts once at the beginning, and once more to confirm the falsifier.
    assert!(few == 2 && many > 6, "{few} {many}");
}

#[test]
fn an_app_that_no_switch_works_in_takes_the_plain_path_with_its_build() {
    let shop = shop();
    shop.shell("mv shop.cjs source.cjs && cp source.cjs shop.cjs");
    shop.edit(
        "falsum.toml",
        "[\"shop.cjs\"]",
        "['source.cjs']\nbuild = '! grep -q falsum source.cjs && cp source.cjs shop.cjs'",
    );
    let done = shop.falsum(&["web", "falsify", "--operators=query-logic"]).expect(0);
    done.says("Each mutant takes a start of its own").prints("+if (size) query.orWhere");
    shop.edit("falsum.toml", "build =", "#build =");
    shop.falsum(&["web", "falsify", "--fresh"]).expect(3).says("runs none of the code that is mutated");
    assert!(shop.read("relations/narrow.yaml").contains("orWhere"));
}
