//! Writing a new profile, and telling its maker what went into it and what to do next.

use std::path::{Path, PathBuf};

use anyhow::Result;
use pgokit_binary::{Compiler, Images};
use pgokit_cli::{ReportArgs, is_standard_stream, note, shell_word, warn};
use sample_pages::Sources;
use sample_profgen::{FileShare, Generated, Toolchain, Usage, Warning};
use sample_profile::Format;

use super::flags::ProfileFlags;
use crate::profile_io::write_profile;
use crate::report::{trim_curve, write_profile_reports};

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
    note(usage);
    for warning in Warning::about(usage) {
        warn(warning);
    }
}

/// Writes the profile and the reports, then prints the hottest functions and the next step.
pub(crate) fn deliver(
    generated: &Generated,
    binaries: &[PathBuf],
    flags: &ProfileFlags,
    output: &Path,
    report: &ReportArgs,
) -> Result<()> {
    let profile = &generated.profile;
    for warning in &generated.warnings {
        warn(warning);
    }
    if flags.contexts.is_some() && !generated.has_contexts {
        warn("the flags for contexts have no effect, since no call stacks are used");
    }
    if profile.is_empty() {
        anyhow::bail!("every function is below the cold threshold, so the profile would be empty");
    }
    let format = flags.format(generated);
    write_profile(output, profile, &flags.write_options(format))?;
    let images = Images::new();
    let sources = || Sources::find(profile, binaries, |path| flags.parse(path, &images));
    let thresholds = flags.thresholds.thresholds();
    let curve = trim_curve(report, profile, thresholds);
    write_profile_reports(report, profile, output, thresholds, curve.as_ref(), sources)?;
    let mut text = Vec::new();
    sample_profile::report::write_overview(&mut text, profile)?;
    note(String::from_utf8_lossy(text.trim_ascii_end()));
    if !is_standard_stream(output) && !sample_profgen::is_too_thin(&generated.usage) {
        let toolchain = Toolchain::of(generated);
        match (format, toolchain.compiler()) {
            (Format::ForGcc(_), Compiler::Gcc) => note(next_build(toolchain, output)),
            (Format::ForGcc(_), _) => note(next_build(Toolchain::GCC, output)),
            (_, Compiler::Gcc) => {
                note("GCC built this binary; for GCC to read the profile, add --format=gcc")
            }
            _ => note(next_build(toolchain, output)),
        }
    }
    Ok(())
}

fn next_build(toolchain: Toolchain, profile: &Path) -> String {
    let command = toolchain.command(profile);
    let words = [command.get_program()]
        .into_iter()
        .chain(command.get_args());
    let words: Vec<_> = words
        .map(|word| shell_word(&word.to_string_lossy()))
        .collect();
    let mut advice = format!("next, build with:\n  {}", words.join(" "));
    if toolchain.has_better_anchors() {
        advice += "\nfor a better profile, record a build that has -fpseudo-probe-for-profiling";
    }
    advice
}
