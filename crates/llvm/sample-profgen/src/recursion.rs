//! Shortening contexts.

/// Collapses cycles of up to `max_cycle` frames, shortest first, and then keeps the last
/// `max_depth` frames. Agrees with llvm-profgen's `compressRecursionContext` and `trimContext`.
pub(crate) fn shorten<T: Copy + Eq>(
    frames: &mut Vec<T>,
    max_cycle: Option<usize>,
    max_depth: Option<usize>,
) {
    let mut cycle = 1;
    while cycle <= max_cycle.unwrap_or(usize::MAX).min(frames.len() / 2) {
        // A repeat is `cycle` matches in a row, so it cannot slip between these probes.
        if (cycle..frames.len())
            .step_by(cycle)
            .any(|i| frames[i] == frames[i - cycle])
        {
            collapse(frames, cycle);
        }
        cycle += 1;
    }
    frames.drain(..frames.len().saturating_sub(max_depth.unwrap_or(usize::MAX)));
}

fn collapse<T: Copy + Eq>(frames: &mut Vec<T>, cycle: usize) {
    let mut kept = cycle;
    let mut matches = 0;
    for next in cycle..frames.len() {
        frames[kept] = frames[next];
        matches = if frames[kept] == frames[kept - cycle] {
            matches + 1
        } else {
            0
        };
        kept += 1;
        if matches == cycle {
            kept -= cycle;
            matches = 0;
        }
    }
    frames.truncate(kept);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn short(text: &str, cycle: Option<usize>, depth: Option<usize>) -> String {
        let mut frames = text.chars().collect();
        shorten(&mut frames, cycle, depth);
        frames.into_iter().collect()
    }

    #[test]
    fn cycles_and_depth() {
        assert_eq!(short("maaabcbcbcd", None, None), "mabcd");
        assert_eq!(short("aabcabbcx", None, None), "abcx");
        assert_eq!(short("maaabcbcd", Some(1), None), "mabcbcd");
        assert_eq!(short("maab", Some(0), Some(3)), "aab");
        assert_eq!(short("mab", None, Some(0)), "");
    }
}
