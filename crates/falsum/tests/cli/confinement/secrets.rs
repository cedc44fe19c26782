//! What a run leaves in `.falsum`, which CI caches, and who may read what it makes.

use super::machine::{LANDLOCK, MACHINES, Site, VIEW};
use super::node_site;

const MANIFEST: &str = "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2024\"\n";
const SOURCE: &str = "pub fn f() -> bool { true }
#[test]
fn t() { assert!(f(), \"{:?} {:?} in plain words\", std::env::var(\"DEPLOY_TOKEN\"), std::fs::read_to_string(\".env\")); }";

#[test]
fn the_state_holds_no_secret_and_no_copy_and_is_for_its_owner_alone() {
    for machine in MACHINES {
        let mut site = Site::of(
            machine,
            &[("Cargo.toml", MANIFEST), ("src/lib.rs", SOURCE), (".gitignore", ".env\nlocal.txt")],
        );
        site.project.write(".env", "DATABASE=canary-file\n");
        site.project.write("local.txt", "canary-ignored");
        site.project
            .env
            .extend([("DEPLOY_TOKEN", "canary-variable".to_owned()), ("ANY", "canary-plain".to_owned())]);
        let id = site.judged("").mutants.remove(0).id;
        site.run(&format!("falsum show {id}")).expect(0).prints("DATABASE=[masked]").prints("in plain words");
        assert_eq!(site.run("grep -rl canary- .falsum").expect(1).stdout, "");
        assert_eq!(
            site.run("find .falsum ! -type l -perm /077 -o -name '*.rs'; ls -A $TMPDIR").expect(0).stdout,
            ""
        );
    }
}

#[test]
fn a_secret_in_the_name_of_a_test_is_masked() {
    let mut site = node_site(VIEW, &[("checked", "ok(subject());")]);
    site.project.edit("test/shop.test.js", "test('checked'", "test('shop at ' + env.DATABASE_URL");
    site.project.write(".env", "APP=shop");
    site.project.env.push(("DATABASE_URL", "postgres://app:canary-name@db".to_owned()));
    let report = site.judged("");
    assert!(report.killer(&report.mutants[0]).contains("shop at postgres://app:[masked]@db"));
    site.run("grep -rl canary- .falsum").expect(1);
}

#[test]
fn the_copies_of_a_run_are_for_its_owner_alone() {
    for machine in [VIEW, LANDLOCK] {
        let site = node_site(
            machine,
            &[("checked", "sh('stat -c %a $BASE/tmp/* > $NOTES/rights'); ok(subject());")],
        );
        site.judged("").assert_items(&[("checked", "killed")]);
        assert_eq!(site.project.read("../../notes/rights"), "700\n");
    }
}

#[test]
fn what_the_first_release_left_is_removed_and_its_stored_output_is_masked() {
    let mut site = node_site(VIEW, &[("checked", "ok(subject(), env.LATER);")]);
    site.project.env.push(("LATER", "canary-output".to_owned()));
    site.judged("");
    site.run("grep -rq canary-output .falsum").expect(0);
    for path in [
        "snapshot/shop/.env",
        "mirror-0/shop/target/falsum/one.json",
        "unit-1/staged-0/.env",
        "rustc-wrapper",
    ] {
        site.project.write(&format!(".falsum/{path}"), "canary-file");
    }
    site.project.write(".falsum/bin/falsum", "CI installs it here");
    site.project.env.push(("API_KEY", "canary-output".to_owned()));
    let report = site.judged("");
    assert!(report.stderr.contains("stored verdicts still hold"), "{}", report.stderr);
    site.run("grep -rl canary- .falsum").expect(1);
    assert!(site.project.root.join(".falsum/bin/falsum").exists());
}
