//! Implements `falsum web init` and `new`, which write the user's first files. Neither overwrites anything.

use std::fs;
use std::path::Path;

use falsum_engine::Project;
use falsum_relations::catalogue::Template;
use falsum_relations::{RelationSuite, SHARED_TEMPLATE, Scaffold};
use falsum_sandbox::{at_path, create_file};
use falsum_web::{Error, Result};

use super::WebProject;
use crate::config::{Config, WEB_TEMPLATE};
use crate::exit::Exit;
use crate::flags::web::BrowserFlags;
use crate::progress::{tell, warn};

impl WebProject<'_> {
    pub fn init(&self, url: &str, start: Option<&str>) -> Result<Exit> {
        let path = self.root.join(Project::CONFIGURATION);
        if self.config.web.has_url() {
            tell(&format!("{} has [web] already, and is left as it is.", path.display()));
        } else {
            let set = |key: &str, value: &str| format!("{key} = {}", toml::Value::from(value));
            let lines =
                WEB_TEMPLATE.lines().map(|line| match line.split_once(" = ").map_or(line, |(key, _)| key) {
                    "#[web]" => "[web]".to_owned(),
                    "#url" => set("url", url),
                    "#start" => start.map_or(line.to_owned(), |start| set("start", start)),
                    _ => line.to_owned(),
                });
            let old = if path.exists() {
                fs::read_to_string(&path).map_err(at_path(&path))?
            } else {
                "version = 1\n".to_owned()
            };
            let text = format!("{old}\n{}\n", lines.collect::<Vec<_>>().join("\n"));
            Config::read(text.as_bytes())?.web.settings(self.root, BrowserFlags::default())?;
            fs::write(&path, text).map_err(at_path(&path))?;
            tell(&format!("Wrote [web] to {}.", path.display()));
        }
        let shared = self.config.web.relations().join("shared.yaml");
        if !self.root.join(&shared).exists() {
            create_file(&self.root.join(&shared), SHARED_TEMPLATE)?;
            tell(&format!(
                "Wrote {}. Define a projection there, and try it with `falsum web peek /`.",
                shared.display()
            ));
        }
        Ok(Exit::Done)
    }

    pub fn scaffold(&self, template: Template, id: Option<String>, recording: Option<&Path>) -> Result<Exit> {
        let id =
            id.unwrap_or_else(|| template.info().name.to_lowercase().replace('\'', "").replace(' ', "-"));
        if let Some(problem) = falsum_relations::problem_in_id(&id) {
            return Err(Error::Usage(format!("`{id}` will not do: {problem}")));
        }
        let suite = RelationSuite::load_definitions(self.root, &self.config.web.relations())?;
        let only = suite.projection_names().next().filter(|_| suite.projection_names().count() == 1);
        let Scaffold { text, warnings } = Scaffold::new(template, &id, only, recording)?;
        let path = self.config.web.relations().join(format!("{id}.yaml"));
        if self.root.join(&path).exists() {
            return Err(Error::Usage(format!(
                "{} exists already; give another id after the template",
                path.display()
            )));
        }
        create_file(&self.root.join(&path), &text)?;
        warnings.iter().for_each(|warning| warn(warning));
        tell(&format!(
            "Wrote {}. Replace each FILL-IN, then run `falsum web validate {id}`.",
            path.display()
        ));
        Ok(Exit::Done)
    }
}
