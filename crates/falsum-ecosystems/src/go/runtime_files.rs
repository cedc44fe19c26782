//! The files that a package with switches in it gets.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use falsum_sandbox::{Mirror, Overlay};

const SWITCH: &str = include_str!("runtime/switches/switch.go");
const TEST_MAIN: &str = include_str!("runtime/switches/main_test.go");
const TRIALS: &str = include_str!("runtime/switches/trials_test.go");
pub const TRIALS_FILE: &str = "falsum_trials_test.go";

pub struct RuntimeFiles {
    switch: String,
    /// The name of the package that each source file is in.
    packages: HashMap<String, String>,
    /// The folders that have tests and no `TestMain`.
    without_main: HashSet<PathBuf>,
}

impl RuntimeFiles {
    pub fn new(untracked: &Path, packages: HashMap<String, String>, mirror: &Mirror, is_live: bool) -> Self {
        let mut folders: HashSet<PathBuf> =
            packages.keys().filter_map(|path| Some(Path::new(path).parent()?.to_owned())).collect();
        folders.retain(|folder| lacks_main(mirror, folder));
        let switch = SWITCH.replace("\"{untracked memory}\"", &serde_json::json!(untracked).to_string());
        let switch = switch.replace("falsumLive = false", &format!("falsumLive = {is_live}"));
        Self { switch, packages, without_main: folders }
    }

    pub fn beside(&self, source: &Path) -> Overlay {
        let Some(package) = self.packages.get(&*source.to_string_lossy()) else { return Overlay::new() };
        let file = |name: &str, text: &str| {
            let text = text.replacen("package switches", &format!("package {package}"), 1);
            (source.with_file_name(name), text.into())
        };
        let mut files = Overlay::from([file("falsum_switch.go", &self.switch)]);
        if source.parent().is_some_and(|folder| self.without_main.contains(folder)) {
            files.extend([file("falsum_main_test.go", TEST_MAIN), file(TRIALS_FILE, TRIALS)]);
        }
        files
    }
}

fn lacks_main(mirror: &Mirror, folder: &Path) -> bool {
    let paths = mirror.names_in(folder).into_iter().map(|name| mirror.path_to_read(folder.join(name)));
    let sources: Vec<_> = paths.filter(|path| path.extension().is_some_and(|end| end == "go")).collect();
    let is_free = |path: &PathBuf| fs::read_to_string(path).is_ok_and(|text| !text.contains("TestMain"));
    sources.iter().any(|path| path.to_string_lossy().ends_with("_test.go")) && sources.iter().all(is_free)
}
