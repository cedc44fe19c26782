//! What a verdict depends on: the whole project, except the function bodies that its tests were seen not to enter, and
//! the test code that did not run.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A function body's number in the project. It stays the same while only function bodies are edited.
pub type BodyId = usize;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dependencies {
    /// The number of bodies before the mutant, and its offset from the last. An edit can give its id to a similar
    /// mutant, and this tells the two apart.
    pub place: (usize, usize),
    /// The bodies that would have reported being entered, and did not, in order.
    avoided: Vec<Range<BodyId>>,
    /// A digest of the test code that it rests on. With none, it rests on all.
    #[serde(default)]
    pub tests: String,
}

impl Dependencies {
    /// For what rests on all product code, and on no test code but what `tests` stands for.
    pub fn on_product(tests: &str) -> Self {
        Self { tests: tests.to_owned(), ..Self::default() }
    }

    /// The bodies come in order.
    pub fn avoiding(bodies: impl Iterator<Item = BodyId>) -> Self {
        let mut avoided: Vec<Range<BodyId>> = Vec::new();
        for body in bodies {
            match avoided.last_mut() {
                Some(last) if last.end == body => last.end += 1,
                _ => avoided.push(body..body + 1),
            }
        }
        Self { avoided, ..Self::default() }
    }

    /// The same dependencies, and these bodies too.
    pub fn entering(&self, bodies: impl Iterator<Item = BodyId>) -> Self {
        let mut bodies: Vec<BodyId> = bodies.collect();
        bodies.sort_unstable();
        let (mut bodies, mut avoided) = (bodies.into_iter().peekable(), Vec::new());
        for Range { mut start, end } in self.avoided.iter().cloned() {
            while let Some(body) = bodies.next_if(|body| *body < end) {
                avoided.push(start..body);
                start = start.max(body + 1);
            }
            avoided.push(start..end);
        }
        avoided.retain(|range| !range.is_empty());
        Self { avoided, place: self.place, tests: self.tests.clone() }
    }

    pub fn avoided(&self) -> impl Iterator<Item = BodyId> + use<> {
        self.avoided.clone().into_iter().flatten()
    }

    pub fn avoids(&self, body: BodyId) -> bool {
        self.avoided
            .get(self.avoided.partition_point(|range| range.end <= body))
            .is_some_and(|range| range.contains(&body))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bodies_that_are_entered_are_no_longer_avoided() {
        let dependencies =
            Dependencies::avoiding([1, 2, 3, 4, 7, 8].into_iter()).entering([9, 3, 0, 3, 6, 7].into_iter());
        assert_eq!(dependencies, Dependencies::avoiding([1, 2, 4, 8].into_iter()));
        assert_eq!((0..10).filter(|body| dependencies.avoids(*body)).collect::<Vec<_>>(), [1, 2, 4, 8]);
    }
}
