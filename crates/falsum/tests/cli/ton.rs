//! FunC, Tact and Tolk under Blueprint.

use std::path::Path;

use crate::support::{Fixture, tools};

#[test]
fn the_real_compilers_and_the_sandbox_judge_each_language() {
    let fixture = Fixture::new("blueprint").with_packages("contracts");
    let report = fixture.report(&["run", "--operators=comparison,empty-return,swap-arguments,number"]);
    for (file, killer) in [("fare.fc", "Func"), ("fare.tact", "Tact"), ("fare.tolk", "Tolk")] {
        let find = |old: &str, new: &str| {
            let mut own = report.mutants.iter().filter(|mutant| mutant.path.ends_with(file));
            own.find(|mutant| mutant.old.contains(old) && mutant.new.contains(new)).unwrap()
        };
        let verdicts = [("age < 6", "<="), ("age < 6", "false"), ("age, name", "name, age"), ("1", "2")]
            .map(|(old, new)| &find(old, new).verdict);
        assert_eq!(verdicts, ["survived", "killed", "unviable", "ignored"], "{file}\n{}", report.stderr);
        assert_eq!(find("1", "2").json["statusReason"], "equivalent: it compiles to the same code");
        assert!(report.killer(find("age < 6", "false")).ends_with(killer));
    }
    report.assert(&[("lonely", "age < 6", "false", "uncovered")]);
    assert!(!fixture.root.join("build").exists());
}

#[test]
fn a_compile_error_inside_a_test_is_no_kill() {
    let fixture = Fixture::new("blueprint").with_packages("contracts");
    fixture.shell("rm -r wrappers/InFunc.compile.ts tests/tact.spec.ts tests/tolk.spec.ts tact.config.json");
    fixture.edit(
        "tests/func.spec.ts",
        "{ compile } from '@ton/blueprint'",
        "{ compileFunc } from '@ton-community/func-js'",
    );
    let sources = "sources: (path) => require('fs').readFileSync(path, 'utf8')";
    let compiled = format!(
        "Cell.fromBase64((await compileFunc({{ targets: ['contracts/fare.fc'], {sources} }}) as any).codeBoc)"
    );
    fixture.edit("tests/func.spec.ts", "await compile('InFunc')", &compiled);
    let report = fixture.report(&["run", "contracts/fare.fc", "--operators=swap-arguments,comparison"]);
    report.assert(&[
        ("unused", "age, name", "unused_too(name, age)", "unviable"),
        ("is_free", "age < 6", "false", "killed"),
    ]);
}

#[test]
#[ignore = "full tier"]
fn the_builder_keeps_no_old_compiler_and_is_replaced_once_it_has_grown() {
    let fixture = Fixture::new("blueprint").with_packages("contracts");
    fixture.shell("rm tests/tact.spec.ts tests/tolk.spec.ts tact.config.json wrappers/InTolk.compile.ts");
    let unused: Vec<String> = (0..20).map(|index| format!("int f{index}() {{ return true; }}\n")).collect();
    fixture.write("contracts/many.fc", unused.concat());
    let log = fixture.base.path().join("notes/builds");
    let wrapper = format!(
        "const kept: Buffer[] = ((globalThis as any).kept ??= []);
         async function preCompileHook() {{
           if (!process.argv[1].includes('builder')) return;
           kept.push(Buffer.alloc(30 << 20, 1));
           require('fs').appendFileSync({log:?}, `${{process.pid}} ${{process.listenerCount('uncaughtException')}}\\n`);
         }}
         export const compile = {{ lang: 'func', targets: ['contracts/fare.fc', 'contracts/many.fc'], preCompileHook }};"
    );
    fixture.write("wrappers/InFunc.compile.ts", wrapper);
    let report = fixture.report(&["run", "contracts/many.fc", "--operators=BL", "--jobs=1"]);
    assert_eq!(report.count("ignored"), 20, "{}", report.stderr);
    let log = std::fs::read_to_string(log).unwrap();
    let builds: Vec<(&str, &str)> = log.lines().filter_map(|line| line.split_once(' ')).collect();
    for life in builds.chunk_by(|one, next| one.0 == next.0) {
        assert!(life.len() < 20 && life[1..].iter().all(|(_, listeners)| *listeners == "0"), "{log}");
    }
    assert!(builds.len() > 20, "{log}");
}

#[test]
fn every_file_that_ships_with_a_compiler_parses() {
    let packages = tools("contracts").join("node_modules");
    for (package, ending, least) in [
        ("@tact-lang/compiler", ".tact", 23),
        ("@tact-lang/compiler", ".fc", 2),
        ("@ton/blueprint", "stdlib.fc.template", 1),
        ("@ton/tolk-js", ".tolk", 8),
    ] {
        let tree = falsum_sandbox::Tree::scan(&packages.join(package), &[]).unwrap();
        let names: Vec<&str> =
            tree.files().filter_map(Path::to_str).filter(|name| name.ends_with(ending)).collect();
        assert!(names.len() >= least, "{package}: {names:?}");
        for name in names {
            let language = falsum_mutate::language_of(name.trim_end_matches(".template").as_ref()).unwrap();
            let text = std::fs::read_to_string(tree.root().join(name)).unwrap();
            // A template starts with the name of its file.
            let text = text.trim_start_matches("stdlib.fc");
            assert_eq!(language.parse(text).errors, [], "{name}");
        }
    }
}
