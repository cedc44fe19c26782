//! Generates the mutants of a file. It walks the syntax tree once, and applies every operator at every node.

use std::collections::{HashMap, HashSet};

use crate::language::Eligibility;
use crate::limits::MAX_REPLACED_BYTES;
use crate::suppressions::Suppressions;
use crate::syntax::Node;
use crate::text::is_word_char;
use crate::types::TypeResolver;
use crate::{Language, Lines, Mutant, MutantId, Span, equivalence, operators};

pub const MAX_SOURCE_BYTES: usize = 4 << 20;
const MAX_DEPTH: usize = 1000;
/// The item name for code that is outside every function and class.
const TOP_LEVEL: &str = "(top level)";

/// The mutants of one file, and why it may have fewer than expected.
#[derive(Debug, Default)]
pub struct FileMutants {
    /// The mutants, in source order.
    pub mutants: Vec<Mutant>,
    /// The first and last line of each range that does not parse. An item that contains one has no mutants.
    pub unparsed: Vec<[usize; 2]>,
    /// The file's first comments say that a tool generated it, so it has no mutants.
    pub is_generated: bool,
}

/// Why a file cannot be mutated at all.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum MutateError {
    #[error("it is larger than {} MiB", MAX_SOURCE_BYTES >> 20)]
    TooLarge,
    #[error("its syntax nests too deeply")]
    TooDeep,
    #[error("its lines end with a carriage return alone")]
    BareCarriageReturns,
    #[error("its expressions are so long that its mutants would take more than {} MiB", MAX_REPLACED_BYTES >> 20)]
    TooRepetitive,
}

/// The settings that a node passes down to everything inside it.
#[derive(Clone)]
struct Context {
    span: Span,
    item: String,
    in_code: bool,
    arid: bool,
    suppressed: Option<String>,
}

/// Whether the first comments say that a tool wrote this file, and do not merely speak of something that is generated.
fn says_generated(header: &str) -> bool {
    const SUBJECTS: &[&str] =
        &["this file is ", "this file was ", "this file has been ", "this is an ", "this code was "];
    let is_claim = |line: &str| {
        let line = line.trim_start_matches(|sign: char| !sign.is_alphabetic());
        let rest = SUBJECTS.iter().find_map(|subject| line.strip_prefix(subject));
        let adverbs = ["auto-generated", "automatically generated"];
        let after = adverbs.iter().find_map(|words| rest.unwrap_or(line).strip_prefix(words));
        after.is_some_and(|after| {
            let next = after.trim_start().split(|sign: char| !sign.is_alphabetic()).next();
            rest.is_some() || matches!(next, Some("" | "by" | "code" | "file" | "from" | "with"))
        })
    };
    header.contains("@generated")
        || (header.contains("generated") && header.contains("do not edit"))
        || header.lines().any(is_claim)
}

/// Returns every mutant of a file. `path` must be relative to the project's root, because it is hashed into the ids.
pub fn mutate(language: &dyn Language, path: &str, text: &str) -> Result<FileMutants, MutateError> {
    if text.len() > MAX_SOURCE_BYTES {
        return Err(MutateError::TooLarge);
    }
    let syntax = language.parse(text);
    if syntax.depth > MAX_DEPTH {
        return Err(MutateError::TooDeep);
    }
    // Some grammars then take the rest of the file for a part of the first comment.
    let is_endless = |last: &Span| last.end == text.len() && text[last.range()].trim_end().contains('\r');
    if !text.contains('\n') && syntax.comments.last().is_some_and(is_endless) {
        return Err(MutateError::BareCarriageReturns);
    }
    let lines = Lines::new(text);
    let code_start = syntax.root().children().next().map_or(text.len(), |first| first.span().start);
    let header = syntax.comments.iter().take_while(|span| span.start < code_start).take(5);
    if says_generated(&header.map(|span| text[span.range()].to_lowercase()).collect::<Vec<_>>().join("\n")) {
        return Ok(FileMutants { is_generated: true, ..FileMutants::default() });
    }

    let suppressions = Suppressions::read(&syntax, &language.tables().quirks, &lines);
    let resolver = TypeResolver::new(language.tables(), language.type_rules(), syntax.root());
    let whole = Span { start: 0, end: usize::MAX };
    let in_code = language.tables().runs_top_level;
    let mut contexts =
        vec![Context { span: whole, item: String::new(), in_code, arid: false, suppressed: None }];
    let mut skip_until = 0;
    // Syntax errors in code that is never mutated are not reported.
    let mut never_mutated = Vec::new();
    let mut budget = MAX_REPLACED_BYTES;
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
            if node.has_error() && language.eligibility(node) == Eligibility::Never {
                never_mutated.push(node.span());
            }
            continue;
        }
        let Some(context) = contexts.last().filter(|context| context.in_code && !node.has_error()) else {
            continue;
        };
        let item = if context.item.is_empty() { TOP_LEVEL } else { &context.item };
        for mut edit in operators::edits(language, node) {
            budget = budget.checked_sub(edit.replacement.len()).ok_or(MutateError::TooRepetitive)?;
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
                web_operator: edit.web_operator,
                span: edit.span,
                item: item.to_owned(),
                extra: edit.redundant || context.arid,
                suppressed: context
                    .suppressed
                    .clone()
                    .or_else(|| suppressions.reason(edit.span, edit.operator))
                    .or_else(|| suppressions.reason(edit.span, edit.web_operator?)),
                equivalence: equivalence::prove(&resolver, node, &edit, context.arid),
                replacement: edit.replacement,
            });
        }
    }
    mutants.sort_by_key(|mutant| (mutant.span.start, mutant.operator));
    let errors = syntax.errors.iter().filter(|error| !error.is_within_any(&never_mutated));
    Ok(FileMutants { mutants, unparsed: line_ranges(errors, &lines), is_generated: false })
}

/// Merges spans on adjacent lines, and returns the first and last line of each group.
fn line_ranges<'a>(spans: impl Iterator<Item = &'a Span>, lines: &Lines) -> Vec<[usize; 2]> {
    let mut line_ranges: Vec<[usize; 2]> = Vec::new();
    for span in spans {
        let [first, last] =
            [span.start, span.start.max(span.end.saturating_sub(1))].map(|offset| lines.line(offset));
        match line_ranges.last_mut().filter(|[_, end]| first <= end + 1) {
            Some([_, end]) => *end = last.max(*end),
            None => line_ranges.push([first, last]),
        }
    }
    line_ranges
}

/// Adds a space where tokens would merge, as when `!` is dropped from `return!a`, or `"a""b"` becomes `"""b"`.
fn keep_words_apart(text: &str, span: Span, replacement: &mut String) {
    let is_letter = |c| is_word_char(c) || c == '$';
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

/// Pushes a context if the node changes any setting. Returns false if nothing in the node is mutated.
fn enter(language: &dyn Language, node: Node, contexts: &mut Vec<Context>) -> bool {
    let (eligibility, item) = (language.eligibility(node), language.item(node));
    let holds_code = item.as_ref().is_some_and(|(_, holds_code)| *holds_code);
    if eligibility == Eligibility::Never || node.kind() == "ERROR" || (holds_code && node.has_error()) {
        return false;
    }
    if let Some(outer) = contexts.last().filter(|_| eligibility != Eligibility::Ordinary || item.is_some()) {
        let mut context = Context { span: node.span(), ..outer.clone() };
        if let Some((name, _)) = item {
            context.item = if outer.item.is_empty() {
                name
            } else {
                [&outer.item, language.tables().separator, &name].concat()
            };
            context.in_code = holds_code;
        }
        match eligibility {
            Eligibility::Arid => context.arid = true,
            Eligibility::Suppressed(reason) => context.suppressed = Some(reason),
            Eligibility::Ordinary | Eligibility::Never => {}
        }
        contexts.push(context);
    }
    true
}
