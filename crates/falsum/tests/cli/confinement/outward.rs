//! Signals, the network, and writes outside the repository. Each is tried only on what the test itself starts.

use super::machine::{LANDLOCK, MACHINES, Site, VIEW};
use super::{node_site, python_site};

/// Notes each connection and datagram, on a port of the machine's own loopback and on a local socket.
const LISTEN: &str = r#"
python3 -c '
import os, select, socket
tcp, udp, local = socket.create_server(("127.0.0.1", 4000)), socket.socket(type=socket.SOCK_DGRAM), socket.socket(socket.AF_UNIX)
udp.bind(("127.0.0.1", 4000)), local.bind(os.environ["SOCKET"]), local.listen()
heard = open(os.environ["NOTES"] + "/heard", "w", buffering=1)
while True:
    for ready in select.select([tcp, udp, local], [], [])[0]:
        print(ready.family.name, file=heard)
        ready.recv(9) if ready is udp else ready.accept()[0].sendall(b"hello")
' &
until [ -e "$NOTES/heard" ]; do sleep 0.05; done
"#;

const CLIENT: &str = "import os, socket

def over_tcp():
    return socket.create_connection(('127.0.0.1', 4000)).recv(9)

def over_udp():
    return socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', 4000))

def locally():
    link = socket.socket(socket.AF_UNIX)
    link.connect(os.environ['SOCKET'])
    return link.recv(9)
";
const FUNCTIONS: &str =
    "def tcp():\n    return True\n\n\ndef udp():\n    return True\n\n\ndef local():\n    return True\n";

fn listened_to(mut site: Site) -> Site {
    site.project.env.push(("SOCKET", site.base.join("tmp/socket").display().to_string()));
    site
}

#[test]
fn a_mutant_gets_no_network_if_the_suite_used_none_and_that_kills_nothing() {
    let tests = format!(
        "import shop\n{CLIENT}\ndef test_tcp():\n    shop.tcp() or over_tcp()\n\ndef test_udp():\n    shop.udp() or over_udp()\n\n\
         def test_local():\n    shop.local() or locally()\n"
    );
    for machine in MACHINES {
        let site = listened_to(python_site(
            machine,
            &format!("{FUNCTIONS}def unused():\n    return True\n"),
            &tests,
        ));
        let report = site.report(&format!("{LISTEN} falsum run --operators boolean"));
        report.assert_items(&[("tcp", "error"), ("udp", "error"), ("local", "error")]);
        assert!(report.mutants[0].json["statusReason"].to_string().contains("use the network"));
        assert_eq!(site.project.read("../../notes/heard"), "");
    }
}

#[test]
fn a_suite_that_uses_a_local_server_keeps_it_under_mutants() {
    let tests = format!(
        "import shop\n{CLIENT}\ndef test_tcp():\n    assert over_tcp() == b'hello' and shop.tcp()\n\n\
         def test_local():\n    shop.local()\n    assert locally() == b'hello'\n"
    );
    for machine in MACHINES {
        let site = listened_to(python_site(machine, FUNCTIONS, &tests));
        let report = site.report(&format!("{LISTEN} falsum run --operators boolean"));
        report.assert_items(&[("tcp", "killed"), ("local", "survived")]);
    }
}

#[test]
fn a_server_that_works_on_the_paths_it_is_sent_never_gets_the_projects_own() {
    let server = r#"python3 -c '
import os, shutil, socket
listener = socket.create_server(("127.0.0.1", 4000))
open(os.environ["NOTES"] + "/ready", "w")
while True:
    with listener.accept()[0] as link:
        shutil.rmtree(link.recv(999), ignore_errors=True)
' &
until [ -e "$NOTES/ready" ]; do sleep 0.05; done"#;
    let cleans = "const link = require('node:net').connect(4000, '127.0.0.1').resume();
        link.write(process.cwd() + (subject() ? '/build' : '/docs')); await require('node:events').once(link, 'close');";
    let site = node_site(VIEW, &[("cleans", cleans)]);
    site.project.write("docs/index.md", "kept");
    let report = site.report(&format!("{server}\nfalsum run --operators boolean"));
    report.assert_items(&[("cleans", "survived")]);
    assert!(
        report.stderr.contains("tested in a copy, because it uses the server at port 4000"),
        "{}",
        report.stderr
    );
    assert_eq!(site.project.read("docs/index.md"), "kept");
}

#[test]
fn a_server_that_the_tests_start_keeps_them_in_the_view() {
    let serves = "const net = require('node:net'); const { once } = require('node:events');
        const server = net.createServer((link) => link.end()).listen(0, '127.0.0.1'); await once(server, 'listening');
        await once(net.connect(server.address().port, '127.0.0.1').resume(), 'close'); server.close(); ok(subject());";
    for machine in &MACHINES[..2] {
        let report = node_site(*machine, &[("serves", serves)]).judged("");
        report.assert_items(&[("serves", "killed")]);
        report.assert_all_switched();
    }
}

#[test]
fn in_the_systems_temporary_folder_only_what_the_suite_left_is_written_over() {
    let writes = |name: &str| format!("fs.writeFileSync(env.BASE + '/tmp/{name}', 'test'); ok(subject());");
    let site = node_site(LANDLOCK, &[("checked", &writes("left"))]);
    site.run("echo old > $TMPDIR/left").expect(0);
    site.judged("").assert_items(&[("checked", "killed")]);
    assert_eq!(site.project.read("../../tmp/left"), "old\n");
    site.run("exec 7>> $TMPDIR/left; falsum run --fresh").expect(3).says("tmp/left").says("writable");

    let site = node_site(LANDLOCK, &[("checked", &writes("pipe"))]);
    let report = site
        .report("mkfifo $TMPDIR/pipe; exec 7<> $TMPDIR/pipe; trap 'test -p $TMPDIR/pipe' EXIT; falsum run");
    report.assert_items(&[("checked", "killed")]);
}

#[test]
fn a_program_that_hides_its_memory_can_still_write() {
    let tests = "import ctypes, shop\ndef test(tmp_path):
    ctypes.CDLL(None).prctl(4, 0, 0, 0, 0)\n    (tmp_path / 'new').touch()\n    assert shop.tcp()";
    for machine in MACHINES {
        python_site(machine, FUNCTIONS, tests).judged("").assert_items(&[("tcp", "killed")]);
    }
}

#[test]
fn a_mutant_can_signal_its_own_children_and_no_other_process() {
    let kill =
        |target: &str| format!("if (!subject()) try {{ process.kill({target}, 'SIGKILL'); }} catch {{}}");
    let own = "const child = require('node:child_process').spawn('sleep', ['60']); subject(); child.kill();
               equal((await require('node:events').once(child, 'exit'))[1], 'SIGTERM');";
    let (one, group, all) = (kill("Number(env.OTHER)"), kill("-env.OTHER"), kill("-1"));
    for machine in MACHINES {
        let site = node_site(machine, &[("one", &one), ("group", &group), ("all", &all), ("own", own)]);
        let script = "setsid sleep 600 & export OTHER=$!; trap 'grep -q sleeping /proc/$OTHER/status' EXIT; \
                      falsum run --operators boolean";
        site.report(script).assert_items(&[("one", "survived"), ("group", "survived"), ("own", "survived")]);
    }
}

#[test]
fn a_suite_that_must_write_elsewhere_is_told_of_writable() {
    for machine in MACHINES {
        let site =
            node_site(machine, &[("checked", "fs.writeFileSync(env.OUTSIDE + '/log', 'x'); ok(subject());")]);
        let key = format!("writable = [\"{}\"]", site.outside);
        site.run("falsum run").expect(3).says(&format!("write to {}/log", site.outside)).says(&key);
        assert!(!site.base.join("outside/log").exists());
        site.project.write("falsum.toml", key);
        site.judged("").assert_items(&[("checked", "killed")]);
        assert!(site.base.join("outside/log").exists());
    }
}

#[test]
fn a_failure_that_a_refused_write_may_have_caused_is_no_kill() {
    for machine in [VIEW, LANDLOCK] {
        let logs = "if (!subject()) fs.writeFileSync(env.OUTSIDE + '/log', 'x');";
        let site = node_site(machine, &[("logs", logs), ("checked", "ok(subject());")]);
        let report = site.judged("");
        report.assert_items(&[("logs", "error")]);
        assert!(report.mutants[0].json["statusReason"].to_string().contains("/log"));
    }
}

#[test]
fn a_failure_that_a_refused_write_to_a_tools_cache_may_have_caused_is_no_kill() {
    let manifest = "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2024\"\n";
    let source = r#"pub fn f() -> bool { true }
        #[test]
        fn t() { if !f() { std::fs::write(std::env::var("CARGO_HOME").unwrap() + "/registry/log", "").unwrap() } }"#;
    let site = Site::of(LANDLOCK, &[("Cargo.toml", manifest), ("src/lib.rs", source)]);
    let done = site.run("falsum run --operators boolean --format json").expect(3);
    done.prints(r#""verdict":"error""#).prints("/registry/log, which confinement does not allow");
}

#[test]
fn writable_cannot_open_the_project_or_the_home() {
    let site = node_site(VIEW, &[("checked", "ok(subject());")]);
    for path in ["/", "~", ".", ".."] {
        site.run(&format!("falsum run --writable '{path}'")).expect(2).says("name a smaller folder");
    }
    site.run("falsum run --writable /no/such").expect(2).says("name a folder that exists");
}

#[test]
#[ignore = "full tier"]
fn tests_that_use_postgresql_and_redis_keep_working() {
    let servers = r#"export PGHOST="$TMPDIR" PGUSER=test PGDATABASE=postgres
        as_user="unshare -U --map-user=1000 --map-group=1000"
        $as_user initdb -U test "$OUTSIDE/db" >&2
        $as_user pg_ctl -D "$OUTSIDE/db" -o "-k $TMPDIR" -l "$OUTSIDE/log" start >&2
        redis-server --daemonize yes --dir "$OUTSIDE" --pidfile "$OUTSIDE/pid" >&2
        until redis-cli ping >&2; do sleep 0.1; done"#;
    let tests = [
        (
            "socket",
            "equal(sh(`psql -Atc 'create temp table t as select ${subject()} v' -c 'table t' -q`), 't');",
        ),
        ("port", "subject(); equal(sh(`psql -h 127.0.0.1 -Atc 'select 1'`), '1');"),
        (
            "redis",
            "sh(`redis-cli set k${process.pid} ${subject()}`); equal(sh(`redis-cli get k${process.pid}`), 'true');",
        ),
    ];
    for machine in MACHINES {
        let report = node_site(machine, &tests).report(&format!("{servers}\nfalsum run --operators boolean"));
        report.assert_items(&[("socket", "killed"), ("port", "survived"), ("redis", "killed")]);
    }
}
