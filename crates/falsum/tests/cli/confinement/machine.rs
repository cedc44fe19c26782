//! Throw-away machines: mount, PID and network namespaces in which only a test's own folder can be written, so that a
//! fault in Falsum's confinement can harm nothing else.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::support::{Done, Fixture, Report, finish, repository};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kernel {
    /// Namespaces can be made.
    Open,
    /// They cannot, as in a container.
    Restricted,
    /// They can, but no mount works in them, as on Ubuntu 24.04.
    Ubuntu,
    /// They cannot, and Landlock is that of Linux 5.15.
    Old,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Machine {
    pub kernel: Kernel,
    pub is_root: bool,
}

pub const VIEW: Machine = Machine { kernel: Kernel::Open, is_root: true };
pub const LANDLOCK: Machine = Machine { kernel: Kernel::Restricted, is_root: true };
pub const MACHINES: [Machine; 5] = [
    VIEW,
    Machine { kernel: Kernel::Open, is_root: false },
    LANDLOCK,
    Machine { kernel: Kernel::Ubuntu, is_root: false },
    Machine { kernel: Kernel::Old, is_root: false },
];

const ENTER: &str = r#"
mount --bind "$BASE" "$BASE" && mount --bind "$BASE/outside" "$OUTSIDE" && mount --bind "$GOCACHE" "$GOCACHE" || exit
findmnt -rno TARGET | grep -v -e ^/proc -e ^/sys -e '^/dev$' -e ^/dev/pts | grep -vxF -e "$BASE" -e "$OUTSIDE" -e "$GOCACHE" |
    while read -r at; do mount -o remount,bind,ro "$at" 2> /dev/null; done
[ ! -w /usr ] && [ ! -w /tmp ] || { echo "the machine is not read-only" >&2; exit 1; }
python3 -c 'import fcntl, socket; fcntl.ioctl(socket.socket(), 0x8914, b"lo".ljust(16, b"\0") + b"\1".ljust(24, b"\0"))'
cd "$PROJECT" && exec sh -ec "$SCRIPT"
"#;

/// Runs a command under a filter that makes one system call fail.
const WITHOUT_CALL: &str = r#"#!/usr/bin/env python3
import ctypes, os, struct, sys
steps = [(0x20, 0, 0, 0), (0x15, 0, 1, int(sys.argv[1])), (6, 0, 0, 0x50001), (6, 0, 0, 0x7FFF0000)]
code, word = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps)), ctypes.c_ulong
prctl = ctypes.CDLL(None).prctl
assert prctl(38, word(1), word(0), word(0), word(0)) == 0
assert prctl(22, word(2), (word * 2)(len(steps), ctypes.addressof(code))) == 0
os.execvp(sys.argv[2], sys.argv[2:])
"#;

/// A project at `~/shop` on a machine. Scripts find a folder that is neither temporary nor the home in `$OUTSIDE`.
pub struct Site {
    pub machine: Machine,
    pub project: Fixture,
    pub base: PathBuf,
    pub outside: &'static str,
}

impl Site {
    pub fn of(machine: Machine, files: &[(&str, &str)]) -> Self {
        let site = Self::around(machine, Fixture::empty("home/shop"));
        files.iter().for_each(|(path, text)| site.project.write(path, text));
        site.project.commit();
        site
    }

    pub fn around(machine: Machine, project: Fixture) -> Self {
        println!("On {machine:?}");
        let base = project.base.path().canonicalize().unwrap();
        ["bin", "outside", "tmp"].iter().for_each(|name| fs::create_dir(base.join(name)).unwrap());
        let is_empty = |path: &&str| fs::read_dir(path).is_ok_and(|mut children| children.next().is_none());
        let outside =
            ["/srv", "/media", "/mnt", "/opt"].into_iter().find(is_empty).expect("a free mount point");
        let limited = |count: u8| {
            format!("unshare -Ur sh -c 'echo {count} > /proc/sys/user/max_user_namespaces && exec \"$@\"' sh")
        };
        let user = "unshare -U --map-user=1000 --map-group=1000";
        let start = match (machine.kernel, machine.is_root) {
            (Kernel::Open, true) => String::new(),
            (Kernel::Open, false) => user.to_owned(),
            (Kernel::Ubuntu, _) => format!("{user} without-call {}", libc::SYS_mount),
            (_, true) => format!("{} setpriv --bounding-set=-all --inh-caps=-all", limited(0)),
            (_, false) => format!("{} {user}", limited(1)),
        };
        let program = falsum_core::quote(env!("CARGO_BIN_EXE_falsum"));
        let script = format!("#!/bin/sh\nexec {start} ${{BEFORE-}} {program} \"$@\"\n");
        falsum_sandbox::write_script(&base.join("bin/falsum"), &script).unwrap();
        falsum_sandbox::write_script(&base.join("bin/without-call"), WITHOUT_CALL).unwrap();
        Self { machine, project, base, outside }
    }

    /// Runs a script in the project, on a new machine. It stops at the first command that fails.
    pub fn run(&self, script: &str) -> Done {
        let usual = |name: &str, folder: &str| {
            std::env::var_os(name).map_or(std::env::home_dir().unwrap().join(folder), PathBuf::from)
        };
        let go_cache = repository().join(".tools/go-cache");
        let go_cache = fs::create_dir_all(&go_cache).and_then(|()| go_cache.canonicalize()).unwrap();
        let mut command = Command::new("unshare");
        command.args((!rustix::process::geteuid().is_root()).then_some("-Ur"));
        command
            .args(["-mpfn", "--mount-proc", "--kill-child", "sh", "-c", ENTER])
            .envs(self.project.env.iter().cloned());
        let folders =
            [("HOME", "home"), ("TMPDIR", "tmp"), ("CARGO_HOME", "home/.cargo"), ("GOPATH", "home/go")];
        command.envs(folders.map(|(name, folder)| (name, self.base.join(folder))));
        command.envs([("BASE", &self.base), ("PROJECT", &self.project.root), ("GOCACHE", &go_cache)]);
        command
            .envs([("OUTSIDE", self.outside), ("SCRIPT", script)])
            .env("RUSTUP_HOME", usual("RUSTUP_HOME", ".rustup"));
        command.env("PATH", format!("{}/bin:{}", self.base.display(), std::env::var("PATH").unwrap()));
        command.envs((self.machine.kernel == Kernel::Old).then_some(("FALSUM_LANDLOCK_ABI", "1")));
        let identity = ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"];
        command.envs(identity.map(|name| (name, "test@example.test"))).env_remove("GOMODCACHE");
        finish(command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap())
    }

    /// Runs a script that ends in a Falsum command, and reads that command's report.
    #[track_caller]
    pub fn report(&self, script: &str) -> Report {
        let done = self.run(&format!("{script} --format json")).expect(0);
        Report::parse(&done.stdout, done.stderr.clone())
    }

    /// Judges the `true` and `false` of the project with two workers.
    #[track_caller]
    pub fn judged(&self, flags: &str) -> Report {
        self.report(&format!("falsum run --jobs 2 --operators boolean {flags}"))
    }

    /// Every file and folder of the user's, with its rights and for a file its time and bytes.
    pub fn belongings(&self) -> BTreeMap<PathBuf, String> {
        let caches = ["home/.cargo", "home/go", "home/.config"].map(|name| self.base.join(name));
        let (mut found, mut waiting) =
            (BTreeMap::new(), ["home", "outside", "tmp"].map(|name| self.base.join(name)).to_vec());
        while let Some(path) = waiting.pop() {
            if path.ends_with(".falsum") || caches.contains(&path) {
                continue;
            }
            let facts = fs::symlink_metadata(&path).unwrap();
            let content = facts.is_file().then(|| (facts.modified().unwrap(), fs::read(&path).unwrap()));
            found.insert(path.clone(), format!("{:o} {content:?}", facts.mode()));
            if facts.is_dir() {
                waiting.extend(fs::read_dir(&path).unwrap().map(|child| child.unwrap().path()));
            }
        }
        found
    }

    #[track_caller]
    pub fn assert_unchanged(&self, before: &BTreeMap<PathBuf, String>) {
        let now = self.belongings();
        let changed: Vec<&Path> = before
            .keys()
            .chain(now.keys())
            .filter(|path| before.get(*path) != now.get(*path))
            .map(PathBuf::as_path)
            .collect();
        assert!(changed.is_empty(), "{changed:#?}");
    }
}
