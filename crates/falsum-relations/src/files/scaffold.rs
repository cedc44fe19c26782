//! Writes the text of a new relation for `falsum web new`, with a comment on each key.

use std::path::Path;

use super::{BLANK, VERSION, codegen};
use crate::catalogue::{self, Template};
use crate::{Error, Result};

pub const SHARED_TEMPLATE: &str = include_str!("shared.yaml");

pub struct Scaffold {
    pub text: String,
    /// The lines of a recording that were left out, or that the author should check.
    pub warnings: Vec<String>,
}

impl Scaffold {
    /// `recording` is a file that Playwright's codegen has written, whose steps become the source.
    pub fn new(
        template: Template,
        id: &str,
        projection: Option<&str>,
        recording: Option<&Path>,
    ) -> Result<Self> {
        let (source, warnings) = match recording {
            Some(path) => {
                let reject = |cause: &str| Error::Usage(format!("{}: {cause}", path.display()));
                let (steps, warnings) = codegen::steps(&super::read(path).map_err(|cause| reject(&cause))?);
                if steps.is_empty() {
                    return Err(reject(
                        "it has no step; record with `--target javascript` or `--target python`",
                    ));
                }
                (steps, warnings.iter().map(|warning| format!("{}:{warning}", path.display())).collect())
            }
            None => (default_source(template), Vec::new()),
        };
        let info = template.info();
        let mut lines = vec![
            format!("# {template} {}: the follow-up {}.", info.name, info.follow_up),
            format!("# With S for the source and F for the follow-up, this must hold: {}.", info.must_hold),
            format!("# Replace each {BLANK}, then run `falsum web validate {id}`."),
            format!(
                "version: {VERSION}\nid: {}\ntemplate: {template}\ncostClass: {}",
                codegen::scalar(id),
                info.cost
            ),
            "# Why it should hold: code, requirement, schema, data or observed.".to_owned(),
            format!("anchoredOn:\n  requirement: {BLANK}"),
        ];
        for name in info.declarations {
            lines.push(format!(
                "# Say how you know that {}.\ndeclares:\n  {name}: {BLANK}",
                catalogue::describe_declaration(name)
            ));
        }
        lines.push(format!(
            "# What to read, as a shared file defines it.\nprojection: {}",
            codegen::scalar(projection.unwrap_or(BLANK))
        ));
        lines
            .push("\n# The first run. A follow-up does these steps too, before its own.\nsource:".to_owned());
        lines.extend(source.iter().map(|step| format!("  - {step}")));
        for (keys, mark) in [(info.keys, ""), (info.optional, "#")] {
            for key in keys {
                let (meaning, example) = catalogue::describe_key(key);
                lines.push(format!("# {}{}.", meaning[..1].to_uppercase(), &meaning[1..]));
                lines.extend(format!("{key}:{example}").lines().map(|line| format!("{mark}{line}")));
            }
        }
        lines.push(COMMON.to_owned());
        Ok(Self { text: lines.join("\n"), warnings })
    }
}

const COMMON: &str = "
# Fields to leave out of the comparison, each with its reason.
#excludes: [{ field: badge, why: promotions rotate daily }]
# Signs that the app has widened the search, which is outside the relation.
#guards: [{ visible: { text: showing similar } }]
# Signs that the page cannot be read.
#setupErrors: [{ visible: { text: Index is rebuilding } }]
# After the first comparison, a change to the projection or to these three needs a new entry here.
revisionNotes: []
";

fn default_source(template: Template) -> Vec<String> {
    let goto = |path: &str| format!("goto: /{BLANK}{path}");
    match template {
        Template::A5 | Template::C9 => vec![goto("?q=${query}")],
        Template::C7 => vec![goto(&format!("?{BLANK}={BLANK}"))],
        Template::C2 => vec![goto(""), format!("capture: {{ as: id, testId: {BLANK} }}")],
        _ => vec![goto("")],
    }
}
