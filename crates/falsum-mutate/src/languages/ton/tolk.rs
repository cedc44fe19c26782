//! The grammar of Tolk, as rules for Falsum's parser.

use super::statements::ton_statement;
use crate::parser::{Dialect, Lexer, Parsed, Parser, TokenKind};

const PRECEDENCE: &[&[&str]] = &[
    &["??"],
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!=", "<", "<=", ">", ">=", "<=>"],
    &["<<", ">>", "~>>", "^>>"],
    &["+", "-"],
    &["*", "/", "%", "~/", "^/"],
];
pub const DIALECT: Dialect =
    Dialect { lexer: Lexer::C_STYLE, precedence: PRECEDENCE, item, statement, operand };

fn item(parser: &mut Parser) -> Parsed {
    let rest_of_line = |parser: &mut Parser| {
        parser.take_bytes("declaration", parser.rest().find(['\r', '\n']).unwrap_or(parser.rest().len()))
    };
    match parser.peek() {
        "tolk" => rest_of_line(parser),
        "import" => parser.prefixed_node("declaration", Parser::take),
        "@" => parser.prefixed_node("annotation", |parser| {
            parser.identifier()?;
            while parser.eat(".") {
                parser.identifier()?;
            }
            parser.skip_brackets("(")
        }),
        "global" => parser.prefixed_node("declaration", |parser| {
            parser.identifier().and_then(|()| parser.optional(":", type_expression))
        }),
        "type" => parser.prefixed_node("declaration", |parser| {
            type_expression(parser).and_then(|()| parser.optional("=", type_expression))
        }),
        "struct" | "enum" | "contract" => parser.prefixed_node("declaration", |parser| {
            parser.skip_brackets("(")?;
            type_expression(parser)?;
            parser.optional(":", type_expression)?;
            parser.skip_brackets("{")
        }),
        "const" => parser.prefixed_node("constant", |parser| {
            parser.name()?;
            parser.optional(":", type_expression)?;
            parser.value()
        }),
        "fun" | "get" => parser.prefixed_node("function", |parser| {
            parser.eat("fun");
            parser.field("name", |parser| {
                parser.node("path", |parser| {
                    type_expression(parser).and_then(|()| parser.optional(".", type_expression))
                })
            })?;
            function(parser)
        }),
        _ => None,
    }
}

/// Parses the rest of a function, from its parameters on.
fn function(parser: &mut Parser) -> Parsed {
    parser.next_is(&["("]).then(|| parser.skip())??;
    parser.optional(":", |parser| parser.field("type", type_expression))?;
    if parser.eat("asm") {
        parser.skip_brackets("(")?;
        while parser.peek_kind() == TokenKind::Text {
            parser.take()?;
        }
        return Some(());
    }
    if parser.eat("builtin") { Some(()) } else { parser.body() }
}

fn type_expression(parser: &mut Parser) -> Parsed {
    // Among the parameters of a generic, a type may have a default.
    let parameter =
        |parser: &mut Parser| type_expression(parser).and_then(|()| parser.optional("=", type_expression));
    parser.node("type", |parser| {
        parser.eat("|");
        loop {
            if parser.next_is(&["(", "["]) { parser.skip() } else { parser.identifier() }?;
            parser.next_is(&["<"]).then(|| parser.attempt(|parser| parser.angle_list(parameter)));
            // In `x is T ? a : b` the `?` starts a ternary and is not part of the type. Only the space shows this.
            let is_last = matches!(parser.lookahead(), [";" | "," | ")" | "]" | "}" | "=" | ">" | "|"]);
            if parser.peek() == "?" && (parser.is_adjacent() || is_last) {
                parser.take()?;
            }
            if !parser.eat("|") && !parser.eat("->") {
                return Some(());
            }
        }
    })
}

fn local(parser: &mut Parser) -> Parsed {
    parser.prefixed_node("variable_statement", |parser| {
        if parser.next_is(&["(", "["]) { parser.skip() } else { parser.identifier() }?;
        parser.eat("redef");
        parser.optional(":", type_expression)?;
        parser.value()
    })
}

fn statement(parser: &mut Parser) -> Parsed {
    match parser.peek() {
        "var" | "val" => local(parser).and_then(|()| parser.statement_end()),
        "match" => atom(parser),
        "throw" => parser.prefixed_node("throw_statement", |parser| {
            parser.expression().and_then(|()| parser.statement_end())
        }),
        "assert" => parser.prefixed_node("assert_statement", |parser| {
            parser.arguments()?;
            parser.optional("throw", Parser::expression)?;
            parser.statement_end()
        }),
        _ => ton_statement(parser, Parser::condition),
    }
}

fn operand(parser: &mut Parser) -> Parsed {
    match parser.peek() {
        "lazy" => parser.prefixed_node("lazy_expression", operand),
        "mutate" => parser.prefixed_node("mutate_expression", operand),
        _ => parser.operand_with_suffixes(atom, suffix),
    }
}

fn atom(parser: &mut Parser) -> Parsed {
    match parser.peek() {
        "{" => parser.fields(),
        "fun" => parser.prefixed_node("function", function),
        "var" | "val" => local(parser),
        "match" => parser.prefixed_node("match_expression", |parser| {
            parser.expect("(")?;
            parser.expression()?;
            parser.expect(")")?;
            parser.expect("{")?;
            while !parser.eat("}") {
                parser.node("match_arm", arm)?;
                parser.eat(",");
            }
            Some(())
        }),
        _ => parser.atom(),
    }
}

fn arm(parser: &mut Parser) -> Parsed {
    parser.skip_to(&["=>"])?;
    parser.take()?;
    match (parser.peek(), parser.lookahead()) {
        ("{", [_, next]) if next != ":" => parser.block(),
        ("return", ["," | "}", _]) => parser.take(),
        ("return" | "throw", _) => parser.take().and_then(|()| parser.expression()),
        _ => parser.expression(),
    }
}

fn suffix(parser: &mut Parser) -> Option<Option<&'static str>> {
    let generic = |parser: &mut Parser| {
        parser.angle_list(type_expression).filter(|()| parser.next_is(&["(", "{", "[", ".", ")", ",", ";"]))
    };
    Some(Some(match (parser.peek(), parser.lookahead()) {
        ("as" | "is", _) => {
            parser.take().and_then(|()| type_expression(parser)).map(|()| "cast_expression")?
        }
        ("!", ["is"]) => parser
            .take()
            .and_then(|()| parser.take())
            .and_then(|()| type_expression(parser))
            .map(|()| "cast_expression")?,
        ("!", _) => parser.take().map(|()| "non_null_expression")?,
        ("<", _) if parser.attempt(generic) => "generic_expression",
        ("{", _) => parser.fields().map(|()| "struct_literal")?,
        ("[", _) => parser.atom().map(|()| "array_literal")?,
        _ => return Some(None),
    }))
}
