//! What Cargo prints during a build: errors, the test programs that it made, and rustdoc's report.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use cargo_metadata::{Artifact, Message};
use falsum_sandbox::at_path;

use super::toolchain::LONG_CONSTANT;

#[derive(Default)]
pub struct Messages {
    /// Errors about the code, each once.
    pub errors: Vec<Diagnostic>,
    /// Errors about something else, such as the linker.
    other_errors: Vec<String>,
    pub tests: HashMap<PathBuf, Artifact>,
    pub manifests: Vec<PathBuf>,
    /// The roots of the crates with errors.
    pub failed_roots: HashSet<PathBuf>,
    /// The roots of the crates that were built, other than build scripts.
    pub built_roots: HashSet<PathBuf>,
    pub built: bool,
    pub text: String,
}

impl Messages {
    /// With `refuses_long_constants`, the warning of such a constant counts as an error.
    pub fn read(log: &Path, refuses_long_constants: bool) -> io::Result<Self> {
        let mut messages = Self::default();
        let mut seen = HashSet::new();
        for message in Message::parse_stream(BufReader::new(File::open(log).map_err(at_path(log))?)) {
            match message? {
                Message::CompilerMessage(said)
                    if matches!(said.message.level, DiagnosticLevel::Error | DiagnosticLevel::Ice)
                        || (refuses_long_constants && is_long_constant(&said.message)) =>
                {
                    messages.failed_roots.insert(said.target.src_path.into());
                    let mut error = said.message;
                    // Explanations run to pages, and a switched line is as long as all its copies.
                    error.code.iter_mut().for_each(|code| code.explanation = None);
                    shed_text(&mut error);
                    if error.spans.is_empty() {
                        messages.other_errors.extend(error.rendered);
                    } else if seen.insert((
                        error.message.clone(),
                        error
                            .spans
                            .iter()
                            .map(|at| (at.file_name.clone(), at.byte_start))
                            .collect::<Vec<_>>(),
                    )) {
                        messages.errors.push(error);
                    }
                }
                Message::CompilerArtifact(artifact) => {
                    messages.built_roots.extend(
                        (!artifact.target.is_custom_build()).then(|| artifact.target.src_path.clone().into()),
                    );
                    messages.manifests.push(artifact.manifest_path.clone().into());
                    if let Some(program) = artifact.executable.clone().filter(|_| artifact.profile.test) {
                        messages.tests.insert(program.into(), artifact);
                    }
                }
                Message::BuildFinished(end) => messages.built = end.success,
                Message::TextLine(line) => messages.text.extend([&line, "\n"]),
                _ => {}
            }
        }
        Ok(messages)
    }

    pub fn rendered_errors(&self) -> String {
        self.errors
            .iter()
            .filter_map(|error| error.rendered.as_ref())
            .chain(&self.other_errors)
            .take(5)
            .map(String::as_str)
            .collect()
    }
}

pub fn is_long_constant(message: &Diagnostic) -> bool {
    message.code.as_ref().is_some_and(|code| code.code == LONG_CONSTANT)
}

fn shed_text(error: &mut Diagnostic) {
    for mut span in &mut error.spans {
        span.text = Vec::new();
        while let Some(expansion) = &mut span.expansion {
            span = &mut expansion.span;
            span.text = Vec::new();
        }
    }
    if let Some(rendered) = error.rendered.as_mut().filter(|rendered| rendered.len() > 4096) {
        *rendered = rendered.chars().take(4096).collect();
    }
    error.children.iter_mut().for_each(shed_text);
}

pub fn summary(error: &Diagnostic) -> String {
    match &error.code {
        Some(code) => format!("error[{}]: {}", code.code, error.message),
        None => format!("error: {}", error.message),
    }
}

/// The first error in plain output that shows rustc refusing the code, as against crashing or being killed.
pub fn compile_error_in(output: &str) -> Option<String> {
    let refused = output
        .lines()
        .any(|line| line.starts_with("error") && line.contains("due to") && line.contains("previous error"));
    let first = output.lines().find(|line| line.starts_with("error"));
    first.filter(|line| refused && !line.contains("linking with")).map(str::to_owned)
}
