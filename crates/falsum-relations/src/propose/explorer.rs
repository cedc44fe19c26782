//! Crawls an app within a limit of page loads, finds its lists, and tries what their controls do.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use serde_json::json;

use super::page::{Control, ControlKind, Link, List, Page, Route};
use crate::compare::Reading;
use crate::files::definitions::Projection;
use crate::files::step::Step;
use crate::harness::{App, Executor, Harness, ReadTarget, RunError};
use crate::inconclusive::InconclusiveKind;
use crate::runner::into_error;
use crate::{Error, RelationRunner, Result};

const MAX_LISTS: usize = 3;
/// Limits how many similar links are followed. Links in one group, or with URLs of one shape, lead to similar pages.
const MAX_ALIKE: usize = 2;
/// At most this many pages of a list are read to try a projection.
const TRIED_PAGES: u32 = 4;

pub struct Explorer<'a> {
    pub runner: &'a RelationRunner<'a>,
    harness: &'a Harness<'a>,
    app: &'a App,
    user: Option<&'a str>,
    pub loads: u32,
    max_loads: u32,
    /// The number of page loads at which the current phase must stop.
    allowed: u32,
    was_cut_short: bool,
}

impl<'a> Explorer<'a> {
    pub fn new(
        runner: &'a RelationRunner,
        harness: &'a Harness,
        app: &'a App,
        user: Option<&'a str>,
        max_loads: u32,
    ) -> Self {
        Self { runner, harness, app, user, loads: 0, max_loads, allowed: max_loads, was_cut_short: false }
    }

    /// Returns the next phase one of this many equal shares of the remaining page loads.
    pub fn share_budget(&mut self, shares: usize) {
        self.allowed = self.loads + self.max_loads.saturating_sub(self.loads).div_ceil(shares as u32);
    }

    /// Resets the app if exploring has changed it.
    pub fn finish(self, notes: &mut Vec<String>) -> Result<()> {
        notes.extend(
            self.was_cut_short
                .then(|| "some controls were not tried; --pages allows more page loads".to_owned()),
        );
        self.app.reset_if_dirty(self.harness).map_err(into_error)
    }

    /// Crawls breadth first, with up to a third of the page loads.
    pub fn find_lists(&mut self, url: &str, wants_snapshot: bool) -> Result<Vec<List>> {
        let (mut queue, mut later) = (VecDeque::from([url.to_owned()]), VecDeque::new());
        let (mut alike, mut widest) = (HashMap::<String, usize>::new(), BTreeMap::<String, Page>::new());
        self.share_budget(3);
        while let Some(path) =
            queue.pop_front().or_else(|| later.pop_front()).filter(|_| self.loads < self.allowed)
        {
            let mut step = format!("Exploring {path}");
            self.harness.secrets.scrubber().text(&mut step);
            self.runner.announce(step);
            let page = match self.inspect(&[Step::Goto(path.clone())], None, wants_snapshot) {
                Ok(page) if page.status < 400 => page,
                Ok(page) if path == url => {
                    return Err(Error::CannotJudge(format!("{url} gives status {}", page.status)));
                }
                Err(error) if path == url || matches!(error, RunError::Fatal(_)) => {
                    return Err(into_error(error));
                }
                _ => continue,
            };
            // The same path with another query shows this list again, and is not followed.
            let is_elsewhere = |link: &&Link| {
                let (path, query) = link.path.split_once('?').unwrap_or((&link.path, ""));
                page.list.is_none() || query.is_empty() || page.url.split('?').next() != Some(path)
            };
            alike.insert(page.url.clone(), MAX_ALIKE);
            for Link { path, group, is_in_item } in page.links.iter().filter(is_elsewhere) {
                let group = format!("{} {}", page.url, if *is_in_item { "items" } else { group });
                let limits = [(path.clone(), 1), (shape(path), MAX_ALIKE), (group, 2 * MAX_ALIKE)];
                if limits.iter().all(|(key, most)| alike.get(key).is_none_or(|count| count < most)) {
                    limits.into_iter().for_each(|(key, _)| *alike.entry(key).or_default() += 1);
                    if *is_in_item { &mut later } else { &mut queue }.push_back(path.clone());
                }
            }
            if let Some(selector) = page.list.as_ref().and_then(|list| list["selector"].as_str()) {
                let known = widest.entry(selector.to_owned()).or_insert(page.clone());
                if page.size() > known.size() {
                    *known = page;
                }
            }
        }
        let is_paged = |page: &Page| page.is_paged() || page.total.is_some();
        let has_controls = |page: &Page| {
            [ControlKind::Facet, ControlKind::Sort].iter().any(|kind| page.of_kind(*kind).next().is_some())
        };
        let is_searched =
            |page: &Page| page.of_kind(ControlKind::Search).next().is_some() && page.size() >= 5;
        let mut pages: Vec<_> = widest
            .into_iter()
            .filter(|(_, page)| is_paged(page) || has_controls(page) || is_searched(page))
            .collect();
        pages.sort_by_key(|(_, page)| (!is_paged(page), std::cmp::Reverse(page.size())));
        pages
            .into_iter()
            .take(MAX_LISTS)
            .filter_map(|(selector, page)| self.project(selector, page).transpose())
            .collect()
    }

    /// Finds a projection that reads the page. The guessed `count` and `empty` are dropped if they do not fit.
    fn project(&mut self, selector: String, page: Page) -> Result<Option<List>> {
        for left_out in [&[][..], &["count"], &["empty"], &["count", "empty"]] {
            let mut keys = page.list.clone().unwrap_or_default();
            keys.as_object_mut().into_iter().for_each(|keys| {
                keys.retain(|key, _| {
                    !["selector", "isPaged"].contains(&key.as_str()) && !left_out.contains(&key.as_str())
                })
            });
            let Ok(projection) = crate::files::yaml::parse::<Projection>("", &keys.to_string()) else {
                break;
            };
            let brief = Projection { max_pages: TRIED_PAGES.try_into().ok(), ..projection.clone() };
            let read = self.execute(&[Step::Goto(page.url.clone())], |executor| {
                executor.read(&brief, json!({ "signs": {} }))
            });
            let is_read = match read {
                Ok((raw_reading, _)) => {
                    raw_reading.is_capped || Reading::new(&raw_reading, &projection, &[], false).is_ok()
                }
                Err(RunError::Failed(_)) => false,
                Err(RunError::Fatal(error)) => return Err(error),
            };
            if is_read {
                return Ok(Some(List { page, projection, selector }));
            }
        }
        Ok(None)
    }

    /// Uses a control at the end of a route. Its ways are tried until one changes the list. `query` is for a search.
    pub fn follow(
        &mut self,
        list: &List,
        from: &Route,
        control: &Control,
        query: Option<&str>,
    ) -> Result<Option<Route>> {
        for way in &control.ways {
            if self.loads >= self.allowed {
                self.was_cut_short = true;
                break;
            }
            let mut route = from.clone();
            route.steps.extend(way.iter().cloned());
            route.labels.push(query.unwrap_or(&control.label).to_owned());
            route.query = query.map(str::to_owned).or(route.query);
            match self.inspect(&route.flow(0, false), Some(&list.selector), false) {
                // The control tried to write and was blocked, though the page may show it as done. Validation would not
                // block it, so it must not be proposed.
                Ok(page)
                    if self.harness.settings.reset.is_none() && !page.posts.is_subset(&list.page.posts) =>
                {
                    break;
                }
                Ok(page)
                    if page.status < 400
                        && (page.titles != from.page.titles || page.size() != from.page.size()) =>
                {
                    return Ok(Some(Route { posts: !page.posts.is_subset(&list.page.posts), page, ..route }));
                }
                Err(RunError::Fatal(error)) => return Err(error),
                _ => {}
            }
        }
        Ok(None)
    }

    fn inspect(
        &mut self,
        steps: &[Step],
        selector: Option<&str>,
        wants_snapshot: bool,
    ) -> std::result::Result<Page, RunError> {
        let request = json!({ "op": "inspect", "selector": selector, "wantsSnapshot": wants_snapshot });
        let (found, posts) = self.execute(steps, |executor| executor.ask(request))?;
        let mut page: Page = serde_json::from_value(found).map_err(std::io::Error::from)?;
        let scrubber = self.harness.secrets.scrubber();
        let is_clean = |text: String| scrubber.bytes(text.as_bytes()) == text.as_bytes();
        // No secret may reach a file, and no text from the page may be taken for a variable.
        page.controls.retain(|control| {
            !control.label.contains("${") && is_clean(json!((&control.label, &control.ways)).to_string())
        });
        page.links.retain(|link| is_clean(link.path.clone()));
        page.titles.iter_mut().chain([&mut page.snapshot]).for_each(|text| scrubber.text(text));
        match is_clean(page.url.clone()) {
            true => Ok(Page { posts, ..page }),
            false => Err(RunError::Failed(
                InconclusiveKind::Page.because("the page's URL holds a secret, which no relation's file may"),
            )),
        }
    }

    fn execute<T>(
        &mut self,
        steps: &[Step],
        ask: impl FnOnce(&mut Executor) -> std::result::Result<T, RunError>,
    ) -> std::result::Result<(T, BTreeSet<String>), RunError> {
        let run = self.runner.ad_hoc_run(self.user, steps)?;
        self.app.prepare(self.harness, false)?;
        let executor =
            Executor::new(self.harness, self.app, ReadTarget { projection: "", relation: None }, None)?;
        let (loads, posts, answer) = executor.explore(&run, ask);
        self.loads += loads.max(1);
        if !posts.is_empty() && self.harness.settings.reset.is_some() {
            self.app.mark_dirty();
        }
        answer.map(|answer| (answer, posts))
    }
}

/// Reduces a path to a pattern without its last segment or its query values, such as `/product/*?colour`.
fn shape(path: &str) -> String {
    let (path, query) = path.split_once('?').unwrap_or((path, ""));
    let names: Vec<&str> = query.split('&').filter_map(|pair| pair.split('=').next()).collect();
    let folder = path
        .trim_end_matches('/')
        .rsplit_once('/')
        .map(|(folder, _)| folder)
        .filter(|folder| !folder.is_empty());
    format!("{}/*?{}", folder.filter(|_| query.is_empty()).unwrap_or(path), names.join("&"))
}
