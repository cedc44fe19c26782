//! A Node package: what its manifest says, what is installed for it, and the commands that follow.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use falsum_core::{Error, Result, quote};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::script::{Role, Step, steps};
use super::words::{Framework, NYC_PRELOADS, framework};
use crate::common::shell::is_operator;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Manifest {
    name: String,
    version: String,
    scripts: BTreeMap<String, Value>,
    dependencies: BTreeMap<String, Value>,
    dev_dependencies: BTreeMap<String, Value>,
    main: Value,
    exports: Value,
    nyc: Value,
}

pub struct Package {
    /// Relative to the unit: nothing, or a folder and a slash.
    pub prefix: String,
    original: PathBuf,
    manifest: Manifest,
    scripts: BTreeMap<String, String>,
    nyc_preloads: String,
}

/// A dependency as it is installed.
pub struct Installed {
    pub folder: PathBuf,
    pub version: (u32, u32),
}

/// A file that is not there counts as empty.
fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let text = fs::read_to_string(path).unwrap_or("{}".to_owned());
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| Error::CannotJudge(format!("cannot read {}: {error}", path.display())))
}

fn manifest(folder: &Path) -> Result<Manifest> {
    read_json(&folder.join("package.json"))
}

fn nyc_preloads(folder: &Path, manifest: &Manifest) -> String {
    let file = [".nycrc", ".nycrc.json"].map(|name| folder.join(name)).into_iter().find(|file| file.exists());
    let settings: Option<Value> = file.and_then(|file| read_json(&file).ok());
    let required = &settings.as_ref().unwrap_or(&manifest.nyc)["require"];
    let names = required.as_array().into_iter().flatten().chain([required]).filter_map(Value::as_str);
    names.map(|name| format!(" -r {name}")).collect()
}

pub fn version(text: &str) -> (u32, u32) {
    let mut numbers = text.trim_start_matches('v').split('.').map(|number| number.parse().unwrap_or(0));
    (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0))
}

impl Framework {
    pub fn name(self) -> &'static str {
        match self {
            Self::Vitest => "vitest",
            Self::Jest => "jest",
            Self::Mocha => "mocha",
            Self::NodeTest => "node:test",
            Self::Tape => "tape",
            Self::Ava => "ava",
        }
    }
}

impl Package {
    pub fn read(unit: &Path, folder: &Path) -> Result<Self> {
        let original: PathBuf = unit.join(folder).components().collect();
        let manifest = manifest(&original)?;
        let scripts = manifest
            .scripts
            .iter()
            .filter_map(|(name, line)| Some((name.clone(), line.as_str()?.to_owned())));
        let mut scripts: BTreeMap<String, String> =
            scripts.filter(|(_, line)| !line.contains("no test specified")).collect();
        let declared = [Framework::Vitest, Framework::Jest, Framework::Mocha]
            .map(Framework::name)
            .into_iter()
            .find(|name| manifest.dev_dependencies.contains_key(*name));
        if let Some(line) = declared.filter(|_| !scripts.contains_key("test")) {
            scripts.insert("test".to_owned(), line.to_owned());
        }
        let prefix =
            if folder.as_os_str().is_empty() { String::new() } else { format!("{}/", folder.display()) };
        Ok(Self { nyc_preloads: nyc_preloads(&original, &manifest), prefix, original, manifest, scripts })
    }

    pub fn assume_node_test(&mut self) {
        self.scripts.entry("test".to_owned()).or_insert("node --test".to_owned());
    }

    pub fn steps(&self, script: &str, args: &[String]) -> Vec<Step> {
        if self.scripts.contains_key(script) { steps(&self.scripts, script, args) } else { Vec::new() }
    }

    pub fn installed(&self, name: &str) -> Option<Installed> {
        let folder = self
            .original
            .ancestors()
            .find_map(|above| above.join("node_modules").join(name).canonicalize().ok())?;
        Some(Installed { version: version(&manifest(&folder).ok()?.version), folder })
    }

    /// The test script as `npm test` runs it, unless it would watch, or hand over to other packages.
    pub fn test_script(&self, args: &str) -> Option<String> {
        let test = format!("{}{args}", self.scripts.get("test")?);
        let is_unfit = |step: &Step| {
            matches!(step.role, Role::Dispatch(_))
                || step.words.iter().any(|word| word.starts_with("--watch") || word == "watch")
        };
        let scripts = [self.scripts.get("pretest"), Some(&test), self.scripts.get("posttest")];
        let lines: Vec<String> =
            scripts.into_iter().flatten().map(|line| format!("sh -c {}", quote(line))).collect();
        let steps = self.steps("test", &[]);
        (!steps.is_empty() && !steps.iter().any(is_unfit)).then(|| self.within(&lines.join(" && ")))
    }

    /// Changes when a dependency is installed in another version, whatever the lock file says.
    pub fn installed_versions(&self) -> Vec<String> {
        let version = |name: &String| {
            let mut folders = self.original.ancestors().map(|above| above.join("node_modules").join(name));
            Some(manifest(&folders.find(|folder| folder.exists())?).ok()?.version)
        };
        self.declared().map(|name| version(name).unwrap_or_default()).collect()
    }

    fn declared(&self) -> impl Iterator<Item = &String> {
        self.manifest.dependencies.keys().chain(self.manifest.dev_dependencies.keys())
    }

    pub fn lacks_dependencies(&self) -> bool {
        self.declared().any(|name| self.installed(name).is_none())
    }

    /// Whether a dependency is declared and not installed.
    pub fn lacks(&self, name: &str) -> bool {
        self.declared().any(|declared| declared == name) && self.installed(name).is_none()
    }

    pub fn depends_on(&self, other: &Self) -> bool {
        self.declared().any(|name| *name == other.manifest.name)
    }

    /// Whether other code can load this package by its name.
    pub fn has_entry_point(&self) -> bool {
        !(self.manifest.main.is_null() && self.manifest.exports.is_null())
    }

    /// A step as the shell should run it, with type checks, coverage, watching and snapshot updates off.
    pub fn line(&self, step: &Step) -> String {
        let mut words = step.words.clone();
        match &step.role {
            _ if words[0].ends_with("tsc") => {
                match self.installed("typescript").map(|typescript| typescript.version >= (5, 6)) {
                    Some(true) => words.push("--noCheck".to_owned()),
                    // Older ones end with 2 when they have written their output in spite of type errors.
                    _ if !words.iter().any(|flag| flag == "-b" || flag == "--build") => {
                        words.push("--noEmitOnError false || [ $? = 2 ]".to_owned())
                    }
                    _ => {}
                }
            }
            Role::Known(..) | Role::OtherTests => {
                words = words
                    .chunk_by(|_, next| !is_operator(next))
                    .flat_map(|words| self.with_single_run_flags(words))
                    .collect();
            }
            _ => {}
        }
        self.within(&format!("{} {}", step.variables.join(" "), words.join(" ")))
    }

    /// A command in which a known runner, whatever wraps it, neither watches nor measures coverage.
    fn with_single_run_flags(&self, words: &[String]) -> Vec<String> {
        let Some((start, runner)) =
            words.iter().enumerate().find_map(|(at, word)| Some((at, framework(word)?)))
        else {
            return words.to_vec();
        };
        let sets_workers = words
            .iter()
            .any(|word| ["--maxWorkers", "--max-workers", "-w"].iter().any(|flag| word.starts_with(flag)));
        let flags = match runner {
            Framework::Vitest => self.vitest_flags(),
            Framework::Jest if sets_workers => "--ci --coverage=false",
            Framework::Jest => "--ci --coverage=false -i",
            Framework::Mocha | Framework::NodeTest | Framework::Tape | Framework::Ava => "",
        };
        [&words[..start], &without_interactive_flags(runner, &words[start..]), &[flags.to_owned()]].concat()
    }

    pub fn vitest_flags(&self) -> &'static str {
        match self.installed("vitest").is_some_and(|vitest| vitest.version.0 >= 1) {
            true => "--run --coverage.enabled=false --typecheck.enabled=false",
            false => "--run --coverage.enabled=false",
        }
    }

    /// The words to put before a command that may run ts-jest, so that a type error fails no test.
    pub fn without_jest_type_check(&self, runtime: &Path) -> Option<String> {
        self.installed("ts-jest")?;
        let preload = quote(&format!(" --require={:?}", runtime.join("own-jest.cjs")));
        Some(format!("sh -c {} sh", quote(&format!("NODE_OPTIONS=$NODE_OPTIONS{preload} exec \"$@\""))))
    }

    /// Runs a command as `npm test` would: in this package's folder, with its tools on the path.
    pub fn within(&self, command: &str) -> String {
        let (folder, name, version) =
            (quote(&format!("./{}", self.prefix)), quote(&self.manifest.name), quote(&self.manifest.version));
        let preloads = quote(&self.nyc_preloads);
        let tools: String = (0..=self.prefix.matches('/').count())
            .map(|up| format!("$PWD/{}node_modules/.bin:", "../".repeat(up)))
            .collect();
        format!(
            "(cd {folder} && export PATH=\"{tools}$PATH\" npm_lifecycle_event=test npm_package_name={name} npm_package_version={version} {NYC_PRELOADS}={preloads} && {{ {command}; }})"
        )
    }
}

/// A runner's arguments without those that watch, measure coverage or update snapshots.
pub fn without_interactive_flags(framework: Framework, words: &[String]) -> Vec<String> {
    let switches = [
        "--update",
        "--update-snapshots",
        "--updateSnapshot",
        "--watch",
        "--watchAll",
        "--coverage",
        "--collectCoverage",
        "--typecheck",
        "--ui",
        "--parallel",
        "--experimental-test-coverage",
        "--test-update-snapshots",
    ];
    let short: &[&str] = match framework {
        Framework::Mocha => &[],
        Framework::Ava => &["-u", "-w"],
        _ => &["-u"],
    };
    let words = without_flags(words, &[&switches, short].concat(), |next| next == "true" || next == "false");
    without_flags(
        &words,
        &["--test-coverage-branches", "--test-coverage-functions", "--test-coverage-lines"],
        |_| true,
    )
}

/// Takes out these flags. One that has no `=` takes the next word with it, if that `is_value`.
pub fn without_flags(words: &[String], flags: &[&str], is_value: impl Fn(&str) -> bool) -> Vec<String> {
    let (mut kept, mut words) = (Vec::new(), words.iter().peekable());
    while let Some(word) = words.next() {
        let name = word.split('=').next().unwrap_or_default();
        if !flags
            .iter()
            .any(|flag| name.strip_prefix(flag).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')))
        {
            kept.push(word.clone());
        } else if name == word {
            words.next_if(|next| is_value(next) || (name.contains('.') && !next.starts_with('-')));
        }
    }
    kept
}
