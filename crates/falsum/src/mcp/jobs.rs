//! Jobs: commands of Falsum that run in processes of their own while the server goes on answering.
//!
//! Each ends, as on Ctrl-C, once its standard input closes. So none outlives the server, however that ends.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{ChildStdin, Command, Stdio};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::watch;

use super::replies::Shape;
use crate::exit::Exit;
use crate::flags::IS_UNCONFINED;

const KEPT_JOBS: usize = 32;
const KEPT_LINES: usize = 80;

pub struct Call {
    /// Each runs if the one before has come to an end of its work. The last one prints the result.
    pub commands: Vec<Vec<String>>,
    pub shape: Shape,
}

#[derive(Clone)]
pub struct Ending {
    pub code: i32,
    pub output: Arc<str>,
}

pub struct Job {
    pub number: u32,
    pub shape: Shape,
    pub ending: watch::Sender<Option<Ending>>,
    live: Mutex<Live>,
}

#[derive(Default)]
struct Live {
    input: Option<ChildStdin>,
    is_cancelled: bool,
    /// The last lines of standard error.
    messages: VecDeque<String>,
}

#[derive(Default)]
pub struct Jobs(Mutex<(BTreeMap<u32, Arc<Job>>, bool)>);

impl Jobs {
    pub fn start(&self, Call { commands, shape }: Call) -> Arc<Job> {
        let (jobs, is_closed) = &mut *self.0.lock();
        let number = jobs.last_key_value().map_or(1, |(last, _)| last + 1);
        let live = Mutex::new(Live { is_cancelled: *is_closed, ..Live::default() });
        let job = Arc::new(Job { number, shape, ending: watch::Sender::new(None), live });
        let old: Vec<u32> = jobs
            .values()
            .rev()
            .filter(|job| !job.is_running())
            .skip(KEPT_JOBS)
            .map(|job| job.number)
            .collect();
        jobs.retain(|number, _| !old.contains(number));
        jobs.insert(number, Arc::clone(&job));
        let own = Arc::clone(&job);
        std::thread::spawn(move || {
            let ending = own.run_all(&commands).unwrap_or_else(|error| {
                own.note(format!("error: {error}"));
                Ending { code: Exit::CannotJudge as i32, output: "".into() }
            });
            own.ending.send_replace(Some(ending));
        });
        job
    }

    pub fn find(&self, number: u32) -> Option<Arc<Job>> {
        self.0.lock().0.get(&number).cloned()
    }

    /// Cancels all jobs, and any that is started from now on. Gives them.
    pub fn close(&self) -> Vec<Arc<Job>> {
        let (jobs, is_closed) = &mut *self.0.lock();
        *is_closed = true;
        jobs.values().inspect(|job| job.cancel()).cloned().collect()
    }
}

impl Job {
    pub fn is_running(&self) -> bool {
        self.ending.borrow().is_none()
    }

    pub async fn ended(&self) {
        let _ = self.ending.subscribe().wait_for(Option::is_some).await;
    }

    pub fn cancel(&self) {
        let mut live = self.live.lock();
        (live.is_cancelled, live.input) = (true, None);
    }

    pub fn messages(&self) -> Vec<String> {
        self.live.lock().messages.iter().cloned().collect()
    }

    fn note(&self, line: String) {
        let messages = &mut self.live.lock().messages;
        messages.push_back(line);
        messages.drain(..messages.len().saturating_sub(KEPT_LINES));
    }

    fn run_all(&self, commands: &[Vec<String>]) -> io::Result<Ending> {
        let mut last = Ending { code: 0, output: "".into() };
        for words in commands {
            let ending = self.run(words)?;
            if ![Exit::Done, Exit::Failed, Exit::TimeLimit].iter().any(|exit| *exit as i32 == ending.code) {
                return Ok(ending);
            }
            last = Ending { code: ending.code.max(last.code), ..ending };
        }
        Ok(last)
    }

    fn run(&self, words: &[String]) -> io::Result<Ending> {
        let mut command = Command::new(std::env::current_exe()?);
        command
            .arg("--until-eof")
            .args(IS_UNCONFINED.load(std::sync::atomic::Ordering::Relaxed).then_some("--unconfined"))
            .args(words)
            .process_group(0);
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (input, errors) = (child.stdin.take(), child.stderr.take().expect("standard error is piped"));
        {
            let mut live = self.live.lock();
            live.input = input.filter(|_| !live.is_cancelled);
        }
        let done = std::thread::scope(|threads| {
            let lines = BufReader::new(errors).lines().map_while(Result::ok);
            threads.spawn(|| lines.filter(|line| !line.trim().is_empty()).for_each(|line| self.note(line)));
            child.wait_with_output()
        })?;
        let ended_by_signal =
            if self.live.lock().is_cancelled { Exit::Interrupted } else { Exit::CannotJudge };
        Ok(Ending {
            code: done.status.code().unwrap_or(ended_by_signal as i32),
            output: String::from_utf8_lossy(&done.stdout).into(),
        })
    }
}
