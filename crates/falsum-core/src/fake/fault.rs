//! Making one call fail, of all those to the store, the directories and the tests.

use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, Ordering};

use crate::{Error, Result};

/// By default no call fails.
#[derive(Clone, Default)]
pub struct Fault(Arc<AtomicIsize>);

impl Fault {
    /// Makes the call of this number fail, counted from 1 and from now.
    pub fn set(&self, call: isize) {
        self.0.store(call, Ordering::Relaxed);
    }

    pub fn has_happened(&self) -> bool {
        self.0.load(Ordering::Relaxed) <= 0
    }

    pub(super) fn check(&self) -> Result<()> {
        if self.0.fetch_sub(1, Ordering::Relaxed) == 1 { Err(Error::Stopped) } else { Ok(()) }
    }
}
