//! Finds the files that a Rust file's `mod` declarations refer to, and which of them only tests use.

use std::path::{Path, PathBuf};

use super::{Rust, attributes};
use crate::Language;
use crate::syntax::Node;

pub struct ModuleFile {
    /// Where the module's file may be. Paths can hold `..`.
    pub candidates: Vec<PathBuf>,
    pub test_only: bool,
}

/// `owns_folder` is true for a crate's root, whose modules lie beside it as those of a `mod.rs` do.
pub fn module_files(path: &Path, text: &str, owns_folder: bool) -> Vec<ModuleFile> {
    let syntax = Rust.parse(text);
    let beside = path.parent().unwrap_or(Path::new(""));
    let folder =
        if owns_folder || path.ends_with("mod.rs") { beside.to_owned() } else { path.with_extension("") };
    let declared =
        syntax.root().subtree().filter(|node| node.kind() == "mod_item" && node.field("body").is_none());
    let describe = |module: Node| {
        let outer: Vec<Node> =
            module.ancestors().skip(1).filter(|outer| outer.kind() == "mod_item").collect();
        let folder = outer.iter().rev().fold(folder.clone(), |folder, outer| folder.join(name(*outer)));
        let stated =
            attributes::on(module).into_iter().find(|attribute| attributes::name(*attribute) == "path");
        let candidates = match stated.and_then(|attribute| attribute.field("value")) {
            Some(value) => {
                vec![if outer.is_empty() { beside } else { &folder }.join(value.text().trim_matches('"'))]
            }
            None => {
                vec![folder.join(format!("{}.rs", name(module))), folder.join(name(module)).join("mod.rs")]
            }
        };
        ModuleFile {
            candidates,
            test_only: module.ancestors().flat_map(attributes::on).any(attributes::marks_test),
        }
    };
    declared.map(describe).collect()
}

fn name(module: Node<'_>) -> &str {
    module.field("name").map_or("", |name| name.text().trim_start_matches("r#"))
}
