//! Writes to a temporary folder of the system that no overlay covers. What is there already is the user's.

use std::fs::{self, File, Metadata};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use super::writes::{Write, refuse};
use super::{Decision, Monitor, Run};

/// `F_SETSIG`, which the C library's bindings lack.
const SET_SIGNAL: i32 = 10;

impl Monitor {
    /// A suite often writes over what its last run has left. So a mutant may change a file that was there if the
    /// unmutated code does, and no program has it open. That is undone too.
    pub(super) fn write_temporary(
        &self,
        run: &mut Run,
        path: &Path,
        facts: Option<Metadata>,
        write: Write,
    ) -> Decision {
        if self.policy.is_server {
            return self.write_for_server(run, path, facts, write);
        } else if run.journal.covers(path) {
            return Ok(());
        } else if write != (Write::Create { is_unique: true }) {
            self.take_turn()?;
        }
        if let Some(facts) = facts {
            let is_usual = run.usual.as_ref().is_none_or(|usual| usual.temporary_files.contains(path));
            // A socket or a pipe cannot be put back, and writing to one does not change it.
            let is_special = !(facts.is_file() || facts.is_dir() || facts.is_symlink());
            let is_safe =
                if is_special { matches!(write, Write::Open { .. }) } else { !is_in_use(path, &facts) };
            if !(is_usual && is_safe) {
                return refuse(run, path.to_owned(), Some(facts), write);
            }
            run.effects.usage.temporary_files.extend(path.to_str().map(PathBuf::from));
            if is_special {
                return Ok(());
            }
        }
        Ok(run.journal.save(path, write.extent())?)
    }

    /// A server's commands have a supervisor each, so what they have made is noted in the run's folder.
    fn write_for_server(
        &self,
        run: &mut Run,
        path: &Path,
        facts: Option<Metadata>,
        write: Write,
    ) -> Decision {
        let note = |path: &Path| {
            self.policy.run_folder.join(format!("made-{}", blake3::hash(path.as_os_str().as_encoded_bytes())))
        };
        match facts {
            _ if path.ancestors().any(|above| note(above).exists()) => Ok(()),
            None => Ok(fs::write(note(path), "")?),
            facts => refuse(run, path.to_owned(), facts, write),
        }
    }
}

/// The kernel grants a lease only on a file that nobody else has open.
fn is_in_use(path: &Path, facts: &Metadata) -> bool {
    let Some(file) = facts.is_file().then(|| File::open(path).ok()).flatten() else { return false };
    // SAFETY: both calls take numbers. The lease ends with the file, and the signal that may come of it is ignored.
    let leased = unsafe {
        libc::fcntl(file.as_raw_fd(), SET_SIGNAL, libc::SIGURG);
        libc::fcntl(file.as_raw_fd(), libc::F_SETLEASE, libc::F_WRLCK)
    };
    leased != 0 && std::io::Error::last_os_error().raw_os_error() == Some(libc::EAGAIN)
}
