//! The `runner` in a project's Cargo configuration: a program that every test binary is started through.

use std::fs;
use std::path::{Path, PathBuf};

use cargo_metadata::cargo_platform::{Cfg, Platform};
use falsum_sandbox::Launch;
use toml_edit::{DocumentMut, Item};

/// The variable through which Cargo takes a runner for a platform, in place of any in its files.
pub fn variable(target: &str) -> String {
    format!("CARGO_TARGET_{}_RUNNER", target.to_uppercase().replace(['-', '.'], "_"))
}

/// The runner's program and arguments, or nothing.
pub fn find(folder: &Path, target: &str) -> Vec<String> {
    if let Ok(line) = std::env::var(variable(target)) {
        return line.split_whitespace().map(str::to_owned).collect();
    }
    let home = std::env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(".cargo")));
    let homes = folder.ancestors().map(|above| above.join(".cargo")).chain(home);
    let mut found = Vec::new();
    for file in homes.flat_map(|home| [home.join("config"), home.join("config.toml")]) {
        let Some(settings) = fs::read_to_string(&file).ok().and_then(|text| text.parse::<DocumentMut>().ok())
        else {
            continue;
        };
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
