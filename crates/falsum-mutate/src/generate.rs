//! From a file's text to its mutants: one walk that asks every operator at every node.

use std::collections::{HashMap, HashSet};

use crate::bounds::MOST_REPLACED_BYTES;
use crate::equivalence::{self, Reader};
use crate::language::Standing;
use crate::suppress::Suppressions;
use crate::syntax::Node;
use crate::text::is_word;
use crate::{Language, Lines, Mutant, MutantId, Span, operators};

pub const MAX_SOURCE_BYTES: usize = 4 << 20;
const MAX_DEPTH: usize = 1000;
/// The item of code that is in no function or class.
const TOP_LEVEL: &str = "(top level)";
const GENERATED_MARKS: &[&str] = &["@generated", "do not edit", "automatically generated", "auto-generated"];

#[derive(Debug, Default)]
pub struct Mutation {
    /// In source order.
    pub mutants: Vec<Mutant>,
    /// The first and last line of each stretch that does not parse. Items with one in them have no mutants.
    pub unparsed: Vec<[usize; 2]>,
    /// Its first comments say that a tool wrote it, so it has no mutants.
    pub is_generated: bool,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("it is larger than {} MiB", MAX_SOURCE_BYTES >> 20)]
    TooLarge,
    #[error("its syntax nests too deeply")]
    TooDeep,
    #[error("its expressions are so long that its mutants would take more than {} MiB", MOST_REPLACED_BYTES >> 20)]
    TooRepetitive,
}

/// What holds for a node and everything in it.
#[derive(Clone)]
struct Context {
    span: Span,
    item: String,
    in_code: bool,
    arid: bool,
    suppressed: Option<String>,
}

/// Every mutant of a file. `path` is relative to the project's root, and goes into the ids.
pub fn mutate(language: &dyn Language, path: &str, text: &str) -> Result<Mutation, Refusal> {
    if text.len() > MAX_SOURCE_BYTES {
        return Err(Refusal::TooLarge);
    }
    let syntax = language.parse(text);
    if syntax.depth > MAX_DEPTH {
        return Err(Refusal::TooDeep);
    }
    let lines = Lines::new(text);
    let code_start = syntax.root().children().next().map_or(text.len(), |first| first.span().start);
    let header = syntax.comments.iter().take_while(|span| span.start < code_start).take(5);
    let header = header.map(|span| text[span.range()].to_lowercase()).collect::<String>();
    if GENERATED_MARKS.iter().any(|mark| header.contains(mark)) {
        return Ok(Mutation { is_generated: true, ..Mutation::default() });
    }

    let suppressions = Suppressions::read(&syntax, &language.tables().quirks, &lines);
    let reader = Reader::new(language, syntax.root());
    let whole = Span { start: 0, end: usize::MAX };
    let in_code = language.tables().runs_top_level;
    let mut contexts =
        vec![Context { span: whole, item: String::new(), in_code, arid: false, suppressed: None }];
    let mut skip_until = 0;
    // Code that is never mutated, and so may hold errors unremarked.
    let mut excused = Vec::new();
    let mut room = MOST_REPLACED_BYTES;
    let mut seen = HashSet::new();
    let mut occurrences = HashMap::new();
    let mut mutants = Vec::new();
    for node in syntax.root().subtree().filter(|node| node.is_named()) {
        if node.span().start < skip_until {
            continue;
        }
        while contexts.pop_if(|context| !context.span.contains(node.span())).is_some() {}
        if !enter(language, node, &mut contexts) {
            skip_until = node.span().end;
            if node.has_error() && language.standing(node) == Standing::Never {
                excused.push(node.span());
            }
            continue;
        }
        let Some(context) = contexts.last().filter(|context| context.in_code && !node.has_error()) else {
            continue;
        };
        let item = if context.item.is_empty() { TOP_LEVEL } else { &context.item };
        for mut edit in operators::edits(language, node) {
            room = room.checked_sub(edit.replacement.len()).ok_or(Refusal::TooRepetitive)?;
            let old = &text[edit.span.range()];
            let same = old.split_whitespace().eq(edit.replacement.split_whitespace());
            keep_words_apart(text, edit.span, &mut edit.replacement);
            if same || !seen.insert((edit.span, edit.replacement.clone())) {
                continue;
            }
            let parts = [path, item, edit.operator.name(), old, &edit.replacement];
            let first = MutantId::new(&parts, 0);
            let occurrence = *occurrences.entry(first).and_modify(|count| *count += 1).or_insert(0);
            mutants.push(Mutant {
                id: if occurrence == 0 { first } else { MutantId::new(&parts, occurrence) },
                operator: edit.operator,
                also: edit.also,
                span: edit.span,
                item: item.to_owned(),
                extra: edit.redundant || context.arid,
                suppressed: context
                    .suppressed
                    .clone()
                    .or_else(|| suppressions.reason(edit.span, edit.operator))
                    .or_else(|| suppressions.reason(edit.span, edit.also?)),
                equivalence: equivalence::prove(&reader, node, &edit, context.arid),
                replacement: edit.replacement,
            });
        }
    }
    mutants.sort_by_key(|mutant| (mutant.span.start, mutant.operator));
    let errors = syntax.errors.iter().filter(|error| !error.lies_in(&excused));
    Ok(Mutation { mutants, unparsed: stretches(errors, &lines), is_generated: false })
}

/// The first and last line of each run of spans.
fn stretches<'a>(spans: impl Iterator<Item = &'a Span>, lines: &Lines) -> Vec<[usize; 2]> {
    let mut stretches: Vec<[usize; 2]> = Vec::new();
    for span in spans {
        let [first, last] =
            [span.start, span.start.max(span.end.saturating_sub(1))].map(|offset| lines.line(offset));
        match stretches.last_mut().filter(|[_, end]| first <= end + 1) {
            Some([_, end]) => *end = last.max(*end),
            None => stretches.push([first, last]),
        }
    }
    stretches
}

/// In `return!a`, only the sign keeps two words apart. In `"a""b"`, only the `a` keeps three quotes apart.
fn keep_words_apart(text: &str, span: Span, replacement: &mut String) {
    let is_letter = |c| is_word(c) || c == '$';
    if text[..span.start].ends_with(is_letter) && replacement.starts_with(is_letter) {
        replacement.insert(0, ' ');
    }
    let joins_quotes = ["\"\"", "''"]
        .iter()
        .any(|empty| replacement.ends_with(empty) && text[span.end..].starts_with(&empty[1..]));
    if joins_quotes || (text[span.end..].starts_with(is_letter) && replacement.ends_with(is_letter)) {
        replacement.push(' ');
    }
}

/// Opens a context if the node changes it. Gives false if nothing in the node is mutated.
fn enter(language: &dyn Language, node: Node, contexts: &mut Vec<Context>) -> bool {
    let (standing, item) = (language.standing(node), language.item(node));
    let holds_code = item.as_ref().is_some_and(|(_, holds_code)| *holds_code);
    if standing == Standing::Never || node.kind() == "ERROR" || (holds_code && node.has_error()) {
        return false;
    }
    if let Some(outer) = contexts.last().filter(|_| standing != Standing::Ordinary || item.is_some()) {
        let mut context = Context { span: node.span(), ..outer.clone() };
        if let Some((name, _)) = item {
            context.item = if outer.item.is_empty() {
                name
            } else {
                [&outer.item, language.tables().separator, &name].concat()
            };
            context.in_code = holds_code;
        }
        match standing {
            Standing::Arid => context.arid = true,
            Standing::Suppressed(reason) => context.suppressed = Some(reason),
            Standing::Ordinary | Standing::Never => {}
        }
        contexts.push(context);
    }
    true
}
