//! The text of llvm-profdata's `showInstrProfile`.

use std::cmp::Reverse;
use std::io::{self, Write};

use super::sites::{write_sites, write_statistics};
use crate::format::text::write::write_record;
use crate::model::kind::Kind;
use crate::model::profile::Profile;
use crate::model::record::{Pseudo, Record, ValueKind};
use crate::model::summary::Summary;
use crate::model::symbols::Symbols;

/// How [`Profile::show`] lists functions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Listing {
    /// The chosen ones with their [`Details`], and then the summary.
    #[default]
    Details,
    /// The chosen ones in the text format, and nothing else.
    Text,
    /// The names of all that ran, and nothing else.
    Covered,
    /// Those below the count cutoff, and then the summary.
    BelowCutoff,
}

/// What is listed of a function besides its hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Details {
    /// Its counters.
    Counts,
    /// Its value sites of one kind. Their statistics follow the summary.
    Values(ValueKind),
}

/// A part that follows the summary.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Section {
    /// This many functions with the largest counts.
    Top(usize),
    /// The functions that have a hot counter.
    HotFunctions,
    /// The distribution of counts.
    Distribution,
    /// The build ids.
    BinaryIds,
    /// The version of the file.
    Version,
    /// The temporal traces.
    Traces,
}

/// What [`Profile::show`] writes. The default is the summary alone.
#[derive(Clone, Debug, Default)]
pub struct ShowOptions {
    listing: Listing,
    containing: Option<String>,
    context_sensitive: bool,
    count_cutoff: u64,
    shares: Vec<u32>,
    details: Vec<Details>,
    sections: Vec<Section>,
}

impl ShowOptions {
    /// Lists functions in this way. None is chosen yet.
    pub fn new(listing: Listing) -> Self {
        Self {
            listing,
            ..Self::default()
        }
    }

    /// Chooses the functions whose name contains `text`. An empty text chooses all.
    #[must_use]
    pub fn functions_containing(mut self, text: impl Into<String>) -> Self {
        self.containing = Some(text.into());
        self
    }

    /// Says which records of an IR profile are looked at; see [`Profile::records_of_pass`].
    #[must_use]
    pub fn context_sensitive(mut self, context_sensitive: bool) -> Self {
        self.context_sensitive = context_sensitive;
        self
    }

    /// Leaves out the functions whose largest count is below `count`.
    #[must_use]
    pub fn count_cutoff(mut self, count: u64) -> Self {
        self.count_cutoff = count;
        self
    }

    /// The shares, per million, that the distribution has in place of the usual ones.
    #[must_use]
    pub fn shares(self, shares: Vec<u32>) -> Self {
        Self { shares, ..self }
    }

    /// Adds to what is listed of each chosen function.
    #[must_use]
    pub fn with_details(mut self, details: Details) -> Self {
        self.details.push(details);
        self
    }

    /// Adds a part after the summary. They come in LLVM's order.
    #[must_use]
    pub fn with_section(mut self, section: Section) -> Self {
        self.sections.push(section);
        self
    }

    fn chooses(&self, record: &Record) -> bool {
        let contains =
            |text: &String| memchr::memmem::find(record.name(), text.as_bytes()).is_some();
        self.containing.as_ref().is_some_and(contains)
    }

    fn lists_values(&self, kind: ValueKind) -> bool {
        self.details.contains(&Details::Values(kind))
    }
}

/// The order in which LLVM prints the kinds.
const KINDS: [ValueKind; 3] = [
    ValueKind::CallTarget,
    ValueKind::Vtable,
    ValueKind::MemorySize,
];

impl Profile {
    /// Writes what `llvm-profdata show` prints. `out` should be buffered.
    pub fn show(&self, mut out: impl Write, options: &ShowOptions) -> io::Result<()> {
        let mut printer = Printer {
            out: &mut out,
            profile: self,
            options,
            symbols: Symbols::new(self),
            records: self.records_of_pass(options.context_sensitive).collect(),
            is_ir: self.kind.contains(Kind::IR),
        };
        match options.listing {
            Listing::Text => printer.text(),
            Listing::Covered => printer.covered(),
            Listing::Details | Listing::BelowCutoff => printer.listing_and_summary(),
        }
    }
}

struct Printer<'a> {
    out: &'a mut dyn Write,
    profile: &'a Profile,
    options: &'a ShowOptions,
    symbols: Symbols<'a>,
    records: Vec<&'a Record>,
    is_ir: bool,
}

impl<'a> Printer<'a> {
    /// Writes a line that has a name in it, since names need not be UTF-8.
    fn named_line(&mut self, before: &str, name: &[u8], after: &str) -> io::Result<()> {
        self.out.write_all(before.as_bytes())?;
        self.out.write_all(name)?;
        writeln!(self.out, "{after}")
    }

    fn text(&mut self) -> io::Result<()> {
        if self.is_ir {
            writeln!(self.out, ":ir")?;
        }
        for record in self
            .records
            .iter()
            .filter(|record| self.options.chooses(record))
        {
            write_record(self.out, record, &self.symbols)?;
        }
        Ok(())
    }

    fn covered(&mut self) -> io::Result<()> {
        for record in std::mem::take(&mut self.records) {
            if record.max_count() > 0 {
                self.named_line("", record.name(), "")?;
            }
        }
        Ok(())
    }

    fn listing_and_summary(&mut self) -> io::Result<()> {
        let options = self.options;
        let cutoff = options.count_cutoff;
        let only_below = options.listing == Listing::BelowCutoff;
        if only_below {
            writeln!(
                self.out,
                "The list of functions with the maximum counter less than {cutoff}:"
            )?;
        }
        let mut shown = Vec::new();
        let mut above = Vec::new();
        let mut below = 0;
        for record in self.records.clone() {
            let is_counted = record.pseudo().is_none();
            if is_counted && record.max_count() < cutoff {
                below += 1;
                if only_below {
                    let counts =
                        format!(": (Max = {} Sum = {})", record.max_count(), record.total());
                    self.named_line("  ", record.name(), &counts)?;
                }
                continue;
            }
            if is_counted && only_below {
                continue;
            }
            if is_counted {
                above.push(record);
            }
            if options.chooses(record) {
                if shown.is_empty() {
                    writeln!(self.out, "Counters:")?;
                }
                shown.push(record);
                self.function(record)?;
            }
        }
        let shares = if options.shares.is_empty() {
            &Summary::DEFAULT_SHARES
        } else {
            &options.shares[..]
        };
        let summary = Summary::new(self.records.iter().copied(), shares);
        self.summary(&summary, shown.len(), below)?;
        self.hottest(above, &summary)?;
        for kind in KINDS {
            if options.lists_values(kind) && !shown.is_empty() {
                write_statistics(self.out, &shown, kind)?;
            }
        }
        self.last_sections(&summary)
    }

    fn function(&mut self, record: &Record) -> io::Result<()> {
        self.named_line("  ", record.name(), ":")?;
        let out = &mut *self.out;
        write!(
            out,
            "    Hash: {:#018x}\n    Counters: {}",
            record.hash,
            record.counts.len()
        )?;
        match record.pseudo() {
            Some(Pseudo::Hot) => return writeln!(out, "    <PseudoHot>"),
            Some(Pseudo::Warm) => return writeln!(out, "    <PseudoWarm>"),
            None => writeln!(out)?,
        }
        let mut blocks = record.counts();
        if !self.is_ir
            && let Some(entry) = blocks.split_off_first()
        {
            writeln!(out, "    Function count: {entry}")?;
        }
        let is_listed = |&kind: &ValueKind| {
            self.options.lists_values(kind)
                && (kind != ValueKind::MemorySize || !record.sites(kind).is_empty())
        };
        for kind in KINDS.into_iter().filter(is_listed) {
            let title = match kind {
                ValueKind::CallTarget => "Indirect Call Site Count",
                ValueKind::Vtable => "Number of instrumented vtables",
                ValueKind::MemorySize => "Number of Memory Intrinsics Calls",
            };
            writeln!(out, "    {title}: {}", record.sites(kind).len())?;
        }
        if self.options.details.contains(&Details::Counts) {
            writeln!(out, "    Block counts: {blocks:?}")?;
        }
        for kind in KINDS.into_iter().filter(is_listed) {
            write_sites(out, record, kind, &self.symbols)?;
        }
        Ok(())
    }

    fn summary(&mut self, summary: &Summary, shown: usize, below: u64) -> io::Result<()> {
        let out = &mut *self.out;
        let mark = |mark| u8::from(self.profile.kind.contains(mark));
        if self.is_ir {
            let entry_first = mark(Kind::ENTRY_FIRST);
            let loops = mark(Kind::LOOP_ENTRIES);
            writeln!(
                out,
                "Instrumentation level: IR  entry_first = {entry_first}  instrument_loop_entries = {loops}"
            )?;
        } else {
            writeln!(out, "Instrumentation level: Front-end")?;
        }
        if self.options.containing.is_some() {
            writeln!(out, "Functions shown: {shown}")?;
        }
        for (title, figure) in [
            ("Total functions", summary.functions),
            ("Maximum function count", summary.max_first),
            ("Maximum internal block count", summary.max_other),
            ("Total number of blocks", summary.counters),
            ("Total count", summary.total),
        ] {
            writeln!(out, "{title}: {figure}")?;
        }
        let cutoff = self.options.count_cutoff;
        if cutoff > 0 {
            let others = summary.functions.saturating_sub(below);
            writeln!(
                out,
                "Number of functions with maximum count (< {cutoff}): {below}"
            )?;
            writeln!(
                out,
                "Number of functions with maximum count (>= {cutoff}): {others}"
            )?;
        }
        Ok(())
    }

    fn hottest(&mut self, mut records: Vec<&'a Record>, summary: &Summary) -> io::Result<()> {
        let sections = &self.options.sections;
        records.sort_by_cached_key(|record| Reverse(record.max_count()));
        for section in sections {
            if let Section::Top(count) = *section {
                writeln!(
                    self.out,
                    "Top {count} functions with the largest internal block counts: "
                )?;
                for record in records.iter().take(count) {
                    self.named_line(
                        "  ",
                        record.name(),
                        &format!(", max count = {}", record.max_count()),
                    )?;
                }
            }
        }
        if sections.contains(&Section::HotFunctions) {
            let threshold = summary.threshold(Summary::HOT_SHARE).unwrap_or(0);
            writeln!(self.out, "# Hot count threshold: {threshold}")?;
            for record in records
                .iter()
                .take_while(|record| record.max_count() >= threshold)
            {
                self.named_line("", record.name(), "")?;
            }
        }
        Ok(())
    }

    fn last_sections(&mut self, summary: &Summary) -> io::Result<()> {
        let profile = self.profile;
        let has = |section| self.options.sections.contains(&section);
        if has(Section::Distribution) {
            write_distribution(self.out, summary)?;
        }
        if has(Section::BinaryIds) && !profile.binary_ids.is_empty() {
            writeln!(self.out, "Binary IDs: ")?;
            for id in &profile.binary_ids {
                writeln!(self.out, "{}", hex(id))?;
            }
        }
        if has(Section::Version) {
            writeln!(self.out, "Profile version: {}", profile.version_word)?;
        }
        if !has(Section::Traces) {
            return Ok(());
        }
        let kept = profile.traces.len();
        writeln!(
            self.out,
            "Temporal Profile Traces (samples={kept} seen={}):",
            profile.traces_seen
        )?;
        for (index, trace) in profile.traces.iter().enumerate() {
            let len = trace.keys.len();
            writeln!(
                self.out,
                "  Temporal Profile Trace {index} (weight={} count={len}):",
                trace.weight
            )?;
            for &key in &trace.keys {
                self.named_line("    ", self.symbols.name(key).unwrap_or_default(), "")?;
            }
        }
        Ok(())
    }
}

fn write_distribution(out: &mut dyn Write, summary: &Summary) -> io::Result<()> {
    writeln!(out, "Detailed summary:")?;
    for cutoff in &summary.cutoffs {
        // LLVM divides in single precision, which shows in the last digit.
        let of_all = 100.0 * cutoff.counters as f32 / summary.counters.max(1) as f32;
        let share = f64::from(cutoff.share) / 1e4;
        write!(out, "{} blocks ({of_all:.2}%) ", cutoff.counters)?;
        writeln!(
            out,
            "with count >= {} account for {share}% of the total counts.",
            cutoff.min_count
        )?;
    }
    Ok(())
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
