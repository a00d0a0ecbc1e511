//! From an address to its file and line.

use std::rc::Rc;

use super::tables::Binary;
use crate::SourceFile;

/// A line of a source file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceLine {
    /// The file.
    pub file: Rc<SourceFile>,
    /// The line's number, from 1.
    pub line: u32,
}

impl Binary<'_> {
    /// The line that the instruction at `address` comes from, in the innermost inlined function.
    /// Code that the compiler made up has none.
    pub fn source_line(&mut self, address: u64) -> Option<SourceLine> {
        self.function_at(address)?;
        let subprogram = self.piece(address)?.subprogram?;
        let line = self.attempt(|this| this.dwarf()?.line(subprogram, address))?;
        let file = self.attempt(|this| this.dwarf()?.file(subprogram, address))??;
        (line != 0).then_some(SourceLine { file, line })
    }
}
