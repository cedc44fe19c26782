//! The switched text of each odd fixture, against a copy in `expected/`. `BLESS=1` writes those copies anew.
//!
//! The program's own tests build and run the same fixtures, which is what shows that a new text is right.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use falsum_mutate::go::Shape;
use falsum_mutate::rust::switch::{Board, ConstantUse};
use falsum_mutate::{Lines, Mutant, Operator, Span, Woven, go, language_of, mutate, python, script};

/// The switched text, and a word on how each mutant is wired.
fn rust(text: &str, mutants: &[&Mutant]) -> (String, Vec<String>) {
    let mut board = Board::new(text.into(), &(1..).zip(mutants.iter().copied()).collect::<Vec<_>>(), &mut 0);
    let mut constants = ConstantUse::default();
    constants.read(text, true);
    constants.pin([&mut board].into_iter());
    let wiring = board.switches.iter().map(|switch| {
        let sites = board
            .wiring(switch)
            .map_or(String::new(), |wiring| format!(" {}/{}", wiring.switch, wiring.probe));
        format!("{:?}{sites} {}", switch.placement, board.gates[switch.gate])
    });
    (format!("{}\nentries {:?}", board.render().text, board.entries()), wiring.collect())
}

fn woven(Woven { text, switches, probes, entries }: Woven) -> (String, Vec<String>) {
    let wiring = switches.iter().enumerate().map(|(index, switch)| match switch {
        Some((site, number)) => format!("{number} at {site}/{}", probes.get(&index).unwrap_or(site)),
        None => "plain".to_owned(),
    });
    (format!("{text}\nentries {entries:?}"), wiring.collect())
}

/// Go's places come from its type checker. These stand in for it, with one of each shape.
fn go_place(mutant: &Mutant) -> Option<(Span, Shape)> {
    let Span { start, end } = mutant.span;
    Some(match mutant.operator {
        Operator::FunctionBody => (Span { start: start + 1, end: end - 1 }, Shape::Body),
        Operator::StatementError => (mutant.span, Shape::Statement),
        Operator::ArithmeticAssign => (mutant.span, Shape::Clause),
        Operator::ConditionFalse | Operator::ConditionTrue => (mutant.span, Shape::Condition),
        Operator::Number => (mutant.span, Shape::Value("int".to_owned())),
        _ => return None,
    })
}

fn is_switched_as_it_was(path: &str) {
    let home = Path::new(env!("CARGO_MANIFEST_DIR"));
    let text = fs::read_to_string(home.join("../../fixtures").join(path)).unwrap();
    let (language, lines) = (language_of(path.as_ref()).unwrap(), Lines::new(&text));
    let all = mutate(language, path, &text).unwrap().mutants;
    let usual: Vec<&Mutant> = all.iter().filter(|mutant| !mutant.extra).collect();
    let (switched, wiring) = match language.name() {
        "rust" => rust(&text, &usual),
        "python" => woven(python::switch(&text, &usual, "LOAD", &mut 0)),
        "go" => woven(go::switch(&text, &usual, usual.iter().copied().map(go_place).collect(), &mut 0)),
        _ => woven(script::switch(language, &text, &usual, "LOAD", &mut 0)),
    };
    let mut found = format!("{switched}\n\n");
    for (mutant, wiring) in usual.iter().zip(wiring) {
        let (line, Mutant { id, operator, .. }) = (lines.line(mutant.span.start), mutant);
        writeln!(found, "{line} {id} {operator} {}", wiring.trim_end()).unwrap();
    }
    writeln!(found, "{} more on request", all.len() - usual.len()).unwrap();
    let copy = home.join("tests/expected").join(path.replace("/src", "").replace('/', "-") + ".txt");
    if std::env::var_os("BLESS").is_some() {
        fs::write(&copy, &found).unwrap();
    }
    let expected = fs::read_to_string(&copy).unwrap();
    let difference = found.lines().zip(expected.lines()).find(|(found, expected)| found != expected);
    assert!(found == expected, "{path}: found and expected {difference:#?}");
}

macro_rules! fixtures {
    ($($name:ident: $path:literal,)*) => {$(
        #[test]
        fn $name() {
            is_switched_as_it_was($path);
        }
    )*};
}

fixtures! {
    go_syntax: "go-syntax/odd.go",
    python_syntax: "python-syntax/odd.py",
    rust_async: "syntax/src/asynchronous.rs",
    rust_constants: "constants/src/lib.rs",
    rust_drops: "drops/src/lib.rs",
    rust_features: "features/src/lib.rs",
    rust_inference: "inference/src/lib.rs",
    rust_inferred_syntax: "syntax/src/inference.rs",
    rust_opaque_types: "syntax/src/opaque.rs",
    rust_shapes: "syntax/src/shapes.rs",
    typescript_syntax: "node-syntax/src/odd.tsx",
}
