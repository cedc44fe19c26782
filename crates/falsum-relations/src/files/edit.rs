//! Sets one key in a relation's file, and leaves the rest of the file as its author wrote it, comments included.

use std::collections::BTreeMap;
use std::path::Path;

use falsum_sandbox::{at_path, replace_file};
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::relation::{Falsifier, Relation};
use super::yaml::{WithLine, as_json, lines, needs_escape, parse};
use super::{RelationSuite, read};
use crate::{Error, Result};

impl RelationSuite {
    /// Replaces what the relation has under `falsifiedBy`.
    pub fn record_falsifiers(&self, root: &Path, id: &str, falsifiers: &[Falsifier]) -> Result<()> {
        let entries = falsifiers.iter().map(|Falsifier { mutant, operator, at, diff, shows, relation, code, stale }| {
            let [mutant, operator, at, shows, relation, code] = [mutant, operator, at, shows, relation, code].map(as_json);
            let is_block = diff.ends_with('\n') && diff.split_terminator('\n').all(|line| line.starts_with(['-', '+']) && !line.contains(needs_escape));
            let diff = match is_block {
                true => diff.lines().fold("|".to_owned(), |block, line| format!("{block}\n      {line}")),
                false => as_json(diff),
            };
            let stale = if *stale { "\n    stale: true" } else { "" };
            format!(
                "\n  - mutant: {mutant}\n    operator: {operator}\n    at: {at}\n    diff: {diff}\n    shows: {shows}\
                 \n    relation: {relation}\n    code: {code}{stale}"
            )
        });
        let block = if falsifiers.is_empty() { " []".to_owned() } else { entries.collect() };
        let change = Change { key: "falsifiedBy", block, value: json!(falsifiers) };
        change.apply(root, &self.relation(id)?.file, |relation| relation.falsified_by == falsifiers)
    }

    pub fn record_bug(&self, root: &Path, id: &str, reason: &str) -> Result<()> {
        let change = Change { key: "bug", block: format!(" {}", as_json(&reason)), value: json!(reason) };
        change.apply(root, &self.relation(id)?.file, |relation| relation.bug.as_deref() == Some(reason))
    }
}

struct Change {
    key: &'static str,
    /// The text that follows the colon, in YAML's block style.
    block: String,
    value: Value,
}

impl Change {
    /// Reads the file again, since its author may have edited it meanwhile, and replaces it atomically.
    fn apply(&self, root: &Path, file: &str, is_done: impl Fn(&Relation) -> bool) -> Result<()> {
        let reject = |cause: String| Error::Usage(format!("cannot write `{}` to {file}: {cause}", self.key));
        let path = root.join(file).canonicalize().map_err(at_path(Path::new(file)))?;
        let old = read(&path).map_err(reject)?;
        let before: Relation = parse(file, &old).map_err(|problem| reject(problem.cause))?;
        if is_done(&before) {
            return Ok(());
        }
        let changes_nothing_else = |new: &String| {
            parse(file, new).is_ok_and(|after| is_done(&after) && json!(after) == json!(before))
        };
        let new = self.edited(&old).filter(changes_nothing_else);
        let new =
            new.ok_or_else(|| reject("give that key lines of its own, with no anchor in them".to_owned()))?;
        Ok(replace_file(&path, &new)?)
    }

    fn edited(&self, text: &str) -> Option<String> {
        let keys = parse::<BTreeMap<WithLine<String>, IgnoredAny>>("", text).ok()?.into_keys();
        let starts: BTreeMap<String, usize> = keys.map(|key| (key.value, key.line as usize - 1)).collect();
        let (bom, text) = text.split_at(text.len() - text.trim_start_matches('\u{feff}').len());
        let lines = lines(text);
        let is_content = |line: &&str| {
            !(line.trim().is_empty()
                || line.trim_start().starts_with(['#', '%'])
                || ["---", "..."].contains(&line.trim()))
        };
        let own = starts.get(self.key).copied();
        if lines.iter().copied().find(is_content)?.trim_start_matches(['-', ' ']).starts_with('{') {
            return Some(
                [bom, &self.in_braces(text, own.map(|line| lines[..line].concat().len()))?].concat(),
            );
        }
        let next = starts.values().copied().filter(|start| own.is_some_and(|own| *start > own)).min();
        let end = lines[..next.unwrap_or(lines.len())].iter().rposition(is_content)? + 1;
        let (start, first) = (own.unwrap_or(end), lines[*starts.values().min()?]);
        let indent = &first[..first.len() - first.trim_start_matches(' ').len()];
        let line_break = ["\r\n", "\n", "\r"].into_iter().find(|end| text.contains(end)).unwrap_or("\n");
        let entry = format!("{}:{}", self.key, self.block);
        let new = comments(&lines[start..end]).into_iter().chain(entry.lines());
        let new: String = new.map(|line| [indent, line, line_break].concat()).collect();
        let head = lines[..start].concat();
        let joint = if head.is_empty() || head.ends_with(['\n', '\r']) { "" } else { line_break };
        Some([bom, &head, joint, &new, &lines[end..].concat()].concat())
    }

    /// Edits a file that is one mapping in braces, as JSON is. `line` is the offset of the key's line.
    fn in_braces(&self, text: &str, line: Option<usize>) -> Option<String> {
        let Some(line) = line else {
            let (brace, _) = unquoted(text).find(|(_, character)| *character == '{')?;
            return Some(format!(
                "{} \"{}\": {},{}",
                &text[..=brace],
                self.key,
                as_json(&self.value),
                &text[brace + 1..]
            ));
        };
        let name = line + text[line..].find(self.key)?;
        let (start, mut depth) = (name + text[name..].find(':')? + 1, 0);
        let (length, _) = unquoted(&text[start..]).find(|(_, character)| {
            depth += i32::from("[{".contains(*character)) - i32::from("]}".contains(*character));
            depth < 0 || (depth == 0 && *character == ',')
        })?;
        let end = start + text[start..start + length].trim_end().len();
        Some(format!("{} {}{}", &text[..start], as_json(&self.value), &text[end..]))
    }
}

/// The characters outside quotes. Of a comment, only its `#` is given.
fn unquoted(text: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut closing, mut previous, mut is_escaped) = (None, ' ', false);
    text.char_indices().filter(move |(_, character)| {
        let (is_outside, starts_word) =
            (closing.is_none(), previous.is_whitespace() || "[{:,".contains(previous));
        closing = match (closing, *character) {
            (None, '"' | '\'') if starts_word => Some(*character),
            (None, '#') if previous.is_whitespace() => Some('\n'),
            (Some('\n'), '\r') => None,
            (Some(end), _) if end == *character && !is_escaped => None,
            _ => closing,
        };
        (previous, is_escaped) = (*character, closing == Some('"') && *character == '\\' && !is_escaped);
        is_outside
    })
}

/// Returns the comments in the lines of one key, which are kept when its value is replaced.
fn comments<'a>(lines: &[&'a str]) -> Vec<&'a str> {
    let depth = |line: &str| line.len() - line.trim_start_matches([' ', '-']).len();
    let (mut found, mut block) = (Vec::new(), None);
    for line in lines {
        if block.is_some_and(|outer| line.len() - line.trim_start().len() > outer || line.trim().is_empty()) {
            continue;
        }
        let is_comment = |(at, character): &(usize, char)| {
            *character == '#' && (*at == 0 || line[..*at].ends_with([' ', '\t']))
        };
        let (code, comment) = line.split_at(unquoted(line).find(is_comment).map_or(line.len(), |(at, _)| at));
        found.extend(Some(comment.trim_end()).filter(|comment| !comment.is_empty()));
        block = code.trim_end().trim_end_matches(['-', '+']).ends_with(['|', '>']).then(|| depth(line));
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fuzz::{example_files, fuzz};

    #[test]
    fn any_text_can_be_recorded() {
        let root = tempfile::tempdir().unwrap();
        let (root, odd) = (root.path(), "-a\u{fffe}\u{7f}\r\n+b\n");
        for text in [
            "id: a\ntemplate: A1\nprojection: b\nsource: []\n",
            "{id: a, template: A1, projection: b, source: []}",
        ] {
            std::fs::write(root.join("a.yaml"), text).unwrap();
            let suite = RelationSuite::read_folder(root, "".as_ref(), true).unwrap();
            let falsifier =
                serde_json::from_value(json!({ "relation": "", "diff": odd, "shows": odd })).unwrap();
            suite.record_falsifiers(root, "a", &[falsifier]).unwrap();
            suite.record_bug(root, "a", odd).unwrap();
        }
    }

    #[test]
    fn a_key_is_set_in_any_style_of_file_and_all_else_stays() {
        let change = Change { key: "bug", block: " new".to_owned(), value: json!("new") };
        for (old, new) in [
            ("a: 1", "a: 1\nbug: new\n"),
            ("\u{feff}a: 1 # x\r\n\r\n# y\r\n", "\u{feff}a: 1 # x\r\nbug: new\r\n\r\n# y\r\n"),
            ("a: 1\rb: 2\rbug: old\rc: 3\r", "a: 1\rb: 2\rbug: new\rc: 3\r"),
            ("a: 1\rb: 2\r\rc: 3\n", "a: 1\rb: 2\r\rc: 3\nbug: new\n"),
            ("# {\r{a: 1}", "# {\r{ \"bug\": \"new\",a: 1}"),
            ("---\n  a: 1\n...\n", "---\n  a: 1\n  bug: new\n...\n"),
            (
                "bug: # x\n- 'a #' # y\n# z\n- b: |\n    +c # d\n\n# of e\ne: 1\n",
                "# x\n# y\n# z\nbug: new\n\n# of e\ne: 1\n",
            ),
            ("# {\n{\"a\": 1}", "# {\n{ \"bug\": \"new\",\"a\": 1}"),
            ("{\n  a: 1,\n  bug: [\"]\\\"\", {b: 2}]\n}\n", "{\n  a: 1,\n  bug: \"new\"\n}\n"),
        ] {
            assert_eq!(change.edited(old).unwrap(), new);
        }
    }

    #[test]
    fn a_damaged_file_is_edited_or_left_alone() {
        let mut files = example_files();
        files.push("# a\n{ \"id\": 'b', # c\n  \"bug\": [\"é\", { d: 1 }],\n  e: 2 }\n".to_owned());
        files.push("id: a\nbug: |\n  b # c\n# d\ne: 1\n".to_owned());
        let change = Change { key: "bug", block: " new".to_owned(), value: json!("new") };
        fuzz(&files, 300, |text| drop(change.edited(text)));
        fuzz(&files[files.len() - 2..], 1000, |text| drop(change.edited(text)));
    }
}
