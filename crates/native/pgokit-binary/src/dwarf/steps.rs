//! A value for every address.

use std::cell::Cell;

/// A step function of the address.
pub(crate) struct Steps<T> {
    /// Each value with the address from which it holds, by address.
    steps: Box<[(u64, T)]>,
    /// The step that was last found. Most look-ups go through a function instruction by
    /// instruction, and so want this step or the next.
    recent: Cell<usize>,
}

impl<T: Copy + Default> Steps<T> {
    pub(super) fn new(steps: Vec<(u64, T)>) -> Self {
        Self {
            steps: steps.into(),
            recent: Cell::new(0),
        }
    }

    /// The value at `address`; the default before the first step.
    #[inline]
    pub(crate) fn at(&self, address: u64) -> T {
        const NEAR: usize = 8;
        let recent = self.recent.get();
        let has_begun = |step: &(u64, T)| step.0 <= address;
        let begun = match self.steps[recent..].first_chunk::<NEAR>() {
            Some(near) if has_begun(&near[0]) && !has_begun(&near[NEAR - 1]) => {
                recent + near.iter().filter(|step| has_begun(step)).count()
            }
            _ => self.steps.partition_point(has_begun),
        };
        let Some(index) = begun.checked_sub(1) else {
            return T::default();
        };
        self.recent.set(index);
        self.steps[index].1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_order_of_look_ups_does_not_matter() {
        let steps = Steps::new((1..40).map(|step| (10 * step, step)).collect());
        for stride in [1, 7, 69, 71, 419] {
            for address in (0..420).map(|index| index * stride % 420) {
                assert_eq!(steps.at(address), (address / 10).min(39));
            }
        }
    }
}
