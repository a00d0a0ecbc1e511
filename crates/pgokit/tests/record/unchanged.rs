//! The recorded program behaves as it does alone.

use crate::bench::{AS_NOBODY, Bench};
use crate::needs::{Test, tests};

pub(crate) const TESTS: &[Test] = tests! {
    torture_shows_no_difference: Compilers, X86;
    torture_shows_no_difference_to_a_plain_user_with_set_user_id_children: Compilers, X86, Root;
    blocking_calls_are_never_short: Compilers;
    an_ignored_signal_interrupts_nothing: Compilers;
    leak_checks_find_no_leak: Compilers, LeakSanitizer;
    each_signal_arrives_once: Compilers;
    an_ignored_sigpipe_stays_ignored: Compilers;
    the_program_inherits_what_it_would_alone: Compilers;
    the_program_keeps_its_streams_and_its_exit_code: PerfEvents, X86;
    the_program_survives_a_killed_recorder: Compilers;
};

/// Hundreds of times as many chances of a trace as by default.
const HARSH: &str = "record --timer --overhead 500 -o p --";

fn torture(bench: &Bench, sampleprof: &str, arguments: &str) {
    let seconds = std::env::var("PGOKIT_TORTURE_SECONDS").unwrap_or("2".into());
    let ran = bench.ok(&format!(
        "{sampleprof} {HARSH} ./torture {seconds} {arguments}"
    ));
    assert_eq!(
        ran.printed
            .lines()
            .filter(|line| line.starts_with("0 "))
            .count(),
        8
    );
    assert!(
        ran.number_before(" traces\n  dropped") >= 50,
        "{}",
        ran.said
    );
}

fn torture_shows_no_difference() {
    torture(&Bench::with(&["torture.c"]), "sampleprof", "");
}

fn torture_shows_no_difference_to_a_plain_user_with_set_user_id_children() {
    let bench = Bench::with(&["torture.c"]).open_to_all();
    bench.ok("cp torture other && chown 65533 other && chmod u+s other");
    torture(&bench, &format!("{AS_NOBODY} ./sampleprof"), "./other");
}

fn blocking_calls_are_never_short() {
    let ran =
        Bench::with(&["blocking-calls.c"]).ok(&format!("sampleprof {HARSH} ./blocking-calls 100"));
    assert!(
        ran.printed
            .starts_with("short: 0 writes, 0 sends, 0 getrandoms")
    );
}

fn an_ignored_signal_interrupts_nothing() {
    let ran =
        Bench::with(&["ignored-signal.c"]).ok(&format!("sampleprof {HARSH} ./ignored-signal"));
    assert_eq!(ran.printed, "epoll_wait failed with EINTR 0 times\n");
}

fn leak_checks_find_no_leak() {
    let bench = Bench::new();
    bench.ok("cc -O2 -g -pthread -fsanitize=address \"$F/record/leak-check.c\" -o leak-check");
    let ran = bench.ok(&format!("sampleprof {HARSH} ./leak-check 2"));
    assert!(ran.printed.ends_with(" checks, 0 reported a leak\n"));
}

fn each_signal_arrives_once() {
    let bench = Bench::with(&["count-signals.c"]);
    for (signal, group, wrapper) in [
        ("INT", "-", ""),
        ("USR1", "-", ""),
        ("TERM", "", ""),
        ("USR1", "", ""),
        // A program that has left the group gets the group's signal through the recorder.
        ("TERM", "-", "setsid"),
    ] {
        let mut record = bench.start(&format!(
            "sampleprof record -F 2000 -o p -- {wrapper} ./count-signals"
        ));
        assert_eq!(record.line(), "ready");
        bench.ok(&format!(
            "sleep 0.1; kill -s {signal} -- {group}{}",
            record.child.id()
        ));
        assert_eq!(record.line(), "signals received: 1", "{signal} {group}");
        assert!(
            record.child.wait().unwrap().success(),
            "{}",
            bench.read("said")
        );
        bench.ok("rm p");
    }
}

fn an_ignored_sigpipe_stays_ignored() {
    let bench = Bench::with(&["closed-pipe.c"]);
    bench.ok("trap '' PIPE; sampleprof record -o p -- ./closed-pipe");
    assert_eq!(
        bench.run("sampleprof record -o p -- ./closed-pipe").code,
        Some(128 + 13)
    );
}

fn the_program_inherits_what_it_would_alone() {
    let bench = Bench::with(&["inheritance.c"]);
    for launcher in ["", "./inheritance"] {
        let alone = bench.ok(&format!("{launcher} ./inheritance"));
        let record = "\"$(command -v sampleprof)\" record -F 2000 -o p --";
        let recorded = bench.ok(&format!("{launcher} {record} ./inheritance && rm p"));
        // A shell sets `_` to the command that it runs.
        let facts = |text: &str| {
            text.lines()
                .filter(|line| !line.starts_with("_="))
                .map(String::from)
                .collect::<Vec<_>>()
        };
        assert!(
            facts(&recorded.printed) == facts(&alone.printed),
            "with {launcher:?}"
        );
        assert_eq!(alone.printed.contains("ignored 17\n"), !launcher.is_empty());
    }
}

fn the_program_keeps_its_streams_and_its_exit_code() {
    let bench = Bench::new();
    for (script, code, printed) in [("cat; exit 7", 7, "in\n"), ("kill -TERM $$", 143, "")] {
        let program = format!("sh -c '\"$F/demo/app\" 400 >/dev/null; {script}'");
        let ran = bench.run(&format!("echo in | sampleprof record -o p -- {program}"));
        assert_eq!(
            (ran.code, &ran.printed[..]),
            (Some(code), printed),
            "{}",
            ran.said
        );
        bench.ok("rm p");
    }
}

fn the_program_survives_a_killed_recorder() {
    let bench = Bench::with(&["torture.c"]);
    let mut record = bench.start("sampleprof record --overhead 50 --keep kept -o p -- ./torture 3");
    bench.ok("for turn in $(seq 200); do test -e kept && break; sleep 0.1; done");
    record.child.kill().unwrap();
    for _ in 0..8 {
        assert!(record.line().starts_with("0 "));
    }
    // What was recorded until then is not lost.
    bench.ok("sampleprof gen --binary torture --perfdata kept -o p");
}
