//! The lists of counts by address that llvm-profgen's and simpleperf's text formats share.

use std::iter::Peekable;

use address_profile::AddressCounts;
use bstr::ByteSlice;

use crate::{Error, ErrorKind};

pub(crate) fn number<T: std::str::FromStr>(text: &[u8]) -> Option<T> {
    text.trim_ascii().to_str().ok()?.parse().ok()
}

pub(crate) fn address(text: &[u8], base: u64) -> Option<u64> {
    let text = text.trim_ascii().to_str().ok()?;
    let digits = text
        .strip_prefix("0x")
        .or(text.strip_prefix("0X"))
        .unwrap_or(text);
    Some(u64::from_str_radix(digits, 16).ok()?.wrapping_add(base))
}

type NumberedLines<'t> = Box<dyn Iterator<Item = (u64, &'t [u8])> + 't>;

/// The lines of a file that are neither empty nor `#` comments.
pub(crate) struct CountLines<'t> {
    lines: Peekable<NumberedLines<'t>>,
    number: u64,
    /// Added to every address.
    base: u64,
}

impl<'t> CountLines<'t> {
    pub(crate) fn new(text: &'t [u8], base: u64) -> Self {
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        let lines = pgokit_parse::text::lines(text).map(|(n, line)| (n, line.trim_ascii()));
        let lines = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with(b"#"));
        let lines: NumberedLines<'t> = Box::new(lines);
        Self {
            lines: lines.peekable(),
            number: 1,
            base,
        }
    }

    pub(crate) fn peek(&mut self) -> Option<&'t [u8]> {
        self.lines.peek().map(|line| line.1)
    }

    /// Takes the next line if it starts with `prefix`, and gives the rest of it.
    pub(crate) fn after(&mut self, prefix: &[u8]) -> Option<&'t [u8]> {
        let (_, line) = self.lines.next_if(|(_, line)| line.starts_with(prefix))?;
        Some(line[prefix.len()..].trim_ascii())
    }

    pub(crate) fn line<T>(
        &mut self,
        expected: &'static str,
        parse: impl FnOnce(&[u8]) -> Option<T>,
    ) -> Result<T, Error> {
        let line = self.lines.next();
        self.number = line.map_or(self.number + 1, |line| line.0);
        line.and_then(|line| parse(line.1))
            .ok_or_else(|| Error::from(ErrorKind::Expected(expected)).at_line(self.number))
    }

    pub(crate) fn ranges(&mut self, counts: &mut AddressCounts) -> Result<(), Error> {
        let base = self.base;
        for _ in 0..self.line("the number of ranges", number::<u64>)? {
            let range = |line: &[u8]| pair(line, "-", base).filter(|(a, b, _)| a <= b);
            let (first, last, count) = self.line("a rising range, FIRST-LAST:COUNT", range)?;
            counts.add_range(first, last, count);
        }
        Ok(())
    }

    /// Passes over a list of ranges, of which only the first is parsed.
    pub(crate) fn skip_ranges(&mut self) -> Option<()> {
        let count: usize = number(self.lines.next()?.1)?;
        if count > 0 {
            pair(self.peek()?, "-", 0)?;
            self.lines.nth(count - 1)?;
        }
        Some(())
    }

    /// Single addresses, as ranges of one instruction.
    pub(crate) fn addresses(&mut self, counts: &mut AddressCounts) -> Result<(), Error> {
        let base = self.base;
        for _ in 0..self.line("the number of addresses", number::<u64>)? {
            let (at, count) = self.line("an address, ADDRESS:COUNT", |line| single(line, base))?;
            counts.add_range(at, at, count);
        }
        Ok(())
    }

    pub(crate) fn branches(&mut self, counts: &mut AddressCounts) -> Result<(), Error> {
        let base = self.base;
        for _ in 0..self.line("the number of branches", number::<u64>)? {
            let (from, to, count) =
                self.line("a branch, FROM->TO:COUNT", |line| pair(line, "->", base))?;
            counts.add_branch(from, to, count);
        }
        Ok(())
    }
}

pub(crate) fn single(line: &[u8], base: u64) -> Option<(u64, u64)> {
    let (at, count) = line.split_once_str(":")?;
    Some((address(at, base)?, number(count)?))
}

fn pair(line: &[u8], joint: &str, base: u64) -> Option<(u64, u64, u64)> {
    let (pair, count) = line.split_once_str(":")?;
    let (a, b) = pair.split_once_str(joint)?;
    Some((address(a, base)?, address(b, base)?, number(count)?))
}
