//! The grammar of Solidity and its inline assembly (Yul), as rules for Falsum's parser.

use crate::parser::{Dialect, Lexer, Parsed, Parser, TokenKind};

pub const PRECEDENCE: &[&[&str]] = &[
    &["||"],
    &["&&"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["|"],
    &["^"],
    &["&"],
    &["<<", ">>", ">>>"],
    &["+", "-"],
    &["*", "/", "%"],
    &["**"],
];
pub const DIALECT: Dialect =
    Dialect { lexer: Lexer::C_STYLE, precedence: PRECEDENCE, item, statement, operand };

const UNITS: &[&str] =
    &["wei", "gwei", "szabo", "finney", "ether", "seconds", "minutes", "hours", "days", "weeks", "years"];
const ATTRIBUTES: &[&str] =
    &["public", "private", "internal", "external", "pure", "view", "payable", "constant", "virtual"];
const LOCATIONS: &[&str] = &["memory", "storage", "calldata"];

fn item(parser: &mut Parser) -> Parsed {
    match (parser.peek(), parser.lookahead()) {
        ("abstract" | "contract" | "library" | "interface", _) => parser.node("container", |parser| {
            parser.eat("abstract");
            parser.take()?;
            parser.name()?;
            parser.skip_to(&["{"])?;
            parser.members(item)
        }),
        ("import" | "using" | "pragma" | "event" | "error" | "type", [_, next])
            if next != "=" || parser.peek() == "pragma" =>
        {
            parser.node("declaration", |parser| parser.skip_to(&[";"]).and_then(|()| parser.take()))
        }
        ("struct" | "enum", _) => parser.declaration(),
        // A variable may have a function for its type.
        ("function", ["(", _]) if parser.attempt(variable) => Some(()),
        ("function" | "modifier", [name, _]) if name != "(" => {
            parser.prefixed_node("function", |parser| parser.name().and_then(|()| function(parser)))
        }
        ("function" | "constructor" | "receive" | "fallback", ["(", _]) => {
            parser.node("function", |parser| parser.name().and_then(|()| function(parser)))
        }
        _ => variable(parser),
    }
}

fn variable(parser: &mut Parser) -> Parsed {
    parser.node("constant", |parser| {
        type_expression(parser)?;
        while !matches!(parser.lookahead(), [";" | "="]) {
            parser.skip()?;
        }
        parser.name()?;
        parser.value()?;
        parser.expect(";")
    })
}

/// Parses the rest of a function, after its name.
fn function(parser: &mut Parser) -> Parsed {
    if parser.peek() == "(" {
        parser.field("parameters", parameters)?;
    }
    while !parser.next_is(&["{", ";"]) {
        if parser.eat("returns") {
            parser.field("results", parameters)?;
        } else if parser.eat("override") {
            parser.skip_brackets("(")?;
        } else if parser.next_is(ATTRIBUTES) {
            parser.take()?;
        } else {
            parser.node("modifier_invocation", |parser| {
                parser.field("name", path)?;
                if parser.peek() == "(" { parser.arguments() } else { Some(()) }
            })?;
        }
    }
    if parser.eat(";") { Some(()) } else { parser.body() }
}

fn parameters(parser: &mut Parser) -> Parsed {
    let parameter = |parser: &mut Parser| {
        parser.node("parameter", |parser| {
            parser.field("type", type_expression).and_then(|()| parser.skip_to(&[",", ")"]))
        })
    };
    parser.node("parameter_list", |parser| parser.list(["(", ")"], parameter))
}

fn path(parser: &mut Parser) -> Parsed {
    parser.node("path", |parser| {
        parser.identifier()?;
        while parser.eat(".") {
            parser.identifier()?;
        }
        Some(())
    })
}

fn type_expression(parser: &mut Parser) -> Parsed {
    parser.node("type", |parser| {
        if parser.eat("mapping") {
            parser.skip()?;
        } else if parser.eat("function") {
            parser.skip()?;
            while parser.next_is(ATTRIBUTES) {
                parser.take()?;
            }
            parser.optional("returns", Parser::skip)?;
        } else {
            path(parser)?;
            parser.eat("payable");
        }
        while parser.peek() == "[" {
            parser.skip()?;
        }
        Some(())
    })
}

fn local(parser: &mut Parser) -> Parsed {
    (!parser.next_is(&["delete", "new"])).then(|| type_expression(parser))??;
    parser.next_is(LOCATIONS).then(|| parser.take());
    parser.name()
}

/// A declaration of variables or an expression, with its semicolon.
fn simple_statement(parser: &mut Parser) -> Parsed {
    let mark = parser.mark();
    let several = |parser: &mut Parser| parser.list(["(", ")"], local).filter(|()| parser.peek() == "=");
    let declares = parser.attempt(local) || parser.attempt(several);
    if declares { parser.value() } else { parser.expression() }?;
    parser.expect(";")?;
    parser.finish_node(mark, if declares { "variable_statement" } else { "expression_statement" })
}

fn statement(parser: &mut Parser) -> Parsed {
    let to_end = |parser: &mut Parser| parser.expression().and_then(|()| parser.expect(";"));
    match (parser.peek(), parser.lookahead()) {
        ("_", [";"]) => parser.prefixed_node("placeholder_statement", Parser::take),
        ("unchecked", ["{"]) => parser.prefixed_node("unchecked_statement", Parser::block),
        ("emit", _) => parser.prefixed_node("emit_statement", to_end),
        ("revert", [next]) if next != "(" => parser.prefixed_node("throw_statement", to_end),
        ("assembly", _) => parser.prefixed_node("assembly_statement", |parser| {
            parser.skip_to(&["{"]).and_then(|()| yul_block(parser))
        }),
        ("for", _) => parser.prefixed_node("for_statement", |parser| {
            parser.expect("(")?;
            if !parser.eat(";") {
                parser.field("initializer", simple_statement)?;
            }
            for (field_name, end) in [("condition", ";"), ("update", ")")] {
                if parser.peek() != end {
                    parser.field(field_name, Parser::expression)?;
                }
                parser.expect(end)?;
            }
            parser.statement()
        }),
        ("try", _) => parser.prefixed_node("try_statement", |parser| {
            parser.expression()?;
            parser.optional("returns", parameters)?;
            parser.block()?;
            while parser.eat("catch") {
                parser.skip_to(&["{"])?;
                parser.block()?;
            }
            Some(())
        }),
        ("{" | "if" | "while" | "do" | "return" | "break" | "continue", _) => {
            parser.common_statement(Parser::condition)
        }
        _ => simple_statement(parser),
    }
}

fn operand(parser: &mut Parser) -> Parsed {
    match parser.peek() {
        "++" | "--" => parser.prefixed_node("update_expression", operand),
        "delete" => parser.prefixed_node("delete_expression", operand),
        _ => parser.operand_with_suffixes(atom, suffix),
    }
}

fn atom(parser: &mut Parser) -> Parsed {
    let is_text = |parser: &Parser| {
        let after_prefix = ["hex", "unicode"].iter().find_map(|prefix| parser.rest().strip_prefix(prefix));
        parser.peek_kind() == TokenKind::Text
            || after_prefix.is_some_and(|rest| rest.starts_with(['"', '\'']))
    };
    match parser.lookahead() {
        _ if is_text(parser) => parser.node("string", |parser| {
            while is_text(parser) {
                parser.take()?;
            }
            Some(())
        }),
        [unit] if parser.peek_kind() == TokenKind::Number && UNITS.contains(&unit) => parser
            .node("amount", |parser| parser.leaf("number").and_then(|()| parser.field("unit", Parser::take))),
        _ if parser.peek() == "." => parser.prefixed_node("fraction", Parser::take),
        _ if parser.peek() == "new" => parser.prefixed_node("new_expression", type_expression),
        _ if parser.peek() == "{" => parser.fields(),
        _ => parser.atom(),
    }
}

fn suffix(parser: &mut Parser) -> Option<Option<&'static str>> {
    Some(Some(match (parser.peek(), parser.lookahead()) {
        ("++" | "--", _) => parser.take().map(|()| "update_expression")?,
        ("{", [_, ":"]) => parser.fields().map(|()| "options_expression")?,
        ("[", _) => {
            parser.node("index", |parser| {
                parser.take()?;
                while !parser.eat("]") {
                    if !parser.eat(":") {
                        parser.expression()?;
                    }
                }
                Some(())
            })?;
            "index_expression"
        }
        _ => return Some(None),
    }))
}

fn yul_block(parser: &mut Parser) -> Parsed {
    parser.node("yul_block", |parser| {
        parser.expect("{")?;
        while !parser.eat("}") {
            yul_statement(parser)?;
        }
        Some(())
    })
}

fn yul_statement(parser: &mut Parser) -> Parsed {
    let condition = |parser: &mut Parser| parser.field("condition", yul_expression);
    let assigned = |parser: &mut Parser| {
        parser.node("yul_names", |parser| {
            path(parser)?;
            while parser.eat(",") {
                path(parser)?;
            }
            Some(())
        })?;
        parser.optional(":=", |parser| parser.field("value", yul_expression))
    };
    match (parser.peek(), parser.lookahead()) {
        ("{", _) => yul_block(parser),
        ("let", _) => parser.prefixed_node("yul_let", assigned),
        ("if", _) => {
            parser.prefixed_node("yul_if", |parser| condition(parser).and_then(|()| yul_block(parser)))
        }
        ("for", _) => parser.prefixed_node("yul_for", |parser| {
            yul_block(parser)?;
            condition(parser)?;
            yul_block(parser).and_then(|()| yul_block(parser))
        }),
        ("switch", _) => parser.prefixed_node("yul_switch", |parser| {
            yul_expression(parser)?;
            while parser.next_is(&["case", "default"]) {
                parser.skip_to(&["{"])?;
                yul_block(parser)?;
            }
            Some(())
        }),
        ("function", _) => parser
            .prefixed_node("yul_function", |parser| parser.skip_to(&["{"]).and_then(|()| yul_block(parser))),
        ("break" | "continue" | "leave", _) => parser.leaf("yul_jump"),
        (_, ["("]) => parser.node("yul_effect", yul_expression),
        _ => parser.node("yul_assignment", assigned),
    }
}

fn yul_expression(parser: &mut Parser) -> Parsed {
    match (parser.peek_kind(), parser.lookahead()) {
        (TokenKind::Number | TokenKind::Text, _) => parser.leaf("yul_literal"),
        (_, ["("]) => parser
            .node("yul_call", |parser| parser.name().and_then(|()| parser.list(["(", ")"], yul_expression))),
        _ if parser.rest().starts_with("hex\"") || parser.rest().starts_with("hex'") => {
            parser.prefixed_node("yul_literal", Parser::take)
        }
        _ => path(parser),
    }
}
