//! Finds pairs of relations that demand opposite behaviour, and follow-ups that only repeat their source.

use crate::catalogue::Template;
use crate::files::step::{Flow, Step};
use crate::files::yaml::Problem;
use crate::files::{LoadedRelation, RelationSuite};
use crate::plan::{digest, expand};

type Steps = Vec<serde_json::Value>;

pub fn problems(suite: &RelationSuite) -> Vec<Problem> {
    let actions =
        |loaded: &LoadedRelation, flow: &Flow| expand(suite, &loaded.file, flow).unwrap_or_default();
    let steps = |loaded: &LoadedRelation, flow: &Flow| -> Steps {
        actions(loaded, flow).iter().map(|action| digest::canonical(&action.step)).collect()
    };
    // The page is part of an action, because the same click does something else on another page.
    let action = |loaded: &LoadedRelation| {
        let all =
            [actions(loaded, &loaded.relation.source), actions(loaded, &loaded.relation.action)].concat();
        let page = all.iter().rfind(|action| matches!(action.step, Step::Goto(_)));
        let mut own = steps(loaded, &loaded.relation.action);
        own.retain(|step| step.get("goto").is_none());
        (page.map(|action| digest::canonical(&action.step)), own)
    };
    let of = |template| suite.relations.iter().filter(move |loaded| loaded.relation.template == template);
    let mut problems = Vec::new();
    for once in of(Template::C4) {
        for again in of(Template::B2).filter(|again| action(again) == action(once)) {
            let cause = format!(
                "this action is single-use here (C4), and idempotent at {}:{} (B2); keep the one that is wanted",
                again.file,
                again.line("action")
            );
            problems.push(once.problem("action", cause));
        }
    }
    for routes in of(Template::B3) {
        let ways = [&routes.relation.source, &routes.relation.route].map(|flow| steps(routes, flow));
        if ways[0] == ways[1] {
            problems.push(routes.problem("route", "the route is the source again"));
        }
        for ordered in of(Template::C3) {
            let (required, last) =
                (steps(ordered, &ordered.relation.required), steps(ordered, &ordered.relation.action));
            if ways.iter().all(|way| contains_steps(way, &last))
                && contains_steps(&ways[0], &required) != contains_steps(&ways[1], &required)
            {
                let cause = format!(
                    "this step is required here (C3), and optional at {}:{} (B3); keep the one that is wanted",
                    routes.file,
                    routes.line("route")
                );
                problems.push(ordered.problem("required", cause));
            }
        }
    }
    problems
}

fn contains_steps(whole: &Steps, part: &Steps) -> bool {
    whole.windows(part.len().max(1)).any(|window| window == part)
}
