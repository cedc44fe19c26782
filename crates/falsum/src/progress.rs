//! Progress on standard error: a bar with the time left on a terminal, and plain lines elsewhere.

use std::io::Write;
use std::time::{Duration, Instant};

use console::{StyledObject, style};
use falsum_core::{Event, JudgedOn, Tally, Verdict};
use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;

use crate::log::SHOWN;
use crate::report::{duration, plural, printable};

const LINE_INTERVAL: Duration = Duration::from_secs(5);

pub struct Progress {
    bar: ProgressBar,
    counts: Mutex<Counts>,
}

struct Counts {
    tally: Tally,
    done: usize,
    /// Of those done, the ones that took a run. The uncovered come first and all at once, so they tell no pace.
    tried: usize,
    total: usize,
    began: Instant,
    last_line: Instant,
}

impl Counts {
    fn time_left(&self, elapsed: Duration) -> Option<Duration> {
        (self.tried > 0).then(|| elapsed.mul_f64((self.total - self.done) as f64 / self.tried as f64))
    }
}

/// Prints a message whose text may hold a user's own.
pub fn say(label: StyledObject<&str>, text: &str) {
    // There is nowhere left to report a closed standard error.
    let _ = writeln!(std::io::stderr(), "{}{}", label.for_stderr(), printable(text));
}

pub fn tell(text: &str) {
    say(style(""), text);
}

pub fn note(text: &str) {
    tracing::info!(target: SHOWN, "note: {text}");
    say(style("note: ").cyan().bold(), text);
}

pub fn warn(text: &str) {
    tracing::warn!(target: SHOWN, "warning: {text}");
    say(style("warning: ").yellow().bold(), text);
}

pub fn print_error(text: &str) {
    say(style("error: ").red().bold(), text);
}

impl Progress {
    pub fn new() -> Self {
        let now = Instant::now();
        let counts =
            Counts { tally: Tally::default(), done: 0, tried: 0, total: 0, began: now, last_line: now };
        Self { bar: ProgressBar::no_length(), counts: Mutex::new(counts) }
    }

    pub fn observe(&self, event: Event) {
        let mut counts = self.counts.lock();
        match event {
            Event::Step(step) => {
                counts.total = 0;
                self.show("{spinner:.cyan} {wide_msg} {elapsed:.dim}", &step);
            }
            Event::Judging { count, path } => {
                let how =
                    if path == JudgedOn::Switched { "on the switched path" } else { "with a build each" };
                (counts.done, counts.tried, counts.total, counts.began) = (0, 0, count, Instant::now());
                self.bar.set_length(count as u64);
                self.bar.set_position(0);
                self.show(
                    "{bar:24.cyan/dim} {pos}/{len} {wide_msg}",
                    &format!("Judging {} {how}", plural(count, "mutant")),
                );
            }
            Event::Judged(verdict) => {
                counts.tally.add(verdict);
                if counts.done < counts.total {
                    counts.done += 1;
                    counts.tried += usize::from(verdict != Verdict::Uncovered);
                    self.advance(&mut counts);
                }
            }
            Event::Note(text) => self.bar.suspend(|| note(&text.to_string())),
            Event::Warning(warning) => self.bar.suspend(|| warn(&warning.to_string())),
        }
    }

    /// Takes the bar off the screen.
    pub fn end(&self) {
        self.bar.finish_and_clear();
    }

    fn show(&self, template: &str, message: &str) {
        tracing::info!(target: SHOWN, "{message}");
        if self.bar.is_hidden() {
            return tell(message);
        }
        self.bar.set_style(
            ProgressStyle::with_template(template).expect("the template is valid").progress_chars("━╸─"),
        );
        self.bar.set_message(printable(message));
        self.bar.enable_steady_tick(Duration::from_millis(100));
    }

    fn advance(&self, counts: &mut Counts) {
        let Some(left) = counts.time_left(counts.began.elapsed()) else {
            return self.bar.set_position(counts.done as u64);
        };
        let (caught, missed) =
            (counts.tally.sum(Verdict::is_detected), counts.tally.sum(Verdict::is_undetected));
        let message = format!(
            "{caught} detected, {missed} undetected, about {} left",
            duration(Duration::from_secs(left.as_secs() + 1))
        );
        if !self.bar.is_hidden() {
            self.bar.set_position(counts.done as u64);
            self.bar.set_message(message);
        } else if counts.last_line.elapsed() >= LINE_INTERVAL && counts.done < counts.total {
            counts.last_line = Instant::now();
            tell(&format!("{}/{}: {message}", counts.done, counts.total));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.end();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_left_goes_by_the_mutants_that_took_a_run() {
        let progress = Progress::new();
        let left = || progress.counts.lock().time_left(Duration::from_secs(3));
        progress.observe(Event::Judging { count: 100, path: JudgedOn::Plain });
        (0..95).for_each(|_| progress.observe(Event::Judged(Verdict::Uncovered)));
        assert_eq!(left(), None);
        progress.observe(Event::Judged(Verdict::Killed));
        assert_eq!(left(), Some(Duration::from_secs(12)));
    }
}
