//! Tests what happens when the browser or the app fails, and that the browser keeps to its origins and its rate limit.

use std::net::TcpListener;
use std::process::{Child, Command};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::{narrowing, relation, requests, run, site};
use crate::support::{Fixture, finish, wait_until};

/// The site, started by the test and not by Falsum.
struct Running(Child, String);

impl Running {
    fn start(site: &Fixture) -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let mut node = Command::new("node");
        let child = node
            .arg("server.cjs")
            .current_dir(&site.root)
            .envs(site.env.clone())
            .env("PORT", port.to_string())
            .spawn();
        wait_until("the site listens", || std::net::TcpStream::connect(("127.0.0.1", port)).is_ok());
        Self(child.unwrap(), format!("http://127.0.0.1:{port}"))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

fn routes(site: &Fixture, id: &str, projection: &str, source: &str, route: &str) {
    relation(
        site,
        id,
        "B3",
        &format!("projection: {projection}; source: [goto: '{source}']; route: [goto: '{route}']"),
    );
}

#[test]
fn what_does_not_start_exits_with_3_and_leaves_no_process() {
    let site = site();
    narrowing(&site, "good", "ok", "");
    let url = "url = 'http://127.0.0.1:{port}'";
    for (keys, words) in [
        (
            format!("{url}\nstart = 'node server.cjs'\nbrowser = 'no-such-browser'"),
            "no-such-browser does not exist",
        ),
        (format!("{url}\nstart = 'sleep 1000'\nbrowser = 'false'"), "the browser does not start"),
        (
            format!(
                "{url}\nstart = 'echo $SITE_PASSWORD; setsid sleep 1000 & sleep 1000'\nstart-timeout = '1s'\nsecrets = ['SITE_PASSWORD']"
            ),
            "not ready after 1s",
        ),
        (
            format!("{url}\nstart = 'echo no database; exit 9'"),
            "exited with 9 before it was ready; `start` must stay in the foreground\nno database",
        ),
        (format!("url = '{}'", Running::start(&site).1), "start the app, or set `start`"),
    ] {
        site.write("falsum.toml", format!("[web]\n{keys}\n"));
        let done = site.falsum(&["web", "run"]).expect(3).says(words);
        assert!(done.stdout.is_empty() && !done.stderr.contains("battery"), "{done:?}");
        assert_eq!(site.processes(), [""; 0]);
    }
    let done = site
        .command(&["web", "run", "--headed"])
        .env_remove("DISPLAY")
        .env_remove("WAYLAND_DISPLAY")
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&done.stderr).contains("needs a display"), "{done:?}");
    let done = site.command(&["web", "run"]).env("PATH", "/nowhere").output().unwrap();
    assert!(
        done.status.code() == Some(3)
            && String::from_utf8_lossy(&done.stderr).contains("apt install chromium"),
        "{done:?}"
    );
}

#[test]
fn a_crash_in_mid_run_is_no_pass_and_the_next_relation_still_runs() {
    let site = site();
    site.edit("falsum.toml", "reset = ", "#reset = ");
    routes(&site, "a-app", "products", "/ok/list", "/ok/exit");
    routes(&site, "b-browser", "products", "/ok/list", "/ok/hang?browser");
    routes(&site, "c-driver", "products", "/ok/list", "/ok/hang?driver");
    // With no reset command, each of its runs gets a new start.
    relation(
        &site,
        "d-restart",
        "B4",
        "projection: cart; declares: { noPromotion: none }; source: [goto: /ok/cart, click: { text: Add apple }]; add: [click: { text: Add brick }]",
    );
    let falsum = site.start(&["web", "run", "--format", "json", "--jobs", "1"]);
    for (page, program) in [("hang?browser", "--remote-debugging-pipe"), ("hang?driver", "main.cjs")] {
        wait_until("the page is asked for", || requests(&site).iter().any(|request| request.contains(page)));
        let listing = site.shell("ps axww -o pid,ppid,command");
        let mut descendants = vec![falsum.id().to_string()];
        for line in listing.lines().cycle().take(5 * listing.lines().count()) {
            let ids: Vec<&str> = line.split_whitespace().take(2).collect();
            if descendants.iter().any(|id| id == ids[1]) && !descendants.iter().any(|id| id == ids[0]) {
                descendants.push(ids[0].to_owned());
                if line.contains(program) {
                    let _ = kill_process(Pid::from_raw(ids[0].parse().unwrap()).unwrap(), Signal::KILL);
                }
            }
        }
    }
    let outcomes = super::Outcomes(serde_json::from_str(&finish(falsum).expect(0).stdout).unwrap());
    outcomes.assert(&[
        ("a-app", "inconclusive", ""),
        ("b-browser", "inconclusive", "closed"),
        ("c-driver", "inconclusive", "driver has crashed"),
        ("d-restart", "pass", "2 items, subtotal = 3000.00 $"),
    ]);
    assert_eq!(site.processes(), [""; 0]);

    for (signal, code) in [(Signal::INT, 130), (Signal::KILL, -1)] {
        let asked = requests(&site).len();
        let falsum = site.start(&["web", "run", "b-browser"]);
        wait_until("the page is asked for", || {
            requests(&site)[asked..].iter().any(|request| request.contains("hang"))
        });
        kill_process(Pid::from_child(&falsum), signal).unwrap();
        assert_eq!(finish(falsum).expect(code).stdout, "");
        wait_until("all has ended", || site.processes().is_empty());
    }
}

#[test]
fn the_browser_stays_within_the_origins_and_third_parties_are_blocked_or_replayed() {
    let (site, elsewhere) = (site(), site());
    let other = Running::start(&elsewhere);
    routes(&site, "redirect", "products", "/ok/list", &format!("/ok/away?to={}/ok/list", other.1));
    routes(&site, "goto", "products", "/ok/list", &format!("{}/ok/list", other.1));
    routes(&site, "file", "products", "/ok/list", &format!("file://{}/falsum.toml", site.root.display()));
    let widget = format!("/ok/widget?from={}/ok/hello", other.1);
    routes(&site, "widget", "page", &widget, &format!("{widget}&again"));
    let outside = ["redirect", "goto", "file"].map(|id| (id, "inconclusive", "is outside the app"));
    run(&site, &["run"], 0).assert(&[&outside[..], &[("widget", "pass", "alone")]].concat());

    let headers = json!([{ "name": "access-control-allow-origin", "value": "*" }]);
    let request = json!({ "method": "GET", "url": format!("{}/ok/hello", other.1), "headers": [] });
    let response = json!({ "status": 200, "headers": headers, "content": { "mimeType": "text/plain", "text": "recorded" } });
    site.write(
        "third.har",
        json!({ "log": { "entries": [{ "request": request, "response": response }] } }).to_string(),
    );
    site.edit("falsum.toml", "third-party = \"block\"", "har = 'third.har'");
    run(&site, &["run", "widget", "redirect"], 0).assert(&[outside[0], ("widget", "pass", "recorded")]);
    assert_eq!(requests(&elsewhere), [""; 0]);

    site.edit("falsum.toml", "har = 'third.har'", "");
    run(&site, &["run", "widget", "redirect"], 0).assert(&[outside[0], ("widget", "pass", "live")]);
    assert!(requests(&elsewhere).iter().all(|request| request.ends_with("/ok/hello")));
    site.append("falsum.toml", &format!("origins = ['{}']\n", other.1));
    run(&site, &["run", "redirect"], 0).assert(&[("redirect", "pass", "6 items")]);
}

#[test]
fn against_production_only_k0_runs_and_at_its_rate() {
    let site = site();
    let live = Running::start(&site);
    narrowing(&site, "reads", "ok", "");
    narrowing(&site, "writes", "ok", "costClass: K1");
    site.write("falsum.toml", format!("[web]\nurl = '{}/ok/list'\nstart = 'node server.cjs'\n", live.1));
    site.falsum(&["web", "run"]).expect(3).says("something answers");
    site.edit("falsum.toml", "start = 'node server.cjs'", "");
    run(&site, &["run", "--cost", "K1"], 3).assert(&[("writes", "skip", "needs `reset`")]);

    site.append("falsum.toml", "production = true\nrate = 1\n");
    let (asked, began) = (requests(&site).len(), std::time::Instant::now());
    let outcomes = run(&site, &["validate", "--runs", "2"], 0);
    outcomes.assert(&[("reads", "pass", ""), ("writes", "skip", "only K0")]);
    assert_eq!((requests(&site).len() - asked, &outcomes.of("reads")["state"]), (7, &json!("observed")));
    assert!(began.elapsed().as_secs() >= 6, "seven requests at one a second");
}
