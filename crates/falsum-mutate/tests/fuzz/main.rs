//! Runs every function that reads a source on damaged copies of the fixtures.
//!
//! `FULL_TIER` asks for many more rounds. `FUZZ_SEED` and `FUZZ_ROUNDS` choose others.

mod damage;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs, panic, thread};

use falsum_mutate::rust::switch::{CompileTimeUse, SwitchPlan};
use falsum_mutate::{
    Diff, LANGUAGES, Language, Lines, Mutant, Operator, Probes, Span, comments, describe, go, javascript,
    language_of, mutate, outline, python, rust, solidity, tokens,
};
use fastrand::Rng;

/// The default stack size of a new thread.
const STACK_BYTES: usize = 2 << 20;
const SEED_BYTES: usize = 1500;

/// The sources below a folder, by the first extension of their language.
fn gather(folder: &Path, sources: &mut BTreeMap<&str, Vec<String>>) {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    for path in paths {
        if path.is_dir() && !["node_modules", "target"].iter().any(|made| path.ends_with(made)) {
            gather(&path, sources);
        } else if let (Some(language), Ok(text)) = (language_of(&path), fs::read_to_string(&path)) {
            sources.entry(language.extensions()[0]).or_default().push(text);
        }
    }
}

/// A source without some of its items, so that a round is short.
fn shortened(rng: &mut Rng, language: &dyn Language, text: &str) -> String {
    let mut spans: Vec<Span> = outline::sections(language, text).iter().map(|section| section.span).collect();
    spans.retain(|span| span.range().len() < text.len() / 2);
    rng.shuffle(&mut spans);
    let (mut is_kept, mut size) = (vec![true; text.len()], text.len());
    for span in spans {
        if size > SEED_BYTES {
            size -= is_kept[span.range()].iter().filter(|is_kept| **is_kept).count();
            is_kept[span.range()].fill(false);
        }
    }
    text.char_indices().filter(|(offset, _)| is_kept[*offset]).map(|(_, c)| c).collect()
}

/// Go's switch targets come from its type checker. These ones can be found without it.
fn go_target(mutant: &Mutant) -> Option<(Span, go::SwitchKind)> {
    match mutant.operator {
        Operator::FunctionBody => {
            Some(((mutant.span.start + 1..mutant.span.end - 1).into(), go::SwitchKind::Body))
        }
        Operator::StatementError => Some((mutant.span, go::SwitchKind::Statement)),
        Operator::ConditionFalse | Operator::ConditionTrue => Some((mutant.span, go::SwitchKind::Condition)),
        _ => None,
    }
}

fn switched(language: &dyn Language, text: &str, mutants: &[&Mutant]) -> Option<String> {
    Some(match language.name() {
        "rust" => {
            rust::module_files("a.rs".as_ref(), text, true);
            let mut plan =
                SwitchPlan::new(text.into(), &(1..).zip(mutants.iter().copied()).collect::<Vec<_>>(), &mut 0);
            let mut constants = CompileTimeUse::default();
            constants.read(text, true);
            constants.apply_to([&mut plan].into_iter());
            plan.render().text
        }
        "solidity" => {
            solidity::FileEffects::read(text);
            let switched_file = solidity::switch(text, mutants, |_| true, "Falsum", &mut 0);
            solidity::locate_error(
                &switched_file,
                (switched_file.text.len() / 3..switched_file.text.len() / 2).into(),
            );
            switched_file.text
        }
        "python" => python::switch(text, mutants, "load", Probes::Everywhere, &mut 0).text,
        "go" => go::switch(text, mutants, mutants.iter().copied().map(go_target).collect(), &mut 0).text,
        "javascript" | "typescript" => {
            javascript::switch(language, text, mutants, "load", Probes::Everywhere, &mut 0).text
        }
        _ => return None,
    })
}

/// Python's grammar here differs from Python itself about indentation, in both directions.
fn python_parses(text: &str) -> bool {
    let parse = ["-c", "import ast, sys; ast.parse(sys.stdin.buffer.read())"];
    let mut python =
        Command::new("python3").args(parse).stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    python.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    python.wait().unwrap().success()
}

fn check(language: &dyn Language, text: &str) {
    let is_whole = |span: Span| assert!(text.get(span.range()).is_some(), "a span cuts a character");
    outline::sections(language, text).iter().for_each(|section| is_whole(section.span));
    outline::bodies_and_frame(language, text)
        .0
        .into_iter()
        .chain(comments::comment_spans(language, text))
        .for_each(is_whole);
    let Ok(mutation) = mutate(language, "a", text) else { return };
    let (lines, mutants) = (Lines::new(text), Vec::from_iter(&mutation.mutants));
    mutants.iter().for_each(|mutant| is_whole(mutant.span));
    if let Some(mutant) = mutants.get(text.len() % mutants.len().max(1)) {
        assert_eq!(lines.offset(lines.position(mutant.span.end)), Some(mutant.span.end));
        Diff::new(text, &lines, mutant, str::to_owned);
        describe::describe_behaviour(language, text, mutant);
        tokens::fingerprint(language, text, mutant.span);
        comments::comments_near(language, text, mutant.span);
    }
    let parses = |text: &str| language.parse(text).errors.is_empty();
    if switched(language, text, &mutants).is_some_and(|switched| parses(text) && !parses(&switched)) {
        // A grammar lets through some code that its language does not, and there a plain splice can break too.
        let sound: Vec<&Mutant> = mutants.into_iter().filter(|mutant| parses(&mutant.splice(text))).collect();
        let switched = switched(language, text, &sound).unwrap();
        let is_grammar_wrong =
            || language.name() == "python" && (!python_parses(text) || python_parses(&switched));
        assert!(parses(&switched) || is_grammar_wrong(), "the switched text does not parse:\n{switched}");
    }
}

/// Removes lines and tokens for as long as the check still fails.
fn shrunk(mut text: String, fails: impl Fn(&str) -> bool) -> String {
    for (split, width) in [damage::lines, damage::tokens]
        .into_iter()
        .flat_map(|split| [16, 4, 2, 1].map(|width| (split, width)))
    {
        for start in (0..split(&text).len().min(1000)).rev().step_by(width) {
            let parts = split(&text);
            let rest: String =
                parts.iter().take(start).chain(parts.iter().skip(start + width)).copied().collect();
            if fails(&rest) {
                text = rest;
            }
        }
    }
    text
}

fn fuzz() {
    let number = |name: &str| env::var(name).ok().map(|digits| digits.parse::<u64>().unwrap());
    let rounds =
        number("FUZZ_ROUNDS").unwrap_or(if env::var_os("FULL_TIER").is_some() { 10_000 } else { 400 });
    let (first, mut sources) = (number("FUZZ_SEED").unwrap_or(0), BTreeMap::new());
    gather(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures"), &mut sources);
    let mut failures = String::new();
    for seed in first..first + rounds {
        let (mut rng, language) = (Rng::with_seed(seed), LANGUAGES[seed as usize % LANGUAGES.len()]);
        // Only the headers have no fixture of their own.
        let seeds = sources.get(language.extensions()[0]).unwrap_or(&sources["cc"]);
        let [source, other] = [(); 2].map(|()| &seeds[rng.usize(..seeds.len())]);
        let mut text = shortened(&mut rng, language, source);
        for _ in 0..rng.u8(1..4) {
            text = damage::damage(&mut rng, &text, other);
        }
        let fails =
            |text: &str| panic::catch_unwind(panic::AssertUnwindSafe(|| check(language, text))).is_err();
        if fails(&text) {
            let report = panic::take_hook();
            panic::set_hook(Box::new(|_| {}));
            failures += &format!("\nFUZZ_SEED={seed} {}: {:?}", language.name(), shrunk(text, fails));
            panic::set_hook(report);
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn a_damaged_source_breaks_nothing() {
    assert!(thread::Builder::new().stack_size(STACK_BYTES).spawn(fuzz).unwrap().join().is_ok());
}

#[test]
fn nesting_at_and_beyond_the_limits_neither_overflows_nor_hangs() {
    let nested =
        |[open, inner, close]: [&str; 3], depth| [&open.repeat(depth), inner, &close.repeat(depth)].concat();
    let cases = move || {
        for (path, template, shape, depth, is_refused) in [
            ("a.rs", "fn f() { let a = §; a }", ["(", "1", ")"], 990, false),
            ("a.rs", "#[cfg(§)] fn f() {}", ["all(", "test", ")"], 20_000, true),
            ("a.sol", "function f() { §; }", ["(", "1", ")"], 190, false),
            ("a.sol", "§", ["contract A {", "", ""], 100, true),
            ("a.tact", "§", ["{", "", ""], 2000, true),
            ("a.tolk", "fun f() { §; }", ["[", "1", "]"], 190, false),
        ] {
            let (language, text) =
                (language_of(path.as_ref()).unwrap(), template.replace('§', &nested(shape, depth)));
            assert_eq!(mutate(language, path, &text).is_err(), is_refused, "{template} {shape:?}");
            check(language, &text);
        }
    };
    assert!(thread::Builder::new().stack_size(STACK_BYTES).spawn(cases).unwrap().join().is_ok());
}
