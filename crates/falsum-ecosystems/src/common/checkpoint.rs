//! Saved places in a suite, for a driver that forks. A server runs the tests once with no mutant, and a fork of it has
//! just the state that a mutant would find at the first test that reaches it.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use falsum_core::Result;
use falsum_core::runner::{Run, Worker};
use falsum_mutate::Site;
use parking_lot::Mutex;

#[derive(Default)]
pub struct Checkpoints {
    /// By worker.
    servers: Mutex<HashMap<usize, Checkpoint>>,
    /// How many tests a server can have behind it, once later ones have left what a fork cannot share.
    furthest: Mutex<Option<usize>>,
}

#[derive(Default)]
struct Checkpoint {
    done: Vec<String>,
    reach: BTreeSet<Site>,
}

impl Checkpoints {
    /// Moves a worker's server on to the end of `tests` if it can, and gives how many of them it has behind it. That is
    /// 0 if it is past them, or if they have reached the `avoided` site. `run` has the server run some tests.
    pub fn advance(
        &self,
        worker: &mut dyn Worker,
        is_warm: bool,
        tests: &[&str],
        avoided: Option<Site>,
        run: impl FnOnce(&mut dyn Worker, &[&str]) -> Result<Run>,
    ) -> Result<usize> {
        let mut server = self.servers.lock().remove(&worker.index()).filter(|_| is_warm).unwrap_or_default();
        let (memory, tests) = (
            Arc::clone(worker.memory()),
            &tests[..self.furthest.lock().unwrap_or(usize::MAX).min(tests.len())],
        );
        let is_on_the_way = tests.iter().take(server.done.len()).eq(&server.done);
        if is_on_the_way && server.done.len() < tests.len() {
            let (next, under_mutant) = (&tests[server.done.len()..], memory.reach()?);
            memory.forget_reach()?;
            let ran = memory.without_mutant(|| run(worker, next))??;
            server.reach.extend(memory.reach()?);
            memory.forget_reach()?;
            memory.mark(under_mutant.into_iter())?;
            // A fork that tore down a database would take it from all later ones.
            if !ran.passed() || ran.finished.used_network {
                tracing::debug!(test = next[0], "no fork can start after these tests");
                *self.furthest.lock() = Some(server.done.len());
                worker.stop_last_warm_process();
                return Ok(0);
            }
            server.done.extend(next.iter().map(|name| (*name).to_owned()));
        }
        let is_unaffected = avoided.is_none_or(|site| !server.reach.contains(&site));
        let done = if is_on_the_way && is_unaffected { server.done.len() } else { 0 };
        // The verdict rests on the code that these tests have entered.
        memory.mark(server.reach.iter().copied().filter(|_| done > 0))?;
        self.servers.lock().insert(worker.index(), server);
        Ok(done)
    }
}
