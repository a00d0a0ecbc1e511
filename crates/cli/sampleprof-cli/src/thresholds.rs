//! LLVM's flags for what counts as hot and cold.

use anyhow::Result;
use sample_profile::{Summary, Threshold, Thresholds};

use crate::refused::refuse_if;

#[derive(clap::Args)]
#[command(about = None, long_about = None, next_help_heading = "Hot and cold")]
pub(crate) struct ThresholdArgs {
    /// Counts from N up are hot
    #[arg(long, value_name = "N", conflicts_with = "profile_summary_cutoff_hot")]
    profile_summary_hot_count: Option<u64>,
    /// Counts below N are cold
    #[arg(long, value_name = "N", conflicts_with = "profile_summary_cutoff_cold")]
    profile_summary_cold_count: Option<u64>,
    /// The counts that make up this share of all, per million, are hot [default: 990000]
    #[arg(long, value_name = "SHARE", value_parser = share())]
    profile_summary_cutoff_hot: Option<u32>,
    /// The counts outside this share of all, per million, are cold [default: 999999]
    #[arg(long, value_name = "SHARE", value_parser = share())]
    profile_summary_cutoff_cold: Option<u32>,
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

    pub(crate) fn hot(&self) -> Threshold {
        match self.profile_summary_hot_count {
            Some(count) => Threshold::Count(count),
            None => Threshold::Share(
                self.profile_summary_cutoff_hot
                    .unwrap_or(Summary::HOT_SHARE),
            ),
        }
    }

    pub(crate) fn cold(&self) -> Threshold {
        match self.profile_summary_cold_count {
            Some(count) => Threshold::Count(count),
            None => Threshold::Share(
                self.profile_summary_cutoff_cold
                    .unwrap_or(Summary::COLD_SHARE),
            ),
        }
    }

    pub(crate) fn thresholds(&self) -> Thresholds {
        let thresholds = Thresholds::default().by_context(self.by_context());
        thresholds.hot(self.hot()).cold(self.cold())
    }

    /// Refuses the flags for the hot threshold, which nothing will use without `needed`.
    pub(crate) fn refuse_hot(&self, needed: &str) -> Result<()> {
        refuse_if(
            self.profile_summary_hot_count.is_some(),
            "profile-summary-hot-count",
            needed,
        )?;
        refuse_if(
            self.profile_summary_cutoff_hot.is_some(),
            "profile-summary-cutoff-hot",
            needed,
        )
    }

    /// Likewise for the cold threshold.
    pub(crate) fn refuse_cold(&self, needed: &str) -> Result<()> {
        refuse_if(
            self.profile_summary_cold_count.is_some(),
            "profile-summary-cold-count",
            needed,
        )?;
        refuse_if(
            self.profile_summary_cutoff_cold.is_some(),
            "profile-summary-cutoff-cold",
            needed,
        )
    }

    /// Likewise for the kind of summary.
    pub(crate) fn refuse_by_context(&self, needed: &str) -> Result<()> {
        refuse_if(self.by_context(), "profile-summary-contextless", needed)
    }
}
