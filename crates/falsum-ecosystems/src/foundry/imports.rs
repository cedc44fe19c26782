//! Which files each file of a Foundry project takes in, as forge resolves them.

use std::collections::{BTreeMap, BTreeSet};

/// For each file, those that it imports itself.
#[derive(Default)]
pub struct Imports(BTreeMap<String, BTreeSet<String>>);

impl Imports {
    /// Reads what `forge tree --charset ascii` prints.
    pub fn read(tree: &str) -> Self {
        let (mut imports, mut open) = (Self::default(), Vec::<&str>::new());
        for line in tree.lines() {
            let start = line.rfind("-- ").map_or(0, |branch| branch + 3);
            let Some(end) = line[start..].rfind(".sol").map(|end| start + end + 4) else { continue };
            let path = &line[start..end];
            open.truncate(start / 4);
            imports.0.entry(path.to_owned()).or_default();
            if let Some(importer) = open.last().and_then(|importer| imports.0.get_mut(*importer)) {
                importer.insert(path.to_owned());
            }
            open.push(path);
        }
        imports
    }

    pub fn files(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    /// A file and all that it takes in, however indirectly.
    pub fn closure<'a>(&'a self, file: &'a String) -> BTreeSet<&'a String> {
        let (mut found, mut waiting) = (BTreeSet::from([file]), vec![file]);
        while let Some(next) = waiting.pop() {
            waiting.extend(self.0.get(next).into_iter().flatten().filter(|import| found.insert(import)));
        }
        found
    }
}
