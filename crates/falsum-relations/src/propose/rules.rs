//! Proposes relations from the kind of each control: a facet narrows, a sort keeps the items, and a search ignores
//! case.
//!
//! A control is tried only to find values that show some items. Validation decides later whether the relation holds.

use std::collections::{BTreeMap, HashSet};

use super::draft::Draft;
use super::explorer::Explorer;
use super::page::{Control, ControlKind, List, Page, Route};
use crate::Result;
use crate::catalogue::Template::*;

/// Of each kind of control, this many are tried, and this many kept.
const MAX_TRIED: usize = 7;
const MAX_KEPT: usize = 3;

struct Rules<'a, 'e> {
    explorer: &'a mut Explorer<'e>,
    list: &'a List,
    whole: Route,
    drafts: Vec<Draft>,
}

type AppliedControl = (Control, Route);

pub fn drafts(explorer: &mut Explorer, list: &List) -> Result<Vec<Draft>> {
    let mut rules = Rules { explorer, list, whole: list.route(), drafts: Vec::new() };
    let facets = rules.narrowing(ControlKind::Facet)?;
    rules.facet_pairs(&facets)?;
    let searches = rules.searches()?;
    let links = rules.narrowing(ControlKind::Link)?;
    for (_, part) in [&links, &facets, &searches].into_iter().find_map(|used| used.first()).into_iter() {
        rules.drafts.push(Draft::new(A1, &rules.whole, part, "the whole list has what any part of it has"));
    }
    for (_, from) in links.iter().take(1).chain(searches.first()) {
        rules.narrow(from, facets.iter().map(|(control, _)| control))?;
    }
    rules.same_names(&links)?;
    let parts = [&links, &facets, &searches]
        .into_iter()
        .filter_map(|used| used.iter().find(|(_, route)| route.page.size() > 2));
    let lists: Vec<Route> =
        [rules.whole.clone()].into_iter().chain(parts.map(|(_, route)| route.clone())).collect();
    lists.iter().take(MAX_KEPT).try_for_each(|from| rules.sorts(from))?;
    rules.page_sizes()?;
    Ok(rules.drafts)
}

impl Rules<'_, '_> {
    fn follow(&mut self, from: &Route, control: &Control, query: Option<&str>) -> Result<Option<Route>> {
        self.explorer.follow(self.list, from, control, query)
    }

    fn is_part(&self, route: &Route) -> bool {
        (1..self.whole.page.size()).contains(&route.page.size())
    }

    /// Finds controls that narrow the list to a part of it. The groups take turns, the largest first, and a group is
    /// dropped once one of its controls fails.
    fn narrowing(&mut self, kind: ControlKind) -> Result<Vec<AppliedControl>> {
        let mut groups: BTreeMap<&str, Vec<&Control>> = BTreeMap::new();
        self.list
            .page
            .of_kind(kind)
            .for_each(|control| groups.entry(&control.group).or_default().push(control));
        // A link that stands alone is unlikely to be a category.
        groups.retain(|_, group| kind != ControlKind::Link || group.len() > 1);
        let mut turns: Vec<_> = groups
            .values()
            .flat_map(|group| {
                group.iter().enumerate().map(|(turn, control)| (turn, usize::MAX - group.len(), *control))
            })
            .collect();
        turns.sort_by_key(|(turn, smallness, _)| (*turn, *smallness));
        let (mut used, mut idle, mut tried, whole) = (Vec::new(), HashSet::new(), 0, self.whole.clone());
        for (.., control) in turns {
            if !idle.contains(&control.group) && tried < MAX_TRIED && used.len() <= MAX_KEPT {
                tried += 1;
                match self.follow(&whole, control, None)? {
                    Some(route) if self.is_part(&route) => used.push((control.clone(), route)),
                    _ => drop(idle.insert(&control.group)),
                }
            }
        }
        Ok(used)
    }

    fn facet_pairs(&mut self, facets: &[AppliedControl]) -> Result<()> {
        for (index, (first, from)) in
            facets.iter().enumerate().filter(|(_, (_, from))| from.page.size() > 1).take(MAX_KEPT)
        {
            let others =
                || facets.iter().cycle().skip(index + 1).take(facets.len() - 1).map(|(control, _)| control);
            if self.narrow(from, others().filter(|other| other.group != first.group))? {
                continue;
            }
            // Some apps join two values of one facet with AND, and others with OR.
            let Some(second) = others().find_map(|other| from.page.same_control(other)) else { continue };
            if let Some(both) =
                self.follow(from, second, None)?.filter(|both| both.page.same_control(first).is_none())
            {
                let template = if both.page.size() > from.page.size() { A2 } else { A1 };
                self.drafts.push(Draft::new(
                    template,
                    from,
                    &both,
                    "two values of one facet are joined this way",
                ));
            }
        }
        Ok(())
    }

    /// Adds the first of these facets that the page still offers. Returns whether there was one.
    fn narrow<'c>(&mut self, from: &Route, facets: impl Iterator<Item = &'c Control>) -> Result<bool> {
        for facet in facets.filter_map(|facet| from.page.same_control(facet)).take(2) {
            if let Some(both) = self.follow(from, facet, None)? {
                self.drafts.push(Draft::new(
                    A1,
                    from,
                    &both,
                    "a further filter leaves no more than there was",
                ));
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn searches(&mut self) -> Result<Vec<AppliedControl>> {
        let (Some(search), whole) = (self.list.page.of_kind(ControlKind::Search).next(), self.whole.clone())
        else {
            return Ok(Vec::new());
        };
        let mut used = Vec::new();
        for word in words(&whole.page).into_iter().take(MAX_KEPT) {
            if let Some(route) = self.follow(&whole, search, Some(&word))?.filter(|route| self.is_part(route))
            {
                self.drafts.extend(
                    (used.len() < 2).then(|| Draft::new(A5, &route, &route, "a search ignores case")),
                );
                used.push((search.clone(), route));
            }
        }
        Ok(used)
    }

    fn same_names(&mut self, links: &[AppliedControl]) -> Result<()> {
        let whole = self.whole.clone();
        let named = |(link, route): &'_ AppliedControl| {
            let facet = self
                .list
                .page
                .of_kind(ControlKind::Facet)
                .find(|facet| facet.label.eq_ignore_ascii_case(&link.label));
            Some((route.clone(), facet?.clone()))
        };
        for (by_link, facet) in links.iter().filter_map(named).take(2).collect::<Vec<_>>() {
            let by_facet = self.follow(&whole, &facet, None)?;
            self.drafts.extend(by_facet.map(|by_facet| {
                Draft::new(B3, &by_link, &by_facet, "a link and a filter have the same name")
            }));
        }
        Ok(())
    }

    /// Compares one sort order with the default order, and then with another one.
    fn sorts(&mut self, from: &Route) -> Result<()> {
        let mut from = from.clone();
        for _ in 0..2 {
            let (controls, mut next): (Vec<Control>, _) =
                (from.page.of_kind(ControlKind::Sort).cloned().collect(), None);
            for control in controls.iter().rev().take(MAX_KEPT) {
                if next.is_none() {
                    next = self.follow(&from, control, None)?;
                }
            }
            let Some(sorted) = next else { break };
            let titles = &from.page.titles;
            let is_reversed = titles.len() == from.page.size() && titles.iter().rev().eq(&sorted.page.titles);
            self.drafts.push(
                Draft::new(A7, &from, &sorted, "sorting changes the order alone").reversed(is_reversed),
            );
            from = sorted;
        }
        Ok(())
    }

    /// If no control sets the page size and nothing else is proposed, this still proposes to page through the list.
    fn page_sizes(&mut self) -> Result<()> {
        let whole = self.whole.clone();
        let resized = self
            .list
            .page
            .of_kind(ControlKind::Size)
            .next()
            .map(|size| self.follow(&whole, size, None))
            .transpose()?;
        let is_unread = self.drafts.is_empty() && whole.page.is_paged();
        let other = resized.flatten().or(is_unread.then(|| whole.clone()));
        self.drafts.extend(other.map(|other| {
            Draft::new(A6, &whole, &other, "the pages together have the same items however they are cut")
        }));
        Ok(())
    }
}

/// Picks words to search for: those in the most titles, but not in all of them.
fn words(page: &Page) -> Vec<String> {
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for title in &page.titles {
        let own: HashSet<String> = title.split_whitespace().map(str::to_lowercase).collect();
        let is_word = |word: &String| word.len() >= 3 && word.chars().all(char::is_lowercase);
        own.into_iter().filter(is_word).for_each(|word| *counts.entry(word).or_default() += 1);
    }
    let mut words: Vec<_> = counts.into_iter().filter(|(_, count)| *count < page.size()).collect();
    words.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    words.into_iter().map(|(word, _)| word).collect()
}
