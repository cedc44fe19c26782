//! Tests the mutants of Java.

use crate::Template;

const BODY: Template = Template("A.java", "class A { void f() {\n§\n} }\n");
const MEMBER: Template = Template("A.java", "class A {\n§\n}\n");

#[test]
fn no_mutant_makes_code_that_the_compiler_sees_is_never_reached() {
    BODY.makes(&[
        (
            "ER",
            "g(); return;",
            "{ if (true) throw new AssertionError(\"mutant\"); } ¦ throw new AssertionError(\"mutant\");",
        ),
        ("WF", "while (a) {}", "Boolean.FALSE"),
        ("CR", "if (a) g(); h(); return;", "{ } ¦ ∅"),
    ]);
}

#[test]
fn methods_give_empty_values() {
    MEMBER.makes(&[
        ("function-body", "boolean f() { return a; } A() { g(); }", "{ return false; } ¦ { return true; }"),
        ("RDV", "long f() { g(() -> { return a; }); return a; } String e() { return a; }", "0 ¦ null"),
    ]);
    MEMBER.names(&[("A.B.x", &["record B() { static int x = 7; }"]), ("never", &["@Size(7) void f() {}"])]);
    BODY.has_eligibility(&[("on request", &["LOG.info(7);"]), ("never", &["assert a > 7;"])]);
}
