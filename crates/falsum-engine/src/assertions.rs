//! Whether test code has anything that looks like an assertion. In doubt, it has.

use std::sync::LazyLock;

use regex::Regex;

pub fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// What neither checks nor fails: strings, comments and imports. Go's examples keep what they expect in a comment.
static INERT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"(?m)"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*'|^\s*(// [^O]|# ).*$|^\s*(import|use|from) .*$|"#,
        r"^\s*(const|let|var) .*\brequire\(.*$",
    ))
});
static CHECK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)assert|\bexpect\w*\s*[(<]|\bexpect\.|\.(should|must)\b|should_panic|\b(raises|warns|throw|raise|revert)\b|snapshot|>>> |",
        r"\b(fail\w*|check\w*|verify\w*|require\w*|ensure\w*|ok|\w*equal\w*|(doesNot)?(match|throws?|rejects?)|ifError|done|panic|unreachable)\s*[(!]|",
        r"(unwrap|expect)_err|\bt\.(is|not|same|true|false|truthy|falsy|like|plan|type|has)\w*\(",
    ))
});
/// A test in Go fails only through its `t`, or a function that it hands that to.
static CHECK_IN_GO: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b\w+\.(Errorf?\([^)]|Fatalf?\(|Fail(Now)?\()|\((t|b|tb|f)[,)]|\b(assert|require|suite|s)\.[A-Z]|[Oo]utput:|\bpanic\(",
    )
});

/// `path` is that of a file in the same language.
pub fn has_check(path: &str, code: &str) -> bool {
    if path.ends_with(".go") { &CHECK_IN_GO } else { &CHECK }.is_match(&INERT.replace_all(code, "_"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_in_strings_comments_and_imports_assert_nothing() {
        for code in [
            "const { ok } = require('node:assert');\nf('should throw');",
            "import assert from 'assert';\n// assert(f());\nf(expected);",
        ] {
            assert!(!has_check("a.js", code), "{code}");
        }
        for code in [
            "equal(f(), 1);",
            "expect(f()).toBe(1);",
            "f().should.be(1)",
            "if (f()) throw new Error();",
            "t.is(f(), 1)",
        ] {
            assert!(has_check("a.js", code), "{code}");
        }
        assert!(!has_check(
            "a_test.go",
            "func TestA(t *testing.T) { if !c.Check(v) { t.Log(err.Error()) } }"
        ));
        for code in ["t.Errorf(\"%v\", v)", "same(t, f(), 1)", "f()\n// Output: 1"] {
            assert!(has_check("a_test.go", code), "{code}");
        }
    }
}
