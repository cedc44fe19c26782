//! Commands for single files: a test command that Falsum cannot look into, narrowed to the tests named after each.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use falsum_core::ecosystem::Registry;
use falsum_core::runner::Host;
use falsum_core::{Event, Pool, Result, is_test_side};
use falsum_mutate::language_of;
use falsum_sandbox::{Overlay, Role};

use super::Part;
use crate::Target;
use crate::run::RunContext;

/// A narrower command must take less than this share of the whole one's time.
const WORTHWHILE: f64 = 0.7;
/// Of the campaign's work.
const MEASURING: f64 = 0.02;

/// Tries a command for each file, the most expensive first, and gives those that pass and are quicker.
pub fn measure(run: &RunContext, pool: &mut Pool, part: &Part) -> Result<Vec<(Target, Duration)>> {
    let Some(line) = &part.rehearsal.command else { return Ok(Vec::new()) };
    let mut work: BTreeMap<&str, f64> = BTreeMap::new();
    part.subjects
        .iter()
        .for_each(|subject| *work.entry(&subject.file.path).or_default() += part.work_of(subject));
    let mut files: Vec<_> = work.into_iter().collect();
    files.sort_by(|a, b| b.1.total_cmp(&a.1));
    let tests: Vec<&Path> =
        run.state.snapshot.files().filter(|path| is_test_side(path) && language_of(path).is_some()).collect();
    let mut commands = files
        .iter()
        .filter_map(|(path, _)| Some((*path, narrowed(run.project.registry, line, Path::new(path), &tests)?)))
        .peekable();
    if commands.peek().is_none() {
        return Ok(Vec::new());
    }
    (run.observe)(Event::Step("Timing a command for each file".to_owned()));
    let (mirror, whole) = (run.state.mirror("0")?, part.rehearsal.suite);
    mirror.sync(&run.state.snapshot, &Overlay::new())?;
    // The first run may have a build to do.
    pool.first().test_whole(mirror.shell(line), Role::Suite)?;
    let (began, mut found) = (Instant::now(), Vec::new());
    let allowed = (MEASURING * part.rehearsal.estimate.work()).max(2.0 * whole.as_secs_f64());
    for (path, test_cmd) in commands.take_while(|_| began.elapsed().as_secs_f64() < allowed) {
        let mut launch = mirror.shell(&test_cmd);
        launch.limits.time = Some(whole.mul_f64(WORTHWHILE));
        let finished = pool.first().test_whole(launch, Role::Suite)?;
        if finished.succeeded()
            && !run.project.registry.read_output(&finished.output, None).ran_no_test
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

fn narrowed(registry: &Registry, line: &str, source: &Path, tests: &[&Path]) -> Option<String> {
    let own: Vec<&Path> =
        tests.iter().copied().filter(|test| subject_of(test) == subject_of(source)).collect();
    registry.all().find_map(|tool| tool.narrow_command(line, source, &own, tests))
}
