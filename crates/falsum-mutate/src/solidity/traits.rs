//! What a test may do that bears on how it can be run, found by following the names that functions mention.

use std::collections::{HashMap, HashSet};

use super::Solidity;
use crate::Language;
use crate::descent::{callee, name_of};
use crate::syntax::Node;
use crate::text::words;

/// What runs without being named.
const ROOTS: &[&str] =
    &["", "afterInvariant", "beforeTestSetup", "constructor", "fallback", "receive", "setUp"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Trait {
    /// It measures gas, or limits that of a call.
    CountsGas,
    /// It sends ether with no more gas than the stipend.
    GivesStipend,
    ReadsCode,
    /// It may get at contracts that it does not import.
    LoadsFiles,
    /// It writes files, runs programs, asks a node or reads the clock.
    ReachesOut,
}

#[derive(Default)]
struct Function {
    mentions: HashSet<String>,
    traits: HashSet<Trait>,
}

/// The functions of one file, by name.
pub struct Traits(HashMap<String, Function>);

fn of_word(word: Node) -> Option<Trait> {
    let after = &word.source()[word.span().end..];
    let is_compared_with_zero = |rest: &str| {
        let rest = rest.trim_start_matches(['=', '!', '>', ' ']);
        rest.starts_with('0') && !rest[1..].starts_with(char::is_alphanumeric)
    };
    let call = word.parent().filter(|call| call.kind() == "yul_call");
    Some(match word.text() {
        "gasleft" | "lastCallGas" | "snapshotGasLastCall" | "startSnapshotGas" => Trait::CountsGas,
        "gas" if word.role() == "name" && call.is_none() && word.parent_is(&["field"]) => Trait::CountsGas,
        // Passing on all gas is no measure of it.
        "gas"
            if call
                .is_some_and(|call| !call.parent().is_some_and(|outer| name_of(outer).ends_with("call"))) =>
        {
            Trait::CountsGas
        }
        "call" | "delegatecall" | "staticcall"
            if call.is_some_and(|call| {
                call.named_children().nth(1).is_some_and(|gas| name_of(gas) != "gas")
            }) =>
        {
            Trait::CountsGas
        }
        "code"
            if word.role() == "property"
                && !after.strip_prefix(".length").is_some_and(is_compared_with_zero) =>
        {
            Trait::ReadsCode
        }
        // Such an address is a hash of the code.
        "salt"
            if word.role() == "name"
                && word.lineage().nth(3).is_some_and(|outer| outer.kind() == "options_expression") =>
        {
            Trait::ReadsCode
        }
        "codehash" | "codesize" | "create2" | "creationCode" | "extcodecopy" | "extcodehash"
        | "runtimeCode" => Trait::ReadsCode,
        "deployCode" | "getCode" | "getDeployedCode" | "readFile" | "readFileBinary" | "readLine" => {
            Trait::LoadsFiles
        }
        "copyFile" | "createDir" | "createFork" | "createSelectFork" | "ffi" | "removeDir" | "removeFile"
        | "rpc" | "setEnv" | "tryFfi" | "unixTime" | "writeFile" | "writeFileBinary" | "writeJson"
        | "writeLine" | "writeToml" => Trait::ReachesOut,
        _ => return None,
    })
}

impl Traits {
    pub fn read(text: &str) -> Self {
        let (syntax, mut functions) = (Solidity.parse(text), HashMap::<String, Function>::new());
        for item in syntax.root().subtree().filter(|node| node.is(&["function", "constant", "ERROR"])) {
            let name = if item.kind() == "function" { name_of(item) } else { "" };
            let function = functions.entry(name.to_owned()).or_default();
            let parts =
                item.children().filter(|part| !["name", "parameters", "results"].contains(&part.role()));
            for node in parts.flat_map(Node::subtree) {
                if node.children().next().is_none() {
                    // A signature in a text names a function too.
                    function.mentions.extend(words(node.text()).map(str::to_owned));
                    function.traits.extend(of_word(node));
                } else if node.kind() == "call_expression" && ["send", "transfer"].contains(&callee(node)) {
                    let is_of_ether =
                        node.field("arguments").is_some_and(|list| list.named_children().count() == 1);
                    function.traits.extend(is_of_ether.then_some(Trait::GivesStipend));
                }
            }
        }
        Self(functions)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Whether it has code that runs when ether is sent.
    pub fn receives(&self) -> bool {
        self.0.contains_key("receive") || self.0.contains_key("fallback")
    }

    /// All that the functions in `files` may do, from a test on.
    pub fn of_test(files: &[&Self], test: &str) -> HashSet<Trait> {
        let mut waiting: Vec<&str> = ROOTS.iter().copied().chain([test]).collect();
        let (mut seen, mut traits): (HashSet<&str>, _) = (waiting.iter().copied().collect(), HashSet::new());
        while let Some(name) = waiting.pop() {
            for function in files.iter().filter_map(|file| file.0.get(name)) {
                traits.extend(&function.traits);
                waiting.extend(function.mentions.iter().map(String::as_str).filter(|word| seen.insert(word)));
            }
        }
        traits
    }
}
