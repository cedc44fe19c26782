//! The switches of a whole workspace: placed in every file, and moved when the compiler objects.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use cargo_metadata::diagnostic::{Diagnostic, DiagnosticSpan};
use falsum_core::runner::{Placement, Preparation, SwitchOn};
use falsum_core::{RelativePath, Result, Subject, resolve};
use falsum_mutate::rust::switch::{
    CompileError, CompileTimeUse, Placement as SwitchPlacement, RUNTIME_MODULE, Rendering, SwitchPlan,
};
use falsum_mutate::{EntrySites, MAX_SOURCE_BYTES, Site, Span};
use falsum_sandbox::{Overlay, at_path};

use super::markers::Markers;
use super::messages::{self, Messages};
use super::runner::CargoRunner;

const RUNTIME: &str = include_str!("runtime/switch.rs");
const FORKS: &str = include_str!("runtime/forks.rs");
const REFUSED: &str = "the compiler refuses the switches in its file";
/// An error that the compiler finds last, and that keeps it from making code which nobody needs.
const STOP: &str = "\nfn __falsum_stop() -> &'static u8 { let __falsum_stop = 0; &__falsum_stop }\n";

/// A round of the compiler that only checks what has had errors.
pub struct Narrowed {
    roots: HashSet<PathBuf>,
    files: HashSet<PathBuf>,
}

pub fn is_stop(error: &Diagnostic) -> bool {
    error.message.contains("`__falsum_stop`")
}

struct File {
    plan: SwitchPlan,
    markers: String,
}

pub struct Instrumenter {
    files: BTreeMap<PathBuf, File>,
    pub constants: CompileTimeUse,
    pub markers: Markers,
    pub last_site: Site,
    /// The text that brings the runtime into each crate's root.
    roots: BTreeMap<PathBuf, String>,
}

impl Instrumenter {
    pub fn new(cargo: &CargoRunner, job: &Preparation, untracked: &Path) -> Result<Self> {
        let snapshot = job.host.snapshot();
        let mut instrumenter = Self {
            files: BTreeMap::new(),
            constants: CompileTimeUse::default(),
            markers: Markers::new(),
            last_site: job.last_site,
            roots: BTreeMap::new(),
        };
        let mut numbered = (1..).zip(job.subjects).peekable();
        for file in job.files {
            let own = std::iter::from_fn(|| numbered.next_if(|(_, subject)| subject.file.path == file.path));
            let mutants: Vec<_> = own.map(|(number, subject)| (number, subject.mutant)).collect();
            let mut plan = SwitchPlan::new(file.text.clone(), &mutants, &mut instrumenter.last_site);
            let package = cargo.workspace.package_of(Path::new(&file.path));
            let in_compiler =
                package.is_some_and(|package| package.crates.iter().any(|known| known.is_proc_macro));
            let is_switched = job.switching && !in_compiler;
            if !is_switched {
                plan.withdraw_switches("a procedural macro runs inside the compiler");
            }
            instrumenter.constants.read(&file.text, is_switched);
            let markers = instrumenter.markers.add(&plan);
            instrumenter.files.insert(file.path.clone().into(), File { plan, markers });
        }
        for path in snapshot.files().filter(|path| job.switching && !instrumenter.files.contains_key(*path)) {
            match (path.extension().and_then(|end| end.to_str()), || {
                fs::read_to_string(snapshot.root().join(path)).unwrap_or_default()
            }) {
                (Some("md" | "in"), text) => instrumenter.constants.read_words(&text()),
                (Some("rs"), text) => match text() {
                    text if text.len() > MAX_SOURCE_BYTES => instrumenter.constants.read_words(&text),
                    text => instrumenter.constants.read(&text, false),
                },
                _ => {}
            }
        }
        instrumenter.apply_constants();

        let runtime = RUNTIME
            .replace("\"{untracked memory}\\0\"", &format!("{:?}", format!("{}\0", untracked.display())));
        let runtime =
            runtime.replace("#[path = \"forks.rs\"]\nmod forks;", &format!("mod forks {{\n{FORKS}}}"));
        let runtime = runtime.replace("LIVE: bool = false", &format!("LIVE: bool = {}", cargo.serves));
        // A root that another includes as text would bring a second runtime with it.
        let texts = snapshot.files().filter_map(|path| Some((path, rust_text(snapshot.root(), path)?)));
        let included: Vec<PathBuf> = texts
            .flat_map(|(path, text)| {
                let named = text.split("include!(\"").skip(1).filter_map(|rest| rest.split('"').next());
                named.map(|name| resolve(snapshot.root(), &path.with_file_name(name))).collect::<Vec<_>>()
            })
            .collect();
        for known in cargo
            .workspace
            .crates()
            .filter(|known| !known.is_benchmark && (known.is_product || !included.contains(&known.root)))
        {
            // Older compilers do not know these two uses of `unsafe`, and edition 2024 demands them.
            let (name, text) = if known.is_2024 {
                ("switch.rs", runtime.clone())
            } else {
                let older = runtime.replace("unsafe extern \"C\" {", "extern \"C\" {");
                (
                    "switch-2015.rs",
                    older.replace("[unsafe(link_section", "[link_section").replace("00001\")]", "00001\"]"),
                )
            };
            let path = job.host.folder().join(name);
            fs::write(&path, text).map_err(at_path(&path))?;
            let module = format!(
                "\n#[path = {path:?}] mod {RUNTIME_MODULE};{}",
                instrumenter.markers.item("", "root")
            );
            instrumenter.roots.insert(resolve(snapshot.root(), &known.root), module);
        }
        Ok(instrumenter)
    }

    pub fn apply_constants(&mut self) {
        self.constants.apply_to(self.files.values_mut().map(|file| &mut file.plan));
    }

    /// The crates to check again with only the switches of the functions that had errors, if that spares enough to
    /// pay for one more round.
    pub fn narrowed(&self, cargo: &CargoRunner, mirror: &Path, messages: &Messages) -> Option<Narrowed> {
        let package_of = |path: &Path| Some(cargo.workspace.package_of(path)?.folder.clone());
        let inside = |root: &PathBuf| Some(resolve(mirror, root.strip_prefix(mirror).ok()?));
        let roots: HashSet<PathBuf> = messages.failed_roots.iter().map(inside).collect::<Option<_>>()?;
        let packages: HashSet<PathBuf> = roots.iter().map(|root| package_of(root)).collect::<Option<_>>()?;
        let is_inside = |path: &Path| package_of(path).is_some_and(|package| packages.contains(&package));
        // A library that is built would have to be built again.
        (!messages.built_roots.iter().filter_map(inside).any(|root| is_inside(&root))).then_some(())?;
        let files: HashSet<PathBuf> = self.files.keys().filter(|path| is_inside(path)).cloned().collect();
        let added = |render: fn(&SwitchPlan) -> Rendering| {
            files.iter().map(|path| render(&self.files[path].plan).added_bytes()).sum::<usize>()
        };
        (3 * added(SwitchPlan::render_suspects) < 2 * added(SwitchPlan::render))
            .then_some(Narrowed { roots, files })
    }

    pub fn render(
        &self,
        job: &Preparation,
        base: &Overlay,
        narrowed: Option<&Narrowed>,
    ) -> (Overlay, HashMap<PathBuf, Rendering>) {
        let (mut overlay, mut renderings) = (base.clone(), HashMap::new());
        for (path, file) in &self.files {
            let is_narrowed = narrowed.is_some_and(|narrowed| narrowed.files.contains(path));
            let mut rendering = if is_narrowed { file.plan.render_suspects() } else { file.plan.render() };
            overlay.insert(path.clone(), (std::mem::take(&mut rendering.text) + &file.markers).into());
            renderings.insert(path.clone(), rendering);
        }
        if self.files.values().any(|file| file.plan.has_switches()) {
            for (path, module) in &self.roots {
                let text = overlay
                    .get(path)
                    .map(|text| text.to_string())
                    .or_else(|| fs::read_to_string(job.host.snapshot().root().join(path)).ok());
                let stop =
                    if narrowed.is_some_and(|narrowed| narrowed.roots.contains(path)) { STOP } else { "" };
                overlay.extend(text.map(|text| (path.clone(), (text + module + stop).into())));
            }
        }
        (overlay, renderings)
    }

    /// Hands each error to the files that it points into. Gives whether any switch moved.
    pub fn handle_errors(
        &mut self,
        mirror: &Path,
        renderings: &HashMap<PathBuf, Rendering>,
        errors: &[&Diagnostic],
    ) -> bool {
        self.files.values_mut().for_each(|file| file.plan.forget_errors());
        let summaries: Vec<String> = errors.iter().map(|error| messages::summary(error)).collect();
        let mut by_file: HashMap<PathBuf, Vec<CompileError>> = HashMap::new();
        for (error, message) in errors.iter().zip(&summaries) {
            let mut parts: HashMap<PathBuf, CompileError> = HashMap::new();
            let notes = error.children.iter().flat_map(|note| &note.spans).map(|span| (span, false));
            for (span, is_primary) in error.spans.iter().map(|span| (span, span.is_primary)).chain(notes) {
                let (path, span) = locate(mirror, span);
                let part = parts.entry(path).or_insert(CompileError {
                    code: code(error),
                    message,
                    primary: None,
                    others: Vec::new(),
                });
                match part.primary {
                    None if is_primary => part.primary = Some(span),
                    _ => part.others.push(span),
                }
            }
            // An error in a switched file is that file's to explain; its notes elsewhere only name what
            // it uses, unless they show why a future is not `Send`.
            let is_owned =
                parts.iter().any(|(path, part)| part.primary.is_some() && self.files.contains_key(path));
            let kept = parts.into_iter().filter(|(_, part)| {
                part.primary.is_some() || !is_owned || message.contains("between threads")
            });
            kept.for_each(|(path, part)| by_file.entry(path).or_default().push(part));
        }
        let blame = |(path, errors): (PathBuf, Vec<CompileError>)| {
            Some(self.files.get_mut(&path)?.plan.handle_errors(&renderings[&path], &errors))
        };
        by_file.into_iter().filter_map(blame).fold(false, |any, moved| any | moved)
    }

    /// Gives up the files with errors that nothing explains, or else all files. Gives whether any was left.
    pub fn withdraw(&mut self, mirror: &Path, errors: &[&Diagnostic]) -> bool {
        let named: Vec<PathBuf> =
            errors.iter().flat_map(|error| &error.spans).map(|span| locate(mirror, span).0).collect();
        let mut withdraw = |all: bool| {
            let chosen = self.files.iter_mut().filter(|(path, _)| all || named.contains(path));
            chosen.fold(false, |any, (_, file)| any | file.plan.withdraw_all(REFUSED))
        };
        withdraw(false) || withdraw(true)
    }

    pub fn is_original_of_mutated(&self, cargo: &CargoRunner, path: &Path) -> bool {
        let file = path.strip_prefix(&cargo.original).ok().and_then(|inside| self.files.get(inside));
        file.is_some_and(|file| !file.plan.switches.is_empty())
    }

    pub fn entries(&self) -> BTreeMap<RelativePath, EntrySites> {
        self.files.iter().map(|(path, file)| (path.as_path().into(), file.plan.entries())).collect()
    }

    pub fn placements(&self, job: &Preparation) -> Vec<Placement> {
        let built = self.markers.built(job.mirror).unwrap_or_else(|| vec![false; job.subjects.len()]);
        let mut placements = vec![Placement::NotBuilt; job.subjects.len()];
        for plan in self.files.values().map(|file| &file.plan) {
            for switch in plan.switches.iter().filter(|switch| built[switch.number as usize - 1]) {
                placements[switch.number as usize - 1] = match (&switch.placement, plan.sites_of(switch)) {
                    (_, Some(sites)) => Placement::Switched {
                        on: SwitchOn { site: sites.switch, number: switch.number },
                        probe: sites.probe,
                    },
                    (SwitchPlacement::Unviable(message), _) => Placement::Unviable(message.clone()),
                    (SwitchPlacement::Equivalent, _) => Placement::Equivalent("the constant keeps its value"),
                    (SwitchPlacement::Plain(reason), _) if job.switching => Placement::unsupported(reason),
                    _ => Placement::Plain(None),
                };
            }
        }
        placements
    }
}

pub fn code(error: &Diagnostic) -> &str {
    error.code.as_ref().map_or("", |code| &code.code)
}

/// Where the user wrote the code that an error is about: outside every macro that it came through.
fn locate(mirror: &Path, mut span: &DiagnosticSpan) -> (PathBuf, Span) {
    while let Some(expansion) = &span.expansion {
        span = &expansion.span;
    }
    (
        resolve(mirror, Path::new(&span.file_name)),
        Span { start: span.byte_start as usize, end: span.byte_end as usize },
    )
}

/// The bytes that a file has with these mutants of it switched.
pub fn size(in_file: &[Subject]) -> usize {
    let mutants: Vec<_> = (1..).zip(in_file).map(|(number, subject)| (number, subject.mutant)).collect();
    SwitchPlan::new(in_file[0].file.text.clone(), &mutants, &mut 0).render().text.len()
}

pub fn rust_text(root: &Path, path: &Path) -> Option<String> {
    path.extension().filter(|end| *end == "rs")?;
    fs::read_to_string(root.join(path)).ok().filter(|text| text.len() <= MAX_SOURCE_BYTES)
}
