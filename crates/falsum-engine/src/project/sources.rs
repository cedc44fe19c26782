//! Which files are the product's own code, and which unit each belongs to.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use falsum_mutate::language_of;
use falsum_sandbox::Tree;

use super::tooling::serves_contracts;
use super::{Kind, Project, TEST_FOLDERS, Unit};

const MORE_TEST_FOLDERS: &[&str] = &[
    "__fixtures__",
    "__mocks__",
    "__tests__",
    "bench",
    "benchmark",
    "benchmarks",
    "cypress",
    "e2e",
    "example",
    "fixtures",
    "spec",
    "testdata",
];
const ASIDE: &[&str] =
    &["build", "dist", "doc", "docs", "migrations", "out", "scripts", "third_party", "vendor"];

pub struct Source {
    pub unit: usize,
    /// Probably built, copied or a tool, and so mutated only when a path asks for it.
    pub is_aside: bool,
    /// No manifest above it is for its language, so only a command can test it.
    pub is_stray: bool,
}

pub fn is_code(path: &Path) -> bool {
    language_of(path).is_some()
}

pub fn is_for_tests(folder: &Path) -> bool {
    folder.iter().any(|part| TEST_FOLDERS.iter().chain(MORE_TEST_FOLDERS).any(|name| part == *name))
}

/// Deeper down, such names are often a product's own modules.
pub fn is_aside(folder: &Path) -> bool {
    folder.iter().next().is_some_and(|first| ASIDE.iter().any(|name| first == *name))
        || folder.ends_with("migrations")
}

impl Project {
    /// The files of the product itself, without tests, examples and build scripts.
    pub(crate) fn sources(&self, tree: &Tree) -> BTreeMap<PathBuf, Source> {
        self.sources_of(&self.units, tree)
    }

    /// With the strays too, which count as aside and belong to a unit after the last.
    pub(crate) fn all_sources(&self, tree: &Tree) -> BTreeMap<PathBuf, Source> {
        let is_claimed = |path: &Path| {
            let language = language_of(path).map_or("", |language| language.name());
            self.units.iter().any(|unit| path.starts_with(&unit.folder) && unit.kind.has_language(language))
        };
        let unit = self.units.len();
        let loose = self.sources_of(std::slice::from_ref(self.unit(unit)), tree).into_keys();
        let strays = loose.filter(|path| !is_claimed(path));
        strays
            .map(|path| (path, Source { unit, is_aside: true, is_stray: true }))
            .chain(self.sources(tree))
            .collect()
    }

    fn sources_of(&self, units: &[Unit], tree: &Tree) -> BTreeMap<PathBuf, Source> {
        let mut sources = BTreeMap::new();
        // An inner unit comes later, and takes its files over.
        for (index, unit) in units.iter().enumerate() {
            if let Kind::Cargo(workspace) = &unit.kind {
                let own = workspace.sources(&tree.below(&unit.folder)).into_iter();
                sources.extend(own.map(|path| {
                    (unit.folder.join(path), Source { unit: index, is_aside: false, is_stray: false })
                }));
                continue;
            }
            let has_contracts = matches!(unit.kind, Kind::Node { .. })
                && self.units.iter().any(|other| other.folder == unit.folder && other.kind.is_of_contracts());
            let members = if let Kind::Node { members } = &unit.kind { &members[..] } else { &[] };
            for (path, inside) in
                tree.files().filter_map(|path| Some((path, path.strip_prefix(&unit.folder).ok()?)))
            {
                let Some(language) =
                    language_of(path).filter(|language| unit.kind.has_language(language.name()))
                else {
                    continue;
                };
                let in_package = members
                    .iter()
                    .rev()
                    .find_map(|member| inside.strip_prefix(member).ok())
                    .unwrap_or(inside);
                let folder = in_package.parent().unwrap_or(in_package);
                // Below this, the folders are packages, such as `com/example`.
                let folder =
                    folder.ancestors().find(|above| above.ends_with("src/main/java")).unwrap_or(folder);
                let is_hidden = inside.iter().any(|part| part.as_encoded_bytes().starts_with(b"."));
                if is_hidden
                    || is_for_tests(folder)
                    || (unit.kind.is_of_contracts() && folder.iter().any(|part| part == "mocks"))
                    || language.is_auxiliary(&path.file_name().unwrap_or_default().to_string_lossy())
                {
                    sources.remove(path);
                } else {
                    let is_aside = is_aside(folder)
                        || (has_contracts && serves_contracts(inside))
                        || unit.kind.foreign_folders().iter().any(|name| folder.starts_with(name))
                        || (language.name() == "javascript" && is_compiled(tree, path));
                    sources.insert(path.to_owned(), Source { unit: index, is_aside, is_stray: false });
                }
            }
        }
        sources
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
