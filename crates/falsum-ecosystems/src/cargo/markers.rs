//! Asking the compiler which code is in the build, since `cfg` conditions have inputs that only it knows.
//!
//! Each file gets one item for each set of conditions in it. The item names a variable of the environment,
//! and rustc lists in its dependency files every such variable that it met.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use falsum_core::{Subject, by_file};
use falsum_mutate::rust::switch::SwitchPlan;
use falsum_sandbox::{Mirror, Overlay};

use super::BUILD_FOLDER;

pub struct Markers {
    /// New for each build, so that what earlier builds left behind is not read.
    prefix: String,
    /// For each subject, its marker, if its file can hold one.
    of_subjects: Vec<Option<String>>,
}

impl Markers {
    pub fn new() -> Self {
        Self { prefix: format!("FALSUM_{:016x}_", fastrand::u64(..)), of_subjects: Vec::new() }
    }

    /// Markers for a build that has no switches, and the files with them added.
    pub fn alone(subjects: &[Subject]) -> (Self, Overlay) {
        let (mut markers, mut overlay) = (Self::new(), Overlay::new());
        for in_file in by_file(subjects) {
            let file = in_file[0].file;
            let plan = SwitchPlan::new(
                file.text.clone(),
                &in_file.iter().map(|subject| (1, subject.mutant)).collect::<Vec<_>>(),
                &mut 0,
            );
            overlay.insert(file.path.clone().into(), format!("{}{}", file.text, markers.add(&plan)).into());
        }
        (markers, overlay)
    }

    /// Takes in a file's subjects, in order, and gives the text to add at its end.
    pub fn add(&mut self, plan: &SwitchPlan) -> String {
        let file = self.of_subjects.len();
        self.of_subjects.extend(
            plan.switches
                .iter()
                .map(|switch| (!plan.is_expression).then(|| format!("{file}_{}", switch.cfg))),
        );
        if plan.is_expression {
            return String::new();
        }
        plan.cfgs.iter().enumerate().map(|(index, cfg)| self.item(cfg, &format!("{file}_{index}"))).collect()
    }

    /// What a program holds only if it has a marked file as text.
    pub fn as_text(&self) -> String {
        format!("option_env!(\"{}", self.prefix)
    }

    pub fn item(&self, cfg: &str, name: &str) -> String {
        format!("\n{cfg}const _: () = {{ let _ = option_env!(\"{}{name}\"); }};\n", self.prefix)
    }

    /// Whether each subject was compiled; `None` if nothing with a marker was.
    pub fn built(&self, mirror: &Mirror) -> Option<Vec<bool>> {
        let records = self.records(mirror);
        let names = records
            .iter()
            .flat_map(|record| record.lines())
            .filter_map(|line| Some(line.split_once(&self.prefix)?.1));
        let met: HashSet<&str> = names.collect();
        (!met.is_empty()).then(|| {
            self.of_subjects
                .iter()
                .map(|marker| marker.as_deref().is_none_or(|marker| met.contains(marker)))
                .collect()
        })
    }

    /// Every file that the compiler read for a marked crate.
    pub fn inputs(&self, mirror: &Mirror) -> HashSet<PathBuf> {
        let records = self.records(mirror);
        let lines = records.iter().flat_map(|record| record.lines());
        lines.filter_map(|line| line.strip_suffix(':')).map(|path| path.replace("\\ ", " ").into()).collect()
    }

    fn records(&self, mirror: &Mirror) -> Vec<String> {
        let mut records = Vec::new();
        let mut folders = vec![mirror.own_path(BUILD_FOLDER)];
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                let path = entry.path();
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    folders.extend((!is_bulk(&path)).then_some(path));
                } else if path.extension().is_some_and(|end| end == "d") {
                    records
                        .extend(fs::read_to_string(path).ok().filter(|record| record.contains(&self.prefix)));
                }
            }
        }
        records
    }
}

fn is_bulk(folder: &Path) -> bool {
    folder.ends_with("incremental") || folder.ends_with(".fingerprint")
}
