//! Reading one input, in any encoding.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use pgokit_fs::InputFile;

use super::detect::Encoding;
use super::partial::{self, Partial};
use super::raw::condensed::WORTH_CONDENSING;
use super::raw::reader::{RawFile, RawReader};
use super::{indexed, text};
use crate::binary::correlation::Correlator;
use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::model::profile::Profile;

/// How profiles are read.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    pub(crate) limits: Limits,
    correlator: Option<Arc<Correlator>>,
}

impl ReadOptions {
    /// Reads within the default [`Limits`].
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the limits.
    #[must_use]
    pub fn limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }

    /// Supplies the records of raw profiles that have only counters.
    #[must_use]
    pub fn correlator(mut self, correlator: Correlator) -> Self {
        self.correlator = Some(Arc::new(correlator));
        self
    }
}

/// An input that is known to be whole.
pub(crate) enum Decoded {
    Raw(RawFile),
    Profile(Profile),
    Partial(Partial),
}

/// Decodes inputs, on any number of threads.
#[derive(Debug)]
pub(crate) struct Decoder {
    pub(crate) limits: Limits,
    raw: RawReader,
}

impl Decoder {
    pub(crate) fn new(options: &ReadOptions) -> Self {
        Self {
            limits: options.limits,
            raw: RawReader::new(options.limits, options.correlator.clone()),
        }
    }

    /// The content of the file at `path`, and its size.
    pub(crate) fn decode_file(&self, path: &Path, buffer: &mut Buffer) -> Result<(Decoded, usize)> {
        let mut file = pgokit_fs::open(path)?;
        let size = expected_size(&file);
        if size >= WORTH_CONDENSING {
            if let Some(raw) = self.raw.read_known(&mut file, size, &mut buffer.0) {
                return Ok((Decoded::Raw(raw), size));
            }
            file = pgokit_fs::open(path)?;
        }
        self.decode_with_size(buffer.read_file(file, &self.limits)?)
    }

    pub(crate) fn decode_with_size(&self, file: &[u8]) -> Result<(Decoded, usize)> {
        Ok((self.decode(file)?, file.len()))
    }

    fn decode(&self, file: &[u8]) -> Result<Decoded> {
        Ok(match Encoding::detect(file)? {
            Encoding::Raw => Decoded::Raw(self.raw.read(file)?),
            Encoding::Indexed => Decoded::Profile(indexed::read::read(file, &self.limits)?),
            Encoding::Partial => Decoded::Partial(partial::read(file)?),
            Encoding::Text => {
                Decoded::Profile(text::read::read(&pgokit_parse::text::read_all(file)?)?)
            }
        })
    }
}

fn expected_size(file: &InputFile) -> usize {
    usize::try_from(file.expected_len()).unwrap_or(usize::MAX)
}

/// Memory for one input at a time. It stays initialised, so reading into it again clears nothing.
#[derive(Default)]
pub(crate) struct Buffer(Vec<u8>);

impl Buffer {
    fn read_file(&mut self, mut file: InputFile, limits: &Limits) -> Result<&[u8]> {
        let size = expected_size(&file);
        self.fill(&mut file, size, limits)
    }

    pub(crate) fn read_stream(&mut self, reader: &mut dyn Read, limits: &Limits) -> Result<&[u8]> {
        self.fill(reader, 0, limits)
    }

    fn fill(&mut self, reader: &mut dyn Read, expected: usize, limits: &Limits) -> Result<&[u8]> {
        const MIN_GROWTH: usize = 64 << 10;
        let limit = limits.stream_bytes.saturating_add(expected);
        let mut len = 0;
        loop {
            if len > limit {
                return Err(Error::limit(
                    limits.stream_bytes,
                    "bytes from a pipe or device",
                ));
            }
            // The byte past the expected end lets the last read find that end.
            if self.0.len() <= len.max(expected) {
                let wanted = len
                    .saturating_mul(2)
                    .min(limit)
                    .max(expected)
                    .saturating_add(MIN_GROWTH);
                self.0
                    .try_reserve_exact(wanted - self.0.len())
                    .map_err(std::io::Error::from)?;
                self.0.resize(wanted, 0);
            }
            match reader.read(&mut self.0[len..]) {
                Ok(0) => return Ok(&self.0[..len]),
                Ok(read) => len += read,
                Err(error) if error.kind() == std::io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error.into()),
            }
        }
    }
}

impl Profile {
    /// Decodes a raw, indexed or text profile, and keeps its records as the file has them.
    pub fn parse(file: &[u8], options: &ReadOptions) -> Result<Self> {
        Ok(match Decoder::new(options).decode(file)? {
            Decoded::Raw(raw) => raw.into_profile(),
            Decoded::Profile(profile) => profile,
            Decoded::Partial(_) => {
                return Err(Error::unsupported(
                    "this is a partial result; merge it first",
                ));
            }
        })
    }

    /// Like [`parse`](Self::parse), for the file at `path`; `-` is standard input.
    pub fn open(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        let path = path.as_ref();
        let mut buffer = Buffer::default();
        let file = if path.as_os_str() == "-" {
            buffer.read_stream(&mut std::io::stdin(), &options.limits)
        } else {
            pgokit_fs::open(path)
                .map_err(Error::from)
                .and_then(|file| buffer.read_file(file, &options.limits))
        };
        let profile = file.and_then(|file| Self::parse(file, options));
        profile.map_err(|error| error.in_file(path))
    }

    /// Like [`parse`](Self::parse), for a stream and with the default options.
    pub fn read(mut reader: impl Read) -> Result<Self> {
        let options = ReadOptions::new();
        Self::parse(
            Buffer::default().read_stream(&mut reader, &options.limits)?,
            &options,
        )
    }
}
