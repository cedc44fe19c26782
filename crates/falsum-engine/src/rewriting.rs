//! Changing a TOML file that people also write, so that their comments and line ends stay.

use std::path::Path;

use falsum_core::Result;
use falsum_sandbox::replace_file;
use toml_edit::{Decor, Item, RawString, Table, Value};

/// The comments in the white space around a value or a table, each with a line end.
pub(crate) fn comments(space: Option<&RawString>) -> String {
    let lines = space.and_then(RawString::as_str).unwrap_or_default().lines().map(str::trim);
    lines.filter(|line| line.starts_with('#')).flat_map(|line| [line, "\n"]).collect()
}

/// The comments inside an array that is replaced move above its key.
pub fn set(table: &mut Table, key: &str, mut new: Value) {
    let Some((mut key, Item::Value(old))) = table.get_key_value_mut(key) else {
        table[key] = new.into();
        return;
    };
    if let Value::Array(array) = old {
        let around = |decor: &Decor| comments(decor.prefix()) + &comments(decor.suffix());
        let inner: String = array.iter().map(|value| around(value.decor())).collect();
        let above = key.leaf_decor().prefix().and_then(RawString::as_str).unwrap_or_default();
        let above = [above, &inner, &comments(Some(array.trailing()))].concat();
        key.leaf_decor_mut().set_prefix(above);
    }
    *new.decor_mut() = old.decor().clone();
    *old = new;
}

/// Writes `new` with the line ends of `old`.
pub fn save(path: &Path, old: &str, new: &str) -> Result<()> {
    let ends = if old.contains("\r\n") { "\r\n" } else { "\n" };
    Ok(replace_file(path, &new.replace("\r\n", "\n").replace('\n', ends))?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_comments_around_and_inside_a_value_outlive_it() {
        let old = "# Above.\nseverity = [\n  'high', # audit\n  'low', # noisy\n] # Beside.\n";
        let mut document: toml_edit::DocumentMut = old.parse().unwrap();
        set(&mut document, "severity", Value::from_iter(["high"]));
        set(&mut document, "jobs", 2.into());
        assert_eq!(
            document.to_string(),
            "# Above.\n# audit\n# noisy\nseverity = [\"high\"] # Beside.\njobs = 2\n"
        );
    }
}
