//! Which confinement is chosen, and what happens where none works.

use super::machine::{Kernel, LANDLOCK, MACHINES, VIEW};
use super::node_site;

const TEST: &[(&str, &str)] = &[("checked", "fs.writeFileSync(env.NOTES + '/ran', ''); ok(subject());")];

#[test]
fn doctor_names_the_confinement() {
    for machine in MACHINES {
        let site = node_site(machine, TEST);
        let (words, kind) = match machine.kernel {
            Kernel::Open => ("Confinement: namespaces and a copy-on-write view", "\"kind\":\"view\""),
            _ => ("Confinement: Landlock and a copy", "\"kind\":\"landlock\""),
        };
        site.run("falsum doctor; falsum doctor --format json | tr -d ' '")
            .expect(0)
            .prints(words)
            .prints(kind);
    }
}

#[test]
fn with_no_confinement_nothing_runs_unless_the_flag_is_given() {
    let no_seccomp = format!("export BEFORE='without-call {}'", libc::SYS_seccomp);
    let faults = [
        (LANDLOCK, "export FALSUM_LANDLOCK_ABI=0", "no Landlock"),
        (VIEW, &no_seccomp, "refuses a seccomp filter"),
        (LANDLOCK, &no_seccomp, "refuses a seccomp filter"),
        (LANDLOCK, "mkdir -p .falsum; export FALSUM_WRITABLE=$NOTES:.falsum", "got out"),
    ];
    for (machine, fault, cause) in faults {
        let site = node_site(machine, TEST);
        site.run(&format!("{fault}; falsum run")).expect(3).says(cause).says("--unconfined");
        site.run(&format!("{fault}; falsum doctor")).expect(3).prints(cause);
        assert!(!site.base.join("notes/ran").exists());
        let report = site.report(&format!("{fault}; falsum run --unconfined --operators boolean"));
        report.assert_items(&[("checked", "killed")]);
        // The last run's settings do not pass it on.
        site.run(&format!("{fault}; falsum audit")).expect(3).says("--unconfined");
    }
}

#[test]
fn no_file_can_turn_confinement_off() {
    let site = node_site(VIEW, TEST);
    site.project.write("falsum.toml", "unconfined = true");
    site.run("falsum run").expect(2).says("unknown key `unconfined`");
}
