//! Dropping the coldest functions until a profile fits a size.

use std::io::{self, Write};

use super::write_options::WriteOptions;
use crate::error::{Error, Result};
use crate::model::profile::Profile;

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
        let mut fitting = 0;
        let mut too_many = order.len();
        let mut best = None;
        while too_many - fitting > 1 {
            let count = fitting.midpoint(too_many);
            let candidate = self.subset(&order[..count]);
            if candidate.encoded_size(options)? <= limit {
                fitting = count;
                best = Some(candidate);
            } else {
                too_many = count;
            }
        }
        let Some(best) = best else {
            let cause = format!("not even the hottest function fits in {limit} bytes");
            return Err(Error::unwritable(cause));
        };
        *self = best;
        Ok(())
    }
}
