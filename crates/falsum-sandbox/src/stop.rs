//! The shared signal that tells all work to end: an interrupt, a deadline or a failure.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StopReason {
    Interrupted,
    TimeLimit,
    Abandoned,
}

#[derive(Clone, Debug, Default)]
pub struct Stop {
    interrupted: Arc<AtomicBool>,
    abandoned: Arc<AtomicBool>,
    deadline: Arc<OnceLock<Instant>>,
    whole: Option<Arc<Self>>,
}

impl Stop {
    /// A stop that Ctrl-C, TERM and a closed terminal set off.
    pub fn on_signals() -> io::Result<Self> {
        let stop = Self::default();
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            signal_hook::flag::register(signal, Arc::clone(&stop.interrupted))?;
        }
        Ok(stop)
    }

    /// A stop for the next piece of work, which only shares the signals with this one.
    pub fn renewed(&self) -> Self {
        Self { interrupted: Arc::clone(&self.interrupted), ..Self::default() }
    }

    /// A stop for a part of the work, which may fail without ending the rest.
    pub fn part(&self) -> Self {
        Self { whole: Some(Arc::new(self.clone())), ..self.renewed() }
    }

    /// Starts the time limit. Only the first call counts.
    pub fn after(&self, limit: Duration) {
        if let Some(deadline) = Instant::now().checked_add(limit) {
            self.deadline.get_or_init(|| deadline);
        }
    }

    /// Ends all workers, because one has failed or the work is no longer wanted.
    pub fn abandon(&self) {
        self.abandoned.store(true, Ordering::Relaxed);
    }

    /// Lets work go on in another way, once the failure that abandoned it has been dealt with.
    pub fn resume(&self) {
        self.abandoned.store(false, Ordering::Relaxed);
    }

    pub fn reason(&self) -> Option<StopReason> {
        if self.interrupted.load(Ordering::Relaxed) {
            Some(StopReason::Interrupted)
        } else if self.abandoned.load(Ordering::Relaxed) {
            Some(StopReason::Abandoned)
        } else if self.deadline.get().is_some_and(|deadline| Instant::now() >= *deadline) {
            Some(StopReason::TimeLimit)
        } else {
            self.whole.as_ref()?.reason()
        }
    }
}

/// Makes the end of standard input count as TERM, so that this process ends with the one that holds the pipe.
pub fn end_with_input() {
    std::thread::spawn(|| {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        signal_hook::low_level::raise(SIGTERM)
    });
}

/// A time above zero and up to a year, such as `500ms`, `90s`, `5m`, `2h` or `7d`. With no unit, it is in seconds.
pub fn parse_time(text: &str) -> Option<Duration> {
    const DAY: f64 = 24.0 * 3600.0;
    let units = [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0), ("d", DAY), ("", 1.0)];
    let seconds = units
        .iter()
        .find_map(|(unit, size)| Some(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? * size));
    Duration::try_from_secs_f64(seconds.filter(|seconds| *seconds <= 366.0 * DAY)?)
        .ok()
        .filter(|time| !time.is_zero())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_ends_with_the_whole_and_not_the_other_way_round() {
        let whole = Stop::default();
        let (failed, other) = (whole.part(), whole.part());
        failed.abandon();
        assert_eq!((whole.reason(), other.reason()), (None, None));
        whole.after(Duration::ZERO);
        assert_eq!(other.reason(), Some(StopReason::TimeLimit));
    }
}
