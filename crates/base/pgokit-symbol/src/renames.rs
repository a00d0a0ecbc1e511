//! Remapping files, as LLVM's `SymbolRemapper` reads them.

use crate::error::{Error, ErrorKind};

/// One line of a remapping file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rename<'a> {
    /// The name in the inputs.
    pub old: &'a [u8],
    /// The name in the result.
    pub new: &'a [u8],
}

/// The lines `OLD NEW` of `text`. Blank lines and `#` comments are left out.
pub fn parse_renames(text: &[u8]) -> Result<Vec<Rename<'_>>, Error> {
    let mut renames = Vec::new();
    for (number, line) in pgokit_parse::text::lines(text) {
        let words = line.split(u8::is_ascii_whitespace);
        let words: Vec<&[u8]> = words.filter(|word| !word.is_empty()).collect();
        match words[..] {
            [] | [[b'#', ..], ..] => {}
            [old, new] => renames.push(Rename { old, new }),
            _ => return Err(Error::from(ErrorKind::Rename).at_line(number)),
        }
    }
    Ok(renames)
}
