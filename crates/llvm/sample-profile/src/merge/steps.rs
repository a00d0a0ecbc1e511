//! A whole merge, in the steps of llvm-profdata's `mergeSampleProfile`.

use pgokit_fs::FailureMode;

use super::input::Input;
use super::merger::Merger;
use super::notice::{MismatchLoss, Notice};
use super::options::{ColdContexts, Layout, MergeOptions};
use super::versions::KeepVersion;
use crate::analysis::trim_curve::TrimCurve;
use crate::error::{ErrorKind, Result};
use crate::model::profile::Profile;
use crate::spelling::percent;
use crate::transform::trim::TrimOptions;

type Notify<'a> = dyn FnMut(Notice) + 'a;

/// The result of [`merge`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Merged {
    /// The profile.
    pub profile: Profile,
    /// What other ways to trim would have done, if [`MergeOptions::trim_curve`] asked for it.
    pub trim_curve: Option<TrimCurve>,
}

/// Adds up `inputs`, and then trims, converts, filters and shrinks the sum as `options` say.
/// `notify` hears of everything that is skipped or dropped.
pub fn merge<'r>(
    inputs: impl IntoIterator<Item = Input<'r>, IntoIter: Send>,
    options: &MergeOptions,
    mut notify: impl FnMut(Notice) + Send,
) -> Result<Merged> {
    let keep = options.keep_version.unwrap_or(KeepVersion::First);
    let mut merger = Merger::keeping(options.read.clone(), keep);
    merger.add_all(inputs, &mut notify)?;
    finish(merger, options, &mut notify)
}

fn finish(merger: Merger, options: &MergeOptions, notify: &mut Notify<'_>) -> Result<Merged> {
    if !merger.has_input() && options.read.failure_mode != FailureMode::Warn {
        return Err(ErrorKind::NoReadableInput.into());
    }
    let max_copies = options.read.limits.max_copies(merger.bytes_read());
    let mut profile = merger.finish();
    // A writer makes a new summary, so thresholds must not come from the old one.
    profile.stored_summary = None;
    account_for_mismatches(&profile, options, notify)?;

    let mismatched_in_adding = profile.mismatched_samples();
    let trim_curve = trim(&mut profile, options, notify);
    match options.layout {
        Some(Layout::Nested) => profile.nest(),
        Some(Layout::NestedWithBaseProfiles) => profile.nest_with_base_profiles(max_copies)?,
        Some(Layout::Flat) => profile.flatten(),
        None => {}
    }
    let mismatched_since = profile.mismatched_samples() - mismatched_in_adding;
    if mismatched_since > 0 {
        notify(Notice::MismatchedInReshaping(mismatched_since));
    }

    if !options.filter.is_empty() {
        let before = profile.len();
        profile.retain_matching(options.filter.clone());
        let after = profile.len();
        notify(Notice::Filtered { before, after });
    }
    if options.drop_symbols {
        profile.clear_symbols();
    }
    profile.add_symbol_list(&options.symbol_list);
    if let Some((bytes, write_options)) = options.size_limit {
        let before = profile.len();
        profile.shrink_to_fit(bytes, &write_options)?;
        let after = profile.len();
        notify(Notice::Fitted {
            before,
            after,
            bytes,
        });
    }
    Ok(Merged {
        profile,
        trim_curve,
    })
}

/// Says how much was dropped for its checksum, and fails if the order of the inputs alone decided
/// against most of the data. Neither measure depends on how the inputs were split into partial
/// results.
fn account_for_mismatches(
    profile: &Profile,
    options: &MergeOptions,
    notify: &mut Notify<'_>,
) -> Result<()> {
    let mismatches = profile.mismatches;
    if mismatches.samples == 0 {
        return Ok(());
    }
    let dropped = mismatches.samples;
    let total = profile.total().saturating_add(mismatches.top_level_samples);
    let outweighed = mismatches.outweighed_functions;
    let functions = profile.len();
    if options.keep_version.is_none() && (dropped > total / 2 || outweighed > functions / 2) {
        let percent = percent(dropped, total);
        return Err(ErrorKind::MostlyMismatched {
            percent,
            outweighed,
            functions,
        }
        .into());
    }
    notify(Notice::Mismatched(MismatchLoss { dropped, total }));
    Ok(())
}

fn trim(
    profile: &mut Profile,
    options: &MergeOptions,
    notify: &mut Notify<'_>,
) -> Option<TrimCurve> {
    if options.cold_contexts == ColdContexts::Keep {
        return None;
    }
    if !profile.is_context_sensitive() {
        notify(Notice::NothingToTrim);
        return None;
    }
    let threshold = options.thresholds.cold_count(profile);
    let mut curve = None;
    if let Some(progress) = &options.trim_curve {
        curve = TrimCurve::new(profile, threshold, progress);
    }
    let trim = TrimOptions::new(threshold);
    let trim = match options.cold_contexts {
        ColdContexts::Keep => trim,
        ColdContexts::Drop => trim.drop_cold(true),
        ColdContexts::Shorten(frames) => trim.keep_last_frames(frames),
        ColdContexts::ShortenThenDrop(frames) => trim.keep_last_frames(frames).drop_cold(true),
    };
    let before = profile.len();
    profile.trim_cold_contexts(&trim);
    let after = profile.len();
    notify(Notice::Trimmed {
        before,
        after,
        threshold,
    });
    curve
}
