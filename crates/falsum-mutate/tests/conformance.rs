//! Runs the same sample program in every language, and tests what must hold for its mutants in all of them.

use std::collections::BTreeSet;
use std::path::Path;

use falsum_mutate::{LANGUAGES, Language, Mutant, MutateError, Operator, language_of, mutate};

const RUST: &str = "fn work(mut a: i32, b: i32) -> i32 {
    note(\"größe 🦀\", b);
    while a < 10 {
        if !ready(true) && a > b {
            break;
        }
        a += -b * (a & 1 << b);
        a |= b;
        a <<= b;
    }
    a
}
";
const JAVASCRIPT: &str = "function work(a, b) {
    note(\"größe 🦀\", b);
    while (a < 10) {
        if (!ready(true) && a > b) {
            break;
        }
        a += -b * (a & 1 << b);
        a |= b;
        a <<= b;
    }
    return a;
}
";
const PYTHON: &str = "def work(a, b):
    note(\"größe 🦀\", b)
    while a < 10:
        if not ready(True) and a > b:
            break
        a += -b * (a & 1 << b)
        a |= b
        a <<= b
    return a
";
const GO: &str = "package sample
func work(a int, b int) int {
    note(\"größe 🦀\", b)
    for a < 10 {
        if !ready(true) && a > b {
            break
        }
        a += -b * (a & 1 << b)
        a |= b
        a <<= b
    }
    return a
}
";

const FUNC: &str = "int work(int a, int b) impure {
    note(\"größe 🦀\", b);
    while (a < 10) {
        if (~ ready?(true) & (a > b)) {
            a~step();
        }
        a += (- b) * (a & 1 << b);
        a |= b;
        a <<= b;
    }
    return a;
}
";

/// The sample in a language that differs from JavaScript only in the head of a function.
fn like_javascript(language: &str) -> String {
    let (head, end) = match language {
        "solidity" => ("function work(int a, int b) returns (int)", ""),
        "tact" => ("fun work(a: Int, b: Int): Int", ""),
        "tolk" => ("fun work(a: int, b: int): int", ""),
        "c" | "cpp" => ("int work(int a, int b)", ""),
        "java" => ("class Sample { int work(int a, int b)", "}\n"),
        other => panic!("write the sample in {other}"),
    };
    JAVASCRIPT.replace("function work(a, b)", head) + end
}

struct Sample {
    path: String,
    text: String,
    comment: &'static str,
}

fn samples() -> impl Iterator<Item = Sample> {
    LANGUAGES.iter().flat_map(|language| language.extensions().iter().map(|end| (language.name(), end))).map(
        |(name, end)| {
            let (text, comment) = match name {
                "rust" => (RUST, "//"),
                "javascript" | "typescript" => (JAVASCRIPT, "//"),
                "python" => (PYTHON, "#"),
                "go" => (GO, "//"),
                "func" => (FUNC, ";;"),
                _ => ("", "//"),
            };
            let text = if text.is_empty() { like_javascript(name) } else { text.to_owned() };
            Sample { path: format!("src/sample.{end}"), text, comment }
        },
    )
}

fn language(path: &str) -> &'static dyn Language {
    language_of(Path::new(path)).unwrap()
}

fn mutants(path: &str, text: &str) -> Vec<Mutant> {
    let mutation = mutate(language(path), path, text).unwrap();
    assert!(mutation.unparsed.is_empty(), "{path}:\n{text}");
    mutation.mutants
}

fn ids(path: &str, text: &str) -> Vec<String> {
    mutants(path, text)
        .iter()
        .filter(|mutant| mutant.item.ends_with("work"))
        .map(|mutant| mutant.id.to_string())
        .collect()
}

#[test]
fn every_shared_operator_applies() {
    let shared =
        "ER function-body CR IF IT NR WF AS LC BL number text drop-sign AOS AAOS BOS BAOS SOS SAOS LOS COS";
    for Sample { path, text, .. } in samples() {
        let found: BTreeSet<Operator> = mutants(&path, &text).iter().map(|mutant| mutant.operator).collect();
        // FunC has neither `break` nor `&&`, and in Tact `break` is a name like any other.
        let absent: &[&str] = match language(&path).name() {
            "func" => &["LC", "LOS"],
            "tact" => &["LC"],
            _ => &[],
        };
        for name in shared.split(' ') {
            assert_eq!(found.contains(&name.parse().unwrap()), !absent.contains(&name), "{path}: {name}");
        }
    }
}

#[test]
fn each_language_has_its_own_operators() {
    let cases = [
        ("a.ts", "async () => await a", "a", "AWR"),
        ("a.ts", "x = a ?? b", "a || b", "NCR"),
        ("a.js", "x = a || b", "a ?? b", "NCR"),
        ("a.js", "x = a?.b", "a.b", "optional-chain"),
        ("a.js", "x = [1]", "[]", "empty-collection"),
        ("a.js", "x = { a }", "{}", "empty-collection"),
        ("a.js", "x = a.every(f)", "a.some(f)", "swap-method"),
        ("a.js", "x = a.trim()", "a", "drop-method"),
        ("a.js", "x = /^a/", "/a/", "regex"),
        ("a.py", "f(a, b=c)", "f(a)", "drop-argument"),
        ("a.py", "x = a.lower()", "a.upper()", "swap-method"),
        ("a.py", "x = f()", "None", "empty-value"),
        ("a.py", "f(key)", "None", "empty-value"),
        ("a.py", "x = \"a\"\"b\"", "\"\" ", "text"),
        ("a.py", "x = re.compile(r'a+')", "r'a'", "regex"),
        ("a.go", "package a\nfunc f() {\ndefer g()\n}", "g()", "DR"),
        ("a.go", "package a\nvar x = T{A: a, B: b}", "T{B: b}", "struct-field"),
    ];
    for (path, text, replacement, operator) in cases {
        let is_it =
            |mutant: &Mutant| Ok(mutant.operator) == operator.parse() && mutant.replacement == replacement;
        assert!(mutants(path, text).iter().any(is_it), "{text}");
    }
}

#[test]
fn a_splice_differs_and_still_parses() {
    for Sample { path, text, .. } in samples() {
        for mutant in mutants(&path, &text) {
            let spliced = mutant.splice(&text);
            assert!(
                spliced != text && language(&path).parse(&spliced).errors.is_empty(),
                "{path}:\n{spliced}"
            );
        }
    }
}

#[test]
fn a_file_as_people_save_it_has_the_mutants_of_the_clean_one() {
    for Sample { path, text, comment } in samples() {
        let variants = [
            text.replace('\n', "\r\n"),
            format!("\u{feff}{text}"),
            text.replace("    ", "\t"),
            text.trim_end().to_owned(),
            format!(
                "{comment} 🦀\n\n{text}\n{}",
                text.replace("work", "other").replace("package sample", "")
            ),
        ];
        for variant in variants {
            assert_eq!(ids(&path, &variant), ids(&path, &text), "{path}: {variant:?}");
        }
    }
}

#[test]
fn two_files_with_the_same_bytes_share_no_id() {
    for Sample { path, text, .. } in samples() {
        let all = [ids(&path, &text), ids(&path.replace("src", "lib"), &text)].concat();
        assert_eq!(all.iter().collect::<BTreeSet<_>>().len(), all.len(), "{path}");
    }
}

#[test]
fn a_comment_after_a_statement_is_no_part_of_it() {
    for Sample { path, text, comment } in samples() {
        let commented = text
            .replace(
                ";\n",
                if ["javascript", "typescript"].contains(&language(&path).name()) { "\n" } else { ";\n" },
            )
            .replace('\n', &format!(" {comment} why\n"));
        assert!(
            mutants(&path, &commented).iter().all(|mutant| !commented[mutant.span.range()].ends_with("why")),
            "{path}"
        );
    }
}

#[test]
fn every_tools_suppression_is_honoured() {
    for Sample { path, text, comment } in samples() {
        let line = text.lines().find(|line| line.contains("a |= b")).unwrap();
        let before = |words: &str| format!("        {comment} {words}\n{line}");
        let after = |words: &str| format!("{line} {comment} {words}");
        for marked in
            [before("falsum: ignore"), before("Stryker disable next-line all"), after("pragma: no mutate")]
        {
            let text = text.replace(line, &marked);
            for mutant in mutants(&path, &text) {
                let is_there = text[mutant.span.start..].starts_with("a |= b");
                assert_eq!(mutant.suppressed.is_some(), is_there, "{path}: {marked}: {mutant:?}");
            }
        }
    }
}

#[test]
fn a_syntax_error_is_reported_and_spares_the_other_functions() {
    for Sample { path, text, .. } in samples() {
        let broken = text.replace("work", "other").replace("package sample", "").replace("a < 10", "a 10");
        let mutation = mutate(language(&path), &path, &format!("{text}{broken}")).unwrap();
        assert!(mutation.unparsed.first().is_some_and(|[line, _]| *line > text.lines().count()), "{path}");
        assert_eq!(mutation.mutants.len(), ids(&path, &text).len(), "{path}");
    }
}

#[test]
fn generated_files_are_left_alone() {
    for Sample { path, text, comment } in samples() {
        assert_eq!(
            mutants(&path, &format!("{comment} Code generated by a tool. DO NOT EDIT.\n{text}")).len(),
            0
        );
    }
}

#[test]
fn any_stretch_of_text_can_be_missing() {
    for Sample { path, text, .. } in samples() {
        for (offset, _) in text.char_indices() {
            for damaged in [&text[..offset], &text[offset..]] {
                let mutants = mutate(language(&path), &path, damaged).unwrap().mutants;
                assert!(mutants.iter().all(|mutant| mutant.splice(damaged) != damaged), "{path}: {damaged}");
            }
        }
    }
}

#[test]
fn brackets_without_end_are_refused() {
    for Sample { path, text, .. } in samples() {
        let deep = text.replace("a < 10", &format!("{}a{}", "(".repeat(5000), ")".repeat(5000)));
        assert_eq!(mutate(language(&path), &path, &deep).err(), Some(MutateError::TooDeep), "{path}");
    }
}
