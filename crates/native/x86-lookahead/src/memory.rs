//! A private copy of a process's memory, fetched page by page.

use foldhash::HashMap;

/// The unit in which memory is fetched.
pub const PAGE_SIZE: usize = 4096;
/// The size of the direct-mapped cache in front of the table of pages.
const RECENT: usize = 256;

/// The memory of the thread whose branches are predicted. It is only ever read.
pub trait Memory {
    /// Fills `page` from `address`, a multiple of [`PAGE_SIZE`]. Gives false if that cannot be read.
    fn read_page(&mut self, address: u64, page: &mut [u8; PAGE_SIZE]) -> bool;
}

pub(crate) struct Pages<M> {
    pub(crate) source: M,
    /// Kept from one run to the next, so that filling it causes no page faults.
    copies: Vec<[u8; PAGE_SIZE]>,
    /// For each page's number, its index in `copies`.
    indexes: HashMap<u64, usize>,
    recent: [(u64, usize); RECENT],
    /// For aligned words that were written with unknown values, a bit for each such byte.
    unknown: HashMap<u64, u8>,
}

impl<M: Memory> Pages<M> {
    pub(crate) fn new(source: M) -> Self {
        Self {
            source,
            copies: Vec::new(),
            indexes: HashMap::default(),
            recent: [(u64::MAX, 0); RECENT],
            unknown: HashMap::default(),
        }
    }

    pub(crate) fn forget(&mut self) {
        self.recent = [(u64::MAX, 0); RECENT];
        self.indexes.clear();
        self.unknown.clear();
    }

    /// The bytes from `address` to the end of its page.
    #[inline]
    fn rest_of_page(&mut self, address: u64) -> Option<&mut [u8]> {
        let page = address / PAGE_SIZE as u64;
        let index = match self.recent[page as usize % RECENT] {
            (known, index) if known == page => index,
            _ => self.fetch(page)?,
        };
        Some(&mut self.copies.get_mut(index)?[address as usize % PAGE_SIZE..])
    }

    #[cold]
    fn fetch(&mut self, page: u64) -> Option<usize> {
        let next = self.indexes.len();
        let index = self.indexes.get(&page).copied().unwrap_or(next);
        if index == next {
            if next == self.copies.len() {
                self.copies.push([0; PAGE_SIZE]);
            }
            if !self
                .source
                .read_page(page * PAGE_SIZE as u64, &mut self.copies[next])
            {
                return None;
            }
            self.indexes.insert(page, index);
        }
        self.recent[page as usize % RECENT] = (page, index);
        Some(index)
    }

    /// Reads bytes, be they known or not.
    pub(crate) fn read(&mut self, mut address: u64, mut into: &mut [u8]) -> Option<()> {
        while !into.is_empty() {
            let page = self.rest_of_page(address)?;
            let part = into.split_off_mut(..page.len().min(into.len()))?;
            part.copy_from_slice(&page[..part.len()]);
            address = address.wrapping_add(part.len() as u64);
        }
        Some(())
    }

    /// Writes up to 32 bytes. `unknown` has a bit for each one whose value is not known.
    pub(crate) fn write(&mut self, mut address: u64, mut from: &[u8], unknown: u32) -> Option<()> {
        if unknown != 0 || !self.unknown.is_empty() {
            self.mark(address, from.len(), unknown);
        }
        while !from.is_empty() {
            let page = self.rest_of_page(address)?;
            let part = from.split_off(..page.len().min(from.len()))?;
            page[..part.len()].copy_from_slice(part);
            address = address.wrapping_add(part.len() as u64);
        }
        Some(())
    }

    fn mark(&mut self, address: u64, length: usize, unknown: u32) {
        let mut written = ((1_u64 << length) - 1) << (address % 8);
        let mut unknown = u64::from(unknown) << (address % 8) & written;
        let mut word = address / 8;
        while written != 0 {
            let old = self.unknown.remove(&word).unwrap_or(0);
            let new = old & !(written as u8) | unknown as u8;
            if new != 0 {
                self.unknown.insert(word, new);
            }
            written >>= 8;
            unknown >>= 8;
            word += 1;
        }
    }

    /// A bit for each of up to 32 bytes whose value is not known.
    #[inline]
    pub(crate) fn unknown_bytes(&self, address: u64, length: usize) -> u32 {
        if self.unknown.is_empty() {
            return 0;
        }
        let mut bits = 0;
        for index in 0..(address % 8 + length as u64).div_ceil(8) {
            let word = self.unknown.get(&(address / 8 + index));
            bits |= u64::from(word.copied().unwrap_or(0)) << (8 * index);
        }
        (bits >> (address % 8) & ((1 << length) - 1)) as u32
    }

    /// A number of up to eight bytes, if it is known.
    #[inline]
    pub(crate) fn load(&mut self, address: u64, size: u8) -> Option<u64> {
        if self.unknown_bytes(address, size.into()) != 0 {
            return None;
        }
        if let Some(word) = self.rest_of_page(address)?.first_chunk() {
            return Some(u64::from_le_bytes(*word) & mask(size));
        }
        let mut word = [0; 8];
        self.read(address, word.get_mut(..size.into())?)?;
        Some(u64::from_le_bytes(word))
    }

    #[inline]
    pub(crate) fn store(&mut self, address: u64, size: u8, value: u64) -> Option<()> {
        if self.unknown.is_empty()
            && let Some(word) = self.rest_of_page(address)?.first_chunk_mut()
        {
            *word = (u64::from_le_bytes(*word) & !mask(size) | value & mask(size)).to_le_bytes();
            return Some(());
        }
        self.write(address, value.to_le_bytes().get(..size.into())?, 0)
    }
}

/// The low `size` bytes.
#[inline]
pub(crate) fn mask(size: u8) -> u64 {
    u64::MAX.wrapping_shr(64_u32.wrapping_sub(8 * u32::from(size)))
}

/// The low `size` bytes of `value` as a signed number.
#[inline]
pub(crate) fn signed(value: u64, size: u8) -> i64 {
    let spare = 64_u32.wrapping_sub(8 * u32::from(size));
    (value as i64).wrapping_shl(spare).wrapping_shr(spare)
}
