//! Writing outputs, where `-` is standard output.

use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Context;
use pgokit_fs::AtomicFile;
use serde::Serialize;

use crate::input::is_standard_stream;

static WAS_CUT_OFF: AtomicBool = AtomicBool::new(false);

/// Whether a pipe closed before all of some output was written.
pub fn output_was_cut_off() -> bool {
    WAS_CUT_OFF.load(Ordering::Relaxed)
}

/// Lets `write` fill a buffered output. A file is replaced only once all has gone well.
///
/// A pipe whose reader has gone is no error. The command goes on to its other outputs and ends
/// with its own exit code, so that a verdict survives `| head`.
pub fn write_output(
    path: &Path,
    write: impl FnOnce(&mut (dyn Write + Send)) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    if is_standard_stream(path) {
        return write_stdout(write);
    }
    #[cfg(unix)]
    pgokit_fs::remove_temporary_files_on_signals();
    let attempt = || {
        let mut file = AtomicFile::create(path)?;
        write_buffered(&mut file, write)?;
        anyhow::Ok(file.commit()?)
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}

/// Like [`write_output`], to standard output.
pub fn write_stdout(
    write: impl FnOnce(&mut (dyn Write + Send)) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    write_buffered(io::stdout(), write)
}

fn write_buffered(
    out: impl Write + Send,
    write: impl FnOnce(&mut (dyn Write + Send)) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let watched = PipeWatch {
        out,
        is_closed: false,
    };
    let mut out = BufWriter::with_capacity(1 << 16, watched);
    let result = write(&mut out).and_then(|()| Ok(out.flush()?));
    if out.get_ref().is_closed {
        WAS_CUT_OFF.store(true, Ordering::Relaxed);
        return Ok(());
    }
    result
}

/// Notices a closed pipe, however the code that writes to it wraps the error.
struct PipeWatch<W> {
    out: W,
    is_closed: bool,
}

impl<W> PipeWatch<W> {
    fn watch<T>(&mut self, result: io::Result<T>) -> io::Result<T> {
        if let Err(error) = &result {
            self.is_closed |= error.kind() == io::ErrorKind::BrokenPipe;
        }
        result
    }
}

impl<W: Write> Write for PipeWatch<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let result = self.out.write(bytes);
        self.watch(result)
    }

    fn flush(&mut self) -> io::Result<()> {
        let result = self.out.flush();
        self.watch(result)
    }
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
