//! Asking Go's own type checker which mutants compile, and where a switch for each can go.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use falsum_core::runner::Preparation;
use falsum_core::{Error, Result, excerpt};
use falsum_mutate::Span;
use falsum_mutate::go::SwitchKind;
use falsum_sandbox::{Launch, at_path};
use serde::Deserialize;
use serde_json::json;

use super::runner::GoRunner;
use crate::common::instrument::embedded;
use crate::common::tools::run_step;

const HELPER: &[(&str, &str)] = embedded!("go/runtime/places": "main.go", "check.go", "host.go");

#[derive(Deserialize)]
pub struct Analysis {
    /// One for each subject.
    pub places: Vec<Place>,
    /// The name of the package that each file is in.
    pub packages: HashMap<String, String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Place {
    Unviable(String),
    Unbuilt,
    Constant,
    Cgo,
    Unknown,
    Host { start: usize, end: usize, form: SwitchKind },
}

impl Place {
    pub fn host(&self) -> Option<(Span, SwitchKind)> {
        match self {
            Self::Host { start, end, form } => Some(((*start..*end).into(), form.clone())),
            _ => None,
        }
    }
}

/// The mirror must hold the sources as they were written.
pub fn analyse(go: &GoRunner, job: &mut Preparation) -> Result<Analysis> {
    let folder = job.host.install("go-places", HELPER)?;
    let (program, request, answer) = (
        job.mirror.side_folder().join("places"),
        job.worker.scratch().join("mutants.json"),
        job.worker.scratch().join("places.json"),
    );
    let mutants = job.subjects.iter().map(|subject| {
        let (span, path) = (subject.mutant.span, Path::new(&subject.file.path));
        json!({ "file": path, "start": span.start, "end": span.end, "text": subject.mutant.replacement })
    });
    fs::write(&request, json!(mutants.collect::<Vec<_>>()).to_string()).map_err(at_path(&request))?;
    // The helper must be built by the toolchain that the project picks, and apart from its module.
    let mut build = Launch { folder, ..job.mirror.launch(go.root.join("bin/go")) }
        .args(["build", "-ldflags=-s -w", "-o", &program.to_string_lossy()])
        .args(HELPER.iter().map(|(name, _)| *name));
    build =
        build.env("GO111MODULE", "off").env("GOWORK", "off").env("GOFLAGS", "").env("GOTOOLCHAIN", "local");
    let mut ask = go
        .launch(program, job.mirror)
        .args([request.to_string_lossy()])
        .args(go.build_flags())
        .args(go.patterns(job.mirror));
    ask.stdout_file = Some(answer.clone());
    for launch in [build, ask] {
        if let Some(finished) = run_step(job.worker, launch, None)? {
            return Err(go.does_not_build(&excerpt(&finished.output)));
        }
    }
    serde_json::from_slice(&fs::read(&answer).map_err(at_path(&answer))?)
        .map_err(|error| Error::Io(error.into()))
}
