//! How far each line of a function has moved between two builds.
//!
//! Edits move runs of lines together, so this finds the shift of each line that maximises
//!
//! ```text
//! Σ evidence(line, line + shift) - CHANGE_OF_SHIFT · number of places where the shift changes
//! ```
//!
//! by Viterbi's algorithm. The function's first line has shift 0, since offsets count from it.

use std::collections::{BTreeMap, BTreeSet};

/// The line has code in the build. In dense code that holds for most shifts, so it says little.
const HAS_CODE: i32 = 2;
/// The line calls the same function in the build.
const SAME_CALLEE: i32 = 10;
/// One side calls a function that the other side lacks entirely, as after a rename.
const RENAMED_CALLEE: i32 = 5;
/// More than one line with code is worth, so that a line which optimisation dropped does not look
/// moved; less than a call is worth.
const CHANGE_OF_SHIFT: i32 = 5;
/// Shifts up to this size are always tried; larger ones only if a call suggests them.
const NEAR_SHIFTS: i32 = 12;
const MAX_FAR_SHIFTS: usize = 48;
/// A function that is called on more lines than this suggests no shifts.
const MAX_CALLS_OF_ONE: usize = 8;

/// What a line calls, in terms that both builds share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Callee {
    /// By the GUID of its stable name.
    Known(u64),
    /// A function that only one build has.
    Unmatched,
}

pub(super) type Lines = BTreeMap<u32, BTreeSet<Callee>>;

#[derive(Debug, Default)]
pub(super) struct Alignment {
    /// Where each old line is now.
    pub(super) moved_to: BTreeMap<u32, u32>,
    /// How well the two agree; it compares candidates for one function.
    pub(super) score: i32,
}

fn evidence(old: &BTreeSet<Callee>, new: Option<&BTreeSet<Callee>>) -> i32 {
    let Some(new) = new else { return 0 };
    match old.intersection(new).next() {
        Some(Callee::Known(_)) => HAS_CODE + SAME_CALLEE,
        Some(Callee::Unmatched) => HAS_CODE + RENAMED_CALLEE,
        None => HAS_CODE,
    }
}

/// The shifts to try, smallest first, so that ties go to the smallest.
fn candidate_shifts(old: &Lines, new: &Lines) -> Vec<i32> {
    let mut lines_of: BTreeMap<Callee, Vec<u32>> = BTreeMap::new();
    for (&line, callees) in new {
        for &callee in callees {
            lines_of.entry(callee).or_default().push(line);
        }
    }
    let mut votes: BTreeMap<i32, usize> = BTreeMap::new();
    for (&line, callees) in old {
        for targets in callees.iter().filter_map(|callee| lines_of.get(callee)) {
            if targets.len() <= MAX_CALLS_OF_ONE {
                for &target in targets {
                    *votes.entry(target as i32 - line as i32).or_default() += 1;
                }
            }
        }
    }
    let mut far: Vec<(i32, usize)> = votes
        .into_iter()
        .filter(|(shift, _)| shift.abs() > NEAR_SHIFTS)
        .collect();
    far.sort_by_key(|&(shift, votes)| (std::cmp::Reverse(votes), shift.abs()));
    let mut shifts: Vec<i32> = (-NEAR_SHIFTS..=NEAR_SHIFTS).collect();
    shifts.extend(far.into_iter().take(MAX_FAR_SHIFTS).map(|(shift, _)| shift));
    // The function's end may have moved far with no call to show it.
    if let (Some((&old_end, _)), Some((&new_end, _))) = (old.last_key_value(), new.last_key_value())
    {
        shifts.push(new_end as i32 - old_end as i32);
    }
    shifts.sort_by_key(|&shift| (shift.abs(), shift));
    shifts.dedup();
    shifts
}

pub(super) fn align(old: &Lines, new: &Lines) -> Alignment {
    const IMPOSSIBLE: i32 = i32::MIN / 2;
    let shifts = candidate_shifts(old, new);
    // The best score of the lines so far, for each shift of the last one.
    let mut scores: Vec<i32> = shifts
        .iter()
        .map(|&shift| if shift == 0 { 0 } else { IMPOSSIBLE })
        .collect();
    // For each line and shift, the shift of the line before on the best path.
    let mut came_from: Vec<Vec<u8>> = Vec::with_capacity(old.len());
    for (&line, callees) in old {
        let best = best_index(&scores);
        let after_change = scores[best] - CHANGE_OF_SHIFT;
        let mut row = Vec::with_capacity(shifts.len());
        for (index, &shift) in shifts.iter().enumerate() {
            let changes = after_change > scores[index];
            row.push(if changes { best } else { index } as u8);
            scores[index] = match line.checked_add_signed(shift) {
                Some(target) if line > 0 || shift == 0 => {
                    scores[index].max(after_change) + evidence(callees, new.get(&target))
                }
                _ => IMPOSSIBLE,
            };
        }
        came_from.push(row);
    }
    let mut index = best_index(&scores);
    let mut alignment = Alignment {
        score: scores[index],
        ..Alignment::default()
    };
    for (&line, row) in old.keys().zip(&came_from).rev() {
        alignment
            .moved_to
            .insert(line, line.saturating_add_signed(shifts[index]));
        index = row[index].into();
    }
    alignment
}

/// The first of the highest scores.
fn best_index(scores: &[i32]) -> usize {
    (0..scores.len())
        .min_by_key(|&index| std::cmp::Reverse(scores[index]))
        .unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each line with the callee's number, or 0 for none.
    fn moved(old: &[(u32, u64)], new: &[(u32, u64)]) -> Vec<u32> {
        let lines = |lines: &[(u32, u64)]| -> Lines {
            let callees = |callee| {
                (callee > 0)
                    .then_some(Callee::Known(callee))
                    .into_iter()
                    .collect()
            };
            lines
                .iter()
                .map(|&(line, callee)| (line, callees(callee)))
                .collect()
        };
        align(&lines(old), &lines(new))
            .moved_to
            .into_values()
            .collect()
    }

    #[test]
    fn runs_of_lines_follow_their_calls() {
        let old = [(0, 0), (1, 0), (2, 7), (4, 8), (5, 0)];
        assert_eq!(moved(&old, &old), [0, 1, 2, 4, 5]);
        assert_eq!(
            moved(&old, &[(0, 0), (3, 0), (4, 7), (6, 8), (7, 0)]),
            [0, 3, 4, 6, 7]
        );
        assert_eq!(
            moved(&old, &[(0, 0), (1, 0), (2, 7), (90, 8), (91, 0)]),
            [0, 1, 2, 90, 91]
        );
    }

    #[test]
    fn without_calls_the_pattern_of_lines_decides() {
        let old = [(1, 0), (3, 0), (4, 0), (8, 0)];
        assert_eq!(
            moved(&old, &[(6, 0), (8, 0), (9, 0), (13, 0)]),
            [6, 8, 9, 13]
        );
    }

    #[test]
    fn lines_that_optimisation_dropped_have_not_moved() {
        assert_eq!(
            moved(&[(1, 0), (2, 0), (3, 0), (5, 0)], &[(1, 0), (4, 0)]),
            [1, 2, 3, 5]
        );
    }
}
