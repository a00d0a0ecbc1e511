//! The state that reading needs, whatever the version.

use pgokit_parse::{Cursor, inflate::Inflater};

use super::budget::{Meter, SizeLimit};
use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::version::Version;

/// Reads files one after another, reusing its buffers.
#[derive(Debug)]
pub(crate) struct Decoder {
    pub(crate) limits: Limits,
    inflater: Inflater,
    pub(super) inflated: Vec<u8>,
    pub(super) scratch: Scratch,
    /// The size of the last profile, as ART counts it against its limit.
    pub(crate) last_size: usize,
}

/// What the parsers need besides their input, which may be [`Decoder::inflated`].
#[derive(Debug, Default)]
pub(super) struct Scratch {
    pub(super) indices: Vec<u16>,
    pub(super) meter: Meter,
}

/// What bounds the inflated size of one profile or its metadata.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub(super) size_limit: SizeLimit,
    /// The bytes that it takes on the disk.
    pub(super) stored_size: usize,
}

impl Decoder {
    pub(crate) fn new(limits: Limits) -> Self {
        Self {
            limits,
            inflater: Inflater::zlib(),
            inflated: Vec::new(),
            scratch: Scratch::default(),
            last_size: 0,
        }
    }

    /// Starts to count memory for a file. Everything in the file shares the count.
    pub(crate) fn start_file(&mut self, size: usize) {
        self.scratch.meter = Meter::new(size, &self.limits);
    }

    pub(super) fn check_size(&mut self, size: u64, bounds: Bounds) -> Result<()> {
        bounds.size_limit.check(size)?;
        let ratio = self.limits.inflation_ratio;
        let stored = bounds.stored_size;
        let limit = stored
            .saturating_mul(ratio)
            .max(Version::SIZE_LIMIT_OF_ANDROID_14);
        if size > limit as u64 {
            return Err(Error::limit(format!(
                "{stored} bytes inflate to {size}, over the limit of {ratio} times the file's size"
            )));
        }
        self.last_size = size as usize;
        Ok(())
    }

    /// Inflates all of `stream` into `self.inflated`, which must come to `size` bytes.
    pub(super) fn inflate(&mut self, mut stream: Cursor<'_>, size: usize) -> Result<()> {
        let start = stream.offset();
        let wrong_size = |how: &str| {
            Error::malformed(format!("the compressed data {how} stated {size} bytes"))
                .at_offset(start)
        };
        match self.inflater.inflate(&mut stream, size, &mut self.inflated) {
            Err(error) if matches!(error.kind(), pgokit_parse::ErrorKind::InflateLimit(_)) => {
                Err(wrong_size("inflates past the limit of its"))
            }
            Err(error) => Err(error.into()),
            Ok(()) if self.inflated.len() != size => Err(wrong_size("does not inflate to the")),
            Ok(()) => expect_end(&stream),
        }
    }

    /// Inflates the rest of a file: its inflated size, its stored size and one zlib stream.
    pub(super) fn inflate_body(&mut self, mut input: Cursor<'_>, bounds: Bounds) -> Result<()> {
        let start = input.offset();
        let inflated_size = input.u32()?;
        let stored_size = input.u32()?;
        self.check_size(inflated_size.into(), bounds)
            .map_err(|error| error.at_offset(start))?;
        let stream = input.take(stored_size as usize)?;
        expect_end(&input)?;
        self.inflate(stream, inflated_size as usize)
    }
}

pub(crate) fn expect_end(input: &Cursor<'_>) -> Result<()> {
    if input.is_empty() {
        return Ok(());
    }
    let reason = format!("unexpected bytes at the end ({})", input.rest().len());
    Err(Error::malformed(reason).at_offset(input.offset()))
}
