//! Tests that fingerprints never change, because users have stored them with their decisions.

use falsum_mutate::language_of;
use falsum_mutate::tokens::fingerprint;

#[test]
fn a_fingerprint_keeps_its_value() {
    for (path, text, expected) in [
        ("a.rs", "fn f(a: u8) -> (u8,) {\n    // Why.\n    g(a, \"é\",);\n    (a + 1,)\n}\n", "f5d0ed45162c"),
        ("a.py", "def f(a):\n    \"\"\"Why.\"\"\"\n    return g(a[1,], (a,), [a,])\n", "85d31fbdcc66"),
        ("a.ts", "function f(a: [number,]) {\n  /* Why. */\n  return g(a, `b`,) + 1;\n}\n", "7c2a1ee46a19"),
        (
            "a.go",
            "package p\nfunc f(a int) int {\n\t//go:noinline\n\treturn a + 1 // Why.\n}\n",
            "d41ab440f683",
        ),
    ] {
        let one = text.find('1').unwrap();
        assert_eq!(
            fingerprint(language_of(path.as_ref()).unwrap(), text, (one..one + 1).into()),
            expected,
            "{path}"
        );
    }
}
