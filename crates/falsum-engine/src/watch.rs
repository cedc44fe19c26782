//! Noticing that a project's files were saved.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use falsum_core::Result;

use crate::Project;
use crate::state::is_report;

const PAUSE: Duration = Duration::from_millis(200);

pub struct Watch<'a> {
    project: &'a Project,
    output: Option<&'a Path>,
    seen: Stamps,
}

type Stamps = BTreeMap<PathBuf, (SystemTime, u64)>;

impl<'a> Watch<'a> {
    /// `output` is the file that reports go to.
    pub fn start(project: &'a Project, output: Option<&'a Path>) -> Result<Self> {
        let mut watch = Self { project, output, seen: Stamps::new() };
        watch.seen = watch.stamps()?;
        Ok(watch)
    }

    fn stamps(&self) -> Result<Stamps> {
        let (root, mut stamps) = (self.project.root(), self.project.scan(self.output)?.stamps());
        let is_editors = |name: &str| name.ends_with('~') || name.ends_with(".swp") || name.starts_with(".#");
        stamps.retain(|path, _| {
            !is_editors(&path.file_name().unwrap_or_default().to_string_lossy())
                && !is_report(&root.join(path))
        });
        for name in [Project::CONFIGURATION, Project::DECISIONS] {
            let facts = std::fs::metadata(root.join(name));
            stamps.extend(facts.and_then(|facts| Ok((name.into(), (facts.modified()?, facts.len())))));
        }
        Ok(stamps)
    }

    /// Waits until files have changed and come to rest. Gives false as soon as it is told to give up.
    pub fn wait(&mut self, gives_up: impl Fn() -> bool) -> bool {
        let mut has_changed = false;
        while !gives_up() {
            let began = Instant::now();
            // A folder may vanish in the middle of a scan.
            match self.stamps() {
                Ok(now) if now != self.seen => (self.seen, has_changed) = (now, true),
                Ok(_) if has_changed => return true,
                _ => {}
            }
            std::thread::sleep(PAUSE.max(10 * began.elapsed()));
        }
        false
    }
}
