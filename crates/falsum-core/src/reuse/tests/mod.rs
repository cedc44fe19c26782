//! What is reused after an edit. The fake project has the functions `A` to `D`, whose bodies have the numbers 0 to 3.

mod outlines;
mod test_code;
mod test_edits;
mod unaffected;
mod verdicts;

use crate::fake::{Campaign, Project};

/// Judges a project, changes it, and judges it again.
fn after(mut project: Project, change: impl FnOnce(&mut Project)) -> Campaign {
    project.revise();
    project.judge();
    change(&mut project);
    project.revise();
    project.judge()
}

fn edit(function: char) -> impl FnOnce(&mut Project) {
    move |project| project.files.edit(&format!("return '{function}'"), &format!("return '{function}' * 2"))
}
