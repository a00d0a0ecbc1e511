//! Reading extbinary.

use foldhash::HashSet;
use pgokit_parse::Cursor;
use pgokit_parse::inflate::Inflater;

use super::read::{self, count, location, pick, table_len};
use super::read_functions::{StoredContext, Tables};
use super::section::{self, Section, kind, sections};
use crate::error::{Error, ErrorKind, Result};
use crate::format::Decoder;
use crate::model::{Traits, guid_name};
use crate::storage::{Entry, Frame, Kind, Meta};
use crate::{Location, Position};

/// Any file may inflate to this much: enough for a context of 65,536 frames, and little enough
/// that every command gets by with 32 MiB.
const ALWAYS_ALLOWED: usize = 320 << 10;
/// Past this the ratio is stricter, since what is inflated takes ten times its size once decoded.
const LARGE: usize = 32 << 20;

pub(crate) fn read_extensible(file: &[u8], decoder: &mut Decoder<'_>) -> Result<()> {
    decoder.set_traits(Traits::default());
    decoder.max_items = file.len().saturating_add(decoder.limits.surplus_items);
    let mut reader = Reader {
        decoder,
        tables: Tables::default(),
        file_len: file.len(),
        inflated: 0,
        has_metadata: false,
    };
    let mut buffer = Vec::new();
    let is_known = |section: &Section| {
        (kind::SUMMARY..=kind::CONTEXTS).contains(&section.kind) || section.kind == kind::FUNCTIONS
    };
    for section in sections(file)?
        .into_iter()
        .filter(|section| section.size > 0 && is_known(section))
    {
        let mut cursor = Cursor::at(
            &file[section.offset as usize..][..section.size as usize],
            section.offset,
        );
        if section.has(section::COMPRESSED) {
            reader.inflate(&mut cursor, &mut buffer)?;
            reader
                .section(&section, &mut Cursor::new(&buffer))
                .map_err(|error| match (error.kind(), error.position()) {
                    (ErrorKind::Malformed(cause), Some(Position::Offset(inner))) => {
                        Error::malformed(format!(
                            "{cause}, at byte {inner} of the inflated {}",
                            section.name()
                        ))
                        .at_offset(section.offset)
                    }
                    _ => error.at_offset(section.offset),
                })?;
        } else {
            reader.section(&section, &mut cursor)?;
        }
    }
    Ok(())
}

struct Reader<'a, 'b> {
    decoder: &'a mut Decoder<'b>,
    tables: Tables,
    file_len: usize,
    inflated: usize,
    has_metadata: bool,
}

impl Reader<'_, '_> {
    fn inflate(&mut self, cursor: &mut Cursor<'_>, out: &mut Vec<u8>) -> Result<()> {
        let (offset, limits) = (cursor.offset(), self.decoder.limits);
        let size = usize::try_from(cursor.uleb()?).unwrap_or(usize::MAX);
        let packed = count(cursor, 1)?;
        self.inflated = self.inflated.saturating_add(size);
        let refuse = |limit, unit| Err(Error::limit(limit, unit).at_offset(offset));
        if self.inflated > limits.inflated_bytes {
            return refuse(limits.inflated_bytes, "inflated bytes in one file");
        }
        let ratio = limits.inflation_ratio / if self.inflated > LARGE { 5 } else { 1 };
        if self.inflated > ALWAYS_ALLOWED.max(self.file_len.saturating_mul(ratio)) {
            return refuse(ratio, "inflated bytes for each byte of the file");
        }
        Inflater::zlib().inflate(&mut cursor.take(packed)?, size, out)?;
        if out.len() != size {
            return Err(Error::malformed(format!(
                "a section inflates to {} bytes instead of {size}",
                out.len()
            ))
            .at_offset(offset));
        }
        Ok(())
    }

    fn section(&mut self, section: &Section, cursor: &mut Cursor<'_>) -> Result<()> {
        match section.kind {
            kind::SUMMARY => self.summary(section, cursor)?,
            kind::NAMES => self.names(section, cursor)?,
            kind::CONTEXTS => self.contexts(cursor)?,
            kind::FUNCTIONS => self.tables.read_functions(cursor, self.decoder)?,
            kind::METADATA => self.metadata(section, cursor)?,
            kind::SYMBOLS => {
                while !cursor.is_empty() {
                    self.decoder.check_items(self.decoder.piece.symbols.len())?;
                    self.decoder.piece.symbols.push(cursor.c_str()?.into());
                }
            }
            _ => {
                self.tables.note_offsets(cursor, self.decoder.max_items);
                return Ok(());
            }
        }
        if !cursor.is_empty() {
            return Err(
                Error::malformed(format!("{} has bytes left over", section.name()))
                    .at_offset(cursor.offset()),
            );
        }
        Ok(())
    }

    fn summary(&mut self, section: &Section, cursor: &mut Cursor<'_>) -> Result<()> {
        if !self.decoder.piece.store.slots.is_empty() {
            return Err(Error::malformed("the summary comes after the functions")
                .at_offset(cursor.offset()));
        }
        self.decoder.piece.summary = Some(read::summary(cursor, self.decoder)?);
        self.tables.has_vtables = section.has(section::SUMMARY_VTABLES);
        let traits = Traits {
            contexts: section.has(section::SUMMARY_CONTEXTS),
            flow_sensitive: section.has(section::SUMMARY_FLOW_SENSITIVE),
            preinlined: section.has(section::SUMMARY_PREINLINED),
            ..*self.decoder.traits()
        };
        self.decoder.set_traits(traits);
        Ok(())
    }

    fn names(&mut self, section: &Section, cursor: &mut Cursor<'_>) -> Result<()> {
        if !section.has(section::NAMES_MD5 | section::NAMES_FIXED_LENGTH) {
            self.tables.names = read::names(cursor, self.decoder)?;
            return Ok(());
        }
        self.decoder.piece.has_guids = true;
        self.decoder.traits().hidden_uniq |= section.has(section::NAMES_UNIQ);
        let guid = if section.has(section::NAMES_FIXED_LENGTH) {
            Cursor::u64
        } else {
            Cursor::uleb
        };
        self.tables.names = (0..table_len(cursor, 1, self.decoder)?)
            .map(|_| Ok(self.decoder.names.intern(&guid_name(guid(cursor)?))))
            .collect::<Result<_>>()?;
        Ok(())
    }

    fn contexts(&mut self, cursor: &mut Cursor<'_>) -> Result<()> {
        self.tables.contexts.clear();
        for _ in 0..table_len(cursor, 4, self.decoder)? {
            let (offset, len) = (cursor.offset(), count(cursor, 3)?);
            self.decoder
                .check_depth(len)
                .map_err(|error| error.at_offset(offset))?;
            let frame = |_| {
                Ok(Frame {
                    name: self.decoder.renamed(*pick(cursor, &self.tables.names)?),
                    location: Location::new(cursor.uleb32()?, cursor.uleb32()?),
                })
            };
            let mut frames: Vec<Frame> = (0..len).map(frame).collect::<Result<_>>()?;
            frames
                .last_mut()
                .ok_or_else(|| Error::malformed("a context has no frames").at_offset(offset))?
                .location = Location::default();
            self.tables.contexts.push(StoredContext::new(frames));
        }
        Ok(())
    }

    /// Reads each function's metadata as a further part of that function, without counts.
    fn metadata(&mut self, section: &Section, cursor: &mut Cursor<'_>) -> Result<()> {
        if std::mem::replace(&mut self.has_metadata, true) {
            return Err(Error::malformed("there is a second section of metadata")
                .at_offset(cursor.offset()));
        }
        self.decoder.traits().probes = section.has(section::METADATA_CHECKSUMS);
        let (first, has_inlinees) = (
            self.decoder.piece.store.slots.len(),
            !self.decoder.traits().contexts,
        );
        let mut open: Vec<u64> = Vec::new();
        while !cursor.is_empty() {
            self.decoder
                .check_items(self.decoder.piece.store.slots.len() - first)?;
            self.tables.start_function(cursor, self.decoder)?;
            let start = self.decoder.piece.store.entries.len();
            loop {
                self.decoder
                    .check_items(self.decoder.piece.store.entries.len() - start)?;
                let checksum = if section.has(section::METADATA_CHECKSUMS) {
                    cursor.uleb()?
                } else {
                    0
                };
                let attributes = if section.has(section::METADATA_ATTRIBUTES) {
                    cursor.uleb32()?
                } else {
                    0
                };
                self.decoder.piece.store.entries.extend(
                    Meta {
                        checksum,
                        attributes,
                    }
                    .entry(open.len() as u32 + 1),
                );
                open.push(if has_inlinees { cursor.uleb()? } else { 0 });
                while open.pop_if(|remaining| *remaining == 0).is_some() {}
                let Some(remaining) = open.last_mut() else {
                    break;
                };
                *remaining -= 1;
                self.decoder
                    .check_depth(open.len())
                    .map_err(|error| error.at_offset(cursor.offset()))?;
                let location = location(cursor, self.decoder)?;
                let name = self.decoder.renamed(*pick(cursor, &self.tables.names)?);
                self.decoder.push(Entry::new(
                    Kind::Record,
                    open.len() as u32,
                    location,
                    name,
                    0,
                ));
            }
            self.decoder.end_function(0);
        }
        self.drop_strays(first);
        Ok(())
    }

    /// Drops the metadata, in slots from `first` on, of functions that the file does not have.
    fn drop_strays(&mut self, first: usize) {
        let store = &mut self.decoder.piece.store;
        let known: HashSet<&[Frame]> = store
            .iter()
            .take(first)
            .map(|function| function.key)
            .collect();
        if store
            .iter()
            .skip(first)
            .any(|function| !known.contains(function.key))
        {
            *store = store
                .iter()
                .filter(|function| known.contains(function.key))
                .collect();
        }
    }
}
