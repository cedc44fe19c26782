//! The `web` commands that write the tester's files. Neither writes over anything.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::Path;

use console::style;
use falsum_engine::{Error, Project, Result};
use falsum_relations::catalogue::Template;
use falsum_relations::{Library, SHARED_TEMPLATE, Scaffold};
use falsum_sandbox::at_path;

use super::Site;
use super::flags::Browsing;
use crate::config::{Config, WEB_TEMPLATE};
use crate::exit::Exit;
use crate::progress::say;

/// Gives whether the file is new.
fn create(path: &Path, text: &str) -> Result<bool> {
    path.parent().map_or(Ok(()), fs::create_dir_all).map_err(at_path(path))?;
    match File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes())) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        written => Ok(written.map(|()| true).map_err(at_path(path))?),
    }
}

impl Site<'_> {
    pub fn init(&self, url: &str, start: Option<&str>) -> Result<Exit> {
        let path = self.root.join(Project::CONFIGURATION);
        if self.config.web.has_url() {
            say(style(""), &format!("{} has [web] already, and is left as it is.", path.display()));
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
            Config::read(text.as_bytes())?.web.settings(self.root, Browsing::default())?;
            fs::write(&path, text).map_err(at_path(&path))?;
            say(style(""), &format!("Wrote [web] to {}.", path.display()));
        }
        let shared = self.config.web.relations().join("shared.yaml");
        if create(&self.root.join(&shared), SHARED_TEMPLATE)? {
            say(
                style(""),
                &format!(
                    "Wrote {}. Define a projection there, and try it with `falsum web peek /`.",
                    shared.display()
                ),
            );
        }
        Ok(Exit::Done)
    }

    pub fn scaffold(&self, template: Template, id: Option<String>, recording: Option<&Path>) -> Result<Exit> {
        let id =
            id.unwrap_or_else(|| template.entry().name.to_lowercase().replace('\'', "").replace(' ', "-"));
        if let Some(fault) = falsum_relations::fault_in_id(&id) {
            return Err(Error::Usage(format!("`{id}` will not do: {fault}")));
        }
        let library = Library::load_definitions(self.root, &self.config.web.relations())?;
        let only = library.projection_names().next().filter(|_| library.projection_names().count() == 1);
        let Scaffold { text, warnings } = Scaffold::new(template, &id, only, recording)?;
        let path = self.config.web.relations().join(format!("{id}.yaml"));
        if !create(&self.root.join(&path), &text)? {
            return Err(Error::Usage(format!(
                "{} exists already; give another id after the template",
                path.display()
            )));
        }
        warnings.iter().for_each(|warning| say(style("warning: ").yellow().bold(), warning));
        say(
            style(""),
            &format!("Wrote {}. Replace each FILL-IN, then run `falsum web validate {id}`.", path.display()),
        );
        Ok(Exit::Done)
    }
}
