//! Writing the sections: the dex list plain, the others compressed, and none that is empty.

use std::cmp::Reverse;
use std::io::{self, Write};

use flate2::Compression;
use smallvec::SmallVec;

use super::table::{HEADER_SIZE, ROW_SIZE, SectionType};
use crate::codec::budget::SizeLimit;
use crate::codec::indices::{self, Coding};
use crate::codec::put::{Put, deflate};
use crate::codec::{bitmaps, region};
use crate::error::{Error, Result};
use crate::key::Escaped;
use crate::model::cache::{self, Cache};
use crate::model::dex::Dex;
use crate::model::entry::{ClassSet, Entry};
use crate::model::profile::Profile;

/// The order in which the extra descriptors are written.
struct DescriptorOrder {
    /// The profile's numbers of those that are in use.
    numbers: Vec<usize>,
    /// Where each of the profile's descriptors is in `numbers`.
    positions: Vec<u32>,
}

impl DescriptorOrder {
    /// The order depends only on the profile's content. Descriptors of the dex with the most type
    /// ids go first, since it has the least room below 65535.
    fn of(profile: &Profile) -> Self {
        let mut most_type_ids = vec![None; profile.extra.len()];
        for entry in profile.entries.values() {
            let cached = entry
                .sites
                .iter()
                .flat_map(|site| site.cache.types())
                .map(cache::unpack);
            let cached = cached
                .filter(|&(owner, _)| owner == cache::EXTRA)
                .map(|(_, number)| u32::from(number));
            for number in cached
                .chain(entry.classes.extra.iter())
                .chain(entry.no_preload.extra.iter())
            {
                let most = &mut most_type_ids[number as usize];
                *most = entry.fingerprint.type_ids.max(*most);
            }
        }
        let mut numbers: Vec<_> = (0..profile.extra.len())
            .filter(|&number| most_type_ids[number].is_some())
            .collect();
        numbers.sort_unstable_by_key(|&number| {
            (Reverse(most_type_ids[number]), &profile.extra[number])
        });
        let mut positions = vec![0; profile.extra.len()];
        for (position, &number) in (0..).zip(&numbers) {
            positions[number] = position;
        }
        Self { numbers, positions }
    }

    /// The type index that stands for a descriptor in `dex`.
    fn type_index(&self, dex: Dex<'_>, number: u32) -> Result<u32> {
        let type_ids = dex.fingerprint().type_ids.unwrap_or(0);
        let index = type_ids.saturating_add(self.positions[number as usize]);
        if index >= u16::MAX.into() {
            return Err(Error::limit(format!(
                "the type ids and extra descriptors of {} are over the limit of 65535",
                Escaped(dex.key())
            )));
        }
        Ok(index)
    }
}

fn dex_list(profile: &Profile) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    out.count(profile.entries.len(), "dex entries")?;
    for (key, entry) in &profile.entries {
        out.u32(entry.fingerprint.checksum);
        out.u32(entry.fingerprint.type_ids.unwrap_or(0));
        out.u32(entry.fingerprint.method_ids.unwrap_or(0));
        out.count(key.len(), "bytes of key")?;
        out.extend_from_slice(key);
    }
    Ok(out)
}

fn descriptors(profile: &Profile, order: &DescriptorOrder) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    if !order.numbers.is_empty() {
        out.count(order.numbers.len(), "extra descriptors")?;
    }
    for &number in &order.numbers {
        out.count(profile.extra[number].len(), "bytes of descriptor")?;
        out.extend_from_slice(&profile.extra[number]);
    }
    Ok(out)
}

fn classes(
    profile: &Profile,
    order: &DescriptorOrder,
    set_of: fn(&Entry) -> &ClassSet,
) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    for (position, dex) in profile.dexes().enumerate() {
        let set = set_of(dex.entry);
        if set.is_empty() {
            continue;
        }
        let mut extra = Vec::new();
        for number in set.extra.iter() {
            extra.push(order.type_index(dex, number)?);
        }
        extra.sort_unstable();
        out.u16(position as u16);
        out.count(set.len(), "classes in one dex")?;
        indices::write(&mut out, set.indices.iter().chain(extra), Coding::Delta);
    }
    Ok(out)
}

fn write_cached_types(
    out: &mut Vec<u8>,
    cache: Cache,
    dex: Dex<'_>,
    order: &DescriptorOrder,
) -> Result<()> {
    let mut types: SmallVec<[u32; 4]> = SmallVec::new();
    for packed in cache.types() {
        types.push(match cache::unpack(packed) {
            (cache::OWN, index) => index.into(),
            (_, number) => order.type_index(dex, number.into())?,
        });
    }
    types.sort_unstable();
    out.push(types.len() as u8);
    indices::write(out, types.into_iter(), Coding::Delta);
    Ok(())
}

/// A record of the methods section, encoded but for its bitmaps.
struct MethodRecord<'a> {
    head: Vec<u8>,
    entry: &'a Entry,
    hot_methods: Vec<u8>,
}

impl MethodRecord<'_> {
    fn size(&self) -> u64 {
        (self.head.len() + self.hot_methods.len()) as u64
            + bitmaps::size(self.entry, self.entry.flags_in_use())
    }

    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        out.write_all(&self.head)?;
        bitmaps::write(out, self.entry, self.entry.flags_in_use())?;
        out.write_all(&self.hot_methods)
    }
}

fn method_records<'a>(
    profile: &'a Profile,
    order: &DescriptorOrder,
) -> Result<Vec<MethodRecord<'a>>> {
    let mut records = Vec::new();
    for (position, dex) in profile.dexes().enumerate() {
        let entry = dex.entry;
        let flags = entry.flags_in_use();
        if flags == 0 {
            continue;
        }
        let hot_methods = region::write(entry, Coding::Delta, |out, cache| {
            write_cached_types(out, cache, dex, order)
        })?;
        let size_of_rest =
            size_of_val(&flags) as u64 + bitmaps::size(entry, flags) + hot_methods.len() as u64;
        let mut head = Vec::new();
        head.u16(position as u16);
        head.u32(size_of_rest as u32);
        head.u16(flags);
        records.push(MethodRecord {
            head,
            entry,
            hot_methods,
        });
    }
    Ok(records)
}

struct Section {
    kind: SectionType,
    /// 0 if it is not compressed.
    inflated_size: usize,
    stored: Vec<u8>,
}

pub(in crate::codec) fn write(
    profile: &Profile,
    limit: SizeLimit,
    compression: Compression,
    out: &mut Vec<u8>,
) -> Result<()> {
    let order = DescriptorOrder::of(profile);
    let dex_list = dex_list(profile)?;
    let mut lists = vec![
        (SectionType::Descriptors, descriptors(profile, &order)?),
        (
            SectionType::Classes,
            classes(profile, &order, |entry| &entry.classes)?,
        ),
        (
            SectionType::NoPreload,
            classes(profile, &order, |entry| &entry.no_preload)?,
        ),
    ];
    lists.retain(|(_, plain)| !plain.is_empty());
    let records = method_records(profile, &order)?;

    let section_count = 1 + lists.len() + usize::from(!records.is_empty());
    let table_end = HEADER_SIZE + ROW_SIZE * section_count;
    let lists_size: usize = lists.iter().map(|(_, plain)| plain.len()).sum();
    let methods_size: u64 = records.iter().map(MethodRecord::size).sum();
    limit.check((table_end + dex_list.len() + lists_size) as u64 + methods_size)?;

    let mut sections = vec![Section {
        kind: SectionType::DexList,
        inflated_size: 0,
        stored: dex_list,
    }];
    for (kind, plain) in lists {
        let stored = deflate(plain.len(), compression, |out| out.write_all(&plain))?;
        sections.push(Section {
            kind,
            inflated_size: plain.len(),
            stored,
        });
    }
    if !records.is_empty() {
        let inflated_size = methods_size as usize;
        let stored = deflate(inflated_size, compression, |out| {
            records.iter().try_for_each(|record| record.write(out))
        })?;
        sections.push(Section {
            kind: SectionType::Methods,
            inflated_size,
            stored,
        });
    }
    sections.sort_by_key(|section| section.kind as u32);

    out.u32(section_count as u32);
    let mut offset = table_end;
    for section in &sections {
        out.u32(section.kind as u32);
        out.u32(offset as u32);
        out.u32(section.stored.len() as u32);
        out.u32(section.inflated_size as u32);
        offset += section.stored.len();
    }
    for section in sections {
        out.extend(section.stored);
    }
    Ok(())
}
