//! Where the lines of the debug log go: to `.falsum/debug.log` once a run has locked that folder, with secrets masked.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;

use crate::secrets::Secrets;

const NAME: &str = "debug.log";
/// A log that grows past this moves to `debug.log.old`, so the two files hold the end of a long run.
const MOST_BYTES: usize = 64 << 20;
/// Of the lines from before the file is open. A command that never opens it needs none of them.
const MOST_WAITING: usize = 1000;

struct Log {
    secrets: Arc<Secrets>,
    file: Option<(PathBuf, File)>,
    written: usize,
    waiting: Vec<String>,
}

static LOG: LazyLock<Mutex<Log>> = LazyLock::new(|| {
    Mutex::new(Log {
        secrets: Arc::new(Secrets::of_environment()),
        file: None,
        written: 0,
        waiting: Vec::new(),
    })
});

/// Adds a line, and gives it with its secrets masked. A log that cannot be written stops nothing.
pub fn write(line: &str) -> String {
    let secrets = Arc::clone(&LOG.lock().secrets);
    let line = secrets.mask(line);
    let _ = LOG.lock().append(&line);
    line
}

/// Starts the file anew, with the lines so far.
pub(crate) fn open(folder: &Path, secrets: &Arc<Secrets>) {
    let (mut log, path) = (LOG.lock(), folder.join(NAME));
    let _ = fs::remove_file(path.with_extension("log.old"));
    (log.secrets, log.written) = (Arc::clone(secrets), 0);
    log.file = create(&path).ok().map(|file| (path, file));
    let _ = std::mem::take(&mut log.waiting).iter().try_for_each(|line| log.append(&secrets.mask(line)));
}

/// Call it before the folder's lock is released.
pub(crate) fn close() {
    LOG.lock().file = None;
}

fn create(path: &Path) -> io::Result<File> {
    let _ = fs::remove_file(path);
    File::options().write(true).create_new(true).mode(0o600).open(path)
}

impl Log {
    fn append(&mut self, line: &str) -> io::Result<()> {
        let Some((path, file)) = &mut self.file else {
            self.waiting.extend((self.waiting.len() < MOST_WAITING).then(|| line.to_owned()));
            return Ok(());
        };
        if self.written > MOST_BYTES {
            fs::rename(&path, path.with_extension("log.old"))?;
            (*file, self.written) = (create(path)?, 0);
        }
        self.written += line.len();
        file.write_all(line.as_bytes())
    }
}
