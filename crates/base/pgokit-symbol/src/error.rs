//! The crate's error type.

/// The cause of an [`Error`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An expression has bad syntax, or is too large.
    #[error("not a valid expression: {0}")]
    Pattern(String),
    /// A line of a remapping file does not have two names.
    #[error("expected two names, `OLD NEW`, with white space between them")]
    Rename,
}

pgokit_parse::error_type! {
    /// Why a pattern or a remapping file was refused.
    pub struct Error(ErrorKind);
}
