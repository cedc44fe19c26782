//! `triage`: the undetected mutants as a short ranked list, in as much room as the reader has.

use falsum_core::{Error, Result, Verdict};
use falsum_engine::glob_set;
use falsum_engine::triage::findings;

use super::{Context, stored};
use crate::exit::Exit;
use crate::flags::{Out, Paging};
use crate::report::triage::{Entry, Page};

const USUAL_LIMIT: usize = 10;
const CHARACTERS_PER_TOKEN: usize = 4;

pub fn triage(context: &Context, paths: Vec<String>, paging: Paging, out: Out) -> Result<Exit> {
    let Paging { limit, offset, max_tokens } = paging.or(&context.config.triage);
    let (destination, mut report) =
        (context.brief_destination(out)?, stored::read(context, falsum_engine::Stored::LastWhole)?);
    if let Some(paths) = context.all_rooted(Some(paths).filter(|paths| !paths.is_empty()))? {
        let (globs, had_files) = (glob_set(&paths)?, !report.files.is_empty());
        report.retain(|path, _| stored::is_target(&globs, &paths, path));
        if had_files && report.files.is_empty() {
            return Err(Error::Usage(format!("no stored verdict is in `{}`", paths.join("` or `"))));
        }
    }
    let (all, tally, offset) =
        (findings(context.project, &report)?, report.tally(), offset.unwrap_or_default());
    let limit = limit.map(usize::from).or(max_tokens).unwrap_or(USUAL_LIMIT);
    let entries: Vec<Entry> = all
        .iter()
        .enumerate()
        .skip(offset)
        .take(limit)
        .map(|(index, finding)| Entry::new(index + 1, finding, &report))
        .collect();
    let render = |count: usize| {
        let page = Page {
            total: all.len(),
            undetected: tally.sum(Verdict::is_undetected),
            pending: tally.count(Verdict::Pending),
            next_offset: Some(offset + count).filter(|next| *next < all.len()),
            findings: &entries[..count],
        };
        page.render(destination.format)
    };
    let tokens = |count| console::strip_ansi_codes(&render(count)).len().div_ceil(CHARACTERS_PER_TOKEN);
    let counts: Vec<usize> = (0..=entries.len()).collect();
    // The last page has no word on the rest, so it may fit where a shorter one does not.
    let fitting = max_tokens
        .filter(|most| tokens(entries.len()) > *most)
        .map(|most| (most, counts.partition_point(|count| tokens(*count) <= most)));
    let count = match fitting {
        None => entries.len(),
        Some((most, 0 | 1)) => {
            let needed = tokens(entries.len().min(1));
            return Err(Error::Usage(format!(
                "{most} tokens are too few for the first finding; give --max-tokens {needed} or more"
            )));
        }
        Some((_, beyond)) => beyond - 1,
    };
    destination.write(|out| out.write_all(render(count).as_bytes()))?;
    Ok(Exit::Done)
}
