//! Implements `--budget`, which limits the page loads or the time that a command may use.

use std::str::FromStr;
use std::time::Duration;

use super::records::History;

#[derive(Clone, Copy, Debug)]
pub enum Budget {
    Loads(u32),
    Time(Duration),
}

impl Budget {
    pub fn is_spent(self, loads: u32, time: Duration) -> bool {
        match self {
            Self::Loads(most) => loads >= most,
            Self::Time(most) => time >= most,
        }
    }

    /// Whether every relation fits in the budget, going by its last attempt. Each comes with its number of runs.
    pub(super) fn covers(self, relations: impl Iterator<Item = (History, usize)>) -> bool {
        // Without a history, a run is assumed to take two page loads and one second.
        let costs = relations.map(|(history, runs)| history.cost.unwrap_or((2.0 * runs as f64, runs as f64)));
        let (loads, seconds) = costs.fold((0.0, 0.0), |sum, cost| (sum.0 + cost.0, sum.1 + cost.1));
        match self {
            Self::Loads(most) => loads <= f64::from(most),
            Self::Time(most) => seconds <= most.as_secs_f64(),
        }
    }
}

/// Returns the indexes of the parts to try this time, or `None` if all are to be tried.
pub fn sample(parts: usize, size: Option<usize>, next: usize) -> Option<Vec<usize>> {
    Some((next..next + size.filter(|size| *size < parts)?).map(|index| index % parts).collect())
}

impl FromStr for Budget {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let has_unit = text.ends_with(char::is_alphabetic);
        let budget = match has_unit {
            true => falsum_sandbox::parse_time(text).map(Self::Time),
            false => text.parse().ok().filter(|loads| *loads > 0).map(Self::Loads),
        };
        budget.ok_or_else(|| {
            format!("`{text}` is not a number of page loads, such as 200, or a time, such as 5m")
        })
    }
}
