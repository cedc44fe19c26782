//! What holds for the commands of every mirror: the places outside it that they may write, and the overlays of a view.

use std::path::{Path, PathBuf};

use super::{CACHES, PROGRAM, SHARED_FILES, Sandbox};
use crate::Role;
use crate::child::TEMPORARY;
use crate::confine::{Area, Confinement, OverlayMount, Policy};
use crate::installed::GIT;
use crate::mirror::{git_folders, program_folders};

const DEVICES: &[&str] = &[
    "/dev/full",
    "/dev/null",
    "/dev/ptmx",
    "/dev/pts",
    "/dev/random",
    "/dev/tty",
    "/dev/urandom",
    "/dev/zero",
];

impl Sandbox {
    pub(crate) fn policy(&self, confinement: Confinement, role: Role, own_folder: &Path) -> Policy {
        let (access, is_view) = (&self.access, confinement == Confinement::View);
        let mut policy = Policy {
            confinement,
            run_folder: self.folder.clone(),
            own_folder: own_folder.to_owned(),
            overlays: Vec::new(),
            writable: Vec::new(),
            shown: Vec::new(),
            areas: Vec::new(),
            copy: None,
            takes_turns: false,
            is_server: role == Role::Server,
            sees_lookups: false,
            project_folders: [std::slice::from_ref(&access.repository), &access.packages].concat(),
            env: Vec::new(),
            users: None,
            canary: None,
        };
        policy.allow(&self.folder, Area::Closed);
        policy.areas.extend([
            (own_folder.join(TEMPORARY), Area::Kept),
            (self.folder.join(CACHES), Area::Kept),
            (self.folder.join(SHARED_FILES), Area::SharedFiles),
        ]);
        DEVICES.iter().for_each(|device| policy.allow(Path::new(device), Area::SharedFiles));
        let holds_users_files = |folder: &Path| {
            access.repository.starts_with(folder) || self.home().is_some_and(|home| home.starts_with(folder))
        };
        for folder in self.temporary_folders().filter(|folder| !(is_view && self.takes_overlay(folder))) {
            if !holds_users_files(folder) {
                policy.allow(folder, Area::Temporary);
            }
        }
        let has_shared = !is_view || policy.areas.iter().any(|(_, area)| *area == Area::Temporary);
        policy.takes_turns = has_shared && matches!(role, Role::Test | Role::Suite);
        let caches = access.tool_caches.iter().filter(|_| matches!(role, Role::Build | Role::Suite));
        caches.chain(&access.writable).for_each(|path| policy.allow(path, Area::Kept));
        policy
    }

    pub(super) fn temporary_folders(&self) -> impl Iterator<Item = &Path> {
        self.temporary
            .iter()
            .map(PathBuf::as_path)
            .filter(|folder| !folder.starts_with(&self.access.repository))
    }

    /// An overlay shows only the file system that it lies on, and only root may hide a mount with one.
    fn takes_overlay(&self, folder: &Path) -> bool {
        self.mount_inside(folder).is_none()
    }

    pub(super) fn mount_inside(&self, folder: &Path) -> Option<&PathBuf> {
        self.mounts.iter().find(|at| at.starts_with(folder) && *at != folder)
    }

    /// Puts overlays on the repository, with the `snapshot` layers over it, and on the home and temporary folders.
    /// `own` are a mirror's layers for the first two. They take the writes if those are kept.
    pub(crate) fn add_view(
        &self,
        policy: &mut Policy,
        snapshot: Vec<PathBuf>,
        own: Option<[PathBuf; 2]>,
        area: Area,
    ) {
        let repository = &self.access.repository;
        let [own_files, own_home] = own.map_or([None, None], |layers| layers.map(Some));
        let mut add = |at: &Path, between: Vec<PathBuf>, own: Option<PathBuf>| {
            if at.parent().is_none() || policy.overlays.iter().any(|overlay| overlay.at == at) {
                return;
            }
            // One layer must not lie within another.
            let own = own.filter(|own| !own.starts_with(at));
            let (upper, own) = if area == Area::Kept { (own, None) } else { (None, own) };
            let lower = own.into_iter().chain(between).chain([at.to_owned()]).collect();
            policy.overlays.push(OverlayMount { at: at.to_owned(), lower, upper });
            policy.areas.insert(0, (at.to_owned(), area));
        };
        add(repository, snapshot, own_files);
        let is_apart = |folder: &Path| {
            !folder.starts_with(repository)
                && !self.access.writable.iter().any(|path| folder.starts_with(path))
        };
        self.home().filter(|home| is_apart(home)).inspect(|home| add(home, Vec::new(), own_home));
        if let Some(home) = self.home() {
            let outer = program_folders(home).filter(|folder| !folder.starts_with(home) && is_apart(folder));
            outer.for_each(|folder| add(&folder, Vec::new(), None));
        }
        // A linked working tree and a submodule keep their history elsewhere.
        let history = git_folders(&repository.join(GIT)).map(|(_, common)| common);
        let temporary = self.temporary_folders().filter(|folder| self.takes_overlay(folder));
        for folder in temporary.chain(history.as_deref()).filter(|folder| is_apart(folder)) {
            add(folder, Vec::new(), None);
        }
        // Falsum itself may lie in a folder that the view leaves out.
        policy.shown.extend(std::env::current_exe().map(|program| (program, self.folder.join(PROGRAM))));
    }
}
