//! Loading the relations, which refuses those that cannot be planned or that contradict each other.

mod check;
mod conflicts;

use std::path::Path;

pub use check::fault_in_id;

use crate::Result;
use crate::files::{Library, refuse};

impl Library {
    /// Reads and checks every `.yaml` and `.yml` file below `folder`, which is relative to `root`.
    pub fn load(root: &Path, folder: &Path) -> Result<Self> {
        Self::read_folder(root, folder, true)?.vetted()
    }

    /// Leaves the relations out, so that one that is half written is no obstacle.
    pub fn load_definitions(root: &Path, folder: &Path) -> Result<Self> {
        Self::read_folder(root, folder, false)?.vetted()
    }

    fn vetted(mut self) -> Result<Self> {
        refuse(check::problems(&self))?;
        self.warnings = check::warnings(&self);
        Ok(self)
    }
}
