//! Finding the function bodies that an edit has changed.
//!
//! A source file is seen as its function bodies and the frame around them. An edit to a frame, or to any file that is
//! neither source nor test code, invalidates every verdict.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::path::Path;

use falsum_mutate::outline::bodies_and_frame;
use falsum_mutate::{Language, MAX_SOURCE_BYTES, Operator, Span, language_of};
use serde::{Deserialize, Serialize};

use super::test_code::{TestCode, split};
use super::{BodyId, Dependencies, short_digest};
use crate::{RelativePath, SourceFile, Subject, is_test_code};

/// The files of the whole project as they are now.
pub trait ProjectFiles {
    fn paths(&self) -> Vec<&Path>;

    fn text(&self, path: &Path) -> Option<String>;

    fn digest_of(&self, path: &Path) -> Option<String>;

    /// One digest of the files that count, and of all else that a verdict depends on.
    fn digest_of_all(&self, counts: &dyn Fn(&Path) -> bool) -> String;
}

/// The project as the stored verdicts know it.
#[derive(Default, Serialize, Deserialize)]
pub struct Outlines {
    /// The digest of all that is in neither `files` nor `tests`.
    rest: String,
    files: BTreeMap<RelativePath, Outline>,
    /// The files that hold only test code, each with its digest.
    #[serde(default)]
    tests: BTreeMap<RelativePath, (String, TestCode)>,
    /// The digests of the definitions of tests as they were before the last revision, each after its path.
    #[serde(skip)]
    old_definitions: HashSet<String>,
}

#[derive(Serialize, Deserialize)]
struct Outline {
    digest: String,
    frame: String,
    first: BodyId,
    /// The place and the digest of each.
    bodies: Vec<(Range<usize>, String)>,
    /// The tests at its end.
    #[serde(default)]
    tests: Option<TestCode>,
}

/// The step from the stored state of the project to the present one.
pub struct Revision {
    pub outlines: Outlines,
    /// `None` if more than function bodies and test code has changed.
    changed: Option<Vec<BodyId>>,
    has_same_tests: bool,
}

impl Outline {
    fn new(language: &dyn Language, text: &str, digest: String, first: BodyId) -> Self {
        let (text, tests) = split(language, text);
        let (spans, frame) = bodies_and_frame(language, text);
        let tests = (!tests.is_empty()).then(|| TestCode::new(language, tests));
        let bodies = spans.iter().map(|span| (span.range(), short_digest(&text[span.range()]))).collect();
        Self { digest, frame: short_digest(&frame), first, bodies, tests }
    }

    /// How many bodies end before a span starts.
    fn count_before(&self, span: Span) -> usize {
        self.bodies.partition_point(|(body, _)| body.end <= span.start)
    }
}

impl Revision {
    /// Brings the stored outlines up to date, and adds those of the sources that have mutants in scope.
    pub fn new(mut outlines: Outlines, project: &dyn ProjectFiles, sources: &[SourceFile]) -> Self {
        let definitions = outlines.test_code().flat_map(|(path, code)| {
            code.definitions.iter().map(move |(_, digest)| format!("{path} {digest}"))
        });
        outlines.old_definitions = definitions.collect();
        let tests_before = outlines.digest_of_tests();
        outlines.update_tests(project);
        let changed = outlines.update(project);
        let has_same_tests = outlines.digest_of_tests() == tests_before;
        match &changed {
            Some(bodies) => tracing::debug!(
                changed = bodies.len(),
                has_same_tests,
                "only function bodies or tests were edited"
            ),
            None => {
                tracing::debug!(
                    "more than function bodies and tests has changed, so no earlier verdict is reused"
                );
                outlines.files.clear();
            }
        }
        let mut next = outlines.files.values().map(|outline| outline.bodies.len()).sum();
        for file in sources.iter().filter(|file| !file.mutants.is_empty()) {
            outlines.files.entry(file.path.clone()).or_insert_with(|| {
                let digest = project.digest_of(file.path.as_path()).unwrap_or_default();
                let outline = Outline::new(file.language, &file.text, digest, next);
                next += outline.bodies.len();
                outline
            });
        }
        outlines.rest = outlines.digest_of_rest(project);
        Self { outlines, changed, has_same_tests }
    }

    /// Whether the edits have left alone all that a verdict depends on. A digest of its tests is compared later.
    pub fn preserves(&self, dependencies: &Dependencies) -> bool {
        (self.has_same_tests || !dependencies.tests.is_empty())
            && self
                .changed
                .as_ref()
                .is_some_and(|changed| changed.iter().all(|body| dependencies.avoids(*body)))
    }
}

impl Outlines {
    fn digest_of_rest(&self, project: &dyn ProjectFiles) -> String {
        let is_outlined = |path: &str| self.files.contains_key(path) || self.tests.contains_key(path);
        project.digest_of_all(&|path| !path.to_str().is_some_and(is_outlined))
    }

    pub(super) fn test_code(&self) -> impl Iterator<Item = (&RelativePath, &TestCode)> {
        let within = self.files.iter().filter_map(|(path, outline)| Some((path, outline.tests.as_ref()?)));
        self.tests.iter().map(|(path, (_, code))| (path, code)).chain(within)
    }

    pub(super) fn digest_of_tests(&self) -> String {
        short_digest(&format!("{:?}", self.test_code().collect::<Vec<_>>()))
    }

    /// A digest of all but the test code.
    pub(super) fn digest_of_product(&self) -> String {
        let each = self.files.values().map(|outline| (&outline.frame, &outline.bodies));
        short_digest(&format!("{} {:?}", self.rest, each.collect::<Vec<_>>()))
    }

    pub(super) fn is_new_definition(&self, path: &RelativePath, digest: &str) -> bool {
        !self.old_definitions.contains(&format!("{path} {digest}"))
    }

    fn update_tests(&mut self, project: &dyn ProjectFiles) {
        let mut known = std::mem::take(&mut self.tests);
        let read = |path: &Path| {
            let (key, digest) = (RelativePath::from(path.to_str()?), project.digest_of(path)?);
            let code = match known.remove(&key).filter(|(old, _)| *old == digest) {
                Some((_, code)) => code,
                None => {
                    let text = project.text(path).filter(|text| text.len() <= MAX_SOURCE_BYTES)?;
                    TestCode::new(language_of(path)?, &text)
                }
            };
            Some((key, (digest, code)))
        };
        self.tests = project.paths().into_iter().filter(|path| is_test_code(path)).filter_map(read).collect();
    }

    /// Takes in the edits, and gives the bodies that they changed if they changed nothing else.
    fn update(&mut self, project: &dyn ProjectFiles) -> Option<Vec<BodyId>> {
        let mut changed = (self.rest == self.digest_of_rest(project)).then(Vec::new)?;
        for (path, old) in &mut self.files {
            let (path, digest) = (path.as_path(), project.digest_of(path.as_path())?);
            if digest != old.digest {
                let new = Outline::new(language_of(path)?, &project.text(path)?, digest, old.first);
                (new.frame == old.frame).then_some(())?;
                let pairs = (old.first..).zip(old.bodies.iter().zip(&new.bodies));
                changed.extend(pairs.filter(|(_, (was, is))| was.1 != is.1).map(|(body, _)| body));
                *old = new;
            }
        }
        Some(changed)
    }

    /// The number of a file's body at this index.
    pub(super) fn body(&self, path: &RelativePath, index: usize) -> Option<BodyId> {
        let outline = self.files.get(path)?;
        (index < outline.bodies.len()).then_some(outline.first + index)
    }

    /// What a mutant's verdict depends on, given what its tests do. `unit` leads to its file from the project's root.
    pub(super) fn dependencies(
        &self,
        unit: &RelativePath,
        subject: &Subject,
        tests: &Dependencies,
    ) -> Option<Dependencies> {
        let (outline, span) = (self.files.get(&unit.join(&subject.file.path))?, subject.mutant.span);
        let before = outline.count_before(span);
        let later = (outline.first..).zip(&outline.bodies).skip(before);
        let own = later
            .take_while(|(_, (range, _))| range.start <= span.end)
            .filter(|(_, (range, _))| Span::from(range.clone()).overlaps(span));
        let mut dependencies = tests.entering(own.map(|(body, _)| body));
        dependencies.place =
            (before, span.start - outline.bodies[..before].last().map_or(0, |(body, _)| body.end));
        Some(dependencies)
    }

    /// The body that a mutant changes, if it changes nothing else.
    pub(crate) fn body_around(&self, unit: &RelativePath, subject: &Subject) -> Option<BodyId> {
        let (outline, span) = (self.files.get(&unit.join(&subject.file.path))?, subject.mutant.span);
        let index = outline.count_before(span);
        let body = &outline.bodies.get(index)?.0;
        // A mutant that replaces the whole body takes in its opening brace too.
        let is_whole = subject.mutant.operator == Operator::FunctionBody && span.end == body.end;
        (is_whole || Span::from(body.clone()).contains(span)).then_some(outline.first + index)
    }
}
