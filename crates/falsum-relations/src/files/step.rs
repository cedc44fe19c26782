//! Defines the steps of a flow, and the locators by which a step finds an element.
//!
//! The names and doc comments of these types are published in `schemas/relations.schema.json`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::yaml::WithLine;

/// Defines a struct with the keys of a locator and some of its own. Serde's `flatten` would let unknown keys through.
macro_rules! with_locator_keys {
    ($(#[$about:meta])* $name:ident { $($(#[$meaning:meta])* $field:ident: $kind:ty,)* }) => {
        $(#[$about])*
        #[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
        #[serde(deny_unknown_fields, rename_all = "camelCase")]
        pub struct $name {
            pub role: Option<String>,
            /// The accessible name, with `role`.
            pub name: Option<String>,
            pub label: Option<String>,
            pub text: Option<String>,
            pub test_id: Option<String>,
            pub css: Option<String>,
            pub placeholder: Option<String>,
            pub alt: Option<String>,
            pub title: Option<String>,
            /// Match the whole text, and its case.
            pub exact: Option<bool>,
            /// Only elements that hold this text.
            pub has_text: Option<String>,
            /// Which of the visible matches, from 0; the last is -1.
            pub nth: Option<i32>,
            pub within: Option<Box<Locator>>,
            $($(#[$meaning])* pub $field: $kind,)*
        }

        impl $name {
            pub fn strategies(&self) -> impl Iterator<Item = &String> {
                let Self { role, label, text, test_id, css, placeholder, alt, title, .. } = self;
                [role, label, text, test_id, css, placeholder, alt, title].into_iter().flatten()
            }

            /// Says what is wrong with the locator. It may be left out unless `is_needed` is set.
            pub fn problem(&self, is_needed: bool) -> Option<&'static str> {
                match self.strategies().count() {
                    2.. => Some("a locator takes only one of role, label, text, testId, css, placeholder, alt and title; narrow it with `hasText` or `within`"),
                    _ if self.name.is_some() && self.role.is_none() => Some("`name` goes with `role`"),
                    0 if is_needed || self.within.is_some() => Some("a locator needs one of role, label, text, testId, css, placeholder, alt and title; put quotes around a value that starts with #"),
                    _ if self.strategies().any(|strategy| strategy.trim().is_empty()) => Some("a locator is empty"),
                    _ => self.within.as_ref().and_then(|outer| outer.problem(true)),
                }
            }
        }
    };
}
pub(super) use with_locator_keys;

with_locator_keys! {
    /// How to find elements, as in Playwright.
    Locator {}
}

with_locator_keys! {
    /// A control, and what to put in it.
    Entry {
        value: Option<String>,
        /// The variable of the environment that holds a secret value.
        env: Option<String>,
        /// Under `invalid`: the error that the page shows for this value.
        error: Option<Locator>,
    }
}

with_locator_keys! {
    /// A key to press, in a control or wherever the focus is.
    Key {
        key: String,
    }
}

with_locator_keys! {
    /// Keeps a text for later steps, as `${name}`. With no locator, it is the page's URL.
    Capture {
        r#as: String,
        attribute: Option<String>,
        /// A regular expression. Its first group, or else its match, is what counts.
        pattern: Option<String>,
    }
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Step {
    Goto(String),
    Click(Locator),
    DoubleClick(Locator),
    Hover(Locator),
    Check(Locator),
    Uncheck(Locator),
    Fill(Entry),
    Select(Entry),
    Press(Key),
    Reload,
    Back,
    WaitFor(Locator),
    WaitGone(Locator),
    Capture(Capture),
    /// Goes on as this user, in a new browser context.
    As(String),
    /// The steps of a named flow.
    Flow(String),
    /// Moves the clock forward by a time such as `90s`, `5m` or `2d`.
    Clock(String),
}

pub type Flow = Vec<WithLine<Step>>;

impl Step {
    pub fn problem(&self) -> Option<&'static str> {
        match self {
            Self::Click(target)
            | Self::DoubleClick(target)
            | Self::Hover(target)
            | Self::Check(target)
            | Self::Uncheck(target)
            | Self::WaitFor(target)
            | Self::WaitGone(target) => target.problem(true),
            Self::Fill(entry) | Self::Select(entry) if entry.value.is_some() == entry.env.is_some() => {
                Some("this step takes either `value` or `env`; an empty value is written \"\"")
            }
            Self::Fill(entry) | Self::Select(entry) => {
                entry.problem(true).or_else(|| entry.error.as_ref()?.problem(true))
            }
            Self::Press(key) => key.problem(false),
            Self::Capture(capture) if !is_variable(&capture.r#as) => {
                Some("`as` takes a name of letters, digits and underscores")
            }
            Self::Capture(capture) => capture.problem(false),
            Self::Clock(time) if falsum_sandbox::parse_time(time).is_none() => {
                Some("this is not a time such as 90s, 5m, 2h or 7d")
            }
            Self::Goto(url) if url.trim().is_empty() => Some("`goto` needs a path or a URL"),
            _ => None,
        }
    }
}

impl Entry {
    pub fn is_password(&self) -> bool {
        self.strategies().chain(&self.name).any(|strategy| strategy.to_lowercase().contains("passw"))
    }
}

pub fn is_variable(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_')
}
