//! Reading and checking the tables of a DEX file.

use std::ops::Range;

use pgokit_parse::Cursor;

use crate::error::Error;
use crate::header::{Header, cursor_at};
use crate::names::decode_name;

const ACC_FINAL: u32 = 0x10;

/// Text that is stored counts this many times against the limit on names. Real files have little
/// of it compared with names that are only spelled out on demand.
pub(crate) const STORED_TEXT_WEIGHT: usize = 4;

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
    /// The offset of its list of interfaces, or 0. The list is not checked.
    pub(crate) interfaces: u32,
    pub(crate) has_mutable_statics: bool,
    /// Where its `class_data_item` is in the file.
    pub(crate) data: Range<u32>,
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
    /// The size of all names, spelled out. Many ids may share one long string, so the file's size
    /// does not bound this.
    pub(crate) name_bytes: usize,
    /// The id of the mapping that R8 wrote with this file.
    pub(crate) mapping_id: Option<String>,
    pub(crate) text: String,
    pub(crate) types: Vec<Span>,
    pub(crate) signatures: Vec<Span>,
    pub(crate) methods: Vec<MethodId>,
    pub(crate) classes: Vec<ClassDef>,
    pub(crate) definitions: Vec<Definition>,
}

/// The rows of the table whose count and offset come next in `header`.
fn rows<'a>(
    file: &'a [u8],
    header: &mut Cursor<'_>,
    row_size: usize,
    name: &str,
) -> Result<Cursor<'a>, Error> {
    let field_offset = header.offset();
    let size = (header.u32()? as usize).saturating_mul(row_size);
    if let Ok(mut rest) = cursor_at(file, header.u32()?)
        && let Ok(table) = rest.take(size)
    {
        return Ok(table);
    }
    let problem = format!("the table of {name} ends past the end of the file");
    Err(Error::malformed(problem).at_offset(field_offset))
}

/// The item that `row` refers to by `index`.
fn look_up<'a, T>(
    table: &'a [T],
    index: u32,
    row: &Cursor<'_>,
    name: &str,
) -> Result<&'a T, Error> {
    table.get(index as usize).ok_or_else(|| {
        Error::malformed(format!("{name} {index} is out of range")).at_offset(row.offset())
    })
}

/// The `pg-map-id` in R8's marker, a string that starts with `~~R8{`. Strings are sorted, so it is
/// among the last.
fn mapping_id(file: &[u8], string_ids: &[[u8; 4]]) -> Option<String> {
    for id in string_ids.iter().rev() {
        let mut data = cursor_at(file, u32::from_le_bytes(*id)).ok()?;
        data.uleb32().ok()?;
        if data.rest().starts_with(b"~~R8{") {
            let marker = str::from_utf8(data.c_str().ok()?).ok()?;
            let (_, rest) = marker.split_once(r#""pg-map-id":""#)?;
            return Some(rest.split_once('"')?.0.to_owned());
        }
        if data.rest().first() < Some(&b'~') {
            break;
        }
    }
    None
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
    /// Reads the tables that `header` lists, whose names may come to `name_limit` bytes.
    pub(crate) fn read(file: &[u8], header: &Header<'_>, name_limit: usize) -> Result<Self, Error> {
        let mut fields = header.tables.clone();
        let string_ids = rows(file, &mut fields, 4, "strings")?.rest().as_chunks().0;
        let mut reader = Reader {
            file,
            string_ids,
            decoded: foldhash::HashMap::default(),
            limit: name_limit,
            tables: Self {
                header_checksum: header.checksum,
                mapping_id: mapping_id(file, string_ids),
                ..Self::default()
            },
        };
        reader.types(rows(file, &mut fields, 4, "types")?)?;
        reader.signatures(rows(file, &mut fields, 12, "prototypes")?)?;
        rows(file, &mut fields, 8, "fields")?;
        reader.methods(rows(file, &mut fields, 8, "methods")?)?;
        reader.classes(rows(file, &mut fields, 32, "classes")?)?;
        Ok(reader.tables)
    }

    fn spelled_length(&self, id: &MethodId) -> usize {
        self.types[usize::from(id.class)].len()
            + id.name.len()
            + self.signatures[usize::from(id.proto)].len()
    }
}

impl Reader<'_> {
    /// Counts `bytes` of names against the limit.
    fn charge(&mut self, bytes: usize) -> Result<(), Error> {
        self.tables.name_bytes += bytes;
        if self.tables.name_bytes > self.limit {
            return Err(Error::limit("the text of its names", self.limit));
        }
        Ok(())
    }

    fn charge_stored(&mut self, bytes: usize) -> Result<(), Error> {
        self.charge(STORED_TEXT_WEIGHT * bytes)
    }

    fn string(&mut self, index: u32, row: &Cursor<'_>) -> Result<Span, Error> {
        if let Some(span) = self.decoded.get(&index) {
            return Ok(span.clone());
        }
        let mut data = cursor_at(
            self.file,
            u32::from_le_bytes(*look_up(self.string_ids, index, row, "string")?),
        )?;
        data.uleb32()?;
        let text = decode_name(data.c_str()?);
        let start = self.tables.text.len();
        self.charge_stored(text.len())?;
        self.tables.text += &text;
        self.decoded.insert(index, start..self.tables.text.len());
        Ok(start..self.tables.text.len())
    }

    fn types(&mut self, mut rows: Cursor<'_>) -> Result<(), Error> {
        if rows.rest().len() / 4 > 1 << 16 {
            let problem = "more than the format's limit of 65536 types";
            return Err(Error::malformed(problem).at_offset(rows.offset()));
        }
        while !rows.is_empty() {
            let descriptor = self.string(rows.u32()?, &rows)?;
            self.charge(descriptor.len())?;
            self.tables.types.push(descriptor);
        }
        Ok(())
    }

    fn signatures(&mut self, mut rows: Cursor<'_>) -> Result<(), Error> {
        while !rows.is_empty() {
            let _shorty = rows.u32()?;
            let result = rows.u32()?;
            let parameters = rows.u32()?;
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
            self.charge_stored(size_of::<Span>())?;
            self.tables.signatures.push(start..self.tables.text.len());
        }
        Ok(())
    }

    fn append_type(&mut self, index: u32, row: &Cursor<'_>) -> Result<(), Error> {
        let descriptor = look_up(&self.tables.types, index, row, "type")?.clone();
        self.charge_stored(descriptor.len().max(1))?;
        self.tables.text.extend_from_within(descriptor);
        Ok(())
    }

    fn methods(&mut self, mut rows: Cursor<'_>) -> Result<(), Error> {
        while !rows.is_empty() {
            let class = rows.u16()?;
            let proto = rows.u16()?;
            let name = self.string(rows.u32()?, &rows)?;
            look_up(&self.tables.types, class.into(), &rows, "type")?;
            look_up(&self.tables.signatures, proto.into(), &rows, "prototype")?;
            let id = MethodId { class, proto, name };
            self.charge(self.tables.spelled_length(&id))?;
            self.charge_stored(size_of::<MethodId>())?;
            self.tables.methods.push(id);
        }
        Ok(())
    }

    fn classes(&mut self, mut rows: Cursor<'_>) -> Result<(), Error> {
        while !rows.is_empty() {
            let type_index = rows.u32()?;
            let _access = rows.u32()?;
            let superclass = rows.u32()?;
            let name = look_up(&self.tables.types, type_index, &rows, "type")?;
            self.charge(name.len())?;
            self.charge_stored(size_of::<ClassDef>())?;
            let interfaces = rows.u32()?;
            let _source_file_and_annotations = rows.bytes(8)?;
            let data_offset = rows.u32()?;
            let _static_values = rows.u32()?;

            let first_method = self.tables.definitions.len();
            let mut data = cursor_at(self.file, data_offset)?;
            let has_mutable_statics = data_offset != 0 && self.class_data(&mut data)?;
            self.tables.classes.push(ClassDef {
                type_index: type_index as u16,
                // `NO_INDEX` does not fit, and so gives `None`.
                superclass: u16::try_from(superclass).ok(),
                interfaces,
                has_mutable_statics,
                data: data_offset..data.offset() as u32,
                methods: first_method..self.tables.definitions.len(),
            });
        }
        Ok(())
    }

    /// Reads a class's methods, and returns whether it has a static field that is not final.
    fn class_data(&mut self, data: &mut Cursor<'_>) -> Result<bool, Error> {
        let static_fields = u64::from(data.uleb32()?);
        let instance_fields = u64::from(data.uleb32()?);
        let direct_methods = data.uleb32()?;
        let virtual_methods = data.uleb32()?;

        let mut has_mutable_statics = false;
        for field in 0..static_fields + instance_fields {
            let _index_delta = data.uleb32()?;
            let access = data.uleb32()?;
            has_mutable_statics |= field < static_fields && access & ACC_FINAL == 0;
            self.charge(8)?;
        }
        for count in [direct_methods, virtual_methods] {
            let mut index = 0_u32;
            for _ in 0..count {
                index = index.saturating_add(data.uleb32()?);
                let id = look_up(&self.tables.methods, index, data, "method")?;
                // One id may be defined many times, and is spelled out each time.
                self.charge(self.tables.spelled_length(id))?;
                if self.tables.definitions.len() == self.tables.methods.len() {
                    let problem = "more methods are defined than there are method ids";
                    return Err(Error::malformed(problem).at_offset(data.offset()));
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
