//! Choosing a profile's codec by its version.

use flate2::Compression;

use super::budget::{Role, descriptor_cost, dex_cost};
use super::decoder::{Bounds, Decoder};
use super::header::{self, PROFILE_MAGIC};
use super::{bitmaps, lines, sections, v001};
use crate::error::{Error, Result};
use crate::model::entry::HOT_BIT;
use crate::model::profile::Profile;
use crate::model::sites::Site;
use crate::version::Version;

/// Reads a profile that takes `stored_size` bytes on the disk, after [`Decoder::start_file`].
pub(crate) fn decode(
    decoder: &mut Decoder,
    bytes: &[u8],
    stored_size: usize,
    role: Role,
) -> Result<Profile> {
    let (digits, input) = header::read(bytes, PROFILE_MAGIC)?;
    let Some(&version) = Version::ALL
        .iter()
        .find(|version| version.as_str() == digits)
    else {
        return Err(Version::unknown(&digits).at_offset(4));
    };
    let bounds = Bounds {
        size_limit: role.read_limit(version),
        stored_size,
    };
    if version <= Version::V005 {
        // ART counts what follows the number of entries.
        decoder.check_size(bytes.len().saturating_sub(9) as u64, bounds)?;
        decoder.last_size = bytes.len();
    }
    let mut profile = Profile::new(version);
    match version {
        Version::V001 => v001::read(input, &mut decoder.scratch, &mut profile)?,
        Version::V015 | Version::V016 => {
            sections::read::read(decoder, bytes, bounds, &mut profile)?
        }
        _ => lines::read(decoder, input, bounds, &mut profile)?,
    }
    for entry in profile.entries.values_mut() {
        entry.sites.settle();
    }
    Ok(profile)
}

pub(crate) fn encode(profile: &Profile, role: Role, compression: Compression) -> Result<Vec<u8>> {
    profile.check_sections()?;
    let version = profile.version;
    if profile.entries.len() > version.max_dexes() {
        return Err(Error::limit(format!(
            "{} dex entries are over version {version}'s limit of {}",
            profile.entries.len(),
            version.max_dexes()
        )));
    }
    let limit = role.write_limit(version);
    let mut out = header::write(PROFILE_MAGIC, version.as_str());
    match version {
        Version::V001 => v001::write(profile, limit, &mut out)?,
        Version::V015 | Version::V016 => {
            sections::write::write(profile, limit, compression, &mut out)?
        }
        _ => lines::write(profile, limit, compression, &mut out)?,
    }
    Ok(out)
}

/// The most memory that reading `profile` back is charged.
pub(crate) fn memory_when_read(profile: &Profile) -> usize {
    let mut total: usize = profile.extra_descriptors().map(descriptor_cost).sum();
    for (key, entry) in &profile.entries {
        let stored_flags = if profile.version.has_type_ids() {
            entry.flags_in_use()
        } else {
            profile.version.flag_mask()
        };
        let lists = [
            &entry.classes.indices,
            &entry.classes.extra,
            &entry.no_preload.indices,
            &entry.no_preload.extra,
            &entry.class_defs,
        ];
        let lists = lists.into_iter().chain(entry.planes.get(HOT_BIT));
        let list_bytes: usize = lists.map(|list| list.bytes_when_read()).sum();
        let bitmap_bytes =
            usize::try_from(bitmaps::size(entry, stored_flags)).unwrap_or(usize::MAX);
        total = total
            .saturating_add(dex_cost(key) + list_bytes + entry.sites.len() * size_of::<Site>())
            .saturating_add(bitmap_bytes);
    }
    total
}
