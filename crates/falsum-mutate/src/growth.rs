//! Tests that the work on a file grows with its size and no faster. They count visits to nodes, and not time.

use std::cell::Cell;

use crate::rust::switch::{Board, ConstantUse};
use crate::{Mutant, language_of, mutate, python, script, solidity};

thread_local! {
    static VISITS: Cell<usize> = const { Cell::new(0) };
}

pub fn count_visit() {
    VISITS.set(VISITS.get() + 1);
}

/// What stands between `«` and `»` is repeated, with its number for `§`.
fn grown(shape: &str, count: usize) -> String {
    let pieces = shape.split(['«', '»']).enumerate().map(|(place, piece)| match place % 2 {
        0 => piece.to_owned(),
        _ => (0..count).map(|number| piece.replace('§', &number.to_string())).collect(),
    });
    pieces.collect()
}

fn visits(path: &str, text: &str) -> usize {
    let language = language_of(path.as_ref()).unwrap();
    VISITS.set(0);
    let mutation = mutate(language, path, text).unwrap();
    assert!(mutation.unparsed.is_empty(), "{text}");
    let mutants: Vec<&Mutant> = mutation.mutants.iter().collect();
    match language.name() {
        "rust" => {
            let mut board = Board::new(text.into(), &(1..).zip(mutants).collect::<Vec<_>>(), &mut 0);
            let mut constants = ConstantUse::default();
            constants.read(text, true);
            constants.pin([&mut board].into_iter());
        }
        "python" => drop(python::switch(text, &mutants, "", &mut 0)),
        "javascript" => drop(script::switch(language, text, &mutants, "", &mut 0)),
        "solidity" => drop(solidity::switch(text, &mutants, |_| true, "", &mut 0)),
        _ => {}
    }
    VISITS.get()
}

#[test]
fn twice_the_code_takes_twice_the_work() {
    let shapes = [
        ("a.rs", "fn f() { x = [«§, »]; }"),
        ("a.rs", "fn f() { «let mut w = 0; let v§ = g(); for i in 0..w { m!(i, v§); }» }"),
        ("a.rs", "fn f() { «let v§ = g();» spawn(move || { «h(v§);» }) }"),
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
    for (path, shape) in shapes {
        let [few, more, most] = [20, 40, 80].map(|count| visits(path, &grown(shape, count)));
        assert!(10 * (most - more) < 21 * (more - few), "{shape}: {few}, {more}, {most}");
    }
}
