//! Defines the effects that a mutant can have on a relation, and stores each one so that a search can be resumed.

use std::collections::HashMap;
use std::str::FromStr;

use falsum_engine::store::Store;
use falsum_mutate::MutantId;
use serde::{Deserialize, Serialize};

use crate::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    /// The relation is violated, is violated again after a restart, and passes with the mutant off.
    Falsified,
    /// The same, but the cause is a repeated key or an error page, which does not test the relation's own comparison.
    Incidental,
    /// Both the source and a follow-up read something else, and the relation still holds.
    ChangedBoth,
    /// Only one side reads something else, and the relation still holds.
    ChangedOne,
    Unnoticed,
    /// A step failed, the app crashed or hung, or nothing was left to compare.
    Broke,
    /// The violation could not be reproduced.
    Unstable,
    Unviable,
}

impl Effect {
    pub fn name(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().to_owned()
    }

    /// Whether `falsum web run` would report a violation.
    pub fn is_detected(self) -> bool {
        self <= Self::Incidental
    }
}

impl FromStr for Effect {
    type Err = serde_json::Error;

    fn from_str(name: &str) -> serde_json::Result<Self> {
        serde_json::from_value(name.into())
    }
}

/// The effect of each mutant, with what the relation showed.
pub type Effects = HashMap<MutantId, (Effect, String)>;

pub struct EffectStore<'a> {
    store: &'a Store,
    cache_key: String,
}

impl<'a> EffectStore<'a> {
    /// Deletes the effects that were stored under another key, and so on other code or data.
    pub fn open(store: &'a Store, cache_key: &str) -> Result<Self> {
        store.keep_effects_of(cache_key)?;
        Ok(Self { store, cache_key: cache_key.to_owned() })
    }

    /// `relation` is its digest.
    pub fn effects(&self, relation: &str) -> Result<Effects> {
        Ok(self.store.effects(relation)?)
    }

    pub fn forget(&self, relation: &str) -> Result<()> {
        Ok(self.store.forget_effects(relation)?)
    }

    pub fn record(&self, relation: &str, mutant: MutantId, effect: Effect, shows: &str) -> Result<()> {
        Ok(self.store.record_effect(&self.cache_key, relation, mutant, &effect.name(), shows)?)
    }
}
