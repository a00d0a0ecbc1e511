//! The methods of one listing file.

use std::io::Read;
use std::path::Path;

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

use crate::error::{Error, ErrorKind, InFile, Result, Warning};
use crate::fields;
use crate::footers::{FooterTracker, Header};
use crate::input::Input;
use crate::metric::{Metric, MetricSet, Metrics};
use crate::options::Limits;
use crate::scan::{Kind, Line, Scanner};

/// All listings of one name in a file, added up.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct Method {
    /// The sums of their figures.
    pub metrics: Metrics,
    /// How many headers carry the name.
    pub count: u32,
}

impl Method {
    pub(crate) fn absorb(&mut self, other: &Method) {
        self.metrics += &other.metrics;
        self.count = self.count.saturating_add(other.count);
    }
}

pub(crate) type Methods = IndexMap<Box<str>, Method, RandomState>;

/// The methods of a listing file, in order of first appearance.
#[derive(Debug, Clone, Default)]
pub struct Listing {
    pub(crate) methods: Methods,
    /// The metrics that any of its lines states.
    pub(crate) stated: MetricSet,
    /// The methods whose listings overlap. They are not in `methods`.
    pub(crate) interleaved: IndexSet<Box<str>, RandomState>,
    pub(crate) warnings: Vec<Warning>,
}

impl Listing {
    /// Reads a listing in UTF-8 or marked UTF-16, with any line ending.
    pub fn read(reader: impl Read) -> Result<Self> {
        Self::read_with(reader, &Limits::default())
    }

    /// Like [`read`](Self::read), with other limits.
    pub fn read_with(reader: impl Read, limits: &Limits) -> Result<Self> {
        let mut builder = ListingBuilder::default();
        builder.add_text(reader, Path::new("listing"), &mut Vec::new(), limits)?;
        Ok(builder.finish())
    }

    /// Reads `inputs` as one listing.
    pub(crate) fn read_all(
        inputs: &[Input],
        buffer: &mut Vec<u8>,
        limits: &Limits,
    ) -> Result<Self> {
        let mut builder = ListingBuilder::default();
        for input in inputs {
            builder
                .add_text(input.open()?, &input.path, buffer, limits)
                .in_file(&input.path)?;
        }
        Ok(builder.finish())
    }

    /// Each method with its name.
    pub fn methods(&self) -> impl ExactSizeIterator<Item = (&str, &Method)> {
        self.methods.iter().map(|(name, method)| (&**name, method))
    }

    /// The method of exactly this name, tier suffix included.
    pub fn get(&self, name: &str) -> Option<&Method> {
        self.methods.get(name)
    }

    /// What was odd about the text, such as listings that are cut short.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}

/// A [`Listing`] that is being read, line by line.
#[derive(Default)]
pub(crate) struct ListingBuilder {
    listing: Listing,
    /// The method of the last header.
    current: Option<usize>,
    footers: FooterTracker,
    /// Whether the current file has a header, footer or debug line.
    has_lines: bool,
}

impl ListingBuilder {
    fn add_text(
        &mut self,
        reader: impl Read,
        path: &Path,
        buffer: &mut Vec<u8>,
        limits: &Limits,
    ) -> Result<()> {
        let mut scanner = Scanner::new(pgokit_parse::text::decode(reader), buffer, limits);
        while !scanner.is_done() {
            scanner.step(|line| self.add(&line))?;
        }
        self.end_file(path, scanner.position());
        Ok(())
    }

    pub(crate) fn add(&mut self, line: &Line<'_>) -> Result<()> {
        let (text, name) = fields::split_name(line.text);
        if line.is_embedded {
            match (line.kind, name) {
                (Kind::Header, Some(name)) => {
                    self.footers.header(Header::Embedded(decode_name(name)))
                }
                (Kind::Footer, None) => self.footers.embedded_footer(),
                _ => {}
            }
            return Ok(());
        }
        self.has_lines = true;
        let (index, figures) = match line.kind {
            Kind::Header => {
                self.add_header(name.unwrap_or_default());
                return Ok(());
            }
            Kind::Footer => {
                let figures = fields::footer(text);
                (self.owner_of_footer(name, figures.stated), figures)
            }
            // A debug line's own name lacks the tier.
            Kind::Debug => (
                self.current_or(name.unwrap_or_default()),
                fields::debug(text),
            ),
        };
        if Metric::ALL
            .iter()
            .any(|&metric| figures.metrics[metric].is_infinite())
        {
            return Err(Error::from(ErrorKind::NumberTooLarge).at_offset(line.offset));
        }
        self.listing.stated.extend(figures.stated);
        let metrics = &mut self.listing.methods[index].metrics;
        *metrics += &figures.metrics;
        if metrics[Metric::AllocSize] != 0.0 {
            metrics[Metric::ExtraAllocBytes] =
                metrics[Metric::AllocSize] - metrics[Metric::CodeSize];
        }
        Ok(())
    }

    fn add_header(&mut self, name: &[u8]) {
        let index = self.index_of(name);
        let method = &mut self.listing.methods[index];
        method.count = method.count.saturating_add(1);
        self.current = Some(index);
        self.footers.header(Header::Regular(index));
    }

    fn owner_of_footer(&mut self, name: Option<&[u8]>, stated: MetricSet) -> usize {
        if let Some(name) = name {
            let index = self.index_of(name);
            self.footers.named_footer(index);
            return index;
        }
        // A footer that was cut off before its size does not finish the listing.
        if stated.contains(Metric::CodeSize) {
            self.footers.unnamed_footer();
        }
        self.current_or(b"")
    }

    fn current_or(&mut self, name: &[u8]) -> usize {
        match self.current {
            Some(index) => index,
            None => self.index_of(name),
        }
    }

    fn index_of(&mut self, name: &[u8]) -> usize {
        // A footer nearly always repeats the last header's name, which then needs no hashing.
        if let Some(index) = self.current
            && self.name_of(index).as_bytes() == name
        {
            return index;
        }
        let entry = self.listing.methods.entry(decode_name(name));
        let index = entry.index();
        entry.or_default();
        index
    }

    fn name_of(&self, index: usize) -> &str {
        self.listing
            .methods
            .get_index(index)
            .map_or("", |(name, _)| name)
    }

    /// Ends the file `path`, of `length` bytes, and notes what was odd about it.
    pub(crate) fn end_file(&mut self, path: &Path, length: u64) {
        let findings = std::mem::take(&mut self.footers).finish();
        if !std::mem::take(&mut self.has_lines) && length > 0 {
            self.listing.warnings.push(Warning::NoListing {
                path: path.to_owned(),
            });
        }
        if let Some(&first) = findings.unfinished.first() {
            self.listing.warnings.push(Warning::Unfinished {
                path: path.to_owned(),
                count: findings.unfinished.len(),
                method: self.name_of(first).to_owned(),
            });
        }
        let mut interleaved = IndexSet::<Box<str>, RandomState>::default();
        for header in findings.interleaved {
            interleaved.insert(match header {
                Header::Regular(index) => self.name_of(index).into(),
                Header::Embedded(name) => name,
            });
        }
        if let Some(first) = interleaved.first() {
            self.listing.warnings.push(Warning::Interleaved {
                path: path.to_owned(),
                count: interleaved.len(),
                method: first.to_string(),
            });
        }
        self.listing.interleaved.extend(interleaved);
    }

    pub(crate) fn finish(self) -> Listing {
        let mut listing = self.listing;
        if !listing.interleaved.is_empty() {
            listing
                .methods
                .retain(|name, _| !listing.interleaved.contains(name));
        }
        listing
    }
}

fn decode_name(name: &[u8]) -> Box<str> {
    // On valid text the strict check is several times faster than the lossy one.
    match str::from_utf8(name) {
        Ok(name) => name.into(),
        Err(_) => String::from_utf8_lossy(name).into(),
    }
}
