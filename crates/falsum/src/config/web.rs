//! Reads the `[web]` table of `falsum.toml`, and combines it with the flags into the settings of a command.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use falsum_engine::Access;
use falsum_relations::{Settings, ThirdParty};
use falsum_web::{Error, MutationSettings, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::flags::web::{
    BrowserFlags, ModelFlags, MutationFlags, RunFlags, SearchFlags, SelectionFlags, ValidationFlags,
};
use crate::values::{Parsed, Time};

/// The keys of `[web]` that have no flag.
pub const APP_KEYS: &[&str] = &[
    "url",
    "start",
    "ready",
    "start-timeout",
    "reset",
    "clock",
    "production",
    "rate",
    "origins",
    "third-party",
    "har",
    "background",
    "debounce",
    "browser",
    "timeout",
    "max-pages",
    "env-file",
    "secrets",
    "relations",
];

/// The keys of `[web.falsify]` that have no flag.
pub const CODE_KEYS: &[&str] = &["mutate", "exclude", "build"];

#[derive(Default)]
pub struct WebSection {
    pub app: AppKeys,
    pub selection: SelectionFlags,
    pub browser_flags: BrowserFlags,
    pub run_flags: RunFlags,
    pub validation_flags: ValidationFlags,
    pub model_flags: ModelFlags,
    pub code: CodeKeys,
    pub search_flags: SearchFlags,
    pub mutation_flags: MutationFlags,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CodeKeys {
    mutate: Vec<String>,
    exclude: Vec<String>,
    build: Option<String>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct AppKeys {
    url: Option<String>,
    start: Option<String>,
    ready: Option<String>,
    start_timeout: Option<Parsed<Time>>,
    reset: Option<String>,
    clock: Option<String>,
    production: bool,
    rate: Option<f64>,
    origins: Vec<String>,
    third_party: ThirdParty,
    har: Option<PathBuf>,
    background: Vec<String>,
    debounce: Option<Parsed<Time>>,
    browser: Option<PathBuf>,
    timeout: Option<Parsed<Time>>,
    max_pages: Option<std::num::NonZeroU32>,
    env_file: Option<PathBuf>,
    secrets: Vec<String>,
    relations: Option<PathBuf>,
}

impl WebSection {
    pub fn has_url(&self) -> bool {
        self.app.url.is_some()
    }

    pub fn relations(&self) -> PathBuf {
        self.app.relations.clone().unwrap_or("relations".into())
    }

    /// `mutation_flags` has the flags, with the file's defaults filled in.
    pub fn mutation_settings(&self, mutation_flags: &MutationFlags, access: Access) -> MutationSettings {
        let choices = || mutation_flags.operators.iter().flatten().map(|choice| choice.0.0);
        MutationSettings {
            registry: &falsum_ecosystems::REGISTRY,
            mutate: self.code.mutate.clone(),
            exclude: self.code.exclude.clone(),
            build: self.code.build.clone(),
            paths: mutation_flags.path.clone().unwrap_or_default(),
            operators: choices().flatten().collect(),
            extras: choices().any(|operator| operator.is_none()),
            plain: mutation_flags.plain.unwrap_or_default(),
            access,
        }
    }

    /// The variables in `env-file`, which only a command that runs the app needs.
    pub fn variables(&self, root: &Path) -> Result<HashMap<String, String>> {
        let Some(file) = &self.app.env_file else { return Ok(HashMap::new()) };
        let text = std::fs::read_to_string(root.join(file));
        let text =
            text.map_err(|error| Error::Usage(format!("`env-file` in [web]: {}: {error}", file.display())))?;
        let pairs = dotenvy::from_read_iter(text.trim_start_matches('\u{feff}').as_bytes());
        // The error from dotenvy is not shown, because it quotes the line, which holds a secret.
        let reject = |_| {
            Error::Usage(format!(
                "{}: a line is not NAME=value; put single quotes around a value with spaces",
                file.display()
            ))
        };
        let pairs = pairs.collect::<std::result::Result<Vec<_>, _>>().map_err(reject)?;
        Ok(pairs.into_iter().filter(|(name, _)| std::env::var_os(name).is_none()).collect())
    }

    pub fn settings(&self, root: &Path, browser_flags: BrowserFlags) -> Result<Settings> {
        let (app, relations, browser_flags) =
            (self.app.clone(), self.relations(), browser_flags.or(&self.browser_flags));
        let seconds =
            |time: Option<Parsed<Time>>, default| time.map_or(Duration::from_secs(default), |time| time.0.0);
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let no_url =
            || Error::Usage("falsum.toml has no `url` in [web]; `falsum web init` writes one".to_owned());
        let settings = Settings {
            root: root.to_owned(),
            home: falsum_engine::state_folder(root).join("web"),
            relations,
            url: app.url.ok_or_else(no_url)?,
            start: app.start,
            ready: app.ready.unwrap_or_default(),
            start_timeout: seconds(app.start_timeout, 120),
            reset: app.reset,
            clock: app.clock,
            production: app.production,
            rate: app.rate.unwrap_or(2.0),
            origins: app.origins,
            third_party: app.third_party,
            har: app.har,
            background: app.background,
            debounce: seconds(app.debounce, 1),
            browser: app.browser,
            headed: browser_flags.headed.unwrap_or_default(),
            timeout: seconds(app.timeout, 10),
            max_pages: app.max_pages.map_or(50, u32::from),
            variables: HashMap::new(),
            secrets: app.secrets,
            jobs: browser_flags.jobs.map_or((cores / 2).clamp(1, 4), |jobs| jobs.0.0),
        };
        Ok(settings.check().map(|()| settings)?)
    }
}
