//! `web`: metamorphic relations in a browser.

mod admission;
mod authoring;
mod proposing;

use std::path::Path;

use falsum_engine::admission::Search;
use falsum_engine::{Error, Event, Observer, Project, Result};
use falsum_relations::{Exploring, Library, Outcome, Progress, Request, Session, Settings, State, Verdict};
use falsum_sandbox::Stop;

use crate::config::Config;
use crate::exit::Exit;
use crate::flags::web::{Browsing, Choice, Repeating, WebCommand};
use crate::flags::{Format, Out};
use crate::progress::{note, tell, warn};
use crate::report::{Destination, web as report};

const VALIDATING_RUNS: usize = 3;

/// The folder with the nearest `falsum.toml`, and what that says.
struct Site<'a> {
    root: &'a Path,
    config: Config,
}

/// The folder with the nearest `falsum.toml`.
pub fn root_of(folder: &Path) -> &Path {
    folder.ancestors().find(|above| above.join(Project::CONFIGURATION).exists()).unwrap_or(folder)
}

pub fn web(folder: &Path, command: WebCommand) -> Result<Exit> {
    let root = root_of(folder);
    let site = |root| Config::load(root, root).map(|config| Site { root, config });
    match command {
        WebCommand::Init { url, start } => site(folder)?.init(&url, start.as_deref()),
        WebCommand::Templates { out } => {
            let destination = destination(out, &[])?;
            destination.write(|out| report::templates(out, destination.format)).map(|()| Exit::Done)
        }
        WebCommand::Schema => super::describe::schema(crate::flags::UserFile::Relations),
        WebCommand::New { template, id, from } => site(root)?.scaffold(template, id, from.as_deref()),
        WebCommand::Check { out } => site(root)?.check(out),
        WebCommand::Peek { url, projection, user, browsing, out } => {
            site(root)?.peek(&url, projection, user.as_deref(), browsing, out)
        }
        WebCommand::Validate { choice, repeating, browsing, out } => {
            let site = site(root)?;
            site.run(&site.validation(choice, repeating)?, browsing, out, validation_exit)
        }
        WebCommand::Falsify { choice, searching, mutating, mutant, browsing, out } => {
            let site = site(root)?;
            let (app, search) = site.search(searching, mutating);
            site.falsify(choice, &app, &Search { mutants: mutant, ..search }, browsing, out)
        }
        WebCommand::Report { choice, appraising, mutating, browsing, out } => {
            site(root)?.appraise(choice, &appraising, mutating, browsing, out)
        }
        WebCommand::Propose { url, pages, user, consulting, searching, browsing, out } => {
            site(root)?.set_up_for(&url)?;
            let exploring =
                Exploring { url: &url, user: user.as_deref(), most_loads: pages.into(), model: None };
            site(root)?.propose(exploring, consulting, searching, browsing, out)
        }
        WebCommand::Triage { bug, why, consulting, out } => match bug.zip(why) {
            Some((id, why)) => site(root)?.mark_bug(&id, &why),
            None => site(root)?.triage(consulting, out),
        },
        WebCommand::Run { choice, judging, browsing, out } => {
            let site = site(root)?;
            let judging = judging.or(&site.config.web.judging);
            let named: Vec<State> =
                judging.fail_on.into_iter().flatten().flat_map(|states| states.0.0).collect();
            let request = Request { budget: judging.budget.map(|budget| budget.0), ..site.request(choice) };
            site.run(&request, browsing, out, |outcomes| run_exit(outcomes, &named))
        }
    }
}

/// The `format` and `output` of `falsum.toml` are those of mutants, and do not apply.
fn destination(out: Out, more: &[Format]) -> Result<Destination> {
    let formats = [&[Format::Table, Format::Json], more].concat();
    if out.format.is_some_and(|format| !formats.contains(&format)) {
        let names: Vec<String> = formats.iter().map(|format| format!("{format:?}").to_lowercase()).collect();
        return Err(Error::Usage(format!("this command writes only: {}", names.join(", "))));
    }
    Destination::new(out)
}

fn run_exit(outcomes: &[Outcome], named: &[State]) -> Exit {
    let any = |verdict, counts: &dyn Fn(&Outcome) -> bool| {
        outcomes.iter().any(|outcome| outcome.verdict == verdict && counts(outcome))
    };
    let is_named =
        |outcome: &Outcome| named.contains(&outcome.state) || named.contains(&outcome.state_before);
    if any(Verdict::Violation, &|outcome| outcome.is_binding() || is_named(outcome)) {
        Exit::Failed
    } else if any(Verdict::Inconclusive, &Outcome::is_binding)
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

impl Site<'_> {
    fn library(&self) -> Result<Library> {
        let library = Library::load(self.root, &self.config.web.relations())?;
        library.warnings.iter().for_each(|warning| warn(warning));
        Ok(library)
    }

    fn request(&self, choice: Choice) -> Request {
        let choice = choice.or(&self.config.web.choice);
        let costs = choice.cost.into_iter().flatten().map(|cost| cost.0).collect();
        Request { names: choice.only.unwrap_or_default(), costs, ..Request::default() }
    }

    fn validation(&self, choice: Choice, repeating: Repeating) -> Result<Request> {
        let runs = repeating.or(&self.config.web.repeating).runs.map_or(VALIDATING_RUNS, usize::from);
        if runs < 2 {
            return Err(Error::Usage("one run shows no stability; give --runs 2 or more".to_owned()));
        }
        Ok(Request { validates: Some(runs), ..self.request(choice) })
    }

    fn settings(&self, browsing: Browsing) -> Result<Settings> {
        let web = &self.config.web;
        Ok(Settings { variables: web.variables(self.root)?, ..web.settings(self.root, browsing)? })
    }

    fn in_session<T>(
        &self,
        browsing: Browsing,
        library: &Library,
        work: impl FnOnce(&Session, Observer) -> Result<T>,
    ) -> Result<T> {
        let settings = self.settings(browsing)?;
        let (stop, progress) = (Stop::on_signals()?, crate::progress::Progress::new());
        let observe = |event: Progress| match event {
            Progress::Step(step) => progress.observe(Event::Step(step)),
            Progress::Judged(outcome) => {
                progress.observe(Event::Step(format!("{}: {}", outcome.id, outcome.verdict)))
            }
        };
        work(&Session { settings: &settings, library, stop: &stop, observe: &observe }, &|event| {
            progress.observe(event)
        })
    }

    fn run(
        &self,
        request: &Request,
        browsing: Browsing,
        out: Out,
        exit: impl FnOnce(&[Outcome]) -> Exit,
    ) -> Result<Exit> {
        let (destination, library) =
            (destination(out, &[Format::Ids, Format::Html, Format::Junit])?, self.library()?);
        falsum_engine::make_state_folder(self.root)?;
        let (outcomes, mut dossiers) = self.in_session(browsing, &library, |session, _| {
            Ok((session.run(request)?, falsum_relations::dossiers(session.settings, &library)?))
        })?;
        dossiers.retain(|dossier| outcomes.iter().any(|outcome| outcome.id == dossier.id));
        destination.write(|out| report::outcomes(out, &outcomes, destination.format))?;
        if destination.format != Format::Table || destination.file.is_some() {
            tell(&report::summary(&outcomes));
        }
        self.stale(&dossiers);
        let exit = exit(&outcomes);
        if exit == Exit::Done && outcomes.iter().any(|outcome| outcome.verdict == Verdict::Violation) {
            let advice = "a violation fails the run only if the relation is admitted, has `bug:`, or is in a state that --fail-on names";
            note(advice);
        }
        Ok(exit)
    }

    fn check(&self, out: Out) -> Result<Exit> {
        let (destination, settings) =
            (destination(out, &[Format::Ids])?, self.config.web.settings(self.root, Browsing::default())?);
        let library = self.library()?;
        let dossiers = falsum_relations::dossiers(&settings, &library)?;
        let stale = self.stale(&dossiers);
        destination
            .write(|out| report::standings(out, &dossiers, &stale, destination.format))
            .map(|()| Exit::Done)
    }

    fn peek(
        &self,
        url: &str,
        projection: Option<String>,
        user: Option<&str>,
        browsing: Browsing,
        out: Out,
    ) -> Result<Exit> {
        let (destination, folder) = (destination(out, &[])?, self.config.web.relations());
        let library = Library::load_definitions(self.root, &folder)?;
        let projection = match (projection, &library.projection_names().collect::<Vec<_>>()[..]) {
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
            self.in_session(browsing, &library, |session, _| Ok(session.peek(url, &projection, user)?))?;
        destination.write(|out| report::reading(out, &reading, destination.format)).map(|()| Exit::Done)
    }
}
