//! Finds Chromium and Node, and installs the Playwright package that the sidecar needs.

use std::fs;
use std::path::PathBuf;

use falsum_sandbox::{Launch, Stop, Supervisor, at_path};
use which::which;

use super::tail;
use crate::{Error, Result, Settings};

const PLAYWRIGHT: &str = "playwright-core@1.66.1";
/// These builds are preferred, because they open a page in under half the time.
const HEADLESS: &[&str] = &["chromium-headless-shell", "chrome-headless-shell"];
const HEADED: &[&str] = &[
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
];

pub fn chromium(settings: &Settings) -> Result<PathBuf> {
    match &settings.browser {
        Some(named) => Some(settings.root.join(named)).filter(|path| path.is_file()).or_else(|| which(named).ok()).ok_or_else(|| {
            Error::CannotJudge(format!("the browser {} does not exist; fix `browser` in [web]", named.display()))
        }),
        None => HEADLESS.iter().filter(|_| !settings.headed).chain(HEADED).find_map(|name| which(name).ok()).ok_or_else(|| {
            Error::CannotJudge(
                "found no Chromium on PATH; install one (on Debian: apt install chromium), or name it as `browser` in [web]".to_owned(),
            )
        }),
    }
}

pub fn node() -> Result<PathBuf> {
    which("node")
        .map_err(|_| Error::CannotJudge("found no node on PATH; install Node.js 20 or later".to_owned()))
}

/// Returns the `node_modules` that holds playwright-core, which is installed once for each user.
pub fn playwright(stop: &Stop, announce: &dyn Fn(String)) -> Result<PathBuf> {
    let cache = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let cache = cache.or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let cache = cache
        .ok_or_else(|| Error::CannotJudge("neither HOME nor XDG_CACHE_HOME is set".to_owned()))?
        .join("falsum");
    let home = cache.join(PLAYWRIGHT);
    if !home.exists() {
        announce(format!("Installing {PLAYWRIGHT} into {}", home.display()));
        fs::create_dir_all(&cache).map_err(at_path(&cache))?;
        let partial = tempfile::tempdir_in(&cache).map_err(at_path(&cache))?;
        let launch = Launch::new("npm", partial.path()).args([
            "install",
            "--prefix=.",
            "--ignore-scripts",
            "--no-audit",
            "--no-fund",
            PLAYWRIGHT,
        ]);
        let finished = Supervisor::start(stop.clone())?.run(&launch)?.ok_or(Error::Stopped)?;
        if !finished.succeeded() {
            return Err(Error::CannotJudge(format!(
                "npm cannot install {PLAYWRIGHT}:\n{}",
                tail(&finished.output)
            )));
        }
        // Another Falsum process may have installed it meanwhile.
        fs::rename(partial.path(), &home)
            .or_else(|error| if home.exists() { Ok(()) } else { Err(error) })
            .map_err(at_path(&home))?;
    }
    Ok(home.join("node_modules"))
}
