//! A speed-up and its confidence interval, from paired times.
//!
//! Each pair gives `ln(first / second)`. A busy machine adds rare large errors, so the estimate is
//! the mean of the middle 60% of those, and the interval is Tukey and McLaughlin's:
//!
//! ```text
//! half width = t(99%, kept - 1) · √(winsorised sum of squares / (kept · (kept - 1)))
//! ```
//!
//! The level is 99% so that stopping as soon as the interval is narrow still leaves well under one
//! false claim in twenty.

use std::fmt;

/// The share of pairs that is dropped at each end.
const TRIMMED: f64 = 0.2;
/// Two copies of one program differ by some tenths of a percent through where their pages happen
/// to lie, which no number of runs averages out. So nothing smaller than this is claimed.
const SMALLEST_CLAIM: f64 = 1.005;

/// How many times as fast the second command is as the first.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct SpeedUp {
    /// The estimate; above 1 is faster.
    pub ratio: f64,
    /// The lower end of the 99% interval.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
    /// The pairs of runs behind it.
    pub pairs: usize,
}

/// What a [`SpeedUp`] shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// The second command is faster.
    Faster,
    /// The measurement cannot tell them apart.
    NoDifference,
    /// The second command is slower.
    Slower,
}

impl SpeedUp {
    /// From the seconds of the first and the second command in each pair. It needs two pairs.
    pub fn from_pairs(pairs: &[(f64, f64)]) -> Option<Self> {
        if pairs.len() < 2 {
            return None;
        }
        let mut logs: Vec<f64> = pairs
            .iter()
            .map(|(first, second)| (first / second).ln())
            .collect();
        logs.sort_by(f64::total_cmp);
        let dropped = (logs.len() as f64 * TRIMMED) as usize;
        let kept = &logs[dropped..logs.len() - dropped];
        let centre = mean(kept);

        // Winsorising moves the dropped values to the ends of the kept ones.
        let winsorised: Vec<f64> = logs
            .iter()
            .map(|log| log.max(kept[0]).min(kept[kept.len() - 1]))
            .collect();
        let winsorised_mean = mean(&winsorised);
        let squares: f64 = winsorised
            .iter()
            .map(|log| (log - winsorised_mean).powi(2))
            .sum();
        let count = kept.len() as f64;
        let half_width = student_t_99(kept.len() - 1) * (squares / (count * (count - 1.0))).sqrt();
        Some(Self {
            ratio: centre.exp(),
            low: (centre - half_width).exp(),
            high: (centre + half_width).exp(),
            pairs: pairs.len(),
        })
    }

    /// Half the interval's width, as a share of the estimate.
    pub fn margin(&self) -> f64 {
        self.high / self.ratio - 1.0
    }

    /// Faster or slower only if the whole interval says so.
    pub fn verdict(&self) -> Verdict {
        if self.low > 1.0 && self.ratio >= SMALLEST_CLAIM {
            Verdict::Faster
        } else if self.high < 1.0 && self.ratio <= 1.0 / SMALLEST_CLAIM {
            Verdict::Slower
        } else {
            Verdict::NoDifference
        }
    }
}

impl fmt::Display for SpeedUp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.verdict() {
            Verdict::Faster => write!(f, "{:.3}× as fast", self.ratio)?,
            Verdict::Slower => write!(f, "slower, {:.3}× as fast", self.ratio)?,
            Verdict::NoDifference => {
                write!(f, "no measurable difference, {:.3}× as fast", self.ratio)?
            }
        }
        write!(
            f,
            " (99% interval {:.3} to {:.3}, {} pairs of runs)",
            self.low, self.high, self.pairs
        )
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The two-sided 99% point of Student's distribution.
fn student_t_99(degrees: usize) -> f64 {
    const SMALL: [f64; 9] = [
        63.657, 9.925, 5.841, 4.604, 4.032, 3.707, 3.499, 3.355, 3.250,
    ];
    if let Some(&exact) = SMALL.get(degrees - 1) {
        return exact;
    }
    // Fisher's expansion around the normal distribution's point, good to 0.01 from here on.
    let degrees = degrees as f64;
    2.5758 + 4.9165 / degrees + 8.8348 / (degrees * degrees)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Times with 3% of noise, and one run in ten held up by half.
    fn noisy_pairs(state: &mut u64, speed_up: f64) -> Vec<(f64, f64)> {
        let mut uniform = || {
            *state = state
                .wrapping_mul(6364136223846793005)
                .wrapping_add(1442695040888963407);
            (*state >> 40) as f64 / (1 << 24) as f64
        };
        let mut time =
            || (1.0 + 0.05 * (uniform() + uniform())) * if uniform() < 0.1 { 1.5 } else { 1.0 };
        (0..60).map(|_| (time(), time() / speed_up)).collect()
    }

    fn count_verdicts(speed_up: f64, verdict: Verdict) -> usize {
        let mut state = 1;
        let mut trial = || SpeedUp::from_pairs(&noisy_pairs(&mut state, speed_up)).unwrap();
        (0..400).filter(|_| trial().verdict() == verdict).count()
    }

    #[test]
    fn noise_is_seldom_a_difference_and_five_percent_nearly_always_is() {
        assert!(count_verdicts(1.0, Verdict::NoDifference) >= 390);
        assert!(count_verdicts(1.05, Verdict::Faster) >= 380);
        assert!(count_verdicts(1.0 / 1.05, Verdict::Slower) >= 380);
    }

    #[test]
    fn the_quantiles_agree_with_the_tables() {
        for (degrees, table) in [(10, 3.169), (20, 2.845), (120, 2.617)] {
            assert!((student_t_99(degrees) - table).abs() < 0.015);
        }
    }
}
