//! Writing a profile in any encoding.

use std::io::Write;

use super::limits::Limits;
use super::write_options::{Format, WriteOptions};
use super::{binary, gcc, text};
use crate::error::{Error, Result};
use crate::model::profile::Profile;
use crate::storage::entry::Kind;

impl Profile {
    /// Writes the profile. `out` need not be buffered or seekable.
    ///
    /// What was written reads back under the options' limits. If the format cannot give that, it is
    /// an error. What the format merely has no place for is left out; see [`losses`](Self::losses).
    pub fn write(&self, mut out: impl Write, options: &WriteOptions) -> Result<()> {
        self.write_to(&mut out, options)
    }

    fn write_to(&self, out: &mut dyn Write, options: &WriteOptions) -> Result<()> {
        // The table of names must not hold those of vtables that are left out.
        if self.has_vtables && !options.keeps_vtables() {
            return self.without_vtables().write_to(out, options);
        }
        self.check_depth(&options.limits)?;
        match options.format {
            Format::Text => text::write::write(self, out, options),
            Format::Extbinary => binary::write_extensible::write_extensible(self, out, options),
            Format::Binary => {
                self.check_flat_and_by_line("binary")?;
                binary::write::write_plain(self, out)
            }
            Format::Gcc(version) => {
                self.check_flat_and_by_line("GCC")?;
                gcc::write::write(self, out, version)
            }
            Format::ForGcc(major) => {
                self.check_flat_and_by_line("GCC")?;
                gcc::write::write_for_gcc(self, out, major)
            }
        }
    }

    fn check_flat_and_by_line(&self, format: &str) -> Result<()> {
        let kind = if self.traits.contexts {
            self.traits.keys()
        } else if self.traits.probes {
            self.traits.locations()
        } else {
            return Ok(());
        };
        Err(Error::unwritable(format!(
            "the {format} format cannot hold a {kind} profile; use extbinary or text"
        )))
    }

    fn check_depth(&self, limits: &Limits) -> Result<()> {
        for function in self.store.iter() {
            limits.check_depth(function.key.len())?;
            // A function cannot be deeper than it has entries, so few need a look.
            if !limits.allows_depth(function.body.len()) {
                for record in function.body.iter().filter(|entry| entry.is(Kind::Record)) {
                    limits.check_depth(record.depth() as usize)?;
                }
            }
        }
        Ok(())
    }
}
