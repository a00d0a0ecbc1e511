//! Numbers and quotations in text.

use std::io::{self, Cursor};

#[inline]
pub(crate) fn push_decimal(out: &mut Vec<u8>, value: u64) {
    match value {
        0..10 => out.push(b'0' + value as u8),
        _ => out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes()),
    }
}

/// The start of `text`, quoted and escaped for a message.
pub(crate) fn excerpt(text: &[u8]) -> String {
    const SHOWN: usize = 60;
    if text.len() > SHOWN {
        format!("{:?}...", bstr::BStr::new(&text[..SHOWN]))
    } else {
        format!("{:?}", bstr::BStr::new(text))
    }
}

/// What `write` produces, cut short with `...` after 4 KiB.
pub(crate) fn shortened(write: impl FnOnce(&mut dyn io::Write) -> io::Result<()>) -> String {
    let mut buffer = Cursor::new([0; 4096]);
    // Writing fails once the buffer is full.
    let ending = if write(&mut buffer).is_ok() {
        ""
    } else {
        "..."
    };
    let text = &buffer.get_ref()[..buffer.position() as usize];
    format!("{}{ending}", String::from_utf8_lossy(text))
}

/// `part / whole`, or 0 if `whole` is 0.
pub(crate) fn fraction(part: u64, whole: u64) -> f64 {
    if whole == 0 {
        0.0
    } else {
        part as f64 / whole as f64
    }
}

/// [`fraction`] in percent.
pub(crate) fn percent(part: u64, whole: u64) -> f64 {
    100.0 * fraction(part, whole)
}
