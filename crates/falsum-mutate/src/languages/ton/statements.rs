//! Parses the statements that FunC, Tact and Tolk share, but Solidity does not have.

use crate::parser::{Parsed, Parser};

/// `condition` parses the head of an `if`, a `while` or a `repeat`.
pub fn ton_statement<'a>(parser: &mut Parser<'a>, condition: fn(&mut Parser<'a>) -> Parsed) -> Parsed {
    match parser.peek() {
        "repeat" => {
            parser.prefixed_node("repeat_statement", |parser| condition(parser).and_then(|()| parser.block()))
        }
        "try" => parser.prefixed_node("try_statement", |parser| {
            parser.block()?;
            parser.optional("catch", |parser| parser.skip_to(&["{"]).and_then(|()| parser.block()))
        }),
        _ => parser.common_statement(condition),
    }
}
