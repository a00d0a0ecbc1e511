//! Where the statements of functions begin.

use std::collections::BTreeMap;
use std::ops::Range;

use super::function::FunctionId;
use super::tables::Binary;
use crate::Statement;
use crate::dwarf::Subprogram;

impl Binary<'_> {
    /// The statements of each of `functions` that GCC compiled, by address. Other compilers do not
    /// mark them.
    pub fn statements(
        &mut self,
        functions: impl IntoIterator<Item = FunctionId>,
    ) -> BTreeMap<FunctionId, Vec<Statement>> {
        let mut pieces = Vec::new();
        for id in functions {
            for range in self.function(id).ranges.clone() {
                pieces.extend(
                    self.marked_subprogram(range.start)
                        .map(|of| (id, of, range)),
                );
            }
        }
        let code = pieces
            .iter()
            .map(|(_, of, range)| (*of, Range::clone(range)));
        let markers = self
            .attempt(|this| this.dwarf()?.markers(code))
            .unwrap_or_default();
        let mut found = BTreeMap::<FunctionId, Vec<Statement>>::new();
        for (id, of, range) in pieces {
            let statements = markers.place(of, range, &self.sites[&of].extents);
            found.entry(id).or_default().extend(statements);
        }
        found
    }

    /// The subprogram at `address`, with its scopes decoded, if it can have markers.
    fn marked_subprogram(&mut self, address: u64) -> Option<Subprogram> {
        self.site(address)?;
        let of = self.piece(address)?.subprogram?;
        (!self.sites.get(&of)?.extents.is_empty()).then_some(of)
    }
}
