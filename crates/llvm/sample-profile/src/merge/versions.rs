//! Deciding which records a partial merge may add up.
//!
//! Where checksums clash the first one wins, and a partial merge does not know what came before
//! its own inputs. So it keeps a list of versions for each function, such that adding those in
//! order does what adding the inputs in order would have done, to any earlier sum.

use std::cmp::Ordering;

use crate::storage::{Entry, Meta, Table, View, records};

/// The layer to add `new` to: that of an existing version, or the first without the function.
pub(super) fn layer_for(layers: &[Table], new: View<'_>) -> usize {
    let versions: smallvec::SmallVec<[&[Entry]; 4]> = layers
        .iter()
        .map_while(|layer| Some(layer.find(new.key)?.body))
        .collect();
    let checksum = Meta::of(new.body).checksum;
    // Whether a later version would meet `new` in the sum, so that their order matters. Versions
    // with another checksum never do, except that a checksum of 0 joins any that comes after it.
    let mut is_followed = false;
    for (layer, version) in versions.iter().enumerate().rev() {
        match compare(version, new.body) {
            Fit::Within => return layer,
            Fit::Agrees if !is_followed => return layer,
            _ => {
                is_followed |= checksum == 0 || [0, checksum].contains(&Meta::of(version).checksum)
            }
        }
    }
    versions.len()
}

enum Fit {
    /// Some record is in both, with different checksums.
    Clashes,
    /// The records that are in both have the same checksums.
    Agrees,
    /// They agree, and the version has already settled the checksum of every new record.
    Within,
}

fn compare(version: &[Entry], new: &[Entry]) -> Fit {
    let (mut theirs, mut fit) = (records(version).peekable(), Fit::Within);
    for ours in records(new) {
        let order = |other: &[Entry]| {
            (ours[0].depth(), other[0].rank()).cmp(&(other[0].depth(), ours[0].rank()))
        };
        while theirs
            .next_if(|other| order(other) == Ordering::Less)
            .is_some()
        {}
        match theirs
            .next_if(|other| order(other) == Ordering::Equal)
            .map(|other| Meta::of(other).checksum)
        {
            Some(checksum) if checksum != Meta::of(ours).checksum => return Fit::Clashes,
            None | Some(0) => fit = Fit::Agrees,
            Some(_) => {}
        }
    }
    fit
}
