//! Taking turns at files that workers share. Runs go side by side until one is about to write there. That one is
//! paused until the others have ended, and no other begins until its writes are undone.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::time::{Duration, Instant};

use crate::at_path;

const PAUSE: Duration = Duration::from_micros(300);
/// A paused test may hold a lock, as in a database, that another waits for with no time limit.
const LONGEST_WAIT: Duration = Duration::from_secs(300);

pub(crate) struct Turns {
    /// Each run holds it, shared or alone.
    lock: File,
    /// Held by a run that waits to be alone, so that no others keep coming before it.
    queue: File,
    is_running: AtomicBool,
    is_alone: AtomicBool,
    /// The next run is likely to write as well. It is alone from its start, since a pause may make a test time out.
    has_written: AtomicBool,
    is_ending: AtomicBool,
    waited_micros: AtomicU64,
}

impl Turns {
    pub fn open(run_folder: &Path) -> io::Result<Self> {
        let open = |name: &str| {
            let path = run_folder.join(name);
            File::options().create(true).append(true).open(&path).map_err(at_path(&path))
        };
        let no = AtomicBool::default;
        Ok(Self {
            lock: open("turn")?,
            queue: open("queue")?,
            is_running: no(),
            is_alone: no(),
            has_written: no(),
            is_ending: no(),
            waited_micros: AtomicU64::new(0),
        })
    }

    pub fn begin(&self) -> io::Result<()> {
        let is_alone = self.has_written.swap(false, SeqCst);
        self.queue.lock()?;
        if is_alone { self.lock.lock() } else { self.lock.lock_shared() }?;
        self.queue.unlock()?;
        self.is_alone.store(is_alone, SeqCst);
        self.is_ending.store(false, SeqCst);
        self.waited_micros.store(0, SeqCst);
        self.is_running.store(true, SeqCst);
        Ok(())
    }

    /// Waits until no run is going on, and lets none begin until the result is dropped.
    pub fn exclude_runs(run_folder: &Path) -> io::Result<Self> {
        let turns = Self::open(run_folder)?;
        turns.queue.lock().and_then(|()| turns.lock.lock())?;
        Ok(turns)
    }

    /// Whether this run may write now.
    pub fn is_ours(&self) -> bool {
        let is_ours = self.is_running.load(SeqCst) && self.is_alone.load(SeqCst);
        self.has_written.fetch_or(is_ours, SeqCst);
        is_ours
    }

    /// Waits a moment for a turn. Gives false if there will be none.
    pub fn wait(&self) -> bool {
        if self.is_ending.load(SeqCst) {
            return false;
        }
        let began = Instant::now();
        std::thread::sleep(if self.is_running.load(SeqCst) { PAUSE } else { 10 * PAUSE });
        self.waited_micros.fetch_add(began.elapsed().as_micros() as u64, SeqCst);
        true
    }

    /// Must not be called at the same time as [`Turns::end`]. Between runs, a warm process gets no turn.
    pub fn try_to_take(&self) {
        if self.is_running.load(SeqCst) && !self.is_alone.load(SeqCst) {
            let _ = self.lock.unlock();
            let is_ours = self.queue.try_lock().is_ok() && self.lock.try_lock().is_ok();
            if is_ours || self.waited() > LONGEST_WAIT {
                let _ = self.queue.unlock();
                self.is_alone.store(true, SeqCst);
            }
        }
    }

    pub fn waited(&self) -> Duration {
        Duration::from_micros(self.waited_micros.load(SeqCst))
    }

    pub fn stop_waiting(&self) {
        self.is_ending.store(true, SeqCst);
    }

    pub fn end(&self) -> io::Result<()> {
        self.is_running.store(false, SeqCst);
        self.queue.unlock().and_then(|()| self.lock.unlock())
    }
}
