//! What each operator makes of Rust, and what is left alone.

use falsum_mutate::rust::Rust;
use falsum_mutate::{Mutant, Operator, mutate};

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
    let own: Vec<_> = Operator::all().filter(|operator| !foreign.contains(operator)).collect();
    assert_eq!(cases.iter().map(|case| case.0).collect::<Vec<_>>(), own);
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
    assert_eq!(mutation.unparsed_line, Some(2));
    assert_eq!(
        mutation.mutants.iter().map(|mutant| mutant.item.as_str()).collect::<Vec<_>>(),
        ["a", "a", "a", "c", "c", "c"]
    );
}

#[test]
fn ids_are_the_same_on_every_machine_and_in_every_release() {
    assert_eq!(all("fn f() { g() }")[0].id.to_string(), "e252884b9e55");
}
