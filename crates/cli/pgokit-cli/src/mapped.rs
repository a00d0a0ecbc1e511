//! Inputs that are mapped, and that another process may cut short meanwhile.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// Each with its size at the time.
static MAPPED: Mutex<Vec<(PathBuf, u64)>> = Mutex::new(Vec::new());

/// Call this before mapping `path`. Touching a part that the file has lost then ends the tool with
/// an error and exit code 1, and not by `SIGBUS`. Windows lets no mapped file shrink.
pub fn guard_mapped(path: &Path) {
    if let (Ok(file), Ok(mut mapped)) = (path.metadata(), MAPPED.lock()) {
        mapped.push((path.to_owned(), file.len()));
    }
    #[cfg(unix)]
    #[allow(unsafe_code)]
    // SAFETY: the signal comes from a thread's own read of a map, so it interrupts neither the
    // allocator nor a holder of the locks that the handler takes, and the handler never returns.
    unsafe {
        libc::signal(libc::SIGBUS, report as *const () as libc::sighandler_t);
    }
}

#[cfg(unix)]
extern "C" fn report(_signal: libc::c_int) {
    let has_shrunk =
        |(path, size): &&(PathBuf, u64)| path.metadata().is_ok_and(|file| file.len() < *size);
    let mapped = MAPPED.lock();
    let name = match mapped
        .iter()
        .flat_map(|mapped| mapped.iter())
        .find(has_shrunk)
    {
        Some((path, _)) => format!("{}: the file", path.display()),
        None => "a binary, its debug info or a recording".to_owned(),
    };
    crate::diagnostics::print(format_args!(
        "error: {name} was cut short while it was being read"
    ));
    // SAFETY: this runs nothing of ours, so other threads may be anywhere.
    #[allow(unsafe_code)]
    unsafe {
        libc::_exit(1)
    }
}
