//! `artprof carry`.

use std::path::PathBuf;

use anyhow::Result;
use compilation_profile::names::Names;
use compilation_profile::rules::{NameUse, Rules};
use pgokit_cli::{OutputGuard, Stopwatch, check_outputs, input_error, note, usage_error};

use crate::compile::report::Sources;
use crate::compile::target::TargetArgs;
use crate::input::{DROP_SECTIONS, Input, blame, blame_with};
use crate::text::count;

const EXAMPLES: &str = "\
Examples:
  artprof carry fleet.prof --from-apk v1.aab --apk v2.aab -o v2.prof
  artprof carry fleet.prof --from-apk v1.apk --from-map v1.txt --apk v2.apk --map v2.txt -o v2.prof";

/// Carry a profile from one release of an app to the next, by original names
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A profile or .dm file of the old release, or its APK or app bundle
    profile: PathBuf,
    /// The old release's APK or app bundle [default: PROFILE itself]
    #[arg(long, value_name = "APP")]
    from_apk: Option<PathBuf>,
    /// The old release's R8 or ProGuard mapping; a bundle brings its own
    #[arg(long, value_name = "FILE")]
    from_map: Option<PathBuf>,
    #[command(flatten)]
    target: TargetArgs,
}

pub(crate) fn run(args: &Args, stopwatch: &mut Stopwatch) -> Result<u8> {
    let mut guard = OutputGuard::new();
    guard
        .inputs([&args.profile])
        .inputs(&args.from_apk)
        .inputs(&args.from_map);
    args.target.add_to(&mut guard);
    let _locks = check_outputs(&guard)?;

    let input = Input::open(&args.profile)?;
    let (profile, _) = input.profile()?;
    profile
        .check_sections()
        .map_err(|error| blame_with(&args.profile, &error, DROP_SECTIONS))?;
    let old_app = match &args.from_apk {
        Some(path) => Input::open(path)?.app(args.from_map.as_deref())?,
        None if input.is_zip()? && !input.any_code()?.dexes().is_empty() => {
            input.app(args.from_map.as_deref())?
        }
        None => {
            return Err(usage_error(
                "give the release that the profile is from with --from-apk",
            ));
        }
    };
    if old_app.is_shrunk() && old_app.mapping().is_none() {
        let path = args.from_apk.as_ref().unwrap_or(&args.profile);
        return Err(input_error(
            path,
            None,
            "R8 shrank this release, so give its mapping with --from-map",
        ));
    }
    let named = Rules::of_profile(&profile, &Names::new([&old_app]), NameUse::OtherBuild)
        .map_err(blame(&args.profile))?;
    stopwatch.lap("name the profile");

    if named.left_out > 0 {
        note(format_args!(
            "left out {} that no rule can name",
            count(named.left_out, "item")
        ));
    }
    let caches: usize = profile.dexes().map(|dex| dex.count_inline_caches()).sum();
    if caches > 0 {
        note(format_args!(
            "left out {}, whose places differ from build to build",
            count(caches, "inline cache")
        ));
    }
    args.target
        .compile(&named.rules, Sources::Profile(&args.profile), stopwatch)
}
