//! `artprof dm`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use compilation_profile::{Version, package};
use dex_index::AppKind;
use pgokit_cli::{
    FileKind, OutputGuard, check_outputs, input_error, is_standard_stream, note, shell_word,
    usage_error,
};

use crate::input::{Input, blame};
use crate::output::{cannot_write, note_losses, warn_if_only_for_android_16, write_bytes};
use crate::rule_files::profile_or_rules;

const EXAMPLES: &str = "\
Examples:
  artprof dm app.apk && adb install-multiple app.apk app.dm
  artprof dm app.apk --api \"$(adb shell getprop ro.build.version.sdk)\" --profile fleet.prof";

/// Write the .dm file that makes a device compile an APK as it is installed
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The APK
    app: PathBuf,
    /// The device's API level, from 28 (Android 9); 31 and all later ones take the same file
    #[arg(long, value_name = "LEVEL", default_value = "31", value_parser = version_for_dm)]
    api: Version,
    /// A profile or rule file [default: the profile in the APK]
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    /// The R8 or ProGuard mapping, for a rule file
    #[arg(long, value_name = "FILE", requires = "profile")]
    map: Option<PathBuf>,
    /// Where to write it [default: the APK's path, ending in .dm, which is the name that Android needs]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

fn version_for_dm(text: &str) -> Result<Version, &'static str> {
    const FIRST_LEVEL: u32 = 28;
    let level = text.trim().parse().map_err(|_| "expected a number")?;
    match Version::of_api_level(level) {
        Some(version) if level >= FIRST_LEVEL => Ok(version),
        _ => Err(".dm files came with API level 28"),
    }
}

pub(crate) fn run(args: &Args) -> Result<u8> {
    let output = match &args.output {
        Some(path) => path.clone(),
        None if is_standard_stream(&args.app) => {
            return Err(usage_error("the APK has no name, so -o is needed"));
        }
        None => args.app.with_extension("dm"),
    };
    let mut guard = OutputGuard::new();
    guard
        .inputs([&args.app])
        .inputs(&args.profile)
        .inputs(&args.map);
    guard.output("-o", Some(&output), &[FileKind::DexMetadata]);
    let _locks = check_outputs(&guard)?;

    let input = Input::open(&args.app)?;
    let mut app = input.code()?;
    if app.kind() != AppKind::Apk {
        return Err(input_error(
            &args.app,
            None,
            "not an APK, and only an APK is installed with a .dm file",
        ));
    }
    let profile = match &args.profile {
        Some(path) => profile_or_rules(path, &input, &mut app, args.map.as_deref())?,
        None => match input
            .profile_file()?
            .into_parts()
            .map_err(blame(&args.app))?
        {
            (Some(profile), _) => profile,
            (None, _) => {
                return Err(input_error(
                    &args.app,
                    None,
                    "it ships no profile; give one with --profile",
                ));
            }
        },
    };
    let source = args.profile.as_ref().unwrap_or(&args.app);
    let fitted = package::fit(profile, &app, args.api, Some(b"base.apk")).map_err(blame(source))?;

    let bytes = fitted
        .profile
        .to_dm(Some(&fitted.metadata))
        .with_context(|| cannot_write(&output))?;
    warn_if_only_for_android_16(&output, &fitted.profile, &bytes);
    write_bytes(&output, &bytes)?;
    note_losses(args.api, fitted.losses);
    if args.output.is_none() {
        let app = shell_word(&args.app.to_string_lossy());
        let dm = shell_word(&output.to_string_lossy());
        note(format_args!(
            "install both with: adb install-multiple {app} {dm}"
        ));
    }
    Ok(0)
}
