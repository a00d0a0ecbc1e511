//! The methods of one listing file.

use std::io::Read;
use std::path::Path;

use indexmap::IndexMap;

use crate::scan::{Kind, Line, Scanner};
use crate::{Error, Metric, Metrics, Warning, fields};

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

pub(crate) type Methods = IndexMap<Box<str>, Method, foldhash::fast::RandomState>;

/// The methods of a listing file, in order of first appearance.
#[derive(Debug, Clone, Default)]
pub struct Listing {
    pub(crate) methods: Methods,
    last_header: Option<usize>,
    awaits_footer: bool,
    /// The first header of the current file without a footer, and how many there are.
    unfinished: Option<(usize, usize)>,
    saw_line: bool,
}

impl Listing {
    /// Reads a listing in UTF-8 or marked UTF-16, with any line ending.
    pub fn read(reader: impl Read) -> Result<Self, Error> {
        let mut listing = Self::default();
        listing.append(reader, &mut Vec::new())?;
        Ok(listing)
    }

    /// Each method with its name.
    pub fn methods(&self) -> impl ExactSizeIterator<Item = (&str, &Method)> {
        self.methods.iter().map(|(name, method)| (&**name, method))
    }

    /// The method of exactly this name, tier suffix included.
    pub fn get(&self, name: &str) -> Option<&Method> {
        self.methods.get(name)
    }

    /// Adds another file's methods and returns the length of its text.
    pub(crate) fn append(&mut self, reader: impl Read, buffer: &mut Vec<u8>) -> Result<u64, Error> {
        let mut scanner = Scanner::new(pgokit_parse::text::decode(reader), buffer);
        while !scanner.is_done() {
            scanner.step(|line| self.add(&line))?;
        }
        Ok(scanner.position())
    }

    pub(crate) fn add(&mut self, line: &Line<'_>) -> Result<(), Error> {
        let (figures, name) = fields::split_name(line.text);
        self.saw_line = true;
        let (index, found) = match line.kind {
            Kind::Header => {
                self.close_header();
                let index = self.index_of(name.unwrap_or_default());
                self.methods[index].count = self.methods[index].count.saturating_add(1);
                (self.last_header, self.awaits_footer) = (Some(index), true);
                return Ok(());
            }
            Kind::Footer => {
                self.awaits_footer = false;
                let owner = self.last_header.filter(|_| name.is_none());
                (owner, fields::footer(figures))
            }
            // Its own name lacks the tier.
            Kind::Debug => (self.last_header, fields::debug(figures)),
        };
        if Metric::ALL
            .iter()
            .any(|&metric| found[metric].is_infinite())
        {
            return Err(Error::NumberTooLarge {
                offset: line.offset,
            });
        }
        let index = index.unwrap_or_else(|| self.index_of(name.unwrap_or_default()));
        let metrics = &mut self.methods[index].metrics;
        *metrics += &found;
        if metrics[Metric::AllocSize] != 0.0 {
            metrics[Metric::ExtraAllocBytes] =
                metrics[Metric::AllocSize] - metrics[Metric::CodeSize];
        }
        Ok(())
    }

    fn index_of(&mut self, name: &[u8]) -> usize {
        let last = self
            .last_header
            .and_then(|index| self.methods.get_index(index));
        if let (Some(index), Some((last, _))) = (self.last_header, last)
            && last.as_bytes() == name
        {
            return index;
        }
        // The strict check is several times faster than the lossy one on valid text.
        let name =
            str::from_utf8(name).map_or_else(|_| String::from_utf8_lossy(name).into(), Box::from);
        let entry = self.methods.entry(name);
        let index = entry.index();
        entry.or_default();
        index
    }

    fn close_header(&mut self) {
        if let (true, Some(index)) = (std::mem::take(&mut self.awaits_footer), self.last_header) {
            self.unfinished.get_or_insert((index, 0)).1 += 1;
        }
    }

    /// Ends the file `path`, of `length` bytes, and says what was odd about it.
    pub(crate) fn end_file(&mut self, path: &Path, length: u64) -> Option<Warning> {
        self.close_header();
        if !std::mem::take(&mut self.saw_line) && length > 0 {
            return Some(Warning::NoListing {
                path: path.to_owned(),
            });
        }
        let (first, count) = self.unfinished.take()?;
        let method = self.methods.get_index(first)?.0.to_string();
        Some(Warning::Unfinished {
            path: path.to_owned(),
            count,
            method,
        })
    }
}
