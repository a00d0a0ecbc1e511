//! Writing unsigned LEB128. [`Cursor`](crate::Cursor) reads it.

/// Appends `value` to `out`.
#[inline]
pub fn push(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

/// The number of bytes that [`push`] appends for `value`.
#[inline]
pub fn len(value: u64) -> usize {
    (value | 1).ilog2() as usize / 7 + 1
}
