//! Shares that users give as thresholds.

use std::str::FromStr;

use crate::error::Error;

/// A share from 0 to 100, exact to four decimals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Percent {
    millionths: u32,
}

impl Percent {
    /// `None` unless `percent` is from 0 to 100.
    pub fn new(percent: f64) -> Option<Self> {
        (0.0..=100.0).contains(&percent).then(|| Self {
            millionths: (percent * 1e4).round() as u32,
        })
    }

    /// The smallest whole number that is at least this share of `total`.
    pub fn of(self, total: u64) -> u64 {
        (u128::from(total) * u128::from(self.millionths)).div_ceil(1_000_000) as u64
    }
}

impl FromStr for Percent {
    type Err = Error;

    /// Takes a decimal number, with or without `%`.
    fn from_str(text: &str) -> Result<Self, Error> {
        let number = text.trim().trim_end_matches('%').parse().ok();
        number
            .and_then(Self::new)
            .ok_or_else(|| Error::malformed("expected a percentage from 0 to 100"))
    }
}
