//! What each template makes of a relation's flows: the source, the follow-ups, and the runs that test for vacuity.

use super::spelling::{odd_inputs, respaced};
use super::{Action, Look, Op, Respelling, Run, Visit, expand, swap_case};
use crate::catalogue::Template;
use crate::compare::Role::{self, Control, FollowUp, Source};
use crate::files::relation::{Normalising, Relation, Repeat};
use crate::files::step::{Entry, Flow, Step};
use crate::files::yaml::{At, Problem};
use crate::files::{Filed, Library};

const SOURCE: &str = "source";
const FOLLOW_UP: &str = "follow-up";

type Runs = Result<Vec<Run>, Problem>;

struct Deriver<'a> {
    library: &'a Library,
    filed: &'a Filed,
    relation: &'a Relation,
    setup: Vec<Action>,
    source: Vec<Action>,
    then: Vec<Action>,
    state: Vec<Action>,
}

pub fn runs(library: &Library, filed: &Filed, sample: Option<&[usize]>) -> Runs {
    let (relation, steps) = (&filed.relation, |flow| expand(library, &filed.file, flow));
    let state = relation.state.as_ref().map(|state| steps(&state.steps)).transpose()?.unwrap_or_default();
    let (setup, source, then) = (steps(&relation.setup)?, steps(&relation.source)?, steps(&relation.then)?);
    let deriver = Deriver { library, filed, relation, setup, source, then, state };
    use Template::*;
    match relation.template {
        A1 => deriver.extended(&relation.narrow),
        A2 => deriver.extended(&relation.widen),
        A3 => deriver.commuted(),
        A4 | A8 => deriver.parted(sample),
        A5 | C9 => Ok(deriver.requeried()),
        A6 => deriver.presented(),
        A7 => deriver.extended(&relation.sort),
        B1 => deriver.round_trip(),
        B2 | C4 => deriver.repeated(),
        B3 => Ok(vec![
            deriver.plain(),
            deriver.end(deriver.start().steps(&steps(&relation.route)?), FollowUp, FOLLOW_UP),
        ]),
        B4 => deriver.extended(&relation.add),
        B5 | C6 => deriver.logged_out(),
        B6 | C1 | C2 => deriver.by_another(),
        C3 => deriver.skipped(),
        C5 => Ok(deriver.expired()),
        C7 if relation.parameter.is_none() => deriver.extended(&relation.again),
        C7 | C10 => deriver.respelt(),
        C8 => deriver.invalid(),
    }
}

/// The steps of a follow-up that the app should refuse.
fn refusable(actions: &[Action]) -> Vec<Action> {
    actions.iter().map(|action| Action { may_be_refused: true, ..action.clone() }).collect()
}

impl Deriver<'_> {
    fn steps(&self, flow: &Flow) -> Result<Vec<Action>, Problem> {
        expand(self.library, &self.filed.file, flow)
    }

    fn visit(&self) -> Visit {
        Visit::of(self.relation.user.as_deref())
    }

    fn start_with(&self, visit: Visit, query: Option<&String>) -> Run {
        let values = query.map(|query| Op::Let("query", query.clone()));
        let mut run =
            Run { ops: values.into_iter().collect() }.op(Op::Open(visit.clone())).steps(&self.setup);
        // The set-up may have gone on as another user.
        if self.setup.iter().any(|action| matches!(action.step, Step::As(_))) {
            run = run.op(Op::Open(visit));
        }
        run
    }

    fn start(&self) -> Run {
        self.start_with(self.visit(), self.relation.query.as_ref())
    }

    fn sourced(&self) -> Run {
        self.start().steps(&self.source)
    }

    fn with_state(&self, run: Run) -> Run {
        if self.relation.state.is_some() { run.steps(&self.state).op(Op::ReadState) } else { run }
    }

    fn end(&self, run: Run, role: Role, name: &str) -> Run {
        self.with_state(run.steps(&self.then).read(role, name))
    }

    fn end_refused(&self, run: Run, name: &str) -> Run {
        self.with_state(run.steps(&refusable(&self.then)).read(FollowUp, name))
    }

    fn plain(&self) -> Run {
        self.end(self.sourced(), Source, SOURCE)
    }

    /// What there is to read before the action.
    fn before(&self) -> Run {
        let name = "before the action";
        if self.relation.state.is_none() {
            return self.end(self.sourced(), Control, name);
        }
        let look = Look { role: Control, name: name.to_owned(), skips_page: true, invalid: Vec::new() };
        self.with_state(self.sourced().op(Op::Read(look.into())))
    }

    fn extended(&self, more: &Flow) -> Runs {
        Ok(vec![self.plain(), self.end(self.sourced().steps(&self.steps(more)?), FollowUp, FOLLOW_UP)])
    }

    fn commuted(&self) -> Runs {
        let mut actions =
            self.relation.actions.iter().map(|flow| self.steps(flow)).collect::<Result<Vec<_>, _>>()?;
        let forward = self.end(self.sourced().steps(&actions.concat()), Source, SOURCE);
        actions.reverse();
        Ok(vec![forward, self.end(self.sourced().steps(&actions.concat()), FollowUp, "reverse order")])
    }

    fn parted(&self, sample: Option<&[usize]>) -> Runs {
        let (relation, mut runs) = (self.relation, vec![self.plain()]);
        for (flow, name) in [(&relation.filter, "filter"), (&relation.negated, "negated filter")] {
            if relation.parts.is_empty() {
                runs.push(self.end(self.sourced().steps(&self.steps(flow)?), FollowUp, name));
            }
        }
        let choose = self.steps(&relation.part)?;
        for (_, part) in relation
            .parts
            .iter()
            .enumerate()
            .filter(|(index, _)| sample.is_none_or(|some| some.contains(index)))
        {
            runs.push(self.end(
                self.sourced().op(Op::Let("part", part.clone())).steps(&choose),
                FollowUp,
                part,
            ));
        }
        Ok(runs)
    }

    fn requeried(&self) -> Vec<Run> {
        let query = self.relation.query.as_deref().unwrap_or_default();
        let start = |text: &String| self.start_with(self.visit(), Some(text));
        let same = self.relation.normalises.iter().map(|kind| {
            let (name, text) = match kind {
                Normalising::Case => ("other case", swap_case(query)),
                Normalising::Spacing => ("other spacing", respaced(query)),
            };
            self.end(start(&text).steps(&self.source), FollowUp, name)
        });
        let odd = odd_inputs(query).into_iter().filter(|_| self.relation.template == Template::C9);
        let odd =
            odd.map(|(name, text)| self.end_refused(start(&text).steps(&refusable(&self.source)), name));
        [self.plain()].into_iter().chain(same).chain(odd).collect()
    }

    fn presented(&self) -> Runs {
        let visit =
            Visit { viewport: self.relation.viewport, locale: self.relation.locale.clone(), ..self.visit() };
        let run =
            self.start_with(visit, None).steps(&self.source).steps(&self.steps(&self.relation.present)?);
        Ok(vec![self.plain(), self.end(run, FollowUp, FOLLOW_UP)])
    }

    fn round_trip(&self) -> Runs {
        let added = self.sourced().steps(&self.steps(&self.relation.add)?);
        let removed = added.clone().steps(&self.steps(&self.relation.remove)?);
        Ok(vec![
            self.plain(),
            self.end(added, Control, "after adding"),
            self.end(removed, FollowUp, FOLLOW_UP),
        ])
    }

    fn repeated(&self) -> Runs {
        let mut action = self.steps(&self.relation.action)?;
        let once = self.sourced().steps(&action);
        let twice = match self.relation.repeat.unwrap_or(Repeat::InTurn) {
            Repeat::InTurn if self.relation.template == Template::C4 => {
                self.end_refused(once.clone().steps(&refusable(&action)), "second use")
            }
            Repeat::InTurn => self.end(once.clone().steps(&action), FollowUp, "twice in turn"),
            Repeat::AtOnce => {
                let submits = |action: &&mut Action| {
                    !matches!(action.step, Step::WaitFor(_) | Step::WaitGone(_) | Step::Capture(_))
                };
                action.iter_mut().rfind(submits).into_iter().for_each(|last| last.doubles = true);
                self.end(self.sourced().steps(&action), FollowUp, "twice at once")
            }
            Repeat::Reload => {
                let reload = Action::new(Step::Reload, &self.filed.file, self.filed.line("repeat"));
                self.end(once.clone().steps(&[reload]), FollowUp, "reloaded")
            }
        };
        Ok(vec![self.end(once, Source, SOURCE), self.before(), twice])
    }

    fn logged_out(&self) -> Runs {
        let user = &self.library.users[self.relation.user.as_deref().unwrap_or_default()];
        let (logout, login) = (
            expand(self.library, &user.file, &user.at.logout)?,
            expand(self.library, &user.file, &user.at.login)?,
        );
        Ok(vec![if self.relation.template == Template::B5 {
            self.end(self.plain().steps(&logout).steps(&login), FollowUp, "logged in again")
        } else {
            let replay = Op::Open(Visit { replays: true, ..self.visit() });
            let out = self.plain().op(Op::KeepLogin).steps(&logout).op(replay);
            self.end_refused(out.steps(&refusable(&self.source)), "old login")
        }])
    }

    fn by_another(&self) -> Runs {
        let name = self.relation.other.as_deref().unwrap_or_default();
        let (other, name) = (Visit::of(Some(name)), &format!("as {name}"));
        if self.relation.template == Template::C1 {
            return Ok(vec![
                self.plain(),
                self.end(self.start_with(other, None).steps(&self.source), FollowUp, name),
            ]);
        }
        let open = self.steps(&self.relation.open)?;
        let owner = self.end(self.sourced().steps(&open), Source, SOURCE).op(Op::Open(other));
        Ok(vec![
            self.end_refused(
                owner.steps(&refusable(if open.is_empty() { &self.source } else { &open })),
                name,
            ),
        ])
    }

    fn skipped(&self) -> Runs {
        let (required, action) = (self.steps(&self.relation.required)?, self.steps(&self.relation.action)?);
        let whole = self.end(self.sourced().steps(&required).steps(&action), Source, SOURCE);
        Ok(vec![
            whole,
            self.before(),
            self.end_refused(self.sourced().steps(&refusable(&action)), "without the step"),
        ])
    }

    /// A tenth of the limit either way leaves room for the time that the steps take.
    fn expired(&self) -> Vec<Run> {
        let limit = self.relation.limit.as_deref().and_then(falsum_sandbox::parse_time).unwrap_or_default();
        let margin = (limit / 10).max(std::time::Duration::from_secs(5));
        let early =
            self.end(self.sourced().op(Op::Clock(limit.saturating_sub(margin))), Control, "before the limit");
        vec![
            self.plain(),
            early,
            self.end_refused(self.sourced().op(Op::Clock(limit + margin)), "past the limit"),
        ]
    }

    fn respelt(&self) -> Runs {
        let parameter = self.relation.parameter.clone().map(Respelling::Repeat);
        let last = self.source.iter().enumerate().rev().find_map(|(index, action)| match &action.step {
            Step::Goto(url) => Some((index, url)),
            _ => None,
        });
        let (index, url) = last.ok_or_else(|| self.filed.problem("source", "the source needs a `goto`"))?;
        if parameter.as_ref().is_some_and(|repeat| repeat.apply(url) == *url) {
            return Err(self.filed.problem("parameter", "the source's last `goto` has no such parameter"));
        }
        let mut runs = vec![self.plain()];
        for respelling in self.relation.spellings.iter().copied().map(Respelling::Spelling).chain(parameter) {
            let (mut source, name) = (refusable(&self.source), respelling.name());
            source[index].respelling = Some(respelling);
            runs.push(self.end_refused(self.start().steps(&source), name));
        }
        Ok(runs)
    }

    fn invalid(&self) -> Runs {
        let (submit, entries) = (self.steps(&self.relation.submit)?, &self.relation.invalid);
        let looking = |run: Run, role, name: &str, invalid: Vec<Entry>| {
            self.with_state(
                run.op(Op::Read(Look { role, name: name.to_owned(), skips_page: false, invalid }.into())),
            )
        };
        let valid = self.sourced().steps(&submit).steps(&self.then);
        let mut runs = vec![looking(valid, Source, SOURCE, Vec::new()), self.before()];
        for At { value: entry, line } in entries {
            let fill = self.steps(&vec![At { value: Step::Fill(entry.clone()), line: *line }])?;
            let field = entry.name.iter().chain(entry.ways()).next().map_or("", String::as_str);
            let name = format!("{field} = {:?}", entry.value.as_deref().unwrap_or_default());
            // The error is read where the form was submitted, so `then` is left out.
            runs.push(looking(
                self.sourced().steps(&fill).steps(&refusable(&submit)),
                FollowUp,
                &name,
                vec![entry.clone()],
            ));
        }
        Ok(runs)
    }
}
