//! Offers the commands of `falsum web` as MCP tools. The doc comments here are the descriptions that clients see.
//!
//! Only a person may mark a violation as a bug, so there is no tool for that.

use std::fs;

use falsum_relations::RelationSuite;
use falsum_sandbox::{create_file, replace_file};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Server;
use super::jobs::Call;
use super::replies::{self, Web};
use super::tools::{Arguments, Words};
use crate::commands::web::root_of;
use crate::config::Config;

/// A tool that stands for one command of `falsum web`. `adds` puts its arguments on the command line.
macro_rules! web_tool {
    ($(#[$about:meta])* $tool:ident, $name:literal, reads: $reads:literal, { $($fields:tt)* }, $adds:expr) => {
        $(#[$about])*
        #[derive(Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub struct $tool { $($fields)* }

        impl Arguments for $tool {
            const NAME: &str = concat!("web_", $name);
            const ONLY_READS: bool = $reads;
            type Output = Web;

            fn call(self, _: &Server) -> Result<Call, String> {
                let adds: fn(Self, Words) -> Result<Words, String> = $adds;
                adds(self, Words::new(&["web", $name]))?.call(replies::web)
            }
        }
    };
}

web_tool! {
    /// The templates of relations, with the keys that each needs.
    Templates, "templates", reads: true, {}, |_, words| Ok(words)
}

web_tool! {
    /// Check the files of relations with no browser, and give each one's state.
    Check, "check", reads: true, {}, |_, words| Ok(words)
}

web_tool! {
    /// Show what a projection reads on a page of the app.
    Peek, "peek", reads: false, {
        /// A path or a URL of the app.
        url: String,
        projection: Option<String>,
        /// Log in as this user first.
        user: Option<String>,
    },
    |own, words| Ok(words.and([own.url])?.flag("projection", own.projection).flag("user", own.user))
}

web_tool! {
    /// Run relations several times on the unchanged app, and record those that are stable and not vacuous.
    Validate, "validate", reads: false, {
        /// Ids. The default is all.
        #[serde(default)]
        relations: Vec<String>,
    },
    |own, words| words.and(own.relations)
}

web_tool! {
    /// Run relations, and report their violations.
    Run, "run", reads: false, {
        /// Ids. The default is all.
        #[serde(default)]
        relations: Vec<String>,
    },
    |own, words| words.and(own.relations)
}

web_tool! {
    /// Admit each relation that a mutant of the app turns into a violation.
    Falsify, "falsify", reads: false, {
        /// Ids. The default is all.
        #[serde(default)]
        relations: Vec<String>,
        /// A time, such as 5m, or a number of page loads.
        budget: Option<String>,
    },
    |own, words| Ok(words.and(own.relations)?.flag("budget", own.budget))
}

web_tool! {
    /// Report on the relations themselves: what each detects, which is redundant, and what none reaches.
    Report, "report", reads: false, {
        /// Try this many random mutants.
        sample: Option<usize>,
    },
    |own, words| Ok(words.flag("sample", own.sample))
}

web_tool! {
    /// Explore the app, propose relations by rules, and keep those that are validated.
    Propose, "propose", reads: false, {
        /// Where to start: a path of the app.
        url: Option<String>,
        /// Load at most about this many pages.
        pages: Option<usize>,
        /// Log in as this user first.
        user: Option<String>,
    },
    |own, words| Ok(words.and(own.url)?.flag("pages", own.pages).flag("user", own.user))
}

web_tool! {
    /// Group the last violations by their likely cause.
    Triage, "triage", reads: false, {}, |_, words| Ok(words)
}

/// Submit a relation to the admission filter. It is saved, validated, and admitted only if a mutant of the app makes it
/// fail. You may submit your own again under the same id.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Submit {
    /// The relation's file, with `id`, `template`, `anchoredOn`, `projection`, `source` and its template's keys.
    yaml: String,
    /// For the search: a time, such as 5m, or a number of page loads.
    budget: Option<String>,
}

impl Arguments for Submit {
    const NAME: &str = "web_submit";
    type Output = Web;

    fn call(self, server: &Server) -> Result<Call, String> {
        let id = self.yaml.lines().find_map(|line| line.strip_prefix("id:")?.split(" #").next());
        let id =
            id.ok_or("the relation needs a line `id: NAME`")?.trim().trim_matches(['"', '\'']).to_owned();
        if let Some(problem) = falsum_relations::problem_in_id(&id) {
            return Err(format!("`{id}` will not do: {problem}"));
        }
        let root = root_of(&server.folder);
        let web = Config::load(root, root).map_err(|error| error.to_string())?.web;
        web.settings(root, Default::default()).map_err(|error| error.to_string())?;
        let (path, mut submitted) =
            (root.join(web.relations()).join(format!("{id}.yaml")), server.submitted.lock());
        let old = fs::read_to_string(&path).ok();
        match old {
            None => create_file(&path, &self.yaml),
            Some(_) if submitted.contains(&id) => replace_file(&path, &self.yaml),
            Some(_) => {
                return Err(format!(
                    "{} exists already, and is left as it is; give another id",
                    path.display()
                ));
            }
        }
        .map_err(|error| error.to_string())?;
        // A file that cannot be read would stop every other relation.
        if let Err(error) = RelationSuite::load(root, &web.relations()) {
            old.map_or_else(|| fs::remove_file(&path), |old| replace_file(&path, &old))
                .map_err(|error| error.to_string())?;
            return Err(format!("the relation is not saved: {error}"));
        }
        submitted.insert(id.clone());
        Falsify { relations: vec![id], budget: self.budget }.call(server)
    }
}
