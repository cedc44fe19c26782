//! Where runs are performed: the browser, the app, and what must not leak from either.

mod app;
mod browser;
mod install;
mod performer;
mod rig;
mod secrets;
mod subject;
mod trace;

pub use app::App;
pub use browser::Browser;
pub use performer::Performer;
pub use rig::{Haste, Moment, Rig};
pub use secrets::Secrets;
pub use subject::Subject;

use std::path::PathBuf;

use falsum_sandbox::Stop;

use crate::hindrance::Hindrance;
use crate::{Library, Settings};

/// What all workers share.
pub struct Stage<'a> {
    pub settings: &'a Settings,
    pub library: &'a Library,
    pub browser: Browser,
    pub secrets: Secrets,
    pub stop: &'a Stop,
    pub rig: Option<&'a dyn Rig>,
}

impl Stage<'_> {
    pub fn tell(&self, moment: Moment) -> std::io::Result<()> {
        self.rig.map_or(Ok(()), |rig| rig.notice(moment))
    }

    fn haste(&self) -> Option<Haste> {
        self.rig?.haste()
    }
}

/// Why a run could not be finished.
#[derive(Debug)]
pub enum Mishap {
    /// This run is lost, and the next may fare better.
    Failed(Hindrance),
    Fatal(crate::Error),
}

impl<E: Into<crate::Error>> From<E> for Mishap {
    fn from(error: E) -> Self {
        Self::Fatal(error.into())
    }
}

fn tail(output: &str) -> String {
    falsum_sandbox::last_lines(output, 20)
}

/// The files of a run that was recorded.
#[derive(Clone, Debug, Default)]
pub struct Recording {
    pub folder: PathBuf,
    /// Starts the name of each file.
    pub prefix: String,
}
