//! Tests the limits on mutants and switches that would repeat too much of their file.

use falsum_mutate::rust::switch::{Placement, SwitchPlan};
use falsum_mutate::{Diff, Lines, Mutant, MutateError, Operator, language_of, mutate, solidity};

fn made(path: &str, operator: Operator, text: &str) -> Vec<Mutant> {
    let all = mutate(language_of(path.as_ref()).unwrap(), path, text).unwrap().mutants;
    all.into_iter().filter(|mutant| mutant.operator == operator).collect()
}

/// A comment that makes a node this many bytes longer, with no work for a parser.
fn padding(bytes: usize) -> String {
    format!("/*{}*/", "x".repeat(bytes))
}

#[test]
fn only_the_first_parts_of_a_wide_node_are_changed() {
    for (path, operator, template, part) in [
        ("a.js", Operator::SwapArguments, "f(§)", "a#,"),
        ("a.js", Operator::Regex, "a = /§/", "#+"),
        ("a.js", Operator::QueryLogic, "a = 'WHERE §'", "# AND "),
        ("a.py", Operator::DropArgument, "f(§)", "a#=b,"),
        ("a.go", Operator::StructField, "package p\nvar a = S{§}", "a#: b,"),
        ("a.rs", Operator::StructField, "fn f() { S { § ..b }; }", "a#,"),
    ] {
        let parts: String = (0..300).map(|number| part.replace('#', &number.to_string())).collect();
        assert_eq!(made(path, operator, &template.replace('§', &parts)).len(), 256, "{template}");
    }
}

#[test]
#[ignore = "it makes 128 MiB of mutants"]
fn a_chain_that_each_of_its_mutants_repeats_is_refused() {
    let text = format!("a = b {}{}", padding(1 << 20), " + b".repeat(40));
    assert_eq!(
        mutate(language_of("a.js".as_ref()).unwrap(), "a.js", &text).unwrap_err(),
        MutateError::TooRepetitive
    );
}

#[test]
fn copies_of_a_long_function_stop_at_the_limit_and_spare_a_short_one() {
    let text = format!("fn f() {{ {} {} }} fn g() {{ h(a..b); }}", padding(200_000), "h(a..b);".repeat(100));
    let mutants = made("a.rs", Operator::RangeBound, &text);
    let plan = SwitchPlan::new(text.into(), &(1..).zip(&mutants).collect::<Vec<_>>(), &mut 0);
    let placed: Vec<_> = plan
        .switches
        .chunk_by(|a, b| a.placement == b.placement)
        .map(|run| (run.len(), &run[0].placement))
        .collect();
    let too_large = Placement::Plain("its switch would repeat too much code");
    assert_eq!(placed, [(83, &Placement::Copied), (17, &too_large), (1, &Placement::Copied)]);
}

#[test]
fn variants_of_a_long_statement_stop_at_the_limit() {
    let text = format!("function f() {{ a = [{} {}]; }}", padding(200_000), "true,".repeat(100));
    let mutants = made("a.sol", Operator::Boolean, &text);
    let switched_file = solidity::switch(&text, &Vec::from_iter(&mutants), |_| true, "L", &mut 0);
    assert_eq!(switched_file.switches.iter().flatten().count(), 83);
}

#[test]
fn a_very_long_line_is_shown_only_near_the_change() {
    let filler = "é".repeat(5_000);
    let source = format!("def f(a):\n    return ['{filler}', a < 7, '{filler}']\n");
    let python = language_of("a.py".as_ref()).unwrap();
    let mutants = mutate(python, "a.py", &source).unwrap().mutants;
    let mutant = mutants.iter().find(|mutant| mutant.replacement.contains("<=")).unwrap();
    let Diff { first_line, old, new } = Diff::new(&source, &Lines::new(&source), mutant, str::to_owned);
    let short = |lines: &[String]| lines.concat().replace("é", "");
    assert_eq!((first_line, &*short(&old), &*short(&new)), (2, "…', a < 7, '…", "…', a <= 7, '…"));
    assert!((700..900).contains(&old[0].len()));
}
