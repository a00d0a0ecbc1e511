//! Why a binary has no counts.

pgokit_parse::error_type! {
    /// Why a binary has no counts.
    pub struct Error(ErrorKind);
}

/// The cause of an [`Error`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The binary cannot be read, or is damaged.
    #[error(transparent)]
    Binary(pgokit_binary::Error),
    /// The binary has no symbol table.
    #[error("it is stripped; give the file from before stripping, or that file's debug info")]
    Stripped,
    /// The binary has neither debug info nor probes.
    #[error("it has no debug info")]
    NoDebugInfo,
    /// The recording holds no sample.
    #[error("the recording holds no samples")]
    NoSamples,
    /// The recording is of another build of the binary.
    #[error(
        "it was rebuilt since the recording (build id {found}, recorded {recorded}); give the \
         binary that ran, or record again"
    )]
    OtherBuild {
        /// The build id in the recording.
        recorded: String,
        /// The binary's.
        found: String,
    },
    /// The recording has no build id, but its addresses do not fit the binary's code.
    #[error(
        "it was rebuilt since the recording, or is another program: {0}% of the sampled addresses \
         lie in the middle of an instruction; give the binary that ran, or record again"
    )]
    Misaligned(u64),
    /// No sample lies in the binary.
    #[error("none of the {samples} samples can be used for it: {reason}")]
    NothingHit {
        /// How many samples there are.
        samples: u64,
        /// The likely cause.
        reason: String,
    },
    /// A [`Survey`](crate::Survey) passed over it for its small share of the samples.
    #[error("it has too few of the samples")]
    FewSamples,
    /// A survey passed over it because the system's packages provide it and its debug info.
    #[error("it is a library of the system")]
    SystemLibrary,
    /// A survey passed over it because other binaries were named.
    #[error("it was not named")]
    NotNamed,
    /// The code was made at run time, or is the kernel's vDSO.
    #[error("its code is in no file")]
    NotAFile,
}

impl From<pgokit_binary::Error> for Error {
    fn from(error: pgokit_binary::Error) -> Self {
        ErrorKind::Binary(error).into()
    }
}

impl Error {
    pub(crate) fn other_build(recorded: &[u8], found: Option<&[u8]>) -> Self {
        let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        ErrorKind::OtherBuild {
            recorded: hex(recorded),
            found: found.map_or("none".into(), hex),
        }
        .into()
    }
}
