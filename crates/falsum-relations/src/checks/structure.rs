//! Checks each definition and relation by itself: its keys, its values, the names that it uses, and its flows.

use std::collections::{BTreeSet, HashMap};

use super::conflicts;
use crate::catalogue::{self, Template};
use crate::files::definitions::Type;
use crate::files::relation::{Normalising, Repeat};
use crate::files::step::Step;
use crate::files::yaml::Problem;
use crate::files::{ANONYMOUS, LoadedRelation, RelationSuite, find};
use crate::plan::{self, Op, Plan, digest};

/// Keys of some templates that any other may use too.
const SHARED_KEYS: &[&str] = &["then", "user"];

pub fn problems(suite: &RelationSuite) -> Vec<Problem> {
    let mut problems = definitions(suite);
    let mut files = HashMap::new();
    for loaded in &suite.relations {
        let id = loaded.relation.id.to_lowercase();
        if let Some(first) = files.insert(id, &loaded.file) {
            problems.push(loaded.problem("id", format!("{first} has this id too")));
        }
        let own = [keys(loaded), declarations(loaded), values(loaded), names(suite, loaded)].concat();
        problems.extend(if own.is_empty() { Vec::from_iter(flows(suite, loaded).err()) } else { own });
    }
    if problems.is_empty() { conflicts::problems(suite) } else { problems }
}

/// Says what is wrong with an id. An id must be plain, because it names a folder and is not escaped in reports.
pub fn problem_in_id(id: &str) -> Option<&'static str> {
    let is_plain =
        (1..=100).contains(&id.len()) && id.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    (!is_plain).then_some("an id has up to 100 letters, digits, hyphens and underscores")
}

pub fn warnings(suite: &RelationSuite) -> Vec<String> {
    let mut warnings = Vec::new();
    for LoadedRelation { file, relation, .. } in &suite.relations {
        let used = [Some(&relation.projection), relation.state.as_ref().map(|state| &state.projection)];
        let used: Vec<_> = used.into_iter().filter_map(|name| suite.projections.get(name?)).collect();
        for exclusion in &relation.excludes {
            let field = &exclusion.field;
            if !used.iter().any(|found| {
                found.definition.fields.contains_key(field)
                    || found.definition.values.contains_key(field)
                    || found.definition.form.is_some()
            }) {
                warnings
                    .push(format!("{file}:{}: the projection has no `{field}` to exclude", exclusion.line));
            }
        }
    }
    warnings
}

fn definitions(suite: &RelationSuite) -> Vec<Problem> {
    let mut problems = Vec::new();
    for found in suite.projections.values() {
        let located_problems = found.definition.problems(found.definition.line).into_iter();
        problems.extend(located_problems.map(|(line, problem)| Problem::new(&found.file, line, problem)));
    }
    for found in suite.pages.values() {
        problems.extend(
            found
                .definition
                .problem(true)
                .map(|problem| Problem::new(&found.file, found.definition.line, problem)),
        );
    }
    problems.extend(
        suite.flows.values().filter_map(|found| plan::expand(suite, &found.file, &found.definition).err()),
    );
    for (name, found) in &suite.users {
        let mut reject = |cause| problems.push(Problem::new(&found.file, found.definition.line, cause));
        if name == ANONYMOUS {
            reject("`anonymous` is the visitor who does not log in; give this user another name");
        } else if found.definition.login.is_empty() == found.definition.storage_state.is_none() {
            reject("a user has either `login` or `storageState`");
        }
        for flow in [&found.definition.login, &found.definition.logout] {
            let steps = plan::expand(suite, &found.file, flow);
            let switch = steps.iter().flatten().find(|action| matches!(action.step, Step::As(_)));
            problems.extend(switch.map(|action| action.problem("a user cannot log in or out as another")));
            problems.extend(steps.err());
        }
    }
    problems
}

/// Checks that the relation has the keys of its template, and none of another template.
fn keys(loaded: &LoadedRelation) -> Vec<Problem> {
    let (template, given) = (loaded.relation.template, digest::canonical(&loaded.relation));
    let (info, has) = (template.info(), |key: &&str| given.get(*key).is_some());
    let mut problems = Vec::new();
    let with_parts = has(&"parts").then_some("part");
    for key in ["source"].into_iter().chain(info.keys.iter().copied()).chain(with_parts) {
        let alternatives = if key == "source" || key == "part" { &[] } else { template.alternatives(key) };
        let other = alternatives.iter().find(|other| has(other));
        if !has(&key) && other.is_none() {
            let meaning =
                if key == "source" { "the steps of the first run" } else { catalogue::describe_key(key).0 };
            problems.push(loaded.problem(key, format!("{template} needs `{key}`: {meaning}")));
        } else if let Some(other) = other.filter(|_| has(&key) && template != Template::A6) {
            problems.push(loaded.problem(key, format!("{template} takes either `{key}` or `{other}`")));
        }
    }
    let is_own = |key: &str| [info.keys, info.optional, SHARED_KEYS].iter().any(|keys| keys.contains(&key));
    for key in loaded.lines.keys().filter(|key| !catalogue::describe_key(key).0.is_empty() && !is_own(key)) {
        problems.push(loaded.problem(key, format!("{template} ({}) has no `{key}`", info.name)));
    }
    problems
}

fn declarations(loaded: &LoadedRelation) -> Vec<Problem> {
    let (relation, mut problems) = (&loaded.relation, Vec::new());
    let is_affirmed = |text: &String| !["", "false", "no"].contains(&text.trim().to_lowercase().as_str());
    if !relation.anchored_on.values().any(is_affirmed) {
        let cause = "a relation needs `anchoredOn`: why it should hold, under code, requirement, schema, data or observed";
        problems.push(loaded.problem("anchoredOn", cause));
    }
    let (template, demanded) = (relation.template, relation.template.info().declarations);
    for name in demanded.iter().filter(|name| !relation.declares.get(**name).is_some_and(is_affirmed)) {
        let claim = catalogue::describe_declaration(name);
        let cause = format!("{template} is valid only if {claim}; say why with `declares: {{ {name}: … }}`");
        problems.push(loaded.problem("declares", cause));
    }
    for name in relation.declares.keys().filter(|name| !demanded.contains(&name.as_str())) {
        problems.push(loaded.problem("declares", format!("{template} has no declaration `{name}`")));
    }
    problems
}

fn values(loaded: &LoadedRelation) -> Vec<Problem> {
    let (relation, template) = (&loaded.relation, loaded.relation.template);
    let id_problem = problem_in_id(&relation.id);
    let query = relation.query.as_deref().unwrap_or_default();
    let is_caseless = relation.normalises.contains(&Normalising::Case) && plan::swap_case(query) == query;
    let distinct_parts = relation.parts.iter().collect::<BTreeSet<_>>().len();
    let is_time = |time: &String| falsum_sandbox::parse_time(time).is_some_and(|time| time.as_secs() >= 10);
    let rules = [
        ("id", id_problem.is_some(), id_problem.unwrap_or_default().to_owned()),
        ("costClass", !template.allows(relation.cost()), format!("{template} is {}", template.info().cost)),
        (
            "countsOnly",
            relation.counts_only && !template.can_count(),
            format!("{template} cannot go by counts"),
        ),
        (
            "countsOnly",
            relation.counts_only && (relation.reversed || relation.ordered),
            "counts have no order".to_owned(),
        ),
        (
            "repeat",
            relation.repeat == Some(Repeat::AtOnce) && relation.then.is_empty(),
            "a page shows the answer to only one of the two requests; load it again under `then`".to_owned(),
        ),
        (
            "actions",
            relation.actions.len() == 1 || relation.actions.iter().any(Vec::is_empty),
            "`actions` takes two or more lists of steps".to_owned(),
        ),
        (
            "parts",
            distinct_parts == 1 || distinct_parts < relation.parts.len(),
            "`parts` takes two or more names that differ".to_owned(),
        ),
        (
            "query",
            is_caseless && relation.query.is_some(),
            "the query has no letter whose case could change".to_owned(),
        ),
        (
            "limit",
            !relation.limit.iter().all(is_time),
            "`limit` is a time of 10s or more, such as 30m, 2h or 7d".to_owned(),
        ),
        (
            "other",
            relation.other.is_some() && relation.other == relation.user,
            "`other` must differ from `user`".to_owned(),
        ),
        (
            "revisionNotes",
            relation.revision_notes.iter().any(|note| note.is_null() || note == ""),
            "a revision note is empty".to_owned(),
        ),
    ];
    let broken = rules.into_iter().filter(|(_, is_broken, _)| *is_broken);
    let mut problems: Vec<Problem> = broken.map(|(key, _, cause)| loaded.problem(key, cause)).collect();
    let signs = relation.setup_errors.iter().chain(&relation.guards).chain(&relation.requires);
    let located_problems = signs
        .map(|sign| (sign.line, sign.locator().problem(true)))
        .chain(relation.refusal.iter().chain(&relation.may_see).map(|at| (at.line, at.problem(true))))
        .chain(
            relation
                .excludes
                .iter()
                .map(|at| (at.line, at.why.trim().is_empty().then_some("an exclusion needs a reason"))),
        );
    problems.extend(
        located_problems.filter_map(|(line, problem)| Some(Problem::new(&loaded.file, line, problem?))),
    );
    problems
}

/// Checks that the projections and users exist, and have what the template needs.
fn names(suite: &RelationSuite, loaded: &LoadedRelation) -> Vec<Problem> {
    let (relation, template, mut problems) = (&loaded.relation, loaded.relation.template, Vec::new());
    let mut reject = |key: &str, cause: String| problems.push(loaded.problem(key, cause));
    match find(&suite.projections, "projection", &relation.projection).map(|found| &found.definition) {
        Err(cause) => reject("projection", cause),
        Ok(projection) if template.needs_list() && projection.items.is_none() => {
            reject("projection", format!("{template} needs a projection with `items`"));
        }
        Ok(projection) if relation.counts_only && projection.count.is_none() => {
            reject("countsOnly", "`countsOnly` needs a projection with `count`".to_owned());
        }
        Ok(projection) if template == Template::B4 => {
            let subtotal = projection.values.get(relation.subtotal()).and_then(|value| value.r#type);
            if !matches!(subtotal, Some(Type::Money | Type::Number)) {
                let name = relation.subtotal();
                reject(
                    "projection",
                    format!("B4 needs `{name}` among the projection's `values`, as money or a number"),
                );
            }
        }
        Ok(_) => {}
    }
    if let Some(Err(cause)) =
        relation.state.as_ref().map(|state| find(&suite.projections, "projection", &state.projection))
    {
        reject("state", cause);
    }
    for (key, name) in [("user", &relation.user), ("other", &relation.other)] {
        let logs_out = key == "user" && matches!(template, Template::B5 | Template::C6);
        let Some(name) = name.as_ref().filter(|name| logs_out || *name != ANONYMOUS) else { continue };
        match find(&suite.users, "user", name).map(|found| &found.definition) {
            Err(cause) => reject(key, cause),
            Ok(user) if logs_out && (user.logout.is_empty() || user.login.is_empty()) => {
                reject(key, format!("{template} needs a user with `login` and `logout` steps"));
            }
            Ok(_) => {}
        }
    }
    problems
}

/// Checks that each run opens a page first, sets each variable before it is used, and uses the variable that the
/// template varies.
fn flows(suite: &RelationSuite, loaded: &LoadedRelation) -> Result<(), Problem> {
    let (relation, plan) = (&loaded.relation, Plan::new(suite, loaded, None)?);
    let (mut used, mut in_urls, mut captured) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for run in &plan.runs {
        let (mut known, mut has_page) = (BTreeSet::new(), false);
        for op in &run.ops {
            match op {
                Op::Open(context) => {
                    known.extend(
                        context
                            .user
                            .iter()
                            .flat_map(|name| suite.users[name].definition.values.keys().cloned()),
                    );
                    has_page = false;
                }
                Op::Let(name, _) => drop(known.insert((*name).to_owned())),
                Op::Step(action) => {
                    let is_goto = matches!(action.step, Step::Goto(_));
                    has_page |= is_goto;
                    if !has_page {
                        return Err(action.problem("no page is open yet; start with a `goto`"));
                    }
                    for name in plan::variables(&action.step) {
                        if !known.contains(&name) {
                            return Err(action
                                .problem(format!("nothing gives `${{{name}}}` a value before this step")));
                        }
                        in_urls.extend(is_goto.then(|| name.clone()));
                        used.insert(name);
                    }
                    if let Step::Capture(capture) = &action.step {
                        known.insert(capture.r#as.clone());
                        captured.insert(capture.r#as.clone());
                    }
                }
                _ => {}
            }
        }
    }
    let opened = plan::expand(suite, &loaded.file, &relation.open)?;
    let opens_capture =
        opened.iter().flat_map(|action| plan::variables(&action.step)).any(|name| captured.contains(&name));
    Err(if relation.query.is_some() && !used.contains("query") {
        loaded.problem("source", "no step uses ${query}, so the follow-up would be the source again")
    } else if relation.normalises.contains(&Normalising::Spacing) && !in_urls.contains("query") {
        loaded.problem("source", "for spacing, put ${query} in a `goto`, or the page may trim it first")
    } else if !relation.parts.is_empty() && !used.contains("part") {
        loaded.problem("part", "no step uses ${part}, so every part would be the same")
    } else if relation.template == Template::C2 && !opens_capture {
        loaded.problem("open", "`open` must use an id that the source has captured")
    } else {
        return Ok(());
    })
}
