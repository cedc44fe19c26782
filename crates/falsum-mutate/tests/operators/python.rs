//! Tests the mutants of Python.

use crate::{Template, assert_auxiliary};

const BODY: Template = Template("a.py", "def f(p, q: T, r=s, t: T = u):\n    §\n    end\n");
const FILE: Template = Template("a.py", "§\n");

#[test]
fn expressions_have_pythons_own_mutants() {
    FILE.makes(&[
        ("AOS", "a // b", "a * b ¦ a / b"),
        ("AOS", "-a ** b", "(a * b)"),
        ("COS", "a is b", "a is not b ¦ False ¦ True"),
        ("COS", "a is not b", "a is b ¦ False ¦ True"),
        ("COS", "a not in b", "a in b ¦ False ¦ True"),
        ("COS", "a <= b", "a == b ¦ a < b ¦ True"),
        ("COS", "a >= b", "a == b ¦ a > b ¦ True"),
        ("drop-sign", "~a, +b", "a"),
        ("IF", "a if b else c", "False"),
        ("IT", "[a for a in b if c]", "True"),
        ("match-guard", "match a:\n    case b if c: pass", "False ¦ True"),
        ("function-body", "lambda a: b", "None"),
        ("empty-collection", "g([], [a], (a,), {a}, {a: b}, {})", "[\"xyzzy\"] ¦ [] ¦ () ¦ set() ¦ {}"),
        ("empty-collection", "del (a, b)", ""),
        ("drop-method", "g(a.strip(), b.copy(), copy.copy(c), d.own())", "a ¦ b"),
        ("drop-argument", "g(a, *b, **c)", "g(a, **c) ¦ g(a, *b)"),
        ("empty-value", "g(self, cls, a, b.c, d(), e[f])", "None"),
        ("swap-method", "g([*a.lower()])", ""),
    ]);
}

#[test]
fn strings_keep_their_kind_and_only_raw_patterns_are_taken_apart() {
    FILE.makes(&[
        ("text", "g('', \"a\", b'a', B'', f'{a}')", "'xyzzy' ¦ \"\" ¦ b'' ¦ b'xyzzy' ¦ ''"),
        ("text", "g(f\"{h('')}\")", "\"\""),
        ("regex", "re.match(r'^a', r'^b')", "r'a'"),
        ("regex", "g(re.match('^a'), re.escape(r'^a'), own.match(r'^a'), re.match(r'''^a\nb'''))", ""),
        ("regex", r"re.match(r'\D[ab][^^]')", r"r'\d[ab][^^]' ¦ r'\D[^ab][^^]'"),
        (
            "regex",
            r"re.match(r'[[:alpha:]+]*]$')",
            r"r'[^[:alpha:]+]*]$' ¦ r'[[:alpha:]+]]$' ¦ r'[[:alpha:]+]*]'",
        ),
        ("regex", r"re.match(r'\u{20}?a{,2}b{2x}c++')", r"r'\u{20}a{,2}b{2x}c++' ¦ r'\u{20}?a{,2}b{2x}c'"),
        ("regex", r"g(re.match(r'^'), re.match(r'*a'), re.match(r'\d'))", r"r'\D'"),
    ]);
}

#[test]
fn a_body_is_emptied_and_stays_the_kind_of_function_that_it_was() {
    FILE.makes(&[
        ("function-body", "def f():\n    raise NotImplementedError()", ""),
        ("function-body", "def f():\n    raise NotImplementedError()\n    g()", "pass"),
        ("function-body", "def f():\n    'Doc.'\n    ...", ""),
        ("function-body", "def f():\n    yield a", "yield from ()"),
        ("function-body", "async def f():\n    yield a", "return; yield"),
        ("empty-return", "def f():\n    'Doc.'\n    return a", ""),
        ("empty-return", "def f():\n    g()\n    return a", "None"),
        ("CR", "def f():\n    yield a", ""),
        ("CR", "def f():\n    yield a\n    yield b", "pass ¦ pass"),
        ("CR", "def f():\n    g(a := b)", ""),
        ("CR", "def f():\n    if a:\n        return b\n    return c", "pass"),
    ]);
}

#[test]
fn an_assignment_is_deleted_only_if_its_names_are_bound_already() {
    for code in
        ["p = a", "q = a", "r = a", "t = a", "a.b = c", "global a; a = b", "p, [q, *r] = a", "p = q = a"]
    {
        BODY.makes(&[("CR", code, "pass ¦ pass"), ("empty-value", code, "")]);
    }
    for code in ["a = b", "s = a", "p, a = b", "(p, a) = b", "[p, a] = b", "p, *a = b"] {
        BODY.makes(&[("CR", code, "pass"), ("empty-value", code, "None")]);
    }
    let raises = |count| vec!["raise RuntimeError(\"mutant\")"; count].join(" ¦ ");
    BODY.makes(&[
        ("CR", "a = b; a = c", "pass ¦ pass"),
        ("CR", "a = b; c = d", "pass"),
        ("CR", "p = a = b", "pass"),
        ("CR", "def g(a): pass\n    a = b", "pass"),
        ("ER", "a = b", &raises(2)),
        ("ER", "with c: a = b", &raises(1)),
        ("ER", "with c: p = b", &raises(2)),
        ("ER", "try: a = b\n    finally: pass", &raises(1)),
        ("ER", "a = b; c = d\n    def g(): nonlocal a", &raises(2)),
    ]);
}

#[test]
fn types_and_declarations_are_no_code_and_logging_is_arid() {
    let never = [
        "cast(A[7], b)",
        "typing.cast(A[7], b)",
        "if TYPE_CHECKING: g(7)",
        "__all__ = [7]",
        "__slots__ = (7,)",
        "A: TypeAlias = B[7]",
        "a[7]: T",
        "T = TypeVar(7)",
        "A = typing.Literal[7]",
        "@typing.overload\ndef f(a=7): ...",
    ];
    let usual = [
        "cast(A, 7)",
        "g(7)",
        "if not TYPE_CHECKING: g(7)",
        "if TYPE_CHECKING: pass\nelse: g(7)",
        "if a: g(7)",
        "a: T = 7",
        "a[7]",
        "@cache\ndef f(overload=7): ...",
        "blog.info(7)",
        "'a', 7",
    ];
    let arid = ["log.info(7)", "a = self._LOGGER.child(7)"];
    FILE.has_eligibility(&[("never", &never), ("usual", &usual), ("on request", &arid)]);
    FILE.makes(&[
        ("CR", "log.info(a)", ""),
        ("IF", "if TYPE_CHECKING: pass", ""),
        ("IF", "if a: pass", "False"),
    ]);
    assert_auxiliary(
        "conftest.py manage.py test.py tests.py test_a.py a_test.py a_tests.py a_pb2.py a_pb2_grpc.py",
        "a.py testing.py latest.py",
    );
}

#[test]
fn items_are_named_by_class_function_and_constant() {
    FILE.names(&[
        (
            "A.f",
            &[
                "class A:\n    @g(7)\n    def f(self): pass",
                "class A:\n    def f(self): a = 7",
                "class A:\n    f = 7",
            ],
        ),
        ("A", &["class A(g(7)): pass", "A = 7"]),
        ("(top level)", &["a.b = 7", "g(7)"]),
    ]);
}
