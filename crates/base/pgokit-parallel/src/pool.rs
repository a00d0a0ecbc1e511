//! Operations on the current rayon pool, each with a single-threaded equivalent.

use std::cmp::Ordering;

#[cfg(feature = "threads")]
use rayon::prelude::*;

/// The size of the current rayon pool, or 1 without the `threads` feature.
pub fn threads() -> usize {
    #[cfg(feature = "threads")]
    return rayon::current_num_threads();
    #[cfg(not(feature = "threads"))]
    1
}

/// Sorts `items`. The sort is unstable, so `compare` must break every tie.
pub fn sort_by<T: Send>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering + Sync) {
    #[cfg(feature = "threads")]
    items.par_sort_unstable_by(compare);
    #[cfg(not(feature = "threads"))]
    items.sort_unstable_by(compare);
}

/// Applies `work` to each of `items`, and gives the results in the same order.
pub fn map<T: Send, U: Send>(items: Vec<T>, work: impl Fn(T) -> U + Sync + Send) -> Vec<U> {
    #[cfg(feature = "threads")]
    let items = items.into_par_iter();
    #[cfg(not(feature = "threads"))]
    let items = items.into_iter();
    items.map(work).collect()
}

/// Runs two closures, at the same time if a thread is free.
pub fn join<A: Send, B: Send>(
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    #[cfg(feature = "threads")]
    return rayon::join(first, second);
    #[cfg(not(feature = "threads"))]
    (first(), second())
}
