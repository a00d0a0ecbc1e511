//! `instrprof`, run as its users run it.

mod each_flag;
#[path = "../common/flags.rs"]
mod flags;
mod safety;

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;

const INSTRPROF: &str = env!("CARGO_BIN_EXE_instrprof");

/// Fills `folder` with inputs under short names.
fn prepare(folder: &Path) {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures");
    for (name, fixture) in [
        ("ir", "instr/ir-22.profraw"),
        ("old", "instr/ir-14.profraw"),
        ("cs", "instr/context-22.profraw"),
        ("fe", "instr/front-end-22.profraw"),
        ("vtables", "instr/vtables-22.profraw"),
        ("traced", "instr/temporal-22.profraw"),
        ("samples", "sample/lines.prof"),
    ] {
        fs::copy(fixtures.join(fixture), folder.join(name)).unwrap();
    }
    let whole = fs::read(folder.join("ir")).unwrap();
    fs::write(folder.join("cut"), &whole[..whole.len() - 40]).unwrap();
    fs::write(folder.join("list"), "2,ir\n").unwrap();
    fs::write(folder.join("renames"), "main start\n").unwrap();
    fs::write(folder.join("one"), ":ir\nf\n1\n1\n1\n").unwrap();
    fs::write(folder.join("empty"), "").unwrap();
}

/// A folder of inputs to run commands in.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        prepare(folder.path());
        Self(folder)
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn run_as(&self, program: &Path, line: &str, stdin: &[u8]) -> Output {
        let mut child = Command::new(program)
            .args(line.split(' '))
            .current_dir(&self.0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let _ = child.stdin.take().unwrap().write_all(stdin);
        child.wait_with_output().unwrap()
    }

    /// The standard output of a command that must succeed.
    fn ok(&self, line: &str) -> String {
        succeeded(self.run_as(INSTRPROF.as_ref(), line, b""))
    }

    /// The standard error of a command that must fail as LLVM's tools do.
    fn fails(&self, line: &str) -> String {
        let output = self.run_as(INSTRPROF.as_ref(), line, b"");
        assert_eq!(output.status.code(), Some(1), "{line}");
        String::from_utf8(output.stderr).unwrap()
    }
}

fn succeeded(output: Output) -> String {
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8_lossy(&output.stdout).into_owned()
}

#[test]
fn messages() {
    let desk = Desk::new();
    let lines = [
        "merge ir cut -o out",
        "merge ir fe -o out",
        "merge ir samples -o out",
        "merge ir absent --failure-mode=all -o out",
        "merge traced --llvm-version=16 -o out",
        "merge ir --memprof-version=3",
        "merge ir --debug-info=one",
        "order traced --num-test-traces=1",
    ];
    let said = lines.map(|line| format!("$ instrprof {line}\n{}", desk.fails(line)));
    insta::assert_snapshot!(said.join("\n"));
}

#[test]
fn pipes_work_at_both_ends() {
    let desk = Desk::new();
    desk.ok("merge ir -o out");
    let piped = desk.run_as(INSTRPROF.as_ref(), "merge -", &desk.read("ir"));
    assert_eq!(piped.stdout, desk.read("out"));
}

#[test]
fn reports_are_versioned() {
    let desk = Desk::new();
    for (line, schema) in [
        ("show ir --report-json -", "pgokit.instr.profile"),
        ("overlap ir old --json -", "pgokit.instr.overlap"),
    ] {
        let report: serde_json::Value = serde_json::from_str(&desk.ok(line)).unwrap();
        assert_eq!(report["schema"], schema);
    }
    desk.ok("show ir --html page");
    assert!(
        String::from_utf8(desk.read("page"))
            .unwrap()
            .contains("thrice(int)")
    );
}

#[cfg(all(unix, feature = "sample"))]
#[test]
fn the_link_serves_both_kinds() {
    for target in [INSTRPROF, env!("CARGO_BIN_EXE_sampleprof")] {
        let desk = Desk::new();
        let link = desk.0.path().join("llvm-profdata");
        std::os::unix::fs::symlink(target, &link).unwrap();
        let run = |line, stdin: &[u8]| succeeded(desk.run_as(&link, line, stdin));
        let counted = desk.ok("merge --text ir");
        assert_eq!(run("merge -text ir", b""), counted);
        assert_eq!(run("merge -instr -text empty ir", b""), counted);
        assert_eq!(run("merge -text -f -", b"ir\n"), counted);
        assert_eq!(run("merge -text -", &desk.read("ir")), counted);
        assert_eq!(run("show ir", b""), desk.ok("show ir"));

        let sampled = run("merge -sample -text samples", b"");
        assert!(sampled.contains("\n 1: "));
        assert_eq!(run("merge -text samples", b""), sampled);
        assert_eq!(run("merge -text -", &desk.read("samples")), sampled);
    }
}
