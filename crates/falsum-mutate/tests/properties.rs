//! Tests properties of mutants and switches on generated Rust files, with a fixed seed.

use std::collections::HashSet;

use falsum_mutate::rust::Rust;
use falsum_mutate::rust::switch::SwitchPlan;
use falsum_mutate::{Language, Lines, Mutant, mutate};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn expression() -> impl Strategy<Value = String> {
    let leaf =
        prop::sample::select(vec!["a", "größe", "1", "0xff", "true", "\"🦀 // é\"", "t.0", "(a as u8)"])
            .prop_map(String::from);
    leaf.prop_recursive(3, 12, 2, |inner| {
        let signs = prop::sample::select(vec!["+", "-", "*", "/", "&", "|", "<<", "&&", "||"]);
        prop_oneof![
            (inner.clone(), signs, inner.clone())
                .prop_map(|(left, sign, right)| format!("{left} {sign} {right}")),
            (inner.clone(), inner.clone()).prop_map(|(left, right)| format!("(({left}) <= ({right}))")),
            (inner.clone(), inner.clone()).prop_map(|(left, right)| format!("f({left}, /* ü */\n{right})")),
            inner.clone().prop_map(|operand| format!("!({operand})")),
            inner.prop_map(|item| format!("vec![{item}; 2]")),
        ]
    })
}

fn body() -> impl Strategy<Value = String> {
    let shapes = vec![
        "g(@); // ñ",
        "let v = @;",
        "a += @;",
        "if @ {\n\treturn 2;\n}",
        "while @ {\n  break;\n}",
        "for i in 0..(@) { continue; }",
        "match a { 1 if @ => g(1), 2 => g(2), _ => {} }",
    ];
    let statement =
        (prop::sample::select(shapes), expression()).prop_map(|(shape, inner)| shape.replace('@', &inner));
    prop::collection::vec(statement, 1..4).prop_map(|statements| statements.join("\n"))
}

fn function(name: &str, body: &str) -> String {
    format!("fn {name}(a: u8) -> u8 {{\n{body}\na\n}}\n")
}

fn file() -> impl Strategy<Value = String> {
    (body(), any::<bool>(), any::<bool>()).prop_map(|(body, crlf, mark)| {
        let text = format!("{}/* 🦀 */ {}", if mark { "\u{feff}" } else { "" }, function("one", &body));
        if crlf { text.replace('\n', "\r\n") } else { text }
    })
}

fn mutants(text: &str) -> Vec<Mutant> {
    let mutation = mutate(&Rust, "src/lib.rs", text).unwrap();
    assert!(mutation.unparsed.is_empty(), "{text}");
    mutation.mutants
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_splice_changes_only_its_own_span_and_still_parses(text in file()) {
        for mutant in mutants(&text) {
            let spliced = mutant.splice(&text);
            prop_assert_ne!(&spliced, &text);
            prop_assert!(spliced.starts_with(&text[..mutant.span.start]) && spliced.ends_with(&text[mutant.span.end..]));
            prop_assert_eq!(spliced.len() + mutant.span.range().len(), text.len() + mutant.replacement.len());
            prop_assert!(Rust.parse(&spliced).errors.is_empty(), "{}", spliced);
        }
    }

    #[test]
    fn ids_are_unique_and_survive_edits_elsewhere(kept in body(), before in body(), after in body()) {
        let ids = |text: &str| mutants(text).into_iter().filter(|mutant| mutant.item == "kept").map(|mutant| mutant.id).collect::<Vec<_>>();
        let alone = ids(&function("kept", &kept));
        prop_assert_eq!(alone.iter().collect::<HashSet<_>>().len(), alone.len());
        let edited = format!("// é\n{}{}{}", function("before", &before), function("kept", &kept), function("after", &after));
        prop_assert_eq!(&ids(&edited), &alone);
        prop_assert_eq!(&ids(&edited.replace('\n', "\r\n    ")), &alone);
    }

    #[test]
    fn positions_count_utf16_units_after_any_text(text in file()) {
        let lines = Lines::new(&text);
        let units: Vec<Vec<u16>> = text.split('\n').map(|line| line.encode_utf16().collect()).collect();
        for offset in mutants(&text).iter().flat_map(|mutant| [mutant.span.start, mutant.span.end]) {
            let position = lines.position(offset);
            let earlier: String = units[..position.line - 1].iter().map(|line| String::from_utf16(line).unwrap() + "\n").collect();
            let own = String::from_utf16(&units[position.line - 1][..position.column - 1]).unwrap();
            prop_assert_eq!(earlier + &own, &text[..offset]);
        }
    }

    #[test]
    fn switched_code_parses_and_keeps_every_line_number(text in file()) {
        let mutants = mutants(&text);
        let switched = SwitchPlan::new(text.as_str().into(), &(1..).zip(&mutants).collect::<Vec<_>>(), &mut 0).render().text;
        prop_assert_eq!(switched.lines().count(), text.lines().count());
        prop_assert!(Rust.parse(&switched).errors.is_empty(), "{}", switched);
    }
}
