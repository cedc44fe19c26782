//! Telling product code from tests by the usual names and folders, for tools that do not list their sources.

use std::fs;
use std::path::{Path, PathBuf};

use falsum_core::ecosystem::{FileRole, Tests, Unit};
use falsum_core::{TestRole, is_secondary_folder, is_test_side};
use falsum_mutate::language_of;
use falsum_sandbox::Tree;

use super::manifest::file_name;
use crate::REGISTRY;

/// How many levels of folders are searched for a test.
pub const DEEPEST_TEST: usize = 6;
const GLUE_FOLDERS: &[&str] = &[
    "compilables",
    "deploy",
    "ignition",
    "lib",
    "script",
    "tasks",
    "typechain",
    "typechain-types",
    "wrappers",
];

/// The role of each file of a unit that is in one of its languages.
pub fn by_convention(unit: &Unit, tree: &Tree) -> Vec<(PathBuf, FileRole)> {
    let own = files_of(unit, tree).filter(|(_, language)| unit.ecosystem.has_language(language));
    own.map(|(path, language)| (path.to_owned(), role(unit, tree, path, language))).collect()
}

/// As [`by_convention`] for smart contracts, which have mocks, and scripts that wrap and deploy them.
pub fn of_contracts(unit: &Unit, tree: &Tree) -> Vec<(PathBuf, FileRole)> {
    let mut roles = by_convention(unit, tree);
    let is_mock = |path: &Path| inside(unit, path).iter().any(|part| part == "mocks");
    roles.iter_mut().filter(|(path, _)| is_mock(path)).for_each(|(_, role)| *role = FileRole::NotProduct);
    let is_glue = |(path, language): &(&Path, &str)| {
        let path = inside(unit, path);
        ["javascript", "typescript"].contains(language)
            && (path.iter().count() == 1 || GLUE_FOLDERS.iter().any(|folder| path.starts_with(folder)))
    };
    roles.extend(files_of(unit, tree).filter(is_glue).map(|(path, _)| (path.to_owned(), FileRole::Glue)));
    roles
}

fn files_of<'a>(unit: &'a Unit, tree: &'a Tree) -> impl Iterator<Item = (&'a Path, &'static str)> {
    tree.files()
        .filter(|path| path.starts_with(&unit.folder))
        .filter_map(|path| Some((path, language_of(path)?.name())))
}

fn inside<'a>(unit: &Unit, path: &'a Path) -> &'a Path {
    path.strip_prefix(&unit.folder).unwrap_or(path)
}

fn role(unit: &Unit, tree: &Tree, path: &Path, language: &str) -> FileRole {
    let in_unit = inside(unit, path);
    let in_package =
        unit.members.iter().rev().find_map(|member| in_unit.strip_prefix(member).ok()).unwrap_or(in_unit);
    let folder = in_package.parent().unwrap_or(in_package);
    // Below this, the folders are packages, such as `com/example`.
    let folder = folder.ancestors().find(|above| above.ends_with("src/main/java")).unwrap_or(folder);
    let is_hidden = in_unit.iter().any(|part| part.as_encoded_bytes().starts_with(b"."));
    let is_build_script = REGISTRY.tools.iter().filter(|tool| tool.has_language(language)).any(|tool| {
        tool.conventions().build_scripts.iter().any(|name| path.file_stem().is_some_and(|stem| stem == *name))
    });
    let is_vendored = unit.ecosystem.conventions().vendor_folders.iter().any(|name| folder.starts_with(name));
    if is_hidden || is_build_script || is_test_side(&folder.join(file_name(path))) {
        FileRole::NotProduct
    } else if is_secondary_folder(folder)
        || is_vendored
        || (language == "javascript" && is_compiled(tree, path))
    {
        FileRole::Secondary
    } else {
        FileRole::Product
    }
}

/// Whether a compiler or a bundler wrote this JavaScript.
fn is_compiled(tree: &Tree, relative: &Path) -> bool {
    let path = &tree.root().join(relative);
    let marks = ["\n//# sourceMappingURL=", "Object.defineProperty(exports, \"__esModule\""];
    let has_origin = path.ancestors().skip(2).take(6).any(|package| {
        let below_output: PathBuf = path.strip_prefix(package).into_iter().flatten().skip(1).collect();
        ["ts", "tsx"].iter().any(|end| package.join("src").join(&below_output).with_extension(end).exists())
    });
    has_origin || tree.text(relative).is_some_and(|text| marks.iter().any(|mark| text.contains(mark)))
}

/// Looks for one test file in a folder and those below it.
pub struct TestSearch<'a> {
    pub languages: &'a [&'a str],
    /// The tool takes every file in a folder that is named after tests, whatever the file's own name.
    pub takes_whole_folders: bool,
    pub vendor_folders: &'a [&'a str],
}

impl TestSearch<'_> {
    pub fn finds_any(&self, folder: &Path, depth: usize) -> bool {
        let is_of_tests =
            self.takes_whole_folders && ["spec", "test"].iter().any(|word| file_name(folder).contains(word));
        let is_test = |name: &Path| {
            language_of(name).is_some_and(|language| self.languages.contains(&language.name()))
                && (is_of_tests || TestRole::of(name) == Some(TestRole::Test))
        };
        let is_own = |name: &&PathBuf| {
            !["fixtures"].iter().chain(self.vendor_folders).any(|other| name.ends_with(other))
        };
        let below = || REGISTRY.subfolders(folder);
        fs::read_dir(folder).into_iter().flatten().flatten().any(|child| is_test(child.file_name().as_ref()))
            || (depth > 1
                && below().iter().filter(is_own).any(|name| self.finds_any(&folder.join(name), depth - 1)))
    }
}

/// For Maven's layout of a project, which Gradle shares.
pub fn java_tests(unit: &Unit) -> Tests {
    let has_tests = REGISTRY
        .unit_folders(&unit.path)
        .iter()
        .any(|module| unit.path.join(module).join("src/test").is_dir());
    if has_tests { Tests::Found } else { Tests::Absent }
}
