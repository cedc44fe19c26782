//! How a project that Django's own runner tests comes by its settings.

use std::path::Path;

use falsum_sandbox::Tree;
use regex::Regex;

const SETTINGS_VARIABLE: &str = "DJANGO_SETTINGS_MODULE";
/// Names a script that `falsum_unittest.py` runs until it has chosen the settings.
const SCRIPT_VARIABLE: &str = "FALSUM_DJANGO";
/// Where a reusable app, which has no `manage.py`, says how it is tested.
const RECIPES: &[&str] =
    &["tox.ini", "noxfile.py", "Makefile", "justfile", "pyproject.toml", "setup.cfg", "runtests.py"];

/// The variable that leads to the settings, with its value. `is_used` says whether some test imports Django.
pub fn settings(tree: &Tree, is_used: bool) -> Option<(&'static str, String)> {
    let read = |path: &Path| tree.text(path).unwrap_or_default();
    let script = |path: &Path| (SCRIPT_VARIABLE, path.to_string_lossy().into_owned());
    if tree.root().join("manage.py").exists() {
        return Some(script(Path::new("manage.py")));
    } else if !is_used {
        return None;
    }
    let nearest = |is_meant: &dyn Fn(&Path) -> bool| {
        let for_tests = tree.files().filter(|path| path.to_string_lossy().contains("test"));
        for_tests
            .filter(|path| is_meant(path))
            .min_by_key(|path| (path.iter().count(), path.as_os_str().len()))
    };
    let stated = || {
        let pattern = Regex::new(&format!(r"(?:--settings|{SETTINGS_VARIABLE})\W+([\w.]+)")).ok()?;
        let texts: String = RECIPES.iter().map(|name| read(Path::new(name))).collect();
        let exists = |module: &String| {
            let path = module.replace('.', "/");
            [".py", "/__init__.py"].iter().any(|end| tree.root().join(format!("{path}{end}")).exists())
        };
        pattern.captures_iter(&texts).map(|found| found[1].to_owned()).find(exists)
    };
    let found = || {
        let is_module = |path: &Path| path.extension().is_some_and(|end| end == "py");
        let path = nearest(&|path| {
            is_module(path) && read(path).lines().any(|line| line.starts_with("INSTALLED_APPS"))
        })?
        .with_extension("");
        Some(path.strip_prefix("src").unwrap_or(&path).to_str()?.replace('/', ".").replace(".__init__", ""))
    };
    let module = |name: Option<String>| Some((SETTINGS_VARIABLE, name?));
    module(std::env::var(SETTINGS_VARIABLE).ok().or_else(stated))
        .or_else(|| nearest(&|path| path.ends_with("manage.py") || path.ends_with("runtests.py")).map(script))
        .or_else(|| module(found()))
}
