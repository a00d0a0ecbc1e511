//! The text of llvm-profdata's `showSampleProfile`.

use std::io::{self, Write};

use super::{json, listing, tables};
use crate::analysis::thresholds::Thresholds;
use crate::model::profile::Profile;
use crate::report::overview::write_overview;

/// How [`Profile::show`] lists functions.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Listing {
    /// Every function with its counts.
    #[default]
    All,
    /// Only the one that [`Profile::function_named`] finds.
    One(String),
    /// Every function, as LLVM's JSON.
    Json,
    /// The kind of profile, and its ten hottest functions.
    Overview,
    /// No function.
    Nothing,
}

/// What [`Profile::show`] writes. The default lists every function and nothing else.
#[derive(Clone, Debug, Default)]
pub struct ShowOptions {
    listing: Listing,
    symbols: bool,
    detailed_summary: bool,
    hot_functions: Option<usize>,
    thresholds: Thresholds,
}

impl ShowOptions {
    /// Lists functions in this way.
    pub fn new(listing: Listing) -> Self {
        Self {
            listing,
            ..Self::default()
        }
    }

    /// Adds the symbol list.
    #[must_use]
    pub fn symbols(self, symbols: bool) -> Self {
        Self { symbols, ..self }
    }

    /// Adds the distribution of counts.
    #[must_use]
    pub fn detailed_summary(mut self, detailed_summary: bool) -> Self {
        self.detailed_summary = detailed_summary;
        self
    }

    /// Adds a table of the functions that have a hot line, with at most `rows` of them.
    #[must_use]
    pub fn hot_functions(mut self, rows: usize) -> Self {
        self.hot_functions = Some(rows);
        self
    }

    /// Says what is hot, and which summary to show.
    #[must_use]
    pub fn thresholds(self, thresholds: Thresholds) -> Self {
        Self { thresholds, ..self }
    }
}

impl Profile {
    /// Writes what `llvm-profdata show --sample` prints. `out` should be buffered.
    pub fn show(&self, mut out: impl Write, options: &ShowOptions) -> io::Result<()> {
        show(self, &mut out, options)
    }
}

fn show(profile: &Profile, out: &mut dyn Write, options: &ShowOptions) -> io::Result<()> {
    match &options.listing {
        Listing::All => {
            for function in profile.functions() {
                listing::write_function(out, function)?;
            }
        }
        Listing::One(name) => match profile.function_named(name.as_str()) {
            Some(function) => listing::write_function(out, function)?,
            None => listing::write_missing_function(out)?,
        },
        Listing::Json => json::write(out, profile)?,
        Listing::Overview => write_overview(&mut *out, profile)?,
        Listing::Nothing => {}
    }
    if options.symbols {
        tables::write_symbols(out, profile)?;
    }
    if !options.detailed_summary && options.hot_functions.is_none() {
        return Ok(());
    }
    let summary = options.thresholds.summary(profile);
    if options.detailed_summary {
        tables::write_summary(out, &summary)?;
    }
    if let Some(rows) = options.hot_functions {
        let [hot, _] = options.thresholds.counts(&summary);
        tables::write_hot_functions(out, profile, hot, rows)?;
    }
    Ok(())
}
