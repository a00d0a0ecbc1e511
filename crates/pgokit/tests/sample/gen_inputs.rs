//! What `gen` makes of unusual recordings and binaries, and what it and `record` will not overwrite.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        crate::gen_flags::prepare(folder.path());
        Self(folder)
    }

    /// Whether it succeeded, and its two outputs.
    fn run(&self, line: &str) -> (bool, String, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sampleprof"));
        let output = command
            .current_dir(&self.0)
            .args(line.split(' '))
            .output()
            .unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        (
            output.status.success(),
            text(&output.stdout),
            text(&output.stderr),
        )
    }

    fn profile(&self, flags: &str) -> String {
        let (succeeded, profile, said) = self.run(&format!("gen --format=text {flags}"));
        assert!(succeeded, "{flags}: {said}");
        profile
    }

    fn error(&self, line: &str) -> String {
        let (succeeded, _, said) = self.run(line);
        assert!(!succeeded, "{line}: {said}");
        said
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
}

#[test]
fn no_output_replaces_an_input_or_a_file_of_another_kind() {
    let folder = Folder::new();
    let mut cases = vec![
        ("gen --binary app --perfdata perf.data -o", "app"),
        ("gen --binary app --perfdata perf.data -o", "perf.data"),
        ("gen --binary app --perfdata perf.data -o", "injected.data"),
        ("gen --binary app --perfdata perf.data -o out --html", "one"),
        (
            "gen --binary app --perfdata perf.data --skip-symbolization -o",
            "one",
        ),
        (
            "gen --binary walk --perfscript walk.script -o",
            "walk.script",
        ),
        (
            "gen --binary walk --unsymbolized-profile ranges -o",
            "ranges",
        ),
        (
            "gen --binary stripped --debug-binary debug/walk.debug --perfscript walk.script -o",
            "debug/walk.debug",
        ),
    ];
    if cfg!(target_os = "linux") {
        cases.extend([
            ("record ./app -o", "app"),
            ("record sh walk.c -o", "walk.c"),
            ("record ./app --input=walk.c -o", "walk.c"),
            ("record ./app one -o", "one"),
            ("record ./app -o", "perf.data"),
            ("record ./app -o out --keep", "one"),
        ]);
    }
    for (line, victim) in cases {
        let line = match line
            .strip_prefix("record ")
            .and_then(|rest| rest.split_once(" -o"))
        {
            Some((command, flags)) => format!("record -o{flags} {victim} -- {command}"),
            None => format!("{line} {victim}"),
        };
        let before = folder.read(victim);
        let said = folder.error(&line);
        assert!(
            said.contains(victim) && !said.contains("sampling"),
            "{line}: {said}"
        );
        assert_eq!(folder.read(victim), before, "{line}");
    }
}

#[test]
fn a_command_may_replace_its_own_earlier_output() {
    let folder = Folder::new();
    for line in [
        "gen --binary walk --perfscript walk.script -o out --json report --html page",
        "gen --binary walk --perfscript walk.script --skip-symbolization -o addresses",
        "gen --binary walk --llvm-sample-profile out -o out",
    ] {
        assert!(folder.run(line).0 && folder.run(line).0, "{line}");
    }
}

#[test]
fn branches_from_perf_inject_count_like_hardware_records() {
    let folder = Folder::new();
    let expected = folder.profile("--binary spin --perfdata control-lbr.data");
    assert!(expected.starts_with("spin:8400:0\n"), "{expected}");
    for recording in ["injected-alone.data", "injected.data"] {
        assert_eq!(
            folder.profile(&format!("--binary spin --perfdata {recording}")),
            expected
        );
    }
}

#[test]
fn gccs_discriminators_are_read_as_it_wrote_them() {
    let flags = "--binary walk-gcc --perfscript walk-gcc.script --ignore-stack-samples";
    let profile = Folder::new().profile(flags);
    let leaf = profile.split("\nleaf:").last().unwrap();
    // `readelf --debug-dump=rawline` shows these on the loop's line. Unpacked, they are 1 and 0.
    for location in ["\n 1.2: 263\n", "\n 1.3: 250\n"] {
        assert!(leaf.contains(location), "{leaf}");
    }
}

#[test]
fn debug_files_are_found_by_link_and_by_build_id() {
    let folder = Folder::new();
    let expected = folder.profile("--binary walk --perfscript walk.script");
    let stripped = "--binary stripped --perfscript walk.script";
    assert!(
        folder
            .error(&format!("gen {stripped}"))
            .contains("it is stripped")
    );

    let debug = folder.read("debug/walk.debug");
    let note = bstr::ByteSlice::find(&debug[..], b"\x03\0\0\0GNU\0").unwrap();
    let id = &debug[note + 8..][..debug[note - 4].into()];
    let id: String = id.iter().map(|byte| format!("{byte:02x}")).collect();
    folder.write(
        &format!("ids/.build-id/{}/{}.debug", &id[..2], &id[2..]),
        &debug,
    );
    assert_eq!(
        folder.profile(&format!("{stripped} --debug-file-directory ids")),
        expected
    );

    // A file of the linked name from another build is passed over.
    folder.write("walk.debug", folder.read("walk-gcc"));
    folder.write(".debug/walk.debug", &debug);
    assert_eq!(folder.profile(stripped), expected);
}

#[test]
fn several_binaries_give_one_profile() {
    let folder = Folder::new();
    let mut script =
        "PERF_RECORD_MMAP2 9/9: [0x7001000(0x1000) @ 0 08:01 5 0]: r-xp /opt/spin\n".to_owned();
    script += &" 700168a 0x700168a/0x7001680/P 0x700168a/0x7001680/P\n".repeat(10);
    script += "PERF_RECORD_MMAP2 9/9: [0x400000(0x1000) @ 0 08:01 6 0]: r-xp /opt/walk-gcc\n";
    script += str::from_utf8(&folder.read("walk-gcc.script")).unwrap();
    folder.write("both.script", script);
    let profile = folder.profile("--binary spin --binary walk-gcc --binary ./spin --perfscript both.script --ignore-stack-samples");
    assert!(
        profile.contains("\nspin:120:0\n") && profile.contains("\nwalk:"),
        "{profile}"
    );

    folder.write("both.prof", profile);
    let shown = folder
        .run("show both.prof --binary spin --binary walk-gcc")
        .1;
    assert!(shown.starts_with("100.0% "), "{shown}");
    assert!(
        folder
            .run("show both.prof --binary walk-gcc")
            .1
            .contains("  spin\n")
    );
}

#[test]
fn samples_of_other_code_make_no_profile() {
    let folder = Folder::new();
    let script = String::from_utf8(folder.read("walk.script")).unwrap();
    // Another program that was linked at the same address.
    let mapping = "PERF_RECORD_MMAP2 9/9: [0x201000(0x1000) @ 0 08:01 5 0]: r-xp /opt/other\n";
    folder.write("other.script", format!("{mapping}{script}"));
    let said = folder.error("gen --binary walk --perfscript other.script");
    assert!(said.contains("only others such as other"), "{said}");

    // Another build, which no build id gives away: its code lies three bytes further on.
    let moved = |word: &str| format!("{:#x}", u64::from_str_radix(&word[2..], 16).unwrap() + 3);
    let branches = script.lines().filter(|line| line.starts_with(" 0x"));
    let lines = branches.map(|line| {
        let records = line
            .split_whitespace()
            .map(|record| record.split('/').map(moved).collect::<Vec<_>>().join("/"));
        format!(" {}\n", records.collect::<Vec<_>>().join(" "))
    });
    folder.write("moved.script", lines.collect::<String>());
    let said = folder.error("gen --binary walk --perfscript moved.script");
    assert!(said.contains("middle of an instruction"), "{said}");
}

/// The loop of `spin`, as `simpleperf inject` writes it when addresses count from `base`.
fn autofdo_block(base: u64, build_id: &str, path: &str) -> String {
    let (top, end) = (0x20_1680 - base, 0x20_168a - base);
    format!(
        "1\n{top:x}-{end:x}:700\n0\n1\n{end:x}->{top:x}:800\n// build_id: 0x{build_id}\n// {path}\n\n"
    )
}

#[test]
fn simpleperfs_text_is_read_from_any_base_and_among_other_binaries() {
    let folder = Folder::new();
    let expected = folder.profile("--binary spin --perfdata control-lbr.data");
    let other = "// Please split this file.\n1\n10-20:5\n1\n10:3\n0\n// /system/lib64/libc.so\n\n";
    for base in [0, 0x20_0000, 0x20_1000] {
        let block = autofdo_block(base, "0", "/opt/spin");
        for text in [
            block.clone(),
            format!("{other}{block}"),
            format!("\u{feff}{}", block.replace('\n', "\r\n")),
        ] {
            folder.write("counts", &text);
            for flag in ["--unsymbolized-profile", "--perfdata", "--perfscript"] {
                assert_eq!(
                    folder.profile(&format!("--binary spin {flag} counts")),
                    expected,
                    "{text}"
                );
            }
        }
    }
    folder.write(
        "counts",
        format!("{other}{}", autofdo_block(0, "0", "/opt/another")),
    );
    assert!(
        folder
            .error("gen --binary spin --up counts")
            .contains("of other binaries")
    );
    folder.write("counts", autofdo_block(1, "0", "/opt/spin"));
    assert!(
        folder
            .error("gen --binary spin --up counts")
            .contains("another build")
    );
}

#[test]
fn samples_of_one_branch_count_the_block_that_it_leads_to() {
    let folder = Folder::new();
    let map = "PERF_RECORD_MMAP2 9/9: [0x201000(0x1000) @ 0 08:01 5 0]: r-xp /opt/spin\n";
    let sample = " 20168a 0x20168a/0x201680/P/-/-/4/COND/-\n";
    folder.write("lone", format!("{map}{}", sample.repeat(700)));
    assert_eq!(
        folder.profile("--binary spin --perfscript lone"),
        folder.profile("--binary spin --perfdata control-lbr.data")
    );
}

#[test]
fn branch_records_give_bolt_taken_and_falling_edges_and_flame_graphs_whole_stacks() {
    let folder = Folder::new();
    folder.profile("--binary spin --perfdata control-lbr.data --bolt edges");
    assert_eq!(folder.read("edges"), b"1 spin 1a 1 spin 10 0 800\n");

    folder.profile("--binary walk --perfscript walk.script --bolt edges --folded stacks");
    let stacks = String::from_utf8(folder.read("stacks")).unwrap();
    assert!(
        stacks.lines().any(|line| line.contains("main;")),
        "{stacks}"
    );
    let counts = stacks
        .lines()
        .map(|line| line.rsplit(' ').next().unwrap().parse::<usize>().unwrap());
    let script = String::from_utf8(folder.read("walk.script")).unwrap();
    assert_eq!(
        counts.sum::<usize>(),
        script.lines().filter(|line| line.contains("/0x")).count()
    );
}

#[test]
fn any_flag_for_contexts_gives_timer_samples_contexts() {
    let folder = Folder::new();
    let script = String::from_utf8(folder.read("walk.script")).unwrap();
    let stacks: Vec<&str> = script
        .lines()
        .filter(|line| !line.contains("/0x"))
        .collect();
    folder.write("timer.script", stacks.join("\n"));
    let input = "--binary walk --perfscript timer.script";
    let flat = folder.profile(input);
    let preinlined = folder.profile(&format!("{input} --csspgo-preinliner"));
    assert_ne!(flat, preinlined);
    // These name the defaults, and so only ask for contexts.
    for flag in ["--compress-recursion=-1", "--gen-cs-nested-profile=1"] {
        assert_eq!(folder.profile(&format!("{input} {flag}")), preinlined);
    }
    let shallow = folder.profile(&format!("{input} --csprof-max-context-depth=0"));
    assert!(shallow != flat && shallow != preinlined);
}

#[test]
fn flags_for_contexts_without_call_stacks_are_pointed_out() {
    let warns = |flags: &str| {
        let (succeeded, _, said) = Folder::new().run(&format!("gen -o out {flags}"));
        assert!(succeeded, "{said}");
        said.contains("the flags for contexts have no effect")
    };
    let with_stacks = "--binary walk --perfscript walk.script --compress-recursion=0";
    assert!(!warns(with_stacks));
    assert!(warns(&format!("{with_stacks} --ignore-stack-samples")));
    assert!(!warns("--binary app --perfdata perf.data"));
    assert!(warns(
        "--binary app --perfdata perf.data --csspgo-preinliner=0"
    ));
}

#[test]
fn a_merge_keeps_large_counts_and_carry_fits_them_to_the_compiler() {
    let folder = Folder::new();
    folder.write("p", folder.profile("--binary app --perfdata perf.data"));
    let warning = "too large for LLVM's branch weights";
    assert!(!folder.run("merge p -o sum").2.contains(warning));
    let (succeeded, _, said) = folder.run("merge --weighted-input=1000000000,p -o sum");
    assert!(succeeded && said.contains(warning), "{said}");
    let (succeeded, _, said) = folder.run("carry sum --binary app -o fitted");
    assert!(
        succeeded && said.contains("divided all counts by"),
        "{said}"
    );
    let (succeeded, _, said) = folder.run("merge fitted -o again");
    assert!(succeeded && !said.contains(warning), "{said}");
}
