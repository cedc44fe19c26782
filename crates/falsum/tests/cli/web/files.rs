//! Tests which files `falsum web check` rejects, and that it still reads files in the first format.

use std::fs;

use super::{narrowing, relation, run, site};
use crate::support::{repository, runners};

#[test]
fn a_malformed_relation_gets_its_file_line_and_cause() {
    let site = site();
    let flows = "source: [goto: /]; narrow: [reload]";
    #[rustfmt::skip]
    let cases = [
        ("A1", "projection: products; source: [goto: /; narrow: [reload]".to_owned(), "bad.yaml:6: "),
        ("A9", format!("projection: products; {flows}"), "bad.yaml:2: unknown word `A9`"),
        ("A1", format!("projecton: products; {flows}"), "bad.yaml:4: unknown key `projecton`; did you mean `projection`?"),
        ("A1", format!("projection: product; {flows}"), "bad.yaml:4: there is no projection `product`; did you mean `products`?"),
        ("A1", format!("projection: products; projection: cart; {flows}"), "bad.yaml:5: duplicate"),
        ("A1", format!("projection: page; {flows}"), "bad.yaml:4: A1 needs a projection with `items`"),
        ("A1", "projection: products; source: [goto: /]".to_owned(), "bad.yaml:2: A1 needs `narrow`"),
        ("A1", format!("projection: products; {flows}; widen: [reload]"), "bad.yaml:7: A1 (narrow) has no `widen`"),
        ("A1", "projection: products; source:; - goto: /; - clik: { text: a }; narrow: [reload]".to_owned(), "bad.yaml:7: unknown word `clik`; did you mean `click`?"),
        ("A1", "projection: products; source:; - goto: /; - click:;     css: #buy; narrow: [reload]".to_owned(), "bad.yaml:7: a locator needs one of"),
        ("A1", "projection: products; source: [reload]; narrow: [reload]".to_owned(), "bad.yaml:5: no page is open yet"),
        ("A1", "projection: products; source: [goto: '/${id}']; narrow: [reload]".to_owned(), "bad.yaml:5: nothing gives `${id}` a value"),
        ("A1", format!("projection: products; {flows}; excludes: [{{ field: price, why: '' }}]"), "bad.yaml:7: an exclusion needs a reason"),
        ("A1", format!("projection: products; {flows}; version: 2"), "bad.yaml:7: its version is 2"),
        ("A5", "projection: products; query: a; normalises: [case]; source: [goto: /]".to_owned(), "bad.yaml:7: no step uses ${query}"),
        ("B1", "projection: cart; costClass: K0; source: [goto: /]; add: [reload]; remove: [reload]".to_owned(), "bad.yaml:5: B1 is K1"),
        ("B2", "projection: cart; source: [goto: /]; action: [reload]".to_owned(), "bad.yaml:2: B2 is valid only if the action is meant to be idempotent"),
        ("B2", "projection: cart; declares: { idempotent: false }; source: [goto: /]; action: [reload]".to_owned(), "bad.yaml:5: B2 is valid only if"),
        ("B2", "projection: cart; declares: { idempotent: a set }; repeat: at-once; source: [goto: /]; action: [reload]".to_owned(), "bad.yaml:6: a page shows the answer to only one"),
        ("A7", "projection: products; countsOnly: true; reversed: true; source: [goto: /]; sort: [reload]".to_owned(), "bad.yaml:5: counts have no order"),
        ("A1", format!("projection: products; {flows}; version: '1'"), "bad.yaml:7: this must be a whole number"),
        ("B3", "projection: cart; source: [goto: /]; route: [goto: /]".to_owned(), "bad.yaml:6: the route is the source again"),
        ("C6", "projection: cart; user: ben; source: [goto: /]".to_owned(), "bad.yaml:5: C6 needs a user with `login` and `logout`"),
    ];
    for (template, keys, words) in cases {
        relation(&site, "bad", template, &keys);
        site.falsum(&["web", "check"]).expect(2).says(&format!("relations/{words}"));
    }
    narrowing(&site, "bad", "ok", "user: ann");
    let unset = site.command(&["web", "run"]).env_remove("SITE_PASSWORD").output().unwrap();
    assert!(
        String::from_utf8_lossy(&unset.stderr)
            .contains("shared.yaml:33: the variable SITE_PASSWORD is not set"),
        "{unset:?}"
    );
    let doubling: String =
        (0..40).map(|level| format!("  f{level}: [flow: f{0}, flow: f{0}]\n", level + 1)).collect();
    let laughs: String =
        (0..40).map(|level| format!("  f{}: &f{0} [*f{level}, *f{level}]\n", level + 1)).collect();
    for (text, words) in [
        ("flows: { a: [flow: b], b: [flow: a] }".to_owned(), "uses itself"),
        (format!("flows:\n{doubling}  f40: []"), "over 1000 steps"),
        (format!("flows:\n  f0: &f0 [reload]\n{laughs}"), "more.yaml:"),
        (
            "projections: { cart: { kindOnly: true } }".to_owned(),
            "this is defined at relations/more.yaml:1 too",
        ),
        (" ".repeat(1 << 21), "larger than 1 MiB"),
    ] {
        site.write("relations/more.yaml", text);
        site.falsum(&["web", "check"]).expect(2).says(words);
    }
}

#[test]
fn relations_that_demand_opposite_behaviour_are_refused() {
    let site = site();
    let action = "projection: page; source: [goto: /ok/gift]; action: [click: { text: Redeem }]";
    let refusal = "refusal: { role: alert }; state: { projection: balance }";
    relation(&site, "once", "C4", &format!("{action}; declares: {{ singleUse: a gift }}; {refusal}"));
    relation(&site, "twice", "B2", &format!("{action}; declares: {{ idempotent: a set }}"));
    site.falsum(&["web", "check"]).expect(2).says("relations/once.yaml:6: this action is single-use here (C4), and idempotent at relations/twice.yaml:6");
    site.edit("relations/twice.yaml", "/ok/gift", "/ok/voucher");
    site.falsum(&["web", "check"]).expect(0);
    relation(
        &site,
        "order",
        "C3",
        &format!("{action}; required: [reload]; declares: {{ orderRequired: by law }}; {refusal}"),
    );
    relation(
        &site,
        "either",
        "B3",
        "projection: page; source: [goto: /, reload, click: { text: Redeem }]; route: [goto: /, click: { text: Redeem }]",
    );
    site.falsum(&["web", "check"])
        .expect(2)
        .says("required here (C3), and optional at relations/either.yaml:6");
}

#[test]
fn each_new_file_passes_the_check_and_the_published_schema_once_it_is_filled_in() {
    let site = site();
    for entry in run(&site, &["templates"], 0).0.as_array().unwrap() {
        let (template, mut count) = (entry["template"].as_str().unwrap(), 0);
        site.falsum(&["web", "new", template, template]).expect(0);
        let path = format!("relations/{template}.yaml");
        let mut text = site.read(&path);
        for (key, value) in
            [("projection", "cart"), ("user", "ann"), ("other", "ben"), ("parameter", "word3")]
        {
            text = text.replace(&format!("{key}: FILL-IN"), &format!("{key}: {value}"));
        }
        let mut word = || {
            count += 1;
            if template == "C7" { "word3".to_owned() } else { format!("{template}x{count}") }
        };
        site.write(
            &path,
            text.split("FILL-IN").map(str::to_owned).reduce(|all, next| all + &word() + &next).unwrap(),
        );
    }
    site.falsum(&["web", "check"]).expect(0).prints("24 relations");

    let published = repository().join("schemas/relations.schema.json");
    assert!(
        site.falsum(&["web", "schema"]).stdout == fs::read_to_string(&published).unwrap(),
        "write it anew with `falsum web schema`"
    );
    let script = "const fs = require('fs'), check = new (require('ajv'))({ validateFormats: false }).compile(require(process.argv[1]));
        for (const name of fs.readdirSync('relations')) if (!check(require('yaml').parse(fs.readFileSync('relations/' + name, 'utf8')))) console.log(name, check.errors);
        console.log(check({ id: 'a', templat: 'A1' }))";
    site.write("valid.js", script.replace("argv[1]", "argv[2]"));
    assert_eq!(
        site.shell(&format!(
            "NODE_PATH='{}/node_modules' node valid.js '{}'",
            runners().display(),
            published.display()
        )),
        "false\n"
    );
}

#[test]
fn files_and_seals_of_the_first_format_still_hold_however_they_are_saved() {
    let site = site();
    site.shell(&format!(
        "rm -r relations && cp -r '{}/fixtures/web-stored' relations",
        repository().display()
    ));
    let check = || site.falsum(&["web", "check"]).expect(0).prints("validated facets-narrow");
    check().says("the projection has no `badge`");
    for name in ["relations/shared.yaml", "relations/facets-narrow.yaml"] {
        site.write(name, format!("\u{feff}---\n{}\n\n", site.read(name)).replace('\n', " \r\n"));
    }
    site.write("relations/falsum.lock", site.read("relations/falsum.lock").replace('\n', "\r\n"));
    site.write("relations/empty.yml", "# Nothing yet.\n");
    check();
    site.write("relations/falsum.lock", "<<<<<<< HEAD");
    site.falsum(&["web", "check"]).expect(2).says("falsum.lock cannot be read");
}
