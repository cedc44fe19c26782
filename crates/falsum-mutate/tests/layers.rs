//! Tests that the crate's modules form layers, in the order of the table in `lib.rs`.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

fn files_in(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files_in(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

/// The names that follow `crate::`, alone or in braces. Comments are left out, so docs may link to any layer.
fn names_from_root(text: &str) -> Vec<String> {
    let code: String = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let names = code.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(list) => words(list.split('}').next().unwrap()).collect::<Vec<_>>(),
        None => words(rest).take(1).collect(),
    });
    names.map(str::to_owned).collect()
}

#[test]
fn a_module_uses_only_those_before_it() {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let root = fs::read_to_string(sources.join("lib.rs")).unwrap();
    let cells = root.lines().filter_map(|line| line.strip_prefix("//! |")?.split('|').next());
    let modules = cells.flat_map(|cell| cell.split('`').skip(1).step_by(2));
    let mut layers: HashMap<&str, usize> = modules.zip(0..).collect();
    for export in root.split("pub use ").skip(1) {
        let mut names = words(export.split(';').next().unwrap());
        let layer = layers[names.next().unwrap()];
        layers.extend(names.map(|name| (name, layer)));
    }
    for file in files_in(&sources).iter().filter(|file| !file.ends_with("lib.rs")) {
        let top = file.strip_prefix(&sources).unwrap().iter().next().unwrap().to_str().unwrap();
        let layer = layers.get(top.trim_end_matches(".rs"));
        assert!(layer.is_some(), "{top} is not in the table");
        for name in names_from_root(&fs::read_to_string(file).unwrap()) {
            assert!(layers.get(name.as_str()) <= layer, "{} uses {name}", file.display());
        }
    }
}
