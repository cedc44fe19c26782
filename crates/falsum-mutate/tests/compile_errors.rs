//! Tests where a Rust mutant goes when the compiler rejects its switch, or needs its function at compile time.

use falsum_mutate::rust::Rust;
use falsum_mutate::rust::switch::Placement::{self, Copied, Equivalent, Inline, Plain, Unviable};
use falsum_mutate::rust::switch::{CompileError, CompileTimeUse, SwitchPlan};
use falsum_mutate::{Mutant, Span, mutate};

const REFUSED: Placement = Plain("the compiler refuses a switch there");
const AT_COMPILE_TIME: Placement = Plain("its function runs at compile time");
const IN_CONSTANT: Placement = Plain("it is in a constant");

/// A plan with one mutant for each pair: the shortest that replaces the old text with the new.
fn plan(text: &str, chosen: &[(&str, &str)]) -> SwitchPlan {
    let all = mutate(&Rust, "src/lib.rs", text).unwrap().mutants;
    let find = |(old, new): &(&str, &str)| -> &Mutant {
        let is_it = |mutant: &&Mutant| {
            let was = &text[mutant.span.range()];
            was.contains(old) && !was.contains(new) && mutant.replacement.contains(new)
        };
        all.iter()
            .filter(is_it)
            .min_by_key(|mutant| mutant.span.range().len())
            .unwrap_or_else(|| panic!("no `{old}` to `{new}` in {text}"))
    };
    SwitchPlan::new(text.into(), &(1..).zip(chosen.iter().map(find)).collect::<Vec<_>>(), &mut 0)
}

fn placements(plan: &SwitchPlan) -> Vec<Placement> {
    plan.switches.iter().map(|switch| switch.placement.clone()).collect()
}

/// Each error is a code, the text of its primary span, and the text of a note's span. Returns whether the plan changed.
fn report_errors(plan: &mut SwitchPlan, errors: &[(&str, &str, &str)]) -> bool {
    let rendering = plan.render();
    let span = |part: &str| {
        let start = rendering.text.rfind(part).unwrap_or_else(|| panic!("no `{part}` in {}", rendering.text));
        (!part.is_empty()).then(|| Span::from(start..start + part.len()))
    };
    let errors = errors.iter().map(|(code, primary, note)| CompileError {
        code,
        message: "no",
        primary: span(primary),
        others: Vec::from_iter(span(note)),
    });
    plan.handle_errors(&rendering, &errors.collect::<Vec<_>>())
}

fn unviable() -> Placement {
    Unviable("no".to_owned())
}

#[test]
fn only_an_error_that_the_mutant_causes_makes_an_inline_mutant_unviable() {
    let after = |text: &str, error| {
        let mut plan = plan(text, &[("+", "-")]);
        assert_eq!(placements(&plan), [Inline]);
        assert!(report_errors(&mut plan, &[error]));
        placements(&plan).remove(0)
    };
    let typed = "fn f(a: u8, b: u8) -> u8 { a + b }";
    for code in ["E0067", "E0277", "E0368", "E0369", "E0599", "E0600", "E0614"] {
        assert_eq!(after(typed, (code, "a - b", "")), unviable(), "{code}");
    }
    assert_eq!(after(typed, ("E0308", "- b", "")), unviable());
    // The two arms may only disagree with each other.
    assert_eq!(after(typed, ("E0308", "a - b", "")), Copied);
    assert_eq!(after(typed, ("E0382", "- b", "")), Copied);
    assert_eq!(after(typed, ("E0369", "", "a - b")), Copied);
    assert_eq!(
        after("fn f(b: u8) -> u8 { let a = Default::default(); a + b }", ("E0369", "a - b", "")),
        Copied
    );

    let mut statement = plan("fn f() { g(); }", &[("g()", "panic!(\"mutant\");")]);
    report_errors(&mut statement, &[("E0277", "mutant", "")]);
    assert_eq!(placements(&statement), [Copied]);
}

#[test]
fn an_error_in_a_copy_is_proof_only_as_far_as_the_copy_is_exact() {
    let after = |text: &str, error| {
        let mut plan = plan(text, &[("+", "-")]);
        report_errors(&mut plan, &[("E0382", "a - 1", "")]);
        assert_eq!(placements(&plan), [Copied]);
        assert!(report_errors(&mut plan, &[error]));
        assert!(!plan.has_switches() && plan.entries().is_empty());
        placements(&plan).remove(0)
    };
    let exact = "fn f(a: u8) -> u8 { a + 1 }";
    assert_eq!(after(exact, ("E0308", "a - 1", "")), unviable());
    assert_eq!(after(exact, ("E0308", "", "a - 1")), REFUSED);
    let opaque = "fn f(a: u8) -> impl Copy { a + 1 }";
    assert_eq!(after(opaque, ("E0382", "a - 1", "")), REFUSED);
    for code in ["E0368", "E0369", "E0381", "E0384", "E0599", "E0600"] {
        assert_eq!(after(opaque, (code, "a - 1", "")), unviable(), "{code}");
    }
    let joined = "fn f(a: u8) -> impl Iterator<Item = u8> { g(a + 1) }";
    assert_eq!(after(joined, ("E0382", "a - 1", "")), unviable());
    for code in ["E0271", "E0277", "E0282", "E0283", "E0284", "E0308"] {
        assert_eq!(after(joined, (code, "a - 1", "")), REFUSED, "{code}");
    }
}

#[test]
fn an_error_outside_any_mutant_moves_the_nearest_switches_and_then_the_function() {
    let text =
        "fn f(a: u8) -> u8 { let first = a + 1; after(first * 2) }\nfn g(b: u8) -> u8 { b % 3 }\nstruct S;";
    let new = || plan(text, &[("+", "-"), ("*", "/"), ("%", "/")]);
    let mut one = new();
    assert!(report_errors(&mut one, &[("E0308", "a + 1", ""), ("E0308", "after", "")]));
    assert_eq!(placements(&one), [Copied, Inline, Inline]);
    assert!(report_errors(&mut one, &[("E0308", "", "after")]));
    assert_eq!(placements(&one), [Copied, Copied, Inline]);
    assert!(report_errors(&mut one, &[("E0308", "fn f", "")]));
    assert_eq!(placements(&one), [REFUSED, REFUSED, Inline]);
    assert_eq!(one.entries().len(), 1);
    assert!(!report_errors(&mut one, &[("E0308", "fn f", ""), ("E0308", "struct S", ""), ("E0308", "", "")]));

    // It may follow from the error inside the mutant.
    let mut two = new();
    report_errors(&mut two, &[("E0308", "after", ""), ("E0369", "a - 1", ""), ("E0308", "fn g", "")]);
    assert_eq!(placements(&two), [unviable(), Inline, Copied]);
}

#[test]
fn a_missing_value_moves_the_switches_of_assignments() {
    let text = "fn f(mut b: u8, a: u8) -> u8 { b = a; g(); last(b) }";
    let error = "panic!(\"mutant\");";
    for (code, expected) in
        [("E0381", [Copied, Inline]), ("E0382", [Copied, Inline]), ("E0499", [Copied, Copied])]
    {
        let mut plan = plan(text, &[("b = a", error), ("g()", error)]);
        assert_eq!(placements(&plan), [Inline, Inline]);
        report_errors(&mut plan, &[(code, "last", "")]);
        assert_eq!(placements(&plan), expected, "{code}");
    }
}

#[test]
fn a_mutated_constant_tells_whether_the_mutant_compiles_and_changes_the_value() {
    let text = "const LIMIT: u8 = 7 + 2;\nfn f() -> u8 { LIMIT }";
    let comparison = "__FALSUM_1 != LIMIT";
    for (error, expected) in [
        (("E0080", "7 - 2", ""), unviable()),
        (("E0080", "", "7 - 2"), REFUSED),
        (("E0308", comparison, ""), Equivalent),
        (("E0308", "", comparison), REFUSED),
        (("E0369", comparison, ""), REFUSED),
    ] {
        let mut plan = plan(text, &[("+", "-")]);
        assert!(report_errors(&mut plan, &[error]));
        assert_eq!((placements(&plan), plan.render().text), (vec![expected], text.to_owned()), "{error:?}");
    }
    let mut read = plan(text, &[("+", "-")]);
    report_errors(&mut read, &[("E0015", "fn f", "")]);
    assert_eq!(placements(&read), [IN_CONSTANT]);
    assert!(read.render().text.contains(comparison));
    assert!(read.withdraw_all("why") && !read.withdraw_all("why"));
    assert_eq!(read.render().text, text);
}

#[test]
fn a_file_can_be_withdrawn_once() {
    let text = "const fn f(a: u8) -> u8 { a + 1 }";
    let mut mutated = plan(text, &[("+", "-")]);
    assert!(!mutated.render().text.contains("const"));
    assert!(mutated.withdraw_all("why") && !mutated.withdraw_switches("again"));
    assert_eq!((placements(&mutated), mutated.render().text), (vec![Plain("why")], text.to_owned()));
    assert!(plan(text, &[]).withdraw_switches("why"));
}

const FUNCTIONS: &str = "const fn free(a: u8) -> u8 { a + 1 }
impl<T> Cell<T> {
    const fn outer(a: u8) -> u8 { Self::inner(a) * 2 }
    const fn inner(a: u8) -> u8 { a % 3 }
}
fn usual(a: u8) -> u8 { a << 4 }";

/// The functions that keep their `const`, once `inform` has told of the rest of the project.
fn still_const(inform: impl FnOnce(&mut CompileTimeUse)) -> String {
    let mut plan = plan(FUNCTIONS, &[("+", "-"), ("*", "/"), ("%", "/"), ("<<", ">>")]);
    let mut constants = CompileTimeUse::default();
    constants.read(FUNCTIONS, true);
    inform(&mut constants);
    constants.apply_to([&mut plan].into_iter());
    let names = ["free", "outer", "inner", "usual"].into_iter().zip(placements(&plan));
    names
        .filter(|(_, placement)| *placement == AT_COMPILE_TIME)
        .map(|(name, _)| name)
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn a_const_fn_holds_no_switch_if_the_compiler_runs_it() {
    for (text, expected) in [
        ("fn f() { free(1); Cell::outer(1); }", ""),
        ("const A: u8 = usual(1);", ""),
        ("const A: u8 = util::free(1);", "free"),
        ("static A: u8 = free::<u8>(1);", "free"),
        ("const A: u8 = cells::Cell::<Vec<a::B>>::outer(1);", "outer inner"),
        ("const A: u8 = Other::outer(1) + outer(1);", ""),
        ("const A: u8 = CELL.inner();", "inner"),
        ("impl Cell { const A: u8 = Self::inner(1); }", "inner"),
        ("enum E { A = free(1) }", "free"),
        ("fn f() { const { free(1) }; }", "free"),
        ("fn f(a: [u8; free(1)]) {}", "free"),
        ("fn f(a: Array<{ free(1) }>) {}", "free"),
        ("const A: fn() -> u8 = || free(1);", ""),
        ("const A: () = { fn f() { free(1); } };", ""),
        ("const fn f() -> u8 { free(1) }", ""),
        ("const fn f() -> u8 { free(1) }\nconst A: u8 = f();", "free"),
        ("/// const A: u8 = 1 + Cell::<u8>::inner(free(1));\nfn f() {}", "free inner"),
        ("/// let a = free(1);\nfn f() {}", ""),
        ("macro_rules! m { ($name:ident) => {\nstatic $name: u8 = free(1);\n} }", "free"),
    ] {
        assert_eq!(still_const(|constants| constants.read(text, true)), expected, "{text}");
    }
    assert_eq!(
        still_const(
            |constants| constants.read("const fn f() -> u8 { free(1) }\nfn g() { Cell::inner(1); }", false)
        ),
        "free"
    );
    for (tags, code, expected) in [
        ("compile_fail", "const A: u8 = Alias::inner(1);", "inner"),
        ("compile_fail", "free(1);", ""),
        ("rust", "const A: u8 = free(1);", ""),
    ] {
        assert_eq!(
            still_const(|constants| constants.read_words(&format!("```{tags}\n{code}\n```"))),
            expected,
            "{tags} {code}"
        );
    }
}

#[test]
fn the_compiler_names_the_const_fn_that_was_missed() {
    let message = "error: cannot call non-const associated function `Alias::<u8>::inner` in `free`";
    assert_eq!(still_const(|constants| assert!(!constants.read_compiler_message("`free` is unused"))), "");
    assert_eq!(still_const(|constants| assert!(constants.read_compiler_message(message))), "");
    let twice = |constants: &mut CompileTimeUse| {
        assert_eq!([0; 3].map(|_| constants.read_compiler_message(message)), [true, true, false])
    };
    assert_eq!(still_const(twice), "inner");
}

#[test]
fn other_files_can_rule_a_switch_out() {
    let after = |text: &str, chosen, other: &str| {
        let (mut plan, mut constants) = (plan(text, &[chosen]), CompileTimeUse::default());
        [text, other].iter().for_each(|text| constants.read(text, true));
        constants.apply_to([&mut plan].into_iter());
        placements(&plan).remove(0)
    };
    let limit = "const MAX_2: u8 = 7 + 2;\nfn f() -> u8 { MAX_2 }";
    assert_eq!(after(limit, ("+", "-"), "fn g() { MAX_22; aMAX_2; MAX }"), Inline);
    assert_eq!(after(limit, ("+", "-"), "fn g() { (MAX_2) }"), IN_CONSTANT);
    let (check, must_fail) =
        ("fn f() { const { g(7 + 2) }; h(3 * 4); }", "/// ```compile_fail\n/// f()\n/// ```\nfn g() {}");
    assert_eq!(after(check, ("+", "-"), ""), Copied);
    assert_eq!(after(check, ("+", "-"), must_fail), Plain("a `compile_fail` test may depend on it"));
    assert_eq!(after(check, ("*", "/"), must_fail), Inline);
    assert_eq!(after(limit, ("+", "-"), must_fail), Inline);
    let (located, locator) = ("fn f() { here(0..2); }", "fn here() { Location::caller() }");
    assert_eq!(after(located, ("..", "..="), locator), Copied);
    assert_eq!(after(located, ("..", "..="), "fn here() { g.line() }"), Copied);
    let one_line = Plain("its function cannot be repeated with the mutant in it");
    assert_eq!(after(located, ("..", "..="), &locator.replace("() }", "().line() }")), one_line);
    assert_eq!(after("fn f() { here(1 + 2); }", ("+", "-"), &locator.replace("() }", "().line() }")), Inline);
}

/// A function that is long enough for its inner blocks to be copied.
fn long(body: &str) -> String {
    format!("fn f(p: P) {{ start(); {body} /* {} */ }}", "long ".repeat(400))
}

fn copies_of_function(plan: &SwitchPlan) -> usize {
    plan.render().text.matches("start()").count() - 1
}

#[test]
fn in_a_long_function_the_compiler_is_asked_whether_a_value_settles_its_type() {
    let text = long("let a = Own::new(); let b = a; if p { g(b + p); }");
    let mut kept = plan(&text, &[("g(b + p)", "panic!"), ("+", "-")]);
    assert_eq!(placements(&kept), [Inline, Inline]);
    report_errors(&mut kept, &[("E0369", "b - p", "")]);
    assert_eq!(placements(&kept), [Inline, unviable()]);
    assert!(report_errors(&mut kept, &[("E0282", "let _ = Own::new()", "")]));
    assert_eq!((placements(&kept), copies_of_function(&kept)), (vec![Copied, Copied], 2));
    assert!(!kept.render().text.contains("let _"));

    // A function without switches is not checked, so the error has proved nothing.
    let mut withdrawn = plan(&text, &[("+", "-")]);
    report_errors(&mut withdrawn, &[("E0369", "b - p", "")]);
    withdrawn.withdraw_switches("why");
    assert_eq!(placements(&withdrawn), [Plain("why")]);
    for open in ["Vec::new()", "own(1)", "own![0; p]", "p.collect()"] {
        assert_eq!(
            copies_of_function(&plan(&long(&format!("let a = {open}; g(a);")), &[("g(a)", "panic!")])),
            1
        );
    }
}

#[test]
fn in_a_long_function_the_nearest_block_that_settles_no_type_outside_it_is_copied() {
    let copied = |body: &str| {
        let plan = plan(&long(body), &[("g(a);", "panic!")]);
        ["inner()", "outer()", "start()"].map(|call| plan.render().text.matches(call).count() - 1)
    };
    assert_eq!(copied("while p { outer(); if p { inner(); let a = None; g(a); } }"), [1, 0, 0]);
    assert_eq!(copied("while p { outer(); let a = None; if p { inner(); g(a); } }"), [1, 1, 0]);
    assert_eq!(copied("let b = None; while p { outer(); if p { inner(); let a = b; g(a); } }"), [1, 1, 1]);
    assert_eq!(
        copied("while p { outer(); h(if p { inner(); let a = None; g(a); a } else { p }); }"),
        [1, 1, 0]
    );
}

#[test]
fn only_an_error_of_types_in_the_copy_of_a_closed_block_is_proof() {
    let after = |body: &str, code| {
        let mut plan = plan(&long(body), &[("..", "..=")]);
        report_errors(&mut plan, &[(code, "..=", "")]);
        (placements(&plan).remove(0), copies_of_function(&plan))
    };
    assert_eq!(after("if p { g(p..p); }", "E0308"), (unviable(), 0));
    assert_eq!(after("if p { g(p..p); }", "E0382"), (Copied, 1));
    assert_eq!(after("let a = None; if p { g(p..p); h(a); }", "E0308"), (Copied, 1));
}

#[test]
fn a_quick_check_has_only_the_functions_with_errors() {
    let text = "fn f(a: u8) -> u8 { a + 1 }\nfn g(b: u8) -> u8 { b * 2 }\nfn h(c: u8) -> impl Copy { c % 3 }";
    let mut plan = plan(text, &[("+", "-"), ("*", "/"), ("%", "/")]);
    report_errors(&mut plan, &[("E0382", "a - 1", "")]);
    let quick = plan.render_suspects().text;
    let others =
        ["fn g(b: u8) -> u8 {#[cfg(any())] { b * 2 } loop {}}", "fn h(c: u8) -> impl Copy { c % 3 }"];
    assert!(quick.contains("a - 1") && quick.lines().skip(1).eq(others), "{quick}");
    plan.forget_errors();
    assert!(!plan.render_suspects().text.contains("a - 1"));
}
