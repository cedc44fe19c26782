//! Tests the mutants of C and C++.

use crate::{Template, assert_auxiliary};

const C: Template = Template("a.c", "void f() {\n§\n}\n");
const PLUS: Template = Template("a.cpp", "void f() {\n§\n}\n");
const FILE: Template = Template("a.cpp", "§\n");

#[test]
fn c_needs_no_header_for_its_mutants() {
    C.makes(&[
        ("IF", "if (a) g();", "0"),
        ("CR", "if (a) g(); ; h();", "{ } ¦ ∅"),
        ("ER", "g();", "__builtin_trap();"),
        ("BL", "g(true, FALSE);", "false ¦ TRUE"),
        ("number", "g(010, 2u);", "3u ¦ 1u"),
        ("AOS", "g(a & b + c);", "b - c ¦ b * c"),
        ("BOS", "g(a & b ^ c);", "a & b & c ¦ a & b | c ¦ (a | b) ¦ a ^ b"),
    ]);
    C.has_eligibility(&[
        ("never", &["int a[7];", "#if A > 7\n#endif", "switch (a) { case 7: break; }", "g(sizeof(a[7]));"]),
        ("on request", &["assert(a > 7);"]),
    ]);
    Template("a.h", "§").makes(&[("ER", "class A { void f() { g(); } };", "__builtin_trap();")]);
    assert_auxiliary("test_a.c a_test.cc a-unittest.cpp ParserTest.cpp", "latest.c a.h contest.cpp");
}

#[test]
fn c_plus_plus_has_its_own_operators() {
    PLUS.makes(&[
        ("DAS", "delete a; delete[] b;", "delete[] a ¦ delete b"),
        ("MR", "g(std::move(a), std::move(b, c, d));", "a"),
        ("ER", "g();", "throw \"mutant\";"),
        ("IT", "if (int a = g(); a) {} if (auto b = g()) {}", "true"),
        ("SOS", "std::cout << a << b; c = d << e;", "d >> e"),
    ]);
    FILE.makes(&[
        ("VR", "struct A { virtual int f(); virtual ~A() {} };", "∅ ¦ ∅"),
        ("RDV", "int f() { return a; } A *e() { return a; } B d() { return a; } C &c() { return a; } auto b() { return a; }", "0 ¦ 0 ¦ {}"),
    ]);
    FILE.names(&[
        (
            "n::A::f",
            &["namespace n { class A { int f() const { return 7; } }; }", "int &n::A::f() { g(7); }"],
        ),
        ("limit", &["static const int limit = 7;"]),
        ("never", &["enum E { A = 7 };", "std::array<int, 7> a;"]),
    ]);
}
