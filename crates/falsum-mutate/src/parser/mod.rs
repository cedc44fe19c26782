//! A small recursive-descent parser, for the contract languages that have no reliable tree-sitter grammar.
//!
//! It parses the expressions and statements that they share, and gives them all the same node kinds. A
//! language adds its other rules as a [`Dialect`].

mod expressions;
mod lexer;
mod statements;
mod trees;

pub use lexer::{Lexer, TokenKind, quoted_length};
pub use trees::{TABLES, callee, function_of, item, name_of};

use self::lexer::Token;
use crate::Span;
use crate::syntax::{ParsedNode, SyntaxTree};

/// The limit on nested brackets, blocks and prefix operators, which keeps the stack from overflowing.
const MAX_NESTING: usize = 200;
/// The limit on backtracking, in passes over the text. Unclosed brackets would otherwise take quadratic time.
const MAX_PASSES: usize = 64;

/// The result of a rule, which is `None` if the text does not match it.
pub type Parsed = Option<()>;
type Rule = fn(&mut Parser) -> Parsed;

pub struct Dialect {
    pub lexer: Lexer,
    /// The binary operators, from the lowest precedence to the highest.
    pub precedence: &'static [&'static [&'static str]],
    /// Parses one top-level declaration.
    pub item: Rule,
    pub statement: Rule,
    /// Parses one operand of a binary operator.
    pub operand: Rule,
}

pub struct Parser<'a> {
    text: &'a str,
    dialect: &'static Dialect,
    next: Token,
    /// The nodes so far, each after its children.
    nodes: Vec<ParsedNode>,
    comments: Vec<Span>,
    nesting: usize,
    bytes_read: usize,
    is_too_deep: bool,
}

/// Where a node begins.
#[derive(Clone, Copy)]
pub struct Mark(usize);

pub fn parse<'a>(dialect: &'static Dialect, text: &'a str) -> SyntaxTree<'a> {
    let (nodes, comments, next) = Default::default();
    let mut parser =
        Parser { text, dialect, next, nodes, comments, nesting: 0, bytes_read: 0, is_too_deep: false };
    parser.go_to(0);
    parser.items("", dialect.item);
    parser.push("source_file", Span::from(0..text.len()), 0);
    let mut syntax = SyntaxTree::from_parsed_nodes(text, &parser.nodes, parser.comments);
    if parser.is_too_deep {
        syntax.depth = usize::MAX;
    }
    syntax
}

impl<'a> Parser<'a> {
    fn go_to(&mut self, offset: usize) {
        self.next = self.dialect.lexer.token(self.text, offset, &mut self.comments);
        self.bytes_read += self.next.span.end - offset;
        self.is_too_deep |= self.bytes_read > MAX_PASSES * self.text.len();
    }

    fn push(&mut self, kind: &'static str, span: Span, first: usize) {
        self.nodes.push(ParsedNode { kind, field_name: "", span, first });
    }

    /// The next token, or an empty string at the end of the text.
    pub fn peek(&self) -> &'a str {
        &self.text[self.next.span.range()]
    }

    pub fn peek_kind(&self) -> TokenKind {
        self.next.kind
    }

    /// The text from the next token on.
    pub fn rest(&self) -> &'a str {
        &self.text[self.next.span.start..]
    }

    /// The tokens after the next one.
    pub fn lookahead<const N: usize>(&self) -> [&'a str; N] {
        let mut token = self.next;
        std::array::from_fn(|_| {
            token = self.dialect.lexer.token(self.text, token.span.end, &mut Vec::new());
            &self.text[token.span.range()]
        })
    }

    /// Whether the next token follows the last with no space.
    pub fn is_adjacent(&self) -> bool {
        self.nodes.last().is_some_and(|last| last.span.end == self.next.span.start)
    }

    pub fn next_is(&self, tokens: &[&str]) -> bool {
        tokens.contains(&self.peek())
    }

    /// Consumes this many bytes as one node. An empty `kind` makes an unnamed token.
    pub fn take_bytes(&mut self, kind: &'static str, length: usize) -> Parsed {
        let span = Span::from(self.next.span.start..self.next.span.start + length);
        (length > 0).then(|| {
            self.push(kind, span, self.nodes.len());
            self.go_to(span.end);
        })
    }

    pub fn leaf(&mut self, kind: &'static str) -> Parsed {
        self.take_bytes(kind, self.peek().len())
    }

    pub fn take(&mut self) -> Parsed {
        self.leaf("")
    }

    pub fn expect(&mut self, token: &str) -> Parsed {
        (self.peek() == token).then(|| self.take())?
    }

    pub fn eat(&mut self, token: &str) -> bool {
        self.expect(token).is_some()
    }

    /// If `token` is next, consumes it and applies `rule`.
    pub fn optional(&mut self, token: &str, rule: impl FnOnce(&mut Self) -> Parsed) -> Parsed {
        if self.eat(token) { rule(self) } else { Some(()) }
    }

    pub fn identifier(&mut self) -> Parsed {
        (self.peek_kind() == TokenKind::Word).then(|| self.leaf("identifier"))?
    }

    pub fn mark(&self) -> Mark {
        Mark(self.nodes.len())
    }

    /// Makes a parent for all nodes since the mark.
    pub fn finish_node(&mut self, Mark(first): Mark, kind: &'static str) -> Parsed {
        let span = Span { start: self.nodes.get(first)?.span.start, end: self.nodes.last()?.span.end };
        self.push(kind, span, first);
        Some(())
    }

    pub fn node(&mut self, kind: &'static str, rule: impl FnOnce(&mut Self) -> Parsed) -> Parsed {
        let mark = self.mark();
        self.nested(rule)?;
        self.finish_node(mark, kind)
    }

    /// Parses a node that starts with one keyword or symbol, followed by `rule`.
    pub fn prefixed_node(&mut self, kind: &'static str, rule: impl FnOnce(&mut Self) -> Parsed) -> Parsed {
        self.node(kind, |parser| parser.take().and_then(|()| rule(parser)))
    }

    fn nested(&mut self, rule: impl FnOnce(&mut Self) -> Parsed) -> Parsed {
        self.nesting += 1;
        self.is_too_deep |= self.nesting > MAX_NESTING;
        let parsed = (!self.is_too_deep).then(|| rule(self)).flatten();
        self.nesting -= 1;
        parsed
    }

    /// Names the field that the last node fills.
    pub fn set_field(&mut self, field_name: &'static str) -> Parsed {
        self.nodes.last_mut().map(|last| last.field_name = field_name)
    }

    pub fn field(&mut self, field_name: &'static str, rule: impl FnOnce(&mut Self) -> Parsed) -> Parsed {
        rule(self)?;
        self.set_field(field_name)
    }

    pub fn name(&mut self) -> Parsed {
        self.field("name", Self::identifier)
    }

    /// Tries a rule, and backtracks if it does not match.
    pub fn attempt(&mut self, rule: impl FnOnce(&mut Self) -> Parsed) -> bool {
        let (next, count) = (self.next, self.nodes.len());
        let fits = rule(self).is_some();
        if !fits {
            self.next = next;
            self.nodes.truncate(count);
        }
        fits
    }

    /// Parses a comma-separated list in brackets. Entries may be empty.
    pub fn list(&mut self, [open, close]: [&str; 2], entry: impl Fn(&mut Self) -> Parsed) -> Parsed {
        self.expect(open)?;
        while !self.eat(close) {
            if !self.eat(",") {
                entry(self)?;
                self.next_is(&[",", close]).then_some(())?;
            }
        }
        Some(())
    }

    /// Skips one token, or an opening bracket and everything up to the matching one.
    pub fn skip(&mut self) -> Parsed {
        let mut depth = 0usize;
        loop {
            if self.next_is(&["(", "[", "{"]) {
                depth += 1;
            } else if self.next_is(&[")", "]", "}"]) {
                depth = depth.checked_sub(1)?;
            }
            self.take()?;
            if depth == 0 {
                return Some(());
            }
        }
    }

    /// Skips this bracket, if it comes next.
    pub fn skip_brackets(&mut self, bracket: &str) -> Parsed {
        if self.peek() == bracket { self.skip() } else { Some(()) }
    }

    /// Skips up to one of these tokens.
    pub fn skip_to(&mut self, tokens: &[&str]) -> Parsed {
        while !self.next_is(tokens) {
            self.skip()?;
        }
        Some(())
    }

    /// Skips a declaration that has no code to mutate, up to its semicolon or the end of its braces.
    pub fn declaration(&mut self) -> Parsed {
        self.node("declaration", |parser| parser.skip_to(&[";", "{"]).and_then(|()| parser.skip()))
    }

    /// Parses items up to a closing token. An item that does not parse becomes an error node, and parsing
    /// goes on after it.
    pub fn items(&mut self, close: &str, item: Rule) {
        while !self.next_is(&[close, ""]) && !self.is_too_deep {
            let mark = self.mark();
            if self.eat(";") || self.attempt(item) {
                continue;
            }
            // A brace that is never closed is skipped as a single token.
            while !self.next_is(&[close, ""]) {
                let is_last = self.next_is(&[";", "{"]);
                if !(self.peek() == "{" && self.attempt(Self::skip)) {
                    self.take();
                }
                if is_last {
                    break;
                }
            }
            self.finish_node(mark, "ERROR");
        }
    }

    /// Parses the members of a contract or the like, with their braces.
    pub fn members(&mut self, member: Rule) -> Parsed {
        self.expect("{")?;
        self.items("}", member);
        self.expect("}")
    }
}
