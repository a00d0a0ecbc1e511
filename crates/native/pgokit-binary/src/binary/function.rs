//! The functions of a binary.

use std::ops::Range;

use crate::ScopeId;
use crate::dwarf::Subprogram;

/// Names a [`Function`] of one [`Binary`](crate::Binary).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId(pub(super) u32);

/// All the out-of-line code that goes by one name: a profile cannot tell namesakes apart.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Function<'a> {
    /// The canonical linkage name.
    pub name: &'a [u8],
    /// Its pieces, by address.
    pub ranges: Vec<Range<u64>>,
    /// The addresses at which it is called.
    pub entries: Vec<u64>,
    /// Whether its symbol is mangled while the debug info gives only a short name, under which
    /// no compiler will find it in a profile.
    pub lacks_linkage_name: bool,
    pub(super) probe_scopes: Option<Vec<ScopeId>>,
}

pub(super) struct Piece {
    pub(super) end: u64,
    pub(super) function: FunctionId,
    pub(super) subprogram: Option<Subprogram>,
}
