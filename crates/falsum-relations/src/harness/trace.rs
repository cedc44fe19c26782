//! Copies a Playwright trace without its secrets. A trace records typed text, cookies, headers and bodies.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use falsum_sandbox::at_path;
use serde_json::Value;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::secrets::{HIDDEN, Scrubber, Secrets};

/// A header with one of these in its name is a secret.
const SECRET_HEADER_WORDS: &[&str] = &["auth", "cookie", "csrf", "key", "secret", "session", "token", "xsrf"];
/// The trace viewer needs the values of these keys, and they hold no data of the app.
const STRUCTURAL_KEYS: &[&str] = &["type", "class", "method", "callId", "pageId", "frameId", "_sha1", "sha1"];

pub fn scrub(raw: &Path, clean: &Path, secrets: &Secrets) -> io::Result<()> {
    let mut archive = ZipArchive::new(File::open(raw).map_err(at_path(raw))?)?;
    let (mut logs, mut others) = (Vec::new(), Vec::new());
    for index in 0..archive.len() {
        let (mut entry, mut bytes) = (archive.by_index(index)?, Vec::new());
        entry.read_to_end(&mut bytes)?;
        let name = entry.name()?.into_owned();
        if name.ends_with(".trace") || name.ends_with(".network") {
            let mut events = serde_json::Deserializer::from_slice(&bytes)
                .into_iter()
                .collect::<Result<Vec<Value>, _>>()?;
            events.iter_mut().for_each(|event| hide_credentials(event, secrets));
            logs.push((name, events));
        } else {
            others.push((name, bytes));
        }
    }
    let (scrubber, mut out) =
        (secrets.scrubber(), ZipWriter::new(File::create(clean).map_err(at_path(clean))?));
    for (name, events) in logs {
        out.start_file(name, SimpleFileOptions::default())?;
        for mut event in events {
            hide_texts(&mut event, &scrubber);
            out.write_all(format!("{event}\n").as_bytes())?;
        }
    }
    for (name, bytes) in others {
        out.start_file(name, SimpleFileOptions::default())?;
        out.write_all(&scrubber.bytes(&bytes))?;
    }
    out.finish()?;
    Ok(())
}

/// Blanks cookies and secret headers, and adds their values to `secrets`, since a body may hold them too.
fn hide_credentials(value: &mut Value, secrets: &Secrets) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| hide_credentials(item, secrets)),
        Value::Object(entries) => {
            entries.remove("storageState");
            for (key, inner) in entries {
                let is_list = key == "cookies" || key == "headers";
                for pair in inner
                    .as_array_mut()
                    .filter(|_| is_list)
                    .into_iter()
                    .flatten()
                    .filter(|pair| pair.is_object())
                {
                    let name = pair["name"].as_str().unwrap_or_default().to_lowercase();
                    if key == "cookies" {
                        secrets.add_cookie(pair);
                    } else if !SECRET_HEADER_WORDS.iter().any(|word| name.contains(word))
                        || name == ":authority"
                    {
                        continue;
                    } else if !name.contains("cookie") {
                        secrets.add_tokens(pair["value"].as_str().unwrap_or_default());
                    }
                    pair["value"] = HIDDEN.into();
                }
                hide_credentials(inner, secrets);
            }
        }
        _ => {}
    }
}

fn hide_texts(value: &mut Value, scrubber: &Scrubber) {
    match value {
        Value::String(text) => scrubber.text(text),
        Value::Array(items) => items.iter_mut().for_each(|item| hide_texts(item, scrubber)),
        Value::Object(entries) => {
            *entries = std::mem::take(entries)
                .into_iter()
                .map(|(key, inner)| (hidden_key(key, scrubber), inner))
                .collect();
            let own = entries.iter_mut().filter(|(key, _)| !STRUCTURAL_KEYS.contains(&key.as_str()));
            own.for_each(|(_, inner)| hide_texts(inner, scrubber));
        }
        _ => {}
    }
}

/// Keys can hold secrets, since a page's attributes are keys. Plain words are kept, so that a password such as `time`
/// does not break the viewer's own keys.
fn hidden_key(mut key: String, scrubber: &Scrubber) -> String {
    if !STRUCTURAL_KEYS.contains(&key.as_str())
        && key.contains(|c: char| !c.is_ascii_alphabetic() && c != '_')
    {
        scrubber.text(&mut key);
    }
    key
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fuzz::fuzz;

    #[test]
    fn a_secret_is_hidden_in_a_key_that_is_no_plain_word() {
        let secrets = Secrets::default();
        ["hunter2", "time"].into_iter().for_each(|secret| secrets.add(secret));
        let mut event = serde_json::json!({ "startTime": 1, "html": [{ "data-hunter2": "" }] });
        hide_texts(&mut event, &secrets.scrubber());
        assert_eq!(event, serde_json::json!({ "startTime": 1, "html": [{ "data-[secret]": "" }] }));
    }

    #[test]
    fn a_damaged_trace_is_refused_or_loses_its_secret() {
        let events = [
            r#"{"title":"Fill","params":{"value":"hunter2","storageState":{}}}"#,
            r#"{"cookies":[{"name":"id","value":"7"},[]],"headers":[{"name":"Authorization","value":"hunter2"},1]}"#,
        ];
        let (folder, secrets) = (tempfile::tempdir().unwrap(), Secrets::default());
        let [raw, clean] = ["raw", "clean"].map(|name| folder.path().join(name));
        secrets.add("hunter2");
        fuzz(&events, 200, |text| {
            let mut archive = ZipWriter::new(File::create(&raw).unwrap());
            for name in ["a.trace", "body"] {
                archive.start_file(name, SimpleFileOptions::default()).unwrap();
                archive.write_all(text.as_bytes()).unwrap();
            }
            archive.finish().unwrap();
            if scrub(&raw, &clean, &secrets).is_ok() {
                let mut archive = ZipArchive::new(File::open(&clean).unwrap()).unwrap();
                for index in 0..archive.len() {
                    assert!(
                        !io::read_to_string(archive.by_index(index).unwrap()).unwrap().contains("hunter2")
                    );
                }
            }
        });
    }
}
