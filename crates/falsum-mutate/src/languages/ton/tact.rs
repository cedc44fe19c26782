//! The grammar of Tact, as rules for Falsum's parser.

use super::statements::ton_statement;
use crate::operators::c_like::PRECEDENCE;
use crate::parser::{Dialect, Lexer, Parsed, Parser, TokenKind, quoted_length};

pub const DIALECT: Dialect = Dialect {
    lexer: Lexer { scan_token, ..Lexer::C_STYLE },
    precedence: PRECEDENCE,
    item,
    statement,
    operand,
};

const ATTRIBUTES: &[&str] = &["abstract", "extends", "get", "inline", "mutates", "override", "virtual"];

/// Tact has no increment, so `a--1` subtracts.
fn scan_token(text: &str) -> (TokenKind, usize) {
    if text.starts_with("--") || text.starts_with("++") {
        (TokenKind::Symbol, 1)
    } else {
        (Lexer::C_STYLE.scan_token)(text)
    }
}

fn item(parser: &mut Parser) -> Parsed {
    let (mark, mut is_assembly) = (parser.mark(), false);
    while (parser.next_is(ATTRIBUTES) || parser.next_is(&["@", "asm"])) && parser.lookahead() != [":"] {
        is_assembly |= parser.peek() == "asm";
        parser.eat("@");
        parser.take()?;
        parser.skip_brackets("(")?;
    }
    let kind = match (parser.peek(), parser.lookahead()) {
        (_, [":"]) | ("const", _) => {
            (parser.lookahead() != [":"]).then(|| parser.take());
            parser.name()?;
            parser.optional(":", type_expression)?;
            parser.value()?;
            parser.statement_end().map(|()| "constant")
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
            parser.optional(":", |parser| parser.field("type", type_expression))?;
            match parser.peek() {
                "{" if is_assembly => parser.take_bytes("assembly", assembly(parser.rest())?),
                "{" => parser.body(),
                _ => parser.statement_end(),
            }
            .map(|()| "function")
        }
        // Receivers differ only in their parameters, so the parameters are part of the name.
        ("init" | "receive" | "bounced" | "external", ["("]) => {
            let is_init = parser.peek() == "init";
            parser.field("name", |parser| {
                parser.prefixed_node("receiver", |parser| if is_init { Some(()) } else { parser.skip() })
            })?;
            parser.skip_to(&["{"])?;
            parser.body().map(|()| "function")
        }
        _ => None,
    };
    parser.finish_node(mark, kind?)
}

/// The length of a block of Fift assembly, whose words may contain any symbol.
fn assembly(text: &str) -> Option<usize> {
    let (mut offset, mut depth) = (0, 0);
    loop {
        let rest = &text[offset..];
        let letter = rest.chars().next()?;
        offset += match letter {
            '"' => quoted_length(rest, false).unwrap_or(1),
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

fn type_expression(parser: &mut Parser) -> Parsed {
    parser.node("type", |parser| {
        parser.identifier()?;
        if parser.peek() == "<" {
            parser.angle_list(type_expression)?;
        }
        parser.eat("?");
        parser.optional("as", Parser::identifier)
    })
}

fn statement(parser: &mut Parser) -> Parsed {
    match parser.peek() {
        "let" => parser.prefixed_node("variable_statement", |parser| {
            parser.identifier()?;
            parser.skip_brackets("{")?;
            parser.optional(":", type_expression)?;
            parser.value()?;
            parser.statement_end()
        }),
        "foreach" => parser.prefixed_node("foreach_statement", |parser| {
            parser.expect("(")?;
            parser.skip_to(&["in"])?;
            parser.take()?;
            parser.expression()?;
            parser.expect(")")?;
            parser.block()
        }),
        // In Tact these are ordinary names.
        "break" | "continue" => parser.expression_statement(),
        _ => ton_statement(parser, Parser::bare_condition),
    }
}

fn operand(parser: &mut Parser) -> Parsed {
    parser.operand_with_suffixes(atom, |parser| match parser.rest().starts_with("!!") {
        true => parser.take_bytes("", 2).map(|()| Some("non_null_expression")),
        false => Some(None),
    })
}

fn atom(parser: &mut Parser) -> Parsed {
    let mark = parser.mark();
    match (parser.peek(), parser.lookahead()) {
        ("initOf" | "codeOf", _) => return parser.prefixed_node("contract_expression", Parser::identifier),
        ("map", ["<"]) => type_expression(parser)?,
        (name, ["{"]) if name.starts_with(char::is_uppercase) => parser.identifier()?,
        _ => return parser.atom(),
    }
    if parser.next_is_field_list() {
        parser.fields().and_then(|()| parser.finish_node(mark, "struct_literal"))
    } else {
        Some(())
    }
}
