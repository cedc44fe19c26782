//! The one build: every mutant behind a switch, and the compiler asked until it accepts what is left.

use std::time::Instant;

use cargo_metadata::diagnostic::Diagnostic;
use falsum_sandbox::Overlay;

use super::switchboard::{Switchboard, code, rust_text};
use super::{Attempt, Cargo, loads_original, manifests};
use crate::page::Page;
use crate::runner::setup::unbuilt;
use crate::runner::woven::STRAY_PAGE;
use crate::runner::{Depth, Habits, Pace, Preparation, Prepared, excerpt};
use crate::{Error, Event, Result};

const MAX_ROUNDS: usize = 60;
const PACE: Pace = Pace { floor: 10_000_000, per_second: 5e8 };
const NOT_CONSTANT: &str = "E0015";

pub fn prepare(cargo: &Cargo, mut job: Preparation) -> Result<Prepared> {
    let began = Instant::now();
    (job.observe)(Event::building(job.switching));
    let whole = manifests::relocated(cargo, &job);
    let mut prepared = None;
    if let Some(pruned) = manifests::without_benchmark_dependencies(cargo, &mut job, &whole)? {
        prepared = build(cargo, &mut job, pruned)?.ok();
    }
    let mut prepared = match prepared {
        Some(prepared) => prepared,
        None => build(cargo, &mut job, whole)?.map_err(|attempt| {
            if attempt.finished.output.contains("Usage: cargo test") {
                return Error::Usage(format!(
                    "`cargo test` does not take the arguments after `--`:\n{}",
                    excerpt(&attempt.finished.output)
                ));
            }
            let said = format!("{}{}", attempt.messages.rendered_errors(), excerpt(&attempt.finished.output));
            unbuilt(&said)
        })?,
    };
    if cargo.serves {
        return Ok(prepared);
    }
    manifests::drop_empty_unit_tests(cargo, &mut job, &mut prepared)?;
    let shares_state = job
        .state
        .snapshot
        .files()
        .filter_map(|path| rust_text(job.state.snapshot.root(), path))
        .any(|text| has_globals(&text));
    let habits = Habits { isolated: cargo.isolated, shares_state, pace: PACE, ..Habits::default() };
    Ok(Prepared { habits, build_time: began.elapsed(), ..prepared })
}

/// Gives the last attempt if the project does not build even without switches.
fn build(
    cargo: &Cargo,
    job: &mut Preparation,
    base: Overlay,
) -> Result<std::result::Result<Prepared, Attempt>> {
    let stray_path = job.state.page_at(&job.state.folder.join(STRAY_PAGE))?;
    let mut switchboard = Switchboard::new(cargo, job, &stray_path)?;
    let stray_page = Page::create(stray_path, switchboard.last_site)?;
    for round in 1.. {
        let (overlay, renderings) = switchboard.render(job, &base);
        job.mirror.sync(&job.state.snapshot, &overlay)?;
        let mut attempt = cargo.attempt(job.worker, job.mirror, Depth::Full, None, false)?;
        let errors = &attempt.messages.errors;
        job.mirror.keep_products(&job.state.snapshot);
        // A doctest can need a `const fn` too.
        let said =
            errors.iter().filter(|error| code(error) == NOT_CONSTANT).map(|error| error.message.as_str());
        let needs_const = switchboard
            .constants
            .learn(&said.chain([attempt.messages.text.as_str()]).collect::<Vec<_>>().join("\n"));
        switchboard.pin();
        if let Some(groups) = attempt.groups.take().filter(|_| !needs_const) {
            if let Some(path) = switchboard
                .markers
                .inputs(job.mirror)
                .iter()
                .find(|path| !job.mirror.is_view() && switchboard.is_original_of_mutated(cargo, path))
            {
                return Err(loads_original(path));
            }
            let (fates, last_site) = (switchboard.fates(job), switchboard.last_site);
            return Ok(Ok(Prepared {
                base,
                overlay,
                groups,
                fates,
                last_site,
                entries: switchboard.entries(),
                stray_page: Some(stray_page),
                ..Prepared::default()
            }));
        }
        let errors: Vec<&Diagnostic> =
            errors.iter().filter(|error| !needs_const || code(error) != NOT_CONSTANT).collect();
        let moved = round < MAX_ROUNDS
            && (switchboard.blame(job.mirror.seen_root(), &renderings, &errors) || needs_const);
        if !moved
            && !switchboard.withdraw(job.mirror.seen_root(), if round < MAX_ROUNDS { &errors } else { &[] })
        {
            // The user should read errors in the code as it was written.
            job.mirror.sync(&job.state.snapshot, &base)?;
            return Ok(Err(cargo
                .attempt(job.worker, job.mirror, Depth::Quick, None, false)
                .map(|plain| if plain.groups.is_some() { attempt } else { plain })?));
        }
        if !errors.is_empty() || needs_const {
            (job.observe)(Event::Step(format!(
                "Building again without what the compiler refused (round {})",
                round + 1
            )));
        }
    }
    unreachable!("the rounds end once nothing is left to withdraw")
}

fn has_globals(text: &str) -> bool {
    let declares = |line: &str| {
        line.split_whitespace().take(3).any(|word| word == "static") && !line.trim_start().starts_with("//")
    };
    text.lines().any(declares) || text.contains("set_var") || text.contains("set_current_dir")
}
