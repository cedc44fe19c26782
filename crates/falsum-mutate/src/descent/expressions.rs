//! The expressions that the dialects share.

use super::{Class, Mark, Parser, Rule, Step};

const NOT_ASSIGNMENTS: &[&str] = &["==", "!=", "<=", ">=", ":="];

impl Parser<'_> {
    pub fn expression(&mut self) -> Step {
        let mark = self.mark();
        self.binary(0)?;
        if self.peek() == "?" {
            self.role("condition")?;
            self.take()?;
            self.nested(Self::expression)?;
            self.expect(":")?;
            self.nested(Self::expression)?;
            self.wrap(mark, "ternary_expression")
        } else if self.class() == Class::Sign && self.peek().ends_with('=') && !self.sees(NOT_ASSIGNMENTS) {
            self.infix(mark, "assignment_expression", Self::expression)
        } else {
            Some(())
        }
    }

    /// Operands, with operators between them that bind at least as tightly as those of this level.
    pub fn binary(&mut self, least: usize) -> Step {
        let (mark, levels) = (self.mark(), self.dialect.precedence);
        (self.dialect.operand)(self)?;
        while let Some(level) =
            levels.iter().position(|signs| self.sees(signs)).filter(|level| *level >= least)
        {
            let next = level + usize::from(self.peek() != "**");
            self.infix(mark, "binary_expression", |parser| parser.binary(next))?;
        }
        Some(())
    }

    fn infix(&mut self, mark: Mark, kind: &'static str, right: impl FnOnce(&mut Self) -> Step) -> Step {
        self.role("left")?;
        self.field("operator", Self::take)?;
        self.field("right", |parser| parser.nested(right))?;
        self.wrap(mark, kind)
    }

    /// An operand as in C. `suffix` gives the kind of what it takes after an atom, if it knows one there.
    pub fn suffixed(&mut self, atom: Rule, suffix: fn(&mut Parser) -> Option<Option<&'static str>>) -> Step {
        if self.sees(&["!", "-", "+", "~"]) {
            return self.led("unary_expression", self.dialect.operand);
        }
        let mark = self.mark();
        atom(self)?;
        loop {
            let kind = match (suffix(self)?, self.peek()) {
                (Some(kind), _) => kind,
                (_, "(") => {
                    self.role("function")?;
                    self.arguments()?;
                    "call_expression"
                }
                (_, ".") => {
                    self.role("object")?;
                    self.take()?;
                    (self.class() != Class::Sign).then_some(())?;
                    self.field("property", |parser| parser.leaf("identifier"))?;
                    "member_expression"
                }
                _ => return Some(()),
            };
            self.wrap(mark, kind)?;
        }
    }

    pub fn arguments(&mut self) -> Step {
        self.node("argument_list", |parser| parser.list(["(", ")"], Self::expression))?;
        self.role("arguments")
    }

    /// A literal, a name, or something in brackets.
    pub fn atom(&mut self) -> Step {
        match (self.class(), self.peek()) {
            (Class::Number, _) => self.leaf("number"),
            (Class::Text, _) => self.leaf("string"),
            (_, "true" | "false") => self.leaf("boolean"),
            (_, "[") => self.node("tuple_expression", |parser| parser.list(["[", "]"], Self::expression)),
            (_, "(") => {
                let (mark, is_hollow) = (self.mark(), matches!(self.ahead(), [")" | ","]));
                let entries = std::cell::Cell::new(0);
                self.nested(|parser| {
                    parser.list(["(", ")"], |parser| {
                        parser.expression()?;
                        entries.set(entries.get() + 1 + usize::from(parser.peek() == ","));
                        Some(())
                    })
                })?;
                let is_one = entries.get() == 1 && !is_hollow;
                self.wrap(mark, if is_one { "parenthesized_expression" } else { "tuple_expression" })
            }
            _ => self.identifier(),
        }
    }

    /// Whether braces with fields come next, and not a block.
    pub fn sees_fields(&self) -> bool {
        self.peek() == "{" && matches!(self.ahead(), ["}", _] | [_, ":" | "," | "}"])
    }

    /// `{ name: value, name }`.
    pub fn fields(&mut self) -> Step {
        let field = |parser: &mut Self| {
            parser.node("field", |parser| {
                parser.field("name", Self::expression)?;
                parser.after(":", |parser| parser.field("value", Self::expression))
            })
        };
        self.node("field_list", |parser| parser.list(["{", "}"], field))
    }

    /// Angle brackets, the last of which may be the start of a longer token.
    pub fn angles(&mut self, entry: Rule) -> Step {
        self.expect("<")?;
        self.nested(entry)?;
        while self.eat(",") && !self.peek().starts_with('>') {
            self.nested(entry)?;
        }
        self.peek().starts_with('>').then(|| self.bytes("", 1))?
    }
}
