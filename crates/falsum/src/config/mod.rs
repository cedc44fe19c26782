//! Reading `falsum.toml`. Its keys are the flags' own names, and any other key is an error.

mod keys;
mod schema;
pub mod web;

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;

use falsum_core::{Error, Result};
use falsum_engine::gate::{Effect, Rule};
use falsum_engine::reading::{self, describe};
use falsum_engine::{Access, Project, Target};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::de::{DeTable, ValueDeserializer};

pub use self::schema::{schema, schema_of};
use crate::config::web::WebSection;
use crate::flags::{
    Budgeting, Filter, Gating, How, IS_UNCONFINED, Out, Paging, Sampling, Verifying, What, When,
};
use crate::report::Destination;
use crate::values::{Parsed, Percent, Time};

pub const TEMPLATE: &str = include_str!("falsum.toml");
pub const WEB_TEMPLATE: &str = include_str!("web.toml");
const VERSION: u32 = 1;

#[derive(Default)]
pub struct Config {
    pub what: What,
    pub how: How,
    pub out: Out,
    pub when: When,
    pub gate: GateSection,
    pub results: Filter,
    pub audit: Sampling,
    pub plan: Budgeting,
    pub triage: Paging,
    pub verify: Verifying,
    pub targets: Vec<Target>,
    pub web: WebSection,
}

#[derive(Default)]
pub struct GateSection {
    pub flags: Gating,
    pub min_score: Option<Parsed<Percent>>,
    pub time_limit: Option<Parsed<Time>>,
    pub rules: Vec<Rule>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
struct GateLimits {
    min_score: Option<Parsed<Percent>>,
    time_limit: Option<Parsed<Time>>,
    rule: Vec<RuleTable>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
struct RuleTable {
    glob: String,
    scope: RuleScope,
}

#[derive(Deserialize, JsonSchema)]
#[serde(
    rename_all = "lowercase",
    expecting = "a scope is \"everything\", \"tests\", \"suite\" or a list of paths"
)]
enum RuleScope {
    Everything,
    Tests,
    Suite,
    #[serde(untagged)]
    Paths(Vec<String>),
}

impl From<RuleTable> for Rule {
    fn from(RuleTable { glob, scope }: RuleTable) -> Self {
        let effect = match scope {
            RuleScope::Everything => Effect::Everything,
            RuleScope::Tests => Effect::Tests,
            RuleScope::Suite => Effect::Suite,
            RuleScope::Paths(paths) => Effect::Paths(paths),
        };
        Self { glob, effect }
    }
}

#[derive(Deserialize)]
struct Version {
    version: Option<u32>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Sections {
    results: Filter,
    audit: Sampling,
    target: Vec<TargetTable>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
struct TargetTable {
    glob: String,
    test_cmd: String,
    build_cmd: Option<String>,
    timeout: Option<Parsed<Time>>,
}

impl Config {
    /// Reads the file in `folder`, for the project at `root`.
    pub fn load(folder: &Path, root: &Path) -> Result<Self> {
        let mut config = match File::open(folder.join(Project::CONFIGURATION)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Self::default(),
            opened => Self::read(opened.map_err(|error| unusable(format!(": {error}")))?)?,
        };
        config.out.output = config.out.output.map(|path| root.join(path));
        Ok(config)
    }

    pub fn read(file: impl Read) -> Result<Self> {
        text_of(file).and_then(|text| Self::parse(&text)).map_err(unusable)
    }

    pub fn access(&self) -> Access {
        Access {
            writable: self.how.writable.clone().unwrap_or_default(),
            is_unconfined: IS_UNCONFINED.load(std::sync::atomic::Ordering::Relaxed),
            serves: false,
        }
    }

    /// The file's `output` is the campaign's report, which no other command may write over.
    pub fn destination(&self, out: Out) -> Result<Destination> {
        Destination::new(Out {
            format: out.format.or(self.out.format.filter(|_| self.out.output.is_none())),
            ..out
        })
    }

    /// A problem reads on from the file's name: `:3: …`.
    fn parse(text: &str) -> std::result::Result<Self, String> {
        reading::check_version(section::<Version>(text)?.version, VERSION)?;
        let table = DeTable::parse(text).map_err(|error| describe(text, &error))?;
        keys::check(text, table.get_ref())?;
        let file = Tables { text, top: table.get_ref() };
        let GateLimits { min_score, time_limit, rule } = file.read("gate")?;
        let (flags, rules) = (file.read("gate")?, rule.into_iter().map(Rule::from).collect());
        let Sections { results, audit, target } = section(text)?;
        let targets = target.into_iter().map(|TargetTable { glob, test_cmd, build_cmd, timeout }| Target {
            glob,
            test_cmd,
            build_cmd,
            timeout: timeout.map(|time| time.0.0),
        });
        Ok(Self {
            what: section(text)?,
            how: section(text)?,
            out: section(text)?,
            when: section(text)?,
            gate: GateSection { flags, min_score, time_limit, rules },
            results,
            audit,
            plan: file.read("plan")?,
            triage: file.read("triage")?,
            verify: file.read("verify")?,
            targets: targets.collect(),
            web: WebSection {
                app: file.read("web")?,
                selection: file.read("web")?,
                browser_flags: file.read("web")?,
                run_flags: file.read("web")?,
                validation_flags: file.read("web")?,
                model_flags: file.read("web")?,
                code: file.read("web.falsify")?,
                search_flags: file.read("web.falsify")?,
                mutation_flags: file.read("web.falsify")?,
            },
        })
    }
}

pub fn text_of(file: impl Read) -> std::result::Result<String, String> {
    reading::text_of(file, 1)
}

fn unusable(problem: String) -> Error {
    Error::Usage(format!("{}{problem}", Project::CONFIGURATION))
}

pub fn section<T: DeserializeOwned>(text: &str) -> std::result::Result<T, String> {
    toml::from_str(text).map_err(|error| describe(text, &error))
}

struct Tables<'a> {
    text: &'a str,
    top: &'a DeTable<'a>,
}

impl Tables<'_> {
    /// Those keys of a table, such as `web.falsify`, that `T` has.
    fn read<T: Default + DeserializeOwned>(&self, name: &str) -> std::result::Result<T, String> {
        let mut names = name.split('.');
        let outer = names.next().and_then(|name| self.top.get(name));
        let found = outer.and_then(|outer| names.try_fold(outer, |table, name| table.get_ref().get(name)));
        let read = found.map(|table| T::deserialize(ValueDeserializer::from(table.clone())));
        Ok(read.transpose().map_err(|error| describe(self.text, &error))?.unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::keys::{falsify_keys, keys, web_keys};
    use super::*;

    #[test]
    fn the_template_shows_every_key_and_each_of_its_examples_is_valid() {
        let lines = TEMPLATE
            .lines()
            .chain(WEB_TEMPLATE.lines())
            .map(|line| line.strip_prefix('#').filter(|rest| !rest.starts_with(' ')).unwrap_or(line));
        let uncommented = lines.collect::<Vec<_>>().join("\n");
        let config = Config::parse(&uncommented).unwrap();
        assert_eq!(config.targets.len(), 1);
        for key in [
            keys::<What>(),
            keys::<How>(),
            keys::<Out>(),
            keys::<When>(),
            keys::<Gating>(),
            keys::<Filter>(),
            keys::<Sampling>(),
            keys::<Budgeting>(),
            keys::<Paging>(),
            keys::<Verifying>(),
            web_keys(),
            falsify_keys(),
        ]
        .concat()
        {
            assert!(uncommented.contains(&format!("\n{key} = ")), "{key}");
        }
    }

    #[test]
    fn an_unknown_key_is_named_with_its_line_and_the_nearest_key() {
        let problem = |text| Config::parse(text).err().unwrap();
        assert_eq!(
            problem("jobs = 2\nmin_score = 3"),
            ":2: unknown key `min_score`; did you mean `min-score`?"
        );
        assert_eq!(
            problem("[[target]]\nglob = 'a'\ntest = 'b'"),
            ":3: unknown key `test` in [[target]]; did you mean `test-cmd`?"
        );
        assert!(problem("\ntimeout = 'soon'").starts_with(":2: `soon` is not a time"));
        assert!(problem("[[gate.rule]]\nglob = 'a'\nscope = 'all'").contains("or a list of paths"));
        assert!(problem("[[gate.rule]]\nglob = 'a'\nscop = 'suite'").contains("did you mean `scope`"));
        assert!(problem("version = 2\nnew-key = 1").contains("upgrade"));
    }
}
