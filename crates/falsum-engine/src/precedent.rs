//! Which verdicts outlive an edit: those whose tests, with the mutant on, entered no function that it changed.
//!
//! A source file is its function bodies and the frame around them. An edit to a frame or to any other file
//! voids every verdict.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use falsum_mutate::outline::framed;
use falsum_mutate::{Language, Operator, Span, language_of};
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::footing::{BodyId, Footing};
use crate::inventory::{Inventory, Subject};
use crate::state::State;
use crate::store::json;

const OUTLINES: &str = "outlines";

/// The project as the stored verdicts know it.
#[derive(Default, Serialize, Deserialize)]
pub struct Outlines {
    /// The digest of all that is not in `files`.
    rest: String,
    files: BTreeMap<String, Outline>,
}

#[derive(Serialize, Deserialize)]
struct Outline {
    digest: String,
    frame: String,
    first: BodyId,
    bodies: Vec<(Range<usize>, String)>,
}

/// The step from the stored state of the project to the present one.
pub struct Revision {
    pub outlines: Outlines,
    /// `None` if more than bodies has changed.
    changed: Option<Vec<BodyId>>,
}

fn short(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..24].to_owned()
}

impl Outline {
    fn new(language: &dyn Language, text: &str, digest: String, first: BodyId) -> Self {
        let (spans, frame) = framed(language, text);
        let bodies = spans.iter().map(|span| (span.range(), short(&text[span.range()]))).collect();
        Self { digest, frame: short(&frame), first, bodies }
    }
}

impl Revision {
    pub fn new(state: &State, inventory: &Inventory) -> Result<Self> {
        let stored = state.store.fact(OUTLINES)?.and_then(|text| serde_json::from_str(&text).ok());
        let mut outlines: Outlines = stored.unwrap_or_default();
        let changed = outlines.follow(state);
        if changed.is_none() {
            outlines.files.clear();
        }
        let mut next = outlines.files.values().map(|outline| outline.bodies.len()).sum();
        for file in inventory.0.iter().filter(|file| !file.mutants.is_empty()) {
            outlines.files.entry(file.path.clone()).or_insert_with(|| {
                let digest = state.digest_of(&file.path).unwrap_or_default();
                let outline = Outline::new(file.language, &file.text, digest, next);
                next += outline.bodies.len();
                outline
            });
        }
        outlines.rest = outlines.rest_in(state);
        Ok(Self { outlines, changed })
    }

    /// Makes this the state that the store is about, with these mutants, each under its method.
    pub fn enrol(&self, state: &State, subjects: &[(Subject, &str)]) -> Result<()> {
        let outlines = (OUTLINES, json(&self.outlines)?);
        state.store.enrol(&state.digest, outlines, |footing| self.spares(footing), subjects)
    }

    fn spares(&self, footing: &Footing) -> bool {
        self.changed.as_ref().is_some_and(|changed| changed.iter().all(|body| footing.avoids(*body)))
    }
}

impl Outlines {
    fn rest_in(&self, state: &State) -> String {
        state.digest_of_all(|path| path.to_str().is_none_or(|path| !self.files.contains_key(path)))
    }

    /// Takes in the edits, and gives the bodies that they changed if they changed nothing else.
    fn follow(&mut self, state: &State) -> Option<Vec<BodyId>> {
        let mut changed = (self.rest == self.rest_in(state)).then(Vec::new)?;
        for (path, old) in &mut self.files {
            let digest = state.digest_of(path)?;
            if digest != old.digest {
                let text = state.snapshot.text(Path::new(path))?;
                let new = Outline::new(language_of(Path::new(path))?, &text, digest, old.first);
                (new.frame == old.frame).then_some(())?;
                let pairs = (old.first..).zip(old.bodies.iter().zip(&new.bodies));
                changed.extend(pairs.filter(|(_, (was, is))| was.1 != is.1).map(|(body, _)| body));
                *old = new;
            }
        }
        Some(changed)
    }

    pub fn body(&self, path: &str, index: usize) -> Option<BodyId> {
        Some(self.files.get(path)?.first + index)
    }

    /// A mutant's footing, from that of its tests. `prefix` leads from the project's root to its unit.
    pub fn footing(&self, prefix: &str, subject: &Subject, tests: &Footing) -> Option<Footing> {
        let (outline, span) = (self.files.get(&[prefix, &subject.file.path].concat())?, subject.mutant.span);
        let before = outline.bodies.partition_point(|(body, _)| body.end <= span.start);
        let later = (outline.first..).zip(&outline.bodies).skip(before);
        let own = later
            .take_while(|(_, (range, _))| range.start <= span.end)
            .filter(|(_, (range, _))| Span::from(range.clone()).overlaps(span));
        let mut footing = tests.entering(own.map(|(body, _)| body));
        footing.place =
            (before, span.start - outline.bodies[..before].last().map_or(0, |(body, _)| body.end));
        Some(footing)
    }

    /// The body that a mutant changes, if it changes nothing else.
    pub fn body_around(&self, prefix: &str, subject: &Subject) -> Option<BodyId> {
        let (outline, span) = (self.files.get(&[prefix, &subject.file.path].concat())?, subject.mutant.span);
        let index = outline.bodies.partition_point(|(body, _)| body.end <= span.start);
        let body = &outline.bodies.get(index)?.0;
        // One that replaces the whole body takes in its brace too.
        let is_whole = subject.mutant.operator == Operator::FunctionBody && span.end == body.end;
        (is_whole || Span::from(body.clone()).contains(span)).then_some(outline.first + index)
    }
}
