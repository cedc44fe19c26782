//! Turns the texts that the browser has read into a [`Reading`]: the typed items and values that a projection asks for.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::amount::{Amount, NumberFormat};
use crate::files::definitions::{Field, Projection, Type};
use crate::files::yaml::WithLine;

/// A page, or all the pages of a list, as the browser reports it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RawReading {
    pub url: String,
    pub status: u16,
    pub number_format: NumberFormat,
    pub rows: Vec<Row>,
    pub values: BTreeMap<String, String>,
    /// A value that more than one element matches.
    pub ambiguous: Option<String>,
    pub count: Option<String>,
    /// The names of the signs that are visible.
    pub signs: Vec<String>,
    pub pages: u32,
    /// Why the list could not be read to its end.
    pub problem: Option<String>,
    /// The problem is only that it has more pages than may be read.
    pub is_capped: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Row {
    pub key: Option<String>,
    pub fields: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum PageKind {
    #[default]
    Content,
    Error,
    Login,
    Blocked,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    Text(String),
    Amount(Amount),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Item {
    pub key: String,
    pub fields: BTreeMap<String, Value>,
}

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Reading {
    pub url: String,
    pub status: u16,
    pub kind: PageKind,
    /// `None` unless the projection reads a list.
    pub items: Option<Vec<Item>>,
    pub count: Option<usize>,
    pub values: BTreeMap<String, Value>,
    pub shows_empty_state: bool,
    pub pages: u32,
    #[serde(skip)]
    pub(crate) signs: Vec<String>,
    #[serde(skip)]
    pub(crate) keys_may_repeat: bool,
    #[serde(skip)]
    pub(crate) is_kind_only: bool,
}

impl RawReading {
    pub fn has(&self, sign: &str) -> bool {
        self.signs.iter().any(|name| name == sign)
    }

    pub fn kind(&self) -> PageKind {
        let has_data =
            !self.rows.is_empty() || !self.values.is_empty() || self.has("empty") || self.has("maySee");
        match self.status {
            _ if self.has("login") => PageKind::Login,
            _ if self.has("blocked") || self.has("refusal") => PageKind::Blocked,
            401 => PageKind::Login,
            403 | 429 | 451 => PageKind::Blocked,
            400.. => PageKind::Error,
            _ if self.has("error") => PageKind::Error,
            _ if self.has("password") && !has_data => PageKind::Login,
            _ => PageKind::Content,
        }
    }
}

impl Reading {
    /// Fails if the page is not what the projection expects. With `counts_only`, the items are not read.
    pub(crate) fn new(
        raw_reading: &RawReading,
        projection: &Projection,
        excluded: &[&str],
        counts_only: bool,
    ) -> Result<Self, String> {
        raw_reading.problem.clone().map_or(Ok(()), Err)?;
        let typed = |name: &str, text: &str, field: Option<&WithLine<Field>>| match field
            .and_then(|field| field.r#type)
        {
            None | Some(Type::Text) => Ok(Value::Text(text.to_owned())),
            Some(kind) => Amount::parse(text, &raw_reading.number_format, kind == Type::Money)
                .map(Value::Amount)
                .map_err(|cause| format!("in `{name}`, {cause}")),
        };
        let all_typed = |texts: &BTreeMap<String, String>, fields: &BTreeMap<String, WithLine<Field>>| {
            let kept = texts.iter().filter(|(name, _)| !excluded.contains(&name.as_str()));
            kept.map(|(name, text)| Ok((name.clone(), typed(name, text, fields.get(name))?)))
                .collect::<Result<_, String>>()
        };
        let item = |(index, row): (usize, &Row)| {
            let key = row.key.as_deref().filter(|key| !key.is_empty());
            let key = key.ok_or_else(|| format!("item {} has no key", index + 1))?;
            let key = typed("key", key, projection.key.as_ref())?.to_string();
            Ok::<_, String>(Item { key, fields: all_typed(&row.fields, &projection.fields)? })
        };
        let count = raw_reading.count.as_ref().map(|text| {
            let amount = Amount::parse(text, &raw_reading.number_format, false)
                .map_err(|cause| format!("in `count`, {cause}"))?;
            amount.as_count().ok_or_else(|| format!("the count {text:?} is not a whole number"))
        });
        // The page of an empty list need not show a number where its count would be.
        let count =
            count.filter(|count| !raw_reading.has("empty") || count.as_ref().is_ok_and(|count| *count > 0));
        let reads_items = projection.items.is_some() && !counts_only;
        let reading = Self {
            url: raw_reading.url.clone(),
            status: raw_reading.status,
            kind: raw_reading.kind(),
            items: reads_items
                .then(|| raw_reading.rows.iter().enumerate().map(item).collect())
                .transpose()?,
            count: count.transpose()?,
            values: all_typed(&raw_reading.values, &projection.values)?,
            shows_empty_state: raw_reading.has("empty"),
            pages: raw_reading.pages,
            signs: raw_reading.signs.clone(),
            keys_may_repeat: projection.repeats,
            is_kind_only: projection.kind_only,
        };
        let rows = raw_reading.rows.len();
        let ambiguous = raw_reading.ambiguous.as_deref().filter(|name| !excluded.contains(name));
        match reading.count {
            _ if reading.kind != PageKind::Content => Ok(reading),
            _ if ambiguous.is_some() => Err(format!(
                "several elements match `{}`; read them as `items`, or add `nth`, `exact` or `within`",
                ambiguous.unwrap_or_default()
            )),
            _ if rows > 0 && reading.shows_empty_state => Err(
                "the page shows items and its empty state at once; if it has widened the search, add a guard"
                    .to_owned(),
            ),
            Some(count) if count != rows && (!counts_only || reading.shows_empty_state) => {
                Err(format!("the page states {count} items, and {rows} were read"))
            }
            None if rows > 0 && projection.count.is_some() => {
                Err("the page does not show its `count`".to_owned())
            }
            _ => Ok(reading),
        }
    }

    /// Finds a field or value that must be compared, but that the page never shows.
    pub(crate) fn missing_field<'a>(
        &self,
        projection: &'a Projection,
        excluded: &[&str],
    ) -> Option<&'a String> {
        let is_required = |(name, field): &(&String, &WithLine<Field>)| {
            field.optional != Some(true) && !excluded.contains(&name.as_str())
        };
        let fields = projection.fields.iter().filter(|(name, _)| {
            !self.items().is_empty() && self.items().iter().all(|item| !item.fields.contains_key(*name))
        });
        let values = projection.values.iter().filter(|(name, _)| !self.values.contains_key(*name));
        fields
            .chain(values)
            .find(is_required)
            .map(|(name, _)| name)
            .filter(|_| self.is_content() && self.has_data())
    }

    pub(crate) fn items(&self) -> &[Item] {
        self.items.as_deref().unwrap_or_default()
    }

    pub(crate) fn size(&self) -> usize {
        self.items.as_ref().map_or(self.count.unwrap_or(0), Vec::len)
    }

    pub(crate) fn has(&self, sign: &str) -> bool {
        self.signs.iter().any(|name| name == sign)
    }

    pub(crate) fn is_content(&self) -> bool {
        self.kind == PageKind::Content
    }

    pub(crate) fn has_data(&self) -> bool {
        match (&self.items, self.count) {
            (None, None) if self.is_kind_only => self.is_content() && !self.has("maySee"),
            (None, None) => {
                !self.shows_empty_state
                    && self.values.values().any(|value| *value != Value::Text(String::new()))
            }
            _ => self.size() > 0,
        }
    }

    /// Whether the page shows nothing that the projection knows, not even its empty state.
    pub(crate) fn is_blank(&self) -> bool {
        let has_values = self.items.is_none() && !self.values.is_empty();
        self.is_content() && !self.has_data() && !self.shows_empty_state && !has_values && !self.has("maySee")
    }

    /// Two readings of the same things have equal contents, in whatever order their items are.
    pub(crate) fn contents(&self) -> (Vec<&Item>, usize, &BTreeMap<String, Value>) {
        let mut items: Vec<&Item> = self.items().iter().collect();
        items.sort();
        (items, self.size(), &self.values)
    }
}

impl fmt::Display for Reading {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut parts = Vec::new();
        if !self.is_content() || self.is_kind_only {
            parts.push(format!("{} page, status {}", self.kind, self.status));
        }
        match (&self.items, self.count) {
            _ if self.is_blank() => parts.push("nothing".to_owned()),
            (Some(items), _) if self.is_content() || !items.is_empty() => {
                parts.push(super::items(items.len()))
            }
            (None, Some(count)) => parts.push(format!("a count of {count}")),
            _ if self.shows_empty_state => parts.push("the empty state".to_owned()),
            _ => {}
        }
        parts.extend(self.values.iter().map(|(name, value)| format!("{name} = {value}")));
        out.write_str(&parts.join(", "))
    }
}

impl fmt::Display for PageKind {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Content => "a content",
            Self::Error => "an error",
            Self::Login => "a login",
            Self::Blocked => "a blocked",
        })
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Text(text) => out.write_str(text),
            Self::Amount(amount) => amount.fmt(out),
        }
    }
}

impl Serialize for Value {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}
