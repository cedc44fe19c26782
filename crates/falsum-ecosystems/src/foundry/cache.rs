//! Forge's cache, which says where the artifact of each contract is.

use std::collections::BTreeMap;
use std::path::PathBuf;

use falsum_sandbox::Mirror;
use serde::Deserialize;

use super::forge::{Config, read};

#[derive(Deserialize)]
pub struct Cache {
    files: BTreeMap<String, Cached>,
    #[serde(skip)]
    out: PathBuf,
}

#[derive(Deserialize)]
struct Cached {
    /// By contract, compiler and profile.
    artifacts: BTreeMap<String, BTreeMap<String, BTreeMap<String, Place>>>,
}

#[derive(Deserialize)]
struct Place {
    path: PathBuf,
}

/// A file, and a contract in it with its compiler and profile.
pub type Key = [String; 4];

impl Cache {
    pub fn read(config: &Config, mirror: &Mirror) -> Option<Self> {
        let cache: Self = read(&mirror.own_path(&config.cache_path).join("solidity-files-cache.json"))?;
        Some(Self { out: mirror.own_path(&config.out), ..cache })
    }

    pub fn place(&self, file: &str, contract: &str) -> Option<PathBuf> {
        let place = self.files.get(file)?.artifacts.get(contract)?.values().next()?.values().next()?;
        Some(self.out.join(&place.path))
    }

    pub fn places(&self) -> BTreeMap<Key, PathBuf> {
        let mut places = BTreeMap::new();
        for (file, cached) in &self.files {
            for (contract, compilers) in &cached.artifacts {
                for (compiler, profiles) in compilers {
                    places.extend(profiles.iter().map(|(profile, place)| {
                        ([file, contract, compiler, profile].map(String::clone), self.out.join(&place.path))
                    }));
                }
            }
        }
        places
    }
}
