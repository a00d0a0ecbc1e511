//! Which lines of two listings are the same code.

use foldhash::{HashMap, HashSet};
use imara_diff::{Algorithm, Diff, InternedInput};

use crate::noise::Masked;

/// Up to this many lines a side are diffed as a whole. The largest real methods have fewer.
const WHOLE: usize = 32 << 10;
/// Longer texts, such as thousands of listings of one name, are diffed this many lines at a time.
/// A diff can take the square of its length, and this keeps the total linear.
const WINDOW: usize = 2 << 10;

/// The positions of the lines that stayed the same, ascending on both sides.
pub(crate) fn same_lines(base: &[Masked<'_>], diff: &[Masked<'_>]) -> Vec<(usize, usize)> {
    let mut pairs = if base.len().max(diff.len()) <= WHOLE {
        common_lines(base, diff)
    } else {
        common_lines_in_windows(base, diff)
    };
    drop_retargeted_jumps(&mut pairs, base, diff);
    pairs
}

fn common_lines(base: &[Masked<'_>], diff: &[Masked<'_>]) -> Vec<(usize, usize)> {
    let mut input = InternedInput::default();
    input.update_before(base.iter().map(|line| line.key.as_str()));
    input.update_after(diff.iter().map(|line| line.key.as_str()));
    let mut changes = Diff::compute(Algorithm::Histogram, &input);
    changes.postprocess_lines(&input);
    let kept_in_base = (0..base.len()).filter(|&line| !changes.is_removed(line as u32));
    let kept_in_diff = (0..diff.len()).filter(|&line| !changes.is_added(line as u32));
    kept_in_base.zip(kept_in_diff).collect()
}

fn common_lines_in_windows(base: &[Masked<'_>], diff: &[Masked<'_>]) -> Vec<(usize, usize)> {
    let mut pairs = Vec::new();
    let mut base_done = 0;
    let mut diff_done = 0;
    while base_done < base.len() && diff_done < diff.len() {
        let base_window = &base[base_done..base.len().min(base_done + WINDOW)];
        let diff_window = &diff[diff_done..diff.len().min(diff_done + WINDOW)];
        let mut found = common_lines(base_window, diff_window);
        // Matches near a window's end may be artefacts of the cut, so the next window covers the
        // second half again. Stopping at a match keeps the sides in step.
        let first_late =
            found.partition_point(|&(in_base, in_diff)| in_base.max(in_diff) < WINDOW / 2);
        let has_late_match = first_late < found.len();
        found.truncate(first_late + 1);
        for &(in_base, in_diff) in &found {
            pairs.push((base_done + in_base, diff_done + in_diff));
        }
        match found.last() {
            Some(&(in_base, in_diff)) if has_late_match => {
                base_done += in_base + 1;
                diff_done += in_diff + 1;
            }
            _ => {
                base_done += base_window.len();
                diff_done += diff_window.len();
            }
        }
    }
    pairs
}

/// Lines were matched with their label numbers hidden. Now that the labels' definitions are
/// matched too, a jump is a change if both its targets survive but are not each other's partners.
fn drop_retargeted_jumps(
    pairs: &mut Vec<(usize, usize)>,
    base: &[Masked<'_>],
    diff: &[Masked<'_>],
) {
    // Each listing of a repeated name numbers its labels anew.
    let is_header = |line: usize| base[line].key.starts_with("; Assembly listing");
    let mut partners = HashMap::default();
    let mut survivors = HashSet::default();
    let mut listing = 0;
    for &(in_base, in_diff) in pairs.iter() {
        listing += usize::from(is_header(in_base));
        if base[in_base].defines
            && let Some(&old) = base[in_base].labels.first()
            && let Some(&new) = diff[in_diff].labels.first()
        {
            partners.insert((listing, old), new);
            survivors.insert((listing, new));
        }
    }
    let mut listing = 0;
    pairs.retain(|&(in_base, in_diff)| {
        listing += usize::from(is_header(in_base));
        let mut targets = base[in_base].labels.iter().zip(&diff[in_diff].labels);
        let is_retargeted = targets.any(|(&old, &new)| match partners.get(&(listing, old)) {
            Some(&partner) => partner != new && survivors.contains(&(listing, new)),
            None => false,
        });
        base[in_base].defines || !is_retargeted
    });
}
