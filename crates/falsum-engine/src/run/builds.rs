//! Sharing a large project's mutants among several switched builds, so that the compiler copes with each.

use falsum_core::{Subject, by_file};

use super::Method;

/// Fewer always go into one build, which spares weighing them.
const FEW: usize = 2_000;

impl Method<'_> {
    /// The subjects of each build. Those of a file stay together.
    pub fn builds<'a, 'b>(&self, subjects: &'a [Subject<'b>]) -> Vec<&'a [Subject<'b>]> {
        if !self.options.switching || subjects.len() < FEW {
            return vec![subjects];
        }
        let files = by_file(subjects);
        fill(subjects, files.map(|in_file| (in_file.len(), self.runner.share_of_build(in_file))))
    }
}

/// `files` are the length and the share of a build of each run of items.
fn fill<T>(mut rest: &[T], files: impl Iterator<Item = (usize, f64)>) -> Vec<&[T]> {
    let (mut builds, mut taken, mut filled) = (Vec::new(), 0, 0.0);
    for (length, load) in files {
        if taken > 0 && filled + load > 1.0 {
            builds.extend(rest.split_off(..taken));
            (taken, filled) = (0, 0.0);
        }
        (taken, filled) = (taken + length, filled + load);
    }
    builds.push(rest);
    builds
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_fill_a_build_and_one_that_is_too_large_gets_its_own() {
        let files = [(1, 2.0), (2, 0.5), (1, 0.5), (1, 0.1), (2, 1.5)];
        assert_eq!(fill(&[1, 2, 3, 4, 5, 6, 7], files.into_iter()), [&[1][..], &[2, 3, 4], &[5], &[6, 7]]);
    }
}
