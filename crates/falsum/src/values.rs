//! Values that are read the same way from a flag and from `falsum.toml`.

use std::borrow::Cow;
use std::str::FromStr;
use std::time::Duration;

use falsum_core::Verdict;
use falsum_mutate::Operator;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, de};

/// Reads a TOML string or number with the parser that the flag uses.
#[derive(Clone, Copy, Debug)]
pub struct Parsed<T>(pub T);

impl<T: FromStr> FromStr for Parsed<T> {
    type Err = T::Err;

    fn from_str(text: &str) -> Result<Self, T::Err> {
        text.trim().parse().map(Self)
    }
}

impl<'de, T: FromStr<Err = String>> Deserialize<'de> for Parsed<T> {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        match toml::Value::deserialize(source)? {
            toml::Value::String(text) => text.parse(),
            other => other.to_string().parse(),
        }
        .map_err(de::Error::custom)
    }
}

impl<T> JsonSchema for Parsed<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Parsed".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["string", "number"] })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Time(pub Duration);

impl FromStr for Time {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        falsum_sandbox::parse_time(text).map(Self).ok_or_else(|| {
            format!("`{text}` is not a time above zero and up to a year, such as 30, 90s, 5m or 2h")
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Percent(pub f64);

impl FromStr for Percent {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let value = text.trim_end_matches('%').parse().ok().filter(|value| (0.0..=100.0).contains(value));
        value.map(Self).ok_or_else(|| format!("`{text}` is not a percentage from 0 to 100"))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Jobs(pub usize);

impl FromStr for Jobs {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let count = text.parse().ok().filter(|count| (1..=256).contains(count));
        count.map(Self).ok_or_else(|| format!("`{text}` is not a number of workers from 1 to 256"))
    }
}

/// An operator, or with `all` the mutants that the default set leaves out.
#[derive(Clone, Copy, Debug)]
pub struct OperatorChoice(pub Option<Operator>);

impl FromStr for OperatorChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.eq_ignore_ascii_case("all") {
            Ok(Self(None))
        } else {
            text.parse().map(|operator| Self(Some(operator)))
        }
    }
}

/// A verdict, a status of the report schema, or a word for several.
#[derive(Clone, Debug)]
pub struct Status(pub Vec<Verdict>);

impl FromStr for Status {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let word = text.to_lowercase();
        let is_meant = |verdict: &Verdict| match word.as_str() {
            "all" => true,
            "detected" => verdict.is_detected(),
            "undetected" => verdict.is_undetected(),
            "pending" => *verdict == Verdict::Pending,
            _ => verdict.name() == word || verdict.status().eq_ignore_ascii_case(text),
        };
        let verdicts: Vec<Verdict> = Verdict::ALL.into_iter().filter(is_meant).collect();
        if verdicts.is_empty() {
            let names = Verdict::ALL.map(Verdict::name).join(", ");
            return Err(format!("`{text}` is not a status; use {names}, detected, undetected or all"));
        }
        Ok(Self(verdicts))
    }
}
