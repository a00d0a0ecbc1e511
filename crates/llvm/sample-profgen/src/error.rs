//! Why no profile could be made.

use crate::Usage;
use crate::collect::space::Sightings;

/// The flags that give a compiler what it needs to find its functions in a profile.
pub(crate) const DEBUG_FLAGS: &str = "build with `-gline-tables-only -fdebug-info-for-profiling` \
    (clang), `-g` (GCC), or `debug = 1` and `-Zdebug-info-for-profiling` (cargo)";

/// Why no profile could be made. Messages leave naming the binary and the input to the caller.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The binary is damaged.
    #[error(transparent)]
    Binary(#[from] pgokit_binary::Error),
    /// The binary has no symbol table.
    #[error("it is stripped; give the file from before stripping, or that file's debug info")]
    Stripped,
    /// The sampled code has neither debug info nor probes.
    #[error("the sampled code has no debug info; {DEBUG_FLAGS}, and do not strip it")]
    NoDebugInfo,
    /// The debug info of all the sampled code is in files that are not there.
    #[error("its split debug info is missing: found no .dwp file with it, and no {}", .0.display())]
    NoSplitDebugInfo(std::path::PathBuf),
    /// The recording holds no sample.
    #[error("it holds no samples")]
    NoSamples,
    /// The recording is of another build of the binary.
    #[error(
        "it was rebuilt since the recording (build id {found}, recorded {recorded}); give the \
         binary that ran, or record again"
    )]
    OtherBuild {
        /// The build id in the recording.
        recorded: String,
        /// The binary's.
        found: String,
    },
    /// No sample lies in the binary.
    #[error("none of the {samples} samples can be used for it: {reason}")]
    NothingHit {
        /// How many samples there are.
        samples: u64,
        /// The likely cause.
        reason: String,
    },
    /// An unsymbolized profile is malformed.
    #[error("expected {expected}")]
    Unsymbolized {
        /// The line, from 1.
        line: u64,
        /// What should be there.
        expected: &'static str,
    },
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

impl Error {
    pub(crate) fn nothing_hit(usage: &Usage, seen: Sightings, build_id: Option<&[u8]>) -> Self {
        let reason = if usage.samples == 0 {
            return Self::NoSamples;
        } else if let Some(recorded) = seen.other_build.filter(|_| !seen.mapped) {
            let found = build_id.map_or("none".into(), hex);
            return Self::OtherBuild {
                recorded: hex(&recorded),
                found,
            };
        } else if seen.in_other_process && !seen.mapped {
            "the chosen process never mapped it".into()
        } else if usage.in_prologue > 0 {
            "their call stacks were all taken in a prologue or an epilogue".into()
        } else if seen.mapped {
            "it was loaded, but all the samples lie in other code. If they come from a script with \
             call stacks, add `dso` to the fields of `perf script`"
                .into()
        } else if seen.other_files.is_empty() {
            "nothing says where it was loaded; run `perf script` with --show-mmap-events".into()
        } else {
            format!(
                "no file of that name was mapped, only others such as {}",
                seen.other_files.join(", ")
            )
        };
        Self::NothingHit {
            samples: usage.samples,
            reason,
        }
    }
}
