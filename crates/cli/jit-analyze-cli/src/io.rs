//! What both modes do around the library: progress, messages and outputs.

use std::io::{self, Write};
use std::path::{Path, PathBuf, absolute};
use std::sync::OnceLock;

use anyhow::{Result, bail};
use jit_diff::Warning;
use pgokit_cli::{FileKind, Progress, is_standard_stream};

use crate::flags::Flags;

/// Runs `read` with a progress bar over its files.
pub(crate) fn with_progress<T>(read: impl FnOnce(jit_diff::Progress<'_>) -> T) -> T {
    let bar = OnceLock::new();
    read(&|_, total| {
        bar.get_or_init(|| Progress::items("reading", total as u64))
            .advance(1)
    })
}

pub(crate) fn show_warnings(warnings: &[Warning]) {
    const SHOWN: usize = 100;
    for warning in warnings.iter().take(SHOWN) {
        pgokit_cli::warn(warning);
        if let Warning::NoListing { path, .. } = warning
            && let Some(kind) = FileKind::of_file(path).filter(|&kind| kind != FileKind::JitListing)
            && let Some(advice) = pgokit_cli::advice(kind, path)
        {
            pgokit_cli::note(format_args!("hint: {advice}"));
        }
    }
    if warnings.len() > SHOWN {
        pgokit_cli::warn(format_args!(
            "{} more warnings are not shown",
            warnings.len() - SHOWN
        ));
    }
}

/// Refuses an output that would replace a listing or another output.
pub(crate) fn protect(flags: &Flags, inputs: impl Iterator<Item = PathBuf>) -> Result<()> {
    let outputs: Vec<_> = flags.outputs().collect();
    for (i, output) in outputs.iter().enumerate() {
        let is_same = |other: &&PathBuf| absolute(other).ok() == absolute(output).ok();
        if outputs[..i].iter().any(is_same) && (output.is_file() || !output.exists()) {
            bail!("{} is given for two outputs", output.display());
        }
    }
    let real = |path: &Path| path.canonicalize().ok().filter(|path| path.is_file());
    let existing: Vec<_> = outputs
        .into_iter()
        .filter(|path| !is_standard_stream(path))
        .filter_map(|path| real(path))
        .collect();
    for input in inputs.take_while(|_| !existing.is_empty()) {
        if real(&input).is_some_and(|input| existing.contains(&input)) {
            bail!(
                "{} is an input, so no report may be written over it",
                input.display()
            );
        }
    }
    Ok(())
}

/// Writes an output, if it was asked for.
pub(crate) fn write_file(
    path: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    path.map_or(Ok(()), |path| {
        pgokit_cli::write_output(path, |out| Ok(write(out)?))
    })
}

/// Writes the text report, unless another output has taken standard output.
pub(crate) fn write_text(
    flags: &Flags,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let is_free = !flags.outputs().any(|path| is_standard_stream(path));
    write_file(is_free.then_some(Path::new("-")), write)
}

pub(crate) fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
