//! lld's `-Map`: four numbers, then a name whose indent says whether it is an output section (0),
//! an input section (8) or a symbol (16). mold's map is the same but that it has no load
//! addresses, writes `0x` before addresses, and gives symbols no size.

use std::io::Read;

use bstr::Finder;

use super::section_names::is_main_text;
use super::table::{Section, Symbols, file_id};
use crate::error::Error;
use crate::limits::Limits;
use crate::text::{for_each_line, in_radix, leading_hex, quoted, words};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Dialect {
    Lld,
    Mold,
}

fn header(line: &[u8]) -> Option<Dialect> {
    let starts_with = |titles: &[&[u8]]| words(line).take(titles.len()).eq(titles.iter().copied());
    if starts_with(&[b"VMA", b"LMA", b"Size", b"Align"]) {
        Some(Dialect::Lld)
    } else {
        starts_with(&[b"VMA", b"Size", b"Align"]).then_some(Dialect::Mold)
    }
}

pub(super) fn is_header(line: &[u8]) -> bool {
    header(line).is_some()
}

struct Row<'l> {
    address: u64,
    size: u64,
    align: u64,
    /// The blanks between the numbers and the name.
    indent: usize,
    name: &'l [u8],
}

fn row(mut line: &[u8], dialect: Dialect) -> Option<Row<'_>> {
    let mut column = |radix| {
        let text = line.trim_ascii_start();
        let (digits, rest) = leading_hex(text.strip_prefix(b"0x").unwrap_or(text));
        line = rest;
        in_radix(digits, radix)
    };
    let address = column(16)?;
    let size = match dialect {
        Dialect::Lld => {
            let _load_address = column(16)?;
            column(16)?
        }
        Dialect::Mold => column(10)?,
    };
    let align = column(10)?;
    let name = line.trim_ascii_start();
    Some(Row {
        address,
        size,
        align,
        indent: line.len() - name.len(),
        name,
    })
}

/// Arm's marks of code and data, and assembler labels: every section has the same ones.
fn is_marker(name: &[u8]) -> bool {
    matches!(
        name,
        [] | [b'$', b'a' | b'd' | b't']
            | [b'$', b'a' | b'd' | b't', b'.', ..]
            | [b'$', b'x', ..]
            | [b'.', b'L', ..]
    )
}

struct Reader {
    symbols: Symbols,
    dialect: Dialect,
    /// Whether every line must be a row.
    is_in_table: bool,
    /// Whether the current output section holds code, and whether it is `.text` itself.
    is_in_code: bool,
    is_in_main_text: bool,
    before_section_name: Finder<'static>,
}

impl Reader {
    fn line(&mut self, line: &[u8]) -> Result<(), Error> {
        if let Some(row) = row(line, self.dialect) {
            return self.row(&row);
        }
        if let Some(dialect) = header(line) {
            self.dialect = dialect;
            self.is_in_table = true;
        } else if line == b"Cross Reference Table" {
            // With --cref a table of another shape follows.
            self.is_in_table = false;
        } else if self.is_in_table {
            return Err(Error::malformed(format!(
                "expected the columns of the header, found {}",
                quoted(line)
            )));
        }
        Ok(())
    }

    fn row(&mut self, row: &Row<'_>) -> Result<(), Error> {
        match row.indent {
            1..=8 => {
                self.is_in_code = row.name.starts_with(b".text");
                self.is_in_main_text = is_main_text(row.name);
                if self.is_in_main_text {
                    self.symbols.base.get_or_insert(row.address);
                }
                Ok(())
            }
            9..=16 if self.is_in_code => self.input_section(row),
            17.. if self.is_in_code && !is_marker(row.name) => self.symbol(row),
            _ => Ok(()),
        }
    }

    /// `FILE:(SECTION)`. Anything else at this depth is an assignment of a linker script.
    fn input_section(&mut self, row: &Row<'_>) -> Result<(), Error> {
        let Some(text) = row.name.strip_suffix(b")") else {
            return Ok(());
        };
        let Some(colon) = self.before_section_name.find(text) else {
            return Ok(());
        };
        self.symbols.push_section(Section {
            name: Some(text[colon + 2..].into()),
            address: row.address,
            size: row.size,
            align: row.align.max(1),
            file: file_id(&text[..colon]),
            fixed: !self.is_in_main_text,
        })
    }

    fn symbol(&mut self, row: &Row<'_>) -> Result<(), Error> {
        // The lowest bit of an Arm function's address only marks Thumb code.
        let is_thumb = row.address & 1 == 1
            && self.symbols.sections.last().is_some_and(|section| {
                section.address == row.address - 1 && section.size == row.size
            });
        self.symbols
            .push_symbol(row.name, row.address - u64::from(is_thumb), row.size)
    }
}

pub(super) fn read(input: impl Read, limits: &Limits) -> Result<Symbols, Error> {
    let mut reader = Reader {
        symbols: Symbols::with_limits(limits),
        dialect: Dialect::Lld,
        is_in_table: false,
        is_in_code: false,
        is_in_main_text: false,
        before_section_name: Finder::new(":("),
    };
    for_each_line(input, limits, |line| reader.line(line))?;
    if reader.symbols.sections.is_empty() {
        return Err(Error::malformed(
            "found no .text section of an lld or mold link map",
        ));
    }
    if reader.dialect == Dialect::Mold {
        reader.symbols.infer_sizes();
    }
    Ok(reader.symbols)
}
