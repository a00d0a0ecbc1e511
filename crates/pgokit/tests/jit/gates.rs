//! A gate or a deletion never rests on a change that was not measured.

use std::process::Command;

use crate::{Outcome, Trees, fixtures, listing, run};

fn assert_unmeasured(outcome: &Outcome, cause: &str) {
    assert_eq!(outcome.code, 1, "{}", outcome.stderr);
    let error = outcome.stderr.lines().last().unwrap();
    assert!(
        error.starts_with("error:") && error.contains(cause),
        "{error}"
    );
    assert!(!outcome.stderr.contains("within the threshold"));
}

#[test]
fn a_crashed_run_fails_the_gate() {
    let outcome = run(
        &fixtures(),
        "-b crashed/base -d crashed/diff --fail-above 1%",
    );
    assert_unmeasured(&outcome, "the run was cut short");
}

#[test]
fn each_reason_for_not_measuring_is_named() {
    let checked = "; Assembly listing for method T:a()\n; Total bytes of code 5, PerfScore 1.5\n";
    let cut_footer = "; Assembly listing for method T:a()\n; Total bytes of code";
    let release = listing("T:a()", 5);
    for (base, diff, flags, cause) in [
        ("", "", "", "files are empty"),
        (
            &*release,
            "",
            "",
            "the file is empty, but its partner is not",
        ),
        (
            &release,
            "Unhandled exception.",
            "",
            "no method listing found",
        ),
        (&release, cut_footer, "", "cut short"),
        (
            &release,
            &release,
            "-m PerfScore",
            "no listing has a PerfScore",
        ),
        (
            checked,
            &release,
            "-m PerfScore",
            "only one side of a.dasm has a PerfScore",
        ),
        (
            &release,
            &listing("T:b()", 5),
            "--no-reconcile",
            "no method to compare",
        ),
        (&release, &release, "--filter b", "no listing files"),
    ] {
        let trees = Trees::of(&[]);
        trees.write("base/a.dasm", base);
        trees.write("diff/a.dasm", diff);
        assert_unmeasured(&trees.compare(&format!("--fail-above 1% {flags}")), cause);
    }
}

#[test]
fn a_file_on_one_side_fails_the_gate() {
    let trees = Trees::of(&[("a", 5, 5)]);
    trees.write("diff/new.dasm", &listing("T:new()", 500));
    assert_unmeasured(&trees.compare("--fail-above 1%"), "new.dasm has no partner");
}

#[test]
fn an_assembly_without_code_on_both_sides_does_not() {
    let trees = Trees::of(&[("a", 5, 5)]);
    trees.write("base/facade.dasm", "");
    trees.write("diff/facade.dasm", "");
    assert_eq!(trees.compare("--fail-above 1%").code, 0);
}

#[test]
fn the_verdict_survives_a_closed_pipe_and_nothing_is_deleted() {
    let trees = Trees::of(&[("a", 100, 200), ("b", 5, 5)]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let status = Command::new(env!("CARGO_BIN_EXE_jit-analyze"))
        .current_dir(trees.path(""))
        .args("-b base -d diff --fail-above 1% --retain-only-top-files".split(' '))
        .stdout(writer)
        .output()
        .unwrap()
        .status;
    assert_eq!(status.code(), Some(2));
    assert_eq!(trees.left("base"), "a b");
}

#[test]
fn nothing_is_deleted_on_a_missing_metric_or_a_cut_listing() {
    let trees = Trees::of(&[("a", 1, 9), ("b", 5, 5)]);
    let outcome = trees.compare("--retain-only-top-files -m PerfScore");
    assert_unmeasured(&outcome, "nothing was deleted: no listing has a PerfScore");
    trees.write("diff/a.dasm", "; Assembly listing for method T:a()\n  push");
    assert_unmeasured(&trees.compare("--retain-reported-files"), "cut short");
    assert_eq!([trees.left("base"), trees.left("diff")], ["a b", "a b"]);
}
