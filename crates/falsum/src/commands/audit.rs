//! `audit`: replays stored verdicts with a build each, and reports any that differ.

use falsum_core::Result;
use falsum_engine::Sample;
use falsum_mutate::Lines;
use falsum_sandbox::Stop;
use serde_json::json;

use super::Context;
use crate::exit::Exit;
use crate::flags::{Format, Out, Sampling};
use crate::progress::Progress;
use crate::report::diff::Diff;
use crate::report::{findings, plural, write_json};

pub fn audit(context: &Context, sampling: Sampling, out: Out) -> Result<Exit> {
    let (sampling, destination) = (sampling.or(&context.config.audit), context.brief_destination(out)?);
    let sample = Sample {
        size: sampling.sample.map_or(20, usize::from),
        seed: sampling.seed.unwrap_or(1),
        jobs: sampling.jobs.or(context.config.how.jobs).map(|jobs| jobs.0.0),
        output: destination.file.clone(),
        access: context.config.access(),
    };
    let progress = Progress::new();
    let audit = falsum_engine::audit(context.project, &sample, &Stop::on_signals()?, &|event| {
        progress.observe(event)
    })?;
    drop(progress);
    let replayed = audit.sample.mutants().count();
    let wrong: Vec<_> = audit
        .sample
        .mutants()
        .filter_map(|(file, judged)| Some((file, judged, *audit.disagreements.get(&judged.mutant.id)?)))
        .collect();
    destination.write(|out| match destination.format {
        Format::Ids => wrong.iter().try_for_each(|(_, judged, _)| writeln!(out, "{}", judged.mutant.id)),
        Format::Json => {
            let entries = wrong.iter().map(|(file, judged, found)| {
                json!({ "id": judged.mutant.id.to_string(), "path": file.path, "stored": judged.judgement.verdict.name(), "replayed": found.name() })
            });
            write_json(out, &json!({ "replayed": replayed, "disagreements": entries.collect::<Vec<_>>() }))
        }
        _ => {
            for (file, judged, found) in &wrong {
                let lines = Lines::new(&file.source);
                writeln!(out, "{}", findings::headline(file, &lines, judged))?;
                Diff::new(&file.source, &lines, &judged.mutant).write(out, 8)?;
                writeln!(out, "        With a build of its own: {}\n", findings::coloured(*found, found.name()))?;
            }
            writeln!(out, "Replayed {} on the plain path: {}.", plural(replayed, "verdict"), plural(wrong.len(), "disagreement"))
        }
    })?;
    Ok(if wrong.is_empty() { Exit::Done } else { Exit::Failed })
}
