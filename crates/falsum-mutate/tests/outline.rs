//! Tests how a file is split into sections and function bodies.

use falsum_mutate::outline::{SectionKind, bodies, bodies_and_frame, sections};
use falsum_mutate::{Language, Lines, Position, Probes, language_of, mutate};

fn language(path: &str) -> &'static dyn Language {
    language_of(path.as_ref()).unwrap()
}

/// Each section as `name|kind|code|comments`, with a `!` if it is test code.
fn outline(path: &str, text: &str) -> Vec<String> {
    let spell = |section: falsum_mutate::outline::Section| {
        let kind = match section.kind {
            SectionKind::Test(title) => format!("case {title}"),
            other => format!("{other:?}").to_lowercase(),
        };
        let mark = if section.is_for_tests { "!" } else { "" };
        format!("{mark}{}|{kind}|{}|{}", section.name, section.code.trim_end(), section.comments.trim_end())
    };
    sections(language(path), text).into_iter().map(spell).collect()
}

fn cases(path: &str, text: &str) -> Vec<String> {
    let title = |section: falsum_mutate::outline::Section| {
        if let SectionKind::Test(title) = section.kind { Some(title) } else { None }
    };
    sections(language(path), text).into_iter().filter_map(title).collect()
}

fn entered<'a>(path: &str, text: &'a str) -> Vec<&'a str> {
    bodies(language(path), text).into_iter().map(|span| &text[span.range()]).collect()
}

#[test]
fn a_section_has_its_attributes_and_its_text_but_not_that_of_nested_sections() {
    let text = "use a; // one\r\nimpl S { /* two */\r\n\r\n#[inline] #[cold] fn f() { /* three */ g()  \r\n} /* four */ }
#[cfg(test)] mod t { use b; #[test] fn it() { #[cfg(test)] h(); } }";
    let expected = [
        "|other|use a;|",
        "S|item|impl S {\n  }|/* two */\n/* four */",
        "S::f|item|#[inline] #[cold] fn f() {  g()\n}|/* three */",
        "!t|item|#[cfg(test)] mod t {   }|",
        "!t|other|use b;|",
        "!t::it|case it|#[test] fn it() {  }|",
        "!t::it|other|#[cfg(test)] h();|",
    ];
    assert_eq!(outline("a.rs", text), expected);
    assert_eq!(outline("a.ts", "class A { @log m() {} }"), ["A|item|class A {  }|", "A.m|item|@log m() {}|"]);
    let in_source = outline("a.js", "if (import.meta.vitest) { it('a', f); }\nif (b) c();");
    assert_eq!(
        in_source,
        ["!|other|if (import.meta.vitest) {  }|", "!|case a|it('a', f);|", "|other|if (b) c();|"]
    );
}

#[test]
fn examples_and_pragmas_in_comments_are_sections() {
    let text = "/// a\n/// ```\n/// b\n/// ```\n/// c ```d```\nstruct S;\n/// ```e\nstruct T;\n// f\n";
    assert_eq!(outline("a.rs", text)[2..], ["|examples|/// b\n///\nd|", "|examples|e|"]);
    assert_eq!(outline("a.go", "// a\n//go:build b\n\npackage c\n")[1..], ["|other|//go:build b|"]);
}

#[test]
fn a_test_section_is_one_test_with_a_literal_title() {
    let rust =
        "#[test] fn a() {} #[cfg(test)] fn b() {} #[fixture] fn c() {} #[inline] fn d() {} #[test] mod e {}";
    assert_eq!(cases("a.rs", rust), ["a"]);
    let go = "package a\nfunc TestA() {}\nfunc ExampleB() {}\nfunc TestMain() {}\nfunc c() {}\nfunc (s S) TestD() {}";
    assert_eq!(cases("a.go", go), ["TestA", "ExampleB"]);
    let python = "test_a = 1\n@skip\ndef test_b(): 1\n@pytest.fixture\ndef test_c(): 1\nclass test_d:\n def test_e(): 1\ndef f(): 1";
    assert_eq!(cases("a.py", python), ["test_b", "test_e"]);
    let javascript = r"it('a', f); test.skip('b', f); it.only('c', f); it.each([])('d', f); test.describe('e', f);
        it(`f`, f); it('\'', f); other('g', f); x = it('h', f);";
    assert_eq!(cases("a.js", javascript), ["a", "b"]);
}

#[test]
fn a_body_is_the_statements_of_an_outermost_function_that_has_no_effect_until_it_is_entered() {
    let rust =
        "mod m { fn a() { fn b() { 1 } 2 }fn c() { 3 } } fn d() {} fn e() { impl T for S {} } fn f() { 4 + }";
    assert_eq!(entered("a.rs", rust), ["fn b() { 1 } 2 }", "3 }"]);
    assert_eq!(
        entered("a.py", "class A:\n def b():\n  'doc'\n  c()\ndef d():\n yield 1\ndef e():\n pass"),
        ["c()"]
    );
    assert_eq!(entered("a.go", "package a\nvar b = func() { c() }\nfunc (s S) d() { e() }"), ["e() }"]);
    let javascript = "function a() { 'use strict'; b() } c = () => d; for (;;) { e() } class F { constructor() { super() } }";
    assert_eq!(entered("a.js", javascript), ["b() }"]);
}

#[test]
fn only_bodies_that_no_switch_repeats_report_being_entered() {
    let text = "function a() { b(); }\nc(d, { e() { f(); } });\nfunction g() { h(); }";
    let mutants = mutate(language("a.js"), "a.js", text).unwrap().mutants;
    let switched_file = falsum_mutate::javascript::switch(
        language("a.js"),
        text,
        &Vec::from_iter(&mutants),
        "L",
        Probes::Everywhere,
        &mut 4,
    );
    assert_eq!(switched_file.entries, [(0, 5), (2, 6)]);
    assert!(
        switched_file.text.starts_with("function a() { __falsum(-5);") && !switched_file.text.contains("-7"),
        "{}",
        switched_file.text
    );
}

#[test]
fn a_position_leads_back_to_its_offset_or_to_none() {
    let text = "a🦀b\n\né";
    let lines = Lines::new(text);
    for offset in (0..=text.len()).filter(|offset| text.is_char_boundary(*offset)) {
        assert_eq!(lines.offset(lines.position(offset)), Some(offset));
    }
    for (line, column) in [(0, 1), (1, 0), (1, 3), (1, 6), (4, 1)] {
        assert_eq!(lines.offset(Position { line, column }), None, "{line}:{column}");
    }
}

#[test]
fn a_file_says_whether_it_is_generated() {
    let is_generated = |text| mutate(language("a.js"), "a.js", text).unwrap().is_generated;
    assert!(is_generated("// @generated\na()") && !is_generated("a() // @generated"));
    for header in ["// This file was automatically generated.\na()", "/* Auto-generated by protoc */ a()"] {
        assert!(is_generated(header), "{header}");
    }
    for header in [
        "// Helpers for auto-generated IDs\na()",
        "// Auto-generated IDs\na()",
        "// Do not edit this notice\na()",
    ] {
        assert!(!is_generated(header), "{header}");
    }
}

#[test]
fn an_edit_in_a_body_changes_the_frame_if_it_changes_what_is_loaded() {
    let frame = |body: &str| {
        let text =
            format!("import {{ a, b }} from './a';\nimport c from './c';\nfunction f() {{ {body} }}\nc();");
        bodies_and_frame(language("a.ts"), &text).1
    };
    for same in ["return b;", "return { a };", "return a + c(b);"] {
        assert_eq!(frame(same), frame("return a;"), "{same}");
    }
    for other in ["return 7;", "return x.a;", "return import.meta.glob('./*', a);", "vi.mock('./c', a);"] {
        assert_ne!(frame(other), frame("return a;"), "{other}");
    }
    assert_eq!(
        bodies_and_frame(language("a.py"), "def f():\n    return 1\nx = 2\n").1,
        "def f():\n    \0\nx = 2\n"
    );
}
