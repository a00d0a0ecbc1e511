//! Writing outputs, where `-` is standard output.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::Context;
use pgokit_fs::AtomicFile;
use serde::Serialize;

use crate::is_standard_stream;

/// Lets `write` fill a buffered output. A file is replaced only once all has gone well.
pub fn write_output(
    path: &Path,
    write: impl FnOnce(&mut (dyn Write + Send)) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    if is_standard_stream(path) {
        return write_stdout(write);
    }
    let attempt = || {
        let mut file = AtomicFile::create(path)?;
        buffered(&mut file, write)?;
        anyhow::Ok(file.commit()?)
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}

/// Lets `write` fill buffered standard output.
pub fn write_stdout(
    write: impl FnOnce(&mut (dyn Write + Send)) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    buffered(io::stdout(), write)
}

fn buffered(
    out: impl Write + Send,
    write: impl FnOnce(&mut (dyn Write + Send)) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    write(&mut out)?;
    Ok(out.flush()?)
}

/// Writes the struct `report` as a JSON object that starts with `"schema": "pgokit.NAME"` and
/// `"version"`. Adding a field keeps the version; changing or removing one raises it.
pub fn write_json(
    path: &Path,
    name: &str,
    version: u32,
    report: &impl Serialize,
) -> anyhow::Result<()> {
    #[derive(Serialize)]
    struct Envelope<'a, T> {
        schema: String,
        version: u32,
        #[serde(flatten)]
        report: &'a T,
    }
    write_output(path, |out| {
        let envelope = Envelope {
            schema: format!("pgokit.{name}"),
            version,
            report,
        };
        serde_json::to_writer_pretty(&mut *out, &envelope).map_err(io::Error::from)?;
        Ok(writeln!(out)?)
    })
}
