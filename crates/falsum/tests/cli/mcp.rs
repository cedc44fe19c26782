//! `mcp`: the official client on a published crate, and clients that misbehave or vanish.

use std::io::{BufRead, BufReader, Lines, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::support::{Fixture, finish, repository, runners, wait_until};

pub struct Client {
    server: Child,
    replies: Lines<BufReader<ChildStdout>>,
}

impl Client {
    pub fn start(project: &Fixture) -> Self {
        let mut server =
            project.command(&["mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut client = Self { replies: BufReader::new(server.stdout.take().unwrap()).lines(), server };
        let about = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } });
        assert_eq!(client.request("initialize", about)["result"]["serverInfo"]["name"], "falsum");
        client.send(r#"{ "jsonrpc": "2.0", "method": "notifications/initialized" }"#);
        client
    }

    fn send(&mut self, line: &str) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    fn exchange(&mut self, line: &str) -> Value {
        self.send(line);
        serde_json::from_str(&self.replies.next().unwrap().unwrap()).unwrap()
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.exchange(&json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }).to_string())
    }

    /// The reply, or the text of its error.
    fn start_tool(&mut self, name: &str, arguments: Value) -> Result<Value, String> {
        let reply = self.request("tools/call", json!({ "name": name, "arguments": arguments }));
        match reply["error"]["message"].as_str().or(reply["result"]["content"][0]["text"].as_str()) {
            Some(text) if reply["result"]["structuredContent"].is_null() => Err(text.to_owned()),
            _ => Ok(reply["result"]["structuredContent"].clone()),
        }
    }

    pub fn call(&mut self, name: &str, arguments: Value) -> Result<Value, String> {
        let reply = self.start_tool(name, arguments)?;
        if reply["state"] == "running" {
            self.call("poll", json!({ "job": reply["job"] }))
        } else {
            Ok(reply)
        }
    }
}

#[test]
fn the_official_client_goes_from_plan_through_run_and_triage_to_verify() {
    // Falsum depends on strsim, so Cargo has fetched it.
    let metadata = Command::new("cargo")
        .args(["metadata", "--format-version=1", "--locked"])
        .current_dir(repository())
        .output();
    let metadata: Value = serde_json::from_slice(&metadata.unwrap().stdout).unwrap();
    let package =
        metadata["packages"].as_array().unwrap().iter().find(|package| package["name"] == "strsim").unwrap();
    let project = Fixture::empty("strsim");
    falsum_sandbox::copy_folder(
        Path::new(package["manifest_path"].as_str().unwrap()).parent().unwrap(),
        &project.root,
    )
    .unwrap();
    project.write("falsum.toml", "severity = ['high']\nargs = ['--tests']\n");
    project.commit();
    let line = project
        .read("src/lib.rs")
        .lines()
        .position(|line| line.contains("an error if the strings have"))
        .unwrap()
        + 1;
    let mut agent = Command::new("node");
    agent
        .arg(repository().join("crates/falsum/tests/agent.cjs"))
        .args([env!("CARGO_BIN_EXE_falsum"), &format!("src/lib.rs:{line}")]);
    agent.current_dir(&project.root).env("NODE_PATH", runners().join("node_modules"));
    finish(agent.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()).expect(0);
}

#[test]
fn a_malformed_request_gets_an_error_that_names_the_cause_and_the_server_goes_on() {
    let project = crate::decisions::shipping();
    let mut client = Client::start(&project);
    assert_eq!(client.exchange("{ not json")["error"]["code"], -32700);
    let shapeless = client.exchange(r#"{ "id": 7, "params": 3 }"#);
    assert_eq!((&shapeless["id"], &shapeless["error"]["code"]), (&json!(7), &json!(-32600)));
    assert!(client.exchange(&"x".repeat(5 << 20))["error"]["message"].as_str().unwrap().contains("4 MiB"));
    assert_eq!(client.request("nothing/here", json!({}))["error"]["code"], -32601);
    assert_eq!(client.request("tools/call", json!({ "arguments": 3 }))["error"]["code"], -32602);
    for (tool, arguments, problem) in [
        ("accept", json!({}), "for a person"),
        ("show", json!({}), "missing field `id`"),
        ("triage", json!({ "maxTokens": "many" }), "maxTokens: invalid type"),
        ("run", json!({ "testCmd": "true" }), "unknown field `testCmd`"),
        ("run", json!({ "paths": ["--test-cmd=true"] }), "is no path"),
        ("run", json!({ "paths": ["nowhere"] }), "matches no source file"),
        ("plan", json!({ "budget": "soon" }), "`soon` is not a time"),
        ("show", json!({ "id": "4" }), "more than one mutant's id"),
        ("ask", json!({ "ids": ["zz"] }), "no mutant has the id `zz`"),
        ("poll", json!({ "job": 99 }), "there is no job 99"),
        ("web_submit", json!({ "yaml": "id: ../up" }), "will not do"),
    ] {
        let error = client.call(tool, arguments).unwrap_err();
        assert!(error.contains(problem), "{tool}: {error}");
    }
    drop(client.server.stdin.take());
    assert!(client.server.wait().unwrap().success());
}

#[test]
fn a_cancelled_run_a_closed_pipe_and_a_killed_server_leave_no_process_and_lose_no_verdict() {
    let project = Fixture::empty("project");
    project.write("src/a.js", (1..200).map(|n| format!("exports.f{n} = () => {n};\n")).collect::<String>());
    project.write(
        "falsum.toml",
        "jobs = 1\ntest-cmd = 'sleep 0.1; grep -q exports.f1 src/a.js'\ncomprehensive = true\n",
    );
    let judged = || {
        let status: Value =
            serde_json::from_str(&project.falsum(&["status", "--format=json"]).stdout).unwrap();
        status["judged"].as_u64().unwrap()
    };
    let mut before = 0;
    for ending in ["cancel", "close", "kill"] {
        let mut client = Client::start(&project);
        let job = client.start_tool("run", json!({})).unwrap()["job"].clone();
        wait_until("more is judged", || judged() > before);
        before = judged();
        match ending {
            "cancel" => {
                assert_eq!(client.call("cancel", json!({ "job": job })).unwrap()["state"], "cancelled")
            }
            "kill" => client.server.kill().unwrap(),
            _ => {}
        }
        drop(client.server.stdin.take());
        assert_eq!(client.server.wait().unwrap().success(), ending != "kill");
        wait_until("no process is left", || project.processes().is_empty());
        assert!((before..300).contains(&judged()));
        before = judged();
    }
}
