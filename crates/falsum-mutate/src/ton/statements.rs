//! The statements that the three languages of TON add to those of every dialect.

use crate::descent::{Parser, Step};

/// `condition` takes the head of an `if`, a `while` or a `repeat`.
pub fn ton_statement<'a>(parser: &mut Parser<'a>, condition: fn(&mut Parser<'a>) -> Step) -> Step {
    match parser.peek() {
        "repeat" => parser.led("repeat_statement", |parser| condition(parser).and_then(|()| parser.block())),
        "try" => parser.led("try_statement", |parser| {
            parser.block()?;
            parser.after("catch", |parser| parser.skip_to(&["{"]).and_then(|()| parser.block()))
        }),
        _ => parser.common_statement(condition),
    }
}
