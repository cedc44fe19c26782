use falsum_mutate::language_of;

use crate::reuse::test_code::{TestCode, split};

fn code(path: &str, text: &str) -> TestCode {
    TestCode::new(language_of(path.as_ref()).unwrap(), text)
}

#[test]
fn a_new_test_and_the_comment_above_it_leave_the_frame_and_the_other_tests_alone() {
    for (path, before, added, after) in [
        (
            "a.py",
            "import a\nclass T:\n    def test_a(s): a.f()\n",
            "\n    # Why.\n    @pytest.mark.slow\n    def test_b(s): pass\n",
            "",
        ),
        ("a.js", "describe('d', () => {\n  it('a', f);\n", "\n  // Why.\n  it('b', f);\n", "});\n"),
        (
            "a.go",
            "package a\nfunc TestA(t *T) {}\n",
            "// TestB checks.\n// It is new.\nfunc TestB(t *T) {}\n",
            "",
        ),
        ("a.rs", "mod tests {\n#[test]\nfn a() {}\n", "/// Why.\n#[test]\nfn b() {}\n", "}\n"),
    ] {
        let (old, new) =
            (code(path, &[before, after].concat()), code(path, &[before, added, after].concat()));
        assert_eq!(
            (&new.frame, &new.definitions[..1], &new.calls),
            (&old.frame, &old.definitions[..], &old.calls)
        );
        assert_eq!(new.definitions.len(), 2, "{path}");
        let reworded =
            code(path, &[before, &added.replace("Why", "How").replace("new", "old"), after].concat());
        assert_ne!(reworded.definitions[1], new.definitions[1]);
    }
}

#[test]
fn any_other_code_belongs_to_the_frame() {
    let frame = |text: &str| code("a.py", text).frame;
    assert_ne!(
        frame("A = '''a\n\nb'''\ndef test_a(): pass\n"),
        frame("A = '''a\nb'''\ndef test_a(): pass\n")
    );
    let in_class = |last| frame(&format!("class T:\n    def test_a(s): pass\n{last}\n"));
    assert_ne!(in_class("    A = 1"), in_class("A = 1"));
    assert_ne!(frame("A = 1\ndef test_a(): pass\n"), frame("A = 2\ndef test_a(): pass\n"));
    assert_ne!(frame("def test_a(): pass\nA = 1\n"), frame("def test_a(): pass\nA = 2\n"));
}

#[test]
fn what_a_test_runs_as_it_is_declared_belongs_to_the_frame() {
    for (path, inert, active) in [
        (
            "a.py",
            "@pytest.mark.parametrize('a', [pytest.param(1)])\ndef test_a(a): f()",
            "@pytest.mark.parametrize('a', [f()])\ndef test_a(a): pass",
        ),
        ("a.py", "@mock.patch('a')\ndef test_a(a): f()", "@registered\ndef test_a(): pass"),
        ("a.py", "def test_a(a=1): f()", "def test_a(a=f()): pass"),
        ("a.js", "it('a', { retry: 1 }, () => f(), LIMIT);", "it('a', wrapped(() => {}));"),
        ("a.js", "it('a', async function () { await f(); });", "it('a', { skip: count++ }, f);"),
    ] {
        assert_eq!(code(path, inert).frame, code(path, "").frame, "{inert}");
        assert_ne!(code(path, active).frame, code(path, "").frame, "{active}");
    }
}

#[test]
fn a_test_counts_as_called_if_its_name_stands_anywhere_but_in_its_definition() {
    let calls = |path, text| Vec::from_iter(code(path, text).calls);
    assert_eq!(
        calls("a.py", "def test_a(): pass\ndef test_b(): test_a(); far.test_c(); other()"),
        ["test_a", "test_c"]
    );
    assert_eq!(calls("a.rs", "#[test]\nfn one() {}\n#[test]\nfn two() { one() }"), ["one", "test"]);
}

#[test]
fn only_the_tests_at_the_end_of_a_source_file_are_split_off() {
    let (rust, tests) =
        (language_of("a.rs".as_ref()).unwrap(), "#[cfg(test)]\nmod tests {\n    fn help() {}\n}\n");
    let whole = format!("fn a() {{}}\n{tests}");
    assert_eq!(split(rust, &whole), ("fn a() {}\n", tests));
    assert_eq!(split(rust, &format!("{whole}fn b() {{}}\n")).1, "");
    assert_eq!(split(rust, "fn a() {}").1, "");
}
