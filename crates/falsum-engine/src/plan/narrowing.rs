//! Commands for single files: a test command that Falsum cannot look into, narrowed to the tests named after each.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use falsum_mutate::language_of;
use falsum_sandbox::{Overlay, Role};

use super::Part;
use crate::judge::Court;
use crate::project::places::is_test_side;
use crate::runner::{quote, ran_no_test, shell};
use crate::worker::Pool;
use crate::{Event, Result, Target};

/// Runners that take files of tests as their last arguments.
const TAKE_FILES: &[&str] = &["hardhat test", "jest", "mocha", "node --test", "pytest", "unittest", "vitest"];
/// A narrower command must take less than this share of the whole one's time.
const WORTHWHILE: f64 = 0.7;
/// Of the campaign's work.
const MEASURING: f64 = 0.02;

/// Tries a command for each file, the dearest first, and gives those that pass and are quicker.
pub fn measure(court: &Court, pool: &mut Pool, part: &Part) -> Result<Vec<(Target, Duration)>> {
    let Some(line) = &part.rehearsal.command else { return Ok(Vec::new()) };
    let mut work: BTreeMap<&str, f64> = BTreeMap::new();
    part.subjects
        .iter()
        .for_each(|subject| *work.entry(&subject.file.path).or_default() += part.work_of(subject));
    let mut files: Vec<_> = work.into_iter().collect();
    files.sort_by(|a, b| b.1.total_cmp(&a.1));
    let tests: Vec<&Path> = court
        .state
        .snapshot
        .files()
        .filter(|path| is_test_side(path) && language_of(path).is_some())
        .collect();
    let mut commands = files
        .iter()
        .filter_map(|(path, _)| Some((*path, narrowed(line, Path::new(path), &tests)?)))
        .peekable();
    if commands.peek().is_none() {
        return Ok(Vec::new());
    }
    (court.observe)(Event::Step("Timing a command for each file".to_owned()));
    let (mirror, whole) = (court.state.mirror(0)?, part.rehearsal.suite);
    mirror.sync(&court.state.snapshot, &Overlay::new())?;
    // The first run may have a build to do.
    pool.first().test_whole(shell(line, &mirror), Role::Suite)?;
    let (began, mut found) = (Instant::now(), Vec::new());
    let allowed = (MEASURING * part.rehearsal.estimate.work()).max(2.0 * whole.as_secs_f64());
    for (path, test_cmd) in commands.take_while(|_| began.elapsed().as_secs_f64() < allowed) {
        let mut launch = shell(&test_cmd, &mirror);
        launch.limits.time = Some(whole.mul_f64(WORTHWHILE));
        let finished = pool.first().test_whole(launch, Role::Suite)?;
        if finished.succeeded()
            && !ran_no_test(&finished.output)
            && finished.elapsed < whole.mul_f64(WORTHWHILE)
        {
            let glob = format!("./{}", globset::escape(path));
            found.push((Target { glob, test_cmd, build_cmd: None, timeout: None }, finished.elapsed));
        }
    }
    Ok(found)
}

/// The name of a file without its endings and its marks of a test.
fn subject_of(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let stem = name.split('.').next().unwrap_or_default();
    stem.trim_start_matches("test_").trim_end_matches("test").trim_matches(['_', '-']).to_owned()
}

fn narrowed(line: &str, source: &Path, tests: &[&Path]) -> Option<String> {
    // An argument would go to the last command only.
    if line.contains(['&', '|', ';', '>']) {
        return None;
    }
    let (subject, folder) = (subject_of(source), source.parent()?);
    let own: Vec<String> = tests
        .iter()
        .filter(|test| subject_of(test) == subject)
        .map(|test| quote(&test.to_string_lossy()))
        .collect();
    if line.contains("go test") && !line.contains("cargo test") {
        line.contains("./...").then(|| line.replace("./...", &quote(&format!("./{}", folder.display()))))
    } else if line.contains("cargo test") && !line.contains(" -- ") {
        let tests = if own.is_empty() {
            format!("--lib {}::", quote(&subject))
        } else {
            format!("--test {}", quote(&subject))
        };
        Some(format!("{line} {tests}"))
    } else if line.contains("forge test") {
        Some(format!("{line} --match-path {}", own.first()?))
    } else if own.is_empty() {
        None
    } else if line.starts_with("npm ") {
        Some(format!("{line}{} {}", if line.contains(" -- ") { "" } else { " --" }, own.join(" ")))
    } else {
        // A folder of tests in the command would bring the others back.
        let is_folder =
            |word: &&str| tests.iter().any(|test| test.starts_with(word.trim_start_matches("./")));
        let start = TAKE_FILES.iter().find_map(|runner| Some(line.find(runner)? + runner.len()))?;
        let rest: Vec<&str> =
            line[start..].split(' ').filter(|word| word.is_empty() || !is_folder(word)).collect();
        Some(format!("{}{} {}", &line[..start], rest.join(" "), own.join(" ")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_narrowed_to_the_tests_that_are_named_after_a_file() {
        let tests =
            ["tests/test_cart.py", "test/cart.spec.ts", "test/Vault.t.sol", "tests/parse.rs"].map(Path::new);
        let narrow = |line, source, index: usize| narrowed(line, Path::new(source), &tests[index..=index]);
        assert_eq!(narrow("pytest -q tests/", "shop/cart.py", 0).unwrap(), "pytest -q tests/test_cart.py");
        assert_eq!(narrow("npm test", "src/cart.ts", 1).unwrap(), "npm test -- test/cart.spec.ts");
        assert_eq!(
            narrow("npx hardhat test", "src/cart.sol", 1).unwrap(),
            "npx hardhat test test/cart.spec.ts"
        );
        assert_eq!(
            narrow("forge test", "src/Vault.sol", 2).unwrap(),
            "forge test --match-path test/Vault.t.sol"
        );
        assert_eq!(narrow("cargo test", "src/parse.rs", 3).unwrap(), "cargo test --test parse");
        assert_eq!(narrow("cargo test", "src/eval.rs", 3).unwrap(), "cargo test --lib eval::");
        assert_eq!(narrow("go test ./...", "pkg/cart/cart.go", 0).unwrap(), "go test ./pkg/cart");
        assert_eq!(narrow("pytest", "shop/user.py", 0), None);
        assert_eq!(narrow("make test", "shop/cart.py", 0), None);
        assert_eq!(narrow("pytest && echo done", "shop/cart.py", 0), None);
    }
}
