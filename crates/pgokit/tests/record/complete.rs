//! The recording sees all of the program, and is never lost.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use pgokit_perf::Event;

use crate::bench::{AS_NOBODY, Bench};
use crate::needs::{Test, tests};

pub(crate) const TESTS: &[Test] = tests! {
    the_demo_is_recorded: PerfEvents, X86;
    the_flags_for_sampling_apply: PerfEvents, X86;
    traces_are_what_the_thread_goes_on_to_do: Compilers, X86;
    short_threads_get_their_share: Compilers;
    children_that_exist_already_are_followed: Compilers;
    a_process_outlives_its_first_thread: Compilers;
    one_run_profiles_every_binary: Compilers;
    several_binaries_may_be_named: Compilers;
    namesakes_in_two_programs_are_not_mixed: Compilers;
    debug_files_are_found: Compilers;
    a_failed_profile_keeps_the_recording: Compilers;
    a_kept_recording_gives_the_same_profile: Compilers;
    perf_opens_a_kept_recording: PerfEvents, X86, Perf;
    forbidden_system_calls_are_named: Compilers, X86;
    two_recordings_fit_a_small_limit_on_locked_memory: PerfEvents, X86, Root;
};

const DEMO: &str = "\"$F/demo/app\" 800";
const THREE_PARTS: &str = "parts() { cc -O2 -g -Wl,--build-id \"$F/record/three-parts.c\" \"$@\"; }
    parts -DPART=first -shared -fPIC -o libfirst.so && parts -DPART=second -shared -fPIC -o libsecond.so &&
    parts ./libfirst.so ./libsecond.so -o app";

fn the_demo_is_recorded() {
    let bench = Bench::new();
    for _ in 0..2 {
        let ran = bench.ok(&format!(
            "sampleprof record -F 4000 --format text -o p -- {DEMO}"
        ));
        assert!(ran.said.contains("-fprofile-sample-use=p "), "{}", ran.said);
    }
    assert!(bench.total("p", "find_word") > 0);
    assert_eq!(bench.ok("ls -A").printed, "p\n");
}

fn the_flags_for_sampling_apply() {
    let bench = Bench::new();
    let record =
        |flags: &str| bench.ok(&format!("sampleprof record --timer {flags} -o p -- {DEMO}"));
    let samples = " samples, from the timer";
    let sparse = record("-F 100 --trace=0");
    assert!(
        sparse
            .said
            .contains("sampling 100 times a second with the timer\n")
            && !sparse.said.contains("traces")
    );
    let dense = record("--overhead 24");
    assert!(
        dense.number_before(samples) > 10 * sparse.number_before(samples),
        "{}",
        dense.said
    );
    assert!(dense.number_before(" traces\n  dropped") > 0);
}

fn traces_are_what_the_thread_goes_on_to_do() {
    let bench = Bench::with(&["in-step.c"]);
    let ran = bench.ok("sampleprof record --timer --overhead 100 --keep kept -o p -- ./in-step");
    let out_of_step = u64::from_str_radix(ran.printed.trim(), 16).unwrap();
    let mut long = 0;
    let mut wrong = 0;
    let count = |event: Event<'_>| {
        if let Event::Trace(trace) = event {
            long += u32::from(trace.branches.len() > 50);
            wrong += u32::from(trace.branches.iter().any(|branch| branch.to == out_of_step));
        }
    };
    pgokit_perf::data::read(&std::fs::read(bench.path("kept")).unwrap(), count).unwrap();
    assert!(
        long >= 20 && wrong <= long / 20,
        "{wrong} of {long} traces are wrong"
    );
}

fn short_threads_get_their_share() {
    let bench = Bench::with(&["short-threads.c"]);
    bench.ok("sampleprof record --timer --format text -o p -- ./short-threads");
    let housekeeping = bench.total("p", "housekeeping") as f64;
    let share = housekeeping / (housekeeping + bench.total("p", "handle_request") as f64);
    assert!((0.05..0.2).contains(&share), "{share}, not 0.1");
}

fn children_that_exist_already_are_followed() {
    let bench = Bench::with(&["server.cc"]);
    for kind in ["spawn", "prefork"] {
        let mut server = bench.start(&format!("./server {kind}"));
        let port: u16 = server.line().parse().unwrap();
        let request = || {
            let mut connection = TcpStream::connect(("127.0.0.1", port)).unwrap();
            connection.write_all(b"12345678").unwrap();
            connection.read_exact(&mut [0; 8]).unwrap();
        };
        request();
        let is_over = AtomicBool::new(false);
        let ran = std::thread::scope(|scope| {
            scope.spawn(|| {
                while !is_over.load(Relaxed) {
                    request();
                }
            });
            let ran = bench.run(&format!(
                "sampleprof record --format text -o p --duration 1 --pid {}",
                server.child.id()
            ));
            is_over.store(true, Relaxed);
            ran
        });
        assert_eq!(ran.code, Some(0), "{kind}: {}", ran.said);
        assert!(bench.total("p", "handle") > 0, "{kind}");
    }
}

fn a_process_outlives_its_first_thread() {
    let bench = Bench::with(&["main-exits.c"]);
    let program = bench.start("./main-exits");
    let record = format!("sampleprof record -o p --pid {}", program.child.id());
    // A signal ends the first recording, and the program's end the second.
    bench.ok(&format!(
        "sleep 0.2; timeout --preserve-status -s INT 0.7 {record} && rm p && {record}"
    ));
}

fn one_run_profiles_every_binary() {
    let bench = Bench::new();
    bench.ok(THREE_PARTS);
    bench.ok("sampleprof record --format text -o p -- ./app");
    for function in ["own", "first", "second"] {
        assert!(bench.total("p", function) > 0, "{function}");
    }
    // As with a Python extension, the launcher has no debug info.
    let ran = bench.ok("objcopy -S app && objcopy -g libsecond.so && sampleprof record --format text -o p -- ./app idle");
    assert!(bench.total("p", "first") > 0);
    let reason = ran
        .said
        .lines()
        .find(|line| line.starts_with("left out") && line.contains("libsecond.so"));
    assert!(
        reason.is_some_and(|line| line.contains("no debug info")),
        "{}",
        ran.said
    );
}

fn several_binaries_may_be_named() {
    let bench = Bench::new();
    bench.ok(THREE_PARTS);
    bench.ok(
        "sampleprof record --binary libfirst.so --binary libsecond.so --format text -o p -- ./app",
    );
    let has = ["own", "first", "second"].map(|function| bench.total("p", function) > 0);
    assert_eq!(has, [false, true, true]);

    let ran = bench.run(
        "objcopy -S libfirst.so && sampleprof record --binary libfirst.so -o p -- touch started",
    );
    assert!(ran.said.contains("libfirst.so: it is stripped") && !bench.path("started").exists());
}

fn namesakes_in_two_programs_are_not_mixed() {
    let bench = Bench::with(&["in-step.c", "inheritance.c"]);
    let ran = bench.ok("sampleprof record -F 1000 -o p -- sh -c './in-step; ./inheritance'");
    assert!(
        ran.said
            .contains("such as main, whose names stand for other code"),
        "{}",
        ran.said
    );
}

fn debug_files_are_found() {
    let bench = Bench::new();
    bench.ok(THREE_PARTS);
    bench.ok(
        "objcopy --only-keep-debug app app.debug && objcopy -S --add-gnu-debuglink=app.debug app",
    );
    bench.ok("sampleprof record --format text -o p -- ./app");
    assert!(bench.total("p", "own") > 0);
}

fn a_failed_profile_keeps_the_recording() {
    let bench = Bench::with(&["in-step.c"]);
    bench.ok("objcopy -S in-step stripped && echo precious > p.perf.data");
    let ran = bench.run("sampleprof record -o p -- ./stripped");
    assert_eq!(ran.code, Some(1));
    assert!(
        ran.said.contains("stripped, with ") && ran.said.contains("it is stripped"),
        "{}",
        ran.said
    );
    assert!(
        ran.said
            .starts_with("only the libraries and children of ./stripped")
    );
    assert_eq!(bench.read("p.perf.data"), "precious\n");
    let advice = ran
        .said
        .lines()
        .find(|line| line.starts_with("  sampleprof gen"))
        .unwrap();
    bench.ok(&format!(
        "cp in-step stripped && {} && test -s p",
        advice.replace("PROGRAM", "stripped")
    ));
}

fn a_kept_recording_gives_the_same_profile() {
    let bench = Bench::new();
    bench.ok(&THREE_PARTS.replace("-O2", "-O0"));
    let binaries = "--binary app --binary libfirst.so --binary libsecond.so";
    for (sampling, shaping) in [
        ("", "--update-total-samples"),
        (
            "--stacks",
            "--gen-cs-nested-profile=0 --csspgo-preinliner=0",
        ),
    ] {
        bench.ok(&format!("sampleprof record --overhead 10 {sampling} {shaping} --format text --keep kept -o p -- ./app"));
        bench.ok(&format!(
            "sampleprof gen {binaries} {shaping} --format text --perfdata kept -o again"
        ));
        assert_eq!(bench.read("p"), bench.read("again"));
        assert_eq!(bench.read("p").contains(" @ own]"), !sampling.is_empty());
    }
}

fn perf_opens_a_kept_recording() {
    let bench = Bench::new();
    bench.ok(&format!(
        "sampleprof record --overhead 10 --keep kept -o p -- {DEMO}"
    ));
    let report = bench.ok("perf --buildid-dir . report --stdio -i kept");
    assert!(report.printed.contains("find_word"), "{}", report.printed);
}

fn forbidden_system_calls_are_named() {
    let bench = Bench::with(&["deny.c"]);
    let record = |call: &str| {
        bench.run(&format!(
            "./deny {call} sampleprof record --timer --overhead 24 -o p -- {DEMO}"
        ))
    };
    let ran = record("perf_event_open");
    assert!(
        ran.code == Some(1) && ran.said.contains("--cap-add PERFMON") && ran.printed.is_empty()
    );
    assert!(ran.said.contains("pgokit optimize"));
    let ran = record("process_vm_readv");
    let announcement = ran.said.lines().next().unwrap();
    assert!(
        ran.code == Some(0)
            && announcement.contains("without traces: reading the program's memory is forbidden")
    );
    assert!(record("ptrace").number_before(" traces\n  dropped") > 0);
}

fn two_recordings_fit_a_small_limit_on_locked_memory() {
    let bench = Bench::new().open_to_all();
    bench.ok("cp \"$F/demo/app\" .");
    // Each recorder runs the next, so all hold their buffers at once, and the last gets small ones.
    let nested: String = (1..=5)
        .map(|number| format!("./sampleprof record -F 1000 -o p{number} -- "))
        .collect();
    let as_other = AS_NOBODY.replace("65534", "65532");
    bench.ok(&format!(
        "ulimit -l 520; {as_other} {nested} ./app 400 && test -s p5"
    ));
}
