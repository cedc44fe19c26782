//! Reading the file in which a driver records each test of a run.

use std::collections::HashMap;
use std::time::Duration;

use falsum_core::runner::RecordedTest;
use falsum_mutate::Site;
use serde::Deserialize;

/// One line of the file: a test, or a set-up that several tests share.
#[derive(Deserialize)]
struct Span {
    test: Option<String>,
    /// The set-ups that the test needs, each by its number among the set-ups.
    #[serde(default)]
    needs: Vec<usize>,
    reach: Vec<Site>,
    seconds: f64,
    /// The part of the seconds in which the driver's process used no processor.
    #[serde(default)]
    idle: f64,
    steps: u64,
    outward: Option<bool>,
}

pub struct Records {
    /// Their times leave out the start of a run.
    pub tests: HashMap<String, RecordedTest>,
    /// What all the spans took together.
    pub time: Duration,
}

/// A driver that was ended leaves the records that it had by then.
pub fn read(text: &str) -> Records {
    let (mut records, mut shared) = (Records { tests: HashMap::new(), time: Duration::ZERO }, Vec::new());
    let time = |span: &Span| Duration::try_from_secs_f64(span.seconds).unwrap_or_default();
    for mut span in text.lines().map_while(|line| serde_json::from_str::<Span>(line).ok()) {
        records.time += time(&span);
        let Some(name) = span.test.take() else {
            shared.push(span);
            continue;
        };
        // A test that is tried again has a span for each try.
        let test = records.tests.entry(name).or_default();
        for part in span.needs.iter().filter_map(|number| shared.get(*number)).chain([&span]) {
            (test.time, test.steps) = (test.time + time(part), test.steps + part.steps);
            test.idle += Duration::try_from_secs_f64(part.idle).unwrap_or_default();
            test.contained = part.outward.map(|is_outward| !is_outward && test.contained != Some(false));
            test.reach.extend(&part.reach);
        }
        test.reach.sort();
        test.reach.dedup();
    }
    records
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_takes_in_the_set_ups_that_it_needs_and_a_cut_line_ends_the_records() {
        let lines = [
            r#"{"reach": [1, 5], "seconds": 1, "steps": 10, "outward": true}"#,
            r#"{"test": "a", "needs": [0], "reach": [3, 5], "seconds": 2, "idle": 1, "steps": 5, "outward": false}"#,
            r#"{"test": "b", "reach": [2], "seconds": 4, "steps": 1, "outward": false}"#,
            r#"{"test": "c", "rea"#,
        ];
        let Records { tests, time } = read(&lines.join("\n"));
        let facts = |name: &str| (&tests[name].reach[..], tests[name].time.as_secs(), tests[name].steps);
        assert_eq!((facts("a"), facts("b")), ((&[1, 3, 5][..], 3, 15), (&[2][..], 4, 1)));
        assert_eq!((tests["a"].contained, tests["b"].contained), (Some(false), Some(true)));
        assert_eq!((tests["a"].idle.as_secs(), tests["b"].idle.as_secs()), (1, 0));
        assert_eq!((tests.len(), time.as_secs()), (2, 7));
    }
}
