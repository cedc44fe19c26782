//! What an ecosystem does for `falsum web falsify`, where an app keeps running while its mutants are switched.

use std::path::{Path, PathBuf};

use falsum_sandbox::{Launch, Mirror};

use crate::runner::{Host, Preparation, Prepared, SwitchOn};
use crate::{Result, SourceFile};

pub trait AppSupport: Sync {
    /// Whether the runner of each unit builds the app with its switches. If not, `switch_sources` puts them in.
    fn is_compiled(&self) -> bool;

    /// The runtime goes into the host's folder of this name, and finds the shared memory there as `memory`.
    fn switch_sources(&self, job: &Preparation, _folder: &str) -> Result<Prepared> {
        Ok(Prepared { last_site: job.last_site, ..Prepared::default() })
    }

    /// A function for each page of the browser. It takes another function, to which it reports the sites reached.
    fn browser_script(&self, _on: SwitchOn) -> Option<String> {
        None
    }

    /// The folder under which reports and mirrors show the installed packages, if those can be mutated.
    fn packages_folder(&self) -> Option<&'static str> {
        None
    }

    /// Finds an installed package by a path that starts with its name. Gives the rest of that path too.
    fn find_package(&self, _root: &Path, _path: &Path) -> Option<(InstalledPackage, PathBuf)> {
        None
    }

    /// Whether the mirror needs a real copy of all installed packages.
    fn needs_all_packages(&self, _root: &Path, _has_mutated_package: bool) -> bool {
        false
    }

    /// Removes the mutants that the app's framework would refuse.
    fn restrict_mutants(&self, _root: &Path, _file: &mut SourceFile) {}

    /// Makes the app's own commands use the build in `mirror`, and the mutated packages if there are any.
    fn adapt(
        &self,
        launch: Launch,
        _host: &dyn Host,
        _mirror: &Mirror,
        _has_mutated_package: bool,
    ) -> Result<Launch> {
        Ok(launch)
    }

    /// Drops what the tool has cached of a file that was just rewritten.
    fn forget_compiled(&self, _file: &Path) {}
}

pub struct InstalledPackage {
    /// Its path in reports and mirrors.
    pub path: PathBuf,
    /// Where it really is.
    pub place: PathBuf,
}
