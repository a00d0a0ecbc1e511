//! Progress bars, drawn on a terminal only.

use std::io::{IsTerminal, Read};
use std::sync::atomic::Ordering;

use indicatif::{ProgressBar, ProgressStyle};

use crate::diagnostics::QUIET;

/// A bar on stderr that vanishes when dropped. Threads may share it.
#[derive(Debug)]
pub struct Progress(ProgressBar);

impl Drop for Progress {
    fn drop(&mut self) {
        // A callback may keep the bar alive for longer.
        self.0.finish_and_clear();
    }
}

impl Progress {
    /// A bar that counts bytes.
    pub fn bytes(label: &'static str, total: u64) -> Self {
        Self::new(label, total, "{msg} {wide_bar} {bytes}/{total_bytes} {eta}")
    }

    /// A bar that counts files or steps.
    pub fn items(label: &'static str, total: u64) -> Self {
        Self::new(label, total, "{msg} {wide_bar} {pos}/{len} {eta}")
    }

    /// A count of bytes whose total is not known.
    pub fn stream(label: &'static str) -> Self {
        Self::new(label, u64::MAX, "{spinner} {msg} {bytes} ({bytes_per_sec})")
    }

    /// A spinner with the time so far, for work of unknown length.
    pub fn spinner() -> Self {
        let spinner = Self::new("", u64::MAX, "{spinner} {elapsed} {msg}");
        if !spinner.0.is_hidden() {
            spinner
                .0
                .enable_steady_tick(std::time::Duration::from_millis(250));
        }
        spinner
    }

    /// Replaces the text beside the bar.
    pub fn set_message(&self, text: String) {
        self.0.set_message(text);
    }

    fn new(label: &'static str, total: u64, template: &str) -> Self {
        if QUIET.load(Ordering::Relaxed) || !std::io::stderr().is_terminal() {
            return Self(ProgressBar::hidden());
        }
        let style = ProgressStyle::with_template(template).expect("the templates above are valid");
        Self(
            ProgressBar::new(total)
                .with_style(style)
                .with_message(label),
        )
    }

    /// Moves the bar on.
    pub fn advance(&self, amount: u64) {
        self.0.inc(amount);
    }

    /// A callback for a library, which moves the bar.
    pub fn callback(&self) -> pgokit_parallel::Progress {
        let bar = self.0.clone();
        pgokit_parallel::Progress::new(move |done, total| {
            if let Some(total) = total {
                bar.set_length(total);
            }
            bar.set_position(done);
        })
    }

    /// How far it has come, whether it is drawn or not.
    pub fn position(&self) -> u64 {
        self.0.position()
    }

    /// A reader that moves the bar on by the bytes it reads.
    pub fn reader<R: Read>(&self, reader: R) -> impl Read + use<R> {
        self.0.wrap_read(reader)
    }
}
