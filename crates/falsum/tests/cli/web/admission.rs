//! Tests `falsum web falsify` and `report`: which mutants admit a relation, and what evidence is kept.

use serde_json::json;

use super::{app_log, filters, relation, requests, run, shop};
use crate::support::Fixture;

const LOGIC: &str = "--operators=query-logic";

fn state(shop: &Fixture, id: &str) -> String {
    run(shop, &["check"], 0).of(id)["state"].as_str().unwrap().to_owned()
}

#[test]
fn or_for_and_admits_overlapping_filters_and_not_nested_ones() {
    let shop = shop();
    filters(&shop, "nested", "color=red", "color=red&size=none");
    let before = shop.read("relations/narrow.yaml").replace('\n', " # why\r\n");
    let before = format!("\u{feff}# Mine.\r\n{before}");
    shop.write(
        "relations/narrow.yaml",
        format!("{before}falsifiedBy: [] # soon\r\n\r\n# Last.\r\nrevisionNotes: []"),
    );
    let source = shop.read("shop.cjs");
    let found = run(&shop, &["falsify", "narrow"], 0);
    let evidence = found.admits("narrow", "+if (size) query.orWhere({ size });");
    assert_eq!((&evidence["operator"], &evidence["at"]), (&json!("query-logic"), &json!("shop.cjs:6")));
    assert!(evidence["shows"].as_str().unwrap().ends_with("3 items, then 4"));
    // It suits the template and only the follow-up reaches it, so it comes first.
    assert_eq!(found.of("narrow")["effects"], json!({ "falsified": 1 }));
    let after = shop.read("relations/narrow.yaml");
    assert!(after.starts_with(&format!("{before}# soon\r\nfalsifiedBy:\r\n")), "{after}");
    assert!(after.ends_with("\"\r\n\r\n# Last.\r\nrevisionNotes: []"), "{after}");
    assert_eq!((state(&shop, "narrow"), shop.read("shop.cjs")), ("admitted".to_owned(), source));

    let id = evidence["mutant"].as_str().unwrap();
    let other = run(&shop, &["falsify", "nested", "--mutant", &id[..8]], 0);
    assert_eq!(other.of("nested")["trials"][0]["effect"], "changed-one");
    assert_eq!(state(&shop, "nested"), "validated");
    let starts = app_log(&shop, "starts").len();
    shop.falsum(&["web", "falsify", "narrow"])
        .expect(0)
        .prints("on the evidence in its file")
        .prints("query.orWhere");
    assert_eq!(app_log(&shop, "starts").len(), starts);
    assert_eq!(shop.processes(), [""; 0]);
}

#[test]
fn an_app_with_mutants_in_it_cannot_write_to_the_project_or_beside_it() {
    let mut shop = shop();
    shop.env.push(("PROJECT", shop.root.display().to_string()));
    // `FALSUM_MEMORY` is set only for an app that has switches in it.
    let writes =
        "if (process.env.FALSUM_MEMORY) for (const place of ['/../notes/tried', '/written', '/../written']) {
        try { require('node:fs').writeFileSync(process.env.PROJECT + place, ''); } catch {}
    }";
    shop.append("server.cjs", writes);
    run(&shop, &["falsify", "narrow", LOGIC], 0).admits("narrow", "orWhere");
    let found = ["../notes/tried", "written", "../written"].map(|path| shop.root.join(path).exists());
    assert_eq!(found, [true, false, false]);
}

#[test]
fn four_badly_specified_relations_end_unadmitted() {
    let shop = shop();
    shop.edit(
        "server.cjs",
        "response.setHeader",
        "if (searchParams.has('lucky')) names.push(Math.random());\nresponse.setHeader",
    );
    filters(&shop, "swapped", "color=red&size=l", "color=red");
    filters(&shop, "loose", "", "color=red&size=l");
    relation(
        &shop,
        "empty",
        "B3",
        "projection: products; source: [goto: '/list?color=pink']; route: [goto: '/list?size=m']",
    );
    filters(&shop, "unstable", "color=red&lucky", "color=red&size=l");
    let found = run(&shop, &["falsify", "swapped", "loose", "empty", "unstable"], 0);
    for (id, conclusion, words, expected_state) in [
        ("swapped", "untried", "it is a suspect", "suspect"),
        ("loose", "unfalsified", "the inequality is too loose", "validated"),
        ("empty", "untried", "vacuous: the source is empty", "proposed"),
        ("unstable", "untried", "unstable: the source does not read the same twice", "proposed"),
    ] {
        let result = found.of(id);
        assert!(
            result["conclusion"] == conclusion && result["cause"].as_str().unwrap().contains(words),
            "{result:#}"
        );
        assert_eq!(state(&shop, id), expected_state);
        assert!(!shop.read(&format!("relations/{id}.yaml")).contains("falsifiedBy"));
    }
    let effects = found.of("loose")["effects"].as_object().unwrap();
    let due = ["reached", "atStart"].map(|key| found.of("loose")[key].as_u64().unwrap());
    assert_eq!(due[0] + due[1], effects.values().map(|count| count.as_u64().unwrap()).sum::<u64>());
    assert!(effects["broke"].as_u64() > Some(0), "a mutant that throws falsifies nothing");
    run(&shop, &["falsify", "swapped"], 3);
}

#[test]
#[ignore = "full tier"]
fn a_cache_and_code_that_runs_at_the_start_are_met_with_a_new_start() {
    let shop = shop();
    shop.edit(
        "shop.cjs",
        "{ refund, search }",
        "{ search: (given) => (known[JSON.stringify(given)] ??= search(given)) }",
    );
    shop.append("shop.cjs", "const known = {};\n");
    filters(&shop, "same-pages", "color=red", "color=red&size=l");
    let found = run(&shop, &["falsify", LOGIC], 0);
    // The first relation fills the cache before the coverage of the second is measured.
    for id in ["narrow", "same-pages"] {
        found.admits(id, "orWhere");
    }
    shop.edit("shop.cjs", "if (size) query.andWhere({ size });", "if (size) query[joint]({ size });");
    shop.append("shop.cjs", "const joint = !!true ? 'andWhere' : 'orWhere';\n");
    run(&shop, &["falsify", "narrow", "--operators=boolean"], 0).admits("narrow", "+const joint = !!false");
}

#[test]
fn a_mutant_that_hangs_crashes_or_spoils_the_app_admits_nothing_and_harms_no_other() {
    let shop = shop();
    let hazards = "let isSpoilt; function search({ color, size }) {\n\
        if (size) { if (!!false) isSpoilt = 1; while (!!false); if (!!false) process.exit(1); }\n\
        if (isSpoilt) throw new Error();\n\
        if (size && false) return ['zebra'];";
    shop.edit("shop.cjs", "function search({ color, size }) {", hazards);
    let found = run(&shop, &["falsify", "--all", "--operators=boolean"], 0);
    found.admits("narrow", "if (size && true)");
    assert_eq!(found.of("narrow")["effects"], json!({ "falsified": 1, "broke": 3 }));
}

#[test]
fn a_violation_that_only_a_warm_app_shows_is_no_evidence() {
    let shop = shop();
    // If the app starts with the mutant, both runs change alike. If it is switched on later, the source is cached.
    let cached = "let red; const marked = (given) => search(given).map((name) => (!!false ? `${name}!` : name));\n\
        module.exports = { search: (given) => (given.size ? marked(given) : (red ??= marked(given))) };";
    shop.edit("shop.cjs", "module.exports = { refund, search };", cached);
    let found = run(&shop, &["falsify", "--operators=boolean"], 0);
    assert_eq!(found.of("narrow")["effects"], json!({ "changed-both": 1 }));
    assert_eq!(state(&shop, "narrow"), "validated");
}

#[test]
#[ignore = "full tier"]
fn evidence_goes_stale_with_the_code_is_tried_first_and_goes_when_it_no_longer_holds() {
    let shop = shop();
    let all = run(&shop, &["falsify", "--operators=condition-false,function-body"], 0);
    assert_eq!(all.of("narrow")["conclusion"], "unfalsified");
    shop.edit("shop.cjs", "  return query", "  if (size && false) return ['zebra'];\n  return query");
    let first = run(&shop, &["falsify", "--operators=boolean"], 0).admits("narrow", "true").clone();
    shop.append("shop.cjs", "// An edit.\n");
    assert_eq!(run(&shop, &["check"], 0).of("narrow")["isStale"], true);
    shop.falsum(&["web", "run"]).expect(0).says("the code has changed since");
    assert_eq!(run(&shop, &["falsify", "--budget=1"], 0).of("narrow")["conclusion"], "unfinished");
    assert!(shop.read("relations/narrow.yaml").contains("stale: true"));
    let again = run(&shop, &["falsify"], 0);
    let second = again.admits("narrow", "true");
    assert!(second["mutant"] == first["mutant"] && second["code"] != first["code"]);
    assert_eq!(again.of("narrow")["effects"], json!({ "falsified": 1 }));
    assert!(!shop.read("relations/narrow.yaml").contains("stale"));
    run(&shop, &["falsify", "--fresh"], 0).admits("narrow", "orWhere");
    shop.write("shop.cjs", "exports.search = Object.keys.bind(0, { a: 1 });\n");
    assert_eq!(run(&shop, &["falsify"], 0).of("narrow")["conclusion"], "unfalsified");
    assert_eq!(state(&shop, "narrow"), "validated");
}

#[test]
fn a_search_goes_on_from_the_store_after_its_budget() {
    let shop = shop();
    let tried = |args: &[&str]| {
        let found =
            run(&shop, &[&["falsify", "--all", "--operators=query-logic,drop-filter,IF"], args].concat(), 0);
        let effects = found.of("narrow")["effects"].as_object().unwrap().values();
        (
            effects.map(|count| count.as_u64().unwrap()).sum::<u64>(),
            found.of("narrow")["pageLoads"].as_u64().unwrap(),
        )
    };
    let (some, _) = tried(&["--budget=4"]);
    assert_eq!((some, tried(&[]).0), (1, 6));
    let lists = || requests(&shop).iter().filter(|request| request.contains("/list")).count();
    let before = lists();
    assert_eq!(tried(&[]), (6, 3));
    assert_eq!(lists(), before + 3);
}

#[test]
#[ignore = "full tier"]
fn the_report_has_relation_by_mutant_the_redundant_one_and_what_none_reaches() {
    let shop = shop();
    filters(&shop, "twin", "color=red", "color=red&size=s");
    shop.falsum(&["web", "report"]).expect(3).says("no relation is admitted yet");
    run(&shop, &["falsify"], 0);
    let report = run(&shop, &["report"], 0);
    assert_eq!(report.of("narrow")["effects"], json!(["falsified"]));
    assert_eq!(
        (&report.of("narrow")["redundantBeside"], &report.of("twin")["redundantBeside"]),
        (&json!(null), &json!("narrow"))
    );
    assert_eq!(
        (&report.of("twin")["pageLoads"], &report.0["unreached"]),
        (&json!(3), &json!({ "shop.cjs": ["refund"] }))
    );
    let drawn = run(&shop, &["report", "--sample=3", "--seed=5", "--clean-runs=2"], 0).0;
    assert_eq!(drawn["clean"], json!({ "runs": 2, "verdicts": { "pass": 4 } }));
    let mutants = drawn["mutants"].as_array().unwrap();
    assert!(mutants.len() == 3 && !mutants.contains(&report.0["mutants"][0]));
    shop.falsum(&["web", "report", "--sample=3", "--seed=5"])
        .expect(0)
        .prints("Of 3 mutants drawn with seed 5");
    let page = shop.falsum(&["web", "report", "--format=html"]).expect(0).prints("<td class=\"falsified\"");
    page.prints("<li>refund</li>");
}

#[test]
fn what_cannot_be_mutated_is_refused_with_its_cause() {
    let shop = shop();
    shop.edit("falsum.toml", "\"shop.cjs\"", "\"no_such_package\"");
    shop.falsum(&["web", "falsify"]).expect(2).says("`no_such_package` in [web.falsify] is no path");
    shop.edit("falsum.toml", "mutate =", "mutat =");
    shop.falsum(&["web", "falsify"])
        .expect(2)
        .says("unknown key `mutat` in [web.falsify]; did you mean `mutate`?");
    shop.write("falsum.toml", "[web]\nurl = 'http://127.0.0.1:9'\n");
    shop.falsum(&["web", "falsify"]).expect(3).says("set `start` in [web]");
}

#[test]
fn a_repeated_key_or_an_error_page_is_detected_and_admits_nothing() {
    let shop = shop();
    let faults = "if (size && !!false) throw 404;\nif (color === 'red' && !size && !!false) return [...query.names(), 'apple'];\nreturn query";
    shop.edit("shop.cjs", "return query", faults);
    shop.edit(
        "server.cjs",
        "catch {\n      response.writeHead(500)",
        "catch (status) {\n response.writeHead(status)",
    );
    relation(
        &shop,
        "same",
        "B3",
        "projection: products; source: [goto: '/list?color=blue&size=']; route: [goto: '/list?color=blue&size=any']",
    );
    shop.edit("shop.cjs", "if (size) query", "if (size && size !== 'any') query");
    let found = run(&shop, &["falsify", "--operators=boolean"], 0);
    assert_eq!(found.of("narrow")["effects"], json!({ "incidental": 1, "broke": 1 }));
    assert_eq!(found.of("same")["effects"], json!({ "incidental": 1 }));
}

#[test]
fn a_violation_that_any_new_start_shows_is_no_evidence() {
    let shop = shop();
    filters(&shop, "a-first", "color=blue", "color=blue&size=l");
    run(&shop, &["validate"], 0);
    let lazy = "let isWarm = 0; const unused = !!true;\nfunction search({ color, size }) {\n\
        if (color && !isWarm++ && color === 'red') return ['apple'];";
    shop.edit("shop.cjs", "function search({ color, size }) {", lazy);
    let found = run(&shop, &["falsify", "--operators=boolean"], 0);
    assert_eq!(found.of("narrow")["conclusion"], "untried", "{:#}", found.0);
}

#[test]
fn other_data_voids_the_store_and_a_secret_on_a_mutated_line_stays_out_of_the_evidence() {
    let mut shop = shop();
    shop.env.push(("TOKEN", "t0p-s3cret".to_owned()));
    shop.edit("falsum.toml", "runs = 2", "runs = 2\nsecrets = ['TOKEN']");
    shop.edit("shop.cjs", "({ size });", "({ size }); // t0p-s3cret");
    shop.edit("query.cjs", "['denim', 'blue', 'l']", "require('./denim.json')");
    shop.write("denim.json", r#"["denim", "blue", "s"]"#);
    assert_eq!(run(&shop, &["falsify", LOGIC], 0).of("narrow")["conclusion"], "unfalsified");
    shop.write("denim.json", r#"["denim", "blue", "l"]"#);
    run(&shop, &["falsify", LOGIC], 0).admits("narrow", "orWhere({ size }); // [secret]");
}

#[test]
#[ignore = "full tier"]
fn a_search_for_a_falsifier_outlives_40_kills() {
    let shop = shop();
    shop.append("relations/narrow.yaml", "\n");
    shop.git(&["init", "-q"]);
    shop.write(".git/info/exclude", "node_modules\n");
    shop.commit();
    let evidence = |_: &str| {
        let file = shop.read("relations/narrow.yaml");
        file.lines().filter(|line| line.contains("mutant:")).collect::<String>() + &state(&shop, "narrow")
    };
    shop.kill_often(&["web", "falsify", "narrow", LOGIC], 40, evidence, |_| {
        assert_eq!(shop.git(&["status", "--porcelain", "--", ":!relations"]), "");
        assert!(
            !shop.git(&["diff", "relations/narrow.yaml"]).lines().skip(4).any(|line| line.starts_with('-'))
        );
        run(&shop, &["check"], 0);
    });
    assert_eq!(state(&shop, "narrow"), "admitted");
}
