//! Tests where a mutant's switch goes before any compiler has run. In each case, `«»` mark the mutated code.

use falsum_mutate::rust::switch::{Placement, SwitchPlan};
use falsum_mutate::{Mutant, Probes, Span, SwitchedFile, javascript, language_of, mutate, python};

/// The text without its marks, and the first mutant of the marked code that this operator makes.
fn marked(path: &str, operator: &str, marked: &str) -> (String, Mutant) {
    let (start, text) = (marked.find('«').unwrap(), marked.replace(['«', '»'], ""));
    let span = Span::from(start..marked.find('»').unwrap() - '«'.len_utf8());
    let all = mutate(language_of(path.as_ref()).unwrap(), path, &text).unwrap().mutants;
    let found = all.into_iter().find(|mutant| mutant.span == span && Ok(mutant.operator) == operator.parse());
    (text, found.unwrap_or_else(|| panic!("no {operator} in {marked}")))
}

fn plan(operator: &str, code: &str) -> SwitchPlan {
    let (text, mutant) = marked("a.rs", operator, code);
    SwitchPlan::new(text.into(), &[(1, &mutant)], &mut 0)
}

/// Each case is an operator and what goes in the place of the template's `§`.
#[track_caller]
fn assert_placed(template: &str, expected: Placement, cases: &[(&str, &str)]) {
    let placed = cases.iter().map(|(operator, code)| {
        (code, plan(operator, &template.replace('§', code)).switches.remove(0).placement)
    });
    let wrong: Vec<_> = placed.filter(|(_, placement)| *placement != expected).collect();
    assert!(wrong.is_empty(), "not {expected:?}: {wrong:#?}");
}

const BODY: &str = "fn f(p: P, n: u8, r: &P) -> T { § }";

#[test]
fn a_statement_that_may_settle_the_type_of_a_local_is_copied() {
    let uses = |values: &[&str], expected| {
        let codes: Vec<String> = values.iter().map(|value| format!("let a = {value}; «g(a);» h()")).collect();
        assert_placed(BODY, expected, &codes.iter().map(|code| ("CR", code.as_str())).collect::<Vec<_>>());
    };
    let open = [
        "1",
        "-(1 + 2.0)",
        "1 << n",
        "1 >> n",
        "{ 1 }",
        "if p { 1 } else { 2 }",
        "match p { A => 1, B => n }",
        "None",
        "[]",
        "(n, 1)",
        "&1",
        "own!()",
        "Vec::new()",
        "Some(1)",
        "p.collect()",
        "p.collect::<Vec<_>>()",
        "1.max(n)",
        "|| n",
    ];
    uses(&open, Placement::Copied);
    let settled = [
        "1u8",
        "1i8",
        "1f32",
        "1f64",
        "n + 1",
        "n << 1",
        "if p { 1 } else { n }",
        "if p { n } else { 1 }",
        "match p { A => n }",
        "[n]",
        "&n",
        "String::new()",
        "Vec::new().len()",
        "p.collect::<Vec<u8>>()",
        "p.sum() as u8",
        "p.own()",
        "own(n)",
    ];
    uses(&settled, Placement::Inline);
}

#[test]
fn every_binding_passes_an_inferred_type_on() {
    assert_placed(
        BODY,
        Placement::Copied,
        &[
            ("CR", "let a: Vec<_> = p; «g(a);» h()"),
            ("CR", "let b = None; let a = b; «g(a);» h()"),
            ("CR", "let b = 1; let a = b; «g(a);» h()"),
            ("CR", "for a in 0..9 { «g(a);» }"),
            ("CR", "if let Some(a) = None { «g(a);» }"),
            ("CR", "match None { Some(a) => { «g(a);» } }"),
            ("CR", "let c = |a| { «g(a);» }; h()"),
            ("CR", "(0..9).each(|a| { «g(a);» })"),
            ("CR", "p.fold(0, |a| { «g(a);» })"),
            ("CR", "None.map(|a| { «g(a);» })"),
        ],
    );
    assert_placed(
        BODY,
        Placement::Inline,
        &[
            ("CR", "let a: Vec<u8> = p.collect(); «g(a);» h()"),
            ("CR", "let b = None; let a = n; «g(a);» h()"),
            ("CR", "for a in p { «g(a);» }"),
            ("CR", "if let Some(a) = None { «g(Some);» }"),
            ("CR", "match None { a if n => { «g(n);» } }"),
            ("CR", "let c = |a: u8| { «g(a);» }; h()"),
            ("CR", "p.each(|a| { «g(a);» None })"),
            ("CR", "(n..9).skip(1).each(|a| { «g(a);» })"),
        ],
    );
}

#[test]
fn a_number_is_settled_by_one_typed_use_elsewhere() {
    let cases = |uses: &[&'static str]| uses.iter().map(|code| ("CR", *code)).collect::<Vec<_>>();
    let template = "fn f(p: P) -> T { let a = 1; «g(a);» § }";
    let typed = ["p[a];", "return a;", "S { b: a };", "a", "a + p.b;", "a += h();", "a = p as u8;"];
    assert_placed(template, Placement::Inline, &cases(&typed));
    let untyped = ["g(a);", "a + 1;", "a << p.b;", "a >>= h();", "g({ a });", "a.abs(); p[a];"];
    assert_placed(template, Placement::Copied, &cases(&untyped));
    assert_placed(
        BODY,
        Placement::Copied,
        &[("CR", "let a = None; «g(a);» p[a]"), ("CR", "let a = 1; «p[a];» h()")],
    );
}

#[test]
fn code_that_later_code_counts_on_is_copied() {
    assert_placed(
        BODY,
        Placement::Copied,
        &[
            ("CR", "«own!(a);» h()"),
            ("ER", "«own!(a);» h()"),
            ("CR", "loop { «continue;» }"),
            ("CR", "«loop {}» h()"),
            ("LC", "loop { «continue»; }"),
            ("ER", "loop { «break p;» }"),
            ("ER", "g(|| { «h()?;» p })"),
            ("ER", "g(async { «return p;» })"),
            ("unwrap-error", "g(|| «h()?»)"),
            ("match-arm", "let a = match p { «A => b,» _ => c }; h()"),
            ("COS", "assert!(«n < 1»); h()"),
            ("number", "g(-(«1») as u8)"),
            ("number", "g({ «1» } as u8)"),
            ("number", "g(&[(-(«1» + 2), 3)])"),
        ],
    );
    assert_placed(
        BODY,
        Placement::Inline,
        &[
            ("ER", "«todo!();» h()"),
            ("CR", "«while p { return q; }» h()"),
            ("CR", "«for a in p { return q; }» h()"),
            ("LC", "while p { «continue»; } h()"),
            ("ER", "'a: while p { «break 'a;» } h()"),
            ("ER", "«h()?;» p"),
            ("ER", "g(|| -> T { «h()?;» p })"),
            ("ER", "g(|| { fn i() { «h()?;» } })"),
            ("AOS", "g(|| «h()? + n»)"),
            ("match-arm", "match p { «A => b,» _ => c }"),
            ("match-arm", "if n { b } else { match n { _ => match p { «A => b,» _ => c } } }"),
            ("match-arm", "g(return match p { «A => b,» _ => c })"),
            ("COS", "assert_eq!(«n < 1», p); h()"),
            ("AOS", "g((«n + 1») as u8)"),
            ("AOS", "g(&(«self.a + 1»))"),
        ],
    );
}

#[test]
fn no_switch_moves_the_drop_of_a_temporary() {
    assert_placed(
        BODY,
        Placement::Copied,
        &[
            ("AOS", "g(«p.lock().a + n»)"),
            ("AOS", "g(«(p.lock().await?)[n] + n»)"),
            ("AOS", "g(«h(&p.lock()) + n»)"),
            ("AOS", "match «p.own().a + n» {}"),
            ("AOS", "if let A = «p.own().a + n» {}"),
            ("AOS", "for a in «p.own().a + n» {}"),
        ],
    );
    assert_placed(
        BODY,
        Placement::Inline,
        &[
            ("AOS", "g(«p.own().a + n»)"),
            ("AOS", "g(«p.lock() + n»)"),
            ("AOS", "match «p.a.b + n» {}"),
            ("COS", "if «p.lock().a < n» {}"),
            ("AAOS", "«p.lock().a += n»; h()"),
            ("swap-method", "match «p.max()».a {}"),
            ("AOS", "match { «p.own().a + n» } {}"),
            ("AOS", "match g(|| «p.own().a + n») {}"),
            ("AOS", "match match p { A => «p.own().a + n» } {}"),
            ("AOS", "let a = «p.own().a + n»; h()"),
        ],
    );
}

#[test]
fn a_closure_that_may_stop_owning_a_value_is_copied() {
    assert_placed(
        BODY,
        Placement::Copied,
        &[
            ("CR", "g(|| { «h(p);» })"),
            ("CR", "g(async { «h(p);» })"),
            ("CR", "g(move || { «h(&p);» })"),
            ("CR", "g(move || { «h(p.a);» h(p.b); })"),
            ("CR", "let a = h(n); g(|| { «h(a);» })"),
            ("CR", "p.each(|a| g(|| { «h(a);» }))"),
        ],
    );
    assert_placed(
        BODY,
        Placement::Inline,
        &[
            ("CR", "g(|| { «h(&p);» })"),
            ("CR", "g(|| { «h(n, r);» })"),
            ("CR", "g(move || { «h(p.a);» h(p.a); })"),
            ("CR", "g(move || { «h(p.a);» p.own(); })"),
            ("CR", "let a = 'a'; let b = &p; g(|| { «h(a, b);» })"),
            ("CR", "g(|| { «h(a);» }); let a = h(n);"),
        ],
    );
    assert_placed("fn f(§self) { g(|| { «h(self);» }) }", Placement::Copied, &[("CR", "")]);
    assert_placed("fn f(§) { g(|| { «h(self, a);» }) }", Placement::Inline, &[("CR", "&self, a: *const P")]);
    let constant = "const fn f(p: P, n: u8) { § }";
    let left = Placement::Plain("it may leave a value for a `const fn` to drop");
    assert_placed(constant, left, &[("CR", "«g(p);»")]);
    let kept = [("CR", "«g(n, &p, p.a);»"), ("CR", "«p = q;»"), ("AS", "«g(p, n)»;")];
    assert_placed(constant, Placement::Inline, &kept);
}

#[test]
fn a_function_that_cannot_be_repeated_takes_the_plain_path() {
    let plain = || Placement::Plain("its function cannot be repeated with the mutant in it");
    assert_placed(
        BODY,
        plain(),
        &[("range-bound", "g(line!(), «n..p»)"), ("range-bound", "g(column!(), «n..p»)")],
    );
    assert_placed(
        "fn f() -> §",
        Placement::Copied,
        &[("function-body", "u8 «{ line!() }»"), ("function-body", "impl Iterator «{ g(|| return a) }»")],
    );
    assert_placed("fn f() -> §", plain(), &[("function-body", "impl Iterator «{ return a }»")]);
    let in_constant = Placement::Plain("it is in a constant");
    assert_placed("static A: F = §;", in_constant, &[("range-bound", "|| «a..b»")]);
    assert_placed("static A: F = §;", Placement::Copied, &[("range-bound", "|| { «a..b» }")]);
}

#[test]
fn a_constant_is_switched_only_if_every_use_is_a_value_in_a_function() {
    let cases = |codes: &[&'static str]| codes.iter().map(|code| ("number", *code)).collect::<Vec<_>>();
    let (template, plain) = ("const A: u8 = «1»; §", || Placement::Plain("it is in a constant"));
    let values =
        ["fn f() { g(A, self::A) }", "fn f() { match a { b if A => c } }", "struct AB; struct _A; // A"];
    assert_placed(template, Placement::Inline, &cases(&values));
    let others = [
        "const B: u8 = A;",
        "fn f() { own!(A) }",
        "fn f() { use self::A; }",
        "fn f() { S { A } }",
        "fn f() { match a { A => b } }",
        "fn f() { match a { A if c => b } }",
        "fn f() { a.A }",
        "fn f() { [a; A] }",
    ];
    assert_placed(template, plain(), &cases(&others));
    assert_placed(
        "§",
        Placement::Inline,
        &cases(&["mod m { const A: u8 = «1»; }", "pub(crate) const A: u8 = «1»; // A"]),
    );
    let untwinned = [
        "pub const A: u8 = «1»; // A",
        "const A: f32 = «1»;",
        "const A: T = «1»;",
        "const _: u8 = «1»;",
        "static A: u8 = «1»;",
        "impl S { const A: u8 = «1»; }",
    ];
    assert_placed("§", plain(), &cases(&untwinned));
}

#[test]
fn a_file_that_is_one_expression_is_recognised() {
    assert!(plan("number", "{ fn f() { g(«1») } f }").is_expression);
    assert!(!plan("number", "own!(); fn f() { g(«1») }").is_expression);
}

#[test]
fn a_deleted_field_is_built_only_where_it_is() {
    let cfg = |operator, code| plan(operator, code).cfgs.remove(0);
    assert_eq!(cfg("struct-field", "fn f() { S { «#[cfg(unix)] a: b,» ..c } }"), "#[cfg(unix)] ");
    assert_eq!(cfg("struct-field", "fn f() { S { «a: b,» #[cfg(unix)] d, ..c } }"), "");
}

/// The switched text, without the helper at its end.
fn switched_file(path: &str, operator: &str, code: &str) -> SwitchedFile {
    let (text, mutant) = marked(path, operator, code);
    let mut switched_file = match language_of(path.as_ref()).unwrap() {
        language if language.name() == "python" => {
            python::switch(&text, &[&mutant], "LOAD", Probes::Everywhere, &mut 0)
        }
        language => javascript::switch(language, &text, &[&mutant], "LOAD", Probes::Everywhere, &mut 0),
    };
    switched_file.text.truncate(switched_file.text.find("\n;var").unwrap_or(switched_file.text.len()));
    switched_file
}

#[test]
fn a_javascript_switch_takes_in_all_that_must_stay_together() {
    for (code, target) in [
        ("g(«a?.b».c)", "a?.b.c"),
        ("g(«a?.b»())", "a?.b()"),
        ("g(«a?.[b]»[c].d)", "a?.[b][c].d"),
        ("g(delete «a?.b»)", "delete a?.b"),
        ("g(typeof «a?.b»)", "typeof a?.b"),
        ("g(!«a?.b»)", "a?.b"),
        ("g((«a?.b»).c)", "a?.b"),
    ] {
        let text = switched_file("a.js", "optional-chain", code).text;
        assert!(text.contains(&format!("(!__falsum(1)?({target}):")), "{text}");
    }
    assert!(switched_file("a.js", "drop-method", "g(«a.trim()».b)").text.contains("?(a.trim()):"));
}

#[test]
fn a_javascript_mutant_is_written_on_one_line_unless_that_changes_it() {
    let variant = |code: &str| {
        let text = switched_file("a.js", "AS", &format!("g(«h(a,\n  {code})»)")).text;
        text.split_once("):(").unwrap().1.strip_suffix(")))").unwrap().to_owned()
    };
    assert_eq!(variant("b /* é */ .c // d\n  .e"), "h(b          .c .e, a)");
    assert_eq!(
        variant("(() => {\n  let b = c\n  d();\n  return e\n})"),
        "h((() => { let b = c; d(); return e; }), a)"
    );
    assert_eq!(variant("`b`"), "h(`b`, a)");
    assert_eq!(variant("`b\nc`"), "h(`b\nc`,\n  a)");
}

#[test]
fn a_literal_default_in_python_counts_as_reached_when_its_function_runs() {
    for (code, is_probed) in [
        ("def f(a=«1»): g()", true),
        ("def f(a: T = [«1»]): g()", true),
        ("def f(a=h(«1»)): g()", false),
        ("def f(a=«1» + 2): g()", false),
        ("def f(a=lambda: «1»): g()", false),
        ("def f(a=[«1»][0]): g()", false),
        ("g(lambda a=«1»: a)", false),
        ("def f(): g(a=«1»)", false),
    ] {
        assert_eq!(!switched_file("a.py", "number", code).probes.is_empty(), is_probed, "{code}");
    }
}

#[test]
fn a_lambda_is_switched_as_an_expression_whatever_stands_beside_its_body() {
    for code in ["a = [lambda:«g(x)»for x in y]\n", "a = lambda: «g(x)»\n"] {
        let (text, mutant) = marked("a.py", "function-body", code);
        let switched = python::switch(&text, &[&mutant], "", Probes::Everywhere, &mut 0).text;
        assert!(switched.contains("((g(x)) if not _falsum_[1] else (None"), "{switched}");
    }
}
