//! `accept`, `ask` and `answer`, and what the other commands make of the file of decisions.

use serde_json::Value;

use crate::support::Fixture;

const FILE: &str = "falsum-decisions.toml";
/// `order_cents >= 5_000` becomes `order_cents > 5_000`.
pub const BOUNDARY: &str = "f5f241a0da0f";

pub fn shipping() -> Fixture {
    let shipping = Fixture::at("examples/shipping", "shipping");
    shipping.write(".gitignore", "target\nCargo.lock\n");
    shipping.write("SPEC.md", "# Prices\n\nAn order of 50.00 or more\nships free.\n");
    shipping.commit();
    shipping
}

#[test]
fn an_accepted_mutant_stays_ignored_through_edits_elsewhere_and_is_stale_once_it_is_gone() {
    let project = shipping();
    let boundary = |command: &str| {
        let report = project.report(&[command]);
        let mutant = report.mutants.iter().find(|mutant| mutant.id == BOUNDARY).unwrap();
        (mutant.verdict.clone(), mutant.json["statusReason"].as_str().unwrap_or_default().to_owned())
    };
    assert_eq!(boundary("run").0, "survived");
    let why = "no order is \"exactly\" 50.00\n[[accepted]]";
    project
        .falsum(&["accept", &BOUNDARY[..6], "--why", why])
        .expect(0)
        .prints("`order_cents >= 5_000` becomes");
    for command in ["results", "list", "run"] {
        assert_eq!(boundary(command), ("ignored".to_owned(), format!("accepted: {why}")), "{command}");
    }
    assert!(!project.falsum(&["triage", "--format=ids"]).expect(0).stdout.contains(BOUNDARY));
    project.falsum(&["gate"]).expect(0).prints(&format!("{BOUNDARY} is accepted: no order"));

    // The verdict was kept, so taking the decision back builds nothing.
    let accepted = project.read(FILE);
    project.commit();
    project.falsum(&["accept", "--withdraw", BOUNDARY]).expect(0);
    assert_eq!(boundary("results").0, "survived");
    project.falsum(&["gate"]).expect(1).prints("no longer accepted");

    project.write(FILE, format!("\u{feff}# Ours.\r\n{}", accepted.replace("version = 1\n", "")));
    project.edit("src/lib.rs", "/// The price", "pub const ZERO: u32 = 0;\n\n/// The price");
    assert_eq!(boundary("run").0, "ignored");
    project.write(FILE, "");
    assert_eq!(boundary("results").0, "pending");
    assert_eq!(boundary("run").0, "survived");

    project.write(FILE, accepted);
    project.edit("src/lib.rs", ">= 5_000", ">= 6_000");
    project.falsum(&["list"]).expect(0).says(&format!("the decision to accept {BOUNDARY} is stale"));
    let listed: Value =
        serde_json::from_str(&project.falsum(&["accept", "--format=json"]).expect(0).stdout).unwrap();
    assert_eq!((&listed[0]["id"], &listed[0]["stale"]), (&BOUNDARY.into(), &true.into()));
    project.falsum(&["accept", BOUNDARY, "--why", "again"]).expect(2).says("no mutant has the id");
    project.falsum(&["accept", "--withdraw", BOUNDARY]).expect(0);
    assert!(!project.read(FILE).contains(BOUNDARY));
}

#[test]
fn a_bad_id_or_a_bad_file_is_named_and_nothing_is_written() {
    let project = shipping();
    project
        .falsum(&["accept", "4", "--why", "x"])
        .expect(2)
        .says("more than one mutant's id starts with `4`");
    project.falsum(&["accept", BOUNDARY, "zz", "--why", "x"]).expect(2).says("no mutant has the id `zz`");
    project.falsum(&["accept", "", "--why", "x"]).expect(2).says("id is empty");
    project.falsum(&["accept", BOUNDARY]).expect(2).says("--why");
    project.falsum(&["accept", BOUNDARY, "--why", " "]).expect(2).says("--why is empty");
    project.falsum(&["answer", BOUNDARY, "yes"]).expect(2).says("has a question");
    assert!(!project.root.join(FILE).exists());
    for (text, problem) in [
        ("version = 2\n[[new]]\n", "upgrade Falsum"),
        ("[[accepted]]\nid = 'f5f2'\npath = 'a'\nwhy = 'b'\n", "twelve hexadecimal digits"),
        ("[[acepted]]\n", "unknown field `acepted`"),
        ("<<<<<<< HEAD\n=======\n>>>>>>> other\n", "conflict from a merge"),
    ] {
        project.write(FILE, text);
        project.falsum(&["accept", BOUNDARY, "--why", "x"]).expect(2).says(FILE).says(problem);
        project.falsum(&["run"]).expect(2).says(problem);
        assert_eq!(project.read(FILE), text);
    }
}

#[test]
fn the_first_format_of_decisions_opens_whole_and_keeps_its_comments() {
    let project = shipping();
    let sample =
        std::fs::read_to_string(crate::support::repository().join("fixtures/decisions-stored").join(FILE))
            .unwrap();
    project.write(FILE, &sample);
    project
        .falsum(&["accept"])
        .expect(0)
        .prints("353acb1cd998  accepted")
        .prints("scales weigh in steps of 10 g");
    project.falsum(&["ask"]).expect(0).prints(&format!("{BOUNDARY}  intended")).prints("563d9c785ced  open");
    project
        .falsum(&["ask", BOUNDARY, "--question", "Is anything allowed?"])
        .expect(2)
        .says("answered already");
    project.falsum(&["answer", "563d", "No", "--why", "letters are wrong"]).expect(0).prints("a bug");
    assert_eq!(project.read(FILE), format!("{sample}intended = false\nwhy = \"letters are wrong\"\n"));

    project.write(FILE, sample.replace("10 g\"", "10 g\" # Agreed.").replace('\n', "\r\n"));
    project.falsum(&["accept", "353a", BOUNDARY, "--why", "new"]).expect(0);
    assert!(project.read(FILE).contains("why = \"new\" # Agreed.\r\n"));
    project.falsum(&["accept", "--withdraw", "353a"]).expect(0);
    assert!(project.read(FILE).contains(&format!("shipping.\r\n[[accepted]]\r\nid = \"{BOUNDARY}")));
}
