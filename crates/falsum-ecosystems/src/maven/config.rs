//! Reading `pom.xml`.

use std::fs;
use std::path::Path;

use falsum_core::ecosystem::{Reference, TestConfig};
use roxmltree::{Document, Node};

use crate::common::manifest;

/// Where Maven keeps what it has downloaded and what the user has installed, from the home folder.
pub const REPOSITORY: &str = ".m2/repository";
/// The children of `<project>` that do not bear on how the tests run. Its modules are compared as members.
const HARMLESS: &[&str] = &[
    "ciManagement",
    "contributors",
    "description",
    "developers",
    "distributionManagement",
    "inceptionYear",
    "issueManagement",
    "licenses",
    "mailingLists",
    "modules",
    "name",
    "organization",
    "scm",
    "url",
    "version",
];
/// A dependency counts only if one of these is in its names, its scope or its exclusions.
const TEST_WORDS: &[&str] = &["cucumber", "junit", "spock", "test"];
const BASE_VARIABLES: &[&str] = &["${basedir}/", "${project.basedir}/"];

fn child<'a>(node: Node<'a, 'a>, name: &str) -> Option<Node<'a, 'a>> {
    node.children().find(|child| child.has_tag_name(name))
}

fn text<'a>(node: Node<'a, 'a>, name: &str) -> Option<&'a str> {
    Some(child(node, name)?.text()?.trim())
}

/// The texts of all elements with one of these names.
fn texts<'a>(pom: &'a Document, names: &'a [&str]) -> impl Iterator<Item = &'a str> {
    let named = pom.descendants().filter(|node| names.contains(&node.tag_name().name()));
    named.filter_map(|node| Some(node.text()?.trim()))
}

pub fn modules(folder: &Path) -> Vec<String> {
    let xml = manifest::text_of(&folder.join(super::MANIFEST));
    Document::parse(&xml).map_or(Vec::new(), |pom| texts(&pom, &["module"]).map(str::to_owned).collect())
}

/// A property, a profile or a plugin can each turn tests off, so all counts that is not known to be harmless.
pub fn test_config(xml: &str) -> TestConfig {
    let Ok(pom) = Document::parse(xml) else { return xml.to_owned().into() };
    let is_harmless = |node: Node| {
        let (name, parent) = (node.tag_name().name(), node.parent_element());
        let is_in_plugin = node.ancestors().any(|above| above.has_tag_name("plugin"));
        let is_for_tests =
            |part: Node| TEST_WORDS.iter().any(|word| part.text().is_some_and(|text| text.contains(word)));
        (parent == Some(pom.root_element()) && HARMLESS.contains(&name))
            || (name == "dependency" && !is_in_plugin && !node.descendants().any(is_for_tests))
    };
    let leaves = pom.descendants().filter(|node| node.is_element() && node.first_element_child().is_none());
    let lines = leaves.filter(|leaf| !leaf.ancestors().any(is_harmless)).map(|leaf| {
        let names: Vec<&str> = leaf.ancestors().map(|above| above.tag_name().name()).collect();
        let value: String = leaf.children().filter(Node::is_text).filter_map(|node| node.text()).collect();
        format!(
            "{} {:?} {}\n",
            names.join("<"),
            leaf.attributes().map(|one| one.value()).collect::<Vec<_>>(),
            value.trim()
        )
    });
    TestConfig { settings: lines.collect(), members: texts(&pom, &["module"]).map(str::to_owned).collect() }
}

/// The parent's file, modules and folders beside the project, and the snapshots that other projects have installed.
pub fn references(file: &Path) -> Vec<Reference> {
    let (xml, base) = (manifest::text_of(file), file.parent().unwrap_or(file));
    let Ok(pom) = Document::parse(&xml) else { return Vec::new() };
    let parent = child(pom.root_element(), "parent")
        .filter(|parent| child(*parent, "relativePath").is_none_or(|path| path.text().is_some()));
    let parent = parent.map(|parent| match text(parent, "relativePath").unwrap_or("..") {
        path if path.ends_with(".xml") => path.to_owned(),
        folder => format!("{folder}/{}", super::MANIFEST),
    });
    let names = ["module", "directory", "source", "sourceDirectory", "testSourceDirectory", "systemPath"];
    let paths = texts(&pom, &names)
        .map(|path| BASE_VARIABLES.iter().find_map(|name| path.strip_prefix(name)).unwrap_or(path));
    let mut references = manifest::references(base, paths.chain(parent.as_deref()), false);
    let snapshots =
        pom.descendants().filter(|node| node.has_tag_name("dependency")).filter_map(|dependency| {
            let version = text(dependency, "version").filter(|version| version.ends_with("-SNAPSHOT"))?;
            let group =
                std::env::home_dir()?.join(REPOSITORY).join(text(dependency, "groupId")?.replace('.', "/"));
            fs::read_dir(group.join(text(dependency, "artifactId")?).join(version)).ok()
        });
    let jars = snapshots
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .filter(|path| path.extension().is_some_and(|end| end == "jar"));
    references.extend(jars.map(|path| Reference { base: base.to_owned(), path, is_package: false }));
    references
}
