//! Dispatches the subcommands of `falsum web`, and implements `run`, `validate`, `check` and `peek`.

mod admission;
mod authoring;
mod propose;

use std::path::Path;

use falsum_core::{Event, Observer};
use falsum_engine::Project;
use falsum_relations::{
    Outcome, Progress, ProposeOptions, RelationRunner, RelationSuite, RunRequest, Settings, State, Verdict,
};
use falsum_sandbox::Stop;
use falsum_web::{Error, Result, SearchOptions};

use crate::config::Config;
use crate::exit::Exit;
use crate::flags::web::{BrowserFlags, SelectionFlags, ValidationFlags, WebCommand};
use crate::flags::{Format, Out};
use crate::progress::{note, tell, warn};
use crate::report::{Destination, web as report};

const VALIDATING_RUNS: usize = 3;

/// The folder with the nearest `falsum.toml`, and what that says.
struct WebProject<'a> {
    root: &'a Path,
    config: Config,
}

/// The folder with the nearest `falsum.toml`.
pub fn root_of(folder: &Path) -> &Path {
    folder.ancestors().find(|above| above.join(Project::CONFIGURATION).exists()).unwrap_or(folder)
}

pub fn web(folder: &Path, command: WebCommand) -> Result<Exit> {
    let root = root_of(folder);
    let project = |root| Config::load(root, root).map(|config| WebProject { root, config });
    match command {
        WebCommand::Init { url, start } => project(folder)?.init(&url, start.as_deref()),
        WebCommand::Templates { out } => {
            let destination = destination(out, &[])?;
            Ok(destination.write(|out| report::templates(out, destination.format)).map(|()| Exit::Done)?)
        }
        WebCommand::Schema => Ok(super::describe::schema(crate::flags::UserFile::Relations)?),
        WebCommand::New { template, id, from } => project(root)?.scaffold(template, id, from.as_deref()),
        WebCommand::Check { out } => project(root)?.check(out),
        WebCommand::Peek { url, projection, user, browser_flags, out } => {
            project(root)?.peek(&url, projection, user.as_deref(), browser_flags, out)
        }
        WebCommand::Validate { selection, validation_flags, browser_flags, out } => {
            let project = project(root)?;
            project.run(
                &project.validation(selection, validation_flags)?,
                browser_flags,
                out,
                validation_exit,
            )
        }
        WebCommand::Falsify { selection, search_flags, mutation_flags, mutant, browser_flags, out } => {
            let project = project(root)?;
            let (mutation, search) = project.search(search_flags, mutation_flags);
            project.falsify(
                selection,
                &mutation,
                &SearchOptions { mutants: mutant, ..search },
                browser_flags,
                out,
            )
        }
        WebCommand::Report { selection, matrix_flags, mutation_flags, browser_flags, out } => {
            project(root)?.kill_matrix(selection, &matrix_flags, mutation_flags, browser_flags, out)
        }
        WebCommand::Propose { url, pages, user, model_flags, search_flags, browser_flags, out } => {
            project(root)?.set_up_for(&url)?;
            let options =
                ProposeOptions { url: &url, user: user.as_deref(), max_loads: pages.into(), model: None };
            project(root)?.propose(options, model_flags, search_flags, browser_flags, out)
        }
        WebCommand::Triage { bug, why, model_flags, out } => match bug.zip(why) {
            Some((id, why)) => project(root)?.mark_bug(&id, &why),
            None => project(root)?.triage(model_flags, out),
        },
        WebCommand::Run { selection, run_flags, browser_flags, out } => {
            let project = project(root)?;
            let run_flags = run_flags.or(&project.config.web.run_flags);
            let named: Vec<State> =
                run_flags.fail_on.into_iter().flatten().flat_map(|states| states.0.0).collect();
            let request =
                RunRequest { budget: run_flags.budget.map(|budget| budget.0), ..project.request(selection) };
            project.run(&request, browser_flags, out, |outcomes| run_exit(outcomes, &named))
        }
    }
}

/// The `format` and `output` keys in `falsum.toml` are for mutation reports, and do not apply here.
fn destination(out: Out, more: &[Format]) -> Result<Destination> {
    let formats = [&[Format::Table, Format::Json], more].concat();
    if out.format.is_some_and(|format| !formats.contains(&format)) {
        let names: Vec<String> = formats.iter().map(|format| format!("{format:?}").to_lowercase()).collect();
        return Err(Error::Usage(format!("this command writes only: {}", names.join(", "))));
    }
    Ok(Destination::new(out)?)
}

fn run_exit(outcomes: &[Outcome], named: &[State]) -> Exit {
    let any = |verdict, counts: &dyn Fn(&Outcome) -> bool| {
        outcomes.iter().any(|outcome| outcome.verdict == verdict && counts(outcome))
    };
    let is_named =
        |outcome: &Outcome| named.contains(&outcome.state) || named.contains(&outcome.state_before);
    if any(Verdict::Violation, &|outcome| outcome.is_enforced() || is_named(outcome)) {
        Exit::Failed
    } else if any(Verdict::Inconclusive, &Outcome::is_enforced)
        || !(any(Verdict::Pass, &|_| true) || any(Verdict::Violation, &|_| true))
    {
        Exit::CannotJudge
    } else {
        Exit::Done
    }
}

fn validation_exit(outcomes: &[Outcome]) -> Exit {
    let has = |verdict| outcomes.iter().any(|outcome| outcome.verdict == verdict);
    match (has(Verdict::Violation), has(Verdict::Inconclusive) || !has(Verdict::Pass)) {
        (true, _) => Exit::Failed,
        (_, true) => Exit::CannotJudge,
        _ => Exit::Done,
    }
}

impl WebProject<'_> {
    fn suite(&self) -> Result<RelationSuite> {
        let suite = RelationSuite::load(self.root, &self.config.web.relations())?;
        suite.warnings.iter().for_each(|warning| warn(warning));
        Ok(suite)
    }

    fn request(&self, selection: SelectionFlags) -> RunRequest {
        let selection = selection.or(&self.config.web.selection);
        let costs = selection.cost.into_iter().flatten().map(|cost| cost.0).collect();
        RunRequest { names: selection.only.unwrap_or_default(), costs, ..RunRequest::default() }
    }

    fn validation(&self, selection: SelectionFlags, validation_flags: ValidationFlags) -> Result<RunRequest> {
        let runs =
            validation_flags.or(&self.config.web.validation_flags).runs.map_or(VALIDATING_RUNS, usize::from);
        if runs < 2 {
            return Err(Error::Usage("one run shows no stability; give --runs 2 or more".to_owned()));
        }
        Ok(RunRequest { validation_runs: Some(runs), ..self.request(selection) })
    }

    fn settings(&self, browser_flags: BrowserFlags) -> Result<Settings> {
        let web = &self.config.web;
        Ok(Settings { variables: web.variables(self.root)?, ..web.settings(self.root, browser_flags)? })
    }

    fn with_runner<T>(
        &self,
        browser_flags: BrowserFlags,
        suite: &RelationSuite,
        work: impl FnOnce(&RelationRunner, Observer) -> Result<T>,
    ) -> Result<T> {
        let settings = self.settings(browser_flags)?;
        let (stop, progress) = (Stop::on_signals()?, crate::progress::Progress::new());
        let observe = |event: Progress| match event {
            Progress::Step(step) => progress.observe(Event::Step(step)),
            Progress::Judged(outcome) => {
                progress.observe(Event::Step(format!("{}: {}", outcome.id, outcome.verdict)))
            }
        };
        work(&RelationRunner { settings: &settings, suite, stop: &stop, observe: &observe }, &|event| {
            progress.observe(event)
        })
    }

    fn run(
        &self,
        request: &RunRequest,
        browser_flags: BrowserFlags,
        out: Out,
        exit: impl FnOnce(&[Outcome]) -> Exit,
    ) -> Result<Exit> {
        let (destination, suite) =
            (destination(out, &[Format::Ids, Format::Html, Format::Junit])?, self.suite()?);
        falsum_engine::make_state_folder(self.root)?;
        let (outcomes, mut statuses) = self.with_runner(browser_flags, &suite, |runner, _| {
            Ok((runner.run(request)?, falsum_relations::statuses(runner.settings, &suite)?))
        })?;
        statuses.retain(|status| outcomes.iter().any(|outcome| outcome.id == status.id));
        destination.write(|out| report::outcomes(out, &outcomes, destination.format))?;
        if destination.format != Format::Table || destination.file.is_some() {
            tell(&report::summary(&outcomes));
        }
        self.stale(&statuses);
        let exit = exit(&outcomes);
        if exit == Exit::Done && outcomes.iter().any(|outcome| outcome.verdict == Verdict::Violation) {
            let advice = "a violation fails the run only if the relation is admitted, has `bug:`, or is in a state that --fail-on names";
            note(advice);
        }
        Ok(exit)
    }

    fn check(&self, out: Out) -> Result<Exit> {
        let (destination, settings) = (
            destination(out, &[Format::Ids])?,
            self.config.web.settings(self.root, BrowserFlags::default())?,
        );
        let suite = self.suite()?;
        let statuses = falsum_relations::statuses(&settings, &suite)?;
        let stale = self.stale(&statuses);
        Ok(destination
            .write(|out| report::statuses(out, &statuses, &stale, destination.format))
            .map(|()| Exit::Done)?)
    }

    fn peek(
        &self,
        url: &str,
        projection: Option<String>,
        user: Option<&str>,
        browser_flags: BrowserFlags,
        out: Out,
    ) -> Result<Exit> {
        let (destination, folder) = (destination(out, &[])?, self.config.web.relations());
        let suite = RelationSuite::load_definitions(self.root, &folder)?;
        let projection = match (projection, &suite.projection_names().collect::<Vec<_>>()[..]) {
            (Some(name), _) => name,
            (None, [only]) => (*only).to_owned(),
            (None, []) => {
                return Err(Error::Usage(format!(
                    "there is no projection yet; define one in {}",
                    folder.join("shared.yaml").display()
                )));
            }
            (None, names) => {
                return Err(Error::Usage(format!("say which with --projection: {}", names.join(", "))));
            }
        };
        let reading =
            self.with_runner(browser_flags, &suite, |runner, _| Ok(runner.peek(url, &projection, user)?))?;
        Ok(destination
            .write(|out| report::reading(out, &reading, destination.format))
            .map(|()| Exit::Done)?)
    }
}
