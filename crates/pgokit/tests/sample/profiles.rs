//! `merge`, `show` and `overlap`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use insta_cmd::assert_cmd_snapshot;

pub(crate) fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/sample")
}

pub(crate) fn sampleprof(folder: &Path, args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sampleprof"));
    command.current_dir(folder).args(args.split_whitespace());
    command
}

pub(crate) fn run(files: &[(&str, &str)], args: &str) -> (tempfile::TempDir, Output) {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
        fs::write(folder.path().join(name), text).unwrap();
    }
    let output = sampleprof(folder.path(), args).output().unwrap();
    (folder, output)
}

pub(crate) fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap()
}

#[test]
fn gives_the_bytes_that_llvm_gave() {
    for line in fs::read_to_string(fixtures().join("commands.txt"))
        .unwrap()
        .lines()
    {
        let (name, args) = line.split_once(' ').unwrap();
        let output = sampleprof(&fixtures(), args).output().unwrap();
        assert!(
            output.stdout == fs::read(fixtures().join("llvm").join(name)).unwrap(),
            "{line}: {}",
            text(&output.stderr)
        );
    }
}

#[test]
fn the_depth_flag_has_its_first_name_too() {
    let trim = |flag| {
        sampleprof(&fixtures(), &format!("merge -text monday.prof -sample-merge-cold-context -profile-summary-cold-count 500 {flag}")).output().unwrap().stdout
    };
    assert_eq!(
        trim("-sample-keep-last-k-frames=2"),
        trim("--sample-frame-depth-for-cold-context=2")
    );
    assert_ne!(trim("-sample-keep-last-k-frames=2"), trim(""));
}

#[test]
fn lists_folders_and_side_files_may_come_from_windows() {
    let files = [
        ("all/a", "f:1:1\n"),
        ("all/deep/b", "g:2:0\n"),
        ("c,d", "f:4:0\n"),
        ("list", "\u{feff}# fleet\r\n\r\n 10, all \r\nc,d\r\n"),
        ("map", "\u{feff}g\th\r\n"),
    ];
    let (_, output) = run(&files, "merge --text -f list -r map");
    assert_eq!(text(&output.stdout), "h:20:0\nf:14:10\n");
}

#[test]
fn a_failed_merge_names_the_line_and_keeps_the_old_output() {
    let (folder, output) = run(
        &[
            ("good", "f:1:1\n"),
            ("bad", "f:1:1\n 1: x\n"),
            ("out", "old"),
        ],
        "merge good bad -o out",
    );
    assert_eq!(
        (output.status.code(), text(&output.stderr)),
        (
            Some(1),
            "error: bad:2: expected a count, or an inlinee's `NAME:TOTAL`, found \"x\"\n"
        )
    );
    assert_eq!(fs::read(folder.path().join("out")).unwrap(), b"old");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
}

#[test]
fn bad_inputs_can_be_skipped_and_are_counted() {
    let files = [("good", "f:1:1\n"), ("bad", "f:1:1\n 1: x\n")];
    let (_, output) = run(&files, "merge --text --failure-mode=all bad absent good");
    assert_eq!(text(&output.stdout), "f:1:1\n");
    assert!(text(&output.stderr).contains("skipped 2 of 3 inputs"));
    assert_eq!(
        run(&files, "merge --failure-mode=all bad").1.status.code(),
        Some(1)
    );
}

#[test]
fn an_input_may_be_the_output() {
    let (folder, _) = run(&[("a", "f:1:1\n")], "merge --text a a -o a");
    assert_eq!(fs::read(folder.path().join("a")).unwrap(), b"f:2:2\n");
}

#[test]
fn a_partial_result_takes_no_final_steps() {
    for flag in ["--text", "--sample-trim-cold-context", "--html=x"] {
        assert_eq!(
            run(
                &[("a", "f:1:1\n")],
                &format!("merge a --write-partial -o b {flag}")
            )
            .1
            .status
            .code(),
            Some(1),
            "{flag}"
        );
    }
    let (folder, _) = run(
        &[("a", "f:1:1\n")],
        "merge --weighted-input=3,a --write-partial -o b",
    );
    assert_eq!(
        sampleprof(folder.path(), "merge --text a b")
            .output()
            .unwrap()
            .stdout,
        b"f:4:4\n"
    );
}

#[test]
fn reports_are_versioned_json() {
    let json = |args| {
        serde_json::from_slice::<serde_json::Value>(
            &sampleprof(&fixtures(), args).output().unwrap().stdout,
        )
        .unwrap()
    };
    let report = json("show monday.prof --report-json - --profile-summary-cold-count=500");
    assert_eq!(
        (&report["schema"], &report["version"]),
        (&"pgokit.sample.profile".into(), &1.into())
    );
    let curve = report["trim_curve"]["points"].as_array().unwrap();
    assert!(curve[0]["bytes"].as_u64() < curve[curve.len() - 1]["bytes"].as_u64());
    assert_eq!(curve[curve.len() - 1]["samples_kept"], 1.0);
    assert_eq!(
        json("overlap monday.prof monday.prof --json -")["samples"]["base_only"],
        0
    );
}

#[test]
fn messages() {
    assert_cmd_snapshot!("brief", sampleprof(&fixtures(), "show lines.prof --brief"));
    assert_cmd_snapshot!(
        "instrumentation_flag",
        sampleprof(&fixtures(), "merge -instr lines.prof")
    );
    assert_cmd_snapshot!(
        "mixed_kinds",
        sampleprof(&fixtures(), "merge lines.prof monday.prof")
    );
    assert_cmd_snapshot!("merge_help", sampleprof(&fixtures(), "merge -h"));
}

#[test]
fn a_list_that_is_no_text_is_named() {
    let (_, output) = run(&[("list", "a\0\n\0")], "merge -f list");
    assert!(text(&output.stderr).starts_with("error: list:1: the line holds a NUL"));
}

#[cfg(unix)]
#[test]
fn the_dumped_list_keeps_every_byte_of_a_path() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("list"), b"2,\xff\n").unwrap();
    let mut dump = sampleprof(folder.path(), "merge --dump-input-file-list -f list");
    assert_eq!(dump.output().unwrap().stdout, b"2,\xff\n");
}
