//! The runner for Go: `go test` builds each package's test binary, and Falsum starts those itself.

mod binary;
mod places;
mod runtime;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use falsum_mutate::Lines;
use falsum_sandbox::{Finished, Launch, Mirror, Overlay, Tree, at_path, write_script};

use self::binary::Binary;
use self::places::Place;
use self::runtime::Runtime;
use super::setup::{Setup, ask_tool, failure, unbuilt};
use super::woven::{STRAY_PAGE, weave};
use super::{Build, Checkup, Depth, Fate, Groups, Habits, Preparation, Prepared, Runner, excerpt, quote};
use crate::worker::Worker;
use crate::{Error, Event, Result};

/// Flags of `go test` that bear on which files are built, and whether each takes a value.
const BUILD_FLAGS: &[(&str, bool)] = &[("-tags", true), ("-mod", true), ("-race", false)];

pub struct Go {
    setup: Setup,
    /// `GOROOT`, of the toolchain that the project picks.
    root: PathBuf,
    facts: String,
}

impl Go {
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

    fn launch(&self, program: impl Into<PathBuf>, mirror: &Mirror) -> Launch {
        let path = format!("{}/bin:{}", self.root.display(), std::env::var("PATH").unwrap_or_default());
        // A workspace further up would lead to the original tree.
        let workspace = if mirror.path_to_read("go.work").exists() {
            mirror.seen_root().join("go.work")
        } else {
            "off".into()
        };
        mirror.launch(program).env("PATH", path).env("GOWORK", workspace.to_string_lossy())
    }

    fn build_flags(&self) -> Vec<String> {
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
    fn patterns(&self, mirror: &Mirror) -> Vec<String> {
        let Ok(workspace) = fs::read_to_string(mirror.path_to_read("go.work")) else {
            return vec!["./...".to_owned()];
        };
        let lines =
            workspace.lines().filter(|line| !line.contains("=>")).flat_map(|line| line.split("//").next());
        let folders = lines
            .flat_map(|line| line.split([' ', '\t', '(', ')', '"']))
            .filter(|word| !word.is_empty() && !word.starts_with(".."));
        folders
            .filter(|word| mirror.path_to_read(Path::new(word).join("go.mod")).exists())
            .map(|folder| format!("./{folder}/..."))
            .collect()
    }

    /// The user's arguments, for all packages unless they say which.
    fn selection(&self, mirror: &Mirror) -> Vec<String> {
        let picks_packages = self.setup.args.iter().any(|word| word == "." || word.starts_with("./"));
        [if picks_packages { Vec::new() } else { self.patterns(mirror) }, self.setup.args.clone()].concat()
    }

    fn does_not_build(&self, output: &str) -> Error {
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
        unbuilt(&format!("{output}{advice}"))
    }

    /// Has `go test` build everything, and hand each binary to a script that keeps it.
    fn compile(
        &self,
        worker: &mut Worker,
        mirror: &Mirror,
        limit: Option<Duration>,
    ) -> Result<std::result::Result<Groups, Finished>> {
        if let Some(finished) = self.setup.run_build(worker, mirror, limit)? {
            return Ok(Err(finished));
        }
        if self.setup.serves {
            let launch = self.launch("go", mirror).args(["build", "-gcflags=-e", "-o", "/dev/null"]);
            return Ok(
                failure(worker, launch.args(self.selection(mirror)), limit)?.map_or(Ok(Vec::new()), Err)
            );
        }
        let (kept, recorder) = (mirror.side_folder().join("go-tests"), worker.scratch().join("record"));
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
        if let Some(finished) = failure(worker, launch.args(self.selection(mirror)), limit)? {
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
        })
    }
}

/// The compiler's messages, as file, line and the whole text.
fn complaints(output: &str) -> impl Iterator<Item = (&Path, usize, &str)> {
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
    let blamed: Vec<_> = complaints(output).collect();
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

impl Runner for Go {
    fn identity(&self) -> String {
        format!("go {} {}", self.facts, self.setup.identity())
    }

    fn examine(&self, _: &Tree) -> Result<Checkup> {
        Ok(Checkup {
            runner: format!("go test ({})", self.facts.lines().nth(1).unwrap_or_default()),
            ..Checkup::default()
        })
    }

    fn run_suite(&self, job: &mut Preparation) -> Result<Option<Finished>> {
        if self.setup.isolated {
            return Ok(None);
        }
        job.mirror.sync(&job.state.snapshot, &Overlay::new())?;
        if let Some(failed) = self.setup.run_build(job.worker, job.mirror, None)? {
            return Ok(Some(failed));
        }
        let launch = self.launch("go", job.mirror).args(["test"]).args(self.selection(job.mirror));
        job.worker.test_as_written(launch).map(Some)
    }

    fn prepare(&self, mut job: Preparation) -> Result<Prepared> {
        let began = Instant::now();
        (job.observe)(Event::building(job.switching));
        job.mirror.sync(&job.state.snapshot, &Overlay::new())?;
        self.setup.run_build(job.worker, job.mirror, None)?;
        let places::Survey { mut places, packages } = places::survey(self, &mut job)?;
        let folder = job.state.folder.clone();
        let runtime = Runtime::new(&folder.join(STRAY_PAGE), packages, job.mirror, self.setup.serves);
        loop {
            let mut prepared = weave(&mut job, &folder, |file, mutants, first, last_site| {
                falsum_mutate::go::switch(
                    &file.text,
                    mutants,
                    places[first..first + mutants.len()].iter().map(Place::host).collect(),
                    last_site,
                )
            })?;
            let runtimes: Overlay = prepared.overlay.keys().flat_map(|path| runtime.beside(path)).collect();
            prepared.overlay.extend(runtimes);
            job.mirror.sync(&job.state.snapshot, &prepared.overlay)?;
            let groups = match self.compile(job.worker, job.mirror, None)? {
                Ok(groups) => groups,
                Err(finished) if job.switching && withdraw(&job, &mut places, &finished.output) => continue,
                Err(finished) => return Err(self.does_not_build(&excerpt(&finished.output))),
            };
            job.mirror.keep_products(&job.state.snapshot);
            job.mirror.keep_changes(&job.state.snapshot);
            for (fate, place) in prepared.fates.iter_mut().zip(places) {
                match place {
                    Place::Unbuilt => *fate = Fate::NotBuilt,
                    Place::Unviable(message) if job.switching => *fate = Fate::Unviable(message),
                    Place::Constant if job.switching => *fate = Fate::Plain(Some("it is in a constant")),
                    _ => {}
                }
            }
            let (isolated, builds_in_place) = (self.setup.isolated, self.setup.build.is_some());
            let habits = Habits {
                isolated,
                builds_in_place,
                shares_state: true,
                runs_in_company: true,
                ..Habits::default()
            };
            return Ok(Prepared { groups, habits, build_time: began.elapsed(), ..prepared });
        }
    }

    fn build(
        &self,
        worker: &mut Worker,
        mirror: &Mirror,
        _: Depth,
        limit: Option<Duration>,
    ) -> Result<Build> {
        Ok(self.compile(worker, mirror, limit)?.map_or_else(
            |finished| {
                let complaint = complaints(&finished.output).next().map(|(.., line)| line.to_owned());
                Build::Failed { complaint, finished }
            },
            Build::Ready,
        ))
    }
}
