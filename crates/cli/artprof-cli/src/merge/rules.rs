//! Merging rule files into one, with no app at hand.

use anyhow::{Result, ensure};
use compilation_profile::rules::Rules;
use pgokit_cli::{FileKind, OutputGuard, check_outputs, note, usage_error, write_output};

use super::flags::Args;
use crate::input::Input;
use crate::output::is_dm;
use crate::rule_files::{add_rules, note_inline_caches};
use crate::text::count;

pub(super) fn merge(args: &Args) -> Result<()> {
    for (flag, is_given) in [
        ("--skip-bad", args.skip_bad),
        ("--write-partial", args.write_partial),
        ("--dump-input-file-list", args.dump_input_file_list),
        ("--json", args.json.is_some()),
    ] {
        if is_given {
            return Err(usage_error(format!(
                "{flag} is for profiles, and these are rule files"
            )));
        }
    }
    let Some(output) = &args.output else {
        return Err(usage_error("-o is needed"));
    };
    if is_dm(output)
        || output
            .extension()
            .is_some_and(|extension| extension == "prof")
    {
        return Err(usage_error(
            "rules become a profile only with --apk; without it, the output is a rule file",
        ));
    }
    let mut guard = OutputGuard::new();
    guard
        .sources(&args.inputs)
        .rolling_output("-o", Some(output), &[FileKind::ArtRules]);
    let _locks = check_outputs(&guard)?;

    let mut rules = Rules::new();
    for path in &args.inputs {
        add_rules(&mut rules, &Input::open(path)?)?;
    }
    ensure!(!rules.all().is_empty(), "there are no rules to merge");
    if let Some(share) = args.min_percent {
        rules.retain_common(share);
    }
    write_output(output, |out| Ok(rules.write(out)?))?;
    note_inline_caches(&rules);
    note(format_args!(
        "merged {}: {}",
        count(args.inputs.len(), "rule file"),
        count(rules.united().len(), "rule")
    ));
    Ok(())
}
