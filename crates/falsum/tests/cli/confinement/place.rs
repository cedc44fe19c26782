//! Projects that need more than their own files: git, neighbouring folders, an editable install, large data.

use super::machine::{Kernel, LANDLOCK, MACHINES, Machine, Site, VIEW};
use super::{MANIFEST, node_site, python_site};

const USES_GIT: &str =
    "equal(sh('git log --format=%s'), 'fixture'); equal(sh('git rev-parse --show-toplevel'), process.cwd());
    sh('git checkout -qb side && git commit -qm more --allow-empty && git tag mark'); ok(subject());";

#[test]
fn tests_have_a_git_of_their_own_in_a_clone_and_in_a_linked_working_tree() {
    for machine in MACHINES {
        let site = node_site(machine, &[("checked", USES_GIT)]);
        site.run("git worktree add -q $OUTSIDE/linked").expect(0);
        let before = site.belongings();
        for folder in [".", "$OUTSIDE/linked"] {
            let report = site.report(&format!("cd {folder}; falsum run --operators boolean"));
            report.assert_items(&[("checked", "killed")]);
        }
        site.assert_unchanged(&before);
    }
}

#[test]
fn a_submodule_is_there_with_its_own_git_and_can_be_judged_itself() {
    let test = "equal(sh('git -C vendor/inner log --format=%s'), 'fixture');
        sh('cd vendor/inner && git rm -q shop.js && git commit -qm gone'); ok(subject());";
    for machine in MACHINES {
        let (site, inner) =
            (node_site(machine, &[("checked", test)]), node_site(machine, &[("checked", USES_GIT)]));
        let from = inner.project.root.display();
        site.run(&format!("git -c protocol.file.allow=always submodule add -q {from} vendor/inner"))
            .expect(0);
        site.project.edit("package.json", "node --test", "node --test test/shop.test.js");
        let before = site.belongings();
        site.judged("").assert_items(&[("checked", "killed")]);
        site.report("cd vendor/inner; falsum run --operators boolean").assert_items(&[("checked", "killed")]);
        site.assert_unchanged(&before);
    }
}

#[test]
fn a_build_script_reads_git() {
    let manifest = "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2024\"\n";
    let build =
        "fn main() { assert!(std::fs::read_to_string(\".git/HEAD\").unwrap().starts_with(\"ref:\")); }";
    let source = "/// ```\n/// assert!(shop::f());\n/// ```\npub fn f() -> bool { true }";
    for machine in MACHINES {
        let site =
            Site::of(machine, &[("Cargo.toml", manifest), ("build.rs", build), ("src/lib.rs", source)]);
        site.judged("").assert_items(&[("f", "killed")]);
    }
}

#[test]
fn tests_may_write_to_a_neighbouring_folder_and_to_installed_packages() {
    let test = "const fs = require('node:fs'); const assert = require('node:assert'); const { exported, cleans } = require('./shop.js');
        require('node:test')('writes', () => {
          fs.writeFileSync('../web/limits.json', String(exported()));
          assert.equal(fs.readFileSync('../web/limits.json', 'utf8'), 'true');
          if (!cleans()) fs.unlinkSync('node_modules/dep/index.js.map');
        });";
    let source = "function exported() {\n  return true;\n}\nfunction cleans() {\n  return true;\n}\nmodule.exports = { exported, cleans };";
    let files = [
        ("api/package.json", MANIFEST.1),
        ("api/shop.js", source),
        ("api/shop.test.js", test),
        ("api/node_modules/dep/index.js.map", "map"),
        ("web/limits.json", "{}"),
    ];
    for machine in MACHINES {
        let site = Site::of(machine, &files);
        let before = site.belongings();
        let report = site.report("cd api; falsum run --operators boolean");
        report.assert_items(&[("exported", "killed"), ("cleans", "survived")]);
        site.assert_unchanged(&before);
    }
}

#[test]
fn tests_find_what_lies_above_the_repository_and_a_mutant_cannot_remove_it() {
    let tests = [
        ("near", "if (fs.existsSync('../samples/one')) ok(subject());"),
        ("hidden", "if (fs.existsSync('../.env')) ok(subject());"),
        ("far", "if (fs.existsSync('../../outside/two')) ok(subject());"),
        ("cleans", "if (!subject()) fs.rmSync('../samples/one', { force: true });"),
    ];
    for machine in MACHINES {
        let site = node_site(machine, &tests);
        site.run("mkdir ../samples; touch ../samples/one ../.env ../../outside/two").expect(0);
        let before = site.belongings();
        let verdicts = [("near", "killed"), ("hidden", "killed"), ("far", "killed"), ("cleans", "survived")];
        site.judged("").assert_items(&verdicts);
        site.assert_unchanged(&before);
    }
}

#[test]
#[ignore = "needs Rust 1.80"]
fn an_old_cargo_reads_the_settings_in_the_home_folder_once() {
    let manifest = "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
    let source = "pub fn f() -> bool { true }\n#[test]\nfn checks() { assert!(f()); }";
    let site = Site::of(LANDLOCK, &[("Cargo.toml", manifest), ("src/lib.rs", source)]);
    // The compiler refuses this flag if it is given twice.
    let settings =
        r#"mkdir ~/.cargo; echo 'build.rustflags = ["--sysroot", "'$OLD'"]' > ~/.cargo/config.toml"#;
    let old = crate::support::repository().join(".tools/programs-old-rust").canonicalize().unwrap();
    let script =
        format!("OLD={}; {settings}; PATH=$OLD/bin:$PATH falsum run --operators boolean", old.display());
    site.report(&script).assert_items(&[("f", "killed")]);
}

#[test]
fn a_cache_folder_outside_the_home_can_be_written_and_is_not_changed() {
    let test = "for (const folder of [env.XDG_DATA_HOME, env.HOME + '/.cache']) fs.writeFileSync(folder + '/new', '', { flag: 'wx' });
        ok(subject());";
    for machine in MACHINES {
        let mut site = node_site(machine, &[("checked", test)]);
        site.project.env.push(("XDG_DATA_HOME", format!("{}/data", site.outside)));
        site.run("mkdir $OUTSIDE/data $OUTSIDE/cache; ln -s $OUTSIDE/cache ~/.cache").expect(0);
        let before = site.belongings();
        site.judged("").assert_items(&[("checked", "killed")]);
        site.assert_unchanged(&before);
    }
}

#[test]
fn a_hard_link_is_a_real_one_or_fails() {
    let test = "const made = fs.mkdtempSync(env.TMPDIR + '/made');
        sh(`git clone --quiet . ${made}/clone; git clone --quiet ${env.OUTSIDE}/other ${made}/other`);
        fs.linkSync('package.json', made + '/link');
        equal(fs.statSync(made + '/link').ino, fs.statSync('package.json').ino);
        fs.writeFileSync(made + '/link', '');
        ok(subject());";
    for machine in MACHINES {
        let site = node_site(machine, &[("checked", test)]);
        site.run("git clone --quiet . $OUTSIDE/other").expect(0);
        let before = site.belongings();
        site.judged("").assert_items(&[("checked", "killed")]);
        site.assert_unchanged(&before);
    }
}

#[test]
fn the_list_of_users_gives_the_same_home_as_the_environment() {
    let test = "const { homedir } = require('node:os').userInfo();
        equal(homedir, env.HOME);
        fs.writeFileSync(homedir + '/new', '', { flag: 'wx' });
        ok(subject());";
    for machine in MACHINES {
        let site = node_site(machine, &[("checked", test)]);
        let before = site.belongings();
        let script = "for id in 0 1000; do echo user$id:x:$id:$id::$HOME:/bin/sh; done > $BASE/users
            mount --bind $BASE/users /etc/passwd; falsum run --operators boolean";
        site.report(script).assert_items(&[("checked", "killed")]);
        site.assert_unchanged(&before);
    }
}

#[test]
fn programs_that_follow_or_refuse_links_get_real_files_in_a_copy() {
    let source = "def stores():\n    return True\n\n\ndef keeps():\n    return True\n";
    let tests = "import os, shutil, sqlite3, shop\ndef test_stores():
    sqlite3.connect('large.db').execute('create table orders (id)')\n    assert shop.stores()
def test_keeps():\n    shop.keeps() or shutil.rmtree(os.path.expanduser('~/.cache/shop/old'))";
    let site = python_site(LANDLOCK, source, tests);
    let fill =
        "import sqlite3; sqlite3.connect('large.db').execute('create table filler as select zeroblob(5e6)')";
    site.run(&format!("python3 -c \"{fill}\"; mkdir -p ~/.cache/shop/old; touch ~/.cache/shop/old/file"))
        .expect(0);
    let before = site.belongings();
    site.judged("").assert_items(&[("stores", "killed"), ("keeps", "survived")]);
    site.assert_unchanged(&before);

    let site = node_site(LANDLOCK, &[("checked", "require('dep'); ok(subject());")]);
    site.project
        .write("node_modules/dep/index.js", "require('node:fs').writeFileSync(__dirname + '/cache', '');");
    site.judged("").assert_items(&[("checked", "killed")]);
    assert!(!site.project.root.join("node_modules/dep/cache").exists());
}

#[test]
#[ignore = "full tier"]
fn files_of_another_group_can_be_written_by_a_user_of_its_own() {
    let site = node_site(
        VIEW,
        &[("checked", "fs.writeFileSync(env.HOME + '/.cache/shop/new', ''); ok(subject());")],
    );
    let script = format!(
        "mkdir -p ~/.cache/shop; cp {} $(command -v node) $OUTSIDE; chown -R 4711:100 $BASE
         PATH=$OUTSIDE:$PATH setpriv --reuid 4711 --regid 4711 --groups 100 falsum run --operators boolean",
        falsum_core::quote(env!("CARGO_BIN_EXE_falsum"))
    );
    let report = site.report(&script);
    report.assert_items(&[("checked", "killed")]);
    assert!(report.stderr.contains("another owner or group"), "{}", report.stderr);
}

#[test]
fn an_editable_install_leads_to_the_mutants() {
    // This is how setuptools maps a package to a folder of another name.
    let finder = "import importlib.util, os, sys
class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if name == 'pears':
            return importlib.util.spec_from_file_location(name, os.environ['PROJECT'] + '/lib/core/__init__.py')
sys.meta_path.append(Finder)";
    let tests = "import subprocess, sys, unittest, pears\nclass Test(unittest.TestCase):
    def test_here(self):\n        assert pears.here()
    def test_child(self):\n        subprocess.run([sys.executable, '-c', 'import pears; assert pears.child()'], check=True)\n";
    let files = [
        ("pyproject.toml", "[project]\nname = \"pears\"\nversion = \"1\"\n"),
        ("lib/core/__init__.py", "def here():\n    return True\n\n\ndef child():\n    return True\n"),
        ("test_pears.py", tests),
    ];
    for machine in MACHINES {
        let mut site = Site::of(machine, &files);
        site.project.env.push(("FINDER", finder.to_owned()));
        let install = r#"python3 -m venv --without-pip .venv; cd .venv/lib/*/site-packages
            echo "$FINDER" > finder.py; echo 'import finder' > pears.pth"#;
        site.run(install).expect(0);
        for flags in ["", "--test-cmd '.venv/bin/python -m unittest'"] {
            site.judged(flags).assert_items(&[("here", "killed"), ("child", "killed")]);
        }
    }
}

#[test]
fn a_view_is_at_the_projects_own_path_with_no_links() {
    let test = "equal(process.cwd(), env.PROJECT); equal(fs.realpathSync('node_modules/dep'), env.PROJECT + '/node_modules/dep');
        ok(!fs.existsSync('.falsum')); ok(subject());";
    for machine in MACHINES.into_iter().filter(|machine| machine.kernel == Kernel::Open) {
        let site = node_site(machine, &[("checked", test)]);
        site.project.write("node_modules/dep/index.js", "");
        site.judged("").assert_items(&[("checked", "killed")]);
    }
}

#[test]
fn code_that_is_loaded_by_its_absolute_path_is_judged_in_a_view_and_refused_in_a_copy() {
    let node =
        |machine| node_site(machine, &[("checked", "ok(require(env.PROJECT + '/shop.js').checked());")]);
    let python = |machine| {
        let tests = "import os, sys\nsys.path.insert(0, os.environ['PROJECT'])\nimport shop\ndef test():\n    assert shop.checked()";
        python_site(machine, "def checked():\n    return True\n", tests)
    };
    let rust = |machine| {
        let manifest = "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2024\"\n";
        let source = "pub fn checked() -> bool { true }";
        let site = Site::of(
            machine,
            &[("Cargo.toml", manifest), ("src/lib.rs", "pub mod part;"), ("src/part.rs", source)],
        );
        let part = site.project.root.join("src/part.rs");
        site.project.write(
            "tests/all.rs",
            format!("#[path = {part:?}] mod part; #[test] fn t() {{ assert!(part::checked()); }}"),
        );
        site
    };
    let by_command = "--test-cmd 'cd $PROJECT && node --test'";
    let projects: [(&dyn Fn(Machine) -> Site, &str); 4] =
        [(&node, ""), (&node, by_command), (&python, ""), (&rust, "")];
    for (project, flags) in projects {
        project(VIEW).judged(flags).assert_items(&[("checked", "killed")]);
        project(LANDLOCK).run(&format!("falsum run {flags}")).expect(3).says("original tree");
    }
}

#[test]
fn large_data_and_unreadable_files_are_not_copied() {
    for machine in MACHINES {
        let site = node_site(
            machine,
            &[("checked", "equal(fs.statSync('data/parts/7').size, 3 << 20); ok(subject());")],
        );
        let script = r#"mkdir -p data/parts; truncate -s 200M data/dump.bin; for n in $(seq 30); do truncate -s 3M data/parts/$n; done
            touch private.key private.js; chmod 000 private.*
            mount -t tmpfs -o size=16M tmpfs "$TMPDIR"; falsum run --operators boolean"#;
        let report = site.report(script);
        report.assert_items(&[("checked", "killed")]);
        assert_eq!(report.stderr.contains("private.js: not mutated"), machine != VIEW, "{}", report.stderr);
    }
}

#[test]
fn a_mount_inside_the_repository_is_seen_and_not_written() {
    let test = "equal(fs.readFileSync('data/seed', 'utf8'), 'seed\\n'); fs.writeFileSync('data/seed', 'x'); ok(subject());";
    for machine in MACHINES {
        let site = node_site(machine, &[("checked", test)]);
        let script =
            "mkdir data; mount --bind $OUTSIDE data; echo seed > data/seed; falsum run --operators boolean";
        site.report(script).assert_items(&[("checked", "killed")]);
        assert_eq!(site.project.read("../../outside/seed"), "seed\n");
    }
}

#[test]
fn a_read_only_checkout_is_judged_once_its_state_has_another_home() {
    for machine in [VIEW, LANDLOCK] {
        let site = node_site(machine, &[("checked", "ok(subject());")]);
        let lock = "mount --bind . . && mount -o remount,bind,ro $PROJECT && cd $PROJECT";
        site.run(&format!("{lock}; falsum run")).expect(3).says("FALSUM_HOME");
        let report = site.report(&format!("{lock}; FALSUM_HOME=$OUTSIDE falsum run --operators boolean"));
        report.assert_items(&[("checked", "killed")]);
    }
}

#[test]
fn a_temporary_folder_that_will_not_do_is_passed_over_or_named() {
    for machine in [VIEW, LANDLOCK] {
        let site = node_site(machine, &[("checked", "ok(subject());")]);
        site.project.write("test/data.txt", vec![b'x'; 3 << 20]);
        for (options, cause) in [("noexec", "is mounted noexec"), ("size=1M", "has no room")] {
            let mount = format!("mount -t tmpfs -o {options} tmpfs $TMPDIR");
            site.run(&format!("{mount}; falsum run")).expect(3).says(cause).says("TMPDIR");
            let report = site.report(&format!(
                "{mount}; mount --bind $OUTSIDE /var/tmp; falsum run --fresh --operators boolean"
            ));
            report.assert_items(&[("checked", "killed")]);
        }
    }
}
