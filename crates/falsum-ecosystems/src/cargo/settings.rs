//! Cargo's configuration files, which only a nightly Cargo will print: the keys of `[build]`, and the `runner` that every
//! test binary is started through.

use std::fs;
use std::path::{Path, PathBuf};

use cargo_metadata::cargo_platform::{Cfg, Platform};
use falsum_sandbox::Launch;
use toml_edit::{DocumentMut, Item};

/// The variable through which Cargo takes a runner for a platform, in place of any in its files.
pub fn runner_variable(target: &str) -> String {
    format!("CARGO_TARGET_{}_RUNNER", target.to_uppercase().replace(['-', '.'], "_"))
}

/// The files that apply in a folder, the nearest first.
fn files(folder: &Path) -> impl Iterator<Item = (PathBuf, DocumentMut)> {
    let home = std::env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(".cargo")));
    let homes = folder.ancestors().map(|above| above.join(".cargo")).chain(home);
    let read = |file: PathBuf| fs::read_to_string(&file).ok()?.parse().ok().map(|settings| (file, settings));
    homes.flat_map(|home| [home.join("config"), home.join("config.toml")]).filter_map(read)
}

/// A key of `[build]`, from its variable or else from a file. Of a list it is the first item.
pub fn build_key(folder: &Path, key: &str) -> Option<String> {
    let in_file = |(_, settings): (_, DocumentMut)| {
        let value = settings.get("build")?.get(key)?;
        Some(value.get(0).unwrap_or(value).as_str()?.to_owned())
    };
    std::env::var(format!("CARGO_BUILD_{}", key.to_uppercase().replace('-', "_")))
        .ok()
        .or_else(|| files(folder).find_map(in_file))
}

/// The runner's program and arguments, or nothing.
pub fn runner(folder: &Path, target: &str) -> Vec<String> {
    if let Ok(line) = std::env::var(runner_variable(target)) {
        return line.split_whitespace().map(str::to_owned).collect();
    }
    let mut found = Vec::new();
    for (file, settings) in files(folder) {
        for (platform, table) in
            settings.get("target").and_then(Item::as_table_like).iter().flat_map(|table| table.iter())
        {
            found.extend(table.get("runner").map(|runner| (platform.to_owned(), words(runner, &file))));
        }
    }
    // A platform's own name comes before any condition that it meets.
    found.sort_by_key(|(platform, _)| platform != target);
    let applies = |platform: &str| {
        platform
            .parse::<Platform>()
            .is_ok_and(|platform| platform.matches(target, &conditions(folder, target)))
    };
    found.into_iter().find(|(platform, _)| applies(platform)).map(|(_, words)| words).unwrap_or_default()
}

fn words(runner: &Item, file: &Path) -> Vec<String> {
    let listed = runner.as_array().into_iter().flatten().filter_map(|word| word.as_str());
    let mut words: Vec<String> =
        listed.chain(runner.as_str().unwrap_or_default().split_whitespace()).map(str::to_owned).collect();
    if let (Some(program), Some(base)) =
        (words.first_mut().filter(|program| program.contains('/')), file.ancestors().nth(2))
    {
        *program = base.join(&*program).to_string_lossy().into_owned();
    }
    words
}

fn conditions(folder: &Path, target: &str) -> Vec<Cfg> {
    let printed =
        super::toolchain::ask_rustc(&["--print=cfg", "--target", target], folder).unwrap_or_default();
    printed.lines().filter_map(|line| line.parse().ok()).collect()
}

pub fn wrap(mut launch: Launch, runner: &[String]) -> Launch {
    if let [program, args @ ..] = runner {
        let inner = std::mem::replace(&mut launch.program, program.into());
        launch.args.splice(..0, args.iter().cloned().chain([inner.to_string_lossy().into_owned()]));
    }
    launch
}
