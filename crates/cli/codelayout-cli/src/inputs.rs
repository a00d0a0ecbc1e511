//! Reads the symbols and the calls, and says how well they match.

use std::io::{Cursor, Read};
use std::path::Path;

use anyhow::Result;
use code_layout::{CallGraph, Calls, Symbols};
use pgokit_cli::{
    FileKind, input_error, is_standard_stream, library_error, note, open_input, warn,
};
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

pub(crate) fn read(flags: &Shared) -> Result<(Symbols, Calls)> {
    let symbols = read_symbols(&flags.symbols, flags.symbols_format)?;
    let calls = read_calls(&flags.calls, flags.calls_format, &symbols)?;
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

/// Says how much weight found no function, even if none.
pub(crate) fn note_unmatched(graph: &CallGraph<'_>) {
    let lost = graph.unresolved();
    let total = graph.total();
    let mut message = format!(
        "unmatched: {:.2}% of the calls ({} of {})",
        lost.percent_of(total),
        lost.calls,
        total.calls
    );
    let heaviest = graph.unknown_names().take(3);
    let names: Vec<_> = heaviest
        .map(|(name, _)| String::from_utf8_lossy(&name[..name.len().min(80)]))
        .collect();
    if !names.is_empty() {
        message += &format!("; most go to {}", names.join(", "));
    }
    if lost.calls > total.calls / 2 {
        warn(message);
    } else {
        note(message);
    }
}

pub(crate) fn warn_if_approximate(symbols: &Symbols) {
    if symbols.alignments_guessed() {
        warn(
            "the prediction is approximate: this input has no alignments; a link map from lld (-Wl,-Map=FILE) makes it exact",
        );
    }
}
