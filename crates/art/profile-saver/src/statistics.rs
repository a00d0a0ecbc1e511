//! What the saver has done so far.

use std::fmt;
use std::time::Duration;

/// The saver's counters. They display as ART prints them, one `ProfileSaver NAME=VALUE` line each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// Bytes of all files written.
    pub bytes_written: u64,
    /// Files written.
    pub writes: u64,
    /// Times the runtime was asked for its compiled methods.
    pub code_cache_queries: u64,
    /// Saves left out because too little was new or the file would not change.
    pub skipped_writes: u64,
    /// Saves that failed. Their data is kept for the next round.
    pub failed_writes: u64,
    /// Time spent in waits that have ended, by the clock.
    pub sleep: Duration,
    /// Time spent collecting and saving.
    pub work: Duration,
    /// Marks made for foreign dex files.
    pub foreign_dex_marks: u64,
    /// The most methods and classes that waited in memory at once.
    pub max_entries_cached: u64,
    /// Waits in which the JIT's notifications came to a hot spike.
    pub hot_spikes: u64,
    /// Rounds begun after start-up.
    pub wake_ups: u64,
}

impl fmt::Display for Statistics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines = [
            ("total_bytes_written", self.bytes_written),
            ("total_number_of_writes", self.writes),
            (
                "total_number_of_code_cache_queries",
                self.code_cache_queries,
            ),
            ("total_number_of_skipped_writes", self.skipped_writes),
            ("total_number_of_failed_writes", self.failed_writes),
            ("total_ms_of_sleep", self.sleep.as_millis() as u64),
            ("total_ms_of_work", self.work.as_millis() as u64),
            ("total_number_of_foreign_dex_marks", self.foreign_dex_marks),
            ("max_number_profile_entries_cached", self.max_entries_cached),
            ("total_number_of_hot_spikes", self.hot_spikes),
            ("total_number_of_wake_ups", self.wake_ups),
        ];
        for (name, value) in lines {
            writeln!(f, "ProfileSaver {name}={value}")?;
        }
        Ok(())
    }
}
