//! What a command in a mirror may write, and what Falsum learns from what it did.

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::{fs, io};

use super::{FILES, HOME, Mirror};
use crate::confine::{Area, Effects, OverlayMount, Policy};
use crate::files::{copy_over_link, expand_link};
use crate::installed::{PACKAGES, is_tool_note};
use crate::{Finished, Launch, Refusal, Role};

impl Mirror {
    /// `own_folder` is the supervisor's, and `scratch` is where its owner exchanges files with builds.
    pub(crate) fn policy(&self, role: Role, own_folder: &Path, scratch: &Path) -> io::Result<Policy> {
        let (place, sandbox) = (&*self.place, self.sandbox());
        let mut policy = sandbox.policy(place.confinement, role, own_folder);
        let keeps_all = matches!(role, Role::Build | Role::Server);
        let area = match keeps_all {
            true => Area::Kept,
            false if self.is_view() || place.is_private.load(Relaxed) => Area::Private,
            false => Area::Shared,
        };
        let (files, home) = (place.folder.join(FILES), place.folder.join(HOME));
        if role == Role::Build {
            policy.areas.extend([self.side_folder(), scratch.to_owned()].map(|folder| (folder, Area::Kept)));
        }
        if self.is_view() {
            let snapshot = vec![place.snapshot.files.clone(), place.snapshot.mask(sandbox)?.folder.clone()];
            sandbox.add_view(&mut policy, snapshot, Some([files, home]), area);
        } else {
            policy.areas.extend([files, home].map(|folder| (folder, area)));
            policy.copy = Some(place.folder.clone());
            policy.env = place.home_variables.clone();
            policy.users = place.users.clone();
        }
        for (at, real) in place.caches.lock().iter().cloned() {
            match (self.is_view(), role) {
                (true, Role::Test) => {
                    policy.overlays.push(OverlayMount { at, lower: vec![real], upper: None })
                }
                (true, _) => {
                    policy.areas.push((at.clone(), Area::Kept));
                    policy.writable.push((real, at));
                }
                (false, Role::Test) => policy.allow(&real, area),
                (false, _) => policy.allow(&real, Area::Kept),
            }
        }
        Ok(policy)
    }

    pub(crate) fn take_note(&self, launch: &Launch, effects: Effects, finished: &mut Finished) {
        if launch.role != Role::Test || !self.undoes_writes() {
            self.contents.lock().note_build(launch.is_mutated);
            self.note_change();
        }
        let sandbox = self.sandbox();
        effects.against_view.into_iter().for_each(|cause| sandbox.leave_view(cause));
        finished.used_network = effects.may_meet_others || !self.undoes_writes();
        finished.refusal = sandbox.learn(launch, effects.usage, effects.refusals);
        let inside = effects.written.iter().filter_map(|path| path.strip_prefix(&self.root).ok());
        finished.written = inside.map(Path::to_owned).collect();
    }

    pub(crate) fn note_reading(&self, role: Role, Effects { opened, consulted, found, .. }: &Effects) {
        let (sandbox, users) = (self.sandbox(), |path: &PathBuf| self.users_file(path));
        let consulted =
            consulted.iter().map(users).filter(|(path, _)| !is_tool_note(&sandbox.access.root, path));
        for (path, is_copied) in opened.iter().map(users).chain(consulted) {
            sandbox.note_reading(path, is_copied, role);
        }
        for (path, is_copied) in found.iter().map(users) {
            sandbox.note_finding(path, is_copied);
        }
    }

    /// A program that follows links by itself, as SQLite and Node do, is refused at the real path. This replaces those
    /// links with copies, and gives whether there were any.
    pub(crate) fn copy_refused(&self, refusals: &[Refusal]) -> io::Result<bool> {
        let ((top, real_top), mut has_copied) = (&self.place.top, false);
        let is_linked =
            |refusal: &Refusal| matches!(refusal, Refusal::Write(real) if real.starts_with(real_top));
        if self.is_view() || !refusals.iter().any(is_linked) {
            return Ok(false);
        }
        // Another worker's test may be moving or deleting these very links.
        #[cfg(target_os = "linux")]
        let _alone = crate::syscalls::Turns::exclude_runs(self.sandbox().folder())?;
        let mut contents = self.contents.lock();
        for refusal in refusals {
            let Refusal::Write(real) = refusal else { continue };
            let mut path = top.clone();
            for part in real.strip_prefix(real_top).into_iter().flatten() {
                path.push(part);
                if fs::read_link(&path).is_ok_and(|target| target.is_absolute() && real.starts_with(target)) {
                    // A package finds its own folder by that of its code.
                    let is_package = path.ancestors().skip(1).take(2).any(|above| above.ends_with(PACKAGES));
                    if is_package || !path.is_dir() { copy_over_link(&path) } else { expand_link(&path) }?;
                    contents.kept.extend(path.strip_prefix(&self.root).map(Path::to_owned));
                    has_copied = true;
                }
            }
        }
        Ok(has_copied)
    }

    /// Whether a test may have opened this file, in any mirror. Without the monitor that cannot be ruled out.
    pub fn may_be_read_by_tests(&self, relative: &Path) -> bool {
        let sandbox = self.sandbox();
        !self.undoes_writes()
            || sandbox.was_read_by_tests(&sandbox.access.root.join(&self.inside).join(relative))
    }

    /// The user's own path for what a command has opened, and whether it came from the snapshot or a build.
    fn users_file(&self, opened: &Path) -> (PathBuf, bool) {
        let (files, sandbox) = (self.place.folder.join(FILES), self.sandbox());
        let in_copy = opened.strip_prefix(files).ok().filter(|_| !self.is_view());
        let in_home = || Some(sandbox.home()?.join(opened.strip_prefix(self.place.folder.join(HOME)).ok()?));
        let path = in_copy.map(|inside| Path::new("/").join(inside)).or_else(in_home);
        let path: PathBuf = path.as_deref().unwrap_or(opened).components().collect();
        let is_copied = path.strip_prefix(&sandbox.access.root).is_ok_and(|relative| {
            (self.is_view() || relative.starts_with(&self.inside)) && !self.place.snapshot.is_live(relative)
        });
        (path, is_copied)
    }
}
