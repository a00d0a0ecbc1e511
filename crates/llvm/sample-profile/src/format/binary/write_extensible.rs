//! Writing extbinary.

use std::io::{self, Write};

use flate2::Compression;
use flate2::write::ZlibEncoder;
use pgokit_parse::leb128::push;

use super::section::{self, kind};
use super::write::{self, InlineeCounts, key_index, location, numbers};
use super::{EXTENSIBLE_MAGIC, VERSION};
use crate::error::Result;
use crate::storage::{Kind, Meta, records};
use crate::{Profile, WriteOptions, parallel};

struct Payload {
    kind: u64,
    flags: u64,
    parts: Vec<Vec<u8>>,
}

impl Payload {
    fn new(kind: u64, flags: &[(bool, u64)], parts: Vec<Vec<u8>>) -> Self {
        Self {
            kind,
            flags: flags
                .iter()
                .filter(|(is_set, _)| *is_set)
                .fold(0, |all, (_, flag)| all | flag),
            parts,
        }
    }

    fn size(&self) -> u64 {
        self.parts.iter().map(|part| part.len() as u64).sum()
    }

    fn compressed(mut self) -> io::Result<Self> {
        self.flags |= section::COMPRESSED;
        if self.size() > 0 {
            let mut encoder = ZlibEncoder::new(Vec::new(), Compression::best());
            self.parts
                .iter()
                .try_for_each(|part| encoder.write_all(part))?;
            let packed = encoder.finish()?;
            self.parts = vec![numbers([self.size(), packed.len() as u64]), packed];
        }
        Ok(self)
    }
}

pub(crate) fn write_extensible(
    profile: &Profile,
    out: &mut dyn Write,
    options: &WriteOptions,
) -> Result<()> {
    let mut table = vec![summary(profile, options), names(profile, options)];
    if profile.traits.contexts || !options.split_layout {
        table.push(contexts(profile));
    }
    let order = profile.hottest_first();
    if options.split_layout {
        let has_inlinees = |slot: &usize| {
            profile.store.get(*slot).body[1..]
                .iter()
                .any(|entry| entry.is(Kind::Record))
        };
        let (nested, flat): (Vec<usize>, Vec<usize>) = order.into_iter().partition(has_inlinees);
        table.extend(functions(profile, &nested, options, false));
        table.extend(functions(profile, &flat, options, true));
    } else {
        table.extend(functions(profile, &order, options, false));
    }
    let symbols = profile
        .symbols
        .iter()
        .flat_map(|name| name.iter().copied().chain([0]))
        .collect();
    table.extend([
        Payload::new(kind::SYMBOLS, &[], vec![symbols]),
        metadata(profile),
    ]);
    if options.compress {
        table = parallel::map(table, Payload::compressed)
            .into_iter()
            .collect::<io::Result<_>>()?;
    }

    // Offsets come before their functions in the table, but after them in the file.
    let mut layout: Vec<usize> = (0..table.len()).collect();
    for row in (0..table.len()).filter(|&row| table[row].kind == kind::OFFSETS) {
        layout[row..row + if options.split_layout { 2 } else { 3 }].rotate_left(1);
    }
    let mut header = [
        EXTENSIBLE_MAGIC,
        &[VERSION],
        &(table.len() as u64).to_le_bytes(),
    ]
    .concat();
    let (mut offsets, mut end) = (
        vec![0; table.len()],
        (header.len() + 32 * table.len()) as u64,
    );
    for &row in &layout {
        offsets[row] = end;
        end += table[row].size();
    }
    for (payload, offset) in table.iter().zip(offsets) {
        header.extend(
            [payload.kind, payload.flags, offset, payload.size()]
                .into_iter()
                .flat_map(u64::to_le_bytes),
        );
    }
    out.write_all(&header)?;
    Ok(layout
        .iter()
        .flat_map(|&row| &table[row].parts)
        .try_for_each(|part| out.write_all(part))?)
}

fn summary(profile: &Profile, options: &WriteOptions) -> Payload {
    let summary = if options.summary_by_context {
        profile.summary_by_context()
    } else {
        profile.summary()
    };
    let flags = [
        (options.partial, section::SUMMARY_PARTIAL),
        (profile.traits.contexts, section::SUMMARY_CONTEXTS),
        (
            profile.traits.flow_sensitive,
            section::SUMMARY_FLOW_SENSITIVE,
        ),
        (profile.traits.preinlined, section::SUMMARY_PREINLINED),
        (options.vtables, section::SUMMARY_VTABLES),
    ];
    Payload::new(kind::SUMMARY, &flags, vec![write::summary(&summary)])
}

fn names(profile: &Profile, options: &WriteOptions) -> Payload {
    // Without this flag a compiler strips `.__uniq.` suffixes before it looks a function up.
    let finder = memchr::memmem::Finder::new(b".__uniq.");
    let has_uniq = options.md5_names && profile.traits.hidden_uniq
        || profile.names.iter().any(|name| finder.find(name).is_some());
    let parts = if options.md5_names {
        let guids = parallel::map(profile.names().collect(), |name| name.guid().to_le_bytes());
        vec![numbers([guids.len() as u64]), guids.into_flattened()]
    } else {
        write::names(profile)
    };
    Payload::new(
        kind::NAMES,
        &[
            (
                options.md5_names,
                section::NAMES_MD5 | section::NAMES_FIXED_LENGTH,
            ),
            (has_uniq, section::NAMES_UNIQ),
        ],
        parts,
    )
}

fn contexts(profile: &Profile) -> Payload {
    let count = if profile.traits.contexts {
        profile.len()
    } else {
        0
    };
    let mut out = numbers([count as u64]);
    for function in profile.store.iter().take(count) {
        push(&mut out, function.key.len() as u64);
        for frame in function.key {
            push(&mut out, frame.name.into());
            location(&mut out, frame.location);
        }
    }
    Payload::new(kind::CONTEXTS, &[], vec![out])
}

/// The sections of offsets and of functions.
fn functions(
    profile: &Profile,
    order: &[usize],
    options: &WriteOptions,
    is_flat: bool,
) -> [Payload; 2] {
    let (parts, offsets) = write::functions(profile, order, options.vtables);
    let mut rows: Vec<[u64; 2]> = order
        .iter()
        .zip(offsets)
        .map(|(&slot, offset)| [key_index(profile, slot), offset])
        .collect();
    if profile.traits.contexts {
        rows.sort_unstable();
    }
    let offsets = numbers([rows.len() as u64].into_iter().chain(rows.into_flattened()));
    [
        Payload::new(
            kind::OFFSETS,
            &[
                (is_flat, section::FLAT),
                (profile.traits.contexts, section::OFFSETS_SORTED),
            ],
            vec![offsets],
        ),
        Payload::new(kind::FUNCTIONS, &[(is_flat, section::FLAT)], parts),
    ]
}

fn metadata(profile: &Profile) -> Payload {
    let traits = profile.traits;
    let has_attributes = traits.contexts || traits.preinlined;
    let (mut out, mut counts) = (Vec::new(), InlineeCounts::default());
    for (slot, function) in profile
        .store
        .iter()
        .enumerate()
        .filter(|_| traits.probes || has_attributes)
    {
        push(&mut out, key_index(profile, slot));
        // The format has no place for the metadata of a context's inlinees.
        for (own, &inlinees) in records(function.body)
            .zip(counts.of(function.body))
            .take(if traits.contexts { 1 } else { usize::MAX })
        {
            if own[0].depth() > 0 {
                location(&mut out, own[0].location);
                push(&mut out, own[0].name.into());
            }
            let meta = Meta::of(own);
            let fields = [
                (traits.probes, meta.checksum),
                (has_attributes, meta.attributes.into()),
                (!traits.contexts, inlinees.into()),
            ];
            fields
                .into_iter()
                .filter(|&(is_stored, _)| is_stored)
                .for_each(|(_, value)| push(&mut out, value));
        }
    }
    Payload::new(
        kind::METADATA,
        &[
            (traits.probes, section::METADATA_CHECKSUMS),
            (has_attributes, section::METADATA_ATTRIBUTES),
        ],
        vec![out],
    )
}
