//! Tables that can be searched and sorted, and whose rows may open.

use serde_json::{Value, json};

use crate::section::{DETAIL_BYTES, encode, into_section};
use crate::{Cell, Section};

/// A column's heading, and how its cells are shown.
#[derive(Clone, Debug)]
pub struct Column(Value);

impl Column {
    /// Names and other text, in a fixed-width font.
    pub fn text(heading: &str) -> Self {
        Self(json!([heading, "text"]))
    }

    /// Numbers.
    pub fn count(heading: &str) -> Self {
        Self(json!([heading, "count"]))
    }

    /// Fractions from 0 to 1, shown as percentages with a bar.
    pub fn share(heading: &str) -> Self {
        Self(json!([heading, "share"]))
    }

    /// Signed numbers, where more is worse.
    pub fn change(heading: &str) -> Self {
        Self(json!([heading, "change"]))
    }

    /// Signed fractions, shown as percentages, where more is worse.
    pub fn relative_change(heading: &str) -> Self {
        Self(json!([heading, "relative"]))
    }
}

/// A table. Rows that open to another table make a tree.
#[derive(Clone, Debug)]
pub struct Table {
    section: Section,
}

impl Table {
    /// An empty table.
    pub fn new(title: &str, columns: impl IntoIterator<Item = Column>) -> Self {
        let columns: Vec<Value> = columns.into_iter().map(|column| column.0).collect();
        Self {
            section: Section::new("table", title, json!({ "columns": columns })),
        }
    }

    /// Whether further rows would only be counted as left out.
    pub fn is_full(&self) -> bool {
        self.section.is_full()
    }

    /// Adds a row.
    pub fn row(&mut self, cells: impl IntoIterator<Item = Cell>) {
        self.section.push(|| format!("[{}]", encode_cells(cells)));
    }

    /// Adds a row that opens to show `detail`.
    pub fn row_with(&mut self, cells: impl IntoIterator<Item = Cell>, detail: impl Into<Section>) {
        self.section.push(|| {
            let mut row = format!("[{},", encode_cells(cells)).into_bytes();
            let written = detail.into().write(&mut row, DETAIL_BYTES);
            written.expect("a vector takes all that is written to it");
            row.push(b']');
            String::from_utf8(row).expect("a section is made of strings")
        });
    }
}

fn encode_cells(cells: impl IntoIterator<Item = Cell>) -> String {
    encode(&cells.into_iter().map(|cell| cell.0).collect())
}

into_section!(Table);
