//! `merge`: joining the JSON reports of shards, if they are all the parts of one whole.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use falsum_core::{Error, Report, Result, Verdict};

use super::{gate, judge};
use crate::config::Config;
use crate::exit::Exit;
use crate::flags::Out;
use crate::report::findings::Room;
use crate::report::json::{About, Origin};
use crate::report::read::{Document, unreadable};

pub fn merge(root: &Path, paths: &[PathBuf], min_score: Option<f64>, out: Out) -> Result<Exit> {
    let config = Config::load(root, root)?;
    let destination = config.destination(out)?;
    let documents = paths.iter().map(|path| Document::read(path)).collect::<Result<Vec<_>>>()?;
    let origin = common_origin(paths, &documents)
        .map_err(|problem| Error::Usage(format!("cannot merge: {problem}")))?;
    let is_partial = documents
        .iter()
        .any(|document| document.gate.as_ref().is_some_and(|gate_result| gate_result.is_partial));
    let (mut gate_result, settings) = (documents[0].gate.clone(), documents[0].config.clone());
    let (mut report, mut tests) = (Report::default(), BTreeMap::new());
    for (path, document) in paths.iter().zip(documents) {
        document.add_to(&mut report, &mut tests).map_err(|cause| unreadable(path, cause))?;
    }

    let tally = report.tally();
    let stopped = is_partial || tally.count(Verdict::Pending) > 0;
    let stated = gate_result
        .as_ref()
        .map(|gate_result| gate_result.threshold)
        .or(config.how.min_score.map(|score| score.0.0));
    let min_score = min_score.or(stated);
    let exit = gate_result.as_mut().map(|gate_result| {
        // A dry run and a failing suite leave a report with no origin.
        if origin.is_none() {
            return Exit::CannotJudge;
        }
        (gate_result.threshold, gate_result.is_partial) =
            (min_score.unwrap_or(gate_result.threshold), is_partial);
        gate::decide(gate_result, &report, stopped, false)
    });
    let about = About { root, config: settings, min_score, origin, gate_result };
    match exit {
        Some(exit) => gate::publish(&destination, &report, &about).map(|()| exit),
        None => {
            judge::publish(&destination, &report, &about, |out| judge::table(out, &report, Room::UNLIMITED))?;
            Ok(judge::exit(&report, min_score, stopped))
        }
    }
}

/// The origin of the whole. A single report that is no shard is a whole by itself.
fn common_origin(paths: &[PathBuf], documents: &[Document]) -> std::result::Result<Option<Origin>, String> {
    if let [only] = documents
        && only.origin.as_ref().is_none_or(|origin| origin.shard.is_none())
    {
        return Ok(only.origin.clone());
    }
    let mut parts = Vec::new();
    for (path, document) in paths.iter().map(|path| path.display()).zip(documents) {
        let part = document
            .origin
            .as_ref()
            .and_then(|origin| Some((origin.shard?, Origin { shard: None, ..origin.clone() })));
        let (shard, origin) = part.ok_or_else(|| format!("{path} is not from a run with --shard"))?;
        parts.push((path, shard, origin));
    }
    // The odd one out is the one to name.
    let likeness = |part: &&(_, falsum_engine::Shard, Origin)| {
        parts.iter().filter(|other| (other.1.count, &other.2) == (part.1.count, &part.2)).count()
    };
    let Some((model, whole, usual)) = parts.iter().rev().max_by_key(likeness) else { return Ok(None) };
    let mut seen = BTreeMap::new();
    for (path, shard, origin) in &parts {
        let commit = |origin: &Origin| {
            origin.commit.as_ref().map_or("no commit".to_owned(), |commit| format!("commit {commit:.12}"))
        };
        let name = format!("{path} (shard {}/{})", shard.index, shard.count);
        if origin.commit != usual.commit {
            return Err(format!("{name} is from {}, and {model} from {}", commit(origin), commit(usual)));
        } else if origin.code != usual.code {
            return Err(format!("{name} is from other code than {model}; something was edited in between"));
        } else if origin.request != usual.request {
            return Err(format!("{name} was run with other paths, flags or settings than {model}"));
        } else if shard.count != whole.count {
            return Err(format!("{name} is not one of {}, as {model} is", whole.count));
        } else if let Some(twin) = seen.insert(shard.index, path) {
            return Err(format!(
                "shard {}/{} is there twice, in {twin} and in {path}",
                shard.index, shard.count
            ));
        }
    }
    let missing = (1..=whole.count).filter(|index| !seen.contains_key(index)).take(20);
    match missing.map(|index| format!("shard {index}/{} is missing", whole.count)).collect::<Vec<_>>() {
        missing if missing.is_empty() => Ok(Some(usual.clone())),
        missing => Err(missing.join(", ")),
    }
}
