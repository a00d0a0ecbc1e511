//! No mishap leaves a half-written output or harms an input.

use std::fs;
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use crate::pgokit;

/// Each tool writing its main output, whose path comes last.
const WRITERS: [&str; 9] = [
    "sample merge sample/monday.prof -o",
    "sample show sample/monday.prof --html",
    "sample gen --binary demo/app --perfdata demo/perf.data -o",
    "art merge art/devices -o",
    "art compile --apk art/app.apk art/baseline-prof.txt -o",
    "art transcode --to 010 art/devices/phone.prof -o",
    "layout report --symbols layout/shop.map --calls layout/callgrind.out --page-size 4096 -o",
    "layout order --symbols layout/shop.map --calls layout/callgrind.out --page-size 4096 --effort 1 -o",
    "jit --base jit/base --diff jit/diff --md",
];

/// Runs a writer after some shell commands.
fn after(setup: &str, writer: &str, output: &Path) -> Output {
    let inner = pgokit(writer);
    let mut shell = Command::new("sh");
    shell.current_dir(inner.get_current_dir().unwrap()).args([
        "-c",
        &format!("{setup}; exec \"$@\""),
        "sh",
    ]);
    shell
        .arg(inner.get_program())
        .args(inner.get_args())
        .arg(output)
        .output()
        .unwrap()
}

fn assert_failure_names(output: &Output, path: &Path, writer: &str) {
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(1) && message.contains(path.to_str().unwrap()),
        "{writer}: {}: {message}",
        output.status
    );
}

#[test]
fn a_write_that_fails_or_is_killed_leaves_the_old_output() {
    for writer in WRITERS {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        fs::write(&path, "old").unwrap();
        // A size limit of 0 fails every write, as a full disk does.
        assert_failure_names(
            &after("ulimit -f 0; trap '' XFSZ", writer, &path),
            &path,
            writer,
        );
        assert_eq!(
            fs::read_dir(folder.path()).unwrap().count(),
            1,
            "{writer} left a temporary file"
        );
        // Unless its signal is ignored, the limit instead kills the process in the middle of a write.
        let killed = after("ulimit -c 0; ulimit -f 0", writer, &path);
        assert!(
            killed.status.signal().is_some() || killed.status.code() == Some(1),
            "{writer}"
        );
        assert_eq!(fs::read(&path).unwrap(), b"old", "{writer}");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1, "{writer}");
    }
}

#[test]
fn a_full_device_or_a_folder_that_takes_no_files_is_an_error() {
    for writer in WRITERS {
        // Unlike a folder's mode, these stop the superuser too.
        for path in ["/dev/full", "/sys/out"].map(Path::new) {
            assert_failure_names(&pgokit(writer).arg(path).output().unwrap(), path, writer);
        }
    }
}

#[test]
fn a_mapped_input_that_is_cut_short_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let (binary, output) = (folder.path().join("app"), folder.path().join("out"));
    let mut command = pgokit("sample gen --perfdata - --binary");
    let fixtures = command.get_current_dir().unwrap().to_owned();
    let mut bytes = fs::read(fixtures.join("demo/app")).unwrap();
    // Only a large file is mapped.
    bytes.resize(8 << 20, 0);
    fs::write(&binary, bytes).unwrap();
    fs::write(&output, "old").unwrap();
    let mut child = command
        .arg(&binary)
        .arg("-o")
        .arg(&output)
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // The recording is more than a pipe holds, so the binary is open once it has been taken.
    let mut stdin = child.stdin.take().unwrap();
    stdin
        .write_all(&fs::read(fixtures.join("demo/perf.data")).unwrap())
        .unwrap();
    fs::write(&binary, "").unwrap();
    drop(stdin);
    let failed = child.wait_with_output().unwrap();
    assert_failure_names(&failed, &binary, "gen");
    assert!(String::from_utf8_lossy(&failed.stderr).contains("cut short"));
    assert_eq!(fs::read(&output).unwrap(), b"old");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    for args in [
        "sample merge --text sample/monday.prof",
        "sample show sample/monday.prof --html -",
        "art dump art/app.apk",
        "completions bash",
        "jit --tree jit/base",
        "layout report --symbols layout/shop --calls layout/callgrind.out --page-size 4096 --quiet",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = pgokit(args)
            .stdout(writer)
            .stderr(Stdio::piped())
            .output()
            .unwrap();
        assert!(
            output.status.success() && !String::from_utf8_lossy(&output.stderr).contains("error"),
            "{args}: {output:?}"
        );
    }
}
