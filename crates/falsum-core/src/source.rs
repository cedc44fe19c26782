//! Source files and their mutants.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::Arc;

use falsum_mutate::{Language, Mutant, declaring_utf8};
use falsum_sandbox::Overlay;

use crate::RelativePath;

pub struct SourceFile {
    pub path: RelativePath,
    /// The index of its unit among those of the project.
    pub unit: usize,
    pub language: &'static dyn Language,
    pub text: Arc<str>,
    /// The mutants that are in scope.
    pub mutants: Vec<Mutant>,
}

/// A mutant to judge, together with its file.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub file: &'a SourceFile,
    pub mutant: &'a Mutant,
}

impl SourceFile {
    /// The entry of an overlay that gives this file another text.
    pub fn replaced_by(&self, text: String) -> (PathBuf, Arc<str>) {
        (self.path.clone().into(), declaring_utf8(self.language, text).into())
    }

    pub fn subjects(&self) -> impl Iterator<Item = Subject<'_>> {
        self.mutants.iter().map(|mutant| Subject { file: self, mutant })
    }
}

impl Subject<'_> {
    pub fn line_number(&self) -> usize {
        self.file.text[..self.mutant.span.start].bytes().filter(|byte| *byte == b'\n').count() + 1
    }

    /// A key that is the same for the mutants that start on one line.
    pub fn line(&self) -> (&str, Option<usize>) {
        (&self.file.path, self.file.text[..self.mutant.span.start].rfind('\n'))
    }
}

/// Splits subjects that are in order of file into those of each file.
pub fn by_file<'a, 'b>(subjects: &'a [Subject<'b>]) -> impl Iterator<Item = &'a [Subject<'b>]> {
    subjects.chunk_by(|a, b| a.file.path == b.file.path)
}

/// The files with these mutants spliced in. The mutants must not overlap.
pub fn spliced(subjects: &[Subject]) -> Overlay {
    let mut subjects = subjects.to_vec();
    subjects.sort_by_key(|subject| (&subject.file.path, Reverse(subject.mutant.span)));
    let splice = |in_file: &[Subject]| {
        let mut text = in_file[0].file.text.to_string();
        in_file
            .iter()
            .for_each(|Subject { mutant, .. }| text.replace_range(mutant.span.range(), &mutant.replacement));
        in_file[0].file.replaced_by(text)
    };
    by_file(&subjects).map(splice).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fake::{A, B, Files, mutant};

    #[test]
    fn subjects_are_split_where_the_file_changes() {
        let first = Files::default().source(&[A, B].map(mutant));
        let second = SourceFile { path: "other.py".into(), ..Files::default().source(&[mutant(A)]) };
        let subjects: Vec<_> = first.subjects().chain(second.subjects()).collect();
        assert_eq!(by_file(&subjects).map(<[_]>::len).collect::<Vec<_>>(), [2, 1]);
        assert_ne!(subjects[0].line(), subjects[2].line());
    }
}
