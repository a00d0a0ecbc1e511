//! Under the name `llvm-profdata`, serving both kinds of profile, by flag or by content.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use instrprof_cli::Wanted;

/// Whether the first of `args` is `llvm-profdata`, with or without a version.
pub(crate) fn is_linked(args: &[OsString]) -> bool {
    let name = args.first().and_then(|path| Path::new(path).file_name());
    name.is_some_and(|name| name.as_encoded_bytes().starts_with(b"llvm-profdata"))
}

pub(crate) fn run(args: Vec<OsString>) -> ExitCode {
    let is_for_samples = match instrprof_cli::profiles_wanted(args.clone()) {
        Wanted::Instrumentation => false,
        Wanted::Samples => true,
        Wanted::OtherFlags => sampleprof_cli::is_meant(args.clone()),
    };
    if is_for_samples {
        sampleprof_cli::run(args)
    } else {
        instrprof_cli::run(args)
    }
}
