//! LLVM's flags for what counts as hot and cold.

use sample_profgen::Threshold;
use sample_profile::{Profile, Summary};

#[derive(clap::Args)]
#[command(about = None, long_about = None, next_help_heading = "Hot and cold")]
pub(crate) struct ThresholdArgs {
    /// Counts from N up are hot
    #[arg(long, value_name = "N")]
    profile_summary_hot_count: Option<u64>,
    /// Counts below N are cold
    #[arg(long, value_name = "N")]
    profile_summary_cold_count: Option<u64>,
    /// The counts that make up this share of all, per million, are hot
    #[arg(long, value_name = "SHARE", default_value_t = Summary::HOT_SHARE, value_parser = share())]
    profile_summary_cutoff_hot: u32,
    /// The counts outside this share of all, per million, are cold
    #[arg(long, value_name = "SHARE", default_value_t = Summary::COLD_SHARE, value_parser = share())]
    profile_summary_cutoff_cold: u32,
    /// Add contexts up by function before taking the summary; on unless `=false`
    #[arg(long, default_value = "true")]
    profile_summary_contextless: bool,
}

fn share() -> clap::builder::RangedI64ValueParser<u32> {
    clap::value_parser!(u32).range(..=i64::from(Summary::COLD_SHARE))
}

impl ThresholdArgs {
    pub(crate) fn by_context(&self) -> bool {
        !self.profile_summary_contextless
    }

    /// The hot and the cold threshold, for a profile that is yet to be made.
    pub(crate) fn rules(&self) -> (Threshold, Threshold) {
        let rule =
            |count: Option<u64>, share| count.map_or(Threshold::Share(share), Threshold::Count);
        (
            rule(
                self.profile_summary_hot_count,
                self.profile_summary_cutoff_hot,
            ),
            rule(
                self.profile_summary_cold_count,
                self.profile_summary_cutoff_cold,
            ),
        )
    }

    pub(crate) fn summary(&self, profile: &Profile) -> Summary {
        if self.by_context() {
            profile.summary_by_context()
        } else {
            profile.summary()
        }
    }

    /// The summary that came with a binary file, or else a new one.
    pub(crate) fn stored_summary(&self, profile: &Profile) -> Summary {
        profile
            .stored_summary()
            .cloned()
            .unwrap_or_else(|| self.summary(profile))
    }

    pub(crate) fn hot(&self, summary: impl FnOnce() -> Summary) -> u64 {
        self.profile_summary_hot_count
            .or_else(|| summary().threshold(self.profile_summary_cutoff_hot))
            .unwrap_or(0)
    }

    pub(crate) fn cold(&self, summary: impl FnOnce() -> Summary) -> u64 {
        self.profile_summary_cold_count
            .or_else(|| summary().threshold(self.profile_summary_cutoff_cold))
            .unwrap_or(0)
    }
}
