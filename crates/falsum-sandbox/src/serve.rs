//! The keeper's side: take each request, see its command through, and end what is left.

use std::fs;
use std::io::{self, BufRead, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use rustix::process::{Resource, Rlimit, setrlimit};

use crate::child::Child;
use crate::{Ending, Finished, Launch, family};

pub(crate) const KEEPER_ARGUMENT: &str = "--internal-keeper";

/// Serves as a keeper and exits, if the program was started as one.
pub fn serve_if_asked() {
    let mut args = std::env::args_os().skip(1);
    if args.next().is_some_and(|first| first == KEEPER_ARGUMENT)
        && let Some(scratch) = args.next().map(PathBuf::from)
    {
        let served = serve(&scratch);
        let _ = fs::remove_dir_all(&scratch);
        std::process::exit(i32::from(served.is_err()));
    }
}

fn serve(scratch: &Path) -> io::Result<()> {
    family::adopt_orphans();
    // A crash under a mutant is routine, and not worth a core dump.
    setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;
    let (exits, bell) = UnixStream::pair()?;
    exits.set_nonblocking(true)?;
    signal_hook::low_level::pipe::register(libc::SIGCHLD, bell)?;
    let mut waiting = None;
    let mut take_requests = || {
        for request in io::stdin().lock().lines() {
            let launch: Launch = serde_json::from_str(&request?)?;
            let Some(reply) = run(&launch, &mut waiting, scratch, &exits).transpose() else { break };
            let mut reply = serde_json::to_vec(&reply.map_err(|error| error.to_string()))?;
            reply.push(b'\n');
            io::stdout().write_all(&reply)?;
        }
        Ok(())
    };
    let served = take_requests();
    waiting.inspect(|child| family::end_all(child.leader));
    served
}

/// Gives `None` if Falsum went away meanwhile.
fn run(
    launch: &Launch,
    waiting: &mut Option<Child>,
    scratch: &Path,
    exits: &UnixStream,
) -> io::Result<Option<Finished>> {
    if let Some(ended) = waiting.take_if(|child| family::exit_of(child.leader).is_some()) {
        family::end_all(ended.leader);
    }
    let mut child = match (waiting.take(), &launch.question) {
        (Some(child), _) => child,
        (None, Some(question)) if !question.may_start => {
            return Ok(Some(Finished::unstarted(Ending::Signalled(libc::SIGKILL), String::new())));
        }
        (None, _) => Child::start(launch, scratch)?,
    };
    let finished = child.attend(launch, exits)?;
    let stays = launch.question.as_ref().is_some_and(|question| question.stay) && !child.has_ended;
    if stays && finished.as_ref().is_some_and(|finished| finished.ending == Ending::Answered) {
        *waiting = Some(child);
    }
    Ok(finished)
}
