//! This table defines every template. In its texts, S is what the source shows, and F is what a follow-up shows.

use super::Cost::*;
use super::Template::*;
use super::TemplateInfo;

/// In the order of [`super::Template`].
#[rustfmt::skip]
pub const TEMPLATES: &[TemplateInfo] = &[
    TemplateInfo {
        template: A1, name: "narrow", cost: K0, follow_up: "adds a filter",
        must_hold: "F ⊆ S", vacuous_if: "the source is empty, or the follow-up does nothing",
        keys: &["narrow"], optional: &[], declarations: &[],
    },
    TemplateInfo {
        template: A2, name: "widen", cost: K0, follow_up: "allows another value, or takes the parent collection",
        must_hold: "F ⊇ S", vacuous_if: "the source is empty, or the follow-up does nothing",
        keys: &["widen", "widens"], optional: &[], declarations: &[],
    },
    TemplateInfo {
        template: A3, name: "commute", cost: K0, follow_up: "does the same actions in reverse order",
        must_hold: "F = S", vacuous_if: "the source is empty, or both orders load one URL",
        keys: &["actions"], optional: &["ordered"], declarations: &["independent"],
    },
    TemplateInfo {
        template: A4, name: "partition", cost: K2, follow_up: "runs once for each part",
        must_hold: "the union is S, and the sizes add up", vacuous_if: "the source is empty",
        keys: &["parts", "part"], optional: &["sample"], declarations: &["partition"],
    },
    TemplateInfo {
        template: A5, name: "same meaning", cost: K0, follow_up: "changes the case or spacing of the query",
        must_hold: "F = S", vacuous_if: "the source is empty",
        keys: &["query", "normalises"], optional: &[], declarations: &[],
    },
    TemplateInfo {
        template: A6, name: "presentation", cost: K0, follow_up: "changes page size, layout, viewport, currency or locale",
        must_hold: "F = S as sets", vacuous_if: "the source is empty",
        keys: &["presentation", "present"], optional: &["viewport", "locale"], declarations: &[],
    },
    TemplateInfo {
        template: A7, name: "sort", cost: K0, follow_up: "sorts another way",
        must_hold: "F = S as sets", vacuous_if: "the source is empty, or the order stays",
        keys: &["sort"], optional: &["reversed"], declarations: &[],
    },
    TemplateInfo {
        template: A8, name: "difference", cost: K2, follow_up: "runs once for each part, or with a filter and its negation",
        must_hold: "S less the first parts is the union of the rest", vacuous_if: "the source is empty",
        keys: &["filter", "negated"], optional: &["parts", "part", "sample"], declarations: &["partition"],
    },
    TemplateInfo {
        template: B1, name: "round trip", cost: K1, follow_up: "adds, then removes",
        must_hold: "F = S", vacuous_if: "adding changes nothing",
        keys: &["add", "remove"], optional: &[], declarations: &[],
    },
    TemplateInfo {
        template: B2, name: "repeat", cost: K1, follow_up: "does the action twice",
        must_hold: "F = S", vacuous_if: "the action changes nothing",
        keys: &["action"], optional: &["repeat"], declarations: &["idempotent"],
    },
    TemplateInfo {
        template: B3, name: "routes", cost: K0, follow_up: "takes another way to the same page",
        must_hold: "F = S", vacuous_if: "the source is empty",
        keys: &["route"], optional: &[], declarations: &[],
    },
    TemplateInfo {
        template: B4, name: "grow", cost: K1, follow_up: "adds a new item",
        must_hold: "one more line, and the subtotal does not fall", vacuous_if: "the list is empty before and after",
        keys: &["add"], optional: &["subtotal"], declarations: &["noPromotion"],
    },
    TemplateInfo {
        template: B5, name: "log in again", cost: K1, follow_up: "logs out, logs in and returns",
        must_hold: "F = S", vacuous_if: "the source is empty",
        keys: &["user", "then"], optional: &[], declarations: &["noGuestCart"],
    },
    TemplateInfo {
        template: B6, name: "other user", cost: K1, follow_up: "repeats the source as a user without the right",
        must_hold: "an error, or F ≠ S", vacuous_if: "the source is empty or refused",
        keys: &["user", "other"], optional: &["refusal"], declarations: &["noRight"],
    },
    TemplateInfo {
        template: C1, name: "same role", cost: K1, follow_up: "repeats the source as a peer",
        must_hold: "F = S", vacuous_if: "the source is empty",
        keys: &["user", "other"], optional: &[], declarations: &["peers"],
    },
    TemplateInfo {
        template: C2, name: "other's id", cost: K1, follow_up: "opens one user's resource as another",
        must_hold: "F ≠ S, and F is refused or may be seen", vacuous_if: "the owner sees nothing",
        keys: &["user", "other", "open"], optional: &["refusal", "maySee"], declarations: &[],
    },
    TemplateInfo {
        template: C3, name: "skipped step", cost: K1, follow_up: "leaves out a required step",
        must_hold: "a refusal, and the state as before", vacuous_if: "the whole flow is refused, or stores nothing",
        keys: &["required", "action", "refusal", "state"], optional: &[], declarations: &["orderRequired"],
    },
    TemplateInfo {
        template: C4, name: "single use", cost: K1, follow_up: "does the action twice",
        must_hold: "a refusal, and the state of S", vacuous_if: "the first use is refused, or changes nothing",
        keys: &["action", "refusal", "state"], optional: &[], declarations: &["singleUse"],
    },
    TemplateInfo {
        template: C5, name: "expiry", cost: K1, follow_up: "moves the clock to before and past the limit",
        must_hold: "before it F = S; past it F ≠ S and a refusal", vacuous_if: "the source is empty or refused",
        keys: &["limit", "then", "refusal"], optional: &[], declarations: &[],
    },
    TemplateInfo {
        template: C6, name: "logged out", cost: K1, follow_up: "replays the stored login after logging out",
        must_hold: "F ≠ S, and F is a login or public page", vacuous_if: "the source is empty or refused",
        keys: &["user"], optional: &["refusal", "maySee"], declarations: &[],
    },
    TemplateInfo {
        template: C7, name: "redundant", cost: K0, follow_up: "repeats a parameter or a filter",
        must_hold: "F = S", vacuous_if: "the source is empty, or the repeat does not reach the server",
        keys: &["parameter"], optional: &["again"], declarations: &[],
    },
    TemplateInfo {
        template: C8, name: "invalid input", cost: K1, follow_up: "breaks the rule of one field at a time",
        must_hold: "an error at that field, and the state as before", vacuous_if: "the valid form is refused, or stores nothing",
        keys: &["submit", "invalid", "state"], optional: &[], declarations: &["ruleRequired"],
    },
    TemplateInfo {
        template: C9, name: "odd input", cost: K1, follow_up: "adds quotes, markup or a long tail to the query",
        must_hold: "S or a controlled error, and no fault", vacuous_if: "the source is empty or has a fault itself, or the input is not sent",
        keys: &["query"], optional: &["refusal"], declarations: &[],
    },
    TemplateInfo {
        template: C10, name: "URL spelling", cost: K0, follow_up: "respells the last URL",
        must_hold: "S or 404", vacuous_if: "the source is empty, or no spelling reaches the server",
        keys: &["spellings"], optional: &[], declarations: &["policy"],
    },
];
