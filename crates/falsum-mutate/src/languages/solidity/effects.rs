//! Finds what a Solidity test may do that limits how it can be run, such as measuring gas or writing files.
//!
//! It starts at the test and follows every name that a function mentions, so it may report too much.

use std::collections::{HashMap, HashSet};

use super::Solidity;
use crate::Language;
use crate::parser::{callee, name_of};
use crate::syntax::Node;
use crate::text::words;

/// The functions that run without being called by name. The empty name stands for code outside any function.
const ROOTS: &[&str] =
    &["", "afterInvariant", "beforeTestSetup", "constructor", "fallback", "receive", "setUp"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TestEffect {
    /// The test measures gas, or limits the gas of a call.
    CountsGas,
    /// The test sends ether with only the gas stipend.
    GivesStipend,
    ReadsCode,
    /// The test may load contracts that it does not import.
    LoadsFiles,
    /// The test writes files, runs programs, calls an RPC node or reads the clock.
    UsesOutsideWorld,
}

#[derive(Default)]
struct Function {
    mentions: HashSet<String>,
    effects: HashSet<TestEffect>,
}

/// The effects of each function in one file, by the function's name.
pub struct FileEffects(HashMap<String, Function>);

fn of_word(word: Node) -> Option<TestEffect> {
    let after = &word.source()[word.span().end..];
    let is_compared_with_zero = |rest: &str| {
        let rest = rest.trim_start_matches(['=', '!', '>', ' ']);
        rest.starts_with('0') && !rest[1..].starts_with(char::is_alphanumeric)
    };
    let call = word.parent().filter(|call| call.kind() == "yul_call");
    Some(match word.text() {
        "gasleft" | "lastCallGas" | "snapshotGasLastCall" | "startSnapshotGas" => TestEffect::CountsGas,
        "gas" if word.field_name() == "name" && call.is_none() && word.parent_is(&["field"]) => {
            TestEffect::CountsGas
        }
        // Forwarding all gas to a call does not measure it.
        "gas"
            if call
                .is_some_and(|call| !call.parent().is_some_and(|outer| name_of(outer).ends_with("call"))) =>
        {
            TestEffect::CountsGas
        }
        "call" | "delegatecall" | "staticcall"
            if call.is_some_and(|call| {
                call.named_children().nth(1).is_some_and(|gas| name_of(gas) != "gas")
            }) =>
        {
            TestEffect::CountsGas
        }
        "code"
            if word.field_name() == "property"
                && !after.strip_prefix(".length").is_some_and(is_compared_with_zero) =>
        {
            TestEffect::ReadsCode
        }
        // The address of a contract that is created with a salt depends on its code.
        "salt"
            if word.field_name() == "name"
                && word.ancestors().nth(3).is_some_and(|outer| outer.kind() == "options_expression") =>
        {
            TestEffect::ReadsCode
        }
        "codehash" | "codesize" | "create2" | "creationCode" | "extcodecopy" | "extcodehash"
        | "runtimeCode" => TestEffect::ReadsCode,
        "deployCode" | "getCode" | "getDeployedCode" | "readFile" | "readFileBinary" | "readLine" => {
            TestEffect::LoadsFiles
        }
        "copyFile" | "createDir" | "createFork" | "createSelectFork" | "ffi" | "removeDir" | "removeFile"
        | "rpc" | "setEnv" | "tryFfi" | "unixTime" | "writeFile" | "writeFileBinary" | "writeJson"
        | "writeLine" | "writeToml" => TestEffect::UsesOutsideWorld,
        _ => return None,
    })
}

impl FileEffects {
    pub fn read(text: &str) -> Self {
        let (syntax, mut functions) = (Solidity.parse(text), HashMap::<String, Function>::new());
        for item in syntax.root().subtree().filter(|node| node.is(&["function", "constant", "ERROR"])) {
            let name = if item.kind() == "function" { name_of(item) } else { "" };
            let function = functions.entry(name.to_owned()).or_default();
            let parts = item
                .children()
                .filter(|part| !["name", "parameters", "results"].contains(&part.field_name()));
            for node in parts.flat_map(Node::subtree) {
                if node.children().next().is_none() {
                    // A signature in a string names a function too.
                    function.mentions.extend(words(node.text()).map(str::to_owned));
                    function.effects.extend(of_word(node));
                } else if node.kind() == "call_expression" && ["send", "transfer"].contains(&callee(node)) {
                    let is_of_ether =
                        node.field("arguments").is_some_and(|list| list.named_children().count() == 1);
                    function.effects.extend(is_of_ether.then_some(TestEffect::GivesStipend));
                }
            }
        }
        Self(functions)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Whether the file has code that runs when ether is sent to it.
    pub fn can_receive_ether(&self) -> bool {
        self.0.contains_key("receive") || self.0.contains_key("fallback")
    }

    /// The effects of every function in `files` that a test may call.
    pub fn of_test(files: &[&Self], test: &str) -> HashSet<TestEffect> {
        let mut waiting: Vec<&str> = ROOTS.iter().copied().chain([test]).collect();
        let (mut seen, mut effects): (HashSet<&str>, _) = (waiting.iter().copied().collect(), HashSet::new());
        while let Some(name) = waiting.pop() {
            for function in files.iter().filter_map(|file| file.0.get(name)) {
                effects.extend(&function.effects);
                waiting.extend(function.mentions.iter().map(String::as_str).filter(|word| seen.insert(word)));
            }
        }
        effects
    }
}
