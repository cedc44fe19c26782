//! `verify`: checking a new test against the mutants that it is meant to kill.

use std::io::{self, Write};
use std::num::NonZeroUsize;

use console::style;
use falsum_core::{Error, Result, normalize};
use falsum_engine::verify::{Checked, Conclusion, Refusal, Request, Requirement, Verification};
use falsum_sandbox::Stop;

use super::{Context, judge};
use crate::exit::Exit;
use crate::flags::{Claim, Format, How, Out, Verifying};
use crate::progress::Progress;
use crate::report::{plural, printable, write_json};

const MOST_NAMED: usize = 5;

pub fn verify(context: &Context, claim: Claim, verifying: Verifying, how: How, out: Out) -> Result<Exit> {
    let (Verifying { base, runs, strict }, destination) =
        (verifying.or(&context.config.verify), context.summary_destination(out)?);
    if runs.is_some_and(|runs| runs.get() < 2) {
        return Err(Error::Usage("one run shows no stability; give --runs 2 or more".to_owned()));
    }
    let requirement =
        claim.requirement.zip(claim.quote).map(|(place, quotation)| requirement(context, &place, quotation));
    let ids = judge::given_ids(&claim.ids)?;
    if ids.is_empty() {
        return Err(Error::Usage("there is no id on standard input".to_owned()));
    }
    let request = Request {
        ids,
        base,
        tests: claim.test,
        runs: runs.map(usize::from),
        requirement: requirement.transpose()?,
    };
    let ((settings, _), progress) = (context.settings(how, &destination)?, Progress::new());
    let observe = |event| progress.observe(event);
    let found =
        falsum_engine::verify::verify(context.project, &request, &settings, &Stop::on_signals()?, &observe)?;
    drop(progress);
    destination.write(|out| {
        if destination.format == Format::Json { write_json(out, &found) } else { write(out, &found) }
    })?;
    let most = if strict == Some(true) { Conclusion::Verified } else { Conclusion::PinsCurrentBehaviour };
    Ok(if found.result <= most { Exit::Done } else { Exit::Failed })
}

/// The file may lie above the project, as a repository's documents do.
fn requirement(context: &Context, place: &str, quotation: String) -> Result<Requirement> {
    let parts = place
        .rsplit_once(':')
        .and_then(|(file, line)| Some((file, line.parse::<NonZeroUsize>().ok()?.get())));
    let (file, line) = parts
        .ok_or_else(|| Error::Usage(format!("`{place}` is not FILE:LINE, such as docs/prices.md:12")))?;
    let root = context.project.root();
    let whole =
        normalize(&Some(context.folder.join(file)).filter(|here| here.exists()).unwrap_or(root.join(file)));
    Ok(Requirement {
        path: whole.strip_prefix(root).unwrap_or(&whole).display().to_string(),
        line,
        quotation,
    })
}

fn named(result: Conclusion) -> console::StyledObject<&'static str> {
    match result {
        Conclusion::Verified => style("verified").green(),
        Conclusion::PinsCurrentBehaviour => style("pins current behaviour").yellow(),
        Conclusion::Refused => style("refused").red(),
    }
}

fn write(out: &mut dyn Write, found: &Verification) -> io::Result<()> {
    let indented = |text: &str| printable(text).replace('\n', "\n      ");
    if found.passes > 0 && found.refusals.is_empty() {
        let more = found.tests.len().saturating_sub(MOST_NAMED);
        let names = found.tests[..found.tests.len() - more].join("`, `");
        let more = if more > 0 { format!(" and {more} more") } else { String::new() };
        writeln!(
            out,
            "Production code is unchanged. `{}`{more} passed {} on it.\n",
            printable(&names),
            plural(found.passes, "time")
        )?;
    }
    found.refusals.iter().try_for_each(|Refusal { text, .. }| writeln!(out, "{}\n", indented(text)))?;
    for Checked {
        id,
        path,
        line,
        change,
        result,
        refusal,
        killed_by,
        assertion,
        source,
        question,
        comments_at,
    } in &found.mutants
    {
        writeln!(out, "{id}  {}  {}:{line}  {}", named(*result), printable(path), printable(change))?;
        let assertion = assertion.as_ref().map_or(".".to_owned(), |code| format!(": {code}"));
        let lines = comments_at.iter().map(|line| format!("{path}:{line}")).collect::<Vec<_>>().join(", ");
        let facts = [
            killed_by.as_ref().map(|test| format!("`{test}` fails on it by an assertion{assertion}")),
            refusal.as_ref().map(|refusal| refusal.text.clone()),
            source.as_ref().map(|source| format!("The expected behaviour comes from {source}")),
            question.as_ref().map(|question| format!("Question for the owner: {question}")),
            question.as_ref().map(|_| format!("Record it with `falsum ask {id}`, or cite a text with --requirement FILE:LINE --quote TEXT.")),
            question.as_ref().filter(|_| !lines.is_empty()).map(|_| format!("A comment may settle it, or contradict the code: {lines}")),
        ];
        facts.into_iter().flatten().try_for_each(|fact| writeln!(out, "    {}", indented(&fact)))?;
        writeln!(out)?;
    }
    writeln!(out, "{} {}", style("Result:").bold(), named(found.result).bold())
}
