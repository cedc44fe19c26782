//! A fixture copied to a temporary folder, and ways to run Falsum there and read its report.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

pub fn runners() -> PathBuf {
    tools(&std::env::var("RUNNERS").unwrap_or("usual".to_owned()))
}

pub fn tools(name: &str) -> PathBuf {
    let folder = repository().join(".tools").join(name);
    assert!(
        folder.join("installed").exists(),
        "run scripts/test or scripts/test-full, which install the test runners"
    );
    folder
}

pub struct Fixture {
    pub base: tempfile::TempDir,
    pub root: PathBuf,
    pub env: Vec<(&'static str, String)>,
}

#[derive(Debug)]
pub struct Done {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Fixture {
    pub fn new(name: &str) -> Self {
        Self::at(&format!("fixtures/{name}"), "project")
    }

    pub fn at(source: &str, folder: &str) -> Self {
        let mut fixture = Self::empty(folder);
        falsum_sandbox::copy_folder(&repository().join(source), &fixture.root).unwrap();
        let _ = fs::remove_dir_all(fixture.root.join(".falsum"));
        fixture.env.retain(|(name, _)| !(source.ends_with("plugins") && name.starts_with("PYTEST")));
        fixture
    }

    pub fn empty(folder: &str) -> Self {
        let base = tempfile::tempdir().unwrap();
        let root: PathBuf = base.path().canonicalize().unwrap().join(folder).components().collect();
        fs::create_dir_all(&root).unwrap();
        let notes = base.path().join("notes");
        fs::create_dir(&notes).unwrap();
        // The plugins would take most of each start.
        let mut env = vec![("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1".to_owned())];
        env.extend(["NOTES", "FALSUM_WRITABLE"].map(|name| (name, notes.display().to_string())));
        Self { base, root, env }
    }

    /// Links the installed test runners into the project, as its `node_modules` and its `.venv`.
    pub fn with_runners(self) -> Self {
        let tools = runners();
        for (name, manifest) in [("node_modules", "package.json"), (".venv", "pyproject.toml")] {
            if self.root.join(manifest).exists() {
                std::os::unix::fs::symlink(tools.join(name), self.root.join(name)).unwrap();
            }
        }
        self
    }

    /// Links one set of tools from npm into the project.
    pub fn with_packages(self, name: &str) -> Self {
        std::os::unix::fs::symlink(tools(name).join("node_modules"), self.root.join("node_modules")).unwrap();
        self
    }

    /// Runs a shell command in the project, which must succeed, and gives what it prints.
    pub fn shell(&self, line: &str) -> String {
        let mut shell = Command::new("sh");
        shell.args(["-c", line]).current_dir(&self.root).envs(self.env.iter().cloned());
        finish(shell.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()).expect(0).stdout
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn append(&self, path: &str, more: &str) {
        self.write(path, self.read(path) + more);
    }

    pub fn put_falsum_on_path(&mut self) {
        let folder = Path::new(env!("CARGO_BIN_EXE_falsum")).parent().unwrap().display();
        self.env.push(("PATH", format!("{folder}:{}", std::env::var("PATH").unwrap())));
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub fn edit(&self, path: &str, old: &str, new: &str) {
        assert!(self.read(path).contains(old), "{path} lacks {old}");
        self.write(path, self.read(path).replacen(old, new, 1));
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_falsum"));
        command.args(args).current_dir(&self.root).envs(self.env.iter().cloned()).stdin(Stdio::null());
        command
    }

    pub fn start(&self, args: &[&str]) -> Child {
        self.command(args).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    pub fn falsum(&self, args: &[&str]) -> Done {
        finish(self.start(args))
    }

    /// Runs a command that must succeed, and reads its JSON report.
    pub fn report(&self, args: &[&str]) -> Report {
        let done = self.falsum(&[&args[..1], &["--format", "json"], &args[1..]].concat()).expect(0);
        Report::parse(&done.stdout, done.stderr.clone())
    }

    /// Judges on both paths, asserts that they agree, and gives the switched path's report.
    pub fn judged(&self, args: &[&str]) -> Report {
        self.judged_with(args, args)
    }

    pub fn judged_with(&self, switched_args: &[&str], plain_args: &[&str]) -> Report {
        let switched = self.report(&[&["run", "--jobs", "2"], switched_args].concat());
        let notes = self.base.path().join("notes");
        fs::remove_dir_all(&notes).and_then(|()| fs::create_dir(notes)).unwrap();
        let plain =
            self.report(&[&["run", "--jobs", "2", "--plain", "--comprehensive"], plain_args].concat());
        assert!(plain.mutants.iter().all(|mutant| mutant.json["judgedOn"] != "switched"));
        let (ours, theirs) = (switched.outcomes(), plain.outcomes());
        let differing: Vec<_> = ours.iter().zip(&theirs).filter(|(ours, theirs)| ours != theirs).collect();
        assert!(
            ours == theirs,
            "switched, then plain: {differing:#?}\n{}\n{}",
            switched.stderr,
            plain.stderr
        );
        switched
    }

    pub fn git(&self, args: &[&str]) -> String {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.test"])
            .args(args)
            .current_dir(&self.root);
        let done = git.output().unwrap();
        assert!(done.status.success(), "{done:?}");
        String::from_utf8(done.stdout).unwrap()
    }

    pub fn commit(&self) {
        self.git(&["init", "-q"]);
        self.git(&["add", "-A"]);
        self.git(&["commit", "-qm", "fixture"]);
    }

    /// The processes that were started with this fixture's environment, or that name its folder.
    pub fn processes(&self) -> Vec<String> {
        let listing = Command::new("ps").args(["axeww", "-o", "stat,command"]).output().unwrap().stdout;
        let name = self.base.path().file_name().unwrap().to_str().unwrap();
        let listing = String::from_utf8_lossy(&listing);
        listing
            .lines()
            .filter(|line| line.contains(name) && !line.starts_with('Z'))
            .map(str::to_owned)
            .collect()
    }
}

pub fn finish(child: Child) -> Done {
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Done {
        code: output.status.code().unwrap_or(-1),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(120), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

impl Done {
    #[track_caller]
    pub fn expect(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no `{text}` in:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no `{text}` in:\n{}", self.stdout);
        self
    }
}

pub struct Report {
    pub json: Value,
    pub mutants: Vec<Mutant>,
    pub stderr: String,
}

#[derive(Debug)]
pub struct Mutant {
    pub path: String,
    pub id: String,
    pub item: String,
    /// In bytes of the file.
    pub span: std::ops::Range<usize>,
    pub old: String,
    pub new: String,
    pub verdict: String,
    pub json: Value,
}

impl Report {
    pub fn parse(text: &str, stderr: String) -> Self {
        let json: Value = serde_json::from_str(text).unwrap();
        let mut mutants = Vec::new();
        for (path, file) in json["files"].as_object().unwrap() {
            let source = file["source"].as_str().unwrap();
            let offset = |position: &Value| {
                let [line, column] =
                    ["line", "column"].map(|key| position[key].as_u64().unwrap() as usize - 1);
                let start: usize = source.split_inclusive('\n').take(line).map(str::len).sum();
                start
                    + String::from_utf16(&source[start..].encode_utf16().take(column).collect::<Vec<_>>())
                        .unwrap()
                        .len()
            };
            for mutant in file["mutants"].as_array().unwrap() {
                let text = |key: &str| mutant[key].as_str().unwrap().to_owned();
                let span = offset(&mutant["location"]["start"])..offset(&mutant["location"]["end"]);
                let old = source[span.clone()].to_owned();
                let (id, item, new, verdict) =
                    (text("id"), text("item"), text("replacement"), text("verdict"));
                mutants.push(Mutant {
                    path: path.clone(),
                    id,
                    item,
                    span,
                    old,
                    new,
                    verdict,
                    json: mutant.clone(),
                });
            }
        }
        Self { json, mutants, stderr }
    }

    /// The first mutant in `item` whose old text holds `old`, and whose new text is `new`.
    #[track_caller]
    pub fn find(&self, item: &str, old: &str, new: &str) -> &Mutant {
        let found = self
            .mutants
            .iter()
            .find(|mutant| mutant.item == item && mutant.old.contains(old) && mutant.new == new);
        let Some(mutant) = found else {
            panic!("no mutant `{old}` to `{new}` in {item}: {:#?}", self.verdicts())
        };
        mutant
    }

    #[track_caller]
    pub fn assert(&self, expected: &[(&str, &str, &str, &str)]) {
        for (item, old, new, verdict) in expected {
            let mutant = self.find(item, old, new);
            assert_eq!(mutant.verdict, *verdict, "{mutant:#?}\n{}", self.stderr);
        }
    }

    /// For fixtures in which each item has one mutant.
    #[track_caller]
    pub fn assert_items(&self, expected: &[(&str, &str)]) {
        for (item, verdict) in expected {
            let found = self.mutants.iter().find(|mutant| mutant.item.split('.').next() == Some(item));
            assert_eq!(
                found.map(|mutant| mutant.verdict.as_str()),
                Some(*verdict),
                "{item}: {found:#?}\n{}",
                self.stderr
            );
        }
    }

    #[track_caller]
    pub fn assert_all_switched(&self) {
        assert!(self.mutants.iter().all(|mutant| mutant.json["judgedOn"] != "plain"), "{}", self.stderr);
        assert!(!self.stderr.contains("note:") && !self.stderr.contains("warning:"), "{}", self.stderr);
    }

    fn test_name(&self, id: &Value) -> &str {
        let files = self.json["testFiles"].as_object().unwrap().values();
        let mut tests = files.flat_map(|file| file["tests"].as_array().unwrap());
        tests.find(|test| test["id"] == *id).unwrap()["name"].as_str().unwrap()
    }

    pub fn killer(&self, mutant: &Mutant) -> &str {
        self.test_name(&mutant.json["killedBy"][0])
    }

    pub fn covering(&self, mutant: &Mutant) -> Vec<&str> {
        mutant.json["coveredBy"].as_array().into_iter().flatten().map(|id| self.test_name(id)).collect()
    }

    pub fn verdicts(&self) -> BTreeMap<String, &str> {
        let describe =
            |mutant: &Mutant| format!("{} {} {:?} {:?}", mutant.id, mutant.item, mutant.old, mutant.new);
        self.mutants.iter().map(|mutant| (describe(mutant), mutant.verdict.as_str())).collect()
    }

    /// Verdicts as the plain path can know them: it does not see reach.
    pub fn outcomes(&self) -> BTreeMap<String, &str> {
        let mut verdicts = self.verdicts();
        verdicts
            .values_mut()
            .filter(|verdict| **verdict == "uncovered")
            .for_each(|verdict| *verdict = "survived");
        verdicts
    }

    pub fn count(&self, verdict: &str) -> usize {
        self.mutants.iter().filter(|mutant| mutant.verdict == verdict).count()
    }
}

pub const BOOLEANS: &[&str] = &["--operators", "boolean"];
pub const ERROR: &str = "panic!(\"mutant\");";
