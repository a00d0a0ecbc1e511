//! The size of a shortest line diff, without the diff itself.

use std::hash::BuildHasher;

use foldhash::HashSet;
use foldhash::quality::FixedState;

use crate::error::{Error, InFile, Result};
use crate::input::{Input, fill};
use crate::options::Limits;

/// A NUL this early makes a file binary, as it does for git.
const BINARY_PROBE: usize = 8000;
/// Long lines are hashed in pieces of this size, so none has to fit in memory.
const PIECE: usize = 32 << 10;
/// Edits tried before it pays to drop the lines that only one side has.
const QUICK_EDITS: usize = 1024;
/// Edits up to which the count is exact. The search takes their square in steps.
const EXACT_EDITS: usize = 20_000;

/// Lines added plus lines removed; 0 if a side is binary.
pub(crate) fn changed_lines(
    inputs: &[Input; 2],
    buffer: &mut Vec<u8>,
    limits: &Limits,
) -> Result<usize> {
    let Some(base) = hash_lines(&inputs[0], buffer, limits)? else {
        return Ok(0);
    };
    let Some(diff) = hash_lines(&inputs[1], buffer, limits)? else {
        return Ok(0);
    };
    Ok(distance(base, diff))
}

/// A hash for each line, or `None` for a binary file.
fn hash_lines(input: &Input, buffer: &mut Vec<u8>, limits: &Limits) -> Result<Option<Vec<u64>>> {
    let path = &input.path;
    let hash = |seed: u64, text: &[u8]| {
        text.chunks(PIECE).fold(seed, |seed, piece| {
            FixedState::default().hash_one((seed, piece))
        })
    };
    let mut source = input.open()?;
    buffer.resize(4 * PIECE, 0);
    let mut filled = fill(&mut source, buffer).in_file(path)?;
    if memchr::memchr(0, &buffer[..filled.min(BINARY_PROBE)]).is_some() {
        return Ok(None);
    }
    let mut lines = Vec::new();
    // The hash of the current line's earlier pieces.
    let mut seed = 0;
    loop {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', &buffer[..filled]) {
            lines.push(hash(std::mem::take(&mut seed), &buffer[start..=end]));
            start = end + 1;
        }
        if lines.len() > limits.diffed_lines {
            let error = Error::limit(
                limits.diffed_lines,
                "lines in a file whose text is compared",
            );
            return Err(error.in_file(path));
        }
        if filled < buffer.len() {
            if start < filled || seed != 0 {
                lines.push(hash(seed, &buffer[start..filled]));
            }
            return Ok(Some(lines));
        }
        let kept = (filled - start) % PIECE;
        seed = hash(seed, &buffer[start..filled - kept]);
        buffer.copy_within(filled - kept.., 0);
        filled = kept + fill(&mut source, &mut buffer[kept..]).in_file(path)?;
    }
}

fn distance(mut base: Vec<u64>, mut diff: Vec<u64>) -> usize {
    if let Ok(edits) = search(&base, &diff, QUICK_EDITS) {
        return edits;
    }
    // A line that the other side lacks is an edit in every diff.
    let before = base.len() + diff.len();
    let keep_shared = |lines: &mut Vec<u64>, other: &[u64]| {
        let other: HashSet<u64> = other.iter().copied().collect();
        lines.retain(|line| other.contains(line));
    };
    keep_shared(&mut base, &diff);
    keep_shared(&mut diff, &base);
    let mut edits = before - base.len() - diff.len();
    let mut base = &base[..];
    let mut diff = &diff[..];
    let mut limit = EXACT_EDITS;
    loop {
        match search(base, diff, limit) {
            Ok(more) => return edits + more,
            // Settle for the path that got furthest, which keeps the time linear.
            Err((x, y)) => {
                edits += limit;
                base = &base[x..];
                diff = &diff[y..];
                limit = QUICK_EDITS;
            }
        }
    }
}

/// Myers' greedy search: the distance, or the furthest point that `limit` edits reach.
fn search(a: &[u64], b: &[u64], limit: usize) -> Result<usize, (usize, usize)> {
    if a.is_empty() || b.is_empty() {
        return Ok(a.len() + b.len());
    }
    // After `edits` edits, `reach[i]` is the furthest x of the paths that removed `i` lines.
    let mut reach = Vec::new();
    for edits in 0..=limit {
        reach.push(0);
        for removed in (0..=edits).rev() {
            let mut x = if removed == 0 {
                reach[0]
            } else {
                reach[removed].max(reach[removed - 1] + 1)
            };
            let mut y = x + edits - 2 * removed;
            while x < a.len() && y < b.len() && a[x] == b[y] {
                x += 1;
                y += 1;
            }
            if x >= a.len() && y >= b.len() {
                return Ok(edits);
            }
            reach[removed] = x;
        }
    }
    let points = reach
        .iter()
        .enumerate()
        .map(|(removed, &x)| (x.min(a.len()), (x + limit - 2 * removed).min(b.len())));
    Err(points
        .max_by_key(|(x, y)| x + y)
        .unwrap_or((a.len(), b.len())))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::distance;

    fn by_table(a: &[u64], b: &[u64]) -> usize {
        let mut row = vec![0; b.len() + 1];
        for x in a {
            let above = row.clone();
            for (j, y) in b.iter().enumerate() {
                row[j + 1] = if x == y {
                    above[j] + 1
                } else {
                    row[j].max(above[j + 1])
                };
            }
        }
        a.len() + b.len() - 2 * row[b.len()]
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn is_the_shortest(a in prop::collection::vec(0..4u64, 0..30), b in prop::collection::vec(0..5u64, 0..30)) {
            prop_assert_eq!(distance(a.clone(), b.clone()), by_table(&a, &b));
        }
    }

    #[test]
    fn stays_exact_past_the_quick_search() {
        let a: Vec<u64> = (0..1500).map(|i| i * i % 211).collect();
        let b: Vec<u64> = (0..1400).map(|i| i * 7 % 401).collect();
        assert_eq!(distance(a.clone(), b.clone()), by_table(&a, &b));
    }
}
