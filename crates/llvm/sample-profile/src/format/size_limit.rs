//! Dropping the coldest functions until a profile fits a size.

use std::io::{self, Write};

use crate::error::{ErrorKind, Result};
use crate::{Profile, WriteOptions};

/// Counts what is written to it.
struct Meter(u64);

impl Write for Meter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Profile {
    /// How many bytes [`write`](Self::write) would write.
    pub fn encoded_size(&self, options: &WriteOptions) -> Result<u64> {
        let mut meter = Meter(0);
        self.write(&mut meter, options)?;
        Ok(meter.0)
    }

    /// Keeps as many of the hottest functions as fit in `limit` bytes when written with
    /// `options`. If not even one fits, that is an error and nothing changes.
    pub fn shrink_to_fit(&mut self, limit: u64, options: &WriteOptions) -> Result<()> {
        if self.encoded_size(options)? <= limit {
            return Ok(());
        }
        let order = self.hottest_first();
        let (mut fitting, mut too_many, mut best) = (0, order.len(), None);
        while too_many - fitting > 1 {
            let count = fitting.midpoint(too_many);
            let candidate = self.subset(&order[..count]);
            if candidate.encoded_size(options)? <= limit {
                (fitting, best) = (count, Some(candidate));
            } else {
                too_many = count;
            }
        }
        *self = best.ok_or_else(|| {
            ErrorKind::Unwritable(format!(
                "not even the hottest function fits in {limit} bytes"
            ))
        })?;
        Ok(())
    }
}
