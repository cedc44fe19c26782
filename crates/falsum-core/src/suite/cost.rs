//! What a run of tests costs with no mutant, and the limits under a mutant that follow from that.

use std::time::Duration;

use falsum_sandbox::Limits;

use crate::runner::StepRate;

const STEP_FACTOR: u64 = 1000;
const WORK_FLOOR: Duration = Duration::from_secs(1);
const CLOCK_FLOOR: Duration = Duration::from_secs(5);
const MEMORY_FLOOR: u64 = 2 << 30;
const OUTPUT_FLOOR: u64 = 256 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    pub time: Duration,
    /// The part of `time` in which the tests were seen to wait.
    pub idle: Duration,
    pub steps: u64,
    pub memory: u64,
    pub output: u64,
}

impl Cost {
    pub fn of_time(time: Duration) -> Self {
        Self { time, ..Self::default() }
    }

    /// The cost of this run followed by another.
    pub fn then(self, next: Self) -> Self {
        let (time, steps, output) =
            (self.time + next.time, self.steps + next.steps, self.output + next.output);
        Self { time, steps, output, idle: self.idle + next.idle, memory: self.memory.max(next.memory) }
    }

    pub fn step_limit(self, rate: StepRate) -> u64 {
        let while_waiting = (self.time.as_secs_f64() * rate.per_second) as u64;
        self.steps.saturating_mul(STEP_FACTOR).max(rate.floor).max(while_waiting)
    }

    /// A limit on processor time, for work that no switch counts, as in a library. `overhead` is not the tests' own.
    pub fn work_limit(self, overhead: Duration) -> Duration {
        (self.time.saturating_sub(overhead) * STEP_FACTOR as u32).max(WORK_FLOOR + 10 * overhead)
    }

    pub fn limits(self, timeout: Option<Duration>) -> Limits {
        Limits {
            time: Some(timeout.unwrap_or(CLOCK_FLOOR + 3 * self.time)),
            memory: Some(MEMORY_FLOOR.max(8 * self.memory)),
            output: Some(OUTPUT_FLOOR.max(100 * self.output)),
            ..Limits::default()
        }
    }

    /// For the whole suite as it settles mutants. A `timeout` that suits one mutant's tests may be too short for it.
    pub fn settling_limits(self, timeout: Option<Duration>) -> Limits {
        let usual = self.limits(None);
        Limits { time: usual.time.max(timeout), deadlock: true, ..usual }
    }

    /// How long tests that only wait may do so, before the runner puts their clock forward.
    pub fn longest_wait(self) -> Duration {
        Duration::from_millis(50) + 3 * self.time
    }

    /// The time limit for a second try, which is long enough for a mutant that is only much slower.
    pub fn second_try(self) -> Duration {
        CLOCK_FLOOR + (60 * self.time).min(Duration::from_secs(20) + 5 * self.time)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fake::ms;

    #[test]
    fn the_costs_of_two_runs_add_up_except_for_memory() {
        let cost = |size| Cost { time: ms(size), idle: ms(size), steps: size, memory: size, output: size };
        assert_eq!(cost(3).then(cost(4)), Cost { memory: 4, ..cost(7) });
    }

    #[test]
    fn the_step_limit_is_a_thousand_times_the_usual_but_no_less_than_the_floor_or_the_usual_time() {
        let limit = |steps, time| Cost { steps, ..Cost::of_time(ms(time)) }.step_limit(StepRate::default());
        assert_eq!(limit(1_000_000, 0), 1_000_000_000);
        assert_eq!(limit(5, 0), 20_000_000);
        assert_eq!(limit(5, 2000), 2_000_000_000);
        assert_eq!(limit(u64::MAX, 0), u64::MAX);
    }

    #[test]
    fn the_work_limit_does_not_multiply_the_start_of_a_process_by_a_thousand() {
        assert_eq!(Cost::of_time(ms(110)).work_limit(ms(100)), ms(10_000));
        assert_eq!(Cost::of_time(ms(100)).work_limit(ms(100)), ms(2000));
    }

    #[test]
    fn limits_have_floors_and_grow_with_the_cost() {
        let limits = |cost: Cost| {
            let limits = cost.limits(None);
            (limits.time.unwrap(), limits.memory.unwrap(), limits.output.unwrap())
        };
        const GIB: u64 = 1 << 30;
        assert_eq!(limits(Cost::default()), (ms(5000), 2 * GIB, GIB / 4));
        assert_eq!(
            limits(Cost { memory: GIB, output: GIB, ..Cost::of_time(ms(2000)) }),
            (ms(11_000), 8 * GIB, 100 * GIB)
        );
    }

    #[test]
    fn a_second_try_allows_a_quick_test_sixty_times_its_time_and_a_slow_one_less() {
        assert_eq!(Cost::of_time(ms(100)).second_try(), ms(11_000));
        assert_eq!(Cost::of_time(ms(10_000)).second_try(), ms(75_000));
    }
}
