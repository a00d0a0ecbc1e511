//! Two texts side by side.

use serde_json::json;

use crate::Section;
use crate::section::{clipped, encode, into_section};

/// A side-by-side diff, built row by row.
#[derive(Clone, Debug)]
pub struct Diff {
    section: Section,
}

impl Diff {
    /// An empty diff whose sides have these headings.
    pub fn new(title: &str, left: &str, right: &str) -> Self {
        Self {
            section: Section::new(
                "diff",
                title,
                json!({ "sides": [clipped(left), clipped(right)] }),
            ),
        }
    }

    /// A line that counts as unchanged, though the sides may spell it differently.
    pub fn same(&mut self, left: &str, right: &str) {
        self.section.push(|| {
            encode(&if left == right {
                clipped(left)
            } else {
                json!([clipped(left), clipped(right), true])
            })
        });
    }

    /// A line that was removed, added, or replaced by another.
    pub fn changed(&mut self, left: Option<&str>, right: Option<&str>) {
        self.section
            .push(|| encode(&json!([left.map(clipped), right.map(clipped)])));
    }

    /// A mark where equal lines are skipped.
    pub fn gap(&mut self) {
        self.section.push(|| "null".to_owned());
    }
}

into_section!(Diff);
