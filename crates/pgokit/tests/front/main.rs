//! `pgokit` itself, and what all its tools have in common.

#[cfg(target_os = "linux")]
mod guard;
#[cfg(target_os = "linux")]
mod outputs;

use std::path::Path;
use std::process::Command;

fn pgokit(args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_pgokit"));
    command
        .current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures"))
        .args(args.split(' '));
    command
}

/// Both streams, and whether it succeeded.
fn outcome(command: &mut Command) -> (String, bool) {
    let output = command.output().unwrap();
    (
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
        output.status.success(),
    )
}

#[test]
fn help_lists_the_tools() {
    insta_cmd::assert_cmd_snapshot!(pgokit("--help"));
}

#[test]
fn show_recognises_every_kind() {
    for (file, wanted) in [
        ("sample/monday.prof", "context-sensitive, probe-based"),
        ("sample/llvm/md5.extbinary", "flat, line-based"),
        ("jit/base", "Numbers.dasm"),
        ("jit/base/Bits.dasm", "Bits.dasm"),
        ("demo/perf.data", "is a perf recording"),
        ("demo/app", "is an ELF program"),
    ] {
        let (text, succeeded) = outcome(&mut pgokit(&format!("show {file}")));
        assert!(succeeded && text.contains(wanted), "{file}: {text}");
    }
    assert!(!outcome(&mut pgokit("show sample/src/calc.c")).1);
}

#[test]
fn a_siblings_file_gets_the_right_command() {
    for (args, wanted) in [
        (
            "art dump sample/monday.prof",
            "try: sampleprof show sample/monday.prof",
        ),
        ("sample show jit/base/Bits.dasm", "try: jit-analyze"),
        ("sample merge demo/perf.data", "try: sampleprof gen"),
        (
            "layout report --symbols jit/base/Bits.dasm --calls sample/monday.prof --page-size 4096",
            "try: jit-analyze",
        ),
        (
            "jit -b sample/monday.prof -d sample/tuesday.prof",
            "try: sampleprof show",
        ),
    ] {
        let (text, _) = outcome(&mut pgokit(args));
        assert!(text.contains(wanted), "{args}: {text}");
    }
}

#[test]
fn every_program_has_completions_and_man_pages_with_examples() {
    let folder = tempfile::tempdir().unwrap();
    assert!(outcome(pgokit("man").arg(folder.path())).1);
    for program in [
        "pgokit",
        "sampleprof",
        "instrprof",
        "artprof",
        "codelayout",
        "jit-analyze",
    ] {
        assert!(folder.path().join(format!("{program}.1")).exists());
        for shell in ["bash", "zsh", "fish", "powershell"] {
            let (script, succeeded) =
                outcome(&mut pgokit(&format!("completions {shell} {program}")));
            assert!(
                succeeded && script.contains(program) && script.contains("version"),
                "{shell} {program}: {script}"
            );
        }
    }
    for page in std::fs::read_dir(folder.path())
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        assert!(
            std::fs::read_to_string(&page).unwrap().contains("Example"),
            "{}",
            page.display()
        );
    }
}
