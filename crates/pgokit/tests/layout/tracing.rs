//! `codelayout trace`, on the program of `fixtures/startup`.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::Folder;

/// The functions that the program has only so that they show in a trace.
const STEPS: &str = "parse_flags print_help load compute save in_thread in_child in_handler in_daemon \
    ready after_ready from_library from_plugin helper";

fn built() -> Folder {
    let folder = Folder(tempfile::tempdir().unwrap());
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/startup");
    let status = Command::new("make")
        .args(["-s", "-C"])
        .arg(folder.0.path())
        .arg("-f")
        .arg(sources.join("Makefile"))
        .arg(format!("VPATH={}", sources.display()))
        .status();
    assert!(status.expect("these tests need make and cc").success());
    folder
}

impl Folder {
    fn shell(&self, script: &str) -> String {
        let output = Command::new("sh")
            .args(["-ec", script])
            .current_dir(&self.0)
            .output()
            .unwrap();
        assert!(output.status.success(), "{script}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// Each run in the file `t` that took a step: its file's name, and the steps.
    fn runs(&self) -> Vec<String> {
        let mut runs = Vec::new();
        for run in self.read("t").split("\nrun 1 ").skip(1) {
            let file = run.lines().next().unwrap().rsplit('/').next().unwrap();
            let names = run.lines().filter_map(|line| line.split(' ').nth(2));
            let steps: Vec<_> = names
                .filter(|name| STEPS.split(' ').any(|step| step == *name))
                .collect();
            if !steps.is_empty() {
                runs.push(format!("{file}: {}", steps.join(" ")));
            }
        }
        runs
    }

    /// Traces a command that must succeed.
    fn trace(&self, line: &str) -> Vec<String> {
        let (code, _, stderr) = self.run(&format!("trace -o t {line}"));
        assert_eq!(code, 0, "{line}: {stderr}");
        self.runs()
    }
}

#[test]
fn first_calls_are_in_order_and_the_program_is_undisturbed() {
    let folder = built();
    let modes = "job threads fork trap library plugin plugin";
    let (code, stdout, _) = folder.run(&format!("trace -o t -- ./app {modes}"));
    assert_eq!(code, 0);
    // The threads race for the sum at the end.
    assert!(stdout.starts_with("trapped\ntrapped\n"), "{stdout}");
    assert_eq!(
        folder.runs(),
        [
            "app: parse_flags save load compute in_thread in_child in_handler",
            "libapp.so: from_library helper",
            "libplugin.so: from_plugin helper",
        ]
    );
    assert_eq!(
        folder.run("trace -o t -- ./app job").1,
        folder.shell("./app job")
    );
    assert_eq!(folder.run("trace -o t -- ./app unknown").0, 3);
}

#[test]
fn each_start_is_a_run_of_its_own() {
    let folder = built();
    folder.write("train", "./app help; ./app job");
    assert_eq!(
        folder.trace("-- sh train"),
        [
            "app: parse_flags print_help",
            "app: parse_flags save load compute"
        ]
    );
    folder.write("train", "for i in $(seq 102); do ./app; done");
    let (_, _, stderr) = folder.run("trace -o t --binary app -- sh train");
    assert!(
        folder.runs().len() == 100 && stderr.contains("2 later runs"),
        "{stderr}"
    );
}

#[test]
fn a_stripped_program_is_traced_with_the_symbols_of_its_twin() {
    let folder = built();
    folder.shell("strip app -o shipped; strip libapp.so");
    let (code, _, stderr) = folder.run("trace -o t --binary shipped -- ./shipped");
    assert!(
        code == 1 && stderr.contains("give the unstripped file"),
        "{stderr}"
    );
    let (code, _, stderr) = folder.run("trace -o t --binary libplugin.so -- ./shipped");
    assert!(
        code == 1 && stderr.contains("nothing was traced"),
        "{stderr}"
    );
    assert!(!folder.0.path().join("t").exists());
    assert_eq!(
        folder.trace("--binary app -- ./shipped help plugin"),
        ["shipped: parse_flags print_help"]
    );
}

#[test]
fn start_up_ends_at_a_function_or_a_time() {
    let folder = built();
    let until_ready = ["app: parse_flags ready"];
    assert_eq!(
        folder.trace("--until ready -- ./app ready job fork plugin"),
        until_ready
    );
    let clock = Instant::now();
    assert_eq!(
        folder.trace("--until ready --terminate -- ./app ready hang"),
        until_ready
    );
    assert_eq!(
        folder.trace("--duration 2 --terminate -- ./app help hang job"),
        ["app: parse_flags print_help"]
    );
    assert!(
        clock.elapsed() < Duration::from_secs(60),
        "the program was left to hang"
    );
    folder.write("train", "./app help; sleep 2.1; ./app job");
    assert_eq!(
        folder.trace("--duration 2 -- sh train"),
        ["app: parse_flags print_help"]
    );
    let (code, _, stderr) = folder.run("trace -o t --until missing -- ./app");
    assert!(
        code == 0 && stderr.contains("missing was never called"),
        "{stderr}"
    );
}

#[test]
fn an_interrupt_ends_the_program_and_keeps_the_trace() {
    let folder = built();
    let (code, ..) = folder.run("trace -o t -- ./app help interrupt-parent hang");
    assert_eq!(code, 128 + 15);
    assert_eq!(folder.runs(), ["app: parse_flags print_help"]);
}

#[test]
fn a_process_that_outlives_the_command_is_released() {
    let folder = built();
    assert_eq!(folder.trace("-- ./app daemon"), ["app: parse_flags"]);
    folder.shell(
        "touch go; for i in $(seq 600); do test -e survived && exit; sleep 0.05; done; false",
    );
}

#[test]
fn no_file_of_the_command_is_replaced() {
    let folder = built();
    folder.write("input", "precious");
    for line in [
        "-o app -- ./app",
        "-o input -- ./app input",
        "-o libapp.so -- ./app",
        "-o - -- ./app",
    ] {
        let (code, stdout, _) = folder.run(&format!("trace {line}"));
        assert_eq!((code, &*stdout), (2, ""), "{line}");
    }
    let (code, _, stderr) = folder.run("trace -o t -- ./absent");
    assert!(
        code == 1 && stderr.contains("./absent: cannot start it"),
        "{stderr}"
    );
}
