//! Sharing jobs among the workers, each on a thread of its own.

use falsum_mutate::Site;
use falsum_sandbox::Stop;
use parking_lot::Mutex;

use crate::runner::Worker;
use crate::{Error, Result};

pub struct Pool {
    workers: Vec<Box<dyn Worker>>,
    pub stop: Stop,
    /// Whether the first worker gets all jobs, since a second would take longer to start than they take.
    pub(crate) uses_one_worker: bool,
}

impl Pool {
    /// There must be at least one worker.
    pub fn new(workers: Vec<Box<dyn Worker>>, stop: Stop) -> Self {
        Self { workers, stop, uses_one_worker: false }
    }

    pub fn size(&self) -> usize {
        self.workers.len()
    }

    pub fn first(&mut self) -> &mut dyn Worker {
        &mut *self.workers[0]
    }

    pub fn resize_memory(&mut self, last_site: Site) -> Result<()> {
        self.workers.iter_mut().try_for_each(|worker| worker.resize_memory(last_site))
    }

    /// Stops all warm processes, and forgets what they reached.
    pub fn reset(&mut self) -> Result<()> {
        self.uses_one_worker = false;
        for worker in &mut self.workers {
            worker.stop_warm_processes();
            worker.memory().start_recording()?;
        }
        Ok(())
    }

    /// Does two pieces of work at once: `one` on the last worker, and `other` on the rest. There must be several.
    pub(crate) fn side_by_side<A: Send, B>(
        &mut self,
        one: impl FnOnce(&mut Self) -> A + Send,
        other: impl FnOnce(&mut Self) -> B,
    ) -> (A, B) {
        let mut last = Self::new(self.workers.split_off(self.size() - 1), self.stop.clone());
        let results = std::thread::scope(|threads| {
            let (started, done) = (threads.spawn(|| one(&mut last)), other(self));
            (started.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), done)
        });
        self.workers.append(&mut last.workers);
        results
    }

    /// Does every job on whichever worker is free, and gives the results in the order of the jobs.
    pub fn map<J: Sync, R: Send>(
        &mut self,
        jobs: &[J],
        work: impl Fn(&mut dyn Worker, &J) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let count = if self.uses_one_worker { 1 } else { self.size() };
        self.map_with(&mut vec![(); count], jobs, |worker, (), job| work(worker, job))
    }

    /// As [`Pool::map`], on as many workers as there are `states`. Each worker has one state to itself.
    pub fn map_with<S: Send, J: Sync, R: Send>(
        &mut self,
        states: &mut [S],
        jobs: &[J],
        work: impl Fn(&mut dyn Worker, &mut S, &J) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let (queue, stop) = (Mutex::new(jobs.iter().enumerate()), &self.stop);
        let take_jobs = |worker: &mut dyn Worker, state: &mut S| -> Result<Vec<(usize, R)>> {
            let taken = std::iter::from_fn(|| queue.lock().next());
            let done: Result<Vec<_>> =
                taken.map(|(number, job)| Ok((number, work(worker, state, job)?))).collect();
            done.inspect_err(|error| {
                if !matches!(error, Error::Stopped | Error::NeedsCopy(_)) {
                    stop.abandon();
                }
            })
        };
        let mut shares: Vec<_> = std::thread::scope(|threads| {
            let pairs = self.workers.iter_mut().zip(states);
            let started: Vec<_> =
                pairs.map(|(worker, state)| threads.spawn(|| take_jobs(&mut **worker, state))).collect();
            started
                .into_iter()
                .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        });
        // The failure that stopped the others is the one to report.
        shares.sort_by_key(|share| matches!(share, Err(Error::Stopped)));
        let mut results: Vec<_> =
            shares.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        results.sort_by_key(|(number, _)| *number);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fake::FakeWorker;

    fn pool() -> Pool {
        Pool::new(vec![Box::new(FakeWorker::new(0)), Box::new(FakeWorker::new(1))], Stop::default())
    }

    #[test]
    fn results_come_in_the_order_of_the_jobs() {
        // The jobs wait for each other, so that one worker does the first and the third.
        let (second_is_running, third_is_running) = (std::sync::Barrier::new(2), std::sync::Barrier::new(2));
        let results = pool().map(&[0, 1, 2], |_, job| {
            if *job != 2 {
                second_is_running.wait();
            }
            if *job != 0 {
                third_is_running.wait();
            }
            Ok(job * 10)
        });
        assert_eq!(results.unwrap(), [0, 10, 20]);
    }

    /// A worker takes no job after its failure, so each that is at work gets one of two jobs.
    fn fail(worker: &mut dyn Worker, (): &()) -> Result<()> {
        Err(if worker.index() == 0 { Error::Stopped } else { Error::NoTests })
    }

    #[test]
    fn a_pool_that_uses_one_worker_gives_the_second_no_job() {
        let mut pool = Pool { uses_one_worker: true, ..pool() };
        assert!(matches!(pool.map(&[(); 2], fail), Err(Error::Stopped)));
    }

    #[test]
    fn a_failure_stops_the_other_workers_unless_the_run_is_to_end_or_start_again_anyway() {
        let stops = |error: fn() -> Error| {
            let mut pool = pool();
            assert!(pool.map(&[()], |_, ()| Err::<(), _>(error())).is_err());
            pool.stop.reason().is_some()
        };
        assert!(stops(|| Error::NoTests));
        assert!(!stops(|| Error::Stopped));
        assert!(!stops(|| Error::NeedsCopy(String::new())));
    }

    #[test]
    fn the_failure_that_stopped_the_others_is_reported() {
        assert!(matches!(pool().map(&[(); 2], fail), Err(Error::NoTests)));
    }

    #[test]
    fn resizing_and_resetting_reach_every_worker() {
        let mut pool = pool();
        pool.resize_memory(50).unwrap();
        pool.workers.iter().for_each(|worker| worker.memory().mark([50].into_iter()).unwrap());
        let reach = |pool: &Pool| {
            pool.workers.iter().flat_map(|worker| worker.memory().reach().unwrap()).collect::<Vec<_>>()
        };
        assert_eq!(reach(&pool), [50, 50]);
        pool.reset().unwrap();
        assert!(reach(&pool).is_empty());
    }
}
