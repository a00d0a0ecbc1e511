//! Reports as text, Markdown, TSV and JSON, in the forms that jit-diff, superpmi.py and
//! MihuBot parse.

#[cfg(feature = "json")]
mod json;
mod markdown;
mod number;
mod text;
mod tsv;

#[cfg(feature = "json")]
pub use json::{inventory_json, json};
pub use markdown::{asm_diff_markdown, markdown};
pub use number::{percent, value};
pub use text::{asm_diff_text, inventory_text, mismatches, text};
pub use tsv::tsv;

/// How the line that counts methods ends.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum MethodTally {
    /// With the number of unchanged methods.
    #[default]
    Full,
    /// Without it: the inputs hold only methods that differ.
    ChangedOnly,
    /// There is no such line: the inputs hold only some of the methods that differ.
    Omitted,
}

/// What a text or Markdown report shows besides its [`Summary`](crate::Summary).
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Style {
    /// Text above the report.
    pub note: Option<String>,
    /// The file filter to mention in the heading.
    pub filter: Option<String>,
    /// Base and diff totals to show in place of the measured ones.
    pub totals: Option<(f64, f64)>,
    /// Leave out the lists and the counts of files and methods.
    pub totals_only: bool,
    /// How the line that counts methods ends.
    pub method_tally: MethodTally,
    /// Show the geometric means.
    pub geomean: bool,
}

const RULE: &str =
    "--------------------------------------------------------------------------------";
