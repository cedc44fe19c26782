//! A campaign from start to end: take the inventory, judge what has no verdict, confirm, and report.

use std::collections::{BTreeMap, HashSet};

use falsum_core::schedule::Verdicts;
use falsum_core::{
    Error, Event, FileReport, Judged, Judgement, Note, Observer, Pool, Reason, Report, Result, SourceFile,
    Subject, Verdict, Warning,
};
use falsum_mutate::{Certainty, Mutant, MutantId};
use falsum_sandbox::{Stop, StopReason};

use crate::decisions::Decisions;
use crate::inventory::{Inventory, chosen_paths};
use crate::run::{Method, Partition, RunContext};
use crate::state::State;
use crate::stored::{Stored, stored_settings};
use crate::{Project, Scope, Settings};

#[derive(Default)]
pub struct Outcome {
    pub report: Report,
    /// Why the campaign ended early, if it did.
    pub stopped: Option<StopReason>,
    /// A digest of the project's own code and tests, which is the same on every machine.
    pub code: String,
    /// What some of the projects lack. Their mutants are pending, and the others are judged.
    pub missing: Option<String>,
}

impl Outcome {
    /// For a caller that has no use for a part.
    pub(crate) fn whole(self) -> Result<Self> {
        match self.missing {
            Some(missing) => Err(Error::CannotJudge(missing)),
            None => Ok(self),
        }
    }
}

/// The mutants in scope, without building anything or writing anywhere.
pub fn list(project: &Project, scope: &Scope, observe: Observer) -> Result<Report> {
    let (files, unjudged) = Inventory::take_as(project, &project.scan(None)?, scope, observe, pending)?;
    decided(project, Report { files, unjudged, ..Report::default() })
}

/// Of the source files that count, those that each of these paths or globs stands for, which may be none.
pub fn sources_named(
    project: &Project,
    patterns: &[String],
    counts: impl Fn(&str) -> bool,
) -> Result<Vec<Vec<String>>> {
    let tree = project.scan(None)?;
    let mut sources = project.all_sources(&tree);
    sources.retain(|path, _| counts(&path.to_string_lossy()));
    let names = || sources.keys().map(|path| path.to_string_lossy().into_owned());
    let named = |pattern: &String| {
        let scope =
            Scope { paths: vec![pattern.clone()], files: Some(names().collect()), ..Scope::default() };
        let chosen = chosen_paths(tree.root(), &sources, &scope)?;
        Ok(names().zip(chosen).filter_map(|(name, is_chosen)| is_chosen.then_some(name)).collect())
    };
    patterns.iter().map(named).collect()
}

pub fn listing(project: &Project, inventory: Inventory) -> Result<Report> {
    let files = inventory.files.into_iter().map(pending).collect();
    decided(project, Report { files, unjudged: inventory.unjudged, ..Report::default() })
}

fn pending(file: SourceFile) -> FileReport {
    let pending = |mutant: Mutant| {
        let reason = reason_to_ignore(&mutant, Certainty::Declared);
        Judged {
            judgement: reason
                .map_or_else(Judgement::pending, |reason| Judgement::new(Verdict::Ignored, reason)),
            mutant,
        }
    };
    let mutants = file.mutants.into_iter().map(pending).collect();
    FileReport { path: file.path, language: file.language.name().to_owned(), source: file.text, mutants }
}

fn decided(project: &Project, mut report: Report) -> Result<Report> {
    report.files.retain(|file| !file.mutants.is_empty());
    Ok(Decisions::load(project)?.apply(report))
}

pub fn run(
    project: &Project,
    scope: &Scope,
    settings: &Settings,
    stop: &Stop,
    observe: Observer,
) -> Result<Outcome> {
    settings.time_limit.inspect(|limit| stop.after(*limit));
    let attempt = || {
        let run = RunContext::open(project, settings, observe)?;
        run_in(&run, &mut run.start_workers(&stop.part())?, scope)
    };
    match attempt() {
        Err(Error::Edited(path)) => {
            observe(Event::Warning(Warning::Edited(path)));
            attempt()
        }
        outcome => outcome,
    }
}

/// The mutants of one partition, with the method that they meet first.
struct Task<'a> {
    partition: Partition,
    method: Method<'a>,
    subjects: Vec<Subject<'a>>,
}

pub fn run_in(run: &RunContext, pool: &mut Pool, scope: &Scope) -> Result<Outcome> {
    let (inventory, decisions) = (run.inventory(scope)?, Decisions::load(run.project)?);
    let task = |(partition, subjects)| Ok(Task { partition, method: run.first_method(partition)?, subjects });
    let mut tasks = run.partition(inventory.subjects()).into_iter().map(task).collect::<Result<Vec<_>>>()?;
    let used: HashSet<_> =
        run.partitions_of(&inventory).iter().filter_map(|partition| partition.target).collect();
    for (_, target) in run.settings.targets.iter().enumerate().filter(|(index, _)| !used.contains(index)) {
        (run.observe)(Event::Warning(Warning::UnusedTarget { glob: target.glob.clone() }));
    }
    let keyed = tasks
        .iter()
        .flat_map(|task| task.subjects.iter().map(|subject| (*subject, task.method.key.as_str())));
    let keyed: Vec<_> = keyed.collect();
    run.state.keep_whole_result(&keyed, run.settings.fresh)?;
    let run = &run.register(&inventory, &keyed)?;
    run.state.remember(run.settings)?;
    run.state.store.add_unjudged(&inventory.unjudged)?;
    let missing = drop_unready(run, &mut tasks)?;
    let judged = judge_tasks(run, pool, &inventory, &tasks, &decisions);
    let ids = inventory.subjects().map(|subject| subject.mutant.id).collect();
    let mut outcome = conclude(judged, missing, &run.state, &decisions, ids, &pool.stop)?;
    outcome.report.unjudged.clone_from(&inventory.unjudged);
    Ok(outcome)
}

/// Of several tasks, drops those whose runner lacks something, so that the others can be judged. Gives what is missing.
fn drop_unready(run: &RunContext, tasks: &mut Vec<Task>) -> Result<Option<String>> {
    let mut errors = Vec::new();
    if tasks.len() > 1 {
        tasks.retain(|task| {
            run.describe(&task.method).map_err(|error| errors.push(error.to_string())).is_ok()
        });
    }
    let missing = errors.join("\n");
    if errors.is_empty() {
        return Ok(None);
    } else if tasks.is_empty() {
        return Err(Error::CannotJudge(missing));
    }
    (run.observe)(Event::Warning(Warning::PartlyJudged { missing: missing.clone() }));
    Ok(Some(missing))
}

fn judge_tasks(
    run: &RunContext,
    pool: &mut Pool,
    inventory: &Inventory,
    tasks: &[Task],
    decisions: &Decisions,
) -> Result<()> {
    let stored = tasks.iter().map(|task| run.verdicts(&task.method.key, &task.subjects, run.settings.fresh));
    let stored = stored.collect::<Result<Vec<_>>>()?;
    if let kept @ 1.. = stored.iter().map(Verdicts::count).sum() {
        (run.observe)(Event::Note(Note::VerdictsStored { kept, total: inventory.subjects().count() }));
    }
    let mut untested = Vec::new();
    for (Task { method, subjects, .. }, verdicts) in tasks.iter().zip(&stored) {
        match run.judge_if_tested(
            pool,
            method,
            inventory,
            &without_ignored(subjects, decisions, verdicts)?,
            verdicts,
        ) {
            Err(Error::NoTests) if method.may_lack_tests => untested.push((method, subjects, verdicts)),
            judged => judged?,
        }
    }
    if !untested.is_empty() && untested.len() == tasks.len() {
        return Err(Error::NoTests);
    }
    for (method, subjects, verdicts) in untested {
        run.record_untested(method, subjects, verdicts)?;
    }
    for (task, first) in tasks.iter().zip(&stored).filter(|_| run.settings.confirm) {
        let whole = run.confirming_method(task.partition)?;
        if whole.key != task.method.key {
            let is_in_doubt = |subject: &Subject| {
                first
                    .judgement(subject)
                    .is_some_and(|found| wants_confirming(&found, subject.mutant, &task.method))
            };
            let doubted: Vec<Subject> = task.subjects.iter().copied().filter(is_in_doubt).collect();
            (run.observe)(Event::Step("Confirming with the whole suite".to_owned()));
            let verdicts = run.verdicts(&whole.key, &doubted, run.settings.fresh)?.replacing_shown()?;
            run.judge(pool, &whole, inventory, &doubted, &verdicts)?;
        }
    }
    Ok(())
}

/// Judges these mutants again with the whole suite. An id may be cut short while it stays unique.
pub fn retest(
    project: &Project,
    ids: &[String],
    settings: &Settings,
    stop: &Stop,
    observe: Observer,
) -> Result<Outcome> {
    settings.time_limit.inspect(|limit| stop.after(*limit));
    let settings = settings
        .clone()
        .continuing(stored_settings(project, Stored::Latest)?.unwrap_or_default(), project.registry);
    let run = RunContext::open(project, &settings, observe)?;
    let (inventory, decisions) = (run.whole_inventory()?, Decisions::load(project)?);
    let mut units: BTreeMap<usize, Vec<Subject>> = BTreeMap::new();
    inventory
        .find(ids)?
        .into_iter()
        .for_each(|subject| units.entry(subject.file.unit).or_default().push(subject));
    let tasks = units.into_iter().map(|(unit, subjects)| Ok((run.retest_method(unit)?, subjects)));
    let tasks = tasks.collect::<Result<Vec<_>>>()?;
    // After an edit, such as a new test, the campaign's other mutants stay on as pending.
    let (mut keys, mut chosen) = (run.state.store.methods()?, HashSet::new());
    for (method, subjects) in &tasks {
        chosen.extend(subjects.iter().map(|subject| subject.mutant.id));
        keys.extend(subjects.iter().map(|subject| (subject.mutant.id, method.key.clone())));
    }
    let keyed =
        inventory.subjects().filter_map(|subject| Some((subject, keys.get(&subject.mutant.id)?.as_str())));
    let keyed: Vec<_> = keyed.collect();
    run.state.keep_whole_result(&keyed, false)?;
    let run = run.register(&inventory, &keyed)?;
    let mut pool = run.start_workers(stop)?;
    let judged = tasks.iter().try_for_each(|(method, subjects)| {
        let verdicts = run.verdicts(&method.key, subjects, true)?;
        run.judge(
            &mut pool,
            method,
            &inventory,
            &without_ignored(subjects, &decisions, &verdicts)?,
            &verdicts,
        )
    });
    let mut outcome = conclude(judged, None, &run.state, &decisions, chosen, stop)?;
    outcome.report.unjudged.clear();
    Ok(outcome)
}

/// Why a mutant needs no test, if it is suppressed, or is proved equivalent with at least this certainty.
fn reason_to_ignore(mutant: &Mutant, certainty: Certainty) -> Option<Reason> {
    let proof = || mutant.equivalence_reason(certainty).map(|proof| Reason::Equivalent(proof.to_owned()));
    mutant.suppressed.clone().map(Reason::Suppressed).or_else(proof)
}

/// Records the mutants that are suppressed, accepted or surely equivalent as ignored, and gives the others.
pub fn without_ignored<'a>(
    subjects: &[Subject<'a>],
    decisions: &Decisions,
    verdicts: &Verdicts,
) -> Result<Vec<Subject<'a>>> {
    let (mut live, mut ignored, mut accepted) = (Vec::new(), Vec::new(), decisions.reasons());
    for subject @ Subject { mutant, .. } in subjects {
        match (reason_to_ignore(mutant, Certainty::Enforced), accepted.remove(&mutant.id)) {
            (None, None) => live.push(*subject),
            // Its verdict is kept for the day that the decision is withdrawn.
            (None, Some(_)) if !verdicts.is_open(subject) => {}
            (Some(reason), _) | (_, Some(reason)) => {
                ignored.push((*subject, Judgement::new(Verdict::Ignored, reason)))
            }
        }
    }
    verdicts.record(ignored)?;
    Ok(live)
}

/// Whether more tests could change a verdict.
fn wants_confirming(judgement: &Judgement, mutant: &Mutant, first: &Method) -> bool {
    match judgement.verdict {
        _ if judgement.is_accepted() => false,
        Verdict::Survived | Verdict::Skipped => true,
        // A fast command may build and load less than the whole suite does.
        Verdict::Uncovered | Verdict::Ignored => {
            !first.options.switching && reason_to_ignore(mutant, Certainty::Enforced).is_none()
        }
        _ => false,
    }
}

fn conclude(
    judged: Result<()>,
    missing: Option<String>,
    state: &State,
    decisions: &Decisions,
    ids: HashSet<MutantId>,
    stop: &Stop,
) -> Result<Outcome> {
    let stopped = match judged {
        Ok(()) => None,
        Err(Error::Stopped) => stop.reason(),
        Err(error) => return Err(error),
    };
    if stopped.is_none() && missing.is_none() {
        state.mark_result_whole()?;
    }
    let mut report = state.store.report()?;
    // The run has ended before a baseline could show that these still hold.
    let mutants = report.files.iter_mut().flat_map(|file| &mut file.mutants);
    mutants
        .filter(|judged| judged.judgement.is_unchecked)
        .for_each(|judged| judged.judgement = Judgement::pending());
    let mut report = decisions.apply(report);
    report.retain(|_, judged| ids.contains(&judged.mutant.id));
    Ok(Outcome { report, stopped, code: state.digest_of_code(), missing })
}
