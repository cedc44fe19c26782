//! Progress on standard error: a bar with the time left on a terminal, and plain lines elsewhere.

use std::io::Write;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use console::{StyledObject, style};
use falsum_core::{Event, JudgedOn, Tally, Verdict};
use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;

use crate::log::SHOWN;
use crate::report::{duration, plural, printable};

const LINE_INTERVAL: Duration = Duration::from_secs(5);

/// With no terminal, a step that has said nothing for this long says that it is still going.
const LONGEST_SILENCE: Duration = Duration::from_secs(30);

/// `falsum results --status pending` shows the others while the run goes on.
const SURVIVORS_SHOWN: usize = 5;

pub struct Progress {
    bar: ProgressBar,
    counts: Mutex<Counts>,
    /// Each line that is printed in place of the bar, and `None` at the end.
    lines: Sender<Option<String>>,
}

struct Counts {
    tally: Tally,
    done: usize,
    /// Of those done, the ones that took a run. The uncovered come first and all at once, so they tell no pace.
    tried: usize,
    total: usize,
    /// Those that the search has found. It is 0 again once settling starts.
    survivors: usize,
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

/// Says the last line again, with its age, whenever no other has come for a while.
fn repeat_while_silent(lines: &Receiver<Option<String>>, silence: Duration, mut print: impl FnMut(&str)) {
    let (mut last, mut since) = (None, Instant::now());
    loop {
        match (lines.recv_timeout(silence), &last) {
            (Ok(line), _) => (last, since) = (line, Instant::now()),
            (Err(RecvTimeoutError::Timeout), Some(line)) => {
                print(&format!("Still going after {}: {line}", duration(since.elapsed())))
            }
            (Err(RecvTimeoutError::Timeout), None) => {}
            (Err(RecvTimeoutError::Disconnected), _) => return,
        }
    }
}

impl Progress {
    pub fn new() -> Self {
        let now = Instant::now();
        let counts = Counts {
            tally: Tally::default(),
            done: 0,
            tried: 0,
            total: 0,
            survivors: 0,
            began: now,
            last_line: now,
        };
        let (lines, printed) = mpsc::channel();
        std::thread::spawn(move || repeat_while_silent(&printed, LONGEST_SILENCE, tell));
        Self { bar: ProgressBar::no_length(), counts: Mutex::new(counts), lines }
    }

    pub fn observe(&self, event: Event) {
        let mut counts = self.counts.lock();
        match event {
            Event::Step(step) => {
                counts.total = 0;
                self.show("{spinner:.cyan} {wide_msg} {elapsed:.dim}", &step);
            }
            Event::Measured { done, total } => {
                let message = format!("Running the tests without any mutant: {}%", 100 * done / total);
                if !self.bar.is_hidden() {
                    self.bar.set_message(message);
                } else if counts.last_line.elapsed() >= LINE_INTERVAL && done < total {
                    counts.last_line = Instant::now();
                    self.print_line(message);
                }
            }
            Event::Judging { count, path } => {
                let how =
                    if path == JudgedOn::Switched { "on the switched path" } else { "with a build each" };
                self.start_count(&mut counts, count, &format!("Judging {} {how}", plural(count, "mutant")));
            }
            Event::Ordering { count } => {
                self.start_count(
                    &mut counts,
                    count,
                    &format!("Trying {} in suite order", plural(count, "kill")),
                );
            }
            Event::Settling { count } => {
                counts.survivors = 0;
                let message = format!("Settling {} with the whole suite", plural(count, "undetected mutant"));
                self.start_count(&mut counts, count, &message);
            }
            Event::Survives { file, line } => {
                counts.survivors += 1;
                if counts.survivors <= SURVIVORS_SHOWN {
                    self.bar.suspend(|| {
                        say(
                            style("pending: ").yellow(),
                            &format!("a mutant survives its tests at {file}:{line}"),
                        )
                    });
                }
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
        let _ = self.lines.send(None);
    }

    fn print_line(&self, line: String) {
        tell(&line);
        let _ = self.lines.send(Some(line));
    }

    fn start_count(&self, counts: &mut Counts, count: usize, message: &str) {
        (counts.done, counts.tried, counts.total, counts.began) = (0, 0, count, Instant::now());
        self.bar.set_length(count as u64);
        self.bar.set_position(0);
        self.show("{bar:24.cyan/dim} {pos}/{len} {wide_msg}", message);
    }

    fn show(&self, template: &str, message: &str) {
        tracing::info!(target: SHOWN, "{message}");
        if self.bar.is_hidden() {
            return self.print_line(message.to_owned());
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
        let (caught, missed) = (
            counts.tally.sum(Verdict::is_detected),
            counts.tally.sum(Verdict::is_undetected) + counts.survivors,
        );
        let message = format!(
            "{caught} detected, {missed} undetected, about {} left",
            duration(Duration::from_secs(left.as_secs() + 1))
        );
        if !self.bar.is_hidden() {
            self.bar.set_position(counts.done as u64);
            self.bar.set_message(message);
        } else if counts.last_line.elapsed() >= LINE_INTERVAL && counts.done < counts.total {
            counts.last_line = Instant::now();
            self.print_line(format!("{}/{}: {message}", counts.done, counts.total));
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
    fn a_silent_step_says_that_it_is_still_going() {
        let ((lines, printed), mut said) = (mpsc::channel(), Vec::new());
        ["Reading", "Building"].into_iter().for_each(|line| lines.send(Some(line.to_owned())).unwrap());
        let mut lines = Some(lines);
        repeat_while_silent(&printed, Duration::from_millis(1), |line| {
            said.push(line.to_owned());
            drop(lines.take());
        });
        assert!(
            matches!(&said[..], [line] if line.starts_with("Still going after ") && line.ends_with(": Building")),
            "{said:?}"
        );
    }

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
