//! Finds and substitutes the variables, written `${name}`, in the texts of a step.

use std::collections::HashMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::files::step::{Step, is_variable};

/// Everything but the unreserved characters of RFC 3986.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub fn variables(step: &Step) -> Vec<String> {
    let mut names = Vec::new();
    replace(&mut json!(step), &mut |name, _| {
        names.push(name.to_owned());
        String::new()
    });
    names
}

/// Returns the step as JSON with its variables filled in. In a URL a value is percent-encoded, unless the URL starts
/// with it.
pub fn substitute(step: &Step, values: &HashMap<String, String>) -> Value {
    let (mut filled, is_url) = (json!(step), matches!(step, Step::Goto(_)));
    replace(&mut filled, &mut |name, is_first| {
        let value = values.get(name).map_or("", String::as_str);
        if is_url && !is_first { utf8_percent_encode(value, ESCAPED).to_string() } else { value.to_owned() }
    });
    filled
}

fn replace(value: &mut Value, look_up: &mut impl FnMut(&str, bool) -> String) {
    match value {
        Value::Object(entries) => entries.values_mut().for_each(|inner| replace(inner, look_up)),
        Value::String(text) => {
            let mut pieces = text.split("${");
            let mut filled = pieces.next().unwrap_or_default().to_owned();
            for piece in pieces {
                match piece.split_once('}').filter(|(name, _)| is_variable(name)) {
                    Some((name, rest)) => filled.extend([&look_up(name, filled.is_empty()), rest]),
                    None => filled.extend(["${", piece]),
                }
            }
            *text = filled;
        }
        _ => {}
    }
}
