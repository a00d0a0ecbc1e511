//! What a test may need of the machine.

use std::process::Command;

use crate::bench::Bench;

/// A name, what it needs, and the test.
pub(crate) type Test = (&'static str, &'static [Need], fn());

/// A table of [`Test`]s.
macro_rules! tests {
    ($($test:ident: $($need:ident),+;)*) => {
        &[$((stringify!($test), &[$($crate::needs::Need::$need),+], $test)),*]
    };
}
pub(crate) use tests;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Need {
    PerfEvents,
    /// Perf events, and `cc`, `c++` and `objcopy` to build programs.
    Compilers,
    X86,
    LeakSanitizer,
    /// To become other users.
    Root,
    Perf,
    Bolt,
}

pub(crate) struct Machine {
    has_perf_events: bool,
}

fn succeeds(script: &str) -> bool {
    let output = Command::new("sh").args(["-c", script]).output();
    output.is_ok_and(|output| output.status.success())
}

impl Machine {
    pub(crate) fn probe() -> Self {
        // Any other failure is a fault for the tests to show.
        let said = Bench::new().run("sampleprof record -o p -- true").said;
        Self {
            has_perf_events: !said.contains("perf events are forbidden")
                && !said.contains("cannot record perf events"),
        }
    }

    pub(crate) fn has(&self, need: Need) -> bool {
        match need {
            Need::PerfEvents => self.has_perf_events,
            Need::Compilers => {
                self.has_perf_events
                    && succeeds("command -v cc && command -v c++ && command -v objcopy")
            }
            Need::X86 => cfg!(target_arch = "x86_64"),
            Need::LeakSanitizer => succeeds("test -e \"$(cc -print-file-name=libasan.so)\""),
            Need::Root => succeeds(
                "test $(id -u) = 0 && test $(cat /proc/sys/kernel/perf_event_paranoid) -le 2 && setpriv --reuid 65534 true",
            ),
            Need::Bolt => succeeds("llvm-bolt-22 --version"),
            Need::Perf => succeeds("perf --version"),
        }
    }
}
