//! Tests the mutants of Go.

use crate::{Template, assert_auxiliary};

const BODY: Template = Template("a.go", "package a\nfunc f() {\n§\n}\n");
const FILE: Template = Template("a.go", "package a\n§\n");

#[test]
fn statements_and_loops_are_changed_where_go_allows_it() {
    BODY.makes(&[
        ("WF", "for a { g() }", "false"),
        ("WF", "for { g() }", ""),
        ("WF", "for i := range a { g(i) }", "if false { for i := range a { g(i) } }"),
        ("WF", "out:\nfor i := range a { g(i) }", ""),
        ("WF", "for i := 0; a; i++ {}", "false"),
        ("AAOS", "a++\nb--", "a-- ¦ b++"),
        ("AAOS", "a += \"b\"", ""),
        ("AOS", "_ = a + \"b\" + `c`", ""),
        ("AOS", "_ = a+*b", "a- *b ¦ a* *b"),
        ("CR", "if g(); a {}", ""),
        ("CR", "_ = a\nb = a", "∅"),
        ("ER", "for { break }\ng()", "panic(\"mutant\")"),
        ("IF", "switch { case a: }\nswitch b { case a: }", "false"),
    ]);
}

#[test]
fn literals_are_emptied() {
    BODY.makes(&[
        ("text", "g(\"\", \"a\", `b`, \"cd\")", "\"xyzzy\" ¦ \"\" ¦ \"\" ¦ \"\""),
        ("text", "const a = \"b\"", ""),
        ("regex", "regexp.MustCompile(`^a+`)", "`a+` ¦ `^a`"),
        ("regex", "regexp.Compile(\"^a\")\nregexp.QuoteMeta(`^a`)\nown.Compile(`^a`)", ""),
        ("empty-collection", "g([]int{a}, map[K]V{a: b}, []int{}, T{a})", "[]int{} ¦ map[K]V{}"),
        ("struct-field", "g(T{A: a, B: b}, T{a, b}, [2]int{0: a}, [...]int{0: a})", "T{B: b} ¦ T{A: a}"),
    ]);
}

#[test]
fn a_function_returns_the_zero_values_of_its_results() {
    FILE.makes(&[
        ("function-body", "func f() (a, b int64, c string, d bool) { g() }", "{ return 0, 0, \"\", false }"),
        ("function-body", "func f() (error, any, T) { g() }", "{ return nil, nil, *new(T) }"),
        ("function-body", "func f() (*T, []T, map[T]T) { g() }", "{ return nil, nil, nil }"),
        ("function-body", "func f() (chan T, func(), interface{ M() }) { g() }", "{ return nil, nil, nil }"),
        (
            "function-body",
            "func f() bool { g() }\nfunc h() int { g() }",
            "{ return false } ¦ { return true } ¦ { return 0 }",
        ),
        ("empty-return", "func f() int { return a }", ""),
        ("empty-return", "func f() (int, T) { return a, T{} }", "0"),
        ("empty-return", "func f() (int, error) { return g() }", ""),
    ]);
}

#[test]
fn logging_and_capacities_are_arid_and_types_are_no_code() {
    BODY.has_eligibility(&[
        (
            "on request",
            &["log.Print(7)", "a = s.logger.With(7)", "a = make([]T, n, 7)", "a = make(map[K]V, 7)"],
        ),
        (
            "usual",
            &["log.Fatalf(7)", "log.Panic(7)", "blog.Print(7)", "a = make([]T, 7)", "a = take(b, n, 7)"],
        ),
        ("never", &["var a [7]int"]),
    ]);
    BODY.makes(&[("CR", "log.Print(a)", "")]);
    assert_auxiliary("a_test.go _a.go .a.go", "a.go test.go a_tester.go");
}

#[test]
fn items_are_named_by_their_receiver() {
    FILE.names(&[
        ("T.m", &["func (t *T) m() { g(7) }", "func (t T[K]) m() { var a = 7 }"]),
        ("a", &["var a = 7", "const a = 7"]),
    ]);
}
