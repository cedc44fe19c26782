//! The one build: every mutant behind a switch, and the compiler asked until it accepts what is left.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use cargo_metadata::diagnostic::Diagnostic;
use falsum_core::runner::{
    BuildDepth, Capabilities, Isolation, Preparation, Prepared, Settling, SharedMemory, StartCost, StepRate,
};
use falsum_core::{Error, Event, Result, excerpt};
use falsum_sandbox::Overlay;

use super::instrumenter::{Instrumenter, code, is_stop};
use super::manifests;
use super::messages::{is_long_constant, summary};
use super::runner::{Attempt, CargoRunner};
use crate::common::instrument::{UNTRACKED_MEMORY, any_holds};

const MAX_ROUNDS: usize = 60;
const STEP_RATE: StepRate = StepRate { floor: 10_000_000, per_second: 5e8 };
const NOT_CONSTANT: &str = "E0015";

pub fn prepare(cargo: &CargoRunner, mut job: Preparation) -> Result<Prepared> {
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
            Error::BuildFails { output: said }
        })?,
    };
    if cargo.serves {
        return Ok(prepared);
    }
    manifests::drop_empty_unit_tests(cargo, &mut job, &mut prepared)?;
    let isolation = if cargo.isolated { Isolation::ProcessPerTest } else { Isolation::SharedProcess };
    let capabilities = Capabilities {
        isolation,
        start_cost: StartCost::Low,
        step_rate: STEP_RATE,
        settling: Settling::Switched,
        stops_between_tests: false,
    };
    Ok(Prepared { capabilities, build_time: began.elapsed(), ..prepared })
}

/// Gives the last attempt if the project does not build even without switches.
fn build(
    cargo: &CargoRunner,
    job: &mut Preparation,
    base: Overlay,
) -> Result<std::result::Result<Prepared, Attempt>> {
    let untracked_path = job.host.writable_file_at(&job.host.folder().join(UNTRACKED_MEMORY))?;
    let mut instrumenter = Instrumenter::new(cargo, job, &untracked_path)?;
    let untracked = SharedMemory::create(untracked_path, instrumenter.last_site)?;
    let mut narrowed = None;
    for round in 1.. {
        let (overlay, renderings) = instrumenter.render(job, &base, narrowed.as_ref());
        job.mirror.sync(job.host.snapshot(), &overlay)?;
        let mut attempt = cargo.attempt(job.worker, job.mirror, BuildDepth::Full, None, false)?;
        attempt.messages.errors.retain(|error| !is_stop(error));
        let errors = &attempt.messages.errors;
        job.mirror.keep_products(job.host.snapshot());
        let was_narrowed = narrowed.take().is_some();
        if was_narrowed && errors.is_empty() {
            announce_round(job, round + 1);
            continue;
        }
        // A doctest can need a `const fn` too.
        let said =
            errors.iter().filter(|error| code(error) == NOT_CONSTANT).map(|error| error.message.as_str());
        let needs_const = instrumenter.constants.read_compiler_message(
            &said.chain([attempt.messages.text.as_str()]).collect::<Vec<_>>().join("\n"),
        );
        instrumenter.apply_constants();
        if let Some(groups) = attempt.groups.take().filter(|_| !needs_const) {
            if let Some(path) = instrumenter
                .markers
                .inputs(job.mirror)
                .iter()
                .find(|path| !job.mirror.is_view() && instrumenter.is_original_of_mutated(cargo, path))
            {
                return Err(Error::LoadsOriginal(path.into()));
            }
            let programs = attempt.messages.tests.keys().filter_map(|path| {
                Some(job.mirror.own_path(path.strip_prefix(job.mirror.seen_root()).ok()?))
            });
            let (placements, last_site) = (instrumenter.placements(job), instrumenter.last_site);
            return Ok(Ok(Prepared {
                base,
                overlay,
                groups,
                placements,
                last_site,
                entries: instrumenter.entries(),
                untracked_memory: Some(untracked),
                embeds_source: job.switching && any_holds(programs, &instrumenter.markers.as_text())?,
                ..Prepared::default()
            }));
        }
        let errors: Vec<&Diagnostic> =
            errors.iter().filter(|error| !needs_const || code(error) != NOT_CONSTANT).collect();
        for error in &errors {
            let place = error.spans.first().map(|span| format!("{}:{}", span.file_name, span.line_start));
            tracing::debug!(round, place, error = summary(error), "the compiler has refused");
        }
        let moved = round < MAX_ROUNDS
            && (instrumenter.handle_errors(job.mirror.seen_root(), &renderings, &errors) || needs_const);
        if !moved && was_narrowed {
            tracing::debug!("the errors may come from the code that was left out, so all is built next");
        } else if !moved && errors.iter().any(|error| is_long_constant(error)) {
            cargo.has_long_constant.store(true, Relaxed);
        } else if !moved
            && !instrumenter.withdraw(job.mirror.seen_root(), if round < MAX_ROUNDS { &errors } else { &[] })
        {
            // The user should read errors in the code as it was written.
            job.mirror.sync(job.host.snapshot(), &base)?;
            return Ok(Err(cargo
                .attempt(job.worker, job.mirror, BuildDepth::Quick, None, false)
                .map(|plain| if plain.groups.is_some() { attempt } else { plain })?));
        }
        // After the first round, nearly every function has had an error.
        if moved && !needs_const && round > 1 {
            narrowed = instrumenter.narrowed(cargo, job.mirror.seen_root(), &attempt.messages);
        }
        if !errors.is_empty() || needs_const {
            announce_round(job, round + 1);
        }
    }
    unreachable!("the rounds end once nothing is left to withdraw")
}

fn announce_round(job: &Preparation, round: usize) {
    (job.observe)(Event::Step(format!("Building again without what the compiler refused (round {round})")));
}
