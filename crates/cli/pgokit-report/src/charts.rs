//! The charts.

use serde_json::{Value, json};

use crate::section::{clipped, encode, into_section};
use crate::{Cell, Section};

/// Horizontal bars, in groups of one for each series.
#[derive(Clone, Debug)]
pub struct Bars {
    section: Section,
}

impl Bars {
    /// An empty chart of the named series. `unit` follows each value.
    pub fn new(title: &str, series: &[&str], unit: &str) -> Self {
        Self {
            section: Section::new("bars", title, json!({ "series": series, "unit": unit })),
        }
    }

    /// Adds a group, with a value of at least 0 for each series.
    pub fn bar(&mut self, label: &str, values: &[f64]) {
        self.section
            .push(|| encode(&json!([clipped(label), values])));
    }
}

/// Labelled points joined by a line.
#[derive(Clone, Debug)]
pub struct Curve {
    section: Section,
}

impl Curve {
    /// An empty chart with these axes.
    pub fn new(title: &str, x_axis: &str, y_axis: &str) -> Self {
        Self {
            section: Section::new("curve", title, json!({ "axes": [x_axis, y_axis] })),
        }
    }

    /// Adds the next point.
    pub fn point(&mut self, label: &str, x: f64, y: f64) {
        self.section.push(|| encode(&json!([clipped(label), x, y])));
    }
}

/// A grid of cells, in reading order, coloured by heat on a logarithmic scale.
#[derive(Clone, Debug)]
pub struct HeatMap {
    section: Section,
}

impl HeatMap {
    /// An empty map. Maps that are to be compared must share `hottest`.
    pub fn new(title: &str, unit: &str, hottest: u64) -> Self {
        Self {
            section: Section::new(
                "heat",
                title,
                json!({ "unit": unit, "hottest": hottest as f64 }),
            ),
        }
    }

    /// Adds the next cell.
    pub fn cell(&mut self, label: &str, heat: u64) {
        self.section
            .push(|| encode(&json!([clipped(label), Cell::from(heat).0])));
    }
}

/// A box in a [`Flame`].
#[derive(Clone, Copy, Debug)]
pub struct FlameNode(usize);

/// A flame graph that can be zoomed and searched.
#[derive(Clone, Debug)]
pub struct Flame {
    section: Section,
    len: usize,
}

impl Flame {
    /// An empty graph of `total` units in all. Boxes are coloured by their index in `kinds`.
    pub fn new(title: &str, total: u64, unit: &str, kinds: &[&str]) -> Self {
        let settings = json!({ "total": Cell::from(total).0, "unit": unit, "kinds": kinds });
        let mut section = Section::new("flame", title, settings);
        // The table beside it takes the other half, so holding more would only cost memory.
        section.room /= 2;
        Self { section, len: 0 }
    }

    /// Whether further boxes would only be counted as left out.
    pub fn is_full(&self) -> bool {
        self.section.is_full()
    }

    /// Adds a box. Its `value` includes those of its children.
    pub fn node(
        &mut self,
        parent: Option<FlameNode>,
        label: &str,
        value: u64,
        kind: usize,
    ) -> FlameNode {
        self.section.push(|| {
            encode(&json!([
                parent.map_or(Value::Null, |parent| parent.0.into()),
                clipped(label),
                Cell::from(value).0,
                kind
            ]))
        });
        self.len += 1;
        FlameNode(self.len - 1)
    }
}

into_section!(Bars, Curve, HeatMap, Flame);
