//! Why no profile could be made.

/// The flags that give a compiler what it needs to find its functions in a profile.
pub(crate) const DEBUG_FLAGS: &str = "build with `-gline-tables-only -fdebug-info-for-profiling` \
    (clang), `-g` (GCC), or `debug = 1` and `-Zdebug-info-for-profiling` (cargo)";

pgokit_parse::error_type! {
    /// Why no profile could be made.
    pub struct Error(ErrorKind);
}

/// The cause of an [`Error`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The binary is damaged, or the samples gave no counts for it.
    #[error(transparent)]
    Counting(address_profile::ErrorKind),
    /// The sampled code has neither debug info nor probes.
    #[error("its code has no debug info; {DEBUG_FLAGS}, and do not strip it")]
    NoDebugInfo,
    /// The debug info of all the sampled code is in files that are not there.
    #[error("its split debug info is missing: found no .dwp file with it, and no {}", .0.display())]
    NoSplitDebugInfo(std::path::PathBuf),
    /// The debug info does not say on which line most functions start.
    #[error(
        "its functions have no declaration line in the debug info, so a compiler would put \
         their counts on the wrong lines; {DEBUG_FLAGS}"
    )]
    NoDeclarationLines,
    /// A binary's profile is of another kind than those of the heavier binaries.
    #[error("its profile cannot share a file with the others: {0}")]
    OtherKind(String),
    /// None of the sampled files can be profiled.
    #[error(
        "no file with debug info has a real share of the samples; {DEBUG_FLAGS}, and do not strip"
    )]
    NoBinary,
    /// simpleperf's text has counts of several binaries, and none is this one.
    #[error("the counts are of other binaries: {0}")]
    OtherBinaries(String),
    /// Most addresses in simpleperf's text are not those of this binary's instructions.
    #[error("the counts do not fit its code, so they are of another build")]
    OtherCode,
    /// A line of an unsymbolized profile is not what it should be.
    #[error("expected {0}")]
    Expected(&'static str),
}

impl Error {
    pub(crate) fn stripped() -> Self {
        ErrorKind::Counting(address_profile::ErrorKind::Stripped).into()
    }

    pub(crate) fn no_samples() -> Self {
        ErrorKind::Counting(address_profile::ErrorKind::NoSamples).into()
    }
}

impl From<address_profile::Error> for Error {
    fn from(error: address_profile::Error) -> Self {
        match error.into_kind() {
            address_profile::ErrorKind::NoDebugInfo => ErrorKind::NoDebugInfo.into(),
            kind => ErrorKind::Counting(kind).into(),
        }
    }
}

impl From<pgokit_binary::Error> for Error {
    fn from(error: pgokit_binary::Error) -> Self {
        address_profile::Error::from(error).into()
    }
}
