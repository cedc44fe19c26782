//! Reading a TOML file that people write. The caller puts the file's name before each error, such as `:3: …`.

use std::io::{ErrorKind, Read};

pub fn text_of(file: impl Read, most_mebibytes: u64) -> Result<String, String> {
    let mut text = String::new();
    match file.take((most_mebibytes << 20) + 1).read_to_string(&mut text) {
        Err(error) if error.kind() == ErrorKind::InvalidData => {
            Err(": it is not UTF-8; save it as UTF-8".to_owned())
        }
        Err(error) => Err(format!(": {error}")),
        Ok(length) if length as u64 > most_mebibytes << 20 => {
            Err(format!(": it is larger than {most_mebibytes} MiB"))
        }
        Ok(_) => Ok(text),
    }
}

/// Refuses a file that is for a later Falsum, before any of its keys can be misread.
pub fn check_version(stated: Option<u32>, latest: u32) -> Result<(), String> {
    match stated {
        Some(version) if version > latest => {
            Err(format!(": its version is {version}, and this Falsum reads up to {latest}; upgrade Falsum"))
        }
        _ => Ok(()),
    }
}

pub fn describe(text: &str, error: &toml::de::Error) -> String {
    let Some(span) = error.span() else { return format!(": {}", error.message()) };
    let number = line_of(text, span.start);
    let line: String = text.lines().nth(number - 1).unwrap_or_default().trim().chars().take(120).collect();
    format!(":{number}: {}\n    {line}", error.message())
}

pub fn line_of(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count()
}
