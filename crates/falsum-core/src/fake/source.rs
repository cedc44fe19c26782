//! The fake project's one source file, which is real Python so that it has a real outline, and its mutants.

use std::collections::BTreeMap;
use std::path::Path;

use falsum_mutate::{Equivalence, Mutant, Operator, Site, Span, language_of};

use super::{BuildEnd, letter};
use crate::SourceFile;
use crate::reuse::ProjectFiles;
use crate::runner::{Placement, SwitchOn};

pub(super) const FOLDER: &str = "unit";
pub(super) const FILE: &str = "app.py";
const PATH: &str = "unit/app.py";
const TEXT: &str = "def A():\n    return 'A'\n\ndef B():\n    return 'B'\n\n\
                    def C():\n    return 'C'\n\ndef D():\n    return 'D'\n";

#[derive(Clone)]
pub struct FakeMutant {
    pub site: Site,
    /// The site of the function that it is in.
    pub function: Site,
    /// It replaces the word before what the function returns, and so overlaps no other mutant there.
    pub is_beside: bool,
    pub placement: Placement,
    pub operator: Operator,
    pub equivalence: Option<Equivalence>,
    /// How its builds end, in turn. Any further ones work.
    pub builds: Vec<BuildEnd>,
}

/// A mutant that is behind a switch at this site.
pub fn mutant(site: Site) -> FakeMutant {
    FakeMutant {
        site,
        function: site,
        is_beside: false,
        placement: Placement::Switched { on: SwitchOn { site, number: 1 }, probe: site },
        operator: Operator::FunctionBody,
        equivalence: None,
        builds: Vec::new(),
    }
}

impl FakeMutant {
    pub fn placed(self, placement: Placement) -> Self {
        Self { placement, ..self }
    }

    pub fn plain(self) -> Self {
        self.placed(Placement::Plain(None))
    }

    pub fn inside(self, function: Site) -> Self {
        Self { function, ..self }
    }

    pub fn beside(self, function: Site) -> Self {
        Self { function, is_beside: true, ..self }
    }

    pub(super) fn replacement(&self) -> String {
        format!("mutant_{}", self.site)
    }

    fn in_text(&self, text: &str) -> Mutant {
        let item = letter(self.function).to_string();
        let start = text.find(&format!("'{item}'")).expect("the function still returns its name");
        Mutant {
            id: self.site.to_string().parse().unwrap(),
            operator: self.operator,
            web_operator: None,
            span: Span::from(if self.is_beside {
                start - "return ".len()..start - 1
            } else {
                start..start + 3
            }),
            replacement: self.replacement(),
            item,
            extra: false,
            suppressed: None,
            equivalence: self.equivalence,
        }
    }
}

/// The text of each file, by its path from the project's root.
#[derive(Clone)]
pub struct Files(pub BTreeMap<&'static str, String>);

impl Default for Files {
    fn default() -> Self {
        Self([(PATH, TEXT.to_owned()), ("data.txt", "data".to_owned())].into())
    }
}

impl Files {
    /// Replaces some text in the source file.
    pub fn edit(&mut self, old: &str, new: &str) {
        assert!(self.0[PATH].contains(old));
        self.0.insert(PATH, self.0[PATH].replace(old, new));
    }

    /// The source file, with its path from the unit.
    pub fn source(&self, mutants: &[FakeMutant]) -> SourceFile {
        let text = self.0[PATH].as_str();
        SourceFile {
            path: FILE.into(),
            unit: 0,
            language: language_of(FILE.as_ref()).unwrap(),
            text: text.into(),
            mutants: mutants.iter().map(|mutant| mutant.in_text(text)).collect(),
        }
    }

    /// The same, with its path from the project's root.
    pub fn source_from_root(&self, mutants: &[FakeMutant]) -> SourceFile {
        SourceFile { path: PATH.into(), ..self.source(mutants) }
    }
}

impl ProjectFiles for Files {
    fn paths(&self) -> Vec<&Path> {
        self.0.keys().map(Path::new).collect()
    }

    fn text(&self, path: &Path) -> Option<String> {
        self.0.get(path.to_str()?).cloned()
    }

    fn digest_of(&self, path: &Path) -> Option<String> {
        self.text(path)
    }

    fn digest_of_all(&self, counts: &dyn Fn(&Path) -> bool) -> String {
        format!("{:?}", self.0.iter().filter(|(path, _)| counts(path.as_ref())).collect::<Vec<_>>())
    }
}
