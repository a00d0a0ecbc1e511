//! The likeliest flow through a network in which some arcs were observed.
//!
//! An arc with flow `f` is expected to be seen `exposure × f` times. The solver maximises the
//! likelihood of what was seen, subject to as much leaving each node as enters it. It is a
//! primal-dual interior-point method; each step solves for node potentials in a resistor network.

use super::network::{Arc, Network};

const STEPS: usize = 36;
/// It stops sooner once no flow would change by this share. Most functions take half the steps.
const TOLERANCE: f64 = 0.05;
/// The pull away from zero on every arc in the end, in observations. It spreads flow evenly
/// over routes that the observations cannot tell apart.
const PRIOR: f64 = 1e-3;

/// The flow on each arc. Every node must lie on a cycle through node 0.
pub(super) fn solve(network: &Network, arcs: &[Arc]) -> Vec<f64> {
    let (seen, exposure) = arcs
        .iter()
        .fold((1.0, 1.0), |(s, e), arc| (s + arc.seen, e + arc.exposure));
    let mut flows = vec![seen / exposure; arcs.len()];
    let mut prior = 1.0_f64;
    let mut prices: Vec<f64> = arcs
        .iter()
        .map(|arc| (arc.seen.min(arc.trust) + prior) * exposure / seen)
        .collect();
    let mut steps = Vec::with_capacity(arcs.len());
    let mut goals = Vec::with_capacity(arcs.len());
    for _ in 0..STEPS {
        // With these, an arc's flow after a full step is `rest - conductance × voltage`.
        steps.clear();
        for ((arc, &flow), &price) in arcs.iter().zip(&flows).zip(&prices) {
            let weight = arc.trust / (arc.trust + (flow * arc.exposure + arc.seen) / 2.0);
            let gain = weight * arc.seen + prior;
            let cost = weight * arc.exposure;
            let per_price = price.recip();
            let conductance = flow * per_price;
            let rest = gain * per_price + flow - conductance * cost;
            steps.push((conductance, rest, cost));
        }
        let potentials = network.potentials(arcs, steps.iter().map(|step| (step.0, step.1)));
        goals.clear();
        for (arc, &(conductance, rest, cost)) in arcs.iter().zip(&steps) {
            let voltage = potentials[arc.from] - potentials[arc.to];
            goals.push((rest - conductance * voltage, cost + voltage));
        }
        let is_near = |(flow, goal): (&f64, &(f64, f64))| (goal.0 - flow).abs() < TOLERANCE * flow;
        let is_done = prior == PRIOR && flows.iter().zip(&goals).all(is_near);
        let reach = approach(&mut flows, goals.iter().map(|goal| goal.0))
            .min(approach(&mut prices, goals.iter().map(|goal| goal.1)));
        if is_done {
            break;
        }
        prior = (prior * (1.0 - 0.7 * reach)).max(PRIOR);
    }
    flows
}

/// Moves `values` as far towards `goals` as keeps them all positive, and says how far that is.
fn approach(values: &mut [f64], goals: impl Iterator<Item = f64> + Clone) -> f64 {
    let falling = values
        .iter()
        .zip(goals.clone())
        .filter(|(value, goal)| *goal < 0.05 * **value);
    let reach = falling
        .map(|(value, goal)| 0.95 * value / (value - goal))
        .fold(1.0, f64::min);
    for (value, goal) in values
        .iter_mut()
        .zip(goals)
        .filter(|(_, goal)| goal.is_finite())
    {
        *value += reach * (goal - *value);
    }
    reach
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unobserved_arm_takes_what_the_other_leaves() {
        let arc = |from, to, seen, exposure| Arc {
            from,
            to,
            seen,
            exposure,
            trust: 1e9,
        };
        let arcs = [
            arc(0, 1, 900.0, 9.0),
            arc(1, 2, 60.0, 2.0),
            arc(1, 2, 0.0, 1e-6),
            arc(2, 0, 100.0, 1.0),
        ];
        let flows: Vec<f64> = solve(&Network::new(3, &arcs), &arcs)
            .into_iter()
            .map(f64::round)
            .collect();
        assert_eq!(flows, [100.0, 30.0, 70.0, 100.0]);
    }
}
