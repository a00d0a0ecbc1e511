//! Writing profiles and pages.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use compilation_profile::{Losses, Metadata, Profile, ProfileFile, Version};
use pgokit_cli::{
    FileKind, OutputGuard, ReportArgs, is_standard_stream, note, usage_error, warn, write_output,
};

use crate::input::Input;
use crate::text::count;

/// The version of the profile to write.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(crate) struct VersionArgs {
    /// 001 (Android 7), 005 (8.0), 009 (8.1), 010 (9 to 11, and what apps ship), 015 (12 on), or 012 or 016 (boot)
    #[arg(long, value_name = "VERSION")]
    to: Option<Version>,
    /// The version that devices of this API level read
    #[arg(long, value_name = "LEVEL", conflicts_with = "to", value_parser = version_of_api_level)]
    api: Option<Version>,
}

fn version_of_api_level(text: &str) -> Result<Version, &'static str> {
    let level = text.trim().parse().map_err(|_| "expected a number")?;
    Version::of_api_level(level).ok_or("profiles came with API level 24")
}

impl VersionArgs {
    pub(crate) fn version(&self) -> Option<Version> {
        self.to.or(self.api)
    }
}

/// Where a profile that was made or converted goes.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(crate) struct OutputArgs {
    /// Use the keys NAME and NAME!classes2.dex for classes.dex and classes2.dex, as on a device
    #[arg(long, value_name = "NAME")]
    apk_name: Option<OsString>,
    /// The profile to write; a name ending in .dm gives a zip with the metadata
    #[arg(short, long, value_name = "FILE")]
    pub(crate) output: PathBuf,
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

    /// The profile may replace one of the guard's sources.
    pub(crate) fn add_to(&self, guard: &mut OutputGuard) {
        guard.rolling_output("-o", Some(&self.output), profile_kinds(&self.output));
        guard.output(
            "--metadata-out",
            self.metadata_out.as_ref(),
            &[FileKind::ArtMetadata],
        );
    }

    /// Writes the profile, and the metadata if that is asked for. Neither file is replaced until both
    /// are ready.
    pub(crate) fn write(&self, profile: &Profile, metadata: Option<&Metadata>) -> Result<()> {
        let bytes = encode_profile(&self.output, profile, metadata)?;
        let Some(metadata_path) = &self.metadata_out else {
            return write_bytes(&self.output, &bytes);
        };
        let encode_metadata = || anyhow::Ok(metadata.context("there is no metadata")?.to_bytes()?);
        let metadata_bytes = encode_metadata().with_context(|| cannot_write(metadata_path))?;
        write_output(&self.output, |out| {
            out.write_all(&bytes)?;
            out.flush()?;
            write_bytes(metadata_path, &metadata_bytes)
        })
    }
}

pub(crate) fn is_dm(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("dm"))
}

/// The kinds of file that a profile at `path` may replace.
pub(crate) fn profile_kinds(path: &Path) -> &'static [FileKind] {
    if is_dm(path) {
        &[FileKind::ArtProfile, FileKind::DexMetadata]
    } else {
        &[FileKind::ArtProfile]
    }
}

/// Refuses to update a `.dm` file in place if it has entries that the new one would lack.
pub(crate) fn check_dm_in_place(output: &Path, sources: &[PathBuf]) -> Result<()> {
    if !is_dm(output)
        || !output.is_file()
        || !sources
            .iter()
            .any(|source| pgokit_fs::is_same_file(source, output))
    {
        return Ok(());
    }
    let input = Input::open(output)?;
    if let Ok(archive) = input.archive()
        && let Some(name) = archive
            .names()
            .find(|name| !matches!(*name, "primary.prof" | "primary.profm"))
    {
        let output = output.display();
        return Err(usage_error(format!(
            "{output}: its {name} would be lost; name another file for -o"
        )));
    }
    Ok(())
}

pub(crate) fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// The file for `path`: a zip with the metadata if its name ends in `.dm`.
pub(crate) fn encode_profile(
    path: &Path,
    profile: &Profile,
    metadata: Option<&Metadata>,
) -> Result<Vec<u8>> {
    let bytes = if is_dm(path) {
        profile.to_dm(metadata)
    } else {
        profile.to_bytes()
    };
    let bytes = bytes.with_context(|| cannot_write(path))?;
    warn_if_only_for_android_16(path, profile, &bytes);
    Ok(bytes)
}

pub(crate) fn warn_if_only_for_android_16(path: &Path, profile: &Profile, bytes: &[u8]) {
    let limit = Version::SIZE_LIMIT_OF_ANDROID_14;
    if profile.version() == Version::V015
        && let Ok(file) = ProfileFile::from_bytes(bytes)
        && file.inflated_size() > limit
    {
        warn(format_args!(
            "{} inflates to {} bytes: Android 16 takes that, but 14 and earlier no more than {limit}",
            path.display(),
            file.inflated_size()
        ));
    }
}

pub(crate) fn write_bytes(path: &Path, bytes: &[u8]) -> Result<()> {
    write_output(path, |out| Ok(out.write_all(bytes)?))
}

/// Says what a conversion to `version` left out.
pub(crate) fn note_losses(version: Version, losses: Losses) {
    let no_place_for =
        |what: String| note(format_args!("version {version} has no place for {what}"));
    if losses.method_flags > 0 {
        no_place_for(format!(
            "some flags of {}",
            count(losses.method_flags, "method")
        ));
    }
    if losses.inline_caches > 0 {
        no_place_for(format!(
            "the types of {}",
            count(losses.inline_caches, "inline cache")
        ));
    }
    if losses.classes > 0 {
        no_place_for(count(losses.classes, "class"));
    }
}

/// Writes the JSON and the page that are asked for.
pub(crate) fn write_reports(
    reports: &ReportArgs,
    schema: &str,
    report: &impl serde::Serialize,
    page: impl FnOnce() -> pgokit_report::Page,
) -> Result<()> {
    if let Some(path) = &reports.json {
        pgokit_cli::write_json(path, schema, 1, report)?;
    }
    if let Some(path) = &reports.html {
        write_output(path, |out| Ok(page().write(out)?))?;
    }
    Ok(())
}
