//! Tests the mutants of JavaScript and TypeScript.

use falsum_mutate::language_of;

use crate::{Template, assert_auxiliary};

const JS: Template = Template("a.js", "§\n");
const TS: Template = Template("a.ts", "§\n");

#[test]
fn expressions_have_javascripts_own_mutants() {
    JS.makes(&[
        ("drop-sign", "g(+a, ~b, typeof c)", "a ¦ b"),
        ("AAOS", "g(a++, --b)", "a-- ¦ ++b"),
        ("AOS", "g(a+-b)", "a- -b ¦ a* -b"),
        ("AOS", "g(a+ +b, a-b)", "a- +b ¦ a* +b ¦ a+b ¦ a/b"),
        ("AOS", "g(a ** b)", "a * b"),
        ("AOS", "g(a + b - c)", "a + b + c ¦ (a + b) / c ¦ a - b ¦ a * b"),
        ("SOS", "g(a >>> b)", "a >> b"),
        ("COS", "g(a == b, a === b)", "a != b ¦ false ¦ true ¦ a !== b ¦ false ¦ true"),
        ("COS", "g(a != b, a !== b)", "a == b ¦ false ¦ true ¦ a === b ¦ false ¦ true"),
        ("text", "g('', \"ab\", `c`, tag`d`)", "'xyzzy' ¦ \"\" ¦ ``"),
        ("number", "g(0o17, 126, 127, 1_0n)", "0o20 ¦ 0o16 ¦ 127 ¦ 125 ¦ 126 ¦ 11n ¦ 9n"),
        ("empty-collection", "g([], [a], {}, { a })", "[\"xyzzy\"] ¦ [] ¦ {}"),
        ("empty-collection", "module.exports = { a }; exports.b = { a }; c = { a }", "{}"),
        ("drop-method", "class A { f() { g(a.slice(), super.slice(), slice(), 1..trim()) } }", "a"),
        ("AS", "g(a.min(b, c), my_min(b, c), h(a, () => b))", "g(my_min(b, c), a.min(b, c), h(a, () => b)) ¦ g(a.min(b, c), h(a, () => b), my_min(b, c)) ¦ my_min(c, b)"),
    ]);
}

#[test]
fn nullish_and_logical_operators_trade_places_where_that_parses() {
    JS.makes(&[
        ("NCR", "g(a || b, a.b || c, a[b] || c, a() || b)", "a ?? b ¦ a.b ?? c ¦ a[b] ?? c"),
        ("NCR", "g(a || b || c, a || b && c, a > b || c)", ""),
        ("NCR", "a ??= b; c ||= d", "a ||= b ¦ c ??= d"),
        ("LOS", "a ??= b", "a &&= b"),
        ("NCR", "g(a ?? b ?? c)", "(a ?? b) || c ¦ (a || b)"),
    ]);
}

#[test]
fn a_statement_is_left_if_the_module_or_class_needs_it() {
    TS.makes(&[
        ("CR", "class A extends B { constructor() { super(a, b); g(); } }", "∅"),
        ("function-body", "class A extends B { constructor() { super(); } f() { super.f(); } }", "{}"),
        ("function-body", "function f() { 'use strict'; }", ""),
        ("AS", "class A extends B { constructor() { super(a, b); } }", ""),
        ("CR", "exports.a = b; module.exports = c; exported = d;", "∅"),
        ("CR", "namespace A {}", ""),
        ("CR", "function f() { if (a) { return b; } return c; }", "∅"),
        ("CR", "function f() { return a; g(); }", "∅ ¦ ∅"),
        ("CR", "if (a) g();\nswitch (a) { case b: g(); default: g(); }", "; ¦ ∅ ¦ ∅"),
        ("CR", "let a = b\ng()", ";"),
        ("AS", "@g(a, b) class A {}", ""),
        ("LC", "for (;;) { break; switch (a) { case b: break; } }", "continue;"),
        ("LC", "a: for (;;) { b: { break a; break b; } }", "continue a;"),
    ]);
}

#[test]
fn no_mutant_joins_the_line_before_or_opens_a_block() {
    for operand in ["(b)", "[b]", "`b`", "+b", "-b", "/b/"] {
        JS.makes(&[("NR", &format!("a\n!{operand}"), ""), ("NR", &format!("a;\n!{operand}"), operand)]);
    }
    for operand in ["{}.a", "function () {}()", "class {}", "async function () {}"] {
        for (code, expected) in
            [("!@", ""), ("g(() => !@)", ""), ("g(!@)", operand), ("g(() => h(!@))", operand)]
        {
            JS.makes(&[("NR", &code.replace('@', operand), expected)]);
        }
    }
    JS.makes(&[
        ("NR", "a\n!b", "b"),
        ("AOS", "a\n;b\nc + d", "c - d ¦ c * d"),
        ("AWR", "g(await 1, await a)", "a"),
    ]);
}

#[test]
fn typescripts_marks_do_not_mislead_the_parser() {
    TS.makes(&[
        ("AOS", "g(a + b!)", "a - b ¦ a * b"),
        ("NR", "g(!f<T>())", "f<T>()"),
        ("AOS", "class A<in T, out U, in out V> { f() { g(a + b) } }", "a - b ¦ a * b"),
        ("AOS", "interface A<out T> {}\ng(a + b, 'x,in y')", "a - b ¦ a * b"),
    ]);
    let (text, all) = TS.mutants("a = b!\ng()");
    assert!(all.iter().any(|mutant| &text[mutant.span.range()] == "a = b!"), "{all:?}");
}

#[test]
fn what_tools_read_as_text_is_no_code_and_logging_is_arid() {
    let never = [
        "vi.mock(7)",
        "a = require('b').c(7).d",
        "if (import.meta.vitest) { g(7) }",
        "a = new URL(7, import.meta.url)",
        "class A { declare a = 7 }",
        "a = b as 7",
        "a = b satisfies 7",
        "a = { 7: b }",
        "Object.defineProperty(exports, 7)",
    ];
    let usual = [
        "a = load('b').c(7).d",
        "if (a) { g(7) }",
        "a = new URL(7)",
        "class A { a = 7 }",
        "a = 7 as T",
        "a = { [7]: b }",
        "console.table(7)",
        "own.log(7)",
        "log(7)",
    ];
    let arid = ["debug(7)", "console.log(7)", "a = this.logger.warn(7)"];
    TS.has_eligibility(&[("never", &never), ("usual", &usual), ("on request", &arid)]);
    TS.makes(&[("CR", "console.log(a);", "")]);
    assert_auxiliary(
        ".a.js a.test.ts a.b.d.ts test.js tests.js spec.js setupTests.ts test-a.js vitest.a.ts jest.a.js a-test.js a_test.js a-spec.js a_spec.js",
        "a.js a.b.ts latest.js config.ts",
    );
}

#[test]
fn items_are_named_by_what_holds_them() {
    TS.names(&[
        ("A.f", &["class A { f() { g(7) } }", "abstract class A { f = 7 }", "const A = { 'f': () => 7 }"]),
        (
            "A.f",
            &[
                "function A() { const f = () => 7 }",
                "function A() { f = () => 7 }",
                "const A = { \"f\"() { g(7) } }",
            ],
        ),
        ("A", &["function A() { const f = 7 }", "const A = { f: 7 }", "class A extends g(7) {}"]),
        ("(top level)", &["const { a } = g(7)", "const [a] = g(7)", "a = 7"]),
    ]);
    JS.names(&[("A.f", &["class A { f = 7 }"])]);
}

#[test]
fn each_extension_has_its_language() {
    for (name, extensions) in [("javascript", "js jsx mjs cjs"), ("typescript", "ts mts cts tsx")] {
        for extension in extensions.split(' ') {
            assert_eq!(language_of(format!("a.{extension}").as_ref()).unwrap().name(), name);
        }
    }
    assert!(language_of("a.cobol".as_ref()).is_none());
}

#[test]
fn what_node_reads_as_text_to_find_exports_is_left_alone() {
    let compiled = [
        "__exportStar(require('./a'), exports, 7);",
        "tslib_1.__exportStar(require('./a'), exports, 7);",
        "Object.keys(_a).forEach(function (key) { exports[key] = _a[key] + 7; });",
        "var __rest = (this && this.__rest) || function () { return 7; };",
    ];
    Template("a.js", "§").has_eligibility(&[
        ("never", &compiled),
        ("usual", &["Object.keys(_a).forEach((key) => f(key, 7));"]),
    ]);
}

#[test]
fn await_before_a_bracket_is_no_call() {
    let code = "async function f() { x = await (0, a.b)(c); y = await [d][0]; }";
    for template in [JS, TS] {
        template.makes(&[("drop-await", code, "(0, a.b)(c) ¦ [d][0]"), ("swap-arguments", code, "")]);
    }
}
