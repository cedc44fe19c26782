//! Switches for an app that stays up while its mutants come and go, in its server and in its pages.

use std::path::{Path, PathBuf};

use falsum_mutate::Woven;

use super::cargo::{Cargo, Toolchain};
use super::go::Go;
use super::python::environment::Environment;
use super::setup::{Setup, ask_tool};
use super::woven::{embedded, woven};
use super::{Preparation, Prepared, Runner, python};
use crate::Result;
use crate::page::SwitchOn;
use crate::project::{Kind, Unit};
use crate::state::State;

const FOLDER: &str = "live";
const NODE: &[(&str, &str)] = embedded!("node": "live.cjs");
const PYTHON: &[(&str, &str)] = embedded!("python": "falsum_switch.py");
const IN_PAGE: &[(&str, &str)] = embedded!("node": "in-page.cjs");
const FIND_PACKAGE: &str = "import sys, importlib.util as u; s = u.find_spec(sys.argv[1]); print([*(s.submodule_search_locations or ()), s.origin][0])";

/// The runner of a unit that has to be compiled. `state` is the unit's own.
pub fn compiler<'a>(
    unit: &'a Unit,
    state: &State,
    toolchain: &Toolchain,
) -> Result<Option<Box<dyn Runner + 'a>>> {
    let (original, content) = (state.original.clone(), state.content.clone());
    let setup = Setup { original, content, args: Vec::new(), build: None, isolated: false, serves: true };
    Ok(match &unit.kind {
        Kind::Cargo(workspace) => Some(Box::new(Cargo::new(workspace, setup, toolchain.clone()))),
        Kind::Go => Some(Box::new(Go::new(setup)?)),
        _ => None,
    })
}

/// Switches JavaScript, TypeScript and Python, and writes nothing to the mirror. Gives the path of their page too.
pub fn weave_scripts(job: &Preparation) -> Result<(Prepared, PathBuf)> {
    let folder = job.state.install(FOLDER, &[NODE, PYTHON].concat())?;
    let (live, in_python) =
        (serde_json::json!(folder.join("live.cjs")), python::loader(&folder, "falsum_live"));
    // One file may run on the server, in a page, and in a worker that has no switch.
    let in_script = format!(
        "(function(g,p){{return g.__falsumSwitch||(p&&p.getBuiltinModule?p.getBuiltinModule(\"module\").createRequire({live})({live}):function(){{return 0}})}})(globalThis,globalThis[\"process\"])"
    );
    let prepared = woven(job, |file, mutants, _, last_site| {
        let mut script =
            || falsum_mutate::script::switch(file.language, &file.text, mutants, &in_script, last_site);
        match file.language.name() {
            "javascript" => script(),
            "typescript" => unchecked(script()),
            "python" => falsum_mutate::python::switch(&file.text, mutants, &in_python, last_site),
            _ => Woven {
                text: String::new(),
                switches: vec![None; mutants.len()],
                probes: Default::default(),
                entries: Vec::new(),
            },
        }
    });
    Ok((prepared, job.state.page_at(&folder.join("page"))?))
}

/// The app's own build may check types and style, which the switches have no part in.
fn unchecked(mut woven: Woven) -> Woven {
    let mark = woven.text.len() - woven.text.trim_start_matches('\u{feff}').len();
    let start =
        if woven.text.starts_with("#!") { woven.text.find('\n').map_or(0, |end| end + 1) } else { mark };
    woven.text.insert_str(start, "/* eslint-disable */\n// @ts-nocheck\n");
    woven
}

/// A function for each page of the browser, which takes one that reports sites.
pub fn page_script(SwitchOn { site, number }: SwitchOn) -> String {
    format!(
        "(report) => {{ const module = {{}};\n{}\nmodule.exports({site}, {number}, report); }}",
        IN_PAGE[0].1
    )
}

/// Where the project's Python has a package or a module of this name.
pub fn python_package(root: &Path, name: &str) -> Option<PathBuf> {
    let program = Environment::interpreter(root);
    Some(PathBuf::from(ask_tool(program, &["-B", "-c", FIND_PACKAGE, name], root).ok()?))
        .filter(|path| path.exists())
}
