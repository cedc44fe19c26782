//! The questions that are put to all ecosystems at once, and what is made of their answers.

use std::fs;
use std::path::{Path, PathBuf};

use super::{ConfigKind, Conventions, FailureKind, Frame, OutputSigns, Registry};
use crate::fake::FakeTool;

static REGISTRY: Registry = Registry {
    tools: &[&FakeTool {
        name: "first",
        conventions: &Conventions { build_folders: &["target"], ..Conventions::NONE },
    }],
    fallback: &FakeTool {
        name: "fallback",
        conventions: &Conventions { build_folders: &["obj"], ..Conventions::NONE },
    },
};

fn folder_with(paths: &[&str]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    paths.iter().for_each(|path| fs::create_dir_all(folder.path().join(path)).unwrap());
    folder
}

#[test]
fn every_ecosystem_is_asked_and_the_fallback_last() {
    assert_eq!(REGISTRY.all().map(|tool| tool.name()).collect::<Vec<_>>(), ["first", "fallback"]);
    assert!(REGISTRY.has_manifest("fallback".as_ref()) && !REGISTRY.has_manifest("other".as_ref()));
    assert_eq!(REGISTRY.config_file("fallback".as_ref()).map(|file| file.kind), Some(ConfigKind::Settings));
}

#[test]
fn output_shows_what_any_ecosystem_sees_in_it_in_the_words_of_the_first() {
    let signs = |name: &str| OutputSigns {
        compile_error: Some(name.to_owned()),
        failed_step: Some(name.to_owned()),
        ran_no_test: true,
        has_failed_test: true,
    };
    assert_eq!(REGISTRY.read_output("fallback", None), signs("fallback"));
    assert_eq!(REGISTRY.read_output("fallback first", None), signs("first"));
    assert_eq!(REGISTRY.read_output("other", None), OutputSigns::default());
}

#[test]
fn subfolders_are_sorted_and_leave_out_what_is_hidden_built_installed_or_cached() {
    let folder =
        folder_with(&["c", "a", "d", "b", ".git", "target", "obj", "node_modules", "cache/CACHEDIR.TAG"]);
    fs::write(folder.path().join("file"), "").unwrap();
    assert_eq!(REGISTRY.subfolders(folder.path()), ["a", "b", "c", "d"].map(PathBuf::from));
}

#[test]
fn units_are_looked_for_by_depth_down_to_the_sixth_level_but_not_among_tests_or_documents() {
    let folder = folder_with(&["a/2/3/4/5/6/7", "b/tests/x", "docs/x"]);
    let found = ["", "a", "b", "a/2", "a/2/3", "a/2/3/4", "a/2/3/4/5", "a/2/3/4/5/6"];
    assert_eq!(REGISTRY.unit_folders(folder.path()), found.map(Path::new));
}

#[test]
fn a_failed_assertion_is_a_crash_if_it_is_in_the_product() {
    let frame = |is_product, checks| Some(Frame { code: "code".to_owned(), is_product, checks });
    assert_eq!(FailureKind::at(frame(false, true), true), FailureKind::Assertion(Some("code".to_owned())));
    assert_eq!(FailureKind::at(frame(false, false), true), FailureKind::Assertion(None));
    assert_eq!(FailureKind::at(None, true), FailureKind::Assertion(None));
    assert_eq!(FailureKind::at(frame(true, true), true), FailureKind::Crash);
    assert_eq!(FailureKind::at(frame(false, true), false), FailureKind::Crash);
}
