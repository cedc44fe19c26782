//! Telling whether a mutant compiles to the code of the original.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use falsum_core::Result;
use falsum_core::runner::{Host, Worker};
use falsum_sandbox::{Mirror, Overlay};
use parking_lot::Mutex;
use regex::Regex;
use serde::Deserialize;

use super::cache::{Cache, Key};
use super::forge::{Forge, read};
use crate::common::tools::run_step;

/// The hash of the sources in solc's metadata, as CBOR under `ipfs`, `bzzr0` or `bzzr1`. A contract that
/// creates others holds theirs too.
static SOURCE_HASH: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("a[1-3](?:646970667358221220|65627a7a723[01]5820)[0-9a-f]{64}").expect("the pattern is valid")
});

/// A digest of each contract's creation and runtime code.
pub struct Code(BTreeMap<Key, blake3::Hash>);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Artifact {
    bytecode: Bytecode,
    deployed_bytecode: Bytecode,
}

#[derive(Deserialize)]
struct Bytecode {
    object: String,
}

fn digest(artifact: &Path) -> Option<blake3::Hash> {
    let Artifact { bytecode, deployed_bytecode } = read(artifact)?;
    let both = format!("{} {}", bytecode.object, deployed_bytecode.object);
    Some(blake3::hash(SOURCE_HASH.replace_all(&both, "#").as_bytes()))
}

impl Code {
    pub fn read(forge: &Forge, mirror: &Mirror) -> Option<Self> {
        let places = Cache::read(&forge.config, mirror)?.places();
        places.into_iter().map(|(key, place)| Some((key, digest(&place)?))).collect::<Option<_>>().map(Self)
    }

    fn is_in(&self, forge: &Forge, mirror: &Mirror, mutated: &str) -> bool {
        let Some(places) = Cache::read(&forge.config, mirror).map(|cache| cache.places()) else {
            return false;
        };
        // The mutated file goes first, since it nearly always settles the matter.
        let (own, others): (Vec<_>, Vec<_>) = places.iter().partition(|([file, ..], _)| file == mutated);
        !places.is_empty()
            && places.keys().eq(self.0.keys())
            && own.into_iter().chain(others).all(|(key, place)| digest(place) == Some(self.0[key]))
    }
}

/// The code of the project as it is written.
pub struct Original {
    host: Arc<dyn Host>,
    base: Overlay,
    /// Empty until it is needed, if only switched code was built. Then `None` if it cannot be had.
    code: Mutex<Option<Option<Code>>>,
}

impl Original {
    pub fn new(host: &Arc<dyn Host>, base: &Overlay, code: Option<Code>) -> Self {
        Self { host: Arc::clone(host), base: base.clone(), code: Mutex::new(code.map(Some)) }
    }

    /// The file of a mirror that holds a mutant.
    pub fn mutated_in(&self, mirror: &Mirror) -> Option<String> {
        let path = mirror.overlaid().into_iter().find(|path| !self.base.contains_key(path))?;
        path.into_os_string().into_string().ok()
    }

    pub fn equals(
        &self,
        forge: &Forge,
        worker: &mut dyn Worker,
        mirror: &Mirror,
        mutated: &str,
    ) -> Result<bool> {
        let mut code = self.code.lock();
        if code.is_none() {
            *code = Some(self.build(forge, worker)?);
        }
        Ok(code.iter().flatten().any(|code| code.is_in(forge, mirror, mutated)))
    }

    fn build(&self, forge: &Forge, worker: &mut dyn Worker) -> Result<Option<Code>> {
        let mirror = self.host.mirror("original")?;
        mirror.sync(self.host.snapshot(), &self.base)?;
        let failed = worker.with_mutant(false, |worker| run_step(worker, forge.build(&mirror), None))?;
        mirror.keep_products(self.host.snapshot());
        Ok(failed.is_none().then(|| Code::read(forge, &mirror)).flatten())
    }
}
