//! Walking an app within a limit of page loads: finding its lists, and seeing what their controls do.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use serde_json::json;

use super::page::{Control, Kind, Link, List, Page, Route};
use crate::compare::Reading;
use crate::files::definitions::Projection;
use crate::files::step::Step;
use crate::hindrance::HindranceKind;
use crate::session::unfiled;
use crate::stage::{App, Mishap, Performer, Stage, Subject};
use crate::{Error, Result, Session};

const MOST_LISTS: usize = 3;
/// Links that stand together, and URLs of one shape, lead to pages of one kind.
const MOST_ALIKE: usize = 2;
/// A longer list is not read to its end to try a projection.
const TRIED_PAGES: u32 = 4;

pub struct Explorer<'a> {
    pub session: &'a Session<'a>,
    stage: &'a Stage<'a>,
    app: &'a App,
    user: Option<&'a str>,
    pub loads: u32,
    most_loads: u32,
    /// Of those, how many may be spent by now.
    allowed: u32,
    was_cut_short: bool,
}

impl<'a> Explorer<'a> {
    pub fn new(
        session: &'a Session,
        stage: &'a Stage,
        app: &'a App,
        user: Option<&'a str>,
        most_loads: u32,
    ) -> Self {
        Self { session, stage, app, user, loads: 0, most_loads, allowed: most_loads, was_cut_short: false }
    }

    /// Allows one of this many equal shares of the page loads that are left.
    pub fn share_budget(&mut self, shares: usize) {
        self.allowed = self.loads + self.most_loads.saturating_sub(self.loads).div_ceil(shares as u32);
    }

    /// Leaves the app as it was.
    pub fn finish(self, notes: &mut Vec<String>) -> Result<()> {
        notes.extend(
            self.was_cut_short
                .then(|| "some controls were not tried; --pages allows more page loads".to_owned()),
        );
        self.app.tidy(self.stage).map_err(unfiled)
    }

    /// Goes breadth first, on up to a third of the page loads.
    pub fn find_lists(&mut self, url: &str, wants_snapshot: bool) -> Result<Vec<List>> {
        let (mut queue, mut later) = (VecDeque::from([url.to_owned()]), VecDeque::new());
        let (mut alike, mut widest) = (HashMap::<String, usize>::new(), BTreeMap::<String, Page>::new());
        self.share_budget(3);
        while let Some(path) =
            queue.pop_front().or_else(|| later.pop_front()).filter(|_| self.loads < self.allowed)
        {
            let mut step = format!("Exploring {path}");
            self.stage.secrets.scrubber().text(&mut step);
            self.session.announce(step);
            let page = match self.survey(&[Step::Goto(path.clone())], None, wants_snapshot) {
                Ok(page) if page.status < 400 => page,
                Ok(page) if path == url => {
                    return Err(Error::CannotJudge(format!("{url} gives status {}", page.status)));
                }
                Err(mishap) if path == url || matches!(mishap, Mishap::Fatal(_)) => {
                    return Err(unfiled(mishap));
                }
                _ => continue,
            };
            // The same path with another query is this list again.
            let is_elsewhere = |link: &&Link| {
                let (path, query) = link.path.split_once('?').unwrap_or((&link.path, ""));
                page.list.is_none() || query.is_empty() || page.url.split('?').next() != Some(path)
            };
            alike.insert(page.url.clone(), MOST_ALIKE);
            for Link { path, group, is_in_item } in page.links.iter().filter(is_elsewhere) {
                let group = format!("{} {}", page.url, if *is_in_item { "items" } else { group });
                let limits = [(path.clone(), 1), (shape(path), MOST_ALIKE), (group, 2 * MOST_ALIKE)];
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
        let has_controls =
            |page: &Page| [Kind::Facet, Kind::Sort].iter().any(|kind| page.of_kind(*kind).next().is_some());
        let is_searched = |page: &Page| page.of_kind(Kind::Search).next().is_some() && page.size() >= 5;
        let mut pages: Vec<_> = widest
            .into_iter()
            .filter(|(_, page)| is_paged(page) || has_controls(page) || is_searched(page))
            .collect();
        pages.sort_by_key(|(_, page)| (!is_paged(page), std::cmp::Reverse(page.size())));
        pages
            .into_iter()
            .take(MOST_LISTS)
            .filter_map(|(selector, page)| self.project(selector, page).transpose())
            .collect()
    }

    /// Of the count and the empty state that were guessed, it keeps what the page bears out.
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
            let read = self.perform(&[Step::Goto(page.url.clone())], |performer| {
                performer.read(&brief, json!({ "signs": {} }))
            });
            let is_read = match read {
                Ok((shown, _)) => shown.is_capped || Reading::new(&shown, &projection, &[], false).is_ok(),
                Err(Mishap::Failed(_)) => false,
                Err(Mishap::Fatal(error)) => return Err(error),
            };
            if is_read {
                return Ok(Some(List { page, projection, selector }));
            }
        }
        Ok(None)
    }

    /// Uses a control after a route, in the first of its ways that changes the list. `query` is for a search.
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
            match self.survey(&route.flow(0, false), Some(&list.selector), false) {
                // A page may show at once what it has failed to store, and validation would hold nothing back.
                Ok(page)
                    if self.stage.settings.reset.is_none() && !page.posts.is_subset(&list.page.posts) =>
                {
                    break;
                }
                Ok(page)
                    if page.status < 400
                        && (page.titles != from.page.titles || page.size() != from.page.size()) =>
                {
                    return Ok(Some(Route { posts: !page.posts.is_subset(&list.page.posts), page, ..route }));
                }
                Err(Mishap::Fatal(error)) => return Err(error),
                _ => {}
            }
        }
        Ok(None)
    }

    fn survey(
        &mut self,
        steps: &[Step],
        selector: Option<&str>,
        wants_snapshot: bool,
    ) -> std::result::Result<Page, Mishap> {
        let request = json!({ "op": "survey", "selector": selector, "wantsSnapshot": wants_snapshot });
        let (found, posts) = self.perform(steps, |performer| performer.ask(request))?;
        let mut page: Page = serde_json::from_value(found).map_err(std::io::Error::from)?;
        let scrubber = self.stage.secrets.scrubber();
        let is_clean = |text: String| scrubber.bytes(text.as_bytes()) == text.as_bytes();
        // A secret belongs in no file, and the page's words must not pass for a variable.
        page.controls.retain(|control| {
            !control.label.contains("${") && is_clean(json!((&control.label, &control.ways)).to_string())
        });
        page.links.retain(|link| is_clean(link.path.clone()));
        page.titles.iter_mut().chain([&mut page.snapshot]).for_each(|text| scrubber.text(text));
        match is_clean(page.url.clone()) {
            true => Ok(Page { posts, ..page }),
            false => Err(Mishap::Failed(
                HindranceKind::Page.because("the page's URL holds a secret, which no relation's file may"),
            )),
        }
    }

    fn perform<T>(
        &mut self,
        steps: &[Step],
        ask: impl FnOnce(&mut Performer) -> std::result::Result<T, Mishap>,
    ) -> std::result::Result<(T, BTreeSet<String>), Mishap> {
        let run = self.session.visit(self.user, steps)?;
        self.app.prepare(self.stage, false)?;
        let performer =
            Performer::new(self.stage, self.app, Subject { projection: "", relation: None }, None)?;
        let (loads, posts, answer) = performer.explore(&run, ask);
        self.loads += loads.max(1);
        if !posts.is_empty() && self.stage.settings.reset.is_some() {
            self.app.note_write();
        }
        answer.map(|answer| (answer, posts))
    }
}

/// A path without its last name and its values, such as `/product/*?colour`.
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
