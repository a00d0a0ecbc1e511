//! Flags that are refused by name and with the reason: those of llvm-profdata and llvm-profgen that
//! we do not have, and those that would have no effect.

use clap::error::{ContextKind, ContextValue};
use pgokit_cli::usage_error;

const INSTRUMENTATION: &[&str] = &[
    "instr",
    "memory",
    "order",
    "binary-file",
    "binary-ids",
    "correlate",
    "covered",
    "cs",
    "debug-file-directory",
    "debug-info",
    "debuginfod",
    "detailed-summary-cutoffs",
    "ic-targets",
    "instr-prof-cold-threshold",
    "keep-vtable-symbols",
    "list-below-cutoff",
    "max-debug-info-correlation-warnings",
    "memop-sizes",
    "memprof-full-schema",
    "memprof-random-hotness",
    "memprof-random-hotness-seed",
    "memprof-version",
    "profile-version",
    "profiled-binary",
    "show-vtables",
    "showcs",
    "suppl-min-size-threshold",
    "supplement-instr-with-sample",
    "temporal-profile-max-trace-length",
    "temporal-profile-trace-reservoir-size",
    "temporal-profile-traces",
    "write-prev-version",
    "zero-counter-threshold",
];

/// Refuses `--FLAG` if it `is_unused` for lack of what is `needed`.
pub(crate) fn refuse_if(is_unused: bool, flag: &str, needed: &str) -> anyhow::Result<()> {
    if is_unused {
        return Err(usage_error(format!(
            "--{flag} has no effect without {needed}"
        )));
    }
    Ok(())
}

/// A better message than clap's, if what it did not know is one of these flags or commands.
pub(crate) fn explain(error: &clap::Error) -> Option<anyhow::Error> {
    let unknown = error
        .get(ContextKind::InvalidArg)
        .or(error.get(ContextKind::InvalidSubcommand));
    let Some(ContextValue::String(word)) = unknown else {
        return None;
    };
    let name = word.trim_start_matches('-').split('=').next()?;
    if let Some(reason) = crate::generate::unsupported::reason(name) {
        return Some(usage_error(format!("--{name} is not supported: {reason}")));
    }
    if !INSTRUMENTATION.contains(&name) {
        return None;
    }
    Some(usage_error(format!(
        "{word} is not supported: it is for instrumentation profiles, which instrprof handles, or for heap profiles"
    )))
}
