//! A campaign from start to end: take the inventory, judge what has no verdict, confirm, and report.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashSet};

use falsum_mutate::{Ground, MutantId};
use falsum_sandbox::{Stop, StopReason};

use crate::decisions::Decisions;
use crate::inventory::{Inventory, SourceFile, Subject, chosen_paths};
use crate::judge::{Court, Ledger};
use crate::precedent::Revision;
use crate::runner::{Method, Methods, Overrun};
use crate::state::State;
use crate::stored::stored_settings;
use crate::worker::Pool;
use crate::{
    Error, Event, FileReport, Judged, Judgement, Observer, Project, Report, Result, Scope, Settings, Verdict,
};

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
    decided(project, Inventory::take_as(project, &project.scan(None)?, scope, observe, unjudged)?)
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
    decided(project, inventory.0.into_iter().map(unjudged).collect())
}

fn unjudged(file: SourceFile) -> FileReport {
    let unjudged = |mutant: falsum_mutate::Mutant| {
        let judgement = match mutant.suppressed.clone().or_else(|| mutant.proof(Ground::Declared)) {
            Some(reason) => Judgement::new(Verdict::Ignored, reason),
            None => Judgement::pending(),
        };
        Judged { judgement, mutant }
    };
    let mutants = file.mutants.into_iter().map(unjudged).collect();
    FileReport { path: file.path, language: file.language.name().to_owned(), source: file.text, mutants }
}

fn decided(project: &Project, mut files: Vec<FileReport>) -> Result<Report> {
    files.retain(|file| !file.mutants.is_empty());
    Ok(Decisions::load(project)?.apply(Report { files, ..Report::default() }))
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
        let state = State::open(project, settings.output.as_deref(), &settings.access)?;
        run_in(&state, &mut Pool::start(&state, settings, &stop.part())?, project, scope, settings, observe)
    };
    match attempt() {
        Err(Error::Edited(path)) => {
            let path = path.display();
            observe(Event::Warning(format!(
                "{path} changed while tests were using it, so the run starts again."
            )));
            attempt()
        }
        outcome => outcome,
    }
}

pub fn run_in(
    state: &State,
    pool: &mut Pool,
    project: &Project,
    scope: &Scope,
    settings: &Settings,
    observe: Observer,
) -> Result<Outcome> {
    let inventory = Inventory::take(project, &state.snapshot, scope, observe)?;
    let (methods, decisions) = (Methods::new(project, settings, state)?, Decisions::load(project)?);
    let shares = methods
        .shares(inventory.subjects())
        .into_iter()
        .map(|(share, subjects)| Ok((share, methods.first(share)?, subjects)))
        .collect::<Result<Vec<_>>>()?;
    let enrolled: Vec<_> = shares
        .iter()
        .flat_map(|(_, method, subjects)| subjects.iter().map(|subject| (*subject, method.key.as_str())))
        .collect();
    let used: HashSet<usize> = inventory.0.iter().filter_map(|file| methods.target_of(&file.path)).collect();
    for (index, target) in settings.targets.iter().enumerate() {
        if !used.contains(&index) {
            observe(Event::Warning(format!(
                "the [[target]] for `{}` applies to no source file",
                target.glob
            )));
        }
    }
    let revision = Revision::new(state, &inventory)?;
    revision.enrol(state, &enrolled)?;
    state.remember(settings)?;

    let court = Court { state, files: inventory.0.iter().collect(), outlines: &revision.outlines, observe };
    let lacks = |method: &Method| method.examine(state).err().filter(|_| shares.len() > 1);
    let lacking: Vec<Option<Error>> = shares.iter().map(|(_, method, _)| lacks(method)).collect();
    let missing = lacking.iter().flatten().map(Error::to_string).reduce(|first, next| first + "\n" + &next);
    let shares: Vec<_> =
        shares.iter().zip(&lacking).filter_map(|(share, lack)| lack.is_none().then_some(share)).collect();
    match &missing {
        Some(missing) if shares.is_empty() => return Err(Error::CannotJudge(missing.clone())),
        Some(missing) => observe(Event::Warning(format!("only a part can be judged: {missing}"))),
        None => {}
    }
    let mut judge = || {
        let mut ledgers = Vec::new();
        for (_, method, subjects) in &shares {
            ledgers.push(Ledger::open(&state.store, &method.key, subjects, settings.fresh, observe)?);
        }
        if let kept @ 1.. = ledgers.iter().map(Ledger::settled).sum() {
            observe(Event::Note(format!(
                "{kept} of {} verdicts are stored from an earlier run; --fresh drops them.",
                enrolled.len()
            )));
        }
        let mut untested = Vec::new();
        for ((_, method, subjects), ledger) in shares.iter().zip(&ledgers) {
            match court.judge_tested(pool, method, &unsuppressed(subjects, &decisions, ledger)?, ledger) {
                Err(Error::NoTests) if method.may_lack_tests => untested.push((method, subjects, ledger)),
                judged => judged?,
            }
        }
        if !untested.is_empty() && untested.len() == shares.len() {
            return Err(Error::NoTests);
        }
        for (method, subjects, ledger) in untested {
            court.note_untested(method, subjects, ledger)?;
        }
        for ((share, first, subjects), ledger) in shares.iter().zip(&ledgers).filter(|_| settings.confirm) {
            let whole = methods.whole(*share)?;
            let doubted = subjects.iter().filter(|subject| {
                ledger.judgement(subject).is_some_and(|found| wants_confirming(&found, subject, first))
            });
            let doubted: Vec<Subject> = doubted.copied().collect();
            if whole.key != first.key {
                observe(Event::Step("Confirming with the whole suite".to_owned()));
                let ledger =
                    Ledger::open(&state.store, &whole.key, &doubted, settings.fresh, observe)?.showing()?;
                court.judge(pool, &whole, &doubted, &ledger)?;
            }
        }
        Ok(())
    };
    let (judged, ids) = (judge(), inventory.subjects().map(|subject| subject.mutant.id).collect());
    Ok(Outcome { missing, ..conclude(judged, state, &decisions, ids, &pool.stop)? })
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
    let state = State::open(project, settings.output.as_deref(), &settings.access)?;
    let (inventory, decisions) = (Inventory::whole(project, &state.snapshot)?, Decisions::load(project)?);
    let chosen: HashSet<MutantId> = inventory.find(ids)?.iter().map(|subject| subject.mutant.id).collect();
    let settings = &settings.clone().continuing(stored_settings(project)?.unwrap_or_default());
    let methods = Methods::new(project, settings, &state)?;
    let mut shares: BTreeMap<usize, (Method, Vec<Subject>)> = BTreeMap::new();
    for subject in inventory.subjects().filter(|subject| chosen.contains(&subject.mutant.id)) {
        match shares.entry(subject.file.unit) {
            Entry::Occupied(share) => share.into_mut().1.push(subject),
            Entry::Vacant(share) => drop(share.insert((methods.retest(subject.file.unit)?, vec![subject]))),
        }
    }

    // After an edit, such as a new test, the campaign's other mutants stay on as pending.
    let earlier = state.store.methods()?;
    let enrolled = inventory.subjects().filter_map(|subject| {
        let id = &subject.mutant.id;
        Some((
            subject,
            if chosen.contains(id) { &shares[&subject.file.unit].0.key } else { earlier.get(id)? }.as_str(),
        ))
    });
    let revision = Revision::new(&state, &inventory)?;
    revision.enrol(&state, &enrolled.collect::<Vec<_>>())?;
    let court =
        Court { state: &state, files: inventory.0.iter().collect(), outlines: &revision.outlines, observe };
    let mut pool = Pool::start(&state, settings, stop)?;
    let judged = shares.values().try_for_each(|(method, subjects)| {
        let ledger = Ledger::open(&state.store, &method.key, subjects, true, observe)?;
        court.judge(&mut pool, method, &unsuppressed(subjects, &decisions, &ledger)?, &ledger)
    });
    conclude(judged, &state, &decisions, chosen, stop)
}

/// Records the mutants that are suppressed, accepted or surely equivalent as ignored, and gives the others.
pub fn unsuppressed<'a>(
    subjects: &[Subject<'a>],
    decisions: &Decisions,
    ledger: &Ledger,
) -> Result<Vec<Subject<'a>>> {
    let (mut live, mut ignored, mut accepted) = (Vec::new(), Vec::new(), decisions.reasons());
    for subject @ Subject { mutant, .. } in subjects {
        match (
            mutant.suppressed.clone().or_else(|| mutant.proof(Ground::Enforced)),
            accepted.remove(&mutant.id),
        ) {
            (None, None) => live.push(*subject),
            // Its verdict is kept for the day that the decision is withdrawn.
            (None, Some(_)) if !ledger.is_open(subject) => {}
            (Some(reason), _) | (_, Some(reason)) => {
                ignored.push((*subject, Judgement::new(Verdict::Ignored, reason)))
            }
        }
    }
    ledger.record_all(ignored.into_iter())?;
    Ok(live)
}

/// Whether more tests, or more patience, could change a verdict.
fn wants_confirming(judgement: &Judgement, subject: &Subject, first: &Method) -> bool {
    match judgement.verdict {
        _ if judgement.is_accepted() => false,
        Verdict::Survived | Verdict::Skipped => true,
        Verdict::Timeout => [Overrun::Steps, Overrun::Work, Overrun::Deadlock]
            .iter()
            .any(|kind| judgement.reason.as_deref() == Some(kind.reason())),
        // A fast command may build and load less than the whole suite does.
        Verdict::Uncovered | Verdict::Ignored => {
            let Subject { mutant, .. } = subject;
            !first.rules.switching && mutant.suppressed.is_none() && mutant.proof(Ground::Enforced).is_none()
        }
        _ => false,
    }
}

fn conclude(
    judged: Result<()>,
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
    let mut report = decisions.apply(state.store.report()?);
    report.retain(|_, judged| ids.contains(&judged.mutant.id));
    Ok(Outcome { report, stopped, code: state.digest_of_code(), missing: None })
}
