//! Each worker's own copy of the switched build, whose artifacts are written over to pick a mutant.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::Arc;

use falsum_core::Result;
use falsum_core::runner::Host;
use falsum_mutate::solidity::PLACEHOLDER;
use falsum_sandbox::{Mirror, Overlay, Tree, at_path, copy_folder};
use parking_lot::Mutex;

use super::forge::Config;

/// The hexadecimal digits at the end of the placeholder that hold the switch.
const DIGITS: usize = 12;

pub struct Artifacts {
    host: Arc<dyn Host>,
    overlay: Overlay,
    /// The mirror that was built, and the folders of it that hold the build.
    built: Mirror,
    folders: [PathBuf; 2],
    /// For each artifact, where the switch stands in it.
    places: Vec<(PathBuf, Vec<u64>)>,
    mirrors: Mutex<HashMap<usize, Mirror>>,
}

impl Artifacts {
    /// `None` if no contract has a switch in it.
    pub fn find(
        host: &Arc<dyn Host>,
        built: &Mirror,
        overlay: &Overlay,
        config: &Config,
    ) -> Result<Option<Self>> {
        let mut places = Vec::new();
        for path in Tree::scan(&built.own_path(&config.out), &[])?
            .files()
            .filter(|path| !path.starts_with("build-info"))
        {
            let (path, skipped) = (config.out.join(path), PLACEHOLDER.len() - DIGITS);
            let text = fs::read_to_string(built.own_path(&path)).unwrap_or_default();
            let offsets: Vec<u64> =
                text.match_indices(PLACEHOLDER).map(|(offset, _)| (offset + skipped) as u64).collect();
            places.extend((!offsets.is_empty()).then_some((path, offsets)));
        }
        Ok((!places.is_empty()).then(|| Self {
            host: Arc::clone(host),
            overlay: overlay.clone(),
            built: built.clone(),
            folders: [config.out.clone(), config.cache_path.clone()],
            places,
            mirrors: Mutex::default(),
        }))
    }

    pub fn mirror(&self, worker: usize) -> Result<Mirror> {
        let mut mirrors = self.mirrors.lock();
        if let Some(mirror) = mirrors.get(&worker) {
            return Ok(mirror.clone());
        }
        let mirror = self.host.mirror(&format!("switched-{worker}"))?;
        mirror.sync(self.host.snapshot(), &self.overlay)?;
        for folder in &self.folders {
            let copy = mirror.own_path(folder);
            let _ = fs::remove_dir_all(&copy);
            copy.parent().map(fs::create_dir_all).transpose()?;
            copy_folder(&self.built.own_path(folder), &copy)?;
        }
        mirror.keep_products(self.host.snapshot());
        mirror.make_private();
        Ok(mirrors.entry(worker).or_insert(mirror).clone())
    }

    /// Undoes what tests have written.
    pub fn tidy(&self, mirror: &Mirror) -> io::Result<()> {
        mirror.sync(self.host.snapshot(), &self.overlay)
    }

    pub fn set(&self, mirror: &Mirror, value: u64) -> io::Result<()> {
        let digits = format!("{value:0DIGITS$x}");
        self.places.iter().try_for_each(|(path, offsets)| {
            let file = File::options().write(true).open(mirror.own_path(path)).map_err(at_path(path))?;
            offsets.iter().try_for_each(|offset| file.write_all_at(digits.as_bytes(), *offset))
        })
    }

    /// Whether the value is still there. It is not if forge has seen a reason to compile.
    pub fn holds(&self, mirror: &Mirror, value: u64, written: &[PathBuf]) -> bool {
        if written.iter().any(|path| path.starts_with(&self.folders[0])) {
            // A view now has a copy of its own of that artifact, which would not follow the switch.
            mirror.note_change();
            return false;
        }
        self.places.iter().all(|(path, offsets)| {
            let mut digits = [0; DIGITS];
            let read = File::open(mirror.own_path(path))
                .and_then(|file| file.read_exact_at(&mut digits, offsets[0]));
            read.is_ok() && digits == format!("{value:0DIGITS$x}").as_bytes()
        })
    }
}
