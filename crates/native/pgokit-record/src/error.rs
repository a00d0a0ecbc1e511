//! Why a recording could not be made, and what to do about it.

use std::io;

use rustix::io::Errno;

use crate::process;

pgokit_parse::error_type! {
    /// Why a recording could not be made.
    pub struct Error(ErrorKind);
}

/// The cause of an [`Error`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The system forbids perf events to unprivileged users.
    #[error(
        "perf events are forbidden: kernel.perf_event_paranoid is {0}; allow users to sample \
         their own programs with `sudo sysctl kernel.perf_event_paranoid=2`"
    )]
    Paranoid(i64),
    /// Something other than that setting forbids them, usually a container's seccomp filter.
    #[error(
        "perf events are forbidden ({0}). A container must allow the perf_event_open system call: \
         `docker run --cap-add PERFMON`, or in Kubernetes the capability PERFMON or a seccomp \
         profile that has it"
    )]
    Forbidden(#[source] io::Error),
    /// The process belongs to someone else.
    #[error("not allowed to sample process {0}; run as its owner or as root")]
    NotOwner(u32),
    /// There is no such process.
    #[error("there is no process {0}")]
    NoProcess(u32),
    /// The frequency is above the kernel's limit.
    #[error("the frequency is above the limit of {0} that kernel.perf_event_max_sample_rate sets")]
    Frequency(i64),
    /// The ring buffers do not fit the limit on locked memory.
    #[error("cannot map a sample buffer ({0}); raise kernel.perf_event_mlock_kb or `ulimit -l`")]
    Buffer(#[source] io::Error),
    /// The program could not be started. The error has its path.
    #[error("{0}")]
    Spawn(#[source] io::Error),
    /// Another session of this process has taken over its signals.
    #[error("only one session at a time can stand in for its program")]
    SignalsTaken,
    /// Any other failure of the system.
    #[error("cannot record perf events: {0}")]
    Io(#[from] io::Error),
    /// The kernel wrote a record that makes no sense.
    #[error(transparent)]
    Record(pgokit_perf::Error),
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        ErrorKind::Io(error).into()
    }
}

impl From<pgokit_perf::Error> for Error {
    fn from(error: pgokit_perf::Error) -> Self {
        ErrorKind::Record(error).into()
    }
}

pub(crate) fn is(error: &io::Error, codes: &[Errno]) -> bool {
    Errno::from_io_error(error).is_some_and(|code| codes.contains(&code))
}

/// The kernel's settings for perf events, where they can be read.
pub(crate) struct KernelSettings {
    paranoid: Option<i64>,
    max_rate: Option<i64>,
}

impl KernelSettings {
    pub(crate) fn read() -> Self {
        Self {
            paranoid: process::setting("perf_event_paranoid"),
            max_rate: process::max_sample_rate(),
        }
    }

    /// Says what a refusal of `perf_event_open` most likely means.
    pub(crate) fn explain(&self, error: io::Error, frequency: u32) -> ErrorKind {
        match (self.paranoid, self.max_rate) {
            (Some(level @ 3..), _) if is(&error, &[Errno::ACCESS]) => ErrorKind::Paranoid(level),
            _ if is(&error, &[Errno::ACCESS, Errno::PERM, Errno::NOSYS]) => {
                ErrorKind::Forbidden(error)
            }
            (_, Some(limit)) if limit < frequency.into() => ErrorKind::Frequency(limit),
            _ => ErrorKind::Io(error),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_refusal_names_its_remedy() {
        let cases = [
            (4, Errno::ACCESS, 99, "sysctl kernel.perf_event_paranoid=2"),
            (2, Errno::ACCESS, 99, "--cap-add PERFMON"),
            (4, Errno::PERM, 99, "--cap-add PERFMON"),
            (2, Errno::INVAL, 2000, "limit of 1000"),
            (2, Errno::MFILE, 99, "cannot record perf events"),
        ];
        for (paranoid, code, frequency, words) in cases {
            let limits = KernelSettings {
                paranoid: Some(paranoid),
                max_rate: Some(1000),
            };
            let message = limits.explain(code.into(), frequency).to_string();
            assert!(message.contains(words), "{message}");
        }
    }
}
