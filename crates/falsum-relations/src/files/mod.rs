//! Reads the user's folder of YAML files into a [`RelationSuite`], and writes and edits such files.

pub mod codegen;
pub mod definitions;
mod edit;
pub mod relation;
mod scaffold;
pub mod step;
pub mod yaml;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use falsum_sandbox::at_path;
use serde::Deserialize;
use serde::de::IgnoredAny;

pub use scaffold::{SHARED_TEMPLATE, Scaffold};

use self::definitions::{Definitions, Projection, RefusalKind, User};
use self::relation::Relation;
use self::step::{Flow, Locator};
use self::yaml::{Problem, WithLine, nearest, parse};
use crate::{Error, Result};

pub const VERSION: u32 = 1;
const MAX_BYTES: u64 = 1 << 20;
/// The placeholder that the author of a new file must replace.
const BLANK: &str = "FILL-IN";
/// The user who does not log in.
pub const ANONYMOUS: &str = "anonymous";

/// A shared definition, and the file that it is in.
pub struct Defined<T> {
    pub file: String,
    pub definition: WithLine<T>,
}

/// A relation, and the file and lines that it was read from.
pub struct LoadedRelation {
    pub file: String,
    pub relation: Relation,
    /// The line of each key.
    pub lines: BTreeMap<String, u64>,
}

/// All relations and shared definitions in the folder of relations.
#[derive(Default)]
pub struct RelationSuite {
    pub(crate) projections: BTreeMap<String, Defined<Projection>>,
    pub(crate) flows: BTreeMap<String, Defined<Flow>>,
    pub(crate) users: BTreeMap<String, Defined<User>>,
    pub(crate) pages: BTreeMap<RefusalKind, Defined<Locator>>,
    pub(crate) relations: Vec<LoadedRelation>,
    pub warnings: Vec<String>,
}

#[derive(Deserialize)]
struct Version {
    version: Option<WithLine<u32>>,
}

impl LoadedRelation {
    /// The line of a key, or that of `template` if the key is missing.
    pub fn line(&self, key: &str) -> u64 {
        self.lines.get(key).or(self.lines.get("template")).copied().unwrap_or(1)
    }

    pub fn problem(&self, key: &str, cause: impl Into<String>) -> Problem {
        Problem::new(&self.file, self.line(key), cause)
    }
}

impl RelationSuite {
    /// Only parses the files. The `checks` module finds out whether they make sense.
    pub(crate) fn read_folder(root: &Path, folder: &Path, with_relations: bool) -> Result<Self> {
        if !root.join(folder).is_dir() {
            let folder = root.join(folder);
            return Err(Error::Usage(format!(
                "there is no {}; `falsum web init` makes it",
                folder.display()
            )));
        }
        let (mut suite, mut problems) = (Self::default(), Vec::new());
        for path in yaml_files(&root.join(folder))? {
            let file = path.strip_prefix(root).unwrap_or(&path).to_string_lossy();
            let text = read(&path).map_err(|cause| Problem::new(&file, 1, cause));
            problems.extend(text.and_then(|text| suite.add_file(&file, &text, with_relations)).err());
        }
        fail_on_problems(problems).map(|()| suite)
    }

    fn add_file(&mut self, file: &str, text: &str, with_relations: bool) -> std::result::Result<(), Problem> {
        let Some(keys) = parse::<Option<BTreeMap<WithLine<String>, IgnoredAny>>>(file, text)? else {
            return Ok(());
        };
        let lines: BTreeMap<String, u64> = keys.into_keys().map(|key| (key.value, key.line)).collect();
        if let Some(version) = parse::<Version>(file, text)?.version.filter(|version| version.value > VERSION)
        {
            let cause =
                format!("its version is {}, and this Falsum reads up to {VERSION}; upgrade Falsum", *version);
            return Err(Problem::new(file, version.line, cause));
        }
        let is_relation = ["id", "template", "source"].iter().any(|key| lines.contains_key(*key));
        if is_relation && !with_relations {
            return Ok(());
        }
        let is_blank = |line: &str| !line.trim_start().starts_with('#') && line.contains(BLANK);
        if let Some(index) = yaml::lines(text).into_iter().position(is_blank) {
            return Err(Problem::new(file, index as u64 + 1, format!("replace {BLANK} with your own words")));
        }
        if is_relation {
            if let Some(line) =
                ["projections", "flows", "users", "pages"].iter().find_map(|key| lines.get(*key))
            {
                return Err(Problem::new(
                    file,
                    *line,
                    "what relations share goes in a file of its own, such as shared.yaml",
                ));
            }
            self.relations.push(LoadedRelation {
                file: file.to_owned(),
                relation: parse(file, text)?,
                lines,
            });
            return Ok(());
        }
        let Definitions { projections, flows, users, pages, .. } = parse(file, text)?;
        define(&mut self.projections, projections, file)?;
        define(&mut self.flows, flows, file)?;
        define(&mut self.users, users, file)?;
        define(&mut self.pages, pages, file)
    }

    pub(crate) fn relation(&self, id: &str) -> Result<&LoadedRelation> {
        self.relations.iter().find(|loaded| loaded.relation.id == id).ok_or_else(|| {
            let suggestion = nearest(id, self.relations.iter().map(|loaded| loaded.relation.id.as_str()));
            let advice = suggestion.map_or("`falsum web check` lists them".to_owned(), |suggestion| {
                format!("did you mean `{suggestion}`?")
            });
            Error::Usage(format!("there is no relation `{id}`; {advice}"))
        })
    }

    pub fn projection_names(&self) -> impl Iterator<Item = &str> {
        self.projections.keys().map(String::as_str)
    }
}

/// Returns the definition of a name, or an error message. `kind` is a word such as "flow".
pub fn find<'a, T>(
    known: &'a BTreeMap<String, Defined<T>>,
    kind: &str,
    name: &str,
) -> std::result::Result<&'a Defined<T>, String> {
    known.get(name).ok_or_else(|| match nearest(name, known.keys().map(String::as_str)) {
        Some(suggestion) => format!("there is no {kind} `{name}`; did you mean `{suggestion}`?"),
        None => format!("there is no {kind} `{name}`; define it under `{kind}s` in a shared file"),
    })
}

pub fn fail_on_problems(mut problems: Vec<Problem>) -> Result<()> {
    problems.sort();
    problems.dedup();
    let lines: Vec<String> = problems.iter().map(Problem::to_string).collect();
    if lines.is_empty() { Ok(()) } else { Err(Error::Usage(lines.join("\n"))) }
}

/// The JSON Schema of a file, which holds either one relation or definitions.
pub fn schema() -> serde_json::Value {
    let mut generator = schemars::generate::SchemaSettings::draft07().into_generator();
    let kinds = [generator.subschema_for::<Relation>(), generator.subschema_for::<Definitions>()];
    serde_json::json!({
        "$schema": generator.settings().meta_schema,
        "title": "Falsum's relations",
        "anyOf": kinds,
        "definitions": generator.take_definitions(true),
    })
}

fn define<K: Ord, T>(
    known: &mut BTreeMap<K, Defined<T>>,
    new: BTreeMap<K, WithLine<T>>,
    file: &str,
) -> std::result::Result<(), Problem> {
    for (name, definition) in new {
        let line = definition.line;
        if let Some(first) = known.insert(name, Defined { file: file.to_owned(), definition }) {
            return Err(Problem::new(
                file,
                line,
                format!("this is defined at {}:{} too", first.file, first.definition.line),
            ));
        }
    }
    Ok(())
}

pub fn read(path: &Path) -> std::result::Result<String, String> {
    let mut text = String::new();
    match File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_string(&mut text)) {
        Err(error) if error.kind() == ErrorKind::InvalidData => {
            Err("it is not UTF-8; save it as UTF-8".to_owned())
        }
        Err(error) => Err(error.to_string()),
        Ok(length) if length as u64 > MAX_BYTES => Err("it is larger than 1 MiB".to_owned()),
        Ok(_) => Ok(text),
    }
}

fn yaml_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).map_err(at_path(folder))? {
        let entry = entry?;
        let (path, is_hidden) = (entry.path(), entry.file_name().as_encoded_bytes().starts_with(b"."));
        let is_yaml = path
            .extension()
            .is_some_and(|end| ["yaml", "yml"].iter().any(|known| end.eq_ignore_ascii_case(known)));
        match entry.file_type()?.is_dir() {
            true if !is_hidden => files.extend(yaml_files(&path)?),
            false if is_yaml && !is_hidden => files.push(path),
            _ => {}
        }
    }
    files.sort();
    Ok(files)
}
