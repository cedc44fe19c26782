//! Tests the mutants of Rust.

use falsum_mutate::rust::{Rust, module_files};
use falsum_mutate::{Mutant, Operator, mutate};

use crate::Template;

const BODY: Template = Template("a.rs", "fn f() { § }");
const FILE: Template = Template("a.rs", "§");

fn all(text: &str) -> Vec<Mutant> {
    mutate(&Rust, "src/lib.rs", text).unwrap().mutants
}

/// The default set's replacements by one operator.
fn made(operator: Operator, text: &str) -> Vec<String> {
    all(text)
        .into_iter()
        .filter(|mutant| mutant.operator == operator && !mutant.extra)
        .map(|mutant| mutant.replacement)
        .collect()
}

#[test]
fn every_operator_makes_its_mutants() {
    use Operator::*;
    let cases: &[(Operator, &str, &[&str])] = &[
        (StatementError, "g(\n1,\n);", &["panic!(\"mutant\");"]),
        (FunctionBody, "g()", &["{ None }", "{ Some(false) }", "{ Some(true) }"]),
        (DeleteStatement, "if a { g() } if a { b } else { c }", &[""]),
        (ConditionFalse, "if a {} if let B = a {}", &["false"]),
        (ConditionTrue, "if a {}", &["true"]),
        (DropNegation, "!a", &["a"]),
        (EmptyReturn, "let c = || { return 1; }; return g();", &["None"]),
        (RangeBound, "(a..b, a..=b, a.., ..b)", &["a..=b", "a..b", "..=b"]),
        (MatchArm, "match a { A => b, B if c => d, _ => e }; match a { A => b, B => c }", &[""]),
        (MatchGuard, "match a { B if c => d, _ => e }", &["false", "true"]),
        (StructField, "(S { a, b: c, ..d }, S { a })", &["", ""]),
        (LoopFalse, "while a {}", &["false"]),
        (SwapArguments, "(g(a, b, c), g(a, a), g(a, |x| x), min(a, b))", &["g(b, a, c)", "g(a, c, b)"]),
        (LoopControl, "'o: loop { continue 'o; break; break 1; }", &["break 'o", "continue"]),
        (Boolean, "match true { false => a }", &["false"]),
        (Number, "let a: [u8; 4] = t.0[7];", &["8", "6"]),
        (Text, r#"g("a", "", 'b', b"c", format!("d"), e.expect("f"))"#, &[r#""""#, r#""xyzzy""#, r"'\0'"]),
        (SwapMethod, "a.iter().any(g).max(b)", &["a.iter().any(g).min(b)", "a.iter().all(g)"]),
        (UnwrapError, "g()?", &["g().unwrap()"]),
        (DropSign, "-a", &["a"]),
        (Arithmetic, "a + b", &["a - b", "a * b"]),
        (ArithmeticAssign, "a *= b", &["a += b", "a /= b"]),
        (Bitwise, "a & b", &["a | b", "a ^ b"]),
        (BitwiseAssign, "a |= b", &["a &= b", "a ^= b"]),
        (Shift, "a as u8 >> b", &["(a as u8) << b"]),
        (ShiftAssign, "a <<= b", &["a >>= b"]),
        (Logical, "a && b", &["a || b"]),
        (Comparison, "a < b", &["a != b", "a <= b", "false"]),
    ];
    let foreign = [
        DropAwait,
        DropDefer,
        Nullish,
        EmptyValue,
        EmptyCollection,
        DropArgument,
        Regex,
        DropMethod,
        OptionalChain,
    ];
    // Those for contracts, C++ and web faults have tests of their own.
    let found: Vec<_> = Operator::all()
        .take_while(|operator| *operator <= Comparison)
        .filter(|operator| !foreign.contains(operator))
        .collect();
    assert_eq!(cases.iter().map(|case| case.0).collect::<Vec<_>>(), found);
    for (operator, body, expected) in cases {
        assert_eq!(made(*operator, &format!("fn f() -> Option<bool> {{ {body} }}")), *expected, "{operator}");
    }
}

#[test]
fn a_new_operator_keeps_the_shape_of_its_expression() {
    assert_eq!(
        made(Operator::Arithmetic, "fn f() { a - b * c }"),
        ["a + b * c", "a / (b * c)", "(b + c)", "b / c"]
    );
    assert_eq!(made(Operator::Logical, "fn f() { a && b && c }"), ["a && b || c", "(a || b)"]);
}

#[test]
fn the_arguments_of_well_known_macros_are_mutated_and_others_are_not() {
    let text =
        "fn f() { write!(out, \"{} {n}\", vec![a; b + c].len(), n = !d); own!(e + f); vec![own!(g + h)] }";
    assert_eq!(made(Operator::Arithmetic, text), ["b - c", "b * c"]);
    assert_eq!(made(Operator::DropNegation, text), ["d"]);
    assert_eq!(made(Operator::SwapArguments, text), [""; 0]);
}

#[test]
fn arid_code_is_mutated_only_on_request() {
    let text = "fn f() { log::debug!(\"a\"); debug_assert!(a < b); v.reserve(a + 1); let v = Vec::with_capacity(2); }
        impl fmt::Debug for S { fn fmt(&self) -> fmt::Result { g(1); h() } }";
    let usual: Vec<_> = all(text)
        .into_iter()
        .filter(|mutant| !mutant.extra)
        .map(|mutant| (mutant.item, mutant.replacement))
        .collect();
    assert_eq!(usual, [("f".into(), "{}".into()), ("<S as Debug>::fmt".into(), "{ Ok(()) }".into())]);
    assert!(all(text).len() > 10);
}

#[test]
fn tests_types_and_documentation_are_never_mutated() {
    let text = "/// `1 + 1`\nenum E { A = 1 + 1 }\ntype T = [u8; 1 + 1];\n#[test] fn a() { 1 }\n#[tokio::test] async fn b() { 1 }
        #[cfg(all(unix, test))] mod c { fn d() { 1 } }\nmod e { #![cfg(test)] fn f() { 1 } }\n#[cfg(not(test))] fn g() { h() }";
    assert_eq!(all(text).iter().map(|mutant| mutant.item.as_str()).collect::<Vec<_>>(), ["g"]);
}

#[test]
fn each_suppression_covers_what_it_says() {
    let text = "fn f() {
        g(2); // falsum: ignore
        g(3);
        // falsum: ignore number -- a reason
        if a {
            g(4);
        }
        // Stryker disable all: noise
        g(5);
        // Stryker restore all
        g(6); // falsum: ignore comparison
        g(7); // pragma: no mutate
        /* falsum: ignore-start */ g(8); /* falsum: ignore-end */ g(9);
        g(10); // falsum: ignored is another word
        g(\"// falsum: ignore\", 11);
    }
    #[mutants::skip]
    impl S { fn h() { g(12) } }";
    let live = all(text)
        .into_iter()
        .filter(|mutant| mutant.operator == Operator::Number && mutant.suppressed.is_none())
        .step_by(2);
    assert_eq!(
        live.map(|mutant| &text[mutant.span.range()]).collect::<Vec<_>>(),
        ["3", "6", "9", "10", "11"]
    );
    assert!(all("// falsum: ignore-file\nfn f() { g(1) }").iter().all(|mutant| mutant.suppressed.is_some()));
}

#[test]
fn an_item_with_a_syntax_error_is_left_and_the_others_are_mutated() {
    let mutation = mutate(&Rust, "a.rs", "fn a() { g(1) }\nfn b() { g(2 +) }\nfn c() { g(3) }").unwrap();
    assert_eq!(mutation.unparsed[0][0], 2);
    assert_eq!(
        mutation.mutants.iter().map(|mutant| mutant.item.as_str()).collect::<Vec<_>>(),
        ["a", "a", "a", "c", "c", "c"]
    );
}

#[test]
fn ids_are_the_same_on_every_machine_and_in_every_release() {
    assert_eq!(all("fn f() { g() }")[0].id.to_string(), "e252884b9e55");
}

#[test]
fn a_body_becomes_the_simplest_values_of_its_type() {
    let cases = [
        ("()", "()"),
        ("i16", "0 ¦ 1 ¦ -1"),
        ("f32", "0.0 ¦ 1.0 ¦ -1.0"),
        ("cmp::Ordering", "cmp::Ordering::Equal ¦ cmp::Ordering::Less ¦ cmp::Ordering::Greater"),
        ("Vec<()>", "Vec::new() ¦ vec![()]"),
        ("Rc<bool>", "Rc::new(false) ¦ Rc::new(true)"),
        ("Rc", "Default::default()"),
        ("Poll<()>", "Poll::Ready(())"),
        ("Cow<'a, str>", r#""".into() ¦ "xyzzy".into()"#),
        ("Cow<'a, T>", "Default::default()"),
        ("Result<bool, E>", "Ok(false) ¦ Ok(true)"),
        ("Result", "Ok(Default::default())"),
        ("fmt::Result", "Ok(())"),
        ("(bool,)", "(false,) ¦ (true,)"),
        ("(bool, ())", "(false, ()) ¦ (true, ())"),
        ("&str", r#""" ¦ "xyzzy""#),
        ("&mut str", "Box::leak(Box::new(Default::default()))"),
        ("&[u8]", "&[]"),
        ("&mut [u8]", "&mut []"),
        ("&[u8; 2]", "Box::leak(Box::new(Default::default()))"),
        ("&i8", "Box::leak(Box::new(0)) ¦ Box::leak(Box::new(1))"),
        ("Rc<Rc<Rc<Rc<()>>>>", "Rc::new(Rc::new(Rc::new(Rc::new(()))))"),
        ("Rc<Rc<Rc<Rc<Rc<()>>>>>", ""),
        ("Rc<Rc<Rc<&()>>>", "Rc::new(Rc::new(Rc::new(Box::leak(Box::new(())))))"),
        ("Rc<Rc<Rc<Rc<&()>>>>", ""),
        ("&Rc<Rc<Rc<Rc<()>>>>", ""),
        ("impl Iterator<Item = u8>", "core::iter::empty()"),
        ("Option<impl Iterator>", "None"),
        ("impl Display", ""),
    ];
    for (returned, values) in cases {
        let bodies =
            values.split_terminator(" ¦ ").map(|value| format!("{{ {value} }}").replace("{ () }", "{}"));
        let bodies = bodies.collect::<Vec<_>>().join(" ¦ ");
        FILE.makes(&[("function-body", &format!("fn f() -> {returned} {{ g() }}"), &bodies)]);
    }
    FILE.makes(&[
        ("function-body", "fn default() -> T { g() }", ""),
        ("function-body", "fn default() -> bool { g() }", "{ false } ¦ { true }"),
        (
            "empty-return",
            "fn f() -> T { return a; } fn g() { return a; } fn h() -> impl Iterator { return a; }",
            "",
        ),
        ("empty-return", "fn f() -> bool { async { return a; }; return; }", ""),
    ]);
}

#[test]
fn a_mutant_that_plainly_cannot_compile_is_not_made() {
    BODY.makes(&[
        ("text", r"g(b'a', '\0', b'\0')", r"b'\0' ¦ 'x' ¦ b'x'"),
        ("text", r#"g(c"a"); extern "C" fn h() {} const A: &str = "a"; static B: &str = "a";"#, ""),
        ("AS", "g(1, &a); g(1, 'a'); g(a, async {});", ""),
        ("AS", "g(1, 2); g(&a, &b); g(a, 1);", "g(2, 1) ¦ g(&b, &a) ¦ g(1, a)"),
        ("AS", "g(1, 'a', b); g(ab, a, || c);", "g(1, b, 'a') ¦ g(a, ab, || c)"),
        ("match-guard", "match a { A if let B = b => c, A if let B = b && d => c }; if a {}", ""),
        ("CR", "while a {}", "∅"),
        ("CR", "for a in b {}", "∅"),
        ("SOS", "a + b as u8 >> c", "(a + b as u8) << c"),
    ]);
}

#[test]
fn code_for_tests_and_tables_of_constants_is_left() {
    let never = [
        "#[cfg(any(test, doctest))] g(7);",
        "match a { #[cfg(test)] A => 7 }",
        "S { #[cfg(test)] a: 7 }",
        "#[wasm_bindgen_test] fn t() { g(7) }",
        "vec! { 7 };",
        "own!(vec![7]);",
        "vec![own!((7))];",
        "vec![7 => a];",
    ];
    let usual = [
        "#[cfg(any(test, unix))] g(7);",
        "#[cfg(any())] g(7);",
        "match a { #[cfg(unix)] A => 7 }",
        "const A: u8 = 7;",
        "let a = [7];",
        "try!(g(7));",
        "r#try!(g(7));",
        "vec![(std::vec![7])];",
        "vec![a => b]; vec![7];",
    ];
    let tables = ["const A: [u8; 1] = [7];", "static A: [u8; 1] = [7];"];
    BODY.has_eligibility(&[("never", &never), ("usual", &usual), ("on request", &tables)]);
    FILE.has_eligibility(&[
        ("usual", &["unsafe extern \"C\" { pub safe fn a(); pub safe static B: u8; } fn f() { g(7) }"]),
        ("never", &["#![cfg(test)]\nfn f() { g(7) }"]),
    ]);
}

#[test]
fn a_module_is_looked_for_where_the_compiler_would() {
    let found = |path: &str, text, is_root| {
        let each = module_files(path.as_ref(), text, is_root).into_iter().map(|module| {
            let paths: Vec<_> = module.candidates.iter().map(|path| path.display().to_string()).collect();
            paths.join(" ") + if module.test_only { " for tests" } else { "" }
        });
        each.collect::<Vec<_>>()
    };
    assert_eq!(found("src/lib.rs", "mod r#a; mod b {} fn c();", true), ["src/a.rs src/a/mod.rs"]);
    assert_eq!(found("x/mod.rs", "#[inline] mod a;", false), ["x/a.rs x/a/mod.rs"]);
    assert_eq!(
        found("x.rs", "#[cfg(test)] mod a { mod b { mod c; } }", false),
        ["x/a/b/c.rs x/a/b/c/mod.rs for tests"]
    );
    let stated =
        "#[doc = \"a\"] #[path = \"p.rs\"] #[doc = \"a\"] mod a; mod b { #[path = \"q.rs\"] mod c; }";
    assert_eq!(found("src/x.rs", stated, false), ["src/p.rs", "src/x/b/q.rs"]);
}

#[test]
fn only_the_macro_that_is_called_try_is_read_as_a_call() {
    BODY.has_eligibility(&[("usual", &["retry!(3 => g(a)); h(7);", "try!(g(7));", "r#try!(g(7));"])]);
}
