//! Rule files as inputs.

use std::io::Read;
use std::path::Path;

use anyhow::Result;
use compilation_profile::rules::{CompileOptions, Gate, OutcomeCounts, Rules};
use compilation_profile::{ErrorKind, Profile, Version};
use dex_index::{App, Library};
use pgokit_cli::{FileKind, input_error, note, warn};

use crate::input::{DROP_SECTIONS, Input, blame, blame_with};
use crate::text::count;

/// Whether `input` is a text of rules, or a library.
pub(crate) fn holds_rules(input: &Input<'_>) -> Result<bool> {
    if input.is_zip()? {
        return Ok(input
            .archive()
            .is_ok_and(|archive| Library::is_in(&archive)));
    }
    let head = pgokit_parse::text::read_all(input.reader()?.take(1 << 16));
    let head = head.map_err(|error| input_error(input.path, None, error))?;
    // A text with a bad line among its first has no kind, and its error should name that line.
    let is_text_file = input
        .path
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("txt"));
    Ok(match FileKind::detect(&head) {
        Some(kind) => kind == FileKind::ArtRules,
        None => is_text_file,
    })
}

/// Adds the rules of a text or an AAR.
pub(crate) fn add_rules(rules: &mut Rules, input: &Input<'_>) -> Result<()> {
    if !input.is_zip()? {
        rules.add_text(input.reader()?).map_err(blame(input.path))?;
    } else if !rules.add_aar(input.reader()?).map_err(blame(input.path))? {
        note(format_args!(
            "{} has no baseline-prof.txt",
            input.path.display()
        ));
    }
    Ok(())
}

pub(crate) fn read_rules(input: &Input<'_>) -> Result<Rules> {
    let mut rules = Rules::new();
    add_rules(&mut rules, input)?;
    Ok(rules)
}

pub(crate) fn note_inline_caches(rules: &Rules) {
    let with_caches = rules
        .all()
        .iter()
        .filter(|rule| rule.has_inline_caches())
        .count();
    if with_caches > 0 {
        note(format_args!(
            "the inline caches of {} are left out; --create-profile-from keeps those",
            count(with_caches, "rule")
        ));
    }
}

/// What to do about rules and an app that use different names.
pub(crate) const USE_ORIGINAL_NAMES: &str =
    "use rules with the original names, and give the app's mapping with --map";

/// An error about the rules at `path` as a whole.
pub(crate) fn blame_rules(path: &Path, error: &compilation_profile::Error) -> anyhow::Error {
    match error.kind() {
        ErrorKind::Obfuscated => blame_with(path, error, USE_ORIGINAL_NAMES),
        _ => pgokit_cli::library_error(path, error),
    }
}

/// The profile that the rules in `input` give for `app`, where a command takes them in place of one.
pub(crate) fn compile_input(
    input: &Input<'_>,
    app: &App,
    options: &CompileOptions<'_>,
) -> Result<Profile> {
    let rules = read_rules(input)?;
    let compiled = rules.compile(app, options).map_err(blame(input.path))?;
    Gate::new()
        .check(&compiled)
        .map_err(|error| blame_rules(input.path, &error))?;
    if let Some(sign) = compiled.obfuscation {
        warn(format_args!(
            "{}: {sign}; {USE_ORIGINAL_NAMES}",
            input.path.display()
        ));
    }
    note_inline_caches(&rules);
    let counts = OutcomeCounts::of(&compiled.outcomes);
    if counts.matched < counts.total() {
        note(format_args!(
            "{}: {} of {} matched; `artprof compile` lists the others",
            input.path.display(),
            counts.matched,
            count(counts.total(), "rule")
        ));
    }
    Ok(compiled.profile)
}

/// The profile of `app` at `path`, which may be given as rules. Only those need the app's mapping.
pub(crate) fn profile_or_rules(
    path: &Path,
    app_input: &Input<'_>,
    app: &mut App,
    map: Option<&Path>,
) -> Result<Profile> {
    let input = Input::open(path)?;
    if holds_rules(&input)? {
        app_input.load_mapping(app, map)?;
        return compile_input(&input, app, &CompileOptions::new().version(Version::V015));
    }
    if map.is_some() {
        return Err(pgokit_cli::usage_error(
            "--map is for rules, and the profile is binary",
        ));
    }
    let (profile, _) = input.profile()?;
    profile
        .check_sections()
        .map_err(|error| blame_with(path, &error, DROP_SECTIONS))?;
    Ok(profile)
}
