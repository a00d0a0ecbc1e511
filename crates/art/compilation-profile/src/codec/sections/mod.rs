//! Versions 015 and 016: a table of sections, each plain or compressed, applied in table order. See
//! ART's `ProfileCompilationInfo::Save` and `LoadInternal`.
//!
//! ```text
//! "pro\0" "015\0"   u32 number of sections, and for each:
//!   u32 type   u32 offset   u32 stored size   u32 inflated size (0 if it is stored plain)
//!
//! 0 dex list      u16 n, then n times:
//!                   u32 checksum   u32 type ids   u32 method ids   u16 key length   key
//! 1 descriptors   u16 n, then n times: u16 length   type descriptor
//! 2 classes       records of: u16 dex position   u16 count   type indices
//! 3 methods       records of: u16 dex position   u32 size of the rest   u16 flags in use
//!                             a bitmap for each of those but hot   region of hot methods
//! 5 no preload    classes that must not be preloaded, like section 2
//! ```
//!
//! Lists of indices hold the first and then differences. A type index at or past a dex's number of
//! type ids counts on into the descriptors, so no cache points into another dex. The sections of a
//! profile, with the canonical dump that they stand for:
//!
//! ```text
//! 0   0100  07000000 0a000000 05000000 0100 6b   dex k checksum=00000007 types=10 methods=5
//! 1   0100  0200 5b49                            type 10 is [I
//! 2   0000 0200  0400 0600                       class 4, and class 4 + 6: [I
//! 3   0000 0c000000 0300  02                     method 1 is S
//!     0100 0100  0200 01 0900                    method 1 is hot; inline 1 2 types 9
//! ```

pub(super) mod read;
mod table;
pub(super) mod write;
