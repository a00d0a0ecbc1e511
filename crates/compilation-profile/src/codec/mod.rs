//! The binary formats. All are little-endian and start with a magic word, three digits and NUL.

mod lines;
mod profm;
mod region;
mod sections;
mod v001;

use std::io::Write;

use flate2::{Compression, write::ZlibEncoder};
use pgokit_parse::{Cursor, inflate::Inflater};

use crate::error::Result;
use crate::model::{Entry, bits::Bits, build::check_method_index};
use crate::{Error, ErrorKind, Profile, Version, limits};

pub(crate) const PROFILE_MAGIC: &[u8; 4] = b"pro\0";
pub(crate) const METADATA_MAGIC: &[u8; 4] = b"prm\0";
pub(crate) const ONLY_METADATA: &str = "this is a profile's metadata (.profm), not a profile";

/// How many inflated bytes a profile may have.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Budget {
    /// ART's limit, for a profile that came from a file of this many bytes.
    Art { file_size: usize },
    /// A partial result, which a threshold may yet bring under ART's limit.
    Partial { file_size: usize },
}

impl Budget {
    pub(crate) const WRITING: Self = Self::Art {
        file_size: usize::MAX,
    };

    fn check(self, version: Version, size: u64) -> Result<()> {
        let (limit, whose, file_size) = match self {
            Self::Art { file_size } => (version.size_limit(), "ART's", file_size),
            Self::Partial { file_size } => {
                (limits::BOOT_PROFILE_BYTES, "a partial result's", file_size)
            }
        };
        if size > limit as u64 {
            Err(Error::limit(format!(
                "the profile inflates to {size} bytes, over {whose} limit of {limit}"
            )))
        } else if size
            > file_size
                .saturating_mul(limits::EXPANSION)
                .max(limits::APP_PROFILE_BYTES) as u64
        {
            let limit = limits::EXPANSION;
            Err(Error::limit(format!(
                "{file_size} bytes inflate to {size}, over the limit of {limit} times the file's size"
            )))
        } else {
            Ok(())
        }
    }
}

/// Reads profiles one after another, reusing its buffers.
#[derive(Debug)]
pub(crate) struct Decoder {
    inflater: Inflater,
    inflated: Vec<u8>,
    indices: Vec<u16>,
    /// The size of the last profile, as ART counts it against its limit.
    pub(crate) last_size: usize,
}

impl Decoder {
    pub(crate) fn new() -> Self {
        Self {
            inflater: Inflater::zlib(),
            inflated: Vec::new(),
            indices: Vec::new(),
            last_size: 0,
        }
    }

    pub(crate) fn profile(&mut self, bytes: &[u8], budget: Budget) -> Result<Profile> {
        self.last_size = bytes.len();
        if bytes.is_empty() {
            return Ok(Profile::default());
        }
        let (digits, input) = header(bytes, PROFILE_MAGIC)?;
        let known = Version::ALL
            .iter()
            .find(|version| version.as_str() == digits)
            .copied();
        let version = known.ok_or_else(|| Version::unknown(&digits).at(4))?;
        let mut profile = Profile::new(version);
        match version {
            Version::V001 => v001::read(self, input, &mut profile)?,
            Version::V015 | Version::V016 => {
                sections::read(self, bytes, version, budget, &mut profile)?
            }
            _ => lines::read(self, input, version, budget, &mut profile)?,
        }
        profile
            .entries
            .values_mut()
            .for_each(|entry| entry.sites.settle());
        Ok(profile)
    }

    /// Inflates all of `stream` into `self.inflated`, which must come to `size` bytes.
    fn inflate(&mut self, mut stream: Cursor<'_>, size: usize) -> Result<()> {
        let start = stream.offset();
        let wrong_size = || {
            Error::malformed(format!(
                "the compressed data does not inflate to the stated {size} bytes"
            ))
            .at(start)
        };
        match self.inflater.inflate(&mut stream, size, &mut self.inflated) {
            Err(error) if matches!(error.kind(), pgokit_parse::ErrorKind::InflateLimit(_)) => {
                Err(wrong_size())
            }
            Err(error) => Err(error.into()),
            Ok(()) if self.inflated.len() != size => Err(wrong_size()),
            Ok(()) => expect_end(&stream),
        }
    }

    /// Inflates the rest of a file: both sizes, then one zlib stream.
    fn inflate_body(
        &mut self,
        mut input: Cursor<'_>,
        version: Version,
        budget: Budget,
    ) -> Result<()> {
        let start = input.offset();
        let (size, stored) = (input.u32()?, input.u32()?);
        budget
            .check(version, size.into())
            .map_err(|error| error.at(start))?;
        let stream = input.take(stored as usize)?;
        expect_end(&input)?;
        self.last_size = size as usize;
        self.inflate(stream, size as usize)
    }
}

pub(crate) fn encode(profile: &Profile, budget: Budget) -> Result<Vec<u8>> {
    let Some(version) = profile.version else {
        return Ok(Vec::new());
    };
    let (count, limit) = (profile.entries.len(), version.max_dexes());
    if count > limit {
        return Err(Error::limit(format!(
            "{count} dex entries are over version {version}'s limit of {limit}"
        )));
    }
    let mut out = [PROFILE_MAGIC, version.as_str().as_bytes(), b"\0"].concat();
    match version {
        Version::V001 => v001::write(profile, budget, &mut out)?,
        Version::V015 | Version::V016 => sections::write(profile, version, budget, &mut out)?,
        _ => lines::write(profile, version, budget, &mut out)?,
    }
    Ok(out)
}

/// Checks the magic word, and returns the version's digits and what follows them.
fn header<'a>(bytes: &'a [u8], magic: &[u8; 4]) -> Result<(std::borrow::Cow<'a, str>, Cursor<'a>)> {
    if !magic.starts_with(&bytes[..bytes.len().min(4)]) {
        let message = match bytes.first_chunk() {
            Some(METADATA_MAGIC) => ONLY_METADATA,
            Some(PROFILE_MAGIC) => "this is a profile, not its metadata (.profm)",
            Some(b"dex\n") => "this is a dex file, not a profile",
            Some(crate::fleet::PARTIAL_MAGIC) => {
                "this is a partial result, which only a merge can read"
            }
            _ if magic == METADATA_MAGIC => "not profile metadata: it does not start with `prm`",
            _ => "not a binary ART profile: it does not start with `pro`",
        };
        return Err(Error::new(ErrorKind::NotAProfile, message).at(0));
    }
    let mut input = Cursor::new(bytes);
    let version = &input.bytes(8)?[4..];
    Ok((
        String::from_utf8_lossy(version.strip_suffix(b"\0").unwrap_or(version)),
        input,
    ))
}

pub(crate) fn expect_end(input: &Cursor<'_>) -> Result<()> {
    match input.rest().len() {
        0 => Ok(()),
        left => Err(
            Error::malformed(format!("unexpected bytes at the end ({left})")).at(input.offset()),
        ),
    }
}

/// How a list of indices is spelled.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Coding {
    /// Each as it is.
    Plain,
    /// The first, then differences, which may be zero or wrap around.
    Delta,
    /// The first, then differences, which must ascend.
    StrictDelta,
}

/// Decodes one list of indices, value by value.
struct Steps {
    coding: Coding,
    last: Option<u16>,
}

impl Steps {
    fn new(coding: Coding) -> Self {
        Self { coding, last: None }
    }

    #[inline]
    fn next(&mut self, value: u16) -> Result<u16> {
        let index = match self.last {
            Some(last) if self.coding != Coding::Plain => last.wrapping_add(value),
            _ => value,
        };
        if self.coding == Coding::StrictDelta && self.last >= Some(index) {
            return Err(Error::malformed(
                "a list repeats an index or runs past 65535",
            ));
        }
        self.last = Some(index);
        Ok(index)
    }
}

/// Replaces `indices` with the next `count` of `input`.
fn read_indices(
    input: &mut Cursor<'_>,
    count: u16,
    coding: Coding,
    indices: &mut Vec<u16>,
) -> Result<()> {
    let (start, mut steps) = (input.offset(), Steps::new(coding));
    indices.clear();
    for &value in input.bytes(2 * usize::from(count))?.as_chunks().0 {
        indices.push(
            steps
                .next(u16::from_le_bytes(value))
                .map_err(|error| error.at(start))?,
        );
    }
    Ok(())
}

/// Gives `entry` the hot methods in `indices`.
fn mark_hot(entry: &mut Entry, indices: &[u16]) -> Result<()> {
    let hot = Bits::from_list(indices);
    hot.last().map_or(Ok(()), |method| {
        check_method_index(&entry.fingerprint, method)
    })?;
    entry.mark(0, hot);
    Ok(())
}

/// The bits of `flags` that have a bitmap: all but hot.
fn bitmap_bits(flags: u16) -> impl Iterator<Item = usize> {
    (1..16).filter(move |bit| flags >> bit & 1 == 1)
}

/// The bytes that the bitmaps of `flags` take. They follow one another without padding.
fn bitmap_size(entry: &Entry, flags: u16) -> u64 {
    (u64::from((flags >> 1).count_ones()) * u64::from(entry.fingerprint.method_ids.unwrap_or(0)))
        .div_ceil(8)
}

fn read_bitmaps(input: &mut Cursor<'_>, entry: &mut Entry, flags: u16) -> Result<()> {
    let bytes = input.bytes(usize::try_from(bitmap_size(entry, flags)).unwrap_or(usize::MAX))?;
    let methods = entry.fingerprint.method_ids.unwrap_or(0) as usize;
    for (number, bit) in bitmap_bits(flags).enumerate() {
        entry.mark(bit, Bits::from_bitmap(bytes, number * methods, methods));
    }
    Ok(())
}

/// Appending the formats' fields to a buffer.
trait Put {
    fn u16(&mut self, value: u16);
    fn u32(&mut self, value: u32);
    /// A length that must fit 16 bits.
    fn count(&mut self, count: usize, what: &str) -> Result<()>;
    fn indices(&mut self, indices: impl Iterator<Item = u32>, coding: Coding);
    /// The caller has checked [`bitmap_size`] against the budget.
    fn bitmaps(&mut self, entry: &Entry, flags: u16);
    /// Both sizes, then the zlib stream.
    fn body(&mut self, plain: &[u8]) -> Result<()>;
}

impl Put for Vec<u8> {
    fn u16(&mut self, value: u16) {
        self.extend(value.to_le_bytes());
    }

    fn u32(&mut self, value: u32) {
        self.extend(value.to_le_bytes());
    }

    fn count(&mut self, count: usize, what: &str) -> Result<()> {
        let too_many = |_| {
            Error::limit(format!(
                "{count} {what} are over the format's limit of 65535"
            ))
        };
        self.u16(u16::try_from(count).map_err(too_many)?);
        Ok(())
    }

    fn indices(&mut self, indices: impl Iterator<Item = u32>, coding: Coding) {
        let mut last = 0;
        for index in indices {
            self.u16((index - last) as u16);
            last = if coding == Coding::Plain { 0 } else { index };
        }
    }

    fn bitmaps(&mut self, entry: &Entry, flags: u16) {
        let (start, methods) = (
            self.len(),
            entry.fingerprint.method_ids.unwrap_or(0) as usize,
        );
        self.resize(start + bitmap_size(entry, flags) as usize, 0);
        for (number, bit) in bitmap_bits(flags).enumerate() {
            for method in entry.planes.get(bit).into_iter().flat_map(Bits::iter) {
                let at = number * methods + method as usize;
                self[start + at / 8] |= 1 << (at % 8);
            }
        }
    }

    fn body(&mut self, plain: &[u8]) -> Result<()> {
        let stream = deflate(plain)?;
        self.u32(plain.len() as u32);
        self.u32(stream.len() as u32);
        self.extend(stream);
        Ok(())
    }
}

fn deflate(plain: &[u8]) -> Result<Vec<u8>> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(plain)?;
    Ok(encoder.finish()?)
}
