//! The text that `codelayout trace` writes.
//!
//! ```text
//! # pgokit trace 1
//! run 1 /opt/app          a weight, and the program or library
//! 0x1130 38 _start        an address, a size and a name, in the order of first calls
//! 0x1220 412 main
//! run 1 /opt/libapp.so
//! 0x10f0 64 app_init
//! ```

use std::io::{self, Read, Write};

use bstr::ByteSlice;

use super::Traces;
use crate::error::Error;
use crate::limits::Limits;
use crate::symbols::Function;
use crate::text::{for_each_line, is_comment, number, quoted};

const SIGNATURE: &str = "# pgokit trace ";
const VERSION: u64 = 1;

/// The first word of `text`, and the rest. Both are trimmed.
fn first_word(text: &[u8]) -> (&[u8], &[u8]) {
    let text = text.trim_ascii_start();
    let (word, rest) = text.split_at(text.find_byteset(b" \t").unwrap_or(text.len()));
    (word, rest.trim_ascii_start())
}

fn check_signature(line: &[u8]) -> Result<(), Error> {
    let Some(version) = line.trim_ascii_start().strip_prefix(SIGNATURE.as_bytes()) else {
        return Err(Error::malformed(format!(
            "expected \"{SIGNATURE}{VERSION}\", as `codelayout trace` writes, found {}",
            quoted(line)
        )));
    };
    match number(version, "version")? {
        VERSION => Ok(()),
        other => Err(Error::malformed(format!(
            "this trace has version {other}, and only version {VERSION} is known here"
        ))),
    }
}

impl Traces {
    /// Reads what [`write`](Self::write) writes.
    pub fn read(reader: impl Read) -> Result<Self, Error> {
        Self::read_with(reader, &Limits::default())
    }

    /// Like [`read`](Self::read), with other limits.
    pub fn read_with(reader: impl Read, limits: &Limits) -> Result<Self, Error> {
        let mut traces = Self {
            limits: *limits,
            ..Self::default()
        };
        let mut is_first = true;
        for_each_line(reader, limits, |line| {
            // Files that were joined have a signature in the middle.
            if std::mem::take(&mut is_first) || line.starts_with(SIGNATURE.as_bytes()) {
                return check_signature(line);
            }
            if is_comment(line) {
                return Ok(());
            }
            let (first, rest) = first_word(line);
            let (second, name) = first_word(rest);
            if first == b"run" {
                return traces.start_trace(&name.to_str_lossy(), number(second, "weight")?);
            }
            let function = Function::new(name)
                .address(number(first, "address")?)
                .size(number(second, "size")?);
            traces.add_call(function)
        })?;
        Ok(traces)
    }

    /// Writes the traces as text.
    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        writeln!(out, "{SIGNATURE}{VERSION}")?;
        for trace in &self.list {
            writeln!(out, "run {} {}", trace.weight, trace.file)?;
            for &index in &trace.first_calls {
                let function = &self.functions[index as usize];
                write!(out, "{:#x} {} ", function.address, function.size)?;
                out.write_all(&function.name)?;
                out.write_all(b"\n")?;
            }
        }
        Ok(())
    }
}
