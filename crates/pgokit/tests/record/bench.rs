//! A folder in which programs are built and recorded.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

pub(crate) const AS_NOBODY: &str = "setpriv --reuid 65534 --regid 65534 --clear-groups";

pub(crate) struct Bench(TempDir);

/// What a script did.
pub(crate) struct Ran {
    pub(crate) code: Option<i32>,
    pub(crate) printed: String,
    pub(crate) said: String,
}

impl Ran {
    /// The number that stands before `words` on standard error.
    pub(crate) fn number_before(&self, words: &str) -> u64 {
        let before = self.said.split_once(words).map(|(before, _)| before);
        let number = before.and_then(|text| text.split_whitespace().last()?.parse().ok());
        number.unwrap_or_else(|| panic!("no number before {words:?} in: {}", self.said))
    }
}

impl Bench {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With these programs of `fixtures/record` built, each under the stem of its source.
    pub(crate) fn with(sources: &[&str]) -> Self {
        let bench = Self::new();
        for source in sources {
            let (stem, extension) = source.split_once('.').unwrap();
            let compiler = if extension == "c" { "cc" } else { "c++" };
            bench.ok(&format!(
                "{compiler} -O2 -g -pthread \"$F/record/{source}\" -o {stem}"
            ));
        }
        bench
    }

    /// Lets any user work here, with a copy of `sampleprof` that they can reach.
    pub(crate) fn open_to_all(self) -> Self {
        fs::set_permissions(&self.0, fs::Permissions::from_mode(0o777)).unwrap();
        self.ok("cp \"$(command -v sampleprof)\" .");
        self
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// A shell with `sampleprof` on its path and the fixtures in `$F`.
    fn shell(&self, script: &str) -> Command {
        let programs = Path::new(env!("CARGO_BIN_EXE_sampleprof"))
            .parent()
            .unwrap();
        let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
        let mut command = Command::new("sh");
        command
            .args(["-c", script])
            .current_dir(&self.0)
            .stdin(Stdio::null());
        command
            .env("PATH", path)
            .env("F", concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures"));
        command
    }

    pub(crate) fn run(&self, script: &str) -> Ran {
        let output = self.shell(script).output().unwrap();
        Ran {
            code: output.status.code(),
            printed: String::from_utf8_lossy(&output.stdout).into_owned(),
            said: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    pub(crate) fn ok(&self, script: &str) -> Ran {
        let ran = self.run(script);
        assert_eq!(ran.code, Some(0), "{script}\n{}{}", ran.printed, ran.said);
        ran
    }

    /// Starts a command in a process group of its own.
    pub(crate) fn start(&self, command: &str) -> Running {
        let mut shell = self.shell(&format!("exec {command} 2>said"));
        let mut child = shell
            .process_group(0)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        Running { child, lines }
    }

    /// The total of the function in a text profile whose name holds `name`; 0 if there is none.
    pub(crate) fn total(&self, profile: &str, name: &str) -> u64 {
        let text = self.read(profile);
        let header = text
            .lines()
            .find(|line| !line.starts_with(' ') && line.contains(name));
        header.map_or(0, |line| line.rsplit(':').nth(1).unwrap().parse().unwrap())
    }
}

/// A command that is killed when this is dropped.
pub(crate) struct Running {
    pub(crate) child: Child,
    lines: std::io::Lines<BufReader<std::process::ChildStdout>>,
}

impl Running {
    pub(crate) fn line(&mut self) -> String {
        self.lines.next().unwrap().unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
