//! `init --skills`, and every command that a skill names.

use crate::decisions::{BOUNDARY, shipping};
use crate::support::Fixture;
use crate::verify::{SOUND, add_test};

/// The commands of an installed skill, which must be in the Agent Skills format and short.
pub fn commands(project: &Fixture, name: &str) -> Vec<String> {
    project.falsum(&["init", "--skills"]).expect(0);
    let text = project.read(&format!(".agents/skills/{name}/SKILL.md"));
    let [_, front, body] = text.splitn(3, "---\n").collect::<Vec<_>>()[..] else {
        panic!("{name} has no front matter")
    };
    let description = front.strip_prefix(&format!("name: {name}\ndescription: ")).unwrap();
    assert!(description.len() <= 1024 && !description.contains(": ") && body.lines().count() < 60);
    assert!(!body.contains("`falsum "), "a command outside a block would not be run");
    let blocks = body.split("```sh").skip(1).map(|block| block.split("```").next().unwrap());
    blocks.flat_map(str::lines).map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect()
}

#[test]
fn the_commands_of_the_skills_for_mutants_run_in_their_order() {
    let mut project = shipping();
    project.put_falsum_on_path();
    let mut printed = String::new();
    for name in ["falsum-plan", "falsum-triage", "falsum-write-tests"] {
        if name == "falsum-write-tests" {
            add_test(&project, SOUND);
        }
        for line in commands(&project, name) {
            let line = line.replace(" ID", &format!(" {BOUNDARY}")).replace("FILE:LINE", "SPEC.md:3");
            printed += &project.shell(&line.replace("QUOTATION", "50.00 or more ships free"));
        }
    }
    for expected in
        ["It fits in", "a boundary is not checked", "Result: verified", "Result: pins current behaviour"]
    {
        assert!(printed.contains(expected), "no `{expected}` in {printed}");
    }
}

#[test]
fn a_skill_that_was_edited_is_left_alone() {
    let project = Fixture::empty("project");
    project.write(".claude/skills/falsum-plan/SKILL.md", "ours");
    project.falsum(&["init", "--skills"]).expect(0).says("differs, and is left as it is");
    assert_eq!(project.read(".claude/skills/falsum-plan/SKILL.md"), "ours");
    assert_eq!(
        project.read(".claude/skills/falsum-triage/SKILL.md"),
        project.read(".agents/skills/falsum-triage/SKILL.md")
    );
    project.falsum(&["init", "--skills", "other"]).expect(0);
    assert_eq!(std::fs::read_dir(project.root.join("other")).unwrap().count(), 4);
    assert!(!project.root.join("falsum.toml").exists());
}
