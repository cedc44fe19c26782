//! What Cargo's manifests and settings say about tests, and the paths outside a project that a build reads.

use std::path::Path;
use std::sync::LazyLock;

use falsum_core::ecosystem::{Reference, TestConfig};
use falsum_core::normalize;
use regex::Regex;

use crate::common::manifest;
use crate::common::tools::pattern;

const SETTINGS: &str = ".cargo/config.toml";
/// The keys of a package or a target that turn tests on and off.
const TEST_KEYS: &[&str] = &["autotests", "doctest", "harness", "test"];

pub fn is_settings(path: &Path) -> bool {
    path.ends_with(SETTINGS) || path.ends_with(".cargo/config")
}

pub fn test_config(text: &str) -> TestConfig {
    manifest::extract(text, manifest::toml(text), |cargo| {
        let targets =
            ["bench", "bin", "example"].into_iter().flat_map(|kind| manifest::children(&cargo[kind]));
        let owners = [&cargo["package"], &cargo["lib"]].into_iter().chain(targets);
        let switches = owners.flat_map(|owner| {
            TEST_KEYS.iter().filter_map(|key| Some(format!("{key} {}\n", owner.get(key)?)))
        });
        let (workspace, profile) = (&cargo["workspace"], &cargo["profile"]);
        let whole = [
            &cargo["test"],
            &profile["dev"],
            &profile["test"],
            &cargo["features"]["default"],
            &workspace["default-members"],
        ];
        TestConfig {
            settings: switches.chain([manifest::settings(whole)]).collect(),
            members: manifest::strings(&workspace["members"]).into_iter().map(str::to_owned).collect(),
        }
    })
}

pub fn references(file: &Path) -> Vec<Reference> {
    static INCLUDED: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?:include\w*!|path\s*=)[^;]*?"/?(\.\./[^"]*)""#));
    let base = file.parent().unwrap_or(file);
    let packages = |base: &Path| {
        manifest::references(base, manifest::strings(&manifest::toml(&manifest::text_of(file))), true)
    };
    if file.ends_with(super::MANIFEST) {
        // Cargo reads its settings in every folder above.
        let above = base.ancestors().skip(1).map(|above| above.join(SETTINGS));
        let above = above.map(|path| Reference { base: base.to_owned(), path, is_package: false });
        packages(base).into_iter().chain(above).collect()
    } else if is_settings(file) {
        packages(base.parent().unwrap_or(base))
    } else if file.extension().is_some_and(|end| end == "rs") {
        let text = manifest::text_of(file);
        let paths = INCLUDED.captures_iter(&text).map(|found| found.extract::<1>().1[0]);
        manifest::references(base, paths.filter(|path| normalize(&base.join(path)).is_file()), false)
    } else {
        Vec::new()
    }
}
