//! `gen`, `record` and `show --binary`, as far as they go without perf rights.

use std::path::Path;
use std::process::Command;

use insta_cmd::assert_cmd_snapshot;

fn sampleprof(args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sampleprof"));
    command.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/demo"));
    command.args(args.split_whitespace());
    command
}

fn error(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{command:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn the_demo_recording_gives_a_profile_of_the_demo() {
    let folder = tempfile::tempdir().unwrap();
    let profile = folder.path().join("app.prof");
    let made = sampleprof("gen --binary app --perfdata perf.data -o")
        .arg(&profile)
        .output()
        .unwrap();
    let said = String::from_utf8(made.stderr).unwrap();
    assert!(made.status.success() && !said.contains("warning"), "{said}");
    for words in [
        "samples, from the timer",
        "outside the binary",
        "find_word",
        "-fprofile-sample-use=",
    ] {
        assert!(said.contains(words), "{said}");
    }
    let shown = sampleprof("show --binary app")
        .arg(&profile)
        .output()
        .unwrap();
    assert_eq!(shown.stdout, b"100.0% of the samples apply to app.\n");
}

#[test]
fn a_stale_profile_is_measured() {
    let profile = "gone:60:1\n 1: 60\nmain:30:1\n 1: 30\ncommon_prefix:10:1\n 1: 10\n";
    assert_cmd_snapshot!(sampleprof("show - --binary app").pass_stdin(profile), @r"
    success: true
    exit_code: 0
    ----- stdout -----
    30.0% of the samples apply to app.
    Missing functions: 1. The hottest:
      60.0%           60  gone
    Changed functions: 1. The hottest:
      10.0%           10  common_prefix

    ----- stderr -----
    ");
}

#[test]
fn samples_of_another_file_are_an_error() {
    let script =
        "PERF_RECORD_MMAP2 1/1: [0x500000(0x1000) @ 0 08:01 1 0]: r-xp /bin/other\n  500010\n";
    assert_cmd_snapshot!(sampleprof("gen --binary app --perfscript -").pass_stdin(script), @r"
    success: false
    exit_code: 1
    ----- stdout -----

    ----- stderr -----
    error: app: none of the 1 samples can be used for it: no file of that name was mapped, only others such as other
    ");
}

#[test]
fn mistakes_are_named() {
    let cases = [
        (
            "gen --binary app --perfscript perf.data",
            "give it as --perfdata",
        ),
        (
            "gen --binary app --perfdata app.c",
            "app.c: not a little-endian perf.data",
        ),
        (
            "gen --binary app.c --perfdata perf.data",
            "app.c: not an ELF file",
        ),
        (
            "gen --binary app --perfdata perf.data --pid 1",
            "never mapped it",
        ),
        (
            "gen --binary app --perfdata perf.data -kernel",
            "--kernel is not supported",
        ),
        (
            "gen --binary app --show-pseudo-probe",
            "--show-pseudo-probe is not supported",
        ),
        (
            "gen --binary app --perfdata perf.data --csprof-keep-last-k-frames=0",
            "invalid value '0'",
        ),
        ("record -o app.prof --duration 1 -- true", "--duration"),
    ];
    for (args, words) in cases {
        let said = error(&mut sampleprof(args));
        assert!(said.contains(words), "{args}: {said}");
    }
}
