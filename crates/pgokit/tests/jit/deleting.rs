use crate::Trees;

/// `big` leads the file list, `ratio` the list by percentage, and `tiny` has the least code.
fn trees() -> Trees {
    Trees::of(&[
        ("big", 1000, 1100),
        ("ratio", 20, 60),
        ("tiny", 4, 5),
        ("other", 500, 501),
        ("same", 9, 9),
    ])
}

#[test]
fn each_flag_keeps_its_lists() {
    for (flags, kept) in [
        ("--retain-only-top-files", "big"),
        ("--retain-only-top-files --smallest 1", "big"),
        ("--retain-only-top-files --retain-smallest", "big tiny"),
        ("--retain-reported-files", "big ratio"),
        (
            "--retain-reported-files --smallest 1 --method T:same()",
            "big ratio same tiny",
        ),
    ] {
        let trees = trees();
        let stdout = trees.compare(&format!("-c 1 {flags}")).stdout;
        assert_eq!(
            [trees.left("base"), trees.left("diff")],
            [kept, kept],
            "{flags}"
        );
        assert!(stdout.contains(&format!(
            "Deleted {} .dasm files.",
            10 - 2 * kept.split(' ').count()
        )));
    }
}

#[test]
fn a_dry_run_or_a_failed_output_deletes_nothing() {
    let trees = trees();
    let stdout = trees
        .compare("-c 1 --retain-only-top-files --dry-run")
        .stdout;
    assert!(stdout.contains("Would delete 8 .dasm files."));
    assert_eq!(
        stdout
            .lines()
            .filter(|line| line.starts_with("Would delete") && line.ends_with("tiny.dasm"))
            .count(),
        2
    );
    assert_eq!(
        trees
            .compare("-c 1 --retain-only-top-files --tsv missing/out.tsv")
            .code,
        1
    );
    assert_eq!(trees.left("base"), "big other ratio same tiny");
}

#[cfg(target_os = "linux")]
#[test]
fn a_report_lost_to_a_full_disk_deletes_nothing() {
    let trees = trees();
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_jit-analyze"));
    command.current_dir(trees.path("")).args([
        "-b",
        "base",
        "-d",
        "diff",
        "-c1",
        "--retain-only-top-files",
    ]);
    let full = std::fs::File::options()
        .write(true)
        .open("/dev/full")
        .unwrap();
    assert_eq!(
        command.stdout(full).output().unwrap().status.code(),
        Some(1)
    );
    assert_eq!(trees.left("base"), "big other ratio same tiny");
}

#[cfg(unix)]
#[test]
fn links_lead_to_no_loss() {
    let trees = trees();
    let link =
        |target: &str, name: &str| std::os::unix::fs::symlink(target, trees.path(name)).unwrap();
    for name in ["outside/x.dasm", "diff/sub/x.dasm", "diff/file.dasm"] {
        trees.write(name, &crate::listing("X", 3));
    }
    link("../outside", "base/sub");
    link("../outside/x.dasm", "base/file.dasm");
    link("same.dasm", "base/alias.txt");
    link(".", "base/loop");
    link("gone", "base/dangling.dasm");
    let outcome = trees.compare("-r -c 1 --retain-only-top-files");
    assert_eq!(outcome.code, 255, "{}", outcome.stderr);
    assert_eq!(trees.left("outside"), "x");
    assert_eq!(trees.left("base"), "alias.txt big dangling loop same sub");
    assert_eq!(
        [trees.left("diff"), trees.left("diff/sub")],
        ["big sub", ""]
    );
}
