//! Solidity's grammar, with inline assembly.

use crate::descent::{Class, Dialect, Lexicon, Parser, Step};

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
    Dialect { lexicon: Lexicon::SLASHES, precedence: PRECEDENCE, item, statement, operand };

const UNITS: &[&str] =
    &["wei", "gwei", "szabo", "finney", "ether", "seconds", "minutes", "hours", "days", "weeks", "years"];
const ATTRIBUTES: &[&str] =
    &["public", "private", "internal", "external", "pure", "view", "payable", "constant", "virtual"];
const LOCATIONS: &[&str] = &["memory", "storage", "calldata"];

fn item(parser: &mut Parser) -> Step {
    match (parser.peek(), parser.ahead()) {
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
            parser.led("function", |parser| parser.name().and_then(|()| function(parser)))
        }
        ("function" | "constructor" | "receive" | "fallback", ["(", _]) => {
            parser.node("function", |parser| parser.name().and_then(|()| function(parser)))
        }
        _ => variable(parser),
    }
}

fn variable(parser: &mut Parser) -> Step {
    parser.node("constant", |parser| {
        kind(parser)?;
        while !matches!(parser.ahead(), [";" | "="]) {
            parser.skip()?;
        }
        parser.name()?;
        parser.value()?;
        parser.expect(";")
    })
}

/// What follows the name.
fn function(parser: &mut Parser) -> Step {
    if parser.peek() == "(" {
        parser.field("parameters", parameters)?;
    }
    while !parser.sees(&["{", ";"]) {
        if parser.eat("returns") {
            parser.field("results", parameters)?;
        } else if parser.eat("override") {
            parser.skip_any("(")?;
        } else if parser.sees(ATTRIBUTES) {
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

fn parameters(parser: &mut Parser) -> Step {
    let parameter = |parser: &mut Parser| {
        parser
            .node("parameter", |parser| parser.field("type", kind).and_then(|()| parser.skip_to(&[",", ")"])))
    };
    parser.node("parameter_list", |parser| parser.list(["(", ")"], parameter))
}

fn path(parser: &mut Parser) -> Step {
    parser.node("path", |parser| {
        parser.identifier()?;
        while parser.eat(".") {
            parser.identifier()?;
        }
        Some(())
    })
}

fn kind(parser: &mut Parser) -> Step {
    parser.node("type", |parser| {
        if parser.eat("mapping") {
            parser.skip()?;
        } else if parser.eat("function") {
            parser.skip()?;
            while parser.sees(ATTRIBUTES) {
                parser.take()?;
            }
            parser.after("returns", Parser::skip)?;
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

fn local(parser: &mut Parser) -> Step {
    (!parser.sees(&["delete", "new"])).then(|| kind(parser))??;
    parser.sees(LOCATIONS).then(|| parser.take());
    parser.name()
}

/// A declaration of variables or an expression, with its semicolon.
fn simple_statement(parser: &mut Parser) -> Step {
    let mark = parser.mark();
    let several = |parser: &mut Parser| parser.list(["(", ")"], local).filter(|()| parser.peek() == "=");
    let declares = parser.attempt(local) || parser.attempt(several);
    if declares { parser.value() } else { parser.expression() }?;
    parser.expect(";")?;
    parser.wrap(mark, if declares { "variable_statement" } else { "expression_statement" })
}

fn statement(parser: &mut Parser) -> Step {
    let to_end = |parser: &mut Parser| parser.expression().and_then(|()| parser.expect(";"));
    match (parser.peek(), parser.ahead()) {
        ("_", [";"]) => parser.led("placeholder_statement", Parser::take),
        ("unchecked", ["{"]) => parser.led("unchecked_statement", Parser::block),
        ("emit", _) => parser.led("emit_statement", to_end),
        ("revert", [next]) if next != "(" => parser.led("throw_statement", to_end),
        ("assembly", _) => {
            parser.led("assembly_statement", |parser| parser.skip_to(&["{"]).and_then(|()| yul_block(parser)))
        }
        ("for", _) => parser.led("for_statement", |parser| {
            parser.expect("(")?;
            if !parser.eat(";") {
                parser.field("initializer", simple_statement)?;
            }
            for (role, end) in [("condition", ";"), ("update", ")")] {
                if parser.peek() != end {
                    parser.field(role, Parser::expression)?;
                }
                parser.expect(end)?;
            }
            parser.statement()
        }),
        ("try", _) => parser.led("try_statement", |parser| {
            parser.expression()?;
            parser.after("returns", parameters)?;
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

fn operand(parser: &mut Parser) -> Step {
    match parser.peek() {
        "++" | "--" => parser.led("update_expression", operand),
        "delete" => parser.led("delete_expression", operand),
        _ => parser.suffixed(atom, suffix),
    }
}

fn atom(parser: &mut Parser) -> Step {
    let is_text = |parser: &Parser| {
        let after_prefix = ["hex", "unicode"].iter().find_map(|prefix| parser.rest().strip_prefix(prefix));
        parser.class() == Class::Text || after_prefix.is_some_and(|rest| rest.starts_with(['"', '\'']))
    };
    match parser.ahead() {
        _ if is_text(parser) => parser.node("string", |parser| {
            while is_text(parser) {
                parser.take()?;
            }
            Some(())
        }),
        [unit] if parser.class() == Class::Number && UNITS.contains(&unit) => parser
            .node("amount", |parser| parser.leaf("number").and_then(|()| parser.field("unit", Parser::take))),
        _ if parser.peek() == "." => parser.led("fraction", Parser::take),
        _ if parser.peek() == "new" => parser.led("new_expression", kind),
        _ if parser.peek() == "{" => parser.fields(),
        _ => parser.atom(),
    }
}

fn suffix(parser: &mut Parser) -> Option<Option<&'static str>> {
    Some(Some(match (parser.peek(), parser.ahead()) {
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

fn yul_block(parser: &mut Parser) -> Step {
    parser.node("yul_block", |parser| {
        parser.expect("{")?;
        while !parser.eat("}") {
            yul_statement(parser)?;
        }
        Some(())
    })
}

fn yul_statement(parser: &mut Parser) -> Step {
    let condition = |parser: &mut Parser| parser.field("condition", yul_expression);
    let assigned = |parser: &mut Parser| {
        parser.node("yul_names", |parser| {
            path(parser)?;
            while parser.eat(",") {
                path(parser)?;
            }
            Some(())
        })?;
        parser.after(":=", |parser| parser.field("value", yul_expression))
    };
    match (parser.peek(), parser.ahead()) {
        ("{", _) => yul_block(parser),
        ("let", _) => parser.led("yul_let", assigned),
        ("if", _) => parser.led("yul_if", |parser| condition(parser).and_then(|()| yul_block(parser))),
        ("for", _) => parser.led("yul_for", |parser| {
            yul_block(parser)?;
            condition(parser)?;
            yul_block(parser).and_then(|()| yul_block(parser))
        }),
        ("switch", _) => parser.led("yul_switch", |parser| {
            yul_expression(parser)?;
            while parser.sees(&["case", "default"]) {
                parser.skip_to(&["{"])?;
                yul_block(parser)?;
            }
            Some(())
        }),
        ("function", _) => {
            parser.led("yul_function", |parser| parser.skip_to(&["{"]).and_then(|()| yul_block(parser)))
        }
        ("break" | "continue" | "leave", _) => parser.leaf("yul_jump"),
        (_, ["("]) => parser.node("yul_effect", yul_expression),
        _ => parser.node("yul_assignment", assigned),
    }
}

fn yul_expression(parser: &mut Parser) -> Step {
    match (parser.class(), parser.ahead()) {
        (Class::Number | Class::Text, _) => parser.leaf("yul_literal"),
        (_, ["("]) => parser
            .node("yul_call", |parser| parser.name().and_then(|()| parser.list(["(", ")"], yul_expression))),
        _ if parser.rest().starts_with("hex\"") || parser.rest().starts_with("hex'") => {
            parser.led("yul_literal", Parser::take)
        }
        _ => path(parser),
    }
}
