//! The interface of mewt and MuTON, over the engine's index.

mod config;
pub mod convert;
pub mod flags;
mod judging;
mod results;
mod status;
mod targets;
mod terms;

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use console::style;
use falsum_core::{Error, Event, Result};
use falsum_engine::Project;
use falsum_engine::mewt_index::{FileVersion, MewtIndex};
use falsum_mutate::Operator;
use falsum_sandbox::at_path;
use serde_json::{Value, json};

use self::config::Config;
use self::flags::{Brief, Command, Interface, Level, Print};
pub use self::terms::Program;
use crate::exit::Exit;
use crate::flags::Out;
use crate::progress::{Progress, print_error, tell, warn};
use crate::report::{Destination, printable, write_json};

struct Campaign<'a> {
    program: Program,
    project: &'a Project,
    place: Place,
    config: Config,
    index: MewtIndex<'a>,
    progress: Progress,
}

/// The folder that paths and commands resolve in, relative to the project's root.
struct Place(PathBuf);

impl Place {
    fn of(folder: &Path, project: &Project) -> Result<Self> {
        let outside = |_| {
            let (folder, root) = (folder.display(), project.root().display());
            Error::Usage(format!("{folder} is outside its project at {root}; work from there"))
        };
        Ok(Self(folder.strip_prefix(project.root()).map_err(outside)?.to_owned()))
    }

    /// A path or a glob as the engine takes it, which would look for a bare name at any depth.
    fn rooted(&self, project: &Project, given: &str) -> String {
        let path = falsum_core::normalize(&project.root().join(&self.0).join(given));
        Path::new(".").join(path.strip_prefix(project.root()).unwrap_or(&path)).to_string_lossy().into_owned()
    }

    /// A path from the engine as the user would write it.
    fn shown(&self, path: &str) -> String {
        let mut above = self.0.ancestors().enumerate();
        let found =
            above.find_map(|(levels, above)| Some((levels, Path::new(path).strip_prefix(above).ok()?)));
        found.map_or(path.to_owned(), |(levels, rest)| format!("{}{}", "../".repeat(levels), rest.display()))
    }

    /// The engine runs commands in the project's root.
    fn command(&self, line: &str) -> String {
        if self.0.as_os_str().is_empty() {
            return line.to_owned();
        }
        format!("cd {} || exit; {line}", falsum_core::quote(&self.0.to_string_lossy()))
    }

    fn judging(&self, project: &Project, line: &str, paths: &[&str]) -> Judging {
        let line = self.command(line);
        project.runner_args(&line, paths).map_or(Judging::Command(line), Judging::Runner)
    }
}

/// What becomes of a test command.
enum Judging {
    Command(String),
    /// The project's own runner does the same with these arguments.
    Runner(Vec<String>),
}

/// Their exit codes are 1 for any error, and 2 for an interrupt.
pub fn mewt(program: Program, folder: &Path, interface: Interface) -> Exit {
    let Err(error) = dispatch(program, folder, interface) else { return Exit::Done };
    print_error(&error.to_string());
    if matches!(error, Error::Stopped) { Exit::Usage } else { Exit::Failed }
}

fn dispatch(program: Program, folder: &Path, interface: Interface) -> Result<()> {
    let Interface { config: file, db, level, color, command } = interface;
    if matches!(command, Command::Init) {
        return init(&file.unwrap_or(program.configuration().into()));
    }
    let file = file.map(|file| folder.join(file)).or_else(|| Config::nearest(program, folder));
    let (mut config, unknown) = file.as_deref().map(Config::load).transpose()?.unwrap_or_default();
    let name = db.or(config.db).unwrap_or(format!("{}.sqlite", program.name()));
    (config.db, config.log.color) = (Some(name.clone()), color.or(config.log.color));
    config.log.level = level.unwrap_or(config.log.level);
    if let Some(color) = config.log.color {
        console::set_colors_enabled(color);
        console::set_colors_enabled_stderr(color);
    }
    let folder = file.as_deref().and_then(Path::parent).unwrap_or(folder);
    let folder = folder.canonicalize().map_err(at_path(folder))?;
    let project = Project::find(&folder, &falsum_ecosystems::REGISTRY)?;
    let place = Place::of(&folder, &project)?;
    let index = MewtIndex::open(&project, &place.rooted(&project, &name))?;
    let campaign = Campaign { program, project: &project, place, config, index, progress: Progress::new() };
    unknown.iter().for_each(|key| campaign.warn(format!("the key `{key}` means nothing, and is not used")));
    match command {
        Command::Init => unreachable!("it needs no project"),
        Command::Mutate { targets, verbose } => campaign.mutate(&targets, verbose),
        Command::Run { targets, mutations, comprehensive, testing } => {
            campaign.run(&targets, mutations.as_deref(), comprehensive, &testing)
        }
        Command::Test { ids, ids_file, testing } => campaign.test(ids, ids_file.as_deref(), &testing),
        Command::Status { format } => campaign.status(format),
        Command::Results(request) => campaign.results(&request),
        Command::Clean => campaign.clean(),
        Command::Purge { target, all } => campaign.purge(target.as_deref(), all),
        Command::Print(Print::Mutants { filter, tested, untested, format }) => {
            campaign.mutants(&filter, (tested != untested).then_some(tested), format)
        }
        Command::Print(Print::Mutant { id }) => campaign.mutant(id),
        Command::Print(Print::Targets { format }) => campaign.targets(format),
        Command::Print(Print::Mutations { language, format }) => {
            mutations(program, language.as_deref(), format)
        }
        Command::Print(Print::Config { format }) => brief(format, &json!(campaign.config), |out| {
            write!(out, "{}", printable(&toml::to_string(&campaign.config).map_err(io::Error::other)?))
        }),
    }
}

impl Campaign<'_> {
    fn observe(&self, event: Event) {
        let level = if matches!(event, Event::Warning(_)) { Level::Warn } else { Level::Info };
        if level >= self.config.log.level {
            self.progress.observe(event);
        }
    }

    fn warn(&self, text: String) {
        self.observe(Event::warning(text));
    }

    fn note(&self, text: String) {
        self.observe(Event::note(text));
    }

    /// Such a file may name the slugs of languages that Falsum lacks, so an unknown one is no error.
    fn operators(&self, slugs: &[String]) -> Vec<Operator> {
        let (operators, unknown) = terms::operators(slugs);
        unknown
            .iter()
            .for_each(|slug| self.warn(format!("`{slug}` is not a slug; `print mutations` lists them")));
        operators
    }

    fn warn_of_old<'s>(&self, versions: impl IntoIterator<Item = &'s FileVersion>) {
        for path in versions
            .into_iter()
            .filter(|version| !self.index.is_current(version))
            .map(|version| self.path(version))
        {
            self.warn(format!("some mutants are of an earlier version of {path}; `clean` drops them"));
        }
    }

    fn path(&self, version: &FileVersion) -> String {
        self.place.shown(&version.path)
    }
}

fn print(content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    Destination::new(Out::default())?.write(content)
}

fn brief(format: Brief, json: &Value, table: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    print(|out| if format == Brief::Json { write_json(out, json) } else { table(out) })
}

fn init(file: &Path) -> Result<()> {
    let template = include_bytes!("template.toml");
    match std::fs::File::create_new(file).and_then(|mut file| file.write_all(template)) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            warn(&format!("{} exists already, and is left as it is", file.display()));
        }
        written => {
            written.map_err(at_path(file))?;
            tell(&format!("Wrote {}.", file.display()));
        }
    }
    Ok(())
}

fn mutations(program: Program, wanted: Option<&str>, format: Brief) -> Result<()> {
    let is_wanted = |label: &str| wanted.is_none_or(|word| terms::is_language(word, label));
    let languages: Vec<_> = program.languages().filter(|(label, _)| is_wanted(label)).collect();
    if languages.is_empty() {
        let known = program.languages().map(|(label, _)| label).collect::<Vec<_>>().join(", ");
        return Err(Error::Usage(format!(
            "`{}` is not one of the languages: {known}",
            wanted.unwrap_or_default()
        )));
    }
    let describe = |operator: &Operator| format!("{operator}: to catch it, {}", operator.advice());
    let each = languages.iter().flat_map(|(_, operators)| operators).map(|operator| {
        json!({ "slug": operator.slug(), "description": describe(operator), "severity": format!("{:?}", operator.severity()) })
    });
    brief(format, &json!({ "mutations": Value::from_iter(each) }), |out| {
        for (label, operators) in &languages {
            writeln!(out, "{}", style(label).bold())?;
            for operator in operators {
                writeln!(
                    out,
                    "  {:4}  {:6}  {}",
                    terms::slug(*operator),
                    operator.severity().name(),
                    describe(operator)
                )?;
            }
        }
        Ok(())
    })
}
