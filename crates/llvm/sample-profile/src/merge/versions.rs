//! Keeping rival versions of a function apart.
//!
//! Where checksums clash the first one wins, and a partial merge does not know what came before
//! its own inputs. So it keeps a list of versions for each function, such that adding those in
//! order does what adding the inputs in order would have done, to any earlier sum.

use smallvec::SmallVec;

use crate::storage::combine::Agreement;
use crate::storage::entry::Meta;
use crate::storage::store::View;
use crate::storage::table::Table;

/// Which version of a function a merge keeps when its inputs come from several builds. The samples
/// of the others are dropped, since their probes stand for other code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum KeepVersion {
    /// The one that is met first, as in LLVM.
    First,
    /// The last new one that is met. For inputs in order of age, that is the newest build's.
    Last,
}

/// The layer to add `new` to: that of an existing version, or the first without the function.
pub(super) fn layer_for(layers: &[Table], new: View<'_>) -> usize {
    let slots = layers.iter().map_while(|layer| layer.slot_of(new.key));
    let slots: SmallVec<[usize; 4]> = slots.collect();
    let checksum = Meta::of(new.body).checksum;
    // Whether a later version would meet `new` in the sum, so that their order matters. Versions
    // with another checksum never do, except that a checksum of 0 joins any that comes after it.
    let mut is_followed = false;
    for (layer, &slot) in slots.iter().enumerate().rev() {
        match layers[layer].agreement(slot, new.body) {
            Agreement::Settled => return layer,
            Agreement::Agrees if !is_followed => return layer,
            Agreement::Agrees | Agreement::Clashes => {
                let other = layers[layer].checksum(slot);
                is_followed |= checksum == 0 || other == 0 || other == checksum;
            }
        }
    }
    slots.len()
}
