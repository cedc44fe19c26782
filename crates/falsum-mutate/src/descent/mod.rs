//! A small recursive-descent parser, for the contract languages that have no grammar to be trusted.
//!
//! They all get the same node kinds. A [`Dialect`] adds what is its own to the expressions and statements here.

mod expressions;
mod lexer;
mod nodes;
mod statements;

pub use lexer::{Class, Lexicon, quoted};
pub use nodes::{TABLES, callee, function_of, item, name_of};

use self::lexer::Token;
use crate::Span;
use crate::syntax::{Made, Syntax};

/// Brackets, blocks and prefixes within each other. Each takes some frames of the stack.
const MAX_NESTING: usize = 200;
/// How often the text may be read over. With brackets left open, each failed rule would start the next on the rest.
const MAX_READINGS: usize = 64;

/// `None` if the text does not go on as the rule has it.
pub type Step = Option<()>;
type Rule = fn(&mut Parser) -> Step;

pub struct Dialect {
    pub lexicon: Lexicon,
    /// Binary operators, from the loosest binding to the tightest.
    pub precedence: &'static [&'static [&'static str]],
    /// Something at the top of a file.
    pub item: Rule,
    pub statement: Rule,
    /// What stands between binary operators.
    pub operand: Rule,
}

pub struct Parser<'a> {
    text: &'a str,
    dialect: &'static Dialect,
    next: Token,
    /// Each after its children.
    nodes: Vec<Made>,
    comments: Vec<Span>,
    nesting: usize,
    bytes_read: usize,
    is_too_deep: bool,
}

/// Where a node begins.
#[derive(Clone, Copy)]
pub struct Mark(usize);

pub fn parse<'a>(dialect: &'static Dialect, text: &'a str) -> Syntax<'a> {
    let (nodes, comments, next) = Default::default();
    let mut parser =
        Parser { text, dialect, next, nodes, comments, nesting: 0, bytes_read: 0, is_too_deep: false };
    parser.go_to(0);
    parser.items("", dialect.item);
    parser.push("source_file", Span::from(0..text.len()), 0);
    let mut syntax = Syntax::of(text, &parser.nodes, parser.comments);
    if parser.is_too_deep {
        syntax.depth = usize::MAX;
    }
    syntax
}

impl<'a> Parser<'a> {
    fn go_to(&mut self, offset: usize) {
        self.next = self.dialect.lexicon.token(self.text, offset, &mut self.comments);
        self.bytes_read += self.next.span.end - offset;
        self.is_too_deep |= self.bytes_read > MAX_READINGS * self.text.len();
    }

    fn push(&mut self, kind: &'static str, span: Span, first: usize) {
        self.nodes.push(Made { kind, role: "", span, first });
    }

    /// The next token, or nothing at the end.
    pub fn peek(&self) -> &'a str {
        &self.text[self.next.span.range()]
    }

    pub fn class(&self) -> Class {
        self.next.class
    }

    /// The text from the next token on.
    pub fn rest(&self) -> &'a str {
        &self.text[self.next.span.start..]
    }

    /// The tokens after the next one.
    pub fn ahead<const N: usize>(&self) -> [&'a str; N] {
        let mut token = self.next;
        std::array::from_fn(|_| {
            token = self.dialect.lexicon.token(self.text, token.span.end, &mut Vec::new());
            &self.text[token.span.range()]
        })
    }

    /// Whether the next token follows the last with no space.
    pub fn is_adjacent(&self) -> bool {
        self.nodes.last().is_some_and(|last| last.span.end == self.next.span.start)
    }

    pub fn sees(&self, tokens: &[&str]) -> bool {
        tokens.contains(&self.peek())
    }

    /// Takes this many bytes as a node. One with no kind is a mere token.
    pub fn bytes(&mut self, kind: &'static str, length: usize) -> Step {
        let span = Span::from(self.next.span.start..self.next.span.start + length);
        (length > 0).then(|| {
            self.push(kind, span, self.nodes.len());
            self.go_to(span.end);
        })
    }

    pub fn leaf(&mut self, kind: &'static str) -> Step {
        self.bytes(kind, self.peek().len())
    }

    pub fn take(&mut self) -> Step {
        self.leaf("")
    }

    pub fn expect(&mut self, token: &str) -> Step {
        (self.peek() == token).then(|| self.take())?
    }

    pub fn eat(&mut self, token: &str) -> bool {
        self.expect(token).is_some()
    }

    /// Takes a token, if it is next, and then what `rule` does.
    pub fn after(&mut self, token: &str, rule: impl FnOnce(&mut Self) -> Step) -> Step {
        if self.eat(token) { rule(self) } else { Some(()) }
    }

    pub fn identifier(&mut self) -> Step {
        (self.class() == Class::Word).then(|| self.leaf("identifier"))?
    }

    pub fn mark(&self) -> Mark {
        Mark(self.nodes.len())
    }

    /// Makes one node of all since the mark.
    pub fn wrap(&mut self, Mark(first): Mark, kind: &'static str) -> Step {
        let span = Span { start: self.nodes.get(first)?.span.start, end: self.nodes.last()?.span.end };
        self.push(kind, span, first);
        Some(())
    }

    pub fn node(&mut self, kind: &'static str, rule: impl FnOnce(&mut Self) -> Step) -> Step {
        let mark = self.mark();
        self.nested(rule)?;
        self.wrap(mark, kind)
    }

    /// A node that starts with a keyword or a sign.
    pub fn led(&mut self, kind: &'static str, rule: impl FnOnce(&mut Self) -> Step) -> Step {
        self.node(kind, |parser| parser.take().and_then(|()| rule(parser)))
    }

    fn nested(&mut self, rule: impl FnOnce(&mut Self) -> Step) -> Step {
        self.nesting += 1;
        self.is_too_deep |= self.nesting > MAX_NESTING;
        let step = (!self.is_too_deep).then(|| rule(self)).flatten();
        self.nesting -= 1;
        step
    }

    /// Names the field that the last node fills.
    pub fn role(&mut self, role: &'static str) -> Step {
        self.nodes.last_mut().map(|last| last.role = role)
    }

    pub fn field(&mut self, role: &'static str, rule: impl FnOnce(&mut Self) -> Step) -> Step {
        rule(self)?;
        self.role(role)
    }

    pub fn name(&mut self) -> Step {
        self.field("name", Self::identifier)
    }

    /// Takes nothing unless the rule fits.
    pub fn attempt(&mut self, rule: impl FnOnce(&mut Self) -> Step) -> bool {
        let (next, count) = (self.next, self.nodes.len());
        let fits = rule(self).is_some();
        if !fits {
            self.next = next;
            self.nodes.truncate(count);
        }
        fits
    }

    /// Brackets with commas between the entries, any of which may be left out.
    pub fn list(&mut self, [open, close]: [&str; 2], entry: impl Fn(&mut Self) -> Step) -> Step {
        self.expect(open)?;
        while !self.eat(close) {
            if !self.eat(",") {
                entry(self)?;
                self.sees(&[",", close]).then_some(())?;
            }
        }
        Some(())
    }

    /// Takes one token, or a bracket with all up to its counterpart, without looking into it.
    pub fn skip(&mut self) -> Step {
        let mut depth = 0usize;
        loop {
            if self.sees(&["(", "[", "{"]) {
                depth += 1;
            } else if self.sees(&[")", "]", "}"]) {
                depth = depth.checked_sub(1)?;
            }
            self.take()?;
            if depth == 0 {
                return Some(());
            }
        }
    }

    /// Skips this bracket, if it comes next.
    pub fn skip_any(&mut self, bracket: &str) -> Step {
        if self.peek() == bracket { self.skip() } else { Some(()) }
    }

    /// Skips up to one of these tokens.
    pub fn skip_to(&mut self, tokens: &[&str]) -> Step {
        while !self.sees(tokens) {
            self.skip()?;
        }
        Some(())
    }

    /// Something with no code in it, which ends with a semicolon or with its braces.
    pub fn declaration(&mut self) -> Step {
        self.node("declaration", |parser| parser.skip_to(&[";", "{"]).and_then(|()| parser.skip()))
    }

    /// Items up to a closing token. One that does not parse becomes an error, and the next is tried.
    pub fn items(&mut self, close: &str, item: Rule) {
        while !self.sees(&[close, ""]) && !self.is_too_deep {
            let mark = self.mark();
            if self.eat(";") || self.attempt(item) {
                continue;
            }
            // A bracket that is never closed is passed over by itself.
            while !self.sees(&[close, ""]) {
                let is_last = self.sees(&[";", "{"]);
                if !(self.peek() == "{" && self.attempt(Self::skip)) {
                    self.take();
                }
                if is_last {
                    break;
                }
            }
            self.wrap(mark, "ERROR");
        }
    }

    /// The braces of a contract or the like.
    pub fn members(&mut self, member: Rule) -> Step {
        self.expect("{")?;
        self.items("}", member);
        self.expect("}")
    }
}
