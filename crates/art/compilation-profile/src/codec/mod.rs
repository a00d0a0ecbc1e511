//! The binary formats. All are little-endian and start with a magic word, three digits and NUL.

mod budget;
mod lines;
mod profm;
mod put;
mod region;
mod sections;
mod v001;

use pgokit_parse::{Cursor, inflate::Inflater};

use crate::error::Result;
use crate::model::{Entry, bits::Bits, build::check_method_index};
use crate::{Error, ErrorKind, Profile, Version};
pub(crate) use budget::{Budget, Meter};
use put::{Put, deflate, write_bitmaps};

pub(crate) const PROFILE_MAGIC: &[u8; 4] = b"pro\0";
pub(crate) const METADATA_MAGIC: &[u8; 4] = b"prm\0";
pub(crate) const ONLY_METADATA: &str = "this is a profile's metadata (.profm), not a profile";

/// Reads profiles one after another, reusing its buffers.
#[derive(Debug)]
pub(crate) struct Decoder {
    inflater: Inflater,
    inflated: Vec<u8>,
    indices: Vec<u16>,
    /// Whoever starts on a file sets this, and all parts of the file share it.
    pub(crate) meter: Meter,
    /// The size of the last profile, as ART counts it against its limit.
    pub(crate) last_size: usize,
}

impl Decoder {
    pub(crate) fn new() -> Self {
        Self {
            inflater: Inflater::zlib(),
            inflated: Vec::new(),
            indices: Vec::new(),
            meter: Meter::new(0),
            last_size: 0,
        }
    }

    /// Reads a profile that is a file of its own.
    pub(crate) fn bare_profile(&mut self, bytes: &[u8]) -> Result<Profile> {
        let file_size = bytes.len();
        self.meter = Meter::new(file_size);
        self.profile(bytes, Budget::Art { file_size })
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
        if version <= Version::V005 {
            budget.check(version, bytes.len().saturating_sub(9) as u64)?;
        }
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
        let wrong_size = |how: &str| {
            Error::malformed(format!("the compressed data {how} stated {size} bytes")).at(start)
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
fn mark_hot(entry: &mut Entry, indices: &[u16], meter: &mut Meter) -> Result<()> {
    let hot = Bits::from_list(indices);
    hot.last().map_or(Ok(()), |method| {
        check_method_index(&entry.fingerprint, method)?;
        meter.unite(entry.plane_mut(0), hot)
    })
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

fn read_bitmaps(
    input: &mut Cursor<'_>,
    entry: &mut Entry,
    flags: u16,
    meter: &mut Meter,
) -> Result<()> {
    let bytes = input.bytes(usize::try_from(bitmap_size(entry, flags)).unwrap_or(usize::MAX))?;
    meter.charge(bytes.len())?;
    let methods = entry.fingerprint.method_ids.unwrap_or(0) as usize;
    for (number, bit) in bitmap_bits(flags).enumerate() {
        entry.mark(bit, Bits::from_bitmap(bytes, number * methods, methods));
    }
    Ok(())
}
