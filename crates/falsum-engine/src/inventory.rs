//! The project's source files and their mutants, and the choice of those in scope.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use falsum_core::{Error, Event, Observer, Result, SourceFile, Subject, Unjudged, Warning, resolve};
use falsum_mutate::{Lines, MAX_SOURCE_BYTES, Mutant, MutantId, MutateError, decode, language_of, mutate};
use falsum_sandbox::{Tree, at_path};
use parking_lot::Mutex;

use crate::project::Source;
use crate::{Project, Scope, glob_set};

const MOST_NAMED: usize = 10;

/// Every source file that could be read, in order of path, whether or not it has a mutant in scope.
#[derive(Default)]
pub struct Inventory {
    pub files: Vec<SourceFile>,
    pub unjudged: BTreeSet<Unjudged>,
}

/// Reads the file at `place`, which goes by `path`. Without a scope it gets no mutants.
pub fn read_source(
    path: &Path,
    place: &Path,
    unit: usize,
    scope: Option<&Scope>,
    observe: Observer,
) -> Result<Option<SourceFile>> {
    let warn = |problem: String| {
        if scope.is_some() {
            observe(Event::Warning(Warning::Unjudged(Unjudged {
                path: path.display().to_string(),
                problem,
            })));
        }
    };
    let Some(language) = language_of(path) else {
        warn(format!(
            "not mutated, because Falsum does not know .{} files",
            path.extension().unwrap_or_default().display()
        ));
        return Ok(None);
    };
    if place.metadata().map_err(at_path(path))?.len() > MAX_SOURCE_BYTES as u64 {
        warn(format!("not mutated, because {}", MutateError::TooLarge));
        return Ok(None);
    }
    let bytes = match std::fs::read(place) {
        Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => {
            warn("not mutated, because you have no right to read it".to_owned());
            return Ok(None);
        }
        read => read.map_err(at_path(path))?,
    };
    let (Some(name), Some(text)) = (path.to_str(), decode(language, bytes)) else {
        let part = if path.to_str().is_some() { "it" } else { "its name" };
        warn(format!("not mutated, because {part} is not UTF-8"));
        return Ok(None);
    };
    let mut mutants = Vec::new();
    match scope.map(|scope| (scope, mutate(language, name, &text))) {
        None => {}
        Some((_, Err(refusal))) => {
            warn(format!("not mutated, because {refusal}"));
            return Ok(None);
        }
        Some((scope, Ok(mutation))) => {
            warn_of(&mutation.unparsed).into_iter().for_each(warn);
            let lines = Lines::new(&text);
            mutants = mutation.mutants;
            mutants.retain(|mutant| is_chosen(scope, name, lines.line(mutant.span.start), mutant));
        }
    }
    Ok(Some(SourceFile { path: name.into(), unit, language, text: text.into(), mutants }))
}

/// A file's text as the inventory would have it. Bytes that it would refuse are replaced.
pub fn text_of(path: &Path, bytes: Vec<u8>) -> String {
    let decoded = language_of(path).and_then(|language| decode(language, bytes.clone()));
    decoded.unwrap_or_else(|| String::from_utf8_lossy(&bytes).into_owned())
}

/// Among millions of mutants two may get one id, and would then share a verdict.
fn without_taken_ids(mut file: SourceFile, taken: &mut HashSet<MutantId>, observe: Observer) -> SourceFile {
    for Mutant { id, .. } in file.mutants.extract_if(.., |mutant| !taken.insert(mutant.id)) {
        let problem = format!("a mutant is left out, since another has its id {id}");
        observe(Event::Warning(Warning::Unjudged(Unjudged { path: file.path.to_string(), problem })));
    }
    file.mutants.shrink_to_fit();
    file
}

impl Inventory {
    pub fn take(project: &Project, tree: &Tree, scope: &Scope, observe: Observer) -> Result<Self> {
        Self::take_as(project, tree, scope, observe, |file| file)
            .map(|(files, unjudged)| Self { files, unjudged })
    }

    /// Converts each file as it is read, so that a large project is never held twice.
    pub fn take_as<T>(
        project: &Project,
        tree: &Tree,
        scope: &Scope,
        observe: Observer,
        convert: impl Fn(SourceFile) -> T,
    ) -> Result<(Vec<T>, BTreeSet<Unjudged>)> {
        let unjudged = Mutex::new(BTreeSet::new());
        let observe = &|event: Event| {
            if let Event::Warning(Warning::Unjudged(found)) = &event {
                unjudged.lock().insert(found.clone());
            }
            observe(event)
        };
        let (mut sources, root) = (project.all_sources(tree), project.root().display());
        let Some(first) = sources.keys().next().cloned() else {
            return Err(Error::CannotJudge(format!(
                "found no source of a language that Falsum knows in {root}; run Falsum in a project's folder"
            )));
        };
        if scope.paths.is_empty() && !scope.secondary && sources.values().all(|source| source.is_unclaimed) {
            return Err(Error::CannotJudge(format!(
                "found no source that a manifest in {root} is for; name the files, such as {}, and give --test-cmd",
                first.display()
            )));
        }
        sources.extend(project.sources_in_unknown_forms(tree));
        let wanted = chosen_paths(tree.root(), &sources, scope)?;
        let (mut files, mut ids) = (Vec::new(), HashSet::new());
        for ((path, source), wanted) in
            sources.iter().zip(wanted).filter(|((_, source), wanted)| *wanted || !source.is_secondary)
        {
            let scope = wanted.then_some(scope);
            let file = read_source(path, &tree.place(path), source.unit, scope, observe)?;
            files.extend(file.map(|file| convert(without_taken_ids(file, &mut ids, observe))));
        }
        Ok((files, unjudged.into_inner()))
    }

    /// Every mutant that has an id, in or out of the default set.
    pub fn whole(project: &Project, tree: &Tree) -> Result<Self> {
        Self::take(project, tree, &Scope { extras: true, secondary: true, ..Scope::default() }, &|_| {})
    }

    /// In the inventory's order. An id may be cut short while it stays unique.
    pub fn find(&self, ids: &[String]) -> Result<Vec<Subject<'_>>> {
        let known =
            self.subjects().map(|subject| (subject.mutant.id.to_string(), subject.mutant.id)).collect();
        let chosen = ids.iter().map(|id| find_id(&known, id)).collect::<Result<HashSet<_>>>()?;
        Ok(self.subjects().filter(|subject| chosen.contains(&subject.mutant.id)).collect())
    }

    pub fn subjects(&self) -> impl Iterator<Item = Subject<'_>> {
        self.files.iter().flat_map(SourceFile::subjects)
    }

    pub fn files_of(&self, unit: usize) -> impl Iterator<Item = &SourceFile> {
        self.files.iter().filter(move |file| file.unit == unit)
    }
}

fn warn_of(unparsed: &[[usize; 2]]) -> Option<String> {
    let spelled = |[first, last]: &[usize; 2]| {
        if first == last { first.to_string() } else { format!("{first} to {last}") }
    };
    let mut lines = unparsed.iter().take(MOST_NAMED).map(spelled).collect::<Vec<_>>().join(", ");
    lines.extend((unparsed.len() > MOST_NAMED).then_some(" and more"));
    let (word, pronoun) =
        if matches!(unparsed, [[first, last]] if first == last) { ("line", "it") } else { ("lines", "them") };
    (!unparsed.is_empty())
        .then(|| format!("cannot parse {word} {lines}; the code around {pronoun} is not mutated"))
}

/// The one entry whose id starts with `prefix`.
pub fn find_id<T: Copy>(known: &BTreeMap<String, T>, prefix: &str) -> Result<T> {
    if prefix.is_empty() {
        return Err(Error::Usage("a mutant's id is empty".to_owned()));
    }
    let mut matching =
        known.range(prefix.to_lowercase()..).take_while(|(id, _)| id.starts_with(&prefix.to_lowercase()));
    match (matching.next(), matching.next()) {
        (Some((_, found)), None) => Ok(*found),
        (Some(_), Some(_)) => {
            Err(Error::Usage(format!("more than one mutant's id starts with `{prefix}`; give more of it")))
        }
        (None, _) => Err(Error::Usage(format!(
            "no mutant has the id `{prefix}`; its code may have changed. `falsum list` shows the ids."
        ))),
    }
}

/// Whether each source is in scope. A path that selects nothing is a mistake, not an empty success.
pub fn chosen_paths(root: &Path, all: &BTreeMap<PathBuf, Source>, scope: &Scope) -> Result<Vec<bool>> {
    let mut named: HashSet<&PathBuf> = HashSet::new();
    for pattern in &scope.paths {
        let exists = root.join(pattern).exists();
        let real = resolve(root, Path::new(pattern));
        let glob = (!exists).then(|| glob_set(std::slice::from_ref(pattern))).transpose()?;
        let matches =
            |path: &Path| glob.as_ref().map_or_else(|| path.starts_with(&real), |glob| glob.is_match(path));
        let matching: Vec<_> = match glob {
            Some(_) => all.iter().filter(|(path, _)| matches(path)).collect(),
            None => all.range(real.clone()..).take_while(|(path, _)| matches(path)).collect(),
        };
        if scope.files.is_none() && matching.is_empty() {
            let cause = if exists {
                "holds no source to mutate (tests and examples are never mutated)"
            } else {
                "matches no source file"
            };
            return Err(Error::Usage(format!("`{pattern}` {cause}; `falsum list` shows what there is")));
        }
        let distance = |source: &Source| (source.is_secondary, source.is_unclaimed);
        let nearest = matching.iter().map(|(_, source)| distance(source)).min();
        named.extend(
            matching
                .into_iter()
                .filter(|(_, source)| Some(distance(source)) == nearest)
                .map(|(path, _)| path),
        );
    }
    let excluded = glob_set(&scope.exclude)?;
    let is_listed =
        |path: &Path| scope.files.as_ref().is_none_or(|files| files.contains(&*path.to_string_lossy()));
    let is_usual = |source: &Source| scope.paths.is_empty() && (scope.secondary || !source.is_secondary);
    let is_left = |(path, source): (&PathBuf, &Source)| {
        (is_usual(source) || named.contains(path)) && !excluded.is_match(path) && is_listed(path)
    };
    Ok(all.iter().map(is_left).collect())
}

fn is_chosen(scope: &Scope, path: &str, line: usize, mutant: &Mutant) -> bool {
    // A line's mutants share a shard, so that the severity skip sees them all.
    let in_shard = scope.shard.is_none_or(|shard| {
        let digest = blake3::hash(format!("{path}:{line}").as_bytes());
        digest.as_bytes()[..7].iter().fold(0, |sum, byte| sum << 8 | u64::from(*byte)) % shard.count + 1
            == shard.index
    });
    in_shard
        && scope.ids.as_ref().is_none_or(|ids| ids.contains(&mutant.id))
        && (scope.extras || !mutant.extra)
        && (scope.operators.is_empty()
            || scope.operators.iter().any(|operator| mutant.has_operator(*operator)))
        && (scope.severities.is_empty() || scope.severities.contains(&mutant.operator.severity()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_mutants_have_one_id() {
        let folder = tempfile::tempdir().unwrap();
        let place = folder.path().join("a.py");
        std::fs::write(&place, "x = True\n").unwrap();
        let (mut taken, scope) = (HashSet::new(), Scope::default());
        let mut count = || {
            let file = read_source(Path::new("a.py"), &place, 0, Some(&scope), &|_| {}).unwrap().unwrap();
            without_taken_ids(file, &mut taken, &|_| {}).mutants.len()
        };
        assert!(count() > 0);
        assert_eq!(count(), 0);
    }
}
