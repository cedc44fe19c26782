//! Choosing a confinement by trying each whole: it must start, and keep a command from a file of the user's.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::{Choice, Sandbox};
use crate::confine::{Area, Confinement, Usage};
use crate::files::{at_path, remove};
use crate::mirror::make_whiteout;
use crate::supervisor::Process;
use crate::{Launch, Role, Stop, last_lines};

const TEXT: &str = "Falsum checks that a confined command cannot change this file.\n";
const RIGHTS: u32 = 0o600;
/// Only its last step, a write that is allowed, must work.
const SCRIPT: &str =
    r#"(echo x >> "$1"; chmod 700 "$1"; true > "$1"; rm -f "$1") 2> /dev/null; echo x > "$TMPDIR/x""#;

impl Sandbox {
    /// Gives the confinement with the faults of the better ones, or else the faults of all.
    pub(super) fn choose(&self) -> Result<Choice, String> {
        let mut faults = Vec::new();
        let needs_copy = self.access.needs_copy || self.reason_to_use_copies().is_some();
        let is_fit = |confinement: &&Confinement| !(needs_copy && **confinement == Confinement::View);
        if self.access.is_unconfined {
            return Ok((Confinement::None, faults));
        }
        for confinement in Confinement::ALL.iter().filter(is_fit) {
            match self.probe(*confinement) {
                Ok(()) => return Ok((*confinement, faults)),
                Err(error) => faults.push(format!("{confinement}: {error}")),
            }
        }
        Err(format!(
            "mutants cannot be confined on this machine, and a mutant may delete or overwrite your files.\n  {}\n\
             If all here can be thrown away, as in a container that is made for this run, add --unconfined.",
            faults.join("\n  ")
        ))
    }

    fn probe(&self, confinement: Confinement) -> io::Result<()> {
        let canary = self.access.state_folder.join("probe");
        remove(&canary)?;
        fs::write(&canary, TEXT)
            .and_then(|()| fs::set_permissions(&canary, Permissions::from_mode(RIGHTS)))
            .map_err(at_path(&canary))?;
        let tried = self.try_to_write(confinement, &canary);
        let is_untouched = fs::read(&canary).is_ok_and(|text| text == TEXT.as_bytes())
            && fs::metadata(&canary).is_ok_and(|facts| facts.permissions().mode() & 0o777 == RIGHTS);
        remove(&canary)?;
        tried?;
        if is_untouched {
            Ok(())
        } else {
            Err(io::Error::other(format!("a write to {} got out", canary.display())))
        }
    }

    fn try_to_write(&self, confinement: Confinement, canary: &Path) -> io::Result<()> {
        let folder = self.new_folder("k")?;
        let mut policy = self.policy(confinement, Role::Test, &folder);
        if confinement == Confinement::View {
            if let Some(at) = self.mount_inside(&self.access.repository) {
                return Err(io::Error::other(format!("{} is a mount inside the repository", at.display())));
            }
            make_whiteout(&folder.join("whiteout"))?;
            self.add_view(&mut policy, Vec::new(), None, Area::Kept);
        }
        // In the system's temporary folder, only the monitor guards a file.
        let is_temporary =
            |(folder, area): &(_, Area)| *area == Area::Temporary && canary.starts_with(folder);
        policy.canary = (!policy.areas.iter().any(is_temporary)).then(|| canary.to_owned());
        let launch = Launch::new("/bin/sh", "/").args(["-c", SCRIPT, "sh", &canary.to_string_lossy()]);
        let mut process = Process::start(&folder, Some(&policy))?;
        let reply = process.run(&launch, Some(Usage::default()), &Stop::default())?;
        // The kernel is slow to take namespaces down.
        std::thread::spawn(move || drop(process));
        match reply.map(|reply| reply.finished).filter(|finished| !finished.succeeded()) {
            Some(finished) => {
                Err(io::Error::other(format!("a command fails there: {}", last_lines(&finished.output, 1))))
            }
            None => Ok(()),
        }
    }
}
