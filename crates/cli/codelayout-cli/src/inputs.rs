//! Reads the symbols, the calls and the traces.

use std::io::{Cursor, Read};
use std::path::Path;

use anyhow::Result;
use code_layout::{Calls, Startup, Symbols, Traces};
use pgokit_cli::{FileKind, input_error, is_standard_stream, library_error, open_input};
use sample_profile::Profile;

use crate::flags::{CallsFormat, Shared, SymbolsFormat};

/// Names the file in an error of the library.
pub(crate) fn in_file(path: &Path) -> impl Fn(code_layout::Error) -> anyhow::Error {
    move |error| library_error(path, &error)
}

/// The decoded start of an input, and a reader of all of it.
fn peek(path: &Path) -> Result<(Vec<u8>, impl Read + Send + use<>)> {
    const HEAD: u64 = 1 << 16;
    let mut input = open_input(path)?;
    let mut head = Vec::new();
    input
        .by_ref()
        .take(HEAD)
        .read_to_end(&mut head)
        .map_err(|error| input_error(path, None, error))?;
    Ok((
        pgokit_parse::text::read_all(&head[..])?,
        Cursor::new(head).chain(input),
    ))
}

/// The symbols, and the calls, which are empty without `--calls`.
pub(crate) fn read(flags: &Shared) -> Result<(Symbols, Calls)> {
    let symbols = read_symbols(&flags.symbols, flags.symbols_format)?;
    let calls = match &flags.calls {
        Some(path) => read_calls(path, flags.calls_format, &symbols)?,
        None => Calls::default(),
    };
    Ok((symbols, calls))
}

fn read_symbols(path: &Path, format: Option<SymbolsFormat>) -> Result<Symbols> {
    use code_layout::SymbolsFormat as Format;
    let (head, reader) = peek(path)?;
    let format = match format {
        None => Format::detect(&head),
        Some(SymbolsFormat::Tsv) => Format::Tsv,
        Some(SymbolsFormat::Elf) => Format::Elf,
        Some(SymbolsFormat::LldMap) => Format::LldMap,
        Some(SymbolsFormat::GnuMap) => Format::GnuMap,
        Some(SymbolsFormat::Crossgen2Map) => Format::Crossgen2Map,
        Some(SymbolsFormat::Crossgen2Csv) => Format::Crossgen2Csv,
    };
    if format == Format::Elf && !is_standard_stream(path) && path.is_file() {
        let bytes = pgokit_cli::map_input(path)?;
        return Symbols::from_elf(&bytes).map_err(in_file(path));
    }
    Symbols::read(reader, format).map_err(in_file(path))
}

fn read_calls(path: &Path, format: Option<CallsFormat>, symbols: &Symbols) -> Result<Calls> {
    use code_layout::CallsFormat as Format;
    let (head, reader) = peek(path)?;
    let format = match format {
        None if FileKind::detect(&head) == Some(FileKind::SampleProfile) => {
            return read_samples(path, reader, symbols);
        }
        None => Format::detect(&head),
        Some(CallsFormat::Sample) => return read_samples(path, reader, symbols),
        Some(CallsFormat::Lld) => Format::Lld,
        Some(CallsFormat::Callchain) => Format::Callchain,
        Some(CallsFormat::Callgrind) => Format::Callgrind,
        Some(CallsFormat::Fdata) => Format::Fdata,
        Some(CallsFormat::Folded) => Format::Folded,
    };
    Calls::read(reader, format).map_err(in_file(path))
}

fn read_samples(path: &Path, reader: impl Read + Send, symbols: &Symbols) -> Result<Calls> {
    let profile =
        Profile::read(reader).map_err(|error| input_error(path, error.position(), error.kind()))?;
    Calls::from_sample_profile(&profile, symbols).map_err(in_file(path))
}

/// The runs of all `--trace` files, if there are any.
pub(crate) fn read_startup<'s>(
    flags: &Shared,
    symbols: &'s Symbols,
) -> Result<Option<Startup<'s>>> {
    let mut startup = Startup::new(symbols);
    for path in &flags.trace {
        let traces = read_traces(path)?;
        startup
            .add(&path.to_string_lossy(), &traces)
            .map_err(in_file(path))?;
    }
    Ok((!flags.trace.is_empty()).then_some(startup))
}

fn read_traces(path: &Path) -> Result<Traces> {
    let (head, reader) = peek(path)?;
    let is_instr_profile =
        FileKind::detect(&head) == Some(FileKind::InstrProfile) || head.starts_with(b":");
    if !is_instr_profile {
        return Traces::read(reader).map_err(in_file(path));
    }
    let profile =
        instr_profile::Profile::read(reader).map_err(|error| library_error(path, &error))?;
    Traces::from_instr_profile(&profile).map_err(in_file(path))
}
