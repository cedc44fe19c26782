//! The list of ecosystems, and the questions that are put to all of them at once.

use std::fs;
use std::path::{Path, PathBuf};

use falsum_sandbox::is_installed;

use super::{ConfigFile, Conventions, Ecosystem, OutputSigns};
use crate::{is_secondary_folder, is_test_folder};

/// How many levels below the root a unit can lie.
const DEEPEST_UNIT: usize = 6;

pub struct Registry {
    /// Where two of them could take the same code, the earlier one does.
    pub tools: &'static [&'static dyn Ecosystem],
    /// Takes the code that no manifest is for, and every test command that the user gives.
    pub fallback: &'static dyn Ecosystem,
}

impl Registry {
    pub fn all(&self) -> impl Iterator<Item = &'static dyn Ecosystem> + Clone + use<> {
        self.tools.iter().copied().chain([self.fallback])
    }

    /// One list of the conventions, from all ecosystems together.
    pub fn conventional<T>(
        &self,
        list: fn(&Conventions) -> &'static [T],
    ) -> impl Iterator<Item = &'static T> + use<T> {
        self.all().flat_map(move |tool| list(tool.conventions()))
    }

    pub fn has_manifest(&self, folder: &Path) -> bool {
        self.all().any(|tool| tool.has_manifest(folder))
    }

    pub fn config_file(&self, path: &Path) -> Option<ConfigFile> {
        self.all().find_map(|tool| tool.config_file(path))
    }

    pub fn read_output(&self, output: &str, mutated: Option<&Path>) -> OutputSigns {
        self.all().map(|tool| tool.read_output(output, mutated)).fold(OutputSigns::default(), OutputSigns::or)
    }

    /// The names of a folder's subfolders, without those that are hidden or that tools have filled.
    pub fn subfolders(&self, folder: &Path) -> Vec<PathBuf> {
        let is_own = |child: &fs::DirEntry| {
            let (name, path) = (child.file_name(), child.path());
            child.file_type().is_ok_and(|kind| kind.is_dir())
                && !name.as_encoded_bytes().starts_with(b".")
                && !self.conventional(|own| own.build_folders).any(|built| name == *built)
                && !is_installed(&path)
                && !path.join("CACHEDIR.TAG").exists()
        };
        let children = fs::read_dir(folder).into_iter().flatten().flatten();
        let mut names: Vec<PathBuf> = children.filter(is_own).map(|child| child.file_name().into()).collect();
        names.sort();
        names
    }

    /// The folders that may hold a unit, from `root` and in order of depth.
    pub fn unit_folders(&self, root: &Path) -> Vec<PathBuf> {
        let children = |folder: &PathBuf| -> Vec<PathBuf> {
            let names = self.subfolders(&root.join(folder)).into_iter();
            let names = names.filter(|name| !is_test_folder(name) && !is_secondary_folder(name));
            names.map(|name| folder.join(name)).collect()
        };
        let (mut found, mut level) = (vec![PathBuf::new()], vec![PathBuf::new()]);
        for _ in 0..DEEPEST_UNIT {
            level = level.iter().flat_map(children).collect();
            found.extend_from_slice(&level);
        }
        found
    }
}
