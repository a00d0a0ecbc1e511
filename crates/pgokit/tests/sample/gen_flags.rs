//! Every flag of `gen` and `record` has an effect, or is refused.

use std::fs;
use std::path::Path;

use crate::flags::Case::{self, Changes, Refused, Says, TestedIn};
use crate::profiles::fixtures;

const CS: &str = "gen --binary walk --perfscript walk.script --format text";
const RAW: &str = "gen --binary walk --perfscript walk.script --format text --csspgo-preinliner=0 --gen-cs-nested-profile=0 --csprof-merge-cold-context=0";
const COLD: &str = "gen --binary walk --perfscript walk.script --format text --csspgo-preinliner=0 --gen-cs-nested-profile=0";
const TIGHT: &str = "gen --binary walk --perfscript walk.script --format text --sample-profile-inline-growth-limit 1 --sample-profile-inline-limit-min 1";
const STINGY: &str = "gen --binary walk --perfscript walk.script --format text --sample-profile-hot-inline-threshold 0";
const LINES: &str = "gen --binary walk --perfscript walk.script --format text --use-dwarf-correlation --ignore-stack-samples";
const TRIM: &str = "gen --binary walk --perfscript walk.script --format text --ignore-stack-samples --trim-cold-profile";
const FILE: &str = "gen --binary walk --perfscript walk.script -o out";
const DENSITY: &str = "gen --binary walk --perfscript walk.script -o out --show-density";
const ADDRESSES: &str = "gen --binary walk --perfscript walk.script --skip-symbolization";
const TIMER: &str = "gen --binary app --perfdata perf.data --format text";
const RECORD: &str = "record -o out -- ./app";

/// The flags that `gen` and `record` have from one definition and apply through one function.
const SHARED: &[Case<'_>] = &[
    Changes(CS, "--format extbinary"),
    Changes(
        "gen --binary stripped --perfscript walk.script",
        "--debug-binary debug/walk.debug",
    ),
    Changes(
        "gen --binary stripped --perfscript walk.script",
        "--debug-file-directory debug",
    ),
    Changes(
        "gen --binary walk-split --perfscript walk-split.script",
        "--dwp split.dwp",
    ),
    Changes(CS, "--use-dwarf-correlation"),
    Changes(
        "gen --binary walk-gcc --perfscript walk-gcc.script",
        "--discriminators llvm-profgen",
    ),
    Changes(FILE, "--use-md5"),
    Refused(CS, "--use-md5"),
    Changes(FILE, "--populate-profile-symbol-list"),
    Refused(CS, "--populate-profile-symbol-list"),
    Changes(FILE, "--mend"),
    Changes(LINES, "--fill-zero-for-all-funcs"),
    Changes(LINES, "--update-total-samples"),
    Changes(RAW, "--trim-cold-profile"),
    Changes(CS, "--ignore-stack-samples"),
    Changes(RAW, "--compress-recursion 0"),
    Changes(RAW, "--csprof-max-context-depth 1"),
    Changes(RAW, "--csprof-max-unsymbolized-context-depth 1"),
    Changes(RAW, "--infer-missing-frames=0"),
    Changes(RAW, "--max-search-depth 0"),
    Changes(COLD, "--csprof-merge-cold-context=0"),
    Changes(COLD, "--csprof-max-cold-context-depth 2"),
    Changes(CS, "--gen-cs-nested-profile=0"),
    Changes(CS, "--csspgo-preinliner=0"),
    Changes(CS, "--csspgo-replay-preinline"),
    Changes(STINGY, "--sample-profile-cold-inline-threshold 1000"),
    Changes(CS, "--sample-profile-inline-limit-max 100"),
    Changes(CS, "--sample-profile-hot-inline-threshold 0"),
    Changes(TIGHT, "--sample-profile-inline-growth-limit 50"),
    Changes(TIGHT, "--sample-profile-inline-limit-min 5000"),
    Changes(
        "gen --binary walk --perfscript walk.script --sample-profile-inline-limit-max 100",
        "--use-context-cost-for-preinliner=0",
    ),
    Changes(CS, "--csspgo-preinliner-multiplier-for-previous-inlining 0"),
    Changes(COLD, "--profile-summary-hot-count 1"),
    Changes(COLD, "--profile-summary-cutoff-hot 500000"),
    Changes(TRIM, "--profile-summary-cold-count 500"),
    Changes(TRIM, "--profile-summary-cutoff-cold 100000"),
    Changes(
        "gen --binary walk --perfscript walk.script --csspgo-preinliner=0 --gen-cs-nested-profile=0",
        "--profile-summary-contextless=0",
    ),
    Changes(FILE, "--json report"),
    Changes(FILE, "--html report"),
    Changes(FILE, "--bolt edges"),
    Changes(FILE, "--folded stacks"),
    Refused(
        "gen --binary walk --unsymbolized-profile ranges",
        "--bolt edges",
    ),
];

const OWN: &[Case<'_>] = &[
    Changes(CS, "--binary stripped"),
    Changes(CS, "--perfscript empty"),
    Changes(TIMER, "--perfdata empty"),
    Changes(
        "gen --binary walk --unsymbolized-profile ranges",
        "--unsymbolized-profile empty",
    ),
    Changes(
        "gen --binary walk --llvm-sample-profile one",
        "--llvm-sample-profile two",
    ),
    Changes(CS, "--output out"),
    Changes(TIMER, "--pid 1"),
    Changes(CS, "--skip-symbolization"),
    Changes(ADDRESSES, "--use-offset=0"),
    Changes(ADDRESSES, "--use-first-loadable-segment-as-base"),
    Refused(CS, "--use-offset=0"),
    Refused(CS, "--use-first-loadable-segment-as-base"),
    Changes(FILE, "--show-density"),
    Says(FILE, "--profile-density-threshold 1000000"),
    Changes(DENSITY, "--profile-density-cutoff-hot 1000"),
    TestedIn(RECORD, "--output other", "every test of tests/record"),
    TestedIn(RECORD, "--binary app", "several_binaries_may_be_named"),
    TestedIn(
        RECORD,
        "--keep kept",
        "a_kept_recording_gives_the_same_profile",
    ),
    TestedIn(
        RECORD,
        "--stacks",
        "a_kept_recording_gives_the_same_profile",
    ),
    TestedIn(
        RECORD,
        "--pid 1",
        "children_that_exist_already_are_followed",
    ),
    TestedIn(
        RECORD,
        "--duration 1",
        "children_that_exist_already_are_followed",
    ),
    TestedIn(RECORD, "--overhead 9", "the_flags_for_sampling_apply"),
    TestedIn(RECORD, "--frequency 9", "the_flags_for_sampling_apply"),
    TestedIn(RECORD, "--trace=0", "the_flags_for_sampling_apply"),
    TestedIn(RECORD, "--timer", "the_flags_for_sampling_apply"),
];

pub(crate) fn prepare(folder: &Path) {
    fs::create_dir(folder.join("debug")).unwrap();
    for entry in fs::read_dir(fixtures().join("../gen")).unwrap() {
        let path = entry.unwrap().path();
        let name = match path.file_name().unwrap().to_str().unwrap() {
            "walk.debug" => "debug/walk.debug",
            "walk-stripped" => "stripped",
            name => name,
        };
        fs::copy(&path, folder.join(name)).unwrap();
    }
    for name in ["app", "perf.data"] {
        fs::copy(fixtures().join("../demo").join(name), folder.join(name)).unwrap();
    }
    for (name, text) in [
        ("empty", ""),
        ("ranges", "1\n0-fff:5\n0\n"),
        ("one", "main:1:0\n 1: 1\n"),
        ("two", "main:2:0\n 1: 2\n"),
    ] {
        fs::write(folder.join(name), text).unwrap();
    }
}

#[test]
fn every_flag_has_an_effect_or_is_refused() {
    let mut cases = [SHARED, OWN].concat();
    for case in SHARED {
        if let Changes(_, flag) = *case {
            cases.push(TestedIn(
                RECORD,
                flag,
                "a_kept_recording_gives_the_same_profile",
            ));
        }
    }
    let whole = sampleprof_cli::command();
    let is_ours = |command: &&clap::Command| ["gen", "record"].contains(&command.get_name());
    let definition = clap::Command::new("sampleprof")
        .subcommands(whole.get_subcommands().filter(is_ours).cloned());
    crate::flags::check(
        env!("CARGO_BIN_EXE_sampleprof"),
        definition,
        prepare,
        &cases,
    );
}
