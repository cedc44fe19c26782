//! Turns a relation into a [`Plan`]: for each run, a list of operations that says what to do and where to read.
//!
//! A plan is only data. The `harness` executes it.

mod derive;
pub mod digest;
mod spelling;
mod variables;

use std::time::Duration;

use serde::Serialize;

pub use spelling::{Respelling, swap_case};
pub use variables::{substitute, variables};

use crate::compare::Role;
use crate::files::relation::Viewport;
use crate::files::step::{Entry, Flow, Step};
use crate::files::yaml::Problem;
use crate::files::{ANONYMOUS, LoadedRelation, RelationSuite, find};

/// The limit counts named flows as written out, so flows that use each other cannot grow without end.
const MAX_STEPS: usize = 1000;

pub struct Plan {
    /// The source comes first.
    pub runs: Vec<Run>,
}

/// The operations that are executed in order, with no reset of the app between them.
#[derive(Clone, Default, Serialize)]
pub struct Run {
    pub ops: Vec<Op>,
}

#[derive(Clone, Serialize)]
pub enum Op {
    /// A new browser context.
    Open(ContextOptions),
    Let(&'static str, String),
    Step(Box<Action>),
    /// Saves the cookies and storage for a later context that `replays` them.
    KeepLogin,
    Clock(Duration),
    Read(Box<ReadPoint>),
    /// Reads what the app has stored, and adds it to the last observation.
    ReadState,
}

/// How to open a browser context.
#[derive(Clone, Default, Serialize)]
pub struct ContextOptions {
    pub user: Option<String>,
    /// Use the login that [`Op::KeepLogin`] has saved.
    pub replays: bool,
    pub viewport: Option<Viewport>,
    pub locale: Option<String>,
}

/// A point in a run at which the projection is read.
#[derive(Clone, Serialize)]
pub struct ReadPoint {
    pub role: Role,
    pub name: String,
    /// Only what the app has stored is of interest.
    pub skips_page: bool,
    /// The fields at which to look for an error.
    pub invalid: Vec<Entry>,
}

/// A step, with where it was written and how to execute it.
#[derive(Clone, Debug, Serialize)]
pub struct Action {
    pub step: Step,
    #[serde(skip)]
    pub file: String,
    #[serde(skip)]
    pub line: u64,
    /// If the app has refused and the step cannot be done, the run skips to its next reading.
    pub may_be_refused: bool,
    /// What the step submits is sent twice at once.
    pub sends_twice: bool,
    pub respelling: Option<Respelling>,
}

impl Action {
    pub fn new(step: Step, file: &str, line: u64) -> Self {
        Self {
            step,
            file: file.to_owned(),
            line,
            may_be_refused: false,
            sends_twice: false,
            respelling: None,
        }
    }

    /// A step that Falsum adds itself, and that is in no file.
    pub fn without_location(step: Step) -> Self {
        Self::new(step, "", 0)
    }

    /// Why the step failed, with its place if it has one.
    pub fn failure(&self, cause: String) -> String {
        if self.file.is_empty() {
            cause
        } else {
            format!("the step at {}:{} failed: {cause}", self.file, self.line)
        }
    }

    pub fn problem(&self, cause: impl Into<String>) -> Problem {
        Problem::new(&self.file, self.line, cause)
    }
}

impl ContextOptions {
    pub fn of(user: Option<&str>) -> Self {
        Self { user: user.filter(|name| *name != ANONYMOUS).map(str::to_owned), ..Self::default() }
    }
}

impl Plan {
    /// `sample` has the indexes of the parts to try, if not all.
    pub fn new(
        suite: &RelationSuite,
        loaded: &LoadedRelation,
        sample: Option<&[usize]>,
    ) -> Result<Self, Problem> {
        derive::runs(suite, loaded, sample).map(|runs| Self { runs })
    }
}

impl Run {
    pub fn op(mut self, op: Op) -> Self {
        self.ops.push(op);
        self
    }

    pub fn steps(mut self, actions: &[Action]) -> Self {
        self.ops.extend(actions.iter().map(|action| match &action.step {
            Step::As(user) => Op::Open(ContextOptions::of(Some(user))),
            Step::Clock(time) => Op::Clock(falsum_sandbox::parse_time(time).unwrap_or_default()),
            _ => Op::Step(action.clone().into()),
        }));
        self
    }

    pub fn read(self, role: Role, name: &str) -> Self {
        self.op(Op::Read(
            ReadPoint { role, name: name.to_owned(), skips_page: false, invalid: Vec::new() }.into(),
        ))
    }

    pub fn moves_clock(&self) -> bool {
        self.ops.iter().any(|op| matches!(op, Op::Clock(_)))
    }
}

/// Checks the steps of a flow in `file`, and replaces each named flow by its steps.
pub fn expand(suite: &RelationSuite, file: &str, flow: &Flow) -> Result<Vec<Action>, Problem> {
    let (mut actions, mut count) = (Vec::new(), 0);
    let mut stack = vec![("", file, flow.iter())];
    while let Some((_, file, steps)) = stack.last_mut() {
        let (file, Some(step)) = (*file, steps.next()) else {
            stack.pop();
            continue;
        };
        let reject = |cause: String| Problem::new(file, step.line, cause);
        count += 1;
        match (&step.value, step.problem()) {
            (_, Some(problem)) => return Err(reject(problem.to_owned())),
            _ if count > MAX_STEPS => return Err(reject(format!("a flow has over {MAX_STEPS} steps"))),
            (Step::Flow(name), _) if stack.iter().any(|(outer, ..)| outer == name) => {
                return Err(reject(format!("the flow `{name}` uses itself")));
            }
            (Step::Flow(name), _) => {
                let found = find(&suite.flows, "flow", name).map_err(reject)?;
                stack.push((name, &found.file, found.definition.iter()));
            }
            (other, _) => {
                if let Step::As(name) = other
                    && name != ANONYMOUS
                {
                    find(&suite.users, "user", name).map_err(reject)?;
                }
                actions.push(Action::new(other.clone(), file, step.line));
            }
        }
    }
    Ok(actions)
}
