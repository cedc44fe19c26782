//! Describes each key and declaration of a template, for error messages and for the comments in new files.

const CLICK: &str = "\n  - click: { role: button, name: FILL-IN }";
const CHECK: &str = "\n  - check: { role: checkbox, name: FILL-IN }";
const GOTO: &str = "\n  - goto: /FILL-IN";
const SIGN: &str = " { text: FILL-IN }";

/// Returns what a template's key means, and an example of its value as YAML.
#[rustfmt::skip]
pub fn describe_key(name: &str) -> (&'static str, &'static str) {
    match name {
        "action" => ("the steps of the action, which end with the one that submits it", CLICK),
        "actions" => ("two or more lists of steps, which are done in this order and in reverse",
            "\n  - - check: { role: checkbox, name: FILL-IN }\n  - - check: { role: checkbox, name: FILL-IN }"),
        "add" => ("the steps that add an item that was not there", CLICK),
        "again" => ("in place of `parameter`, the steps that apply a filter a second time", CLICK),
        "filter" => ("the steps that apply a filter", GOTO),
        "invalid" => ("fields, each with a value that breaks its rule, and the error if the page does not tie it to the field",
            "\n  - { label: FILL-IN, value: FILL-IN, error: { text: FILL-IN } }"),
        "limit" => ("the time after which it expires", " 30m"),
        "locale" => ("the browser's locale in the follow-up", " de-DE"),
        "maySee" => ("a sign of a page that is open to this visitor", SIGN),
        "narrow" => ("the steps that add a filter, which the app must join with AND", CHECK),
        "negated" => ("the steps that apply the opposite filter", GOTO),
        "normalises" => ("what the app must ignore in the query: case, spacing or both", " [case]"),
        "open" => ("the steps that open the resource, by a value that the source has captured", "\n  - goto: /FILL-IN/${id}"),
        "ordered" => ("whether the order of the items must be the same too", " true"),
        "other" => ("the second user, or `anonymous`", " FILL-IN"),
        "parameter" => ("the query parameter to repeat in the source's last `goto`", " FILL-IN"),
        "part" => ("the steps that choose one part, with ${part} for its name", "\n  - check: { role: checkbox, name: \"${part}\" }"),
        "parts" => ("the names of parts that hold each item exactly once", " [FILL-IN, FILL-IN]"),
        "present" => ("the steps that change the presentation", "\n  - select: { label: FILL-IN, value: FILL-IN }"),
        "presentation" => ("what changes: page-size, layout, viewport, currency or locale", " page-size"),
        "query" => ("the text that the source uses as ${query}", " FILL-IN"),
        "refusal" => ("a sign that the app has refused", SIGN),
        "remove" => ("the steps that remove it again", CLICK),
        "repeat" => ("how it is repeated: in-turn (the default), reload, or at-once, which needs `then`", " reload"),
        "required" => ("the steps that must come before the action, which the follow-up leaves out", CLICK),
        "reversed" => ("whether the list must come out reversed, as when the sort key is unique", " true"),
        "route" => ("the whole of another way to the page", GOTO),
        "sample" => ("how many parts to try in one run; they take turns", " 2"),
        "sort" => ("the steps that sort another way", "\n  - select: { label: FILL-IN, value: FILL-IN }"),
        "spellings" => ("the spellings to try: trailing-slash, percent-encoding and case", " [trailing-slash, percent-encoding, case]"),
        "state" => ("where to read what the app has stored", "\n  projection: FILL-IN\n  steps:\n    - goto: /FILL-IN"),
        "submit" => ("the steps that submit the form, which the source has filled with valid values", CLICK),
        "subtotal" => ("which of the projection's `values` is the subtotal, if not `subtotal`", " total"),
        "then" => ("the steps that lead to the page to read, at the end of every run", GOTO),
        "user" => ("the user who does it", " FILL-IN"),
        "viewport" => ("the size of the window in the follow-up", " { width: 390, height: 844 }"),
        "widen" => ("the steps that allow another value, or go to the parent collection", CHECK),
        "widens" => ("what this tests: filter or collection", " filter"),
        _ => ("", ""),
    }
}

/// Returns the claim that an author makes with this declaration.
pub fn describe_declaration(name: &str) -> &'static str {
    match name {
        "idempotent" => "the action is meant to be idempotent",
        "independent" => "the actions are independent: no tabs, radios or exclusive facets",
        "noGuestCart" => "logging in has no guest's state to merge",
        "noPromotion" => "the subtotal is read before discounts, with no promotion active",
        "noRight" => "the other user is no supervisor, and has no way to this page",
        "orderRequired" => "the step is meant to be required",
        "partition" => "the data puts each item in exactly one part",
        "peers" => "neither user supervises the other, and `excludes` lists every per-user field",
        "policy" => "the app is meant to give the same page or 404 for these spellings",
        "ruleRequired" => "the fields' rules are required",
        "singleUse" => "the action is meant to work only once",
        _ => "",
    }
}
