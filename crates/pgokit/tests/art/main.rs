//! `artprof`, run as its users run it.

mod apps;
#[path = "../common/flags.rs"]
mod flags;
mod flags_have_effects;
mod gates;
mod merging;
mod no_loss;
mod packaging;
mod profman;
mod r8;
mod released;
mod rule_files;
#[cfg(unix)]
mod saving;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A scratch folder that starts as a copy of `fixtures/art`.
struct Folder(tempfile::TempDir);

struct Outcome {
    code: i32,
    stdout: String,
    stderr: String,
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "exit {}\n-- stdout\n{}-- stderr\n{}",
            self.code, self.stdout, self.stderr
        )
    }
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        match to.join(entry.file_name()) {
            target if entry.path().is_dir() => copy(&entry.path(), &target),
            target => fs::write(target, fs::read(entry.path()).unwrap()).unwrap(),
        }
    }
}

impl Folder {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        copy(
            &Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/art"),
            folder.path(),
        );
        Self(folder)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    fn command(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_artprof"));
        command
            .current_dir(self.0.path())
            .args(args.split_whitespace());
        command
    }

    fn run(&self, args: &str) -> Outcome {
        let output = self.command(args).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Outcome {
            code: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// The standard output of a command that must succeed.
    fn ok(&self, args: &str) -> String {
        let outcome = self.run(args);
        assert_eq!(outcome.code, 0, "{args}: {outcome}");
        outcome.stdout
    }

    /// The standard error of a command that must fail.
    fn fails(&self, args: &str) -> String {
        let outcome = self.run(args);
        assert_ne!(outcome.code, 0, "{args}: {outcome}");
        outcome.stderr
    }

    /// Runs `save` on `events`.
    fn save(&self, args: &str, events: &str) -> std::process::Output {
        self.write("events", events);
        let events = fs::File::open(self.path("events")).unwrap();
        self.command(&format!("save {args}"))
            .stdin(events)
            .output()
            .unwrap()
    }

    /// Makes the profile `name` from a canonical dump.
    fn profile(&self, name: &str, dump: &str) {
        let output = self.save(&format!("-o {name}"), dump);
        assert!(output.status.success(), "{output:?}");
    }

    fn json(&self, args: &str) -> serde_json::Value {
        serde_json::from_str(&self.run(&format!("{args} --json -")).stdout).unwrap()
    }

    fn canonical(&self, name: &str) -> String {
        self.ok(&format!("dump --format=canonical {name}"))
    }

    /// What several commands print, each under its command line.
    fn transcript(&self, commands: &[&str]) -> String {
        commands
            .iter()
            .map(|args| format!("$ artprof {args}\n{}\n", self.run(args)))
            .collect()
    }
}

#[test]
fn help() {
    insta::assert_snapshot!(Folder::new().transcript(&[
        "--help",
        "merge --help",
        "compile --help"
    ]));
}

#[test]
fn bad_input_is_named_with_its_place_and_changes_nothing() {
    let folder = Folder::new();
    folder.write("cut.prof", &folder.read("android11.prof")[..30]);
    folder.write(
        "rules.txt",
        "Lorg/tunes/Player;\n\nLorg/tunes/Player;->pause()V\n",
    );
    folder.write("out.prof", "old");
    insta::assert_snapshot!(folder.transcript(&[
        "dump cut.prof",
        "dump mapping.txt",
        "dump devices/car.prof --format rules",
        "merge -o out.prof app.apk app-next.apk",
        "merge -o out.prof android11.prof devices/car.prof",
        "transcode --to 015 -o out.prof android11.prof",
        "compile --apk app.apk -o out.prof rules.txt",
        "compile --apk library.aar -o out.prof baseline-prof.txt",
        "compile --apk app.apk --map rules.txt -o out.prof baseline-prof.txt",
    ]));
    assert_eq!(
        folder
            .run("compile --apk app.apk -o out.prof --metadata-out absent/x baseline-prof.txt")
            .code,
        1
    );
    assert_eq!(folder.read("out.prof"), b"old");
}
