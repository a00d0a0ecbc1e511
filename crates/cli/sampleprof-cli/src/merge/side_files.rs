//! The remapping file and the symbol list.

use std::path::Path;

use anyhow::Result;
use pgokit_cli::{input_error, read_text};
use pgokit_parse::Position;
use pgokit_parse::text::lines;
use sample_profile::{Name, ReadOptions};

/// Adds the lines `OLD NEW` of the file at `path` to `options`.
pub(super) fn add_renames(path: &Path, mut options: ReadOptions) -> Result<ReadOptions> {
    for (number, line) in lines(&read_text(path)?) {
        let words: Vec<&[u8]> = line
            .split(u8::is_ascii_whitespace)
            .filter(|word| !word.is_empty())
            .collect();
        match words[..] {
            [] | [[b'#', ..], ..] => {}
            [old, new] => options = options.rename(Name::new(old), Name::new(new)),
            _ => {
                return Err(input_error(
                    path,
                    Some(Position::Line(number)),
                    "expected two names, `OLD NEW`, with white space between them",
                ));
            }
        }
    }
    Ok(options)
}

/// The names in a symbol list, one a line.
pub(super) fn symbols(text: &[u8]) -> impl Iterator<Item = Name<'_>> {
    lines(text)
        .map(|(_, line)| line.trim_ascii())
        .filter(|line| !line.is_empty())
        .map(Name::new)
}
