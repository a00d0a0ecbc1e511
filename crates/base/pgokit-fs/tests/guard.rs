//! The output guard and the list of inputs, under the second names that a file can have.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use pgokit_fs::{ErrorKind, FileKind, InputList, ListedInput, OutputGuard};

const PROFILE: &str = "main:1:0\n";
const KINDS: &[FileKind] = &[FileKind::SampleProfile];

fn folder_with(names: &[&str]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for name in names {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, PROFILE).unwrap();
    }
    folder
}

#[test]
fn an_input_is_protected_under_every_name() {
    let folder = folder_with(&["d/in"]);
    let at = |name: &str| folder.path().join(name);
    symlink(at("d/in"), at("soft")).unwrap();
    symlink(at("d"), at("e")).unwrap();
    fs::hard_link(at("d/in"), at("hard")).unwrap();
    for name in ["d/in", "d/../d/in", "e/in", "soft", "hard"] {
        let mut guard = OutputGuard::new();
        let error = guard
            .inputs([at("d/in")])
            .output("-o", Some(at(name)), KINDS)
            .check()
            .unwrap_err();
        assert!(
            matches!(error.kind(), ErrorKind::OutputIsInput { .. }),
            "{name}: {error}"
        );
        let mut guard = OutputGuard::new();
        assert!(
            guard
                .sources([at("d/in")])
                .rolling_output("-o", Some(at(name)), KINDS)
                .check()
                .is_ok(),
            "{name}"
        );
    }
}

#[test]
fn two_outputs_collide_before_either_exists() {
    let folder = folder_with(&["d/in"]);
    let at = |name: &str| Some(folder.path().join(name));
    let check = |first, second| {
        OutputGuard::new()
            .output("-o", first, KINDS)
            .output("--html", second, &[])
            .check()
    };
    let error = check(at("d/new"), at("d/../d/new")).unwrap_err();
    assert!(
        matches!(error.kind(), ErrorKind::SharedOutput { .. }),
        "{error}"
    );
    assert!(check(at("d/new"), at("d/other")).is_ok());
    assert!(check(at("d/new"), at("absent/page")).is_err());
    assert_eq!(fs::read_dir(folder.path().join("d")).unwrap().count(), 1);
}

#[test]
fn a_folder_yields_each_input_once_and_nothing_else() {
    let folder = folder_with(&["a", "sub/b", "sum", ".hidden", ".cache/c", ".pgokit-1.tmp"]);
    let at = |name: &str| folder.path().join(name);
    symlink("a", at("latest")).unwrap();
    symlink("sum", at("to-sum")).unwrap();
    let mut list = InputList::new();
    list.add(ListedInput::new(folder.path()));
    let _locks = OutputGuard::new()
        .rolling_output("-o", Some(at("sum")), KINDS)
        .check_with(&mut list)
        .unwrap();
    let files: Vec<_> = list.files().map(|input| input.unwrap().path).collect();
    let names: Vec<_> = files
        .iter()
        .map(|path| path.strip_prefix(&folder).unwrap())
        .collect();
    assert_eq!(names, ["a", "sub/b"].map(Path::new));
    assert_eq!(list.passed_over().duplicates, 1);
}
