//! Changes to the manifests in a mirror: paths that stay inside it, and nothing built that tests never use.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use falsum_core::Result;
use falsum_core::runner::{BuildDepth, Preparation, Prepared};
use falsum_sandbox::{Mirror, Overlay, Tree};
use toml_edit::{DocumentMut, Item};

use super::instrumenter::rust_text;
use super::runner::CargoRunner;

const LOCK_FILE: &str = "Cargo.lock";

/// Makes absolute paths into the project relative, so that they lead into a copy.
pub fn relocated(cargo: &CargoRunner, job: &Preparation) -> Overlay {
    let (root, snapshot) = (cargo.original.to_string_lossy(), job.host.snapshot());
    let relocate = |path: &Path| {
        let text =
            fs::read_to_string(snapshot.root().join(path)).ok().filter(|text| text.contains(&*root))?;
        let up = format!("./{}", "../".repeat(path.components().count() - 1));
        let moved = ["\"", "'"].iter().fold(text, |text, quote| {
            text.replace(&format!("{quote}{root}/"), &format!("{quote}{up}"))
                .replace(&format!("{quote}{root}{quote}"), &format!("{quote}{up}{quote}"))
        });
        Some((path.to_owned(), moved.into()))
    };
    snapshot
        .files()
        .filter(|path| path.ends_with("Cargo.toml") && !job.mirror.is_view())
        .filter_map(relocate)
        .collect()
}

/// The manifests without the dev-dependencies that only benchmarks name, which `cargo test` builds for nothing.
///
/// Gives `None` if there are none, or if they turn on a feature in a package that stays.
pub fn without_benchmark_dependencies(
    cargo: &CargoRunner,
    job: &mut Preparation,
    base: &Overlay,
) -> Result<Option<Overlay>> {
    let snapshot = job.host.snapshot();
    let mut pruned = base.clone();
    for package in cargo.workspace.packages.iter().filter(|_| cargo.args.is_empty()) {
        let benchmarks: Vec<&Path> = package
            .crates
            .iter()
            .filter(|known| known.is_benchmark)
            .map(|known| known.root.as_path())
            .collect();
        if benchmarks.is_empty() {
            continue;
        }
        let is_benchmark =
            |path: &&Path| benchmarks.contains(path) || path.starts_with(package.folder.join("benches"));
        let code = snapshot.files().filter(|path| {
            path.starts_with(&package.folder)
                && path.extension().is_some_and(|end| end == "rs" || end == "md")
        });
        let (in_benchmarks, elsewhere): (Vec<&Path>, Vec<&Path>) = code.partition(is_benchmark);
        let (in_benchmarks, elsewhere) =
            (crates_named(snapshot, &in_benchmarks), crates_named(snapshot, &elsewhere));
        let is_idle = |name: &&String| {
            in_benchmarks.contains(&name.replace('-', "_")) && !elsewhere.contains(&name.replace('-', "_"))
        };
        let idle: Vec<&String> = package.dev_dependencies.iter().filter(is_idle).collect();
        let path = package.folder.join("Cargo.toml");
        if let Some(mut manifest) = read(snapshot, base, &path).filter(|_| !idle.is_empty()) {
            remove_dev_dependencies(manifest.as_item_mut(), &idle);
            for (_, platform) in manifest
                .as_table_mut()
                .get_mut("target")
                .and_then(Item::as_table_like_mut)
                .into_iter()
                .flat_map(|table| table.iter_mut())
            {
                remove_dev_dependencies(platform, &idle);
            }
            pruned.insert(path, manifest.to_string().into());
        }
    }
    if pruned == *base {
        return Ok(None);
    }
    let Some(before) = features(cargo, job, base)? else { return Ok(None) };
    // The lock file of the whole project keeps the versions of what stays.
    let lock = |overlay: &mut Overlay, mirror: &Mirror| {
        overlay.extend(
            fs::read_to_string(mirror.path_to_read(LOCK_FILE))
                .map(|text| (PathBuf::from(LOCK_FILE), text.into())),
        );
    };
    lock(&mut pruned, job.mirror);
    let is_harmless = features(cargo, job, &pruned)?.is_some_and(|after| after.is_subset(&before));
    lock(&mut pruned, job.mirror);
    Ok(is_harmless.then_some(pruned))
}

/// Spares each later build the test program of a library that has no unit tests.
pub fn drop_empty_unit_tests(
    cargo: &CargoRunner,
    job: &mut Preparation,
    prepared: &mut Prepared,
) -> Result<()> {
    let snapshot = job.host.snapshot();
    for package in &cargo.workspace.packages {
        let Some(library) = package.crates.iter().find(|known| known.is_library) else { continue };
        let group = prepared.groups.iter().find(|group| Path::new(group.file()) == library.root);
        let Some(group) = group.filter(|group| group.depth() == BuildDepth::Quick) else { continue };
        // A mutant could fail to compile in code that is only built for tests.
        let has_test_code = snapshot
            .files()
            .filter(|path| library.root.parent().is_some_and(|folder| path.starts_with(folder)))
            .filter_map(|path| rust_text(snapshot.root(), path))
            .any(|text| text.lines().any(|line| line.contains("cfg") && line.contains("test")));
        let path = package.folder.join("Cargo.toml");
        if !has_test_code
            && group.list(job.worker)?.is_empty()
            && let Some(mut manifest) = read(snapshot, &prepared.base, &path)
        {
            manifest["lib"]["test"] = toml_edit::value(false);
            prepared.base.insert(path, manifest.to_string().into());
        }
    }
    Ok(())
}

fn read(snapshot: &Tree, overlay: &Overlay, path: &Path) -> Option<DocumentMut> {
    let changed = overlay.get(path).map(|text| text.to_string());
    changed.or_else(|| fs::read_to_string(snapshot.root().join(path)).ok())?.parse().ok()
}

fn remove_dev_dependencies(owner: &mut Item, names: &[&String]) {
    let table =
        owner.as_table_like_mut().and_then(|owner| owner.get_mut("dev-dependencies")?.as_table_like_mut());
    if let Some(table) = table {
        names.iter().for_each(|name| drop(table.remove(name)));
    }
}

/// The words that could name a crate: those before `::`, and those after `use` or `crate`.
fn crates_named(snapshot: &Tree, files: &[&Path]) -> HashSet<String> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut names = HashSet::new();
    for text in files.iter().filter_map(|path| fs::read_to_string(snapshot.root().join(path)).ok()) {
        let before = text.split("::").filter_map(|piece| piece.rsplit(|c| !is_word(c)).next());
        let after = ["use ", "crate "].into_iter().flat_map(|word| text.split(word).skip(1));
        names.extend(
            before.chain(after.filter_map(|piece| piece.split(|c| !is_word(c)).next())).map(str::to_owned),
        );
    }
    names
}

/// Each package in the build, with its features.
fn features(
    cargo: &CargoRunner,
    job: &mut Preparation,
    overlay: &Overlay,
) -> Result<Option<HashSet<String>>> {
    job.mirror.sync(job.host.snapshot(), overlay)?;
    let listing = job.worker.scratch().join("listing");
    let mut launch =
        job.mirror.launch("cargo").args(["tree", "--workspace", "--prefix=none", "--format={p} {f}"]);
    launch.stdout_file = Some(listing.clone());
    let finished = job.worker.build(cargo.toolchain.in_mirror(launch, job.mirror))?;
    let lines = fs::read_to_string(listing)?;
    Ok(finished
        .succeeded()
        .then(|| lines.lines().map(|line| line.trim_end_matches(" (*)").to_owned()).collect()))
}
