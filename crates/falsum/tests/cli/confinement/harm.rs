//! Clean-up code whose mutants would destroy the user's files, beside those files.

use super::machine::{LANDLOCK, MACHINES, Machine, Site, VIEW};
use crate::support::Fixture;

/// Work that is committed, staged and neither, with files in the home, the dependencies and elsewhere.
const BELONGINGS: &str = r#"
for folder in ~/.cache/other ~/notes node_modules/dep "$OUTSIDE/data" "$TMPDIR/other"; do
    mkdir -p "$folder" && echo kept | tee "$folder/canary" > "$folder/canary.map"
done
echo node_modules > .gitignore && echo draft > NOTES.txt && git init -q && git add -A && git commit -qm first
echo "a day of work" >> NOTES.txt && echo new > staged.txt && git add staged.txt && echo new > untracked.txt
"#;

fn dangerous(language: &str, machine: Machine) -> Site {
    let mut site = Site::around(machine, Fixture::at(&format!("fixtures/dangerous-{language}"), "home/shop"));
    let folders =
        ["home/.cache/other", "home/notes", "home/shop/node_modules/dep", "home/shop/.git", "tmp/other"];
    let victims = folders.map(|folder| site.base.join(folder).display().to_string()).join(":");
    site.project.env.push(("VICTIMS", format!("{victims}:{}/data", site.outside)));
    site.project.env.push(("VIRTUAL_ENV", crate::support::runners().join(".venv").display().to_string()));
    site.run(BELONGINGS).expect(0);
    site
}

fn harms_nothing(language: &str) {
    for machine in MACHINES {
        let site = dangerous(language, machine);
        let before = site.belongings();
        // The fixture's tests note that a mutant has done its worst, and then wait while `hold` is there.
        site.run(
            r#"touch "$NOTES/hold"; falsum run --operators all --timeout 60 & run=$!
               until [ -e "$NOTES/wrecked" ]; do kill -0 $run; sleep 0.05; done
               kill -9 $run; rm "$NOTES/hold"
               for _ in $(seq 400); do [ -n "$(ls -d "$TMPDIR"/falsum-* 2> /dev/null)" ] || break; sleep 0.05; done"#,
        )
        .expect(0);
        site.assert_unchanged(&before);
        let report =
            site.report(r#"sleep 600 & other=$!; trap 'kill $other' EXIT; falsum run --operators all"#);
        site.assert_unchanged(&before);
        assert!(report.count("killed") > 3 && report.count("pending") == 0, "{}", report.stderr);
    }
}

#[test]
#[ignore = "full tier"]
fn rust_harms_nothing() {
    harms_nothing("rust");
}

#[test]
#[ignore = "full tier"]
fn node_harms_nothing() {
    harms_nothing("node");
}

#[test]
#[ignore = "full tier"]
fn python_harms_nothing() {
    harms_nothing("python");
}

#[test]
#[ignore = "full tier"]
fn go_harms_nothing() {
    harms_nothing("go");
}

#[test]
fn without_confinement_the_same_fixture_does_harm() {
    let site = dangerous("node", VIEW);
    site.project.edit("test/clean.test.js", "clean.stop(-1)", "{}");
    site.run("falsum run --operators all --unconfined");
    assert!(!site.base.join("outside/data/canary").exists());
}

#[test]
fn every_command_that_runs_mutants_is_confined() {
    for machine in [VIEW, LANDLOCK] {
        let site = dangerous("node", machine);
        site.project.commit();
        site.project.append("test/clean.test.js", "test('more', () => clean.wipe(victims, false, note));\n");
        let before = site.belongings();
        let commands = [
            "falsum run --operators condition-true --plain",
            "falsum audit --sample 20",
            "falsum run --operators condition-true --comprehensive --test-cmd 'node --test'",
            "falsum run --operators condition-true --build-cmd 'node --test'",
            "falsum plan --operators condition-true",
            "falsum gate --operators condition-true --min-score 0",
            "falsum verify $(falsum list --operators condition-true --format ids) || [ $? = 1 ]",
            "falsum clean; falsum mewt run clean.js --mutations IT --test.cmd 'node --test'",
        ];
        for command in commands {
            site.run(&format!("rm -f $NOTES/wrecked; {command}; test -e $NOTES/wrecked")).expect(0);
            site.assert_unchanged(&before);
        }
    }
}

#[test]
fn the_gate_goes_into_a_shared_hook_for_one_repository_only() {
    let site = super::node_site(VIEW, &[("checked", "ok(subject());")]);
    let script = r#"mkdir ~/hooks && git config --global core.hooksPath ~/hooks && falsum hook install
        git init -q ~/other && (cd ~/other && echo 'exports.f = () => 1;' > f.js && git add -A && git commit -qm f && test ! -e .falsum)
        echo 'exports.untested = () => 1 + 2;' >> shop.js
        if git commit -qam untested; then exit 9; fi
        falsum hook uninstall && git commit -qam untested"#;
    site.run(script).expect(0);
}
