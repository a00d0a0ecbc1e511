//! Why a binary could not be read.

pgokit_parse::error_type! {
    /// Why a binary could not be read. It has a path if a file that goes with the binary, such as
    /// its debug file, is at fault.
    pub struct Error(ErrorKind);
}

/// The cause of an [`Error`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file could not be opened or mapped.
    #[error("{0}")]
    Io(#[from] std::io::Error),
    /// The file does not start with the ELF magic number.
    #[error("not an ELF file")]
    NotElf,
    /// The file is ELF, but not 64-bit little-endian x86-64 or AArch64.
    #[error("only 64-bit little-endian x86-64 and AArch64 binaries are supported")]
    Architecture,
    /// The file is an object file, or holds debug info only.
    #[error("no executable code to load; give the linked executable or shared library")]
    NoCode,
    /// The debug file was split from another build.
    #[error("its build id is not the binary's, so it describes another build")]
    ForeignDebugFile,
    /// Headers or tables are inconsistent.
    #[error("damaged ELF file: {0}")]
    Elf(String),
    /// Debug info is inconsistent.
    #[error("damaged debug info in the unit at offset {offset:#x}: {cause}")]
    Dwarf {
        /// Where the unit starts in `.debug_info`.
        offset: usize,
        /// What is wrong.
        cause: String,
    },
    /// A pseudo-probe section is inconsistent.
    #[error("damaged {section} section at offset {offset:#x}")]
    Probes {
        /// The section's name.
        section: &'static str,
        /// Where decoding stopped in it.
        offset: usize,
    },
    /// A compressed section claims to be larger than any real one.
    #[error(
        "section {section} inflates to {size} bytes; the limit is {limit} times its stored size"
    )]
    InflateLimit {
        /// The section's name.
        section: String,
        /// The size that its header claims.
        size: u64,
        /// The greatest ratio accepted.
        limit: u64,
    },
    /// Inlined scopes nest more deeply than any real program's.
    #[error("inlined scopes nest more deeply than the limit of {0}")]
    DepthLimit(usize),
}

impl Error {
    pub(crate) fn elf(cause: impl ToString) -> Self {
        ErrorKind::Elf(cause.to_string()).into()
    }
}
