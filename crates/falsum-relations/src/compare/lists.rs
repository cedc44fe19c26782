//! The operators of groups A and B, which hold between what two runs read.

use super::finding::repeats;
use super::{Case, Finding, Objection, Reading, Ruling, Sight, Value, items, vacuous, violated};
use crate::catalogue::Template;

fn keys(reading: &Reading) -> impl DoubleEndedIterator<Item = &String> {
    reading.items().iter().map(|item| &item.key)
}

/// A page that refuses has no list, which is not the same as an empty one.
fn list(sight: &Sight) -> Ruling<&Reading> {
    let page = &sight.page;
    let unread = || Objection::unread(format!("{} shows {page}, at {}", sight.title(), page.url));
    page.is_content().then_some(page).ok_or_else(unread)
}

/// What `part` has that `whole` has not.
fn outside(whole: &Reading, part: &Reading) -> Option<Finding> {
    let finding = Finding { missing: Vec::new(), ..Finding::of_items(whole.items(), part.items()) };
    (!finding.is_empty() || part.size() > whole.size()).then_some(finding)
}

impl Case<'_> {
    fn applies_filter(&self) -> Ruling {
        if self.is_idle(self.follow_ups[0]) {
            return vacuous(
                "the follow-up asks the app for nothing new, and shows the same; add the step that applies it",
            );
        }
        Ok(())
    }

    pub(super) fn narrows(&self) -> Ruling<String> {
        self.applies_filter()?;
        let (wide, narrow) = (&self.source.page, list(self.follow_ups[0])?);
        let figures = format!("{}, then {}", items(wide.size()), narrow.size());
        outside(wide, narrow).map_or(Ok(figures.clone()), |finding| {
            violated(finding, format!("the added filter shows what the source does not: {figures}"))
        })
    }

    pub(super) fn widens(&self) -> Ruling<String> {
        self.applies_filter()?;
        let (narrow, wide) = (&self.source.page, list(self.follow_ups[0])?);
        let figures = format!("{}, then {}", items(narrow.size()), wide.size());
        let finding = Finding { extra: Vec::new(), ..Finding::of_items(narrow.items(), wide.items()) };
        if finding.is_empty() && wide.size() >= narrow.size() {
            return Ok(figures);
        }
        violated(finding, format!("the wider list lacks what the source shows: {figures}"))
    }

    pub(super) fn commutes(&self) -> Ruling<String> {
        let (first, second) = (self.source, self.follow_ups[0]);
        if first.glance.was_loaded && second.glance.was_loaded && first.page.url == second.page.url {
            return vacuous(format!("both orders load {}, so the state is in the URL", first.page.url));
        }
        let figures = self.stays()?;
        if self.relation.ordered {
            self.in_order(keys(&first.page), "the same")?
        }
        Ok(figures)
    }

    pub(super) fn sorts(&self) -> Ruling<String> {
        let (source, figures) = (&self.source.page, self.stays()?);
        if source.size() < 2 {
            return vacuous("one item has no order");
        } else if self.relation.reversed {
            self.in_order(keys(source).rev(), "the reverse")?;
        } else if source.items.is_some() && keys(source).eq(keys(&self.follow_ups[0].page)) {
            return vacuous("sorting left the order as it was");
        }
        Ok(figures)
    }

    fn in_order<'a>(&self, expected: impl Iterator<Item = &'a String>, order: &str) -> Ruling {
        let places =
            (1..).zip(expected.zip(keys(&self.follow_ups[0].page))).filter(|(_, (old, new))| old != new);
        let changed: Vec<String> =
            places.map(|(place, (old, new))| format!("place {place}: {old} → {new}")).collect();
        if changed.is_empty() {
            return Ok(());
        }
        violated(
            Finding { changed, is_of_order: true, ..Finding::default() },
            format!("the items are the same, but not in {order} order"),
        )
    }

    /// Taking the parts out of S one by one leaves the rest at each step exactly if none leaks, and nothing is left.
    pub(super) fn adds_up(&self) -> Ruling<String> {
        let (whole, names_part) = (&self.source.page, self.relation.template == Template::A8);
        let parts = self.follow_ups.iter().map(|sight| list(sight)).collect::<Ruling<Vec<_>>>()?;
        let sizes: Vec<String> = parts.iter().map(|part| part.size().to_string()).collect();
        let (sum, is_sample) =
            (parts.iter().map(|part| part.size()).sum::<usize>(), parts.len() < self.relation.parts.len());
        let figures = |sign| format!("{} {sign} {}", whole.size(), sizes.join(" + "));
        let union = |count: usize| parts[..count].iter().flat_map(|part| part.items());
        for (index, sight) in self.follow_ups.iter().enumerate().filter(|_| names_part) {
            let repeated = if whole.keys_may_repeat { Vec::new() } else { repeats(union(index + 1)) };
            let leak = outside(whole, parts[index]).or((!repeated.is_empty()).then(Finding::default));
            if let Some(finding) = leak {
                let summary = format!(
                    "“{}” leaks: it shows what the source does not, or another part does",
                    sight.glance.name
                );
                return violated(Finding { repeated, ..finding }, summary);
            }
        }
        let mut finding = Finding::of_items(whole.items(), union(parts.len()));
        (finding.repeated, finding.extra) =
            finding.extra.into_iter().partition(|key| keys(whole).any(|own| own == key));
        finding.missing.retain(|_| !is_sample);
        match finding.is_empty() {
            true if is_sample && sum == 0 => vacuous("the parts in this sample are empty"),
            true if is_sample && sum <= whole.size() => {
                let names: Vec<&str> =
                    self.follow_ups.iter().map(|sight| sight.glance.name.as_str()).collect();
                Ok(format!("{} in a sample of the parts: {}", figures('≥'), names.join(", ")))
            }
            true if sum == whole.size() => Ok(figures('=')),
            _ if sum == whole.size() => {
                violated(finding, format!("the sizes add up, but not the items: {}", figures('=')))
            }
            _ => violated(finding, format!("the parts do not make up the whole: {}", figures('≠'))),
        }
    }

    /// Whether two runs that should differ by an action do.
    fn acts(&self, without: &Sight, with: &Sight, action: &str) -> Ruling<Finding> {
        let change = Finding::between(list(without)?, list(with)?);
        if change.is_empty() {
            vacuous(format!("{action} left {} as it was", without.page))
        } else {
            Ok(change)
        }
    }

    fn adds_nothing_new(&self, added: &Reading) -> Ruling {
        let change = Finding::of_items(self.source.page.items(), added.items());
        if change.extra.is_empty() && change.missing.is_empty() && !change.changed.is_empty() {
            return Err(Objection::Skipped(format!("the item was there before: {}", change.changed[0])));
        }
        Ok(())
    }

    pub(super) fn returns(&self) -> Ruling<String> {
        self.acts(self.source, self.control, "adding")?;
        self.adds_nothing_new(&self.control.page)?;
        self.equals(self.follow_ups[0])?;
        Ok(format!("{}; then {}; then as before", self.source.page, self.control.page))
    }

    pub(super) fn is_idempotent(&self) -> Ruling<String> {
        self.acts(self.control, self.source, "the action")?;
        self.stays()
    }

    pub(super) fn grows(&self) -> Ruling<String> {
        let (before, after, name) = (&self.source.page, list(self.follow_ups[0])?, self.relation.subtotal());
        if before.size() + after.size() == 0 {
            return vacuous("the list is empty before and after");
        }
        self.adds_nothing_new(after)?;
        let change = Finding::between(before, after);
        let figures = format!("{before}; then {after}");
        if change.extra.len() != 1 || !change.missing.is_empty() {
            return violated(change, format!("adding an item did not give exactly one more line: {figures}"));
        }
        match (before.values.get(name), after.values.get(name)) {
            (Some(Value::Amount(old)), Some(Value::Amount(new))) if old.unit != new.unit => {
                Err(Objection::unread(format!("the currency has changed: {figures}")))
            }
            (Some(Value::Amount(old)), Some(Value::Amount(new))) if new.is_below(old) => {
                violated(Finding { extra: Vec::new(), ..change }, format!("the subtotal fell: {figures}"))
            }
            (old, Some(_)) if old.is_some() || before.size() == 0 => Ok(figures),
            _ => vacuous(format!("`{name}` is not shown")),
        }
    }
}
