//! Reads the symbols and the calls, and says how well they match.

use std::collections::HashMap;
use std::io::{Cursor, Read};
use std::path::Path;

use anyhow::Result;
use code_layout::{CallGraph, Calls, Symbols};
use pgokit_cli::{FileKind, input_error, is_standard_stream, note, open_input, warn};
use sample_profile::{Name, Profile};

use crate::flags::{CallsFormat, Shared, SymbolsFormat};

/// Names the file in an error of the library.
pub(crate) fn in_file(path: &Path) -> impl Fn(code_layout::Error) -> anyhow::Error {
    move |error| input_error(path, error.position(), error.kind())
}

/// The decoded start of an input, and a reader of all of it.
fn peek(path: &Path) -> Result<(Vec<u8>, impl Read + Send + use<>)> {
    const HEAD: u64 = 1 << 16;
    let (mut input, mut head) = (open_input(path)?, Vec::new());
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
    if symbols.list().is_empty() {
        warn(format_args!("{} has no functions", flags.symbols.display()));
    }
    if calls.total() == 0 {
        warn(format_args!("{} has no calls", flags.calls.display()));
    }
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
    let is_hash = |name: Name<'_>| name.to_text().iter().all(u8::is_ascii_digit);
    // A profile written with MD5 names has only hashes, so the program's names are hashed too.
    let mut hashed = HashMap::new();
    if profile.names().any(is_hash) {
        let names = || symbols.list().iter().map(code_layout::Symbol::link_name);
        let shortened = [&b".llvm."[..], b".__uniq."].map(|marker| {
            names().filter_map(move |name| {
                Some(
                    &name[..name
                        .windows(marker.len())
                        .position(|window| window == marker)?],
                )
            })
        });
        hashed.extend(
            names()
                .chain(shortened.into_iter().flatten())
                .map(|name| (Name::new(name).guid(), name)),
        );
    }
    let pairs = profile.call_edges().into_iter().map(|edge| {
        let [caller, callee] = [edge.caller, edge.callee].map(|name| {
            let known = is_hash(name).then(|| hashed.get(&name.guid())).flatten();
            known.map_or_else(|| name.to_text(), |&name| name.into())
        });
        (caller, callee, edge.count)
    });
    Calls::from_pairs(pairs).map_err(in_file(path))
}

/// Says how much weight found no function, even if none.
pub(crate) fn note_unmatched(graph: &CallGraph<'_>) {
    let (lost, total) = (graph.unresolved(), graph.total());
    let names: Vec<_> = graph
        .unknown_names()
        .take(3)
        .map(|(name, _)| String::from_utf8_lossy(&name[..name.len().min(80)]))
        .collect();
    let examples = if names.is_empty() {
        String::new()
    } else {
        format!("; most go to {}", names.join(", "))
    };
    let message = format!(
        "unmatched: {:.2}% of the calls ({} of {}){examples}",
        lost.percent_of(total),
        lost.calls,
        total.calls
    );
    if lost.calls > total.calls / 2 {
        warn(message)
    } else {
        note(message)
    }
}
