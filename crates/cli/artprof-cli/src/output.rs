//! Writing profiles and pages.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use compilation_profile::{Metadata, Profile};
use pgokit_cli::{is_standard_stream, usage_error, write_output};

/// Where a profile that was made or converted goes.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(crate) struct OutputArgs {
    /// Use the keys NAME and NAME!classes2.dex for classes.dex and classes2.dex, as on a device
    #[arg(long, value_name = "NAME")]
    apk_name: Option<OsString>,
    /// The profile to write; a name ending in .dm gives a zip with the metadata
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Also write the metadata (.profm) to FILE
    #[arg(long, value_name = "FILE")]
    metadata_out: Option<PathBuf>,
}

impl OutputArgs {
    pub(crate) fn apk_name(&self) -> Option<&[u8]> {
        self.apk_name.as_ref().map(|name| name.as_encoded_bytes())
    }

    pub(crate) fn takes_stdout(&self) -> bool {
        is_standard_stream(&self.output)
            || self.metadata_out.as_deref().is_some_and(is_standard_stream)
    }

    pub(crate) fn write(&self, profile: &Profile, metadata: Option<&Metadata>) -> Result<()> {
        write_profile(
            &self.output,
            profile,
            metadata,
            self.metadata_out.as_deref(),
        )
    }
}

pub(crate) fn is_dm(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("dm"))
}

/// Writes a profile, as a zip with its metadata if the name ends in `.dm`, and the metadata also to
/// `metadata_path`. Nothing is replaced until both are ready.
pub(crate) fn write_profile(
    path: &Path,
    profile: &Profile,
    metadata: Option<&Metadata>,
    metadata_path: Option<&Path>,
) -> Result<()> {
    let cannot_write = |path: &Path| format!("cannot write {}", path.display());
    let bytes = if is_dm(path) {
        profile.to_dm(metadata)
    } else {
        profile.to_bytes()
    };
    let bytes = bytes.with_context(|| cannot_write(path))?;
    if metadata_path == Some(path) {
        return Err(usage_error(
            "the profile and its metadata cannot go to the same file",
        ));
    }
    write_output(path, |out| {
        out.write_all(&bytes)?;
        out.flush()?;
        let Some(path) = metadata_path else {
            return Ok(());
        };
        let bytes = metadata
            .context("there is no metadata")
            .and_then(|metadata| Ok(metadata.to_bytes()?));
        let bytes = bytes.with_context(|| cannot_write(path))?;
        write_output(path, |out| Ok(out.write_all(&bytes)?))
    })
}

/// Writes the page that `--html` asks for, if it does.
pub(crate) fn write_page(
    reports: &pgokit_cli::ReportArgs,
    page: impl FnOnce() -> pgokit_report::Page,
) -> Result<()> {
    reports.html.as_ref().map_or(Ok(()), |path| {
        write_output(path, |out| Ok(page().write(out)?))
    })
}
