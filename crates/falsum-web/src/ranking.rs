//! Selects the mutants that can affect a relation, and orders them by how likely they are to falsify it.

use std::collections::{HashMap, HashSet};

use falsum_core::Subject;
use falsum_core::runner::Placement;
use falsum_mutate::{Operator, Site};
use falsum_relations::catalogue::Template;

use crate::candidate::Candidate;
use crate::tester::MutantTester;

/// Calls that store something.
const WRITES: &[&str] = &[".save(", ".remove(", ".delete(", ".update(", ".insert(", ".create(", ".exec("];

/// Mutants are tried in this order. A cold one needs a restart of the app, which costs as much as many others.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Priority {
    /// It falsified this relation before.
    Evidence,
    Suited,
    FollowUpOnly,
    /// It is suited or follow-up only, and in a file that the relation reaches, but needs a restart.
    LikelyCold,
    /// It is in a function where the source and the follow-up take different branches.
    Fork,
    Other,
    OtherCold,
    /// It throws, which seldom does more than break a step.
    Throws,
}

/// The operators whose faults a template is there to find.
fn suited(template: Template) -> &'static [Operator] {
    use Operator::*;
    use Template::*;
    match template {
        A1 | A2 | A3 | B3 | C7 => &[QueryLogic, DropFilter],
        A4 | A8 => &[DropFilter, QueryLogic, PageBound],
        A5 | C9 | C10 => &[DropNormalising],
        A6 => &[PageBound],
        A7 => &[SortDirection, PageBound],
        C5 | C6 => &[DropInvalidation],
        B6 | C1 | C2 => &[DropGuard],
        B1 | B2 | B4 | B5 | C3 | C4 | C8 => &[],
    }
}

/// This is lower for a change that tends to leave the app working, but doing something else.
fn disruptiveness(Subject { file, mutant }: Subject) -> u32 {
    use Operator::*;
    let writes = || {
        let old = file.text[mutant.span.range()].to_lowercase();
        WRITES.iter().any(|name| old.contains(name))
    };
    match mutant.operator {
        _ if mutant.web_operator.is_some() || mutant.operator >= QueryLogic => 1,
        DeleteStatement if writes() => 0,
        DeleteStatement | ConditionFalse | ConditionTrue => 2,
        Comparison | Logical | DropNegation | Arithmetic | ArithmeticAssign | LoopFalse | DropMethod => 3,
        FunctionBody | EmptyReturn | EmptyCollection | Boolean | Number | DropArgument => 4,
        _ => 6,
    }
}

/// Returns the mutants that can affect a relation: those that it reaches, that run while the app starts, that have no
/// switch, or that have falsified it before.
pub fn within_reach(tester: &MutantTester, candidate: &Candidate) -> Vec<usize> {
    let can_affect = |subject: &usize| match tester.placement(*subject) {
        Placement::Switched { .. } => {
            tester.is_reached(candidate, *subject)
                || tester.runs_at_start(*subject)
                || candidate.earlier_falsifiers.contains(&tester.subjects[*subject].mutant.id)
        }
        placement => matches!(placement, Placement::Plain(_)),
    };
    (0..tester.subjects.len()).filter(can_affect).collect()
}

/// Counts the steps of all relations that reach each site. Rarely reached code is more likely what a relation tests.
pub fn commonness(candidates: &[Candidate]) -> HashMap<Site, u32> {
    let mut steps = HashMap::new();
    candidates
        .iter()
        .flat_map(|candidate| &candidate.reach)
        .for_each(|(site, coverage)| *steps.entry(*site).or_default() += coverage.steps);
    steps
}

/// Puts `subjects` in order, with the best last.
pub fn rank(
    tester: &MutantTester,
    candidate: &Candidate,
    template: Template,
    commonness: &HashMap<Site, u32>,
    subjects: Vec<usize>,
) -> Vec<(Priority, usize)> {
    let site = |subject: usize| tester.switch_of(subject).map(|(_, site)| site);
    let coverage = |subject: usize| candidate.reach.get(&site(subject)?);
    let function =
        |subject: usize| (&tester.subjects[subject].file.path, &tester.subjects[subject].mutant.item);
    // For each function: whether it has code that both sides run, and whether it has code that only one side runs.
    let mut sides: HashMap<_, (bool, bool)> = HashMap::new();
    for (subject, coverage) in subjects.iter().filter_map(|subject| Some((*subject, coverage(*subject)?))) {
        let (both, one) = sides.entry(function(subject)).or_default();
        *both |= coverage.in_source && coverage.in_follow_up;
        *one |= coverage.in_source != coverage.in_follow_up;
    }
    let files: HashSet<_> = sides.keys().map(|(path, _)| *path).collect();
    let key = |subject: usize| {
        let (mutant, is_cold) = (tester.subjects[subject].mutant, tester.needs_start(candidate, subject));
        let suits = suited(template).iter().position(|operator| mutant.has_operator(*operator));
        let is_follow_up_only =
            coverage(subject).is_some_and(|coverage| coverage.in_follow_up && !coverage.in_source);
        let is_at_fork = sides.get(&function(subject)) == Some(&(true, true));
        let is_near = files.is_empty() || files.contains(function(subject).0);
        let priority = match () {
            () if candidate.earlier_falsifiers.contains(&mutant.id) => Priority::Evidence,
            () if mutant.operator == Operator::StatementError => Priority::Throws,
            () if is_cold && is_near && (suits.is_some() || is_follow_up_only) => Priority::LikelyCold,
            () if is_cold => Priority::OtherCold,
            () if suits.is_some() => Priority::Suited,
            () if is_follow_up_only => Priority::FollowUpOnly,
            () if is_at_fork => Priority::Fork,
            () => Priority::Other,
        };
        let steps =
            site(subject).and_then(|site| commonness.get(&site)).map_or(u32::BITS, |steps| steps.ilog2());
        let penalty = steps + disruptiveness(tester.subjects[subject]) + 2 * u32::from(!is_at_fork);
        (priority, suits.unwrap_or(usize::MAX), !is_follow_up_only, !is_near, penalty)
    };
    // Among mutants of equal rank, one of each function is tried before a second of any.
    let mut turns = HashMap::new();
    let mut keyed: Vec<_> = subjects.into_iter().map(|subject| (key(subject), 0, subject)).collect();
    for (key, turn, subject) in &mut keyed {
        *turn = *turns.entry((*key, function(*subject))).and_modify(|turn| *turn += 1).or_insert(0);
    }
    keyed.sort_unstable();
    keyed.into_iter().rev().map(|(key, _, subject)| (key.0, subject)).collect()
}
