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
