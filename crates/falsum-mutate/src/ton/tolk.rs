//! Tolk's grammar.

use super::statements::ton_statement;
use crate::descent::{Class, Dialect, Lexicon, Parser, Step};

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
    Dialect { lexicon: Lexicon::SLASHES, precedence: PRECEDENCE, item, statement, operand };

fn item(parser: &mut Parser) -> Step {
    let rest_of_line = |parser: &mut Parser| {
        parser.bytes("declaration", parser.rest().find(['\r', '\n']).unwrap_or(parser.rest().len()))
    };
    match parser.peek() {
        "tolk" => rest_of_line(parser),
        "import" => parser.led("declaration", Parser::take),
        "@" => parser.led("annotation", |parser| {
            parser.identifier()?;
            while parser.eat(".") {
                parser.identifier()?;
            }
            parser.skip_any("(")
        }),
        "global" => {
            parser.led("declaration", |parser| parser.identifier().and_then(|()| parser.after(":", kind)))
        }
        "type" => parser.led("declaration", |parser| kind(parser).and_then(|()| parser.after("=", kind))),
        "struct" | "enum" | "contract" => parser.led("declaration", |parser| {
            parser.skip_any("(")?;
            kind(parser)?;
            parser.after(":", kind)?;
            parser.skip_any("{")
        }),
        "const" => parser.led("constant", |parser| {
            parser.name()?;
            parser.after(":", kind)?;
            parser.value()
        }),
        "fun" | "get" => parser.led("function", |parser| {
            parser.eat("fun");
            parser.field("name", |parser| {
                parser.node("path", |parser| kind(parser).and_then(|()| parser.after(".", kind)))
            })?;
            function(parser)
        }),
        _ => None,
    }
}

/// From the parameters on.
fn function(parser: &mut Parser) -> Step {
    parser.sees(&["("]).then(|| parser.skip())??;
    parser.after(":", |parser| parser.field("type", kind))?;
    if parser.eat("asm") {
        parser.skip_any("(")?;
        while parser.class() == Class::Text {
            parser.take()?;
        }
        return Some(());
    }
    if parser.eat("builtin") { Some(()) } else { parser.body() }
}

fn kind(parser: &mut Parser) -> Step {
    // Among the parameters of a generic, a type may have a default.
    let parameter = |parser: &mut Parser| kind(parser).and_then(|()| parser.after("=", kind));
    parser.node("type", |parser| {
        parser.eat("|");
        loop {
            if parser.sees(&["(", "["]) { parser.skip() } else { parser.identifier() }?;
            parser.sees(&["<"]).then(|| parser.attempt(|parser| parser.angles(parameter)));
            // In `x is T ? a : b` the mark belongs to the condition, which only the space shows.
            let is_last = matches!(parser.ahead(), [";" | "," | ")" | "]" | "}" | "=" | ">" | "|"]);
            if parser.peek() == "?" && (parser.is_adjacent() || is_last) {
                parser.take()?;
            }
            if !parser.eat("|") && !parser.eat("->") {
                return Some(());
            }
        }
    })
}

fn local(parser: &mut Parser) -> Step {
    parser.led("variable_statement", |parser| {
        if parser.sees(&["(", "["]) { parser.skip() } else { parser.identifier() }?;
        parser.eat("redef");
        parser.after(":", kind)?;
        parser.value()
    })
}

fn statement(parser: &mut Parser) -> Step {
    match parser.peek() {
        "var" | "val" => local(parser).and_then(|()| parser.end()),
        "match" => atom(parser),
        "throw" => parser.led("throw_statement", |parser| parser.expression().and_then(|()| parser.end())),
        "assert" => parser.led("assert_statement", |parser| {
            parser.arguments()?;
            parser.after("throw", Parser::expression)?;
            parser.end()
        }),
        _ => ton_statement(parser, Parser::condition),
    }
}

fn operand(parser: &mut Parser) -> Step {
    match parser.peek() {
        "lazy" => parser.led("lazy_expression", operand),
        "mutate" => parser.led("mutate_expression", operand),
        _ => parser.suffixed(atom, suffix),
    }
}

fn atom(parser: &mut Parser) -> Step {
    match parser.peek() {
        "{" => parser.fields(),
        "fun" => parser.led("function", function),
        "var" | "val" => local(parser),
        "match" => parser.led("match_expression", |parser| {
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

fn arm(parser: &mut Parser) -> Step {
    parser.skip_to(&["=>"])?;
    parser.take()?;
    match (parser.peek(), parser.ahead()) {
        ("{", [_, next]) if next != ":" => parser.block(),
        ("return", ["," | "}", _]) => parser.take(),
        ("return" | "throw", _) => parser.take().and_then(|()| parser.expression()),
        _ => parser.expression(),
    }
}

fn suffix(parser: &mut Parser) -> Option<Option<&'static str>> {
    let generic = |parser: &mut Parser| {
        parser.angles(kind).filter(|()| parser.sees(&["(", "{", "[", ".", ")", ",", ";"]))
    };
    Some(Some(match (parser.peek(), parser.ahead()) {
        ("as" | "is", _) => parser.take().and_then(|()| kind(parser)).map(|()| "cast_expression")?,
        ("!", ["is"]) => parser
            .take()
            .and_then(|()| parser.take())
            .and_then(|()| kind(parser))
            .map(|()| "cast_expression")?,
        ("!", _) => parser.take().map(|()| "non_null_expression")?,
        ("<", _) if parser.attempt(generic) => "generic_expression",
        ("{", _) => parser.fields().map(|()| "struct_literal")?,
        ("[", _) => parser.atom().map(|()| "array_literal")?,
        _ => return Some(None),
    }))
}
