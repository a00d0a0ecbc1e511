//! R8's `usage.txt`, which lists the code that it removed as unused.
//!
//! ```text
//! app.Gone                          a class, with all its members
//! app.Cart:                         a class that lost the members below
//!     public static int count
//!     public void add(int,app.Item)
//! ```

use std::io::Read;

use pgokit_parse::text;

use crate::error::Error;
use crate::limits::ReadOptions;
use crate::names::{JavaMethod, descriptor, lines};

/// What R8 removed as unused, by original names. The Android Gradle plugin writes the list beside
/// the mapping.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    classes: Vec<String>,
    methods: Vec<String>,
}

impl Usage {
    /// Reads a `usage.txt`.
    pub fn read(reader: impl Read) -> Result<Self, Error> {
        Self::read_with(reader, &ReadOptions::new())
    }

    /// Like [`read`](Self::read), with options.
    pub fn read_with(reader: impl Read, options: &ReadOptions) -> Result<Self, Error> {
        let limits = &options.limits;
        let mut blocks = text::LineBlocks::new(text::decode(reader), 1 << 16, limits.line_bytes);
        let mut usage = Self::default();
        let mut open_class = None;
        let mut number = 0;
        let mut limit = 0_usize;
        let mut stored = 0;
        while let Some(block) = blocks
            .next_block()
            .map_err(|error| Error::from(error).at_line(number + 1))?
        {
            limit = limit.saturating_add(block.len().saturating_mul(limits.name_ratio));
            for line in lines(&String::from_utf8_lossy(block)) {
                number += 1;
                stored += usage
                    .add_line(line.trim(), &mut open_class)
                    .map_err(|error| error.at_line(number))?;
                if stored > limit {
                    return Err(Error::limit("the text of its names", limit).at_line(number));
                }
            }
        }
        Ok(usage)
    }

    /// Returns the length of the method's name that it stored, if any.
    fn add_line(&mut self, line: &str, open_class: &mut Option<String>) -> Result<usize, Error> {
        if line.is_empty() || line.starts_with('#') {
            return Ok(0);
        }
        let expected =
            || Error::malformed("expected a class or member that R8 removed, as in its usage.txt");
        if line.contains("->") {
            return Err(expected());
        }
        if !line.contains(char::is_whitespace) {
            *open_class = line.strip_suffix(':').map(descriptor);
            if open_class.is_none() {
                self.classes.push(descriptor(line));
            }
            return Ok(0);
        }
        let class = open_class.as_deref().ok_or_else(expected)?;
        if !line.contains('(') {
            return Ok(0);
        }
        let method = JavaMethod::parse(line).ok_or_else(expected)?.spell(class);
        let length = method.len();
        self.methods.push(method);
        Ok(length)
    }

    /// The descriptors of the classes that were removed whole.
    pub fn classes(&self) -> impl Iterator<Item = &str> {
        self.classes.iter().map(String::as_str)
    }

    /// The methods that were removed from other classes, as `La/B;->add(IJ)V`.
    pub fn methods(&self) -> impl Iterator<Item = &str> {
        self.methods.iter().map(String::as_str)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_whole_classes_and_single_methods() {
        let text = "a.Gone\r\na.Cart:\r\n    static int count\r\n    public final a.Item[] add(int,long)\r\n";
        let usage = Usage::read(text.as_bytes()).unwrap();
        assert!(usage.classes().eq(["La/Gone;"]));
        assert!(usage.methods().eq(["La/Cart;->add(IJ)[La/Item;"]));
        assert!(Usage::read(&b"a.Cart -> a.a:\n"[..]).is_err());
    }
}
