//! One command under a supervisor: started in its own process group, and held to its limits.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, PipeReader, Read};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::Pid;

use crate::channel::Channel;
use crate::confine::Confiner;
use crate::files::{children, make_folder, remove};
use crate::launch::{CONTROL_VARIABLE, SHARED_DESCRIPTOR};
use crate::output::Output;
use crate::seal::Seal;
use crate::start::Setup;
use crate::{Ending, Finished, Launch, Question, Role, at_path, deadlock, process_tree};

pub(crate) const TEMPORARY: &str = "tmp";
pub(crate) const CONTROL: &str = "control";
/// Go prints a panic a word at a time. Output is left to gather, since waking for each word costs more than the test.
const GATHERING: Duration = Duration::from_millis(1);
const WORDS: u64 = 512;
/// How long a process gets to release what its tests have set up.
const TEARDOWN: Duration = Duration::from_secs(20);
const LIMIT_CHECK: Duration = Duration::from_millis(50);

pub(crate) struct Child {
    pub leader: Pid,
    /// Whether the leader was seen to end, which it may do right after an answer.
    pub has_ended: bool,
    pipe: PipeReader,
    channel: Option<Channel>,
    temporary: PathBuf,
    /// The temporary files that it made while starting and loading, which it may still need.
    own_files: HashSet<PathBuf>,
}

impl Child {
    /// Starts a command with an empty temporary folder.
    pub fn start(launch: &Launch, scratch: &Path, confiner: &Confiner) -> io::Result<Self> {
        let (temporary, control) = (scratch.join(TEMPORARY), scratch.join(CONTROL));
        if !fs::read_dir(&temporary).is_ok_and(|mut entries| entries.next().is_none()) {
            let _ = remove(&temporary);
            make_folder(&temporary)?;
        }
        let channel = launch.question.as_ref().map(|_| Channel::open(&control)).transpose()?;
        let (leader, pipe) = spawn(launch, &temporary, &control, confiner)?;
        Ok(Self { leader, has_ended: false, pipe, channel, temporary, own_files: HashSet::new() })
    }

    /// Waits for an answer or an end. Gives `None` if Falsum went away meanwhile.
    pub fn attend(
        &mut self,
        launch: &Launch,
        exits: &UnixStream,
        confiner: &Confiner,
    ) -> io::Result<Option<Finished>> {
        let began = Instant::now();
        let elapsed = || began.elapsed().saturating_sub(confiner.waited());
        let mut output = Output::new(launch.stop_at.as_deref());
        let mut finished = Finished::unstarted(Ending::Answered, String::new());
        let ending = self.watch(launch, exits, &elapsed, &mut output, &mut finished);
        finished.elapsed = elapsed();
        match (&launch.question, &ending) {
            (Some(question), Ok(Some(Ending::Answered))) if question.stay && !self.has_ended => {
                self.tidy(question, confiner.has_used_temporary())
            }
            (_, Ok(Some(Ending::Answered))) => self.dismiss(exits, confiner),
            _ => {
                // As after Ctrl-C, runners then release what they hold on other servers.
                if !self.has_ended && launch.role != Role::Build && confiner.has_used_network() {
                    process_tree::interrupt(self.leader);
                    self.wait_for_end(exits, TEARDOWN / 10);
                }
                confiner.stop_waiting();
                process_tree::end_all(self.leader)
            }
        }
        while output.read_from(&self.pipe) == Some(true)
            && output.total() < launch.limits.output.unwrap_or(u64::MAX)
        {}
        Ok(ending?.map(|ending| Finished {
            ending,
            output_bytes: output.total(),
            output: output.into_text(),
            ..finished
        }))
    }

    /// Hangs up on a driver, which then runs its teardown and exits.
    pub fn dismiss(&mut self, exits: &UnixStream, confiner: &Confiner) {
        self.wait_for_end(exits, TEARDOWN);
        confiner.stop_waiting();
        process_tree::end_all(self.leader);
    }

    fn wait_for_end(&mut self, mut exits: &UnixStream, longest: Duration) {
        self.channel = None;
        let (began, mut pipe_open, mut output) = (Instant::now(), true, Output::new(None));
        while !self.has_ended && began.elapsed() < longest {
            let mut watched = vec![PollFd::new(exits, PollFlags::IN)];
            watched.extend(pipe_open.then(|| PollFd::new(&self.pipe, PollFlags::IN)));
            let _ = poll(&mut watched, Timespec::try_from(LIMIT_CHECK).ok().as_ref());
            pipe_open = pipe_open && output.read_from(&self.pipe).is_some();
            let _ = exits.read(&mut [0; 64]);
            self.has_ended = process_tree::exit_of(self.leader).is_some();
        }
    }

    fn tidy(&mut self, question: &Question, has_written: bool) {
        let files = || children(&self.temporary).map(|entry| entry.path());
        if question.loads || (question.may_start && question.sweep) {
            self.own_files.extend(files());
        }
        if question.sweep || (has_written && !question.loads) {
            process_tree::end_orphans(self.leader);
            for path in files().filter(|path| !self.own_files.contains(path)) {
                let _ = remove(&path);
            }
            let _ = make_folder(&self.temporary);
        }
    }

    fn watch(
        &mut self,
        launch: &Launch,
        mut exits: &UnixStream,
        elapsed: &dyn Fn() -> Duration,
        output: &mut Output,
        finished: &mut Finished,
    ) -> io::Result<Option<Ending>> {
        let began = Instant::now();
        let mut next_check = LIMIT_CHECK;
        let (mut pipe_open, mut is_gathering) = (true, false);
        let (mut standstill, mut busy_before, mut total_before) = (None, None, None);
        let watched_file = launch.stdout_file.as_ref().zip(launch.stop_at.as_deref());
        let mut stdout =
            watched_file.and_then(|(path, marker)| Some((File::open(path).ok()?, Output::new(Some(marker)))));
        let requests = rustix::stdio::stdin();
        let question = launch.question.as_ref().map_or("", |question| &question.text);
        self.channel.iter_mut().for_each(|channel| channel.ask(question));
        loop {
            let wait = if is_gathering { GATHERING } else { next_check.saturating_sub(began.elapsed()) };
            let wait = Timespec::try_from(wait).unwrap_or_default();
            let source = self.channel.as_ref().map(Channel::source);
            let mut watched = vec![PollFd::new(&requests, PollFlags::IN), PollFd::new(exits, PollFlags::IN)];
            watched.extend(source.as_ref().map(|source| PollFd::new(source, PollFlags::IN)));
            watched.extend((pipe_open && !is_gathering).then(|| PollFd::new(&self.pipe, PollFlags::IN)));
            match poll(&mut watched, Some(&wait)) {
                Ok(_) | Err(rustix::io::Errno::INTR) => {}
                Err(error) => return Err(error.into()),
            }
            if !watched[0].revents().is_empty() {
                return Ok(None);
            }
            let is_spoken_to = source.is_some() && !watched[2].revents().is_empty();
            let before = output.total();
            pipe_open = pipe_open && output.read_from(&self.pipe).is_some();
            is_gathering = launch.stop_at.is_none() && (1..WORDS).contains(&(output.total() - before));
            if let Some(channel) = self.channel.as_mut().filter(|_| is_spoken_to) {
                let Some(answer) = channel.receive(question) else { continue };
                finished.answer = answer;
                return Ok(Some(Ending::Answered));
            }
            let _ = exits.read(&mut [0; 64]);
            if let Some((ending, memory)) = process_tree::exit_of(self.leader) {
                self.has_ended = true;
                // Both the answer and the end may have come since the poll, and the exit code says nothing of the tests.
                if let Some(channel) = &mut self.channel
                    && let Some(answer) = channel.unread_answer(question)?
                {
                    finished.answer = answer;
                    return Ok(Some(Ending::Answered));
                }
                finished.peak_memory = memory.max(finished.peak_memory);
                return Ok(Some(ending));
            }
            if output.saw_marker() {
                return Ok(Some(Ending::Stopped));
            }
            if launch.limits.output.is_some_and(|limit| output.total() > limit) {
                return Ok(Some(Ending::TooMuchOutput));
            }
            if began.elapsed() >= next_check {
                next_check = began.elapsed() + LIMIT_CHECK;
                if stdout.as_mut().is_some_and(|(file, seen)| seen.has_marker_in_new_lines(file)) {
                    return Ok(Some(Ending::Stopped));
                }
                if let Some(limit) = launch.limits.memory {
                    let (memory, busy, total) = process_tree::usage();
                    if total.is_some() && total == std::mem::replace(&mut total_before, total) {
                        finished.idle += LIMIT_CHECK;
                    }
                    finished.busy = busy.saturating_sub(*busy_before.get_or_insert(busy));
                    finished.peak_memory = memory.max(finished.peak_memory);
                    if finished.peak_memory > limit {
                        return Ok(Some(Ending::OutOfMemory));
                    } else if launch.limits.work.is_some_and(|limit| finished.busy > limit) {
                        return Ok(Some(Ending::Overworked));
                    }
                }
                if launch.limits.deadlock {
                    let working_process = self.channel.as_ref().and_then(|channel| channel.working_process);
                    let watched = working_process.unwrap_or(self.leader);
                    let now = deadlock::standstill(watched, launch.limits.time)
                        .filter(|_| process_tree::is_alone(watched));
                    if now.is_some() && now == std::mem::replace(&mut standstill, now.clone()) {
                        return Ok(Some(Ending::Deadlocked));
                    }
                }
                if launch.limits.time.is_some_and(|limit| elapsed() > limit) {
                    return Ok(Some(Ending::OutOfTime));
                }
            }
        }
    }
}

fn spawn(
    launch: &Launch,
    temporary: &Path,
    control: &Path,
    confiner: &Confiner,
) -> io::Result<(Pid, PipeReader)> {
    let (pipe, writer) = io::pipe()?;
    rustix::io::ioctl_fionbio(&pipe, true)?;
    let mut command = confiner.command(&launch.program);
    command.args(&launch.args).current_dir(&launch.folder);
    for (name, value) in &launch.env {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    command.env("TMPDIR", temporary).env("PWD", &launch.folder);
    if launch.question.is_some() {
        command.env(CONTROL_VARIABLE, control);
    }
    let output = match &launch.stdout_file {
        Some(path) => File::create(path).map_err(at_path(path))?.into(),
        None => writer.try_clone()?.into(),
    };
    let mut descriptors = vec![(File::open("/dev/null")?.into(), 0), (output, 1), (writer.into(), 2)];
    if let Some(path) = &launch.shared_file {
        let shared = File::options().read(true).write(true).open(path).map_err(at_path(path))?;
        descriptors.push((shared.into(), SHARED_DESCRIPTOR));
    }
    let setup = Setup { descriptors, seal: launch.sealed.then(Seal::new).transpose()? };
    let child = confiner.spawn(command, setup).map_err(|error| {
        io::Error::new(error.kind(), format!("cannot start {}: {error}", launch.program.display()))
    })?;
    Ok((child, pipe))
}
