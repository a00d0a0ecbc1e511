//! No command loses a file or an update.

use std::{fs, thread};

use crate::Desk;

#[test]
fn an_output_replaces_neither_an_input_nor_another_output() {
    let desk = Desk::new();
    let names = ["ir", "list", "renames", "samples"];
    let before = names.map(|name| desk.read(name));
    for line in [
        "merge -f list -o list",
        "merge ir -r renames -o renames",
        "merge ir -o out --html ir",
        "merge ir -o out --json out",
        "merge ir samples --failure-mode=all -o samples",
        "show ir -o ir",
        "overlap ir old --html ./ir",
        "order ir -o ir",
    ] {
        desk.fails(line);
        assert_eq!(names.map(|name| desk.read(name)), before, "{line}");
    }
}

#[test]
fn a_failed_merge_leaves_the_output() {
    let desk = Desk::new();
    desk.ok("merge old -o out");
    let before = desk.read("out");
    desk.fails("merge ir cut -o out");
    assert_eq!(desk.read("out"), before);
}

#[test]
fn a_damaged_sum_is_not_skipped_and_replaced() {
    let desk = Desk::new();
    desk.ok("merge ir -o sum");
    let cut = &desk.read("sum")[..600];
    fs::write(desk.0.path().join("sum"), cut).unwrap();
    desk.fails("merge sum ir --failure-mode=warn -o sum");
    assert_eq!(desk.read("sum"), cut);
}

#[test]
fn merges_onto_one_file_lose_no_update() {
    let desk = Desk::new();
    desk.ok("merge one -o sum");
    thread::scope(|scope| {
        for _ in 0..12 {
            scope.spawn(|| desk.ok("merge sum one -o sum"));
        }
    });
    assert!(desk.ok("show sum").contains("Maximum function count: 13\n"));
}

#[test]
fn a_folder_does_not_yield_the_output() {
    let desk = Desk::new();
    let runs = desk.0.path().join("runs");
    fs::create_dir(&runs).unwrap();
    fs::write(runs.join("one"), desk.read("one")).unwrap();
    for _ in 0..2 {
        desk.ok("merge runs -o runs/all");
    }
    assert!(
        desk.ok("show runs/all")
            .contains("Maximum function count: 1\n")
    );
}
