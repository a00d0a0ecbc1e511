//! Reports as text, Markdown, TSV and JSON, in the forms that jit-diff, superpmi.py and
//! MihuBot parse.

#[cfg(feature = "json")]
mod json;
mod markdown;
mod number;
mod style;
mod text;
mod tsv;

#[cfg(feature = "json")]
pub use json::{inventory_json, json};
pub use markdown::{asm_diff_markdown, markdown};
pub use number::{percent, value};
pub use style::{MethodCount, Style, Totals};
pub use text::{asm_diff_text, inventory_text, mismatches, text};
pub use tsv::tsv;
