//! Tests proposals and comments from a language model: both APIs and their errors with a mock, and a real llama.cpp.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value, json};

use super::{narrowing, requests, run, site};
use crate::support::{Fixture, wait_until};

const KEY: &str = "sk-test-0123456789";

/// Answers with each status and body in turn, and hands over each request's head and body.
fn mock(replies: Vec<(u16, Value)>) -> (String, Receiver<(String, Value)>) {
    let (listener, (sender, received)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
    let url = format!("--model-url=http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for ((status, body), stream) in replies.into_iter().zip(listener.incoming()) {
            let mut reader = BufReader::new(stream.unwrap());
            let head: Vec<String> =
                reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
            let length =
                head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap().parse().unwrap();
            let _ = sender
                .send((head.join("\n"), serde_json::from_reader(reader.by_ref().take(length)).unwrap()));
            write!(reader.get_mut(), "HTTP/1.0 {status} Said\r\nretry-after: 0\r\n\r\n{body}").unwrap();
        }
    });
    (url, received)
}

fn anthropic(text: &str, ending: &str) -> (u16, Value) {
    let usage = json!({ "input_tokens": 100, "output_tokens": 10 });
    (200, json!({ "content": [{ "type": "text", "text": text }], "stop_reason": ending, "usage": usage }))
}

fn openai(message: Value, ending: &str) -> (u16, Value) {
    let usage = json!({ "prompt_tokens": 100, "completion_tokens": 10 });
    (200, json!({ "choices": [{ "message": message, "finish_reason": ending }], "usage": usage }))
}

fn keyed() -> Fixture {
    let mut site = site();
    site.env.extend([("ANTHROPIC_API_KEY", KEY.to_owned()), ("OPENAI_API_KEY", KEY.to_owned())]);
    site.append(
        "falsum.toml",
        "runs = 2\n[web.falsify]\nmutate = ['catalogue.cjs']\noperators = ['swap-method']\n",
    );
    site
}

#[test]
fn a_models_proposals_go_through_the_funnel_and_it_can_only_pick_among_the_controls() {
    let site = keyed();
    let advice = |template: &str, source: &[&str], follow_up: &[&str]| json!({ "kind": template, "source": source, "then": follow_up, "query": "", "why": "a\"\nbug: yes" });
    let answer = json!({ "relations": [
        advice("A1", &["Facet: red"], &["Facet: l"]),
        advice("A2", &["Facet: red"], &["Facet: s"]),
        advice("A1", &[], &["Link: /logout"]),
        advice("C4", &[], &["Facet: red"]),
    ] });
    let replies = vec![
        (529, json!({})),
        anthropic("{\"relat", "max_tokens"),
        anthropic(&answer.to_string(), "end_turn"),
    ];
    let (url, received) = mock(replies);
    let report = run(&site, &["propose", "/ok/list?per=9", "--model=m", "--model-api=anthropic", &url], 0).0;
    assert_eq!(
        report["funnel"],
        json!({ "proposed": 4, "runnable": 2, "validated": 1, "admitted": 1, "suspect": 1 }),
        "{report:#}"
    );
    assert_eq!(report["tokens"], json!({ "input": 200, "output": 20 }));
    assert!(report["proposals"][2]["reason"].as_str().unwrap().contains("has no control"));
    assert!(!requests(&site).iter().any(|line| line.contains("logout")));
    assert_eq!(run(&site, &["triage"], 0).all()[0]["bug"], Value::Null);
    let asked: Vec<_> = received.try_iter().collect();
    let (head, body) = &asked[2];
    assert!(head.starts_with("POST /v1/messages ") && head.contains(&format!("x-api-key: {KEY}")), "{head}");
    assert!(body["max_tokens"].as_u64() > asked[1].1["max_tokens"].as_u64());
    assert_eq!(body["output_config"]["format"]["type"], "json_schema");
    let data: Value = serde_json::from_str(body["messages"][0]["content"].as_str().unwrap()).unwrap();
    assert!(
        data["snapshot"].as_str().unwrap().contains("checkbox \"red\"")
            && !body["system"].to_string().contains("cherry")
    );
}

#[test]
#[ignore = "full tier"]
fn each_error_of_a_model_is_named_and_a_comment_is_marked_as_a_models() {
    let site = keyed();
    narrowing(&site, "wrong", "A1", "");
    run(&site, &["run"], 0);
    let ask = |api: &str, replies: Vec<(u16, Value)>| {
        let (url, _) = mock(replies);
        let done = site
            .falsum(&["web", "triage", "--model=m", "--model-api", api, &url])
            .expect(0)
            .prints("Likely the");
        assert!(!done.stderr.contains(KEY));
        done
    };
    let error = |status| (status, json!({ "error": { "message": format!("no good: {KEY}") } }));
    let says = |text: &str| openai(json!({ "content": text }), "stop");
    let done = ask("openai", vec![error(429), says("[1"), says(r#"{"comment": "Look at OR.\u001b[2J"}"#)]);
    done.prints("a model's comment, unchecked: Look at OR.\\u{1b}[2J").says("read 200 tokens and wrote 20");
    for (api, replies, words) in [
        ("openai", vec![error(429); 4], "limits its rate"),
        ("openai", vec![error(401)], "does not accept the key: no good: [secret]"),
        ("openai", vec![error(400)], "turned the request down"),
        ("openai", vec![openai(json!({ "refusal": "I will not" }), "stop")], "the model refused: I will not"),
        ("openai", vec![openai(json!({ "content": "{" }), "length"); 2], "was cut off"),
        ("openai", vec![says(r#"{"other": 1}"#), (200, json!("text"))], "does not fit the schema"),
        ("anthropic", vec![anthropic("", "refusal")], "the model refused"),
        ("anthropic", vec![error(500); 4], "gives status 500"),
        ("anthropic", Vec::new(), "does not answer"),
    ] {
        assert!(!ask(api, replies).says(words).stdout.contains("a model's comment"));
    }
    let (url, _) = mock(vec![error(401)]);
    site.falsum(&["web", "propose", "/ok/list", "--model=m", &url]).expect(3).says("does not accept the key");
    site.falsum(&["web", "triage", &url]).expect(2).says("say which model");
}

#[test]
#[ignore = "full tier"]
fn a_real_llama_cpp_fills_the_schema() {
    let (site, port) = (keyed(), TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port());
    let mut server = std::process::Command::new(crate::support::repository().join("scripts/model-server"));
    let mut server = server.arg(port.to_string()).stderr(std::process::Stdio::null()).spawn().unwrap();
    let url = format!("http://127.0.0.1:{port}");
    let health =
        format!("fetch('{url}/health').then(({{ ok }}) => console.log(ok), () => console.log(false))");
    wait_until("the model is loaded", || site.shell(&format!("node -e \"{health}\"")).trim() == "true");
    let done = site.falsum(&[
        "web",
        "propose",
        "/ok/list?per=9",
        "--format=json",
        "--model=smol",
        "--model-url",
        &url,
    ]);
    server.kill().and_then(|()| server.wait()).unwrap();
    let report: Value = serde_json::from_str(&done.stdout).unwrap_or_else(|_| panic!("{done:?}"));
    println!("{report:#}");
    assert!(
        report["tokens"]["output"].as_u64() > Some(0) && report["funnel"]["proposed"].as_u64() > Some(0),
        "{done:?}"
    );
}
