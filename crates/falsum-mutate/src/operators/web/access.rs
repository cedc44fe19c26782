//! Faults in who may do what: a guard that is left out, and a session that outlives its end.

use super::{Call, DROPS, Edit, Place, is_function, key_of, mentions, plain};
use crate::Operator::{self, DropGuard, DropInvalidation};
use crate::operators::with_comma;
use crate::syntax::Node;

/// Parts of the names of what checks a right.
const RIGHTS: &[&str] = &[
    "authenticated",
    "authoris",
    "authoriz",
    "canaccess",
    "hasperm",
    "hasrole",
    "isadmin",
    "isowner",
    "isstaff",
    "loggedin",
    "loginrequired",
    "permission",
    "requireadmin",
    "requireauth",
    "requirelogin",
    "requirerole",
    "staffmember",
    "useguards",
];
/// Whole names, which are too short to look for within others.
const GUARDS: &[&str] = &[
    "allow",
    "auth",
    "authenticate",
    "authmiddleware",
    "authrequired",
    "jwtrequired",
    "roles",
    "userpassestest",
];
const OWNERS: &[&str] = &["currentuser", "owner.id", "ownerid", "request.user", "user.id", "userid"];
const ROUTES: &[&str] = &["all", "delete", "get", "patch", "post", "put", "use"];
const ENDINGS: &[&str] = &["clearcookie", "cyclekey", "deletecookie", "logout", "logoutuser", "signout"];
/// These end a session if one is named before or after them.
const REMOVALS: &[&str] =
    &["clear", "del", "destroy", "flush", "invalidate", "pop", "regenerate", "remove", "revoke"];
const FORCING: &[Operator] = &[Operator::ConditionFalse, Operator::ConditionTrue];

/// Whether a decorator or a middleware, with or without arguments, checks a right.
pub fn is_guard(node: Node) -> bool {
    // The TypeScript compiler writes `(0, module.Name)(…)`.
    let callee = node.field("function").unwrap_or(node).text().trim_end_matches(')');
    let name = plain(callee.rsplit(['.', ':']).next().unwrap_or_default());
    name.chars().all(char::is_alphanumeric)
        && (GUARDS.contains(&name.as_str()) || RIGHTS.iter().any(|part| name.contains(part)))
}

pub fn in_call(place: &mut Place, call: &Call) {
    let arguments = call.arguments();
    let Some((last, earlier)) = arguments.split_last() else { return };
    if call.receiver.is_some()
        && ROUTES.contains(&call.word.as_str())
        && earlier.first().is_some_and(|path| path.is(place.tables.text))
    {
        for guard in earlier.iter().filter(|argument| is_guard(**argument)) {
            place.push(Edit::within(DropGuard, call.node, with_comma(*guard), ""));
        }
    }
    let is_plain =
        key_of(*last).is_none() && !last.text().starts_with(['.', '*']) && !last.text().ends_with("...");
    let names_handler = is_function(*last) || (mentions(*last, &["view", "handle"]) && is_plain);
    if earlier.is_empty() && names_handler && is_guard(call.node) && place.call_around().is_some() {
        place.push(Edit::new(DropGuard, call.node, last.text()));
    }
}

pub fn at(place: &mut Place) {
    let (node, calls) = (place.node, &place.droppable);
    let installs =
        |call: &Call| call.word == "use" && call.arguments().iter().any(|argument| is_guard(*argument));
    let is_compiled_decorator = || {
        let list = node.parent().filter(|list| list.kind() == "array").and_then(Node::parent);
        list.and_then(|list| place.call(list.parent()?)).is_some_and(|call| call.name.text() == "__decorate")
    };
    if calls.iter().any(ends_session) || (node.kind() == "delete_statement" && mentions(node, &["session"])) {
        place.claim(DropInvalidation, DROPS);
    } else if calls.iter().any(|call| is_guard(call.node) || installs(call)) {
        place.claim(DropGuard, &DROPS[..1]);
    } else if is_compiled_decorator() && is_guard(node) {
        place.push(Edit::new(DropGuard, node, "undefined"));
    } else if place.has(FORCING) && asks_for_right(place) {
        place.claim(DropGuard, FORCING);
    }
}

/// Whether the node names a right, other than in a text, or asks whose something is.
fn asks_for_right(place: &Place) -> bool {
    let node = place.node;
    let is_quoted = || node.subtree().any(|part| part.is(place.tables.text) && mentions(part, RIGHTS));
    (mentions(node, RIGHTS) && !is_quoted())
        || (mentions(node, OWNERS) && mentions(node, &["==", "!=", "equal"]))
}

fn ends_session(call: &Call) -> bool {
    let removes = REMOVALS.iter().any(|verb| call.word.starts_with(verb));
    ENDINGS.contains(&call.word.as_str())
        || (removes
            && call.node.field("function").is_some_and(|callee| mentions(callee, &["session", "token"])))
}
