//! `artprof transcode`.

use std::path::PathBuf;

use anyhow::Result;
use compilation_profile::names::Names;
use compilation_profile::{ErrorKind, Losses, Metadata, Profile, Transcoder, Version};
use pgokit_cli::{OutputGuard, check_outputs, input_error, library_error, usage_error};

use crate::input::{Input, blame, blame_with};
use crate::output::{OutputArgs, VersionArgs, check_dm_in_place, note_losses};

const EXAMPLES: &str = "\
Examples:
  artprof transcode --to 015 --metadata baseline.profm -o primary.prof baseline.prof
  artprof transcode --api 34 --apk app.apk -o android14.prof android11.prof
  artprof transcode --to 010 -o android11.prof android14.prof";

/// Convert a profile to the version that another Android release reads
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A profile, .dm file, APK or app bundle
    input: PathBuf,
    #[command(flatten)]
    version: VersionArgs,
    /// The .profm file, needed to reach 001, 015 and 016 unless the input brings its own
    #[arg(long, value_name = "FILE")]
    metadata: Option<PathBuf>,
    /// The profile's APK, in place of the metadata; repeat for split APKs
    #[arg(long, value_name = "APP", conflicts_with = "metadata")]
    apk: Vec<PathBuf>,
    /// Leave out sections of unknown types, rather than refuse the profile
    #[arg(long)]
    drop_unknown_sections: bool,
    #[command(flatten)]
    output: OutputArgs,
}

struct Converted {
    profile: Profile,
    metadata: Option<Metadata>,
    losses: Losses,
}

pub(crate) fn run(args: &Args) -> Result<u8> {
    let target = args
        .version
        .version()
        .ok_or_else(|| usage_error("give the version with --to or --api"))?;
    let mut guard = OutputGuard::new();
    guard
        .sources([&args.input])
        .inputs(&args.metadata)
        .inputs(&args.apk);
    args.output.add_to(&mut guard);
    let _locks = check_outputs(&guard)?;
    check_dm_in_place(&args.output.output, std::slice::from_ref(&args.input))?;

    let (mut profile, own_metadata) = Input::open(&args.input)?.profile()?;
    if args.drop_unknown_sections {
        profile.drop_unknown_sections();
    }
    profile.check_sections().map_err(|error| {
        blame_with(
            &args.input,
            &error,
            "--drop-unknown-sections copies the rest",
        )
    })?;
    let converted = if args.apk.is_empty() {
        convert_by_metadata(args, profile, own_metadata, target)?
    } else {
        convert_by_apps(args, profile, target)?
    };

    if converted.losses != Losses::default()
        && pgokit_fs::is_same_file(&args.input, &args.output.output)
    {
        let cause = format!("version {target} cannot hold all of it, so name another file for -o");
        return Err(input_error(&args.input, None, cause));
    }
    args.output
        .write(&converted.profile, converted.metadata.as_ref())?;
    note_losses(target, converted.losses);
    Ok(0)
}

fn convert_by_metadata(
    args: &Args,
    profile: Profile,
    mut metadata: Option<Metadata>,
    target: Version,
) -> Result<Converted> {
    if let Some(path) = &args.metadata {
        metadata = Input::open(path)?.profile_file()?.metadata().cloned();
        if metadata.is_none() {
            return Err(input_error(path, None, "it holds no metadata (.profm)"));
        }
    }
    let transcoder = Transcoder::new(target)
        .metadata(metadata.as_ref())
        .apk_name(args.output.apk_name());
    let (profile, losses) =
        transcoder
            .run(profile)
            .map_err(|error| match (error.kind(), &args.metadata) {
                (ErrorKind::Metadata, Some(path)) => library_error(path, &error),
                (ErrorKind::Metadata, None) => blame_with(
                    &args.input,
                    &error,
                    "give it with --metadata, or the app with --apk",
                ),
                _ => library_error(&args.input, &error),
            })?;
    Ok(Converted {
        profile,
        metadata,
        losses,
    })
}

fn convert_by_apps(args: &Args, profile: Profile, target: Version) -> Result<Converted> {
    let apps: Vec<_> = args
        .apk
        .iter()
        .map(|path| Input::open(path)?.code())
        .collect::<Result<_>>()?;
    let names = Names::new(&apps);
    for entry in profile.dexes() {
        names.require(entry).map_err(blame(&args.input))?;
    }
    let (profile, losses) = names
        .transcode(profile, target, args.output.apk_name())
        .map_err(blame(&args.input))?;
    let metadata = Some(names.metadata(&profile).map_err(blame(&args.input))?);
    Ok(Converted {
        profile,
        metadata,
        losses,
    })
}
