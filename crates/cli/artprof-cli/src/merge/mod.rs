//! `artprof merge`.

mod flags;
mod profiles;
mod report;
mod rules;

use anyhow::Result;
use pgokit_cli::{Stopwatch, is_standard_stream};

pub(crate) use flags::Args;

use crate::input::Input;
use crate::rule_files::holds_rules;

pub(crate) fn run(args: &Args, stopwatch: &mut Stopwatch) -> Result<u8> {
    let mut rule_files = Vec::new();
    for path in &args.inputs {
        // Opening every input twice would slow a merge of many, and a pipe can be read only once.
        let is_named_as_profile = path
            .extension()
            .is_some_and(|extension| extension == "prof" || extension == "dm");
        if !is_named_as_profile
            && !is_standard_stream(path)
            && path.is_file()
            && let Ok(input) = Input::open(path)
            && holds_rules(&input)?
        {
            rule_files.push(path.as_path());
        }
    }
    let has_only_rules = rule_files.len() == args.inputs.len() && args.input_files.is_empty();
    if has_only_rules && args.apk.is_empty() {
        rules::merge(args)?;
    } else {
        profiles::merge(args, &rule_files, stopwatch)?;
    }
    Ok(0)
}
