//! Repositories that hold several projects.

use crate::support::{BOOLEANS, Fixture, repository};

#[test]
fn one_run_finds_each_project_and_gives_one_report() {
    let mut fixture = Fixture::at("fixtures/python-verdicts", "all/api").with_runners();
    fixture.root.pop();
    for (name, folder) in [("go-workspace", "service"), ("basic", "core"), ("node-verdicts", "web")] {
        falsum_sandbox::copy_folder(&repository().join("fixtures").join(name), &fixture.root.join(folder))
            .unwrap();
    }
    fixture.edit("web/package.json", "RUNNER", "node own.test.js");
    fixture
        .write("web/own.test.js", "import { checked } from './src/subject.js';\nprocess.exit(+!checked());");
    let report = fixture.report(&["run", "--operators", "boolean,comparison"]);
    for path in
        ["api/src/verdicts/subject.py", "service/base/base.go", "core/src/lib.rs", "web/src/subject.js"]
    {
        assert!(
            report.mutants.iter().any(|mutant| mutant.path == path && mutant.verdict == "killed"),
            "{path}"
        );
    }
    assert!(report.json["testFiles"]["api/tests/test_subject.py"].is_object());

    let one = fixture.report(&[&["run", "service"], BOOLEANS].concat());
    assert!(one.mutants.len() == 2 && !one.stderr.contains("In api"), "{}", one.stderr);
}
