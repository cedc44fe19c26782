//! Parses the statements that all dialects share.

use super::{Parsed, Parser};

impl Parser<'_> {
    pub fn statement(&mut self) -> Parsed {
        (self.dialect.statement)(self)
    }

    pub fn block(&mut self) -> Parsed {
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

    pub fn body(&mut self) -> Parsed {
        self.field("body", Self::block)
    }

    /// The semicolon, which the last statement of a block may lack.
    pub fn statement_end(&mut self) -> Parsed {
        (self.eat(";") || self.peek() == "}").then_some(())
    }

    /// A condition in brackets that belong to its statement.
    pub fn condition(&mut self) -> Parsed {
        self.expect("(")?;
        self.field("condition", Self::expression)?;
        self.expect(")")
    }

    /// A condition that needs no brackets.
    pub fn bare_condition(&mut self) -> Parsed {
        self.field("condition", Self::expression)
    }

    /// `= value`, if that comes next.
    pub fn value(&mut self) -> Parsed {
        self.optional("=", |parser| parser.field("value", Self::expression))
    }

    /// Parses a statement that all dialects write alike. `condition` parses the head of an `if` or a loop.
    pub fn common_statement(&mut self, condition: fn(&mut Self) -> Parsed) -> Parsed {
        let condition_and_body = |parser: &mut Self| condition(parser).and_then(|()| parser.statement());
        match self.peek() {
            "{" => self.block(),
            "if" => self.if_chain(|parser| parser.peek() == "if", |_| "if_statement", condition_and_body),
            "while" => self.prefixed_node("while_statement", condition_and_body),
            "do" => {
                let mark = self.mark();
                self.take()?;
                self.nested(Self::statement)?;
                let kind = if self.peek() == "until" { "until_statement" } else { "while_statement" };
                self.next_is(&["until", "while"]).then(|| self.take())??;
                condition(self)?;
                self.statement_end()?;
                self.finish_node(mark, kind)
            }
            "return" => self.prefixed_node("return_statement", |parser| {
                if !parser.next_is(&[";", "}"]) {
                    parser.field("value", Self::expression)?;
                }
                parser.statement_end()
            }),
            "break" => self.prefixed_node("break_statement", Self::statement_end),
            "continue" => self.prefixed_node("continue_statement", Self::statement_end),
            _ => self.expression_statement(),
        }
    }

    pub fn expression_statement(&mut self) -> Parsed {
        self.node("expression_statement", |parser| parser.expression().and_then(|()| parser.statement_end()))
    }

    /// Parses an `if` with its `else if` branches, each nested in the one before. There may be hundreds, so
    /// it does not recurse.
    pub fn if_chain(
        &mut self,
        continues: impl Fn(&Self) -> bool,
        kind: impl Fn(&str) -> &'static str,
        branch: impl Fn(&mut Self) -> Parsed,
    ) -> Parsed {
        let mut open = Vec::new();
        loop {
            open.push((self.mark(), kind(self.peek())));
            self.take()?;
            self.nested(&branch)?;
            let has_else = self.eat("else");
            if !(self.next_is(&["elseif", "elseifnot"]) || (has_else && continues(self))) {
                if has_else {
                    self.nested(Self::statement)?;
                }
                return open.into_iter().rev().try_for_each(|(mark, kind)| self.finish_node(mark, kind));
            }
        }
    }
}
