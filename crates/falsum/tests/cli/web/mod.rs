//! Tests `falsum web` in Chromium, against the small apps in `fixtures/web` and `fixtures/web-shop`.
//!
//! This file holds the helpers that write relations and read JSON reports.

mod admission;
mod agents;
mod examples;
mod failures;
mod files;
mod misleading_pages;
mod models;
mod propose;
mod reading;
mod running;
mod servers;
mod templates;
mod triage;

use serde_json::Value;

use crate::support::{Fixture, repository};

pub const PASSWORD: &str = "c0rrect \"horse\" & <battery>";

fn with_browser(mut fixture: Fixture) -> Fixture {
    fixture.env.push(("XDG_CACHE_HOME", repository().join(".tools/cache").display().to_string()));
    fixture
}

fn site() -> Fixture {
    let mut site = with_browser(Fixture::new("web"));
    site.env.push(("SITE_PASSWORD", PASSWORD.to_owned()));
    site
}

/// `text` has the keys after the template, with `; ` between them.
fn relation(site: &Fixture, id: &str, template: &str, text: &str) {
    let text = format!(
        "id: {id}\ntemplate: {template}\nanchoredOn: {{ code: it should }}\n{}\n",
        text.replace("; ", "\n")
    );
    site.write(&format!("relations/{id}.yaml"), text);
}

fn narrowing(site: &Fixture, id: &str, mode: &str, more: &str) {
    let flows =
        format!("source: [goto: '/{mode}/list?color=red']; narrow: [goto: '/{mode}/list?color=red&size=l']");
    relation(site, id, "A1", &format!("projection: products; {flows}; {more}"));
}

/// The app in `fixtures/web-shop`, with a relation that is falsified by a mutant that replaces AND with OR.
fn shop() -> Fixture {
    let shop = with_browser(Fixture::new("web-shop"));
    filters(&shop, "narrow", "color=red", "color=red&size=l");
    shop
}

fn filters(shop: &Fixture, id: &str, source: &str, follow_up: &str) {
    let flows = format!("source: [goto: '/list?{source}']; narrow: [goto: '/list?{follow_up}']");
    relation(shop, id, "A1", &format!("projection: products; {flows}"));
}

struct Outcomes(Value);

fn run(site: &Fixture, args: &[&str], code: i32) -> Outcomes {
    let done = site.falsum(&[&["web"], args, &["--format", "json"]].concat()).expect(code);
    Outcomes(serde_json::from_str(&done.stdout).unwrap_or_else(|_| panic!("{done:?}")))
}

impl Outcomes {
    fn all(&self) -> &[Value] {
        self.0["relations"].as_array().unwrap()
    }

    fn of(&self, id: &str) -> &Value {
        self.all().iter().find(|outcome| outcome["id"] == id).unwrap()
    }

    /// Asserts that a relation is admitted by a mutant whose diff has these words, and returns that.
    #[track_caller]
    fn admits(&self, id: &str, words: &str) -> &Value {
        let (result, evidence) = (self.of(id), &self.of(id)["falsifiedBy"][0]);
        assert!(
            result["conclusion"] == "admitted" && evidence["diff"].as_str().unwrap().contains(words),
            "{result:#}"
        );
        evidence
    }

    /// Each is an id, its verdict, and some words of the reason.
    #[track_caller]
    fn assert(&self, expected: &[(&str, &str, &str)]) {
        let wrong = expected.iter().map(|(id, verdict, words)| {
            (id, verdict, words, &self.of(id)["verdict"], &self.of(id)["reason"])
        });
        let wrong: Vec<_> = wrong
            .filter(|(_, verdict, words, found, reason)| {
                found != *verdict || !reason.as_str().unwrap().contains(*words)
            })
            .collect();
        assert!(wrong.is_empty(), "{}", wrong.iter().map(|entry| format!("{entry:?}\n")).collect::<String>());
    }
}

fn requests(site: &Fixture) -> Vec<String> {
    app_log(site, "requests")
}

fn app_log(site: &Fixture, file: &str) -> Vec<String> {
    std::fs::read_to_string(site.base.path().join("notes").join(file))
        .unwrap_or_default()
        .lines()
        .map(str::to_owned)
        .collect()
}
