//! The counts are those that the program really had.

use std::collections::BTreeMap;

use crate::bench::Bench;
use crate::needs::{Test, tests};

pub(crate) const TESTS: &[Test] = tests! {
    equal_loops_share_by_their_iterations: Compilers;
    traces_give_a_branch_its_odds: Compilers, X86;
    entries_are_what_a_single_block_counts: Compilers;
    callers_of_hot_code_have_run: Compilers;
    branch_records_count_below_a_caller_without_debug_info: Compilers, X86;
    recordings_at_different_rates_add_up_by_time: Compilers;
    a_thin_recording_gets_no_advice: PerfEvents, X86;
    functions_that_never_ran_are_listed_for_llvm: PerfEvents, X86;
};

#[derive(Debug, Default)]
struct Function {
    entries: f64,
    /// The counts of its own lines, and those of its inlinees.
    lines: Vec<f64>,
}

impl Function {
    fn hottest(&self) -> f64 {
        self.lines.iter().copied().fold(0.0, f64::max)
    }
}

/// The functions of a flat text profile, and how often each is called.
fn read(bench: &Bench, profile: &str) -> (BTreeMap<String, Function>, BTreeMap<String, f64>) {
    let mut functions = BTreeMap::<String, Function>::new();
    let mut calls = BTreeMap::new();
    let mut name = "";
    let text = bench.read(profile);
    for line in text.lines() {
        if !line.starts_with(' ') {
            let fields: Vec<&str> = line.split(':').collect();
            name = fields[0];
            functions.entry(name.into()).or_default().entries = fields[2].parse().unwrap();
            continue;
        }
        let mut words = line.split_whitespace().skip(1);
        if let Some(Ok(count)) = words.next().map(str::parse) {
            functions.get_mut(name).unwrap().lines.push(count);
            for (callee, count) in words.filter_map(|word| word.split_once(':')) {
                *calls.entry(callee.into()).or_default() += count.parse::<f64>().unwrap();
            }
        }
    }
    (functions, calls)
}

fn equal_loops_share_by_their_iterations() {
    let bench = Bench::with(&["trips.c"]);
    for (flags, tolerance) in [
        ("", 5.0),
        ("--overhead 20", 2.5),
        ("-F 10000 --trace=0", 2.5),
    ] {
        bench.ok(&format!(
            "sampleprof record --timer {flags} --format text -o p -- ./trips"
        ));
        let functions = read(&bench, "p").0;
        let counts = ["ninety", "nine", "one"]
            .map(|name| functions.get(name).map_or(0.0, Function::hottest));
        let shares = counts.map(|count| 100.0 * count / counts.iter().sum::<f64>());
        for (share, right) in shares.iter().zip([90.0, 9.0, 1.0]) {
            assert!((share - right).abs() < tolerance, "{flags}: {shares:?}");
        }
    }
}

fn traces_give_a_branch_its_odds() {
    let bench = Bench::with(&["branch.c"]);
    bench.ok("sampleprof record --timer --overhead 20 --format text -o p -- ./branch 1500");
    let calls = read(&bench, "p").1;
    let share = |rare: &str, often: &str| calls[rare] / (calls[rare] + calls[often]);
    assert!((share("rare", "often") - 0.10).abs() < 0.03, "{calls:?}");
    assert!((share("mix", "mul") - 0.05).abs() < 0.02, "{calls:?}");
}

fn entries_are_what_a_single_block_counts() {
    let bench = Bench::with(&["branch.c"]);
    for flags in ["--trace=0", "--trace=1", "--stacks"] {
        bench.ok(&format!(
            "sampleprof record --timer --overhead 20 {flags} --format text -o p -- ./branch 1000"
        ));
        let functions = read(&bench, "p").0;
        for name in ["mul", "mix", "rare", "often"] {
            let function = &functions[name];
            let difference = (function.entries - function.hottest()).abs();
            assert!(
                difference <= 2.0 + function.entries / 100.0,
                "{flags}: {name}: {function:?}"
            );
        }
    }
}

fn callers_of_hot_code_have_run() {
    let bench = Bench::new();
    bench.ok("cc -O2 -g \"$F/record/gcc/unsampled-main.c\" -o app
        sampleprof record --timer --format text -o p -- ./app 1");
    let (functions, calls) = read(&bench, "p");
    assert!(functions["main"].entries > 0.0, "{functions:?}");
    assert!(functions["hot"].entries > 0.0, "{functions:?}");
    assert!(calls["hot"] > 0.0, "{calls:?}");
}

fn branch_records_count_below_a_caller_without_debug_info() {
    let bench = Bench::new();
    // One sample, just past the prologue of `hot`, which `main` has called with its first instruction.
    bench.ok(
        r#"printf 'volatile int sink;\nvoid hot(void) {\n  sink++;\n}\n' > hot.c
        printf '.globl main\n.type main, @function\nmain: call hot\nret\n.size main, 6\n' > main.s
        cc -g -fcf-protection=none -c hot.c && cc -no-pie main.s hot.o -o app
        address() { echo $((0x$(nm app | sed -n "s/ T $1\$//p") + $2)); }
        body=$(address hot 4)
        printf '\t%x\n\t%x\n 0x%x/0x%x 0x%x/0x%x\n' \
            $body $(address main 5) $body $body $(address main 0) $(address hot 0) > script
        sampleprof gen --binary app --perfscript script --format text -o p"#,
    );
    assert_eq!(read(&bench, "p").0["hot"].hottest(), 1.0);
}

fn recordings_at_different_rates_add_up_by_time() {
    let bench = Bench::with(&["branch.c"]);
    bench.ok(
        "record() { sampleprof record --timer --trace=0 --format text \"$@\" -- ./branch 1000; }
        record -F 500 -o slow && record -F 5000 --keep kept -o fast &&
        sampleprof gen --binary branch --perfdata kept --format text -o again && cmp fast again",
    );
    let ratio = bench.total("fast", "hot") as f64 / bench.total("slow", "hot") as f64;
    assert!((0.4..2.5).contains(&ratio), "{ratio}");
}

fn a_thin_recording_gets_no_advice() {
    let ran = Bench::new().ok("sampleprof record --timer --trace=0 -o p -- \"$F/demo/app\" 200");
    assert!(ran.said.contains("too few to build with"), "{}", ran.said);
    assert!(!ran.said.contains("next, build with"), "{}", ran.said);
}

fn functions_that_never_ran_are_listed_for_llvm() {
    let listed = |flag: &str| {
        let script = format!(
            "sampleprof record --timer {flag} -o p -- \"$F/demo/app\" 200 > /dev/null &&
             sampleprof show --show-prof-sym-list p | sed -n '/symbol list/,$p'"
        );
        Bench::new().ok(&script).printed
    };
    let names = listed("");
    assert!(
        names.contains("_start\n") && !names.contains("find_word"),
        "{names}"
    );
    assert!(!listed("--populate-profile-symbol-list=0").contains("_start\n"));
}
