//! Switching mutants in a Python web app that keeps running.

use std::path::{Path, PathBuf};

use falsum_core::Result;
use falsum_core::ecosystem::{AppSupport, InstalledPackage};
use falsum_core::runner::{Host, Preparation, Prepared};
use falsum_sandbox::{Launch, Mirror};

use super::environment::Environment;
use super::runner::loader;
use super::{Python, SEARCH_PATH, search_path};
use crate::common::instrument::{embedded, switch_files};
use crate::common::tools::ask_tool;

/// Stands for the project's environment, wherever that is.
const PACKAGES: &str = "site-packages";
const FIND_PACKAGE: &str = "import sys, importlib.util as u; s = u.find_spec(sys.argv[1]); print([*(s.submodule_search_locations or ()), s.origin][0])";

impl AppSupport for Python {
    fn is_compiled(&self) -> bool {
        false
    }

    fn switch_sources(&self, job: &Preparation, folder: &str) -> Result<Prepared> {
        job.host.install(folder, embedded!("python/runtime": "falsum_switch.py")).map(|folder| {
            let loader = loader(&folder, "falsum_live");
            switch_files(job, |file, mutants, _, last_site| {
                falsum_mutate::python::switch(&file.text, mutants, &loader, job.probes, last_site)
            })
        })
    }

    fn packages_folder(&self) -> Option<&'static str> {
        Some(PACKAGES)
    }

    fn find_package(&self, root: &Path, path: &Path) -> Option<(InstalledPackage, PathBuf)> {
        let name = path.iter().next()?.to_str()?.trim_end_matches(".py");
        let found = ask_tool(Environment::interpreter(root), &["-B", "-c", FIND_PACKAGE, name], root).ok()?;
        let place = Some(PathBuf::from(found)).filter(|place| place.exists())?;
        Some((
            InstalledPackage { path: Path::new(PACKAGES).join(place.file_name()?), place },
            path.iter().skip(1).collect(),
        ))
    }

    fn adapt(
        &self,
        mut launch: Launch,
        _: &dyn Host,
        mirror: &Mirror,
        has_mutated_package: bool,
    ) -> Result<Launch> {
        let packages = has_mutated_package.then(|| mirror.seen_root().join(PACKAGES).display().to_string());
        let usual = mirror.env.get(SEARCH_PATH).cloned().flatten().or(std::env::var(SEARCH_PATH).ok());
        let given = launch.env.remove(SEARCH_PATH).flatten().filter(|given| Some(given) != usual.as_ref());
        launch.env.insert(SEARCH_PATH.to_owned(), search_path([packages, given, usual]));
        Ok(launch)
    }

    /// Python would take an edit within the same second for none.
    fn forget_compiled(&self, file: &Path) {
        let _ = std::fs::remove_dir_all(file.with_file_name("__pycache__"));
    }
}
