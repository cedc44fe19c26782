//! The Python that a project's tests are meant to run under.

use std::path::{Path, PathBuf};

use falsum_core::{Error, Result, depth_in_repository, quote};

use super::config::pyproject;
use crate::common::tools::ask_tool;

const PROBE: &str = "import glob, sys, importlib.util as u; print(sorted(name for folder in sys.path if folder for name in glob.glob(glob.escape(folder) + '/*-info')), sys.version_info >= (3, 10), bool(u.find_spec('pytest')), sys.executable, sys.version.split()[0], sep='\\n')";

pub struct Environment {
    pub program: PathBuf,
    pub version: String,
    pub has_pytest: bool,
    /// The names and versions of its packages.
    pub installed: String,
}

impl Environment {
    /// That of an active virtual environment, the project's own, Poetry's, or whatever `python3` is.
    pub fn interpreter(project: &Path) -> PathBuf {
        let variable = |name: &str| {
            std::env::var_os(name).filter(|value| !value.is_empty()).map(|value| project.join(value))
        };
        let depth = depth_in_repository(project).unwrap_or(0);
        let own = project
            .ancestors()
            .take(depth + 1)
            .flat_map(|above| [".venv", "venv", "env"].map(|name| above.join(name)));
        let poetry = std::iter::once_with(|| {
            uses_poetry(project)
                .then(|| ask_tool("poetry", &["env", "info", "--path"], project).ok())?
                .map(PathBuf::from)
        });
        let folders = ["VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"]
            .into_iter()
            .filter_map(variable)
            .chain(own)
            .chain(poetry.flatten());
        folders
            .map(|folder| folder.join("bin/python"))
            .find(|program| program.exists())
            .unwrap_or("python3".into())
    }

    pub fn find(project: &Path) -> Result<Self> {
        let program = Self::interpreter(project);
        let said = ask_tool(&program, &["-B", "-c", PROBE], project)
            .map_err(|cause| Error::CannotJudge(format!("cannot start {} ({cause}); install Python 3.10 or later, or activate the project's environment", program.display())))?;
        match said.lines().collect::<Vec<_>>()[..] {
            [.., installed, "True", pytest, program, version] => Ok(Self {
                program: program.into(),
                version: version.to_owned(),
                has_pytest: pytest == "True",
                installed: installed.to_owned(),
            }),
            _ => Err(Error::CannotJudge(format!(
                "{} is Python {}, and Falsum needs 3.10 or later; activate a newer environment, or use --test-cmd",
                program.display(),
                said.lines().last().unwrap_or_default()
            ))),
        }
    }

    /// The command that installs what the project's tests need.
    pub fn install_command(&self, project: &Path) -> String {
        let python = quote(&self.program.strip_prefix(project).unwrap_or(&self.program).to_string_lossy());
        let lists = ["requirements.txt", "requirements-dev.txt", "requirements-test.txt"]
            .into_iter()
            .filter(|name| project.join(name).exists());
        let is_package = project.join("setup.py").exists() || !pyproject(project)["project"].is_null();
        if project.join("uv.lock").exists() {
            "uv sync --all-extras".to_owned()
        } else if uses_poetry(project) {
            "poetry install".to_owned()
        } else {
            let wanted = format!(
                "{}{}{}",
                if self.has_pytest { "" } else { " pytest" },
                if is_package { " -e ." } else { "" },
                lists.map(|name| format!(" -r {name}")).collect::<String>()
            );
            format!(
                "{python} -m pip install{}",
                if wanted.is_empty() { " THE_MISSING_PACKAGE" } else { &wanted }
            )
        }
    }
}

fn uses_poetry(project: &Path) -> bool {
    project.join("poetry.lock").exists() || !pyproject(project)["tool"]["poetry"].is_null()
}
