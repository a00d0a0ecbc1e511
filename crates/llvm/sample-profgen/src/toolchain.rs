//! The compiler flags that build a program for profiling, and that then apply its profile.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use pgokit_binary::{Compiler, Producer, Version};
use sample_profile::{Format, Profile};

use crate::Generated;

/// What the counts of a profile are attached to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Anchors {
    /// Lines and discriminators.
    #[default]
    Lines,
    /// Lines and LLVM's flow-sensitive discriminators.
    FlowSensitiveLines,
    /// LLVM's pseudo-probes.
    Probes,
}

impl Anchors {
    /// Those of `profile`.
    pub fn of(profile: &Profile) -> Self {
        if profile.is_probe_based() {
            Self::Probes
        } else if profile.is_flow_sensitive() {
            Self::FlowSensitiveLines
        } else {
            Self::Lines
        }
    }
}

/// clang 13 reads neither the sections nor the inlinees' checksums that later versions added to
/// extbinary.
const FIRST_CLANG_WITH_EXTBINARY: u32 = 14;

/// The arguments that one compiler, in one version, needs for sample profiles. They go beside
/// `-O2`, or into `RUSTFLAGS` for a release build.
#[derive(Clone, Copy, Debug)]
pub struct Toolchain {
    producer: Producer,
    anchors: Anchors,
}

impl Toolchain {
    /// GCC, in any version.
    pub const GCC: Self = Self::new(Producer::new(Compiler::Gcc, None));

    /// The one that built the hottest code of a profile.
    pub fn of(generated: &Generated) -> Self {
        let unknown = Producer::new(Compiler::Other, None);
        Self::new(generated.producer.unwrap_or(unknown)).anchors(Anchors::of(&generated.profile))
    }

    /// For this compiler. An unknown one is taken for clang. Without a version, the flags are those
    /// of clang 22 and rustc 1.95. The spellings for rustc 1.98 and later have not been run.
    pub const fn new(producer: Producer) -> Self {
        Self {
            producer,
            anchors: Anchors::Lines,
        }
    }

    /// Attaches counts to these. Only clang has a choice.
    #[must_use]
    pub fn anchors(mut self, anchors: Anchors) -> Self {
        self.anchors = anchors;
        self
    }

    /// Attaches counts to what gives the fastest program: pseudo-probes for clang, and lines for the
    /// other compilers.
    #[must_use]
    pub fn best_anchors(self) -> Self {
        self.anchors(match self.producer.compiler {
            Compiler::Clang if !self.is_before(FIRST_CLANG_WITH_EXTBINARY, 0) => Anchors::Probes,
            _ => Anchors::Lines,
        })
    }

    /// Whether [`best_anchors`](Self::best_anchors) would give a better profile than these.
    pub fn has_better_anchors(&self) -> bool {
        self.anchors == Anchors::Lines && self.best_anchors().anchors != Anchors::Lines
    }

    /// The compiler.
    pub fn compiler(&self) -> Compiler {
        self.producer.compiler
    }

    /// The format in which the compiler reads a profile. A GCC of unknown version is taken for 12.
    pub fn format(&self) -> Format {
        match self.producer.compiler {
            Compiler::Gcc => {
                Format::ForGcc(self.producer.version.map_or(12, |version| version.major))
            }
            Compiler::Clang
                if self.is_before(FIRST_CLANG_WITH_EXTBINARY, 0)
                    && self.anchors == Anchors::Lines =>
            {
                Format::Binary
            }
            _ => Format::Extbinary,
        }
    }

    fn is_before(&self, major: u32, minor: u32) -> bool {
        self.producer
            .version
            .is_some_and(|version| version < Version::new(major, minor))
    }

    fn is_since(&self, major: u32, minor: u32) -> bool {
        self.producer.version >= Some(Version::new(major, minor))
    }

    /// The arguments of the build that is recorded. For Rust, this build and the next also need
    /// `RUSTC_BOOTSTRAP=1` and `debug = 1`.
    pub fn recording_args(&self) -> Vec<OsString> {
        let mut args = self.anchoring_args();
        if self.producer.compiler == Compiler::Gcc {
            // These save space by merging equal functions and blocks, so that one gets the counts
            // of all.
            let merging = ["-fno-ipa-icf", "-fno-crossjumping", "-fno-tree-tail-merge"];
            args.extend(merging.map(OsString::from));
        }
        args
    }

    /// What both builds need for the counts to find their places.
    fn anchoring_args(&self) -> Vec<OsString> {
        let args: &[&str] = match (self.producer.compiler, self.anchors) {
            (Compiler::Gcc, _) => &["-g"],
            (Compiler::Rustc, _) if self.is_since(1, 98) => &["-Zdebuginfo-for-profiling"],
            (Compiler::Rustc, _) => &["-Zdebug-info-for-profiling"],
            (_, Anchors::Lines) => &["-gline-tables-only", "-fdebug-info-for-profiling"],
            (_, Anchors::Probes) => &["-gline-tables-only", "-fpseudo-probe-for-profiling"],
            (_, Anchors::FlowSensitiveLines) => &[
                "-gline-tables-only",
                "-fdebug-info-for-profiling",
                "-mllvm",
                "-enable-fs-discriminator",
            ],
        };
        args.iter().map(OsString::from).collect()
    }

    /// The arguments of the build that applies `profile`. Cargo needs an absolute path.
    pub fn optimizing_args(&self, profile: &Path) -> Vec<OsString> {
        let mut use_profile = OsString::from(match self.producer.compiler {
            Compiler::Gcc => "-fauto-profile=",
            Compiler::Rustc if self.is_since(1, 100) => "-Cprofile-sample-use=",
            Compiler::Rustc => "-Zprofile-sample-use=",
            _ => "-fprofile-sample-use=",
        });
        use_profile.push(profile);
        let mut args = self.anchoring_args();
        args.push(use_profile);
        args.extend(self.tuning().into_iter().map(OsString::from));
        args
    }

    /// The start of a command that builds with `profile`: the compiler without its sources. For Rust
    /// it is `cargo pgokit`, since `RUSTFLAGS` would displace a project's own, and cargo alone
    /// neither follows changed crate hashes nor notices a changed profile.
    pub fn command(&self, profile: &Path) -> Command {
        let mut command = Command::new(match self.producer.compiler {
            Compiler::Gcc => "gcc",
            Compiler::Rustc => "cargo",
            _ => "clang",
        });
        if self.producer.compiler == Compiler::Rustc {
            command.args(["pgokit", "optimize", "--use"]).arg(profile);
        } else {
            command.arg("-O2").args(self.optimizing_args(profile));
        }
        command
    }

    /// The options with which the compiler makes the most of a profile.
    fn tuning(&self) -> Vec<String> {
        // These have LLVM fill in the counts that a profile lacks, lay out blocks by the result, and
        // weigh what inlining a hot call saves against its size, as it does with instrumented profiles.
        const INFERENCE: &str = "-sample-profile-use-profi";
        const LAYOUT: &str = "-enable-ext-tsp-block-placement";
        const INLINING: &str = "-inline-enable-cost-benefit-analysis";
        // rustc applies the profile before ThinLTO and again after it. Only the second time has the
        // callees from other codegen units, yet by default the first one's branch weights stay.
        const SECOND_WEIGHTS: &str = "-overwrite-existing-weights";
        let args: &[&str] = match self.producer.compiler {
            Compiler::Gcc => return self.gcc_tuning(),
            Compiler::Rustc => {
                return [INFERENCE, LAYOUT, INLINING, SECOND_WEIGHTS]
                    .map(|arg| format!("-Cllvm-args={arg}"))
                    .into();
            }
            _ if self.is_before(14, 0) => &["-mllvm", INLINING],
            _ if self.is_before(16, 0) => {
                &["-mllvm", INFERENCE, "-mllvm", LAYOUT, "-mllvm", INLINING]
            }
            _ => &[
                "-fsample-profile-use-profi",
                "-mllvm",
                LAYOUT,
                "-mllvm",
                INLINING,
            ],
        };
        args.iter().map(|&arg| arg.to_owned()).collect()
    }

    fn gcc_tuning(&self) -> Vec<String> {
        // GCC seldom takes a sampled call for hot enough to pass the limit of `-O2`, so it gets that of
        // `-O3`; calls that never ran are still left alone. With so much, 13 to 15 let C++ grow too far.
        let inlining = if self.is_since(13, 0) && self.is_before(16, 0) {
            "--param=max-inline-insns-auto=22"
        } else {
            "--param=max-inline-insns-auto=30"
        };
        // Clones for constant arguments only add size.
        let all_versions = [inlining, "-fno-ipa-cp-clone"];
        let this_version: &[&str] = if self.is_since(16, 0) {
            // It would repeat all the recorded build's hot inlining, and then add its own.
            &["-fno-auto-profile-inlining"]
        } else {
            &[
                // Older versions lose the counts of inlinees that they do not inline again at once,
                // and each iteration gets one level deeper.
                "--param=max-early-inliner-iterations=10",
                // They take all that ever ran for hot, and would inline and unroll it.
                "--param=inline-unit-growth=10",
                "-fno-unroll-loops",
            ]
        };
        let args = all_versions.iter().chain(this_version);
        args.map(|&arg| arg.to_owned()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn args(producer: &str) -> String {
        let args = Toolchain::new(Producer::parse(producer)).optimizing_args(Path::new("p"));
        args.join(" ".as_ref()).into_string().unwrap()
    }

    #[test]
    fn flags_follow_the_compiler_and_its_version() {
        assert!(args("GNU C17 12.2.0").ends_with("=10 -fno-unroll-loops"));
        assert!(args("GNU C17 15.2.0").contains(" --param=max-inline-insns-auto=22 "));
        assert_eq!(
            args("GNU C17 16.1.0"),
            "-g -fauto-profile=p --param=max-inline-insns-auto=30 -fno-ipa-cp-clone \
             -fno-auto-profile-inlining"
        );
        assert!(!args("clang version 13.0.1").contains("use-profi"));
        assert!(args("clang version 15.0.7").contains(" -mllvm -sample-profile-use-profi "));
        assert!(args("clang version 16.0.6").contains(" -fsample-profile-use-profi "));
        for (version, start) in [
            (
                "1.95.0",
                "-Zdebug-info-for-profiling -Zprofile-sample-use=p ",
            ),
            (
                "1.98.0",
                "-Zdebuginfo-for-profiling -Zprofile-sample-use=p ",
            ),
            (
                "1.100.0",
                "-Zdebuginfo-for-profiling -Cprofile-sample-use=p ",
            ),
        ] {
            assert!(args(&format!("rustc version {version}")).starts_with(start));
        }
    }
}
