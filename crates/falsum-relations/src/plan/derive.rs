//! Derives the runs of each template: the source, the follow-ups, and the control runs that detect a vacuous relation.

use super::spelling::{odd_inputs, respaced};
use super::{Action, ContextOptions, Op, ReadPoint, Respelling, Run, expand, swap_case};
use crate::catalogue::Template;
use crate::compare::Role::{self, Control, FollowUp, Source};
use crate::files::relation::{Normalising, Relation, Repeat};
use crate::files::step::{Entry, Flow, Step};
use crate::files::yaml::{Problem, WithLine};
use crate::files::{LoadedRelation, RelationSuite};

const SOURCE: &str = "source";
const FOLLOW_UP: &str = "follow-up";

type Runs = Result<Vec<Run>, Problem>;

struct Planner<'a> {
    suite: &'a RelationSuite,
    loaded: &'a LoadedRelation,
    relation: &'a Relation,
    setup: Vec<Action>,
    source: Vec<Action>,
    then: Vec<Action>,
    state: Vec<Action>,
}

pub fn runs(suite: &RelationSuite, loaded: &LoadedRelation, sample: Option<&[usize]>) -> Runs {
    let (relation, steps) = (&loaded.relation, |flow| expand(suite, &loaded.file, flow));
    let state = relation.state.as_ref().map(|state| steps(&state.steps)).transpose()?.unwrap_or_default();
    let (setup, source, then) = (steps(&relation.setup)?, steps(&relation.source)?, steps(&relation.then)?);
    let planner = Planner { suite, loaded, relation, setup, source, then, state };
    use Template::*;
    match relation.template {
        A1 => planner.extended(&relation.narrow),
        A2 => planner.extended(&relation.widen),
        A3 => planner.commuted(),
        A4 | A8 => planner.partitioned(sample),
        A5 | C9 => Ok(planner.with_other_queries()),
        A6 => planner.with_other_presentation(),
        A7 => planner.extended(&relation.sort),
        B1 => planner.round_trip(),
        B2 | C4 => planner.repeated(),
        B3 => Ok(vec![
            planner.source_run(),
            planner.finish(planner.start().steps(&steps(&relation.route)?), FollowUp, FOLLOW_UP),
        ]),
        B4 => planner.extended(&relation.add),
        B5 | C6 => planner.logged_out(),
        B6 | C1 | C2 => planner.as_other_user(),
        C3 => planner.without_required_steps(),
        C5 => Ok(planner.expired()),
        C7 if relation.parameter.is_none() => planner.extended(&relation.again),
        C7 | C10 => planner.with_respelled_url(),
        C8 => planner.invalid(),
    }
}

/// Marks steps as ones that the app may refuse.
fn refusable(actions: &[Action]) -> Vec<Action> {
    actions.iter().map(|action| Action { may_be_refused: true, ..action.clone() }).collect()
}

impl Planner<'_> {
    fn steps(&self, flow: &Flow) -> Result<Vec<Action>, Problem> {
        expand(self.suite, &self.loaded.file, flow)
    }

    fn context(&self) -> ContextOptions {
        ContextOptions::of(self.relation.user.as_deref())
    }

    fn start_with(&self, context: ContextOptions, query: Option<&String>) -> Run {
        let values = query.map(|query| Op::Let("query", query.clone()));
        let mut run =
            Run { ops: values.into_iter().collect() }.op(Op::Open(context.clone())).steps(&self.setup);
        // The `setup` steps may have switched to another user.
        if self.setup.iter().any(|action| matches!(action.step, Step::As(_))) {
            run = run.op(Op::Open(context));
        }
        run
    }

    fn start(&self) -> Run {
        self.start_with(self.context(), self.relation.query.as_ref())
    }

    fn after_source(&self) -> Run {
        self.start().steps(&self.source)
    }

    fn with_state(&self, run: Run) -> Run {
        if self.relation.state.is_some() { run.steps(&self.state).op(Op::ReadState) } else { run }
    }

    fn finish(&self, run: Run, role: Role, name: &str) -> Run {
        self.with_state(run.steps(&self.then).read(role, name))
    }

    fn finish_refusable(&self, run: Run, name: &str) -> Run {
        self.with_state(run.steps(&refusable(&self.then)).read(FollowUp, name))
    }

    fn source_run(&self) -> Run {
        self.finish(self.after_source(), Source, SOURCE)
    }

    /// The run that reads the page, or the stored state, before the action.
    fn control_run(&self) -> Run {
        let name = "before the action";
        if self.relation.state.is_none() {
            return self.finish(self.after_source(), Control, name);
        }
        let read_point =
            ReadPoint { role: Control, name: name.to_owned(), skips_page: true, invalid: Vec::new() };
        self.with_state(self.after_source().op(Op::Read(read_point.into())))
    }

    fn extended(&self, more: &Flow) -> Runs {
        Ok(vec![
            self.source_run(),
            self.finish(self.after_source().steps(&self.steps(more)?), FollowUp, FOLLOW_UP),
        ])
    }

    fn commuted(&self) -> Runs {
        let mut actions =
            self.relation.actions.iter().map(|flow| self.steps(flow)).collect::<Result<Vec<_>, _>>()?;
        let forward = self.finish(self.after_source().steps(&actions.concat()), Source, SOURCE);
        actions.reverse();
        Ok(vec![
            forward,
            self.finish(self.after_source().steps(&actions.concat()), FollowUp, "reverse order"),
        ])
    }

    fn partitioned(&self, sample: Option<&[usize]>) -> Runs {
        let (relation, mut runs) = (self.relation, vec![self.source_run()]);
        for (flow, name) in [(&relation.filter, "filter"), (&relation.negated, "negated filter")] {
            if relation.parts.is_empty() {
                runs.push(self.finish(self.after_source().steps(&self.steps(flow)?), FollowUp, name));
            }
        }
        let choose = self.steps(&relation.part)?;
        for (_, part) in relation
            .parts
            .iter()
            .enumerate()
            .filter(|(index, _)| sample.is_none_or(|some| some.contains(index)))
        {
            runs.push(self.finish(
                self.after_source().op(Op::Let("part", part.clone())).steps(&choose),
                FollowUp,
                part,
            ));
        }
        Ok(runs)
    }

    fn with_other_queries(&self) -> Vec<Run> {
        let query = self.relation.query.as_deref().unwrap_or_default();
        let start = |text: &String| self.start_with(self.context(), Some(text));
        let same = self.relation.normalises.iter().map(|kind| {
            let (name, text) = match kind {
                Normalising::Case => ("other case", swap_case(query)),
                Normalising::Spacing => ("other spacing", respaced(query)),
            };
            self.finish(start(&text).steps(&self.source), FollowUp, name)
        });
        let odd = odd_inputs(query).into_iter().filter(|_| self.relation.template == Template::C9);
        let odd =
            odd.map(|(name, text)| self.finish_refusable(start(&text).steps(&refusable(&self.source)), name));
        [self.source_run()].into_iter().chain(same).chain(odd).collect()
    }

    fn with_other_presentation(&self) -> Runs {
        let context = ContextOptions {
            viewport: self.relation.viewport,
            locale: self.relation.locale.clone(),
            ..self.context()
        };
        let run =
            self.start_with(context, None).steps(&self.source).steps(&self.steps(&self.relation.present)?);
        Ok(vec![self.source_run(), self.finish(run, FollowUp, FOLLOW_UP)])
    }

    fn round_trip(&self) -> Runs {
        let added = self.after_source().steps(&self.steps(&self.relation.add)?);
        let removed = added.clone().steps(&self.steps(&self.relation.remove)?);
        Ok(vec![
            self.source_run(),
            self.finish(added, Control, "after adding"),
            self.finish(removed, FollowUp, FOLLOW_UP),
        ])
    }

    fn repeated(&self) -> Runs {
        let mut action = self.steps(&self.relation.action)?;
        let once = self.after_source().steps(&action);
        let twice = match self.relation.repeat.unwrap_or(Repeat::InTurn) {
            Repeat::InTurn if self.relation.template == Template::C4 => {
                self.finish_refusable(once.clone().steps(&refusable(&action)), "second use")
            }
            Repeat::InTurn => self.finish(once.clone().steps(&action), FollowUp, "twice in turn"),
            Repeat::AtOnce => {
                let submits = |action: &&mut Action| {
                    !matches!(action.step, Step::WaitFor(_) | Step::WaitGone(_) | Step::Capture(_))
                };
                action.iter_mut().rfind(submits).into_iter().for_each(|last| last.sends_twice = true);
                self.finish(self.after_source().steps(&action), FollowUp, "twice at once")
            }
            Repeat::Reload => {
                let reload = Action::new(Step::Reload, &self.loaded.file, self.loaded.line("repeat"));
                self.finish(once.clone().steps(&[reload]), FollowUp, "reloaded")
            }
        };
        Ok(vec![self.finish(once, Source, SOURCE), self.control_run(), twice])
    }

    fn logged_out(&self) -> Runs {
        let user = &self.suite.users[self.relation.user.as_deref().unwrap_or_default()];
        let (logout, login) = (
            expand(self.suite, &user.file, &user.definition.logout)?,
            expand(self.suite, &user.file, &user.definition.login)?,
        );
        Ok(vec![if self.relation.template == Template::B5 {
            self.finish(self.source_run().steps(&logout).steps(&login), FollowUp, "logged in again")
        } else {
            let replay = Op::Open(ContextOptions { replays: true, ..self.context() });
            let out = self.source_run().op(Op::KeepLogin).steps(&logout).op(replay);
            self.finish_refusable(out.steps(&refusable(&self.source)), "old login")
        }])
    }

    fn as_other_user(&self) -> Runs {
        let name = self.relation.other.as_deref().unwrap_or_default();
        let (other, name) = (ContextOptions::of(Some(name)), &format!("as {name}"));
        if self.relation.template == Template::C1 {
            return Ok(vec![
                self.source_run(),
                self.finish(self.start_with(other, None).steps(&self.source), FollowUp, name),
            ]);
        }
        let open = self.steps(&self.relation.open)?;
        let owner = self.finish(self.after_source().steps(&open), Source, SOURCE).op(Op::Open(other));
        Ok(vec![self.finish_refusable(
            owner.steps(&refusable(if open.is_empty() { &self.source } else { &open })),
            name,
        )])
    }

    fn without_required_steps(&self) -> Runs {
        let (required, action) = (self.steps(&self.relation.required)?, self.steps(&self.relation.action)?);
        let whole = self.finish(self.after_source().steps(&required).steps(&action), Source, SOURCE);
        Ok(vec![
            whole,
            self.control_run(),
            self.finish_refusable(self.after_source().steps(&refusable(&action)), "without the step"),
        ])
    }

    /// Reads shortly before and after the limit. A margin of a tenth leaves room for the time that the steps take.
    fn expired(&self) -> Vec<Run> {
        let limit = self.relation.limit.as_deref().and_then(falsum_sandbox::parse_time).unwrap_or_default();
        let margin = (limit / 10).max(std::time::Duration::from_secs(5));
        let early = self.finish(
            self.after_source().op(Op::Clock(limit.saturating_sub(margin))),
            Control,
            "before the limit",
        );
        vec![
            self.source_run(),
            early,
            self.finish_refusable(self.after_source().op(Op::Clock(limit + margin)), "past the limit"),
        ]
    }

    fn with_respelled_url(&self) -> Runs {
        let parameter = self.relation.parameter.clone().map(Respelling::Repeat);
        let last = self.source.iter().enumerate().rev().find_map(|(index, action)| match &action.step {
            Step::Goto(url) => Some((index, url)),
            _ => None,
        });
        let (index, url) = last.ok_or_else(|| self.loaded.problem("source", "the source needs a `goto`"))?;
        if parameter.as_ref().is_some_and(|repeat| repeat.apply(url) == *url) {
            return Err(self.loaded.problem("parameter", "the source's last `goto` has no such parameter"));
        }
        let mut runs = vec![self.source_run()];
        for respelling in self.relation.spellings.iter().copied().map(Respelling::Spelling).chain(parameter) {
            let (mut source, name) = (refusable(&self.source), respelling.name());
            source[index].respelling = Some(respelling);
            runs.push(self.finish_refusable(self.start().steps(&source), name));
        }
        Ok(runs)
    }

    fn invalid(&self) -> Runs {
        let (submit, entries) = (self.steps(&self.relation.submit)?, &self.relation.invalid);
        let reading =
            |run: Run, role, name: &str, invalid: Vec<Entry>| {
                self.with_state(run.op(Op::Read(
                    ReadPoint { role, name: name.to_owned(), skips_page: false, invalid }.into(),
                )))
            };
        let valid = self.after_source().steps(&submit).steps(&self.then);
        let mut runs = vec![reading(valid, Source, SOURCE, Vec::new()), self.control_run()];
        for WithLine { value: entry, line } in entries {
            let fill = self.steps(&vec![WithLine { value: Step::Fill(entry.clone()), line: *line }])?;
            let field = entry.name.iter().chain(entry.strategies()).next().map_or("", String::as_str);
            let name = format!("{field} = {:?}", entry.value.as_deref().unwrap_or_default());
            // The error is read where the form was submitted, so `then` is left out.
            runs.push(reading(
                self.after_source().steps(&fill).steps(&refusable(&submit)),
                FollowUp,
                &name,
                vec![entry.clone()],
            ));
        }
        Ok(runs)
    }
}
