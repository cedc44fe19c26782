//! Confinement on macOS, by the system's sandbox profile. Nothing follows the commands there, so nothing is undone.

use std::io;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use rustix::process::Pid;

use super::{Area, Effects, Policy, Usage};
use crate::start::{Setup, start};

const PROGRAM: &str = "/usr/bin/sandbox-exec";

pub(super) struct Enforcer {
    arguments: Vec<String>,
}

impl Enforcer {
    pub fn start(policy: &Policy) -> io::Result<Self> {
        let mut profile =
            "(version 1) (allow default) (deny file-write*) (deny signal) (allow signal (target same-sandbox))"
                .to_owned();
        // A later rule wins, so an inner area comes after the one around it.
        let mut areas: Vec<_> = policy.areas.iter().filter(|(_, area)| *area != Area::Temporary).collect();
        areas.sort_by_key(|(path, _)| path.as_os_str().len());
        let mut arguments = Vec::new();
        for (index, (path, area)) in areas.into_iter().enumerate() {
            let rule = if *area == Area::Closed { "deny" } else { "allow" };
            profile += &format!(" ({rule} file-write* (subpath (param \"P{index}\")))");
            arguments.extend(["-D".to_owned(), format!("P{index}={}", path.display())]);
        }
        arguments.extend(["-p".to_owned(), profile]);
        Ok(Self { arguments })
    }

    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(PROGRAM);
        command.args(&self.arguments).arg(program);
        command
    }

    pub fn spawn(&self, command: Command, setup: Setup) -> io::Result<Pid> {
        start(command, setup)
    }

    pub fn begin(&self, _: Option<Usage>, _: bool) -> io::Result<()> {
        Ok(())
    }

    pub fn waited(&self) -> Duration {
        Duration::ZERO
    }

    pub fn stop_waiting(&self) {}

    pub fn has_used_network(&self) -> bool {
        true
    }

    pub fn has_used_temporary(&self) -> bool {
        false
    }

    pub fn finish(&self, _: bool, _: bool) -> io::Result<Effects> {
        Ok(Effects::default())
    }
}
