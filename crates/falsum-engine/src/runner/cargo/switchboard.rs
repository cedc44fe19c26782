//! The switches of a whole workspace: placed in every file, and moved when the compiler objects.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use cargo_metadata::diagnostic::{Diagnostic, DiagnosticSpan};
use falsum_mutate::rust::switch::{Board, CompileError, ConstantUse, Placement, RUNTIME_MODULE, Rendering};
use falsum_mutate::{Entries, MAX_SOURCE_BYTES, Site, Span};
use falsum_sandbox::{Overlay, at_path};

use super::{Cargo, Markers, messages};
use crate::Result;
use crate::inventory::Subject;
use crate::page::SwitchOn;
use crate::project::resolve;
use crate::runner::{Fate, Preparation};

const RUNTIME: &str = include_str!("../../../runtime/switch.rs");
const FORKS: &str = include_str!("../../../runtime/forks.rs");
const REFUSED: &str = "the compiler refuses the switches in its file";

struct File {
    board: Board,
    markers: String,
}

pub struct Switchboard {
    files: BTreeMap<PathBuf, File>,
    pub constants: ConstantUse,
    pub markers: Markers,
    pub last_site: Site,
    /// The text that brings the runtime into each crate's root.
    roots: BTreeMap<PathBuf, String>,
}

impl Switchboard {
    pub fn new(cargo: &Cargo, job: &Preparation, stray_page: &Path) -> Result<Self> {
        let snapshot = &job.state.snapshot;
        let mut switchboard = Self {
            files: BTreeMap::new(),
            constants: ConstantUse::default(),
            markers: Markers::new(),
            last_site: job.last_site,
            roots: BTreeMap::new(),
        };
        let mut numbered = (1..).zip(job.subjects).peekable();
        for file in job.files {
            let own = std::iter::from_fn(|| numbered.next_if(|(_, subject)| subject.file.path == file.path));
            let mutants: Vec<_> = own.map(|(number, subject)| (number, subject.mutant)).collect();
            let mut board = Board::new(file.text.clone(), &mutants, &mut switchboard.last_site);
            let package = cargo.workspace.package_of(Path::new(&file.path));
            let in_compiler =
                package.is_some_and(|package| package.crates.iter().any(|known| known.is_proc_macro));
            let is_switched = job.switching && !in_compiler;
            if !is_switched {
                board.withdraw_switches("a procedural macro runs inside the compiler");
            }
            switchboard.constants.read(&file.text, is_switched);
            let markers = switchboard.markers.add(&board);
            switchboard.files.insert(file.path.clone().into(), File { board, markers });
        }
        for path in snapshot.files().filter(|path| job.switching && !switchboard.files.contains_key(*path)) {
            match (path.extension().and_then(|end| end.to_str()), || {
                fs::read_to_string(snapshot.root().join(path)).unwrap_or_default()
            }) {
                (Some("md" | "in"), text) => switchboard.constants.read_words(&text()),
                (Some("rs"), text) => match text() {
                    text if text.len() > MAX_SOURCE_BYTES => switchboard.constants.read_words(&text),
                    text => switchboard.constants.read(&text, false),
                },
                _ => {}
            }
        }
        switchboard.pin();

        let runtime =
            RUNTIME.replace("\"{stray page}\\0\"", &format!("{:?}", format!("{}\0", stray_page.display())));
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
            let path = job.state.folder.join(name);
            fs::write(&path, text).map_err(at_path(&path))?;
            let module =
                format!("\n#[path = {path:?}] mod {RUNTIME_MODULE};{}", switchboard.markers.item("", "root"));
            switchboard.roots.insert(resolve(snapshot.root(), &known.root), module);
        }
        Ok(switchboard)
    }

    pub fn pin(&mut self) {
        self.constants.pin(self.files.values_mut().map(|file| &mut file.board));
    }

    pub fn render(&self, job: &Preparation, base: &Overlay) -> (Overlay, HashMap<PathBuf, Rendering>) {
        let (mut overlay, mut renderings) = (base.clone(), HashMap::new());
        for (path, file) in &self.files {
            let mut rendering = file.board.render();
            overlay.insert(path.clone(), (std::mem::take(&mut rendering.text) + &file.markers).into());
            renderings.insert(path.clone(), rendering);
        }
        if self.files.values().any(|file| file.board.has_switches()) {
            for (path, module) in &self.roots {
                let text = overlay
                    .get(path)
                    .map(|text| text.to_string())
                    .or_else(|| fs::read_to_string(job.state.snapshot.root().join(path)).ok());
                overlay.extend(text.map(|text| (path.clone(), (text + module).into())));
            }
        }
        (overlay, renderings)
    }

    /// Hands each error to the files that it points into. Gives whether any switch moved.
    pub fn blame(
        &mut self,
        mirror: &Path,
        renderings: &HashMap<PathBuf, Rendering>,
        errors: &[&Diagnostic],
    ) -> bool {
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
            Some(self.files.get_mut(&path)?.board.blame(&renderings[&path], &errors))
        };
        by_file.into_iter().filter_map(blame).fold(false, |any, moved| any | moved)
    }

    /// Gives up the files with errors that nothing explains, or else all files. Gives whether any was left.
    pub fn withdraw(&mut self, mirror: &Path, errors: &[&Diagnostic]) -> bool {
        let named: Vec<PathBuf> =
            errors.iter().flat_map(|error| &error.spans).map(|span| locate(mirror, span).0).collect();
        let mut withdraw = |all: bool| {
            let chosen = self.files.iter_mut().filter(|(path, _)| all || named.contains(path));
            chosen.fold(false, |any, (_, file)| any | file.board.withdraw_all(REFUSED))
        };
        withdraw(false) || withdraw(true)
    }

    pub fn is_original_of_mutated(&self, cargo: &Cargo, path: &Path) -> bool {
        let file = path.strip_prefix(&cargo.original).ok().and_then(|inside| self.files.get(inside));
        file.is_some_and(|file| !file.board.switches.is_empty())
    }

    pub fn entries(&self) -> BTreeMap<String, Entries> {
        self.files
            .iter()
            .map(|(path, file)| (path.to_string_lossy().into_owned(), file.board.entries()))
            .collect()
    }

    pub fn fates(&self, job: &Preparation) -> Vec<Fate> {
        let built = self.markers.built(job.mirror).unwrap_or_else(|| vec![false; job.subjects.len()]);
        let mut fates = vec![Fate::NotBuilt; job.subjects.len()];
        for board in self.files.values().map(|file| &file.board) {
            for switch in board.switches.iter().filter(|switch| built[switch.number as usize - 1]) {
                fates[switch.number as usize - 1] = match (&switch.placement, board.wiring(switch)) {
                    (_, Some(wiring)) => Fate::Switched {
                        on: SwitchOn { site: wiring.switch, number: switch.number },
                        probe: wiring.probe,
                    },
                    (Placement::Unviable(message), _) => Fate::Unviable(message.clone()),
                    (Placement::Equivalent, _) => Fate::Equivalent("the constant keeps its value"),
                    (Placement::Plain(reason), _) if job.switching => Fate::Plain(Some(reason)),
                    _ => Fate::Plain(None),
                };
            }
        }
        fates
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
    Board::new(in_file[0].file.text.clone(), &mutants, &mut 0).render().text.len()
}

pub fn rust_text(root: &Path, path: &Path) -> Option<String> {
    path.extension().filter(|end| *end == "rs")?;
    fs::read_to_string(root.join(path)).ok().filter(|text| text.len() <= MAX_SOURCE_BYTES)
}
