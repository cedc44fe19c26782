//! The commands, and the step from flags and `falsum.toml` to what the engine takes.

mod audit;
mod judge;
mod stored;

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use console::style;
use falsum_engine::{Error, Project, Result, Scope, Settings};
use falsum_sandbox::at_path;

use crate::config::{Config, TEMPLATE};
use crate::exit::Exit;
use crate::flags::{Command, How, Out, What};
use crate::progress::{Progress, say};
use crate::report::json::About;
use crate::report::{Destination, listing};

/// The project that the user is in, and its configuration.
struct Context {
    folder: PathBuf,
    project: Project,
    config: Config,
}

pub fn dispatch(command: Command) -> Result<Exit> {
    let folder =
        std::env::current_dir().and_then(|folder| folder.canonicalize()).map_err(at_path(Path::new(".")))?;
    let project = Project::find(&folder)?;
    let stray =
        folder.ancestors().take_while(|above| above.starts_with(project.root()) && *above != project.root());
    for file in stray.map(|above| above.join(Project::CONFIGURATION)).filter(|file| file.exists()) {
        say(
            style("warning: ").yellow().bold(),
            &format!("{} is not read; move it to {}", file.display(), project.root().display()),
        );
    }
    // These two must work when the configuration is broken.
    let config = if matches!(command, Command::Init | Command::Clean) {
        Config::default()
    } else {
        Config::load(project.root())?
    };
    let context = Context { folder, project, config };
    match command {
        Command::Run { what, how, out } => judge::run(&context, what, how, out),
        Command::Test { ids, how, out } => judge::test(&context, &ids, how, out),
        Command::List { what, out } => context.list(what, out),
        Command::Results { filter, out } => stored::results(&context, filter, out),
        Command::Show { id, out } => stored::show(&context, &id, out),
        Command::Status { out } => stored::status(&context, out),
        Command::Audit { sampling, out } => audit::audit(&context, sampling, out),
        Command::Init => context.init(),
        Command::Clean => {
            let had_state = falsum_engine::clean(&context.project)?;
            say(style(""), if had_state { "Removed .falsum." } else { "There is nothing to remove." });
            Ok(Exit::Done)
        }
    }
}

impl Context {
    fn list(&self, what: What, out: Out) -> Result<Exit> {
        let (destination, progress) = (self.destination(out)?, Progress::new());
        let report =
            falsum_engine::list(&self.project, &self.scope(what)?, &|event| progress.observe(event))?;
        destination.mutants(&report, self.about(None, None), |out| listing::write(out, &report))?;
        Ok(Exit::Done)
    }

    fn init(&self) -> Result<Exit> {
        let path = self.project.root().join(Project::CONFIGURATION);
        match File::create_new(&path).and_then(|mut file| file.write_all(TEMPLATE.as_bytes())) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                return Err(Error::Usage(format!("{} exists already, and is left as it is", path.display())));
            }
            written => written.map_err(at_path(&path))?,
        }
        say(style(""), &format!("Wrote {}.", path.display()));
        Ok(Exit::Done)
    }

    /// The file's `output` is the campaign's report, which no other command may write over.
    fn destination(&self, out: Out) -> Result<Destination> {
        Destination::new(Out {
            format: out.format.or(self.config.out.format.filter(|_| self.config.out.output.is_none())),
            ..out
        })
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
        let as_written = falsum_engine::normalize(&here);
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
        let what =
            What { paths: self.all_rooted(what.paths)?, exclude: self.all_rooted(what.exclude)?, ..what }
                .or(&self.config.what);
        let operators = what.operators.unwrap_or_default();
        Ok(Scope {
            aside: false,
            paths: what.paths.unwrap_or_default(),
            exclude: what.exclude.unwrap_or_default(),
            extras: operators.iter().any(|choice| choice.0.0.is_none()),
            operators: operators.iter().filter_map(|choice| choice.0.0).collect(),
            severities: what.severity.into_iter().flatten().map(|severity| severity.0).collect(),
            shard: what.shard.map(|shard| shard.0),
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
        };
        Ok((settings, min_score))
    }

    fn about(&self, settings: Option<&Settings>, min_score: Option<f64>) -> About<'_> {
        let config = settings.and_then(|settings| serde_json::to_value(settings).ok());
        About {
            root: self.project.root(),
            config: config.unwrap_or_else(|| serde_json::json!({})),
            min_score,
        }
    }
}
