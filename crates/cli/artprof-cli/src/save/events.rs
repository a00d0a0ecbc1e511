//! Standard input, read so that signals can be answered in between.

#[cfg(not(unix))]
pub(super) use portable::Events;
#[cfg(unix)]
pub(super) use unix::Events;

#[cfg(unix)]
mod unix {
    use std::fs::File;
    use std::io::{self, Read};
    use std::os::fd::AsFd;
    use std::os::unix::net::UnixStream;
    use std::sync::Arc;
    use std::sync::atomic::{AtomicBool, Ordering};

    use rustix::event::{PollFd, PollFlags, poll};
    use signal_hook::consts::{SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};

    /// Ends at the end of input, or once a signal to stop has come and the input that was already
    /// waiting has been read.
    pub(in crate::save) struct Events<F> {
        stdin: File,
        /// Becomes readable at each signal.
        alarm: UnixStream,
        quit: Arc<AtomicBool>,
        stop: Arc<AtomicBool>,
        on_quit: F,
        left_after_stop: Option<u64>,
    }

    impl<F: FnMut()> Events<F> {
        /// `stop` is set by SIGTERM and SIGINT. `on_quit` is called for SIGQUIT.
        pub(in crate::save) fn new(stop: Arc<AtomicBool>, on_quit: F) -> io::Result<Self> {
            let (alarm, bell) = UnixStream::pair()?;
            let quit = Arc::<AtomicBool>::default();
            for (signal, flag) in [(SIGQUIT, &quit), (SIGTERM, &stop), (SIGINT, &stop)] {
                signal_hook::flag::register(signal, Arc::clone(flag))?;
                signal_hook::low_level::pipe::register(signal, bell.try_clone()?)?;
            }
            // A file size limit must be a failed write, as a full disk is, and not end the process.
            signal_hook::flag::register(SIGXFSZ, Arc::default())?;
            let stdin = io::stdin().as_fd().try_clone_to_owned()?.into();
            Ok(Self {
                stdin,
                alarm,
                quit,
                stop,
                on_quit,
                left_after_stop: None,
            })
        }
    }

    impl<F: FnMut()> Read for Events<F> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            loop {
                if self.quit.swap(false, Ordering::SeqCst) {
                    (self.on_quit)();
                }
                if self.stop.load(Ordering::SeqCst) {
                    let left = self.left_after_stop.get_or_insert_with(|| {
                        rustix::io::ioctl_fionread(&self.stdin).unwrap_or(0)
                    });
                    let read = (&self.stdin).take(*left).read(buffer)?;
                    *left -= read as u64;
                    return Ok(read);
                }
                let mut watched = [
                    PollFd::new(&self.stdin, PollFlags::IN),
                    PollFd::new(&self.alarm, PollFlags::IN),
                ];
                match poll(&mut watched, None) {
                    Err(rustix::io::Errno::INTR) => {}
                    Err(error) => return Err(error.into()),
                    Ok(_) if watched[1].revents().is_empty() => return self.stdin.read(buffer),
                    Ok(_) => {
                        let _signals = self.alarm.read(&mut [0; 64])?;
                    }
                }
            }
        }
    }
}

#[cfg(not(unix))]
mod portable {
    use std::io::{self, Read};
    use std::sync::Arc;
    use std::sync::atomic::AtomicBool;

    /// Plain standard input: there are no signals here.
    pub(in crate::save) struct Events(io::Stdin);

    impl Events {
        pub(in crate::save) fn new(
            _stop: Arc<AtomicBool>,
            _on_quit: impl FnMut(),
        ) -> io::Result<Self> {
            Ok(Self(io::stdin()))
        }
    }

    impl Read for Events {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.0.read(buffer)
        }
    }
}
