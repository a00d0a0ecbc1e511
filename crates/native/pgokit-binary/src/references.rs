//! Code addresses that are stored as data or computed: jump tables and function pointers.

use std::ops::Range;

use object::{Object, ObjectSection, SectionKind};

use crate::Architecture;
use crate::elf::Elf;

/// The addresses within `code` that data or the dynamic symbol table holds, sorted.
pub(crate) fn stored(elf: &Elf<'_>, code: Range<u64>) -> Vec<u64> {
    let mut found = Vec::new();
    for section in elf.file.sections() {
        // A position-independent file keeps its pointers in the addends of its relocations.
        let is_table = matches!(section.name_bytes(), Ok(b".rela.dyn" | b".dynsym"));
        if is_table
            || matches!(
                section.kind(),
                SectionKind::Data | SectionKind::ReadOnlyData
            )
        {
            let words = section.data().unwrap_or_default().as_chunks::<8>().0.iter();
            found.extend(
                words
                    .map(|word| u64::from_le_bytes(*word))
                    .filter(|a| code.contains(a)),
            );
        }
    }
    found.sort_unstable();
    found.dedup();
    found
}

/// The addresses that the code in `bytes`, which starts at `address`, forms from its own position.
pub(crate) fn formed(architecture: Architecture, bytes: &[u8], address: u64) -> Vec<u64> {
    match architecture {
        // `lea r64, [rip + offset]`. Matching bytes spares decoding, and a stray match is harmless.
        Architecture::X86_64 => (memchr::memchr_iter(0x8d, bytes))
            .filter_map(|at| match *bytes.get(at.checked_sub(1)?..at + 6)? {
                [0x48 | 0x4c, _, mode, a, b, c, d] if mode & 0xc7 == 5 => {
                    let offset = i32::from_le_bytes([a, b, c, d]);
                    Some((address + at as u64 + 6).wrapping_add_signed(offset.into()))
                }
                _ => None,
            })
            .collect(),
        // `adr`, and `adrp` followed closely by an `add` to the same register.
        Architecture::Aarch64 => {
            let words: Vec<u32> = bytes
                .as_chunks()
                .0
                .iter()
                .map(|w| u32::from_le_bytes(*w))
                .collect();
            let form = |(index, &word): (usize, &u32)| {
                let offset = i64::from((word << 8) as i32 >> 13 << 2) | i64::from(word >> 29 & 3);
                let here = address + 4 * index as u64;
                let adds = |next: &&u32| *next & 0xffc0_03e0 == 0x9100_0000 | (word & 31) << 5;
                match word & 0x9f00_0000 {
                    0x1000_0000 => Some(here.wrapping_add_signed(offset)),
                    0x9000_0000 => {
                        let low = words[index..].iter().take(8).find(adds)? >> 10 & 0xfff;
                        Some((here & !0xfff).wrapping_add_signed(offset << 12) | u64::from(low))
                    }
                    _ => None,
                }
            };
            words.iter().enumerate().filter_map(form).collect()
        }
    }
}

/// The entries of a table of 32-bit offsets from its own `address`.
pub(crate) fn relative_table(bytes: &[u8], address: u64) -> impl Iterator<Item = u64> {
    let offsets = bytes
        .as_chunks()
        .0
        .iter()
        .map(|entry| i32::from_le_bytes(*entry));
    offsets.map(move |offset| address.wrapping_add_signed(offset.into()))
}
