//! What perf records is read, and what we record is read by BOLT and flame-graph tools.

use crate::bench::Bench;
use crate::needs::{Test, tests};

pub(crate) const TESTS: &[Test] = tests! {
    compressed_and_threaded_recordings_give_what_their_scripts_give: PerfEvents, X86, Perf;
    bolt_accepts_every_edge: Compilers, X86, Bolt;
    folded_stacks_hold_every_sample: Compilers;
};

fn compressed_and_threaded_recordings_give_what_their_scripts_give() {
    for flags in ["-z", "-z -m 4", "--threads", "--threads -z"] {
        let bench = Bench::new();
        bench.ok(&format!(
            "cp \"$F/demo/app\" . && perf record -N -e cpu-clock:u -F 10000 {flags} -o rec ./app 300 &&
             perf script -i rec --show-mmap-events -F pid,time,period,event,ip > script &&
             sampleprof gen --binary app --format text --perfdata rec -o direct &&
             sampleprof gen --binary app --format text --perfscript script -o printed"
        ));
        assert!(bench.total("direct", "find_word") > 0, "{flags}");
        assert_eq!(bench.read("direct"), bench.read("printed"), "{flags}");
        if flags.contains("threads") {
            let part = bench.run("sampleprof gen --binary app --perfdata rec/data");
            assert!(part.said.contains("give its whole folder"), "{}", part.said);
            let clobber = bench.run("sampleprof gen --binary app --perfdata rec -o rec/data.0");
            assert_eq!(clobber.code, Some(1), "{}", clobber.said);
        }
    }
}

fn bolt_accepts_every_edge() {
    let bench = Bench::new();
    let bolt = bench.ok(
        "cc -O2 -g -fno-inline -Wl,--emit-relocs \"$F/demo/app.c\" -o app &&
         sampleprof record --overhead 20 --bolt edges -o p -- ./app 800 > expected &&
         llvm-bolt-22 app -data edges -o faster -reorder-blocks=ext-tsp -dyno-stats &&
         ./faster 800 | cmp - expected",
    );
    let log = bolt.printed + &bolt.said;
    assert!(
        log.contains("have non-empty execution profile") && !log.contains(" 0 out of"),
        "{log}"
    );
    // The one object that BOLT lacks is `[unknown]`, which calls `main`.
    assert!(
        !log.contains("stale") && log.contains("profile for 1 objects was ignored"),
        "{log}"
    );
}

fn folded_stacks_hold_every_sample() {
    let bench = Bench::new();
    let ran = bench.ok(
        "cc -O1 -g -fno-omit-frame-pointer \"$F/demo/app.c\" -o app &&
         sampleprof record --overhead 20 --folded stacks --format text -o p -- ./app 800",
    );
    let stacks = bench.read("stacks");
    let count = |line: &str| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap();
    assert_eq!(
        stacks.lines().map(count).sum::<u64>(),
        ran.number_before(" samples, ")
    );
    assert!(
        stacks
            .lines()
            .any(|line| line.contains("main;") && line.contains("find_word")),
        "{stacks}"
    );
    assert!(!bench.read("p").starts_with('['), "the profile stays flat");
}
