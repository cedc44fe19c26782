//! `plan`: predicting a campaign's time, and saving a choice that fits a budget.

use falsum_core::{Error, Result};
use falsum_engine::plan::{Patch, Plan, Proposal};
use falsum_engine::{Project, rewriting};
use falsum_sandbox::{Stop, at_path};
use toml_edit::DocumentMut;

use super::Context;
use crate::config::Config;
use crate::exit::Exit;
use crate::flags::{Budgeting, Format, How, Out, Pick, What};
use crate::progress::{Progress, note, print_error, tell};
use crate::report::{plan as report, write_json};

pub fn plan(
    context: &Context,
    budgeting: Budgeting,
    write: Option<Pick>,
    what: What,
    how: How,
    out: Out,
) -> Result<Exit> {
    let budget = budgeting.budget.or(context.config.plan.budget).map(|time| time.0.0);
    if write.is_some() && budget.is_none() {
        return Err(Error::Usage(
            "--write saves what fits a budget; give one, such as --budget 10m".to_owned(),
        ));
    }
    let destination = context.summary_destination(out)?;
    let given = given_flags(&what, &how);
    let (scope, (settings, _), progress) =
        (context.scope(what)?, context.settings(how, &destination)?, Progress::new());
    let observe = |event| progress.observe(event);
    let plan = falsum_engine::plan::plan(
        context.project,
        &scope,
        &settings,
        budget,
        &Stop::on_signals()?,
        &observe,
    )?;
    drop(progress);
    destination.write(|out| match destination.format {
        Format::Json => write_json(out, &plan),
        _ => report::write(out, &plan),
    })?;
    let fits = plan.budget.is_none_or(|budget| plan.seconds <= budget);
    match write {
        Some(_) if fits => tell("The campaign fits as it is, so nothing is written."),
        Some(pick) => {
            let Some(proposal) = picked(&plan, pick) else { return Ok(Exit::Failed) };
            let path = save(context.project, &proposal.settings)?;
            tell(&format!("Wrote `{}` to {path}.", proposal.choice.name()));
            if given {
                note("The paths and flags of this command are not saved, and the plan counts on them.");
            }
        }
        None => {}
    }
    Ok(if fits || plan.proposals.iter().any(|proposal| proposal.fits) { Exit::Done } else { Exit::Failed })
}

fn given_flags(what: &What, how: &How) -> bool {
    let chooses =
        what.paths.is_some() || what.exclude.is_some() || what.operators.is_some() || what.severity.is_some();
    chooses || how.test_cmd.is_some() || how.plain.is_some() || how.args.is_some() || how.skip_test.is_some()
}

fn picked(plan: &Plan, Pick(named): Pick) -> Option<&Proposal> {
    let found = named
        .map_or_else(|| report::best(plan), |named| plan.proposals.iter().find(|one| one.choice == named));
    if found.is_none() {
        let cause = named.map_or("nothing fits on one machine".to_owned(), |named| {
            format!("`{}` is not proposed", named.name())
        });
        print_error(&format!("{cause}, so nothing is written"));
    }
    found
}

/// Keeps the file's other keys and its comments.
fn save(project: &Project, patch: &Patch) -> Result<String> {
    let path = project.root().join(Project::CONFIGURATION);
    let old = if path.exists() {
        std::fs::read_to_string(&path).map_err(at_path(&path))?
    } else {
        "version = 1\n".to_owned()
    };
    let parse = |text: &str| {
        text.parse::<DocumentMut>().map_err(|error| Error::Usage(format!("{}: {error}", path.display())))
    };
    let (mut document, mut new) = (parse(&old)?, parse(&report::keys(patch))?);
    let targets = new.remove("target").and_then(|targets| targets.into_array_of_tables().ok());
    for (keys, value) in new.get_values() {
        rewriting::set(&mut document, keys[0], value.clone());
    }
    // They go last, since the first that matches wins.
    let mut text = document.to_string();
    text.extend(targets.iter().flatten().map(|target| format!("\n[[target]]\n{target}")));
    Config::read(text.as_bytes())?;
    rewriting::save(&path, &old, &text)?;
    Ok(path.display().to_string())
}
