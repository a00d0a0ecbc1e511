//! What counts as hot and cold. Agrees with `ProfileSummaryBuilder::getHotCountThreshold` and
//! `getColdCountThreshold`.

use crate::model::profile::Profile;
use crate::model::summary::Summary;

/// A count that divides hot from cold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Threshold {
    /// This count.
    Count(u64),
    /// The lowest count among the hottest lines that hold this share, per million, of all counts.
    Share(u32),
}

impl Threshold {
    /// The count, for a profile with this summary.
    pub fn of(self, summary: &Summary) -> u64 {
        match self {
            Self::Count(count) => count,
            Self::Share(share) => summary.threshold(share).unwrap_or(0),
        }
    }
}

/// How a profile's hot and cold counts are chosen. The default is LLVM's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Thresholds {
    hot: Threshold,
    cold: Threshold,
    by_context: bool,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            hot: Threshold::Share(Summary::HOT_SHARE),
            cold: Threshold::Share(Summary::COLD_SHARE),
            by_context: false,
        }
    }
}

impl Thresholds {
    /// Counts from this one up are hot.
    #[must_use]
    pub fn hot(self, hot: Threshold) -> Self {
        Self { hot, ..self }
    }

    /// Counts below this one are cold.
    #[must_use]
    pub fn cold(self, cold: Threshold) -> Self {
        Self { cold, ..self }
    }

    /// Takes shares from [`Profile::summary_by_context`].
    #[must_use]
    pub fn by_context(self, by_context: bool) -> Self {
        Self { by_context, ..self }
    }

    /// The summary that shares refer to. That is the stored one if there is one, since the compiler
    /// goes by it.
    pub fn summary(&self, profile: &Profile) -> Summary {
        if self.by_context {
            return profile.summary_by_context();
        }
        match profile.stored_summary() {
            Some(stored) => stored.clone(),
            None => profile.summary(),
        }
    }

    /// The count from which a line of `profile` is hot.
    pub fn hot_count(&self, profile: &Profile) -> u64 {
        self.count(self.hot, profile)
    }

    /// The count below which a line or context of `profile` is cold.
    pub fn cold_count(&self, profile: &Profile) -> u64 {
        self.count(self.cold, profile)
    }

    /// The hot and the cold count, for a summary that is at hand.
    pub(crate) fn counts(&self, summary: &Summary) -> [u64; 2] {
        [self.hot.of(summary), self.cold.of(summary)]
    }

    fn count(&self, threshold: Threshold, profile: &Profile) -> u64 {
        match threshold {
            Threshold::Count(count) => count,
            Threshold::Share(_) => threshold.of(&self.summary(profile)),
        }
    }
}
