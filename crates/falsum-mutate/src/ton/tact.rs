//! Tact's grammar.

use super::statements::ton_statement;
use crate::descent::{Class, Dialect, Lexicon, Parser, Step, quoted};
use crate::operators::braces::PRECEDENCE;

pub const DIALECT: Dialect = Dialect {
    lexicon: Lexicon { cut, ..Lexicon::SLASHES },
    precedence: PRECEDENCE,
    item,
    statement,
    operand,
};

const ATTRIBUTES: &[&str] = &["abstract", "extends", "get", "inline", "mutates", "override", "virtual"];

/// Tact has no increment, so `a--1` subtracts.
fn cut(text: &str) -> (Class, usize) {
    if text.starts_with("--") || text.starts_with("++") {
        (Class::Sign, 1)
    } else {
        (Lexicon::SLASHES.cut)(text)
    }
}

fn item(parser: &mut Parser) -> Step {
    let (mark, mut is_assembly) = (parser.mark(), false);
    while (parser.sees(ATTRIBUTES) || parser.sees(&["@", "asm"])) && parser.ahead() != [":"] {
        is_assembly |= parser.peek() == "asm";
        parser.eat("@");
        parser.take()?;
        parser.skip_any("(")?;
    }
    let kind = match (parser.peek(), parser.ahead()) {
        (_, [":"]) | ("const", _) => {
            (parser.ahead() != [":"]).then(|| parser.take());
            parser.name()?;
            parser.after(":", kind)?;
            parser.value()?;
            parser.end().map(|()| "constant")
        }
        ("contract" | "trait", _) => {
            parser.take()?;
            parser.name()?;
            parser.skip_to(&["{"])?;
            parser.members(item).map(|()| "container")
        }
        ("import" | "primitive" | "native" | "struct" | "message", _) => {
            parser.declaration().map(|()| "declaration")
        }
        ("fun", _) => {
            parser.take()?;
            parser.name()?;
            parser.skip()?;
            parser.after(":", |parser| parser.field("type", kind))?;
            match parser.peek() {
                "{" if is_assembly => parser.bytes("assembly", assembly(parser.rest())?),
                "{" => parser.body(),
                _ => parser.end(),
            }
            .map(|()| "function")
        }
        // Receivers differ only in what they receive.
        ("init" | "receive" | "bounced" | "external", ["("]) => {
            let is_init = parser.peek() == "init";
            parser.field("name", |parser| {
                parser.led("receiver", |parser| if is_init { Some(()) } else { parser.skip() })
            })?;
            parser.skip_to(&["{"])?;
            parser.body().map(|()| "function")
        }
        _ => None,
    };
    parser.wrap(mark, kind?)
}

/// The length of the braces around Fift, whose words may hold any sign.
fn assembly(text: &str) -> Option<usize> {
    let (mut offset, mut depth) = (0, 0);
    loop {
        let rest = &text[offset..];
        let letter = rest.chars().next()?;
        offset += match letter {
            '"' => quoted(rest, false).unwrap_or(1),
            _ if rest.starts_with("//") => rest.find('\n')?,
            _ if rest.starts_with("/*") => rest.find("*/")?,
            _ => letter.len_utf8(),
        };
        depth += i64::from(letter == '{') - i64::from(letter == '}');
        if depth == 0 {
            return Some(offset);
        }
    }
}

fn kind(parser: &mut Parser) -> Step {
    parser.node("type", |parser| {
        parser.identifier()?;
        if parser.peek() == "<" {
            parser.angles(kind)?;
        }
        parser.eat("?");
        parser.after("as", Parser::identifier)
    })
}

fn statement(parser: &mut Parser) -> Step {
    match parser.peek() {
        "let" => parser.led("variable_statement", |parser| {
            parser.identifier()?;
            parser.skip_any("{")?;
            parser.after(":", kind)?;
            parser.value()?;
            parser.end()
        }),
        "foreach" => parser.led("foreach_statement", |parser| {
            parser.expect("(")?;
            parser.skip_to(&["in"])?;
            parser.take()?;
            parser.expression()?;
            parser.expect(")")?;
            parser.block()
        }),
        // These are names like any other.
        "break" | "continue" => parser.expression_statement(),
        _ => ton_statement(parser, Parser::bare_condition),
    }
}

fn operand(parser: &mut Parser) -> Step {
    parser.suffixed(atom, |parser| match parser.rest().starts_with("!!") {
        true => parser.bytes("", 2).map(|()| Some("non_null_expression")),
        false => Some(None),
    })
}

fn atom(parser: &mut Parser) -> Step {
    let mark = parser.mark();
    match (parser.peek(), parser.ahead()) {
        ("initOf" | "codeOf", _) => return parser.led("contract_expression", Parser::identifier),
        ("map", ["<"]) => kind(parser)?,
        (name, ["{"]) if name.starts_with(char::is_uppercase) => parser.identifier()?,
        _ => return parser.atom(),
    }
    if parser.sees_fields() {
        parser.fields().and_then(|()| parser.wrap(mark, "struct_literal"))
    } else {
        Some(())
    }
}
