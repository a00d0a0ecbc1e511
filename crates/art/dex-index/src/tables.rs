//! Reading and checking the tables of a DEX file.

use std::ops::Range;

use pgokit_parse::Cursor;

use crate::names::decode_name;
use crate::{Error, limits};

const NO_INDEX: u32 = u32::MAX;
const FINAL: u32 = 0x10;

/// A range of [`Tables::text`].
pub(crate) type Span = Range<usize>;

#[derive(Debug)]
pub(crate) struct MethodId {
    pub(crate) class: u16,
    pub(crate) proto: u16,
    pub(crate) name: Span,
}

#[derive(Debug)]
pub(crate) struct ClassDef {
    pub(crate) type_index: u16,
    pub(crate) superclass: Option<u16>,
    pub(crate) has_mutable_statics: bool,
    /// A range of [`Tables::definitions`].
    pub(crate) methods: Range<usize>,
}

#[derive(Debug)]
pub(crate) struct Definition {
    pub(crate) index: u32,
    pub(crate) access: u32,
    pub(crate) code: u32,
}

/// The tables, with every index in them known to be in range.
#[derive(Debug, Default)]
pub(crate) struct Tables {
    pub(crate) header_checksum: u32,
    /// Names and class data may overlap without end, so their total is counted.
    pub(crate) spent: usize,
    pub(crate) text: String,
    pub(crate) types: Vec<Span>,
    pub(crate) signatures: Vec<Span>,
    pub(crate) methods: Vec<MethodId>,
    pub(crate) classes: Vec<ClassDef>,
    pub(crate) definitions: Vec<Definition>,
}

pub(crate) fn cursor_at(file: &[u8], offset: u32) -> Result<Cursor<'_>, Error> {
    let rest = file
        .get(offset as usize..)
        .ok_or_else(|| Error::dex(offset.into(), "an offset points past the end of the file"))?;
    Ok(Cursor::at(rest, offset.into()))
}

/// The rows of the table whose count and offset come next in `header`.
fn rows<'a>(
    file: &'a [u8],
    header: &mut Cursor<'_>,
    row_size: usize,
    name: &str,
) -> Result<Cursor<'a>, Error> {
    let (at, count, offset) = (header.offset(), header.u32()?, header.u32()?);
    let table = cursor_at(file, offset)
        .ok()
        .and_then(|mut rest| rest.take((count as usize).checked_mul(row_size)?).ok());
    table.ok_or_else(|| {
        Error::dex(
            at,
            format!("the table of {name} ends past the end of the file"),
        )
    })
}

fn pick<'a, T>(table: &'a [T], index: u32, row: &Cursor<'_>, name: &str) -> Result<&'a T, Error> {
    table
        .get(index as usize)
        .ok_or_else(|| Error::dex(row.offset(), format!("{name} {index} is out of range")))
}

struct Reader<'a> {
    file: &'a [u8],
    string_ids: &'a [[u8; 4]],
    /// Only the strings that name something are decoded.
    decoded: foldhash::HashMap<u32, Span>,
    limit: usize,
    tables: Tables,
}

impl Tables {
    /// `allowance` is the most that they may spend, if that is less than the file's own size allows.
    pub(crate) fn read(file: &[u8], allowance: usize) -> Result<Self, Error> {
        if file.len() > limits::DEX_BYTES {
            return Err(Error::limit("the DEX file", limits::DEX_BYTES));
        }
        let mut header = Cursor::new(file);
        if !matches!(
            header.array()?,
            [b'd', b'e', b'x', b'\n', b'0', b'0'..=b'9', b'0'..=b'9', 0]
        ) {
            return Err(Error::dex(0, "not a DEX file"));
        }
        let tables = Self {
            header_checksum: header.u32()?,
            ..Self::default()
        };
        header.bytes(20)?;
        let size = header.u32()?;
        if size as usize > file.len() {
            return Err(Error::dex(
                32,
                format!(
                    "the file is cut short: it has {} of {size} bytes",
                    file.len()
                ),
            ));
        }
        header.bytes(20)?;
        let string_ids = rows(file, &mut header, 4, "strings")?.rest().as_chunks().0;
        let mut reader = Reader {
            file,
            string_ids,
            decoded: foldhash::HashMap::default(),
            limit: allowance
                .min(file.len().saturating_mul(limits::NAME_EXPANSION))
                .min(4 * limits::DEX_BYTES),
            tables,
        };
        reader.types(rows(file, &mut header, 4, "types")?)?;
        reader.signatures(rows(file, &mut header, 12, "prototypes")?)?;
        rows(file, &mut header, 8, "fields")?;
        reader.methods(rows(file, &mut header, 8, "methods")?)?;
        reader.classes(rows(file, &mut header, 32, "classes")?)?;
        Ok(reader.tables)
    }

    fn spelled_length(&self, id: &MethodId) -> usize {
        self.types[usize::from(id.class)].len()
            + id.name.len()
            + self.signatures[usize::from(id.proto)].len()
    }
}

impl Reader<'_> {
    fn spend(&mut self, bytes: usize) -> Result<(), Error> {
        self.tables.spent += bytes;
        if self.tables.spent > self.limit {
            return Err(Error::limit("the text of its names", self.limit));
        }
        Ok(())
    }

    /// Spends on text and rows that are kept. Little of that is honest, so it costs more than names that are
    /// only spelled out on demand.
    fn spend_kept(&mut self, bytes: usize) -> Result<(), Error> {
        self.spend(4 * bytes)
    }

    fn string(&mut self, index: u32, row: &Cursor<'_>) -> Result<Span, Error> {
        if let Some(span) = self.decoded.get(&index) {
            return Ok(span.clone());
        }
        let mut data = cursor_at(
            self.file,
            u32::from_le_bytes(*pick(self.string_ids, index, row, "string")?),
        )?;
        data.uleb32()?;
        let (text, start) = (decode_name(data.c_str()?), self.tables.text.len());
        self.spend_kept(text.len())?;
        self.tables.text += &text;
        self.decoded.insert(index, start..self.tables.text.len());
        Ok(start..self.tables.text.len())
    }

    fn types(&mut self, mut rows: Cursor<'_>) -> Result<(), Error> {
        if rows.rest().len() / 4 > 1 << 16 {
            return Err(Error::dex(
                64,
                "more than the format's limit of 65536 types",
            ));
        }
        while !rows.is_empty() {
            let descriptor = self.string(rows.u32()?, &rows)?;
            self.spend(descriptor.len())?;
            self.tables.types.push(descriptor);
        }
        Ok(())
    }

    fn signatures(&mut self, mut rows: Cursor<'_>) -> Result<(), Error> {
        while !rows.is_empty() {
            let (_shorty, result, parameters) = (rows.u32()?, rows.u32()?, rows.u32()?);
            let start = self.tables.text.len();
            self.tables.text.push('(');
            if parameters != 0 {
                let mut list = cursor_at(self.file, parameters)?;
                for _ in 0..list.u32()? {
                    self.append_type(list.u16()?.into(), &list)?;
                }
            }
            self.tables.text.push(')');
            self.append_type(result, &rows)?;
            self.spend_kept(size_of::<Span>())?;
            self.tables.signatures.push(start..self.tables.text.len());
        }
        Ok(())
    }

    fn append_type(&mut self, index: u32, row: &Cursor<'_>) -> Result<(), Error> {
        let descriptor = pick(&self.tables.types, index, row, "type")?.clone();
        self.spend_kept(descriptor.len().max(1))?;
        self.tables.text.extend_from_within(descriptor);
        Ok(())
    }

    fn methods(&mut self, mut rows: Cursor<'_>) -> Result<(), Error> {
        while !rows.is_empty() {
            let (class, proto) = (rows.u16()?, rows.u16()?);
            let name = self.string(rows.u32()?, &rows)?;
            pick(&self.tables.types, class.into(), &rows, "type")?;
            pick(&self.tables.signatures, proto.into(), &rows, "prototype")?;
            let id = MethodId { class, proto, name };
            self.spend(self.tables.spelled_length(&id))?;
            self.spend_kept(size_of::<MethodId>())?;
            self.tables.methods.push(id);
        }
        Ok(())
    }

    fn classes(&mut self, mut rows: Cursor<'_>) -> Result<(), Error> {
        while !rows.is_empty() {
            let (type_index, _access, superclass) = (rows.u32()?, rows.u32()?, rows.u32()?);
            let name = pick(&self.tables.types, type_index, &rows, "type")?;
            self.spend(name.len())?;
            self.spend_kept(size_of::<ClassDef>())?;
            rows.bytes(12)?;
            let (data, _values) = (rows.u32()?, rows.u32()?);
            let first = self.tables.definitions.len();
            let has_mutable_statics = data != 0 && self.class_data(cursor_at(self.file, data)?)?;
            self.tables.classes.push(ClassDef {
                type_index: type_index as u16,
                superclass: (superclass != NO_INDEX)
                    .then_some(superclass)
                    .and_then(|index| index.try_into().ok()),
                has_mutable_statics,
                methods: first..self.tables.definitions.len(),
            });
        }
        Ok(())
    }

    /// Reads a class's methods, and returns whether it has a static field that is not final.
    fn class_data(&mut self, mut data: Cursor<'_>) -> Result<bool, Error> {
        let (statics, fields, direct, virtuals) = (
            data.uleb32()?,
            data.uleb32()?,
            data.uleb32()?,
            data.uleb32()?,
        );
        let mut has_mutable_statics = false;
        for field in 0..u64::from(statics) + u64::from(fields) {
            let (_index, access) = (data.uleb32()?, data.uleb32()?);
            has_mutable_statics |= field < statics.into() && access & FINAL == 0;
            self.spend(8)?;
        }
        for count in [direct, virtuals] {
            let mut index = 0_u32;
            for _ in 0..count {
                index = index.saturating_add(data.uleb32()?);
                let id = pick(&self.tables.methods, index, &data, "method")?;
                // One id may be defined again and again, and is spelled out each time.
                self.spend(self.tables.spelled_length(id))?;
                if self.tables.definitions.len() == self.tables.methods.len() {
                    return Err(Error::dex(
                        data.offset(),
                        "more methods are defined than there are method ids",
                    ));
                }
                self.tables.definitions.push(Definition {
                    index,
                    access: data.uleb32()?,
                    code: data.uleb32()?,
                });
            }
        }
        Ok(has_mutable_statics)
    }
}
