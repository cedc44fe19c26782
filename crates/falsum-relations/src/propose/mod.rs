//! Proposes relations for `falsum web propose`.
//!
//! The `explorer` finds an app's lists and tries their controls. Either `rules` or a model's `suggestions` make a
//! `draft` of each relation. The drafts are written to files, which the caller then validates and tries to admit.

mod draft;
mod explorer;
mod page;
mod rules;
mod suggestions;

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use falsum_sandbox::{at_path, create_file};
use serde_json::json;

use self::draft::{Draft, projection_file};
use self::explorer::Explorer;
use crate::catalogue::Template;
use crate::files::definitions::Projection;
use crate::files::step::Step;
use crate::plan::digest::canonical;
use crate::runner::lock;
use crate::{Error, Model, RelationRunner, RelationSuite, Result};

/// Proposals are written to this subfolder of the folder of relations.
const FOLDER: &str = "proposed";

pub struct ProposeOptions<'a> {
    pub url: &'a str,
    pub user: Option<&'a str>,
    pub max_loads: u32,
    pub model: Option<&'a mut Model>,
}

#[derive(Default)]
pub struct Proposals {
    pub all: Vec<Proposal>,
    pub page_loads: u32,
    pub lists: usize,
    /// Problems that did not stop the command.
    pub notes: Vec<String>,
}

pub struct Proposal {
    pub id: String,
    pub template: Template,
    /// The user has not edited its file.
    pub is_untouched: bool,
    /// Why it has no file.
    pub problem: Option<String>,
}

impl RelationRunner<'_> {
    /// Explores the app and writes what is proposed. It writes over no file.
    pub fn propose(
        &self,
        ProposeOptions { url, user, max_loads, mut model }: ProposeOptions,
    ) -> Result<Proposals> {
        let (_lock, first) =
            (lock(&self.settings.home)?, self.ad_hoc_run(user, &[Step::Goto(url.to_owned())])?);
        let mut proposals = Proposals::default();
        let drafted = self.with_harness(&[first], |harness, app| {
            let mut explorer = Explorer::new(self, harness, app, user, max_loads);
            let lists = explorer.find_lists(url, model.is_some())?;
            let mut drafted = Vec::new();
            for (index, list) in lists.iter().enumerate() {
                self.announce(format!("Trying the controls of the list at {}", list.page.url));
                explorer.share_budget(lists.len() - index);
                let drafts = match &mut model {
                    Some(model) => match suggestions::drafts(&mut explorer, list, model) {
                        // Keep the proposals for the earlier lists, which have already cost tokens.
                        Err(Error::CannotJudge(cause)) if index > 0 => Err(cause),
                        drafts => drafts?,
                    },
                    None => Ok(rules::drafts(&mut explorer, list)?),
                };
                let drafts = drafts.unwrap_or_else(|cause| {
                    proposals
                        .notes
                        .push(format!("nothing is proposed for {}, because {cause}", list.page.url));
                    Vec::new()
                });
                drafted.push((list.projection.clone(), drafts));
            }
            (proposals.page_loads, proposals.lists) = (explorer.loads, lists.len());
            explorer.finish(&mut proposals.notes)?;
            Ok(drafted)
        })?;
        let mut ids = HashSet::new();
        for (projection, drafts) in drafted.into_iter().filter(|(_, drafts)| !drafts.is_empty()) {
            let name = self.define(&projection)?;
            for draft in drafts {
                let (id, text) = draft.file(&name, user);
                if ids.insert(id.clone()) {
                    proposals.all.push(self.write(&draft, id, &text)?);
                }
            }
        }
        Ok(proposals)
    }

    fn proposed(&self, name: &str) -> PathBuf {
        self.settings.root.join(&self.settings.relations).join(FOLDER).join(format!("{name}.yaml"))
    }

    /// Returns the name of a projection. It is written to a file unless the suite has an equal one.
    fn define(&self, projection: &Projection) -> Result<String> {
        let mut known = self.suite.projections.iter();
        if let Some((name, _)) = known.find(|(_, old)| canonical(&old.definition) == canonical(projection)) {
            return Ok(name.clone());
        }
        let name = format!("list-{}", &crate::plan::digest::digest(&json!(projection))[..6]);
        if !self.suite.projections.contains_key(&name) && !self.proposed(&name).exists() {
            create_file(&self.proposed(&name), &projection_file(&name, projection))?;
        }
        Ok(name)
    }

    fn write(&self, draft: &Draft, id: String, text: &str) -> Result<Proposal> {
        let (path, is_new) = (self.proposed(&id), self.suite.relation(&id).is_err());
        let mut problem = draft.problem.clone();
        if is_new && problem.is_none() {
            create_file(&path, text)?;
            if let Err(Error::Usage(message)) =
                RelationSuite::load(&self.settings.root, &self.settings.relations)
            {
                fs::remove_file(&path).map_err(at_path(&path))?;
                problem = Some(message.split_once(": ").map_or(&*message, |(_, cause)| cause).to_owned());
            }
        }
        let is_untouched = fs::read(&path).is_ok_and(|written| written == text.as_bytes());
        Ok(Proposal { id, template: draft.template, is_untouched, problem })
    }
}
