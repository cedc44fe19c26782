//! Projects that are refused.

use super::with_bare_environment;
use crate::support::Fixture;

#[test]
fn missing_dependencies_exit_with_3_and_the_install_command() {
    let mistyped = Fixture::new("python-verdicts").with_runners();
    mistyped.falsum(&["run", "--", "--nope"]).expect(3).says("The runner does not know --nope");
    let fixture = with_bare_environment(Fixture::new("python-verdicts"));
    fixture.edit("tests/test_subject.py", "import math", "import not_installed");
    fixture.falsum(&["run"]).expect(3).says("not_installed").says("pip install");
    fixture.edit("tests/test_subject.py", "import not_installed", "import pytest");
    fixture.write("uv.lock", "");
    fixture.falsum(&["run"]).expect(3).says("uv sync");
}
