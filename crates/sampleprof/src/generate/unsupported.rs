//! llvm-profgen's flags that we lack. Each is known by name, so that it can be refused with a reason.

use clap::error::ErrorKind;
use clap::{Arg, ArgMatches, Command, Error};

const DISASSEMBLY: &str = "use llvm-objdump -d -l to see code";

const FLAGS: &[(&str, &str)] = &[
    ("kernel", "only user-space binaries can be profiled"),
    ("data-access-perftrace", "vtable counts are not collected"),
    (
        "load-function-from-symbol",
        "with probes, symbols always stand in for missing debug info",
    ),
    ("show-disassembly-only", DISASSEMBLY),
    ("disassemble-functions", DISASSEMBLY),
    ("show-source-locations", DISASSEMBLY),
    ("show-canonical-fname", DISASSEMBLY),
    ("show-pseudo-probe", "probes cannot be listed"),
    (
        "show-mmap-events",
        "`perf script --show-mmap-events` lists mappings",
    ),
    (
        "show-detailed-warning",
        "dropped samples are counted by cause instead",
    ),
    (
        "generate-merged-base-profiles",
        "write --gen-cs-nested-profile=0, then give it to `merge`",
    ),
    (
        "sort-profiled-scc-member",
        "the members of a recursive cycle keep the order they are found in",
    ),
    ("color", "messages have no colour"),
];

/// Adds the flags, hidden, and fails if one is given.
pub(super) struct Unsupported;

impl clap::FromArgMatches for Unsupported {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, Error> {
        let Some((flag, reason)) = FLAGS.iter().find(|flag| matches.contains_id(flag.0)) else {
            return Ok(Self);
        };
        let message = format!("llvm-profgen's --{flag} is not supported: {reason}\n");
        Err(Error::raw(ErrorKind::UnknownArgument, message))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), Error> {
        Self::from_arg_matches(matches).map(drop)
    }
}

impl clap::Args for Unsupported {
    fn augment_args(command: Command) -> Command {
        command.args(
            FLAGS
                .iter()
                .map(|&(flag, _)| Arg::new(flag).long(flag).num_args(0..=1).hide(true)),
        )
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}
