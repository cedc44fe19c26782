//! The runner for Go: `go test` builds each package's test binary, and Falsum starts those itself.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use falsum_core::ecosystem::Setup;
use falsum_core::runner::{
    Build, BuildDepth, Capabilities, Description, Isolation, Placement, Preparation, Prepared, Runner,
    Settling, StartCost, TestGroup, TestGroups, Worker,
};
use falsum_core::{Error, Event, Result, excerpt, quote};
use falsum_mutate::Lines;
use falsum_sandbox::{Finished, Launch, Mirror, Overlay, Tree, at_path, write_script};

use super::binary::Binary;
use super::places::{self, Place};
use super::runtime_files::{RuntimeFiles, TRIALS_FILE};
use super::{WORKSPACE, config};
use crate::common::instrument::{UNTRACKED_MEMORY, any_holds, instrument};
use crate::common::own_command::OwnCommand;
use crate::common::tools::{ask_tool, identity_of, run_build_cmd, run_step};

/// Flags of `go test` that bear on which files are built, and whether each takes a value.
const BUILD_FLAGS: &[(&str, bool)] = &[("-tags", true), ("-mod", true), ("-race", false)];

/// The flags of `go test` whose value may be a path or a pattern of packages.
const VALUED_FLAGS: &str = "C bench blockprofile coverpkg coverprofile cpuprofile exec fuzz list memprofile modfile \
    mutexprofile o outputdir overlay pgo pkgdir run skip toolexec trace";
/// The folder of the test binaries, beside the mirror.
const KEPT: &str = "go-tests";

pub struct GoRunner {
    setup: Setup,
    /// `GOROOT`, of the toolchain that the project picks.
    pub(super) root: PathBuf,
    facts: String,
}

impl GoRunner {
    pub fn new(setup: Setup) -> Result<Self> {
        let facts = ask_tool(
            "go",
            &["env", "GOROOT", "GOVERSION", "GOFLAGS", "GOOS", "GOARCH", "CGO_ENABLED"],
            &setup.content,
        )
        .map_err(|cause| {
            Error::CannotJudge(format!("go does not work ({cause}); install Go, or put it on PATH"))
        })?;
        Ok(Self { setup, root: facts.lines().next().unwrap_or_default().into(), facts })
    }

    pub(super) fn launch(&self, program: impl Into<PathBuf>, mirror: &Mirror) -> Launch {
        let path = format!("{}/bin:{}", self.root.display(), std::env::var("PATH").unwrap_or_default());
        // A workspace further up would lead to the original tree.
        let workspace = if mirror.path_to_read(WORKSPACE).exists() {
            mirror.seen_root().join(WORKSPACE)
        } else {
            "off".into()
        };
        mirror.launch(program).env("PATH", path).env("GOWORK", workspace.to_string_lossy())
    }

    pub(super) fn build_flags(&self) -> Vec<String> {
        let (mut flags, mut words) = (Vec::new(), self.setup.args.iter());
        while let Some(word) = words.next() {
            let name = word.split('=').next().unwrap_or_default().replacen("--", "-", 1);
            if let Some((_, has_value)) = BUILD_FLAGS.iter().find(|(flag, _)| *flag == name) {
                flags.push(word.clone());
                flags.extend(words.by_ref().take(usize::from(*has_value && !word.contains('='))).cloned());
            }
        }
        flags
    }

    /// Every package of the module, or of each module that the workspace uses.
    pub(super) fn patterns(&self, mirror: &Mirror) -> Vec<String> {
        let Ok(workspace) = fs::read_to_string(mirror.path_to_read(WORKSPACE)) else {
            return vec!["./...".to_owned()];
        };
        config::used_modules(&workspace)
            .into_iter()
            .filter(|folder| !folder.starts_with(".."))
            .filter(|word| mirror.path_to_read(Path::new(word).join("go.mod")).exists())
            .map(|folder| format!("./{folder}/..."))
            .collect()
    }

    /// The user's arguments, for all packages unless they say which.
    fn selection(&self, mirror: &Mirror) -> Vec<String> {
        let picks_packages = names_packages(&self.setup.args);
        [if picks_packages { Vec::new() } else { self.patterns(mirror) }, self.setup.args.clone()].concat()
    }

    pub(super) fn does_not_build(&self, output: &str) -> Error {
        let lacks = [
            "missing go.sum entry",
            "no required module provides",
            "updates to go.mod needed",
            "module lookup disabled",
        ];
        let advice = match lacks.iter().any(|words| output.contains(words)) {
            true => format!(
                "\n\nDependencies are missing. To install them, run in {}:\n    go mod tidy",
                self.setup.original.display()
            ),
            false => String::new(),
        };
        Error::BuildFails { output: format!("{output}{advice}") }
    }

    /// Has `go test` build everything, and hand each binary to a script that keeps it.
    fn compile(
        &self,
        worker: &mut dyn Worker,
        mirror: &Mirror,
        limit: Option<Duration>,
    ) -> Result<std::result::Result<TestGroups, Finished>> {
        if let Some(finished) = run_build_cmd(&self.setup, worker, mirror, limit)? {
            return Ok(Err(finished));
        }
        if self.setup.serves {
            let launch = self.launch("go", mirror).args(["build", "-gcflags=-e", "-o", "/dev/null"]);
            return Ok(
                run_step(worker, launch.args(self.selection(mirror)), limit)?.map_or(Ok(Vec::new()), Err)
            );
        }
        let (kept, recorder) = (mirror.side_folder().join(KEPT), worker.scratch().join("record"));
        let _ = fs::remove_dir_all(&kept);
        fs::create_dir_all(&kept).map_err(at_path(&kept))?;
        let script = format!(
            "#!/bin/sh\nset -e\nown=$(mktemp -d {}/XXXXXX)\ncp \"$1\" \"$own/test\"\nshift\nprintf '%s\\0' \"$PWD\" \"$@\" > \"$own/words\"\n",
            quote(&kept.to_string_lossy())
        );
        write_script(&recorder, &script)?;
        let launch = self.launch("go", mirror).args([
            "test",
            "-vet=off",
            "-count=1",
            "-gcflags=-e",
            "-exec",
            &quote(&recorder.to_string_lossy()),
        ]);
        if let Some(finished) = run_step(worker, launch.args(self.selection(mirror)), limit)? {
            return Ok(Err(finished));
        }
        let mut binaries =
            fs::read_dir(&kept)?.map(|own| self.binary(&own?.path(), mirror)).collect::<Result<Vec<_>>>()?;
        binaries.sort_by(|a, b| a.key.cmp(&b.key));
        Ok(Ok(binaries.into_iter().map(|binary| Box::new(binary) as _).collect()))
    }

    fn binary(&self, kept: &Path, mirror: &Mirror) -> Result<Binary> {
        let record = fs::read_to_string(kept.join("words")).map_err(at_path(kept))?;
        let mut words = record.split_terminator('\0');
        let folder = Path::new(words.next().unwrap_or_default());
        let inside = folder.strip_prefix(mirror.seen_root()).unwrap_or(folder);
        let filter = words.clone().find_map(|word| word.strip_prefix("-test.run=")).unwrap_or(".");
        let (tests, subtests) = filter.split_at(filter.find('/').unwrap_or(filter.len()));
        // With no time limit of its own, Go's runtime reports a deadlock at once. Golden files are not to be rewritten.
        let left_out = ["-test.run=", "-test.timeout=", "-test.coverprofile", "-test.gocoverdir", "-update"];
        let launch = self
            .launch(kept.join("test"), mirror)
            .args(words.filter(|word| !left_out.iter().any(|start| word.starts_with(start))));
        let mut files = HashMap::new();
        for name in
            mirror.names_in(inside).into_iter().filter(|name| name.to_string_lossy().ends_with("_test.go"))
        {
            let text = fs::read_to_string(mirror.path_to_read(inside.join(&name))).unwrap_or_default();
            let functions = text.lines().filter_map(|line| line.strip_prefix("func ")?.split('(').next());
            files
                .extend(functions.map(|function| {
                    (function.to_owned(), inside.join(&name).to_string_lossy().into_owned())
                }));
        }
        Ok(Binary {
            key: format!("./{}", inside.display()),
            launch: Launch { folder: folder.to_owned(), ..launch },
            filter: (tests.to_owned(), subtests.to_owned()),
            files,
            takes_trials: mirror.path_to_read(inside.join(TRIALS_FILE)).exists(),
        })
    }
}

/// Whether the arguments of `go test` name packages. Each other word is a flag or the value of one.
fn names_packages(args: &[String]) -> bool {
    let (mut words, mut follows_flag) = (args.iter().take_while(|word| *word != "-args"), false);
    while let Some(word) = words.next() {
        let name = word.trim_start_matches('-').trim_start_matches("test.");
        if !word.starts_with('-') {
            // After a flag of the tests' own, it may be that flag's value.
            if !follows_flag || word == "." || word.contains("/...") || word.starts_with("./") {
                return true;
            }
        } else if VALUED_FLAGS.split(' ').any(|flag| flag == name) {
            words.next();
            follows_flag = false;
            continue;
        }
        follows_flag = word.starts_with('-') && !word.contains('=');
    }
    false
}

/// The compiler's messages, as file, line and the whole text.
fn compile_errors(output: &str) -> impl Iterator<Item = (&Path, usize, &str)> {
    output.lines().filter_map(|line| {
        let (stem, rest) = line.split_once(".go:")?;
        Some((
            Path::new(line[..stem.len() + 3].trim_start_matches("./")),
            rest.split(':').next()?.parse().ok()?,
            line,
        ))
    })
}

/// Gives up the hosts that the compiler points at; failing that, those in the files it names, or all.
fn withdraw(job: &Preparation, places: &mut [Place], output: &str) -> bool {
    let blamed: Vec<_> = compile_errors(output).collect();
    for precision in ["line", "file", "none"] {
        let mut any = false;
        for in_file in job
            .subjects
            .iter()
            .zip(&mut *places)
            .collect::<Vec<_>>()
            .chunk_by_mut(|a, b| a.0.file.path == b.0.file.path)
        {
            let file = in_file[0].0.file;
            let lines = Lines::new(&file.text);
            for (_, place) in in_file {
                let Some((span, _)) = place.host() else { continue };
                let is_here = |line: &usize| {
                    precision == "file" || (lines.line(span.start)..=lines.line(span.end)).contains(line)
                };
                if precision == "none"
                    || blamed
                        .iter()
                        .any(|(path, line, _)| Path::new(&file.path).ends_with(path) && is_here(line))
                {
                    (**place, any) = (Place::Unknown, true);
                }
            }
        }
        if any {
            return true;
        }
    }
    false
}

impl Runner for GoRunner {
    fn identity(&self) -> String {
        format!("go {} {}", self.facts, identity_of(&self.setup))
    }

    fn describe(&self, _: &Tree) -> Result<Description> {
        Ok(Description {
            runner: format!("go test ({})", self.facts.lines().nth(1).unwrap_or_default()),
            ..Description::default()
        })
    }

    fn build_edits_files(&self) -> bool {
        self.setup.build_cmd.is_some()
    }

    fn own_command(&self, mirror: &Mirror) -> Option<Box<dyn TestGroup>> {
        let launch = self
            .launch("go", mirror)
            .args(["test", "-vet=off", "-count=1", "-gcflags=-e"])
            .args(self.selection(mirror));
        (!self.setup.isolate && self.setup.skip_test.is_empty()).then(|| OwnCommand::boxed("go test", launch))
    }

    fn run_suite(&self, job: &mut Preparation) -> Result<Option<Finished>> {
        if self.setup.isolate {
            return Ok(None);
        }
        job.mirror.sync(job.host.snapshot(), &Overlay::new())?;
        if let Some(failed) = run_build_cmd(&self.setup, job.worker, job.mirror, None)? {
            return Ok(Some(failed));
        }
        let launch = self.launch("go", job.mirror).args(["test"]).args(self.selection(job.mirror));
        job.worker.test_as_written(launch).map(Some)
    }

    fn prepare(&self, mut job: Preparation) -> Result<Prepared> {
        let began = Instant::now();
        (job.observe)(Event::building(job.switching));
        job.mirror.sync(job.host.snapshot(), &Overlay::new())?;
        run_build_cmd(&self.setup, job.worker, job.mirror, None)?;
        let places::Analysis { mut places, packages } = places::analyse(self, &mut job)?;
        let folder = job.host.folder().to_owned();
        let runtime =
            RuntimeFiles::new(&folder.join(UNTRACKED_MEMORY), packages, job.mirror, self.setup.serves);
        loop {
            let mut prepared = instrument(&mut job, &folder, |file, mutants, first, last_site| {
                falsum_mutate::go::switch(
                    &file.text,
                    mutants,
                    places[first..first + mutants.len()].iter().map(Place::host).collect(),
                    last_site,
                )
            })?;
            let runtimes: Overlay = prepared.overlay.keys().flat_map(|path| runtime.beside(path)).collect();
            prepared.overlay.extend(runtimes);
            job.mirror.sync(job.host.snapshot(), &prepared.overlay)?;
            let groups = match self.compile(job.worker, job.mirror, None)? {
                Ok(groups) => groups,
                Err(finished) if job.switching && withdraw(&job, &mut places, &finished.output) => continue,
                Err(finished) => return Err(self.does_not_build(&excerpt(&finished.output))),
            };
            job.mirror.keep_products(job.host.snapshot());
            job.mirror.keep_changes(job.host.snapshot());
            for (placement, place) in prepared.placements.iter_mut().zip(places) {
                match place {
                    Place::Unbuilt => *placement = Placement::NotBuilt,
                    Place::Unviable(message) if job.switching => *placement = Placement::Unviable(message),
                    Place::Constant if job.switching => {
                        *placement = Placement::unsupported("it is in a constant")
                    }
                    Place::Cgo if job.switching => *placement = Placement::unsupported("its file uses cgo"),
                    _ => {}
                }
            }
            let isolation =
                if self.setup.isolate { Isolation::ProcessPerTest } else { Isolation::SharedProcess };
            let capabilities = Capabilities {
                isolation,
                start_cost: StartCost::High,
                settling: Settling::Switched,
                stops_between_tests: true,
                ..Capabilities::default()
            };
            let kept = fs::read_dir(job.mirror.side_folder().join(KEPT)).into_iter().flatten().flatten();
            let embeds_source = any_holds(kept.map(|own| own.path().join("test")), "falsumAt(")?;
            return Ok(Prepared {
                groups,
                capabilities,
                embeds_source,
                build_time: began.elapsed(),
                ..prepared
            });
        }
    }

    fn build(
        &self,
        worker: &mut dyn Worker,
        mirror: &Mirror,
        _: BuildDepth,
        limit: Option<Duration>,
    ) -> Result<Build> {
        Ok(self.compile(worker, mirror, limit)?.map_or_else(
            |finished| {
                let compile_error = compile_errors(&finished.output).next().map(|(.., line)| line.to_owned());
                Build::Failed { compile_error, finished }
            },
            Build::Ready,
        ))
    }
}
