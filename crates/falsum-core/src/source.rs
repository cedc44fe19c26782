//! Source files and their mutants.

use std::sync::Arc;

use falsum_mutate::{Language, Mutant};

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
    pub fn subjects(&self) -> impl Iterator<Item = Subject<'_>> {
        self.mutants.iter().map(|mutant| Subject { file: self, mutant })
    }
}

impl Subject<'_> {
    /// The whole text of the file with this mutant spliced in, under the file's path.
    pub fn spliced(&self) -> (std::path::PathBuf, Arc<str>) {
        (self.file.path.clone().into(), self.mutant.splice(&self.file.text).into())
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
