//! `artprof transcode`.

use std::path::PathBuf;

use anyhow::Result;
use compilation_profile::{ErrorKind, Transcoder, Version};
use pgokit_cli::{input_error, note, warn};

use crate::files::{Input, blame};
use crate::output::OutputArgs;
use crate::text::count;

const EXAMPLES: &str = "\
Examples:
  artprof transcode --to 015 --apk-name base.apk -o base.dm app.apk
  artprof transcode --to 015 --metadata baseline.profm -o primary.prof baseline.prof
  artprof transcode --to 010 -o android11.prof android14.prof";

/// Convert a profile to the version that another Android release reads
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A profile, .dm file, APK or app bundle
    input: PathBuf,
    /// 001 (Android 7), 005 (8.0), 009 (8.1), 010 (9 to 11), 015 (12 on), or 012 or 016 (boot)
    #[arg(long, value_name = "VERSION")]
    to: Version,
    /// The .profm file, needed to reach 001, 015 and 016 unless the input brings its own
    #[arg(long, value_name = "FILE")]
    metadata: Option<PathBuf>,
    #[command(flatten)]
    output: OutputArgs,
}

pub(crate) fn run(args: &Args) -> Result<u8> {
    let (profile, mut metadata) = Input::open(&args.input)?
        .profile()?
        .into_parts()
        .map_err(blame(&args.input))?;
    if let Some(path) = &args.metadata {
        let given = Input::open(path)?.profile()?.metadata().cloned();
        metadata =
            Some(given.ok_or_else(|| input_error(path, None, "it holds no metadata (.profm)"))?);
    }
    if profile.version().is_none() {
        warn(format_args!(
            "{} holds no profile, so the output is empty",
            args.input.display()
        ));
    }
    let converted = Transcoder::new(args.to)
        .metadata(metadata.as_ref())
        .apk_name(args.output.apk_name())
        .run(profile);
    let (profile, losses) = converted.map_err(|error| match (error.kind(), &args.metadata) {
        (ErrorKind::Metadata, Some(path)) => blame(path)(error),
        (ErrorKind::Metadata, None) => input_error(
            &args.input,
            None,
            format_args!("{error}; give it with --metadata"),
        ),
        _ => blame(&args.input)(error),
    })?;
    args.output.write(&profile, metadata.as_ref())?;
    let lost = [
        (
            losses.method_flags,
            format!("some flags of {}", count(losses.method_flags, "method")),
        ),
        (
            losses.inline_caches,
            format!(
                "the types of {}",
                count(losses.inline_caches, "inline cache")
            ),
        ),
        (losses.classes, count(losses.classes, "class")),
    ];
    for (_, what) in lost.iter().filter(|(number, _)| *number > 0) {
        note(format_args!("version {} has no place for {what}", args.to));
    }
    Ok(0)
}
