//! A private copy of a stopped process's memory, fetched page by page.

use std::io::IoSliceMut;

use foldhash::HashMap;
use nix::sys::uio::{RemoteIoVec, process_vm_readv};
use nix::unistd::Pid;

const PAGE: usize = 4096;
const RECENT: usize = 256;

pub(super) struct Memory {
    thread: Pid,
    /// Kept from one trace to the next, so that filling it causes no page faults.
    bytes: Vec<u8>,
    /// Where each page starts in `bytes`.
    pages: HashMap<u64, usize>,
    recent: [(u64, usize); RECENT],
}

impl Memory {
    pub(super) fn new() -> Self {
        Self {
            thread: Pid::from_raw(0),
            bytes: Vec::new(),
            pages: HashMap::default(),
            recent: [(u64::MAX, 0); RECENT],
        }
    }

    /// Forgets all pages, and fetches them from `thread` from now on.
    pub(super) fn reset(&mut self, thread: Pid) {
        (self.thread, self.recent) = (thread, [(u64::MAX, 0); RECENT]);
        self.pages.clear();
    }

    /// The bytes from `address` to the end of its page.
    #[inline]
    pub(super) fn rest_of_page(&mut self, address: u64) -> Option<&mut [u8]> {
        let page = address / PAGE as u64;
        let start = match self.recent[page as usize % RECENT] {
            (known, start) if known == page => start,
            _ => self.fetch(page)?,
        };
        self.bytes
            .get_mut(start + address as usize % PAGE..start + PAGE)
    }

    #[cold]
    fn fetch(&mut self, page: u64) -> Option<usize> {
        let next = self.pages.len() * PAGE;
        let start = self.pages.get(&page).copied().unwrap_or(next);
        if start == next {
            self.bytes.resize(self.bytes.len().max(start + PAGE), 0);
            let local = &mut [IoSliceMut::new(&mut self.bytes[start..start + PAGE])];
            process_vm_readv(
                self.thread,
                local,
                &[RemoteIoVec {
                    base: page as usize * PAGE,
                    len: PAGE,
                }],
            )
            .ok()?;
            self.pages.insert(page, start);
        }
        self.recent[page as usize % RECENT] = (page, start);
        Some(start)
    }

    pub(super) fn read(&mut self, mut address: u64, mut into: &mut [u8]) -> Option<()> {
        while !into.is_empty() {
            let page = self.rest_of_page(address)?;
            let part = into.split_off_mut(..page.len().min(into.len()))?;
            part.copy_from_slice(&page[..part.len()]);
            address = address.wrapping_add(part.len() as u64);
        }
        Some(())
    }

    pub(super) fn write(&mut self, mut address: u64, mut from: &[u8]) -> Option<()> {
        while !from.is_empty() {
            let page = self.rest_of_page(address)?;
            let part = from.split_off(..page.len().min(from.len()))?;
            page[..part.len()].copy_from_slice(part);
            address = address.wrapping_add(part.len() as u64);
        }
        Some(())
    }

    /// A number of up to eight bytes.
    #[inline]
    pub(super) fn load(&mut self, address: u64, size: u8) -> Option<u64> {
        if let Some(word) = self.rest_of_page(address)?.first_chunk() {
            return Some(u64::from_le_bytes(*word) & mask(size));
        }
        let mut word = [0; 8];
        self.read(address, word.get_mut(..size.into())?)?;
        Some(u64::from_le_bytes(word))
    }

    #[inline]
    pub(super) fn store(&mut self, address: u64, size: u8, value: u64) -> Option<()> {
        if let Some(word) = self.rest_of_page(address)?.first_chunk_mut() {
            *word = (u64::from_le_bytes(*word) & !mask(size) | value & mask(size)).to_le_bytes();
            return Some(());
        }
        self.write(address, value.to_le_bytes().get(..size.into())?)
    }
}

/// The low `size` bytes.
#[inline]
pub(super) fn mask(size: u8) -> u64 {
    u64::MAX.wrapping_shr(64_u32.wrapping_sub(8 * u32::from(size)))
}

/// The low `size` bytes of `value` as a signed number.
#[inline]
pub(super) fn signed(value: u64, size: u8) -> i64 {
    let spare = 64_u32.wrapping_sub(8 * u32::from(size));
    (value as i64).wrapping_shl(spare).wrapping_shr(spare)
}
