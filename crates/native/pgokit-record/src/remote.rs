//! Reading another process's memory, without attaching to it.
#![allow(unsafe_code)]

use std::io;

use x86_lookahead::{Memory, PAGE_SIZE};

/// The memory of a thread's process.
pub(crate) struct Remote {
    pub(crate) thread: u32,
}

impl Remote {
    fn read(&self, address: u64, into: &mut [u8]) -> io::Result<()> {
        let local = libc::iovec {
            iov_base: into.as_mut_ptr().cast(),
            iov_len: into.len(),
        };
        let remote = libc::iovec {
            iov_base: address as *mut _,
            iov_len: into.len(),
        };
        // SAFETY: the kernel writes only to `into`, and checks the other address itself.
        match unsafe { libc::process_vm_readv(self.thread as i32, &local, 1, &remote, 1, 0) } {
            -1 => Err(io::Error::last_os_error()),
            read if read as usize == into.len() => Ok(()),
            _ => Err(io::ErrorKind::UnexpectedEof.into()),
        }
    }

    /// Whether a seccomp filter, Yama or the process's owner forbids reading it.
    pub(crate) fn is_forbidden(&self) -> bool {
        let code = self
            .read(0, &mut [0])
            .err()
            .and_then(|error| error.raw_os_error());
        matches!(code, Some(libc::EPERM | libc::EACCES | libc::ENOSYS))
    }

    /// The base of the `fs` segment, which samples lack.
    ///
    /// It points to the thread's control block, whose first and third words point to itself. glibc
    /// keeps the head of the robust futex list a little further on in that block, and the kernel
    /// tells where that is.
    pub(crate) fn thread_pointer(&self) -> Option<u64> {
        let mut head: usize = 0;
        let mut size: usize = 0;
        // SAFETY: the kernel writes one word through each pointer.
        unsafe {
            libc::syscall(
                libc::SYS_get_robust_list,
                self.thread,
                &raw mut head,
                &raw mut size,
            )
        };
        let mut bytes = [0; 1024];
        let start = head.checked_sub(bytes.len())? as u64;
        self.read(start, &mut bytes).ok()?;
        let words = bytes.as_chunks::<8>().0;
        let mut candidates = words.windows(3).zip((start..).step_by(8));
        let block = candidates
            .find(|(words, address)| words[0] == address.to_le_bytes() && words[2] == words[0]);
        block.map(|(_, address)| address)
    }
}

impl Memory for Remote {
    fn read_page(&mut self, address: u64, page: &mut [u8; PAGE_SIZE]) -> bool {
        self.read(address, page).is_ok()
    }
}
