//! Compares the switched text of each fixture of unusual syntax with a copy in `expected/`. `BLESS=1`
//! rewrites the copies.
//!
//! The program's tests build and run the same fixtures, which is what shows that a new text is right.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use falsum_mutate::go::SwitchKind;
use falsum_mutate::rust::switch::{CompileTimeUse, SwitchPlan};
use falsum_mutate::{
    Lines, Mutant, Operator, Probes, Span, SwitchedFile, go, javascript, language_of, mutate, python,
};

/// The switched text, and each mutant's placement and sites.
fn rust(text: &str, mutants: &[&Mutant]) -> (String, Vec<String>) {
    let mut plan =
        SwitchPlan::new(text.into(), &(1..).zip(mutants.iter().copied()).collect::<Vec<_>>(), &mut 0);
    let mut constants = CompileTimeUse::default();
    constants.read(text, true);
    constants.apply_to([&mut plan].into_iter());
    let sites = plan.switches.iter().map(|switch| {
        let sites =
            plan.sites_of(switch).map_or(String::new(), |sites| format!(" {}/{}", sites.switch, sites.probe));
        format!("{:?}{sites} {}", switch.placement, plan.cfgs[switch.cfg])
    });
    (format!("{}\nentries {:?}", plan.render().text, plan.entries()), sites.collect())
}

fn switched_file(SwitchedFile { text, switches, probes, entries }: SwitchedFile) -> (String, Vec<String>) {
    let sites = switches.iter().enumerate().map(|(index, switch)| match switch {
        Some((site, number)) => format!("{number} at {site}/{}", probes.get(&index).unwrap_or(site)),
        None => "plain".to_owned(),
    });
    (format!("{text}\nentries {entries:?}"), sites.collect())
}

/// Go's switch targets come from its type checker. These stand in for them, with one of each kind.
fn go_target(mutant: &Mutant) -> Option<(Span, SwitchKind)> {
    let Span { start, end } = mutant.span;
    Some(match mutant.operator {
        Operator::FunctionBody => (Span { start: start + 1, end: end - 1 }, SwitchKind::Body),
        Operator::StatementError => (mutant.span, SwitchKind::Statement),
        Operator::ArithmeticAssign => (mutant.span, SwitchKind::Clause),
        Operator::ConditionFalse | Operator::ConditionTrue => (mutant.span, SwitchKind::Condition),
        Operator::Number => (mutant.span, SwitchKind::Value("int".to_owned())),
        _ => return None,
    })
}

fn is_switched_as_it_was(path: &str) {
    let home = Path::new(env!("CARGO_MANIFEST_DIR"));
    let text = fs::read_to_string(home.join("../../fixtures").join(path)).unwrap();
    let (language, lines) = (language_of(path.as_ref()).unwrap(), Lines::new(&text));
    let all = mutate(language, path, &text).unwrap().mutants;
    let usual: Vec<&Mutant> = all.iter().filter(|mutant| !mutant.extra).collect();
    let (switched, sites) = match language.name() {
        "rust" => rust(&text, &usual),
        "python" => switched_file(python::switch(&text, &usual, "LOAD", Probes::Everywhere, &mut 0)),
        "go" => {
            switched_file(go::switch(&text, &usual, usual.iter().copied().map(go_target).collect(), &mut 0))
        }
        _ => switched_file(javascript::switch(language, &text, &usual, "LOAD", Probes::Everywhere, &mut 0)),
    };
    let mut found = format!("{switched}\n\n");
    for (mutant, sites) in usual.iter().zip(sites) {
        let (line, Mutant { id, operator, .. }) = (lines.line(mutant.span.start), mutant);
        writeln!(found, "{line} {id} {operator} {}", sites.trim_end()).unwrap();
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
