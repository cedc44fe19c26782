//! `run --watch`: a run after each save, which the next save cuts short.

use falsum_core::{Error, Result};
use falsum_engine::{Project, Watch};
use falsum_sandbox::Stop;

use super::{Context, judge};
use crate::config::Config;
use crate::exit::Exit;
use crate::flags::{How, Out, What};
use crate::progress::{print_error, tell};
use crate::report::Destination;

pub fn watch(context: &Context, what: &What, how: &How, out: &Out) -> Result<Exit> {
    let (signals, output) =
        (Stop::on_signals()?, Destination::new(out.clone().or(&context.config.out))?.file);
    let mut watch = Watch::start(context.project, output.as_deref())?;
    loop {
        let stop = signals.renewed();
        let round = || {
            let project = Project::find(context.folder, &falsum_ecosystems::REGISTRY)?;
            let config = Config::load(project.root(), project.root())?;
            judge::run(
                &Context { project: &project, config: &config, ..*context },
                what.clone(),
                how.clone(),
                out.clone(),
                &stop,
            )
        };
        let was_saved = std::thread::scope(|threads| {
            let waiting = threads.spawn(|| {
                let was_saved = watch.wait(|| signals.reason().is_some());
                stop.abandon();
                was_saved
            });
            match round() {
                Ok(Exit::Interrupted) | Err(Error::Stopped) => {}
                ended => {
                    ended.inspect_err(|error| print_error(&error.to_string())).ok();
                    tell("\nWatching for changes. Ctrl-C ends it.");
                }
            }
            waiting.join().unwrap_or_default()
        });
        if !was_saved {
            return Ok(Exit::Interrupted);
        }
    }
}
