//! Where indirect calls and jumps may lead.

use std::ops::Range;

use super::function::FunctionId;
use super::tables::Binary;
use crate::references;

impl<'a> Binary<'a> {
    /// The file's bytes from `address` to the end of its segment.
    pub(super) fn bytes_at(&self, address: u64) -> Option<&'a [u8]> {
        self.segments.iter().find_map(|segment| {
            let skip = address
                .checked_sub(segment.address)
                .filter(|&skip| skip < segment.size)?;
            let rest = self.image.bytes().get(segment.offset as usize..)?;
            rest.get(skip as usize..segment.size as usize)
        })
    }

    fn addresses_formed_in(&self, range: &Range<u64>) -> Vec<u64> {
        let bytes = self.bytes_at(range.start).unwrap_or_default();
        let bytes = bytes
            .get(..(range.end - range.start) as usize)
            .unwrap_or(bytes);
        references::formed(self.architecture(), bytes, range.start)
    }

    fn pointers(&self) -> &[Vec<u64>; 2] {
        self.pointers.get_or_init(|| {
            let span = self.code.span();
            let mut formed = self.addresses_formed_in(&span);
            formed.retain(|address| span.contains(address));
            formed.sort_unstable();
            [references::stored(&self.elf, span), formed]
        })
    }

    /// Whether a function seems to be called through a pointer or from another file.
    pub fn is_address_taken(&self, id: FunctionId) -> bool {
        let is_taken = |entry| {
            self.pointers()
                .iter()
                .any(|all| all.binary_search(entry).is_ok())
        };
        self.function(id).entries.iter().any(is_taken)
    }

    /// Where a function's indirect jumps seem to lead within it, sorted. The tables of AArch64
    /// `switch` statements are not found.
    pub fn jump_table_targets(&self, id: FunctionId) -> Vec<u64> {
        let function = self.function(id);
        let is_inside = |address: &u64| {
            function.ranges.iter().any(|r| r.contains(address))
                && self.instruction(*address).is_some()
        };
        let mut tables: Vec<u64> = function
            .ranges
            .iter()
            .flat_map(|r| self.addresses_formed_in(r))
            .collect();
        tables.sort_unstable();
        tables.dedup();
        let mut targets = Vec::new();
        for (index, &table) in tables.iter().enumerate() {
            let room = tables
                .get(index + 1)
                .map_or(usize::MAX, |next| (next - table) as usize / 4);
            let entries =
                references::relative_table(self.bytes_at(table).unwrap_or_default(), table);
            targets.extend(entries.take(room).take_while(is_inside));
        }
        let stored = &self.pointers()[0];
        for range in &function.ranges {
            let from = stored[stored.partition_point(|&address| address <= range.start)..].iter();
            targets.extend(
                from.take_while(|&&address| address < range.end)
                    .filter(|a| is_inside(a)),
            );
        }
        targets.sort_unstable();
        targets.dedup();
        targets
    }
}
