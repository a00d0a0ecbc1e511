//! Writing a new profile, and telling its maker what went into it and what to do next.

use std::fmt::Write as _;
use std::path::{Path, absolute};

use anyhow::Result;
use pgokit_binary::Compiler;
use pgokit_cli::{ReportArgs, input_error, is_standard_stream, note, shell_word, warn};
use sample_profgen::{Error, Generated, Source, Usage, Warning};
use sample_profile::Position;

use super::flags::{OutputFormat, ProfileFlags};
use crate::profile_io::write_profile;
use crate::report::write_profile_reports;

/// With fewer timer samples than this, most blocks of a real program get none.
const ENOUGH_TICKS: u64 = 5000;

// These have LLVM fill in the counts that a profile lacks, lay out blocks by the result, and
// inline large functions at hot calls, which by default it does only with instrumented profiles.
const CLANG_TUNING: &str = "-fsample-profile-use-profi -mllvm -enable-ext-tsp-block-placement \
    -mllvm -hot-callsite-threshold=10000";
const RUSTC_TUNING: &str = "-Cllvm-args=-sample-profile-use-profi \
    -Cllvm-args=-enable-ext-tsp-block-placement -Cllvm-args=-hot-callsite-threshold=10000";

/// Puts the name of the file at fault in front of an error.
pub(crate) fn blame(error: Error, binary: &Path, input: &Path) -> anyhow::Error {
    match error {
        Error::Unsymbolized { line, .. } => input_error(input, Some(Position::Line(line)), error),
        Error::NoSamples => input_error(input, None, error),
        Error::NothingHit { samples, reason } => {
            let cause = format!(
                "none of its {samples} samples is of use for {}: {reason}",
                binary.display()
            );
            input_error(input, None, cause)
        }
        _ => input_error(binary, None, error),
    }
}

/// Says how many samples were used, and why the others were not.
pub(crate) fn tell_usage(usage: &Usage, binary: &Path) {
    let (kind, other_kind) = match usage.source {
        Source::Branches => (
            "with branch records",
            "unlike the rest (no branch records or call stack)",
        ),
        Source::Timer => ("from the timer", "unlike the rest"),
        _ => return,
    };
    let mut text = format!("used {} of {} samples, {kind}", usage.used, usage.samples);
    if usage.traces > 0 {
        _ = write!(text, ", and {} traces", usage.traces);
    }
    let dropped = [
        (usage.outside, "outside the binary"),
        (usage.other_process, "of other processes"),
        (
            usage.in_prologue,
            "in a prologue or epilogue, where the call stack is incomplete",
        ),
        (usage.other_kind, other_kind),
    ];
    for (count, cause) in dropped.iter().filter(|dropped| dropped.0 > 0) {
        _ = write!(text, "\n  dropped {count} {cause}");
    }
    if usage.impossible_ranges > 0 {
        _ = write!(
            text,
            "\n  skipped {} ranges that cannot have run straight through",
            usage.impossible_ranges
        );
    }
    note(text);
    if usage.lost > 0 {
        warn(format_args!(
            "the kernel lost {} records; sample less often",
            usage.lost
        ));
    }
    if !usage.was_mapped {
        let name = binary.display();
        warn(format_args!(
            "the recording does not say where {name} was loaded; took addresses as linked"
        ));
    }
    if usage.source == Source::Timer && usage.used < ENOUGH_TICKS {
        let factor = ENOUGH_TICKS as f64 / usage.used as f64;
        warn(format_args!(
            "{} samples are few; run the program about {:.1} times as long to get {ENOUGH_TICKS}",
            usage.used,
            (factor * 10.0).ceil() / 10.0
        ));
    }
}

/// Writes the profile and the reports, then prints the hottest functions and the next step.
pub(crate) fn deliver(
    generated: &Generated,
    flags: &ProfileFlags,
    output: &Path,
    report: &ReportArgs,
) -> Result<()> {
    let Generated {
        profile, warnings, ..
    } = generated;
    for warning in warnings {
        match warning {
            Warning::GccDiscriminatorsUnpacked => {
                warn(format_args!(
                    "{warning}; --discriminators=by-compiler keeps them whole"
                ));
            }
            _ => warn(warning),
        }
    }
    if profile.is_empty() {
        anyhow::bail!("every function is below the cold threshold, so the profile would be empty");
    }
    write_profile(output, profile, &flags.write_options())?;
    write_profile_reports(report, profile, output, flags.thresholds.thresholds())?;
    let mut text = Vec::new();
    sample_profile::report::write_overview(&mut text, profile)?;
    note(String::from_utf8_lossy(text.trim_ascii_end()));
    if !is_standard_stream(output) {
        note(next_build(generated, flags.format, output)?);
    }
    Ok(())
}

/// The flags with which a compiler applies the profile.
fn next_build(generated: &Generated, format: OutputFormat, output: &Path) -> Result<String> {
    let profile = &generated.profile;
    let flag = |name: &str, path: &Path| format!("{name}={}", shell_word(&path.to_string_lossy()));
    let step = match generated.compiler {
        _ if format == OutputFormat::Gcc => {
            format!("gcc -O2 -g {}", flag("-fauto-profile", output))
        }
        Some(Compiler::Gcc) => {
            return Ok(
                "GCC built this binary; for GCC to read the profile, add --format=gcc".into(),
            );
        }
        Some(Compiler::Rustc) => {
            let flags = format!(
                "-Zdebug-info-for-profiling -Zprofile-sample-use={} {RUSTC_TUNING}",
                absolute(output)?.display()
            );
            format!(
                "RUSTC_BOOTSTRAP=1 CARGO_PROFILE_RELEASE_DEBUG=1 RUSTFLAGS={} cargo build --release",
                shell_word(&flags)
            )
        }
        _ => {
            let anchors = match profile.is_probe_based() {
                true => "-fpseudo-probe-for-profiling",
                false => "-fdebug-info-for-profiling",
            };
            let extra = if profile.is_flow_sensitive() {
                " -mllvm -enable-fs-discriminator"
            } else {
                ""
            };
            format!(
                "clang -O2 -gline-tables-only {anchors}{extra} {} {CLANG_TUNING}",
                flag("-fprofile-sample-use", output)
            )
        }
    };
    Ok(format!("next, build with:\n  {step}"))
}
