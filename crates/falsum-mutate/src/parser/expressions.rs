//! Parses the expressions that all dialects share.

use super::{Mark, Parsed, Parser, Rule, TokenKind};

const NOT_ASSIGNMENTS: &[&str] = &["==", "!=", "<=", ">=", ":="];

impl Parser<'_> {
    pub fn expression(&mut self) -> Parsed {
        let mark = self.mark();
        self.binary(0)?;
        if self.peek() == "?" {
            self.set_field("condition")?;
            self.take()?;
            self.nested(Self::expression)?;
            self.expect(":")?;
            self.nested(Self::expression)?;
            self.finish_node(mark, "ternary_expression")
        } else if self.peek_kind() == TokenKind::Symbol
            && self.peek().ends_with('=')
            && !self.next_is(NOT_ASSIGNMENTS)
        {
            self.infix(mark, "assignment_expression", Self::expression)
        } else {
            Some(())
        }
    }

    /// Parses operands joined by binary operators whose precedence level is `least` or higher.
    pub fn binary(&mut self, least: usize) -> Parsed {
        let (mark, levels) = (self.mark(), self.dialect.precedence);
        (self.dialect.operand)(self)?;
        while let Some(level) =
            levels.iter().position(|symbols| self.next_is(symbols)).filter(|level| *level >= least)
        {
            let next = level + usize::from(self.peek() != "**");
            self.infix(mark, "binary_expression", |parser| parser.binary(next))?;
        }
        Some(())
    }

    fn infix(&mut self, mark: Mark, kind: &'static str, right: impl FnOnce(&mut Self) -> Parsed) -> Parsed {
        self.set_field("left")?;
        self.field("operator", Self::take)?;
        self.field("right", |parser| parser.nested(right))?;
        self.finish_node(mark, kind)
    }

    /// Parses an operand as in C. `suffix` may parse a suffix that only its dialect has, and returns that node's kind.
    pub fn operand_with_suffixes(
        &mut self,
        atom: Rule,
        suffix: fn(&mut Parser) -> Option<Option<&'static str>>,
    ) -> Parsed {
        if self.next_is(&["!", "-", "+", "~"]) {
            return self.prefixed_node("unary_expression", self.dialect.operand);
        }
        let mark = self.mark();
        atom(self)?;
        loop {
            let kind = match (suffix(self)?, self.peek()) {
                (Some(kind), _) => kind,
                (_, "(") => {
                    self.set_field("function")?;
                    self.arguments()?;
                    "call_expression"
                }
                (_, ".") => {
                    self.set_field("object")?;
                    self.take()?;
                    (self.peek_kind() != TokenKind::Symbol).then_some(())?;
                    self.field("property", |parser| parser.leaf("identifier"))?;
                    "member_expression"
                }
                _ => return Some(()),
            };
            self.finish_node(mark, kind)?;
        }
    }

    pub fn arguments(&mut self) -> Parsed {
        self.node("argument_list", |parser| parser.list(["(", ")"], Self::expression))?;
        self.set_field("arguments")
    }

    /// A literal, a name, or something in brackets.
    pub fn atom(&mut self) -> Parsed {
        match (self.peek_kind(), self.peek()) {
            (TokenKind::Number, _) => self.leaf("number"),
            (TokenKind::Text, _) => self.leaf("string"),
            (_, "true" | "false") => self.leaf("boolean"),
            (_, "[") => self.node("tuple_expression", |parser| parser.list(["[", "]"], Self::expression)),
            (_, "(") => {
                let (mark, starts_empty) = (self.mark(), matches!(self.lookahead(), [")" | ","]));
                let entries = std::cell::Cell::new(0);
                self.nested(|parser| {
                    parser.list(["(", ")"], |parser| {
                        parser.expression()?;
                        entries.set(entries.get() + 1 + usize::from(parser.peek() == ","));
                        Some(())
                    })
                })?;
                let is_one = entries.get() == 1 && !starts_empty;
                self.finish_node(mark, if is_one { "parenthesized_expression" } else { "tuple_expression" })
            }
            _ => self.identifier(),
        }
    }

    /// Whether braces with fields come next, and not a block.
    pub fn next_is_field_list(&self) -> bool {
        self.peek() == "{" && matches!(self.lookahead(), ["}", _] | [_, ":" | "," | "}"])
    }

    /// `{ name: value, name }`.
    pub fn fields(&mut self) -> Parsed {
        let field = |parser: &mut Self| {
            parser.node("field", |parser| {
                parser.field("name", Self::expression)?;
                parser.optional(":", |parser| parser.field("value", Self::expression))
            })
        };
        self.node("field_list", |parser| parser.list(["{", "}"], field))
    }

    /// Parses a list in angle brackets. The closing `>` may be the start of a longer token such as `>>`.
    pub fn angle_list(&mut self, entry: Rule) -> Parsed {
        self.expect("<")?;
        self.nested(entry)?;
        while self.eat(",") && !self.peek().starts_with('>') {
            self.nested(entry)?;
        }
        self.peek().starts_with('>').then(|| self.take_bytes("", 1))?
    }
}
