//! Input past the stated limits, under a cap on memory and on processor time.

use std::fs::File;

use crate::support::Fixture;

/// What Falsum says and prints with 500 MB and 20 s of the processor for each process, and its exit code last.
fn capped(fixture: &mut Fixture, arguments: &str) -> String {
    fixture.put_falsum_on_path();
    fixture.shell(&format!("ulimit -d 500000 && ulimit -t 20 && falsum {arguments} 2>&1; echo \"exit $?\""))
}

/// It takes no room on the disk.
fn write_huge(fixture: &Fixture, path: &str) {
    fixture.write(path, "");
    File::create(fixture.root.join(path)).unwrap().set_len(8 << 30).unwrap();
}

#[test]
fn huge_and_deep_sources_are_named_and_the_rest_is_listed() {
    let mut fixture = Fixture::empty("project");
    let deep = format!("{}1{}", "(".repeat(200_000), ")".repeat(200_000));
    let starts = [
        ("c", "int f() { return"),
        ("fc", "int f() { return"),
        ("go", "package p\nfunc f() int { return"),
        ("java", "class A { int f() { return"),
        ("js", "function f() { return"),
        ("py", "def f(): return"),
        ("rs", "fn f() -> u8 { return"),
        ("sol", "function f() pure returns (uint) { return"),
        ("tact", "fun f(): Int { return"),
        ("tolk", "fun f(): int { return"),
    ];
    for (ending, start) in starts {
        write_huge(&fixture, &format!("src/huge.{ending}"));
        fixture.write(&format!("src/deep.{ending}"), format!("{start} {deep}; }}"));
    }
    fixture.write("src/small.py", "def small(): return True\n");
    let said = capped(&mut fixture, "list src");
    for (ending, _) in starts {
        assert!(
            said.contains(&format!("huge.{ending}: not mutated, because it is larger than 4 MiB")),
            "{said}"
        );
        assert!(
            said.contains(&format!("deep.{ending}: not mutated, because its syntax nests too deeply")),
            "{said}"
        );
    }
    assert!(said.contains("small.py") && said.ends_with("exit 0\n"), "{said}");
}

#[test]
fn huge_and_deep_settings_are_refused() {
    for (path, limit) in
        [("falsum.toml", "larger than 1 MiB"), ("falsum-decisions.toml", "larger than 16 MiB")]
    {
        let mut fixture = Fixture::empty("project");
        fixture.write("small.py", "def small(): return True\n");
        write_huge(&fixture, path);
        let said = capped(&mut fixture, "list");
        assert!(said.contains(limit) && said.ends_with("exit 2\n"), "{said}");
        fixture.write(path, format!("exclude = {}", "[".repeat(500_000)));
        let said = capped(&mut fixture, "list");
        assert!(said.contains(path) && said.len() < 2000 && said.ends_with("exit 2\n"), "{said:.2000}");
    }
}

#[test]
fn relations_that_expand_or_nest_without_end_are_refused() {
    let mut fixture = Fixture::empty("project");
    fixture.write("falsum.toml", "[web]\nurl = 'http://127.0.0.1:9'\n");
    let levels =
        (1..12).map(|level| format!("  n{level}: &n{level} [{}]\n", format!("*n{}, ", level - 1).repeat(9)));
    let expanding = format!("datasets:\n  n0: &n0 [word]\n{}", levels.collect::<String>());
    for text in [expanding, format!("datasets: {}", "[".repeat(500_000))] {
        fixture.write("relations/big.yaml", text);
        let said = capped(&mut fixture, "web check");
        assert!(said.contains("big.yaml") && said.len() < 2000 && said.ends_with("exit 2\n"), "{said:.2000}");
    }
}

#[test]
fn a_mutant_that_prints_without_end_is_stopped_and_little_of_it_is_kept() {
    let mut fixture = Fixture::empty("project");
    fixture.write("talk.py", "def talk():\n    while False:\n        print('word ' * 9999)\ntalk()\n");
    let said = capped(&mut fixture, "run --operators boolean --test-cmd 'python3 talk.py' --format json");
    assert!(
        said.contains("it printed more than the limit, and was stopped") && said.ends_with("exit 0\n"),
        "{said}"
    );
    let id = fixture.falsum(&["results", "--status", "timeout", "--format", "ids"]).stdout;
    assert!(fixture.falsum(&["show", id.trim()]).expect(0).stdout.len() < 10_000);
}
