//! The grammar of FunC, as rules for Falsum's parser.
//!
//! In FunC, nearly any run of symbols is a name, and a function is applied to whatever follows it.

use super::statements::ton_statement;
use crate::parser::{Dialect, Lexer, Parsed, Parser, TokenKind, quoted_length};

const PRECEDENCE: &[&[&str]] = &[
    &["==", "!=", "<", "<=", ">", ">=", "<=>"],
    &["<<", ">>", "~>>", "^>>"],
    &["+", "-", "|", "^"],
    &["*", "/", "%", "~/", "^/", "~%", "^%", "/%", "&"],
];
pub const DIALECT: Dialect = Dialect {
    lexer: Lexer { line_comment: ";;", block_comment: ["{-", "-}"], nests_comments: true, scan_token },
    precedence: PRECEDENCE,
    item,
    statement,
    operand,
};

const PUNCTUATION: [char; 6] = [';', ',', '(', ')', '[', ']'];
const SYMBOLS: &[&str] = &["{", "}", "=", "?", ":", "~", "->", "."];
const TYPES: &[&str] = &["int", "cell", "slice", "builder", "cont", "tuple", "var"];

fn scan_token(text: &str) -> (TokenKind, usize) {
    let first = text.chars().next().map_or(0, char::len_utf8);
    let ends = |c: char| c.is_whitespace() || PUNCTUATION.contains(&c) || "~.\"".contains(c);
    let length = first + text[first..].find(ends).unwrap_or(text.len() - first);
    let word = &text[..length];
    let is_operator = |word: &str| PRECEDENCE.iter().any(|symbols| symbols.contains(&word));
    let digits = word.strip_prefix('-').unwrap_or(word);
    let (digits, radix) = digits.strip_prefix("0x").map_or((digits, 10), |digits| (digits, 16));
    match quoted_length(text, false) {
        Some(length) if text.starts_with('`') => (TokenKind::Word, length),
        Some(length) if text.starts_with('"') => (
            TokenKind::Text,
            length + usize::from(text[length..].starts_with(|c: char| c.is_ascii_alphabetic())),
        ),
        _ if text.starts_with(PUNCTUATION) => (TokenKind::Symbol, 1),
        _ if SYMBOLS.contains(&word)
            || is_operator(word)
            || word.strip_suffix('=').is_some_and(is_operator) =>
        {
            (TokenKind::Symbol, length)
        }
        _ if !digits.is_empty() && digits.chars().all(|c| c.is_digit(radix)) => (TokenKind::Number, length),
        _ => (TokenKind::Word, length),
    }
}

fn item(parser: &mut Parser) -> Parsed {
    match parser.peek() {
        "#pragma" | "#include" | "global" => parser.declaration(),
        "const" => parser.prefixed_node("constants", |parser| {
            while !parser.eat(";") {
                parser.node("constant", |parser| {
                    parser.next_is(TYPES).then(|| parser.take());
                    parser.name().and_then(|()| parser.value())
                })?;
                parser.eat(",");
            }
            Some(())
        }),
        _ => parser.node("function", |parser| {
            parser.optional("forall", |parser| parser.skip_to(&["->"]).and_then(|()| parser.take()))?;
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
            parser.next_is(&["("]).then(|| parser.skip_to(&["{", ";"]))??;
            if parser.eat(";") { Some(()) } else { parser.body() }
        }),
    }
}

fn statement(parser: &mut Parser) -> Parsed {
    match parser.peek() {
        "if" | "ifnot" => parser.if_chain(
            |_| false,
            |word| if word.ends_with("not") { "ifnot_statement" } else { "if_statement" },
            |parser| parser.bare_condition().and_then(|()| parser.block()),
        ),
        // The semicolon after it is a statement of its own.
        "do" => parser.prefixed_node("until_statement", |parser| {
            parser.block()?;
            parser.expect("until")?;
            parser.bare_condition()
        }),
        // In FunC these are ordinary names.
        "break" | "continue" => parser.expression_statement(),
        _ => ton_statement(parser, Parser::bare_condition),
    }
}

fn operand(parser: &mut Parser) -> Parsed {
    match parser.peek() {
        "-" => return parser.prefixed_node("unary_expression", |parser| parser.binary(PRECEDENCE.len() - 1)),
        "~" => return parser.prefixed_node("unary_expression", operand),
        _ => {}
    }
    let (mark, mut is_type) = (parser.mark(), parser.next_is(TYPES));
    let is_bracket = parser.next_is(&["(", "["]);
    parser.atom()?;
    loop {
        let is_word = parser.peek_kind() == TokenKind::Word && parser.peek() != "until";
        is_type |= is_bracket && is_word && !parser.peek().starts_with(['.', '~']);
        if is_word && parser.peek().starts_with(['.', '~']) {
            parser.set_field("object")?;
            parser.field("property", Parser::identifier)?;
            parser.finish_node(mark, "member_expression")?;
            is_type = false;
        } else if !(is_word || parser.next_is(&["(", "["])) {
            return Some(());
        }
        parser.set_field("function")?;
        if parser.peek() == "(" && !is_type { parser.arguments() } else { parser.atom() }?;
        parser.finish_node(mark, if is_type { "local" } else { "call_expression" })?;
    }
}
