//! What comes with the program: `cargo falsum`, completions, man pages, schemas, and the packages.

use crate::support::{Fixture, repository, runners};

#[test]
fn cargo_hands_its_arguments_over_and_gets_the_exit_code() {
    let mut project = Fixture::at("examples/shipping", "shipping");
    project.put_falsum_on_path();
    assert_eq!(
        project.shell("cargo falsum list --format ids"),
        project.falsum(&["list", "--format", "ids"]).expect(0).stdout
    );
    assert_eq!(project.shell("cargo falsum list --jobs 2> /dev/null; echo $?"), "2\n");
}

#[test]
fn bash_completes_commands_and_flags_and_each_command_has_a_man_page() {
    let folder = Fixture::empty("anywhere");
    folder.write("falsum.bash", folder.falsum(&["completions", "bash"]).expect(0).stdout);
    let complete = |words: &str| {
        folder.shell(&format!(
            "bash -c '. ./falsum.bash; COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); \
            _falsum falsum \"${{COMP_WORDS[-1]}}\" \"${{COMP_WORDS[-2]}}\"; echo \"${{COMPREPLY[@]}}\"'"
        ))
    };
    assert_eq!(complete("falsum tri"), "triage\n");
    assert_eq!(complete("falsum run --min"), "--min-score\n");
    for shell in ["zsh", "fish"] {
        folder.falsum(&["completions", shell]).expect(0).prints("min-score");
    }
    folder.falsum(&["man"]).expect(0).prints(".TH falsum 1").prints("falsum\\-triage(1)");
    folder.falsum(&["man", "man/man1"]).expect(0);
    assert!(folder.read("man/man1/falsum-web-falsify.1").contains("\\-\\-budget"));
}

#[test]
fn the_schemas_take_every_key_that_falsum_reads_and_no_other() {
    let project = Fixture::at("examples/shipping", "shipping");
    let read = |path: &str| std::fs::read_to_string(repository().join(path)).unwrap();
    let templates = read("crates/falsum/src/config/falsum.toml") + &read("crates/falsum/src/config/web.toml");
    let every_key: String = templates
        .lines()
        .flat_map(|line| [line.strip_prefix('#').filter(|rest| !rest.starts_with(' ')).unwrap_or(line), "\n"])
        .collect();
    let decisions = read("fixtures/decisions-stored/falsum-decisions.toml");
    for (name, text, is_valid) in [
        ("config", &*every_key, true),
        ("config", "min_score = 3", false),
        ("config", "paths = 'src'", false),
        ("config", "[gate]\nbsae = 'main'", false),
        ("config", "[[gate.rule]]\nglob = 'a'\nscope = 'all'", false),
        ("config", "[[target]]\nglob = 'a'", false),
        ("decisions", &decisions, true),
        ("decisions", "[[accepted]]\nid = '353acb1cd998'\npath = 'a'", false),
    ] {
        let schema = project.falsum(&["schema", name]).expect(0).stdout;
        assert!(
            schema == read(&format!("schemas/{name}.schema.json")),
            "write it anew with `falsum schema {name}`"
        );
        project.write("schema.json", schema);
        project.write("file.json", serde_json::to_string(&text.parse::<toml::Table>().unwrap()).unwrap());
        let check = "new (require('ajv'))({ validateFormats: false, allowUnionTypes: true }).validate(require('./schema.json'), require('./file.json'))";
        let said =
            project.shell(&format!("NODE_PATH='{}/node_modules' node -p \"{check}\"", runners().display()));
        assert_eq!(said.trim(), is_valid.to_string(), "{text}");
    }
}

#[test]
#[ignore = "full tier"]
fn each_way_to_install_judges_a_project_outside_the_checkout() {
    let (place, checkout) = (Fixture::empty("place"), repository().display().to_string());
    place.shell(&format!(
        "actionlint '{checkout}/.github/workflows/release.yml' && shellcheck '{checkout}/scripts/package'"
    ));
    // A folder of their own, since the tests run the programs in the usual one.
    let building =
        format!("export CARGO_TARGET_DIR='{checkout}/target/packaging' CARGO_PROFILE_DEV_DEBUG=false; ");
    place.shell(&format!("{building} '{checkout}/scripts/package' --debug \"$PWD/dist\""));
    let patches = ["core", "ecosystems", "engine", "mutate", "relations", "sandbox", "web"]
        .map(|name| {
            format!("--config \"patch.crates-io.falsum-{name}.path='$(echo \"$PWD\"/falsum-{name}-*)'\"")
        })
        .join(" ");
    for (line, programs) in [
        (format!("cargo install --debug --locked --root git --git 'file://{checkout}' falsum"), "git/bin"),
        (
            format!(
                "for crate in dist/*.crate; do tar xf $crate; done; cargo install --debug --root crates --path falsum-[0-9]* {patches}"
            ),
            "crates/bin",
        ),
        ("python3 -m venv wheel && wheel/bin/pip install --no-index dist/*.whl".to_owned(), "wheel/bin"),
        ("npm install --prefix npm --offline ./dist/*.tgz".to_owned(), "npm/node_modules/.bin"),
    ] {
        place.shell(&format!("{building} {line}"));
        let falsum = place.root.join(programs).join("falsum").display().to_string();
        for (path, name) in [("examples/shipping", "shipping"), ("examples/shipping", "with a space")] {
            let report = Fixture::at(path, name).shell(&format!("'{falsum}' run --operators comparison"));
            assert!(report.contains("f5f241a0da0f"), "{programs}: {report}");
        }
    }
}
