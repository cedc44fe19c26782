//! Compares the lists and values that the runs have read, for the templates of groups A and B.

use super::difference::repeats;
use super::{
    CheckResult, Comparison, Difference, NotPassed, Observation, Reading, Value, items, vacuous, violated,
};
use crate::catalogue::Template;

fn keys(reading: &Reading) -> impl DoubleEndedIterator<Item = &String> {
    reading.items().iter().map(|item| &item.key)
}

/// Returns the reading if the page shows content. An error or login page must not count as an empty list.
fn list(observation: &Observation) -> CheckResult<&Reading> {
    let page = &observation.page;
    let unreadable =
        || NotPassed::unreadable(format!("{} shows {page}, at {}", observation.title(), page.url));
    page.is_content().then_some(page).ok_or_else(unreadable)
}

/// What `part` has that `whole` has not.
fn outside(whole: &Reading, part: &Reading) -> Option<Difference> {
    let difference = Difference { missing: Vec::new(), ..Difference::of_items(whole.items(), part.items()) };
    (!difference.is_empty() || part.size() > whole.size()).then_some(difference)
}

impl Comparison<'_> {
    fn applies_filter(&self) -> CheckResult {
        if self.has_no_effect(self.follow_ups[0]) {
            return vacuous(
                "the follow-up asks the app for nothing new, and shows the same; add the step that applies it",
            );
        }
        Ok(())
    }

    pub(super) fn narrows(&self) -> CheckResult<String> {
        self.applies_filter()?;
        let (wide, narrow) = (&self.source.page, list(self.follow_ups[0])?);
        let figures = format!("{}, then {}", items(wide.size()), narrow.size());
        outside(wide, narrow).map_or(Ok(figures.clone()), |difference| {
            violated(difference, format!("the added filter shows what the source does not: {figures}"))
        })
    }

    pub(super) fn widens(&self) -> CheckResult<String> {
        self.applies_filter()?;
        let (narrow, wide) = (&self.source.page, list(self.follow_ups[0])?);
        let figures = format!("{}, then {}", items(narrow.size()), wide.size());
        let difference =
            Difference { extra: Vec::new(), ..Difference::of_items(narrow.items(), wide.items()) };
        if difference.is_empty() && wide.size() >= narrow.size() {
            return Ok(figures);
        }
        violated(difference, format!("the wider list lacks what the source shows: {figures}"))
    }

    pub(super) fn commutes(&self) -> CheckResult<String> {
        let (first, second) = (self.source, self.follow_ups[0]);
        if first.raw.was_loaded && second.raw.was_loaded && first.page.url == second.page.url {
            return vacuous(format!("both orders load {}, so the state is in the URL", first.page.url));
        }
        let figures = self.all_equal()?;
        if self.relation.ordered {
            self.in_order(keys(&first.page), "the same")?
        }
        Ok(figures)
    }

    pub(super) fn sorts(&self) -> CheckResult<String> {
        let (source, figures) = (&self.source.page, self.all_equal()?);
        if source.size() < 2 {
            return vacuous("one item has no order");
        } else if self.relation.reversed {
            self.in_order(keys(source).rev(), "the reverse")?;
        } else if source.items.is_some() && keys(source).eq(keys(&self.follow_ups[0].page)) {
            return vacuous("sorting left the order as it was");
        }
        Ok(figures)
    }

    fn in_order<'a>(&self, expected: impl Iterator<Item = &'a String>, order: &str) -> CheckResult {
        let places =
            (1..).zip(expected.zip(keys(&self.follow_ups[0].page))).filter(|(_, (old, new))| old != new);
        let changed: Vec<String> =
            places.map(|(place, (old, new))| format!("place {place}: {old} → {new}")).collect();
        if changed.is_empty() {
            return Ok(());
        }
        violated(
            Difference { changed, is_of_order: true, ..Difference::default() },
            format!("the items are the same, but not in {order} order"),
        )
    }

    /// Checks that the parts make up the source's list: none shows a foreign or repeated item, and no item is left
    /// over.
    pub(super) fn adds_up(&self) -> CheckResult<String> {
        let (whole, names_part) = (&self.source.page, self.relation.template == Template::A8);
        let parts =
            self.follow_ups.iter().map(|observation| list(observation)).collect::<CheckResult<Vec<_>>>()?;
        let sizes: Vec<String> = parts.iter().map(|part| part.size().to_string()).collect();
        let (sum, is_sample) =
            (parts.iter().map(|part| part.size()).sum::<usize>(), parts.len() < self.relation.parts.len());
        let figures = |sign| format!("{} {sign} {}", whole.size(), sizes.join(" + "));
        let union = |count: usize| parts[..count].iter().flat_map(|part| part.items());
        for (index, observation) in self.follow_ups.iter().enumerate().filter(|_| names_part) {
            let repeated = if whole.keys_may_repeat { Vec::new() } else { repeats(union(index + 1)) };
            let leak = outside(whole, parts[index]).or((!repeated.is_empty()).then(Difference::default));
            if let Some(difference) = leak {
                let summary = format!(
                    "“{}” leaks: it shows what the source does not, or another part does",
                    observation.raw.name
                );
                return violated(Difference { repeated, ..difference }, summary);
            }
        }
        let mut difference = Difference::of_items(whole.items(), union(parts.len()));
        (difference.repeated, difference.extra) =
            difference.extra.into_iter().partition(|key| keys(whole).any(|own| own == key));
        difference.missing.retain(|_| !is_sample);
        match difference.is_empty() {
            true if is_sample && sum == 0 => vacuous("the parts in this sample are empty"),
            true if is_sample && sum <= whole.size() => {
                let names: Vec<&str> =
                    self.follow_ups.iter().map(|observation| observation.raw.name.as_str()).collect();
                Ok(format!("{} in a sample of the parts: {}", figures('≥'), names.join(", ")))
            }
            true if sum == whole.size() => Ok(figures('=')),
            _ if sum == whole.size() => {
                violated(difference, format!("the sizes add up, but not the items: {}", figures('=')))
            }
            _ => violated(difference, format!("the parts do not make up the whole: {}", figures('≠'))),
        }
    }

    /// Returns what an action has changed. If it has changed nothing, the relation is vacuous.
    fn has_effect(&self, without: &Observation, with: &Observation, action: &str) -> CheckResult<Difference> {
        let change = Difference::between(list(without)?, list(with)?);
        if change.is_empty() {
            vacuous(format!("{action} left {} as it was", without.page))
        } else {
            Ok(change)
        }
    }

    fn adds_nothing_new(&self, added: &Reading) -> CheckResult {
        let change = Difference::of_items(self.source.page.items(), added.items());
        if change.extra.is_empty() && change.missing.is_empty() && !change.changed.is_empty() {
            return Err(NotPassed::Skipped(format!("the item was there before: {}", change.changed[0])));
        }
        Ok(())
    }

    pub(super) fn round_trips(&self) -> CheckResult<String> {
        self.has_effect(self.source, self.control, "adding")?;
        self.adds_nothing_new(&self.control.page)?;
        self.equals(self.follow_ups[0])?;
        Ok(format!("{}; then {}; then as before", self.source.page, self.control.page))
    }

    pub(super) fn is_idempotent(&self) -> CheckResult<String> {
        self.has_effect(self.control, self.source, "the action")?;
        self.all_equal()
    }

    pub(super) fn grows(&self) -> CheckResult<String> {
        let (before, after, name) = (&self.source.page, list(self.follow_ups[0])?, self.relation.subtotal());
        if before.size() + after.size() == 0 {
            return vacuous("the list is empty before and after");
        }
        self.adds_nothing_new(after)?;
        let change = Difference::between(before, after);
        let figures = format!("{before}; then {after}");
        if change.extra.len() != 1 || !change.missing.is_empty() {
            return violated(change, format!("adding an item did not give exactly one more line: {figures}"));
        }
        match (before.values.get(name), after.values.get(name)) {
            (Some(Value::Amount(old)), Some(Value::Amount(new))) if old.unit != new.unit => {
                Err(NotPassed::unreadable(format!("the currency has changed: {figures}")))
            }
            (Some(Value::Amount(old)), Some(Value::Amount(new))) if new.is_below(old) => {
                violated(Difference { extra: Vec::new(), ..change }, format!("the subtotal fell: {figures}"))
            }
            (old, Some(_)) if old.is_some() || before.size() == 0 => Ok(figures),
            _ => vacuous(format!("`{name}` is not shown")),
        }
    }
}
