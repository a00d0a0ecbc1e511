//! Inputs that are mapped, and that another process may cut short meanwhile.

#![allow(unsafe_code)]

use std::path::Path;

use pgokit_fs::Contents;

use crate::diagnostics::input_error;

/// Maps an input, under [`guard_mapped`].
pub fn map_input(path: &Path) -> anyhow::Result<Contents> {
    guard_mapped(path);
    // SAFETY: no process can rule out that another writes to a file. A command accepts that, as
    // linkers do: its inputs are finished files, and a truncation ends it with an error.
    unsafe { pgokit_fs::map(path) }.map_err(|error| input_error(path, None, error))
}

/// Call this before mapping `path`. Touching a part that the file has lost then ends the tool with
/// an error and exit code 1, and not by `SIGBUS`. Windows lets no mapped file shrink.
pub fn guard_mapped(_path: &Path) {
    #[cfg(unix)]
    sigbus::watch(_path);
}

#[cfg(unix)]
mod sigbus {
    use std::ffi::{CString, c_int};
    use std::os::unix::ffi::OsStrExt;
    use std::path::Path;
    use std::sync::OnceLock;

    /// Everything that the handler needs, made beforehand, since it may not lock or allocate.
    struct Watched {
        path: CString,
        size: u64,
        message: String,
    }

    /// Files beyond these get the general message.
    static WATCHED: [OnceLock<Watched>; 64] = [const { OnceLock::new() }; 64];

    const GENERAL_MESSAGE: &str =
        "error: a binary, its debug info or a recording was cut short while it was being read\n";

    pub(super) fn watch(path: &Path) {
        if let Ok(file) = path.metadata()
            && let Ok(c_path) = CString::new(path.as_os_str().as_bytes())
            && let Some(slot) = WATCHED.iter().find(|slot| slot.get().is_none())
        {
            slot.get_or_init(|| Watched {
                path: c_path,
                size: file.len(),
                message: format!(
                    "error: {}: the file was cut short while it was being read\n",
                    path.display()
                ),
            });
        }
        // SAFETY: the handler is async-signal-safe.
        unsafe { libc::signal(libc::SIGBUS, report as *const () as libc::sighandler_t) };
    }

    fn has_shrunk(file: &Watched) -> bool {
        // SAFETY: `stat` is async-signal-safe, and its result is valid when zeroed.
        unsafe {
            let mut now: libc::stat = std::mem::zeroed();
            libc::stat(file.path.as_ptr(), &mut now) == 0 && (now.st_size as u64) < file.size
        }
    }

    extern "C" fn report(_signal: c_int) {
        let mut watched = WATCHED.iter().filter_map(OnceLock::get);
        let message = match watched.find(|file| has_shrunk(file)) {
            Some(file) => &file.message,
            None => GENERAL_MESSAGE,
        };
        // SAFETY: both calls are async-signal-safe, and the message outlives them.
        unsafe {
            libc::write(libc::STDERR_FILENO, message.as_ptr().cast(), message.len());
            libc::_exit(1)
        }
    }
}
