//! Tests that the work on a file grows linearly with its size. They count visits to nodes, so they need no clock.

use crate::languages::rust::switch::{CompileTimeUse, SwitchPlan};
use crate::syntax::VISITS;
use crate::{Mutant, Probes, javascript, language_of, mutate, python, solidity};

/// Repeats the text between `«` and `»`, and replaces `§` with the number of the repetition.
fn expand(template: &str, count: usize) -> String {
    let parts = template.split(['«', '»']).enumerate().map(|(index, part)| match index % 2 {
        0 => part.to_owned(),
        _ => (0..count).map(|number| part.replace('§', &number.to_string())).collect(),
    });
    parts.collect()
}

fn visits(path: &str, text: &str) -> usize {
    let language = language_of(path.as_ref()).unwrap();
    VISITS.set(0);
    let mutation = mutate(language, path, text).unwrap();
    assert!(mutation.unparsed.is_empty(), "{text}");
    let mutants: Vec<&Mutant> = mutation.mutants.iter().collect();
    match language.name() {
        "rust" => {
            let mut plan = SwitchPlan::new(text.into(), &(1..).zip(mutants).collect::<Vec<_>>(), &mut 0);
            let mut constants = CompileTimeUse::default();
            constants.read(text, true);
            constants.apply_to([&mut plan].into_iter());
        }
        "python" => drop(python::switch(text, &mutants, "", Probes::Everywhere, &mut 0)),
        "javascript" => drop(javascript::switch(language, text, &mutants, "", Probes::Everywhere, &mut 0)),
        "solidity" => drop(solidity::switch(text, &mutants, |_| true, "", &mut 0)),
        _ => {}
    }
    VISITS.get()
}

#[test]
fn twice_the_code_takes_twice_the_work() {
    let templates = [
        ("a.rs", "fn f() { x = [«§, »]; }"),
        ("a.rs", "fn f() { «let mut w = 0; let v§ = g(); for i in 0..w { m!(i, v§); }» }"),
        ("a.rs", "fn f() { «let v§ = g();» spawn(move || { «h(v§);» }) }"),
        ("a.rs", "fn f() { let mut w = g(); match a { «§ => { let v = g(); if w { return v; } w = v; }» } }"),
        ("a.rs", "«const C§: u8 = 1; const fn f§() -> u8 { C§ }»"),
        ("a.js", "x = [«§, »]; y = {«k§: §, »};"),
        ("a.js", "function f() { «// falsum: ignore\ng(§);\n» }"),
        ("a.py", "def f(a=[«§, »]):\n x = {«'k§': §, »}\n"),
        ("a.py", "def f():\n« v§ = 1\n yield v§\n»"),
        ("a.go", "package p\nfunc f() { g(«func() {}, »)\nx = []int{«§, »} }"),
        ("a.sol", "contract C { «uint v§;» constructor() { «require(a); v§ = a + 1;» x = [«§, »0]; } }"),
        ("a.tolk", "fun f() { «g();» «return 1;» }"),
        ("a.c", "int x[] = {«§, »};"),
        ("a.java", "class C { int[] x = {«§, »}; }"),
    ];
    for (path, template) in templates {
        // A long Rust function is switched in another way than a short one.
        let least = if template.starts_with("fn f() { «") || template.contains("match") { 100 } else { 20 };
        let [few, more, most] = [1, 2, 4].map(|times| visits(path, &expand(template, times * least)));
        assert!(10 * (most - more) < 21 * (more - few), "{template}: {few}, {more}, {most}");
    }
}
