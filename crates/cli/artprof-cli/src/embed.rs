//! `artprof embed`.

use std::io::{self, BufWriter, Seek};
use std::path::PathBuf;

use anyhow::{Context, Result};
use compilation_profile::{ErrorKind, Version, package};
use pgokit_cli::{FileKind, OutputGuard, check_outputs, library_error, note, write_output};

use crate::input::Input;
use crate::output::{cannot_write, note_losses};
use crate::rule_files::profile_or_rules;
use crate::text::count;

const EXAMPLES: &str = "\
Examples:
  artprof embed app-release-unsigned.apk --profile fleet.prof -o app-profiled.apk
  artprof embed app-release.aab --profile baseline-prof.txt -o app-profiled.aab";

/// Copy an unsigned APK or app bundle, with a baseline profile put in
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The unsigned APK or app bundle
    app: PathBuf,
    /// A profile of this build, or a rule file; it replaces any that the app has
    #[arg(long, value_name = "FILE")]
    profile: PathBuf,
    /// The R8 or ProGuard mapping, for a rule file; a bundle brings its own
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
    /// The copy to write, which is aligned and ready to be signed
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

pub(crate) fn run(args: &Args) -> Result<u8> {
    let mut guard = OutputGuard::new();
    guard.inputs([&args.app, &args.profile]).inputs(&args.map);
    guard.output("-o", Some(&args.output), &[FileKind::AndroidArchive]);
    let _locks = check_outputs(&guard)?;

    let input = Input::open(&args.app)?;
    let mut app = input.code()?;
    let profile = profile_or_rules(&args.profile, &input, &mut app, args.map.as_deref())?;
    // Writing a zip needs to seek, which the output may not allow.
    let mut copy = tempfile::tempfile().with_context(|| cannot_write(&args.output))?;
    let embedded = package::embed(input.reader()?, &app, profile, BufWriter::new(&mut copy));
    let fitted = embedded.map_err(|error| match error.kind() {
        ErrorKind::DexMismatch | ErrorKind::NoMatch | ErrorKind::Limit => {
            library_error(&args.profile, &error)
        }
        _ => library_error(&args.app, &error),
    })?;
    write_output(&args.output, |out| {
        copy.rewind()?;
        io::copy(&mut copy, out)?;
        Ok(())
    })?;

    note_losses(Version::V010, fitted.losses);
    note(format_args!(
        "{} has {} and {}; sign it next",
        args.output.display(),
        count(fitted.profile.count_hot_methods(), "hot method"),
        count(fitted.profile.count_classes(), "class")
    ));
    Ok(0)
}
