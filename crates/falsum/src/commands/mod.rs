//! The commands, and the step from flags and `falsum.toml` to what the engine takes.

mod audit;
pub mod decide;
pub mod describe;
mod doctor;
mod gate;
mod hook;
mod judge;
mod merge;
pub mod mewt;
pub mod plan;
mod policy;
mod skills;
mod stored;
pub mod triage;
pub mod verify;
mod watch;
pub mod web;

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use console::style;
use falsum_core::{Error, Result};
use falsum_engine::{Access, Project, Scope, Settings};
use falsum_sandbox::{Stop, at_path};

use crate::config::{Config, TEMPLATE};
use crate::exit::Exit;
use crate::flags::{Command, Format, How, Out, What};
use crate::progress::{Progress, say, tell, warn};
use crate::report::json::{About, Origin};
use crate::report::{Destination, listing};

/// The project that the user is in, and its configuration.
pub struct Context<'a> {
    folder: &'a Path,
    project: &'a Project,
    config: &'a Config,
}

pub fn dispatch(command: Command) -> Result<Exit> {
    let folder =
        std::env::current_dir().and_then(|folder| folder.canonicalize()).map_err(at_path(Path::new(".")))?;
    match command {
        Command::Gate { gating, what, how, out } => gate::gate(&folder, gating, what, how, out),
        Command::Web { command } => Ok(web::web(&folder, command)?),
        Command::Mewt(interface) => Ok(mewt::mewt(mewt::Program::Mewt, &folder, interface)),
        Command::Muton(interface) => Ok(mewt::mewt(mewt::Program::Muton, &folder, interface)),
        Command::Completions { shell } => describe::completions(shell),
        Command::Man { folder } => describe::man(folder.as_deref()),
        Command::Schema { file } => describe::schema(file),
        Command::Mcp => crate::mcp::serve(&folder),
        Command::Init { skills: Some(place) } => {
            skills::install(&Project::locate(&folder, &falsum_ecosystems::REGISTRY)?, place)
        }
        Command::Hook { action } => hook::hook(&folder, action),
        Command::Merge { files, min_score, out } => merge::merge(
            &Project::locate(&folder, &falsum_ecosystems::REGISTRY)?,
            &files,
            min_score.map(|score| score.0.0),
            out,
        ),
        other => in_working_tree(&folder, other),
    }
}

fn in_working_tree(folder: &Path, command: Command) -> Result<Exit> {
    let project = Project::find(folder, &falsum_ecosystems::REGISTRY)?;
    let unused =
        folder.ancestors().take_while(|above| above.starts_with(project.root()) && *above != project.root());
    for file in unused.map(|above| above.join(Project::CONFIGURATION)).filter(|file| file.exists()) {
        warn(&format!("{} is not read; move it to {}", file.display(), project.root().display()));
    }
    // These two must work when the configuration is broken.
    let config = if matches!(command, Command::Init { .. } | Command::Clean) {
        Config::default()
    } else {
        Config::load(project.root(), project.root())?
    };
    let context = Context { folder, project: &project, config: &config };
    match command {
        Command::Run { what, how, out, when } if when.watch.or(config.when.watch) == Some(true) => {
            watch::watch(&context, &what, &how, &out)
        }
        Command::Run { what, how, out, .. } => judge::run(&context, what, how, out, &Stop::on_signals()?),
        Command::Test { ids, how, out } => judge::test(&context, &ids, how, out),
        Command::List { what, out } => context.list(what, out),
        Command::Doctor { what, how, out } => doctor::doctor(&context, what, how, out),
        Command::Results { filter, unfinished, out } => stored::results(&context, filter, unfinished, out),
        Command::Show { id, out } => stored::show(&context, &id, out),
        Command::Status { out } => stored::status(&context, out),
        Command::Audit { sampling, out } => audit::audit(&context, sampling, out),
        Command::Plan { budgeting, write, what, how, out } => {
            plan::plan(&context, budgeting, write, what, how, out)
        }
        Command::Triage { paths, paging, out } => triage::triage(&context, paths, paging, out),
        Command::Verify { claim, verifying, how, out } => {
            verify::verify(&context, claim, verifying, how, out)
        }
        Command::Accept { ids, why, withdraw, out } => {
            decide::accept(&context, &ids, why.as_deref(), withdraw, out)
        }
        Command::Ask { ids, question, out } => decide::ask(&context, &ids, question.as_deref(), out),
        Command::Answer { id, answer, why, out } => {
            decide::answer(&context, &id, answer, why.as_deref(), out)
        }
        Command::Init { .. } => context.init(),
        Command::Clean => {
            let had_state = falsum_engine::clean(context.project)?;
            tell(if had_state { "Removed .falsum." } else { "There is nothing to remove." });
            Ok(Exit::Done)
        }
        _ => unreachable!("the others find their own project"),
    }
}

impl Context<'_> {
    fn list(&self, what: What, out: Out) -> Result<Exit> {
        let (destination, progress) = (self.config.destination(out)?, Progress::new());
        let report = falsum_engine::list(self.project, &self.scope(what)?, &|event| progress.observe(event))?;
        decide::warn_of_stale(self.project)?;
        destination.mutants(&report, &self.about(None, None), |out| listing::write(out, &report))?;
        Ok(Exit::Done)
    }

    fn init(&self) -> Result<Exit> {
        let path = self.project.root().join(Project::CONFIGURATION);
        let converted = mewt::convert::convert(self.project, self.folder)?;
        let text = converted.as_ref().map_or(TEMPLATE, |converted| &converted.text);
        match File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes())) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                return Err(Error::Usage(format!("{} exists already, and is left as it is", path.display())));
            }
            written => written.map_err(at_path(&path))?,
        }
        let origin = converted.as_ref().map(|converted| format!(" from {}", converted.origin.display()));
        tell(&format!("Wrote {}{}.", path.display(), origin.unwrap_or_default()));
        for left in converted.iter().flat_map(|converted| &converted.left) {
            say(style("not carried over: ").yellow().bold(), left);
        }
        Ok(Exit::Done)
    }

    /// For a command that prints no report of mutants.
    fn brief_destination(&self, out: Out) -> Result<Destination> {
        if out.format.is_some_and(|format| ![Format::Table, Format::Ids, Format::Json].contains(&format)) {
            return Err(Error::Usage(
                "this command writes only table, ids or json; `falsum results` has the others".to_owned(),
            ));
        }
        self.config.destination(out)
    }

    /// For a command that prints no mutants at all.
    fn summary_destination(&self, out: Out) -> Result<Destination> {
        if out.format.is_some_and(|format| ![Format::Table, Format::Json].contains(&format)) {
            return Err(Error::Usage("this command writes only table or json".to_owned()));
        }
        self.config.destination(out)
    }

    /// A path from the command line, made relative to the project's root. A glob may be that already.
    fn rooted(&self, given: &str) -> Result<String> {
        let literal: PathBuf = Path::new(given)
            .components()
            .take_while(|part| !part.as_os_str().to_string_lossy().contains(['*', '?', '{']))
            .collect();
        let (root, here) = (self.project.root(), self.folder.join(&literal));
        if (literal.as_os_str().is_empty() && !given.contains('/')) || !here.exists() {
            return Ok(given.to_owned());
        }
        let as_written = falsum_core::normalize(&here);
        let inside = [here.canonicalize().map_err(at_path(&here))?, as_written]
            .into_iter()
            .find_map(|path| Some(path.strip_prefix(root).ok()?.to_owned()));
        let inside = inside.ok_or_else(|| {
            Error::Usage(format!(
                "`{given}` is outside the project at {}; run Falsum from that project's folder",
                root.display()
            ))
        })?;
        let rest = Path::new(given).components().skip(literal.components().count());
        Ok(Path::new(".")
            .components()
            .chain(inside.components())
            .chain(rest)
            .collect::<PathBuf>()
            .to_string_lossy()
            .into_owned())
    }

    fn all_rooted(&self, given: Option<Vec<String>>) -> Result<Option<Vec<String>>> {
        given.map(|paths| paths.iter().map(|path| self.rooted(path)).collect()).transpose()
    }

    fn scope(&self, what: What) -> Result<Scope> {
        self.scope_over(what, &self.config.what)
    }

    fn scope_over(&self, what: What, defaults: &What) -> Result<Scope> {
        let what =
            What { paths: self.all_rooted(what.paths)?, exclude: self.all_rooted(what.exclude)?, ..what }
                .or(defaults);
        let operators = what.operators.unwrap_or_default();
        Ok(Scope {
            paths: what.paths.unwrap_or_default(),
            exclude: what.exclude.unwrap_or_default(),
            extras: operators.iter().any(|choice| choice.0.0.is_none()),
            operators: operators.iter().filter_map(|choice| choice.0.0).collect(),
            severities: what.severity.into_iter().flatten().map(|severity| severity.0).collect(),
            shard: what.shard.map(|shard| shard.0),
            ..Scope::default()
        })
    }

    /// Gives the threshold too.
    fn settings(&self, how: How, destination: &Destination) -> Result<(Settings, Option<f64>)> {
        let how = how.or(&self.config.how);
        let commands = [&how.test_cmd, &how.build_cmd, &how.confirm_cmd].into_iter().flatten();
        if commands
            .chain(self.config.targets.iter().map(|target| &target.test_cmd))
            .any(|command| command.trim().is_empty())
        {
            return Err(Error::Usage("a test or build command is empty".to_owned()));
        }
        let min_score = how.min_score.map(|score| score.0.0);
        let settings = Settings {
            jobs: how.jobs.map(|jobs| jobs.0.0),
            fresh: how.fresh.unwrap_or_default(),
            timeout: how.timeout.map(|time| time.0.0),
            skip_test: how.skip_test.unwrap_or_default(),
            test_cmd: how.test_cmd,
            build_cmd: how.build_cmd,
            confirm_cmd: how.confirm_cmd,
            plain: how.plain.unwrap_or_default(),
            isolate: how.isolate.unwrap_or_default(),
            comprehensive: how.comprehensive.unwrap_or_default() || min_score.is_some(),
            confirm: how.confirm.unwrap_or_default(),
            time_limit: how.time_limit.map(|time| time.0.0),
            runner_args: how.args.unwrap_or_default(),
            targets: self.config.targets.clone(),
            output: destination.file.clone(),
            hides_git: false,
            access: Access { writable: how.writable.unwrap_or_default(), ..self.config.access() },
        };
        Ok((settings, min_score))
    }

    fn about(&self, settings: Option<&Settings>, min_score: Option<f64>) -> About<'_> {
        let config = settings.and_then(|settings| serde_json::to_value(settings).ok());
        About {
            root: self.project.root(),
            config: config.unwrap_or_else(|| serde_json::json!({})),
            min_score,
            origin: None,
            gate_result: None,
        }
    }

    /// `base` is the gate's.
    fn origin(&self, scope: &Scope, settings: &Settings, code: String, base: Option<&str>) -> Origin {
        let Scope { paths, exclude, operators, extras, severities, shard, .. } = scope;
        let Settings { skip_test, test_cmd, build_cmd, confirm_cmd, confirm, runner_args, targets, .. } =
            settings;
        let operators: Vec<&str> = operators.iter().map(|operator| operator.name()).collect();
        let request = serde_json::json!({
            "paths": paths, "exclude": exclude, "operators": operators, "extras": extras, "severity": severities, "base": base,
            "args": runner_args, "skip-test": skip_test, "commands": [test_cmd, build_cmd, confirm_cmd], "confirm": confirm,
            "targets": targets,
        });
        Origin { commit: falsum_engine::gate::head_of(self.project.root()), code, request, shard: *shard }
    }
}
