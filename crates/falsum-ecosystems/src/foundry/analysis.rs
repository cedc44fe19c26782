//! Which tests of a Foundry project can see the mutants, and which of those can judge switched code.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs;
use std::sync::Arc;

use falsum_core::runner::{Preparation, Worker};
use falsum_core::{Error, Result};
use falsum_mutate::solidity::{FileEffects, TestEffect};
use falsum_sandbox::{Mirror, Overlay};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::cache::Cache;
use super::contract::Tests;
use super::forge::{Forge, Listing, ask, read};
use super::imports::Imports;
use crate::common::tools::does_not_build;

const TEST_STARTS: &[&str] = &["test", "table"];
const INVARIANT_STARTS: &[&str] = &["invariant", "statefulFuzz"];

pub struct Analysis {
    imports: Imports,
    effects: HashMap<String, FileEffects>,
    /// The files with mutants.
    mutated: HashSet<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Artifact {
    method_identifiers: BTreeMap<String, IgnoredAny>,
}

impl Analysis {
    pub fn take(forge: &Forge, job: &mut Preparation) -> Result<Self> {
        let file = job.worker.scratch().join("tree");
        let mut launch = forge.launch("tree", job.mirror).args(["--charset", "ascii"]);
        launch.stdout_file = Some(file.clone());
        let finished = job.worker.build(launch)?;
        if !finished.succeeded() {
            return Err(does_not_build(&finished));
        }
        let imports = Imports::read(&fs::read_to_string(file)?);
        let text = |path: &String| fs::read_to_string(job.mirror.path_to_read(path)).unwrap_or_default();
        let effects = imports.files().map(|path| (path.clone(), FileEffects::read(&text(path)))).collect();
        Ok(Self {
            imports,
            effects,
            mutated: job.subjects.iter().map(|subject| subject.file.path.to_string()).collect(),
        })
    }

    pub fn is_built(&self, path: &str) -> bool {
        self.effects.contains_key(path)
    }

    fn effects_of(&self, file: &String) -> Vec<&FileEffects> {
        self.imports.closure(file).into_iter().filter_map(|path| self.effects.get(path)).collect()
    }

    fn is_test(name: &str) -> bool {
        TEST_STARTS.iter().chain(INVARIANT_STARTS).any(|start| name.starts_with(start))
    }

    /// Empties the project's files that have nothing to do with the mutants, which spares compiling them.
    pub fn blanks(&self, forge: &Forge, job: &Preparation) -> Overlay {
        let (copied, root) = (job.host.snapshot().root(), job.mirror.seen_root());
        let is_own = |path: &&String| {
            copied.join(path).canonicalize().is_ok_and(|real| real.starts_with(copied))
                && !forge.config.libs.iter().any(|folder| root.join(path).starts_with(root.join(folder)))
        };
        let own = || self.imports.files().filter(is_own);
        let loads_files = |file: &String| {
            let (files, mut tests) =
                (self.effects_of(file), self.effects[file].names().filter(|name| Self::is_test(name)));
            tests.any(|test| FileEffects::of_test(&files, test).contains(&TestEffect::LoadsFiles))
        };
        let closures = own().map(|file| self.imports.closure(file));
        let needed: BTreeSet<&String> = closures
            .filter(|closure| closure.iter().any(|path| self.mutated.contains(*path)))
            .flatten()
            .collect();
        let has_test = needed.iter().any(|file| self.effects[*file].names().any(Self::is_test));
        if !has_test || own().any(loads_files) {
            return Overlay::new();
        }
        own().filter(|file| !needed.contains(file)).map(|file| (file.into(), "".into())).collect()
    }

    /// The tests of a mirror that is built, in sets that can run together.
    pub fn tests(&self, forge: &Forge, worker: &mut dyn Worker, mirror: &Mirror) -> Result<Vec<Arc<Tests>>> {
        let (listing, finished) =
            ask::<Listing>(worker, forge.list(mirror), |worker, launch| worker.build(launch))?;
        if !finished.succeeded() {
            return Err(does_not_build(&finished));
        }
        let unread = || {
            Error::CannotJudge(
                "cannot read what forge has built; Falsum needs Foundry 1.0 or later".to_owned(),
            )
        };
        let cache = Cache::read(&forge.config, mirror).ok_or_else(unread)?;
        let mut all = Vec::new();
        for (file, contracts) in listing.unwrap_or_default() {
            let (closure, files) = (self.imports.closure(&file), self.effects_of(&file));
            let can_receive = closure
                .iter()
                .any(|path| self.mutated.contains(*path) && self.effects[*path].can_receive_ether());
            let has_dictionary = forge.config.fuzz.dictionary_weight > 0
                || fs::read_to_string(mirror.path_to_read(&file))
                    .is_ok_and(|text| text.contains("dictionary"));
            for (contract, names) in contracts {
                let artifact: Artifact =
                    cache.place(&file, &contract).and_then(|place| read(&place)).ok_or_else(unread)?;
                let mut sets: BTreeMap<Option<&'static str>, Tests> = BTreeMap::new();
                for signature in artifact.method_identifiers.into_keys() {
                    let Some(name) = names.iter().find(|name| signature.split('(').next() == Some(name))
                    else {
                        continue;
                    };
                    let effects = FileEffects::of_test(&files, name);
                    let unsupported_reason = if INVARIANT_STARTS.iter().any(|start| name.starts_with(start)) {
                        Some("an invariant test draws its calls from the bytecode")
                    } else if has_dictionary && !signature.ends_with("()") {
                        Some("a fuzz test draws its inputs from the bytecode")
                    } else if effects.contains(&TestEffect::CountsGas)
                        || (can_receive && effects.contains(&TestEffect::GivesStipend))
                    {
                        Some("a test measures or limits gas")
                    } else {
                        effects.contains(&TestEffect::ReadsCode).then_some("a test looks at the bytecode")
                    };
                    let seen = Some(closure.iter().map(|path| (*path).clone()).collect());
                    let set = sets
                        .entry(unsupported_reason)
                        .or_insert_with(|| Tests::new(&file, &contract, unsupported_reason, seen));
                    set.seen.take_if(|_| effects.contains(&TestEffect::LoadsFiles));
                    set.sees_metadata |=
                        [TestEffect::ReadsCode, TestEffect::LoadsFiles, TestEffect::UsesOutsideWorld]
                            .iter()
                            .any(|one| effects.contains(one));
                    set.signatures.push((
                        signature,
                        !effects.contains(&TestEffect::UsesOutsideWorld) && !forge.forks(),
                    ));
                }
                all.extend(sets.into_values().map(Arc::new));
            }
        }
        // With no test at all, the project would seem to have none.
        let first = all.first().cloned();
        all.retain(|tests| self.mutated.is_empty() || self.mutated.iter().any(|path| tests.depends_on(path)));
        all.extend(first.filter(|_| all.is_empty()));
        Ok(all)
    }
}
