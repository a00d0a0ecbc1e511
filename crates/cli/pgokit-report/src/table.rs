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

    /// Signed numbers, where neither sign is better.
    pub fn difference(heading: &str) -> Self {
        Self(json!([heading, "difference"]))
    }

    /// Signed differences of two shares, shown in percentage points.
    pub fn points(heading: &str) -> Self {
        Self(json!([heading, "points"]))
    }

    /// Says what the column means, in a legend above the table.
    #[must_use]
    pub fn meaning(self, meaning: &str) -> Self {
        Self(json!([self.0[0], self.0[1], meaning]))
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

    /// Adds a row that stands out, with `mark` beside its first text.
    pub fn marked_row(&mut self, cells: impl IntoIterator<Item = Cell>, mark: &str) {
        self.section
            .push(|| format!("[{},null,{}]", encode_cells(cells), encode(&mark.into())));
    }

    /// Adds a row that opens to show `detail`.
    pub fn row_with(&mut self, cells: impl IntoIterator<Item = Cell>, detail: impl Into<Section>) {
        self.row_with_all(cells, [detail.into()]);
    }

    /// Adds a row that opens to show several sections.
    pub fn row_with_all(
        &mut self,
        cells: impl IntoIterator<Item = Cell>,
        details: impl IntoIterator<Item = Section>,
    ) {
        self.section.push(|| {
            let details: Vec<String> = details.into_iter().map(encode_detail).collect();
            format!("[{},[{}]]", encode_cells(cells), details.join(","))
        });
    }
}

fn encode_detail(detail: Section) -> String {
    let mut json = Vec::new();
    let written = detail.write(&mut json, DETAIL_BYTES);
    written.expect("a vector takes all that is written to it");
    String::from_utf8(json).expect("a section is made of strings")
}

fn encode_cells(cells: impl IntoIterator<Item = Cell>) -> String {
    encode(&cells.into_iter().map(|cell| cell.0).collect())
}

into_section!(Table);
