//! Switching mutants in a JavaScript app that keeps running, on its server and in its pages.

use std::path::{Path, PathBuf};

use falsum_core::ecosystem::{AppSupport, InstalledPackage};
use falsum_core::runner::{Preparation, Prepared, SwitchOn};
use falsum_core::{Result, SourceFile, resolve};
use falsum_mutate::SwitchedFile;

use super::Node;
use crate::common::instrument::{embedded, switch_files};

const PACKAGES: &str = "node_modules";
/// Next.js reads these exports from the source text, and accepts only literals there.
const NEXT_SETTINGS: &[&str] =
    &["config", "dynamic", "dynamicParams", "fetchCache", "maxDuration", "revalidate", "runtime"];

fn uses_next(root: &Path) -> bool {
    root.join(PACKAGES).join("next").exists()
}

impl AppSupport for Node {
    fn is_compiled(&self) -> bool {
        false
    }

    fn switch_sources(&self, job: &Preparation, folder: &str) -> Result<Prepared> {
        job.host.install(folder, embedded!("node/runtime": "live.cjs")).map(|folder| {
            let live = serde_json::json!(folder.join("live.cjs"));
            // One file may run on the server, in a page, and in a worker that has no switch.
            let loader = format!(
                "(function(g,p){{return g.__falsumSwitch||(p&&p.getBuiltinModule?p.getBuiltinModule(\"module\").createRequire({live})({live}):function(){{return 0}})}})(globalThis,globalThis[\"process\"])"
            );
            switch_files(job, |file, mutants, _, last_site| {
                let switched = falsum_mutate::javascript::switch(file.language, &file.text, mutants, &loader, job.probes, last_site);
                if file.language.name() == "typescript" { unchecked(switched) } else { switched }
            })
        })
    }

    fn browser_script(&self, SwitchOn { site, number }: SwitchOn) -> Option<String> {
        let runtime = include_str!("runtime/in-page.cjs");
        Some(format!(
            "(report) => {{ const module = {{}};\n{runtime}\nmodule.exports({site}, {number}, report); }}"
        ))
    }

    fn packages_folder(&self) -> Option<&'static str> {
        Some(PACKAGES)
    }

    fn find_package(&self, root: &Path, path: &Path) -> Option<(InstalledPackage, PathBuf)> {
        let depth = if path.to_str()?.starts_with('@') { 2 } else { 1 };
        // pnpm keeps the files elsewhere below `node_modules`, and a workspace's package is the project's own.
        let listed = resolve(root, &Path::new(PACKAGES).join(path.iter().take(depth).collect::<PathBuf>()));
        let package = InstalledPackage { place: root.join(&listed), path: listed };
        (package.place.exists() && package.path.starts_with(PACKAGES))
            .then(|| (package, path.iter().skip(depth).collect()))
    }

    /// Node follows links, so a package that stayed behind would load the original of a mutated one. The bundler of
    /// Next.js refuses links.
    fn needs_all_packages(&self, root: &Path, has_mutated_package: bool) -> bool {
        has_mutated_package || uses_next(root)
    }

    fn restrict_mutants(&self, root: &Path, file: &mut SourceFile) {
        if uses_next(root) {
            // The options of a font must be literals too.
            let has_fonts = file.text.contains("next/font/");
            file.mutants.retain(|mutant| !has_fonts && !NEXT_SETTINGS.contains(&mutant.item.as_str()));
        }
    }
}

/// The app's own build may check types and style, which the switches have no part in.
fn unchecked(mut file: SwitchedFile) -> SwitchedFile {
    let mark = file.text.len() - file.text.trim_start_matches('\u{feff}').len();
    let start =
        if file.text.starts_with("#!") { file.text.find('\n').map_or(0, |end| end + 1) } else { mark };
    file.text.insert_str(start, "/* eslint-disable */\n// @ts-nocheck\n");
    file
}
