//! Opening inputs, where `-` is standard input.

use std::io::{self, Read};
use std::path::Path;

use crate::diagnostics::input_error;

/// Whether `path` is `-`.
pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Opens a file or standard input. The bytes are neither buffered nor decoded.
pub fn open_input(path: &Path) -> anyhow::Result<Box<dyn Read + Send>> {
    if is_standard_stream(path) {
        return Ok(Box::new(io::stdin()));
    }
    Ok(Box::new(
        pgokit_fs::open(path).map_err(|error| input_error(path, None, error))?,
    ))
}

/// All of a text input, decoded.
pub fn read_text(path: &Path) -> anyhow::Result<Vec<u8>> {
    pgokit_parse::text::read_all(open_input(path)?).map_err(|error| input_error(path, None, error))
}
