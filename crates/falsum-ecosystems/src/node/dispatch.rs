//! A step that hands scripts over to the packages of a workspace, such as `npm run test:unit --workspaces`.

use std::path::{Path, PathBuf};

use falsum_core::{Error, Result};

use crate::common::shell;
use crate::common::tools::ask_tool;

const MANAGERS: &[&str] = &["npm", "pnpm", "yarn"];
const TASK_RUNNERS: &[&str] = &["lerna", "nx", "turbo"];
const ALL_PACKAGES: &[&str] = &["-r", "--recursive", "--workspaces", "-ws", "--ws", "workspaces"];
const FILTERS: &[&str] = &["--filter", "-F", "--workspace", "-w"];
/// These change neither which scripts run nor where.
const HARMLESS: &[&str] = &[
    "--aggregate-output",
    "--all",
    "--continue",
    "--if-present",
    "--no-bail",
    "--parallel",
    "--sequential",
    "--silent",
    "--stream",
    "--target",
    "--targets",
    "--topological",
    "-A",
    "-t",
    "foreach",
    "run",
    "run-many",
    "run-script",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dispatch {
    program: String,
    pub scripts: Vec<String>,
    /// What follows `--`, for each script.
    pub args: Vec<String>,
    /// The flags that choose packages, without their quotes. With none, all are meant.
    filters: Vec<String>,
}

fn flag_of(word: &str) -> &str {
    word.split('=').next().unwrap_or_default()
}

impl Dispatch {
    pub fn is_one(words: &[String]) -> bool {
        let is_flag =
            |word: &String| [ALL_PACKAGES, FILTERS, &["workspace"]].concat().contains(&flag_of(word));
        words.split_first().is_some_and(|(program, rest)| {
            let mut own = rest.iter().take_while(|word| *word != "--");
            TASK_RUNNERS.contains(&program.as_str())
                || (MANAGERS.contains(&program.as_str()) && own.any(is_flag))
        })
    }

    /// Gives `None` for a command with a word that Falsum does not know. That must run as a whole.
    pub fn read(quoted: &[String]) -> Option<Self> {
        let end = quoted.iter().position(|word| word == "--").unwrap_or(quoted.len());
        let mut words = shell::literal_command(&quoted[..end].join(" "))?.into_iter();
        let (program, args) = (words.next()?, quoted.iter().skip(end + 1).cloned().collect());
        let mut dispatch = Self { program, scripts: Vec::new(), args, filters: Vec::new() };
        let filters: &[&str] = match dispatch.program.as_str() {
            "npm" => &FILTERS[2..],
            "pnpm" => &FILTERS[..2],
            _ => &[],
        };
        while let Some(word) = words.next() {
            match word.split_once('=') {
                _ if filters.contains(&flag_of(&word)) => {
                    let value = (!word.contains('=')).then(|| words.next()).flatten();
                    dispatch.filters.extend([word].into_iter().chain(value));
                }
                Some(("--target" | "--targets", names)) => {
                    dispatch.scripts.extend(names.split(',').map(str::to_owned))
                }
                _ if ALL_PACKAGES.contains(&word.as_str()) || HARMLESS.contains(&word.as_str()) => {}
                _ if word.starts_with('-') || ["affected", "exec", "workspace"].contains(&word.as_str()) => {
                    return None;
                }
                _ => dispatch.scripts.push(word),
            }
        }
        let takes_several = TASK_RUNNERS.contains(&dispatch.program.as_str());
        (dispatch.scripts.len() == 1 || (takes_several && !dispatch.scripts.is_empty())).then_some(dispatch)
    }

    /// Asks the package manager for the folders that the filters choose. Gives `None` if all are meant.
    pub fn folders(&self, root: &Path) -> Result<Option<Vec<PathBuf>>> {
        if self.filters.is_empty() {
            return Ok(None);
        }
        let question: &[&str] = if self.program == "npm" {
            &["exec", "--call", "pwd -P"]
        } else {
            &["list", "--recursive", "--depth=-1", "--parseable"]
        };
        let args: Vec<&str> =
            question.iter().copied().chain(self.filters.iter().map(String::as_str)).collect();
        let listing = ask_tool(&self.program, &args, root).map_err(|cause| {
            Error::CannotJudge(format!(
                "{} cannot say which packages the test script is for: {cause}",
                self.program
            ))
        })?;
        Ok(Some(
            listing
                .lines()
                .filter_map(|line| Some(Path::new(line).strip_prefix(root).ok()?.to_owned()))
                .collect(),
        ))
    }
}
