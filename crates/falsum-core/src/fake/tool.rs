//! An ecosystem that answers to its own name, whether that is a folder, a file or a word in some output.

use std::path::{Path, PathBuf};

use falsum_sandbox::{Mirror, Tree};

use crate::Result;
use crate::ecosystem::*;
use crate::runner::Runner;

pub struct FakeTool {
    pub name: &'static str,
    pub conventions: &'static Conventions,
}

impl Ecosystem for FakeTool {
    fn name(&self) -> &'static str {
        self.name
    }

    fn conventions(&self) -> &'static Conventions {
        self.conventions
    }

    fn has_manifest(&self, folder: &Path) -> bool {
        folder.ends_with(self.name)
    }

    fn config_file(&self, path: &Path) -> Option<ConfigFile> {
        let read = |text: &str| text.to_owned().into();
        path.ends_with(self.name).then_some(ConfigFile {
            kind: ConfigKind::Settings,
            names_scripts: false,
            read,
        })
    }

    fn read_output(&self, output: &str, _: Option<&Path>) -> OutputSigns {
        let name = output.contains(self.name).then(|| self.name.to_owned());
        OutputSigns {
            ran_no_test: name.is_some(),
            has_failed_test: name.is_some(),
            compile_error: name.clone(),
            failed_step: name,
        }
    }

    // Only the engine calls the rest.

    fn has_language(&self, _: &str) -> bool {
        unimplemented!()
    }

    fn find_root(&self, _: &Path, _: &[&Path]) -> Result<Option<Root>> {
        unimplemented!()
    }

    fn detect(&self, _: Candidate) -> Result<Detected> {
        unimplemented!()
    }

    fn find_tests(&self, _: &Unit) -> Tests {
        unimplemented!()
    }

    fn outputs(&self, _: &Unit) -> Vec<PathBuf> {
        unimplemented!()
    }

    fn file_roles(&self, _: &Unit, _: &Tree) -> Vec<(PathBuf, FileRole)> {
        unimplemented!()
    }

    fn references(&self, _: &Path) -> Vec<Reference> {
        unimplemented!()
    }

    fn tool_folders(&self, _: &Tree, _: &Path) -> ToolFolders {
        unimplemented!()
    }

    fn build_cache(&self, _: &Tree) -> Option<&'static str> {
        unimplemented!()
    }

    fn set_up_copy(&self, _: &Tree, _: &Path, _: &mut Mirror) -> Result<()> {
        unimplemented!()
    }

    fn runner<'a>(&self, _: &'a Unit, _: Setup) -> Result<Box<dyn Runner + 'a>> {
        unimplemented!()
    }

    fn runner_args(&self, _: &Unit, _: &str) -> Option<Vec<String>> {
        unimplemented!()
    }

    fn narrow_command(&self, _: &str, _: &Path, _: &[&Path], _: &[&Path]) -> Option<String> {
        unimplemented!()
    }

    fn read_failure(&self, _: &str, _: &dyn Trace) -> Option<FailureKind> {
        unimplemented!()
    }

    fn app_support(&self) -> Option<&dyn AppSupport> {
        unimplemented!()
    }
}
