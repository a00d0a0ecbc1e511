//! An order file for the linker.

use std::io::{self, Write};

use crate::analysis::order::FunctionOrder;

impl FunctionOrder<'_> {
    /// Writes what `llvm-profdata order` prints: one symbol on each line, after some comments.
    pub fn write_text(&self, mut out: impl Write) -> io::Result<()> {
        writeln!(out, "# Ordered {} functions", self.names.len())?;
        if let Some(area) = self.page_fault_area {
            // As C's `%e`, which has a sign and two digits in the exponent.
            let text = format!("{:.6e}", f64::from(area as f32));
            let (digits, exponent) = text.split_once('e').unwrap_or_default();
            writeln!(
                out,
                "# Total area under the page fault curve: {digits}e+{exponent:0>2}"
            )?;
        }
        writeln!(
            out,
            "# Warning: Mach-O may prefix symbols with \"_\" depending on the linkage and this output does not take that into account. Some post-processing may be required before passing to the linker via -order_file."
        )?;
        for mut name in self.names.iter().copied() {
            if let Some(end) = memchr::memchr(b';', name) {
                out.write_all(&[b"# ", &name[..end], b"\n"].concat())?;
                name = &name[end + 1..];
            }
            out.write_all(name)?;
            writeln!(out)?;
        }
        Ok(())
    }
}
