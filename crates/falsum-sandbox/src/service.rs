//! A command that runs beside Falsum until it is dropped, such as a server.

use std::io;
use std::path::PathBuf;
use std::thread::JoinHandle;

use crate::{Finished, Launch, Stop, Supervisor};

type Watch = JoinHandle<(Supervisor, io::Result<Option<Finished>>)>;

pub struct Service {
    stop: Stop,
    log: PathBuf,
    watch: Option<Watch>,
    /// The supervisor is kept for the log in its folder.
    ended: Option<(Supervisor, String)>,
}

impl Service {
    pub fn start(launch: Launch, stop: &Stop) -> io::Result<Self> {
        let stop = stop.renewed();
        let mut supervisor = Supervisor::start_for(&launch, stop.clone())?;
        let log = supervisor.scratch().join("log");
        // A file has both streams while the command still runs.
        let words = ["-c", "exec \"$0\" \"$@\" 2>&1", &launch.program.to_string_lossy()].map(str::to_owned);
        let args = [&words[..], &launch.args].concat();
        let launch = Launch { program: "/bin/sh".into(), args, stdout_file: Some(log.clone()), ..launch };
        let watch = std::thread::spawn(move || {
            let finished = supervisor.run(&launch);
            (supervisor, finished)
        });
        Ok(Self { stop, log, watch: Some(watch), ended: None })
    }

    /// How it has ended, in words such as "exited with 1". `None` while it runs.
    pub fn ending(&mut self) -> Option<String> {
        if let Some(Ok((supervisor, finished))) =
            self.watch.take_if(|watch| watch.is_finished()).map(Watch::join)
        {
            let words = match finished {
                Ok(Some(finished)) => finished.ending.to_string(),
                Ok(None) => "was stopped".to_owned(),
                Err(error) => format!("failed ({error})"),
            };
            self.ended = Some((supervisor, words));
        }
        self.ended.as_ref().map(|(_, words)| words.clone())
    }

    /// All that it has printed.
    pub fn output(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(&self.log).unwrap_or_default()).into_owned()
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.stop.abandon();
        self.watch.take().map(Watch::join);
    }
}
