//! A copy of a fixture to optimise, and what tests need of the machine.

use serde_json::Value;

use crate::bench::{Bench, Ran};

/// A name, the commands that must succeed here, and the test.
pub(crate) type Test = (&'static str, &'static [&'static str], fn());

/// A table of [`Test`]s.
macro_rules! tests {
    ($($test:ident: $($need:ident),*;)*) => {
        &[$((stringify!($test), &[$($crate::project::$need),*], $test)),*]
    };
}
pub(crate) use tests;

pub(crate) const PERF_EVENTS: &str =
    "! sampleprof record -o p -- true 2>&1 | grep -q 'perf events'";
pub(crate) const GCC: &str = "command -v gcc && command -v make";
pub(crate) const CLANG: &str = "command -v make && test -d \"$(clang-22 -print-runtime-dir)\"";
pub(crate) const CMAKE: &str = "command -v cmake";
pub(crate) const MESON: &str = "command -v meson && command -v ninja";
pub(crate) const BOLT: &str = "command -v llvm-bolt-22";

/// A test workload under which the optimised build wins on any machine.
pub(crate) const RIGGED: &str =
    "--budget 0 --test 'case $PGOKIT_BINARY in */plain/*) sleep 0.2;; esac'";

/// The folder's name tries our quoting.
const ENTER: &str =
    "unset CARGO_TARGET_DIR RUSTFLAGS; export XDG_CACHE_HOME=\"$PWD/cache\"; cd \"it's a project\"";

pub(crate) struct Project(pub(crate) Bench);

impl Project {
    pub(crate) fn copy_of(fixture: &str) -> Self {
        let bench = Bench::new();
        bench.ok(&format!(
            "mkdir \"it's a project\" && (cd \"$F/{fixture}\" && tar c --exclude target --exclude pgo-profiles .) | tar x -C \"it's a project\""
        ));
        Self(bench)
    }

    pub(crate) fn ok(&self, script: &str) -> Ran {
        self.0.ok(&format!("set -e; {ENTER}; {script}"))
    }

    /// Runs a script that must fail and say `cause`.
    pub(crate) fn fails(&self, script: &str, cause: &str) {
        let ran = self.0.run(&format!("{ENTER}; {script}"));
        assert!(
            ran.code != Some(0) && ran.said.contains(cause),
            "{script}\n{}{}",
            ran.printed,
            ran.said
        );
    }

    /// Runs `pgokit VERB` and gives its JSON report.
    pub(crate) fn report(&self, verb: &str, flags: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("pgokit {verb} --json - {flags}")).printed).unwrap()
    }

    /// A checksum of each file, but for what pgokit is meant to write.
    pub(crate) fn listing(&self) -> String {
        self.ok("find . -type f ! -path './pgo-profiles/*' ! -path './target/pgokit/*' -exec cksum {} + | sort").printed
    }
}

/// The percentage of the profile that the first candidate applied.
pub(crate) fn applied(report: &Value) -> f64 {
    report["candidates"][0]["applied_percent"]
        .as_f64()
        .unwrap_or_else(|| panic!("{report}"))
}
