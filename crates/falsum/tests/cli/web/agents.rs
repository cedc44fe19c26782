//! Tests how an agent writes relations: with the commands in the skill, and through MCP.

use serde_json::json;

use super::{filters, run, shop};
use crate::mcp::Client;
use crate::skills::commands;

#[test]
fn the_commands_of_the_skill_for_relations_run_in_their_order() {
    let mut shop = shop();
    shop.put_falsum_on_path();
    shop.append("falsum.toml", "operators = ['query-logic']\n");
    for line in commands(&shop, "falsum-write-relations") {
        shop.shell(&line.replace("NAME", "sizes").replace("URL", "/list"));
        if line.contains(" new ") {
            assert!(shop.read("relations/sizes.yaml").contains("FILL-IN"));
            filters(&shop, "sizes", "color=red", "color=red&size=l");
        }
    }
    assert_eq!(run(&shop, &["check"], 0).of("sizes")["state"], "admitted");
}

#[test]
fn a_submitted_relation_is_admitted_only_by_a_mutant_and_a_broken_one_is_not_kept() {
    let shop = shop();
    shop.append("falsum.toml", "operators = ['query-logic']\n");
    let (mut client, theirs) = (Client::start(&shop), shop.read("relations/narrow.yaml"));
    let mut submit = |yaml: &str| client.call("web_submit", json!({ "yaml": yaml }));
    assert!(submit(&theirs).unwrap_err().contains("exists already"));
    let ours = theirs.replace("id: narrow", "id: ours");
    assert!(submit(&ours.replace("A1", "Z9")).unwrap_err().contains("is not saved"));
    assert!(!shop.root.join("relations/ours.yaml").exists());
    let conclusion = |reply: serde_json::Value| reply["result"]["items"][0]["conclusion"].clone();
    assert_eq!(conclusion(submit(&ours).unwrap()), "admitted");
    let checked = client.call("web_check", json!({})).unwrap();
    assert_eq!(checked["result"]["items"][1]["state"], "admitted", "{checked:#}");
    let templates = client.call("web_templates", json!({})).unwrap();
    assert_eq!(
        (templates["result"]["items"].as_array().unwrap().len(), &templates["result"]["nextOffset"]),
        (5, &json!(5))
    );
}

#[test]
#[ignore = "full tier"]
fn each_other_web_command_answers_through_mcp() {
    let shop = shop();
    shop.append("falsum.toml", "operators = ['query-logic']\n");
    let mut client = Client::start(&shop);
    for (tool, arguments, key) in [
        ("web_peek", json!({ "url": "/list" }), "key"),
        ("web_validate", json!({ "relations": ["narrow"] }), "verdict"),
        ("web_falsify", json!({}), "conclusion"),
        ("web_run", json!({}), "verdict"),
        ("web_report", json!({}), "id"),
    ] {
        let reply = client.call(tool, arguments).unwrap();
        assert!(reply["result"]["items"][0][key].is_string(), "{tool}: {reply:#}");
    }
    assert_eq!(client.call("web_triage", json!({})).unwrap()["result"]["total"], 0);
    let proposed = client.call("web_propose", json!({ "url": "/list", "pages": 10 })).unwrap();
    assert!(proposed["result"]["facts"]["funnel"].is_object(), "{proposed:#}");
}
