//! The operators for access control. They remove a permission check, or the call that ends a session.

use super::{CALL_DROPPING, Call, NodeContext, folded, is_function, key_of, mentions};
use crate::Operator::{self, DropGuard, DropInvalidation};
use crate::edit::Edit;
use crate::operators::with_comma;
use crate::syntax::Node;

/// Words that appear in the names of permission checks.
const PERMISSION_WORDS: &[&str] = &[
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
/// Names of permission checks that must match in full, because they are too short to search for.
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
const LOGOUT_CALLS: &[&str] = &["clearcookie", "cyclekey", "deletecookie", "logout", "logoutuser", "signout"];
/// These end a session if the callee also mentions a session or a token.
const REMOVAL_VERBS: &[&str] =
    &["clear", "del", "destroy", "flush", "invalidate", "pop", "regenerate", "remove", "revoke"];
const CONDITION_FORCING: &[Operator] = &[Operator::ConditionFalse, Operator::ConditionTrue];

/// Whether a decorator or a middleware, with or without arguments, checks a permission.
pub fn is_guard(node: Node) -> bool {
    // The TypeScript compiler writes `(0, module.Name)(…)`.
    let callee = node.field("function").unwrap_or(node).text().trim_end_matches(')');
    let name = folded(callee.rsplit(['.', ':']).next().unwrap_or_default());
    name.chars().all(char::is_alphanumeric)
        && (GUARDS.contains(&name.as_str()) || PERMISSION_WORDS.iter().any(|part| name.contains(part)))
}

pub fn at_call(context: &mut NodeContext, call: &Call) {
    let arguments = call.arguments();
    let Some((last, earlier)) = arguments.split_last() else { return };
    if call.receiver.is_some()
        && ROUTES.contains(&call.folded_name.as_str())
        && earlier.first().is_some_and(|path| path.is(context.tables.text))
    {
        for guard in earlier.iter().filter(|argument| is_guard(**argument)) {
            context.push(Edit::within(DropGuard, call.node, with_comma(*guard), ""));
        }
    }
    let is_positional =
        key_of(*last).is_none() && !last.text().starts_with(['.', '*']) && !last.text().ends_with("...");
    let names_handler = is_function(*last) || (mentions(*last, &["view", "handle"]) && is_positional);
    if earlier.is_empty() && names_handler && is_guard(call.node) && context.call_around().is_some() {
        context.push(Edit::new(DropGuard, call.node, last.text()));
    }
}

pub fn at_node(context: &mut NodeContext) {
    let (node, calls) = (context.node, &context.droppable);
    let installs = |call: &Call| {
        call.folded_name == "use" && call.arguments().iter().any(|argument| is_guard(*argument))
    };
    let is_compiled_decorator = || {
        let list = node.parent().filter(|list| list.kind() == "array").and_then(Node::parent);
        list.and_then(|list| context.call(list.parent()?))
            .is_some_and(|call| call.name.text() == "__decorate")
    };
    if calls.iter().any(ends_session) || (node.kind() == "delete_statement" && mentions(node, &["session"])) {
        context.tag_existing(DropInvalidation, CALL_DROPPING);
    } else if calls.iter().any(|call| is_guard(call.node) || installs(call)) {
        context.tag_existing(DropGuard, &CALL_DROPPING[..1]);
    } else if is_compiled_decorator() && is_guard(node) {
        context.push(Edit::new(DropGuard, node, "undefined"));
    } else if context.has(CONDITION_FORCING) && checks_permission(context) {
        context.tag_existing(DropGuard, CONDITION_FORCING);
    }
}

/// Whether the node mentions a permission outside a string, or compares the owner of something.
fn checks_permission(context: &NodeContext) -> bool {
    let node = context.node;
    let is_quoted =
        || node.subtree().any(|part| part.is(context.tables.text) && mentions(part, PERMISSION_WORDS));
    (mentions(node, PERMISSION_WORDS) && !is_quoted())
        || (mentions(node, OWNERS) && mentions(node, &["==", "!=", "equal"]))
}

fn ends_session(call: &Call) -> bool {
    let removes = REMOVAL_VERBS.iter().any(|verb| call.folded_name.starts_with(verb));
    LOGOUT_CALLS.contains(&call.folded_name.as_str())
        || (removes
            && call.node.field("function").is_some_and(|callee| mentions(callee, &["session", "token"])))
}
