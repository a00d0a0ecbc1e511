//! Writing extbinary, in the layouts of LLVM's `ExtBinaryHdrLayoutTable`.

use std::io::{self, Write};

use flate2::Compression;
use flate2::write::ZlibEncoder;
use pgokit_parse::leb128::push;
use pgokit_symbol::Suffix;

use super::layout::{EXTENSIBLE_MAGIC, VERSION, flag, kind};
use super::write::{self, InlineeCounts, key_index, numbers, push_location};
use crate::error::Result;
use crate::format::limits::Limits;
use crate::format::write_options::WriteOptions;
use crate::model::name::Name;
use crate::model::profile::Profile;
use crate::storage::entry::{Meta, records};

/// A section's type, flags and bytes.
struct Payload<'a> {
    kind: u64,
    flags: u64,
    content: Content<'a>,
}

enum Content<'a> {
    Parts(Vec<Vec<u8>>),
    /// This profile's table of names, which takes this many bytes.
    Names(&'a Profile, usize),
}

impl Payload<'_> {
    fn new(kind: u64, parts: Vec<Vec<u8>>) -> Self {
        Self {
            kind,
            flags: 0,
            content: Content::Parts(parts),
        }
    }

    fn flag_if(mut self, condition: bool, flag: u64) -> Self {
        if condition {
            self.flags |= flag;
        }
        self
    }

    fn size(&self) -> usize {
        match &self.content {
            Content::Parts(parts) => parts.iter().map(Vec::len).sum(),
            Content::Names(_, size) => *size,
        }
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        match &self.content {
            Content::Parts(parts) => parts.iter().try_for_each(|part| out.write_all(part)),
            Content::Names(profile, _) => write::write_names(profile, out),
        }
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
        let has_inlinees = |slot: &usize| profile.store.get(*slot).has_inlinees();
        let (nested, flat): (Vec<usize>, Vec<usize>) = order.into_iter().partition(has_inlinees);
        table.extend(functions(profile, &nested, options));
        table.extend(functions(profile, &flat, options).map(|part| part.flag_if(true, flag::FLAT)));
    } else {
        table.extend(functions(profile, &order, options));
    }
    table.push(symbols(profile));
    table.push(metadata(profile));
    if options.compress {
        compress(&mut table, most_items(profile), &options.limits)?;
    }
    write_sections(&table, options, out)
}

fn header_len(sections: usize) -> usize {
    EXTENSIBLE_MAGIC.len() + size_of_val(&VERSION) + size_of::<u64>() * (1 + 4 * sections)
}

fn write_sections(
    table: &[Payload<'_>],
    options: &WriteOptions,
    out: &mut dyn Write,
) -> Result<()> {
    // Offsets come before their functions in the table. In the file they come after them and,
    // unless the layout is split, after the symbol list too.
    let moved_past = if options.split_layout { 1 } else { 2 };
    let mut file_order: Vec<usize> = (0..table.len()).collect();
    for (row, payload) in table.iter().enumerate() {
        if payload.kind == kind::OFFSETS {
            file_order[row..=row + moved_past].rotate_left(1);
        }
    }
    let mut offsets = vec![0; table.len()];
    let mut end = header_len(table.len());
    for &row in &file_order {
        offsets[row] = end;
        end += table[row].size();
    }

    let mut header = EXTENSIBLE_MAGIC.to_vec();
    header.push(VERSION);
    header.extend((table.len() as u64).to_le_bytes());
    for (payload, offset) in table.iter().zip(offsets) {
        for field in [
            payload.kind,
            payload.flags,
            offset as u64,
            payload.size() as u64,
        ] {
            header.extend(field.to_le_bytes());
        }
    }
    out.write_all(&header)?;
    for row in file_order {
        table[row].write(out)?;
    }
    Ok(())
}

/// An upper bound on what a reader counts against [`Limits::surplus_items`].
fn most_items(profile: &Profile) -> usize {
    let largest_function = profile.store.slots.iter().map(|slot| slot.body.len()).max();
    let largest_table = profile
        .names
        .len()
        .max(profile.len())
        .max(profile.symbols.len());
    largest_table.max(largest_function.unwrap_or(0))
}

/// Compresses the sections, but only as far as a reader with these `limits` accepts: it takes a
/// file that inflates too much for a compression bomb.
fn compress(table: &mut [Payload<'_>], items: usize, limits: &Limits) -> io::Result<()> {
    /// A stored deflate block of no bytes. Any number of them may follow zlib's header.
    const EMPTY_BLOCK: [u8; 5] = [0, 0, 0, 0xff, 0xff];
    const ZLIB_HEADER_LEN: usize = 2;

    let mut file_len = header_len(table.len());
    let mut inflated = 0;
    let mut chosen = Vec::new();
    for payload in table {
        if payload.size() > limits.inflated_bytes - inflated {
            file_len += payload.size();
            continue;
        }
        inflated += payload.size();
        payload.flags |= flag::COMPRESSED;
        if payload.size() > 0 {
            chosen.push(payload);
        }
    }
    let streams = pgokit_parallel::map(chosen.iter().collect(), |payload| deflate(payload));
    let mut streams = streams.into_iter().collect::<io::Result<Vec<_>>>()?;
    file_len += streams.iter().map(Vec::len).sum::<usize>();

    let min_len = limits.min_file_len(inflated);
    let min_len = min_len.max(items.saturating_sub(limits.surplus_items));
    if file_len < min_len
        && let Some(stream) = streams.first_mut()
    {
        let padding = EMPTY_BLOCK.repeat((min_len - file_len).div_ceil(EMPTY_BLOCK.len()));
        stream.splice(ZLIB_HEADER_LEN..ZLIB_HEADER_LEN, padding);
    }
    for (payload, stream) in chosen.into_iter().zip(streams) {
        let sizes = numbers(&[payload.size() as u64, stream.len() as u64]);
        payload.content = Content::Parts(vec![sizes, stream]);
    }
    Ok(())
}

fn deflate(payload: &Payload<'_>) -> io::Result<Vec<u8>> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::best());
    payload.write(&mut encoder)?;
    encoder.finish()
}

fn summary(profile: &Profile, options: &WriteOptions) -> Payload<'static> {
    let summary = if options.summary_by_context {
        profile.summary_by_context()
    } else {
        profile.summary()
    };
    Payload::new(kind::SUMMARY, vec![write::summary(&summary)])
        .flag_if(options.partial, flag::SUMMARY_PARTIAL)
        .flag_if(profile.traits.contexts, flag::SUMMARY_CONTEXTS)
        .flag_if(profile.traits.flow_sensitive, flag::SUMMARY_FLOW_SENSITIVE)
        .flag_if(profile.traits.preinlined, flag::SUMMARY_PREINLINED)
        .flag_if(options.vtables, flag::SUMMARY_VTABLES)
}

fn names<'a>(profile: &'a Profile, options: &WriteOptions) -> Payload<'a> {
    // Without this flag a compiler strips `.__uniq.` suffixes before it looks a function up.
    let has_uniq = options.md5_names && profile.traits.hidden_uniq
        || pgokit_parallel::map(profile.names.chunks(8192).collect(), |names| {
            names
                .iter()
                .any(|name| name.contains(&b'.') && Suffix::UNIQUE.is_in(name))
        })
        .contains(&true);
    let content = if options.md5_names {
        let guid = |name: Name<'_>| name.guid().to_le_bytes();
        let guids = pgokit_parallel::map(profile.names().collect(), guid);
        Content::Parts(vec![numbers(&[guids.len() as u64]), guids.into_flattened()])
    } else {
        Content::Names(profile, write::names_len(profile))
    };
    let payload = Payload {
        kind: kind::NAMES,
        flags: 0,
        content,
    };
    payload
        .flag_if(
            options.md5_names,
            flag::NAMES_MD5 | flag::NAMES_FIXED_LENGTH,
        )
        .flag_if(has_uniq, flag::NAMES_UNIQ)
}

fn contexts(profile: &Profile) -> Payload<'static> {
    if !profile.traits.contexts {
        return Payload::new(kind::CONTEXTS, vec![numbers(&[0])]);
    }
    let mut out = numbers(&[profile.len() as u64]);
    for function in profile.store.iter() {
        push(&mut out, function.key.len() as u64);
        for frame in function.key {
            push(&mut out, frame.name.into());
            push_location(&mut out, frame.location);
        }
    }
    Payload::new(kind::CONTEXTS, vec![out])
}

/// The sections of offsets and of functions.
fn functions(profile: &Profile, order: &[usize], options: &WriteOptions) -> [Payload<'static>; 2] {
    let functions = write::functions(profile, order, options.vtables);
    let keys = order.iter().map(|&slot| key_index(profile, slot));
    let mut rows: Vec<(u64, u64)> = keys.zip(functions.offsets).collect();
    let is_sorted = profile.traits.contexts;
    if is_sorted {
        rows.sort_unstable();
    }
    let mut offsets = numbers(&[rows.len() as u64]);
    for (key, offset) in rows {
        push(&mut offsets, key);
        push(&mut offsets, offset);
    }
    [
        Payload::new(kind::OFFSETS, vec![offsets]).flag_if(is_sorted, flag::OFFSETS_SORTED),
        Payload::new(kind::FUNCTIONS, functions.parts),
    ]
}

fn symbols(profile: &Profile) -> Payload<'static> {
    let mut out = Vec::new();
    for name in &profile.symbols {
        out.extend_from_slice(name);
        out.push(0);
    }
    Payload::new(kind::SYMBOLS, vec![out])
}

fn metadata(profile: &Profile) -> Payload<'static> {
    let has_checksums = profile.traits.probes;
    let has_attributes = profile.traits.contexts || profile.traits.preinlined;
    if !has_checksums && !has_attributes {
        return Payload::new(kind::METADATA, Vec::new());
    }
    let push_meta = |out: &mut Vec<u8>, meta: Meta| {
        if has_checksums {
            push(out, meta.checksum);
        }
        if has_attributes {
            push(out, meta.attributes.into());
        }
    };
    let mut out = Vec::new();
    let mut inlinee_counts = InlineeCounts::default();
    for (slot, function) in profile.store.iter().enumerate() {
        push(&mut out, key_index(profile, slot));
        // The format has no place for the metadata of a context's inlinees.
        if profile.traits.contexts {
            push_meta(&mut out, Meta::of(function.body));
            continue;
        }
        for (own, &inlinees) in records(function.body).zip(inlinee_counts.of(function.body)) {
            if own[0].depth() > 0 {
                push_location(&mut out, own[0].location);
                push(&mut out, own[0].name.into());
            }
            push_meta(&mut out, Meta::of(own));
            push(&mut out, inlinees.into());
        }
    }
    Payload::new(kind::METADATA, vec![out])
        .flag_if(has_checksums, flag::METADATA_CHECKSUMS)
        .flag_if(has_attributes, flag::METADATA_ATTRIBUTES)
}
