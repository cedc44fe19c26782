//! Which mutants a rehearsal tries next, and what those that it has tried say about the rest.
//!
//! Mutants fall into strata by what they would cost if they survived. Expensive strata vary most, and are sampled most.

use std::collections::{BTreeMap, HashMap, VecDeque};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Switched,
    /// Switched, but its code runs as it is loaded.
    LoadTime,
    Plain,
}

/// One try of a mutant, or of a line's mutants where some may be skipped. Times are in seconds of one worker.
#[derive(Clone, Default)]
pub struct Timing {
    pub seconds: f64,
    pub is_hang: bool,
    pub is_survivor: bool,
    /// It must go on to the plain path.
    pub falls_back: bool,
    /// It has paid for a new build directory, or for its worker's start.
    pub is_first: bool,
    /// The rehearsal ended first.
    pub is_cut: bool,
    pub by_test: Vec<(usize, f64)>,
}

#[derive(Default)]
struct Stratum {
    members: Vec<usize>,
    /// The sum of what was expected of each.
    expected: f64,
    seen: Vec<Timing>,
}

pub struct Sample {
    strata: BTreeMap<(Kind, i32), Stratum>,
    keys: HashMap<usize, (Kind, i32)>,
    switched: VecDeque<usize>,
    plain: VecDeque<usize>,
    /// What a plain mutant is taken to cost until one has been tried.
    plain_guess: f64,
}

/// The whole campaign's work, in seconds of one worker.
#[derive(Default)]
pub struct Estimate {
    pub variance: f64,
    pub by_kind: BTreeMap<Kind, f64>,
    pub by_job: HashMap<usize, f64>,
    pub by_test: HashMap<usize, f64>,
    pub in_hangs: f64,
    pub in_survivors: f64,
    pub survivors: f64,
    /// Jobs for the plain path, with those that are expected to fall back to it.
    pub plain_jobs: f64,
    pub tried: usize,
}

const PLAIN: (Kind, i32) = (Kind::Plain, 0);

impl Estimate {
    pub fn work(&self) -> f64 {
        self.by_kind.values().sum()
    }

    /// Adds work that no single job does. All jobs share it equally.
    pub fn add_to_survivors(&mut self, seconds: f64) {
        let share = seconds / self.by_job.len() as f64;
        self.by_job.values_mut().for_each(|work| *work += share);
        *self.by_kind.entry(Kind::Switched).or_default() += seconds;
        self.in_survivors += seconds;
    }
}

impl Stratum {
    fn finished(&self) -> usize {
        self.seen.iter().filter(|one| !one.is_cut).count()
    }

    /// The mean of one more try. Time spent on a try that was cut short counts toward those that ended.
    fn mean(&self) -> Option<f64> {
        let has_later = self.seen.iter().any(|one| !one.is_first && !one.is_cut);
        let counted = self.seen.iter().filter(|one| !(one.is_first && has_later));
        let ended = counted.clone().filter(|one| !one.is_cut).count();
        (ended > 0).then(|| counted.map(|one| one.seconds).sum::<f64>() / ended as f64)
    }

    /// Of the total, if `rest` more are to come. A few tries cannot show the spread, so one more with a wide one is assumed.
    fn variance(&self, mean: f64, rest: f64) -> f64 {
        let count = self.finished() as f64;
        let squares: f64 =
            self.seen.iter().filter(|one| !one.is_first).map(|one| (one.seconds - mean).powi(2)).sum();
        let spread = (squares + (0.5 * mean).powi(2)) / count.max(1.0);
        spread * rest * (1.0 + rest / count.max(1.0))
    }
}

impl Sample {
    /// Each job comes with its kind and what it is expected to cost, and goes by its index.
    pub fn new(jobs: &[(Kind, f64)], plain_guess: f64) -> Self {
        let (mut strata, mut keys): (BTreeMap<_, Stratum>, _) = (BTreeMap::new(), HashMap::new());
        for (job, (kind, expected)) in jobs.iter().enumerate() {
            let key = if *kind == Kind::Plain {
                PLAIN
            } else {
                (*kind, expected.max(1e-4).log(3.0).floor() as i32)
            };
            let stratum = strata.entry(key).or_default();
            stratum.members.push(job);
            stratum.expected += expected.max(1e-4);
            keys.insert(job, key);
        }
        let (mut random, mut order) = (fastrand::Rng::with_seed(1), Vec::new());
        for stratum in strata.values() {
            let pace = (stratum.expected * stratum.members.len() as f64).sqrt();
            let spread = spread_evenly(&stratum.members, random.f64());
            order.extend(spread.enumerate().map(|(rank, job)| ((rank as f64 + 0.5) / pace, job)));
        }
        order.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (plain, switched) = order.into_iter().map(|(_, job)| job).partition(|job| keys[job] == PLAIN);
        strata.entry(PLAIN).or_default();
        Self { strata, keys, switched, plain, plain_guess }
    }

    /// A job, and whether it is for the plain path. A build directory is expensive, so while there is other work only one worker builds.
    pub fn next(&mut self, may_build: bool) -> Option<(usize, bool)> {
        let is_behind = || {
            let spent = |stratum: &Stratum| stratum.seen.iter().map(|one| one.seconds).sum::<f64>();
            let (plain, estimate) = (&self.strata[&PLAIN], self.totals());
            let share = estimate.by_kind[&Kind::Plain] / estimate.work();
            plain.finished() == 0 || spent(plain) < share * self.strata.values().map(spent).sum::<f64>()
        };
        if !self.plain.is_empty() && (self.switched.is_empty() || (may_build && is_behind())) {
            self.plain.pop_front().map(|job| (job, true))
        } else {
            self.switched.pop_front().map(|job| (job, false))
        }
    }

    pub fn note(&mut self, job: usize, is_plain: bool, seen: Timing) {
        if seen.falls_back {
            self.plain.push_back(job);
        }
        self.strata.entry(if is_plain { PLAIN } else { self.keys[&job] }).or_default().seen.push(seen);
    }

    /// As `estimate`, without what is said of each job and test.
    pub fn totals(&self) -> Estimate {
        self.compute(false)
    }

    pub fn estimate(&self) -> Estimate {
        self.compute(true)
    }

    fn compute(&self, in_detail: bool) -> Estimate {
        let mut estimate = Estimate::default();
        // A stratum that was not tried is taken to miss its expectation as the others do.
        let known = self
            .strata
            .iter()
            .filter(|(key, _)| **key != PLAIN)
            .filter_map(|(_, one)| Some((one.mean()?, one)));
        let (found, expected) = known.fold((1e-3, 1e-3), |sums, (mean, one)| {
            (sums.0 + mean * one.members.len() as f64, sums.1 + one.expected)
        });
        let plain = &self.strata[&PLAIN];
        let longest = plain.seen.iter().map(|one| one.seconds).fold(self.plain_guess, f64::max);
        let plain_mean = plain.mean().unwrap_or(longest);
        // The plain stratum comes last, by which time all that fall back are counted.
        for (key @ (kind, _), stratum) in &self.strata {
            let count = stratum.members.len() as f64 + if *key == PLAIN { estimate.plain_jobs } else { 0.0 };
            let mean = if *key == PLAIN { Some(plain_mean) } else { stratum.mean() };
            let mean = mean.unwrap_or(stratum.expected / count * found / expected);
            let ended = stratum.seen.iter().filter(|one| !one.is_cut);
            let (tried, spent) =
                (stratum.finished() as f64, ended.clone().map(|one| one.seconds).sum::<f64>());
            let rest = (count - tried).max(0.0);
            let work = spent + rest * mean;
            let part = |is_meant: fn(&Timing) -> bool| {
                let meant = ended.clone().filter(|one| is_meant(one));
                (
                    meant.clone().count() as f64 / tried.max(1.0),
                    meant.map(|one| one.seconds).sum::<f64>() / spent.max(1e-9),
                )
            };
            let (fallen, survived) = (part(|one| one.falls_back).0, part(|one| one.is_survivor));
            *estimate.by_kind.entry(*kind).or_default() += work;
            estimate.variance += stratum.variance(mean, rest);
            estimate.in_hangs += part(|one| one.is_hang).1 * work;
            estimate.in_survivors += survived.1 * work;
            estimate.survivors += survived.0 * count;
            estimate.plain_jobs = if *key == PLAIN { count } else { estimate.plain_jobs + fallen * count };
            estimate.tried += ended.clone().filter(|one| !one.falls_back).count();
            if in_detail {
                estimate
                    .by_job
                    .extend(stratum.members.iter().map(|job| (*job, work / count + fallen * plain_mean)));
                for (test, seconds) in ended.flat_map(|one| &one.by_test) {
                    *estimate.by_test.entry(*test).or_default() += seconds * work / spent;
                }
            }
        }
        estimate
    }
}

/// All the members, in an order whose every start is spread evenly over them. Neighbours cost alike, so that varies less than chance.
fn spread_evenly(members: &[usize], offset: f64) -> impl Iterator<Item = usize> {
    const GOLDEN: f64 = 0.618_033_988_749_895;
    let mut order: Vec<(f64, usize)> = members
        .iter()
        .enumerate()
        .map(|(place, job)| ((offset + place as f64 * GOLDEN).fract(), *job))
        .collect();
    order.sort_by(|a, b| a.0.total_cmp(&b.0));
    order.into_iter().map(|(_, job)| job)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn took(seconds: f64) -> Timing {
        Timing { seconds, ..Timing::default() }
    }

    #[test]
    fn a_few_dear_mutants_are_weighed_by_their_own_number() {
        let jobs = [vec![(Kind::Switched, 0.01); 1000], vec![(Kind::LoadTime, 2.0); 20]].concat();
        let mut sample = Sample::new(&jobs, 0.0);
        for _ in 0..40 {
            let (job, is_plain) = sample.next(true).unwrap();
            sample.note(job, is_plain, took(jobs[job].1 / 2.0));
        }
        let estimate = sample.estimate();
        assert!((estimate.work() - 25.0).abs() < 1e-6, "{}", estimate.work());
        assert!((estimate.by_kind[&Kind::LoadTime] - 20.0).abs() < 1e-6);
        assert!((estimate.by_job.values().sum::<f64>() - 25.0).abs() < 1e-6);
    }

    #[test]
    fn mutants_that_fall_back_cost_a_build_each_and_the_first_build_counts_once() {
        let mut sample = Sample::new(&[(Kind::Switched, 1.0); 100], 60.0);
        for count in 0..10 {
            let (job, _) = sample.next(false).unwrap();
            sample.note(job, false, Timing { falls_back: count < 2, ..took(1.0) });
        }
        assert_eq!(sample.totals().work(), 100.0 + 20.0 * 60.0);
        let (job, is_plain) = sample.next(true).unwrap();
        sample.note(job, is_plain, Timing { is_first: true, ..took(50.0) });
        sample.note(job, is_plain, took(10.0));
        assert_eq!(sample.totals().work(), 100.0 + 50.0 + 19.0 * 10.0);
    }
}
