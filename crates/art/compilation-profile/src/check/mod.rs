//! Whether the profile of an APK, an app bundle or a `.dm` file will be used.

mod findings;
mod profile;

pub use findings::{Check, Finding, Status, Verdict};
pub use profile::{inspect_app, inspect_for_app};
