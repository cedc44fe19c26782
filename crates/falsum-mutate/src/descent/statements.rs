//! The statements that the dialects share.

use super::{Parser, Step};

impl Parser<'_> {
    pub fn statement(&mut self) -> Step {
        (self.dialect.statement)(self)
    }

    pub fn block(&mut self) -> Step {
        self.node("block", |parser| {
            parser.expect("{")?;
            while !parser.eat("}") {
                if !parser.eat(";") {
                    parser.statement()?;
                }
            }
            Some(())
        })
    }

    pub fn body(&mut self) -> Step {
        self.field("body", Self::block)
    }

    /// The semicolon, which the last statement of a block may lack.
    pub fn end(&mut self) -> Step {
        (self.eat(";") || self.peek() == "}").then_some(())
    }

    /// A condition in brackets that belong to its statement.
    pub fn condition(&mut self) -> Step {
        self.expect("(")?;
        self.field("condition", Self::expression)?;
        self.expect(")")
    }

    /// A condition that needs no brackets.
    pub fn bare_condition(&mut self) -> Step {
        self.field("condition", Self::expression)
    }

    /// `= value`, if that comes next.
    pub fn value(&mut self) -> Step {
        self.after("=", |parser| parser.field("value", Self::expression))
    }

    /// What the dialects write alike. `condition` takes the head of an `if`, a `while` or a `repeat`.
    pub fn common_statement(&mut self, condition: fn(&mut Self) -> Step) -> Step {
        let headed = |parser: &mut Self| condition(parser).and_then(|()| parser.statement());
        match self.peek() {
            "{" => self.block(),
            "if" => self.chain(|parser| parser.peek() == "if", |_| "if_statement", headed),
            "while" => self.led("while_statement", headed),
            "do" => {
                let mark = self.mark();
                self.take()?;
                self.nested(Self::statement)?;
                let kind = if self.peek() == "until" { "until_statement" } else { "while_statement" };
                self.sees(&["until", "while"]).then(|| self.take())??;
                condition(self)?;
                self.end()?;
                self.wrap(mark, kind)
            }
            "return" => self.led("return_statement", |parser| {
                if !parser.sees(&[";", "}"]) {
                    parser.field("value", Self::expression)?;
                }
                parser.end()
            }),
            "break" => self.led("break_statement", Self::end),
            "continue" => self.led("continue_statement", Self::end),
            _ => self.expression_statement(),
        }
    }

    pub fn expression_statement(&mut self) -> Step {
        self.node("expression_statement", |parser| parser.expression().and_then(|()| parser.end()))
    }

    /// An `if` and the branches after it, of which there may be hundreds. Each is a part of the one before.
    pub fn chain(
        &mut self,
        goes_on: impl Fn(&Self) -> bool,
        kind: impl Fn(&str) -> &'static str,
        branch: impl Fn(&mut Self) -> Step,
    ) -> Step {
        let mut open = Vec::new();
        loop {
            open.push((self.mark(), kind(self.peek())));
            self.take()?;
            self.nested(&branch)?;
            let has_else = self.eat("else");
            if !(self.sees(&["elseif", "elseifnot"]) || (has_else && goes_on(self))) {
                if has_else {
                    self.nested(Self::statement)?;
                }
                return open.into_iter().rev().try_for_each(|(mark, kind)| self.wrap(mark, kind));
            }
        }
    }
}
