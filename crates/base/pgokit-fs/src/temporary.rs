//! Temporary files that have a name, and their removal when a signal ends the process.

use std::io;
use std::path::Path;

use tempfile::TempPath;

#[cfg(unix)]
pub use signals::remove_temporary_files_on_signals;

/// How the names of our temporary files start.
pub(crate) const PREFIX: &str = ".pgokit-";

/// A hidden file, which is removed unless it is renamed.
#[derive(Debug)]
pub(crate) struct TemporaryName {
    path: TempPath,
    #[cfg(unix)]
    _registration: signals::Registration,
}

impl TemporaryName {
    /// Lets `create` make a file in `folder` under a name that is not taken.
    pub(crate) fn make<T>(
        folder: &Path,
        mut create: impl FnMut(&Path) -> io::Result<T>,
    ) -> io::Result<(T, Self)> {
        let made = tempfile::Builder::new()
            .prefix(PREFIX)
            .suffix(".tmp")
            .make_in(folder, |path| {
                // Registered first, so that the file never exists unknown to the signal handler.
                #[cfg(unix)]
                let registration = signals::Registration::new(path)?;
                #[cfg(not(unix))]
                let registration = ();
                Ok((create(path)?, registration))
            })?;
        let ((created, _registration), path) = made.into_parts();
        let name = Self {
            path,
            #[cfg(unix)]
            _registration,
        };
        Ok((created, name))
    }

    pub(crate) fn rename_to(self, target: &Path) -> io::Result<()> {
        self.path.persist(target).map_err(|failure| failure.error)
    }
}

#[cfg(unix)]
#[allow(unsafe_code)]
mod signals {
    use std::ffi::{CString, c_char, c_int};
    use std::io;
    use std::os::unix::ffi::OsStrExt;
    use std::path::Path;
    use std::ptr::null_mut;
    use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};

    /// The paths to remove. A signal handler may not lock or allocate, hence a fixed table of
    /// atomic pointers. Whoever swaps a pointer out owns the string.
    static PATHS: [AtomicPtr<c_char>; 64] = [const { AtomicPtr::new(null_mut()) }; 64];

    /// A path's entry in [`PATHS`], or `None` if the table was full.
    #[derive(Debug)]
    pub(super) struct Registration(Option<&'static AtomicPtr<c_char>>);

    impl Registration {
        pub(super) fn new(path: &Path) -> io::Result<Self> {
            let path = CString::new(path.as_os_str().as_bytes())?.into_raw();
            for slot in &PATHS {
                let claimed = slot.compare_exchange(null_mut(), path, SeqCst, SeqCst);
                if claimed.is_ok() {
                    return Ok(Self(Some(slot)));
                }
            }
            // SAFETY: the pointer came from `into_raw` above and was not stored.
            drop(unsafe { CString::from_raw(path) });
            Ok(Self(None))
        }
    }

    impl Drop for Registration {
        fn drop(&mut self) {
            let Some(slot) = self.0 else { return };
            let path = slot.swap(null_mut(), SeqCst);
            if !path.is_null() {
                // SAFETY: the pointer came from `into_raw`, and the swap made it ours alone.
                drop(unsafe { CString::from_raw(path) });
            }
        }
    }

    /// Makes the signals that end a process first remove the temporary files of unfinished
    /// outputs. A signal that the program ignores or handles is left as it is.
    ///
    /// On Linux most file systems let a temporary file go without a name until its commit; this
    /// covers the rest.
    pub fn remove_temporary_files_on_signals() {
        use libc::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ};
        for signal in [
            SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ,
        ] {
            // SAFETY: `action` is valid when zeroed, and the handler is async-signal-safe.
            unsafe {
                let mut action: libc::sigaction = std::mem::zeroed();
                libc::sigaction(signal, std::ptr::null(), &mut action);
                if action.sa_sigaction == libc::SIG_DFL {
                    action.sa_sigaction = remove_and_die as *const () as libc::sighandler_t;
                    action.sa_flags = libc::SA_RESETHAND;
                    libc::sigaction(signal, &action, null_mut());
                }
            }
        }
    }

    extern "C" fn remove_and_die(signal: c_int) {
        for slot in &PATHS {
            let path = slot.swap(null_mut(), SeqCst);
            if !path.is_null() {
                // SAFETY: the swap made the string ours alone.
                unsafe { libc::unlink(path) };
            }
        }
        // SAFETY: `raise` is async-signal-safe. SA_RESETHAND has restored the default action.
        unsafe { libc::raise(signal) };
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::process::ExitStatusExt;
    use std::process::Command;

    use super::*;

    #[test]
    #[allow(unsafe_code)]
    fn a_signal_removes_named_temporary_files() {
        const FOLDER: &str = "PGOKIT_TEST_SIGNAL_FOLDER";
        // The test runs itself again, as the process that is to die.
        if let Some(folder) = std::env::var_os(FOLDER) {
            remove_temporary_files_on_signals();
            let _kept = TemporaryName::make(folder.as_ref(), |path| std::fs::write(path, "x"));
            assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1);
            // SAFETY: the call takes no pointers.
            unsafe { libc::raise(libc::SIGTERM) };
        }
        let folder = tempfile::tempdir().unwrap();
        let child = Command::new(std::env::current_exe().unwrap())
            .arg("a_signal_removes_named_temporary_files")
            .env(FOLDER, folder.path())
            .output()
            .unwrap();
        assert_eq!(child.status.signal(), Some(libc::SIGTERM));
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}
