//! Sorting by long keys that lie far apart in memory.

/// The numbers in `items`, in the order of their keys, which must be distinct.
///
/// A key is a series of digits. `digit(item, place)` gives one, and 0 past the key's end. Items are
/// sorted by their first digits, then those that tie by their second, and so on. Comparing whole
/// keys instead would miss the cache in most comparisons, and take twice as long.
pub(crate) fn by_digits(
    items: impl Iterator<Item = usize>,
    digit: impl Fn(usize, usize) -> u128 + Sync,
) -> Vec<usize> {
    let mut order: Vec<_> = items.map(|item| (digit(item, 0), item)).collect();
    pgokit_parallel::sort_by(&mut order, |a, b| a.0.cmp(&b.0));
    let ties = order.chunk_by_mut(|a, b| a.0 == b.0);
    pgokit_parallel::map(ties.filter(|tie| tie.len() > 1).collect(), |tie| {
        let mut pending = vec![(tie, 1)];
        while let Some((tie, place)) = pending.pop() {
            for (next_digit, item) in tie.iter_mut() {
                *next_digit = digit(*item, place);
            }
            tie.sort_unstable_by_key(|&(digit, _)| digit);
            for tie in tie.chunk_by_mut(|a, b| a.0 == b.0) {
                if tie.len() > 1 && tie[0].0 != 0 {
                    pending.push((tie, place + 1));
                }
            }
        }
    });
    order.into_iter().map(|(_, item)| item).collect()
}
