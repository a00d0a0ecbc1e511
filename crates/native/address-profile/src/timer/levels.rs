//! How much work each function did, from its samples, its traces and its calls together.
//!
//! The flow within each function is settled by now, and only its level is open: a factor on all its
//! counts. This is step 5 of [the model](super).

use super::tuning::TUNING;

/// An estimate of a function's work, as a negative binomial count.
#[derive(Clone, Copy)]
pub(super) struct Evidence {
    /// How many independent observations it rests on.
    pub(super) observations: f64,
    /// How many of them one unit of work is expected to draw.
    pub(super) exposure: f64,
    /// The variance of the relative error that remains however many they are.
    pub(super) bias: f64,
}

impl Evidence {
    /// The slope and the curvature of its negative log-likelihood, by the logarithm of `work`.
    fn derivatives(self, work: f64) -> (f64, f64) {
        let expected = self.exposure * work;
        let slope = (expected - self.observations) / (1.0 + self.bias * expected);
        // Far from the optimum the true curvature is small, and Newton's step would overshoot.
        let count = expected.max(self.observations);
        (slope, count / (1.0 + self.bias * count))
    }
}

/// A function, with its counts as they are at a level of 1.
pub(super) struct Node {
    pub(super) work: f64,
    /// What samples say and, if there are any, traces. The last is the best first guess.
    pub(super) evidence: Vec<Evidence>,
    pub(super) entries: f64,
    /// How many observations the agreement of its entries and its callers' calls is worth.
    pub(super) call_weight: f64,
    /// Whether it may have callers that are not known, so that the known ones only set a floor.
    pub(super) has_other_callers: bool,
    /// The index of each function that it calls, once, and how often it does.
    pub(super) calls: Vec<(usize, f64)>,
}

/// The level of each function.
///
/// It takes Newton steps on the logarithm of one level at a time. Each function's calls are kept
/// up to date, so a step costs as much as the function has callees.
pub(super) fn solve(nodes: &[Node]) -> Vec<f64> {
    /// The greatest step, as a logarithm.
    const MAX_STEP: f64 = 1.0;
    /// Stands in for no calls, whose logarithm has no end.
    const TINY: f64 = 1e-9;
    let mut levels: Vec<f64> = nodes
        .iter()
        .map(|node| match node.evidence.last() {
            Some(best) if best.observations > 0.0 => best.observations / best.exposure / node.work,
            _ => 1.0,
        })
        .collect();
    for _ in 0..TUNING.level_rounds {
        let mut called = vec![0.0; nodes.len()];
        for (node, level) in nodes.iter().zip(&levels) {
            for &(callee, count) in &node.calls {
                called[callee] += count * level;
            }
        }
        for (index, node) in nodes.iter().enumerate() {
            let mut slope = 0.0;
            let mut curvature = TINY;
            for evidence in &node.evidence {
                let (first, second) = evidence.derivatives(node.work * levels[index]);
                slope += first;
                curvature += second;
            }
            // `share` is by how much the mismatch of a callee's calls and entries follows this level.
            let mut pull = |callee: usize, share: f64| {
                let target = &nodes[callee];
                let entries = target.entries * levels[callee];
                let mismatch = (called[callee].max(TINY) / entries.max(TINY)).ln();
                if called[callee] <= TINY || (target.has_other_callers && mismatch < 0.0) {
                    return;
                }
                // A mismatch far beyond its expected size more likely means calls that were missed.
                let surprise = target.call_weight * mismatch * mismatch;
                let weight = target.call_weight / (1.0 + surprise / TUNING.call_surprise);
                slope += weight * share * mismatch;
                curvature += weight * share * share;
            };
            let mut own_share = -1.0;
            for &(callee, count) in &node.calls {
                let share = (count * levels[index] / called[callee].max(TINY)).min(1.0);
                if callee == index {
                    own_share += share;
                } else {
                    pull(callee, share);
                }
            }
            pull(index, own_share);
            let step = (-slope / curvature).clamp(-MAX_STEP, MAX_STEP);
            let change = levels[index] * step.exp_m1();
            levels[index] += change;
            for &(callee, count) in &node.calls {
                called[callee] += count * change;
            }
        }
    }
    levels
}

#[cfg(test)]
mod tests {
    use super::*;

    fn node(samples: f64, entries: f64, call_weight: f64, calls: &[(usize, f64)]) -> Node {
        Node {
            work: 100.0,
            evidence: vec![Evidence {
                observations: samples,
                exposure: 1.0,
                bias: 0.25,
            }],
            entries,
            call_weight,
            has_other_callers: false,
            calls: calls.to_vec(),
        }
    }

    #[test]
    fn well_known_calls_outweigh_time_and_unknown_ones_do_not() {
        // The second function is slow for its instructions, and the third loops for long.
        let levels = solve(&[
            node(100.0, 1.0, 0.0, &[(1, 10.0), (2, 10.0)]),
            node(200.0, 10.0, 200.0, &[]),
            node(900.0, 0.001, 0.001, &[]),
        ]);
        assert!((levels[1] / levels[0] - 1.0).abs() < 0.05, "{levels:?}");
        assert!((levels[2] / 9.0 - 1.0).abs() < 0.05, "{levels:?}");
    }
}
