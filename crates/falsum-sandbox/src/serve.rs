//! The supervisor's side: take each request, see its command through, and end what is left.
//!
//! Falsum sends one line of JSON with the [`Policy`], if there is one, and then a line for each [`Request`]. Each
//! line is answered with a line.

use std::fs::{self, File};
use std::io::{self, BufRead, Write};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use rustix::process::{Resource, Rlimit, setrlimit};
use serde::{Deserialize, Serialize};

use crate::child::Child;
use crate::confine::{Confiner, Effects, Policy, Usage};
use crate::files::remove;
use crate::{Ending, Finished, Launch, process_tree};

pub(crate) const SUPERVISOR_ARGUMENT: &str = "--internal-supervisor";

#[derive(Serialize, Deserialize)]
pub(crate) struct Request<L> {
    pub launch: L,
    /// What the unmutated code has used, if this is a mutant.
    pub usual: Option<Usage>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Reply {
    pub finished: Finished,
    pub effects: Effects,
}

/// Serves as a supervisor and exits, if the program was started as one.
pub fn serve_if_asked() {
    let mut args = std::env::args_os().skip(1);
    if args.next().is_some_and(|first| first == SUPERVISOR_ARGUMENT)
        && let Some(scratch) = args.next().map(PathBuf::from)
    {
        let folder = File::open(&scratch);
        let served =
            folder.as_ref().is_ok_and(|folder| folder.lock_shared().is_ok()) && serve(&scratch).is_ok();
        // The supervisors whose folders lie in this one hold its lock until they have undone their tests' writes.
        if let Ok(folder) = &folder
            && folder.lock().is_ok()
            && folder
                .metadata()
                .ok()
                .zip(fs::metadata(&scratch).ok())
                .is_some_and(|(was, is)| was.ino() == is.ino())
        {
            let _ = remove(&scratch);
        }
        std::process::exit(i32::from(!served));
    }
}

fn answer(reply: io::Result<impl Serialize>) -> io::Result<()> {
    let mut line = serde_json::to_vec(&reply.map_err(|error| error.to_string()))?;
    line.push(b'\n');
    io::stdout().write_all(&line)
}

fn serve(scratch: &Path) -> io::Result<()> {
    let mut requests = io::stdin().lock().lines();
    let policy: Option<Policy> = serde_json::from_str(&requests.next().transpose()?.unwrap_or_default())?;
    let confiner = match Confiner::start(policy) {
        Ok(confiner) => confiner,
        Err(error) => return answer(Err::<(), _>(error)),
    };
    process_tree::adopt_orphans();
    // A crash under a mutant is routine, and not worth a core dump.
    setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;
    let (exits, bell) = UnixStream::pair()?;
    exits.set_nonblocking(true)?;
    signal_hook::low_level::pipe::register(libc::SIGCHLD, bell)?;
    answer(Ok(()))?;
    let (mut waiting, mut last_usual) = (None, None);
    let take_requests = || {
        for request in requests {
            let Request::<Launch> { launch, usual } = serde_json::from_str(&request?)?;
            last_usual.clone_from(&usual);
            confiner.begin(usual, launch.is_offline)?;
            let finished = run(&launch, &mut waiting, scratch, &exits, &confiner);
            let has_loaded = waiting.is_some() && launch.question.is_some_and(|question| question.loads);
            let effects = confiner.finish(has_loaded, waiting.is_some());
            let Some(finished) = finished.transpose() else { break };
            answer(finished.and_then(|finished| Ok(Reply { finished, effects: effects? })))?;
        }
        Ok(())
    };
    let served = take_requests();
    if let Some(mut child) = waiting {
        confiner.begin(last_usual, false)?;
        child.dismiss(&exits, &confiner);
        confiner.finish(false, false)?;
    }
    served
}

/// Gives `None` if Falsum went away meanwhile.
fn run(
    launch: &Launch,
    waiting: &mut Option<Child>,
    scratch: &Path,
    exits: &UnixStream,
    confiner: &Confiner,
) -> io::Result<Option<Finished>> {
    if let Some(ended) = waiting.take_if(|child| process_tree::exit_of(child.leader).is_some()) {
        process_tree::end_all(ended.leader);
    }
    let mut child = match (waiting.take(), &launch.question) {
        (Some(child), _) => child,
        (None, Some(question)) if !question.may_start => {
            return Ok(Some(Finished::unstarted(Ending::Signalled(libc::SIGKILL), String::new())));
        }
        (None, _) => Child::start(launch, scratch, confiner)?,
    };
    let finished = child.attend(launch, exits, confiner)?;
    let stays = launch.question.as_ref().is_some_and(|question| question.stay) && !child.has_ended;
    if stays && finished.as_ref().is_some_and(|finished| finished.ending == Ending::Answered) {
        *waiting = Some(child);
    }
    Ok(finished)
}
