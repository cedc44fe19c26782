//! A unit: a part of the project that one tool builds and tests on its own.

use std::any::Any;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Ecosystem;
use crate::RelativePath;
use crate::runner::Host;

/// What an ecosystem has read while it detected a unit, and wants back later.
pub type Details = Option<Box<dyn Any + Send + Sync>>;

pub struct Unit {
    /// Leads from the project's root to the unit.
    pub folder: RelativePath,
    /// Where its files are read.
    pub path: PathBuf,
    pub ecosystem: &'static dyn Ecosystem,
    /// The folders of a workspace's packages, from the unit's own.
    pub members: Vec<PathBuf>,
    pub details: Details,
}

pub struct Root {
    pub folder: PathBuf,
    /// They come back in the [`Candidate`] for the root.
    pub details: Details,
}

impl Root {
    pub fn at(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), details: None }
    }
}

pub struct Candidate<'a> {
    pub folder: &'a Path,
    /// The folders of this ecosystem's units that hold this one, the outermost first.
    pub outer: &'a [&'a Path],
    pub details: Details,
    /// This is the root, and no manifest has led to any tests. An ecosystem that needs no manifest may take it.
    pub is_last_resort: bool,
}

pub enum Detected {
    Nothing,
    Unit(Details),
    /// The folder is a package of the workspace that has this index in [`Candidate::outer`].
    Member(usize),
}

impl Detected {
    pub fn unit_if(is_unit: bool) -> Self {
        if is_unit { Self::Unit(None) } else { Self::Nothing }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tests {
    Found,
    /// No file is named like a test, but the tool may know of some.
    Unknown,
    Absent,
}

/// What a runner is made from.
#[derive(Clone)]
pub struct Setup {
    /// The files and folders of the whole project.
    pub host: Arc<dyn Host>,
    /// The unit's folder in the user's own tree.
    pub original: PathBuf,
    /// Where its manifests are read.
    pub content: PathBuf,
    /// The arguments after `--`.
    pub args: Vec<String>,
    /// Only the fallback gets this.
    pub test_cmd: Option<String>,
    pub build_cmd: Option<String>,
    pub skip_test: Vec<String>,
    /// Each test is to get a process of its own.
    pub isolate: bool,
    /// The code is built to run as a server, with no tests, and its mutants are switched while it runs.
    pub serves: bool,
}
