//! `merge`, `show` and `overlap` destroy no file and count nothing twice.

use std::fmt::Write as _;
use std::fs;
use std::path::Path;

use crate::profiles::{run, sampleprof, text};

const ONE: &str = "f:1:1\n";

/// Runs a command that must succeed, and gives what it printed and said.
fn succeed(folder: &Path, args: &str) -> (String, String) {
    let output = sampleprof(folder, args).output().unwrap();
    assert!(output.status.success(), "{args}: {}", text(&output.stderr));
    (text(&output.stdout).into(), text(&output.stderr).into())
}

fn contents(folder: impl AsRef<Path>, name: &str) -> String {
    fs::read_to_string(folder.as_ref().join(name)).unwrap()
}

#[test]
fn no_output_replaces_an_input_or_a_file_of_another_kind() {
    let files = [
        ("p", ONE),
        ("q", ONE),
        ("app", "\x7fELF"),
        ("list", "p\n"),
        ("map", "a b\n"),
    ];
    for args in [
        "merge --html p q -o week",
        "merge p --json q -o week",
        "merge p -o x --html x",
        "merge p -o app",
        "merge p --write-partial -o app",
        "merge -f list -o list",
        "merge p -r map -o map",
        "merge p --prof-sym-list map -o map",
        "merge p --json -",
        "show p --html p",
        "show p -o p",
        "show p -o q",
        "show p --show-sec-info-only -o p",
        "show p --report-json x --html x",
        "show p --binary app --report-json app",
        "show p --hot-func-list --report-json -",
        "overlap p q -o q",
        "overlap p p --html q",
        "overlap p q --function=f --json -",
    ] {
        let (folder, output) = run(&files, args);
        assert_eq!(output.status.code(), Some(1), "{args}");
        assert!(text(&output.stderr).contains("would"), "{args}");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), files.len());
        for (name, before) in files {
            assert_eq!(contents(&folder, name), before, "{args}");
        }
    }
}

#[test]
fn a_second_run_gives_the_same_result() {
    let (folder, _) = run(
        &[("d/a", ONE), ("d/b", ONE), ("d/.pgokit-1.tmp", ONE)],
        "-V",
    );
    for round in 0..3 {
        let (_, said) = succeed(
            folder.path(),
            "merge d --text -o d/all --html d/page --json d/json",
        );
        assert_eq!(contents(&folder, "d/all"), "f:2:2\n");
        assert_eq!(said.contains("all is an output"), round > 0);
        succeed(folder.path(), "show d/all -o shown --html d/other-page");
        succeed(
            folder.path(),
            "overlap d/a d/b -o compared --json d/other-json",
        );
    }
}

#[test]
fn merges_onto_one_file_lose_no_update() {
    let large: String = (0..5000).map(|id| format!("g{id}:0:0\n")).collect();
    let (folder, _) = run(&[("acc", &large), ("p", ONE)], "-V");
    let start = |_| {
        sampleprof(folder.path(), "merge acc p --text -o acc")
            .spawn()
            .unwrap()
    };
    for mut child in [(); 8].map(start) {
        assert!(child.wait().unwrap().success());
    }
    assert!(contents(&folder, "acc").starts_with("f:8:8\n"));
}

#[test]
fn an_unreadable_rolling_output_is_never_skipped() {
    let damaged = "f:900:9\n oops\n";
    for flags in ["--failure-mode=all", "--failure-mode=warn --write-partial"] {
        let args = format!("merge ./acc p -o acc {flags}");
        let (folder, output) = run(&[("acc", damaged), ("p", ONE)], &args);
        assert_eq!(output.status.code(), Some(1));
        assert_eq!(contents(&folder, "acc"), damaged);
        // The first run has nothing to lose.
        assert!(run(&[("p", ONE)], &args).1.status.success());
    }
}

#[test]
fn a_rolling_merge_does_not_erase_vtable_counts() {
    let with_vtables = "f:1:1\n 1: 1\n 1: vtables v:1 \n";
    let (folder, output) = run(&[("acc", with_vtables), ("p", ONE)], "merge acc p -o acc");
    assert!(text(&output.stderr).contains("would erase"));
    assert_eq!(contents(&folder, "acc"), with_vtables);
}

#[cfg(unix)]
#[test]
fn standard_output_by_name_appends() {
    let (folder, _) = run(&[("p", ONE), ("log", "earlier\n")], "-V");
    let log = fs::File::options()
        .append(true)
        .open(folder.path().join("log"));
    let mut merge = sampleprof(folder.path(), "merge p --text -o /dev/stdout");
    assert!(merge.stdout(log.unwrap()).status().unwrap().success());
    assert_eq!(contents(&folder, "log"), "earlier\nf:1:1\n");
}

#[cfg(target_os = "linux")]
#[test]
fn a_signal_during_the_write_leaves_nothing_behind() {
    use std::os::unix::process::ExitStatusExt;
    // One long name that every line calls: 20 MB of text for each function, from a small input.
    let long_name = "x".repeat(1 << 20);
    let mut builder = sample_profile::ProfileBuilder::new();
    for id in 0..100 {
        let function = builder.function(format!("f{id}").as_str().into());
        for line in 0..20 {
            let at = sample_profile::Location::new(line, 0);
            builder.add_call(function, at, long_name.as_str().into(), 1);
        }
    }
    let (folder, _) = run(&[("d/all", ONE)], "-V");
    let input = fs::File::create(folder.path().join("d/in")).unwrap();
    let options = sample_profile::WriteOptions::new(sample_profile::Format::Extbinary);
    builder.finish().write(input, &options).unwrap();

    for signal in ["INT", "TERM"] {
        let mut child = sampleprof(folder.path(), "merge d --quiet --text -o d/all")
            .spawn()
            .unwrap();
        // The output is the only file that the process has far into.
        let is_writing = || {
            let descriptors = fs::read_dir(format!("/proc/{}/fd", child.id())).unwrap();
            let size = |entry: fs::DirEntry| entry.path().metadata().map_or(0, |file| file.len());
            descriptors.flatten().map(size).any(|size| size > 2 << 20)
        };
        let start = std::time::Instant::now();
        while !is_writing() {
            assert!(start.elapsed().as_secs() < 120, "it never started to write");
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        let kill = format!("kill -{signal} {}", child.id());
        std::process::Command::new("sh")
            .args(["-c", &kill])
            .status()
            .unwrap();
        assert!(child.wait().unwrap().signal().is_some());
        assert_eq!(fs::read_dir(folder.path().join("d")).unwrap().count(), 2);
        assert_eq!(contents(&folder, "d/all"), ONE);
    }
}

#[test]
fn many_similar_names_read_back_after_compression() {
    let prefix = "n".repeat(2000);
    let mut input = String::new();
    for id in 0..20_000 {
        writeln!(input, "{prefix}{id}:1:1").unwrap();
    }
    let (folder, _) = run(
        &[("in", &input)],
        "merge in --compress-all-sections -o packed",
    );
    assert!(folder.path().join("packed").metadata().unwrap().len() < 2 << 20);
    let (overview, _) = succeed(folder.path(), "show packed --brief");
    assert!(overview.contains("20000 functions and 20000 samples"));
}

#[test]
fn an_empty_result_reads_back() {
    let (folder, _) = run(&[("p", ONE)], "merge p --text --function=none -o empty");
    assert_eq!(succeed(folder.path(), "merge --text empty p").0, ONE);
}

#[test]
fn the_oldest_build_does_not_silently_win() {
    let build = |checksum, unchanged| {
        format!("f:10:0\n !CFGChecksum: {checksum}\ng:{unchanged}:0\n !CFGChecksum: 9\n")
    };
    let builds = |unchanged| [1, 2, 2, 2].map(|checksum| build(checksum, unchanged));
    let merge = |builds: [String; 4], flags: &str| {
        let names = ["d/1-old", "d/2", "d/3", "d/4"];
        let files: Vec<_> = names
            .into_iter()
            .zip(builds.iter().map(String::as_str))
            .collect();
        run(&files, &format!("merge d --text {flags}")).1
    };
    let few = merge(builds(15), "");
    assert!(few.status.success());
    assert!(text(&few.stderr).contains("dropped 30 of 100 samples (30.0%)"));
    assert!(text(&few.stderr).contains("--keep-version"));

    let most = merge(builds(0), "");
    assert!(!most.status.success() && most.stdout.is_empty());
    assert!(
        text(&most.stderr).contains("75.0%") && text(&most.stderr).contains("--keep-version=last")
    );
    assert!(
        text(&merge(builds(0), "--keep-version=last").stdout)
            .starts_with("f:30:0\n !CFGChecksum: 2\n")
    );
    assert!(text(&merge(builds(0), "--keep-version=first").stdout).starts_with("f:10:0\n"));
}

#[test]
fn threshold_flags_reach_the_reports() {
    let flags = "--profile-summary-hot-count=77 --profile-summary-cold-count=33";
    for command in ["merge p -o x --json -", "show p --report-json -"] {
        let (_, output) = run(&[("p", ONE)], &format!("{command} {flags}"));
        let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(
            [&report["hot_threshold"], &report["cold_threshold"]],
            [77, 33]
        );
    }
}

#[test]
fn a_second_value_for_a_flag_of_our_own_is_refused() {
    for args in [
        "merge p --json a --json b",
        "merge p --html a --html b",
        "merge p --gcc --gcc-version=1 --gcc-version=2",
        "show p --report-json a --report-json b",
    ] {
        let (_, output) = run(&[("p", ONE)], args);
        assert!(text(&output.stderr).contains("multiple times"), "{args}");
    }
}
