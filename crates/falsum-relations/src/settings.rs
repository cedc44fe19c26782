//! Holds the settings from `[web]` in `falsum.toml`: where the app is, how to reset it, and what the browser may do.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::http::{has_credentials, parse_url};
use crate::{Error, Result};

/// In `url`, this stands for a free port. Each worker then gets its own instance of the app.
pub const PORT: &str = "{port}";

#[derive(Clone, Debug)]
pub struct Settings {
    /// Commands run here, and paths start here.
    pub root: PathBuf,
    /// The folder for history and evidence.
    pub home: PathBuf,
    pub relations: PathBuf,
    pub url: String,
    pub start: Option<String>,
    pub ready: String,
    pub start_timeout: Duration,
    pub reset: Option<String>,
    pub clock: Option<String>,
    pub production: bool,
    /// The limit of requests per second against production.
    pub rate: f64,
    pub origins: Vec<String>,
    pub third_party: ThirdParty,
    pub har: Option<PathBuf>,
    /// Requests whose URLs contain one of these texts are not waited for.
    pub background: Vec<String>,
    /// A page counts as busy while it has a timer of up to this length.
    pub debounce: Duration,
    pub browser: Option<PathBuf>,
    pub headed: bool,
    pub timeout: Duration,
    pub max_pages: u32,
    /// The variables from `env-file` that the environment lacks. The app gets them too.
    pub variables: HashMap<String, String>,
    /// More variables of the environment whose values no report may show.
    pub secrets: Vec<String>,
    pub jobs: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ThirdParty {
    #[default]
    Allow,
    Block,
}

impl Settings {
    pub fn has_instances(&self) -> bool {
        self.url.contains(PORT)
    }

    /// Returns an empty text if the variable is not set.
    pub fn variable(&self, name: &str) -> String {
        self.variables.get(name).cloned().or(std::env::var(name).ok()).unwrap_or_default()
    }

    pub fn can_reset(&self) -> bool {
        self.reset.is_some() || self.start.is_some()
    }

    pub fn check(&self) -> Result<()> {
        let reject = |problem: &str| Err(Error::Usage(format!("falsum.toml: in [web], {problem}")));
        let origins = self.origins.iter().map(|url| (url, parse_url(url)));
        for (url, parsed) in origins.chain([(&self.url, parse_url(&self.url.replace(PORT, "0")))]) {
            // A URL that cannot be parsed may hold a password too, which the message must not quote.
            if parsed.as_ref().map_or(url.contains('@'), has_credentials) {
                return reject("a URL must not hold a password");
            } else if parsed.is_none() {
                return reject(&format!("`{url}` is not a URL such as http://127.0.0.1:8000"));
            }
        }
        if self.has_instances() && self.start.is_none() {
            reject("`url` has {port}, so `start` must say how to start the app")
        } else if self.production && (self.can_reset() || self.clock.is_some()) {
            reject("`production` rules out `start`, `reset` and `clock`")
        } else if !(self.rate > 0.0 && self.rate.is_finite()) {
            reject("`rate` must be above zero")
        } else if let Some(har) = self.har.as_ref().filter(|har| !self.root.join(har).is_file()) {
            reject(&format!("`har` names {}, which is no file", har.display()))
        } else {
            Ok(())
        }
    }
}
