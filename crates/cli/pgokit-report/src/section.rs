//! What all parts of a page have in common: a title, and items of which the last may be dropped.

use std::io::{self, Write};

use serde_json::{Value, json};

/// All the data of one page.
pub(crate) const PAGE_BYTES: usize = 8_000_000;
/// The data of a section that opens from a table row.
pub(crate) const DETAIL_BYTES: usize = 200_000;
/// The most items that a section shows. More would make sorting and searching sluggish.
pub const MAX_ITEMS: usize = 30_000;
const MAX_TEXT_CHARS: usize = 1000;

/// A value in a table or among a page's facts.
#[derive(Clone, Debug)]
pub struct Cell(pub(crate) Value);

impl Cell {
    /// Several lines of text. Only a line that is very long is cut, not the whole.
    pub fn lines(lines: impl IntoIterator<Item = String>) -> Self {
        Self(lines.into_iter().map(|line| clipped(&line)).collect())
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self(clipped(text))
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<f64> for Cell {
    fn from(number: f64) -> Self {
        Self(number.into())
    }
}

macro_rules! integer_cells {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Cell {
            /// JavaScript would round a number past 53 bits, so that goes as `{"big": digits}`.
            fn from(number: $integer) -> Self {
                Self(if (number as i128).unsigned_abs() < 1 << 53 { (number as i64).into() } else { json!({ "big": number.to_string() }) })
            }
        }
    )*};
}
integer_cells!(u32, u64, usize, i64, i128);

impl<T: Into<Cell>> From<Option<T>> for Cell {
    /// `None` is an empty cell.
    fn from(value: Option<T>) -> Self {
        value.map_or(Self(Value::Null), Into::into)
    }
}

/// `text` as JSON, cut with an ellipsis if it is very long.
pub(crate) fn clipped(text: &str) -> Value {
    match text.char_indices().nth(MAX_TEXT_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// `value` as JSON that is safe inside a `<script>` element.
pub(crate) fn encode(value: &Value) -> String {
    value.to_string().replace('<', "\\u003c")
}

/// A table or chart, ready for a [`Page`](crate::Page).
#[derive(Clone, Debug)]
pub struct Section {
    /// An object with the section's kind and settings.
    head: Value,
    items: Vec<String>,
    bytes: usize,
    /// The bytes from which on items are only counted.
    pub(crate) room: usize,
    left_out: u64,
}

impl Section {
    pub(crate) fn new(kind: &str, title: &str, mut settings: Value) -> Self {
        settings["kind"] = kind.into();
        settings["title"] = clipped(title);
        Self {
            head: settings,
            items: Vec::new(),
            bytes: 0,
            room: PAGE_BYTES,
            left_out: 0,
        }
    }

    /// Adds a sentence that explains the section.
    #[must_use]
    pub fn with_note(mut self, note: &str) -> Self {
        self.head["note"] = note.into();
        self
    }

    /// Records that `count` more items were never added.
    #[must_use]
    pub fn with_left_out(mut self, count: usize) -> Self {
        self.left_out += count as u64;
        self
    }

    /// Says what the last items are, such as "coldest lines", for when some are left out.
    #[must_use]
    pub fn ending_in(mut self, last_items: &str) -> Self {
        self.head["lastItems"] = last_items.into();
        self
    }

    pub(crate) fn is_full(&self) -> bool {
        self.items.len() >= MAX_ITEMS || self.bytes >= self.room
    }

    /// Adds an item, or only counts it if there is no room.
    pub(crate) fn push(&mut self, item: impl FnOnce() -> String) {
        if self.is_full() {
            self.left_out += 1;
        } else {
            let mut item = item();
            item.shrink_to_fit();
            self.bytes += item.len() + 1;
            self.items.push(item);
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    /// Writes the section as JSON, with as many items as fit in `budget` bytes.
    pub(crate) fn write(&self, out: &mut impl Write, mut budget: usize) -> io::Result<()> {
        let fits = |item: &&String| {
            budget
                .checked_sub(item.len() + 1)
                .inspect(|&rest| budget = rest)
                .is_some()
        };
        let kept = self.items.iter().take_while(fits).count();
        let left_out = self.left_out + (self.items.len() - kept) as u64;
        let head = encode(&self.head);
        write!(out, r#"{{"head":{head},"leftOut":{left_out},"items":["#)?;
        for (index, item) in self.items[..kept].iter().enumerate() {
            write!(out, "{}{item}", if index == 0 { "" } else { "," })?;
        }
        out.write_all(b"]}")
    }
}

/// Lets a builder that wraps a [`Section`] stand for one.
macro_rules! into_section {
    ($($builder:ty),*) => {$(
        impl From<$builder> for Section {
            fn from(builder: $builder) -> Self {
                builder.section
            }
        }
    )*};
}
pub(crate) use into_section;
