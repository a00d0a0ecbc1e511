//! Writing a new profile, and telling its maker what went into it and what to do next.

use std::path::{Path, absolute};

use anyhow::Result;
use pgokit_binary::{Compiler, Producer};
use pgokit_cli::{ReportArgs, is_standard_stream, note, shell_word, warn};
use sample_profgen::{Anchors, FileShare, Generated, Source, Toolchain, Usage};

use super::flags::{OutputFormat, ProfileFlags};
use crate::profile_io::write_profile;
use crate::report::write_profile_reports;

/// With fewer timer samples than this, most blocks of a real program get none.
const ENOUGH_TICKS: u64 = 5000;

/// Names the files in the profile, and the heaviest of the others with why they are not.
pub(crate) fn tell_files(files: &[FileShare]) {
    const HEAVIEST: usize = 5;
    let all: f64 = files.iter().map(|file| file.samples as f64).sum();
    for (rank, file) in files.iter().enumerate() {
        let path = file.path.display();
        let share = format!(
            "{:.1}% of the samples",
            100.0 * file.samples as f64 / all.max(1.0)
        );
        match &file.left_out {
            None if files.len() == 1 && file.is_named => {}
            None => note(format!("profiling {path}, which has {share}")),
            Some(why) if file.is_named => warn(format!("left out {path}: {why}")),
            Some(why) if rank < HEAVIEST => note(format!("left out {path}, with {share}: {why}")),
            Some(_) => {}
        }
    }
}

/// Says how many samples were used, and why the others were not.
pub(crate) fn tell_usage(usage: &Usage) {
    let kind = match usage.source {
        Source::Branches => "with branch records",
        Source::Timer => "from the timer",
        _ => return,
    };
    let mut text = format!("used {} of {} samples, {kind}", usage.used, usage.samples);
    if usage.traces > 0 {
        text += &format!(", and {} traces", usage.traces);
    }
    for (count, cause) in [
        (usage.outside, "outside the binary"),
        (usage.other_process, "of other processes"),
        (
            usage.in_prologue,
            "in a prologue or epilogue, where the call stack is incomplete",
        ),
        (
            usage.other_kind,
            "unlike the rest (no branch records or call stack)",
        ),
    ] {
        if count > 0 {
            text += &format!("\n  dropped {count} {cause}");
        }
    }
    if let count @ 1.. = usage.impossible_ranges {
        text += &format!("\n  skipped {count} ranges that cannot have run straight through");
    }
    note(text);
    if let count @ 1.. = usage.lost {
        warn(format!(
            "the kernel lost {count} records; sample less often"
        ));
    }
    if !usage.was_mapped {
        warn("the recording does not say where the binary was loaded; took addresses as linked");
    }
    if usage.source == Source::Timer && usage.used < ENOUGH_TICKS {
        let factor = (10.0 * ENOUGH_TICKS as f64 / usage.used as f64).ceil() / 10.0;
        warn(format!(
            "{} samples are few; to get {ENOUGH_TICKS}, run the program about {factor:.1} times as long, \
             or record with a higher --overhead",
            usage.used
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
    let profile = &generated.profile;
    for warning in &generated.warnings {
        warn(warning);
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

/// The command with which a compiler applies the profile.
fn next_build(generated: &Generated, format: OutputFormat, output: &Path) -> Result<String> {
    let mut producer = generated
        .producer
        .unwrap_or(Producer::new(Compiler::Other, None));
    if format == OutputFormat::Gcc {
        producer.compiler = Compiler::Gcc;
    } else if producer.compiler == Compiler::Gcc {
        return Ok("GCC built this binary; for GCC to read the profile, add --format=gcc".into());
    }
    let toolchain = Toolchain::new(producer).anchors(Anchors::of(&generated.profile));
    let mut words = Vec::new();
    if producer.compiler == Compiler::Rustc {
        let flags = toolchain
            .optimizing_args(&absolute(output)?)
            .join(" ".as_ref());
        words.extend(
            toolchain
                .environment()
                .iter()
                .map(|(name, value)| format!("{name}={value}")),
        );
        words.push(format!(
            "RUSTFLAGS={} cargo build --release",
            shell_word(&flags.to_string_lossy())
        ));
    } else {
        words.push(
            if format == OutputFormat::Gcc {
                "gcc -O2"
            } else {
                "clang -O2"
            }
            .to_owned(),
        );
        let args = toolchain.optimizing_args(output);
        words.extend(args.iter().map(|arg| shell_word(&arg.to_string_lossy())));
    }
    Ok(format!("next, build with:\n  {}", words.join(" ")))
}
