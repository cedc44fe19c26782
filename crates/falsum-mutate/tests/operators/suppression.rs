//! Tests the comments that ask for mutants to be ignored.

use falsum_mutate::Mutant;

use crate::Template;

fn reason(mutant: &Mutant) -> String {
    mutant.suppressed.clone().unwrap_or("live".to_owned())
}

#[test]
fn a_suppression_has_its_reason_and_its_operators() {
    Template("a.js", "§\n").sevens(
        reason,
        &[
            ("suppressed by `falsum: ignore`", &["g(7) /* falsum:ignore */", "g(7) // falsum: ignore all"]),
            ("suppressed by `falsum: ignore`", &["// a note\ng(7) /*! falsum: ignore text, number */"]),
            ("suppressed by `falsum: ignore`", &["\u{feff}// falsum: ignore\ng(7)"]),
            ("suppressed by `falsum: ignore`: too slow", &["g(7) // falsum: ignore too slow"]),
            ("suppressed by `falsum: ignore`: a: b", &["g(7) // falsum: ignore number -- a: b"]),
            ("suppressed by `Stryker disable next-line`: why", &["// Stryker disable next-line all: why\n7"]),
            (
                "live",
                &["g(7) // falsum: ignore text,  comparison: why", "// Stryker disable next-line\n\ng(7)"],
            ),
        ],
    );
}

#[test]
fn a_comment_before_the_first_statement_of_a_block_covers_that_one_alone() {
    for (template, comment) in
        [(Template("a.py", "def f():\n§\n"), "#"), (Template("a.go", "package a\nfunc f() {\n§\n}"), "//")]
    {
        let code = |first, second| format!("    {comment} falsum: ignore\n    g({first})\n    g({second})");
        template
            .sevens(reason, &[("suppressed by `falsum: ignore`", &[&code(7, 1)]), ("live", &[&code(1, 7)])]);
    }
    let attributed = "// falsum: ignore\n#[inline]\nfn f() { g(1); g(7); }";
    Template("a.rs", "§").sevens(reason, &[("suppressed by `falsum: ignore`", &[attributed])]);
}

#[test]
fn of_suppressions_that_overlap_the_first_gives_the_reason() {
    let text = "// falsum: ignore-start text -- a\n// falsum: ignore -- b\nf(1, 'c');\nf(2, 'd');\n// falsum: ignore-end\n\
                f(3, 'e');\n// falsum: ignore-file number -- c\n";
    let mutants = crate::Template("a.js", "§").mutants(text).1;
    let reason = |code: &str| {
        let mutant = mutants.iter().find(|mutant| &text[mutant.span.range()] == code).unwrap();
        mutant.suppressed.as_ref().and_then(|reason| reason.chars().last()).unwrap_or('-')
    };
    assert_eq!(String::from_iter(["1", "'c'", "2", "'d'", "3", "'e'"].map(reason)), "bacac-");
}
