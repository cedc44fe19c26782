//! The `forge` program: finding it, its configuration, and the commands that build and test.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use falsum_core::ecosystem::Setup;
use falsum_core::runner::Worker;
use falsum_core::{Error, Result, excerpt, normalize};
use falsum_sandbox::{Finished, Launch, Mirror};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::common::tools::{ask_tool, identity_of};

const FIXED_SEED: &str = "0x1";
/// Lints and snapshots judge nothing, and shrinking a failure changes no verdict.
const SETTINGS: &[(&str, &str)] = &[
    ("FOUNDRY_CACHE", "true"),
    ("FOUNDRY_DENY", "never"),
    ("FOUNDRY_DISABLE_NIGHTLY_WARNING", "true"),
    ("FOUNDRY_FORCE", "false"),
    ("FOUNDRY_GAS_SNAPSHOT_EMIT", "false"),
    ("FOUNDRY_INVARIANT_SHRINK_RUN_LIMIT", "0"),
    ("FOUNDRY_LINT_LINT_ON_BUILD", "false"),
    ("FOUNDRY_VERBOSITY", "0"),
    ("NO_COLOR", "1"),
];
/// Flags of `forge test` that bear on the build, and whether each takes a value.
const BUILD_FLAGS: &[(&str, bool)] = &[
    ("--evm-version", true),
    ("--offline", false),
    ("--optimize", false),
    ("--optimizer-runs", true),
    ("--use", true),
    ("--via-ir", false),
];
/// Once the tests are listed, they are asked for by name.
const FILTERS: &[(&str, bool)] = &[
    ("--match-contract", true),
    ("--match-path", true),
    ("--match-test", true),
    ("--mc", true),
    ("--mp", true),
    ("--mt", true),
];

pub struct Forge {
    program: PathBuf,
    args: Vec<String>,
    pub config: Config,
    pub identity: String,
}

#[derive(Deserialize)]
pub struct Config {
    pub out: PathBuf,
    pub cache_path: PathBuf,
    pub libs: Vec<PathBuf>,
    pub fuzz: Fuzzing,
    invariant: Fuzzing,
    /// A number, or a text if it is very large.
    gas_limit: serde_json::Value,
    eth_rpc_url: Option<String>,
    build_info_path: Option<PathBuf>,
    /// What `deny` was called in older versions.
    #[serde(default)]
    deny_warnings: bool,
}

#[derive(Deserialize)]
pub struct Fuzzing {
    seed: Option<String>,
    pub dictionary_weight: u32,
    corpus_dir: Option<PathBuf>,
}

/// For each file, its contracts and the names of their tests.
pub type Listing = BTreeMap<String, BTreeMap<String, Vec<String>>>;

/// The words that belong to these flags, and the others.
fn partition(words: &[String], flags: &[(&str, bool)]) -> (Vec<String>, Vec<String>) {
    let (mut own, mut others, mut words) = (Vec::new(), Vec::new(), words.iter().cloned());
    while let Some(word) = words.next() {
        match flags.iter().find(|(flag, _)| word.split('=').next() == Some(flag)) {
            Some((_, has_value)) => {
                let value = words.by_ref().take(usize::from(*has_value && !word.contains('=')));
                own.extend([word].into_iter().chain(value));
            }
            None => others.push(word),
        }
    }
    (own, others)
}

impl Forge {
    /// The project's own, the one on the path, or the one that `foundryup` installs.
    pub fn find(setup: &Setup) -> Result<Self> {
        let own = setup.original.ancestors().map(|above| above.join("node_modules/.bin/forge"));
        let home = std::env::home_dir().map(|home| home.join(".foundry/bin/forge"));
        let mut programs = own.filter(|program| program.exists()).chain(["forge".into()]).chain(home);
        let (version, program) = programs
            .find_map(|program| Some((ask_tool(&program, &["--version"], &setup.content).ok()?, program)))
            .ok_or_else(|| {
                Error::CannotJudge(
                    "cannot start forge; install Foundry with `foundryup` (https://getfoundry.sh), or `npm install -D @foundry-rs/forge`".to_owned(),
                )
            })?;
        let unread = |cause: String| {
            Error::CannotJudge(format!(
                "forge cannot read the project's configuration:\n\n{}",
                excerpt(&cause)
            ))
        };
        let text = ask_tool(&program, &["config", "--json"], &setup.content).map_err(unread)?;
        let mut config: Config = serde_json::from_str(&text).map_err(|error| unread(error.to_string()))?;
        // Falsum reads the build from the mirror.
        for (index, folder) in [&mut config.out, &mut config.cache_path]
            .into_iter()
            .chain(&mut config.build_info_path)
            .enumerate()
        {
            let inside =
                normalize(&setup.content.join(&folder)).strip_prefix(&setup.content).map(Path::to_owned);
            *folder = inside.unwrap_or(format!("falsum-build-{index}").into());
        }
        let identity = format!(
            "{version} {} {}",
            text.replace(&*setup.content.to_string_lossy(), ""),
            identity_of(setup)
        );
        Ok(Self { program, args: setup.args.clone(), config, identity })
    }

    pub fn gas_limit(&self) -> u64 {
        self.config.gas_limit.as_u64().unwrap_or(u64::MAX)
    }

    /// Whether all tests run on a fork.
    pub fn forks(&self) -> bool {
        self.config.eth_rpc_url.is_some()
            || !partition(&self.args, &[("--fork-url", true), ("--rpc-url", true), ("-f", true)]).0.is_empty()
    }

    pub fn launch(&self, command: &str, mirror: &Mirror) -> Launch {
        let Config { out, cache_path, build_info_path, deny_warnings, .. } = &self.config;
        let mut launch = mirror.launch(&self.program).args([command]);
        for (name, folder) in [
            ("FOUNDRY_OUT", Some(out)),
            ("FOUNDRY_CACHE_PATH", Some(cache_path)),
            ("FOUNDRY_BUILD_INFO_PATH", build_info_path.as_ref()),
        ] {
            launch.env.insert(name.to_owned(), folder.map(|folder| folder.to_string_lossy().into_owned()));
        }
        launch.env.insert("FOUNDRY_DENY_WARNINGS".to_owned(), deny_warnings.then(|| "false".to_owned()));
        SETTINGS.iter().fold(launch, |launch, (name, value)| launch.env(name, *value))
    }

    pub fn build(&self, mirror: &Mirror) -> Launch {
        self.launch("build", mirror).args(partition(&self.args, BUILD_FLAGS).0)
    }

    pub fn list(&self, mirror: &Mirror) -> Launch {
        self.launch("test", mirror).args(["--list", "--json"]).args(self.args.clone())
    }

    /// The tests, with the user's filters or without them. What they save goes to a folder that starts empty.
    pub fn test(&self, worker: &dyn Worker, mirror: &Mirror, is_filtered: bool) -> Launch {
        let saved = worker.spare_folder();
        let _ = std::fs::remove_dir_all(&saved);
        let place = |name: &str| saved.join(name).to_string_lossy().into_owned();
        let mut launch = self
            .launch("test", mirror)
            .args(if is_filtered { self.args.clone() } else { partition(&self.args, FILTERS).1 })
            .env("FOUNDRY_FUZZ_SEED", self.config.fuzz.seed.as_deref().unwrap_or(FIXED_SEED))
            .env("FOUNDRY_TEST_FAILURES_FILE", place("failures"));
        for (kind, fuzzing) in [("FUZZ", &self.config.fuzz), ("INVARIANT", &self.config.invariant)] {
            launch = launch.env(&format!("FOUNDRY_{kind}_FAILURE_PERSIST_DIR"), place(kind));
            if fuzzing.corpus_dir.is_some() {
                launch = launch.env(&format!("FOUNDRY_{kind}_CORPUS_DIR"), place(&format!("{kind}-corpus")));
            }
        }
        launch
    }
}

/// Runs a command that prints JSON, which may be far more than is kept of other output.
pub fn ask<T: DeserializeOwned>(
    worker: &mut dyn Worker,
    launch: Launch,
    run: fn(&mut dyn Worker, Launch) -> Result<Finished>,
) -> Result<(Option<T>, Finished)> {
    let file = worker.scratch().join("forge.json");
    let finished = run(worker, Launch { stdout_file: Some(file.clone()), ..launch })?;
    Ok((read(&file), finished))
}

pub fn read<T: DeserializeOwned>(file: &Path) -> Option<T> {
    serde_json::from_reader(BufReader::new(File::open(file).ok()?)).ok()
}
