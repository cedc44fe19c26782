//! FunC's grammar. Nearly any run of signs is a name, and a function is applied to whatever stands after it.

use super::statements::ton_statement;
use crate::descent::{Class, Dialect, Lexicon, Parser, Step, quoted};

const PRECEDENCE: &[&[&str]] = &[
    &["==", "!=", "<", "<=", ">", ">=", "<=>"],
    &["<<", ">>", "~>>", "^>>"],
    &["+", "-", "|", "^"],
    &["*", "/", "%", "~/", "^/", "~%", "^%", "/%", "&"],
];
pub const DIALECT: Dialect = Dialect {
    lexicon: Lexicon { line_comment: ";;", block_comment: ["{-", "-}"], nests_comments: true, cut },
    precedence: PRECEDENCE,
    item,
    statement,
    operand,
};

const PUNCTUATION: [char; 6] = [';', ',', '(', ')', '[', ']'];
const SIGNS: &[&str] = &["{", "}", "=", "?", ":", "~", "->", "."];
const TYPES: &[&str] = &["int", "cell", "slice", "builder", "cont", "tuple", "var"];

fn cut(text: &str) -> (Class, usize) {
    let first = text.chars().next().map_or(0, char::len_utf8);
    let ends = |c: char| c.is_whitespace() || PUNCTUATION.contains(&c) || "~.\"".contains(c);
    let length = first + text[first..].find(ends).unwrap_or(text.len() - first);
    let word = &text[..length];
    let is_operator = |word: &str| PRECEDENCE.iter().any(|signs| signs.contains(&word));
    let digits = word.strip_prefix('-').unwrap_or(word);
    let (digits, radix) = digits.strip_prefix("0x").map_or((digits, 10), |digits| (digits, 16));
    match quoted(text, false) {
        Some(length) if text.starts_with('`') => (Class::Word, length),
        Some(length) if text.starts_with('"') => {
            (Class::Text, length + usize::from(text[length..].starts_with(|c: char| c.is_ascii_alphabetic())))
        }
        _ if text.starts_with(PUNCTUATION) => (Class::Sign, 1),
        _ if SIGNS.contains(&word)
            || is_operator(word)
            || word.strip_suffix('=').is_some_and(is_operator) =>
        {
            (Class::Sign, length)
        }
        _ if !digits.is_empty() && digits.chars().all(|c| c.is_digit(radix)) => (Class::Number, length),
        _ => (Class::Word, length),
    }
}

fn item(parser: &mut Parser) -> Step {
    match parser.peek() {
        "#pragma" | "#include" | "global" => parser.declaration(),
        "const" => parser.led("constants", |parser| {
            while !parser.eat(";") {
                parser.node("constant", |parser| {
                    parser.sees(TYPES).then(|| parser.take());
                    parser.name().and_then(|()| parser.value())
                })?;
                parser.eat(",");
            }
            Some(())
        }),
        _ => parser.node("function", |parser| {
            parser.after("forall", |parser| parser.skip_to(&["->"]).and_then(|()| parser.take()))?;
            parser.field("type", |parser| {
                parser.node("type", |parser| {
                    parser.skip()?;
                    while parser.eat("->") {
                        parser.skip()?;
                    }
                    Some(())
                })
            })?;
            parser.name()?;
            parser.sees(&["("]).then(|| parser.skip_to(&["{", ";"]))??;
            if parser.eat(";") { Some(()) } else { parser.body() }
        }),
    }
}

fn statement(parser: &mut Parser) -> Step {
    match parser.peek() {
        "if" | "ifnot" => parser.chain(
            |_| false,
            |word| if word.ends_with("not") { "ifnot_statement" } else { "if_statement" },
            |parser| parser.bare_condition().and_then(|()| parser.block()),
        ),
        // The semicolon after it is a statement of its own.
        "do" => parser.led("until_statement", |parser| {
            parser.block()?;
            parser.expect("until")?;
            parser.bare_condition()
        }),
        // These are names like any other.
        "break" | "continue" => parser.expression_statement(),
        _ => ton_statement(parser, Parser::bare_condition),
    }
}

fn operand(parser: &mut Parser) -> Step {
    match parser.peek() {
        "-" => return parser.led("unary_expression", |parser| parser.binary(PRECEDENCE.len() - 1)),
        "~" => return parser.led("unary_expression", operand),
        _ => {}
    }
    let (mark, mut is_type) = (parser.mark(), parser.sees(TYPES));
    let is_bracket = parser.sees(&["(", "["]);
    parser.atom()?;
    loop {
        let is_word = parser.class() == Class::Word && parser.peek() != "until";
        is_type |= is_bracket && is_word && !parser.peek().starts_with(['.', '~']);
        if is_word && parser.peek().starts_with(['.', '~']) {
            parser.role("object")?;
            parser.field("property", Parser::identifier)?;
            parser.wrap(mark, "member_expression")?;
            is_type = false;
        } else if !(is_word || parser.sees(&["(", "["])) {
            return Some(());
        }
        parser.role("function")?;
        if parser.peek() == "(" && !is_type { parser.arguments() } else { parser.atom() }?;
        parser.wrap(mark, if is_type { "local" } else { "call_expression" })?;
    }
}
