//! The reports' files, and the warnings, of both modes.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use jit_diff::{Options, Warning};
use pgokit_cli::{FileKind, OutputGuard, is_standard_stream, usage_error};

/// The files to write the report to.
#[derive(Debug, clap::Args)]
#[command(about = None, long_about = None)]
pub(crate) struct Outputs {
    /// Write the report as Markdown
    #[arg(long, value_name = "FILE", help_heading = "Outputs")]
    pub(crate) md: Option<PathBuf>,
    /// Write every changed method as tab-separated values
    #[arg(long, value_name = "FILE", help_heading = "Outputs")]
    pub(crate) tsv: Option<PathBuf>,
    /// Write every changed file and method as JSON; `-` is standard output
    #[arg(long, value_name = "FILE", help_heading = "Outputs")]
    pub(crate) json: Option<PathBuf>,
    /// Write the report as one self-contained web page, with assembly diffs
    #[arg(long, value_name = "FILE", help_heading = "Outputs")]
    pub(crate) html: Option<PathBuf>,
}

impl Outputs {
    fn by_flag(&self) -> impl Iterator<Item = (&'static str, &PathBuf)> {
        let all = [
            ("--md", &self.md),
            ("--tsv", &self.tsv),
            ("--json", &self.json),
            ("--html", &self.html),
        ];
        all.into_iter()
            .filter_map(|(flag, path)| Some((flag, path.as_ref()?)))
    }

    /// Refuses an output that would destroy a file, or that the next run would read as a listing.
    pub(crate) fn check(&self, roots: &[&Path], options: &Options) -> Result<()> {
        let mut guard = OutputGuard::new();
        guard.inputs(roots);
        for (flag, path) in self.by_flag() {
            if !is_standard_stream(path) && roots.iter().any(|root| options.selects(root, path)) {
                return Err(usage_error(format!(
                    "{}: a file there is an input, so {flag} may not write it; name another file",
                    path.display()
                )));
            }
            guard.output(flag, Some(path), &[]);
        }
        // No report is a rolling output, so there are no locks to keep.
        pgokit_cli::check_outputs(&guard).map(drop)
    }

    /// Writes the text report, unless another output has taken standard output.
    pub(crate) fn write_text(
        &self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        if self.by_flag().any(|(_, path)| is_standard_stream(path)) {
            return Ok(());
        }
        pgokit_cli::write_stdout(|out| Ok(write(out)?))
    }
}

/// Writes an output, if it was asked for.
pub(crate) fn write_file(
    path: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    match path {
        Some(path) => pgokit_cli::write_output(path, |out| Ok(write(out)?)),
        None => Ok(()),
    }
}

pub(crate) fn show_warnings(warnings: &[Warning]) {
    const SHOWN: usize = 100;
    for warning in warnings.iter().take(SHOWN) {
        pgokit_cli::warn(warning);
        if let Warning::NoListing { path, .. } = warning
            && let Some(kind) = FileKind::of_file(path)
            && kind != FileKind::JitListing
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
